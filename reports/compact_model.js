// One row's answers from a compact model. Each step repeats one of aleator/fitting/compact.py.
const [CENTRE, LOG_SPREAD, NOVELTY, SHAPE, COMPONENTS, PILES, MAX_EXPONENT] = [0, 1, 3, 8, 5, 23, 12];
const clip = (value, low, high) => Math.min(Math.max(value, low), high);
const sum = (values) => values.reduce((total, value) => total + value, 0);

// Craig's integral for the tail, by the midpoint rule; and near the middle, where that is poor, a series.
function normalCdf(z) {
  if (Math.abs(z) < 2) {
    let term = z, total = z;
    for (let n = 3; n < 60; n += 2) total += term *= z * z / n;
    return 0.5 + total * Math.exp(-z * z / 2) / Math.sqrt(2 * Math.PI);
  }
  let tail = 0;
  for (let k = 0.5; k < 24; k++) tail += Math.exp(-z * z / (2 * Math.sin(k * Math.PI / 48) ** 2)) / 48;
  return z < 0 ? tail : 1 - tail;
}

function linked({ below, above, width }, y) {
  if (!isFinite(y) || !(isFinite(below) || isFinite(above))) return y;
  const part = (distance) => (isFinite(distance) ? Math.asinh(distance / width) : 0);
  return part(y - below) - part(above - y);
}

function unlinked({ below, above, width, low, high }, z) {
  let y = z;
  if (isFinite(below) && isFinite(above)) {
    const half = Math.min(Math.abs(z), 300) / 2;
    const inside = width * Math.sinh(Math.asinh((above - below) / (2 * width * Math.cosh(half))) - half);
    y = z > 0 ? above - inside : below + inside;
  } else if (isFinite(below) || isFinite(above)) {
    y = (isFinite(below) ? below : above) + width * Math.sinh(clip(z, -300, 300));
  }
  return clip(y, low, high);
}

function network(model, x) {
  const { column, start, slope, at_gap } = model.ramps;
  const features = column.map((c, i) => (isNaN(x[c]) ? at_gap[i] : clip((x[c] - start[i]) * slope[i], 0, 1)));
  const raw = model.layers.reduce((values, [weights, biases], number) => {
    const hidden = number ? values.map((v) => v / (1 + Math.exp(-v))) : values;
    return biases.map((bias, j) => bias + sum(hidden.map((value, i) => value * weights[i][j])));
  }, features);
  const outputs = raw.map((value) => clip(value, -MAX_EXPONENT, MAX_EXPONENT));
  const [middle, perReach] = model.taught;
  const further = Math.max(1, ...x.map((value, i) => Math.abs(value - middle[i]) * perReach[i] || 0));
  const odds = outputs.slice(PILES).map(Math.exp);
  return {
    outputs,
    centre: model.origin + model.unit * (raw[CENTRE] + sum(features.map((f, i) => f * model.line[i]))),
    spread: Math.min(model.unit * Math.exp(outputs[LOG_SPREAD]) * further, model.reins[3]),
    piles: model.piles.map((value, i) => ({ value, mass: odds[i] / (1 + sum(odds)) })),
  };
}

function nearBounds(link, { weight, loc, scale }) {
  return { weight, loc: clip(loc, linked(link, link.low) - 3 * scale, linked(link, link.high) + 3 * scale), scale };
}

// The network's own answer: the mixture on the link's scale, the piles and the B-basis.
function free(model, x) {
  const row = network(model, x), { outputs, centre, spread, piles } = row, { link, reins: [first, last, widest] } = model;
  const [logits, offsets, logWidths] = [0, 1, 2].map((k) => outputs.slice(SHAPE + k * COMPONENTS).slice(0, COMPONENTS));
  const components = logits.map((logit, k) => nearBounds(link, {
    weight: Math.exp(logit) / sum(logits.map(Math.exp)),
    loc: clip(centre + spread * Math.sinh(offsets[k]), Math.min(first, centre - 2 * spread), Math.max(last, centre + 2 * spread)),
    scale: Math.min(spread * Math.exp(logWidths[k]), Math.max(widest, 1.5 * spread)),
  }));
  const basis = model.basis ? Math.min(bBasis(model, row), distribution(link, { components, piles }).quantile(0.1)) : NaN;
  return { components, piles, basis, isNovel: Boolean(model.basis) && outputs[NOVELTY] > 0 };
}

