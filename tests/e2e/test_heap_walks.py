"""The commands that walk the heap, on objects that are each held in one known way."""
import re
import stat

import pytest
from pytest import mark, param

from harness import apps, cores, debugger, exhibits, heaps, hprof, retained
from harness.core_layout import CoreLayout, overwrite
from harness.heaps import jmap

HEAPS = [
    param(["-XX:+UseG1GC"], id="G1"),
    param(["-XX:+UseSerialGC", "-XX:+UseCompactObjectHeaders"], id="Serial-compact-headers",
          marks=mark.jdks(since=26)),
    param(apps.STILL_ZGC, id="Z", marks=mark.jdks(since=11)),
    param(["-XX:+UseShenandoahGC"], id="Shenandoah", marks=mark.jdks(since=17, until=26)),
    param(["-XX:+UseConcMarkSweepGC", "-XX:-UseCompressedOops"], id="CMS-wide-oops",
          marks=mark.jdks(until=13)),
    param([*apps.STILL_ZGC, "-XX:+ZGenerational"], id="generational-Z",
          marks=mark.jdks(since=21, until=22)),
]

SHELF = r"of java.lang.Object\[5\] @ \w+\n  in static field testapps.Retained.shelf of class"
PATHS = {
    "InInterpreted": r'held by the frame of testapps.Retained.holdInterpreted .* in "interpreted"',
    "InCompiled": r'held by the frame of testapps.Retained.holdCompiled .* in "compiled"',
    "AsOperand": r'held by the frame of \S+holdInterpreted .* in "interpreted" \(a guess',
    "InGlobal": r"held by a JNI global reference$",
    "InLocal": r'held by a JNI local reference of "in-c"',
    "InSoft": r"in soft field java.lang.ref.Reference.referent of java.lang.ref.SoftReference",
    "InChunk": r"in a frame of jdk.internal.vm.StackChunk",
    "Twice": r"in element \[3\] " + SHELF,
    "AtEnd": r"in field testapps.Retained\$Link.next of .*\n  \.\.\. 1999 more of the same .*\n"
             r"  in static field testapps.Retained.chain of .*\n  held by a class that is never",
}


def check_counts(jvm, found):
    expected = {**retained.COUNTS, **({"InChunk": 1} if jvm.jdk.major >= 21 else {})}
    result = debugger.run("jmap", jvm.pid, "--histo")
    assert "inside the VM" not in result.stderr
    rows = heaps.histogram(result.stdout)
    assert {name: len(found[name]) for name in expected} == expected
    assert {name: rows[retained.PREFIX + name][0] for name in expected} == expected


def check_paths(jvm, found):
    names = [name for name in PATHS if name in found]
    answers = dict(zip(names, exhibits.answers(jvm, *(f"revptrs {found[name][0]:x}"
                                                      for name in names))))
    for name, answer in answers.items():
        first, rest = answer.split("Shortest path from a GC root")[1].split("\n", 2)[1:]
        assert first == f"  {retained.PREFIX}{name} @ {found[name][0]:#018x}"
        assert re.match("  " + PATHS[name], rest, re.M), answer
        assert ("there is no strong one" in answer) == (name == "InSoft")
    assert sorted(re.findall(r"^(.*) @ \w+\n  in (.*)$", answers["Twice"].split("Shortest")[0],
                             re.M)) == [
        ("ObjArray", "element [3]"),
        ("Oop for testapps/Retained$Link", "field testapps.Retained$Link.spare")]


def check_loaders(jvm):
    rows = [line.split("\t") for line in jmap(jvm, "--clstats").splitlines()[2:-2]]
    own = [(classes, parent, alive) for _, classes, _, parent, alive, kind in rows
           if kind.startswith("testapps/Retained$Loader@")]
    assert sorted(own) == [("1", "  null  ", "dead")] + [("1", "  null  ", "live")] * 2
    assert all(alive == "live" for *_, alive, kind in rows if "testapps" not in kind)


