"""The REPL in a pseudo-terminal."""
import contextlib
import re
import shlex
import signal

import pexpect
import pytest

from harness import debugger, procfs
from harness.waiting import TIMEOUT, wait_until

PROMPT = "hsdb> "
SHELL_PROMPT = "shell$ "
MORE = "--More--"
UP = "\x1b[A"
COLOR = re.compile(r"\x1b\[[\d;]*m")


class Terminal(pexpect.spawn):
    def __init__(self, command, environment):
        super().__init__(command[0], command[1:], env=environment, encoding="utf-8",
                         timeout=TIMEOUT, dimensions=(50, 200))
        self.delaybeforesend = None

    def until_prompt(self, prompt=PROMPT):
        self.expect_exact(prompt)
        return self.before.replace("\r\n", "\n")

    def type(self, keys):
        """Presses the keys and Enter, and returns all that appears before the next prompt."""
        self.sendline(keys)
        return self.until_prompt()

    def wait_for_exit(self):
        self.expect(pexpect.EOF)
        self.wait()
        return self.exitstatus


@pytest.fixture
def terminal(tmp_path):
    """Starts a command in a terminal, with a home of its own."""
    with contextlib.ExitStack() as terminals:
        def start(command, **variables):
            environment = debugger.environment(
                HOME=str(tmp_path), TERM="xterm", LC_ALL="C.UTF-8", INPUTRC="/dev/null",
                PS1=SHELL_PROMPT, **{"NO_COLOR": "", "PAGER": "", **variables})
            environment.pop("JHSDB_C_HISTORY", None)
            return terminals.enter_context(Terminal(command, environment))
        yield start


@pytest.fixture
def attach(terminal):
    def start(jvm, **variables):
        repl = terminal(debugger.command_line("attach", jvm.pid), **variables)
        repl.greeting = repl.until_prompt()
        return repl
    return start


@pytest.fixture
def repl(attach, any_parked):
    return attach(any_parked)


@pytest.fixture
def paused(repl):
    repl.type("pause")


@pytest.fixture
def shell(terminal):
    """Ctrl-Z needs a shell with job control."""
    shell = terminal(["bash", "--norc", "--noediting", "-i"])
    shell.until_prompt(SHELL_PROMPT)
    return shell


def test_the_jvm_runs_while_the_prompt_waits(repl, any_parked):
    assert f"JVM {any_parked.pid} is running" in repl.greeting
    any_parked.assert_unharmed()
    for command, expected in (("stack --thread sleeper", "paused for"), ("locals", "#"),
                              ("jhisto", "java.lang.String")):
        assert expected in repl.type(command)
        any_parked.assert_unharmed()


def test_pause_and_resume(repl, any_parked):
    assert "is stopped" in repl.type("pause")
    assert "testapps.States.sleep" in repl.type("stack --thread sleeper")
    assert procfs.is_held(any_parked.pid)
    assert "is running" in repl.type("resume")
    any_parked.assert_unharmed()


def test_an_address_from_before_a_collection_is_refused(repl, any_parked):
    def look_up():
        return re.search(r"locked <(0x\w+)>", repl.type("where lock-owner"))[1]

    address = look_up()
    assert "instance of" in repl.type(f"inspect {address}")
    any_parked.ask("gc")
    assert "type pause, then look it up again" in repl.type(f"inspect {address}")
    repl.type("pause")
    assert "is stale" in repl.type(f"inspect {address}")
    assert "instance of" in repl.type(f"inspect {look_up()}")


def test_a_sourced_script_has_one_instant_and_ends_its_hold_before_a_page(attach, any_parked,
                                                                          tmp_path):
    (tmp_path / "script").write_text("stack\nstack\n")
    repl = attach(any_parked, PAGER="less")
    repl.sendline("source ~/script")
    assert "paused for" not in repl.until_prompt(MORE)
    any_parked.assert_unharmed()


def test_detach_attach_and_reattach(launch, repl, any_parked, any_jdk):
    other = launch(any_jdk, "Controls")
    repl.type("detach")
    any_parked.assert_unharmed()
    assert "needs a JVM" in repl.type("threads")
    assert "is running" in repl.type("reattach")
    repl.type("pause")
    assert procfs.is_held(any_parked.pid)
    repl.type(f"attach {other.pid}")
    any_parked.assert_unharmed()
    other.assert_unharmed()
    assert "Name: twin" in repl.type("thread twin")


