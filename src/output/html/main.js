/* Shows one dispatch or target at a time. The address ends in #NAME.PAGE, by their indices. */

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

function openPage(nameIndex, pageIndex) {
  location.hash = `${nameIndex}.${pageIndex}`;
  showAddressed();
}

function showHeader(nameIndex, pages, pageIndex) {
  const { name } = report.names[nameIndex];
  const focused = document.activeElement?.closest("header select")?.name;
  const names = shortNames(pages).map((text, k) =>
    pages[k] instanceof Dispatch ? ["dispatch", text].filter(Boolean).join(" · ") : text,
  );
  document.title = `${name} · ktune report`;
  refill(
    document.getElementById("header"),
    html(
      "div",
      {},
      html("h1", {}, name),
      html("p", { class: "muted" }, pages[pageIndex].place.join(" · ")),
    ),
    controls(
      menu(
        "Name",
        report.names.map((one) => one.name),
        nameIndex,
        (k) => openPage(k, 0),
      ),
      menu("Where", names, pageIndex, (k) => openPage(nameIndex, k)),
    ),
  );
  if (focused) document.querySelector(`header [name=${focused}]`)?.focus();
}

/* A name's dispatches, and then its targets. */
function pagesOf(entry) {
  const dispatches = entry.dispatches.map((data) => new Dispatch(data));
  const targets = entry.targets.map((data) => new Target(data));
  for (const dispatch of dispatches)
    for (const size of dispatch.sizes) {
      size.page = targets[size.target];
      if (size.page) size.page.served ??= { dispatch, size };
    }
  return [...dispatches, ...targets];
}

/* `open` is given one of the pages. */
function sectionsOf(page, pages, open) {
  if (page instanceof Dispatch)
    return dispatchSections(page, (size) => size.page && open(size.page));
  const details = SECTIONS.map((section) => section(page));
  if (page.served) return [servedSection(page, () => open(page.served.dispatch)), details];
  if (page.data.lacks_dispatch) return [noDispatchSection(page), details];
  const others = pages.filter((one) => one instanceof Target && one.title === "winner");
  return [winnerSection(page), comparisonSection(others, page, (k) => open(others[k])), details];
}

function showAddressed() {
  const main = document.getElementById("main");
  const [wantedName, wantedPage] = location.hash.slice(1).split(".").map(Number);
  const nameIndex = report.names[wantedName] ? wantedName : 0;
  const pages = (report.names[nameIndex].pages ??= pagesOf(report.names[nameIndex]));
  const pageIndex = pages[wantedPage] ? wantedPage : 0;
  const page = pages[pageIndex];
  if (main.page === page) return;
  if (main.page instanceof Dispatch || page instanceof Dispatch) scrollTo(0, 0);
  main.page = page;
  hideTooltip();
  showHeader(nameIndex, pages, pageIndex);
  refill(
    main,
    sectionsOf(page, pages, (one) => openPage(nameIndex, pages.indexOf(one))),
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
