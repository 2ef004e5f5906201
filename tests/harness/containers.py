"""A JVM in namespaces and a root directory of its own, as a container runtime would start it."""
import re
import shutil
import tempfile
from pathlib import Path
from typing import Union

from harness import binaries, jdk_copies, procfs
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.paths import APPS
from harness.privileges import WITHOUT_SYS_ADMIN

JDK_HOME = Path("/opt/contained-jdk")
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=keep"]

# Seen from outside, the paths of mapped files include the root after a chroot, and else do not.
WAYS_IN = {
    "pivot_root": 'pivot_root . mnt && umount --lazy /mnt && exec "$@"',
    "chroot": 'exec chroot . "$@"',
}


class Root:
    """A file tree with a JDK, the apps and the libraries that they need."""

    def __init__(self, jdk: Jdk) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="jhsdb-c-test-"))
        self.jdk = jdk
        self.directory.chmod(0o755)
        for name in ("proc", "mnt", "tmp"):
            (self.directory / name).mkdir()
        self.outside("/tmp").chmod(0o1777)
        jdk_copies.copy(jdk, self.outside(JDK_HOME))
        shutil.copytree(APPS, self.outside(APPS))
        programs = [str(shutil.which(name)) for name in ("setpriv", "umount")]
        needs = binaries.tool("ldd", *programs, jdk.tool("java"), jdk_copies.libjvm(jdk))
        for path in {*programs, *re.findall(r"(/\S+) \(0x", needs)}:
            if not Path(path).is_relative_to(jdk.home):
                self.add(Path(path), path)

    def __enter__(self) -> "Root":
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.directory)

    def outside(self, path: Union[Path, str]) -> Path:
        """The host's name for a path in the container."""
        return self.directory / Path(path).relative_to("/")

    def add(self, source: Path, path: Union[Path, str]) -> None:
        self.outside(path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, self.outside(path))
        self.outside(path).chmod(0o755)


class ContainedJvm(Jvm):
    """It runs as nobody, and as process 1 of its namespace. `pid` is the host's id for it."""

    def __init__(self, root: Root, app: str, *args: str, way_in: str = "pivot_root") -> None:
        script = 'mount --bind "$0" "$0" && cd "$0" && mount -t proc proc proc && '
        super().__init__(root.jdk, app, *args, launcher=[
            "unshare", "--mount", "--pid", "--kill-child", "sh", "-c", script + WAYS_IN[way_in],
            str(root.directory), *AS_NOBODY, str(JDK_HOME / "bin/java")])
        (self.pid,) = procfs.children(self.pid, self.pid)

    def debug_container(self) -> list[str]:
        """A command prefix: the JVM's PID namespace, but the host's files."""
        return ["nsenter", f"--target={self.pid}", "--pid", "unshare", "--mount-proc",
                *WITHOUT_SYS_ADMIN]


def ids_in_namespace(pid: int) -> dict[int, int]:
    """By the host's id of each thread, according to the kernel."""
    return {tid: procfs.own_id(pid, tid) for tid in procfs.thread_ids(pid)}
