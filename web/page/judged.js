// The judged set that a user builds by marking hits. It stays in this browser until it is downloaded.
import { parse } from "./api.js";
import { byId, el, showPanel, table } from "./dom.js";

export class JudgedSet {
  constructor(collection) {
    this.storageKey = `judged ${collection}`;
  }

  get queries() {
    return parse(localStorage.getItem(this.storageKey) ?? "[]");
  }

  set queries(queries) {
    localStorage.setItem(this.storageKey, JSON.stringify(queries.filter((q) => q.relevant.length > 0)));
    this.showCount();
  }

  showCount() {
    byId("show-judged").textContent = `Judged (${this.queries.length})`;
  }

  has(asked, id) {
    return find(this.queries, asked)?.relevant.includes(id) ?? false;
  }

  toggle(asked, id) {
    const queries = this.queries;
    if (!find(queries, asked)) queries.push({ query: asked.query, relevant: [], filter: asked.filter });
    const judged = find(queries, asked);
    judged.relevant = judged.relevant.includes(id) ? judged.relevant.filter((other) => other !== id) : [...judged.relevant, id];
    this.queries = queries;
  }

  show(reopen) {
    const lines = this.queries.map((q) => `${JSON.stringify(q)}\n`);
    const remove = (at) => {
      this.queries = this.queries.filter((_, i) => i !== at);
      this.show(reopen);
    };
    showPanel("Judged queries",
      el("p", {}, "Mark hits with ★, download the set, and run ", el("code", {}, "braid eval judged.jsonl"), " or ", el("code", {}, "braid tune judged.jsonl"), "."),
      lines.length > 0 && el("a", { id: "download", download: "judged.jsonl", href: URL.createObjectURL(new Blob(lines)) }, "Download judged.jsonl"),
      table(["Query", "Relevant", ""], this.queries.map((q, i) => [
        el("button", { className: "link", onclick: () => reopen(q) }, q.query), q.relevant.join(", "), el("button", { onclick: () => remove(i) }, "Remove"),
      ])));
  }
}

function find(queries, asked) {
  return queries.find((q) => q.query === asked.query && JSON.stringify(q.filter) === JSON.stringify(asked.filter));
}
