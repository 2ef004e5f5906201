"""Running jhsdb-c."""
import contextlib
import json
import os
import subprocess
from typing import Any, Iterator, Optional, Protocol, Sequence

from harness.paths import APPS, PROGRAM
from harness.waiting import TIMEOUT, wait_until

Json = dict[str, Any]

# Not one of the program's own statuses, so that no test can take a finding for an expected error.
SANITIZER_STATUS = 99

# As a `prefix`: with no descriptors to spare, it can leave no thread asleep.
STOPPING_EVERY_THREAD = ["prlimit", "--nofile=64"]


def refusing(error: str, *calls: str) -> list[str]:
    """A `prefix` under which those system calls fail, with EPERM or ENOSYS."""
    return [str(APPS / "refuse-calls"), error, ",".join(calls)]


WITHOUT_PERF_EVENTS = refusing("EPERM", "perf_event_open")  # as in a Docker container


class Target(Protocol):
    @property
    def target(self) -> list[str]:
        """The arguments that name it to jhsdb-c."""


def environment(**extra: str) -> dict[str, str]:
    # No test may depend on a debuginfod server that the user has configured, and what a test
    # preloads is for its JVM.
    inherited = {key: value for key, value in os.environ.items()
                 if key not in ("DEBUGINFOD_URLS", "LD_PRELOAD")}
    return {**inherited, "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
            "TSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:halt_on_error=1", **extra}


def command_line(*args: object) -> list[str]:
    return [str(PROGRAM), *map(str, args)]


def run(*args: object, stdin: str = "", status: Optional[int] = 0, prefix: Sequence[str] = (),
        **options: Any) -> "subprocess.CompletedProcess[str]":
    """Checks that the output is UTF-8 and the status is `status`, or with None any but a crash."""
    options.setdefault("env", environment())
    result = subprocess.run([*prefix, *command_line(*args)], input=stdin, capture_output=True,
                            encoding="utf-8", timeout=TIMEOUT, **options)
    allowed = range(4) if status is None else [status]
    assert result.returncode in allowed, f"status {result.returncode} from {args}:\n{result.stderr}"
    return result


@contextlib.contextmanager
def start(*args: object, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Runs it in the background, with Popen's options, until the end of the block."""
    options = {"env": environment(), "stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL,
               **options}
    with subprocess.Popen(command_line(*args), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def json_lines(text: str) -> list[Json]:
    return [json.loads(line) for line in text.split("\n") if line]


def dumps(target: Target, *args: object) -> list[Json]:
    return json_lines(run("stack", *target.target, "--format", "json", *args).stdout)


def dump(target: Target, *args: object) -> Json:
    (only,) = dumps(target, *args)
    return only


def fully_searched_dumps(target: Target, count: int, *args: object) -> list[Json]:
    """Of that many, those in which no collection hid a lock. There is at least one."""
    return wait_until(lambda: [
        each for each in dumps(target, *args, "--count", count, "--interval", "1ms")
        if "deadlock_search_incomplete" not in each], "a search for deadlocks is complete")


def commands(target: Target, *lines: str) -> str:
    """The output of `attach -c LINE...`."""
    options = [word for line in lines for word in ("-c", line)]
    return run("attach", *target.target, *options).stdout


def _findpc(target: Target, addresses: Sequence[int], *args: str) -> str:
    lines = "".join(f"{address:#x}\n" for address in addresses)
    return run("findpc", *target.target, "-", *args, stdin=lines).stdout


def findpc(target: Target, *addresses: int) -> list[str]:
    """The text of each answer, after its "Address 0x...: "."""
    answers = ("\n" + _findpc(target, addresses)).split("\nAddress ")[1:]
    assert [answer[:20] for answer in answers] == [f"{address:#018x}: " for address in addresses]
    return [answer[20:] for answer in answers]


def locations(target: Target, *addresses: int) -> list[Json]:
    """The answers of `findpc --format json`."""
    answers = json_lines(_findpc(target, addresses, "--format", "json"))
    assert [int(answer["address"], 16) for answer in answers] == list(addresses)
    return answers


def location(target: Target, address: int) -> Json:
    return locations(target, address)[0]
