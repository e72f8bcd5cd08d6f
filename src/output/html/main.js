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

/* What the results were made with. A recording has none of it. */
function originLine({ driver, compiler, git_commit, git_dirty }) {
  const commit = git_commit && [
    html("code", { title: git_commit }, git_commit.slice(0, 12)),
    git_dirty ? " with uncommitted changes" : null,
  ];
  const parts = Object.entries({ driver, compiler, commit }).filter(([, value]) => value);
  const part = ([name, value], k) => [k > 0 && " · ", name, " ", value];
  return parts.length > 0 && html("p", { id: "origin", class: "muted" }, parts.map(part));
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
      originLine(pages[pageIndex].data.origin),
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
  const peers = pages.filter((one) => one instanceof Target && one.title === page.title);
  const sharesDevice = (one) =>
    one !== page && ["device", "backend"].every((key) => one.data[key] === page.data[key]);
  const assessment = [
    yardsticksSection(page.assessment),
    limitSection(page, peers.filter(sharesDevice), open),
  ];
  if (page.served)
    return [servedSection(page, () => open(page.served.dispatch)), assessment, details];
  if (page.data.lacks_dispatch) return [noDispatchSection(page), details];
  const comparison = comparisonSection(peers, page, (k) => open(peers[k]));
  return [winnerSection(page), assessment, comparison, details];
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
