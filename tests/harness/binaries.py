"""Building programs and libraries, and reworking ELF files as packagers do."""
import lzma
import re
import subprocess
from pathlib import Path

from harness.paths import ROOT
from harness.waiting import TIMEOUT

# Every function keeps a frame of its own, and none keeps a frame pointer.
FLAGS = ["-D_GNU_SOURCE", "-O1", "-g", "-fomit-frame-pointer", "-fno-inline",
         "-fno-optimize-sibling-calls", "-Wl,--build-id", "-Werror", "-Wall", "-Wextra",
         "-Wconversion", "-Wshadow", "-Wno-unused-parameter"]


def tool(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True,
                          timeout=TIMEOUT).stdout


def build(output: Path, source: str, *flags: str) -> Path:
    """`source` is a path in testapps/."""
    output.parent.mkdir(parents=True, exist_ok=True)
    tool("cc", *FLAGS, ROOT / "testapps" / source, *flags, "-o", output)
    return output


def sections(path: Path) -> set[str]:
    return set(re.findall(r"\] (\.\S+)", tool("readelf", "--sections", "--wide", path)))


def build_id(path: Path) -> str:
    notes = tool("readelf", "--notes", path)
    return str(re.findall(r"Build ID: (\w+)", notes)[0])


def build_id_path(path: Path) -> str:
    """Where a package would install its debug file."""
    digits = build_id(path)
    return f"/usr/lib/debug/.build-id/{digits[:2]}/{digits[2:]}.debug"


def debuglink(path: Path) -> str:
    strings = tool("readelf", "--string-dump=.gnu_debuglink", path)
    return str(re.findall(r"\[ +0\] +(.+)", strings)[0])


def exported_names(path: Path) -> set[str]:
    return set(re.findall(r"(?m)^\w+ \w ([^@\n]+)", tool("nm", "-DC", "--defined-only", path)))


def replace_bytes(path: Path, old: bytes, new: bytes) -> None:
    """Writes a new file, so that a process which has mapped the old one is not disturbed."""
    content = path.read_bytes()
    assert old in content and len(old) == len(new)
    path.unlink()
    path.write_bytes(content.replace(old, new))


def change_build_id(path: Path) -> None:
    old = bytes.fromhex(build_id(path))
    replace_bytes(path, old, old[::-1])


def strip(path: Path) -> None:
    tool("objcopy", "--strip-all", "--remove-section=.gnu_debuglink",
         "--remove-section=.gnu_debugdata", path)


def split_debug_info(path: Path, debug_file: Path, link: bool) -> None:
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", "--compress-debug-sections", path, debug_file)
    strip(path)
    if link:
        tool("objcopy", f"--add-gnu-debuglink={debug_file}", path)


def keep_only_mini_debug_info(path: Path) -> None:
    """As on Fedora: the symbols, and no DWARF, in a compressed ELF file within the file."""
    inner = path.with_suffix(".mini")
    split_debug_info(path, inner, link=False)
    tool("objcopy", "--strip-debug", inner)
    inner.write_bytes(lzma.compress(inner.read_bytes()))
    tool("objcopy", f"--add-section=.gnu_debugdata={inner}", path)
    inner.unlink()
