"""The command line: options, formats, scripts, batches and what a user may get wrong."""
import fcntl
import re
import select
import signal
import subprocess

import pytest

from harness import debugger, procfs
from harness.debugger import json_lines, run
from harness.jvm import Jvm
from harness.stacks import frame_named, pc_of, thread_named
from harness.waiting import TIMEOUT, wait_until

ABSENT_PID = 2**22 + 1  # above the kernel's limit
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
         "bufsize": 0}
CONTROL_CHARACTER = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")

# The threads of Controls.java, and how each is printed.
PRINTED_NAMES = {
    "title \x1b]0;owned\x07": r"title \x1b]0;owned\x07",
    "c1 \x9b31m del \x7f": r"c1 \u009b31m del \x7f",
    "bidi \u202etxt.exe\u2066": r"bidi \u202etxt.exe\u2066",
    "return\rseparator\u2028": r"return\rseparator\u2028",
    "emoji \U0001F680": "emoji \U0001F680",
    "lone \ufffd surrogate": "lone \ufffd surrogate",
    "percent %s%n": "percent %s%n",
    "it's \"quoted\"": "it's \"quoted\"",
}


@pytest.fixture(scope="module")
def controls(any_jdk):
    with Jvm(any_jdk, "Controls") as jvm:
        yield jvm


@pytest.fixture(scope="module")
def damaged(any_jdk):
    """A Parked whose thread "parker", which never wakes, has lost its return addresses."""
    with Jvm(any_jdk, "Parked") as jvm:
        nid = thread_named(debugger.dump(jvm), "parker")["nid"]
        wait_until(lambda: procfs.task(jvm.pid, nid).state == "S", "the thread is parked again")
        with open(f"/proc/{jvm.pid}/mem", "r+b", buffering=0) as memory:
            memory.seek(procfs.blocked_stack_pointer(jvm.pid, nid))
            memory.write((0x1234).to_bytes(8, "little") * 64)
        yield jvm
        jvm.process.kill()
        jvm.process.wait()


def only_error(result):
    (line,) = result.stderr.splitlines()
    assert line.startswith("jhsdb-c: ")
    return line


def read_until(stream, expected):
    received = b""
    while expected not in received:
        assert select.select([stream], [], [], TIMEOUT)[0], received
        chunk = stream.read(65536)
        assert chunk, received
        received += chunk
    return received


def folded_counts(text):
    pairs = [line.rsplit(" ", 1) for line in text.splitlines()]
    counts = {stack: int(count) for stack, count in pairs}
    assert len(counts) == len(pairs), "a stack is listed twice"
    return counts


def test_version():
    assert run("--version").stdout == "jhsdb-c 0.1.0\n"


@pytest.mark.parametrize("arguments, complaint", [
    ("", "no command"),
    ("stak {}", "unknown command 'stak'"),
    ("stack", "no target"),
    ("stack abc", "'abc' is not a process id"),
    ("stack 0", "'0' is not a process id"),
    ("stack 4294967297", "is not a process id"),
    ("stack {} --bogus", "no option --bogus"),
    ("stack {} -x", "no option -x"),
    ("stack {} --group -thread main", "no option -t;"),
    ("stack {} --verbose=1", "no option --verbose=1;"),
    ("stack {} --format", "--format needs a value"),
    ("stack {} --format xml", "text|json|folded|jcmd, not 'xml'"),
    ("stack {} --unwinder gdb", "libdw|libunwind"),
    ("stack {} --count 0", "'0' is not a count"),
    ("stack {} --count -1", "'-1' is not a count"),
    ("stack {} --interval 1s", "needs --count"),
    ("stack {} --count 2 --interval 5parsecs", "not a duration"),
    ("stack {} --count 2 --interval nan", "not a duration"),
    ("stack {} --count 2 --interval -1", "not a duration"),
    ("findpc", "no target"),
    ("findpc {}", "no address"),
    ("findpc {} 0x10 --format folded", "text|json, not 'folded'"),
    ("findpc --pid {} --pid 1 0x10", "only one target"),
    *((f"findpc {{}} 0x10 {address}", f"'{address}' is not an address")
      for address in ["0x", "xyz", "0x12g", "0x0x10", "+10", "0x10000000000000000"]),
    ("attach", "no target"),
    ("attach {} threads", "a command goes after -c"),
    ("list 1", "unexpected argument '1'"),
])
def test_wrong_usage_is_caught_before_the_target_is_looked_for(arguments, complaint):
    result = run(*arguments.format(ABSENT_PID).split(), status=2)
    assert complaint in only_error(result)
    assert result.stdout == ""


