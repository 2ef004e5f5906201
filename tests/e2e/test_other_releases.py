"""Unusual releases. Those of which we have no build are imitated by mutating a copy of a JDK."""
import re
import shutil

import pytest

from harness import apps, binaries, debugger, jdk_copies, stacks, thread_print

FLAGS = [*apps.SHAPES_FLAGS, *apps.COMPILERS["C1"]]


@pytest.fixture(scope="module")
def copy(system_jdk):
    with jdk_copies.temporary(system_jdk) as copy:
        yield copy


@pytest.fixture
def mutate(system_jdk, copy):
    def mutated(*, later=False, hide=(), swap=None, rename=None):
        libjvm = jdk_copies.libjvm(copy)
        shutil.copyfile(jdk_copies.libjvm(system_jdk), libjvm)

        def replace(old, new):
            binaries.replace_bytes(libjvm, old.encode() + b"\0", new.encode() + b"\0")

        if later:
            version = system_jdk.version.encode()
            binaries.replace_bytes(libjvm, version, b"99" + version[2:])
        for name in hide:
            replace(name, "#" + name[1:])
        if swap:
            spare = "#" * len(swap[0])
            for old, new in [(swap[0], spare), (swap[1], swap[0]), (spare, swap[1])]:
                replace(old, new)
        if rename:
            replace(*rename)
        return copy

    return mutated


def stack(*target):
    result = debugger.run("stack", *target, "--format", "json")
    return result.stderr, debugger.json_lines(result.stdout)[0]


@pytest.mark.parametrize("collector", ["G1", "Z"])
def test_a_later_release_that_changes_nothing_is_read_in_full(launch, mutate, collector, tmp_path):
    jvm = launch(mutate(later=True), "Shapes", flags=[*FLAGS, f"-XX:+Use{collector}GC"])
    log = debugger.run("stack", jvm.pid, "--debug").stderr
    assert len(re.findall("JDK 99 keeps .* as we assume", log)) == 7
    thread_print.assert_stacks_agree(jvm)
    debugger.run("snapshot", jvm.pid, "-o", tmp_path / "saved")
    assert stack(jvm.pid)[0] == "" and "seem" not in stack("--core", tmp_path / "saved")[0]


@pytest.mark.parametrize("subject, change, key, still_has", [
    ("the states of threads", {"swap": ("_thread_blocked", "_thread_in_Java")}, "vm_state", "pc"),
    ("methods", {"swap": ("_code_size", "_max_stack")}, "bci", "vm_state"),
    ("interpreted frames", {"swap": ("_last_Java_fp", "_last_Java_sp")}, "bci", "vm_state"),
    ("objects", {"hide": ["UseCompressedOops"]}, "state", "bci"),
    ("monitors", {"swap": ("_object", "_header")}, "locks", "state"),
    ("the scopes of compiled code", {"swap": ("_metadata_offset", "_osr_entry_point")},
     "compiler", "bci"),
    ("the fields of classes", {"hide": ["_java_fields_count"]}, "state", "bci"),
])
def test_what_a_later_release_has_changed_is_refused(launch, mutate, subject, change, key,
                                                     still_has):
    jvm = launch(mutate(later=True, **change), "Shapes", flags=FLAGS)
    warnings, dump = stack(jvm.pid)
    assert f"JDK 99 does not seem to keep {subject} as" in warnings
    keys = {key for thread in dump["threads"] for each in [thread, *thread["frames"]]
            for key in each}
    assert key not in keys and still_has in keys
    jvm.assert_unharmed()


def test_the_heap_is_refused_if_objects_have_changed(launch, mutate):
    changed = mutate(later=True, hide=["UseCompressedOops"])
    result = debugger.run("jmap", "--histo", "--pid", launch(changed, "Parked").pid, status=1)
    assert "does not seem to keep objects" in result.stderr and "java.lang" not in result.stdout


def test_thread_states_follow_the_exported_values(launch, mutate):
    jvm = launch(mutate(swap=("_thread_blocked", "_thread_in_Java")), "Parked")
    assert stacks.thread_named(debugger.dump(jvm), "Finalizer")["vm_state"] == "_thread_in_Java"


@pytest.mark.parametrize("change, cause", [
    ({"hide": ["_thread_blocked"]}, "lack _thread_blocked: Java threads cannot"),
    ({"swap": ("markWord::monitor_value", "markWord::max_hash_bits")}, "and not 2: locks cannot")])
def test_a_constant_that_is_missing_or_unusable_is_named(launch, mutate, change, cause):
    assert cause in stack(launch(mutate(**change), "Parked").pid)[0]


def test_zgc_without_the_fields_that_jdk_13_to_16_lack(launch, mutate):
    early = mutate(hide=["_forwarding_table", "_object_alignment_shift", "_ref_count",
                         "_ZAddressOffsetMask"])
    jvm = launch(early, "Parked", flags=["-XX:+UseZGC"])
    jvm.jcmd("GC.run")  # which leaves stale references to what it has moved
    ours = debugger.run("jinfo", "--sysprops", "--pid", jvm.pid).stdout
    keys = re.findall(r"^([\w.]+)=", jvm.jcmd("VM.system_properties"), re.MULTILINE)
    assert len(keys) > 20 and all(f"{key} = " in ours for key in keys)
    thread_print.assert_stacks_agree(jvm)


def test_monitors_without_the_list_that_jdk_16_lacks(launch, system_jdk, mutate):
    def objects(jdk):
        text = debugger.run("stack", launch(jdk, "Deadlocks").pid, "--format", "jcmd").stdout
        return sorted(re.findall(r"- waiting (?:to lock|on) <0x\w+> \(a (.*)\)", text))

    expected = objects(system_jdk)
    assert expected and objects(mutate(hide=["_in_use_list"])) == expected


def test_the_nid_is_decimal_with_the_flag_that_came_in_jdk_18(launch, mutate):
    jvm = launch(mutate(rename=("ParallelGCThreads", "GCCardSizeInBytes")), "Parked")
    nid = thread_print.read(jvm)["main"].nid
    text = debugger.run("stack", jvm.pid, "--format", "jcmd").stdout
    assert re.search(rf'^"main" #1 prio=.* nid={nid} ', text, re.MULTILINE)


@pytest.mark.jdks(since=28)
def test_a_heap_with_value_classes_is_refused(jdk, launch):
    jvm = launch(jdk, "Parked", flags=["--enable-preview"])
    result = debugger.run("jmap", "--histo", "--pid", jvm.pid, status=1)
    assert "has value classes" in result.stderr and "java.lang" not in result.stdout
    thread_print.assert_stacks_agree(jvm)


@pytest.mark.jdks(since=28)
def test_the_two_classes_of_an_array_are_listed_as_one(jdk, launch):
    lines = debugger.commands(launch(jdk, "Parked"), "classes").splitlines()
    assert sum(line.startswith("[Ljava/lang/String; ") for line in lines) == 1