def check_synchronizers(jvm):
    def owned(text):
        blocks = re.split(r'^"', text, flags=re.M)[1:]
        return {block.split('"')[0]: sorted(
            (int(address, 16), name.replace("/", ".")) for address, name in
            re.findall(r"- <(0x\w+)>,? \(a (\S+)\)", block.partition("synchronizers:")[2]))
            for block in blocks if "synchronizers:" in block}

    own = owned(jvm.jcmd("Thread.print", "-l"))
    ours = owned(debugger.run("jstack", "--pid", jvm.pid, "--locks").stdout)
    assert len(ours["locker"]) == 3 and ours["compiled"] == []
    assert ours == owned(debugger.commands(jvm, "pstack -l"))
    assert {name: ours[name] for name in own} == own


def frame_roots(dump, name):
    (address,) = dump.instances(f"testapps/Retained${name}")
    return {dump.stack_of(root.thread)[root.detail] for root in dump.roots
            if root.object == address and root.kind == "frame"}


def check_dump(jvm, directory):
    path = directory / "our heap.gz"
    assert jmap(jvm, "--binaryheap", "--dumpfile", path, "--gz=1") == f"heap written to {path}\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    jvm.jcmd("GC.heap_dump", "-all", str(directory / "own"))
    ours, own = hprof.read(path), hprof.read(directory / "own")
    for name, count in retained.COUNTS.items():
        name = f"testapps/Retained${name}"
        assert ours.counts()[name] == own.counts()[name] == count
    assert 0.9 < len(ours.objects) / len(own.objects) < 1.1
    assert {name for name in ours.class_names.values() if "Lambda" not in name} >= \
        {name for name in own.class_names.values() if name.startswith("testapps/Retained")
         and "Lambda" not in name}

    our_class, own_class = (dump.class_named("testapps/Retained$Values") for dump in (ours, own))
    assert our_class.statics["ratio"] == own_class.statics["ratio"] == (7, -0.25)
    assert ours.expanded(our_class.statics["anchor"][1]) == \
        own.expanded(own_class.statics["anchor"][1])
    assert ours.objects[our_class.loader][0] == own.objects[own_class.loader][0]

    for name in ("InInterpreted", "InCompiled"):
        assert frame_roots(ours, name) == frame_roots(own, name) != set()
    assert frame_roots(ours, "AsOperand") == frame_roots(ours, "InInterpreted")
    if jvm.jdk.major >= 21:
        assert list(dict(frame_roots(ours, "InChunk"))) == ["testapps/Retained.holdInChunk"]
    for name, kind in (("InGlobal", "JNI global"), ("InLocal", "JNI local")):
        assert set(ours.instances(f"testapps/Retained${name}")) <= \
            {root.object for root in ours.roots if root.kind == kind}
    our_stacks, own_stacks = (
        {tuple((re.sub(r"[+/]0x\w+|(?<=\d)/\d+", "", name), max(line, 0)) for name, line in stack)
         for stack in dump.traces.values() if any("Retained.hold" in name for name, _ in stack)}
        for dump in (ours, own))
    assert our_stacks >= own_stacks and len(own_stacks) >= 4


@pytest.mark.parametrize("flags", HEAPS)
def test_every_walk(jdk, flags, tmp_path):
    with retained.start(jdk, flags) as jvm:
        found = retained.objects(jvm)
        check_counts(jvm, found)
        check_paths(jvm, found)
        check_loaders(jvm)
        check_synchronizers(jvm)
        check_dump(jvm, tmp_path)
        jvm.assert_unharmed()


@pytest.fixture(scope="module")
def scene(system_jdk):
    with retained.start(system_jdk, ["-XX:+UseParallelGC"]) as jvm:
        yield jvm, retained.objects(jvm)