function distribution(link, { components, piles }) {
  const [bottom, top] = [linked(link, link.low), linked(link, link.high)];
  const below = (z) => sum(components.map(({ weight, loc, scale }) => weight * normalCdf((z - loc) / scale)));
  const massOf = (some) => sum(some.map((pile) => pile.mass));
  const [before, inside, rest] = [below(bottom), below(top) - below(bottom), 1 - massOf(piles)];
  const body = (y) => rest * clip((below(linked(link, y)) - before) / inside, 0, 1);
  const cdf = (y) => body(y) + massOf(piles.filter((pile) => pile.value <= y));

  function quantile(level) {
    const pile = piles.find(({ value, mass }) => cdf(value) - mass <= level && level <= cdf(value));
    if (pile) return pile.value;
    const passed = massOf(piles.filter(({ value }) => cdf(value) < level));
    const wanted = before + inside * clip((level - passed) / rest, 0, 1);
    let low = Math.min(...components.map(({ loc, scale }) => loc - 7 * scale));
    let high = Math.max(...components.map(({ loc, scale }) => loc + 7 * scale));
    for (let step = 0; step < 45; step++) {
      const middle = (low + high) / 2;
      if (below(middle) < wanted) low = middle;
      else high = middle;
    }
    return unlinked(link, low);
  }
  return { body, cdf, quantile };
}

function bBasis({ basis: { logShares, output, factors, doubt }, link, error }, { outputs, centre, spread, piles }) {
  const each = factors.map((factor, i) => factor * Math.exp(outputs[output[i]]));
  const depths = each.map((_, i) => Math.max(...each.slice(i)));

  function ofBody(share) {
    const steps = depths.slice(1).map((depth, i) => {
      const passed = (Math.log(share) - logShares[i]) / (logShares[i + 1] - logShares[i]);
      return clip(passed, 0, 1) * (depth - depths[i]);
    });
    return unlinked(link, centre - spread * (depths[0] + sum(steps) + error));
  }
  let [share, bound] = [0.1, ofBody(0.1)];
  for (const { value, mass } of piles) {
    const most = (mass + doubt / 2 + Math.sqrt(doubt * (mass - mass * mass + doubt / 4))) / (1 + doubt);
    if (bound <= value) continue;
    bound = share > most ? Math.max(ofBody(share - most), value) : value;
    if (share > most) share -= most;
  }
  return bound;
}

function answer(model, x) {
  const own = free(model, x), hasIndex = model.trend?.index.columns.every((column) => !isNaN(x[column]));
  const row = hasIndex ? ordered(model, x) : own, found = distribution(model.link, row);
  const [median, lower, upper, tenth] = [0.5, 0.05, 0.95, 0.1].map(found.quantile);
  const whole = { ...found, median, lower, upper, basis: Math.min(row.basis, tenth), piles: row.piles, isNovel: own.isNovel };
  return model.steps ? rounded(model.steps, whole) : whole;
}

// For a target that takes few values: each step gets the probability of the values that round to it.
function rounded({ origin, size, ends: [first, last] }, found) {
  const number = (y) => clip(Math.round((y - origin) / size), first, last), nearest = (y) => origin + size * number(y);
  const upTo = (k) => (k < first ? 0 : k >= last ? 1 : found.cdf(origin + size * (k + 0.5)));
  const [from, to] = [0.005, 0.995].map((level) => number(found.quantile(level)));
  const piles = Array.from({ length: Math.min(to - from + 1, 200) }, (_, i) => ({ value: origin + size * (from + i), mass: upTo(from + i) - upTo(from + i - 1) }));
  const [median, lower, upper, basis] = [found.median, found.lower, found.upper, found.basis].map(nearest);
  const cdf = (y) => upTo(Math.floor((y - origin) / size + 1e-9));
  return { body: () => 0, cdf, quantile: (level) => nearest(found.quantile(level)), median, lower, upper, basis, piles, isNovel: found.isNovel };
}
