/* The roofline: the arithmetic that a device allows for each byte moved, and what kernels reach. */

const NAMED_PROBLEMS = 8;
const formatAmount = (value) =>
  value >= 1000 ? formatCount(value) : formatTick(Number(value.toPrecision(3)));
const flopUnit = (rate) =>
  rate >= 1e12 ? { name: "TFLOP/s", size: 1e12 } : { name: "GFLOP/s", size: 1e9 };
const formatFlopRate = (rate, unit = flopUnit(rate)) =>
  `${formatAmount(rate / unit.size)} ${unit.name}`;
const formatByteRate = (rate) => `${formatAmount(rate / 1e9)} GB/s`;

/* The name of the limit whose bytes place a share on the roofline; undefined if it has no place. */
function byteSource(share) {
  if (!(share?.arithmetic?.flop > 0)) return undefined;
  return ["memory", "cache"].find((name) => share[name]?.bytes > 0);
}

/*
 * A point for the work of `share`, done `speedUp` times as slowly; or null. `more` has its `kind`
 * and its `name`, and perhaps a `label`, a `color`, a `click` and `details` for its tooltip.
 */
function rooflinePoint(share, more, speedUp = 1) {
  const source = byteSource(share);
  if (!source) return null;
  const intensity = share.arithmetic.flop / share[source].bytes;
  return { share, source, intensity, rate: share.arithmetic.flop_per_s / speedUp, ...more };
}

/* Counters see one kernel's work, which says nothing of what a yardstick does. */
function yardstickPoint(share, name, speedUp, more) {
  if (share?.source !== "work" || !(speedUp > 0)) return null;
  return rooflinePoint(share, { kind: "yardstick", name, ...more }, speedUp);
}

function describePoint({ name, share, source, intensity, rate, details = [] }) {
  const roof = Math.min(
    share.arithmetic.peak_flop_per_s,
    intensity * share[source].peak_bytes_per_s,
  );
  const rates = `${formatFlopRate(rate)} and ${formatByteRate(rate / intensity)}`;
  return [
    name,
    `${rates}, at ${formatAmount(intensity)} flop/byte`,
    `${formatPercent(rate / roof)} of the roof`,
    ...details,
  ];
}

/* A cache's speed depends on the size, and only one has a roof: the winner's, or the greatest. */
function roofsOf(points) {
  const isCached = (point) => point.source === "cache";
  const [first] = points;
  const cached = first.kind === "winner" && isCached(first) ? [first] : points.filter(isCached);
  const [slowest, fastest] = extent(cached.map((point) => point.share.cache.peak_bytes_per_s));
  const slopes = [
    { name: "memory", peak: first.share.memory_peak },
    { name: slowest < fastest ? "fastest cache" : "cache", peak: fastest },
  ].filter((slope) => slope.peak > 0);
  const types = new Map(points.map(({ share }) => [share.arithmetic.type, share.arithmetic]));
  const flats = [...types].map(([name, usage]) => ({ name, peak: usage.peak_flop_per_s }));
  const launch = first.kind === "winner" && first.share.bound === "launch" && first.share.launch;
  return { slopes, flats, launch: launch && { ...launch, peak: first.rate / launch.share } };
}

/* The axes hold every point and every corner of the roofs, with room for the labels. */
function rooflinePlot(host, points, { slopes, flats, launch }) {
  const corners = flats.flatMap((flat) => slopes.map((slope) => flat.peak / slope.peak));
  const [left, right] = extent([...corners, ...points.map((point) => point.intensity)]);
  const across = [left / 4, right * 5];
  const [low, high] = extent([
    ...flats.map((flat) => flat.peak),
    launch ? launch.peak / 1.5 : null,
    ...slopes.map((slope) => slope.peak * across[0]),
    ...points.flatMap((point) => [point.rate, point.rate / 1.5]),
  ]);
  const unit = flopUnit(Math.sqrt(low * high));
  const up = [low, high * (high / low) ** 0.11];
  const plot = new Plot(
    host,
    numberAxis("flop for each byte", across, { log: true, pad: 0 }),
    numberAxis(unit.name, up, { log: true, pad: 0, unit: unit.size }),
    360,
  );
  return { plot, across };
}

/* Each has its text, its two ends, and the sides for its label, the outer first. */
function roofLines(plot, [left, right], { slopes, flats, launch }) {
  const at = (intensity, rate) => [plot.x(intensity), plot.y(rate)];
  const [, top] = extent(flats.map((flat) => flat.peak));
  const [, steepest] = extent(slopes.map((slope) => slope.peak));
  const level = (text, peak, kind) => ({
    text,
    kind,
    ends: [at(right, peak), at(Math.max(left, peak / steepest), peak)],
    sides: [[0, -1], [0, 1]],
  });
  return [
    ...slopes.map(({ name, peak }) => ({
      text: `${name} ${formatByteRate(peak)}`,
      kind: "roof",
      ends: [at(top / peak, top), at(left, left * peak)],
      sides: [[-1, -1], [1, 1]],
    })),
    ...flats.map(({ name, peak }) => level(`${name} ${formatFlopRate(peak)}`, peak, "roof")),
    launch && level(`empty launch ${formatTime(launch.time_ms)}`, launch.peak, "guide"),
  ].filter(Boolean);
}