def test_text_shows_each_frame_of_the_json(any_parked):
    with any_parked.stopped():
        thread = thread_named(debugger.dump(any_parked), "sandwich")
        text = run("stack", f"--pid={any_parked.pid}", "--thread=sandwich", "-v").stdout
    title, _, heading, *lines = text.rstrip("\n").split("\n")
    assert title.startswith(f"JVM {any_parked.pid} ({any_parked.jdk.version}")
    assert heading.startswith(f'"sandwich" #{thread["java_id"]} daemon nid={thread["nid"]} ')
    assert heading.endswith(" RUNNABLE")
    assert [line.split()[:2] for line in lines] == [[f["pc"], f["kind"]] for f in thread["frames"]]
    for line, frame in zip(lines, thread["frames"]):
        assert frame.get("name", frame.get("module")) in line
        assert "line" not in frame or f"({frame['file']}:{frame['line']})" in line
        assert "bci" not in frame or f" bci={frame['bci']}" in line


def test_json_leaves_out_what_is_unknown(any_parked):
    text = run("stack", any_parked.pid, "--format", "json").stdout
    (dump,) = json_lines(text)
    assert ":null" not in text
    assert (dump["schema"], dump["pid"]) == (1, any_parked.pid)
    assert set(thread_named(dump, "VM Thread")) == {
        "name", "nid", "cpu_us", "java", "virtual", "complete", "stop_reason", "frames"}
    native_method = frame_named(thread_named(dump, "in-native"), "testapps.Native.blockIf")
    assert not {"line", "bci"} & set(native_method)


def test_a_thread_is_selected_by_any_of_its_ids(any_parked):
    thread = thread_named(debugger.dump(any_parked), "sleeper")
    for selector in thread["nid"], hex(thread["nid"]), f"#{thread['java_id']}", thread["tid"]:
        (selected,) = debugger.dump(any_parked, "--thread", selector)["threads"]
        assert selected["name"] == "sleeper"


def test_a_missing_thread_does_not_lose_the_others(any_parked):
    result = run("stack", any_parked.pid, "--format=json", "--thread=VM Thread", "--thread=nobody",
                 "--thread=waiter", status=1)
    (dump,) = json_lines(result.stdout)
    assert [thread["name"] for thread in dump["threads"]] == ["waiter", "VM Thread"]
    assert "'nobody'" in only_error(result)


def test_a_failing_pid_does_not_lose_the_others(any_parked, controls):
    result = run("stack", any_parked.pid, ABSENT_PID, "--pid", controls.pid, "--format=json",
                 "--count=2", "--interval=0", status=1)
    assert [dump["pid"] for dump in json_lines(result.stdout)] == [controls.pid, any_parked.pid] * 2
    assert str(ABSENT_PID) in only_error(result)


def test_group_shows_identical_stacks_once(any_parked):
    groups = debugger.dump(any_parked, "--group")["threads"]
    workers = thread_named({"threads": groups}, "worker-0")
    assert [member["name"] for member in workers["members"]] == [f"worker-{i}" for i in range(4)]
    assert thread_named({"threads": groups}, "recursion")["count"] == 1
    counts = [group["count"] for group in groups]
    assert counts == [len(group["members"]) for group in groups] == sorted(counts, reverse=True)
    assert re.search(r'4 threads with this stack:\n("worker-\d" .*\n){4}  native ',
                     run("stack", any_parked.pid, "--group").stdout)


@pytest.mark.parametrize("interval", ["0", "0.001", "1ms", "500us", "0.001s"])
def test_folded_sums_threads_and_dumps(any_parked, interval):
    selection = ["--thread=worker-0", "--thread=worker-1"]
    frames = debugger.dump(any_parked, *selection)["threads"][0]["frames"]
    stack = ";".join(frame.get("name") or f"{frame['module']}+{frame['module_offset']}"
                     for frame in reversed(frames))
    result = run("stack", any_parked.pid, *selection, "--format=folded", "--count=3",
                 "--interval", interval)
    assert folded_counts(result.stdout) == {stack: 6}


def test_a_series_writes_each_dump_at_once_and_leaves_the_jvm_free_in_between(any_parked):
    with debugger.start("stack", any_parked.pid, "--thread=waiter", "--format=json", "--count=2",
                        "--interval=1h", **PIPES) as process:
        read_until(process.stdout, b"\n")
        any_parked.assert_unharmed()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=TIMEOUT) == (b"", b"")
        assert process.returncode == -signal.SIGINT


def test_ctrl_c_keeps_the_folded_stacks_so_far(any_parked):
    with debugger.start("stack", any_parked.pid, ABSENT_PID, "--thread=waiter", "--format=folded",
                        "--count=2", "--interval=1h", **PIPES) as process:
        read_until(process.stderr, b"\n")  # about the second target, so the first is done
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=TIMEOUT)
    assert list(folded_counts(output.decode()).values()) == [1]


