"""flags, sysprops, jinfo and jsnap, against jcmd."""
import re
import subprocess

import pytest

from harness import cores, debugger, exhibits
from harness.effort import scaled
from harness.waiting import TIMEOUT

BANNER_LINES = 4
UNITS = r"( (byte|tick|event)\(s\)| Hz)$"


def colliding(prefix, pairs):
    return {prefix + "".join("BB" if number >> bit & 1 else "Aa" for bit in range(pairs)):
            str(number) for number in range(1 << pairs)}


EXHIBITED = {"exhibit.latin": "café", "exhibit.ключ": "日本語 😀", "exhibit.empty": "",
             "exhibit.controls": r"a\nb\x1b[31m", **colliding("exhibit.chain.", 2)}
TREEIFIED = {**EXHIBITED, **colliding("exhibit.tree.", 5)}


def mode(target, *words):
    return debugger.run(*words, *target.target).stdout.split("\n", BANNER_LINES)[-1]


def pairs(text, separator=" = "):
    found = [line.split(separator, 1) for line in text.splitlines()]
    assert len(dict(found)) == len(found)
    return dict(found)


def own(properties):
    return {key: value for key, value in properties.items() if key.startswith("exhibit.")}


def jcmd_properties(jvm):
    """Spelt as we spell them, from the format of a properties file."""
    def unescape(text):
        text = re.sub(r"\\(u....|[^nrt])", lambda m: chr(int(m[1][1:], 16)) if m[1][1:] else m[1],
                      text)
        return text.encode("utf-16", "surrogatepass").decode("utf-16").replace("\x1b", r"\x1b")

    lines = jvm.jcmd("VM.system_properties").splitlines()
    return dict(map(unescape, line.split("=", 1)) for line in lines if line and line[0] != "#")


def our_flags(text):
    origin = r'(default|command line|(?:command line, )?ergonomic|[a-z]+|config file)'
    matches = [re.fullmatch(rf'(\w+) = (".*"|\S+) {origin}', line) for line in text.splitlines()]
    assert all(matches), text
    return {match[1]: match.group(2, 3) for match in matches}


def test_flags_agree_with_jcmd(live_exhibits):
    (listing,) = exhibits.answers(live_exhibits, "flags")
    ours = our_flags(listing)
    theirs = re.findall(r"^ *(\w+) +(\w+) +(:?)= (.*?) *\{[^{}]*\}(?: *\{(.*)\})?$",
                        live_exhibits.jcmd("VM.flags -all"), re.M)
    assert len(theirs) > 400
    for kind, name, changed, value, origin in theirs:
        our_value, our_origin = ours[name]
        if kind == "double":
            assert float(our_value) == pytest.approx(float(value), abs=1e-6), name
        elif kind.startswith("ccstr"):
            assert our_value.strip('"') == value or (our_value, value) == ("null", ""), name
        else:
            assert our_value == value, name
        assert our_origin == origin if origin else (our_origin != "default") == bool(changed), name


def test_one_flag_and_those_that_are_changed(exhibited):
    every, changed, one, lines, unknown, surplus = exhibits.own_answers(
        exhibited, "flags", "flags -nd", "flags ThreadStackSize", "flags CompileCommand",
        "flags Nonsense", "flags a b")
    assert our_flags(changed) == {name: rest for name, rest in our_flags(every).items()
                                  if rest[1] != "default"}
    assert one == "ThreadStackSize = 512 command line\n"
    assert lines.startswith(r'CompileCommand = "quiet\ncompileonly,testapps/*.*\n')
    assert unknown == "jhsdb-c: Couldn't find flag: Nonsense\n"
    assert surplus == "jhsdb-c: usage: flags [FLAG | -nd]\n"


def test_properties_agree_with_jcmd(live_exhibits):
    jcmd_properties(live_exhibits)  # the first time, it sets user.timezone
    theirs = jcmd_properties(live_exhibits)
    assert pairs(*exhibits.answers(live_exhibits, "sysprops")) == theirs


def test_jinfo(exhibited):
    properties, flags = mode(exhibited, "jinfo", "--sysprops"), mode(exhibited, "jinfo", "--flags")
    assert own(pairs(properties)) == EXHIBITED
    assert list(pairs(properties)) == sorted(pairs(properties))
    options, arguments = flags.splitlines()
    assert options.startswith("Non-default VM flags: -XX:")
    assert {"-XX:MaxHeapSize=33554432", "-XX:-BackgroundCompilation"} <= set(options.split())
    assert arguments.startswith("Command line:  -Xmx256m ") and " -Xmx32m -Xss512k " in arguments
    assert mode(exhibited, "jinfo") == \
        f"Java System Properties:\n\n{properties}\nVM Flags:\n{flags}\n"


