"""threadcontext and search."""
import re
import struct
from pathlib import Path

from harness import binaries, cores, debugger, exhibits, listings, procfs, stacks
from harness.machine import IS_AARCH64
from harness.waiting import wait_until

NEEDLE = 0x5eed_c0de_0000_0001  # a local of ExhibitCode.interpretedLeaf
MIXER_CONSTANT = 0x1234_5678_9abc_def1

SP, PC = ("sp", "pc") if IS_AARCH64 else ("rsp", "rip")
# Of a system call. The first is left out, since AArch64 has its result there.
ARGUMENTS = ["r1", "r2", "r3", "r4", "r5"] if IS_AARCH64 else ["rsi", "rdx", "r10", "r8", "r9"]
READELF_NAMES = {"lr": "x30", **{f"r{n}": f"x{n}" for n in range(30)}} if IS_AARCH64 else \
    {"rfl": "rflags", "fsbase": "fs.base", "gsbase": "gs.base"}


def contexts(text):
    """For each thread id, each register's value and what is said of it."""
    return {int(nid): {name: (0 if value == "null" else int(value, 16), said) for name, value, said
                       in re.findall(r"(?m)^(\w+): (null|0x\w{16})(?:: )?(.*\n(?: .+\n)*)", body)}
            for nid, body in re.findall(r'(?ms)^Thread "[^\n]*" id=(\d+)[^\n]*\n(.*?)^ \n', text)}


def test_registers_are_those_in_the_notes_of_the_core(dead_exhibits):
    notes = binaries.tool("eu-readelf", "--notes", dead_exhibits.path)
    expected = {}
    for note in re.findall(r"PRSTATUS\n((?:    .*\n)+)", notes):
        values = dict(re.findall(r"([\w.]+): +(-?\w+)", note))
        expected[int(values["pid"])] = values
    found = contexts(debugger.commands(dead_exhibits, "threadcontext -a"))
    threads = debugger.dump(dead_exhibits)["threads"]
    assert set(found) == {each["nid"] for each in threads if each["java"]}
    for nid, registers in found.items():
        assert len(registers) == (34 if IS_AARCH64 else 26)
        for name, (value, _) in registers.items():
            assert value == int(expected[nid][READELF_NAMES.get(name, name)], 0) % 2**64, name


def test_live_registers_are_those_of_the_system_call(live_exhibits):
    ((nid, registers),) = contexts(debugger.commands(live_exhibits, "threadcontext coder")).items()
    path = Path(f"/proc/{live_exhibits.pid}/task/{nid}/syscall")
    call = wait_until(lambda: path.read_text().split()[2:], "the thread waits again")
    *arguments, sp, pc = (int(word, 16) for word in call)
    assert [registers[name][0] for name in [*ARGUMENTS, SP]] == [*arguments, sp]
    assert pc - registers[PC][0] in (0, 4)  # AArch64 has already stepped back to repeat the call
    assert procfs.is_free(live_exhibits.pid)


def test_verbose_registers_say_what_findpc_does(dead_exhibits):
    brief, verbose, flag_last = (next(iter(contexts(each).values())) for each in exhibits.answers(
        dead_exhibits, "threadcontext coder", "threadcontext -v coder", "threadcontext coder -v"))
    assert flag_last == verbose
    assert brief[SP][1].startswith('In java stack for thread "coder"')
    # A leaf on AArch64 has no frame of its own.
    assert re.search(r"\n   sp \+ 0x0 in frame [01]: native ", verbose[SP][1])
    assert all(said.count("\n") == 1 for _, said in brief.values())
    verbose.pop("pstate", None)  # its flags are no address, even where the heap has that one
    answers = exhibits.own_answers(dead_exhibits, *(f"findpc {value:#x}"
                                                    for value, _ in verbose.values()))
    for (value, said), answer in zip(verbose.values(), answers):
        if "In unknown location" in answer:
            assert said == "\n"
        else:
            assert answer.rstrip("\n") == f"Address {value:#018x}: {said}".rstrip("\n")


def test_search_threads_finds_every_copy_and_names_its_frame(exhibited):
    context, needles, zeros = exhibits.answers(exhibited, "threadcontext -v coder",
                                               f"search threads {NEEDLE:#x}", "search threads 0")
    ((nid, registers),) = contexts(context).items()
    sp, said = registers[SP]
    base = int(re.findall(r"In java stack \[(\w+),", said)[0], 16)
    words = struct.iter_unpack("<Q", listings.read_bytes(exhibited, sp, base - sp))
    stack = {sp + 8 * index: word for index, (word,) in enumerate(words)}
    # The kernel notes a live thread's processor above its stack, so its zeros come and go.
    for value, answer in [(NEEDLE, needles), (0, zeros)][:1 + isinstance(exhibited, cores.Core)]:
        hits = [int(at, 16) for at in re.findall(rf"stack of thread {nid} at (\w+)", answer)]
        assert [at for at in hits if at >= sp] == [at for at in stack if stack[at] == value]
    assert re.search(rf'(?m)^found on the stack of thread {nid} at 0x\w{{16}}\n   "coder", sp \+ '
                     r"0x\w+ in frame \d+: interpreted testapps.ExhibitCode.interpretedLeaf "
                     r"\(ExhibitCode.java:", needles)


def test_search_codecache_finds_a_method_and_an_operand(exhibited):
    frames = stacks.thread_named(debugger.dump(exhibited), "coder")["frames"]
    (pc,) = (each["pc"] for each in frames if "outlinedMixer" in each.get("name", ""))
    page, = exhibits.answers(exhibited, f"disassemble {pc}")
    method = int(re.findall(r"@(\w+) \]", page)[0], 16)
    # AArch64 builds a constant from pieces.
    values = [method] if IS_AARCH64 else [method, MIXER_CONSTANT]
    answers = exhibits.answers(exhibited, *(f"search codecache {each:x}" for each in values))
    for value, answer in zip(values, answers):
        hits = [int(at, 16) for at in re.findall(r"(?m)^found at (\w+)", answer)]
        assert {listings.read_bytes(exhibited, at, 8) for at in hits} == {struct.pack("<Q", value)}
        assert any(listings.blob_address(page) < at < listings.lines(page)[-1].address
                   for at in hits)
        assert "NMethod for testapps/ExhibitCode.outlinedMixer(JZ)V content: [" in answer


def test_each_mistake_gets_one_line(any_parked):
    mistakes = {
        "threadcontext": "usage", "threadcontext -v": "usage", "threadcontext nobody": "nobody",
        "search": "usage", "search threads": "usage", "search stacks 1": "usage",
        "search threads xyz": "not an address", "search perm 1": "permanent generation",
    }
    answers = exhibits.own_answers(any_parked, *mistakes)
    for (line, reason), answer in zip(mistakes.items(), answers):
        assert reason in answer and answer.count("\n") == 1, (line, answer)
