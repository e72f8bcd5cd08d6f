/* Scales, axes, and clouds of points. Marks are SVG, styled by the sheet; clouds are canvas. */

const CHART_HEIGHT = 280;
const CHARACTER_WIDTH = 7;
const DISC_LIMIT = 3000;
const CLOUD_COLOR = [91, 147, 214]; /* suits both themes, so a change of theme needs no redraw */

function linearTicks(low, high, wanted, least) {
  const rough = Math.max((high - low) / wanted, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step);
  return indices(Math.floor(high / step) - first + 1).map((k) => (first + k) * step + 0);
}

function logTicks(low, high, wanted) {
  const first = Math.floor(Math.log10(low));
  const decades = indices(Math.ceil(Math.log10(high)) - first + 1).map((k) => 10 ** (first + k));
  const within = (factors) =>
    decades
      .flatMap((decade) => factors.map((factor) => factor * decade))
      .filter((tick) => tick >= low && tick <= high);
  const ticks = [
    [1, 2, 3, 5, 7],
    [1, 2, 5],
    [1, 3],
  ]
    .map(within)
    .find((some) => some.length <= wanted);
  const every = Math.ceil(within([1]).length / wanted);
  return ticks ?? within([1]).filter((_, k) => k % every === 0);
}

function formatTick(value) {
  const size = Math.abs(value);
  const rounded = Number(value.toPrecision(8));
  if (size >= 1e7 || (size > 0 && size < 1e-4)) return rounded.toExponential();
  return rounded.toLocaleString("en-US", { maximumFractionDigits: 10 });
}

/* Maps numbers onto 0 to 1. Ticks are round in `unit`; `whole` keeps them to whole numbers. */
function numberAxis(title, [low, high], { log = false, unit = 1, pad = 0.04, whole = false } = {}) {
  const forward = log ? Math.log : (value) => value;
  const backward = log ? Math.exp : (value) => value;
  const span = forward(high) - forward(low);
  const margin = span ? span * pad : Math.abs(forward(low)) * 0.1 || 1;
  const start = forward(low) - margin;
  const length = span + 2 * margin;
  const at = (value) => (forward(value) - start) / length;
  const value = (share) => backward(start + share * length);
  const ticks = (pixels, upright) => {
    const wanted = Math.max(3, pixels / (upright ? 32 : 62));
    const range = [value(0) / unit, value(1) / unit];
    return (log ? logTicks(...range, wanted) : linearTicks(...range, wanted, whole ? 1 : 0)).map(
      (tick) => ({ at: at(tick * unit), text: formatTick(tick) }),
    );
  };
  return { title: log ? `${title}, log scale` : title, at, value, ticks, ruled: true };
}

const wantsLog = ([low, high]) => low > 0 && high > 8 * low;

function quantityAxis(one, options = {}) {
  const range = (one.range ??= extent(one.values));
  const unit = one.isTime
    ? timeUnit(wantsLog(range) ? Math.sqrt(range[0] * range[1]) : range[1])
    : null;
  const title = unit ? `${one.title} (${unit.name})` : one.name;
  return numberAxis(title, range, { log: wantsLog(range), unit: unit?.size, ...options });
}

/* A band of equal width for each label. Labels that would collide are left out. */
function bandAxis(title, labels) {
  const at = (k) => (k + 0.5) / labels.length;
  const ticks = (pixels, upright) => {
    const room = upright ? 14 : Math.max(9, pixels / labels.length / CHARACTER_WIDTH - 1);
    const texts = labels.map((text) => shorten(text, Math.floor(room)));
    const needed = upright
      ? 14
      : (Math.max(...texts.map((text) => text.length)) + 1) * CHARACTER_WIDTH;
    const every = Math.ceil((needed * labels.length) / pixels - 0.01);
    return texts.map((text, k) => ({ at: at(k), text })).filter((_, k) => k % every === 0);
  };
  return { title, at, ticks };
}

/* Empties `host`, and draws two axes in it. */
class Plot {
  constructor(host, across, up, height = CHART_HEIGHT) {
    const width = Math.max(host.clientWidth, 200);
    this.top = 10;
    this.bottom = height - 42;
    const upTicks = up.ticks(this.bottom - this.top, true);
    this.left = 30 + CHARACTER_WIDTH * Math.max(2, ...upTicks.map((tick) => tick.text.length));
    this.right = width - 14;
    this.width = this.right - this.left;
    this.height = this.bottom - this.top;
    this.x = (value) => this.left + across.at(value) * this.width;
    this.y = (value) => this.bottom - up.at(value) * this.height;
    this.host = host;
    this.root = svg("svg", {
      width,
      height,
      role: "img",
      "aria-label": `${up.title} against ${across.title}`,
    });
    refill(host, this.root);

    for (const { at, text } of upTicks) {
      const y = this.bottom - at * this.height;
      if (up.ruled) this.line("grid", this.left, y, this.right, y);
      this.text(this.left - 7, y + 4, "end", text);
    }
    for (const { at, text } of across.ticks(this.width, false)) {
      const x = this.left + at * this.width;
      const inside = Math.min(x, width - (text.length * CHARACTER_WIDTH) / 2);
      this.line("axis", x, this.bottom, x, this.bottom + 4);
      this.text(inside, this.bottom + 17, "middle", text);
    }
    this.line("axis", this.left, this.bottom, this.right, this.bottom);
    this.title(across.title, this.width, `translate(${this.left + this.width / 2} ${height - 5})`);
    this.title(up.title, height, `translate(12 ${this.top + this.height / 2}) rotate(-90)`);
  }

