"""Classes as jhsdb-c prints them, and as javap does, in a form that ignores the order of parts."""
import re
import subprocess
from typing import Iterable, NamedTuple

from harness import debugger
from harness.jdks import Jdk
from harness.waiting import TIMEOUT

# The attributes that no JVM keeps. Nor does it keep the type annotations inside Code.
_DROPPED = r"Deprecated|RuntimeInvisible\w+"


class ClassFile(NamedTuple):
    pool: list[str]
    outline: list[str]  # its heading and its own attributes
    members: dict[str, list[str]]  # by declaration and descriptor


def javap(jdk: Jdk, *arguments: object) -> str:
    command = [jdk.tool("javap"), "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-p"]
    return subprocess.run([*command, *map(str, arguments)], check=True, stdout=subprocess.PIPE,
                          encoding="utf-8", errors="replace", timeout=10 * TIMEOUT).stdout


def _blocks(text: str, indent: str) -> list[str]:
    """Each line of that indentation, with the deeper ones that follow it."""
    return re.findall(rf"^{indent}\S.*\n(?:{indent} .*\n)*", text, re.M)


def _without(text: str, indent: str, attributes: str) -> str:
    return re.sub(rf"^({indent}( *))(?:{attributes}):.*\n(?:\1 .*\n)*", "", text, flags=re.M)


def _parse(text: str, dropped: str) -> ClassFile:
    heading, rest = text.split("Constant pool:\n", 1)
    pool, rest = rest.split("\n{\n", 1)
    # JDK 8 ends no line after an annotation's default.
    rest = re.sub(r"(default_value: \S+)\}\n", r"\1\n}\n", rest)
    members, attributes = f"\n{rest}".split("\n}\n", 1)
    heading = re.sub(r"\A(.*\n){3}|, attributes: \d+", "", heading)
    found = {}
    for member in _blocks(f"{members}\n", "  "):
        member = re.sub(r"^      RuntimeVisibleTypeAnnotations:\n(       .*\n)*", "",
                        _without(member, "    ", dropped), flags=re.M)
        declaration, descriptor, details = member.split("\n", 2)
        parts = re.split(r"(?m)^(?=    \S|      \w+Table:)", details)
        found[declaration + descriptor] = sorted(parts)
    return ClassFile([" ".join(line.split()) for line in pool.splitlines()],
                     [heading, *sorted(_blocks(_without(attributes, "", dropped), ""))], found)


def describe(jdk: Jdk, classes: Iterable[object], also_drop: str = "") -> list[ClassFile]:
    """Of files or of the JDK's own classes, without what a JVM drops as it loads them."""
    dropped = "|".join(filter(None, [_DROPPED, also_drop]))
    texts = re.split(r"^(?=Classfile )", javap(jdk, "-v", *classes), flags=re.M)[1:]
    return [_parse(text, dropped) for text in texts]


def lines(file: ClassFile, *without: str) -> list[str]:
    """All of it but those attributes of its methods, in a form that shows differences well."""
    members = (part for name in sorted(file.members) for part in (name, *file.members[name])
               if part.strip().partition(":")[0] not in without)
    return list(filter(None, "\n".join([*file.outline, *file.pool, *members]).split("\n")))


def loaded(target: debugger.Target) -> list[tuple[str, str]]:
    """The name and the address of each class, by `classes`."""
    return re.findall(r"(?m)^(.*) @(0x\w{16})$", debugger.commands(target, "classes"))


def methods_in(page: str) -> dict[str, str]:
    """From what `print` says of a class: each method's address, by its title."""
    return dict(re.findall(r"(?m)^(.*) @(0x\w{16});$", page))


def pool_in(page: str) -> str:
    return page.rpartition("@")[2].strip()


Instructions = list[tuple[int, str, list[int]]]  # the bci, the mnemonic and the operands


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"-?\d+", text)]


def javap_instructions(code: str) -> Instructions:
    """A switch has its default first. An invocation has only its index in the pool."""
    found = []
    for bci, name, operands in re.findall(r"(?m)^ +(\d+): ([a-z]\w*) *(\{[^}]*\}|[^/\n]*)", code):
        numbers = _numbers(re.sub("//.*", "", operands))
        if name.endswith("switch"):
            numbers.insert(0, numbers.pop())
        found.append((int(bci), f"{name} {operands.strip()}" if name == "newarray" else name,
                      numbers[:1] if name.startswith("invoke") else numbers))
    return found


def jdis_instructions(page: str) -> Instructions:
    """In the same form."""
    found = []
    for bci, name, operands in re.findall(r"(?m)^(?:-?\d+   )?(\d+)   (\w+)(.*)", page):
        name += "_w" * ("[wide]" in operands)
        numbers = _numbers(re.split(r"[(<[]", operands)[0])
        if name == "multianewarray":
            numbers.append(int(operands.split()[-1]))
        found.append((int(bci), name + operands.rstrip() if name == "newarray" else name, numbers))
    return found
