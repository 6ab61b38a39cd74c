import csv
import io
import json
from collections import defaultdict
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spacy_turnda import InputError, Utterance
from spacy_turnda.transcripts import split_sentences
from spacy_turnda.transcripts.utterances import rejoin_and_split, split_turns

quick = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)


@pytest.mark.parametrize(
    "marked",
    [
        "Hi.|Is Dr. Li in?|No.|She left at 3 p.m. on Friday.",
        "It was 3 p.m.|Then we left.",
        "It costs 3.50, see example.com/a.b?c=d or mail a.b@example.com.|ok?|fine",
        "Take plan B.|Then ask J. K. Oke, e.g. Monday.",
        "See fig. 3 and room no. 4.|No.|5 is wrong.",
        "So… maybe... not…|Well, yes!",
        'He said "why?" and left.|"Go."|I went.',
        "1. Open it.|The answer is 4.|Right?",
        "Do you want to… .|Thanks! 🙂",
        "So do I.|Mira too.",
    ],
)
def test_sentence_ends(marked):
    assert split_sentences(marked.replace("|", " ")) == marked.split("|")


def test_run_on_speech_is_cut_between_clauses():
    clause = "so we took the long road down to the river with all of our bags last week"
    assert split_sentences(" ".join([clause] * 10))[:3] == [clause] * 3


def as_vtt(cues):
    return "WEBVTT\n\n" + "".join(f"{a}.0 --> {b}.0\n<v {s}>{t}</v>\n\n" for s, t, a, b in cues)


def as_srt(cues):
    return "".join(f"1\n0:00:{a:02},0 --> 0:00:{b:02},0\n{s}: {t}\n\n" for s, t, a, b in cues)


def as_plain(cues):
    return "".join(f"{speaker}: {text}\n" for speaker, text, _, _ in cues)


def as_otter(cues):
    return "".join(f"{s}  {a // 60}:{a % 60:02}\n{t}\n\n" for s, t, a, _ in cues)


def as_whisper(cues):
    def timed(text, start):
        return [
            {"word": w, "start": start + n, "end": start + n} for n, w in enumerate(text.split())
        ]

    segments = [
        {"speaker": s, "text": t, "start": a, "end": b, "words": timed(t, a)} for s, t, a, b in cues
    ]
    return json.dumps({"segments": segments})


def as_chat(cues):
    return json.dumps({"messages": [{"role": s, "content": t} for s, t, _, _ in cues]})


def as_csv(cues):
    csv.writer(file := io.StringIO()).writerows([("speaker", "text", "start", "end"), *cues])
    return file.getvalue()


WORDS = 'so the I Yes. no? well, Dr. 3.5 7:52 42 Note: R&D … "Go!" [noise] café - text 😀 NOTE'
TEXTS = st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=12).map(" ".join)
TURNS = st.tuples(st.sampled_from(["Ana", "Bo Li", "S 3"]), TEXTS, st.integers(0, 4))


@pytest.mark.parametrize(
    "render", [as_vtt, as_srt, as_plain, as_otter, as_whisper, as_chat, as_csv]
)
@quick
@given(turns=st.lists(TURNS, min_size=1, max_size=12), split=st.sampled_from([None, True, False]))
def test_no_word_is_lost_moved_or_given_to_another_speaker(read, render, turns, split):
    cues, clock = [], 0
    expected, found = defaultdict(list), defaultdict(list)
    for speaker, text, step in turns:
        clock += step
        cues.append((speaker, text, clock, clock + 2))
        expected[speaker] += text.split()
    for said in read("talk", render(cues), split=split):
        found[said.speaker] += said.text.split()
    assert found == expected


@quick
@given(st.lists(st.sampled_from(["so", "the", "we", "it,", "go"]), min_size=1, max_size=9))
def test_an_unpunctuated_monologue_never_becomes_one_utterance(read, words):
    cues = [("A", " ".join(words * 3), n, n + 1) for n in range(60)]
    for content in (as_vtt(cues), "A: " + " ".join(words * 200)):
        assert max(len(said.text.split()) for said in read("talk", content)) <= 80


@pytest.mark.parametrize("render", [as_vtt, as_srt, as_otter, as_whisper, as_chat, as_csv])
@quick
@given(start=st.integers(0, 200), length=st.integers(0, 30), junk=st.binary(max_size=3))
def test_damage_gives_utterances_or_an_input_error(read, render, start, length, junk):
    whole = render([("Ana", "Hi. It is", 0, 1), ("Bo", "Yes, go.", 1, 2)]).encode()
    start %= len(whole)
    with suppress(InputError):
        assert all(
            said.text for said in read("talk", whole[:start] + junk + whole[start + length :])
        )


CUE_TEXTS = (
    st.lists(
        st.sampled_from(["so", "the", "Yes.", "No?", "it is,", "好。", "...", "🙂", " ", "\n"]),
        min_size=1,
    )
    .map(" ".join)
    .map(str.strip)
    .filter(bool)
)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(CUE_TEXTS, st.sampled_from("AB")), min_size=1, max_size=6))
def test_offsets_find_each_utterance_in_its_turn(said):
    for utterance in split_turns([Utterance(*pair) for pair in said]):
        written = said[utterance.turn][0][slice(*utterance.offsets)]
        assert "".join(written.split()) == "".join(utterance.text.split())


def test_cues_that_are_joined_are_one_turn():
    cues = [("Hi. We took the", "A"), ("Mm.", "B"), ("train home. It was late.", "A"), ("Oh.", "B")]
    said = rejoin_and_split([Utterance(*cue, n, n + 1) for n, cue in enumerate(cues)])
    turns = ["Hi. We took the train home. It was late.", "Mm.", "Oh."]
    assert [u.turn for u in said] == [0, 0, 1, 0, 2]
    assert [turns[u.turn][slice(*u.offsets)] for u in said] == [u.text for u in said]


def test_a_row_left_whole_is_a_turn_of_its_own(read):
    said = read("a.csv", "speaker,text\nA,Hi. Bye.\nA,No.\n")
    assert [(u.turn, u.offsets, u.reply_to) for u in said] == [(0, (0, 8), None), (1, (0, 3), None)]
