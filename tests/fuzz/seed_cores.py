"""Usage: seed_cores.py FOLDER LIBRARY. Writes tiny cores of a process that has mapped LIBRARY."""
import struct
import sys
from pathlib import Path

PAGE = 4096
ET_DYN, ET_CORE, EM_X86_64, EM_AARCH64 = 3, 4, 62, 183
PT_LOAD, PT_DYNAMIC, PT_NOTE = 1, 2, 4
NT_PRSTATUS, NT_PRPSINFO, NT_AUXV, NT_SIGINFO, NT_FILE = 1, 3, 6, 0x53494749, 0x46494c45
NT_SNAPSHOT = 0x4a564d53
AT_ENTRY, AT_SYSINFO_EHDR, DT_DEBUG, SIGSEGV = 9, 33, 21, 11
PROGRAM, LIBRARY = 0x10000, 0x20000


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def elf_header(kind: int, machine: int, segment_count: int) -> bytes:
    return struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\x02\x01\x01", kind, machine, 1, 0, 64, 0, 0,
                       64, 56, segment_count, 0, 0, 0)


def segment(kind: int, offset: int, address: int, file_size: int, memory_size: int) -> bytes:
    readable = 4
    return struct.pack("<II", kind, readable) + words(offset, address, 0, file_size, memory_size, 4)


def note(kind: int, content: bytes, owner: bytes = b"CORE") -> bytes:
    return struct.pack("<III8s", len(owner) + 1, len(content), kind, owner) + content \
        + bytes(-len(content) % 4)


def notes(library: Path) -> bytes:
    return b"".join([
        note(NT_PRSTATUS, struct.pack("<12xH18xI356x", SIGSEGV, 42)),
        note(NT_PRPSINFO, struct.pack("<24xI12x16s80x", 42, b"java")),
        note(NT_SIGINFO, struct.pack("<iii4xQ104x", SIGSEGV, 0, 1, 0xdead)),
        note(NT_AUXV, words(AT_ENTRY, LIBRARY, AT_SYSINFO_EHDR, PROGRAM, 0, 0)),
        note(NT_FILE, words(2, PAGE, LIBRARY, LIBRARY + PAGE, 0, LIBRARY + PAGE,
                            LIBRARY + 2 * PAGE, 1) + 2 * (bytes(library) + b"\0"))])


def snapshot_note() -> bytes:
    """Version 1 with a mapping, a thread, and one piece of memory."""
    def field(number: int, content: bytes) -> bytes:
        return bytes([number << 3 | 2, len(content)]) + content

    address = b"\x80\x80\x0c"  # 0x30000
    saved = field(8, b"\x08" + address + b"\x10\x40\x28\x04") + field(12, address + b"\x08") \
        + field(9, b"\x08\x2a\x20\x01\x30\x03" + field(3, b"java") + field(7, b"\x01\x02")) \
        + field(13, bytes(8))
    return note(NT_SNAPSHOT, struct.pack("<I", 1) + saved, b"JHSDB-C")


def program_page(machine: int, library: Path) -> bytes:
    """An ELF header, a dynamic segment, and the dynamic linker's list of one library."""
    dynamic = 64 + 56
    debug, link, name = (PROGRAM + dynamic + offset for offset in (32, 48, 80))
    return b"".join([elf_header(ET_DYN, machine, 1), segment(PT_DYNAMIC, dynamic, dynamic, 32, 32),
                     words(DT_DEBUG, debug, 0, 0), words(1, link), words(LIBRARY, name, 0, 0),
                     bytes(library)]).ljust(PAGE, b"\0")


def core(machine: int, library: Path, note_bytes: bytes) -> bytes:
    start = 64 + 3 * 56
    memory = start + len(note_bytes)
    return b"".join([elf_header(ET_CORE, machine, 3),
                     segment(PT_NOTE, start, 0, len(note_bytes), 0),
                     segment(PT_LOAD, memory, PROGRAM, PAGE, PAGE),
                     segment(PT_LOAD, memory + PAGE, LIBRARY, PAGE, 2 * PAGE),
                     note_bytes, program_page(machine, library), library.read_bytes()[:PAGE]])


def main() -> None:
    folder, library = Path(sys.argv[1]), Path(sys.argv[2]).resolve()
    (folder / "x86_64").write_bytes(core(EM_X86_64, library, notes(library)))
    (folder / "aarch64").write_bytes(core(EM_AARCH64, library, notes(library)))
    (folder / "snapshot").write_bytes(core(EM_X86_64, library, snapshot_note() + notes(library)))
    (folder / "without-notes").write_bytes(core(EM_X86_64, library, b""))


if __name__ == "__main__":
    main()
