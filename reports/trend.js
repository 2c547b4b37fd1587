// Answers that keep to what the engineer knows. Each step repeats one of aleator/fitting/trend.
const [LOGARITHM, RECIPROCAL, LEAST_DISTANCE, ORDERED_WITHIN, FURTHEST] = [1, 2, 1e-30, 4, 30];
const dot = (a, b) => sum(a.map((value, i) => value * b[i]));
const leastOnwards = (values) => values.map((_, i) => Math.min(...values.slice(i)));
const rising = (values) => leastOnwards(values).map((least, i) => (least + Math.max(...values.slice(0, i + 1))) / 2);

// Each station's weight in the row's answer, and what the outer slopes add to it at a normal score.
function placed({ trend: { index, stations, outer, outer_doubt, least }, link }, x) {
  const coordinates = index.columns.map((column, j) => {
    const above = Math.max(x[column] - index.zeros[j], LEAST_DISTANCE);
    return index.signs[j] * ({ [LOGARITHM]: Math.log(above), [RECIPROCAL]: -1 / above }[index.kinds[j]] ?? x[column]);
  });
  const at = sum(index.corners.map((corners, j) => sum(index.slopes[j].map((slope, i) => slope * clip(coordinates[j] - corners[i], 0, corners[i + 1] - corners[i])))));
  const passed = stations.map((station, i) => (i ? clip((at - stations[i - 1]) / (station - stations[i - 1]), 0, 1) : 1));
  const excess = index.corners.map((corners, j) => coordinates[j] - clip(coordinates[j], corners[0], corners.at(-1)));
  const furthest = isFinite(link.below) || isFinite(link.above) ? FURTHEST : Infinity;

  function carried(score) {
    const slopes = excess.map((each, j) => Math.max(outer[+(each > 0)][j] + Math.sign(each) * score * outer_doubt[+(each > 0)][j], least * outer[+(each > 0)][j]));
    return clip(dot(excess, slopes), -furthest, furthest);
  }
  return { weights: passed.map((share, i) => share - (passed[i + 1] ?? 0)), carried };
}

function ordered(model, x) {
  const { trend: { index, path, scores, shares, pileSigns, basisScore }, link } = model, { weights, carried } = placed(model, x);
  const along = path.map((values) => free(model, x.map((value, i) => values[index.columns.indexOf(i)] ?? value)));
  const own = along.map(({ components }) => sum(components.map(({ weight, loc }) => weight * loc)));
  const stds = along.map(({ components }, k) => Math.sqrt(sum(components.map(({ weight, loc, scale }) => weight * (scale ** 2 + (loc - own[k]) ** 2)))));
  const centres = rising(own), widened = stds.map((std, k) => Math.hypot(std, centres[k] - own[k]));
  const spreads = centres.map((centre) => Math.max(...widened.map((spread, k) => spread - Math.abs(centre - centres[k]) / ORDERED_WITHIN)));
  const middle = Math.floor(along.length / 2), centre = dot(weights, centres), stretch = dot(weights, spreads) / stds[middle];
  const components = scores.flatMap((score, i) => along[middle].components.map(({ weight, loc, scale }) =>
    nearBounds(link, { weight: weight * shares[i], loc: centre + stretch * (loc - own[middle]) + carried(score), scale: stretch * scale })));
  for (const each of components) {
    const [low, high] = [link.low, link.high].map((end) => normalCdf((linked(link, end) - each.loc) / each.scale));
    each.weight /= Math.max(high - low, 1e-12);
  }
  const piles = along[middle].piles.map(({ value, mass }, p) => {
    const sign = pileSigns[p];
    return { value, mass: sign ? sign * dot(weights, rising(along.map((each) => sign * each.piles[p].mass))) : mass };
  });
  const steady = model.trend.stations.map((station) => model.trend.least * station);
  const bases = leastOnwards(along.map(({ basis }, k) => linked(link, basis) - steady[k])).map((z, k) => z + steady[k]);
  return { components, piles, basis: unlinked(link, dot(weights, bases) + carried(basisScore)) };
}
