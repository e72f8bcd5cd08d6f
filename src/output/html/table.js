/* The table of all configurations: filtered, sorted, and shown a page at a time. */

const PAGE_ROWS = 25;
const [ALL, TIES, FRONT] = ["all", "winner and ties", "Pareto front"];

const COMPARISONS = new Map([
  ["=", (order) => order === 0],
  ["==", (order) => order === 0],
  ["!=", (order) => order !== 0],
  ["<", (order) => order < 0],
  ["<=", (order) => order <= 0],
  [">", (order) => order > 0],
  [">=", (order) => order >= 0],
]);

/* A word, or a comparison of two. Quotes protect a word, and are doubled within it. */
const FILTER_TERM =
  /("(?:[^"]|"")*"|[^\s"=!<>]+)(?:\s*([=!<>]=|[=<>])\s*("(?:[^"]|"")*"|[^\s"]*))?/g;
const unquote = (word) => (word.startsWith('"') ? word.slice(1, -1).replaceAll('""', '"') : word);
const quote = (word) => (/^[^\s"=!<>]+$/.test(word) ? word : `"${word.replaceAll('"', '""')}"`);
const filterTerm = (name, operator, value) => quote(name) + operator + quote(value);

function asNumber(text) {
  return text === "true" ? 1 : text === "false" ? 0 : text.trim() ? Number(text) : NaN;
}

function compareLabels(a, b) {
  const difference = asNumber(a) - asNumber(b);
  return Number.isNaN(difference) ? (a > b) - (a < b) : difference;
}

/* Each row's text is one of a few labels, so a filter tests the labels and not the rows. */
function labelColumn(name, labels, codes, more = {}) {
  const where = (test) => {
    const passes = labels.map(test);
    return (row) => passes[codes[row]];
  };
  return {
    name,
    keys: codes,
    cell: (row) => labels[codes[row]],
    compare: (holds, text) => where((one) => holds(compareLabels(one, text))),
    contains: (word) => where((one) => one.toLowerCase().includes(word)),
    ...more,
  };
}

function numberColumn(name, keys, format, more = {}) {
  const compare = (holds, text) => {
    const number = asNumber(text);
    if (Number.isNaN(number)) throw new SyntaxError(`${name} is a number, and “${text}” is not.`);
    return (row) => keys[row] !== null && holds(keys[row] - number);
  };
  return { name, keys, compare, cell: (row) => format(keys[row], row), ...more };
}

function tableColumns(target) {
  const { rows, messages } = target.data;
  const rank = (value, row) => [formatNumber(value), " ", verdictBadge(target, row)];
  const status = (row) =>
    html("span", { class: rows.status[row] ? "bad" : "muted" }, target.status(row));
  const message = (row) => html("span", { title: target.message(row) }, target.message(row));
  return [
    numberColumn("rank", target.ranks, rank, { class: "left" }),
    ...target.quantities.map((one) =>
      numberColumn(one.name, one.values, formatNumber, { descends: one.maximize }),
    ),
    ...target.parameters.map((one) =>
      labelColumn(one.name, one.labels, one.codes, { isParameter: true }),
    ),
    labelColumn("status", report.statuses, rows.status, { class: "left", cell: status }),
    numberColumn("id", target.ids, String),
    messages.length &&
      labelColumn("message", ["", ...messages], rows.message, {
        class: "left clip",
        cell: message,
      }),
  ].filter(Boolean);
}

/* Gives a test of a row for each term. Throws a SyntaxError that is fit to show. */
function parseFilter(filter, columns) {
  const named = [...columns.filter((one) => one.isParameter), ...columns];
  return [...filter.matchAll(FILTER_TERM)].map(([, word, operator, value]) => {
    const name = unquote(word);
    if (!operator) {
      const tests = columns
        .filter((one) => one.contains)
        .map((one) => one.contains(name.toLowerCase()));
      return (row) => tests.some((test) => test(row));
    }
    const column =
      named.find((one) => one.name === name) ??
      named.find((one) => one.name.toLowerCase() === name.toLowerCase());
    if (!column) throw new SyntaxError(`There is no column “${name}”.`);
    return value ? column.compare(COMPARISONS.get(operator), unquote(value)) : () => true;
  });
}

function subsetsOf(target) {
  const among = (rows) => (row) => rows.has(row);
  const present = [...new Set(target.data.rows.status)]
    .sort()
    .map((status) => report.statuses[status]);
  return new Map(
    [
      [ALL, () => true],
      target.ties.size && [TIES, among(new Set([target.winner, ...target.ties]))],
      target.data.front.length && [FRONT, among(new Set(target.front))],
      ...(target.passed < target.count ? present : []).map((status) => [
        status,
        (row) => target.status(row) === status,
      ]),
    ].filter(Boolean),
  );
}

class Listing {
  constructor(target) {
    this.columns = tableColumns(target);
    this.subsets = subsetsOf(target);
    this.byRank = target.ranking.concat(
      indices(target.count).filter((row) => target.ranks[row] === null),
    );
    this.sorted = this.byRank;
    this.order = { column: this.columns[0], sign: 1 };
    this.example =
      target.varied.length && target.winner !== undefined
        ? `${filterTerm(target.varied[0].name, "=", label(target.varied[0], target.winner))} rank<=100`
        : "status=ok";
    this.controls = controls();
    this.body = html("div");
    this.show({});
  }

  show({ filter = "", subset = ALL }) {
    const names = [...this.subsets.keys()];
    const change = (changes) => this.select({ ...this.selection, ...changes });
    refill(
      this.controls,
      html("input", {
        type: "search",
        value: filter,
        placeholder: `Filter, as in ${this.example}`,
        "aria-label": "Filter",
        spellcheck: "false",
        input: (event) => change({ filter: event.target.value }),
      }),
      menu("Show", names, names.indexOf(subset), (k) => change({ subset: names[k] })),
    );
    this.select({ filter, subset });
  }

  select(selection) {
    this.selection = selection;
    this.complaint = null;
    try {
      const tests = [
        this.subsets.get(selection.subset),
        ...parseFilter(selection.filter, this.columns),
      ];
      this.rows = this.sorted.filter((row) => tests.every((test) => test(row)));
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      [this.rows, this.complaint] = [[], error.message];
    }
    this.turnTo(0);
  }

  /* Equal rows stay in order of rank, and rows without a value come last either way. */
  sortBy(column) {
    const sign = column === this.order.column ? -this.order.sign : column.descends ? -1 : 1;
    const { keys } = column;
    this.order = { column, sign };
    this.sorted = this.byRank
      .filter((row) => keys[row] !== null)
      .sort((a, b) => sign * (keys[a] - keys[b]))
      .concat(this.byRank.filter((row) => keys[row] === null));
    this.select(this.selection);
    this.body.querySelector("[aria-sort] button").focus({ preventScroll: true });
  }

  heading(column) {
    const sort = column === this.order.column && (this.order.sign > 0 ? "ascending" : "descending");
    return html(
      "th",
      { class: column.class, "aria-sort": sort },
      html("button", { class: "plain", click: () => this.sortBy(column) }, column.name),
    );
  }

  pager(page, shown) {
    const first = page * PAGE_ROWS;
    const last = Math.ceil(this.rows.length / PAGE_ROWS) - 1;
    const turn = (name, to) =>
      html(
        "button",
        {
          name,
          disabled: to === page || to < 0 || to > last,
          click: () => {
            this.turnTo(to);
            this.body.querySelector(`[name=${name}]`).focus({ preventScroll: true });
          },
        },
        name,
      );
    const count = shown
      ? `${formatCount(first + 1)} to ${formatCount(first + shown)} of ${formatCount(this.rows.length)}`
      : "No configuration matches.";
    return controls(
      html(
        "span",
        { class: `count ${this.complaint ? "bad" : "muted"}`, role: "status" },
        this.complaint ?? count,
      ),
      last > 0 &&
        controls(
          turn("First", 0),
          turn("Previous", page - 1),
          turn("Next", page + 1),
          turn("Last", last),
        ),
    );
  }

  turnTo(page) {
    const rows = this.rows.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
    const scrolled = this.body.firstChild?.scrollLeft;
    const columns = this.columns.map((column) => ({ ...column, heading: this.heading(column) }));
    refill(this.body, table(columns, rows), this.pager(page, rows.length));
    if (scrolled) this.body.firstChild.scrollLeft = scrolled;
  }
}

function tableSection(target) {
  if (!target.count) return null;
  const listing = new Listing(target);
  return Object.assign(card("table", "All configurations", listing.controls, listing.body), {
    listing,
  });
}

/* `selection` may have a filter and a subset. */
function showInTable(selection) {
  const section = document.getElementById("table");
  section.listing.show(selection);
  section.scrollIntoView();
  hideTooltip();
}
