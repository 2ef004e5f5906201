"""Variables, against values that are known by construction."""
import operator
import re

import pytest
from pytest import mark, param

from harness import cores, debugger, exhibits, stacks
from harness.apps import EXHIBITS_FLAGS, NO_SIGNING, TWO_CARRIERS
from harness.effort import scaled
from harness.waiting import wait_until

BIG = 0x1234_5678_9abc_def0
GONE = "<optimized_away>"
INLINE_CONSTRUCTOR = "-XX:CompileCommand=compileonly,java/lang/Object.<init>"
SELF = "testapps.ExhibitLocals"

# For each thread and method: the kind of its frame, and all of its variables.
SCENES = {
    ("interpreted", "interpretedKinds"): ("interpreted", {
        "this": SELF, "z": "true", "b": "-8", "c": r"'\u00e9'", "s": "-300", "i": "-70000",
        "j": str(BIG), "f": "1.5", "d": "-2.25E100", "text": '"text"', "rows": "int[][] of 3",
        "nothing": "null", "type": f'"{SELF}$Point"', "point": f"{SELF}$Point", "unused": "0"}),
    ("scopes", "interpretedScopes"): ("interpreted", {
        "choice": "1", "reused": "42", "caught": "java.lang.IllegalStateException"}),
    ("c1", "outlinedTier3"): ("C1", {
        "this": SELF, "left": "0", "big": str(BIG), "half": "0.5", "text": '"one"', "dead": GONE,
        "constant": str(-BIG), "ratio": "0.1"}),
    ("c2", "inlinedCallee"): ("inlined", {
        "left": GONE, "less": str(BIG - 1), "text": '"two"', "doubled": "6"}),
    ("c2", "outlinedTier4"): ("C2", {
        "this": SELF, "left": "0", "big": str(BIG), "half": "0.5", "less": "-1.5", "text": '"two"',
        "p": "7", "q": "8", "onStack": "9", "dead": GONE, "small": "-12", "constant": str(-BIG),
        "ratio": "0.1", "third": "0.3", "literal": '"literal"', "nothing": "null",
        "loaded": '"java.lang.String"'}),
    ("escape", "outlinedEscape"): ("C2", {
        "left": GONE, "text": GONE, "pair": ["10", str(BIG)],
        "labelled": {"x": "1", "y": str(BIG), "flag": "-2", "label": '"held"', "weight": "0.25",
                     "count": "3"}}),
    ("osr", "outlinedLoop"): ("osr", {"text": '"looping"', "sum": "5000050000", "left": "0"}),
    ("deoptimized", "outlinedSpeculation"): ("deoptimized", {
        "base": f"{SELF}$Base", "left": GONE, "big": str(BIG)}),
    ("trapped", "outlinedTrap"): ("interpreted", {"left": "0", "lost": "null?", "kept": '"kept"'}),
}


def brief(variable):
    state = variable["state"]
    if state == "eliminated":
        members = variable["members"]
        return [*map(brief, members)] if "length" in variable else by_name(members)
    if state not in ("known", "doubtful"):
        return f"<{state}>"
    if "value" in variable:
        return variable["value"] + "?" * (state == "doubtful")
    if "text" in variable:
        return f'"{variable["text"]}"'
    return variable["class"] + (f" of {variable['length']}" if "length" in variable else "")


def by_name(variables):
    return {variable.get("name", variable.get("slot")): brief(variable) for variable in variables}


def traits(frame):
    return {frame["kind"], frame.get("compiler"), *(key for key in frame if frame[key] is True)}


def frame_of(dump, thread, method, holder="ExhibitLocals"):
    return stacks.frame_named(stacks.thread_named(dump, thread), f"testapps.{holder}.{method}")


def assert_scenes(dump, jdk, agrees=operator.eq, eliminates_objects=True):
    for (thread, method), (trait, wanted) in SCENES.items():
        frame = frame_of(dump, f"locals-{thread}", method)
        # A frame in a chunk is deoptimised only as it is thawed.
        is_frozen = stacks.thread_named(dump, f"locals-{thread}")["virtual"]
        assert trait in traits(frame) or (trait == "deoptimized" and is_frozen), frame
        found = by_name(frame["locals"])
        if thread == "escape" and not eliminates_objects:
            wanted = {**wanted, "labelled": f"{SELF}$Labelled"}
        assert agrees(found, wanted), (method, found)
    either = by_name(frame_of(dump, "locals-merge", "outlinedMerge")["locals"])["either"]
    assert agrees(either, {"value": "30"} if jdk.major >= 23 else f"{SELF}$Merged")


