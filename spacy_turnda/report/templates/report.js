// What is in view, the filter, and the transcript that the filter leaves.

const UNNAMED = "(unnamed)";
const PAGE = 500;

const { acts, conversations } = JSON.parse($("data").textContent);
for (const conversation of conversations) {
  for (const speaker of conversation.speakers) speaker.name ??= UNNAMED;
  conversation.utterances = conversation.utterances.map(
    ([speaker, act, confidence, start, end, text]) => ({
      speaker: conversation.speakers[speaker].name, act: acts[act],
      confidence, start, end, text, conversation,
    }));
  conversation.utterances.forEach((u, i, all) => {
    u.previous = all[i - 1];
    u.next = all[i + 1];
  });
  place(conversation);
}

const NO_FILTER = { acts: [], pair: null, speaker: "", search: "", doubt: "" };
let filter = NO_FILTER;
let view;

const startsPair = (u) => u?.act === filter.pair[0] && isFollowed(u) && u.next.act === filter.pair[1];

function matches(u) {
  return (!filter.acts.length || filter.acts.includes(u.act))
    && (!filter.speaker || u.speaker === filter.speaker)
    && (!filter.doubt || (isLabelled(u) && u.confidence < Number(filter.doubt)))
    && (!filter.search || u.text.toLowerCase().includes(filter.search.toLowerCase()))
    && (!filter.pair || Boolean(startsPair(u) || startsPair(u.previous)));
}

/** Show one conversation, or all of them. */
function open(conversation) {
  const chosen = conversation ? [conversation] : conversations;
  const utterances = chosen.flatMap((c) => c.utterances);
  const speakers = speakersOf(chosen, utterances);
  view = { conversations: chosen, utterances, speakers, byAct: grouped(utterances, (u) => u.act) };
  $("conversation").selectedIndex = conversations.indexOf(conversation) + 1;
  $("speaker").replaceChildren(new Option("All speakers", ""));
  for (const { name } of speakers) $("speaker").append(new Option(name, name));
  $("legend").replaceChildren(...acts.filter((act) => view.byAct.has(act)).map(legendButton));
  for (const draw of [drawHeadline, drawSpeakers, drawFollows, drawUncertain]) draw(view);
  setFilter({});
}

function legendButton(act) {
  const onclick = () => {
    const others = filter.acts.filter((other) => other !== act);
    setFilter({ ...filter, pair: null, acts: filter.acts.includes(act) ? others : [...others, act] });
  };
  return el("button", { act, onclick }, actLabel(act), el("small", {}, number(view.byAct.get(act).length)));
}

/** Replace the filter. The transcript opens around `chosen`, if there is one. */
function setFilter(wanted, chosen) {
  filter = { ...NO_FILTER, ...wanted };
  for (const id of ["speaker", "search", "doubt"]) $(id).value = filter[id];
  for (const button of $("legend").children) {
    button.setAttribute("aria-pressed", filter.acts.includes(button.act));
  }
  const shown = view.utterances.filter(matches);
  const filtered = Object.values(filter).some((value) => value?.length);
  const names = (filter.pair ?? filter.acts).map((act) => act.name).join(filter.pair ? ", then " : ", ");
  $("showing").textContent = (filtered ? `${number(shown.length)} of ` : "")
    + `${plural(view.utterances.length, "utterance")}${names && `: ${names}`}.`;
  $("clear").hidden = !filtered;
  drawTimeline(view);
  const first = Math.max(0, shown.indexOf(chosen) - PAGE / 2);
  drawTranscript(shown, first, first + PAGE, filtered);
  if (chosen) scrollToLine(chosen).classList.add("chosen");
  else $("transcript").scrollTop = 0;
}

function showInContext(u) {
  setFilter({}, u);
  document.querySelector(".chosen").scrollIntoView({ block: "nearest" });
}

/** Filter from a figure. In a narrow window the transcript is far below it. */
function showOnly(wanted) {
  setFilter(wanted);
  $("showing").scrollIntoView({ block: "nearest" });
}

function scrollToLine(u) {
  const line = [...$("transcript").children].find((node) => node.utterance === u);
  $("transcript").scrollTop = line.offsetTop - $("transcript").clientHeight / 3;
  return line;
}

/** Draw `shown` from `first` to before `last`, with buttons for the rest. */
function drawTranscript(shown, first, last, filtered) {
  const nodes = document.createDocumentFragment();
  const more = (label, from, to, stayAt) => el("button", {
    className: "button",
    onclick: () => { drawTranscript(shown, from, to, filtered); scrollToLine(shown[stayAt]); },
  }, label);
  if (first > 0) nodes.append(more("Show earlier", Math.max(0, first - PAGE), last, first));
  shown.slice(first, last).forEach((u, i, page) => {
    const above = page[i - 1];
    if (view.conversations.length > 1 && u.conversation !== above?.conversation) {
      nodes.append(el("h3", {}, u.conversation.name));
    }
    if (!above || above !== u.previous || above.speaker !== u.speaker) {
      nodes.append(el("p", { className: "turn" }, u.speaker, el("small", {}, u.start === null ? "" : clock(u.start))));
    }
    nodes.append(Object.assign(utteranceLine(u, filtered ? () => showInContext(u) : null), { utterance: u }));
  });
  if (last < shown.length) {
    nodes.append(more(`Show more (${number(shown.length - last)} left)`, first, last + 4 * PAGE, last));
  }
  $("transcript").replaceChildren(nodes);
}

const longestName = Math.max(...acts.map((act) => act.name.length));
document.body.style.setProperty("--act-width", `${Math.min(22 + 6.6 * longestName, 200)}px`);
$("conversation").hidden = conversations.length < 2;
$("conversation").append(new Option("All conversations"));
for (const { name } of conversations) $("conversation").append(new Option(name));
$("conversation").onchange = ({ target }) => open(conversations[target.selectedIndex - 1]);
for (const id of ["speaker", "search", "doubt"]) {
  $(id)[id === "search" ? "oninput" : "onchange"] = () => setFilter({ ...filter, [id]: $(id).value });
}
$("replies").onchange = () => { drawFollows(view); setFilter(filter); };
$("clear").onclick = () => setFilter({});
open();