@pytest.mark.parametrize("keys", ["quit\n", "exit\n", "\x04"], ids=["quit", "exit", "ctrl-d"])
@pytest.mark.usefixtures("paused")
def test_leaving_releases_the_jvm(repl, any_parked, keys):
    assert "unrecognized command" in repl.type("bogus")
    repl.send(keys)
    assert repl.wait_for_exit() == 0
    any_parked.assert_unharmed()


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
@pytest.mark.usefixtures("paused")
def test_an_ending_signal_releases_the_jvm_and_restores_the_terminal(repl, any_parked, number):
    assert not repl.getecho()
    repl.kill(number)
    repl.wait_for_exit()
    assert repl.signalstatus == number
    assert repl.getecho()
    any_parked.assert_unharmed()


@pytest.mark.usefixtures("paused")
def test_ctrl_c_at_the_prompt_drops_only_the_line(repl, any_parked):
    repl.send("quit")
    repl.expect_exact("quit")
    repl.sendintr()
    repl.until_prompt()
    assert "echo is false" in repl.type("echo")
    assert procfs.is_held(any_parked.pid)


@pytest.mark.parametrize("command", ["stack --thread sleeper --count 2 --interval 1h",
                                     "stack --count 1000000 --interval 0"])
@pytest.mark.usefixtures("paused")
def test_ctrl_c_cancels_only_the_command(repl, any_parked, command):
    repl.sendline(command)
    repl.expect_exact("TIMED_WAITING")
    repl.sendintr()
    assert repl.until_prompt().endswith("Cancelled.\n")
    assert procfs.is_held(any_parked.pid)
    assert "Name: waiter" in repl.type("thread waiter")


def test_ctrl_z_releases_the_jvm_until_we_are_in_the_foreground_again(shell, any_parked):
    shell.type(shlex.join(debugger.command_line("attach", any_parked.pid)))
    shell.type("pause")
    shell.send("thread wai")
    shell.expect_exact("wai")
    shell.sendcontrol("z")
    assert "Stopped" in shell.until_prompt(SHELL_PROMPT)
    any_parked.assert_unharmed()

    shell.sendline("bg; wait %1; echo stopped-$((1+1))")  # wait returns when the job stops
    shell.expect_exact("stopped-2")
    any_parked.assert_unharmed()

    assert "is stopped" in shell.type("fg")
    assert procfs.is_held(any_parked.pid)
    assert "Name: waiter" in shell.type("ter")


def test_in_the_background_it_does_not_hold_the_jvm(shell, any_parked):
    command = shlex.join(debugger.command_line("clhsdb", any_parked.pid))
    shell.sendline(f"{command} & wait $!; echo stopped-$((1+1))")
    shell.expect_exact("stopped-2")
    any_parked.assert_unharmed()
    shell.type("fg")
    assert procfs.is_held(any_parked.pid)


def test_ctrl_z_releases_a_paused_pipe_too(shell, any_parked):
    command = shlex.join(debugger.command_line("clhsdb", any_parked.pid))
    shell.type(f"cat | {command}")
    assert procfs.is_held(any_parked.pid)
    shell.sendcontrol("z")
    shell.until_prompt(SHELL_PROMPT)
    any_parked.assert_unharmed()
    shell.sendline("fg")
    wait_until(lambda: procfs.is_held(any_parked.pid), "the JVM is held again")


def test_history_outlives_the_session(attach, any_parked, tmp_path):
    first = attach(any_parked)
    for line in "thread waiter", "thread waiter", "", "thread sleeper":
        first.type(line)
    first.sendeof()
    first.wait_for_exit()
    assert (tmp_path / ".jhsdb-c_history").read_text() == "thread waiter\nthread sleeper\n"
    assert "Name: waiter" in attach(any_parked).type(UP + UP)


@pytest.mark.parametrize("keys, expected", [
    ("jst\t", "JavaThread state"),
    ("help exa\t", "COUNT is decimal"),
    ("thread slee\t", "Name: sleeper"),
    ("where Refer\t", "Trace for Reference Handler"),
    ("where Reference\\ H\t", "Trace for Reference Handler"),
    ("where \"Reference H\t", "Trace for Reference Handler"),
    ("stack --thr\tVM\\ T\t--form\tjs\t", '"threads":[{"name":"VM Thread"'),
    ("stack --thread sleeper --loc\t--vir\t--unw\tlibd\t", "  #0 "),
    ("scanoops 0 0 java.lang.ThreadGro\t", "scanoops 0 0 java.lang.ThreadGroup"),
    ("attach --sysr\t/pro\t", "attach --sysroot /proc/"),
])
def test_completion(repl, keys, expected):
    assert expected in repl.type(keys)


@pytest.mark.parametrize("keys", ["java.lang.ThreadGro\t", "java/lang/ThreadGro\t"])
def test_completion_of_classes(repl, keys):
    assert "java/lang/ThreadGroup @0x" in repl.type(f"class {keys}")


