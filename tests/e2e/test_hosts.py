"""On old kernels and in sandboxes, a user without capabilities gets the same answers."""
import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from harness import containers, cores, debugger, perf_maps, procfs, stacks
from harness.binaries import tool
from harness.containers import ContainedJvm, Root
from harness.debugger import refusing
from harness.jvm import Jvm
from harness.paths import BUILD
from harness.privileges import BOUND_BY_MODES, WITHOUT_CAPABILITIES, needs_root
from harness.waiting import wait_until
from harness.watches import frames_in

AFTER_4_18 = ["openat2", "clone3", "faccessat2", "close_range", "pidfd_open"]
AFTER_3_10 = [*AFTER_4_18, "statx", "memfd_create", "renameat2", "getrandom", "rseq",
              "sched_getattr", "sched_setattr", "perf_event_open"]
HOSTS = {
    "linux-3.10": refusing("ENOSYS", *AFTER_3_10),
    "linux-4.18": refusing("ENOSYS", *AFTER_4_18),
    "sandbox": refusing("EPERM", "process_vm_readv", "openat2", "faccessat2", "statx",
                        "perf_event_open"),
}
WITHOUT_VM_READ = refusing("EPERM", "process_vm_readv")


@pytest.fixture(scope="module")
def jvm(any_jdk):
    with Jvm(any_jdk, "Parked", launcher=[*WITHOUT_CAPABILITIES, any_jdk.tool("java")]) as jvm:
        yield jvm


@pytest.fixture(params=HOSTS)
def host(request):
    return [*WITHOUT_CAPABILITIES, *HOSTS[request.param]]


def answer(prefix, *args):
    result = debugger.run(*args, "--format", "json", prefix=prefix)
    assert "warning" not in result.stderr
    return json.loads(result.stdout)


def with_files_replaced(replacements):
    """A command prefix. Each path in /proc then shows the other file, to that command alone."""
    mounts = [shlex.join(["mount", "--no-canonicalize", "--bind", str(source), str(path)])
              for path, source in replacements.items()]
    return ["unshare", "--mount", "sh", "-c", " && ".join([*mounts, 'exec "$@"']), "sh"]


def frames_of(dump):
    return {thread["nid"]: thread["frames"] for thread in dump["threads"]}


def test_stacks_live_and_from_a_snapshot_with_a_sysroot(jvm, host, tmp_path):
    with jvm.stopped():
        expected = frames_of(debugger.dump(jvm))
        assert frames_of(answer(host, "stack", jvm.pid)) == expected
        debugger.run("snapshot", jvm.pid, "-o", tmp_path / "saved", prefix=host)
    saved = answer(host, "stack", "--core", tmp_path / "saved", "--sysroot", "/")
    assert frames_of(saved) == expected


def test_the_pipe_that_a_thread_reads(jvm, host):
    io = wait_until(lambda: stacks.thread_named(answer(host, "stack", jvm.pid), "main").get("io"),
                    "the main thread reads its input")
    assert (io["type"], io["path"]) == ("pipe", os.readlink(f"/proc/{jvm.pid}/fd/0"))


def test_the_heap(jvm, host):
    def histogram(prefix):
        text = debugger.run("jmap", "--histo", "--pid", jvm.pid, prefix=prefix).stdout
        return [line for line in text.split("\n") if re.match(r"\d+:|Total", line)]

    with jvm.stopped():
        assert histogram(host) == histogram([]) != []
    assert "reachable objects" in debugger.run("heap", jvm.pid, prefix=host).stdout


def test_memory_diagnose_and_sample(jvm, host):
    assert "Java heap" in debugger.run("memory", jvm.pid, prefix=host).stdout
    report = debugger.run("diagnose", jvm.pid, prefix=host).stdout
    assert "No problem found" in report
    assert "testapps.Parked.main" in debugger.run(
        "sample", jvm.pid, "--mode", "wall", "--duration", "0.2", "--format", "folded",
        prefix=host).stdout
    jvm.assert_unharmed()


def test_watch_saves_an_incident(jvm, host, tmp_path):
    result = debugger.run("watch", jvm.pid, "--when", "blocked>=1", "--count", "1", "-o", tmp_path,
                          "--format", "json", prefix=host, status=None)
    (event,) = debugger.json_lines(result.stdout)
    assert "testapps.Parked.main" in frames_in(event, "main")


