"""Every command that reads a JVM, with jcmd's and jhsdb's equals, for the benchmarks to time."""
import re
from pathlib import Path
from typing import NamedTuple

from harness import debugger
from harness.jvm import Jvm


class Command(NamedTuple):
    line: str
    jcmd: str = ""
    is_jhsdb_too: bool = False  # jhsdb takes the very same words
    at_prompt: bool = False
    is_live_only: bool = False

    @property
    def name(self) -> str:
        return re.sub(r"( -o| --dumpfile)? (\{|0 f|no_such|java\.).*", "", self.line)

    @property
    def may_fail(self) -> bool:
        return "no_such_name" in self.line

    def arguments(self, target: debugger.Target, operands: dict[str, str]) -> list[str]:
        typed = self.line.format(**operands)
        mode, *words = ["attach", "-c", typed] if self.at_prompt else typed.split()
        return [mode, *target.target, *words]


def _jhsdb(line: str, jcmd: str = "", at_prompt: bool = False) -> Command:
    return Command(line, jcmd, True, at_prompt)


# `jstack`, `pmap`, `jhisto`, `dumpheap` and the like at the prompt are the code of these modes.
COMMANDS = [
    *(Command(f"stack {options}".strip(), "Thread.print") for options in (
        "", "--thread main", "--group", "--locals", "--virtual", "--format json", "--format folded",
        "--format jcmd")),
    *(Command(line, is_live_only=True) for line in (
        "stack --kernel", "stack --unwinder libunwind", "sample --duration 50ms --mode wall",
        "process")),
    Command("perfmap -o {scratch}/output", "Compiler.perfmap", is_live_only=True),
    *map(Command, ("diagnose", "findpc {object} {method} {code} {stack}", "annotate",
                   "memory", "eval java.lang.System.lineSeparator",
                   "snapshot -o {scratch}/output")),
    Command("events", "VM.events"),
    Command("snapshot --heap -o {scratch}/output", "GC.heap_dump -all {scratch}/output"),
    Command("heap", "GC.heap_dump -all {scratch}/output"),
    _jhsdb("jstack", "Thread.print"),
    _jhsdb("jstack --mixed", "Thread.print"),
    _jhsdb("jstack --locks", "Thread.print -l"),
    _jhsdb("jinfo --flags", "VM.flags"),
    _jhsdb("jinfo --sysprops", "VM.system_properties"),
    _jhsdb("jsnap --all", "PerfCounter.print"),
    _jhsdb("jmap", "VM.dynlibs"),
    _jhsdb("jmap --heap", "GC.heap_info"),
    _jhsdb("jmap --histo", "GC.class_histogram -all"),
    _jhsdb("jmap --clstats", "VM.classloader_stats"),
    _jhsdb("jmap --finalizerinfo", "GC.finalizer_info"),
    _jhsdb("jmap --binaryheap --dumpfile {scratch}/output", "GC.heap_dump -all {scratch}/output"),
    *(_jhsdb(line, jcmd, at_prompt=True) for line, jcmd in (
        ("where -a", "Thread.print"), ("threads", "Thread.print"), ("universe", "GC.heap_info"),
        ("classes", "VM.class_hierarchy"), ("flags", "VM.flags -all"))),
    *(_jhsdb(line, at_prompt=True) for line in (
        "findsym no_such_name", "examine {stack}/8", "search threads {object}",
        "search codecache {method}", "search heap {object}", "inspect {object}", "g1regiondetails",
        "revptrs {object}", "class {landmark}",
        "print {klass}", "jdis {method}", "printall", "printmdo -a",
        "dumpclass {landmark} {scratch}", "livenmethods", "dumpcodecache",
        "vmstructsdump",
        "printas InstanceKlass {klass}", "printstatics")),
    *(Command(line, at_prompt=True) for line in (
        "scanoops 0 ffffffffffffffff {landmark}", "thread main",
        "threadcontext -a", "locals", "mem -v {stack}/8", "dis {code}",
        "disassemble {code}", "retained {object}", "dominators"))]


def find_operands(jvm: Jvm, landmark: str, scratch: Path) -> dict[str, str]:
    """`landmark` is a class with an instance. The addresses hold until the next collection."""
    def first(pattern: str, command: str) -> str:
        return str(re.findall(pattern, debugger.commands(jvm, command))[0])

    klass = first(r"@(0x\w+)", f"class {landmark}")
    frames = debugger.dump(jvm, "--thread", "main")["threads"][0]["frames"]
    return {"scratch": str(scratch), "landmark": landmark, "klass": klass,
            "object": first(r"0x\w+", f"scanoops 0 ffffffffffffffff {landmark}"),
            "method": first(r"<init>.*?@(0x\w+)", f"print {klass}"),
            "code": next(frame["pc"] for frame in frames if frame["kind"] == "interpreted"),
            "stack": first(r"Last_Java_SP: (0x\w+)", "thread main")}
