/* How good what ships is: against the spec's yardsticks, and against the limits of the device. */

const LIMITS = {
  memory: "the memory's speed",
  cache: "the cache's speed",
  arithmetic: "the arithmetic peak",
  tensor: "the tensor cores' cycles",
  launch: "the launch limit",
};

/* A speed-up is a yardstick's time over that of what ships. */
function formatSpeedUp(speedUp) {
  if (!(speedUp > 0)) return NONE;
  const factor = Math.max(speedUp, 1 / speedUp).toFixed(2);
  return factor === "1.00" ? "as fast" : `${factor}× ${speedUp < 1 ? "slower" : "faster"}`;
}

function formatSpeedUpInterval({ interval }) {
  if (!interval) return NONE;
  const [near, far] = (interval[1] < 1 ? [...interval].reverse() : interval).map(formatSpeedUp);
  const [factor, side] = near.split("× ");
  return `${side && far.endsWith(side) ? `${factor}×` : near} to ${far}`;
}

const tiesWith = ({ interval }) => interval?.[0] < 1 && interval[1] > 1;

function speedUpTone(yardstick) {
  if (tiesWith(yardstick) || !formatSpeedUp(yardstick.speed_up).includes("×")) return null;
  return yardstick.speed_up < 1 ? "bad" : "good";
}

/* For the top of a page: against the fastest yardstick, and the share of the limit. */
function assessmentFigures({ yardsticks, share }) {
  const [fastest] = yardsticks
    .filter((one) => one.speed_up > 0)
    .sort((a, b) => a.speed_up - b.speed_up);
  return [
    fastest &&
      figure(
        `Against ${shorten(fastest.name, 40)}`,
        formatSpeedUp(fastest.speed_up),
        speedUpTone(fastest),
      ),
    share &&
      figure(
        `Of ${LIMITS[share.bound]}${share.was_busy ? " (in doubt)" : ""}`,
        formatPercent(share.share),
      ),
  ];
}

/* `title` names what ships. `columns` are the page's own, and `remark` explains them. */
function yardsticksCard(yardsticks, title, columns, remark) {
  if (!yardsticks.length) return null;
  const timed = yardsticks.filter((one) => !one.failure);
  const verdict = (one) => [
    html("span", { class: speedUpTone(one) }, formatSpeedUp(one.speed_up)),
    tiesWith(one) && [" ", html("span", { class: "badge muted" }, "tie")],
  ];
  return card(
    "yardsticks",
    "Yardsticks",
    timed.length > 0 && [
      note(`Each was timed in turns with the ${title}, and never ships. `, remark),
      table(
        [
          { name: "Yardstick", class: "left", cell: (one) => one.name },
          { name: `The ${title} is`, cell: verdict },
          timed.some((one) => one.interval) && {
            name: "95% interval",
            cell: formatSpeedUpInterval,
          },
          ...columns,
        ].filter(Boolean),
        timed,
      ),
    ],
    yardsticks.map(({ failure }) => failure && html("pre", { class: "bad" }, failure)),
  );
}

function yardsticksSection({ yardsticks, title }) {
  const time = (name, key) =>
    yardsticks.some((one) => one[key]) && { name, cell: (one) => formatTime(one[key]) };
  const columns = [time("Its time", "time_ms"), time(`The ${title}'s, beside it`, "winner_ms")];
  return yardsticksCard(yardsticks, title, columns);
}

function dispatchYardsticksSection(dispatch, open) {
  const timed = (one) => one.speed_ups.filter((value) => value !== null);
  const extreme = (name, end) => ({
    name,
    cell(one) {
      const value = extent(timed(one))[end];
      const size = dispatch.sizes[one.speed_ups.indexOf(value)];
      return size ? [formatSpeedUp(value), " at ", link(size.problem, () => open(size))] : NONE;
    },
  });
  const sizes = { name: "Sizes", cell: (one) => formatCount(timed(one).length) };
  const columns = [sizes, extreme("At worst", 0), extreme("At best", 1)];
  const remark = "The ratio is the geometric mean over the sizes, by weight.";
  return yardsticksCard(dispatch.data.yardsticks, "dispatch", columns, remark);
}

function limitHint(needs) {
  if (!needs) return null;
  const forWork = [
    "To see how near the device's limits this is, say in the spec what one run does, as in ",
    html("code", {}, "work: {flop: 2 * n, bytes: 12 * n}"),
    ", and tune again.",
  ];
  const forLimits = "The limits of this device have not been measured yet. Tune again.";
  return card("limit", "Share of the limit", note(needs === "work" ? forWork : forLimits));
}

const ROOFLINE_HELP =
  "On the roofline, the line is the most that the device can do for a kernel's flop per byte. " +
  "Memory sets the sloping part, and arithmetic the flat part.";

function whyNoRoofline(share) {
  const [lacking, isKnown] =
    share.arithmetic?.flop > 0
      ? ["bytes", share.memory ?? share.cache]
      : ["flop", share.arithmetic];
  if (share.source !== "work") return `There is no roofline, as no ${lacking} were counted.`;
  if (isKnown) return `There is no roofline, as work.${lacking} is 0.`;
  return ["With ", html("code", {}, `work.${lacking}`), " too, there would be a roofline."];
}

/* `rows` are [name, share of the bar, text, whether it is muted]. */
function limitCard(summary, shares, rows, plot) {
  const remarks = new Set(shares.map((share) => share.remark).filter(Boolean));
  const line = ([name, share, text, isMuted]) => [
    html("span", {}, name),
    bar(Math.min(share, 1), isMuted ? "muted" : ""),
    html("span", {}, text),
  ];
  return card(
    "limit",
    "Share of the limit",
    html(
      "div",
      { class: "beside" },
      html(
        "div",
        {},
        note(summary),
        html("div", { class: "bars" }, rows.map(line)),
        [...remarks].map((remark) => html("p", { class: "remark" }, `Note: ${remark}.`)),
        note(plot ? ROOFLINE_HELP : whyNoRoofline(shares[0])),
      ),
      plot,
    ),
  );
}

/* `others` are the device's other targets, and `open` is given one of them. */
function limitSection(target, others, open) {
  const { share, share_needs } = target.assessment;
  if (!share) return limitHint(share_needs);
  const row = (name, value) => [name, value, formatPercent(value), name !== share.bound];
  const rows = Object.keys(LIMITS)
    .filter((name) => share[name])
    .map((name) => row(name, share[name].share));
  return limitCard(`${share.text}.`, [share], rows, problemRoofline(target, others, open));
}

function dispatchLimitSection(dispatch, open) {
  const shares = dispatch.sizes.map((size) => size.share).filter(Boolean);
  if (!shares.length)
    return limitHint(dispatch.sizes.find((size) => size.share_needs)?.share_needs);
  const row = (name) => {
    const bound = shares.filter((share) => share.bound === name).map((share) => share.share);
    if (!bound.length) return null;
    const range = new Set(extent(bound).map(formatPercent));
    const median = quantile(bound.sort((a, b) => a - b), 0.5);
    return [`${name}, ${plural(bound.length, "size")}`, median, [...range].join(" to ")];
  };
  return limitCard(
    "The limit that binds at each size, and the variants' shares of it. A bar is the median.",
    shares,
    Object.keys(LIMITS).map(row).filter(Boolean),
    dispatchRoofline(dispatch, open),
  );
}