def test_perfmap_and_appending(jvm, host, tmp_path):
    with perf_maps.usual_path(jvm.pid) as path:
        debugger.run("perfmap", jvm.pid, prefix=host)
        assert "Interpreter" in {entry.name for entry in perf_maps.parse(path.read_text())}
    log = tmp_path / "log"
    log.write_text("before\n")
    debugger.run("attach", jvm.pid, "-c", f"threads >> {log}", prefix=host)
    assert log.read_text().startswith("before\n") and " main\n" in log.read_text()


def test_a_core_with_a_sysroot(any_jdk):
    with cores.scratch() as folder, cores.small_jvm(any_jdk, "Parked") as jvm:
        core = cores.kernel_core(jvm, folder / "core")
        assert answer(HOSTS["linux-3.10"], "stack", *core.target, "--sysroot", "/") == \
            debugger.dump(core)


def test_the_library_without_process_vm_readv(jvm):
    def frames(*prefix):
        rows = tool(*prefix, BUILD / "library-client", jvm.pid).split("\n")
        return [row for row in rows if row.startswith("frame")]

    with jvm.stopped():
        assert frames(*WITHOUT_CAPABILITIES, *WITHOUT_VM_READ) == frames() != []


def test_reserved_memory_stays_unreadable_without_process_vm_readv(jvm):
    maps = Path(f"/proc/{jvm.pid}/maps").read_text()
    edge = re.search(r"-(\w+) rw-p .*\n\1-\w+ ---p ", maps)[1]

    def words(prefix):
        result = debugger.run("attach", jvm.pid, "-c", f"mem {int(edge, 16) - 16:#x}/4",
                              prefix=prefix, status=None)
        return result.returncode, result.stdout, result.stderr

    with jvm.stopped():
        assert words(WITHOUT_VM_READ) == words([])


@pytest.mark.parametrize("error", ["EPERM", "ENOSYS"])
def test_a_sandbox_that_refuses_ptrace_is_blamed(jvm, error):
    result = debugger.run("stack", jvm.pid, status=1,
                          env=debugger.environment(LSAN_OPTIONS="detect_leaks=0"),  # it uses ptrace
                          prefix=[*WITHOUT_CAPABILITIES, *refusing(error, "ptrace")])
    assert "seccomp filter refuses ptrace" in result.stderr


@pytest.mark.parametrize("command", ["stack", "diagnose"])
def test_a_sandbox_that_refuses_clone3_is_blamed(jvm, command):
    result = debugger.run(command, jvm.pid, prefix=refusing("EPERM", "clone3"), status=1)
    assert "may refuse clone3" in result.stderr


@pytest.fixture(scope="module")
def contained(system_jdk):
    with Root(system_jdk) as root, ContainedJvm(root, "Parked") as jvm:
        yield jvm


@needs_root
def test_both_ways_of_reading_are_named_if_both_fail(contained):
    result = debugger.run("stack", contained.pid, prefix=[*BOUND_BY_MODES, *WITHOUT_VM_READ],
                          status=1)
    assert "refuses process_vm_readv" in result.stderr and "CAP_DAC_OVERRIDE" in result.stderr
    assert f"/proc/{contained.pid}/mem cannot be opened (Permission denied)" in result.stderr


@needs_root
def test_another_user_reads_its_own_container(contained, host):
    with cores.scratch() as folder:
        folder.chmod(0o755)
        filtering, error, calls = host[len(WITHOUT_CAPABILITIES):]
        dump = json.loads(tool(*containers.AS_NOBODY, shutil.copy(filtering, folder), error, calls,
                               shutil.copy(BUILD / "jhsdb-c", folder), "stack", contained.pid,
                               "--format", "json"))
    stacks.assert_complete(stacks.thread_named(dump, "sandwich"))
    assert "JavaCalls::call_helper" in json.dumps(dump)  # a name that only the file has


@needs_root
def test_a_containers_thread_ids_before_linux_4_1(contained, tmp_path):
    pid, replacements = contained.pid, {}
    ids = containers.ids_in_namespace(pid)
    for tid in procfs.thread_ids(pid):
        status, copy = Path(f"/proc/{pid}/task/{tid}/status"), tmp_path / str(tid)
        copy.write_text(re.sub(r"(?m)^NS.*\n", "", status.read_text()))
        replacements[status] = copy
    dump = answer(with_files_replaced(replacements), "stack", pid)
    found = {thread["nid"]: thread.get("ns_nid") for thread in dump["threads"]}
    assert all(found[tid] == ids[tid] for tid in found.keys() & ids.keys()) and len(found) > 20
