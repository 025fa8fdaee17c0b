// Every element is made here, and strings only ever become text nodes, so content cannot inject markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
const alphabetical = new Intl.Collator("en", { numeric: true }).compare;

// A <details> whose body is built when it is first opened.
function disclosure(attributes, summary, body) {
  const element = html("details", attributes, html("summary", null, summary));
  element.expand = () => {
    if (element.children.length === 1) fill(element, null, [body()]);
    element.open = true;
  };
  element.addEventListener("toggle", () => element.open && element.expand());
  return element;
}

// A row of buttons, of which one is pressed. The first is chosen at once.
function switcher(labels, choose) {
  const press = (chosen) => {
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
    choose(chosen);
  };
  const buttons = labels.map((label, index) => html("button", { onclick: () => press(index) }, label));
  press(0);
  return html("div", { class: "switcher" }, buttons);
}
