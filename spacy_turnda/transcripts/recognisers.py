"""Speech recognisers' JSON: Whisper, AWS, Deepgram, AssemblyAI, Google, Rev.ai and Speechmatics."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from ..conversation import Conversation, Utterance
from ..errors import InputError
from .columns import is_act_header
from .sentences import ends_sentence
from .source import Source, visible
from .times import parse_time

Segment = tuple[Utterance, list[Utterance]]
"""A stretch of one speaker's talk, and its words where they are timed."""

_OF_A_TURN = {"start", "speaker", "utterances", "turns"}
"""Beside these keys, timed words are a detail of a table's rows."""

_PAUSE = 0.6
"""Seconds of silence that end an utterance, unless the sentence plainly goes on."""


def read_recognised(
    source: Source, documents: Iterable[tuple[int, Any, str]], by_word: bool
) -> Iterator[Conversation]:
    """With `by_word`, segments are cut at pauses and sentence ends, at the words' own times."""
    for line, document, name in documents:
        try:
            if not (reader := reader_for(document)):
                raise KeyError("segments")
            segments = [segment for segment in reader(document) if segment[0].text]
        except (LookupError, TypeError, AttributeError) as error:
            cause = f"a recogniser's field is missing or of the wrong type ({error})"
            raise InputError(source.name, cause, line if line > 1 else None) from None
        if all(whole.start is not None for whole, _ in segments):
            segments.sort(key=lambda segment: segment[0].start or 0)  # Channels come one by one.
        cues = [cue for s in segments for cue in (_phrases(*s) if by_word else s[:1])]
        yield Conversation(source.stem if line == 1 else name, cues)


def reader_for(document: Any) -> Callable[[Any], Iterable[Segment]] | None:
    match document:
        case {"Transcript": list(), "Participants": _} | {"Transcript": [{"Content": _}, *_]}:
            return _call_analytics
        case {"results": {"items": list()}}:
            return _aws_transcribe
        case {"results": {"channels": list()} | {"utterances": list()}}:
            return _deepgram
        case {"results": [{"alternatives": _, "type": _}, *_]}:
            return _speechmatics
        case {"results": [{"alternatives": _}, *_]} | {"response": {"results": list()}}:
            return _google
        case {"monologues": list()}:
            return _rev
        case {"audio_url": _, "status": _} | {"audio_duration": _, "words": _}:
            return _assemblyai
        case {"utterances": [{"words": list(), "confidence": _, "start": int()}, *_]}:
            return _assemblyai
        case {"segments": [{"text": _, "start": _} as first, *_]} if not any(
            map(is_act_header, first)
        ):
            return _whisper
        case {"chunks": [{"timestamp": _}, *_]} | {"transcription": [{"offsets": _}, *_]}:
            return _whisper_ports
        case {"words": [{"start": _, "end": _}, *_]} if not document.keys() & _OF_A_TURN:
            return _words_only
    return None


def _said(text: Any, speaker: Any, start: Any, end: Any, per_second: int = 1) -> Utterance:
    times = map(parse_time, (start, end))
    start, end = (None if time is None else round(time / per_second, 3) for time in times)
    name = None if speaker in (None, "") else str(speaker).removesuffix(".0")
    return Utterance(" ".join(visible(text or "").split()), name, start, end)


def _item(item: dict[str, Any], speaker: Any = None, per_second: int = 1) -> Utterance:
    """A word or a segment, in the fields that Whisper, Deepgram and AssemblyAI share."""
    text = next(filter(None, map(item.get, ("punctuated_word", "word", "text", "transcript"))), "")
    own = item.get("speaker", item.get("speaker_id"))
    speaker = speaker if own is None else own
    return _said(text, speaker, item.get("start"), item.get("end"), per_second)


def _segment(item: dict[str, Any], speaker: Any = None, per_second: int = 1) -> Segment:
    words = [_item(word, None, per_second) for word in item.get("words") or ()]
    return _item(item, speaker, per_second), words


def _turns(words: Iterable[Utterance], at_pauses: bool = False) -> Iterator[Segment]:
    """Words gathered into turns. One channel's words are also cut where the other may speak."""
    for speaker, group in groupby((word for word in words if word.text), lambda w: w.speaker):
        turn = list(group)
        text = " ".join(word.text for word in turn)
        whole = Utterance(text, speaker, turn[0].start, turn[-1].end)
        yield from ((p, []) for p in _phrases(whole, turn)) if at_pauses else [(whole, turn)]


def _phrases(whole: Utterance, words: list[Utterance]) -> list[Utterance]:
    """The segment's own text and speaker decide. Its words only lend their times."""
    tokens = whole.text.split()
    if len(tokens) != len(words):
        return [whole]
    phrases, first, start = [], 0, whole.start
    for index in range(1, len(words)):
        stopped, resumed = words[index - 1].end, words[index].start
        if stopped is None or resumed is None:
            continue
        before = " ".join(tokens[max(first, index - 2) : index])
        if resumed - stopped >= _PAUSE or ends_sentence(before, tokens[index]):
            phrases.append(Utterance(" ".join(tokens[first:index]), whole.speaker, start, stopped))
            first, start = index, resumed
    return [*phrases, Utterance(" ".join(tokens[first:]), whole.speaker, start, whole.end)]


def _whisper(document: Any) -> Iterable[Segment]:
    return map(_segment, document["segments"])


