// Shows one launch at a time, and joins its source to its timeline.

const timelines = new Map(); // promises, by the launch's article
const articles = [...document.querySelectorAll("article.launch")];
const current = () => articles.find((article) => !article.hidden);

function setCurrent(row, scope) {
  scope.querySelector("[aria-current]")?.removeAttribute("aria-current");
  row?.setAttribute("aria-current", "true");
}

function sourceRow(at) {
  const [, file, line] = at.match(/^(.*):(\d+)$/s);
  const tables = [...(current()?.querySelectorAll(".source") ?? [])];
  return tables.find((table) => table.dataset.file === file)?.querySelector(`[data-line="${line}"]`);
}

// Equal launches share an article. In a long run most articles are packed until they are shown.
async function showLaunch(number) {
  const row = document.getElementById(`row-${number}`);
  const article = articles.find((each) => each.dataset.number === row?.dataset.section) ?? articles[0];
  if (!article) return;
  if (article.dataset.packed) {
    const html = await unpack(article.dataset.packed);
    if (article.dataset.packed) article.innerHTML = html;
    delete article.dataset.packed;
  }
  for (const each of articles) each.hidden = each !== article;
  const own = row?.dataset.section ? row : document.getElementById(`row-${article.dataset.number}`);
  if (own) {
    setCurrent(own, document.querySelector("nav"));
    article.querySelector(".number-of-launch").textContent = `#${own.cells[0].textContent} `;
    const list = own.closest(".scrolls");
    const top = own.offsetTop - list.scrollTop;
    if (top < own.offsetHeight || top > list.clientHeight - 2 * own.offsetHeight) {
      list.scrollTop = own.offsetTop - list.clientHeight / 2;
    }
  }
  for (const name of article.querySelectorAll("[data-at]:not([role])")) {
    if (sourceRow(name.dataset.at)) Object.assign(name, { role: "link", tabIndex: 0 });
  }
  const root = article.querySelector(".timeline");
  if (root && !timelines.has(article)) timelines.set(article, Timeline.open(root));
  await timelines.get(article);
}

function showSource(at) {
  const row = sourceRow(at);
  if (!row) return;
  setCurrent(row, current());
  row.scrollIntoView({ block: "center" });
  row.querySelector("button")?.focus({ preventScroll: true });
}

addEventListener("click", async ({ target }) => {
  const row = target.closest("[data-section]");
  if (row && !target.closest("a")) row.querySelector("a").click();
  if (target.matches("[data-at][role]")) showSource(target.dataset.at);
  const timeline = await timelines.get(current());
  if (target.matches(".source button")) {
    const line = target.closest("tr");
    setCurrent(line, current());
    timeline.showLine(`${target.closest("table").dataset.file}:${line.dataset.line}`);
  }
  const core = timeline?.launch.cores.find((each) => each.name === target.dataset.core);
  if (core?.blob) timeline.choose(core).then(() => timeline.focus());
});
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[role=link]")) {
    event.preventDefault();
    event.target.click();
  }
});

const showHash = () => showLaunch(location.hash.match(/^#launch-(\d+)$/)?.[1]);
addEventListener("hashchange", async () => {
  await showHash();
  if (current().getBoundingClientRect().top > innerHeight - 120) current().scrollIntoView();
});
showHash().then(() => (document.body.dataset.drawn = "yes"));
