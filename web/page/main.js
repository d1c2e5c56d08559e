import { call, collections } from "./api.js";
import { clearBoard, showBoard } from "./board.js";
import { byId, el } from "./dom.js";
import { JudgedSet } from "./judged.js";
import { showDocument, showRecent, showStatus, showWrites } from "./panels.js";
import * as settings from "./settings.js";
import { showSummary, showVerdict } from "./summary.js";

const collection = () => settings.value("collection");
const judged = () => new JudgedSet(collection());
const notify = (...messages) => byId("notice").replaceChildren(...messages.map((message) => el("div", {}, message)));

/** Wraps a handler so that whatever goes wrong is shown. */
const guarded = (work) => async (...args) => {
  try {
    await work(...args);
  } catch (error) {
    notify(error.message);
  }
};

const open = guarded((candidate) => showDocument(collection(), settings.filter(), candidate));

let latest = 0; // an answer to an earlier search is dropped

/** Only a query that was submitted is logged, and not each move of a slider. */
const search = guarded(async ({ log = false } = {}) => {
  const turn = ++latest;
  settings.writeURL();
  judged().showCount();
  byId("k-label").hidden = settings.value("method") !== "rrf";
  document.body.ariaBusy = true;
  try {
    await (settings.value("q").trim() ? answer(turn, log) : clear());
  } catch (error) {
    if (turn === latest) clear(error.message);
  } finally {
    if (turn === latest) document.body.ariaBusy = false;
  }
});

function clear(...messages) {
  clearBoard();
  byId("summary").replaceChildren();
  byId("verdict").replaceChildren();
  notify(...messages);
}

async function answer(turn, log) {
  const [asked, id] = [settings.query(), settings.value("why")];
  const reply = await call(collection(), "query", { ...asked, log, explain: true });
  const why = id && await call(collection(), "why", { ...asked, id });
  if (turn !== latest) return;
  if (!reply.explanation) return clear("The collection's first documents are still being ingested.");
  notify(...reply.degraded.map((d) => `Degraded: ${d.reason}`));
  showSummary(reply);
  if (why) showVerdict(why, open);
  else byId("verdict").replaceChildren();
  showBoard(reply.explanation, {
    open,
    why: askWhy,
    toggle: (candidate) => judged().toggle(asked, candidate.id),
    isRelevant: (candidate) => judged().has(asked, candidate.id),
  });
}

async function askWhy({ id }) {
  const place = document.activeElement.dataset.place;
  byId("why").value = id;
  await search();
  [...document.querySelectorAll(".card")].find((card) => card.dataset.place === place)?.focus();
}

function reopen(query) {
  byId("panel").close();
  settings.fill(settings.valuesOf(query));
  search();
}

async function refreshStatus() {
  try {
    await showStatus(collection(), settings.filter());
  } catch {
    // The header is a convenience: a search shows the same error.
  }
}

/** Offers the ids that start with what has been typed. */
async function suggestIds() {
  const typed = settings.value("why");
  const { documents } = await call(collection(), "list", { cursor: typed, limit: 20, filter: settings.filter() });
  byId("ids").replaceChildren(...documents.filter((doc) => doc.id.startsWith(typed)).map((doc) => el("option", { value: doc.id })));
}

byId("search").onsubmit = (event) => {
  event.preventDefault();
  search({ log: true });
};
for (const id of ["method", "k", "balance", "rerank", "limit"]) byId(id).oninput = () => search();
byId("collection").oninput = () => Promise.all([search(), refreshStatus()]);
byId("why").oninput = () => suggestIds().catch(() => {});
byId("show-writes").onclick = guarded(() => showWrites(collection()));
byId("show-recent").onclick = guarded(() => showRecent(collection(), settings.filter(), reopen));
byId("show-judged").onclick = () => judged().show(reopen);
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input") && !byId("panel").open) {
    event.preventDefault();
    byId("q").select();
    byId("q").focus();
  }
});
addEventListener("popstate", () => {
  settings.fill(settings.readURL());
  search();
});

guarded(async () => {
  const names = await collections();
  const wanted = settings.readURL();
  if (wanted.collection && !names.includes(wanted.collection)) names.push(wanted.collection);
  if (names.length === 0) return notify("There is no collection yet. Add documents with: braid ingest PATH");
  byId("collection").replaceChildren(...names.map((name) => el("option", { selected: name === "default" }, name)));
  settings.fill({ q: settings.value("q"), ...wanted });
  setInterval(() => document.hidden || refreshStatus(), 3000);
  await Promise.all([search(), refreshStatus()]);
})();
