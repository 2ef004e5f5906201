"""eu-stack and nm as the oracles for native frames and symbols."""
import functools
import os
import re
import subprocess
from typing import NamedTuple

from harness import procfs
from harness.waiting import TIMEOUT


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
def symbols(path: str) -> list[Symbol]:
    def listing(*options: str) -> str:
        command = ["nm", "--defined-only", "--print-size", "--demangle", *options, path]
        return subprocess.run(command, check=True, text=True, capture_output=True).stdout

    rows = re.findall(r"^(\w{16}) (\w{16}) \w ([^@\n]+)", listing() + listing("--dynamic"),
                      re.MULTILINE)
    return [Symbol(name, int(offset, 16), int(size, 16)) for offset, size, name in rows]


def module(pid: int, file_name: str) -> procfs.Mapping:
    """The first mapping of a module, which begins at its load address."""
    return next(each for each in procfs.mappings(pid) if each.path.endswith("/" + file_name))


def address_of(pid: int, file_name: str, name: str) -> int:
    mapping = module(pid, file_name)
    return mapping.begin + next(each.offset for each in symbols(mapping.path) if each.name == name)


def names_at(pid: int, file_name: str, address: int) -> set[str]:
    """Every symbol that covers an address."""
    mapping = module(pid, file_name)
    offset = address - mapping.begin
    return {each.name for each in symbols(mapping.path) if 0 <= offset - each.offset < each.size}
