/* Plots of all the configurations that passed: progress, spread and the Pareto front. */

function progressScales(target) {
  const order = indices(target.count).map((row) => row + 1);
  const counted = numberAxis("configurations measured", [1, target.count], {
    whole: true,
    pad: 0.02,
  });
  const scales = [{ name: "configurations", axis: counted, values: order }];
  const seconds = target.seconds();
  if (!seconds) return scales;
  const total = seconds.at(-1);
  const [name, unit] = total > 7200 ? ["h", 3600] : total > 180 ? ["min", 60] : ["s", 1];
  const axis = numberAxis(`tuning time (${name})`, [0, total], { unit, pad: 0.02 });
  return [{ name: "tuning time", axis, values: seconds }, ...scales];
}

/* The rows that were the best so far when they were measured. The last is the winner. */
function records(target) {
  const rows = [];
  target.ranks.forEach((rank, row) => {
    if (rank !== null && (!rows.length || rank < target.ranks[rows.at(-1)])) rows.push(row);
  });
  return rows;
}

function drawProgress(host, target, scale) {
  const { values } = target.objective;
  const plot = new Plot(host, scale.axis, quantityAxis(target.objective));
  const points = records(target).map((row) => [plot.x(scale.values[row]), plot.y(values[row])]);
  plot.steps([...points, [plot.x(scale.values.at(-1)), plot.y(target.best)]]);
  plot.dot(...points.at(-1), 5);
  plot.cloud(target.ranking, scale.values, values, (row) => target.describe(row));
}

function progressSection(target) {
  if (target.ranking.length < 2) return null;
  const scales = progressScales(target);
  return halfCard(
    "progress",
    "Progress",
    note(
      `The line is the best so far. The ${target.title} was number ${formatCount(target.winner + 1)} of ${formatCount(target.count)}.`,
    ),
    chart(scales, { Against: scales[0] }, (host, scale) => drawProgress(host, target, scale)),
  );
}

function drawSpread(host, target, one) {
  const sorted = (one.sorted ??= new Float64Array(
    one.values.filter((value) => value !== null),
  ).sort());
  const across = quantityAxis(one, { pad: 0.01 });
  const counts = new Array(clamp(Math.round(2 * Math.sqrt(sorted.length)), 8, 48)).fill(0);
  for (const value of sorted) counts[Math.floor(across.at(value) * counts.length)]++;
  const up = numberAxis("configurations", [0, 1.12 * Math.max(...counts)], { whole: true, pad: 0 });
  const plot = new Plot(host, across, up);
  const width = plot.width / counts.length;
  const edge = (k) => one.format(clamp(across.value(k / counts.length), sorted[0], sorted.at(-1)));
  counts.forEach((count, k) => {
    if (!count) return;
    const x = plot.left + k * width;
    const height = Math.max(plot.bottom - plot.y(count), 1.5);
    plot.rect("fill", [x + 0.5, plot.bottom - height, width - 1, height], { "fill-opacity": 0.7 });
    plot.strip(x, width, () => [
      `${plural(count, "configuration")} (${formatPercent(count / sorted.length)})`,
      `${edge(k)} to ${edge(k + 1)}`,
    ]);
  });
  const median = quantile(sorted, 0.5);
  const x = plot.x(median);
  const side = x > plot.left + plot.width / 2 ? -1 : 1;
  plot.line("guide", x, plot.top, x, plot.bottom);
  const caption = `median ${one.format(median)}`;
  plot.text(x + 6 * side, plot.top + 10, side < 0 ? "end" : "start", caption);
  if (one.values[target.winner] !== null)
    plot.dot(plot.x(one.values[target.winner]), plot.bottom, 5);
}

function spreadSection(target) {
  if (target.ranking.length < 2) return null;
  const known = target.quantities.filter((one) => one.values.some((value) => value !== null));
  const first = known.find((one) => one.isTime) ?? known[0];
  return halfCard(
    "spread",
    "Spread",
    note(`The configurations that passed. The dot is the ${target.title}.`),
    chart(known, { Of: first }, (host, one) => drawSpread(host, target, one)),
  );
}

function drawFront(host, target, across, up) {
  const plot = new Plot(host, quantityAxis(across), quantityAxis(up), 340);
  const direction = across.maximize ? -1 : 1;
  const front = target.front.sort((a, b) => direction * (across.values[a] - across.values[b]));
  const points = front.map((row) => [plot.x(across.values[row]), plot.y(up.values[row])]);
  /* With more objectives, the front is a surface, which no line in two of them follows. */
  if (target.objectives.length === 2) plot.steps(points);
  const distinct = new Map(
    points.map((point) => [point.map((at) => Math.round(at / 3)).join(), point]),
  );
  for (const point of distinct.values()) plot.dot(...point);
  const rows = target.ranking.filter(
    (row) => across.values[row] !== null && up.values[row] !== null,
  );
  plot.cloud(rows, across.values, up.values, (row) => target.describe(row, target.objectives));
}

function paretoSection(target) {
  const { objectives } = target;
  const count = target.data.front.length;
  if (objectives.length < 2 || !count) return null;
  const chosen = { Across: objectives[0], Up: objectives[1] };
  const goals = objectives
    .map((one) => `${one.maximize ? "more" : "less"} ${one.title}`)
    .join(", ");
  return card(
    "pareto",
    "Pareto front",
    note(
      `Green marks the ${plural(count, "configuration")} that no other beats in every objective (${goals}). `,
      link("List them", () => showInTable({ subset: FRONT })),
    ),
    chart(objectives, chosen, (host, across, up) => drawFront(host, target, across, up)),
  );
}
