"""A `jhsdb-c watch` in the background."""
import contextlib
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator

from harness import debugger
from harness.debugger import Json, Target
from harness.waiting import TIMEOUT, wait_until

POLL_SECONDS = 0.125


class Watch:
    def __init__(self, process: "subprocess.Popen[bytes]", output: Path, log: Path) -> None:
        self.process, self._output, self._log = process, output, log

    def events(self) -> list[Json]:
        return debugger.json_lines(self._output.read_text().rpartition("\n")[0])

    def messages(self) -> str:
        return self._log.read_text()

    def event(self, number: int = 0) -> Json:
        wait_until(lambda: len(self.events()) > number or self.process.poll() is not None,
                   f"the watch prints event {number}", 0.01)
        assert len(self.events()) > number, self.messages()
        return self.events()[number]

    def let_poll(self, times: int) -> None:
        """Returns once it has had the time for so many more readings, and has slept as often."""
        def sleeps() -> int:
            assert self.process.poll() is None, self.messages()
            status = Path(f"/proc/{self.process.pid}/status").read_text()
            return int(status.split("\nvoluntary_ctxt_switches:")[1].split()[0])
        enough, soonest = sleeps() + times, time.monotonic() + times * POLL_SECONDS
        wait_until(lambda: sleeps() >= enough and time.monotonic() >= soonest,
                   "the watch has polled", 0.01)

    def stops(self) -> int:
        """Those that it has made to look for a deadlock. It needs --debug."""
        return self.messages().count("watch: stopping the JVM")

    def status(self) -> int:
        return self.process.wait(TIMEOUT)


@contextlib.contextmanager
def watching(target: Target, folder: Path, *args: object) -> Iterator[Watch]:
    with tempfile.NamedTemporaryFile() as output, tempfile.NamedTemporaryFile() as log, \
            debugger.start("watch", *target.target, "-o", folder, "--format", "json", *args,
                           stdout=output, stderr=log) as process:
        watch = Watch(process, Path(output.name), Path(log.name))
        wait_until(lambda: "Watching JVM" in watch.messages() or process.poll() is not None,
                   "the watch begins")
        yield watch


def report_of(event: Json) -> Json:
    report: Json = json.loads(Path(event["json_report"]).read_text())
    return report


def frames_in(event: Json, thread: str) -> list[str]:
    """In the snapshot."""
    (dump,) = debugger.json_lines(debugger.run("stack", "--core", event["snapshot"], "--thread",
                                               thread, "--format", "json").stdout)
    return [frame.get("name") for frame in dump["threads"][0]["frames"]]
