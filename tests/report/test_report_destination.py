import os

import pytest

from spacy_turnda import TurndaError
from spacy_turnda.report.destination import as_text, open_output


def test_a_failure_leaves_the_old_file_and_no_other(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), open_output(path) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs links and file modes")
def test_replacing_keeps_a_link_and_private_permissions(tmp_path):
    path, link = tmp_path / "out.csv", tmp_path / "link.csv"
    path.touch(mode=0o600)
    link.symlink_to(path)
    with open_output(link) as binary, as_text(binary) as stream:
        stream.write("é")
    assert link.is_symlink()
    assert path.read_bytes() == "é".encode()
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(TurndaError, match="nowhere"), open_output(tmp_path / "nowhere" / "a.csv"):
        pass


def test_standard_output_stays_open(capsys):
    with open_output(None) as binary, as_text(binary) as stream:
        stream.write("one ")
    print("two")
    assert capsys.readouterr().out == "one two\n"
