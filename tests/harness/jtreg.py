"""As much of jtreg as OpenJDK's tests of jhsdb need."""
import contextlib
import os
import re
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import binaries
from harness.jdks import Jdk

FOLDERS = ["test/hotspot/jtreg/serviceability/sa", "test/jdk/sun/tools/jhsdb"]
LIBRARY = "test/lib"
OPENED = ["--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
          "--add-exports=java.management/sun.management=ALL-UNNAMED"]
SECONDS = 480

# They call the Serviceability Agent's Java classes, so no program can stand in for those.
USES_THE_AGENT = re.compile(r"import sun\.jvm\.hotspot|sun\.jvm\.hotspot\.tools")


@dataclass(frozen=True)
class Action:
    """One @run line."""
    source: Path
    words: tuple[str, ...]

    @property
    def name(self) -> str:
        return "-".join(word for word in self.words if word[0] != "-")


def actions(root: Path) -> list[Action]:
    """All but those of the remote debug server, and the one that only copies classes."""
    sources = sorted(path for folder in FOLDERS for path in (root / folder).rglob("*.java")
                     if path.parent.name != "sadebugd")
    return [Action(path, tuple(line.split()))
            for path in sources if not USES_THE_AGENT.search(text := path.read_text())
            for line in re.findall(r"@run +\S+ +(.*)", text) if "ClassFileInstaller" not in line]


@dataclass(frozen=True)
class Suite:
    root: Path
    jdk: Jdk
    work: Path

    def prepare(self, jhsdb: Path) -> None:
        """Builds the tests, and a JDK of links in which that program is jhsdb."""
        (self.work / "jdk/bin").mkdir(parents=True)
        for path in [*self.jdk.home.glob("bin/*"), *self.jdk.home.iterdir()]:
            link = self.work / "jdk" / path.relative_to(self.jdk.home)
            if not link.exists():
                link.symlink_to(jhsdb if path.name == "jhsdb" else path)
        folders = [self.root / folder for folder in (*FOLDERS, LIBRARY)]
        # A test in a subfolder may start the classes beside it by their names.
        sources = {path for action in actions(self.root)
                   for path in ([action.source] if action.source.parent in folders
                                else action.source.parent.glob("*.java"))}
        subprocess.run([self.jdk.tool("javac"), "-g", "-nowarn", "-encoding", "utf8", *OPENED,
                        "-d", self.work / "classes", "-sourcepath", ":".join(map(str, folders)),
                        *sources], check=True)
        (self.work / "native").mkdir()
        for path in [*folders[0].glob("lib*.c"), *folders[-1].rglob("libLingeredApp.c")]:
            binaries.tool("cc", "-O3", "-shared", "-fPIC", f"-I{self.jdk.home}/include",
                          f"-I{self.jdk.home}/include/linux", path,
                          "-o", self.work / f"native/{path.stem}.so")

    def run(self, action: Action, folder: Path) -> int:
        """The exit status. It writes to our standard output, and leaves no process behind."""
        home, classes, native = (self.work / name for name in ("jdk", "classes", "native"))
        (folder / "jdk/test").mkdir(parents=True)  # for -Xbootclasspath/a:.
        (folder / "jdk/test/whitebox").symlink_to(classes / "jdk/test/whitebox")
        properties = [f"-Dtest.jdk={home}", f"-Dcompile.jdk={home}", f"-Dtest.classes={classes}",
                      f"-Dtest.class.path={classes}", f"-Dtest.src={action.source.parent}",
                      f"-Dtest.nativepath={native}", f"-Djava.library.path={native}"]
        with subprocess.Popen(
                [self.jdk.tool("java"), *OPENED, "-cp", str(classes), *properties, *action.words],
                cwd=folder, env={**os.environ, "LD_LIBRARY_PATH": str(native)},
                stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, start_new_session=True) as test:
            try:
                return test.wait(SECONDS)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(test.pid, signal.SIGKILL)
