"""findpc on the code cache, against what the VM reports as it generates code."""
import re

import pytest

from harness import apps, debugger, procfs, vm_log
from harness.jvm import Jvm
from harness.waiting import wait_until

OUTER = "testapps.Shapes.outer"


@pytest.fixture(scope="module", params=apps.COMPILERS)
def compiler(request):
    return request.param


@pytest.fixture(scope="module")
def jvm(jdk, compiler):
    flags = [*apps.SHAPES_FLAGS, *apps.COMPILERS[compiler], *vm_log.FLAGS,
             "-XX:InitialCodeCacheSize=16m"]
    with Jvm(jdk, "Shapes", flags=flags) as jvm:
        # The agent hears of code a little late, and this method is among the last to be compiled.
        wait_until(lambda: any(chain[0][0] == "testapps.Shapes.dispatch"
                               for chain in vm_log.inline_chains(jvm).values()), "the log is whole")
        yield jvm


def first_and_last(jvm, spans):
    """Each span with the locations of its first byte and of its last."""
    addresses = [address for span in spans for address in (span.begin, span.end - 1)]
    return zip([span for span in spans for _ in range(2)], debugger.locations(jvm, *addresses))


def stubs_matching(jvm, pattern):
    found = [span for span in vm_log.stubs(jvm) if re.search(pattern, span.name)]
    assert found, f"the VM generated nothing like {pattern}"
    return found


def test_every_interpreter_codelet(jvm):
    codelets = [span for span in vm_log.codelets(jvm) if span.end > span.begin]
    assert len(codelets) > 250
    for span, location in first_and_last(jvm, codelets):
        assert (location["kind"], location["name"]) == ("interpreter", span.name)
    iadd = next(span for span in codelets if span.name == "iadd")
    assert debugger.location(jvm, iadd.begin)["bytecode"] == 96
    assert debugger.findpc(jvm, iadd.begin)[0].startswith("In interpreter codelet: iadd")


def test_all_other_generated_code_is_a_named_stub(jvm):
    spans = [span for span in vm_log.stubs(jvm)
             if span.name != "Interpreter" and span.end > span.begin]
    assert len(spans) > 100
    for span, location in zip(spans, debugger.locations(jvm, *(span.begin for span in spans))):
        assert location["kind"] == "stub" and location["name"], span


def test_stub_routines_by_name(jvm):
    routines = r"(call_stub|catch_exception|forward.exception|j\w+_arraycopy(_avx3)?)"
    # JDK 26 adds a prefix and a suffix, and 27 only a suffix.
    spans = stubs_matching(jvm, rf"^(Stub Generator )?{routines}(_stub( \(stub gen\))?)?$")
    assert len(spans) > 8
    for span, location in first_and_last(jvm, spans):
        assert location["name"].removeprefix("StubRoutines::") == span.name
    assert spans[0].name in debugger.findpc(jvm, spans[0].begin)[0]


def test_runtime_stubs_and_blobs_by_name(jvm, compiler):
    of_compiler = {"C1": ["monitorenter", "new_instance"],
                   "C2": ["complete_monitor_locking", "new_instance", "UncommonTrap"]}[compiler]
    safepoint = "Safepoint" if jvm.jdk.major < 27 else "polling_page"
    for word in ["Deoptimization", safepoint, "resolve_static_call", "ic_miss", *of_compiler]:
        for span, location in first_and_last(jvm, stubs_matching(jvm, word)):
            assert location["kind"] == "stub" and word in location["name"], span


def test_adapters(jvm):
    spans = stubs_matching(jvm, "I2C/C2I adapters")
    for span, location in zip(spans, debugger.locations(jvm, *(span.begin for span in spans))):
        assert location["kind"] == "stub" and "I2C/C2I adapters" in location["name"], span


@pytest.mark.parametrize("table", ["vtable", "itable"])
def test_dispatch_stubs(jvm, table):
    for _, location in first_and_last(jvm, stubs_matching(jvm, f"^{table} stub")):
        assert (location["kind"], location["blob"]["name"]) == ("stub", "vtable chunks")
        assert location["name"].startswith(f"{table} stub")


def test_inline_chain_at_every_recorded_pc(jvm):
    chains = {pc: chain for pc, chain in vm_log.inline_chains(jvm).items()
              if all(re.fullmatch(r"testapps\.Shapes\.\w+", name) for name, _ in chain)}
    assert any(len(chain) == 3 for chain in chains.values())
    checked = 0
    for (pc, chain), location in zip(chains.items(), debugger.locations(jvm, *chains)):
        # A record describes the instruction that ends at its pc, which may be the last one.
        if location["kind"] == "nmethod" and "part" not in location:
            assert [(frame["name"], max(frame.get("bci", 0), 0)) for frame in location["frames"]] \
                == [(name, max(bci, 0)) for name, bci in chain], hex(pc)
            checked += 1
    assert checked > 0.8 * len(chains)


def test_code_of_an_nmethod(jvm):
    sections = vm_log.nmethod_sections(jvm)
    for span, location in first_and_last(jvm, [sections["main code"], sections["stub code"]]):
        assert (location["kind"], location["name"]) == ("nmethod", OUTER)
        assert ("part" in location) == (span.name == "stub code"), location


def test_parts_of_an_nmethod_that_are_not_code(jvm):
    sections = vm_log.nmethod_sections(jvm)
    whole = sections["total in heap"]
    expected = {whole.begin: "header", whole.begin + 100: "header", whole.end - 1: None}
    # From JDK 25, relocations and most data are outside the code cache.
    for section, part in [("relocation", "relocations"), ("oops", None), ("scopes pcs", None)]:
        if whole.begin <= sections[section].begin < whole.end:
            expected[sections[section].begin] = part
    for (address, part), location, text in zip(expected.items(), debugger.locations(jvm, *expected),
                                               debugger.findpc(jvm, *expected)):
        assert (location["kind"], location["name"]) == ("nmethod_data", OUTER), hex(address)
        if part:
            assert location["part"] == part
        else:
            assert location["part"] not in ("header", "relocations")
        assert "frames" not in location
        assert "not code" in text and "testapps/Shapes.outer" in text and "-0x" not in text


def test_free_code_cache(jvm):
    used = vm_log.nmethod_sections(jvm)["main code"].begin
    committed = next(each for each in procfs.mappings(jvm.pid) if each.begin <= used < each.end)
    # The last committed byte, and the first that is only reserved.
    for location in debugger.locations(jvm, committed.end - 1, committed.end):
        assert location["kind"] == "free_code_cache"
