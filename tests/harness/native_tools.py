"""eu-stack and nm as the oracles for native frames and symbols."""
import bisect
import functools
import os
import re
import subprocess
from typing import Iterable, NamedTuple

from harness import procfs
from harness.waiting import TIMEOUT

# How many of nm's lines may lie between the start of a function and an address in it.
MOST_ALIASES = 64


class Symbol(NamedTuple):
    name: str  # demangled
    offset: int
    size: int


def eu_stack(pid: int) -> dict[int, list[int]]:
    """The pcs of each thread. It follows frame pointers where it finds no CFI."""
    # Its status only says whether it reached every root, which in Java code it need not.
    text = subprocess.run(["eu-stack", "--quiet", "-n", "2000", "-p", str(pid)], text=True,
                          capture_output=True, timeout=TIMEOUT,
                          env={**os.environ, "DEBUGINFOD_URLS": ""}).stdout
    return {int(tid): [int(pc, 16) for pc in re.findall(r"^#\d+ +(0x\w+)", frames, re.MULTILINE)]
            for tid, frames in re.findall(r"TID (\d+):\n((?:#.*\n)*)", text)}


@functools.cache
def _listing(path: str) -> list[str]:
    """nm's lines, in the order of their offsets. Parsing them all takes long under emulation."""
    def table(*options: str) -> list[str]:
        command = ["nm", "--defined-only", "--print-size", "--demangle", "--no-sort", *options]
        result = subprocess.run([*command, path], check=True, text=True, capture_output=True)
        return result.stdout.split("\n")

    return sorted(table() + table("--dynamic"))


def _parse(lines: Iterable[str]) -> list[Symbol]:
    rows = filter(None, (re.match(r"(\w{16}) (\w{16}) \w ([^@]+)", line) for line in lines))
    return [Symbol(row[3], int(row[1], 16), int(row[2], 16)) for row in rows]


def symbols(path: str, prefix: str) -> list[Symbol]:
    return [each for each in _parse(line for line in _listing(path) if prefix in line)
            if each.name.startswith(prefix)]


def module(pid: int, file_name: str) -> procfs.Mapping:
    """The first mapping of a module, which begins at its load address."""
    return next(each for each in procfs.mappings(pid) if each.path.endswith("/" + file_name))


def address_of(pid: int, file_name: str, name: str) -> int:
    mapping = module(pid, file_name)
    return mapping.begin + next(each.offset for each in symbols(mapping.path, name)
                                if each.name == name)


def names_at(pid: int, file_name: str, address: int) -> set[str]:
    """Every symbol that covers an address."""
    mapping = module(pid, file_name)
    offset = address - mapping.begin
    lines = _listing(mapping.path)
    end = bisect.bisect(lines, f"{offset + 1:016x}")
    return {each.name for each in _parse(lines[max(end - MOST_ALIASES, 0):end])
            if offset - each.offset < each.size}