def test_every_kind_of_frame(exhibited, jdk):
    dump = debugger.dump(exhibited, "--locals")
    # With the flags of Exhibits, JDK 8 and 9 do not inline Object's constructor.
    assert_scenes(dump, jdk, eliminates_objects=jdk.major > 9)
    for frame in (frame for thread in dump["threads"] for frame in thread["frames"]):
        assert ("locals" in frame) == (frame["kind"] in stacks.JAVA_KINDS), frame
    declared = frame_of(dump, "locals-c1", "outlinedTier3")["locals"]
    assert [(each["kind"], each["slot"], each["type"]) for each in declared] == [
        ("this", 0, SELF), ("argument", 1, "int"), ("argument", 2, "long"),
        ("argument", 4, "double"), ("argument", 6, "java.lang.String"), ("local", 7, "int"),
        ("local", 8, "long"), ("local", 10, "double")]


def test_it_only_adds_keys(dead_exhibits):
    dump = debugger.dump(dead_exhibits, "--locals")
    for thread in dump["threads"]:
        for frame in thread["frames"]:
            frame.pop("locals", None)
    assert dump == debugger.dump(dead_exhibits)


def plain(text):
    return [re.sub(r" @ 0x[0-9a-f]{16}", " @", line.strip()) for line in text.splitlines()]


def test_commands(exhibited):
    thread = stacks.thread_named(debugger.dump(exhibited, "--thread", "locals-c1"), "locals-c1")
    number = stacks.names(thread["frames"]).index(f"{SELF}.outlinedTier3")
    count = len(thread["frames"])
    first, _, innermost, chosen, beyond, word, again, native, _, other, whole = exhibits.answers(
        exhibited, "locals", "thread locals-c1", "frame", f"frame {number}", f"frame {count}",
        "frame up", "locals", "frame 0", "where locals-escape", "locals",
        "stack --locals --thread locals-c1 --thread locals-escape")
    # In a core, the signal that made it counts as a crash.
    name = re.match(r'The current thread is ("main"|".+"(?=, which crashed))', first)[1]
    assert plain(first)[1].startswith(name) and plain(first)[2].startswith("#")
    assert re.search(r"#\d+ +interpreted \S+Unsafe.park ", innermost)
    assert plain(chosen)[0].startswith('"locals-c1" #')
    assert re.match(rf"#{number} +compiled +{SELF}.outlinedTier3 ", plain(chosen)[1])
    assert plain(chosen)[2:] == [
        f"this = {SELF} @", "argument int left = 0", f"argument long big = {BIG}",
        "argument double half = 0.5", 'argument java.lang.String text = "one" @',
        "local int dead = <optimized away>", f"local long constant = {-BIG}",
        "local double ratio = 0.1"]
    assert beyond == f'Error: "locals-c1" has no frame {count}: its frames are 0 to {count - 1}\n'
    assert word == "Error: 'up' is not a frame's number; stack --locals shows them\n"
    assert again == chosen
    assert plain(native)[-1] == "<not a Java frame>"
    assert other.startswith('"locals-escape" #') and "Unsafe.park" in other
    assert chosen.split("\n", 1)[1] in whole
    assert f"local long[] pair = long[2] {{10, {BIG}}} (never allocated)" in plain(whole)


@pytest.mark.parametrize("options", [["--group"], ["--format", "folded"], ["--format", "jcmd"]])
def test_formats_without_room_are_refused(options):
    result = debugger.run("stack", "--core", "none", "--locals", *options, status=2)
    assert "--locals" in result.stderr and result.stderr.count("\n") == 1


def test_a_crash_chooses_its_thread(system_jdk):
    with cores.scratch() as directory, cores.small_jvm(system_jdk, "Crash") as jvm:
        core, _ = cores.crash_core(jvm, "jni", directory / "core")
        (answer,) = exhibits.answers(core, "locals")
    assert 'The current thread is "crasher", which crashed' in answer
    assert plain(answer)[-1] == f"argument long slot 0 = {cores.UNMAPPED}"


def launch_variables(launch, jdk, flags):
    """The size of its heap is no power of two, which changes ZGC's tables."""
    return launch(jdk, "Variables", flags=["-Xmx48m", "-XX:+UnlockExperimentalVMOptions",
                                           TWO_CARRIERS, *(NO_SIGNING if jdk.major >= 21 else []),
                                           *EXHIBITS_FLAGS, INLINE_CONSTRUCTOR, *flags])