  title(text, pixels, transform) {
    const fitted = shorten(text, Math.floor(pixels / CHARACTER_WIDTH));
    this.add("text", { class: "title", transform, "text-anchor": "middle" }, fitted);
  }

  add(...parts) {
    return this.root.appendChild(svg(...parts));
  }

  line(kind, x1, y1, x2, y2) {
    this.add("line", { class: kind, x1, y1, x2, y2 });
  }

  text(x, y, anchor, text, style) {
    this.add("text", { x, y, "text-anchor": anchor, style }, text);
  }

  /* `more` holds further attributes. */
  rect(kind, [x, y, width, height], more) {
    this.add("rect", { class: kind, x, y, width, height, ...more });
  }

  dot(cx, cy, r = 4) {
    this.add("circle", { class: "mark", cx, cy, r });
  }

  /* A line that goes across and then up or down to each [x, y]. */
  steps(points) {
    this.add("path", {
      class: "trace",
      d: points.map(([x, y], k) => (k ? `H${x}V${y}` : `M${x} ${y}`)).join(""),
    });
  }

  /* Gives a strip of the whole height a tooltip. */
  strip(x, width, lines) {
    this.rect("hit", [x, this.top, width, this.height], explained(lines));
  }

  /* A point for each row, and a tooltip for the one nearest the pointer. Values are by row. */
  cloud(rows, across, up, describe) {
    const xs = rows.map((row) => this.x(across[row]));
    const ys = rows.map((row) => this.y(up[row]));
    this.host.prepend(paintCloud(xs, ys, this.right + 14, this.bottom + 8));
    const ring = this.add("circle", { class: "ring", r: 0 });
    const leave = () => {
      ring.setAttribute("r", 0);
      hideTooltip();
    };
    const point = (event) => {
      const box = this.root.getBoundingClientRect();
      const k = nearest(xs, ys, event.clientX - box.left, event.clientY - box.top);
      if (k < 0) return leave();
      populate(ring, { cx: xs[k], cy: ys[k], r: 6 }, []);
      showTooltip(event, describe(rows[k]));
    };
    populate(this.root, { pointermove: point, pointerdown: point, mouseleave: leave }, []);
  }
}

function paintDiscs(context, xs, ys) {
  const radius = clamp(45 / Math.sqrt(xs.length), 1.1, 3.5);
  context.fillStyle = `rgb(${CLOUD_COLOR.join(" ")} / 0.7)`;
  xs.forEach((x, k) => {
    context.beginPath();
    context.arc(x, ys[k], radius, 0, 2 * Math.PI);
    context.fill();
  });
}

/* Counts the points on each pixel. The fullest is opaque, and a lone point still shows. */
function paintDensity(context, xs, ys) {
  const { width, height } = context.canvas;
  const image = context.createImageData(width, height);
  const counts = new Uint32Array(width * height);
  const square = [0, 1, width, width + 1];
  let most = 4;
  for (let k = 0; k < xs.length; k++) {
    const at = Math.floor(ys[k] - 0.5) * width + Math.floor(xs[k] - 0.5);
    for (const offset of square) most = Math.max(most, ++counts[at + offset]);
  }
  for (let at = 0; at < counts.length; at++) {
    if (!counts[at]) continue;
    image.data.set(CLOUD_COLOR, 4 * at);
    image.data[4 * at + 3] = 60 + 195 * Math.sqrt((counts[at] - 1) / (most - 1));
  }
  context.putImageData(image, 0, 0);
}

function paintCloud(xs, ys, width, height) {
  const dense = xs.length > DISC_LIMIT;
  const scale = dense ? 1 : window.devicePixelRatio;
  const style = `width:${width}px;height:${height}px`;
  const canvas = html("canvas", {
    width: Math.round(width * scale),
    height: Math.round(height * scale),
    style,
  });
  const context = canvas.getContext("2d");
  context.scale(scale, scale);
  (dense ? paintDensity : paintDiscs)(context, xs, ys);
  return canvas;
}

function nearest(xs, ys, x, y) {
  let found = -1;
  let least = 24 ** 2;
  for (let k = 0; k < xs.length; k++) {
    const distance = (xs[k] - x) ** 2 + (ys[k] - y) ** 2;
    if (distance < least) [found, least] = [k, distance];
  }
  return found;
}

/*
 * A chart and its menus. `chosen` has one of the named `items` for each menu's title. `draw` is
 * given an element to fill and then those items: once it has a width, and after each change.
 */
function chart(items, chosen, draw) {
  const host = html("div", { class: "chart" });
  host.redraw = () => draw(host, ...Object.values(chosen));
  const names = items.map((item) => item.name);
  const menus = Object.entries(chosen).map(([title, item]) =>
    menu(title, names, items.indexOf(item), (k) => {
      chosen[title] = items[k];
      host.redraw();
    }),
  );
  return [host, items.length > menus.length && controls(menus)];
}

function drawCharts() {
  for (const host of document.querySelectorAll(".chart")) host.redraw();
}