def test_an_incomplete_stack_shows_in_every_format_and_fails_strict(damaged):
    parker = [damaged.pid, "--thread=parker"]
    thread = debugger.dump(damaged, "--thread=parker")["threads"][0]
    assert not thread["complete"]
    assert f"  incomplete: {thread['stop_detail']}\n" in run("stack", *parker).stdout
    assert run("stack", *parker, "--format=folded").stdout.startswith("[incomplete];")
    assert thread["stop_detail"] in debugger.commands(damaged, "where parker")
    assert run("stack", *parker, "--strict", status=3).stdout
    run("attach", damaged.pid, "-c", "stack --strict", status=3)
    run("stack", *parker, ABSENT_PID, "--strict", status=1)
    run("stack", damaged.pid, "--thread=waiter", "--strict", status=0)


@pytest.mark.parametrize("command", ["stack", "stack --group -v", "jstack", "pstack", "threads",
                                     "where -a", "thread -a"])
def test_thread_names_cannot_steer_a_terminal(controls, command):
    text = debugger.commands(controls, command)
    for printed in PRINTED_NAMES.values():
        assert printed in text
    assert not CONTROL_CHARACTER.search(re.sub(r"(?m)^0x\w+\t|^\t- ", "", text))


def test_json_keeps_thread_names_without_raw_controls(controls):
    text = run("stack", controls.pid, "--format=json").stdout
    assert not CONTROL_CHARACTER.search(text)
    assert set(PRINTED_NAMES) <= {thread["name"] for thread in json_lines(text)[0]["threads"]}


def test_a_name_selects_its_threads_raw_or_as_printed(controls):
    for name, printed in PRINTED_NAMES.items():
        for selector in name, printed:
            assert debugger.dump(controls, "--thread", selector)["threads"][0]["name"] == name
    assert len(debugger.dump(controls, "--thread=twin")["threads"]) == 2
    for spelling in r'''"it's \"quoted\""''', r'''it\'s '"quoted"' # a comment''':
        assert "for it's \"quoted\"\n" in debugger.commands(controls, f"where {spelling}")


def test_errors_escape_what_they_quote():
    assert r"'\x1b[2J\xff\n'" in only_error(run("\x1b[2J\udcff\n", status=2))


def test_addresses_are_read_as_people_write_them(any_parked):
    pc = pc_of(thread_named(debugger.dump(any_parked), "waiter")["frames"][0])
    spellings = [f"{pc:#x}", f"{pc:x}", f"{pc:#X}", f"{pc:#018x}", f" {pc:#x}\t", f"{pc:x}\r"]
    answer = run("findpc", any_parked.pid, hex(pc)).stdout
    assert answer.startswith(f"Address {pc:#018x}: ")
    assert run("findpc", any_parked.pid, *spellings).stdout == answer * len(spellings)
    listing = "\ufeff" + "\r\n".join(spellings) + f"\n\n# a comment\n{pc:x}, {pc:x} # two"
    assert run("findpc", "--pid", any_parked.pid, "-", stdin=listing).stdout == answer * 8


def test_a_malformed_line_of_addresses_is_named_and_the_rest_are_answered(any_parked):
    result = run("findpc", any_parked.pid, "1", "-", "4", "--format=json", stdin="2\r\noops\r\n3",
                 status=1)
    assert [(answer["address"], answer["kind"]) for answer in json_lines(result.stdout)] == [
        (f"{address:#018x}", "unknown") for address in (1, 2, 3, 4)]
    assert "standard input:2: 'oops' is not an address" in only_error(result)


def test_findpc_answers_before_its_input_ends(any_parked):
    with debugger.start("findpc", any_parked.pid, "-", **PIPES) as process:
        for address in b"10", b"20":
            process.stdin.write(address + b"\n")
            read_until(process.stdout, address + b": In unknown location\n")
            any_parked.assert_unharmed()


def test_findpc_keeps_the_order_across_its_batches(any_parked):
    addresses = range(0x10000, 0x10000 + 200_000)
    assert len(debugger.findpc(any_parked, *addresses)) == len(addresses)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_script_may_come_from_any_editor(any_parked, tmp_path, line_end):
    script = tmp_path / "script"
    script.write_bytes(line_end.join([
        "\ufeffecho true", "", "  # a comment", "\tfindpc 10  # why", "bogus", "findpc 20"
    ]).encode())
    result = run("attach", any_parked.pid, "-c", "findpc 1", "-f", script, "-c", "quit", "-c",
                 "findpc 2", status=1)
    assert re.findall(r"^Address 0x0*(\w+)", result.stdout, re.M) == ["1", "10", "20"]
    assert "\n+ findpc 20\n" in result.stdout
    assert f"{script}:5: unrecognized command 'bogus'" in only_error(result)


