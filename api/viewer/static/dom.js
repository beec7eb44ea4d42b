// Builds elements. A string only ever becomes a text node, so recorded text stays text.

const COLOUR_CODES = /\x1b\[[0-?]*[ -/]*[@-~]/g;
const CONTROLS = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** `h("p.note.small", {title: "…", onclick}, child, …)`. The attributes may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

/** Replaces an element's children, which are given as they are to `h`. */
export function put(element, ...children) {
  const shown = children.flat(Infinity).filter(Boolean);
  element.replaceChildren(...shown.map((one) => (one instanceof Node ? one : printable(one))));
  return element;
}

function fill(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return put(element, rest);
}

/** Spells out the characters that could hide or reorder what is read. */
function printable(text) {
  const spelled = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return String(text).replace(COLOUR_CODES, "").replace(CONTROLS, spelled);
}
