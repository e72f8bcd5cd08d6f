/* The page of a dispatch: its variants, which serves where, and what the rule loses. */

const SIZES_SHOWN = 12;
const HUES = ["#4e8fd9", "#ee9336", "#45ad7b", "#dd5f66", "#9d7bd8", "#d6c13f", "#43bccb", "#e089c0", "#9b7a5c", "#93bd4f"];

/* These suit both themes. A variant is an index, or null where none serves. */
function variantColor(variant) {
  if (variant === null) return "var(--wash)";
  return HUES[variant] ?? `hsl(${(variant * 137.5) % 360} 45% ${variant % 2 ? 45 : 68}%)`;
}

const variantName = (variant) => (variant === null ? "No variant" : `Variant ${variant}`);
const swatch = (variant) =>
  html("span", { class: "swatch", style: `background:${variantColor(variant)}` });
const variantTag = (variant) => [swatch(variant), variant === null ? "none" : variant];
const formatLoss = (loss) => (loss === null ? NONE : formatPercent(loss));

class Dispatch {
  constructor(data) {
    this.data = data;
    this.sizes = data.sizes.map((size, index) => ({ ...size, index }));
    this.loss = data.losses[data.variants.length - 1];
    this.knowsUnseen = this.loss.unseen.mean !== null;
    this.axes = data.axes.map((axis, index) => ({ ...axis, index }));
    /* The last axis changes fastest. */
    this.cells = data.runs.flatMap(([variant, length]) => new Array(length).fill(variant));
  }

  get place() {
    return [this.data.device, this.data.backend, this.data.problem].filter(Boolean);
  }

  /* `at` has an index into the points of each axis. */
  variantAt(at) {
    return this.cells[this.axes.reduce((sum, axis, k) => sum * axis.points.length + at[k], 0)];
  }

  config(variant) {
    const labels = this.data.variants[variant]?.labels ?? [];
    return labels.map((text, k) => `${this.data.parameters[k]}=${text}`).join(" ");
  }

  /* In the form of a target's. */
  assessmentAt({ index, share, variant }) {
    const yardsticks = this.data.yardsticks
      .filter((one) => one.speed_ups?.[index])
      .map(({ name, speed_ups }) => ({ name, speed_up: speed_ups[index] }));
    return { title: "variant", config: this.config(variant), share, yardsticks };
  }

  /* The lines of a tooltip. */
  describe(size) {
    if (size.variant === null) return [size.problem, "No variant has passed here"];
    return [
      size.problem,
      `${variantName(size.variant)}: ${formatTime(size.time_ms)}, a loss of ${formatLoss(size.loss)}`,
      size.unseen_loss !== null && `Fitted without this size: ${formatLoss(size.unseen_loss)}`,
    ];
  }
}

function dispatchFigures(dispatch) {
  const { data, loss, knowsUnseen } = dispatch;
  const shown = knowsUnseen ? loss.unseen : loss.measured;
  const where = knowsUnseen ? "sizes not fitted on" : "the measured sizes";
  return html(
    "dl",
    { class: "figures" },
    figure(`Mean loss at ${where}`, formatLoss(shown.mean), "lead"),
    figure("95th percentile", formatLoss(shown.p95)),
    figure("Worst", formatLoss(shown.worst)),
    knowsUnseen && figure("Mean at the measured sizes", formatLoss(loss.measured.mean)),
    assessmentFigures(data),
    data.speed_up !== null && figure("Gain over the baseline", `${data.speed_up.toFixed(2)}×`),
    figure("Sizes measured", formatCount(dispatch.sizes.length)),
  );
}

function dispatchSection(dispatch) {
  const { variants, parameters, outdated, shared } = dispatch.data;
  const unserved = dispatch.sizes.filter((size) => size.variant === null);
  const place = ({ dropped, place }) =>
    dropped ? html("span", { class: "bad" }, `no longer ships: ${dropped}`) : place;
  return card(
    "dispatch",
    `Dispatch: ${plural(variants.length, "variant")} of at most ${dispatch.data.most_variants}`,
    outdated && html("p", { class: "bad" }, `It is outdated: ${outdated}. Tune or check again.`),
    dispatchFigures(dispatch),
    table(
      [
        { name: "Variant", class: "left", cell: variantTag },
        ...parameters.map((name, at) => ({ name, cell: (k) => variants[k].labels[at] })),
        { name: "Share", cell: (k) => formatPercent(variants[k].share) },
        { name: "Mostly serves", class: "left wrap", cell: (k) => place(variants[k]) },
      ],
      indices(variants.length),
    ),
    unserved.length > 0 &&
      html(
        "p",
        { class: "bad" },
        `No variant has passed at ${plural(unserved.length, "size")}, such as ${unserved[0].problem}.`,
      ),
    note(
      shared && [variants.length > 1 ? "All have " : "It is ", html("code", {}, shared), ". "],
      "A loss is against the best configuration that was measured at the same size.",
    ),
  );
}

