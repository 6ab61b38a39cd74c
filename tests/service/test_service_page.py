from pathlib import Path

import pytest

pytestmark = pytest.mark.browser

EXAMPLE = Path(__file__).parents[2] / "examples" / "meeting.vtt"
DROP = """
const dataTransfer = new DataTransfer();
dataTransfer.items.add(new File([arguments[0]], "call.csv"));
document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
"""


def test_paste_drop_and_choose(serve, browser):
    def find(id):
        return browser.find_element("id", id)

    def status():
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(browser, 30, 0.05).until(lambda _: find("status").text != "Labelling…")
        return find("status").text

    def report_shows(text):
        assert status() == ""
        browser.switch_to.frame(find("report"))
        assert browser.find_element("xpath", f"//*[@id='transcript']//*[contains(., '{text}')]")
        browser.switch_to.default_content()

    browser.implicitly_wait(30)
    browser.get(f"http://{serve(token='s3cret')}/")
    find("text").send_keys("Ana: Did <b>it</b> arrive?\nBen: Yeah.")
    find("label").click()
    assert "token" in status()
    find("token").send_keys("s3cret")
    find("label").click()
    report_shows("Did <b>it</b> arrive?")
    browser.execute_script(DROP, "speaker;text\nAna;Was it whole?\n")
    report_shows("Was it whole?")
    browser.execute_script(DROP, "%PDF-1.7")
    assert status().startswith("call.csv: is in no transcript format")
    find("file").send_keys(str(EXAMPLE))
    report_shows("?")
    assert [e for e in browser.get_log("browser") if e["source"] != "network"] == []
