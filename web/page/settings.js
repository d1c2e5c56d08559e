// The form is the page's state, and the URL is a copy of it.
import { parse } from "./api.js";
import { byId } from "./dom.js";

const defaults = { collection: "", q: "", method: "", k: "", balance: "0", rerank: "", limit: "10", filter: "", why: "" };

export const value = (name) => byId(name).value;

export function fill(values) {
  for (const [name, fallback] of Object.entries(defaults)) {
    if (values[name] || name !== "collection") byId(name).value = values[name] ?? fallback;
  }
}

export const readURL = () => Object.fromEntries(new URLSearchParams(location.search));

/** A new query is a step in the browser's history; a changed setting is not. */
export function writeURL() {
  const changed = Object.keys(defaults).filter((name) => value(name) !== defaults[name]);
  const url = `?${new URLSearchParams(changed.map((name) => [name, value(name)]))}`;
  history[(readURL().q ?? "") === value("q") ? "replaceState" : "pushState"](null, "", url);
  document.title = value("q") ? `${value("q")} – braid` : "braid";
}

export function filter() {
  try {
    return value("filter").trim() ? parse(value("filter")) : undefined;
  } catch (error) {
    throw new Error(`The filter is not JSON: ${error.message}`);
  }
}

export function query() {
  const balance = Number(value("balance"));
  return {
    query: value("q"),
    filter: filter(),
    limit: Number(value("limit")),
    rerank: { on: true, off: false }[value("rerank")],
    fusion: {
      method: value("method") || undefined,
      k: value("method") === "rrf" && value("k") ? Number(value("k")) : undefined,
      weights: balance ? { keyword: 2 ** Math.max(-balance, 0), vector: 2 ** Math.max(balance, 0) } : undefined,
    },
    timeout_ms: 30000,
  };
}

/** Returns the form's values for a logged query, as far as the form has controls for them. */
export function valuesOf({ query, filter, rerank, fusion = {} }) {
  const { keyword = 1, vector = 1 } = fusion.weights ?? {};
  return {
    q: query,
    filter: filter && JSON.stringify(filter),
    rerank: { true: "on", false: "off" }[rerank],
    method: fusion.method ?? (fusion.k === undefined ? "" : "rrf"),
    k: fusion.k,
    balance: Math.min(Math.max(Math.log2(vector / keyword), -4), 4),
  };
}
