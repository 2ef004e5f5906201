"""The VM's types, flags, properties and counters."""
import re

import pytest

from harness import cores, exhibits, vm_structures

LISTS = ["type", "field", "intConstant", "longConstant", "vmstructsdump", "printstatics"]
SINGLES = ["type JavaThread", 'type "unsigned int"', "type Method**", "field Method",
           "intConstant _thread_blocked", "longConstant markWord::hash_mask",
           "printstatics Threads", "flags MaxHeapSize", "flags UseG1GC"]
DEFINITIONS = ["type Pair Metadata false false false 16", "type Pair",
               "field Pair second Method* false 8 0x0", "field Pair",
               "intConstant mine -5", "intConstant mine", "longConstant mine 7",
               "longConstant mine"]
SETTINGS = ["flags", "flags -nd", "sysprops"]


@pytest.fixture(scope="module")
def structures(twins):
    found = vm_structures.landmarks(twins.core)
    # jhsdb needs a vtable to recognise a type.
    plain = ("ConstMethod", "ConstantPoolCache", "OSThread", "Symbol")
    return [f"symbol {found['Symbol']}", *(f"printas {name} {at}" for name, at in found.items()),
            *(f"inspect {at}" for name, at in found.items() if name not in plain)]


@pytest.fixture(scope="module")
def answers(twins, structures):
    return twins.compare(*LISTS, *SETTINGS, *SINGLES, *structures, *DEFINITIONS)


def as_jhsdb_has_it(ours):
    """Without our improvements."""
    ours = re.sub(r"^    = .*\n", "", ours, flags=re.M)  # the value, where jhsdb gives a place
    # It prints every integer as a Java long.
    ours = re.sub(r"(?<=: )\d{19,}$", lambda m: str((int(m[0]) + 2**63) % 2**64 - 2**63), ours,
                  flags=re.M)
    return ours.replace(r"\n", "\n").replace(r"\x1b", "\x1b")  # it does not escape controls


def sorted_lines(text):
    """jhsdb's order is that of a hash table."""
    return sorted(text.split("\n"))


@pytest.mark.parametrize("line", [*LISTS, "sysprops"])
def test_lists(answers, line):
    real, ours = answers[line]
    assert sorted_lines(as_jhsdb_has_it(ours)) == sorted_lines(real) and real.count("\n") > 10


def test_all_else_in_order(answers):
    for line, (real, ours) in answers.items():
        if not real and line.startswith("inspect"):
            # In JDK 25 a blob has no vtable, and jhsdb says nothing.
            assert re.match("Type is (BufferBlob|nmethod) ", ours), line
        elif line not in (*LISTS, "sysprops"):
            assert as_jhsdb_has_it(ours) == real, line


@pytest.mark.parametrize("words", ["jinfo", "jinfo --sysprops"])
def test_modes_with_properties(twins, words):
    real, ours = twins.compare_mode(*words.split())
    ours = as_jhsdb_has_it(ours)
    assert sorted_lines(ours) == sorted_lines(real)
    assert ours.partition("VM Flags:")[1:] == real.partition("VM Flags:")[1:]


@pytest.mark.parametrize("words", ["jinfo --flags", "jsnap", "jsnap --all"])
def test_other_modes(twins, words):
    real, ours = twins.compare_mode(*words.split())
    assert as_jhsdb_has_it(ours) == real


def test_only_we_read_a_bin_that_has_become_a_tree(jdk):
    with cores.scratch() as directory, exhibits.start(jdk) as jvm:
        count = int(jvm.ask("treeify properties"))
        twins = exhibits.Twins(jdk, cores.kernel_core(jvm, directory / "core", None))
        real, ours = twins.compare_mode("jinfo", "--sysprops")
    assert "NullPointerException" in real and ours.count("\nexhibit.tree.") == count
