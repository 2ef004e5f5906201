"""diagnose, on JVMs whose trouble is known by construction."""
import json
import re
import shlex
import signal
import subprocess

from pytest import mark

from harness import cores, debugger, findings, procfs, snapshots
from harness.core_layout import CoreLayout
from harness.paths import APPS
from harness.pid_namespace import own_namespace
from harness.waiting import TIMEOUT, wait_until

APP = "testapps.Slowdowns"
WAITERS = [f"waiter-{i}" for i in range(8)]


def diagnose(*args, status=0):
    result = debugger.run("diagnose", *args, "--format", "json", status=status)
    (report,) = debugger.json_lines(result.stdout)
    assert all("`jhsdb-c " in each["next"] for each in findings.of(report))
    return report


def unchecked(report):
    return {each["subject"]: each["reason"] for each in report["unchecked"]}


def first_command(finding):
    return shlex.split(re.search(r"`jhsdb-c (.*?)`", finding["next"])[1])


def diagnose_during(jvm, action):
    """Acts once the first dump has been taken and judged."""
    with debugger.start("diagnose", jvm.pid, "--format", "json", "--debug", text=True,
                        stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if "triage: dump 1 " in line)
        action(process)
        return process.communicate(timeout=TIMEOUT)[0], process.returncode


def test_a_busy_jvm_is_healthy_and_says_what_was_checked(jdk, launch):
    jvm = launch(jdk, "Slowdowns", "busy")
    report = diagnose(jvm.pid, "--strict")
    assert not findings.alarms(report)
    assert {"hot threads", "native memory", "crashes"} <= {*report["checked"]}
    assert "--heap" in unchecked(report)["what fills the heap"]
    assert report["threads"]["java"] == sum(report["threads"]["states"].values()) > 4
    assert report["watched_us"] >= 2e6 and report["pause_us"] > 0


def test_the_text_of_a_healthy_jvm(system_jdk, launch):
    text = debugger.run("diagnose", launch(system_jdk, "Slowdowns", "busy").pid).stdout
    assert text.startswith("No problem found")
    labels = re.findall(r"^  (\w+)  ", text, re.M)
    assert {"Threads", "Uptime", "CPU", "Heap", "Collections", "Memory", "Limits"} <= {*labels}
    assert "\nChecked: " in text and "\nNot checked:\n" in text


@mark.parametrize("prefix", [[], debugger.WITHOUT_PERF_EVENTS], ids=["perf", "ptrace"])
def test_an_endless_loop_is_named_with_a_command_that_works(jdk, launch, prefix):
    jvm = launch(jdk, "Slowdowns", "loop")
    report = json.loads(debugger.run("diagnose", jvm.pid, "--format=json", prefix=prefix).stdout)
    (alarm,) = findings.alarms(report)
    assert (alarm["kind"], alarm["threads"]) == ("hot_thread", ["it's hot"])
    assert f"{APP}.neverConverges (Slowdowns.java:" in alarm["summary"]
    assert "neverConverges" in debugger.run(*first_command(alarm), "--duration", "0.2").stdout


def test_threads_in_one_method_are_one_finding_about_the_applications_code(jdk, launch):
    (alarm,) = findings.alarms(diagnose(launch(jdk, "Slowdowns", "regex").pid))
    assert sorted(alarm["threads"]) == [f"validator-{i}" for i in range(3)]
    assert f"{APP}.validate" in alarm["summary"] and "java.util.regex" in findings.text(alarm)


def test_a_hot_thread_ranks_above_the_threads_that_wait_for_it(jdk, launch):
    cause, symptom = findings.alarms(diagnose(launch(jdk, "Slowdowns", "hot-holder").pid))
    assert (cause["kind"], cause["threads"]) == ("hot_thread", ["holder"])
    assert (symptom["kind"], symptom["threads"]) == ("contention", ["holder", *WAITERS])


def test_stuck_is_told_from_busy(jdk, launch):
    stuck = diagnose(launch(jdk, "Slowdowns", "stuck").pid)
    (alarm,) = findings.alarms(stuck)
    assert "stuck: 0 of its 9 threads moved in 3 dumps" in findings.text(alarm)
    assert stuck["unmoved"][0]["threads"] == WAITERS
    (alarm,) = findings.alarms(diagnose(launch(jdk, "Slowdowns", "bottleneck").pid))
    assert alarm["kind"] == "contention" and "passThroughLock" in alarm["summary"]
    assert "its threads get through" in findings.text(alarm)


def test_a_waiter_that_times_out_does_not_get_through(system_jdk, launch):
    (alarm,) = findings.alarms(diagnose(launch(system_jdk, "Slowdowns", "polled").pid))
    assert "stuck: " in findings.text(alarm) and "get through" not in findings.text(alarm)


