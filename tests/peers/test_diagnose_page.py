"""The page of diagnose, in headless Chromium, on JVMs whose trouble is known by construction."""
import contextlib
import re

import pytest
from selenium.webdriver import Keys

from harness import cores, debugger, multitudes, snapshots
from harness.jvm import Jvm
from report_page import Page

HOSTILE = "</script><!--<script><img src=x onerror=document.title='run'>&amp;\"'`\u202e"
SHOWN = HOSTILE.replace("\u202e", "\\u202e")
CROWD = 10_000
LIVE_SECTIONS = ["findings", "summary", "waits", "threads", "cpu", "memory"]
# For each arrow of the picture, the first lines of the boxes at which it begins and ends.
ARROWS = """
    const boxAt = (path, along) => {
      const {x, y} = path.getPointAtLength(along);
      return [...path.closest(".picture").querySelectorAll(".node")].find((box) =>
        x >= box.offsetLeft - 2 && x <= box.offsetLeft + box.offsetWidth + 2 &&
        y >= box.offsetTop - 2 && y <= box.offsetTop + box.offsetHeight + 2).firstChild.textContent;
    };
    return [...document.querySelectorAll(arguments[0])].map((path) =>
      [boxAt(path, 0), boxAt(path, path.getTotalLength())]);"""
SEARCH = """
    const [search, began] = [document.getElementById("thread-search"), performance.now()];
    search.value = arguments[0];
    search.dispatchEvent(new Event("input"));
    document.body.offsetHeight;
    return performance.now() - began;"""


def write(folder, *target):
    debugger.run("diagnose", *target, "-o", folder / "page.html")
    return folder / "page.html"


@pytest.fixture
def open_page(browser):
    with contextlib.ExitStack() as stack:
        def open_page(path):
            page = Page(browser, path)
            stack.callback(page.assert_clean)
            return page
        yield open_page


@pytest.fixture(scope="module")
def deadlocks(jdk, tmp_path_factory):
    with Jvm(jdk, "Deadlocks") as jvm:
        return write(tmp_path_factory.mktemp("deadlocks"), jvm.pid)


@pytest.fixture(scope="module")
def hot_holder(jdk, tmp_path_factory):
    with Jvm(jdk, "Slowdowns", "hot-holder") as jvm:
        return write(tmp_path_factory.mktemp("hot"), jvm.pid)


def sections(page):
    return [section.get_attribute("id") for section in page.all("section")]


def waits(page, selector=".picture path"):
    """Who waits for whom, by following the arrows as they are drawn."""
    arrows = page.browser.execute_script(ARROWS, selector)
    threads = page.texts(".node .names")
    return {(waiter, holder) for waiter, awaited in arrows for held, holder in arrows
            if waiter in threads and held == awaited}


def tab_to(page, text):
    for _ in range(150):
        if text in (focused := page.press(Keys.TAB)).text:
            return focused
    raise AssertionError(f"Tab never reaches {text}")


def test_it_has_the_report_and_needs_no_other_file(open_page, deadlocks):
    page = open_page(deadlocks)
    assert sections(page) == LIVE_SECTIONS
    assert page.one("h1").text.endswith(": 5 problems") and len(page.all(".finding.problem")) == 5
    assert page.one(".finding code").text.startswith("jhsdb-c stack ")
    assert {"Threads", "Uptime", "CPU", "Heap", "Memory"} <= {*page.texts("#summary th")}
    assert "hot threads" in page.one("#summary").text
    assert any(text.startswith("what fills the heap: --heap") for text in page.texts("#summary li"))
    assert not re.search(r"https?:|<link|<\w+ src=", deadlocks.read_text())


