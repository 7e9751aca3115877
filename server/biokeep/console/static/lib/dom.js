// Pages are built from nodes and never from markup, so whatever a user typed stays text.

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = new Set(["value", "checked", "selected"]);

/** `h("a.button", { href }, "Open")`. The attributes are optional. False and null are left out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, content);
}

export function svg(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, content);
}

export function fill(node, ...children) {
  node.replaceChildren(...present(children));
  return node;
}

export function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
}

function build(node, classes, content) {
  node.classList.add(...classes);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  fill(node, content);
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (PROPERTIES.has(name)) node[name] = value;
    else node.setAttribute(name, value === true ? "" : value);
  }
  return node;
}

/** The blob's address is given up once it has loaded, so the picture goes when its node does. */
export function image(blob, alt) {
  const src = URL.createObjectURL(blob);
  const release = () => URL.revokeObjectURL(src);
  return h("img", { src, alt, onload: release, onerror: release });
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

export const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
