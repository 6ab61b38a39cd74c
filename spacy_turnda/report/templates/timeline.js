// The timeline: a lane for each speaker, or for each conversation when several are in view.

const MAX_LANES = 200;
const SECONDS_A_WORD = 0.4;

/** Give each utterance its place, `from` and `to`: in seconds if most have a time, else in words. */
function place(conversation) {
  const { utterances } = conversation;
  const timed = utterances.filter((u) => u.start !== null);
  conversation.timed = timed.length * 2 > utterances.length;
  let reached = conversation.timed ? timed[0].start : 0;
  for (const u of utterances) {
    const words = u.text.split(/\s+/).length;
    u.from = conversation.timed ? (u.start ?? reached) : reached;
    if (!conversation.timed) u.to = u.from + words;
    else u.to = u.end > u.from ? u.end : u.from + words * SECONDS_A_WORD;
    reached = u.to;
  }
  conversation.from = utterances.reduce((least, u) => Math.min(least, u.from), Infinity);
  conversation.to = utterances.reduce((most, u) => Math.max(most, u.to), -Infinity);
}

function drawTimeline({ conversations, speakers }) {
  const single = conversations.length === 1 ? conversations[0] : null;
  const lanes = single
    ? speakers.map(({ name, utterances }) => (
      { name, utterances, conversation: single, choose: () => setFilter({ speaker: name }) }))
    : conversations.map((c) => (
      { name: c.name, utterances: c.utterances, conversation: c, choose: () => open(c) }));
  const scale = single?.timed ? "time" : "words spoken";
  const note = single
    ? `Who said what, by ${scale}. Choose a mark to read it, or an act to filter by it.`
    : "Each conversation from its start to its end. Choose a name to open it.";
  const cut = lanes.length > MAX_LANES ? ` The first ${MAX_LANES} are drawn.` : "";
  $("timeline").onmouseleave = () => $("timeline-note").replaceChildren(note + cut);
  $("timeline").onmouseleave();
  $("timeline").replaceChildren(...lanes.slice(0, MAX_LANES).map(drawLane));
  $("timeline").className = single ? "scroll" : "scroll several";
  $("axis").replaceChildren(single ? drawAxis(single) : "");
}

function drawLane({ name, utterances, conversation: { from, to }, choose }) {
  const x = (position) => (1000 * (position - from)) / (to - from);
  const svg = svgElement("svg", {
    viewBox: "0 0 1000 1", preserveAspectRatio: "none", role: "img", "aria-label": `Acts of ${name}`,
  });
  // One path for each act keeps a folder of meetings quick. Rarer acts are drawn on top.
  for (const [shown, part] of [...grouped(utterances, matches)].sort((a, b) => a[0] - b[0])) {
    for (const [act, marks] of grouped(part, (u) => u.act)) {
      const width = (u) => Math.max(x(u.to) - x(u.from) - 0.4, 1.2);
      const d = marks.map((u) => `M${x(u.from).toFixed(1)} 0v1h${width(u).toFixed(1)}V0z`).join("");
      svg.append(svgElement("path", { d, fill: act.colour, class: shown ? "" : "faded" }));
    }
  }
  const nearest = (event) => {
    const box = svg.getBoundingClientRect();
    const at = from + ((event.clientX - box.left) / box.width) * (to - from);
    const distance = (u) => Math.max(u.from - at, at - u.to, 0);
    return utterances.reduce((best, u) => (distance(u) < distance(best) ? u : best));
  };
  svg.onclick = (event) => showInContext(nearest(event));
  svg.onmousemove = (event) => {
    const u = nearest(event);
    $("timeline-note").replaceChildren(actLabel(u.act), ` · ${u.speaker}: ${u.text}`);
  };
  const label = el("button", { className: "name", title: name, onclick: choose }, name);
  return el("div", { className: "lane" }, label, svg);
}

function drawAxis({ from, to, timed }) {
  const least = (to - from) / Math.min(10, innerWidth / 130);
  const decade = 10 ** Math.max(0, Math.floor(Math.log10(least)));
  const clockSteps = timed ? [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200] : [];
  const step = [...clockSteps, decade, 2 * decade, 5 * decade, 10 * decade].find((s) => s >= least);
  const first = Math.ceil(from / step);
  const ticks = Array.from({ length: 11 }, (_, i) => (first + i) * step)
    .map((at) => ({ at, share: (at - from) / (to - from) }))
    .filter(({ share }) => share < 0.96)
    .map(({ at, share }) => el("span", { style: `left: ${100 * share}%` }, (timed ? clock : number)(at)));
  return el("div", {}, ...ticks);
}

function svgElement(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}