def test_scanoops_by_range_and_type(scene):
    jvm, found = scene
    links = found["Link"]
    numbers, tables, by_range, by_base, by_interface, *errors = exhibits.own_answers(
        jvm, f"scanoops {retained.EVERYWHERE} double[]", f"scanoops {retained.EVERYWHERE} int[][]",
        f"scanoops {links[10]:#x} {links[20]:X} testapps/Retained$Link",
        f"scanoops {retained.EVERYWHERE} testapps.Retained$Base",
        f"scanoops {retained.EVERYWHERE} java.lang.Cloneable",
        "scanoops 0 8 no.Such", "scanoops 10 8", "scanoops 0", "revptrs 8", "revptrs -x 8")
    assert set(numbers.split()[1::2]) == {"[D"} and set(tables.split()[1::2]) == {"[[I"}
    assert by_range == "".join(f"{link:#018x} testapps/Retained$Link\n" for link in links[10:20])
    assert by_base == f"{found['Values'][0]:#018x} testapps/Retained$Values\n"
    assert "Retained$Twice\n" in by_interface and "Retained$Link" not in by_interface
    assert [error.count("\n") for error in errors] == [1] * 5
    causes = "no such type", "before the start", "usage", "no object", "usage"
    for error, cause in zip(errors, causes):
        assert cause in error


def test_search(scene):
    jvm, found = scene
    word, reference, places, last = exhibits.answers(
        jvm, "search heap 1122334455667788", f"search heap {found['Twice'][0]:x}",
        f"search rawheap {found['AtEnd'][0]:x}", f"search rawheap {299_999 << 32 | 299_998:x}")
    assert f"found in {found['Values'][0]:#018x}\n  testapps/Retained$Values, at" in word
    assert sorted(re.findall(r"^  (\S+), at", reference, re.M)) == \
        ["[Ljava/lang/Object;", "testapps/Retained$Link"]
    (place,) = re.findall(r"^found at (\w+)", places, re.M)
    assert "Retained$Link.next" in debugger.findpc(jvm, int(place, 16))[0]
    assert "299998" in debugger.findpc(jvm, int(last.split()[2], 16))[0]


def test_dead_object_and_leaked_loader(scene):
    jvm, found = scene
    dead, *loaders = exhibits.answers(
        jvm, *(f"revptrs -c {address:x}" for address in found["Dead"] + found["Loader"]))
    assert dead.endswith(f"no live references to {found['Dead'][0]:#018x}\n")
    leaked, needed = sorted((answer for answer in loaders if "never unloaded" in answer), key=len)
    assert "  in the VM's records\nOop for java/lang/Class" in needed
    assert re.findall(r"^(?:Oop for )?(\S+) @", leaked, re.M) == \
        ["java/lang/Class", "testapps/Retained$Leak", "ObjArray", "java/lang/Class"]


def test_core_gives_the_live_answers_and_counts_what_it_lacks(any_jdk):
    def everything(target):
        return (jmap(target, "--histo", "--clstats", "--finalizerinfo") +
                debugger.commands(target, f"revptrs {found['InCompiled'][0]:x}", "jstack -l"))

    with retained.start(any_jdk, ["-XX:+UseSerialGC"]) as jvm, cores.scratch() as directory:
        found = retained.objects(jvm)
        cores.freeze(jvm)
        live = everything(jvm)
        core = cores.kernel_core(jvm, directory / "core", None)
        # A core begins with the thread that took the signal.
        assert sorted(everything(core).splitlines()) == sorted(live.splitlines())

        overwrite(core.path, CoreLayout(core.path).offset_of(found["Link"][1000]), b"\xff" * 16)
        for options in (["--histo"], ["--binaryheap", "--dumpfile", directory / "heap"]):
            result = debugger.run("jmap", *core.target, *options, status=1)
            skipped, total = map(int, re.search(r"^Incomplete: (\d+) of the heap's (\d+) bytes",
                                                result.stdout, re.M).groups())
            assert 1000 * 16 <= skipped < total and "incomplete" in result.stderr
        assert hprof.read(directory / "heap").counts()["testapps/Retained$Link"] == 1000
        for command in ["heap"], ["memory", "--heap"]:
            saved = directory / f"{command[0]}.txt"
            assert not debugger.run(*command, *core.target, "-o", saved, status=1).stdout
            assert re.search(r"^Incomplete: \d+ of the heap's", saved.read_text(), re.M)
        assert "    - Unknown\n" in debugger.run("jstack", *core.target, "--locks", status=1).stdout
