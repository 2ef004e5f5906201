"""Heap walks of a JVM that keeps collecting or has run out of memory, and dumps that fail."""
import os
import re
import signal
import subprocess

import pexpect
import pytest
from pytest import mark, param

from harness import apps, cores, debugger, exhibits, heaps, hprof, procfs
from harness.core_layout import CoreLayout, overwrite
from harness.effort import scaled
from harness.jvm import Jvm
from harness.privileges import needs_root
from harness.waiting import TIMEOUT, wait_until

NODES = "testapps.Bulk$Node"
COLLECTORS = [
    param("G1"),
    param("Parallel"),
    param("ConcMarkSweep", marks=mark.jdks(until=13)),
    param("Z", marks=mark.jdks(since=17)),
    param("Shenandoah", marks=mark.jdks(since=17)),
]


@pytest.mark.parametrize("collector", COLLECTORS)
def test_counts_are_exact_under_constant_collections(jdk, launch, collector):
    jvm = launch(jdk, "Bulk", "20000", "churn", flags=[f"-XX:+Use{collector}GC", "-Xmx64m"])

    for _ in range(scaled(5)):
        for text in (heaps.jmap(jvm, "--histo"), *exhibits.answers(jvm, "jhisto")):
            assert heaps.histogram(text)[NODES][0] == 10000 and "Incomplete" not in text
    jvm.assert_unharmed()


@mark.jdks(since=17)
def test_heap_that_grows_just_before_the_stop(jdk, launch):
    jvm = launch(jdk, "Bulk", "20", flags=[*apps.STILL_ZGC, "-Xms8m"])
    script = ["tcatch syscall ptrace", "run", "shell echo about to stop; read -r _", "detach"]
    with subprocess.Popen(["gdb", "-nx", "-batch", *(f"-ex={line}" for line in script), "--args",
                           *debugger.command_line("jmap", jvm.pid, "--histo")],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8",
                          env=debugger.environment()) as gdb:
        assert "about to stop\n" in iter(gdb.stdout.readline, "")
        jvm.ask("grow")
        text, _ = gdb.communicate("\n", timeout=TIMEOUT)

    assert heaps.histogram(text)["short[]"][1] > 16 << 20 and "Incomplete" not in text


def test_core_of_an_out_of_memory_error(any_jdk):
    flags = ["-XX:+UseG1GC", "-XX:+CrashOnOutOfMemoryError"]
    with cores.small_jvm(any_jdk, "Bulk", "2", flags=flags) as jvm, cores.scratch() as directory:
        core, _ = cores.crash_core(jvm, "exhaust", directory / "core", None)
        rows = heaps.histogram(heaps.jmap(core, "--histo"))
        assert next(iter(rows)) == "long[]" and rows["long[]"][1] > 20 << 20
        array = debugger.commands(core, "scanoops 0 ffffffffffffffff [J").splitlines()[1000]
        assert "Bulk.exhaust" in debugger.commands(core, f"revptrs {array.split()[0]}")

        os.truncate(core.path, CoreLayout(core.path).offset_of(int(array.split()[0], 16)))
        result = debugger.run("jmap", *core.target, "--histo", status=1)
        assert "Incomplete" in result.stdout or "Total" not in result.stdout


def test_damage_in_the_tlab_of_a_running_thread(system_jdk):
    flags = ["-XX:+UseSerialGC", "-XX:TLABSize=2m", "-XX:-ResizeTLAB"]
    with cores.scratch() as directory, \
            cores.small_jvm(system_jdk, "Bulk", "2000", flags=flags) as jvm:
        assert jvm.ask("spin-after-allocating") == "true"
        core = cores.kernel_core(jvm, directory / "core", None)
        lasts = debugger.commands(core, "scanoops 0 ffffffffffffffff testapps.Bulk$Last").split()
        assert len(lasts) == 2 * 1001
        overwrite(core.path, CoreLayout(core.path).offset_of(int(lasts[1000], 16)), bytes(16))
        assert "no valid header" in debugger.run("jmap", *core.target, "--histo", status=1).stdout


def test_last_object_may_lack_its_header_while_a_thread_is_in_the_vm(system_jdk):
    flags = ["-XX:+UseSerialGC", "-XX:-UseTLAB"]
    # Threads that wait for a class's initialisation do so in the VM.
    with cores.scratch() as directory, cores.small_jvm(system_jdk, "Deadlocks", flags=flags) as jvm:
        core = cores.kernel_core(jvm, directory / "core", None)
        objects = sorted(int(address, 16) for address in re.findall(
            r"^0x\w+", debugger.commands(core, "scanoops 0 ffffffffffffffff"), re.M))
        layout = CoreLayout(core.path)

        overwrite(core.path, layout.offset_of(objects[-1]), bytes(16))
        result = debugger.run("jmap", *core.target, "--histo")
        assert f"Total : \t{len(objects) - 1}\t" in result.stdout
        assert "its new object was missed" in result.stderr

        overwrite(core.path, layout.offset_of(objects[-20]), bytes(16))
        assert "no valid header" in debugger.run("jmap", *core.target, "--histo", status=1).stdout


