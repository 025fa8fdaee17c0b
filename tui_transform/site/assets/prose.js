// Descriptions. prose.py has parsed their Markdown into [tag, attributes, children], unless they are plain text.

const trees = new Map(project.prose);
const BREAK_OR_URL = /(<br\s*\/?>|<a (?:name|id)="[^"<>]*">\s*<\/a>|\bhttps?:\/\/[^\s<>]*[^\s<>.,;:!?)'"*])/i;
const MAX_GIST = 400;

const treeOf = (text) => trees.get(text) ?? ["div", {}, [["p", {}, [text.trimEnd()]]]];
const prose = (text) => html("div", { class: "prose" }, treeOf(text)[2].map((part) => built(part)));
const slug = (text) => text.trim().toLowerCase().replace(/[^\p{L}\p{N}\s_-]/gu, "").replace(/\s/g, "-");
const gapAfter = ([tag]) => (["p", "br", "th", "td"].includes(tag) ? " " : "");
const textOf = (part) => (typeof part === "string" ? part.replace(/<br\s*\/?>/gi, " ") : part[2].map(textOf).join("") + gapAfter(part));

// The first paragraph as plain text, for lists and search results.
function gist(text = "") {
  const paragraph = treeOf(text)[2].find(([tag]) => !/^h\d$/.test(tag));
  return paragraph ? clipped(textOf(paragraph).trim(), MAX_GIST) : "";
}

function built(part, inLink = false) {
  if (typeof part === "string") return inLink ? part : withLinks(part);
  const [tag, attributes, children] = part;
  if (tag === "code") return html("code", null, children);
  if (tag === "pre") return html("pre", null, attributes.language === "sql" ? highlighted(children[0]) : children);
  if (tag === "img") return image(attributes.src, attributes.alt);
  if (tag === "a") return safeLink(attributes.href, children.map((child) => built(child, true)));
  const element = html(tag, attributes, children.map((child) => built(child, inLink)));
  if (/^h\d$/.test(tag)) element.dataset.anchor = element.textContent;
  return element;
}

// What descriptions use and CommonMark lacks: bare addresses, and <br> and <a name> while other HTML is off.
function withLinks(text) {
  const breakOrLink = (piece) =>
    /^<a/i.test(piece) ? html("span", { "data-anchor": piece.split('"')[1] }) : piece.startsWith("<") ? html("br") : safeLink(piece, piece);
  return text.split(BREAK_OR_URL).map((piece, index) => (index % 2 ? breakOrLink(piece) : piece));
}

function safeLink(target, label) {
  if (target.startsWith("#")) return html("a", { href: target }, label);
  if (!/^(https?:\/\/|mailto:)/i.test(target)) return label;
  return html("a", { href: target, target: "_blank", rel: "noopener noreferrer" }, label);
}

// Only the project's own images are in the page. Any other would be a network request, so it is a link.
function image(source, label) {
  const embedded = Object.hasOwn(project.images, source) && project.images[source];
  return embedded ? html("img", { src: embedded, alt: label }) : safeLink(source, label || "Image");
}
