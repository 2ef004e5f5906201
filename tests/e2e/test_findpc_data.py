"""findpc outside the code cache: native symbols, metadata, threads, stacks and the heap."""
import random

import pytest

from harness import debugger, native_tools, procfs, thread_print


@pytest.fixture(scope="module")
def threads(parked):
    return thread_print.read(parked)


@pytest.mark.parametrize("module, name, offset", [
    ("libtestapps.so", "Java_testapps_Sandwich_cross", 0),
    ("libtestapps.so", "sandwich_lower", 5),  # a static function
    ("libtestapps.so", "blocked_threads", 0),  # in .bss
    ("libjvm.so", "JVM_MonitorWait", 0x10),
    ("libjvm.so", "gHotSpotVMStructs", 0),
])
def test_native_symbol(parked, module, name, offset):
    address = native_tools.address_of(parked.pid, module, name) + offset
    location = debugger.location(parked, address)
    assert (location["kind"], location["name"], location["module"]) == ("native", name, module)
    assert int(location["offset"], 16) == offset
    mapping = native_tools.module(parked.pid, module)
    assert int(location["module_offset"], 16) == address - mapping.begin
    (text,) = debugger.findpc(parked, address)
    assert text.startswith(name) and mapping.path in text


def test_cpp_symbols_are_demangled(parked):
    libjvm = native_tools.module(parked.pid, "libjvm.so")
    symbols = native_tools.symbols(libjvm.path, "JavaCalls::")
    if not symbols:
        pytest.skip("this JDK's libjvm is stripped")
    addresses = [libjvm.begin + each.offset for each in symbols]
    for address, location in zip(addresses, debugger.locations(parked, *addresses)):
        assert location["name"] in native_tools.names_at(parked.pid, "libjvm.so", address)


def test_address_in_a_module_but_in_no_symbol_gets_no_name(parked):
    elf_header = native_tools.module(parked.pid, "libtestapps.so").begin + 16
    location = debugger.location(parked, elf_header)
    assert (location["kind"], location["module"]) == ("native", "libtestapps.so")
    assert "name" not in location


def test_method(parked):
    location = debugger.location(parked, int(parked.ask("method-pointer")))
    assert (location["kind"], location["name"], location["signature"]) == \
        ("method", "testapps.Parked.recurse", "(I)V")


def test_klass(parked):
    # Method::_constMethod, ConstMethod::_constants and ConstantPool::_pool_holder.
    address = int(parked.ask("method-pointer"))
    for offset in (8, 8, 24):
        assert debugger.location(parked, address)["kind"] != "klass"
        address = procfs.read_word(parked.pid, address + offset)
    location = debugger.location(parked, address)
    assert (location["kind"], location["name"]) == ("klass", "testapps/Parked")


def test_java_threads(parked, threads):
    expected = [thread for thread in threads.values() if thread.frames]
    locations = debugger.locations(parked, *(thread.address for thread in expected))
    assert len(expected) > 20
    assert [(each["kind"], each["thread"]["name"]) for each in locations] == \
        [("java_thread", thread.name) for thread in expected]


@pytest.mark.parametrize("name", ["sleeper", "deep-sandwich", "worker-2"])
def test_stack_of_a_java_thread(parked, threads, name):
    nid = threads[name].nid
    location = debugger.location(parked, procfs.blocked_stack_pointer(parked.pid, nid))
    assert (location["kind"], location["thread"]["name"], location["thread"]["nid"]) == \
        ("thread_stack", name, nid)


def test_stack_of_a_native_thread(parked):
    location = debugger.location(parked, procfs.blocked_stack_pointer(parked.pid, parked.pid))
    assert (location["kind"], location["thread"]["nid"], location["thread"]["java"]) == \
        ("thread_stack", parked.pid, False)


def test_java_heap(parked, threads):
    (lock,) = threads["lock-owner"].monitors
    assert debugger.location(parked, lock)["kind"] == "java_heap"


def test_addresses_that_are_nothing(parked):
    malloc_heap = next(each for each in procfs.mappings(parked.pid) if each.path == "[heap]")
    addresses = [0, 1, 0x1234, malloc_heap.end - 8, 1 << 63, (1 << 64) - 1]
    assert {each["kind"] for each in debugger.locations(parked, *addresses)} == {"unknown"}
    assert all(text.startswith("In unknown location")
               for text in debugger.findpc(parked, *addresses))


def test_any_mapped_address_is_answered_and_none_mistaken_for_a_thread(parked, threads):
    chance = random.Random(1)
    addresses = [chance.randrange(each.begin, each.end) & ~chance.choice([0, 7])
                 for each in procfs.mappings(parked.pid) for _ in range(20)]
    locations = debugger.locations(parked, *addresses)
    assert {each["kind"] for each in locations} >= \
        {"unknown", "native", "thread_stack", "java_heap", "free_code_cache"}
    assert all(each["thread"]["name"] in threads for each in locations
               if each["kind"] == "java_thread")
    parked.assert_unharmed()
