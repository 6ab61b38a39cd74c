import io
from zipfile import ZipFile

import pytest

MEETINGS = {"training": 98, "development": 20, "unseen": 20}
# Each word is an utterance, with AMI's number for its act.
SAID = [("Yeah", 1), ("What", 5), ("Red", 4)]


def nxt(parts):
    return f'<root xmlns:nite="http://nite.sourceforge.net/">{"".join(parts)}</root>'


@pytest.fixture(scope="session")
def ami_zip():
    """A made-up corpus in AMI's format, with as many meetings as the real one."""
    words = nxt(f'<w nite:id="w{n}" starttime="{n}">{word}</w>' for n, (word, _) in enumerate(SAID))
    acts = nxt(
        f'<dact nite:id="a{n}"><nite:pointer role="da-aspect" href="#id(ami_da_{act})"/>'
        f'<nite:child href="#id(w{n})"/></dact>'
        for n, (_, act) in enumerate(SAID)
    )
    meetings = {f"{split}{n}": split for split, count in MEETINGS.items() for n in range(count)}
    listing = nxt(
        f'<meeting observation="{name}" seen_type="{split}"><speaker nxt_agent="A"/></meeting>'
        for name, split in meetings.items()
    )
    with ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("corpusResources/meetings.xml", listing)
        for name in meetings:
            archive.writestr(f"words/{name}.A.words.xml", words)
            archive.writestr(f"dialogueActs/{name}.A.dialog-act.xml", acts)
    return content.getvalue()
