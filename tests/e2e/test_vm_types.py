"""The commands for the VM's own types, against values known by construction."""
import re
import subprocess

import pytest

from harness import cores, debugger, exhibits, jdk_copies, stacks, vm_structures
from harness.vm_structures import address_in, members


@pytest.fixture(scope="module")
def landmarks(dead_exhibits):
    return vm_structures.landmarks(dead_exhibits)


def test_tables(exhibited):
    types, one, pointer, fields, of_one, numbers, number, longs = exhibits.answers(
        exhibited, "type", "type u2", 'type "const Method**"', "field", "field PcDesc",
        "intConstant", "intConstant InstanceKlass::loaded", "longConstant")
    assert one == "type u2 null false true true 2\n" and one in types
    assert 'type "unsigned short" null false true true 2\n' in types
    assert "type Method Metadata false false false " in types
    assert re.fullmatch(r'type "?(const )?Method\*\*"? null false false false 8\n', pointer)
    assert of_one.startswith("field PcDesc _pc_offset int false 0 0x0\n") and of_one in fields
    assert re.search(r"^field Threads _number_of_threads int true 0 0x[0-9a-f]{16}$", fields, re.M)
    assert number == "intConstant InstanceKlass::loaded 1\n" and number in numbers
    assert re.search(r"^longConstant mark\w+::monitor_value 2$", longs, re.M)


def test_the_dump_reads_back(dead_exhibits, tmp_path):
    (dump,) = exhibits.answers(dead_exhibits, "vmstructsdump")
    assert "\nfield Klass _name Symbol* false " in dump and " true 0 0x" not in dump
    # Under other names, every line defines something anew.
    renamed = re.sub(r"\b(?!(type|field|null|true|false|const)\b)(?=[A-Za-z])", "My", dump)
    (tmp_path / "same").write_text(dump)
    (tmp_path / "renamed").write_text(renamed)
    same, again, added, both = exhibits.answers(
        dead_exhibits, f"source {tmp_path / 'same'}", "vmstructsdump",
        f"source {tmp_path / 'renamed'}", "vmstructsdump")
    assert (same, again, added) == ("", dump, "")
    assert set(both.splitlines()) == {*dump.splitlines(), *renamed.splitlines()}


def test_structures(jdk, dead_exhibits, landmarks):
    thread, native, klass, name, method = exhibits.answers(
        dead_exhibits, *(f"printas {name} {landmarks[name]}"
                         for name in ("JavaThread", "OSThread", "InstanceKlass")),
        f"symbol {landmarks['Symbol']}", f"printas ConstMethod {landmarks['ConstMethod'][2:]}")
    assert thread.startswith(f"pointer to JavaThread @ {landmarks['JavaThread']} (size = ")
    in_native = 2 if jdk.major >= 28 else 4
    assert f"JavaThreadState JavaThread::_thread_state: {in_native}\n" in thread
    assert "Oop for java/lang/Thread @ 0x" in members(thread)["_threadObj"]
    assert members(thread)["_pending_exception"] == "null"
    main = stacks.thread_named(debugger.dump(dead_exhibits), "main")
    assert members(native)["_thread_id"] == str(main["nid"])
    assert members(klass)["_name"].endswith("\n    = #java/lang/String")
    assert name == "#java/lang/String\n"
    assert members(method)["_size_of_parameters"] == "1"


def test_statics(exhibited):
    every, arguments, cache = exhibits.answers(exhibited, "printstatics", "printstatics Arguments",
                                               "printstatics StubRoutines")
    title, _, lines = arguments.partition("\n")
    assert title == "Static fields of Arguments" and lines in every
    assert every.startswith("All known static fields\n") and "** BAD" not in every
    assert members(arguments)["_java_command"].endswith('\n    = "testapps.Exhibits"')
    returns_to = address_in(members(cache)["_call_stub_return_address"], "= ")
    assert "call_stub" in debugger.findpc(exhibited, int(returns_to, 16))[0]


