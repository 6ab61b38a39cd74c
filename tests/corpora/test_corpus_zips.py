import json
from dataclasses import replace
from importlib.resources import files
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from spacy_turnda.corpora import CORPORA, read_ami_nods, read_corpus, repeated_test_ids
from spacy_turnda.errors import InputError, TurndaError

TABLES = {
    "swda": '0,"{F Uh, } is it? /",34,0,3\n1,Yes. /,40,0,3\n0,<Laughter>.,26,0,3\n1,So -/,32,0,3\n',
    "mrda": "0,okay.,1,{0},-1\n1,is it on tv?,4,{0},-1\n0,um,3,{0},-1\n1,yeah.,0,{0},-1\n",
    "dyda": '0," Hi , Ana . ",0,0,-1\n0,None,0,1,7\n',
}
MEETINGS = json.loads(files("spacy_turnda.corpora").joinpath("mrda-split.json").read_text())["mrda"]
ICSI_ROWS = [
    ("z", "me1", "okay .", "o_k ."),
    ("s^bk", "me1", "okay .", "o_k ."),
    ("", "me1", "DIGIT_TASK", "DIGIT_TASK"),
    ("qy", "fe2", "i- - is it on t v ?", "i- - is it on t_v ?"),
    ("%", "me1", "@@ ==", "@@ =="),
    ("fh", "fe2", "um ==", "um =="),
    ("s^aa", "me1", "yeah .", "yeah ."),
]


def he2021_members():
    header = "speaker,text,act,conv_id,topic\n"
    members = {}
    for split, file in [("train", "train"), ("dev", "val"), ("test", "test")]:
        for corpus in ("swda", "dyda"):
            members[f"data/{corpus}/{file}.csv"] = header + TABLES[corpus]
        meetings = map(TABLES["mrda"].format, range(len(MEETINGS[split])))
        members[f"data/mrda/{file}.csv"] = header + "".join(meetings)
    members["data/dyda/test.csv"] = header + "0,hi ana!,0,0,-1\n0,New,0,1,-1\n"
    return members


def icsi_members():
    members = {}
    for name in (name for names in MEETINGS.values() for name in names):
        members[f"repo/mrda_archive/database/{name}.dadb"] = "".join(
            f"{second},{second}.5,id,A,,{tag},c1,{speaker},,,\n"
            for second, (tag, speaker, _, _) in enumerate(ICSI_ROWS)
        )
        members[f"repo/mrda_archive/transcripts/{name}.trans"] = "".join(
            f"id,{normalised},{verbatim}\n" for _, _, normalised, verbatim in ICSI_ROWS
        )
    return members


def nxt(body):
    return f'<nite:root xmlns:nite="http://nite.sourceforge.net/">{body}</nite:root>'


def word(number, text, start):
    punctuation = "" if text[0].isalpha() else 'punc="true"'
    times = f'starttime="{start}" endtime="{start + 1}"'
    return f'<w nite:id="w{number}" {times} {punctuation}>{text}</w>'


def pointer(role, target):
    return f'<nite:pointer role="{role}" href="f.xml#id({target})"/>'


def act(name, kind, span):
    child = f'<nite:child href="f.xml#{span}"/>'
    return f'<dact nite:id="{name}">{pointer("da-aspect", f"ami_da_{kind}")}{child}</dact>'


def ami_members():
    speakers = '<speaker nxt_agent="B"/><speaker nxt_agent="A"/>'
    splits = {"M1": 'seen_type="training"', "M2": 'visibility="unseen"', "M3": ""}
    listing = "".join(
        f'<meeting observation="{m}" {s}>{speakers}</meeting>' for m, s in splits.items()
    )
    members = {"corpusResources/meetings.xml": nxt(listing)}
    question = "".join(word(i, text, i) for i, text in enumerate(["Any", "T_V_s", "?"]))
    pair = pointer("type", "apt_1") + pointer("source", "ask") + pointer("target", "say")
    for m in ("M1", "M2"):
        members |= {
            f"words/{m}.B.words.xml": nxt(question + '<vocalsound nite:id="w3"/>'),
            f"words/{m}.A.words.xml": nxt(word(0, ",", 0) + word(1, "Yeah", 5) + word(2, ".", 6)),
            f"dialogueActs/{m}.B.dialog-act.xml": nxt(
                act("ask", 5, "id(w0)..id(w2)") + act("laugh", 3, "id(w3)")
            ),
            f"dialogueActs/{m}.A.dialog-act.xml": nxt(act("say", 4, "id(w0)..id(w2)")),
            f"dialogueActs/{m}.adjacency-pairs.xml": nxt(f"<pair>{pair}</pair>"),
        }
    formless = '<head starttime="0" endtime="1" type="concord_signal"/>'
    members["headGesture/M1.B.head.xml"] = nxt(formless)
    members["headGesture/M1.A.head.xml"] = nxt(
        formless + '<head starttime="1" endtime="2" form="nod" type="concord_signal"/>'
        '<head starttime="2" endtime="9" type="off_camera"/>'
    )
    return members


def write_zip(path, members):
    with ZipFile(path, "w", ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)