/* An axis of sizes is logarithmic. Any other has a band for each of its values. */
function problemAxis(axis) {
  if (!axis.is_size) {
    const bands = bandAxis(axis.name, axis.points);
    const edges = indices(axis.points.length + 1).map((k) => k - 0.5);
    return { ...bands, edges };
  }
  const { points } = axis;
  const between = points.slice(1).map((point, k) => Math.sqrt(point * points[k]));
  const scale = numberAxis(axis.name, [points[0], points.at(-1)], { log: true, pad: 0.02 });
  return { ...scale, edges: [scale.value(0), ...between, scale.value(1)] };
}

const pointText = (axis, k) => `${axis.name}=${axis.points[k]}`;
const STRIP = { title: "", at: (value) => value, ticks: () => [], edges: [0, 1] };

/* Whether a measured size lies within a sixth of the axis's length of one of its points. */
function liesNear(axis, value, k) {
  if (!axis.is_size) return value === k;
  const apart = Math.abs(Math.log(value / axis.points[k]));
  return apart <= Math.log(axis.points.at(-1) / axis.points[0]) / 6;
}

/* One path for each variant, in which neighbours in a row are joined. */
function drawAreas(plot, xs, ys, variantAt) {
  const paths = new Map();
  for (let y = 0; y + 1 < ys.length; y++)
    for (let x = 0, start = 0; x + 1 < xs.length; x++) {
      const variant = variantAt(x, y);
      if (x + 2 < xs.length && variantAt(x + 1, y) === variant) continue;
      const box = `M${xs[start]} ${ys[y]}H${xs[x + 1]}V${ys[y + 1]}H${xs[start]}z`;
      paths.set(variant, (paths.get(variant) ?? "") + box);
      start = x + 1;
    }
  for (const [variant, d] of paths)
    plot.add("path", { class: "area", d, style: `fill:${variantColor(variant)}` });
  return [...paths.keys()];
}

function drawSize(plot, dispatch, size, cx, cy, open) {
  const r = clamp(50 / Math.sqrt(dispatch.sizes.length), 2.5, 4.5);
  const style = `fill:${variantColor(size.variant)}`;
  const more = { click: () => open(size), ...explained(() => dispatch.describe(size)) };
  plot.add("circle", { class: "size", cx, cy, r, style, ...more });
}

function variantLegend(variants, ...more) {
  const sorted = [...variants].sort((a, b) => (a ?? Infinity) - (b ?? Infinity));
  const entry = (variant) => html("span", {}, variantTag(variant));
  return html("div", { class: "legend" }, "Variant", sorted.map(entry), more);
}

/* `up` is undefined for a strip. `fixed` has an index into the points of each other axis. */
function drawMap(host, dispatch, across, up, fixed, open) {
  const scales = [problemAxis(across), up ? problemAxis(up) : STRIP];
  const plot = new Plot(host, ...scales, up ? 440 : 110);
  const [xs, ys] = [scales[0].edges.map(plot.x), scales[1].edges.map(plot.y)];
  const others = dispatch.axes.filter((axis) => axis !== across && axis !== up);
  const pointAt = (x, y) =>
    dispatch.axes.map((axis) => (axis === across ? x : axis === up ? y : fixed[axis.index]));
  const drawn = drawAreas(plot, xs, ys, (x, y) => dispatch.variantAt(pointAt(x, y)));
  const point = (event) => {
    const box = plot.root.getBoundingClientRect();
    const x = xs.findLastIndex((edge) => edge <= event.clientX - box.left);
    const y = ys.findLastIndex((edge) => edge >= event.clientY - box.top);
    const at = pointAt(clamp(x, 0, xs.length - 2), clamp(y, 0, ys.length - 2));
    const variant = dispatch.variantAt(at);
    const problem = dispatch.axes.map((axis, k) => pointText(axis, at[k])).join(" ");
    showTooltip(event, [problem, variantName(variant), dispatch.config(variant)]);
  };
  plot.rect("probe", [plot.left, plot.top, plot.width, plot.height], {
    pointermove: point,
    pointerdown: point,
    mouseleave: hideTooltip,
  });
  const near = dispatch.sizes.filter((size) =>
    others.every((axis) => liesNear(axis, size.at[axis.index], fixed[axis.index])),
  );
  for (const size of near) {
    const y = plot.y(up ? size.at[up.index] : 0.5);
    drawSize(plot, dispatch, size, plot.x(size.at[across.index]), y, open);
  }
  host.append(variantLegend(new Set([...drawn, ...near.map((size) => size.variant)])));
}

