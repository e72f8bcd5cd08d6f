/* The parts that are text and tables: the winner, targets side by side, and failures. */

const LEADERS_SHOWN = 10;
const CAUSES_SHOWN = 3;
const CAUSES_LISTED = 100;

const heading = (one) => (one.isTime ? `T${one.title.slice(1)}` : one.name);
const passedOfAll = (target) => `${formatCount(target.passed)} of ${formatCount(target.count)}`;

function figure(name, value, kind) {
  return html("div", { class: kind }, html("dt", {}, name), html("dd", {}, value));
}

function winnerFigures(target) {
  const { objective, ranking } = target;
  const factors = Float64Array.from(ranking, (row) => target.rowFactor(row) ?? Infinity).sort();
  const median = quantile(factors, 0.5);
  const near = factors.filter((factor) => factor <= 1.05).length - 1;
  const gain = target.baseline === undefined ? null : target.rowFactor(target.baseline);
  const how = (row) => (target.isSettled(row) ? ", back to back" : "");
  const goal = `${heading(objective)}, ${objective.maximize ? "maximised" : "minimised"}`;
  const compared = ranking.length > 1 && Number.isFinite(median);
  return html(
    "dl",
    { class: "figures" },
    figure(goal, objective.format(target.best), "lead"),
    objective.name !== "time_ms" && figure("Time", formatTime(target.time.values[target.winner])),
    target.isSettled(target.winner) &&
      figure(heading(target.sustained), formatTime(target.sustained.values[target.winner])),
    assessmentFigures(target.assessment),
    compared &&
      gain !== null &&
      figure(`Gain over the baseline${how(target.baseline)}`, `${gain.toFixed(2)}×`),
    compared && figure("Gain over the median", `${median.toFixed(2)}×`),
    compared && figure("Others within 5%", formatCount(near)),
    figure("Passed", passedOfAll(target)),
  );
}

function verdictBadge(target, row) {
  if (row === target.winner)
    return target.data.outdated
      ? html("span", { class: "badge muted" }, "outdated")
      : html("span", { class: "badge good" }, target.title);
  return target.ties.has(row) ? html("span", { class: "badge muted" }, "tie") : null;
}

function leadersTable(target) {
  const leaders = target.leaders.slice(0, LEADERS_SHOWN);
  const differs = (one) => leaders.some(({ row }) => one.codes[row] !== one.codes[target.winner]);
  const interval = (leader) => leader.interval?.map(formatTime).join(" to ") ?? NONE;
  const samples = (leader) =>
    `${leader.samples}${leader.throttled ? ` (${leader.throttled} throttled)` : ""}`;
  const number = (one) => ({ name: heading(one), cell: ({ row }) => one.format(one.values[row]) });
  const tells = (one) =>
    one.name === "time_ms" ||
    leaders.some(({ row }) => one.values[row] !== one.values[target.winner]);
  const isFirst = (one) => one === target.sustained && target.isSettled(target.winner);
  const others = target.quantities.slice(1);
  const gap = (row) => [
    target.gap(row),
    target.isSettled(row) && html("span", { class: "muted" }, " back to back"),
  ];
  return table(
    [
      {
        name: "Rank",
        class: "left",
        cell: ({ row }) => [target.ranks[row], " ", verdictBadge(target, row)],
      },
      number(target.objective),
      ...others.filter(isFirst).map(number),
      leaders.length > 1 && {
        name: "Worse by",
        cell: ({ row }) => (row === target.winner ? "" : gap(row)),
      },
      ...target.varied
        .filter(differs)
        .map((one) => ({ name: one.name, cell: ({ row }) => label(one, row) })),
      ...others.filter((one) => tells(one) && !isFirst(one)).map(number),
      leaders.some((leader) => leader.interval) && { name: "95% interval of time", cell: interval },
      leaders.some((leader) => leader.samples > 1) && { name: "Samples", cell: samples },
    ].filter(Boolean),
    leaders,
  );
}

function tiesNote(target) {
  const count = target.ties.size;
  if (!count) return target.ranking.length > 1 && note("No other configuration ties with it.");
  const more =
    target.leaders.length > target.data.tie_limit && target.ranking.length > target.leaders.length;
  return note(
    `${more ? "At least " : ""}${plural(count, "other configuration")} cannot be told from it. `,
    target.leaders.length > LEADERS_SHOWN && link("List them", () => showInTable({ subset: TIES })),
  );
}

function settlingNote(target) {
  if (!target.isSettled(target.winner)) return null;
  return note(
    "Timed one launch at a time, some leaders are within ",
    `${formatPercent(target.data.settled_within)} of the best, so they are ranked by their time `,
    "back to back.",
  );
}

function driftNote(target) {
  if (!target.drift) return null;
  return note(
    "The device's speed drifted. Ranks go by each time divided by its drift_factor; ",
    "times and metrics are as measured.",
  );
}

function whyNoWinner(target) {
  if (target.data.outdated)
    return `These results are outdated: ${target.data.outdated}. Tune again.`;
  if (!target.count) return "Nothing has been measured yet.";
  if (!target.passed) return `No configuration passed, of ${formatCount(target.count)} measured.`;
  return `${target.objective.name} has no value for any configuration that passed, or the spec forbids them.`;
}