@pytest.fixture
def assets(tmp_path, monkeypatch):
    """Small corpora in the publishers' layouts, with the expected counts lowered to match."""
    for name, members in [
        ("swda", he2021_members),
        ("mrda-acts", icsi_members),
        ("ami", ami_members),
    ]:
        write_zip(tmp_path / CORPORA[name].file, members())
    counts = {"swda": (1, 1, 1), "mrda": (51, 11, 11), "dyda": (2, 2, 2), "ami": (1, 0, 1)}
    for name, corpus in list(CORPORA.items()):
        small = replace(corpus, conversations=counts[name.split("-")[0]], utterances=None)
        monkeypatch.setitem(CORPORA, name, small)
    return tmp_path


def first(name, assets, *fields):
    utterances = read_corpus(name, assets)["train"][0].utterances
    return [tuple(getattr(utterance, field) for field in fields) for utterance in utterances]


def test_swda_keeps_its_text_and_gets_readable_names(assets):
    assert first("swda", assets, "speaker", "text", "act")[:2] == [
        ("0", "{F Uh, } is it? /", "yes-no-question"),
        ("1", "Yes. /", "yes-answer"),
    ]
    assert read_corpus("swda", assets)["dev"][0].topic == "pets"


def test_swda_under_the_16_acts_keeps_uncoded_rows_as_context(assets):
    acts = [act for (act,) in first("swda-acts", assets, "act")]
    assert acts == ["yes-no-question", "agreement", None, ("fragment", "stall")]


def test_mrda_speaker_changes_become_turns(assets):
    assert first("mrda", assets, "speaker") == [("0",), ("1",), ("1",), ("0",)]


def test_mrda_rows_get_the_times_and_speakers_of_their_icsi_rows(assets):
    assert first("mrda-timed", assets, "speaker") == [("me1",), ("fe2",), ("fe2",), ("me1",)]
    assert first("mrda-timed", assets, "start", "end") == [(1, 1.5), (3, 3.5), (5, 5.5), (6, 6.5)]
    assert first("mrda-timed", assets, "text", "act") == first("mrda", assets, "text", "act")


def test_full_mrda_has_ordinary_text(assets):
    assert first("mrda-acts", assets, "speaker", "start", "text", "act") == [
        ("me1", 0, "Okay.", None),
        ("me1", 1, "Okay.", "backchannel"),
        ("fe2", 3, "I- is it on TV?", "yes-no-question"),
        ("me1", 4, "[inaudible]", "fragment"),
        ("fe2", 5, "Um", "stall"),
        ("me1", 6, "Yeah.", "agreement"),
    ]


def test_dailydialog_topics_and_repeats(assets):
    splits = read_corpus("dyda", assets)
    assert [(c.topic, c.utterances[0].text) for c in splits["train"]] == [
        (None, " Hi , Ana . "),
        ("work", "None"),
    ]
    assert repeated_test_ids(splits) == {"dyda-test-0"}


def test_ami_is_in_time_order_without_wordless_acts(assets):
    assert first("ami", assets, "speaker", "start", "end", "text", "act") == [
        ("B", 0, 2, "Any TVs?", "elicit-inform"),
        ("A", 5, 6, "Yeah.", "inform"),
    ]


def test_ami_pairs_tell_an_answer_from_a_backchannel(assets):
    assert first("ami-acts", assets, "act") == [("yes-no-question",), ("agreement",)]


def test_speakers_whose_gestures_have_no_form_are_missing(assets):
    assert read_ami_nods(assets) == {"M1": {"A": [(1, 2, "nod"), (2, 9, "off-camera")]}}


def test_ids_are_unique_across_corpora_and_splits(assets):
    ids = [c.id for name in CORPORA for split in read_corpus(name, assets).values() for c in split]
    assert len(ids) == len(set(ids))


def flip_bytes(path):
    content = path.read_bytes()
    path.write_bytes(bytes(byte ^ 85 for byte in content[:400]) + content[400:])


@pytest.mark.parametrize("name", ["swda", "mrda-acts", "ami"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.unlink(), "missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:500]), "cut short"),
        (lambda path: path.write_text("<html>Not found</html>"), "damaged"),
        (flip_bytes, "damaged"),
        (lambda path: write_zip(path, {"other.txt": ""}), "not the expected corpus"),
    ],
)
def test_an_unusable_zip_says_where_to_get_it(assets, name, damage, cause):
    damage(assets / CORPORA[name].file)
    with pytest.raises(InputError) as raised:
        read_corpus(name, assets)
    assert raised.value.file.endswith(CORPORA[name].file)
    assert cause in raised.value.cause
    assert CORPORA[name].url in raised.value.cause


@pytest.mark.parametrize("counts", [{"conversations": (2, 1, 1)}, {"utterances": (4, 5)}])
def test_wrong_counts_are_refused(assets, monkeypatch, counts):
    monkeypatch.setitem(CORPORA, "swda", replace(CORPORA["swda"], **counts))
    with pytest.raises(InputError, match=next(iter(counts))):
        read_corpus("swda", assets)


def test_an_unknown_corpus_lists_the_known_ones(tmp_path):
    with pytest.raises(TurndaError, match="swda, mrda, dyda"):
        read_corpus("switchboard", tmp_path)
