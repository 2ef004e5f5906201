"""dis, disassemble, livenmethods, dumpcodecache, threadcontext and search.

jhsdb gets a plug-in that spells instructions with capstone. test_classes.py compares what is said
of each instruction. The differences that are meant:
- Padding, data and the rest of an overwritten instruction are not decoded.
- Registers have no trapno and err, which the kernel does not keep, and rfl has its value.
- A hit is followed by a line that says what holds it.
- The code cache is also searched for operands, which need not be aligned.
JDK 17 has no threadcontext, and puts RuntimeStub before some names. JDK 25 throws at the end of
each code heap. Neither's dumpcodecache gets past the interpreter.
"""
import re

import pytest

from harness import exhibits, listings


@pytest.fixture(scope="module")
def compared(twins):
    (where,) = twins.our_answers("where coder")
    nid, method, pc = re.search(
        r"(?s)Thread (\d+).* outlinedMixer\S+ \S+ @(\w+).*?pc = (\w+)", where).groups()
    specimen, _ = exhibits.specimen_and_mirror(twins.core)
    lines = {"dis": f"dis {pc} 24", "disassemble": f"disassemble {pc}", "live": "livenmethods",
             "registers": f"threadcontext {nid}", "stacks": f"search threads {specimen:#x}",
             "code": f"search codecache {method}"}
    twins.install_hsdis()
    return dict(zip(lines, twins.compare(*lines.values()).values()))


def instructions(page):
    return {line.address: line.text.split() for line in listings.lines(page)}


def marks(page):
    return {(line.address, mark) for line in listings.lines(page) for mark in line.marks}


def test_dis(compared):
    real, ours = compared["dis"]
    assert listings.title(ours) == listings.title(real)
    # It reads no byte after the last, and so cannot decode an instruction that goes on there.
    real, ours = (list(instructions(page).items()) for page in (real, ours))
    assert ours[:-1] == real[:len(ours) - 1] != [] and ours[-1][0] == real[len(ours) - 1][0]


@pytest.mark.parametrize("name", ["disassemble", "live"])
def test_compiled_methods(compared, name):
    real, ours = ({listings.blob_address(page): page for page in listings.pages(text)}
                  for text in compared[name])
    assert sorted(ours) == sorted(real) != []
    for address, page in real.items():
        expected, found = instructions(page), instructions(ours[address])
        alike = [at for at in expected if found.get(at) == expected[at]]
        undecoded = [at for at in found if found[at][0].startswith(".")]
        assert len(alike) == len(expected) or undecoded and len(alike) > 0.8 * len(expected)
        assert marks(page) <= marks(ours[address])


@pytest.mark.usefixtures("compared")
def test_dumpcodecache(twins):
    def titles(text):
        return [re.sub(r"\[.*\]|RuntimeStub: ", "", listings.title(page))
                for page in listings.pages(text)]

    ours = titles(*twins.our_answers("dumpcodecache"))
    end = next(i for i, title in enumerate(ours) if "code blob Interpreter " in title)
    real = titles(twins.real_answer_until("dumpcodecache", ours[end - 1].rpartition(" ")[2]))
    assert len(real) > 3 and real == ours[end - len(real):end]


def test_registers(compared, jdk):
    real, ours = compared["registers"]
    if jdk.major < 25:
        assert real.startswith("Unrecognized command")
        return
    assert ours.splitlines()[0] == real.splitlines()[0]
    real, ours = (re.findall(r"(?m)^(?!trapno|err|rfl)(\w+): (\w+)(:?)", text)
                  for text in (real, ours))
    assert [each[:2] for each in ours] == [each[:2] for each in real] != []
    assert all(our_note for (*_, our_note), (*_, note) in zip(ours, real) if note)


def test_search_threads(compared):
    real, ours = compared["stacks"]
    assert sorted(ours.splitlines()[::2]) == sorted(real.splitlines()) != []


def test_search_codecache(compared):
    real, ours = ({int(at, 16) for at in re.findall(r"(?m)^found at (\w+)", text)}
                  for text in compared["code"])
    assert {at for at in ours if at % 8 == 0} == real != set()
