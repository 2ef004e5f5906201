"""heap --baseline, on a heap whose parts grow by known amounts."""
import gzip
import json
import re

import pytest

from harness import debugger
from harness.jvm import Jvm

MIB = 1 << 20
CACHE = "static testapps.Growing.CACHE"
SESSIONS = "static testapps.Growing.REGISTRY.sessions"
PLUGINS = "static Plugin.Plugin"
SESSION = "testapps.Growing$Session"


def heap(jvm, *args, **options):
    return json.loads(debugger.run("heap", jvm.pid, "--format", "json", *args, **options).stdout)


def by(key, rows):
    return {row[key]: row for row in rows}


def large_growth(result):
    return {row["path"]: row for row in result["growth"]["paths"] if row["grown"] > MIB // 4}


def summary_of(result, path):
    [finding] = [each for each in result["findings"] if each["summary"].startswith(path)]
    return finding["severity"], finding["summary"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("earlier results")


@pytest.fixture(scope="module")
def grown(jdk, folder):
    """Since the baselines, objects have moved, one to another field, and a local shares a map."""
    with Jvm(jdk, "Growing", flags=["-XX:+UseSerialGC"]) as jvm:
        debugger.run("heap", jvm.pid, "-o", folder / "whole.json")
        debugger.run("heap", jvm.pid, "--top", 3, "-o", folder / "cut.json")
        for command in "cache", "sessions", "plugins", "buffers", "share", "publish", "gc":
            jvm.ask(command)
        yield jvm


@pytest.fixture(scope="module")
def compared(grown, folder):
    return heap(grown, "--baseline", folder / "whole.json")


def test_each_leak_is_listed_once_where_it_accumulates(compared):
    paths = large_growth(compared)
    [buffers] = set(paths) - {CACHE, SESSIONS, PLUGINS}
    assert buffers.startswith('thread "pool-#-thread-#".threadLocals')
    assert paths[buffers]["grown"] == pytest.approx(2 * MIB, abs=100)
    assert paths[CACHE]["objects"] - paths[CACHE]["before"]["objects"] == 3 * 8192
    assert paths[SESSIONS]["grown"] == pytest.approx(1500 * 1090, rel=0.02)
    assert (paths[PLUGINS]["instances"], paths[PLUGINS]["grown"]) == (3, 3 * MIB // 2)


def test_classes_are_compared_exactly(compared):
    row = by("name", compared["growth"]["classes"])[SESSION]
    assert (row["before"]["instances"], row["instances"], row["grown"]) == (100, 1600, 1500 * 16)
    assert compared["growth"]["caveats"] == []


def test_findings_tell_what_has_grown_from_what_is_only_large(compared):
    severity, summary = summary_of(compared, CACHE)
    assert severity == "suspect" and re.search(r"it has grown by 8\.[56] MiB since the", summary)
    assert "it has not grown" in summary_of(compared, "static testapps.Growing.STEADY")[1]
    assert re.search(r"has grown by 1\.[56] MiB", summary_of(compared, SESSIONS)[1])


def test_the_text_has_both_tables(grown, folder):
    text = debugger.commands(grown, f"heap --baseline '{folder}/whole.json'")
    assert re.search(rf"(8\.[56] MiB +){{2}}17(\.1)? MiB +24,576  {CACHE}\n", text)
    assert re.search(rf"23\.4 KiB +1\.6 KiB +25 KiB +1,500  {re.escape(SESSION)}\n", text)


def test_a_class_that_top_has_cut_is_not_taken_for_new(grown, folder, compared):
    result = heap(grown, "--baseline", folder / "cut.json")
    assert "cut by --top" in result["growth"]["caveats"][0]
    assert SESSION not in by("name", result["growth"]["classes"])
    assert large_growth(result).keys() == large_growth(compared).keys()


@pytest.mark.parametrize("flags", [[], ["-XX:-UseCompressedOops"]])
def test_another_run_with_the_same_objects_has_not_grown(jdk, grown, folder, flags):
    with Jvm(jdk, "Growing", flags=["-XX:+UseSerialGC", *flags]) as jvm:
        result = heap(jvm, "--baseline", folder / "whole.json")
    caveats = " ".join(result["growth"]["caveats"])
    assert f"is of JVM {grown.pid}" in caveats and ("other sizes" in caveats) == bool(flags)
    # From JDK 26, those flags select another archive of objects, which the VM holds otherwise.
    assert not [path for path in large_growth(result) if not (flags and "(the VM's " in path)]
    assert any("Growing$$Lambda" in row["name"] for row in result["classes"])
    assert not [row for row in result["growth"]["classes"] if row["name"].startswith("testapps")]


def test_growth_over_another_application_is_only_a_note(jdk, grown, tmp_path):
    with Jvm(jdk, "Shop", "1", "0") as jvm:
        debugger.run("heap", jvm.pid, "-o", tmp_path / "other.json")
    result = heap(grown, "--baseline", tmp_path / "other.json")
    assert "another application" in " ".join(result["growth"]["caveats"])
    assert summary_of(result, SESSIONS)[0] == "note"


SAVED = {
    "pretty": lambda text: json.dumps(json.loads(text), indent=2, sort_keys=True).encode(),
    "notepad": lambda text: ("\n" + text).replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.encode("utf-16"),
    "big-endian": lambda text: text.encode("utf-16-be"),
    "reals": lambda text: json.dumps(json.loads(text, parse_int=float)).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_baseline_may_be_saved_in_any_usual_way(grown, folder, compared, way):
    (folder / way).write_bytes(SAVED[way]((folder / "whole.json").read_text()))
    assert large_growth(heap(grown, "--baseline", folder / way)) == large_growth(compared)


def test_a_baseline_may_come_from_standard_input(grown, folder, compared):
    result = heap(grown, "--baseline", "-", stdin=(folder / "whole.json").read_text())
    assert large_growth(result) == large_growth(compared)


@pytest.mark.parametrize("change, message", [
    (lambda text: "", "it is empty"),
    (lambda text: "The heap of JVM 1", "it is not a JSON object"),
    (lambda text: text[:len(text) // 2], "cut short"),
    (lambda text: text + text, "something follows"),
    (lambda text: '{"a":' + "[" * 100000 + "]" * 100000 + "}", "damaged"),
    (lambda text: '{"schema":1,"threads":[]}', "the JSON of something else"),
    (lambda text: text.replace('"kind":"heap"', '"kind":"memory"'), 'its kind is "memory"'),
    (lambda text: text.replace('"version":', '"version":99'), "use a newer jhsdb-c"),
    (lambda text: text.replace('"retained":', '"retained":-'), '"retained" is missing or wrong'),
])
def test_a_bad_baseline_is_refused_before_the_jvm_is_opened(grown, folder, change, message):
    (folder / "bad").write_text(change((folder / "whole.json").read_text()))
    result = debugger.run("heap", grown.pid, "--baseline", folder / "bad", status=2)
    [line] = result.stderr.splitlines()
    assert message in line and not result.stdout
