import json

import pytest

from spacy_turnda.errors import InputError
from spacy_turnda.transcripts import read_conversations

WORDS = [("Hi.", 0, 0.0, 0.5), ("Ready?", 0, 1.0, 1.5), ("Yes.", 1, 2.0, 2.5)]
TURNS = [("Hi. Ready?", 0, 0.0, 1.5, WORDS[:2]), ("Yes.", 1, 2.0, 2.5, WORDS[2:])]


def words(key, unit=1, items=WORDS):
    return [{key: w, "speaker": s, "start": a * unit, "end": b * unit} for w, s, a, b in items]


def turns(key, word_key, unit=1):
    return [words(key, unit, [t[:4]])[0] | {"words": words(word_key, unit, t[4])} for t in TURNS]


def aws_transcribe():
    items, segments = [], []
    for word, speaker, start, end in WORDS:
        times = {"start_time": str(start), "end_time": str(end)}
        items.append(times | {"type": "pronunciation", "alternatives": [{"content": word[:-1]}]})
        items.append({"type": "punctuation", "alternatives": [{"content": word[-1]}]})
        segments.append({"speaker_label": str(speaker), "items": [times]})
    return {"results": {"items": items, "speaker_labels": {"segments": segments}}}


def call_analytics():
    def timed(text, _, start, end, *rest):
        return {"Content": text, "BeginOffsetMillis": start * 1000, "EndOffsetMillis": end * 1000}

    def items(turn):
        return [timed(*word) | {"Type": "pronunciation"} for word in turn[4]]

    return {"Transcript": [timed(*t) | {"ParticipantRole": t[1], "Items": items(t)} for t in TURNS]}


def speechmatics():
    items = aws_transcribe()["results"]["items"]
    for item, (_, speaker, *_) in zip(items[::2], WORDS, strict=True):
        item["alternatives"][0]["speaker"] = str(speaker)
        item["type"] = "word"
    return {"format": "2.9", "results": items}


def rev():
    def elements(word, _, start, end):
        marks = [{"type": "punct", "value": mark} for mark in (word[-1], " ")]
        return [{"type": "text", "value": word[:-1], "ts": start, "end_ts": end}, *marks]

    said = [(t[1], [element for word in t[4] for element in elements(*word)]) for t in TURNS]
    return {"monologues": [{"speaker": who, "elements": parts} for who, parts in said]}


def google(items, start="startTime", end="endTime", speaker=None, transcript=True):
    """One result. A time of zero is left out, as Google does."""
    timed = [
        {"word": w, end: f"{b}s"}
        | ({start: f"{a}s"} if a else {})
        | ({speaker: str(s)} if speaker else {})
        for w, s, a, b in items
    ]
    text = {"transcript": " ".join(item[0] for item in items)} if transcript else {}
    return {"alternatives": [text | {"words": timed}]}


GOOGLE_V1 = [google(t[4]) for t in TURNS] + [google(WORDS, speaker="speakerTag", transcript=False)]


@pytest.mark.parametrize(
    "document",
    [
        {"segments": turns("text", "word")},
        {"results": {"utterances": turns("transcript", "punctuated_word")}},
        {"results": {"channels": [{"alternatives": [{"words": words("punctuated_word")}]}]}},
        {"audio_url": "", "status": "completed", "utterances": turns("text", "text", 1000)},
        {"audio_duration": 3, "utterances": None, "words": words("text", 1000)},
        aws_transcribe(),
        call_analytics(),
        speechmatics(),
        rev(),
        {"results": GOOGLE_V1},
        {"done": True, "response": {"results": GOOGLE_V1}},
        {"results": [google(said, speaker="speaker_tag") for said in (WORDS[:2], WORDS)]},
        {"results": [google(t[4], "startOffset", "endOffset", "speakerLabel") for t in TURNS]},
    ],
)
def test_recognisers(read, talk, document):
    utterances = read("a.json", json.dumps(document))
    assert [(u.text, int(u.speaker), u.start, u.end) for u in utterances] == WORDS
    assert talk("a.json", json.dumps(document), split=False) == ["0|Hi. Ready?", "1|Yes."]


def test_channels_are_merged_by_time_and_bare_speech_is_cut_at_pauses(talk):
    first = [("hi", None, 0, 1), ("there", None, 1, 2), ("bye", None, 5, 6)]
    second = [("yo", None, 3, 4)]
    channels = [{"alternatives": [{"words": words("word", 1, said)}]} for said in (first, second)]
    found = talk("a.json", json.dumps({"results": {"channels": channels}}))
    assert found == ["channel 0|hi there", "channel 1|yo", "channel 0|bye"]


def test_missing_speakers_are_noted(talk):
    notes = []
    document = {"segments": [{"text": " Hi.", "start": 0, "end": 1}]}
    assert talk("a.json", json.dumps(document), on_note=notes.append) == ["None|Hi."]
    assert "speakers are missing" in notes[0]


def test_a_damaged_recogniser_file_is_an_error(read):
    with pytest.raises(InputError, match="alternatives"):
        read("a.json", '{"results": {"items": [{"type": "pronunciation"}]}}')


def test_only_what_was_said_in_a_chat_is_talk(talk):
    parts = [{"type": "reasoning", "value": "Hm."}, {"type": "text", "value": "Sun. Want more?"}]
    messages = [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": "weather\nplease \ud83d"},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "sun"},
        {"role": "assistant", "content": parts},
        {"role": "assistant", "content": "<think>Hm.</think>```\nx\ny\n```"},
    ]
    expected = ["user|weather", "user|please ?", "assistant|Sun.", "assistant|Want more?"]
    for document in (messages, {"messages": messages}, [messages]):
        assert talk("a.json", json.dumps(document)) == [*expected, "assistant|``` x y ```"]


