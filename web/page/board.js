// The lists side by side, and the lines that follow each passage across them.
import { byId, el } from "./dom.js";

const board = byId("board");
const keyOf = (candidate) => `${candidate.chunk}#${candidate.id}`;
const cardsOf = (list) => [...list.querySelectorAll(".card")];
const lists = () => [...board.querySelectorAll(".list")];

export const clearBoard = () => board.replaceChildren();

/** actions holds open, why, toggle and isRelevant, each a function of a candidate. */
export function showBoard(explanation, actions) {
  const before = new Map(lists().flatMap(cardsOf).map((card) => [card.dataset.place, card.offsetTop]));
  const names = ["keyword", "fused", "reranked", "vector"].filter((name) => explanation[name]);
  const ranks = names.map((name) => [name, new Map(explanation[name].map((c, i) => [keyOf(c), i + 1]))]);
  board.replaceChildren(document.createElementNS("http://www.w3.org/2000/svg", "svg"), ...names.map((name) => {
    const shown = explanation[name].filter((candidate) => candidate.excerpt);
    return el("div", { className: `list ${name}` },
      el("h2", {}, name, el("span", { className: "quiet" }, `${shown.length} of ${explanation[name].length}`)),
      el("ol", {}, shown.map((candidate, i) => card(name, candidate, i + 1, ranks, actions))),
      shown.length === 0 && el("p", { className: "quiet" }, "No candidates."));
  }));
  drawLines();
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  for (const card of lists().flatMap(cardsOf)) {
    const moved = before.get(card.dataset.place) - card.offsetTop;
    if (moved) card.animate({ translate: [`0 ${moved}px`, "0 0"] }, { duration: 250, easing: "ease-out" });
  }
}

function card(list, candidate, rank, ranks, actions) {
  const key = keyOf(candidate);
  const { title, headings } = candidate.excerpt;
  const star = el("button", { className: "star", tabIndex: -1, title: "Mark as relevant (r)", ariaLabel: "Relevant", ariaPressed: actions.isRelevant(candidate) }, "★");
  const elsewhere = ranks.filter(([name]) => name !== list).map(([name, places]) => el("span", { className: name }, `${name} ${places.get(key) ?? "–"}`));
  const element = el("li", { className: "card", tabIndex: rank === 1 ? 0 : -1 },
    el("div", { className: "top" },
      el("b", { className: "rank" }, String(rank)),
      el("span", { className: "title" }, headings.at(-1) || title || candidate.id),
      el("span", { className: "score" }, candidate.score.toFixed(candidate.score < 0.1 && candidate.score > 0 ? 4 : 3)), star),
    el("p", {}, snippet(candidate.excerpt.parts)),
    el("div", { className: "bottom" }, el("span", { className: "id", title: candidate.id }, el("bdi", {}, `${candidate.id} #${candidate.chunk}`)), elsewhere));
  Object.assign(element.dataset, { key, id: candidate.id, place: `${list} ${key}` });

  const toggle = () => {
    actions.toggle(candidate);
    for (const other of lists().flatMap(cardsOf)) {
      if (other.dataset.id === candidate.id) other.querySelector(".star").ariaPressed = actions.isRelevant(candidate);
    }
  };
  const open = () => actions.open(candidate);
  element.onclick = (event) => (event.target === star ? toggle : open)();
  element.onpointerenter = element.onfocus = () => spotlight(key);
  element.onpointerleave = element.onblur = () => spotlight(null);
  element.onkeydown = (event) => {
    const action = {
      Enter: open, r: toggle, w: () => actions.why(candidate),
      ArrowUp: () => element.previousSibling?.focus(), ArrowDown: () => element.nextSibling?.focus(),
      ArrowLeft: () => cross(element, -1), ArrowRight: () => cross(element, 1),
    }[event.key];
    if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action();
    }
  };
  return element;
}

/** Starts shortly before the first match. Every second part is one. */
function snippet([first, ...rest]) {
  const lead = 50;
  const opening = rest.length > 0 && first.length > 2 * lead ? `…${first.slice(-lead).replace(/^\S*\s/, "")}` : first;
  return [opening, ...rest.map((part, i) => (i % 2 === 0 ? el("mark", {}, part) : part))];
}

/** Moves to the same passage in the next list, or else to the same rank. */
function cross(card, step) {
  const from = card.closest(".list");
  const next = lists()[lists().indexOf(from) + step];
  const cards = next ? cardsOf(next) : [];
  (cards.find((other) => other.dataset.key === card.dataset.key) ?? cards[cardsOf(from).indexOf(card)] ?? cards.at(-1))?.focus();
}

function spotlight(key) {
  for (const element of board.querySelectorAll("[data-key]")) element.classList.toggle("lit", element.dataset.key === key);
}

function drawLines() {
  const svg = board.querySelector("svg");
  svg?.replaceChildren();
  lists().slice(1).forEach((right, i) => {
    const left = lists()[i];
    const middles = new Map(cardsOf(right).map((card) => [card.dataset.key, card.offsetTop + card.offsetHeight / 2]));
    const [x1, x2] = [left.offsetLeft + left.offsetWidth, right.offsetLeft];
    for (const card of cardsOf(left).filter((card) => middles.has(card.dataset.key))) {
      const [y1, y2, bend] = [card.offsetTop + card.offsetHeight / 2, middles.get(card.dataset.key), (x1 + x2) / 2];
      const line = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
      line.setAttribute("d", `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2} ${y2}`);
      line.classList.add((i === 0 ? left : right).classList[1]);
      line.dataset.key = card.dataset.key;
    }
  });
}

new ResizeObserver(drawLines).observe(board);
