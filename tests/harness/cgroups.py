"""A cgroup of our own, below the one that the tests run in."""
import contextlib
import tempfile
from pathlib import Path
from typing import Iterator

from harness.waiting import wait_until


class Group:
    """The limit is on its parent, as it is on a pod."""

    def __init__(self, parent: Path) -> None:
        self.parent = parent
        self.path = parent / "member"
        self.is_v1 = (parent / "memory.limit_in_bytes").exists()
        self.prefix = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(self.path / "cgroup.procs")]

    def leave_room(self, size: int) -> int:
        """Returns the limit."""
        used, limit = (("memory.usage_in_bytes", "memory.limit_in_bytes") if self.is_v1
                       else ("memory.current", "memory.max"))
        (self.parent / limit).write_text(str(int((self.parent / used).read_text()) + size))
        return int((self.parent / limit).read_text())

    def limit_cpu(self, processors: float) -> None:
        quota = self.parent / "cpu.cfs_quota_us"
        (quota if quota.exists() else self.parent / "cpu.max").write_text(
            str(int(processors * 100_000)))

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        state = self.parent / "freezer.state"
        switch, on, off = ((state, "FROZEN", "THAWED") if state.exists()
                           else (self.parent / "cgroup.freeze", "1", "0"))
        switch.write_text(on)
        try:
            wait_until(lambda: "FROZEN" in state.read_text() if state.exists() else
                       "frozen 1" in (self.path / "cgroup.events").read_text(), "it is frozen")
            yield
        finally:
            switch.write_text(off)

    def kills(self) -> int:
        words = (self.path / "memory.oom_control" if self.is_v1
                 else self.parent / "memory.events").read_text().split()
        return int(words[words.index("oom_kill") + 1])


def _home(controller: str) -> Path:
    """In version 2, a group with processes in it can give its children no limits."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(f"/sys/fs/cgroup/{controller}{path}")
            return own if own.exists() else Path("/sys/fs/cgroup", controller)
    return Path("/sys/fs/cgroup")


@contextlib.contextmanager
def temporary(controller: str = "memory") -> Iterator[Group]:
    group = Group(Path(tempfile.mkdtemp(prefix="jhsdb-c-test-", dir=_home(controller))))
    group.path.mkdir()
    try:
        yield group
    finally:
        wait_until(lambda: not (group.path / "cgroup.procs").read_text(), "the group is empty")
        group.path.rmdir()
        group.parent.rmdir()