def test_each_deadlock_is_a_red_loop(open_page, deadlocks):
    page = open_page(deadlocks)
    cycles = [["monitor-0", "monitor-1"], ["lock-0", "lock-1"], ["mixed-0", "mixed-1", "mixed-2"],
              ["class-0", "class-1"], ["attacher", "attached"]]
    red = {(waiter, cycle[(i + 1) % len(cycle)])
           for cycle in cycles for i, waiter in enumerate(cycle)}
    assert waits(page, ".picture path.cycle") == red
    assert waits(page) - red == {("bystander", "monitor-0"), ("timed-0", "timed-1"),
                                 ("timed-1", "timed-0")}


def test_a_holder_that_is_only_suspected_gets_a_dashed_arrow(open_page, jdk, tmp_path):
    with Jvm(jdk, "Waits", "hung", "platform") as jvm:
        page = open_page(write(tmp_path, jvm.pid))
    while (more := page.one(".clusters > .more")).is_displayed():
        more.send_keys(Keys.ENTER)
    guesses = dict(page.browser.execute_script(ARROWS, ".picture path.guessed"))
    assert "Semaphore" in next(name for name, holders in guesses.items() if "querier-0" in holders)


def test_waiters_are_one_box_and_the_keyboard_leads_from_a_finding_to_their_stack(
        open_page, hot_holder):
    page = open_page(hot_holder)
    assert waits(page) == {("8 \u00d7 waiter-*", "holder")}
    tab_to(page, "Who waits for whom")
    tab_to(page, "Who waits for whom")
    assert page.press(Keys.ENTER).text.startswith("holder\n")
    assert page.texts(".node.match .names") == ["holder"]
    assert page.press(Keys.ENTER).tag_name == "summary"
    assert page.texts(".stacks .names") == ["holder"]
    assert "testapps.Slowdowns.neverConverges" in page.one(".stack").text
    page.press("/", "WAITER-")
    assert page.one("#threads-found").text == "8 threads, with 1 distinct stack"
    assert "waiting to lock" in page.one(".lines").text and "libjvm" in page.one(".lines").text
    page.press(Keys.TAB, Keys.SPACE)
    assert "libjvm" not in page.one(".lines").text


def test_the_flame_graph_and_the_charts(open_page, hot_holder):
    page = open_page(hot_holder)
    page.one("#graph").send_keys(*[Keys.UP] * 30)
    assert page.one("#name").text == "testapps.Slowdowns.neverConverges"
    page.press("/", "neverConverges")
    assert float(page.one("#matched").text.split("%")[0]) > 80
    assert page.one(".timeline .curve").get_attribute("d").count("L") >= 5
    assert page.texts("#memory figcaption b") == [
        "Java heap in use", "Resident size", "Resident memory", "Limits"]
    shares = [float(re.search(r"--share: (.*)%", fill.get_attribute("style"))[1])
              for fill in page.all("figure:not(.gauges) .fill")]
    assert sum(shares) == pytest.approx(100)


@pytest.mark.parametrize("query, found", [
    ("/^(lock|timed)-\\d$/", "4 threads"), ("Hen.<clinit>", "1 thread"), ("absent", "0 threads"),
    ("/(/", "That is not a valid pattern")])
def test_search(open_page, deadlocks, query, found):
    page = open_page(deadlocks)
    page.press("/", query)
    assert page.one("#threads-found").text.startswith(found)


def test_it_follows_the_browsers_theme(open_page, browser, hot_holder):
    page = open_page(hot_holder)
    for theme in "dark", "light":
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": theme}]})
        for part in page.one("body"), page.one(".node"), page.one(".node.resource"):
            text, back = (int(re.search(r"\d+", part.value_of_css_property(name))[0])
                          for name in ("color", "background-color"))
            assert (text - back if theme == "dark" else back - text) > 150


