"""Under gVisor, what can work does, and the rest names what the kernel lacks."""
import json
import subprocess

import pytest

from harness import debugger, jdks, stacks
from harness.paths import APPS, PROGRAM
from harness.waiting import TIMEOUT

COMMANDS = {"stack": "stack $pid --format json", "heap": "heap $pid", "memory": "memory $pid",
            "sample": "sample $pid --duration 0.1", "snapshot": "snapshot $pid -o saved",
            "watch": "watch $pid --when 'blocked>=1' --count 1 -o incidents"}
SCRIPT = """
cd "$(mktemp -d)" && mkfifo in out || exit
"$1" -Xmx64m -Djava.library.path="$2" -cp "$2/classes" testapps.Parked <in >out & pid=$!
exec 3>in 4<out
read -r _ <&4
"""


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """By command, what it printed; and under "jvm", the JVM's answer after all of them."""
    script = SCRIPT + "".join(
        f'printf "\\f{name}\\n"; "$0" {words} 2>&1\n' for name, words in COMMANDS.items())
    script += r'printf "\fjvm\n"; echo gc >&3; head -1 <&4'
    result = subprocess.run(
        ["runsc", "--root", tmp_path_factory.mktemp("runsc"), "--network=none", "do", "sh", "-c",
         script, PROGRAM.resolve(), jdks.find_jdk("system").tool("java"), APPS.resolve()],
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=3 * TIMEOUT, check=True,
        env=debugger.environment())
    return dict(part.split("\n", 1) for part in result.stdout.split("\f")[1:])


def test_stacks(outputs):
    (dump,) = [json.loads(line) for line in outputs["stack"].split("\n") if line.startswith("{")]
    stacks.assert_complete(stacks.thread_named(dump, "sleeper"))
    assert "testapps.Parked.main" in json.dumps(stacks.thread_named(dump, "main"))
    assert "this kernel has no /proc/PID/syscall" in outputs["stack"]


@pytest.mark.parametrize("name, phrase", [
    ("heap", "reachable objects"), ("snapshot", "Wrote saved"), ("watch", "blocked>=1 ("),
    ("memory", "/pagemap: No such file"), ("sample", "/schedstat"), ("jvm", "collected")])
def test_the_others(outputs, name, phrase):
    assert phrase in outputs[name]
