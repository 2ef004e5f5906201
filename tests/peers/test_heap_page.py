"""The page of heap, in headless Chromium, used as a person would use it."""
import pytest
from selenium.webdriver import Keys

from harness import debugger
from harness.jvm import Jvm
from report_page import Page

HOSTILE = "</script><!--<script><img src=x onerror=document.title='run'>&amp;\"'\u202e"
SHOWN = HOSTILE.replace("\u202e", "\\u202e")
AS_CLASS = SHOWN.translate(str.maketrans("", "", "./;["))


@pytest.fixture(scope="module")
def written(jdk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    with Jvm(jdk, "Growing", HOSTILE, launcher=["env", "LC_ALL=C.UTF-8", jdk.tool("java")]) as jvm:
        debugger.run("heap", jvm.pid, "-o", folder / "earlier.json")
        jvm.ask("cache")
        jvm.ask("plugins")
        debugger.run("heap", jvm.pid, "--baseline", folder / "earlier.json",
                     "-o", folder / "heap.html")
    return folder / "heap.html"


@pytest.fixture
def page(browser, written):
    page = Page(browser, written)
    yield page
    page.assert_clean()


def test_it_shows_the_findings_and_what_has_grown(page):
    assert len(page.all(".finding")) == len(page.data["findings"])
    assert "Growing.CACHE" in page.one(".finding.suspect").text
    assert page.texts("#growth tbody tr:first-child td")[:5] == [
        "8.6 MiB", "8.6 MiB", "17.1 MiB", "24,576", "static testapps.Growing.CACHE"]


def test_a_tile_has_the_area_of_its_share(page):
    tile, whole = page.one(".tile").rect, page.one(".map").rect
    assert tile["width"] * tile["height"] / (whole["width"] * whole["height"]) == pytest.approx(
        page.data["dominators"][0]["retained"] / page.data["bytes"], abs=0.01)


def test_the_treemap_zooms_by_mouse_and_by_keyboard(page):
    page.one(".tile[aria-label^='static STEADY']").find_element("tag name", "span").click()
    assert "static STEADY: ArrayList" in page.texts(".trail button")
    assert any("6,000 byte[]" in text for text in page.texts(".tile"))
    page.press(*[Keys.BACKSPACE] * len(page.all(".trail button")))
    assert page.texts(".trail button") == ["The whole heap"]
    page.press(Keys.ENTER)
    assert len(page.all(".trail button")) > 1


def test_the_tree_opens_and_closes_by_keyboard(page):
    page.one("[role=treeitem]").send_keys(Keys.HOME)
    opened = len(page.all("[role=treeitem]"))
    assert page.press(Keys.LEFT).get_attribute("aria-expanded") == "false"
    assert len(page.all("[role=treeitem]")) < opened
    assert page.press(Keys.RIGHT, Keys.RIGHT).get_attribute("aria-level") == "2"
    assert len(page.all("[role=treeitem]")) == opened
    assert page.press(Keys.LEFT, Keys.LEFT).get_attribute("aria-level") == "1"


def test_a_search_opens_the_tree_and_filters_the_tables(page):
    assert not any("sessions" in text for text in page.texts("[role=treeitem]"))
    page.press("/", "SESSION")
    assert "sessions: java.util.HashMap" in page.texts("[role=treeitem].match .name")
    assert page.texts("#classes td:last-child") == ["testapps.Growing$Session"]


def test_a_table_sorts_and_shows_more(page):
    page.all("#classes th button")[3].send_keys(Keys.ENTER)
    page.one("#classes .more").send_keys(Keys.ENTER)
    counts = [int(text.replace(",", "")) for text in page.texts("#classes td:nth-child(4)")]
    assert counts == sorted((row["instances"] for row in page.data["classes"]), reverse=True)[:212]


def test_it_shows_the_waste(page):
    worst = page.data["waste"]["strings"][0]
    _, count, text, _ = page.texts("#waste table:first-of-type tbody tr:first-child td")
    assert worst["count"] >= 999 and count.endswith(f"{worst['count']:,}")
    assert text.startswith('"' + HOSTILE[:40])


def test_names_from_the_target_stay_text(page):
    page.press("/", "onerror")
    names = "\n".join(page.texts("[role=treeitem].match .name"))
    assert f'java.lang.Thread "{SHOWN}"' in names
    assert f'java.lang.String "{SHOWN}' in names
    assert f"class {AS_CLASS}" in names
    assert f"static {AS_CLASS}.{AS_CLASS}" in page.texts("#growth td")
    assert any(SHOWN in text for text in page.texts(".finding summary"))
    assert not page.all("img") and len(page.all("script")) == 2
    assert page.browser.title.startswith("The heap of JVM")