def test_an_unusable_script_fails_before_the_target_is_looked_for(tmp_path):
    (tmp_path / "utf-16").write_text("threads\n", encoding="utf-16")
    for name, complaint in ("utf-16", "UTF-8"), ("absent", "No such file"), (".", "directory"):
        assert complaint in only_error(run("attach", ABSENT_PID, "-f", tmp_path / name, status=1))


@pytest.mark.parametrize("command, complaint", [
    ("findpc", "usage: findpc"), ("findpc zz", "not an address"), ("jstack -x", "usage: jstack"),
    ("where 'main", "quote"), ("where nobody", "'nobody'"), ("thread", "usage: thread"),
    ("where VM Thread", "not a Java thread"), ("mem -v", "usage: mem"), ("mem 10/x", "not a count"),
    ("examine 20,10", "not after"), ("examine 10", "0x"), ("stack main", "--thread 'main'"),
    ("stack --all", "no option --all"), ("echo maybe", "true|false"), ("quit now", "usage: quit"),
    ("findsym no_such_symbol", "no_such_symbol"), ("help me", "'me'"), ("attach x", "process id"),
])
def test_a_failed_command_is_one_line_and_the_next_still_runs(any_parked, command, complaint):
    result = run("attach", any_parked.pid, stdin=f"{command}\nfindpc 10\n", status=1)
    assert complaint in only_error(result)
    assert result.stdout.startswith("Address 0x0000000000000010: In unknown location\n")


def test_errors_keep_their_place_among_the_results(any_parked):
    line = debugger.command_line("attach", any_parked.pid, "-cfindpc 1", "-cbogus", "-cfindpc 2")
    merged = subprocess.run(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
    assert re.findall(rb"^\S+", merged, re.M) == [b"Address", b"jhsdb-c:", b"Address"]


@pytest.mark.parametrize("commands, own_stops", [
    ("S", [True]),
    ("verbose true,S,quit", [True]),
    ("S,S", [False, False]),
    ("resume,S,S", [True, True]),
    ("pause,S", [False]),
    ("pause,S --count 2 --interval 0,S", [True, True, False]),
])
def test_commands_that_are_ready_together_share_one_stop(any_parked, commands, own_stops):
    lines = commands.replace("S", "stack --thread waiter --format json").split(",")
    dumps = json_lines(debugger.commands(any_parked, *lines))
    assert ["pause_us" in dump for dump in dumps] == own_stops


def test_piped_commands_hold_while_waiting_only_after_pause(any_parked):
    with debugger.start("attach", any_parked.pid, **PIPES) as process:
        for commands, is_held in (b"threads", False), (b"pause", True), (b"resume", False):
            process.stdin.write(commands + b"\nfindpc 10\n")
            read_until(process.stdout, b"In unknown location\n")
            assert (procfs.is_held if is_held else procfs.is_free)(any_parked.pid)


def test_a_paused_pipe_lets_go_when_its_output_is_not_read(any_parked):
    with debugger.start("attach", any_parked.pid, **PIPES) as process:
        fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, 4096)
        process.stdin.write(b"pause\nstack -v\n")
        assert b"warning: released the JVM" in read_until(process.stderr, b"\n")
        any_parked.assert_unharmed()
        output, _ = process.communicate(timeout=TIMEOUT)
    assert output.count(b"testapps.Parked.recurse") > 300


def test_a_batch_lets_go_when_its_output_is_too_large_to_keep(any_parked):
    size = len(debugger.commands(any_parked, "pstack -v"))
    with debugger.start("attach", any_parked.pid, *["-cpstack -v"] * (64 * 2**20 // size),
                        **PIPES) as process:
        assert b"too large to keep" in read_until(process.stderr, b"\n")
        any_parked.assert_unharmed()


def test_a_failed_write_is_a_failure(any_parked):
    with open("/dev/full", "wb") as full, \
            debugger.start("stack", any_parked.pid, stdout=full, stderr=subprocess.PIPE) as process:
        _, errors = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 1
    assert errors == b"jhsdb-c: cannot write the output: No space left on device\n"


def test_a_closed_pipe_ends_a_series_quietly(any_parked):
    with debugger.start("stack", any_parked.pid, "--count=1000000", "--interval=0",
                        **PIPES) as process:
        process.stdout.close()
        assert process.wait(TIMEOUT) == -signal.SIGPIPE
        assert process.stderr.read() == b""
