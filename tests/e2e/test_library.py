"""libjhsdb says what the program says. The client itself checks that its process is left clean."""
import os
import subprocess

import pytest

from harness import cores, crash_reports, debugger, native_tools, stacks, thread_print
from harness.paths import APPS, BUILD
from harness.waiting import TIMEOUT

# The values of the public enums, which never change.
FRAME_KINDS = "unknown interpreted compiled inlined stub native signal".split()
LOCATION_KINDS = ("unknown nmethod nmethod_data interpreter stub free_code_cache native method "
                  "klass java_thread thread_stack java_heap vm_structure").split()
SEVERITIES = {"note": "1", "suspect": "2", "problem": "3"}
BAD_INPUT, NO_TARGET, NOT_HOTSPOT = "3", "4", "6"


def ask(target, *addresses, **options):
    return run_client(target, *map(hex, addresses), **options)


def run_client(*arguments, status=0, **variables):
    result = subprocess.run([BUILD / "library-client", *arguments],
                            capture_output=True, encoding="utf-8", timeout=TIMEOUT,
                            env=debugger.environment(**variables))
    assert (result.returncode, result.stderr) == (status, "")
    return [line.split("\t") for line in result.stdout.splitlines()]


def frame_row(frame):
    return ["frame", str(FRAME_KINDS.index(frame["kind"])), frame["kind"],
            frame.get("pc", f"{0:#018x}"), frame.get("name", ""), frame.get("module", ""),
            frame.get("file", ""), str(frame.get("line", 0)), str(int("guessed" in frame)),
            str(int("approximate" in frame))]


def thread_rows(thread):
    return [["thread", str(thread["nid"]), thread["name"], thread.get("state", ""),
             thread.get("stop_detail", "")], *map(frame_row, thread["frames"])]


def location_rows(location):
    kind = location["kind"]
    name = location.get("thread", location).get("name", "")
    frames = [location] if kind == "native" else location.get("frames", [])
    shared = {key: location[key] for key in location.keys() & {"approximate"}}
    return [["location", str(LOCATION_KINDS.index(kind)), kind, name],
            *(frame_row({**frame, **shared, "pc": location["address"]}) for frame in frames)]


def rows_of_program(target, addresses=()):
    parts = [*map(thread_rows, debugger.dump(target)["threads"]),
             *map(location_rows, debugger.locations(target, *addresses))]
    return [row for rows in parts for row in rows]


def addresses_of_each_kind(jvm):
    dump = debugger.dump(jvm)
    thread = stacks.thread_named(dump, "recursion")
    pcs = {frame["kind"]: stacks.pc_of(frame) for each in dump["threads"]
           for frame in each["frames"]}
    return [*pcs.values(), pcs["compiled"] - 1, int(thread["tid"], 16), 8,
            int(jvm.ask("method-pointer")),
            native_tools.address_of(jvm.pid, "libjvm.so", "JVM_MonitorWait")]


def test_java_frames_equal_jcmd(any_parked):
    expected = thread_print.read(any_parked)["recursion"]
    rows = ask(str(any_parked.pid))
    first = rows.index(["thread", str(expected.nid), "recursion", expected.state, ""]) + 1
    last = next(i for i in range(first, len(rows)) if rows[i][0] == "thread")
    frames = [(name, f"{file}:{line}" if line != "0" else None)
              for _, _, kind, _, name, _, file, line, _, _ in rows[first:last]
              if kind in stacks.JAVA_KINDS]
    assert len(frames) > 300 and frames == expected.frames
    any_parked.assert_unharmed()


def test_live_and_core_answers_equal_the_programs(any_jdk):
    with cores.scratch() as directory, cores.small_jvm(any_jdk, "Parked") as jvm:
        addresses = addresses_of_each_kind(jvm)
        cores.freeze(jvm)
        live = ask(str(jvm.pid), *addresses)
        assert live == rows_of_program(jvm, addresses)
        assert {row[2] for row in live if row[0] == "location"} >= \
            {"nmethod", "interpreter", "stub", "native", "method", "java_thread", "unknown"}

        core = cores.kernel_core(jvm, directory / "a core")
        assert ask(core.path, *addresses) == rows_of_program(core, addresses)
        assert ask(core.path, *addresses, SYSROOT="/") == rows_of_program(core, addresses)
        (error,) = ask(core.path, status=1, SYSROOT="/no/such/root")
        assert "/no/such/root" in error[2]

        # The stacks of the last threads go, but not libjvm's data, which lies below them.
        os.truncate(core.path, core.path.stat().st_size - 200_000)
        warnings = [row[1] for row in ask(core.path) if row[0] == "warning"]
        assert any("truncated" in warning for warning in warnings)


def test_threads_may_each_use_a_target_at_once(any_jdk):
    with cores.scratch() as directory, cores.small_jvm(any_jdk, "Parked") as first, \
            cores.small_jvm(any_jdk, "Crowd", "20", "3") as second, \
            cores.small_jvm(any_jdk, "Crowd", "5", "7") as third:
        core = cores.kernel_core(third, directory / "core")
        cores.freeze(first)
        cores.freeze(second)
        assert run_client("--together", str(first.pid), core.path, str(second.pid), core.path) == \
            [row for each in (first, core, second, core) for row in rows_of_program(each)]


@pytest.mark.parametrize("target, code, words", [
    ("2147483647", NO_TARGET, "no such process"),
    ("0", NO_TARGET, "no such process"),
    ("-1", NO_TARGET, "no such process"),
    ("self", BAD_INPUT, "cannot trace itself"),
    (b"/no/such/\xff", NO_TARGET, "/no/such/\ufffd"),
    (__file__, BAD_INPUT, "not a core"),
], ids=["gone", "zero", "negative", "self", "not UTF-8", "not a core"])
def test_errors(system_jdk, target, code, words):
    (error,) = ask(target, status=1)
    assert error[:2] == ["error", code] and words in error[2]


def test_an_hs_err_file_is_refused_as_such(system_jdk, tmp_path):
    report = crash_reports.write(system_jdk, tmp_path / "hs_err.log", ["Crash"], "jni")
    (error,) = ask(report.path, status=1)
    assert error[:2] == ["error", BAD_INPUT] and "is an hs_err file" in error[2]


def test_process_that_is_not_a_jvm(system_jdk):
    with subprocess.Popen([APPS / "allow-ptrace", "cat"], stdin=subprocess.PIPE) as other:
        (error,) = ask(str(other.pid), status=1)
    assert error[1] == NOT_HOTSPOT


def test_findings_equal_the_programs(any_jdk):
    with cores.scratch() as directory, cores.small_jvm(any_jdk, "Assorted") as jvm:
        live = run_client("--findings", str(jvm.pid))
        assert ["deadlock", "3", "problem"] in [row[1:4] for row in live if row[0] == "finding"]
        assert ["names", "upgrader"] in live

        core = cores.kernel_core(jvm, directory / "core")
        expected = [["search", ""]]
        for each in debugger.dump(core)["findings"]:
            expected += [["finding", each["kind"], SEVERITIES[each["severity"]], each["severity"],
                          each["summary"], each["next"]],
                         *(["names", name] for name in each["threads"]),
                         *(["evidence", fact] for fact in each["evidence"])]
        assert run_client("--findings", core.path) == expected + rows_of_program(core)