@mark.jdks(since=25, until=25)
def test_zgc_reference_that_cannot_be_resolved(jdk):
    with cores.scratch() as directory, \
            cores.small_jvm(jdk, "Bulk", "2000", flags=apps.STILL_ZGC) as jvm:
        core = cores.kernel_core(jvm, directory / "core", None)
        last = debugger.commands(core, "scanoops 0 ffffffffffffffff testapps.Bulk$Last").split()[0]
        slot = int(debugger.commands(core, f"search rawheap {last}").split()[2], 16)
        layout = CoreLayout(core.path)
        of_no_colour = layout.words(slot, 1)[0] | 0xf000
        overwrite(core.path, layout.offset_of(slot), of_no_colour.to_bytes(8, "little"))
        result = debugger.run("jmap", *core.target, "--histo", status=1)
        assert "Incomplete: 1 reference could not be followed" in result.stdout


@pytest.fixture(scope="module")
def bulk(system_jdk):
    with Jvm(system_jdk, "Bulk", "3000000", flags=["-XX:+UseG1GC"]) as jvm:
        yield jvm


def test_default_names_and_no_replacing(system_jdk, launch, tmp_path):
    jvm = launch(system_jdk, "Bulk", "100")
    result = debugger.run("attach", jvm.pid, "-c", "dumpheap", "-c", "dumpheap GZ=2",
                          cwd=tmp_path)
    assert result.stdout == "heap written to heap.bin\nheap written to heap.bin.gz\n"
    assert result.stderr.startswith(f"JVM {jvm.pid} is stopped until")
    plain, packed = (hprof.read(tmp_path / name) for name in ("heap.bin", "heap.bin.gz"))
    assert plain.counts() == packed.counts() and plain.counts()["testapps/Bulk$Node"] == 50

    (tmp_path / "link").symlink_to("elsewhere")
    os.mkfifo(tmp_path / "pipe")
    for name in ("heap.bin", "link", "pipe", "no/folder"):
        result = debugger.run("attach", jvm.pid, "-c", f"dumpheap {name}", cwd=tmp_path, status=1)
        assert re.fullmatch(f"jhsdb-c: cannot write {name}: .*\n", result.stderr)
    assert (tmp_path / "heap.bin").read_bytes() == plain.data
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize("options, status", [
    ("--gz 1", 2), ("--dumpfile x", 2),
    *((f"--binaryheap --gz {level}", 1) for level in ("0", "10", "fast"))])
def test_wrong_options(bulk, options, status, tmp_path):
    result = debugger.run("jmap", bulk.pid, *options.split(), cwd=tmp_path, status=status)
    assert not result.stdout and not list(tmp_path.iterdir())


@needs_root
def test_full_disk(bulk, tmp_path):
    script = 'mount -t tmpfs -o size=8m none "$0" && cd "$0" && "$@"; echo "status $?"; ls'
    result = debugger.run("jmap", bulk.pid, "--binaryheap",
                          prefix=["unshare", "--mount", "sh", "-c", script, str(tmp_path)])
    assert result.stdout.endswith("status 1\n") and "No space left on device" in result.stderr
    result = debugger.run("jmap", bulk.pid, "--binaryheap", cwd=tmp_path, status=1,
                          prefix=["prlimit", "--fsize=5000000"])
    assert "File too large" in result.stderr and not list(tmp_path.iterdir())
    assert procfs.is_free(bulk.pid)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "killed"])
def test_interrupted_dump(bulk, tmp_path, ending):
    with debugger.start("jmap", bulk.pid, "--binaryheap", "--gz", 9, cwd=tmp_path,
                        stderr=subprocess.PIPE) as process:
        wait_until(lambda: any(procfs.sizes_of_open_files(process.pid, tmp_path)),
                   "the dump has begun")
        process.send_signal(ending)
        _, errors = process.communicate(timeout=TIMEOUT)
    assert process.returncode == -ending
    assert not list(tmp_path.iterdir())
    assert ending == signal.SIGKILL or b"interrupted" in errors
    wait_until(lambda: procfs.is_free(bulk.pid), "the JVM runs")
    assert bulk.ask("ping") == "pong"


def test_progress_on_a_terminal(bulk, tmp_path):
    command = debugger.command_line("jmap", bulk.pid, "--binaryheap", "--gz", 9)
    with pexpect.spawn(command[0], command[1:], cwd=tmp_path, timeout=TIMEOUT,
                       env=debugger.environment(TERM="xterm")) as terminal:
        terminal.expect_exact("is stopped until its heap has been read")
        terminal.expect(r"Reading the heap: \d+ of \d+ MiB")
        terminal.sendintr()
        terminal.expect(pexpect.EOF)
    assert procfs.is_free(bulk.pid)


def test_path_beyond_the_queue_in_memory_and_too_many_results(bulk):
    everywhere = "scanoops 0 ffffffffffffffff"
    last = debugger.commands(bulk, f"{everywhere} testapps.Bulk$Last").split()[0]
    path = debugger.commands(bulk, f"revptrs -c {last}")
    assert f"  ... {int(bulk.ask('length-of-first-list')) - 2} more of the same" in path
    assert "static field testapps.Bulk.LISTS" in path
    result = debugger.run("attach", bulk.pid, "-c", everywhere, status=1)
    assert "more than 1000000 results" in result.stderr and not result.stdout
