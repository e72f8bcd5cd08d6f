/* Shows one target at a time. The address ends in #NAME.TARGET, by index, so it can be shared. */

const SECTIONS = [
  progressSection,
  spreadSection,
  paretoSection,
  importanceSection,
  valuesSection,
  heatMapSection,
  failuresSection,
  tableSection,
];

function openTarget(nameIndex, targetIndex) {
  location.hash = `${nameIndex}.${targetIndex}`;
  showAddressed();
}

function showHeader(nameIndex, targets, targetIndex) {
  const { name } = report.names[nameIndex];
  const focused = document.activeElement?.closest("header select")?.name;
  document.title = `${name} · ktune report`;
  refill(
    document.getElementById("header"),
    html(
      "div",
      {},
      html("h1", {}, name),
      html("p", { class: "muted" }, targets[targetIndex].place.join(" · ")),
    ),
    controls(
      menu(
        "Name",
        report.names.map((one) => one.name),
        nameIndex,
        (k) => openTarget(k, 0),
      ),
      menu("Where", shortNames(targets), targetIndex, (k) => openTarget(nameIndex, k)),
    ),
  );
  if (focused) document.querySelector(`header [name=${focused}]`)?.focus();
}

function showAddressed() {
  const main = document.getElementById("main");
  const [wantedName, wantedTarget] = location.hash.slice(1).split(".").map(Number);
  const nameIndex = report.names[wantedName] ? wantedName : 0;
  const entry = report.names[nameIndex];
  const targets = (entry.models ??= entry.targets.map((data) => new Target(data)));
  const targetIndex = targets[wantedTarget] ? wantedTarget : 0;
  const target = targets[targetIndex];
  if (main.target === target) return;
  main.target = target;
  hideTooltip();
  showHeader(nameIndex, targets, targetIndex);
  refill(
    main,
    winnerSection(target),
    comparisonSection(targets, target, (k) => openTarget(nameIndex, k)),
    SECTIONS.map((section) => section(target)),
  );
  drawCharts();
}

/* Drawing can bring a scroll bar, and with it a new width, so a redraw waits for the next frame. */
function redrawOnResize(element) {
  let width = element.clientWidth;
  new ResizeObserver(() =>
    requestAnimationFrame(() => {
      if (element.clientWidth !== width) drawCharts();
      width = element.clientWidth;
    }),
  ).observe(element);
}

refill(
  document.getElementById("footer"),
  `Made by ktune ${report.version}. ktune-report(1) explains each part.`,
);
redrawOnResize(document.getElementById("main"));
showAddressed();
addEventListener("hashchange", showAddressed);
addEventListener("scroll", hideTooltip, { passive: true });