function drawPoint(plot, point, [x, y], radius) {
  const half = 1.3 * radius;
  const [tag, shape] =
    point.kind === "yardstick"
      ? ["path", { d: `M${x} ${y - half}L${x + half} ${y}L${x} ${y + half}L${x - half} ${y}z` }]
      : ["circle", { cx: x, cy: y, r: radius }];
  plot.add(tag, {
    class: `point ${point.kind}${point.click ? " opens" : ""}`,
    style: point.color && `fill:${point.color}`,
    click: point.click,
    ...shape,
    ...explained(() => describePoint(point)),
  });
}

/* The first point is the most important: it is labelled first, and drawn last. */
function drawRoofline(host, points) {
  const roofs = roofsOf(points);
  const { plot, across } = rooflinePlot(host, points, roofs);
  const labels = new Labels(plot);
  const lines = roofLines(plot, across, roofs);
  const at = (point) => [plot.x(point.intensity), plot.y(point.rate)];
  for (const { text, kind, ends } of lines) {
    const [[x1, y1], [x2, y2]] = ends;
    plot.line(kind, x1, y1, x2, y2);
    plot.add("line", { class: "reach", x1, y1, x2, y2, ...explained(() => [text]) });
    labels.avoidLine(...ends);
  }
  const radius = clamp(50 / Math.sqrt(points.length), 2.5, 5);
  for (const point of [...points].reverse()) {
    drawPoint(plot, point, at(point), radius);
    labels.avoidMark(at(point), radius + 1.5);
  }
  const labelPoints = (some) =>
    some.forEach((point) => labels.add(shorten(point.label, 24), point.kind, [at(point)]));
  const labelled = points.filter((point) => point.label);
  labelPoints(labelled.filter((point) => point.kind !== "other"));
  for (const { text, ends, sides } of lines) {
    const along = pointsAlong(...ends, 12);
    const fromMiddle = (point) => Math.abs(point[0] - (ends[0][0] + ends[1][0]) / 2);
    along.sort((a, b) => fromMiddle(a) - fromMiddle(b));
    labels.add(text, "limit", along, sides);
  }
  labelPoints(labelled.filter((point) => point.kind === "other"));
}

const LEGEND_NAMES = { baseline: "baseline", yardstick: "yardstick", other: "other problems" };

/* `legend` names the points that have a colour of their own. */
function roofline(points, legend) {
  const key = ([kind, name]) =>
    points.some((point) => point.kind === kind) &&
    html("span", {}, html("span", { class: `swatch ${kind}` }), name);
  return html(
    "div",
    { id: "roofline" },
    chart([], {}, (host) => drawRoofline(host, points)),
    html("div", { class: "legend" }, legend, Object.entries(LEGEND_NAMES).map(key)),
  );
}

/* What ships for the page's own problem, its rivals, and what ships for the device's `others`. */
function problemRoofline(target, others, open) {
  const { share, yardsticks, baseline, title, config } = target.assessment;
  const own = rooflinePoint(share, {
    kind: "winner",
    name: `The ${title}`,
    label: title,
    details: [formatTime(share.time_ms), config],
  });
  if (!own) return null;
  const names = shortNames([target, ...others]).slice(1);
  const otherPoint = (other, k) =>
    rooflinePoint(other.assessment.share, {
      kind: "other",
      name: other.data.problem,
      label: others.length <= NAMED_PROBLEMS && names[k],
      details: [other.assessment.config],
      click: () => open(other),
    });
  const points = [
    own,
    ...yardsticks.map(({ name, speed_up }) =>
      yardstickPoint(share, name, speed_up, {
        label: name,
        details: [`The ${title} is ${formatSpeedUp(speed_up)}`],
      }),
    ),
    rooflinePoint(baseline?.share, {
      kind: "baseline",
      name: "The baseline",
      label: "baseline",
      details: [formatTime(baseline?.share?.time_ms ?? null), baseline?.config],
    }),
    ...others.map(otherPoint),
  ];
  const legend = html("span", {}, html("span", { class: "swatch winner" }), title);
  return roofline(points.filter(Boolean), legend);
}

function dispatchRoofline(dispatch, open) {
  const sizePoint = (size) =>
    rooflinePoint(size.share, {
      kind: "sized",
      name: size.problem,
      color: variantColor(size.variant),
      details: [`${variantName(size.variant)}: ${formatTime(size.time_ms)}`],
      click: () => open(size),
    });
  const rivalPoints = (size) =>
    dispatch.assessmentAt(size).yardsticks.map(({ name, speed_up }) =>
      yardstickPoint(size.share, `${name} at ${size.problem}`, speed_up, {
        details: [`The dispatch is ${formatSpeedUp(speed_up)}`],
      }),
    );
  const points = [...dispatch.sizes.map(sizePoint), ...dispatch.sizes.flatMap(rivalPoints)];
  const drawn = dispatch.sizes.filter((_, k) => points[k]);
  if (!drawn.length) return null;
  const legend = variantLegend(new Set(drawn.map((size) => size.variant)));
  return roofline(points.filter(Boolean), [...legend.childNodes]);
}
