// Small pieces that every part of the report uses. Text only ever enters the page as text nodes.

const $ = (id) => document.getElementById(id);

function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const number = (value) => value.toLocaleString("en");
const isLabelled = (u) => u.confidence !== null;
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const colour = (act) => `--act: ${act.colour};`;
const actLabel = (act) => el("span", { className: "act", style: colour(act) }, act.name);

function clock(seconds) {
  // Years' worth of seconds are a date: show its time of day.
  const whole = Math.floor(seconds > 1e8 ? seconds % 86400 : Math.max(seconds, 0));
  const pad = (value) => String(Math.floor(value)).padStart(2, "0");
  const hours = whole >= 3600 ? `${Math.floor(whole / 3600)}:` : "";
  return `${hours}${pad((whole / 60) % 60)}:${pad(whole % 60)}`;
}

/** A Map from each key to its items, the largest group first. */
function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(item);
  }
  return new Map([...groups].sort((a, b) => b[1].length - a[1].length));
}

/** One line of transcript. With `onclick` it is a button. */
function utteranceLine(u, onclick, ...lead) {
  return el(
    onclick ? "button" : "div",
    { className: "said", style: colour(u.act), onclick },
    el("span", { dir: "auto" }, ...lead, u.text),
    actLabel(u.act),
    el("small", { className: u.confidence < 0.5 ? "doubtful" : "" }, isLabelled(u) ? percent(u.confidence) : ""),
  );
}
