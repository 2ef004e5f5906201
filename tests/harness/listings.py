"""The pages of machine code that clhsdb prints, and objdump as their oracle."""
import re
import tempfile
from dataclasses import dataclass, field
from typing import Union

from harness import binaries
from harness.core_layout import CoreLayout
from harness.cores import Core
from harness.jvm import Jvm
from harness.machine import IS_AARCH64

_TITLE = r"(?m)^(?=Disassembly |Interpreter codelet \[)"
_BRANCH = re.compile(r"b|bl|b\.\w+|[ct]bn?z" if IS_AARCH64 else r"j\w+|callq?")
_REGISTER = re.compile(r"\b(?:[xwqdsb]\d+|sp)\b" if IS_AARCH64 else r"%(?![de]s:)\w+")


@dataclass
class Line:
    address: int
    text: str
    comment: str
    marks: list[str]  # from the lines before it
    notes: list[str] = field(default_factory=list)  # the lines after it, stripped


def pages(text: str) -> list[str]:
    return re.split(_TITLE, text)[1:]


def title(page: str) -> str:
    return page.lstrip("\n").partition("\n")[0]


def blob_address(page: str) -> int:
    return int(title(page).rpartition("@")[2], 16)


def lines(page: str) -> list[Line]:
    found: list[Line] = []
    marks: list[str] = []
    for row in filter(None, page.split("\n")):
        if match := re.fullmatch(r"(0x\w{16}):    (.*?)(?:  ; (.*))?", row):
            found.append(Line(int(match[1], 16), match[2], match[3] or "", marks))
            marks = []
        elif row.startswith("["):
            marks.append(row[1:-1])
        elif found:
            found[-1].notes.append(row.strip())
    return found


def read_bytes(target: Union[Jvm, Core], address: int, size: int) -> bytes:
    if isinstance(target, Core):
        layout = CoreLayout(target.path)
        offset = layout.offset_of(address)
        assert offset is not None
        return layout.bytes_at(offset, size)
    with open(f"/proc/{target.pid}/mem", "rb", buffering=0) as memory:
        memory.seek(address)
        return memory.read(size)


def _objdump(code: bytes, address: int) -> dict[int, str]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(code)
        file.flush()
        text = binaries.tool("objdump", "-Dz", "-b", "binary", "--no-show-raw-insn", "-m",
                             "aarch64" if IS_AARCH64 else "i386:x86-64",
                             f"--adjust-vma={address:#x}", file.name)
    return {int(at, 16): re.split(r"//|# ", spelling)[0].strip()
            for at, spelling in re.findall(r"(?m)^ *(\w+):\t(.*)", text)}


def _meaning(text: str) -> tuple[set[str], str]:
    """Its registers, and where it branches. Those do not depend on the choice of an alias."""
    mnemonic, *operands = text.replace("#", "").split()
    target = operands[-1] if _BRANCH.fullmatch(mnemonic) and operands[-1].startswith("0x") else ""
    return set(_REGISTER.findall(" ".join(operands))), target


def stray_branches(listed: list[Line]) -> list[Line]:
    """Those that lead into the middle of a line, which shows that the code was divided wrongly."""
    starts = {line.address for line in listed}
    inner = range(listed[0].address, listed[-1].address)
    return [line for line in listed if (target := _meaning(line.text)[1])
            and int(target, 16) in inner and int(target, 16) not in starts]


def assert_equal_objdump(target: Union[Jvm, Core], listed: list[Line]) -> None:
    """The last line only tells where the one before it ends."""
    begin, end = listed[0].address, listed[-1].address
    code = read_bytes(target, begin, end - begin)
    expected, alike = _objdump(code, begin), 0
    if not IS_AARCH64:  # where no data lies among the instructions
        assert [line.address for line in listed[:-1]] == list(expected)
    for line in listed[:-1]:
        ours, theirs = line.text.split()[0], expected[line.address]
        if ours == ".inst":
            word = code[line.address - begin:][:4]
            assert line.text.split()[1] == f"{int.from_bytes(word, 'little'):#010x}"
        elif not ours.startswith((".", "nop")):
            assert _meaning(line.text) == _meaning(theirs), (line, theirs)
        alike += ours.startswith(theirs.split()[0])
    assert alike > len(listed) / 2
