"""class, classes, print, jdis and dumpclass."""
import itertools
import os
import re
import subprocess

import pytest

from harness import assembler, class_files, cores, debugger, exhibits, listings, stacks
from harness.core_layout import CoreLayout, overwrite
from harness.paths import APPS, ROOT
from harness.waiting import TIMEOUT

SPECIMEN = "testapps/ExhibitClasses$Specimen"
FAMILY = "testapps/ExhibitClasses"
LIBRARY = ["java/lang/Object", "java/lang/String", "java/lang/Thread$State",
           "java/lang/invoke/MethodHandle", "java/util/Map"]

# Each name, and the file that it must go to.
ODD_NAMES = {
    "../up": "%2E%2E%2Fup", "/root": "%2Froot", "a/../../b": "a%2F%2E%2E%2F%2E%2E%2Fb",
    "..": "%2E%2E", "red\x1b[31m\n": "red%1B[31m%0A", "csi\x9b": "csi%C2%9B",
    "caf\u00e9/two words": "caf\u00e9/two words",
}
AGENT = f"-agentpath:{APPS}/libtestapps.so"
LONG_NAME = "x" * 300
CRAFTED = {"every": assembler.every_instruction(), "subroutines": assembler.subroutines()}


def address_of(target, name):
    (address,) = re.findall(r" @(0x\w+)", debugger.commands(target, f"class {name}"))
    return address


def method_of(target, class_name, name):
    methods = class_files.methods_in(
        debugger.commands(target, f"print {address_of(target, class_name)}"))
    (address,) = (methods[title] for title in methods if f" {name}(" in title)
    return address


def dump(target, folder, names):
    debugger.commands(target, *(f"dumpclass {name} {folder}" for name in names))
    return [folder / f"{name}.class" for name in names]


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def have_like_bytes(file, other):
    """Two JVMs may keep the methods of a class in different orders."""
    return sorted(file.read_bytes()) == sorted(other.read_bytes())


def run_java(jdk, class_path, main):
    return subprocess.run([jdk.tool("java"), "-Xint", "-XX:+UseSerialGC", "-cp", class_path, main],
                          check=True, stdout=subprocess.PIPE, timeout=TIMEOUT).stdout


@pytest.fixture(scope="module")
def originals(jdk):
    """What javap says of the files of some classes that Exhibits has loaded."""
    own = {f"testapps/{path.stem}": path for path in (APPS / "classes").glob(f"{FAMILY}*")}
    return dict(zip([*own, *LIBRARY], class_files.describe(jdk, [*own.values(), *LIBRARY]),
                    strict=True))


@pytest.fixture(scope="module")
def crafted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crafted")
    for name in "Linked", "Unlinked":
        (folder / f"{name}.class").write_bytes(assembler.class_file(name, CRAFTED))
    return folder


