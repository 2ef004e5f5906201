"""Running make as a user would, and looking at what it made."""
import os
import re
import subprocess
from pathlib import Path

from harness.binaries import tool
from harness.paths import ROOT

VERSION = re.findall(r'JHSDB_VERSION "(.*)"', (ROOT / "include/jhsdb/jhsdb.h").read_text())[0]


def make(*arguments: object, directory: Path = ROOT) -> "subprocess.CompletedProcess[str]":
    """It inherits nothing from an outer make, and leaves the loader's cache alone."""
    environment = {key: value for key, value in os.environ.items()
                   if not key.startswith(("MAKE", "MFLAGS"))}
    return subprocess.run(["make", "--silent", "LDCONFIG=", *map(str, arguments)], cwd=directory,
                          env=environment, capture_output=True, text=True, timeout=900)


def needed_libraries(path: Path) -> set[str]:
    return set(re.findall(r"NEEDED.*\[(.*)\]", tool("readelf", "--dynamic", path)))


def assert_hardened(path: Path) -> None:
    report = tool("readelf", "--wide", "--headers", "--dynamic", "--dyn-syms", path)
    assert re.search(r"Type: +DYN", report) and "GNU_RELRO" in report and "BIND_NOW" in report
    assert re.search(r"GNU_STACK.* RW  ", report) and "PATH" not in report
    assert "__stack_chk_fail" in report and "snprintf_chk" in report
