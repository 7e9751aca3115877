import { remove } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "./icons.js";
import { actions, busy, button, iconButton, muted, notice, problem, toast } from "./widgets.js";

let ids = 0;

/** Without autocomplete, a browser keeps no subject id in its form history. */
export const input = (name, attributes) =>
  h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes });

/** The name of a gallery, door, group, schedule or output. */
export const nameInput = (name, attributes) =>
  input(name, {
    required: true,
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}",
    title: "Letters, digits, dots, dashes and underscores, without spaces",
    ...attributes,
  });

export const subjectField = (value) =>
  field("Subject id", input("subject", { required: true, value, autocapitalize: "off", "data-first": true }));

/** `options` maps values to their words, as an object or as pairs. */
export function select(name, options, value, attributes) {
  const pairs = Array.isArray(options) ? options : Object.entries(options);
  const nodes = pairs.map(([each, text]) =>
    h("option", { value: each, selected: String(each) === String(value ?? "") }, text),
  );
  return h("select", { name, ...attributes }, nodes);
}

export function field(text, control, hint) {
  control.id = `field-${++ids}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    ".field",
    h("label", { for: control.id }, text),
    control,
    hint && h("p.hint", { id: `${control.id}-hint` }, hint),
  );
}

export function checkbox(name, text, checked, hint) {
  return h(
    "label.check",
    h("input", { type: "checkbox", name, checked }),
    h("span", text, hint && h("span.hint", hint)),
  );
}

export const inline = (...fields) => h(".inline", fields);

/** The named controls under `root`, apart from those in its `rows`. An empty one is null. */
export function values(root) {
  const own = (control) => !root.contains(control.closest(".rows"));
  const controls = [...root.querySelectorAll("[name]:enabled")].filter(own);
  return Object.fromEntries(controls.map((control) => [control.name, valueOf(control)]));
}

function valueOf(control) {
  if (control.type === "checkbox") return control.checked;
  if (control.type === "file") return control.files[0] ?? null;
  if (control.value === "") return null;
  return ["number", "range"].includes(control.type) ? control.valueAsNumber : control.value;
}

/**
 * `act` gets the values. Its error is shown above the buttons, and what was typed stays.
 * `layout` is plain, toolbar (one line) or long (its button stays in view).
 */
export function form({ submit, kind = "primary", layout = "plain", beside, act }, ...content) {
  const failure = h(".slot");
  const send = h(`button.button.${kind}`, submit);
  const onsubmit = (event) => {
    event.preventDefault();
    fill(failure);
    busy(send, () => act(values(node))).catch((error) => fill(failure, problem(error)));
  };
  const node = h(
    `form.stack.${layout}`,
    { onsubmit, autocomplete: "off" },
    content,
    failure,
    actions(send, beside),
  );
  return node;
}

/** A list of like rows that can grow and shrink. `read()` gives each row's values. */
export function rows(legend, noun, items, draw) {
  const listed = h(".stack");
  const append = (item) => {
    const drop = () => {
      row.remove();
      more.focus();
    };
    const row = h(".row", draw(item), iconButton("cross", `Remove this ${noun}`, drop));
    return listed.appendChild(row);
  };
  const more = button(`Add ${noun}`, () => append({}).querySelector("[name]").focus(), { glyph: "plus" });
  items.forEach(append);
  const node = h("fieldset.rows", h("legend", legend), listed, actions(more));
  return { node, read: () => [...listed.children].map(values) };
}

function open(title, content) {
  const id = `dialog-${++ids}`;
  const gone = new AbortController();
  const onclose = () => {
    node.remove();
    gone.abort();
  };
  const node = h("dialog", { "aria-labelledby": id, onclose }, h("h2", { id }, title), content);
  addEventListener("hashchange", () => node.close(), { signal: gone.signal });
  document.body.append(node);
  node.showModal();
  return node;
}

/** A form in a dialog. Once `act` has succeeded it closes, and `then` gets the result. */
export function ask({ title, act, then, ...options }, ...content) {
  const finish = async (given) => {
    const result = await act(given);
    dialog.close();
    await then?.(result);
  };
  const cancel = button("Cancel", () => dialog.close(), { autofocus: options.kind === "danger" });
  const dialog = open(title, form({ ...options, beside: cancel, act: finish }, content));
}

export function confirm(title, text, submit, act, then) {
  ask({ title, submit, kind: "danger", act, then }, h("p", text));
}

export function tell(title, ...content) {
  const dialog = open(title, h(".stack", content, actions(button("Done", () => dialog.close()))));
}

export function showSecret(title, secret) {
  const copy = async () => {
    await navigator.clipboard.writeText(secret);
    copier.lastChild.replaceWith("Copied");
  };
  const copier = button("Copy", copy, { kind: "primary", glyph: "duplicates" });
  tell(
    title,
    notice("warn", "Copy it now. It is not shown again."),
    h("code.secret", secret),
    actions(copier),
  );
}

/** What to do after a change: say so, and draw the page again. */
export const announce = (text, refresh) => () => {
  toast(text);
  return refresh();
};

export function deleteButton(name, path, warning, refresh) {
  const deleted = announce(`${name} is deleted.`, refresh);
  const act = () => confirm(`Delete ${name}?`, warning, "Delete", () => remove(path), deleted);
  return button("Delete", act, { kind: "quiet" });
}

/** A file input that fills its box, so that it takes both a click and a drop. */
export function dropZone(text, hint, take, { multiple = false } = {}) {
  const onchange = () => {
    take([...picker.files]);
    picker.value = "";
  };
  const picker = h("input", { type: "file", multiple, onchange, "aria-label": text });
  const over = (is) => () => node.classList.toggle("over", is);
  const ondrop = (event) => {
    over(false)();
    const files = [...event.dataTransfer.files];
    if (files.length) take(multiple ? files : files.slice(0, 1));
  };
  const events = { ondragenter: over(true), ondragleave: over(false), ondrop };
  const node = h(".drop", events, icon("upload"), h("strong", text), muted(hint), picker);
  return node;
}