@pytest.fixture(scope="module")
def modern(jdk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("modern")
    if jdk.major >= 17:
        subprocess.run([jdk.tool("javac"), "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-g",
                        "-parameters", "-Xlint:all", "-Werror", "-d", folder,
                        ROOT / "testapps/modern/Modern.java"], check=True, timeout=10 * TIMEOUT)
    return folder


@pytest.fixture(scope="module")
def loaders(jdk, modern, tmp_path_factory):
    twins = [tmp_path_factory.mktemp("twin") for _ in range(2)]
    for folder in twins:
        (folder / "Twin.class").write_bytes(assembler.class_file("Twin", {folder.name: b"\xb1"}))
    with cores.small_jvm(jdk, "Loaders", *map(str, [modern, *twins]), flags=[AGENT]) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def unverified(jdk, crafted, tmp_path_factory):
    odd = tmp_path_factory.mktemp("odd")
    for number, name in enumerate([*ODD_NAMES, LONG_NAME]):
        (odd / f"{number}.class").write_bytes(assembler.class_file(name, {}))
    flags = [AGENT, "-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"]
    with cores.small_jvm(jdk, "Loaders", str(crafted), str(odd), flags=flags) as jvm:
        yield jvm


def test_class_takes_dots_or_slashes(exhibited):
    dotted, slashed, array = exhibits.answers(
        exhibited, "class testapps.ExhibitCode", "class testapps/ExhibitCode",
        "class [Ljava.lang.String;")
    assert re.fullmatch(r"testapps/ExhibitCode @0x\w{16}\n", dotted) and dotted == slashed
    assert array.startswith("[Ljava/lang/String; @0x")
    assert "InstanceKlass for testapps/ExhibitCode" in \
        debugger.findpc(exhibited, int(dotted.split("@")[1], 16))[0]


def test_classes_lists_what_the_jvm_has_logged(launch, jdk):
    jvm = launch(jdk, "Parked", flags=["-Xlog:class+load:stderr:none" if jdk.major > 8
                                       else "-XX:+TraceClassLoading"])
    assert jvm.ask("ping") == "pong"
    logged = re.findall(r"(?<!\S)([\w.$]+) (?:source: |from .*\])", jvm.log())
    listed = {name for name, _ in class_files.loaded(jvm)}
    assert len(logged) > 400 and {name.replace(".", "/") for name in logged} <= listed
    assert {name.replace("/", ".") for name in listed if not re.search(r"^\[|Lambda|\+0x", name)} \
        <= set(logged)


def test_print_of_a_class_and_of_its_pool(exhibited, originals):
    page, string = exhibits.answers(exhibited, *(f"print {address_of(exhibited, name)}"
                                                 for name in (SPECIMEN, "java.lang.Class")))
    assert page.startswith("\nfinal class testapps.ExhibitClasses$Specimen [signature <T::")
    assert re.search(r"\nSuper Class\npublic class java.lang.Object @\w+\nInterfaces\n"
                     r"abstract interface testapps.ExhibitClasses\$Shape @\w+\n"
                     r"public abstract interface java.io.Serializable @", page)
    assert "\ntransient  java.util.List items; [signature Ljava/util/List<TT;>;] " in page
    assert "static int overloaded(java.lang.String[])" in page.replace("[varargs] ", "")
    assert page.count(" (offset = ") + len(class_files.methods_in(page)) == \
        len(originals[SPECIMEN].members)
    assert " long klass; (offset = " in string  # which the VM injects

    pool = debugger.commands(exhibited, f"print {class_files.pool_in(page)}")
    rows = re.findall(r"(?m)^(\d+) JVM_CONSTANT_(?:Unresolved)?(\w+) ", pool)
    assert rows == [re.match(r"#(\d+) = (\w+)", line).groups() for line in originals[SPECIMEN].pool]
    for constant in ["Long 5000000000 ", "Float 1.5E-5 ", "Double 0.1 ", 'String "four" ']:
        assert f"JVM_CONSTANT_{constant}\n" in pool


def test_jdis_agrees_with_javap(exhibited, originals):
    addresses = dict(class_files.loaded(exhibited))
    pages = exhibits.answers(exhibited, *(f"print {addresses[name]}" for name in originals))
    commands = [[f"jdis {each}" for each in class_files.methods_in(page).values()]
                for page in pages]
    answers = exhibits.answers(exhibited, *itertools.chain(*commands))
    shown, unread = "".join(answers), iter(answers)
    for lines, original in zip(commands, originals.values()):
        methods = itertools.islice(unread, len(lines))
        expected = [class_files.javap_instructions("".join(parts))
                    for name, parts in original.members.items() if "descriptor: (" in name]
        assert sorted(filter(None, map(class_files.jdis_instructions, methods))) == \
            sorted(filter(None, expected))
    for text in ["[fast_igetfield]", "[fast_aldc]", "[invokehandle]", "[return_register_finalizer]",
                 " [Name and Type getAsInt:(Ljava.util.List;)Ljava.util.function.IntSupplier;]"]:
        assert text in shown


def test_jdis_has_lines_handlers_and_what_is_thrown(exhibited, originals):
    method = method_of(exhibited, SPECIMEN, "interpretedBranches")
    page, printed = exhibits.answers(exhibited, f"jdis {method}", f"print {method}")
    assert page == printed
    (original,) = ("".join(parts) for name, parts in originals[SPECIMEN].members.items()
                   if "interpretedBranches" in name)
    lines = re.findall(r"line (\d+): (\d+)", original)
    assert len(lines) > 10 and all(f"\n{line}   {bci}   " in page for line, bci in lines)
    assert re.findall(r"(?m)^(\d+) (\d+) (\d+) .*?(ClassCastException|ny)", page) == \
        re.findall(r"(?m)^ +(\d+) +(\d+) +(\d+) +(?:Class java/lang/|a)(\w+)", original) != []
    assert re.search(r"\nChecked Exception\(s\)\n.*java.io.IOException", page)
    assert re.search(r"getfield #\d+ \[Field int count\] .* of final class .*Specimen ", page)


def test_print_of_code(exhibited):
    frames = stacks.thread_named(debugger.dump(exhibited), "coder")["frames"]
    compiled, interpreted = (next(each["pc"] for each in frames if name in each.get("name", ""))
                             for name in ("outlinedMixer", "interpretedLeaf"))
    method = method_of(exhibited, "testapps.ExhibitCode", "outlinedMixer")
    printed, disassembled, codelet, page = exhibits.answers(
        exhibited, f"print {compiled}", f"disassemble {compiled}", f"print {interpreted}",
        f"print {method}")
    assert printed == disassembled and f"\nCompiled Code\n{listings.title(printed)}\n" in page
    assert listings.title(codelet).startswith("Interpreter codelet [")


@pytest.mark.jdks(since=10)  # where the objects are eliminated
def test_a_listing_says_where_the_values_of_a_frame_are(exhibited):
    (thread,) = debugger.dump(exhibited, "--thread", "locals-escape")["threads"]
    (frame,) = (each for each in thread["frames"] if "outlinedEscape" in each.get("name", ""))
    lines = listings.lines(debugger.commands(exhibited, f"print {frame['pc']}"))
    (notes,) = ("\n".join(before.notes) for before, line in zip(lines, lines[1:])
                if "Requested Address" in line.marks)
    assert re.search(r"\nlocals .*\('labelled', #ScObj0\) \('pair', #ScObj1\)", notes)
    fields = dict(re.findall(r"\[(\w+) :\d\]=\(#(.*?)\)", notes))
    assert set(fields) == {"x", "y", "flag", "label", "weight", "count"}
    assert fields["y"].endswith(", long") and fields["weight"].endswith(", double")
    assert re.search(rf"\nScObj1 long\[2\]=.* \[1\]=\(#long {0x1234_5678_9abc_def0}L\) }}", notes)
    label = re.fullmatch(r"(?:stack)?(\S+), (narrow)?oop", fields["label"])
    assert label[1] in re.findall(r"(?m)^(?:Narrow)?Oops:(.*)", notes)[0].split()


def test_dumped_classes_equal_their_files(live_exhibits, dead_exhibits, originals, jdk, tmp_path):
    files = dump(dead_exhibits, tmp_path, originals)
    assert all(map(have_like_bytes, files, dump(live_exhibits, tmp_path / "live", originals)))
    dumped = class_files.describe(jdk, files)
    for (name, original), copy in zip(originals.items(), dumped, strict=True):
        # The JVM need not verify its own classes, and keeps no parameters of the earliest.
        lost = ("StackMapTable", "MethodParameters") if name in LIBRARY else ()
        assert class_files.lines(copy, *lost) == class_files.lines(original, *lost), name
    assert run_java(jdk, tmp_path, FAMILY) == run_java(jdk, APPS / "classes", FAMILY) != b""


def test_every_loaded_class_can_be_dumped(dead_exhibits, jdk, tmp_path):
    classes = [(name, address) for name, address in class_files.loaded(dead_exhibits)
               if not re.search(r"[\[;]", name)]
    result = debugger.run("attach", *dead_exhibits.target, stdin="".join(
        f"dumpclass {address} {tmp_path}\n" for _, address in classes))
    # Only method handles, and only before hidden classes, have objects patched in.
    assert all(re.search("kept no StackMapTable|constants of java/lang/invoke/LambdaForm", line)
               for line in result.stderr.splitlines())
    assert files_in(tmp_path) == {f"{name}.class" for name, _ in classes}
    generated = [tmp_path / f"{name}.class" for name, _ in classes if "$$Lambda" in name]
    assert class_files.javap(jdk, "-c", *generated).count("final class ") == len(generated) > 10


def test_every_instruction(unverified, crafted, jdk, tmp_path):
    names = ["Linked", "Unlinked"]
    files = class_files.describe(jdk, [*(crafted / f"{name}.class" for name in names),
                                       *dump(unverified, tmp_path, names)])
    for name, original, copy in zip(names, files[:2], files[2:], strict=True):
        assert class_files.lines(copy) == class_files.lines(original)
        every, subroutines = (class_files.jdis_instructions(
            debugger.commands(unverified, f"jdis {method_of(unverified, name, method)}"))
            for method in CRAFTED)
        code, _ = original.members.values()
        assert every == class_files.javap_instructions("".join(code))
        # From JDK 25, javap leaves out their operands.
        assert subroutines == [(0, "jsr", [9]), (3, "jsr_w", [12]), (8, "return", []),
                               (9, "astore_0", []), (10, "ret", [0]), (12, "astore_w", [300]),
                               (16, "ret_w", [300])]
        assert len({mnemonic for _, mnemonic, _ in every + subroutines}) == 200 + 12


@pytest.mark.jdks(until=17)  # JDK 22, and updates of 21, keep the tables
def test_a_file_that_cannot_pass_verification_gets_a_warning(unverified, tmp_path):
    (answer,) = exhibits.answers(unverified, f"dumpclass {SPECIMEN} {tmp_path}")
    assert "kept no StackMapTable" in answer and files_in(tmp_path) == {f"{SPECIMEN}.class"}


@pytest.mark.jdks(since=17)
def test_records_nests_and_sealed_classes(loaders, modern, jdk, tmp_path):
    files = sorted(modern.iterdir())
    described = class_files.describe(
        jdk, [*files, *dump(loaders, tmp_path, [file.stem for file in files])])
    for original, copy in zip(described[:len(files)], described[len(files):], strict=True):
        assert class_files.lines(copy) == class_files.lines(original)
    assert run_java(jdk, tmp_path, "Modern") == run_java(jdk, modern, "Modern") != b""


def test_breakpoints_are_shown_but_not_dumped(loaders, dead_exhibits, tmp_path):
    page = debugger.commands(loaders, f"jdis {method_of(loaders, SPECIMEN, 'interpretedFields')}")
    assert re.findall(r"(\d+)   ([a-z]\w+) .*\[breakpoint\]", page) == \
        [("0", "aload_0"), ("2", "getfield")]
    assert have_like_bytes(*dump(loaders, tmp_path, [SPECIMEN]),
                           *dump(dead_exhibits, tmp_path / "plain", [SPECIMEN]))


def test_a_redefined_class(loaders, jdk, tmp_path):
    name = "testapps/Loaders$Former"
    (old,) = re.findall(r"Former\.answer.*Method\*=(\w+)", debugger.commands(loaders, "jstack -v"))
    new = method_of(loaders, name, "answer")
    before, after = exhibits.answers(loaders, f"jdis {old}", f"jdis {new}")
    assert "<long 100000L>" in before and "parkForever" in before
    assert "<long 5000000000L>" in after and "parkForever" not in after
    assert "Long 100000 " in debugger.commands(loaders, f"print {class_files.pool_in(before)}")
    dump(loaders, tmp_path, [name])
    assert run_java(jdk, tmp_path, name) == b"5000000042\n"


def test_several_classes_of_one_name(loaders, tmp_path):
    addresses = re.findall(r"(?m)^Twin @(0x\w+)$", debugger.commands(loaders, "class Twin"))
    assert len(set(addresses)) == 2
    first, second, named = exhibits.answers(loaders, *(
        f"dumpclass {each} {tmp_path}/{each}" for each in [*addresses, "Twin"]))
    assert (first, second) == ("", "") and f"this is the one at {addresses[0]}" in named
    first, second, named = ((tmp_path / each / "Twin.class").read_bytes()
                            for each in [*addresses, "Twin"])
    assert named == first != second


def test_odd_names_stay_inside_the_folder(unverified, tmp_path):
    classes = class_files.loaded(unverified)
    (too_long,) = (index for index, (name, _) in enumerate(classes) if name == LONG_NAME)
    shown = {name.replace("\x1b", r"\x1b").replace("\n", r"\n").replace("\x9b", r"\u009b")
             for name in ODD_NAMES}
    *answers, refusal = exhibits.answers(unverified, *(
        f"dumpclass {address} {tmp_path}/a/b" for _, address
        in [*(each for each in classes if each[0] in shown), classes[too_long]]))
    assert files_in(tmp_path) == {f"a/b/{file}.class" for file in ODD_NAMES.values()}
    assert sum("is not a safe path" in answer for answer in answers) == len(ODD_NAMES) - 1
    assert refusal.endswith(".class: File name too long\n")


def test_no_link_below_the_folder_is_followed(any_parked, tmp_path):
    outside, folder = tmp_path / "outside", tmp_path / "my classes"
    outside.mkdir()
    (outside / "precious").write_text("kept")
    (folder / "testapps").mkdir(parents=True)
    (tmp_path / "link").symlink_to(folder)
    (folder / "java").symlink_to(outside)
    (folder / "testapps/Parked.class").symlink_to(outside / "precious")
    (folder / "testapps/App.class").hardlink_to(outside / "precious")
    os.mkfifo(folder / "testapps/States.class")
    refusal, *answers = exhibits.answers(
        any_parked, f"dumpclass java.lang.Object {folder}", f"dumpclass testapps.Parked {folder}",
        f"dumpclass testapps.App '{folder}'", f"dumpclass testapps.States {tmp_path}/link")
    assert refusal.endswith("a symbolic link or a file is in the way\n") and answers == [""] * 3
    assert files_in(outside) == {"precious"} and (outside / "precious").read_text() == "kept"
    assert [path.read_bytes()[:4] for path in (folder / "testapps").iterdir()] == \
        [b"\xca\xfe\xba\xbe"] * 3


def test_the_folder_may_be_left_out_or_be_in_home(any_parked, tmp_path):
    debugger.run("attach", any_parked.pid, "-c", "dumpclass testapps.App", "-c",
                 "dumpclass testapps.App ~/dumped", cwd=tmp_path,
                 env=debugger.environment(HOME=str(tmp_path / "home")))
    assert files_in(tmp_path) == {"testapps/App.class", "home/dumped/testapps/App.class"}


def test_a_script_does_not_hold_the_jvm_while_a_file_is_written(any_parked, tmp_path):
    result = debugger.run("attach", any_parked.pid, stdin="class testapps.App\n"
                          f"dumpclass testapps.App {tmp_path}\nclass testapps.App\n")
    assert "released the JVM to write the file" in result.stderr
    assert result.stdout.count("testapps/App @") == 2


def test_each_mistake_gets_one_line(any_parked, tmp_path):
    klass, array = address_of(any_parked, "testapps.App"), address_of(any_parked, "[I")
    method = method_of(any_parked, "testapps.App", "serve")
    lock = next(lock["address"] for thread in debugger.dump(any_parked)["threads"]
                for lock in stacks.locks(thread))
    (tmp_path / "file").touch()
    mistakes = {
        "class": "usage", "class a b": "usage", "class no.Such": "class not found: no.Such",
        "classes a b": "usage", "print": "usage", "print 1 2": "usage",
        "print xyz": "not an address", "print 0": "try findpc", f"print {lock}": "try inspect",
        "print ffffffffffffffff": "try findpc", f"print {int(method, 16) + 8:x}": "try findpc",
        f"print {array}": "[I is an array class", "jdis": "usage", "jdis xyz": "not an address",
        "jdis 0": "not a Method", f"jdis {klass}": "not a Method", "dumpclass": "usage",
        "dumpclass testapps.App ''": "usage", "dumpclass no.Such": "class not found",
        "dumpclass 0xyz": "not an address", f"dumpclass {method}": "not an InstanceKlass",
        "dumpclass [I": "array class", f"dumpclass {klass} {tmp_path}/file": "Not a directory",
    }
    answers = exhibits.own_answers(any_parked, *mistakes)
    for (line, reason), answer in zip(mistakes.items(), answers):
        assert reason in answer and answer.count("\n") == 1, (line, answer)
    any_parked.assert_unharmed()


@pytest.mark.jdks(since=17, until=17)
def test_damaged_metadata_is_refused(dead_exhibits, tmp_path):
    klass = address_of(dead_exhibits, SPECIMEN)
    method = method_of(dead_exhibits, SPECIMEN, "interpretedBranches")
    pool = class_files.pool_in(debugger.commands(dead_exhibits, f"print {klass}"))
    lines = [f"print {klass}", f"print {pool}", f"jdis {method}", f"dumpclass {klass} {tmp_path}"]
    with cores.scratch() as directory:
        core = cores.copy(dead_exhibits, directory / "core")
        layout = CoreLayout(core.path)
        body = int.from_bytes(listings.read_bytes(core, int(method, 16) + 8, 8), "little")
        refusals = 0
        for base, size in (int(klass, 16), 480), (int(pool, 16), 200), (body, 400):
            for offset in map(layout.offset_of, range(base, base + size, 16)):
                kept = layout.bytes_at(offset, 16)
                overwrite(core.path, offset, b"\xfe" * 16)
                refusals += "Error: " in "".join(exhibits.answers(core, *lines))
                overwrite(core.path, offset, kept)
    assert refusals > 20
