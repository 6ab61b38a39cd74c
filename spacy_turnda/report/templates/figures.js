// Figures for the conversations in view. The filter does not change them.

const MAX_SPEAKERS = 200;
const MAX_FOLLOWING_ACTS = 16;
const LEAST_CERTAIN = 10;

/** Each speaker's figures, added up by name, the one with most words first. */
function speakersOf(conversations, utterances) {
  const said = grouped(utterances, (u) => u.speaker);
  return [...grouped(conversations.flatMap((c) => c.speakers), (s) => s.name)]
    .map(([name, parts]) => ({
      name,
      utterances: said.get(name),
      turns: sum(parts, (s) => s.turns),
      words: sum(parts, (s) => s.words),
      seconds: sum(parts, (s) => s.seconds),
    }))
    .sort((a, b) => b.words - a.words);
}

function drawHeadline({ conversations, utterances, speakers }) {
  const seconds = conversations.every((c) => c.timed) && sum(conversations, (c) => c.to - c.from);
  const named = speakers.filter((s) => s.name !== UNNAMED).length;
  const labelled = utterances.filter(isLabelled);
  const figures = {
    Conversations: conversations.length > 1 && number(conversations.length),
    Speakers: named && number(named),
    Utterances: number(utterances.length),
    Words: number(sum(speakers, (s) => s.words)),
    Duration: seconds && clock(seconds),
    "Mean confidence": labelled.length && percent(sum(labelled, (u) => u.confidence) / labelled.length),
  };
  $("figures").replaceChildren(...Object.entries(figures)
    .filter(([, value]) => value)
    .map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))));
}

function drawSpeakers({ conversations, speakers }) {
  const words = sum(speakers, (s) => s.words) || 1;
  const columns = {
    Utterances: (s) => number(s.utterances.length),
    Turns: (s) => number(s.turns),
    Time: (s) => (s.seconds ? clock(s.seconds) : "–"),
    Words: (s) => el("span", { title: plural(s.words, "word") }, percent(s.words / words)),
  };
  if (!speakers.some((s) => s.seconds)) delete columns.Time;
  const heading = el("tr", {}, el("th", {}, "Speaker"),
    ...Object.keys(columns).map((name) => el("th", { className: "number" }, name)),
    el("th", { className: "mix-cell" }, "Mix of acts"));
  const rows = speakers.slice(0, MAX_SPEAKERS).map((s) => el("tr", {},
    el("th", { scope: "row" }, el("button",
      { className: "name", title: s.name, onclick: () => showOnly({ speaker: s.name }) }, s.name)),
    ...Object.values(columns).map((cell) => el("td", { className: "number" }, cell(s))),
    drawMix(s)));
  $("speakers").replaceChildren(el("thead", {}, heading), el("tbody", {}, ...rows));
  $("speakers-note").textContent = [
    "How much each one talked, and what their utterances did.",
    conversations.length > 1 ? "The same name counts as one speaker throughout." : "",
    speakers.length > MAX_SPEAKERS ? `The ${MAX_SPEAKERS} with most words are shown.` : "",
  ].join(" ");
}

function drawMix({ name, utterances }) {
  const byAct = grouped(utterances, (u) => u.act);
  const count = (act) => byAct.get(act).length;
  const describe = (act) => `${act.name} ${percent(count(act) / utterances.length)}`;
  const parts = acts.filter((act) => byAct.has(act)).map((act) => el("button", {
    style: `${colour(act)} flex: ${count(act)}`,
    title: `${describe(act)} (${number(count(act))})`,
    tabIndex: -1,
    onclick: () => showOnly({ speaker: name, acts: [act] }),
  }));
  return el("td", { className: "mix-cell" }, el("div", { className: "mix" }, ...parts),
    el("small", {}, [...byAct.keys()].slice(0, 2).map(describe).join(" · ")));
}

/** Whether `u` counts in the table of which act follows which. */
const isFollowed = (u) => u.next && !($("replies").checked && u.next.speaker === u.speaker);

function drawFollows({ utterances, byAct }) {
  const commonest = [...byAct.keys()].slice(0, MAX_FOLLOWING_ACTS);
  const shown = acts.filter((act) => commonest.includes(act));
  const before = grouped(utterances.filter(isFollowed), (u) => u.act);
  const heading = (act, scope) => el("th", { scope, title: act.name },
    el("span", { className: "name" }, actLabel(act)));
  const rows = shown.map((first) => {
    const after = grouped(before.get(first) ?? [], (u) => u.next.act);
    return el("tr", {}, heading(first, "row"), ...shown.map((second) => {
      if (!after.has(second)) return el("td");
      const count = after.get(second).length;
      const share = count / before.get(first).length;
      return el("td", {}, el("button", {
        // Middle shades are skipped: neither dark nor white figures can be read on them.
        className: share >= 0.5 ? "dark" : "",
        style: `--share: ${share >= 0.5 ? 60 + 40 * share : 120 * share}%`,
        title: `${first.name}, then ${second.name}: ${plural(count, "time")}, ${percent(share)} of the row`,
        onclick: () => showOnly({ pair: [first, second] }),
      }, count < 1e3 ? count : `${Math.round(count / 1e3)}k`));
    }));
  });
  $("follows").replaceChildren(
    el("thead", {}, el("tr", {}, el("th"), ...shown.map((act) => heading(act, "col")))),
    el("tbody", {}, ...rows));
  $("follows-note").textContent = "Choose a number to read those pairs."
    + (byAct.size > shown.length ? ` These are the ${shown.length} commonest of ${byAct.size} acts.` : "");
}

function drawUncertain({ utterances }) {
  const least = utterances.filter(isLabelled).sort((a, b) => a.confidence - b.confidence).slice(0, LEAST_CERTAIN);
  $("uncertain").replaceChildren(...least.map((u) => utteranceLine(
    u, () => showInContext(u), u.speaker === UNNAMED ? "" : el("b", {}, `${u.speaker}: `))));
}