def test_a_bottleneck_is_found_although_its_lock_is_mostly_being_handed_over(system_jdk, launch):
    jvm = launch(system_jdk, "Slowdowns", "hand-over")
    (alarm,) = wait_until(lambda: [each for each in findings.alarms(diagnose(jvm.pid))
                                   if "being handed over" in findings.text(each)],
                          "the last dump finds the lock free")
    assert "handLockOver" in alarm["summary"] and "its threads get through" in findings.text(alarm)


@mark.parametrize("scene, kind, words", [
    ("unread-child", "blocked_io", "(seq) waits for the JVM to read its output"),
    ("silent-peer", "blocked_io", "8 threads are reading from 127.0.0.1:"),
    ("no-replies", "contention", "5 threads wait for the result of the CompletableFuture"),
    ("event-thread", "starved_pool", "AWT's event thread is blocked")])
def test_a_wait_that_is_a_note_at_one_instant_is_a_suspect_if_it_lasts(system_jdk, launch, scene,
                                                                       kind, words):
    jvm = launch(system_jdk, "Slowdowns", scene, flags=["-Djava.awt.headless=true"])
    wait_until(lambda: any(words in each["summary"] for each in debugger.dump(jvm)["findings"]),
               "the wait has begun")
    assert not findings.alarms(debugger.dump(jvm))
    (alarm,) = findings.alarms(diagnose(jvm.pid))
    assert alarm["kind"] == kind and words in alarm["summary"]


def test_waits_that_are_meant_to_last_raise_no_alarm(system_jdk, launch):
    pids = [launch(system_jdk, "Slowdowns", scene).pid
            for scene in ("quiet-child", "subscriber", "start-gate", "consumers", "periodic")]
    reports = debugger.json_lines(debugger.run("diagnose", *pids, "--format", "json").stdout)
    assert [findings.alarms(report) for report in reports] == [[]] * len(pids)


def test_acceptors_that_take_turns_raise_no_alarm(jdk, launch):
    report = diagnose(launch(jdk, "Slowdowns", "acceptors").pid)
    states = report["threads"]["states"]
    assert states.get("BLOCKED", 0) + states.get("WAITING", 0) >= 4 and not findings.alarms(report)


def test_a_limit_on_memory_leads_to_the_command_for_memory(system_jdk, launch):
    jvm = launch(system_jdk, "Slowdowns", "direct", flags=["-XX:MaxDirectMemorySize=20m"])
    (alarm,) = findings.alarms(diagnose(jvm.pid))
    assert first_command(alarm) == ["memory", str(jvm.pid), "--heap"]
    assert "Slowdowns.buffer" in debugger.run(*first_command(alarm)).stdout


def test_a_jvm_that_a_signal_has_stopped_is_neither_healthy_nor_stuck(system_jdk, launch):
    jvm = launch(system_jdk, "Slowdowns", "no-replies")
    wait_until(lambda: "5 threads wait for the result" in debugger.run("stack", jvm.pid).stdout,
               "the waits have begun")
    cores.freeze(jvm)
    (alarm,) = findings.alarms(diagnose(jvm.pid, "--strict", status=3))
    assert "stopped by a signal" in alarm["summary"] and f"kill -CONT {jvm.pid}" in alarm["next"]
    jvm.wait_until_stopped()


def test_a_jvm_that_waits_for_a_debugger_says_so(jdk, launch):
    agent = "-agentlib:jdwp=transport=dt_socket,server=y,address=127.0.0.1:0,suspend="
    java = [APPS / "allow-ptrace", jdk.tool("java"), "-cp", APPS / "classes", agent + "y", APP]
    free = launch(jdk, "Slowdowns", "start-gate", flags=[agent + "n,quiet=y"])
    with subprocess.Popen([*java, "busy"], stdout=subprocess.PIPE) as held:
        try:
            assert b"Listening" in held.stdout.readline()
            wait_until(lambda: "Java debugger" in
                       debugger.run("stack", held.pid, status=None).stdout, "main waits")
            result = debugger.run("diagnose", held.pid, free.pid, "--format=json")
        finally:
            held.kill()
    (alarm,), none = map(findings.alarms, debugger.json_lines(result.stdout))
    assert alarm["summary"] == '"main" waits for a Java debugger' and not none


def test_a_core_without_its_java_threads_is_not_called_healthy(system_jdk):
    with cores.small_jvm(system_jdk, "Deadlocks") as jvm, cores.scratch() as folder:
        whole = cores.kernel_core(jvm, folder / "core")
        cut = cores.copy(whole, folder / "cut", CoreLayout(whole.path).notes.end_offset)
        text = debugger.run("diagnose", *cut.target).stdout
    assert "looks healthy" not in text and "none can be read as a Java thread" in text
    assert "blocked I/O: no Java thread can be read" in text.partition("Not checked:")[2]