def test_definitions(dead_exhibits, landmarks):
    (heap,) = exhibits.answers(dead_exhibits, "findsym MaxHeapSize")
    (name,) = exhibits.answers(dead_exhibits, "field Klass")
    offset = re.search(r" _name Symbol\* false (\d+) ", name)[1]
    defined = ["type Base null false false false 8", 'type "My Klass" Base false false false 64',
               f'field "My Klass" label Symbol* false {offset} 0x0',
               f"field Base heap size_t true 0 {address_in(heap)}",
               "intConstant low -2147483648", "longConstant high 9223372036854775807"]
    *silent, structure, statics, one, fields, low, high = exhibits.answers(
        dead_exhibits, *defined, *defined, f'printas "My Klass" {landmarks["InstanceKlass"]}',
        "printstatics Base", 'type "My Klass"', 'field "My Klass"', "intConstant low",
        "longConstant high")
    assert set(silent) == {""}
    assert structure.splitlines()[1:] == [
        f"Symbol* My Klass::label: Symbol @ {landmarks['Symbol']}", "    = #java/lang/String"]
    assert statics == f"Static fields of Base\nsize_t Base::heap: {32 << 20}\n"
    assert [text.strip() for text in (one, fields, low, high)] == [defined[i] for i in (1, 2, 4, 5)]


def test_mistakes_get_one_line(any_parked):
    expected = {
        "type Nonsense": "no type is named 'Nonsense'",
        "type javathread": "did you mean JavaThread?",
        "flags maxheapsize": "Couldn't find flag: maxheapsize; did you mean MaxHeapSize?",
        "type a b": "usage: type",
        "type u2 null false true true 3": "u2 is already defined, with another size",
        "type A null maybe false false 8": "'maybe' is neither true nor false",
        "type A null false false false 1e3": "the size must be a decimal number",
        "type A A false false false 8": "A cannot be its own superclass",
        f"type {'A' * 300} null false false false 8": "a type's name has 1 to 255 bytes",
        "field Nonsense": "no type is named",
        "field Method x Nonsense false 0 0x0": "no type is named 'Nonsense'",
        "field PcDesc _pc_offset int false 4 0x0": "PcDesc::_pc_offset is already defined",
        "field Method x int true 0 0x0": "no symbol is named Method::x",
        "intConstant Nonsense": "no intConstant is named 'Nonsense'",
        "intConstant x 2147483648": "the value must be a decimal number",
        "intConstant _thread_blocked 3": "_thread_blocked is already defined, with another value",
        "longConstant _thread_blocked": "no longConstant is named",
        "printas Method": "usage: printas",
        "printas Method 0": "cannot read memory at 0x0000000000000000",
        "printas Method nowhere": "'nowhere'",
        "printstatics Nonsense": "no type is named",
        "symbol 0x8": "cannot read memory",
    }
    for (line, part), answer in zip(expected.items(), exhibits.own_answers(any_parked, *expected)):
        assert answer.startswith("jhsdb-c: ") and part in answer and answer.count("\n") == 1, line


def test_types_are_recognised_with_or_without_symbols(jdk, dead_exhibits, landmarks):
    wanted = {name: address for name, address in landmarks.items() if name != "Symbol"}
    lines = [f"inspect {address}" for address in wanted.values()]
    inside = f"inspect {int(landmarks['Method'], 16) + 8:#x}"
    *named, refusal = exhibits.answers(dead_exhibits, *lines, inside)
    for name, text in zip(wanted, named):
        assert re.match(r"Type is (\w+Heap) " if name == "CollectedHeap" else f"Type is {name} ",
                        text), name
    assert "nothing of a known type begins at" in refusal
    with cores.scratch() as directory:
        subprocess.run(["strip", "-o", directory / "libjvm.so", jdk_copies.libjvm(jdk)], check=True)
        stripped = dead_exhibits.using("--lib-path", directory)
        *unnamed, symbol = exhibits.answers(stripped, *lines, "findsym _ZTV10JavaThread")
    assert symbol == "Symbol not found\n" or jdk.major == 8  # which exports its vtables
    assert unnamed == named
