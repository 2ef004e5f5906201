"""Tab in real shells, in a PID namespace of their own so that they meet only our JVMs."""
import re
import shutil
import subprocess

import pexpect
import pytest

from harness import debugger
from harness.paths import APPS, PROGRAM, ROOT
from harness.pid_namespace import own_namespace
from harness.waiting import TIMEOUT

PROMPT = "shell> "
ODD_JAR = "$(touch ran) `touch ran`; \\ %B *\x1b.jar"
BASH = ["bash", "--norc", "-i"]
SOURCE = f"source {ROOT}/packaging/jhsdb-c.bash"
SHELLS = {
    "bash": (BASH, SOURCE),
    "bash-completion": (BASH, f"source /usr/share/bash-completion/bash_completion; {SOURCE}"),
    "zsh": (["zsh", "-f", "-i"],
            "bindkey -e; fpath=(~/functions $fpath); autoload compinit; compinit -u -D"),
}


class Shell(pexpect.spawn):
    def run(self, keys):
        self.sendline(keys)
        self.expect(r"<<(.*)>>done")
        words = self.match[1]
        self.expect_exact(PROMPT)
        return words

    def completed(self, keys):
        """The words that the keys leave on the line, joined by |."""
        return self.run(f"{keys}\x01show ")

    def expect_listing(self, keys, *texts):
        self.send(keys + "\t\t")
        for text in texts:
            self.expect(text)
        self.run("\x15show")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    for folder in ["functions", "my root"]:
        (home / folder).mkdir()
    for file in ["my core", "script.txt"]:
        (home / file).touch()
    shutil.copy(ROOT / "packaging/jhsdb-c.zsh", home / "functions/_jhsdb-c")
    (home / "jhsdb-c").symlink_to(PROGRAM)
    return home


@pytest.fixture(scope="module")
def namespace(system_jdk):
    with own_namespace() as namespace:
        yield namespace


@pytest.fixture(scope="module")
def pids(namespace, system_jdk, home):
    """Of two JVMs."""
    jar = home / "functions" / ODD_JAR
    subprocess.run([system_jdk.tool("jar"), "cfe", jar, "testapps.Controls", "-C", APPS / "classes",
                    "."], check=True)
    java = [system_jdk.tool("java"), "-Xmx64m", "-XX:-UsePerfData"]
    return [namespace.start(*java, "-cp", APPS / "classes", "testapps.Controls"),
            namespace.start(*java, "-jar", jar)]


@pytest.fixture(scope="module", params=SHELLS)
def shell(request, namespace, pids, home):
    command, set_up = SHELLS[request.param]
    environment = debugger.environment(HOME=str(home), TERM="xterm", INPUTRC="/dev/null",
                                       PS1=PROMPT, PATH=f"{PROGRAM.parent}:/usr/bin:/bin")
    program, *arguments = [*namespace.enter, *command]
    with Shell(program, arguments, env=environment, encoding="utf-8", timeout=TIMEOUT,
               dimensions=(100, 300)) as shell:
        shell.delaybeforesend = None
        shell.expect_exact(PROMPT)
        shell.run(f"cd; {set_up}; "
                  """show() { local IFS='|'; printf '<<%s>>%s\\n' "$*" done; }; show""")
        yield shell
        shell.sendline("exit")
        shell.expect(pexpect.EOF)


@pytest.mark.parametrize("keys, words", [
    ("sam\t", "sample"), ("--v\t", "--version"), ("help ann\t", "help|annotate"),
    ("stack --gr\t--ke\t", "stack|--group|--kernel"),
    ("stack --verb\t", "stack|--verbose"),
    ("jmap --bi\t--he\t", "jmap|--binaryheap|--he"),
    ("jstack --gr\t", "jstack|--gr"),
    ("list --h\t", "list|--help"),
    ("stack --format jc\t--unwinder libu\t", "stack|--format|jcmd|--unwinder|libunwind"),
    ("stack --format=fo\t--unwinder=libd\t", "stack|--format=folded|--unwinder=libdw"),
    ("findpc --format j\t", "findpc|--format|json"),
    ("list --format f\t", "list|--format|f"),
    ("sample --format h\t--mode=w\t", "sample|--format|html|--mode=wall"),
    ("stack --core my\\ c\t--gr\t", "stack|--core|my core|--group"),
    ("stack --core=my\\ c\t", "stack|--core=my core"),
    ("stack --core 'my c\t", "stack|--core|my core"),
    ("attach -f scr\t", "attach|-f|script.txt"),
    ("sample -o scr\t", "sample|-o|script.txt"),
    ("stack --thread scr\t", "stack|--thread|scr"),
    ("stack scr\t", "stack|scr"),
    ("stack --sysroot my\tx", "stack|--sysroot|my root/x"),
    ("stack --lib-path=/usr:my\tx", "stack|--lib-path=/usr:my root/x"),
    ("nonsense --f\t", "nonsense|--f"),
])
def test_words(shell, keys, words):
    assert shell.completed(f"jhsdb-c {keys}") == f"jhsdb-c|{words}"


def test_it_asks_the_program_that_was_typed(shell, home):
    assert shell.completed("~/jhsdb-c stack --gr\t") == f"{home}/jhsdb-c|stack|--group"


def test_choices_are_listed(shell):
    shell.expect_listing("jhsdb-c sample --mode=", "cpu", "wall")


@pytest.mark.parametrize("before, takes_pid", [
    ("stack", True), ("stack 99999", True), ("sample --rate 5", True), ("jmap --pid", True),
    ("findpc 99999", False), ("attach --core=x", False), ("stack --count", False), ("list", False),
])
def test_pids(shell, pids, before, takes_pid):
    """A match is followed by a space."""
    words = shell.completed(f"jhsdb-c {before} {pids[1]}\tx")
    assert words.endswith(f"|{pids[1]}|x" if takes_pid else f"|{pids[1]}x")


def test_jvms_are_listed_with_what_they_run_as_text(shell, pids, home):
    printed = re.escape(ODD_JAR.replace("\x1b", r"\x1b"))
    lines = {str(pids[0]): "testapps.Controls", str(pids[1]): f"\\S*/{printed}"}
    shell.expect_listing("jhsdb-c stack ", *(f"{pid}[ -]+{lines[pid]}" for pid in sorted(lines)))
    assert not (home / "ran").exists()
