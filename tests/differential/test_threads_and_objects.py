"""Threads, stacks, memory and objects.

The differences that are meant:
- No line ends with a blank, and detail goes on following lines.
- A hidden class has the name that Java gives it, with a slash before its address, not a plus.
- The locks of one frame are in jcmd's order, the innermost first.
- Compiler and service threads are listed, and a thread that crashed comes first.
- `where` leaves out the class's modifiers, [synthetic] and the receiver, which `locals` shows.
- A thread's Java frames end at their caller's own sp, before the interpreter extended it.
- A codelet includes its header.
- `inspect` keeps the sign of a byte or a short, and escapes control characters.
JDK 17 also has a hexadecimal nid, always lists ownable synchronizers in clhsdb,
and names no class in `where`.
"""
import re

import pytest

from harness import debugger, exhibits, stacks


@pytest.fixture(scope="module")
def subjects(twins):
    specimen, mirror = exhibits.specimen_and_mirror(twins.core)
    fields, where = twins.our_answers(f"inspect {specimen:x}", "where objects")
    found = dict(re.findall(r"(?m)^(\w+): .* @ (0x\w+)$", fields))
    found["thread"], found["method"], found["pc"] = re.search(
        r"(?s)Address: (\w+).*?parkForever\(\) @(\w+).*?pc = (\w+)", where).groups()
    nid = stacks.thread_named(debugger.dump(twins.core), "objects")["nid"]
    return {**found, "specimen": hex(specimen), "mirror": hex(mirror), "nid": nid}


OBJECTS = [f"inspect {{{name}}}" for name in ("specimen", "text", "numbers", "mixed", "none")]
ALIKE = ["examine {method}/7", "examine {thread}", "mem {method}/4", "findpc {method}",
         "whatis {method}", "echo", "versioncheck", "findsym no_such_symbol"]
OTHERS = ["inspect {mirror}", "jstack -v", "where {nid}", "thread {nid}", "threads",
          "findpc {thread}", "findpc {pc}", "findsym JVM_MonitorWait", "mem -v {method}/4",
          "history"]


@pytest.fixture(scope="module")
def compared(twins, subjects):
    patterns = OBJECTS + ALIKE + OTHERS
    found = twins.compare(*(each.format(**subjects) for each in patterns))
    return {pattern: (re.sub(r"(?m)(?<=\S) +$", "", real) if pattern not in OBJECTS else real, ours)
            for pattern, (real, ours) in zip(patterns, found.values(), strict=True)}


@pytest.mark.parametrize("command", ALIKE + ["history"])
def test_the_same_text(compared, command):
    real, ours = compared[command]
    assert ours == real != ""


@pytest.mark.parametrize("command", OBJECTS)
def test_inspect(compared, command):
    real, ours = compared[command]
    real = real.replace("small: 254", "small: -2").replace("medium: 65236", "medium: -300")
    assert ours == real.replace("\x1b[31m\n", r"\x1b[31m\n")


def test_inspect_of_a_class_goes_on_to_its_own_fields(compared):
    real, ours = compared["inspect {mirror}"]
    assert ours.startswith(real + "-- the Class object of ")


def with_sorted_locks(text):
    return re.sub(r"(?m)(^\t- .*\n)+", lambda locks: "".join(sorted(locks[0].splitlines(True))),
                  text)


def by_thread(jstack):
    jstack = re.sub(r"(Lambda[$\d]*)\+0x", r"\1/0x", jstack)
    jstack = re.sub(r"(?<=nid=)0x\w+", lambda nid: str(int(nid[0], 16)), jstack)
    jstack = re.sub(r"Locked ownable synchronizers:\n(?:.+\n)+", "", with_sorted_locks(jstack))
    return {each.split('"')[0]: each.rstrip("\n") for each in jstack.split('\n"')[1:]}


def assert_same_stacks(real, ours):
    assert ours.split('\n"')[0] == real.split('\n"')[0]
    real, ours = by_thread(real), by_thread(ours)
    assert len(real) > 5 and {name: ours[name] for name in real} == real


def test_jstack(compared):
    assert_same_stacks(*compared["jstack -v"])


