"""What the VM says about its generated code, as the oracle for findpc."""
import re
from typing import NamedTuple

from harness.jvm import Jvm
from harness.paths import APPS

AGENT_LOG = "code.log"
FLAGS = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintInterpreter",
         "-XX:CompileCommand=option,testapps/Shapes.outer,PrintNMethods",
         f"-agentpath:{APPS}/libcodelog.so={AGENT_LOG}"]


class Span(NamedTuple):
    name: str
    begin: int
    end: int


class Compilation(NamedTuple):
    compile_id: int
    method: str  # "testapps.Shapes.outer"
    tier: int
    osr_bci: int  # -1 if it is not OSR
    in_use: bool


def compilations(jvm: Jvm) -> dict[int, Compilation]:
    """From PrintCompilation, by compile id."""
    pattern = re.compile(r"^ *\d+ +(\d+) [%s!bn ]+(?:(\d) +)?(testapps\S+)::(\S+)"
                         r"(?: @ (\d+))? \(.*?\)(.*)", re.MULTILINE)
    found = {}
    for compile_id, tier, holder, method, bci, rest in pattern.findall(jvm.log()):
        found[int(compile_id)] = Compilation(
            int(compile_id), f"{holder}.{method}", int(tier or 4),  # without tiers there is only C2
            int(bci or -1), "made not entrant" not in rest)
    return found


def codelets(jvm: Jvm) -> list[Span]:
    """From PrintInterpreter."""
    pattern = re.compile(r"^(\S.*?)  (?:\d+ \w+  )?\[(0x\w+), (0x\w+)\] +\d+ bytes$", re.MULTILINE)
    return [Span(name, int(begin, 16), int(end, 16))
            for name, begin, end in pattern.findall(jvm.log())]


def nmethod_sections(jvm: Jvm) -> dict[str, Span]:
    """From PrintNMethods, for the last compilation of Shapes.outer."""
    pattern = re.compile(r"^ ([a-z ]+?) +\[(0x\w+),(0x\w+)\] = \d+$", re.MULTILINE)
    return {name: Span(name, int(begin, 16), int(end, 16))
            for name, begin, end in pattern.findall(jvm.log().split("Compiled method")[-1])}


def _agent_records(jvm: Jvm, kind: str) -> list[list[str]]:
    whole_lines = (jvm.directory / AGENT_LOG).read_text().split("\n")[:-1]
    return [line.split("\t")[1:] for line in whole_lines if line.startswith(kind + "\t")]


def stubs(jvm: Jvm) -> list[Span]:
    """From JVMTI: all generated code but nmethods."""
    return [Span(name, int(begin, 16), int(end, 16))
            for begin, end, name in _agent_records(jvm, "stub")]


def inline_chains(jvm: Jvm) -> dict[int, list[tuple[str, int]]]:
    """From JVMTI: the methods and bcis at each recorded pc, innermost first."""
    def scope(text: str) -> tuple[str, int]:
        holder, method, bci = text.split()
        return f"{holder[1:-1].replace('/', '.')}.{method}", int(bci)

    return {int(pc, 16): [scope(text) for text in scopes]
            for pc, *scopes in _agent_records(jvm, "pc")}
