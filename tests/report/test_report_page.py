import pytest

from spacy_turnda import Conversation, Utterance
from spacy_turnda.report.html import render_report

pytestmark = pytest.mark.browser

LINES = [
    ("Ana", "Did it arrive?", "yes-no-question", 0.99),
    ("Ben", "Yeah.", "agreement", 0.41),
    ("Ben", "It came on Monday.", "statement", 0.95),
    ("Ana", "Was it whole?", "yes-no-question", 0.8),
    ("Ben", "No.", "disagreement", 0.6),
]


def meeting(lines=LINES, file="private/folder/call.vtt", timed=True):
    utterances = [
        Utterance(text, speaker, predicted_act=act, confidence=confidence)
        for speaker, text, act, confidence in lines
    ]
    for number, utterance in enumerate(utterances if timed else []):
        utterance.start, utterance.end = 10.0 * number, 10.0 * number + 10
    return Conversation("1", utterances, file=file)


class Page:
    def __init__(self, browser, path):
        self.browser, self.path = browser, path

    def show(self, *conversations):
        self.path.write_text(render_report(conversations), encoding="utf-8")
        self.browser.get(self.path.as_uri())

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def click(self, selector, text):
        nodes = self.browser.find_elements("css selector", selector)
        next(node for node in nodes if text in node.text).click()

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(n => n.textContent)"
        return self.browser.execute_script(script, selector)

    def transcript(self):
        return self.texts("#transcript .said > :first-child")

    def fits_window(self):
        script = "return document.documentElement.scrollWidth <= innerWidth"
        return self.browser.execute_script(script)


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path / "report.html")
    assert browser.get_log("browser") == []


def test_figures(page):
    page.show(meeting())
    assert page.texts("#figures dd") == ["2", "5", "12", "00:50", "75%"]
    assert page.texts("#speakers tbody .number") == [
        *["2", "2", "00:20", "50%"],
        *["3", "2", "00:30", "50%"],
    ]
    assert page.texts("#uncertain .said > :first-child")[:2] == ["Ben: Yeah.", "Ben: No."]
    assert page.transcript() == [text for _, text, _, _ in LINES]
    assert "private" not in page.path.read_text(encoding="utf-8")


def test_an_utterance_without_an_act_is_named_and_has_no_confidence(page):
    page.show(meeting([*LINES, ("Cy", "Hm.", None, None)]))
    assert page.texts("#figures dd")[-1] == "75%"
    assert page.texts("#transcript .said")[-1] == "Hm.(no act)"
    assert page.texts("#uncertain .said > :first-child")[0] == "Ben: Yeah."


def test_filters_combine_and_clear(page):
    page.show(meeting())
    page.click("#legend button", "yes-no-question")
    page.click("#legend button", "statement")
    assert page.transcript() == ["Did it arrive?", "It came on Monday.", "Was it whole?"]
    page.click("#speaker option", "Ana")
    page.find("#search").send_keys("WHOLE")
    assert page.transcript() == ["Was it whole?"]
    page.find("#clear").click()
    page.click("#doubt option", "70%")
    assert page.transcript() == ["Yeah.", "No."]


def test_which_act_follows_which(page):
    page.show(meeting())
    assert page.texts("#follows button") == ["1"] * 4
    page.find("#replies").click()
    assert page.texts("#follows button") == ["1"] * 3
    page.find('[title^="yes-no-question, then disagreement"]').click()
    assert page.transcript() == ["Was it whole?", "No."]


def test_timeline_and_uncertain_labels_lead_to_the_transcript(page):
    page.show(meeting())
    page.find(".lane:nth-child(2) svg").click()
    assert page.texts(".chosen > :first-child") == ["It came on Monday."]
    page.find("#uncertain button").click()
    assert page.texts(".chosen > :first-child") == ["Yeah."]


def test_markup_stays_text(page):
    text = "</script><b id='made'>{{ 1 }} &amp; <!--"
    page.show(meeting([(text, text, text, 0.5)], file="<i id='made'>.vtt"))
    assert page.transcript() == page.texts("#legend .act") == page.texts(".lane button") == [text]
    assert page.texts("#made") == []


def test_a_folder_of_meetings(page):
    lines = [(f"Person {n % 16}", f"Line {n}.", "statement", 0.9) for n in range(600)]
    doubtful = meeting([*lines, ("Ana", "Hm.", "stall", 0.1)], "last.vtt")
    page.show(*(meeting(lines, f"{n}.vtt") for n in range(49)), doubtful)
    assert len(page.texts(".lane")) == 50
    assert page.texts("#follows button") == ["30k", "1"]
    page.find("#uncertain button").click()
    assert page.texts(".chosen > :first-child") == ["Hm."]
    page.click("#conversation option", "0.vtt")
    assert len(page.texts(".lane")) == 16
    page.click("#transcript .button", "100 left")
    assert len(page.transcript()) == 600


def test_many_acts_without_speakers_or_times(page):
    lines = [(None, "Two words", f"a long name for act {n}", 0.5) for n in range(43)]
    page.show(meeting([*lines, (None, "x" * 500, "other", 0.5)], timed=False))
    assert len(page.texts("#legend button")) == 44
    assert "words spoken" in page.find("#timeline-note").text
    assert "16 commonest of 44" in page.find("#follows-note").text
    assert page.fits_window()
