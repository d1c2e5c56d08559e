import { byId, el, showPanel } from "./dom.js";

// A filter may hold whole numbers that JavaScript would round. Where the browser can, they stay as written.
function keepDigits(_, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) && context ? JSON.rawJSON(context.source) : value;
}

export const parse = (text) => JSON.parse(text, keepDigits);

async function send(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, { ...options, headers: token ? { Authorization: `Bearer ${token}` } : {} });
  const body = parse(await response.text());
  if (response.status === 401) askForToken();
  if (!response.ok) throw new Error(body.error.message);
  return body;
}

export const collections = async () => (await send("v1/collections")).collections;

export function call(collection, operation, request) {
  return send(`v1/collections/${encodeURIComponent(collection)}/${operation}`, { method: "POST", body: JSON.stringify(request) });
}

function askForToken() {
  const input = el("input", { type: "password", id: "token", ariaLabel: "Token", autocomplete: "off", pattern: "[ -~]+" });
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", input.value);
    location.reload();
  };
  showPanel("This worker needs its token", el("form", { className: "row", onsubmit }, input, el("button", { className: "primary" }, "Enter")));
  byId("token").focus();
}
