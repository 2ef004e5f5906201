"""The HTML page, in headless Chromium, used as a person would use it."""
import re

import pytest
from selenium.webdriver import ActionChains, Keys

from harness import debugger, profiles
from harness.jvm import Jvm

HOSTILE = "</script><!--<script><img src=x onerror=document.title='run'>&amp;\"'"
ROW = 17
NATIVE, VM, MATCH = "#f29086", "#f7b267", "#f070e8"


@pytest.fixture(scope="module")
def jvm(jdk):
    with Jvm(jdk, "Burn", "named", HOSTILE) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def recorded(jvm, tmp_path_factory):
    """Three threads, with a third of the samples each."""
    path = tmp_path_factory.mktemp("page") / "flames.html"
    result = debugger.run("sample", jvm.pid, "--mode", "wall", "--duration", 0.5, "-o", path,
                          "--thread", HOSTILE, "--thread", "idle", "--thread", "Finalizer")
    summary = profiles.summary_in(result.stderr)
    return path, int(summary.taken + summary.missed)


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        browser.get(path.as_uri())
        self.canvas = self.element("graph")

    def element(self, name):
        return self.browser.find_element("id", name)

    def _place(self, across, depth):
        size = self.canvas.size
        down = (depth + 0.5) * ROW
        hangs = self.element("inverted").is_selected()
        return int(across * size["width"]), int(down if hangs else size["height"] - down)

    def point(self, across, depth):
        """The name, samples and percentage that the page gives for the box there."""
        x, y = self._place(across, depth)
        size = self.canvas.size
        ActionChains(self.browser, duration=0).move_to_element_with_offset(
            self.canvas, x - size["width"] // 2, y - size["height"] // 2).perform()
        found = re.match(r"(\d+) samples?, ([\d.]+)%", self.element("detail").text)
        return found and (self.element("name").text, int(found[1]), round(float(found[2])))

    def click(self, across, depth):
        self.point(across, depth)
        ActionChains(self.browser).click().perform()

    def color(self, across, depth):
        pixel = self.browser.execute_script(
            "const [canvas, x, y] = arguments;"
            "return [...canvas.getContext('2d').getImageData(x, y, 1, 1).data]",
            self.canvas, *self._place(across, depth))
        return "#" + bytes(pixel[:3]).hex()

    def tower(self, across):
        return [box[0] for depth in range(30) if (box := self.point(across, depth))]


def assert_no_errors(browser):
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.fixture
def page(browser, recorded):
    yield Page(browser, recorded[0])
    assert_no_errors(browser)


def test_it_draws_the_stacks_in_the_colours_of_their_kinds(page, recorded):
    assert page.point(0.5, 0) == ("all", recorded[1], 100)
    assert page.point(0.5, 2) == ("start_thread", recorded[1], 100)
    assert (page.color(0.99, 2), page.color(0.99, 4)) == (NATIVE, VM)
    assert "java.lang.Thread.run" in page.tower(0.5)
    assert "taken" in page.element("accounts").text
    assert not re.search(r"https?:|<link|<\w+ src=", recorded[0].read_text())


def test_names_stay_text_and_a_click_zooms(page, recorded):
    page.element("by-thread").click()
    assert [page.point(across, 1) for across in (0.2, 0.5, 0.8)] == \
        [(name, recorded[1] // 3, 33) for name in (HOSTILE, "Finalizer", "idle")]
    assert page.browser.title.startswith("JVM")
    assert not page.browser.find_elements("tag name", "img")
    page.click(0.8, 1)
    assert page.point(0.1, 1)[0] == "idle" and "testapps.App.parkForever" in page.tower(0.1)
    page.element("reset").click()
    assert page.point(0.1, 1)[0] == HOSTILE


def test_the_inverted_view_starts_from_the_innermost_frames(page):
    page.element("inverted").click()
    name, _, percent = page.point(0.3, 1)
    assert "futex" in name and percent == 67
    assert page.tower(0.8)[1:3] == ["testapps.Burn.work", "testapps.Burn.seventy"]


@pytest.mark.parametrize("query, shown", [
    ("PARKFOREVER", "33.33%"), (" start_thread ", "100.00%"), ("/Finalizer|parkFor/", "66.67%"),
    ("Thread*)", "100.00%"), ("absent", "0.00%"), ("/(/", "not a valid pattern")])
def test_search(page, query, shown):
    page.element("search").send_keys(query)
    assert shown in page.element("matched").text
    assert page.color(0.99, 2) == (MATCH if "start" in query else NATIVE)
    page.element("search").send_keys(Keys.ESCAPE)
    assert page.element("matched").text == "" and page.color(0.99, 2) == NATIVE


def test_the_arrow_keys_move_and_enter_zooms(page):
    page.element("by-thread").click()
    page.canvas.send_keys(Keys.UP, Keys.RIGHT, Keys.RIGHT)
    assert page.element("name").text == "idle"
    page.canvas.send_keys(Keys.ENTER)
    assert page.point(0.1, 1)[0] == "idle"


def test_an_empty_profile_says_so(browser, jvm, tmp_path):
    path = tmp_path / "empty.html"
    debugger.run("sample", jvm.pid, "--thread", "idle", "--duration", 0.1, "-o", path)
    assert Page(browser, path).element("detail").text == "There are no samples."
    assert_no_errors(browser)