def test_chat_ids_are_unique(write):
    chat = {"conversations": [{"from": "human", "value": "Hi"}]}
    lines = [chat | {"id": "x"}, chat | {"id": "x"}, chat, {"conversations": []}]
    path = write("log.jsonl", "\n".join(map(json.dumps, lines)))
    assert [conversation.id for conversation in read_conversations(path)] == ["x", "x-2", "log-3"]


def test_chats_in_parquet(tmp_path):
    import pyarrow.parquet

    chats = [[{"role": "user", "content": "Hi. Ready?"}], [{"role": "user", "content": "Bye"}]]
    pyarrow.parquet.write_table(pyarrow.table({"messages": chats}), path := tmp_path / "a.parquet")
    found = [[said.text for said in chat.utterances] for chat in read_conversations(path)]
    assert found == [["Hi.", "Ready?"], ["Bye"]]


@pytest.mark.parametrize(
    "record",
    [
        {"dialog": ["Hi. Ready?"], "act": ["ask"]},
        {"messages": [{"role": "user", "content": "Hi. Ready?", "dialogue_act": "ask"}]},
        {"segments": [{"start": 0, "text": "Hi. Ready?", "label": "ask"}]},
    ],
)
def test_coded_turns_stay_whole(read, record):
    assert [(u.text, u.act) for u in read("a.json", json.dumps(record))] == [("Hi. Ready?", "ask")]


TIMED = [{"word": w, "start": t, "end": t + 0.2} for w, t in [("Hi", 0), ("all", 0.2), ("Yes", 2)]]


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"text": "Hi all. Yes.", "words": TIMED}, [(None, "Hi all.", 0), (None, "Yes.", 2)]),
        (
            [word | {"speaker_id": who} for word, who in zip(TIMED, "AAB", strict=True)],
            [("A", "Hi all", 0), ("B", "Yes", 2)],
        ),
        (
            {"transcription": [{"offsets": {"from": 500, "to": 900}, "text": " Hi."}]},
            [(None, "Hi.", 0.5)],
        ),
        ({"chunks": [{"timestamp": [2, None], "text": " Hi."}]}, [(None, "Hi.", 2)]),
        ({"contents": [{"role": "user", "parts": [{"text": "Hi."}]}]}, [("user", "Hi.", None)]),
    ],
)
def test_other_shapes_of_recognisers_and_chats(read, document, expected):
    assert [(u.speaker, u.text, u.start) for u in read("a.json", json.dumps(document))] == expected


def test_a_system_that_answers_is_talk(talk):
    messages = [{"role": "user", "content": "A train."}, {"role": "system", "content": "Where?"}]
    assert talk("a.json", json.dumps({"messages": messages})) == ["user|A train.", "system|Where?"]
    assert talk("a.json", json.dumps({"messages": messages[::-1]})) == ["user|A train."]


def test_recognisers_with_channels_or_no_speakers(talk):
    results = [google(t[4]) | {"channelTag": t[1] + 1} for t in TURNS]
    found = talk("a.json", json.dumps({"results": results}), split=False)
    assert found == ["channel 1|Hi. Ready?", "channel 2|Yes."]
    results = [{"alternatives": [{"transcript": "Hi."}]}, {"alternatives": [{}]}]
    assert talk("a.json", json.dumps({"results": results})) == ["None|Hi."]
    word = {"type": "word", "alternatives": [{"content": "Hi", "speaker": "UU"}]}
    assert talk("a.json", json.dumps({"results": [word]})) == ["None|Hi"]
    assert talk("a.json", json.dumps({"results": [word | {"channel": "Agent"}]})) == ["Agent|Hi"]


MESSAGES = [
    {"role": "system", "content": "Be kind."},
    {"role": "user", "content": "Hi. Rain?"},
    {"role": "assistant", "tool_calls": [{"id": "1"}]},
    {"role": "tool", "name": "weather", "content": "sun"},
    {"role": "assistant", "content": [{"type": "text", "value": "<think>Hm.</think>No."}]},
    {"role": "user", "name": "Ana", "content": "Good."},
]


@pytest.mark.parametrize("extra", [{}, {"id": 7, "meta": {"a": 1}}, {"time": 3, "label": None}])
@pytest.mark.parametrize("lines", [False, True])
def test_extra_fields_do_not_change_a_list_of_messages(read, extra, lines):
    messages = [message | extra for message in MESSAGES]
    content = "\n".join(map(json.dumps, messages)) if lines else json.dumps(messages)
    assert [(u.speaker, u.role, u.text) for u in read("a.json", content)] == [
        *(("user", None, "Hi."), ("user", None, "Rain?")),
        *(("assistant", None, "No."), ("Ana", "user", "Good.")),
    ]


def test_a_list_of_messages_keeps_its_conversations_times_and_codes(write):
    system, user = MESSAGES[:2]
    rows = [m | {"chat_id": chat, "time": 5} for m in (system, user) for chat in "ab"]
    rows[-1]["act"] = "ask"
    chats = read_conversations(write("a.json", json.dumps(rows)))
    assert {chat.id: [(u.text, u.start, u.act) for u in chat.utterances] for chat in chats} == {
        "a": [("Hi.", 5, None), ("Rain?", 5, None)],
        "b": [("Hi. Rain?", 5, "ask")],
    }


def test_a_message_with_no_role_is_kept(talk):
    messages = [message | {"id": 1} for message in (*MESSAGES[:2], {"content": "Yo."})]
    assert talk("a.json", json.dumps(messages)) == ["user|Hi.", "user|Rain?", "None|Yo."]