def test_where(compared, jdk):
    real, ours = map(with_sorted_locks, compared["where {nid}"])
    real = re.sub(r"\[synthetic\] |, oop = \w+", "", real)
    real = re.sub(r"(?<= of )(public |final )+", "", real)
    if jdk.major < 25:
        ours = re.sub(r" of class \S+ @\w+", "", ours)
    assert ours == real and "\n\t- locked <" in real


def by_nid(threads):
    """Each thread's text without the end of its Java frames, and that end."""
    end = r"(?<= \.\. )0x\w+"
    return {re.search(r"Thread id: (\d+)", each)[1]:
            (re.sub(end, "", each), sum(int(found, 16) for found in re.findall(end, each)))
            for each in threads.split("...\n") if each}


@pytest.mark.parametrize("command", ["thread {nid}", "threads"])
def test_threads(compared, command):
    real, ours = map(by_nid, compared[command])
    assert ours.keys() == real.keys() != set()
    for nid, (text, end) in real.items():
        assert ours[nid][0] == text
        assert ours[nid][1] - end in range(0, 0x40, 8)


@pytest.mark.parametrize("command", ["findpc {thread}", "findsym JVM_MonitorWait"])
def test_detail_goes_on_following_lines(compared, command):
    real, ours = compared[command]
    assert ours.splitlines()[0] == real.splitlines()[0]


def test_findpc_begins_with_jhsdbs_answer(twins):
    """For all that threads, methods and classes point to, but stacks, codelets and the launcher."""
    if twins.jdk.major < 25:
        pytest.skip("the answers are JDK 25's")
    stacks_text, classes, profiles = twins.our_answers("pstack -v", "classes", "printmdo -a")
    starts = [*re.findall(r"(?:tid=|Method\*:)(0x\w+)", stacks_text)[:40],
              *re.findall(r"@(0x\w+)", classes)[::40], *re.findall(r"Data (0x\w+)", profiles)]
    words = "".join(twins.our_answers(*(f"examine {start}/80" for start in starts)))
    addresses = set(re.findall(r"0x(?!0{11})[0-9a-f]{16}", stacks_text + words))
    found = twins.compare(*(f"findpc {each}" for each in sorted(addresses))).values()
    for real, ours in found:
        assert ours.startswith(real) or re.search("In java stack|codelet|bin/java", real)
    for kind in ["In G1 heap|generation", "In TLAB", "ConstantPool for", "MethodData for",
                 "type CompilerThread", "ObjArrayKlass", "In unknown location", "In code in Stub"]:
        assert any(re.search(kind, real) for real, _ in found), kind


def test_codelet(compared):
    real, ours = (re.match(r"(.*) \[(\w+), (\w+)\)  \d+ bytes\n", each)
                  for each in compared["findpc {pc}"])
    assert ours.group(1, 3) == real.group(1, 3)
    assert int(real[2], 16) - int(ours[2], 16) in (16, 24, 32)


def test_words_are_named_where_jhsdb_names_them(compared):
    """In our own words, since jhsdb's depend on its release."""
    real, ours = (re.findall(r"(?m)^(0x\w+: 0x\w+) ?(.*)", each)
                  for each in compared["mem -v {method}/4"])
    assert [word for word, _ in ours] == [word for word, _ in real] and len(real) == 4
    assert ours[0] == real[0]
    assert all(our_name for (_, our_name), (_, name) in zip(ours, real) if name)


def test_jstack_mode(twins):
    assert_same_stacks(*twins.compare_mode("jstack"))


def java_frames(text):
    threads = re.split(r"-+ (\d+) -+\n", re.sub(r"(Lambda[$\d]*)\+0x", r"\1/0x", text))[1:]
    return {nid: re.findall(r"\* (\S+)\(.* bci:(\d+)( line:\d+)?( Method\*:\w+)?", body)
            for nid, body in zip(threads[::2], threads[1::2])}


def test_mixed_stacks_have_every_thread_and_java_frame(twins):
    """jhsdb loses its way in native code, and may reach no Java frame at all."""
    commands = twins.compare("pstack -v") if twins.jdk.major >= 25 else {}  # 17 walks the heap
    for texts in (*commands.values(), twins.compare_mode("jstack", "--mixed")):
        real, ours = map(java_frames, texts)
        assert ours.keys() == real.keys() and any(ours.values())
        assert all(set(real[nid]) <= set(ours[nid]) for nid in real)
