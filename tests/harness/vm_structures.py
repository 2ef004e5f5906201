"""Following pointers through the VM's structures, with printas."""
import re

from harness import debugger, exhibits

ADDRESS = r"0x[0-9a-f]{16}"


def members(text: str) -> dict[str, str]:
    """By field name, each with any second line."""
    return dict(re.findall(r"^.*?::([^:\s]+): (.*(?:\n    = .*)?)$", text, re.M))


def address_in(text: str, before: str = "") -> str:
    match = re.search(f"{before}({ADDRESS})", text)
    assert match, text
    return match[1]


def landmarks(target: debugger.Target) -> dict[str, str]:
    """The address of one structure of each of many types, known by the pointer that leads to it."""
    def follow(**wanted: tuple[str, str]) -> None:
        lines = [f"printas {holder} {found[holder]}" for holder, _ in wanted.values()]
        for (name, (_, field)), text in zip(wanted.items(), exhibits.answers(target, *lines)):
            found[name] = address_in(members(text)[field])

    stacks, statics = exhibits.answers(target, "jstack -v", "printstatics")
    found = {
        "JavaThread": address_in(stacks, '"main" .*tid='),
        "CompilerThread": address_in(stacks, 'CompilerThread0" .*tid='),
        "Method": address_in(stacks, r"testapps.Exhibits.main.*Method\*="),
        "BufferBlob": address_in(stacks, "testapps.Exhibits.main.*pc="),
        "nmethod": address_in(stacks, r"testapps.ExhibitCode.*pc=(?=.*Compiled)"),
        "InstanceMirrorKlass": address_in(statics, "::Class_klass_knum.* @ "),
        "InstanceClassLoaderKlass": address_in(statics, "::ClassLoader_klass_knum.* @ "),
        "InstanceKlass": address_in(statics, "::String_klass_knum.* @ "),
        "CollectedHeap": address_in(statics, "::_collectedHeap: .* @ "),
    }
    follow(OSThread=("JavaThread", "_osthread"), ConstMethod=("Method", "_constMethod"),
           ObjArrayKlass=("InstanceKlass", "_array_klasses"), Symbol=("InstanceKlass", "_name"),
           ConstantPool=("InstanceKlass", "_constants"))
    follow(ConstantPoolCache=("ConstantPool", "_cache"))
    return found