function slider(axis, fixed, redraw) {
  const text = html("output", {}, pointText(axis, fixed[axis.index]));
  const input = (event) => {
    fixed[axis.index] = event.target.valueAsNumber;
    refill(text, pointText(axis, fixed[axis.index]));
    redraw();
  };
  const range = { type: "range", max: axis.points.length - 1, value: fixed[axis.index], input };
  return html("label", {}, html("input", range), text);
}

function mapSection(dispatch, open) {
  const { axes } = dispatch;
  if (!axes.length) return null;
  const fixed = axes.map((axis) => axis.points.length >> 1);
  const [first, second] = [...axes].sort((a, b) => b.is_size - a.is_size);
  const sliders = controls();
  let shown = "";
  const draw = (host, across, chosenUp) => {
    const up = chosenUp === across ? undefined : chosenUp;
    const others = axes.filter((axis) => axis !== across && axis !== up);
    /* A slider that is being dragged must stay. */
    const wanted = others.map((axis) => axis.index).join();
    if (wanted !== shown)
      refill(
        sliders,
        others.map((axis) => slider(axis, fixed, host.redraw)),
      );
    shown = wanted;
    drawMap(host, dispatch, across, up, fixed, open);
  };
  return card(
    "map",
    "Which variant serves where",
    note(
      "The colour is what the rule picks. A dot is a measured size; choose it to see that size.",
      axes.length > 2 && " Only the sizes near the sliders' values have dots.",
    ),
    chart(axes, second ? { Across: first, Up: second } : { Across: first }, draw),
    sliders,
  );
}

const percentAxis = (title, losses) =>
  numberAxis(`${title} (%)`, [0, Math.max(0.01, extent(losses)[1])], { unit: 0.01 });

function lossesSection(dispatch, open) {
  const key = dispatch.knowsUnseen ? "unseen_loss" : "loss";
  const sizes = dispatch.sizes.filter((size) => size[key] !== null);
  if (!sizes.length || !dispatch.axes.length) return null;
  const draw = (host, axis) => {
    const losses = sizes.map((size) => size[key]);
    const plot = new Plot(host, problemAxis(axis), percentAxis("loss", losses));
    for (const size of sizes)
      drawSize(plot, dispatch, size, plot.x(size.at[axis.index]), plot.y(size[key]), open);
    host.append(variantLegend(new Set(sizes.map((size) => size.variant))));
  };
  return halfCard(
    "losses",
    "Loss at each size",
    note(
      dispatch.knowsUnseen
        ? "What a rule that was fitted without the size loses there."
        : "What the variant that serves the size loses there.",
    ),
    chart(dispatch.axes, { Against: dispatch.axes[0] }, draw),
  );
}

function drawCounts(host, dispatch, measure) {
  const { losses, variants } = dispatch.data;
  const of = (kind) => losses.map((loss) => loss[kind][measure.key]);
  const kinds = [
    { name: "at sizes not fitted on", class: "trace", values: of("unseen") },
    { name: "at the measured sizes", class: "trace second", values: of("measured") },
  ].filter((kind) => kind.values.some((value) => value !== null));
  const counts = losses.map((_, k) => String(k + 1));
  const all = kinds.flatMap((kind) => kind.values);
  const plot = new Plot(host, bandAxis("variants", counts), percentAxis(measure.name, all));
  const own = plot.x(variants.length - 1);
  plot.line("guide", own, plot.top, own, plot.bottom);
  for (const kind of kinds) {
    const points = kind.values.flatMap((value, k) =>
      value === null ? [] : `${plot.x(k)} ${plot.y(value)}`,
    );
    plot.add("path", { class: kind.class, d: `M${points.join("L")}` });
  }
  const width = plot.width / losses.length;
  counts.forEach((_, k) =>
    plot.strip(plot.x(k) - width / 2, width, () => [
      plural(k + 1, "variant"),
      ...kinds.map((kind) => `${formatLoss(kind.values[k])} ${kind.name}`),
    ]),
  );
  const entry = (kind) => html("span", {}, html("span", { class: `key ${kind.class}` }), kind.name);
  host.append(html("div", { class: "legend" }, kinds.map(entry)));
}