def test_names_from_the_target_stay_text(open_page, jdk, tmp_path):
    launcher = ["env", "LC_ALL=C.UTF-8", jdk.tool("java")]
    with Jvm(jdk, "Burn", "named", HOSTILE, launcher=launcher) as jvm:
        page = open_page(write(tmp_path, jvm.pid, "--heap"))
    assert sections(page) == [*LIVE_SECTIONS, "heap"]
    assert any(SHOWN in text for text in page.texts(".finding summary"))
    page.press("/", "onerror")
    assert page.texts(".stacks .names") == [SHOWN]
    assert page.one(".stack .match").text.startswith(f'"{SHOWN}" #')
    assert not page.all("img") and len(page.all("script")) == 2
    assert page.browser.title.startswith(f"JVM {jvm.pid}")


def test_a_core_and_its_hs_err_file_show_what_they_have(open_page, jdk, tmp_path):
    flags = [*cores.SMALL_FLAGS, "-XX:+CrashOnOutOfMemoryError"]
    with Jvm(jdk, "Holdings", "map", "1", flags=flags) as jvm, cores.scratch() as folder:
        core, _ = cores.crash_core(jvm, "fill", folder / "core", None)
        page = open_page(write(folder, *core.target))
        assert sections(page) == ["findings", "summary", "waits", "threads", "memory", "heap"]
        assert page.texts("#memory figcaption b") == ["Memory in the file", "Limits"]
        assert page.texts(".gauges .suspect :first-child") == ["Java heap"]
        assert any("Holdings$Cart" in text for text in page.texts(".tile"))
        page = open_page(write(tmp_path, "--core", *jvm.directory.glob("hs_err_pid*")))
    assert sections(page) == ["findings", "summary", "threads"]
    assert "out_of_memory" in page.one(".finding").text and page.texts(".names") == ["main"]


def test_a_snapshot_and_an_incident_of_watch(open_page, jdk, tmp_path):
    with Jvm(jdk, "Slowdowns", "stuck") as jvm:
        saved = write(tmp_path, *snapshots.take(jvm, tmp_path / "snapshot").target)
        debugger.run("watch", jvm.pid, "--when", "blocked>=4", "--count", 1, "-o", tmp_path / "out")
    for path in saved, *(tmp_path / "out").glob("*.html"):
        page = open_page(path)
        assert waits(page) == {("8 \u00d7 waiter-*", "holder")} and "cpu" not in sections(page)
    assert "blocked>=4" in page.one("header").text and "blocked" in page.one("#history").text


def test_a_long_cycle_and_many_short_ones_are_shown_in_parts(open_page, jdk, tmp_path):
    with multitudes.start(jdk, "deadlocks", 120) as jvm:
        page = open_page(write(tmp_path, jvm.pid))
    assert "60 threads, 60 deadlocked" in page.one("figcaption").text
    assert len(page.all(".node")) < 60
    for _ in range(2):
        page.one(".cluster > .more").send_keys(Keys.ENTER)
    assert {(f"waiter-{i}", f"waiter-{(i + 1) % 60}") for i in range(60)} <= waits(page)
    page.one(".clusters > .more").send_keys(Keys.ENTER)
    assert len(page.all(".node.cycle:not(.resource)")) == 120


def test_ten_thousand_threads_that_all_differ(open_page, jdk, tmp_path):
    with multitudes.start(jdk, "stacks", CROWD) as jvm:
        path = write(tmp_path, jvm.pid)
        jvm.process.kill()
    page = open_page(path)
    loading_ms = page.browser.execute_script(
        "return performance.getEntriesByType('navigation')[0].duration")
    searching_ms = page.browser.execute_script(SEARCH, "Multitude.spell")
    print(f"{path.stat().st_size} bytes, {loading_ms:.0f} ms to load, {searching_ms:.0f} to search")
    assert re.match(r"10,000 threads.*, with 10,000 distinct", page.one("#threads-found").text)
    assert path.stat().st_size < 600 * CROWD and len(page.all("*")) < 3000
    assert loading_ms < 10_000 and searching_ms < 2000
    page.browser.execute_script(SEARCH, '"worker-9999"')
    frames = [line for line in page.texts(".lines div") if "Multitude.spellOne" in line]
    assert len(frames) == bin(9999).count("1")
