// The dialogs for a document, recent queries, and waiting and failed writes.
import { call } from "./api.js";
import { byId, count, el, showPanel, table } from "./dom.js";

/** It passes no document, and so meets any filter that a collection requires. */
export const nothing = { $or: [] };

const when = (time) => new Date(time).toLocaleString();

export async function showDocument(collection, filter, { id, chunk }) {
  // A long document is read only as far as the chunk that was asked for.
  const parts = [];
  do {
    parts.push(await call(collection, "get", { id, filter, places: true, offset: parts.at(-1)?.next_offset }));
  } while (parts.at(-1).next_offset && !((parts.at(-1).places?.at(-1)?.chunk ?? 0) > chunk));
  const bytes = new TextEncoder().encode(parts.map((part) => part.text).join(""));
  const places = parts.flatMap((part) => part.places ?? []).filter((place) => place.end <= bytes.length);
  const [doc] = parts;
  showPanel(doc.title || doc.id,
    el("p", { className: "quiet" }, `${doc.id} · ${count(doc.chunks, "chunk")}${places.length < doc.chunks ? `, of which the first ${places.length} are shown` : ""}`),
    Object.keys(doc.metadata ?? {}).length > 0 && el("p", {}, el("code", {}, JSON.stringify(doc.metadata))),
    places.map((place) => el("article", { className: place.chunk === chunk ? "chunk current" : "chunk" },
      el("div", { className: "quiet" }, [`#${place.chunk}`, `bytes ${place.start}–${place.end}`, place.headings.join(" › ")].filter(Boolean).join(" · ")),
      el("pre", {}, new TextDecoder().decode(bytes.subarray(place.start, place.end))))));
  byId("panel").querySelector(".current")?.scrollIntoView({ block: "center" });
}

export async function showRecent(collection, filter, reopen) {
  const { queries } = await call(collection, "queries", { filter, limit: 50 });
  showPanel("Recent queries", queries.length === 0 ? "No query has been logged." : table(["Query", "Filter", "Hits", "Time"], queries.map((logged) => [
    el("button", { className: "link", onclick: () => reopen(logged.query) }, logged.query.query),
    JSON.stringify(logged.query.filter), String(logged.hits.length), when(logged.time),
  ])));
}

export async function showWrites(collection) {
  const [status, { failures }] = await Promise.all(["status", "failures"].map((operation) => call(collection, operation, { filter: nothing })));
  showPanel("Backlog and failures",
    el("p", {}, `${count(status.pending, "write")} waiting for an ingest worker; ${status.failed} failed.`),
    failures.length > 0 && table(["Write", "Document", "Reason", "Time"], failures.map((f) => [`${f.operation} ${f.sequence}`, f.id, f.reason, when(f.time)])));
}

export async function showStatus(collection, filter) {
  const counted = await call(collection, "status", { filter }).catch(() => null);
  const status = counted ?? await call(collection, "status", { filter: nothing });
  byId("size").textContent = counted ? `${count(status.documents, "document")} · ${count(status.chunks, "chunk")} · ${status.settings.embedder}` : "";
  byId("show-writes").textContent = `Backlog ${status.pending} · Failed ${status.failed}`;
  byId("show-writes").classList.toggle("alarm", status.failed > 0);
}