function countsSection(dispatch) {
  if (dispatch.data.losses.length < 2) return null;
  const measures = [
    { name: "mean loss", key: "mean" },
    { name: "95th percentile", key: "p95" },
    { name: "worst loss", key: "worst" },
  ];
  return halfCard(
    "counts",
    "Fewer or more variants",
    note("The dashed line is this dispatch."),
    chart(measures, { Show: measures[0] }, (host, one) => drawCounts(host, dispatch, one)),
  );
}

function sizesSection(dispatch, open) {
  const badness = (size) =>
    size.variant === null ? Number.MAX_VALUE : (size.unseen_loss ?? size.loss ?? 0);
  const sorted = [...dispatch.sizes].sort((a, b) => badness(b) - badness(a));
  const columns = [
    { name: "Size", class: "left", cell: (size) => link(size.problem, () => open(size)) },
    { name: "Weight", cell: (size) => formatPercent(size.weight) },
    { name: "Variant", cell: (size) => variantTag(size.variant) },
    { name: "Time", cell: (size) => formatTime(size.time_ms) },
    { name: "Loss", cell: (size) => formatLoss(size.loss) },
    dispatch.knowsUnseen && {
      name: "Loss if not fitted on",
      cell: (size) => formatLoss(size.unseen_loss),
    },
    sorted.some((size) => size.share) && {
      name: "Share of the limit",
      cell: ({ share }) => (share ? `${formatPercent(share.share)} ${share.bound}` : NONE),
    },
    ...dispatch.data.yardsticks.map(
      ({ name, speed_ups }) =>
        speed_ups && {
          name: `Against ${name}`,
          cell: (size) => formatSpeedUp(speed_ups[size.index]),
        },
    ),
  ].filter(Boolean);
  const list = html("div", {}, table(columns, sorted.slice(0, SIZES_SHOWN)));
  const showAll = () => refill(list, table(columns, sorted));
  if (sorted.length > SIZES_SHOWN)
    list.append(note(link(`List all ${formatCount(sorted.length)}`, showAll)));
  return card("sizes", "Measured sizes", note("The greatest loss first."), list);
}

/* `open` is given one of its sizes. */
function dispatchSections(dispatch, open) {
  const sections = [
    dispatchSection,
    dispatchYardsticksSection,
    dispatchLimitSection,
    mapSection,
    lossesSection,
    countsSection,
    sizesSection,
  ];
  return sections.map((section) => section(dispatch, open));
}

/* On the page of one of its sizes, this takes the place of the winner. */
function servedSection(target, openDispatch) {
  const { dispatch, size } = target.served;
  const variant = dispatch.data.variants[size.variant];
  const dropped = dispatch.data.outdated ?? variant?.dropped;
  return card(
    "served",
    variant ? `${variantName(size.variant)} serves this size` : "No variant has passed here",
    dropped && html("p", { class: "bad" }, `It no longer ships: ${dropped}.`),
    html(
      "dl",
      { class: "figures" },
      variant && figure("Time", formatTime(size.time_ms), "lead"),
      variant && figure("Loss", formatLoss(size.loss)),
      assessmentFigures(target.assessment),
      figure("Passed", passedOfAll(target)),
    ),
    dispatch.config(size.variant) &&
      html("div", { class: "chips" }, html("code", {}, dispatch.config(size.variant))),
    target.winner !== undefined && [leadersTable(target), settlingNote(target), driftNote(target)],
    note("Only the variants ship. ", link("Show the dispatch", openDispatch)),
  );
}

/* In place of the winner, at a size of a spec whose dispatch has not been made. */
function noDispatchSection(target) {
  return card(
    "served",
    "No dispatch",
    html("p", { class: "bad" }, "The spec asks for a dispatch, and there is none. Tune again."),
    html("dl", { class: "figures" }, figure("Passed", passedOfAll(target))),
    target.winner !== undefined && leadersTable(target),
    note("These are the measurements of one size. An export has none of them."),
  );
}