def test_a_stall_that_passes_is_only_a_note(system_jdk, launch):
    jvm = launch(system_jdk, "Slowdowns", "stuck")
    report = json.loads(diagnose_during(jvm, lambda _: jvm.ask("release"))[0])
    assert not findings.alarms(report)
    note = findings.one(report, "contention", "holder")
    assert note["summary"].startswith("for a moment") and first_command(note)[0] == "watch"


def test_a_jvm_that_ends_meanwhile_still_gets_its_report(system_jdk, launch):
    jvm = launch(system_jdk, "Deadlocks")
    report = json.loads(diagnose_during(jvm, lambda _: jvm.process.kill())[0])
    assert findings.about(report, "deadlock", "monitor-0", "monitor-1")
    assert "ended while it was being watched" in findings.one(report, "crash")["summary"]


def test_an_interrupt_ends_it_and_leaves_the_jvm_running(system_jdk, launch):
    jvm = launch(system_jdk, "Slowdowns", "loop")
    assert diagnose_during(jvm, lambda process: process.send_signal(signal.SIGINT)) == \
        ("", -signal.SIGINT)
    assert procfs.is_free(jvm.pid) and jvm.ask("ping") == "pong"


def test_a_deadlock_is_the_same_in_every_kind_of_target(jdk, launch, tmp_path):
    def deadlocks(*target):
        report = diagnose(*target, "--strict", status=3)
        assert findings.of(report)[0]["kind"] == "deadlock"
        return [each["threads"] for each in findings.about(report, "deadlock")], unchecked(report)

    with cores.small_jvm(jdk, "Deadlocks") as jvm:
        live, _ = deadlocks(jvm.pid)
        saved, lacks = deadlocks(*snapshots.take(jvm, tmp_path / "a snapshot").target)
        assert saved == live and "without --heap" in lacks["what fills the heap"]
        dumped, lacks = deadlocks(*cores.gcore(jvm, tmp_path / "core").target)
        assert dumped == live and "one instant" in lacks["hot threads"]


def test_the_heap_is_analysed_on_request(system_jdk, launch):
    jvm = launch(system_jdk, "Holdings", "map", "200000")
    assert not findings.about(diagnose(jvm.pid), "heap_suspect")
    report = diagnose(jvm.pid, "--heap")
    assert "static testapps.Holdings.held" in findings.alarms(report)[0]["summary"]
    assert "what fills the heap" in report["checked"]


def test_a_core_that_died_of_a_full_heap_says_what_filled_it(jdk, launch):
    jvm = launch(jdk, "Holdings", "map", "1", flags=[*cores.SMALL_FLAGS,
                                                     "-XX:+CrashOnOutOfMemoryError"])
    with cores.scratch() as folder:
        core, _ = cores.crash_core(jvm, "fill", folder / "core", None)
        first = findings.of(diagnose(*core.target))[0]
    assert first["kind"] == "out_of_memory" and "static testapps.Holdings.held" in first["summary"]
    assert first_command(first) == ["heap", "--core", str(core.path)]
    (log,) = jvm.directory.glob("hs_err_pid*")
    report = diagnose("--core", log, "--strict", status=3)
    assert findings.of(report)[0]["kind"] == "out_of_memory" and "everything else" in \
        unchecked(report)


def test_at_the_prompt_a_paused_jvm_runs_meanwhile(system_jdk, launch):
    jvm = launch(system_jdk, "Slowdowns", "loop")
    assert "SUSPECT (hot_thread)" in debugger.commands(jvm, "pause", "diagnose", "threads")


def test_a_fleet_gets_a_line_each_and_survives_a_target_that_fails(system_jdk):
    java = [APPS / "allow-ptrace", system_jdk.tool("java"), "-cp", APPS / "classes", APP]
    with own_namespace() as namespace:
        healthy, stuck = (namespace.start(*java, scene) for scene in ("busy", "stuck"))
        lines = namespace.run("diagnose", "--all").stdout.splitlines()
        result = namespace.run("diagnose", stuck, 99999, healthy, "--format=json", status=1)
    assert re.fullmatch(rf"{healthy} {APP} +no problem found", lines[0])
    assert re.match(rf"{stuck} {APP} +SUSPECT \(contention\): 8 threads wait", lines[1])
    assert [each["pid"] for each in debugger.json_lines(result.stdout)] == [stuck, healthy]
    assert len(lines) == 2 and "99999" in result.stderr
