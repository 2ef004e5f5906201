"""inspect, and what findpc sees inside objects, the VM's structures and stacks."""
import re

import pytest

from harness import apps, debugger, exhibits, procfs, stacks
from harness.exhibits import answers

SPECIMEN = "testapps.ExhibitObjects$Specimen"
# As ExhibitObjects sets them, without addresses.
FIELDS = [
    "shadowed: -1", "small: -2", "shadowed: 7", "flag: true", "letter: 'x'", "medium: -300",
    "large: -9223372036854775808", "single: 1.5", "real: -1.0E10", 'text: "plain"',
    r'wide: "€ \x1b[31m\n"', "nothing: null", "self: Oop for testapps/ExhibitObjects$Specimen",
    "numbers: [I", "none: [J", "mixed: ObjArray", "big: [B"]


def members(answer):
    return [re.sub(r" @ 0x\w+$", "", line) for line in answer.splitlines()[1:]
            if not line.startswith("_")]


def target_of(answer, field):
    return int(re.search(rf"(?m)^{field}: .* @ (0x\w+)$", answer)[1], 16)


def size_of(answer):
    return int(re.search(r"\(size = (\d+)\)", answer)[1])


def check_objects(target):
    specimen, mirror = exhibits.specimen_and_mirror(target)
    fields, statics = answers(target, f"inspect {specimen:#x}", f"inspect {mirror:X}")
    assert fields.startswith(f"instance of Oop for {SPECIMEN.replace('.', '/')} @ {specimen:#018x}")
    assert members(fields) == FIELDS and target_of(fields, "self") == specimen
    assert members(statics)[:3] == ["counter: 1099511627776", 'motto: "static text"',
                                    "-- the Class object of testapps.ExhibitObjects:"]

    numbers, mixed, none, text, big = (target_of(fields, name)
                                       for name in ("numbers", "mixed", "none", "text", "big"))
    found = answers(target, *(f"inspect {each:x}" for each in (numbers, mixed, none, text)),
                    f"inspect {big:x} 299998", f"inspect {numbers + 8:x}", f"inspect {numbers:x} 3")
    assert [members(each) for each in found[:3]] == [
        ["0: 10", "1: -20", "2: 30"], ['0: "first"', "1: null", "2: ObjArray"], []]
    assert found[3].startswith('instance of "plain" @ ')
    assert members(found[4]) == ["299998: 0", "299999: 0"]
    assert found[5].endswith(f"inside the [I at {numbers:#018x}\n")
    assert found[6] == "Error: it has no element 3\n"

    inside = debugger.locations(target, *range(specimen, specimen + size_of(fields)),
                                *range(numbers, numbers + size_of(found[0])), big + 200_024)
    of_specimen, of_numbers = inside[:size_of(fields)], inside[size_of(fields):-1]
    assert {(each["object"]["class"], int(each["object"]["address"], 16))
            for each in of_specimen} == {(SPECIMEN, specimen)}
    named = [each.get("field") for each in of_specimen]
    assert len(set(named) - {None}) == len(FIELDS)
    assert [named.count(f"testapps.ExhibitObjects${name}") for name in (
        "Base.shadowed", "Base.small", "Specimen.medium", "Specimen.real")] == [4, 1, 2, 8]
    assert [each["element"] for each in of_numbers if "element" in each] == sorted([0, 1, 2] * 4)
    assert [each.get("note") for each in of_numbers].count("length") == 4
    assert inside[-1]["object"]["class"] == "byte[]" and 200_000 <= inside[-1]["element"] <= 200_012

    texts = "\n".join(debugger.findpc(target, specimen + named.index(f"{SPECIMEN}.medium"),
                                      *range(mirror, mirror + size_of(statics), 8))) + "\n"
    assert f"field {SPECIMEN}.medium = -300\n" in texts
    assert "   static field testapps.ExhibitObjects.counter = 1099511627776\n" in texts


def test_objects(exhibited):
    check_objects(exhibited)


@pytest.mark.parametrize("flags", [
    pytest.param(["-XX:+UseParallelGC", "-XX:-UseCompressedOops"], id="Parallel-wide-oops",
                 marks=pytest.mark.jdks(until=17)),
    pytest.param(apps.STILL_ZGC, id="Z", marks=pytest.mark.jdks(since=17)),
    pytest.param(["-XX:+UseCompactObjectHeaders"], id="compact-headers",
                 marks=pytest.mark.jdks(since=25)),
])
def test_objects_in_other_layouts(jdk, flags):
    with exhibits.start(jdk, flags) as jvm:
        jvm.ask("gc")
        check_objects(jvm)


def offset_in(tables, field):
    return int(re.search(rf'(?m)^field {field} (?:".*"|\S+) false (\d+)', tables)[1])


def test_findpc_inside_the_vms_structures(exhibited):
    where, tables = answers(exhibited, "where objects", "vmstructsdump")
    thread, method, klass = (int(each, 16) for each in re.search(
        r"(?s)Address: (\w+).*?parkForever\(\) @(\w+).*?@(\w+)", where).groups())
    expected = [(method, "Method _constMethod", "Method", "testapps.App.parkForever"),
                (klass, "Klass _name", "InstanceKlass", "testapps.App"),
                (thread, "JavaThread _thread_state", "JavaThread", '"objects"')]
    addresses = [start + offset_in(tables, field) + 1 for start, field, *_ in expected]
    assert [(int(each["range"]["begin"], 16), each["field"].replace("::", " "), each["name"],
             each["of"]) for each in debugger.locations(exhibited, *addresses)] == expected
    assert debugger.findpc(exhibited, addresses[0]) == [
        f"In Method@{method:#018x} + {addresses[0] - method:#x}\n   of testapps.App.parkForever\n"
        "   field Method::_constMethod\n"]


def test_findpc_inside_a_monitor(parked):
    jstack, tables = answers(parked, "jstack", "vmstructsdump")
    thread, lock = re.search(r'tid=(\w+)[^"]*?waiting to lock <(\w+)>', jstack).groups()
    monitor = procfs.read_word(
        parked.pid, int(thread, 16) + offset_in(tables, r"\w*Thread _current_pending_monitor"))
    start, inside = debugger.locations(parked, monitor,
                                       monitor + offset_in(tables, "ObjectMonitor _recursions"))
    assert start["name"] == inside["name"] == "ObjectMonitor" and inside["of"].endswith(lock)
    assert inside["field"] == "ObjectMonitor::_recursions"


def test_findpc_names_the_frame_of_a_stack_address(exhibited):
    thread = stacks.thread_named(debugger.dump(exhibited, "--thread", "objects"), "objects")
    details, = answers(exhibited, "thread objects")
    anchor = int(re.search(r"Last_Java_SP: (\w+)", details)[1], 16)
    found = debugger.locations(exhibited, *range(anchor - 4096, anchor + 3896, 8))
    assert found[0]["note"] == "below the stack pointer"
    assert found[512]["frame"]["name"].endswith("Unsafe.park")
    frames = {each["frame"]["number"]: each["frame"].get("name") for each in found
              if "frame" in each}
    assert list(frames) == sorted(frames)
    assert frames == {number: thread["frames"][number].get("name") for number in frames}
    assert set(frames.values()) >= set(stacks.names(stacks.java_frames(thread)))