def _whisper_ports(document: Any) -> Iterator[Segment]:
    """The transformers pipeline and whisper.cpp."""
    for chunk in document.get("speakers") or document.get("chunks") or ():
        start, end = chunk["timestamp"][0], chunk["timestamp"][1]
        yield _said(chunk["text"], chunk.get("speaker"), start, end), []
    for chunk in document.get("transcription") or ():
        start, end = chunk["offsets"]["from"], chunk["offsets"]["to"]
        yield _said(chunk["text"], chunk.get("speaker"), start, end, 1000), []


def _words_only(document: Any) -> Iterable[Segment]:
    """Where no speakers are told apart, the whole text has punctuation that its words may lack."""
    whole, words = _segment(document)
    if not whole.text or any(word.speaker for word in words):
        return _turns(words)
    whole.start, whole.end = words[0].start, words[-1].end
    return [(whole, [word for word in words if word.text])]


def _assemblyai(document: Any) -> Iterable[Segment]:
    if document.get("utterances"):
        return [_segment(utterance, None, 1000) for utterance in document["utterances"]]
    if document.get("words"):
        return _turns(_item(word, None, 1000) for word in document["words"])
    return [_segment(document)]


def _deepgram(document: Any) -> Iterator[Segment]:
    results = document["results"]
    several = len(results.get("channels") or ()) > 1

    def on_channel(said: Utterance, channel: int) -> Utterance:
        if several:  # Speakers are numbered from 0 on each channel.
            other = "" if said.speaker in (None, "0") else f" speaker {said.speaker}"
            said.speaker = f"channel {channel}{other}"
        return said

    for utterance in results.get("utterances") or ():
        whole, words = _segment(utterance)
        yield on_channel(whole, utterance.get("channel")), words
    for number, channel in enumerate(() if results.get("utterances") else results["channels"]):
        best = channel["alternatives"][0]
        items = best.get("words") or [best]
        yield from _turns((on_channel(_item(item), number) for item in items), several)


def _punctuated(items: Iterable[tuple[Utterance, str]]) -> list[Utterance]:
    """AWS and Speechmatics give each punctuation mark as an item of its own."""
    words: list[Utterance] = []
    for word, kind in items:
        if kind == "punctuation" and words:
            words[-1].text += word.text
        else:
            words.append(word)
    return words


def _best_word(item: dict[str, Any], speaker: str | None) -> tuple[Utterance, str]:
    best = item["alternatives"][0]
    speaker = speaker or (None if best.get("speaker") == "UU" else best.get("speaker"))  # Unknown.
    word = _said(best["content"], speaker, item.get("start_time"), item.get("end_time"))
    return word, item["type"]


def _aws_transcribe(document: Any) -> Iterator[Segment]:
    results = document["results"]
    speaker_at = {
        item["start_time"]: segment["speaker_label"]
        for segment in (results.get("speaker_labels") or {}).get("segments", ())
        for item in segment.get("items", ())
    }

    def speaker(item: dict[str, Any]) -> str | None:
        return item.get("speaker_label") or speaker_at.get(item.get("start_time"))

    channels = (results.get("channel_labels") or {}).get("channels") or [results]
    for channel in channels:
        label = channel.get("channel_label")
        words = (_best_word(item, label or speaker(item)) for item in channel["items"])
        yield from _turns(_punctuated(words), len(channels) > 1)


def _call_analytics(document: Any) -> Iterator[Segment]:
    def said(item: dict[str, Any]) -> Utterance:
        times = item.get("BeginOffsetMillis"), item.get("EndOffsetMillis")
        return _said(item["Content"], item.get("ParticipantRole"), *times, per_second=1000)

    for turn in document["Transcript"]:
        yield said(turn), _punctuated((said(item), item["Type"]) for item in turn.get("Items", ()))


def _speechmatics(document: Any) -> Iterator[Segment]:
    items = [item for item in document["results"] if item.get("alternatives")]
    channels = dict.fromkeys(item.get("channel") for item in items)
    for channel in channels:
        words = (_best_word(item, channel) for item in items if item.get("channel") == channel)
        yield from _turns(_punctuated(words), len(channels) > 1)


def _rev(document: Any) -> Iterator[Segment]:
    for turn in document["monologues"]:
        speaker = (turn.get("speaker_info") or {}).get("display_name") or turn.get("speaker")
        spoken = [element for element in turn["elements"] if element["type"] != "punct"]
        if words := [_said(e["value"], speaker, e.get("ts"), e.get("end_ts")) for e in spoken]:
            text = "".join(element["value"] for element in turn["elements"])
            yield _said(text, speaker, words[0].start, words[-1].end), words


def _google(document: Any) -> Iterable[Segment]:
    def word(item: dict[str, Any]) -> Utterance:
        item = {key.lower().replace("_", "").replace("offset", "time"): item[key] for key in item}
        speaker, end = item.get("speakerlabel") or item.get("speakertag"), item.get("endtime")
        return _said(item["word"], speaker or None, item.get("starttime", end and 0), end)

    results = document.get("response", document)["results"]
    channels = [result.get("channelTag") or result.get("channel_tag") for result in results]
    several = len(set(filter(None, channels))) > 1
    segments: list[Segment] = []
    for result, channel in zip(results, channels, strict=True):
        best = (result.get("alternatives") or [{}])[0]
        words = list(map(word, best.get("words") or ()))
        times = (words[0].start, words[-1].end) if words else (None, None)
        whole = _said(best.get("transcript"), f"channel {channel}" if several else None, *times)
        if several or not any(said.speaker for said in words):
            segments.append((whole, words))
            continue
        # To name the speakers, version 1 repeats every word from the start of the audio.
        first = next((said.start for said, _ in segments if said.text), None)
        if not whole.text or (first is not None and whole.start == first):
            segments.clear()
        segments += _turns(words)
    return segments
