/* Building elements, and numbers for people. Text only ever becomes text nodes and attributes. */

function populate(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity))
    if (child != null && child !== false) element.append(child);
  return element;
}

/* An attribute whose value is a function listens for the event of that name. */
function html(tag, attributes = {}, ...children) {
  return populate(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return populate(
    document.createElementNS("http://www.w3.org/2000/svg", tag),
    attributes,
    children,
  );
}

function refill(element, ...children) {
  element.replaceChildren();
  return populate(element, {}, children);
}

const card = (id, title, ...children) => html("section", { id }, html("h2", {}, title), children);
const halfCard = (...parts) => populate(card(...parts), { class: "half" }, []);
const note = (...text) => html("p", { class: "note" }, text);
const controls = (...children) => html("div", { class: "controls" }, children);
const link = (text, click) => html("button", { class: "plain link", click }, text);

/* A labelled menu, or nothing if there is no choice to make. `choose` is given an index. */
function menu(label, names, chosen, choose) {
  if (names.length < 2) return null;
  const options = names.map((name, k) => html("option", { selected: k === chosen }, name));
  const change = (event) => choose(event.target.selectedIndex);
  return html("label", {}, label, html("select", { name: label, change }, options));
}

function bar(share, tone = "") {
  return html("div", { class: `track ${tone}` }, html("div", { style: `width:${100 * share}%` }));
}

/* A column is {name, cell(item), class, heading}, where the last two are optional. */
function table(columns, items, rowClass = () => null) {
  const heading = (column) => column.heading ?? html("th", { class: column.class }, column.name);
  const cell = (item) => (column) => html("td", { class: column.class }, column.cell(item));
  const row = (item) => html("tr", { class: rowClass(item) }, columns.map(cell(item)));
  return html(
    "div",
    { class: "scroll" },
    html(
      "table",
      {},
      html("thead", {}, html("tr", {}, columns.map(heading))),
      html("tbody", {}, items.map(row)),
    ),
  );
}

const tooltip = document.getElementById("tooltip");

function showTooltip(event, lines) {
  refill(
    tooltip,
    lines.filter(Boolean).map((line) => html("p", {}, line)),
  ).hidden = false;
  tooltip.style.left = tooltip.style.top = 0;
  const { width, height } = tooltip.getBoundingClientRect();
  const right = document.documentElement.clientWidth - width - 6;
  const above = event.clientY - height - 12;
  tooltip.style.left = `${Math.max(6, Math.min(event.clientX + 14, right))}px`;
  tooltip.style.top = `${above > 6 ? above : event.clientY + 18}px`;
}

function hideTooltip() {
  tooltip.hidden = true;
}

/* The attributes that give an element a tooltip. */
function explained(lines) {
  const show = (event) => showTooltip(event, lines());
  return { pointermove: show, pointerdown: show, mouseleave: hideTooltip };
}

const indices = (count) => Array.from({ length: count }, (_, k) => k);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

const NONE = "–";
const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const formatCount = (count) => GROUPED.format(count);
const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

function formatPercent(share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
}

function formatNumber(value) {
  if (value === null) return NONE;
  const size = Math.abs(value);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return value.toExponential(3);
  return size >= 1000 || Number.isInteger(value) ? formatCount(value) : value.toPrecision(4);
}

function timeUnit(milliseconds) {
  if (milliseconds >= 1000) return { name: "s", size: 1000 };
  return milliseconds >= 1 ? { name: "ms", size: 1 } : { name: "µs", size: 0.001 };
}

function formatTime(milliseconds) {
  if (milliseconds === null) return NONE;
  const unit = timeUnit(Number(milliseconds.toPrecision(4)));
  const value = milliseconds / unit.size;
  return `${value >= 1000 ? formatCount(value) : value.toPrecision(4)} ${unit.name}`;
}