def test_later_changes_and_other_origins(any_jdk, tmp_path):
    (tmp_path / "flags").write_text("MaxJavaStackTraceDepth=77\n")
    flags = [f"-XX:Flags={tmp_path / 'flags'}", f"-Dwide={'w' * 5000}", "-XX:-UsePerfData"]
    with exhibits.start(any_jdk, flags) as jvm:
        assert jvm.ask("layer properties") == "layered"
        if any_jdk.major > 8:
            jvm.jcmd("VM.set_flag HeapDumpPath /dumps")
        filed, managed, properties = exhibits.answers(
            jvm, "flags MaxJavaStackTraceDepth", "flags HeapDumpPath", "sysprops")
        arguments = mode(jvm, "jinfo", "--flags").splitlines()[1]
        assert mode(jvm, "jsnap") == "PerfMemory is not initialized\n"
    assert filed == "MaxJavaStackTraceDepth = 77 config file\n"
    assert any_jdk.major == 8 or managed == 'HeapDumpPath = "/dumps" management\n'
    assert arguments.startswith("Command line: MaxJavaStackTraceDepth=77 -Xmx256m ")
    assert f" {flags[1]} " in arguments
    found = own(pairs(properties))
    assert re.fullmatch(r"int\[3\] @ 0x[0-9a-f]{16}", found.pop("exhibit.object"))
    assert found == {**EXHIBITED, "exhibit.latin": "overridden", "exhibit.long": "λ" * 100_000}


@pytest.mark.jdks(since=11)
def test_properties_in_the_middle_of_a_resize(jdk):
    with exhibits.start(jdk, ["--add-opens=java.base/java.util=ALL-UNNAMED"]) as jvm:
        added = int(jvm.ask("half grow properties"))
        found = own(pairs(mode(jvm, "jinfo", "--sysprops")))
    assert found.items() > EXHIBITED.items()
    assert {found[key] for key in found.keys() - EXHIBITED} == set(map(str, range(1, added + 1)))


@pytest.mark.parametrize("collector", [
    "Serial", "Parallel", "G1",
    *(pytest.param(name, marks=pytest.mark.jdks(since=17)) for name in ("Shenandoah", "Z"))])
def test_properties_while_they_change_and_move(jdk, collector):
    """It may refuse a bad moment, but never gives a wrong answer, and mostly gives one."""
    with exhibits.start(jdk, [f"-XX:+Use{collector}GC"]) as jvm:
        jvm.ask("treeify properties")
        assert jvm.ask("gc") == "collected"
        assert own(pairs(mode(jvm, "jinfo", "--sysprops"))) == TREEIFIED
        jvm.ask("churn properties")
        sizes, refusals = [], 0
        while len(sizes) < scaled(5) or not any(sizes):
            result = debugger.run("jinfo", "--sysprops", jvm.pid, status=None)
            found = pairs(result.stdout.split("\n", BANNER_LINES)[-1])
            churned = {key: value for key, value in found.items() if key.startswith("churn.")}
            assert all(key == f"churn.{value}" for key, value in churned.items())
            if result.returncode:
                assert re.search("being changed|collection is moving", result.stderr)
                refusals += 1
            else:
                assert own(found) == TREEIFIED
                assert set(map(int, churned.values())) == set(range(len(churned)))
                sizes.append(len(churned))
            assert refusals <= 5 and len(sizes) <= 50, (refusals, sizes)
        jvm.assert_unharmed()


def test_counters_agree_with_jcmd(live_exhibits):
    # jcmd reads these by itself, without asking the JVM.
    jcmd = [live_exhibits.jdk.tool("jcmd"), "-J-Xint", str(live_exhibits.pid), "PerfCounter.print"]
    with live_exhibits.stopped():
        theirs = subprocess.check_output(jcmd, encoding="utf-8", timeout=TIMEOUT)
        every = pairs(mode(live_exhibits, "jsnap", "--all"), "=")
    supported = pairs(mode(live_exhibits, "jsnap"), "=")
    # It makes up the sun.perfdata ones from the header.
    assert {name: re.sub(UNITS, "", value) for name, value in every.items()} == \
        dict(re.findall(r'^(?!sun.perfdata)([\w.]+)="?(.*?)"?$', theirs, re.M))
    assert supported.keys() == {name for name in every if name.startswith(("java.", "com.sun."))}
    assert every["sun.rt.javaCommand"] == "testapps.Exhibits"
    assert every["sun.os.hrt.frequency"] == "1000000000 Hz"
    assert every["java.cls.loadedClasses"].endswith(" event(s)")


@pytest.mark.parametrize("shared_files", [0, 0x8], ids=["not-dumped", "dumped"])
def test_counters_in_a_core(any_jdk, shared_files):
    """The JVM outlives gcore, and so does its file of counters, which must not be used."""
    with cores.scratch() as directory, exhibits.start(any_jdk) as jvm:
        core = cores.gcore(jvm, directory / "core", cores.WITHOUT_FILES | shared_files)
        live = mode(jvm, "jsnap", "--all")
        result = debugger.run("jsnap", "--all", *core.target, status=0 if shared_files else 1)
    assert "sun.rt.javaCommand=testapps.Exhibits\n" in live
    assert result.stdout.split("\n", BANNER_LINES)[-1] == (live if shared_files else "")
    assert shared_files or result.stderr.startswith("jhsdb-c: the counters were not dumped")
