// What stands above the lists: the weights, the time, and a verdict.
import { byId, el } from "./dom.js";

function bar(shares) {
  return el("div", { className: "bar" }, shares.map(([name, share]) => {
    const part = el("span", { className: name });
    part.style.flexGrow = share;
    return part;
  }));
}

export function showSummary({ fusion, explanation, took_ms, trace_id }) {
  const stages = Object.entries(explanation.stages_ms).filter(([, ms]) => ms >= 0.005);
  const weights = Object.entries(fusion?.weights ?? {});
  const total = weights.reduce((sum, [, weight]) => sum + weight, 0);
  byId("summary").replaceChildren(
    el("div", { id: "weights" },
      el("div", { className: "legend" }, el("b", {}, fusion?.method ?? "keyword only"),
        weights.map(([side, weight]) => el("span", { className: side }, `${side} ${weight.toFixed(2)}`))),
      bar(weights.map(([side, weight]) => [side, weight / total])),
      el("div", { className: "quiet" }, fusion?.reason)),
    el("div", { id: "stages" },
      el("div", { className: "legend" }, el("b", {}, `${took_ms.toFixed(1)} ms`),
        stages.map(([stage, ms]) => el("span", { className: stage }, `${stage} ${ms.toFixed(2)}`))),
      bar(stages.map(([stage, ms]) => [stage, 1000 * ms])),
      el("div", { className: "quiet" }, `trace ${trace_id}`)));
}

export function showVerdict(why, open) {
  const standings = ["keyword", "vector", "fused", "reranked"].filter((name) => why[name]);
  const best = why[standings.at(-1)];
  byId("verdict").replaceChildren(el("div", { className: why.verdict === "found" ? "found" : "lost" },
    el("div", {}, el("b", {}, why.verdict.replace("_", " ")), " ", el("bdi", {}, why.id), ": ", why.detail),
    el("div", { className: "legend" },
      standings.map((name) => el("span", { className: name }, `${name} ${why[name].rank}`)),
      why.missing_terms && el("span", {}, `lacks: ${why.missing_terms.join(", ")}`),
      why.remedy && el("span", {}, "with ", el("code", {}, JSON.stringify(why.remedy.set)), ` it is hit ${why.remedy.rank}`),
      best && el("button", { onclick: () => open({ id: why.id, chunk: best.chunk }) }, "Open"))));
}
