"""Finding JDKs. One that was asked for and is missing is an error, never a skipped test."""
import functools
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "jhsdb-c/jdk"


@dataclass(frozen=True)
class Jdk:
    home: Path
    version: str  # "21.0.10" or "1.8.0_472"

    @property
    def major(self) -> int:
        return int(self.version.removeprefix("1.").split(".")[0].split("-")[0])

    def tool(self, name: str) -> str:
        return str(self.home / "bin" / name)


def selected_names() -> list[str]:
    return os.environ.get("JHSDB_JDKS", "system").split()


def _candidate_homes(name: str) -> list[Path]:
    if name == "system":
        javac = shutil.which("javac")
        return [Path(javac).resolve().parents[1]] if javac else []
    if re.fullmatch(r"\d+(-dbg|-debian)?", name):
        debian = sorted(Path("/usr/lib/jvm").glob(f"java-{name}-openjdk-*"))
        return [CACHE / name / "lib/jvm", CACHE / name, *debian]
    return [Path(name)]


@functools.cache
def find_jdk(name: str) -> Jdk:
    """`name` is "system", a major version, "17-dbg", "21-debian", "25-debian", or a JDK's home."""
    for home in _candidate_homes(name):
        if (home / "bin/jcmd").exists():
            return Jdk(home, _version_of(home))
    raise FileNotFoundError(f"no JDK {name}: run .ci/install-jdks {name}")


def _version_of(home: Path) -> str:
    banner = subprocess.run([home / "bin/java", "-Xint", "-version"], check=True, text=True,
                            capture_output=True).stderr
    return str(re.findall(r'version "([^"]+)"', banner)[0])
