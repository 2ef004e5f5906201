"""Where things are in a core file, read without the help of jhsdb-c."""
import struct
from pathlib import Path
from typing import NamedTuple, Optional

PAGE = 4096
HEADER_SIZE = 64
PROGRAM_HEADER = struct.Struct("<IIQQQQQQ")
PT_LOAD, PT_NOTE = 1, 4


class Segment(NamedTuple):
    type: int
    flags: int
    offset: int
    address: int
    physical_address: int
    file_size: int
    memory_size: int
    alignment: int

    @property
    def end_offset(self) -> int:
        return self.offset + self.file_size


class CoreLayout:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = path.stat().st_size
        table, count = struct.unpack("<32xQ16xH6x", self.bytes_at(0, HEADER_SIZE))
        rows = PROGRAM_HEADER.iter_unpack(self.bytes_at(table, count * PROGRAM_HEADER.size))
        self.segments = [Segment(*row) for row in rows]
        self.loads = [each for each in self.segments if each.type == PT_LOAD and each.file_size]
        (self.notes,) = (each for each in self.segments if each.type == PT_NOTE)

    def bytes_at(self, offset: int, size: int) -> bytes:
        with open(self.path, "rb") as stream:
            stream.seek(offset)
            return stream.read(size)

    def offset_of(self, address: int) -> Optional[int]:
        """None if that byte was not dumped."""
        return next((each.offset + address - each.address for each in self.loads
                     if 0 <= address - each.address < each.file_size), None)

    def lose(self, addresses: range) -> None:
        """Makes it a truncated core that lacks them, up to the end of the segment that they end in.

        A segment that they begin in is shortened, and the others move past the end of the file."""
        (table,) = struct.unpack("<Q", self.bytes_at(32, 8))
        for index, each in enumerate(self.segments):
            if (each.type == PT_LOAD and each.address < addresses.stop
                    and addresses.start < each.address + each.file_size):
                kept = addresses.start - each.address
                changed = (each._replace(file_size=kept) if kept > 0
                           else each._replace(offset=self.size + each.offset))
                overwrite(self.path, table + index * PROGRAM_HEADER.size,
                          PROGRAM_HEADER.pack(*changed))

    def unmapped_range(self, size: int) -> range:
        """No fixed address will do: newer JVMs put their classes at random, in the low 4 GB too."""
        mapped = sorted((each.address, each.address + each.memory_size) for each in self.segments
                        if each.type == PT_LOAD)
        return next(range(end, end + size) for (_, end), (following, _) in zip(mapped, mapped[1:])
                    if following - end >= size)

    def words(self, address: int, count: int) -> list[int]:
        """Empty if they were not dumped."""
        offset = self.offset_of(address)
        if offset is None or self.offset_of(address + 8 * count - 1) != offset + 8 * count - 1:
            return []
        return list(struct.unpack(f"<{count}Q", self.bytes_at(offset, 8 * count)))


def overwrite(path: Path, offset: int, content: bytes) -> None:
    with open(path, "r+b") as stream:
        stream.seek(offset)
        stream.write(content)