def assert_further_scenes(dump, agrees=operator.eq):
    for thread, method, wanted in [
        ("receiver", "blockOnReceiver",
         {"this": "testapps.Variables", 1: "<unknown>", 2: '"given"', 3: "null?"}),
        ("many", "blockWithMany", {0: '"first"', 8: '"middle"', 13: '"last"',
                                   **dict.fromkeys([1, 2, 4, 6, 9, 11], "<unknown>")}),
    ]:
        frame = frame_of(dump, thread, method, "Variables")
        assert frame["kind"] == "compiled" and agrees(by_name(frame["locals"]), wanted), frame
    # Slot 10 holds a reference on only one of two paths, so no collection updates it.
    slots = frame_of(dump, "unnamed", "slots", "Variables$Unnamed")["locals"]
    assert [(each["slot"], each["type"]) for each in slots[1:]] == [
        (1, "java.lang.Runnable"), (2, "boolean"), (3, "char"), (4, "long"),
        (6, "java.lang.Object"), (7, "double"), (9, "float")]
    assert agrees(by_name(slots[2:]),
                  {2: "true", 3: "'x'", 4: "-5", 6: '"after"', 7: "3.5", 9: "0.75"})


def agrees_where_known(found, wanted):
    if isinstance(found, dict):
        return found.keys() == wanted.keys() and all(
            agrees_where_known(found[key], wanted[key]) for key in found)
    return found in (wanted, "<unknown>")


def check_runners(dump):
    """Returns what kinds of frame had all their variables known."""
    seen = set()
    for thread in dump["threads"]:
        for callee, frame in zip(thread["frames"], thread["frames"][1:]):
            method = frame.get("name", "").removeprefix("testapps.ExhibitRunners.")
            if method not in ("outlinedSpin", "outlinedMove", "interpretedMove"):
                continue
            found = by_name(frame.get("locals", []))
            found = {name: value for name, value in found.items()
                     if value[0] != "<" and value[-1] != "?"}
            at_poll = "safepoint" in callee.get("name", "").lower() and callee["kind"] == "stub"
            if "n" not in found or (method == "outlinedSpin" and not at_poll):
                continue
            n = int(found["n"])
            if method == "outlinedSpin" and found.get("trips") != str(2**63 - 1):
                continue
            first = 7 if method == "outlinedSpin" else n
            wanted = {"text": f'"n{first}"', "array": f"int[] of {first % 50}",
                      "triple": str(3 * n), "half": str(n / 2), "quarter": str(n / 4)}
            assert all(found.get(name, value) == value for name, value in wanted.items()), frame
            if {"text", "array"} <= found.keys() and len(found) >= len(frame["locals"]):
                seen.add((method, frame["kind"]))
    return seen


HEAPS = [
    param([], id="default"),
    param(["-XX:+UseShenandoahGC"], id="Shenandoah", marks=mark.jdks(since=25, until=25)),
    param(["-XX:+UseZGC"], id="Z", marks=mark.jdks(since=17)),
]


@pytest.mark.parametrize("flags", HEAPS)
def test_virtual_threads_and_constant_collections(jdk, launch, flags):
    """Frames that stand, in chunks from JDK 21 on; and frames that run, also at a poll."""
    jvm = launch_variables(launch, jdk, flags)
    # Only generational ZGC can leave a frame with a word that has two meanings.
    strict = {"agrees": agrees_where_known} if "-XX:+UseZGC" in flags and jdk.major >= 23 else {}
    for _ in range(2):
        dump = debugger.dump(jvm, "--locals", "--virtual")
        assert stacks.thread_named(dump, "locals-c2")["virtual"] == (jdk.major >= 21)
        assert_scenes(dump, jdk, **strict)
        assert_further_scenes(dump, **strict)
        jvm.ask("gc")

    jvm.ask("run")
    jvm.ask("collect-constantly")
    seen = set()

    def has_seen_all():
        for dump in debugger.dumps(jvm, "--locals", "--virtual", "--count", scaled(10),
                                   "--interval", "10ms"):
            if "deadlock_search_incomplete" not in dump:
                assert_scenes(dump, jdk, agrees_where_known)
                assert_further_scenes(dump, agrees_where_known)
            seen.update(check_runners(dump))
        return seen >= {("outlinedSpin", "compiled"), ("outlinedMove", "compiled"),
                        ("interpretedMove", "interpreted")}

    wait_until(has_seen_all, "each kind of running frame has been read")


def test_a_pc_between_safepoints_says_so(any_jdk, launch):
    jvm = launch_variables(launch, any_jdk, [])
    jvm.ask("run")

    def spinning_frame():
        top = debugger.dump(jvm, "--locals", "--thread", "spinner")["threads"][0]["frames"][0]
        return top if top.get("approximate") else None

    frame = wait_until(spinning_frame, "the spinner runs compiled code")
    assert "locals" not in frame and "safepoints" in frame["locals_unknown"]