def test_completion_of_files(repl, tmp_path):
    (tmp_path / "my script").write_text("thread waiter\n")
    assert "Name: waiter" in repl.type(f"source {tmp_path}/my\t")


def test_completion_of_awkward_names(launch, attach, any_jdk):
    repl = attach(launch(any_jdk, "Controls"))
    for start, printed in [("tit", r"title \x1b]0;owned\x07"), ("it", "it's \"quoted\""),
                           ("emo", "emoji \U0001F680")]:
        shown = repl.type(f"thread {start}\t")
        assert f"Name: {printed}\n" in shown
        assert "\x1b]" not in shown


def test_long_output_is_paged(attach, any_parked):
    repl = attach(any_parked, PAGER="less")
    assert "Name: waiter" in repl.type("thread waiter")
    repl.sendline("jstack")
    screens = [repl.until_prompt(MORE)]
    for key in " \r":
        repl.send(key)
        screens.append(repl.until_prompt(MORE))
    assert [screen.count("\n") for screen in screens] == [1 + 49, 49, 1]
    repl.send("a")
    shown = "".join(screens) + repl.until_prompt()
    repl.type("pager false")
    assert re.sub(r" \(Space.*?\x1b\[K", "", shown) == repl.type("jstack")


def test_a_wrapped_line_takes_several_rows_of_a_page(attach, any_parked):
    repl = attach(any_parked, PAGER="less")
    repl.setwinsize(21, 40)
    readable = next(each for each in procfs.mappings(any_parked.pid) if "r" in each.permissions)
    repl.sendline(f"examine {readable.begin:x}/300")
    assert len(re.findall(r"(?m)^0x\w+:", repl.until_prompt(MORE))) == 10


@pytest.mark.parametrize("key", ["q", "\x03", "\x04"], ids=["q", "ctrl-c", "ctrl-d"])
def test_leaving_the_pager_cancels_only_the_command(attach, any_parked, key):
    repl = attach(any_parked, PAGER="less")
    repl.sendline("classes")
    repl.until_prompt(MORE)
    assert procfs.is_free(any_parked.pid)
    repl.send(key)
    assert repl.until_prompt().endswith("\x1b[K\x1b[0m\nCancelled.\n")
    assert "Name: waiter" in repl.type("thread waiter")


def test_ctrl_z_in_the_pager_releases_the_jvm(shell, any_parked):
    shell.type("PAGER=less " + shlex.join(debugger.command_line("attach", any_parked.pid)))
    shell.type("pause")
    shell.sendline("jstack")
    shell.until_prompt(MORE)
    shell.sendcontrol("z")
    assert "Stopped" in shell.until_prompt(SHELL_PROMPT)
    any_parked.assert_unharmed()


def test_the_pager_does_not_eat_pasted_commands(attach, any_parked):
    repl = attach(any_parked, PAGER="less")
    assert MORE not in repl.type("jstack\nthread waiter")
    assert "Name: waiter" in repl.until_prompt()


def test_a_file_gets_neither_pages_nor_colours(attach, any_parked, tmp_path):
    repl = attach(any_parked, PAGER="less")
    assert repl.type("stack -v > ~/out") == "stack -v > ~/out\n"
    written = (tmp_path / "out").read_text()
    assert written.count("testapps.Parked.recurse") > 300 and "\x1b" not in written


def test_the_repl_outlives_the_jvm(launch, attach, any_jdk):
    jvm = launch(any_jdk, "Controls")
    repl = attach(jvm)
    jvm.process.kill()
    jvm.process.wait(TIMEOUT)
    assert repl.type("stack").count("jhsdb-c: ") == 1
    assert "Available commands" in repl.type("help")


def test_color_only_on_a_terminal_without_no_color(terminal, any_parked):
    arguments = ["stack", any_parked.pid, "--thread", "sandwich"]
    colored, plain = (terminal(debugger.command_line(*arguments), NO_COLOR=value).read()
                      for value in ("", "1"))
    assert "\x1b" not in plain + debugger.run(*arguments).stdout
    uncolored, plain = (re.sub(r"cpu=\S+", "", text) for text in (COLOR.sub("", colored), plain))
    assert uncolored.splitlines()[1:] == plain.splitlines()[1:]
    colors = dict(re.findall(rf"({COLOR.pattern})(native|stub|interpreted)", colored))
    assert sorted(colors.values()) == ["interpreted", "native", "stub"]


def test_clhsdb_holds_the_jvm_and_prompts_once_on_a_terminal(terminal, any_parked):
    repl = terminal(debugger.command_line("clhsdb"))
    repl.until_prompt()
    assert "Attaching to process" in repl.type(f"attach {any_parked.pid}")
    assert repl.type("echo") == "echo\necho is false\n"
    assert procfs.is_held(any_parked.pid)
