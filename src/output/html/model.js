/* The data that document.c wrote. A target is one name on one device, with one problem. */

const report = JSON.parse(document.getElementById("data").textContent);

const TIME_TITLES = new Map([
  ["time_ms", "time"],
  ["corrected_ms", "time without drift"],
  ["sustained_ms", "time back to back"],
]);

/* A number that rows may have. `values` holds null for those that lack it. */
function quantity(name, values, maximize = false) {
  const isTime = TIME_TITLES.has(name);
  return {
    name,
    title: TIME_TITLES.get(name) ?? name,
    values,
    maximize,
    isTime,
    format: isTime ? formatTime : formatNumber,
  };
}

function runningSums(steps) {
  let sum = 0;
  return steps.map((step) => (sum += step));
}

class Target {
  constructor(data) {
    const { rows } = data;
    this.data = data;
    this.count = rows.status.length;
    this.ids = runningSums(rows.id_steps);
    this.parameters = data.parameters;
    this.varied = data.parameters.filter((parameter) => parameter.labels.length > 1);
    this.ranking = data.ranking;
    this.winner = data.ranking[0];
    this.ranks = new Array(this.count).fill(null);
    data.ranking.forEach((row, k) => (this.ranks[row] = k + 1));
    this.leaders = data.leaders.map((leader, k) => ({ ...leader, row: data.ranking[k] }));
    this.ties = new Set(this.leaders.filter((leader) => leader.tie).map((leader) => leader.row));
    this.passed = rows.status.filter((status) => status === 0).length;

    this.time = quantity("time_ms", rows.time_ms);
    this.drift = data.metrics.find((metric) => metric.name === "drift_factor")?.values;
    const values = data.objective === "time_ms" ? rows.time_ms : rows.objective;
    this.objective =
      this.drift && values === rows.time_ms
        ? quantity("corrected_ms", values.map(this.withoutDrift, this), data.maximize)
        : quantity(data.objective, values, data.maximize);
    this.objectives = (data.objectives ?? []).map((goal, k) => {
      const sign = "maximize" in goal ? -1 : 1;
      const restored = data.costs[k].values.map((cost) => (cost === null ? null : sign * cost + 0));
      return quantity(goal.maximize ?? goal.minimize, restored, sign < 0);
    });
    const metrics = data.metrics.map((metric) => quantity(metric.name, metric.values));
    this.quantities = [this.objective, ...this.objectives, this.time, ...metrics].filter(
      (one, k, all) => all.findIndex((other) => other.name === one.name) === k,
    );
    this.sustained = this.quantities.find((one) => one.name === "sustained_ms");
    this.baseline = data.baseline?.id ? this.rowOf(data.baseline.id) : undefined;
  }

  /* How good what ships here is: the winner or, at a size of a dispatch, its variant. */
  get assessment() {
    if (this.served) return this.served.dispatch.assessmentAt(this.served.size);
    const { share, share_needs, yardsticks = [] } = this.data;
    const config = (row) => (row === undefined ? "" : this.config(row, this.varied));
    const rival = { ...this.data.baseline, config: config(this.baseline) };
    const baseline = this.baseline === this.winner ? null : rival;
    const own = config(this.winner);
    return { title: "winner", config: own, share, share_needs, yardsticks, baseline };
  }

  /* Objectives, and so ranks, go by such times. */
  withoutDrift(time, row) {
    return time && time / (this.drift?.[row] ?? 1);
  }

  /* Whether it is their times back to back that put the row and the winner in order. */
  isSettled(row) {
    const apart = Math.abs(this.objective.values[row] - this.best);
    const isNear = apart <= this.data.settled_within * Math.abs(this.best);
    return isNear && this.sustained?.values[row] > 0;
  }

  /* How many times worse than the winner a row is, by what ranks them; null if no ratio applies. */
  rowFactor(row) {
    if (!this.isSettled(row)) return this.factor(this.objective.values[row]);
    const time = (one) => this.withoutDrift(this.sustained.values[one], one);
    return time(row) / time(this.winner);
  }

  get place() {
    return [this.data.device, this.data.backend, this.data.problem].filter(Boolean);
  }

  /* What the first of the ranking is. At a size of a dispatch, it need not ship. */
  get title() {
    return this.served || this.data.lacks_dispatch ? "best" : "winner";
  }

  get best() {
    return this.objective.values[this.winner] ?? null;
  }

  /* How many times worse than the winner a value of the objective is; null if no ratio applies. */
  factor(value) {
    if (!(value > 0 && this.best > 0)) return null;
    return this.objective.maximize ? this.best / value : value / this.best;
  }

  gap(row) {
    const factor = this.rowFactor(row);
    if (factor === null) return NONE;
    return factor < 2 ? `${(100 * (factor - 1)).toFixed(1)}%` : `${factor.toFixed(1)}×`;
  }

  status(row) {
    return report.statuses[this.data.rows.status[row]];
  }

  message(row) {
    return this.data.messages[this.data.rows.message[row] - 1] ?? "";
  }

  config(row, parameters = this.parameters) {
    return parameters.map((one) => `${one.name}=${label(one, row)}`).join(" ");
  }

  rowOf(id) {
    this.rowsById ??= new Map(this.ids.map((one, row) => [one, row]));
    return this.rowsById.get(id);
  }

  get front() {
    return this.data.front.map((id) => this.rowOf(id));
  }

  /* The tuning time by which each row was measured, in seconds; null for a recording. */
  seconds() {
    const sums = runningSums(this.data.rows.elapsed_ms);
    return this.data.recorded || !sums.at(-1) ? null : sums.map((sum) => sum / 1000);
  }

  /* The lines of a tooltip. */
  describe(row, quantities = [this.objective]) {
    const values = quantities.map(
      (one) => `${one.name === "time_ms" ? "" : `${one.title} `}${one.format(one.values[row])}`,
    );
    const rank = `Rank ${formatCount(this.ranks[row])} of ${formatCount(this.ranking.length)}`;
    const how = this.isSettled(row) ? " back to back" : "";
    const gap =
      this.gap(row) === NONE ? "" : `, ${this.gap(row)} worse than the ${this.title}${how}`;
    return [
      values.join(", "),
      row === this.winner ? `The ${this.title}` : rank + gap,
      this.config(row, this.varied),
    ];
  }
}

const label = (parameter, row) => parameter.labels[parameter.codes[row]];

/* The value that a share of the sorted values come before. */
function quantile(sorted, share) {
  const at = share * (sorted.length - 1);
  const low = sorted[Math.floor(at)];
  return low + (sorted[Math.ceil(at)] - low) * (at - Math.floor(at));
}

function extent(values) {
  let low = Infinity;
  let high = -Infinity;
  for (const value of values) {
    if (value === null) continue;
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [low, high];
}
