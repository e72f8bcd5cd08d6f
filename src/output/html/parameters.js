/* What the parameters do: their shares, one of them value by value, and two in a heat map. */

const BAND_LIMIT = 32;

function byImportance(target) {
  return [...target.varied].sort((a, b) => b.share - a.share);
}

/* Divides a parameter's values among a few bands; with many values, neighbours share one. */
function bandsOf(parameter) {
  const { name, labels, codes } = parameter;
  const size = Math.ceil(labels.length / BAND_LIMIT);
  const bands = indices(Math.ceil(labels.length / size)).map((k) => {
    const members = labels.slice(k * size, (k + 1) * size);
    const [first, last] = [members[0], members.at(-1)];
    const filter =
      members.length === 1
        ? filterTerm(name, "=", first)
        : `${filterTerm(name, ">=", first)} ${filterTerm(name, "<=", last)}`;
    return {
      first,
      filter,
      text: members.length === 1 ? `${name}=${first}` : `${name}=${first} to ${last}`,
    };
  });
  const axis = bandAxis(
    size > 1 ? `${name}, in bands of ${size} values` : name,
    bands.map((band) => band.first),
  );
  return { bands, axis, of: (row) => Math.floor(codes[row] / size) };
}

function importanceSection(target) {
  if (!target.varied.length || target.ranking.length < 2) return null;
  const ordered = byImportance(target);
  const title = "Which parameters matter";
  if (ordered[0].share === null) {
    const flat = target.ranking.every((row) => target.objective.values[row] === target.best);
    return halfCard(
      "importance",
      title,
      note(
        flat
          ? "None does: every configuration scored the same."
          : "Too few configurations passed to tell.",
      ),
    );
  }
  const rest = Math.max(0, 1 - ordered.reduce((sum, one) => sum + one.share, 0));
  const longest = Math.max(rest, ordered[0].share);
  const line = (name, share, tone) => [
    html("span", { class: tone, title: name }, name),
    bar(share / longest, tone),
    html("span", { class: tone }, formatPercent(share)),
  ];
  return halfCard(
    "importance",
    title,
    note(
      `Shares of the variation in ${target.objective.title}, over ${plural(target.ranking.length, "configuration")}.`,
    ),
    html(
      "div",
      { class: "bars" },
      ordered.map((one) => line(one.name, one.share)),
      line("unexplained", rest, "muted"),
    ),
  );
}

function drawValues(host, target, parameter) {
  const { values, format, maximize } = target.objective;
  const { bands, axis, of } = bandsOf(parameter);
  const groups = bands.map(() => []);
  for (const row of target.ranking) groups[of(row)].push(values[row]);
  const plot = new Plot(host, axis, quantityAxis(target.objective));
  const width = plot.width / bands.length;
  const half = Math.min(18, 0.3 * width);
  groups.forEach((sorted, k) => {
    sorted.sort((a, b) => (maximize ? b - a : a - b)); /* settled near-ties rank otherwise */
    const x = plot.x(k);
    if (!sorted.length)
      return plot.strip(x - width / 2, width, () => [bands[k].text, "None passed"]);
    const [best, upper, median, lower, worst] = [0, 0.25, 0.5, 0.75, 1].map((share) =>
      quantile(sorted, share),
    );
    const [top, bottom] = extent([plot.y(upper), plot.y(lower)]);
    plot.line("whisker", x, plot.y(best), x, plot.y(worst));
    plot.rect("fill", [x - half, top, 2 * half, bottom - top], { rx: 2, "fill-opacity": 0.28 });
    plot.line("median", x - half, plot.y(median), x + half, plot.y(median));
    plot.dot(x, plot.y(best));
    plot.strip(x - width / 2, width, () => [
      bands[k].text,
      `Best ${format(best)}, median ${format(median)}, worst ${format(worst)}`,
      plural(sorted.length, "configuration"),
    ]);
  });
}

