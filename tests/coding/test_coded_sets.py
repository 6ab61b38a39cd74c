import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_turnda import Conversation, InputError, TurndaError, Utterance
from spacy_turnda.cli.app import main
from spacy_turnda.coding import Mapping, check, read_coded
from spacy_turnda.coding.dataset import rows_of
from spacy_turnda.coding.splits import find_copies, hold_out, make_folds

HEADER = "Speaker,Sentence,Teacher Tag,Student Tag\n"


@pytest.fixture
def read(tmp_path):
    def read(rows, header=HEADER, **options):
        (tmp_path / "a.csv").write_text(header + rows.replace("; ", "\n"))
        return read_coded(tmp_path / "a.csv", **options)

    return read


def column(data, name):
    return [getattr(row, name) for row in rows_of(data.conversations)]


def test_case_and_spacing_make_no_new_code(read):
    data = read("T,a,8 - Press,; T,b,8 - press ,; T,c,8-Press\u200b,; T,d,8 - Press,; T,e,,")
    assert column(data, "act") == ["8 - Press"] * 4 + [None]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_mapping_file_merges_and_drops_codes(read, tmp_path, encoding):
    text = 'acts:\r\n\tNo: [01, null]\r\nuncoded: "?"\r\n'
    (tmp_path / "m.yml").write_bytes(text.encode(encoding))
    data = read("T,a,01,; T,b,NULL,; T,c,no,; T,d,?,", mapping=tmp_path / "m.yml")
    assert column(data, "act") == ["No", "No", "No", None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("acts:\n  a: [b\n  c: d", "m.yml, line 3"),
        ("act:\n  a: b", "sections are acts"),
        ("acts:\n  a: x\n  b: X", "'X' stands for both 'a' and 'b'"),
        ("acts: [a]", "name: .spelling"),
        ("roles:\n  teacher: [T1: x]", "quotes"),
        ("other_speakers: student", "not under roles"),
    ],
)
def test_a_bad_mapping_names_the_cause(tmp_path, text, message):
    (tmp_path / "m.yml").write_text(text)
    with pytest.raises(InputError, match=message):
        Mapping.read(tmp_path / "m.yml")


def test_two_codes_are_resolved_by_role(read, roles):
    data = read("T2:,a,Ask,Claim; Ana,b,Ask,Claim; Ana,c,Ask,", mapping=roles)
    assert column(data, "role") == ["teacher", "student", "student"]
    assert column(data, "act") == ["Ask", "Claim", "Ask"]
    assert column(data, "stray") == [False, False, True]
    assert [row["line"] for row in check(data)["coded_twice"]] == [2, 3]


def test_the_filled_column_resolves_a_code_but_never_gives_a_role(read):
    data = read("T,a,Ask,; Ana,b,,Claim; Ana,c,Ask,Claim; Ben,d,Ask,Claim")
    assert column(data, "act") == ["Ask", "Claim", "Claim", ("Ask", "Claim")]
    assert column(data, "role") == [None] * 4


def test_other_speakers_get_no_role_where_the_teacher_is_not_found(read, roles):
    data = read("Davis,a,Ask,; Ana,b,,Claim", mapping=roles)
    assert column(data, "role") == [None, None]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("speaker,role,text,act\n", "Jo,therapist,a,x; Al,client,b,; Jo,,c,y"),
        ("role,text,act\n", "therapist,a,x; client,b,; Therapist,c,y"),
        ("speaker,text,act\n", "Therapist,a,x; Client 2,b,; THERAPIST,c,y"),
    ],
)
def test_roles_come_from_the_table(read, header, rows):
    assert column(read(rows, header), "role") == ["therapist", "client", "therapist"]


def test_data_without_codes_names_the_option(read):
    with pytest.raises(TurndaError, match="--act-column"):
        read("T,a,x", "speaker,text,mine\n")
    assert column(read("T,a,x", "speaker,text,mine\n", act_column="Mine"), "act") == ["x"]


