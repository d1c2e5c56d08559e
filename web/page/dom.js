export const byId = (id) => document.getElementById(id);

/** Makes an element. Strings become text nodes, so nothing from a document is ever read as markup. */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

export function table(header, rows) {
  return el("table", {},
    el("tr", {}, header.map((name) => el("th", {}, name))),
    rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell)))));
}

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function showPanel(title, ...children) {
  byId("panel-title").textContent = title;
  byId("panel-body").replaceChildren(el("div", {}, ...children));
  if (!byId("panel").open) byId("panel").showModal();
}