function valuesSection(target) {
  if (!target.varied.length || target.ranking.length < 2) return null;
  const ordered = byImportance(target);
  return halfCard(
    "values",
    "Value by value",
    note("The best (dot), median, middle half and range at each value."),
    chart(ordered, { Parameter: ordered[0] }, (host, one) => drawValues(host, target, one)),
  );
}

/* A cell for each pair of bands that was measured, with its best row if any can win. */
function heatCells(target, across, up) {
  const cells = [];
  for (let row = 0; row < target.count; row++) {
    const [x, y] = [across.of(row), up.of(row)];
    const cell = (cells[y * BAND_LIMIT + x] ??= { x, y, count: 0, passed: 0, best: null });
    const rank = target.ranks[row];
    cell.count++;
    if (rank === null) continue;
    cell.passed++;
    if (cell.best === null || rank < target.ranks[cell.best]) cell.best = row;
  }
  return cells.filter(Boolean);
}

function drawCell(plot, target, cell, box, shade) {
  const [x, y] = [plot.x(cell.x), plot.y(cell.y)];
  if (cell.best === null) {
    plot.add("path", { class: "cross", d: `M${x - 3} ${y - 3}l6 6m0 -6l-6 6` });
    return;
  }
  const value = target.objective.values[cell.best];
  const opacity = 1 - 0.93 * shade(value);
  const text = target.objective.format(value);
  plot.rect("fill", box, { rx: 2, "fill-opacity": opacity });
  const [, , width, height] = box;
  if (height >= 16 && width >= (text.length + 1) * CHARACTER_WIDTH)
    plot.text(x, y + 4, "middle", text, `fill:var(${opacity > 0.66 ? "--card" : "--text"})`);
  if (cell.best === target.winner) plot.rect("ring", box, { rx: 2 });
}

function drawHeatMap(host, target, parameters) {
  const { values, format } = target.objective;
  const [across, up] = parameters.map(bandsOf);
  const cells = heatCells(target, across, up);
  const range = extent(cells.map((cell) => values[cell.best] ?? null));
  const [best, worst] = target.objective.maximize ? [range[1], range[0]] : range;
  const forward = range[0] > 0 ? Math.log : (value) => value;
  const shade = (value) =>
    (forward(value) - forward(best)) / (forward(worst) - forward(best)) || 0;
  const plot = new Plot(host, across.axis, up.axis, 52 + clamp(36 * up.bands.length, 110, 420));
  const [width, height] = [plot.width / across.bands.length, plot.height / up.bands.length];
  for (const cell of cells) {
    const [left, top] = [plot.x(cell.x) - width / 2, plot.y(cell.y) - height / 2];
    const box = [left + 1, top + 1, width - 2, height - 2];
    const bands = [across.bands[cell.x], up.bands[cell.y]];
    const lines = () => [
      bands.map((band) => band.text).join(" "),
      `${formatCount(cell.passed)} of ${formatCount(cell.count)} passed${cell.passed ? ", and the best is:" : ""}`,
      ...(cell.passed ? target.describe(cell.best) : []),
    ];
    const click = () => showInTable({ filter: bands.map((band) => band.filter).join(" ") });
    drawCell(plot, target, cell, box, shade);
    plot.rect("hit", box, { click, ...explained(lines) });
  }
  host.append(
    html(
      "div",
      { class: "legend" },
      `best ${format(best)}`,
      html("span", { class: "ramp" }),
      format(worst),
      cells.some((cell) => !cell.passed) && [html("span", { class: "bad" }, "×"), "none passed"],
    ),
  );
}

function heatMapSection(target) {
  if (target.varied.length < 2 || target.winner === undefined) return null;
  const ordered = byImportance(target);
  const [across, up] = ordered.slice(0, 2).sort((a, b) => b.labels.length - a.labels.length);
  return card(
    "heat-map",
    "Heat map",
    note(
      `The best ${target.objective.title} for each pair of values. The ${target.title} is outlined, and a blank was not measured. Choose a cell to list its configurations.`,
    ),
    chart(ordered, { Across: across, Up: up }, (host, ...pair) => drawHeatMap(host, target, pair)),
  );
}