def test_predictions_among_the_data_are_not_taken_for_codes(read, tmp_path):
    read("T,a,Ask,")
    (tmp_path / "out.csv").write_text("speaker,text,act,confidence,coded_act\nT,a,Tell,0.5,Ask\n")
    assert column(read_coded(tmp_path), "act") == ["Ask"]


def test_check_suggests_only_real_look_alikes(read):
    codes = ["3 - Relate", "3 - Relate", "3", "4 - Relate", "agreement", "disagreement"]
    codes += ["reflection", "reflection", "relfection", "level 1", "level 2"]
    findings = check(read("; ".join(f"T,a,{code}," for code in codes) + "; Ana,b,,3 - Claim"))
    assert findings["similar_acts"] == {"3 - Relate": ["3"], "reflection": ["relfection"]}
    assert findings["acts"]["3 - Relate"]["rows"] == 2


def talk(name, size, act="a"):
    return Conversation(
        name, [Utterance(f"this is line {n} of talk {name}", act=act) for n in range(size)]
    )


def test_a_copy_or_an_excerpt_stays_in_one_fold():
    excerpt = Conversation("excerpt", talk("a", 20).utterances[5:10])
    data = read_coded([talk("a", 20), talk("b", 20), excerpt, talk("c", 2), talk("c", 2)])
    assert find_copies(data.conversations) == [(0, 2), (3, 4)]
    folds = sorted([c.id for c in fold] for fold in make_folds(data.conversations, 3, 0))
    assert folds == [["a", "excerpt"], ["b"], ["c", "c"]]
    with pytest.raises(TurndaError, match="4 folds from 3"):
        make_folds(data.conversations, 4, 0)


def test_folds_by_another_column(lessons):
    conversations = read_coded(lessons).conversations
    for fold in make_folds(conversations, 3, 0, "tutor"):
        assert len({row.columns["Tutor"] for row in rows_of(fold)}) == 1
    with pytest.raises(InputError, match="no 'school'"):
        make_folds(conversations, 3, 0, "school")


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(1, 30), min_size=2, max_size=15), st.integers(0, 9))
def test_every_conversation_is_on_exactly_one_side(sizes, seed):
    conversations = read_coded([talk(str(n), size) for n, size in enumerate(sizes)]).conversations
    for sides in (hold_out(conversations, seed), make_folds(conversations, 2, seed)):
        assert all(sides)
        assert sorted(int(c.id) for side in sides for c in side) == list(range(len(sizes)))


@pytest.mark.parametrize("seed", range(5))
def test_dev_leaves_a_rare_act_to_training(seed):
    data = read_coded([talk("rare", 5, "b"), *(talk(str(n), 5) for n in range(9))])
    assert "rare" in [c.id for c in hold_out(data.conversations, seed)[0]]


@pytest.mark.parametrize(
    ("talks", "dev"),
    [
        ([("rare", 19, "b"), ("x", 40), ("y", 50)], ["x"]),
        ([("tiny", 1), ("x", 100), ("y", 120), ("z", 130)], ["x"]),
        ([("rare", 19, "b"), ("x", 40)], []),
        ([("tiny", 1), ("x", 100)], []),
    ],
)
def test_dev_among_few_conversations(talks, dev):
    data = read_coded([talk(*one) for one in talks])
    assert [c.id for c in hold_out(data.conversations, 0)[1]] == dev


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_labels_among_the_data_are_read_only_if_named(read, tmp_path, tiny_pipeline, suffix):
    read("T,a,Ask", "speaker,text,act\n")
    output, notes = tmp_path / f"out.{suffix}", []
    with pytest.raises(SystemExit, match="0"):
        main(["label", str(tmp_path / "a.csv"), "--model", str(tiny_pipeline), "-o", str(output)])
    assert column(read_coded(tmp_path, on_note=notes.append), "act") == ["Ask"]
    assert any("holds predictions" in note for note in notes)
    assert len(column(read_coded([tmp_path, output]), "act")) == 2