function winnerSection(target) {
  if (target.data.outdated || target.winner === undefined)
    return card("winner", "No winner", html("p", { class: "bad" }, whyNoWinner(target)));
  const chip = (one) => html("code", {}, `${one.name}=`, html("b", {}, label(one, target.winner)));
  return card(
    "winner",
    "Winner",
    winnerFigures(target),
    html(
      "div",
      { class: "chips" },
      target.parameters.length ? target.parameters.map(chip) : html("code", {}, "no parameters"),
    ),
    leadersTable(target),
    settlingNote(target),
    driftNote(target),
    tiesNote(target),
  );
}

/* Names for the targets that leave out what they all have in common. */
function shortNames(targets) {
  const keys = ["device", "backend", "problem"].filter((key) =>
    targets.some((target) => target.data[key] !== targets[0].data[key]),
  );
  return targets.map((target) =>
    keys
      .map((key) => target.data[key])
      .filter(Boolean)
      .join(" · "),
  );
}

function transferCell(host, guest, id) {
  const row = host.rowOf(id);
  if (row === undefined) return html("span", { class: "muted" }, NONE);
  if (host.status(row) !== "ok") return html("span", { class: "bad" }, host.status(row));
  const value = host.objective.format(host.objective.values[row]);
  const text = row === host.winner ? "best" : host.gap(row) === NONE ? value : host.gap(row);
  const lines = () => (host.ranks[row] ? host.describe(row) : [guest.config(guest.winner)]);
  return html("span", { class: row === host.winner ? "good" : null, ...explained(lines) }, text);
}

function transferTable(targets, names) {
  const guests = indices(targets.length).filter((k) => targets[k].winner !== undefined);
  if (!targets[0].data.guests || !guests.length) return null;
  const column = (host, k) => ({
    name: names[k],
    cell: (guest) => transferCell(host, targets[guest], host.data.guests[guest]),
  });
  return html(
    "div",
    { id: "transfer" },
    html("h3", {}, "Each winner elsewhere"),
    note(
      "How much worse a row's winner is than a column's own. A dash means that it was not measured there.",
    ),
    table(
      [{ name: "Winner of", class: "left", cell: (k) => names[k] }, ...targets.map(column)],
      guests,
    ),
  );
}

function comparisonSection(targets, current, open) {
  if (targets.length < 2) return null;
  const names = shortNames(targets);
  const alike = targets.every((target) => target.data.objective === targets[0].data.objective);
  const [low, high] = extent(targets.map((target) => target.best));
  const of = (show) => (k) => show(targets[k]);
  const best = ({ objective, best: value }) =>
    `${alike ? "" : `${objective.name} `}${objective.format(value)}`;
  const winner = (target) =>
    target.winner === undefined ? NONE : target.config(target.winner, target.varied);
  return card(
    "comparison",
    "Side by side",
    note("Choose a row to see it in detail."),
    table(
      [
        { name: "Where", class: "left", cell: (k) => link(names[k], () => open(k)) },
        { name: alike ? heading(targets[0].objective) : "Objective", cell: of(best) },
        alike && low > 0 && { name: "", cell: of((target) => bar(target.best / high)) },
        { name: "Passed", cell: of(passedOfAll) },
        { name: "Winner", class: "left wrap", cell: of(winner) },
      ].filter(Boolean),
      indices(targets.length),
      (k) => (targets[k] === current ? "current" : null),
    ),
    transferTable(targets, names),
  );
}

function causeExample(target, cause) {
  const example = target.config(target.rowOf(cause.id), target.varied);
  return html(
    "div",
    { class: "cause" },
    html(
      "p",
      { class: "muted" },
      plural(cause.count, "configuration"),
      example && [", such as ", html("code", {}, example)],
    ),
    cause.excerpt ? html("pre", {}, cause.excerpt.trimEnd()) : null,
  );
}

function failuresSection(target) {
  const failed = target.count - target.passed;
  if (!failed) return null;
  const groups = report.statuses
    .map((status) => {
      const causes = target.data.causes.filter((cause) => cause.status === status);
      return { status, causes, count: causes.reduce((sum, cause) => sum + cause.count, 0) };
    })
    .filter((group) => group.count);
  const examples = (causes) => causes.map((cause) => causeExample(target, cause));
  return card(
    "failures",
    "Failures",
    note(`${formatCount(failed)} of ${plural(target.count, "configuration")} failed.`),
    html(
      "div",
      { class: "bars" },
      groups.map(({ status, count }) => [
        link(status, () => showInTable({ subset: status })),
        bar(count / failed, "bad"),
        html("span", {}, formatCount(count)),
      ]),
    ),
    groups.map(({ status, causes }) => [
      html("h3", {}, status),
      examples(causes.slice(0, CAUSES_SHOWN)),
      causes.length > CAUSES_SHOWN &&
        html(
          "details",
          {},
          html("summary", {}, plural(causes.length - CAUSES_SHOWN, "rarer cause")),
          examples(causes.slice(CAUSES_SHOWN, CAUSES_LISTED)),
          causes.length > CAUSES_LISTED && note(`Only the commonest ${CAUSES_LISTED} are listed.`),
        ),
    ]),
  );
}
