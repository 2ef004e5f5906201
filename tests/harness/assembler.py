"""Class files that javac would not write."""
import struct
from typing import Mapping

CLASS, FIELD, METHOD, INTERFACE_METHOD, INTEGER, LONG, STRING = 2, 9, 10, 11, 12, 13, 15
WIDE, RETURN = 196, 177


def _text(text: str) -> bytes:
    return struct.pack(">BH", 1, len(text.encode())) + text.encode()


def class_file(name: str, methods: Mapping[str, bytes]) -> bytes:
    """Of Java 5, with static methods that have those bytecodes, and the constants named above."""
    pool = [_text(name), b"\7\0\1", _text("java/lang/Object"), b"\7\0\3", _text("Code"),
            _text("()V"), _text("I"), b"\14\0\5\0\7", b"\11\0\2\0\10", b"\12\0\2\0\20",
            b"\13\0\4\0\20", struct.pack(">Bi", 3, -70000), struct.pack(">Bq", 5, -1 << 40), b"",
            b"\10\0\5", b"\14\0\5\0\6"]
    members = b""
    for method, code in methods.items():
        pool.append(_text(method))
        members += struct.pack(">5HI2HI", 9, len(pool), 6, 1, 5, len(code) + 12, 8, 400, len(code))
        members += code + bytes(4)
    return (struct.pack(">I3H", 0xcafebabe, 0, 49, len(pool) + 1) + b"".join(pool)
            + struct.pack(">6H", 0x21, CLASS, 4, 0, 0, len(methods)) + members + bytes(2))


def every_instruction() -> bytes:
    """All but invokedynamic, and those of subroutines. No verifier would accept it."""
    def short(number: int) -> bytes:
        return struct.pack(">h", number)

    with_slot = [*range(21, 26), *range(54, 59)]
    operands = {
        16: b"\xfb", 17: short(-300), 18: bytes([INTEGER]), 19: short(STRING), 20: short(LONG),
        132: b"\5\xfe", 185: short(INTERFACE_METHOD) + b"\1\0", 188: b"\12",
        197: short(CLASS) + b"\3", 200: struct.pack(">i", -3),
        **dict.fromkeys(with_slot, b"\xc8"),
        **dict.fromkeys([*range(153, 168), 198, 199], short(3)),
        **dict.fromkeys(range(178, 182), short(FIELD)),
        **dict.fromkeys(range(182, 185), short(METHOD)),
        **dict.fromkeys([187, 189, 192, 193], short(CLASS)),
    }
    code = b"".join(bytes([opcode]) + operands.get(opcode, b"") for opcode in range(201)
                    if opcode not in (168, 169, 170, 171, 186, WIDE))
    code += b"".join(bytes([WIDE, opcode]) + short(300) for opcode in with_slot)
    code += bytes([WIDE, 132]) + short(300) + short(-1000)
    for nops in range(4):  # each amount of padding
        for opcode, table in (170, [-1, 0, -5, -7]), (171, [2, -1 << 31, -5, 9, -7]):
            code += bytes(nops) + bytes([opcode])
            code += bytes(-len(code) % 4) + struct.pack(f">{len(table) + 1}i", -3, *table)
    return code + bytes([RETURN])


def subroutines() -> bytes:
    """jsr and ret, and the wide form of each."""
    return bytes([168, 0, 9, 201, 0, 0, 0, 9, RETURN,
                  75, 169, 0,
                  WIDE, 58, 1, 44, WIDE, 169, 1, 44])
