"""A strict reader of HPROF files, for ours and for the JVM's own."""
import gzip
import struct
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional

OBJECT = 2
CODES = {OBJECT: "Q", 4: "?", 5: "H", 6: "f", 7: "d", 8: "b", 9: "h", 10: "i", 11: "q"}
ARRAY_NAMES = dict(zip(range(4, 12), ("[Z", "[C", "[F", "[D", "[B", "[S", "[I", "[J")))
ROOTS = {0xff: ("unknown", "Q"), 1: ("JNI global", "QQ"), 2: ("JNI local", "QIi"),
         3: ("frame", "QIi"), 5: ("sticky class", "Q"), 7: ("monitor", "Q"), 8: ("thread", "QII")}


@dataclass
class Class:
    super: int
    loader: int
    statics: dict[str, tuple[int, Any]]
    fields: list[tuple[str, int]]


@dataclass
class Root:
    kind: str
    object: int
    thread: Optional[int] = None
    detail: int = 0  # a frame's depth, or a thread's trace


@dataclass
class Dump:
    data: bytes
    at: int = 31
    texts: dict[int, str] = field(default_factory=dict)
    class_names: dict[int, str] = field(default_factory=dict)
    serials: dict[int, int] = field(default_factory=dict)
    classes: dict[int, Class] = field(default_factory=dict)
    frames: dict[int, tuple[str, int]] = field(default_factory=dict)
    traces: dict[int, list[tuple[str, int]]] = field(default_factory=dict)
    roots: list[Root] = field(default_factory=list)
    # The class's name, its id or the elements' type, the count of elements, and their place.
    objects: dict[int, tuple[str, int, Optional[int], int]] = field(default_factory=dict)

    def take(self, codes: str) -> tuple[Any, ...]:
        values = struct.unpack_from(">" + codes, self.data, self.at)
        self.at += struct.calcsize(">" + codes)
        return values

    def counts(self) -> Counter[str]:
        return Counter(name for name, *_ in self.objects.values())

    def instances(self, name: str) -> list[int]:
        return [address for address, (own, *_) in self.objects.items() if own == name]

    def class_named(self, name: str) -> Class:
        return next(self.classes[key] for key, own in self.class_names.items() if own == name)

    def values(self, address: int) -> list[tuple[str, int, Any]]:
        """The name, type and value of each field, each element that is not null, or all numbers."""
        name, kind, count, self.at = self.objects[address]
        if count is not None:
            elements = self.take(f"{count}{CODES[kind]}")
            return [(str(index), kind, value) for index, value in enumerate(elements) if value] \
                if kind == OBJECT else [("", kind, elements)]
        found = []
        while kind:
            found += [(f"{self.class_names[kind]}.{name}", type, self.take(CODES[type])[0])
                      for name, type in self.classes[kind].fields]
            kind = self.classes[kind].super
        return sorted(found)

    def expanded(self, address: int) -> Any:
        """All that it leads to, without addresses."""
        return address and (self.objects[address][0], self.objects[address][2], [
            (name, self.expanded(value) if type == OBJECT else value)
            for name, type, value in self.values(address)])

    def stack_of(self, thread: Optional[int]) -> list[tuple[str, int]]:
        (root,) = (root for root in self.roots if root.kind == "thread" and root.thread == thread)
        return self.traces[root.detail]


def _read_class(dump: Dump) -> None:
    address, _, super, loader, _, _, _, _, _, constants, count = dump.take("QIQQQQQQIHH")
    assert constants == 0 and address not in dump.classes
    statics = {}
    for _ in range(count):
        name, type = dump.take("QB")
        statics[dump.texts[name]] = (type, dump.take(CODES[type])[0])
    fields = [dump.take("QB") for _ in range(dump.take("H")[0])]
    dump.classes[address] = Class(super, loader, statics,
                                  [(dump.texts[name], type) for name, type in fields])


def _read_entry(dump: Dump) -> None:
    (tag,) = dump.take("B")
    if tag == 0x20:
        return _read_class(dump)
    if tag in ROOTS:
        kind, codes = ROOTS[tag]
        values = dump.take(codes)
        return dump.roots.append(Root(kind, *(values if len(values) == 3 else values[:1])))
    if tag == 0x21:
        address, _, klass, size = dump.take("QIQI")
        entry = (dump.class_names[klass], klass, None, dump.at)
    elif tag == 0x22:
        address, _, count, klass = dump.take("QIIQ")
        entry, size = (dump.class_names[klass], OBJECT, count, dump.at), 8 * count
    else:
        assert tag == 0x23
        address, _, count, type = dump.take("QIIB")
        entry, size = (ARRAY_NAMES[type], type, count, dump.at), count << type % 4
    assert address not in dump.objects
    dump.objects[address] = entry
    dump.at += size


def _read_record(dump: Dump, tag: int, end: int) -> None:
    if tag == 0x01:
        (key,) = dump.take("Q")
        dump.texts[key] = dump.take(f"{end - dump.at}s")[0].decode(errors="replace")
    elif tag == 0x02:
        serial, address, _, name = dump.take("IQIQ")
        dump.serials[serial], dump.class_names[address] = address, dump.texts[name]
    elif tag == 0x04:
        key, method, _, _, serial, line = dump.take("QQQQIi")
        dump.frames[key] = (f"{dump.class_names[dump.serials[serial]]}.{dump.texts[method]}", line)
    elif tag == 0x05:
        serial, _, count = dump.take("III")
        dump.traces[serial] = [dump.frames[key] for key in dump.take(f"{count}Q")]
    else:
        assert tag in (0x0c, 0x1c, 0x2c)
        while dump.at < end:
            _read_entry(dump)


def read(path: Path) -> Dump:
    data = path.read_bytes()
    dump = Dump(gzip.decompress(data) if path.suffix == ".gz" else data)
    assert dump.data[:17] == b"JAVA PROFILE 1.0." and dump.data[18:23] == b"\0\0\0\0\x08"
    while dump.at < len(dump.data):
        tag, _, size = dump.take("BII")
        end = dump.at + size
        _read_record(dump, tag, end)
        assert dump.at == end
    assert tag in (0x0c, 0x2c)
    return dump
