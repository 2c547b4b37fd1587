// The form of an exported model: reads its fields, and shows the answers as the user types.
const DAY = 86400000, controls = [...document.querySelector("form").elements];
const short = (value, digits = 4) => String(Number(value.toPrecision(digits)));
const typed = (field, value) => (field.kind === "date" ? new Date(value * DAY).toISOString().slice(0, 10) : short(value, 6));

// A field's inputs to the model, and whether they lie beyond what was tested.
function read(field, control) {
  if (field.kind === "text") {
    const [chosen, count] = [control.selectedIndex, field.labels.length];
    const isGap = chosen > count && field.blankIsGap, isNew = chosen === count;
    const remark = field.takesUnknown ? "Never tested: the interval is wider" : "Never tested: do not trust the answers";
    return { inputs: field.labels.map((_, i) => (isGap ? NaN : Number(i === chosen))), isBeyond: isNew, remark: isNew ? remark : "" };
  }
  const value = control.valueAsNumber / (field.kind === "date" ? DAY : 1);
  const isBeyond = value < field.low || value > field.high;
  const range = `${typed(field, field.low)} to ${typed(field, field.high)}${field.kind === "duration" ? " hours" : ""}`;
  const remark = control.validity.badInput ? "Cannot be read" : `${isBeyond ? "Beyond the tested range," : "Tested:"} ${range}`;
  return { inputs: [value], isBeyond: isBeyond || control.validity.badInput, remark };
}

function draw(svg, found, limit) {
  let [low, high] = [Math.min(found.quantile(0.005), found.basis || Infinity), found.quantile(0.99)];
  const margin = 0.06 * (high - low || Math.abs(low) || 1), [BINS, BASE] = [120, 115];
  [low, high] = [low - margin, high + margin];
  const at = (y) => 10 + 340 * (y - low) / (high - low), edge = (i) => low + (high - low) * i / BINS;
  const masses = Array.from({ length: BINS }, (_, i) => found.body(edge(i + 1)) - found.body(edge(i)));
  const height = 90 * sum(masses) / (Math.max(...masses) || 1);

  function add(tag, attributes, text = "") {
    const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
  }
  function area(from, to, fill) {
    const points = masses.map((mass, i) => [clip(at(edge(i + 0.5)), at(from), at(to)), BASE - height * mass, edge(i + 0.5)]);
    const inside = points.filter(([, , y]) => from <= y && y <= to).map(([x, y]) => `${x},${y}`);
    if (inside.length) add("polygon", { points: [`${parseFloat(inside[0])},${BASE}`, ...inside, `${parseFloat(inside.at(-1))},${BASE}`].join(" "), fill });
  }
  function mark(y, top, colour, width, text) {
    if (!(low <= y && y <= high)) return;
    add("line", { x1: at(y), x2: at(y), y1: top, y2: BASE, stroke: colour, "stroke-width": width });
    add("text", { x: clip(at(y), 28, 332), y: top - 3, fill: colour, "text-anchor": "middle" }, text);
  }
  svg.replaceChildren();
  area(low, high, "#d3e6f3");
  area(found.lower, found.upper, "#6aaed6");
  for (const { value, mass } of found.piles) mark(value, BASE - 75 * mass, "#0072b2", 5, found.piles.length > 9 ? "" : `${Math.round(100 * mass)} %`);
  mark(found.basis, 27, "#1c2128", 1, "B-basis");
  mark(limit, 14, "#9a4a00", 1.5, "Limit");
  add("line", { x1: 10, x2: 350, y1: BASE, y2: BASE, stroke: "#57606a" });
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= (high - low) / 5);
  for (let tick = Math.ceil(low / step); tick * step <= high; tick++) {
    add("text", { x: clip(at(tick * step), 22, 338), y: BASE + 16, fill: "#57606a", "text-anchor": "middle" }, short(tick * step, 10));
  }
}

function show(section, model, x, isBeyond) {
  const found = answer(model, x), limit = section.querySelector("input").valueAsNumber;
  // Enough digits to tell apart what differs by a two-thousandth of the interval.
  const unit = (found.upper - found.lower) / 2000 || Infinity;
  const number = (value) => short(value, clip(Math.ceil(Math.log10(Math.abs(value) / unit)) || 1, 4, 15));
  const percent = (chance) => (chance < 1e-4 ? "under 0.01 %" : chance > 1 - 1e-4 ? "over 99.99 %" : `${(100 * chance).toFixed(2)} %`);
  const { median, lower, upper, basis } = found, below = isNaN(limit) ? NaN : found.cdf(limit);
  const values = { median, lower, upper, b_basis: basis, probability_above: 1 - below, probability_below: below };
  for (const output of section.querySelectorAll("output")) {
    const value = controls.some((control) => control.validity.badInput) ? NaN : values[output.name];
    output.value = isNaN(value) ? "–" : output.name.startsWith("probability") ? percent(value) : number(value);
  }
  const cautions = [
    isBeyond ? "An input is beyond what was tested." : found.isNovel && "These inputs together are unlike those that were tested.",
    (median < model.measured[0] || median > model.measured[1]) && "The median lies beyond every measured value.",
  ];
  section.querySelector(".caution").textContent = cautions.filter(Boolean).join(" ");
  draw(section.querySelector("svg"), found, limit);
}

function update() {
  const given = FIELDS.map((field, i) => read(field, controls[i]));
  given.forEach(({ isBeyond, remark }, i) => {
    controls[i].parentNode.classList.toggle("beyond", isBeyond);
    controls[i].nextElementSibling.textContent = remark;
  });
  const [x, isBeyond] = [given.flatMap((each) => each.inputs), given.some((each) => each.isBeyond)];
  document.querySelectorAll("section").forEach((section, i) => show(section, MODELS[i], x, isBeyond));
}

FIELDS.forEach((field, i) => {
  if (field.kind === "text") controls[i].selectedIndex = field.start;
  else controls[i].value = field.kind === "date" ? typed(field, field.start) : short(field.start);
});
document.querySelector("form").addEventListener("submit", (event) => event.preventDefault());
for (const event of ["input", "change"]) document.addEventListener(event, update);
update();
