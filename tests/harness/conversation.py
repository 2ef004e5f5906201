"""A session of `attach` that is given one command at a time, through a pipe."""
import contextlib
import select
import subprocess
from typing import Callable, Iterator

from harness import debugger
from harness.waiting import TIMEOUT

_END = b"echo is false\n"


@contextlib.contextmanager
def conversation(target: debugger.Target) -> Iterator[Callable[..., str]]:
    """Gives a function that sends its lines together, and returns their results and errors."""
    def ask(*lines: str) -> str:
        assert process.stdin and process.stdout
        process.stdin.write("".join(f"{line}\n" for line in (*lines, "echo")).encode())
        answer = b""
        while not answer.endswith(_END):
            assert select.select([process.stdout], [], [], TIMEOUT)[0], answer[-2000:]
            piece = process.stdout.read(65536)
            assert piece, answer[-2000:]
            answer += piece
        return answer.removesuffix(_END).decode()

    with debugger.start("attach", *target.target, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                        stderr=subprocess.STDOUT, bufsize=0) as process:
        yield ask
