"""HPROF files of a small heap, in the forms that no JVM at hand writes.

`static Shop.items` has an array of ITEMS Items, each with a byte[length] of its own. Thread
"worker" has a long[5 * length] in a local. One Item is garbage, and one is held by a SoftReference.
"""
import struct
from dataclasses import dataclass
from typing import Callable, Iterator, Sequence

OBJECT, CHAR, BYTE, INT, LONG = 2, 5, 8, 10, 11
ITEMS = 50
NOWHERE = 24
FIRST_ADDRESS = 0x1000_0000

# The superclass and the fields of each.
CLASSES: dict[str, tuple[str, Sequence[tuple[str, int]]]] = {
    "java/lang/Object": ("", []),
    "java/lang/Class": ("java/lang/Object", []),
    "java/lang/Thread": ("java/lang/Object", [("name", OBJECT)]),
    "java/lang/ref/Reference": ("java/lang/Object", [("referent", OBJECT)]),
    "java/lang/ref/SoftReference": ("java/lang/ref/Reference", []),
    "Base": ("java/lang/Object", [("data", OBJECT)]),
    "Item": ("Base", [("count", INT), ("dangling", OBJECT)]),
    "[LItem;": ("java/lang/Object", []),
    "Shop": ("java/lang/Object", []),
}


def record(tag: int, body: bytes) -> bytes:
    return struct.pack(">BII", tag, 0, len(body)) + body


@dataclass
class Maker:
    """Its objects lie as in a 32-bit JVM, or with ids of 8 bytes as under compressed oops."""
    id_size: int = 8
    id_of: Callable[[int], int] = lambda address: address
    version: str = "1.0.2"
    has_source_names: bool = False
    length: int = 10_004
    top: int = FIRST_ADDRESS

    def pack(self, codes: str, *values: int) -> bytes:
        return struct.pack(">" + codes.replace("#", "I" if self.id_size == 4 else "Q"), *values)

    def allocate(self, size: int) -> int:
        """The size is without the header."""
        address = self.top
        self.top += (size + (8 if self.id_size == 4 else 12) + 7) // 8 * 8
        return self.id_of(address)

    def parts(self) -> tuple[bytes, list[bytes]]:
        """What precedes the heap dump, and the entries of that."""
        names = [*CLASSES, "name", "referent", "data", "count", "dangling", "items", "cache", "run",
                 "Shop.java"]
        text = {name: number for number, name in enumerate(names, 1)}
        ids = {name: self.allocate(80) for name in CLASSES}
        head = f"JAVA PROFILE {self.version}\0".encode() + self.pack("IQ", self.id_size, 0)
        for name in names:
            spelt = name.replace("/", ".").replace("[LItem;", "Item[]")
            head += record(1, self.pack("#", text[name]) +
                           (spelt if self.has_source_names else name).encode())
        for name in CLASSES:
            head += record(2, self.pack("I#I#", text[name], ids[name], 0, text[name]))
        head += record(4, self.pack("####II", 1, text["run"], 0, text["Shop.java"],
                                    text["Shop"], 7))
        head += record(5, self.pack("III#", 2, 1, 1, 1))
        objects: list[bytes] = []

        def instance(name: str, codes: str, *values: int) -> int:
            own, data = self.allocate(4 * len(values)), self.pack(codes, *values)
            objects.append(self.pack("B#I#I", 0x21, own, 0, ids[name], len(data)) + data)
            return own

        def primitives(kind: int, data: bytes) -> int:
            own = self.allocate(4 + len(data))
            objects.append(self.pack("B#IIB", 0x23, own, 0, len(data) >> kind % 4, kind) + data)
            return own

        def item() -> int:
            return instance("Item", "I##", 1, NOWHERE, primitives(BYTE, bytes(self.length)))

        items = [item() for _ in range(ITEMS)]
        array = self.allocate(4 + 4 * ITEMS)
        objects.append(self.pack("B#II#" + "#" * ITEMS, 0x22, array, 0, ITEMS, ids["[LItem;"],
                                 *items))
        item()
        cache = instance("java/lang/ref/SoftReference", "#", item())
        thread = instance("java/lang/Thread", "#", primitives(CHAR, "worker".encode("utf-16-be")))
        local = primitives(LONG, bytes(40 * self.length))
        statics = self.pack("H#B##B#", 2, text["items"], OBJECT, array,
                            text["cache"], OBJECT, cache)
        classes = [self.pack("B#I######IH", 0x20, ids[name], 0, ids.get(parent, 0), *[0] * 7) +
                   (statics if name == "Shop" else bytes(2)) + self.pack("H", len(fields)) +
                   b"".join(self.pack("#B", text[field], kind) for field, kind in fields)
                   for name, (parent, fields) in CLASSES.items()]
        roots = [self.pack("B#II", 3, local, 1, 0), self.pack("B#II", 8, thread, 1, 2),
                 self.pack("B#", 5, ids["Shop"]), self.pack("B#", 0xff, NOWHERE)]
        return head, [*classes, *objects, *roots]

    def file(self, per_segment: int = 10,
             order: Callable[[list[bytes]], list[bytes]] = list) -> bytes:
        head, entries = self.parts()
        entries = order(entries)
        if self.version == "1.0.1":
            return head + record(0x0c, b"".join(entries))
        return head + b"".join(record(0x1c, b"".join(entries[at:at + per_segment]))
                               for at in range(0, len(entries), per_segment)) + record(0x2c, b"")


def samples() -> Iterator[bytes]:
    yield Maker(length=4).file()
    yield Maker(4, version="1.0.1", length=4).file()
    yield Maker(id_of=lambda address: address + 1, has_source_names=True, length=4).file()
