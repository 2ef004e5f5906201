"""class, classes, print, jdis and dumpclass.

The differences that are meant:
- A static method keeps its `final`.
- Control characters, quotes and backslashes are escaped, and half a surrogate pair is U+FFFD.
- The arguments of a bootstrap method do not begin with their count, as if it were one of them.
- A switch has all of its cases, in order. An instruction after `wide`, and the dimensions of
  multianewarray, are read rightly. A field's index is the one in the class file.
- A class that is not linked has bytecode too.
- A class file keeps its bridge methods, and all the attributes that the JVM has kept.
- A listing has more marks and comments, no blank lines among its instructions, and no Java class of
  jhsdb's own in a blob's title.
- A codelet begins at its first instruction, not at the zeros before that.
- A double constant in a record is read rightly.
- A record of a method's entry has bci 0, not -1, and so names the arguments.
- An object that the compiler never made has its inherited fields, and each field its own value.
JDK 17 also gives a method's index in the cache and only the low half of a long or double in a pool,
and writes no StackMapTable and no annotations.
"""
import re

import pytest

from harness import class_files, listings

SPECIMEN = "testapps/ExhibitClasses$Specimen"
LIBRARY = ["java/lang/Object", "java/lang/String", "java/lang/Class", "java/lang/Thread$State",
           "java/util/concurrent/ConcurrentHashMap", "java/util/Map"]


@pytest.fixture(scope="module")
def pages(twins):
    """What our print says of the app's classes, and of some of the JDK's, by address."""
    addresses = [address for name, address in class_files.loaded(twins.core)
                 if name.startswith("testapps/") or name in LIBRARY]
    return dict(zip(addresses, twins.our_answers(*(f"print {each}" for each in addresses))))


def code_addresses(twins):
    """Of each nmethod, of a blob that has oop maps, and of a codelet."""
    code, stack = twins.our_answers("dumpcodecache", "jstack -v")
    return [re.findall(r"pc=(0x\w+).*Interpreted", stack)[0],
            *(f"{listings.blob_address(page):#x}" for page in listings.pages(code)
              if re.search("compiled method|Deoptimization", listings.title(page)))]


@pytest.fixture(scope="module")
def answers(twins, pages):
    """jhsdb's and ours, by the subject and then by the command."""
    methods = [each for page in pages.values() for each in class_files.methods_in(page).values()]
    commands = {
        "names": ["classes", "class java.lang.String", f"class {SPECIMEN}", "class no.Such"],
        "classes": [f"print {each}" for each in pages],
        "pools": [f"print {class_files.pool_in(page)}" for page in pages.values()],
        "methods": [*(f"jdis {each}" for each in methods), f"print {methods[-1]}"],
        "code": [f"print {each}" for each in code_addresses(twins)],
    }
    twins.install_hsdis()
    found = twins.compare(*(line for lines in commands.values() for line in lines))
    return {subject: {line: found[line] for line in lines} for subject, lines in commands.items()}


def without_final(text):
    return text.replace("static final ", "static ")


def without_wide_numbers(text, jdk):
    pattern = r"(?i)((?:_|<|[=:/] )(?:long|double)) -?\d[\d.E-]*"
    return text if jdk.major >= 25 else re.sub(pattern, r"\1", text)


def as_we_spell_strings(text):
    def escape(string):
        escapes = {0: r"\x00", 9: r"\t", 10: r"\n", 13: r"\r", 27: r"\x1b", 34: r'\"', 92: r"\\"}
        return string[1] + string[2].translate(escapes).replace("half ?", "half \ufffd")

    return re.sub(r'(?s)((?:String|Utf8) ")(.*?)(?="(?:>| \n))', escape, text)


def test_names(answers):
    for real, ours in answers["names"].values():
        assert ours == real != ""


def test_classes(answers):
    for real, ours in answers["classes"].values():
        assert without_final(ours) == without_final(real)


def test_constant_pools(answers, jdk):
    for real, ours in answers["pools"].values():
        real = re.sub(r"(InvokeDynamic #\d+ #\d+\[#\d+) #\d+", r"\1", real)
        assert without_wide_numbers(ours, jdk) == \
            without_wide_numbers(as_we_spell_strings(real), jdk)


def comparable_rows(text, jdk):
    """The lines of jdis, less what jhsdb gets wrong."""
    text = re.sub(r"(switch default: \d+,).*|(multianewarray .*\]) \d+", r"\1\2", text)
    text = re.sub(r"(field|[gp]\wtstatic) #\d+", r"\1", without_final(text))
    if jdk.major < 25:
        text = re.sub(r"(invoke\w+) #\d+(\(\d+\))?", r"\1", text)
    return without_wide_numbers(text, jdk).split("\n")


def test_methods(answers, jdk):
    compared = 0
    for real, ours in answers["methods"].values():
        # jhsdb throws, or loses its place among the instructions.
        if "\n\tat " in real or re.search(r"\[wide\]|tableswitch", ours):
            continue
        assert comparable_rows(ours, jdk) == comparable_rows(as_we_spell_strings(real), jdk)
        compared += 1
    assert compared > 0.9 * len(answers["methods"]) > 500


def test_class_files(twins, tmp_path):
    def text_of(file):
        file = file._replace(outline=[file.outline[0].partition(", methods")[0]], members={
            name: parts for name, parts in file.members.items()
            if "ACC_BRIDGE" not in "".join(parts)})
        lost = ["StackMapTable"] if twins.jdk.major < 25 else []
        return [without_wide_numbers(line, twins.jdk) for line in class_files.lines(file, *lost)]

    names = [SPECIMEN, "testapps/ExhibitCode", "java/util/concurrent/ConcurrentHashMap"]
    assert twins.real_answers(*(f"dumpclass {name} {tmp_path}/real" for name in names)) == \
        twins.our_answers(*(f"dumpclass {name} {tmp_path}/ours" for name in names))
    dropped = "LocalVariableTypeTable" + r"|RuntimeVisible\w+" * (twins.jdk.major < 25)
    real, ours = (class_files.describe(twins.jdk, [folder / f"{name}.class" for name in names],
                                       dropped)
                  for folder in (tmp_path / "real", tmp_path / "ours"))
    for real_file, our_file in zip(real, ours, strict=True):
        assert text_of(our_file) == text_of(real_file)
        assert set(real_file.outline[1:]) <= set(our_file.outline)


def title(page):
    return re.sub(r"\[[\w.]+Blob \]|\[0x\w+,", "", without_final(listings.title(page)))


def notes(page):
    """All that follows an instruction, by the address of that."""
    page = re.sub(r"(ScObj\d+ [^[=\n]+).*", r"\1", without_final(page)).replace("= -1", "= 0")
    page = re.sub(r"(?<=double )\S+D|Next Codelet.*", "", page)
    page = re.sub(r"bci = 0\b.*\n *locals .*",
                  lambda entry: re.sub(r"\([\['].*?,", "(", entry[0]), page)
    return {line.address: line.notes for line in listings.lines(page) if line.notes}


def test_code(answers, jdk):
    compared = []
    for real, ours in answers["code"].values():
        if "\n\tat " in real:
            continue
        assert title(ours) == title(real)
        assert notes(ours) == notes(real)
        compared.append(real)
    assert len(compared) > 0.9 * len(answers["code"])
    compared = "".join(compared)
    for kind in ["Interpreter codelet", "locals (", "expressions (", "monitors (", "Oops:",
                 "Callee saved:", "L) ", "oop 0x"]:
        assert kind in compared
    assert "ScObj0 " in compared or jdk.major < 25  # which throws there
