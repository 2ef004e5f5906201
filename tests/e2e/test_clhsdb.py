"""The formats that scripts written for jhsdb's clhsdb rely on."""
import re
import subprocess

import pytest

from harness import class_files, debugger, procfs
from harness.apps import COMPILERS, SHAPES_FLAGS
from harness.jvm import Jvm
from harness.stacks import frame_named, java_frames, pc_of, thread_named
from harness.waiting import TIMEOUT, wait_until

ADDRESS = "0x[0-9a-f]{16}"
RANGE = rf"\[{ADDRESS}, {ADDRESS}\)"


@pytest.fixture(scope="module")
def shapes(any_jdk):
    with Jvm(any_jdk, "Shapes", flags=SHAPES_FLAGS + COMPILERS["C2"]) as jvm:
        yield jvm


@pytest.fixture(scope="module")
def sleeper(any_parked):
    return thread_named(debugger.dump(any_parked), "sleeper")


def answers(jvm, *commands):
    """What follows each prompt."""
    result = debugger.run("clhsdb", "--pid", jvm.pid, stdin="\n".join([*commands, "quit\n"]))
    banner, *parts, after_quit = result.stdout.split("hsdb> ")
    assert banner == f"Attaching to process {jvm.pid}, please wait...\n"
    assert (len(parts), after_quit) == (len(commands), "")
    return parts


def answer(jvm, command):
    return answers(jvm, command)[0]


def section(text, start, end="\n\n"):
    return text[text.index(start):].split(end)[0].split("\n")


def test_one_prompt_per_line_and_status_0_whatever_failed(any_parked):
    assert answers(any_parked, "bogus", "", "echo true", "echo", "echo false",
                   "findsym no_such_symbol") == [
        "Unrecognized command.  Try help...\n", "", "",
        "+ echo\necho is true\n", "+ echo false\n", "Symbol not found\n"]


def test_the_target_is_optional(any_parked):
    result = debugger.run("clhsdb", stdin=f"threads\nreattach\nattach {any_parked.pid}\n"
                          "thread waiter\ndetach\nthreads\nreattach\nthread waiter\nexit\n")
    assert result.stdout.count("Thread id: ") == result.stdout.count("Attaching to") == 2
    assert result.stdout.count("> Command not valid until attached to a VM\n") == 2
    assert "> Error: no JVM has been attached yet" in result.stdout and result.stderr == ""


DUMPHEAP_USAGE = "Usage: dumpheap [gz=<1-9>] [filename]\n"
MISTAKES = {
    "jstak": "Unrecognized command.  Try help...\n   did you mean jstack?\n",
    "thread": "Usage: thread { -a | id }\n",
    "where 1": "Couldn't find thread 1\n",
    "flags Xyzzy": "Couldn't find flag: Xyzzy\n",
    "class no.Such": "class not found: no.Such\n",
    "dumpclass 0x8": "Specified address is not an InstanceKlass\n",
    "scanoops 8 10 no.Such": "No such type.\n",
    "assert maybe": "Usage: assert true | false\n",
    "dumpheap gz=0": DUMPHEAP_USAGE,
    "dumpheap gz= file": DUMPHEAP_USAGE,
    "findpc xyz": "Error: 'xyz' is not an address: give up to 16 hexadecimal digits\n",
}


def test_mistakes_get_jhsdbs_words_on_standard_output_but_not_in_attach(any_parked):
    assert answers(any_parked, *MISTAKES) == list(MISTAKES.values())
    result = debugger.run("attach", any_parked.pid, stdin="\n".join(MISTAKES), status=1)
    assert result.stdout == "" and result.stderr.count("jhsdb-c: ") == len(MISTAKES)


def test_a_native_thread_and_a_null_address_get_jhsdbs_words(any_parked):
    thread, null = answers(any_parked, f"thread {any_parked.pid}", "findpc 0x0")
    assert thread == f"Couldn't find thread {any_parked.pid}\n"
    assert null.startswith("Address 0x0: In unknown location\n")


def test_help_has_jhsdbs_synopses(any_parked):
    listing, page = answers(any_parked, "help", "help intConstant")
    assert "\n  attach pid | exec core\n" in listing and "\n  locals" in listing
    assert page.startswith("Usage: intConstant [ name [ value ] ]\n") and "Example" in page
    assert "exec core" not in debugger.commands(any_parked, "help")


@pytest.mark.parametrize("level", ["--gz=0", "--gz=100", "--gz=", "--gz"])
def test_a_bad_level_of_compression_has_jhsdbs_status(any_parked, tmp_path, level):
    result = debugger.run("jmap", any_parked.pid, "--binaryheap", level, status=1, cwd=tmp_path)
    assert result.stderr.count("\n") == 1 and not list(tmp_path.iterdir())


def test_piped_clhsdb_holds_for_its_whole_session(any_parked):
    with debugger.start("clhsdb", any_parked.pid, stdin=subprocess.PIPE, bufsize=0) as process:
        wait_until(lambda: procfs.is_held(any_parked.pid), "the JVM is held")
        process.stdin.write(b"detach\n")
        wait_until(lambda: procfs.is_free(any_parked.pid), "the JVM is released")
        process.stdin.write(b"reattach\n")
        wait_until(lambda: procfs.is_held(any_parked.pid), "the JVM is held again")
        process.stdin.close()
        assert process.wait(TIMEOUT) == 0
    any_parked.assert_unharmed()


def test_jstack(any_parked, sleeper):
    plain, verbose, _, implied = answers(any_parked, "jstack", "jstack -v", "verbose true",
                                         "jstack")
    header, state, vm_state, *lines = section(verbose, '"sleeper"')
    assert re.fullmatch(rf'"sleeper" #{sleeper["java_id"]} daemon prio=5 tid={sleeper["tid"]} '
                        rf'nid={sleeper["nid"]} [a-z ]+ \[0x0000[0-9a-f]{{9}}000\]', header)
    assert state == "   java.lang.Thread.State: TIMED_WAITING (sleeping)"
    assert vm_state == "   JavaThread state: _thread_blocked"
    assert re.fullmatch(rf" - java.lang.Thread.sleep\w*\(long\) @bci=0, pc={ADDRESS}, "
                        rf"Method\*={ADDRESS} \(Interpreted frame\)", lines[0])
    for line, frame in zip(lines[1:], java_frames(sleeper)[1:], strict=True):
        assert line.startswith(f" - {frame['name']}(")
        position = f", line={frame['line']}" if "line" in frame else ""
        assert f") @bci={frame['bci']}{position}, pc={frame['pc']}, Method*=0x" in line
    assert " - testapps.Parked.main(java.lang.String[]) @bci=" in plain
    assert "spill(" + "long, " * 9 + "double) @bci=" in plain
    assert plain == re.sub(rf", pc={ADDRESS}, Method\*={ADDRESS}", "", verbose)
    assert implied == verbose
    assert "VM Thread" not in plain


def test_jstack_calls_inlined_frames_compiled_and_marks_deoptimized_ones(shapes):
    text = answer(shapes, "jstack")
    for method in "inner", "middle", "outer":
        assert re.search(rf"Shapes.{method}\(int\) @bci=\d+, line=\d+ \(Compiled frame\)\n", text)
    assert re.search(r"Shapes.speculate\(.* \(Compiled frame \[deoptimized\]\)\n", text)


def test_stack_names_the_compiler_and_marks_special_frames(shapes):
    text = debugger.commands(shapes, "stack")
    assert re.search(r"  inlined +testapps.Shapes.middle \(Shapes.java:\d+\) bci=\d+\n"
                     r"  compiled +testapps.Shapes.outer \(Shapes.java:\d+\) bci=\d+ C2 tier=4\n",
                     text)
    assert re.search(r"Shapes.longLoop .* OSR\n", text)
    assert re.search(r"Shapes.speculate .* \[deoptimized\]\n", text)


def test_pstack(any_parked):
    with any_parked.stopped():
        thread = thread_named(debugger.dump(any_parked), "sandwich")
        text = answer(any_parked, "pstack")
    lines = section(text + "--", f"----------------- {thread['nid']} -----------------", "\n--")
    assert lines[1].startswith('"sandwich" #')
    for line, frame in zip(lines[4:], thread["frames"], strict=True):
        pc, rest = line.split("\t")
        assert pc == frame["pc"]
        if frame["kind"] == "native":
            assert rest == (f"{frame['name']} + {frame['offset']}" if "name" in frame
                            else f"{frame['module']} + {frame['module_offset']}")
        elif frame["kind"] == "stub":
            assert rest == f"<{frame['name']}>"
        else:
            assert re.fullmatch(rf"\* {re.escape(frame['name'])}\(.*\) bci:\d+( line:\d+)? "
                                r"\((Interpreted|Compiled) frame\)", rest)
    assert text.count("\n----------------- ") > text.count("JavaThread state")


@pytest.mark.parametrize("options, command", [
    ([], "jstack"), (["--locks"], "jstack -l"), (["--mixed"], "pstack"),
    (["--locks", "--mixed"], "pstack -l")])
def test_the_jstack_mode_is_a_banner_and_a_command(any_parked, options, command):
    with any_parked.stopped():
        expected = debugger.commands(any_parked, command)
        for target in (["--pid", any_parked.pid], [f"--pid={any_parked.pid}", "-J-Xmx1g"]):
            banner, *_, stacks = debugger.run("jstack", *options, *target).stdout.split("\n", 4)
            assert banner == f"Attaching to process ID {any_parked.pid}, please wait..."
            assert stacks == expected and "testapps.Parked" in stacks


@pytest.mark.parametrize("words, instead", [
    ("hsdb", "jhsdb-c clhsdb"), ("debugd", "ssh"), ("jstack --connect x", "ssh"),
    ("clhsdb --connect=x", "ssh")])
def test_the_window_and_the_server_get_one_line_of_advice(words, instead):
    (line,) = debugger.run(*words.split(), status=2).stderr.splitlines()
    assert "is not supported" in line and instead in line


def test_habits_from_the_jdks_tools():
    assert debugger.run("-J-Xmx1g", "clhsdb", "-J-Dx=y", stdin="quit\n").stdout == "hsdb> "
    assert debugger.run("jmap", "-heap", status=2).stderr == \
        "jhsdb-c: jmap takes --heap, with two dashes\n"


def test_where(any_parked, sleeper):
    by_name, by_id, two_words, everything = answers(
        any_parked, "where sleeper", f"where {sleeper['nid']}", "where Reference Handler",
        "where -a")
    assert by_name == by_id
    assert by_name.startswith(f"Thread {sleeper['nid']} Address: {sleeper['tid']}\n\n"
                              "Java Stack Trace for sleeper\nThread state = BLOCKED\n")
    assert re.search(rf"\n - private static void sleep\(\) @{ADDRESS} of class testapps.States "
                     rf"@{ADDRESS} @bci = \d+, line = \d+, pc = {ADDRESS} \(Interpreted\)\n",
                     by_name)
    assert re.search(rf"\(Interpreted\)\n\t- waiting on <{ADDRESS}> \(a [^\n]*\)\n - ", everything)
    assert by_name in everything and two_words in everything
    assert "Java Stack Trace for Reference Handler\n" in two_words


def test_threads_and_thread(any_parked, sleeper):
    listing, details = answers(any_parked, "threads", "thread sleeper")
    nid = sleeper["nid"]
    facts = re.search(rf"^{nid} sleeper\n(State: BLOCKED\n"
                      rf"Stack in use by Java: ({ADDRESS}) \.\. ({ADDRESS})\n"
                      rf"Base of Stack: ({ADDRESS})\nLast_Java_SP: {ADDRESS}\n"
                      rf"Last_Java_FP: .+\nLast_Java_PC: .+\nThread id: {nid}\n)\.\.\.\n",
                      listing, re.M)
    low, high, base = (int(facts[i], 16) for i in (2, 3, 4))
    assert procfs.blocked_stack_pointer(any_parked.pid, nid) < low < high < base
    assert details == f"Thread {nid} Address {sleeper['tid']}\n{facts[1]}"
    assert debugger.commands(any_parked, "thread sleeper").endswith("\nName: sleeper\n")
    assert " in-native\nState: IN_NATIVE\n" in listing
    assert " Signal Dispatcher\nState: BLOCKED\nNo Java frames present\n" in listing


def test_examine_and_mem(any_parked):
    libjvm = next(each for each in procfs.mappings(any_parked.pid)
                  if each.path.endswith("/libjvm.so"))
    start = libjvm.begin
    words = [f"{procfs.read_word(any_parked.pid, start + 8 * i):#018x}" for i in range(4000)]
    one, four, by_range, many = answers(any_parked, f"examine {start:x}", f"examine {start:#x}/4",
                                        f"examine {start:#x}, {start + 32:#x}",
                                        f"mem {start:#x}/4000")
    assert one == f"{start:#018x}: {words[0]}\n"
    assert four == f"{start:#018x}: {' '.join(words[:3])}\n{start + 24:#018x}: {words[3]}\n"
    assert by_range == four
    assert many.splitlines() == [f"{start + 8 * i:#018x}: {word}" for i, word in enumerate(words)]


def test_mem_shows_the_words_before_an_unreadable_one(any_parked):
    mappings = procfs.mappings(any_parked.pid)
    end = next(each.end for each in mappings if each.permissions.startswith("rw")
               and not any(other.begin == each.end for other in mappings))
    result = debugger.run("attach", any_parked.pid, "-c", f"mem {end - 16:x}/5", status=1)
    assert len(result.stdout.splitlines()) == 2
    assert f"{end:x}" in result.stderr


def test_mem_v_names_the_address_and_each_word(any_parked, sleeper):
    nid = sleeper["nid"]
    stack_pointer = procfs.blocked_stack_pointer(any_parked.pid, nid)
    text = answer(any_parked, f"mem -v {stack_pointer:x}/200")
    first, header, _, _, frame, *lines = text.splitlines()
    assert re.fullmatch(rf"Address {stack_pointer:#018x}: In java stack \[({ADDRESS},?){{3}}\] "
                        rf"for thread JavaThread@{sleeper['tid']}:", first)
    assert header.startswith('   "sleeper" #')
    assert frame.startswith("   sp + 0x0 in frame 0: native ")
    assert len(lines) == 200
    assert any(line.endswith(f": {sleeper['tid']} Is of type JavaThread") for line in lines)
    assert any(line.endswith(' In java stack for thread "sleeper"') for line in lines)
    assert any(re.fullmatch(f"{ADDRESS}: 0x0{{16}}", line) for line in lines)


def test_findsym_and_findpc_of_native_code(any_parked):
    address, path, offset = re.fullmatch(rf"({ADDRESS}): (/.*/libjvm.so) \+ (0x\w+)\n",
                                         answer(any_parked, "findsym JNI_CreateJavaVM")).groups()
    inside = int(address, 16) + 4
    assert answers(any_parked, f"findpc {address}", f"whatis {inside:x}") == [
        f"Address {address}: JNI_CreateJavaVM\n   in {path} + {offset}\n",
        f"Address {inside:#018x}: JNI_CreateJavaVM + 0x4\n"
        f"   in {path} + {int(offset, 16) + 4:#x}\n"]


def test_findpc_gives_jhsdbs_answer_before_what_only_we_know(any_parked, sleeper):
    inside = int(sleeper["tid"], 16) + 0x104
    dump = debugger.dump(any_parked)
    vm_stack = procfs.blocked_stack_pointer(any_parked.pid, thread_named(dump, "VM Thread")["nid"])
    stub = next(pc_of(frame) for frame in sleeper["frames"] if frame["kind"] == "stub")
    compiler = next(each for each in dump["threads"] if "CompilerThread" in each["name"])
    pool = class_files.pool_in(answer(
        any_parked, "print " + dict(class_files.loaded(any_parked))["java/lang/Object"]))
    for address, first_line in [(inside, "In unknown location"), (vm_stack, "In unknown location"),
                                (int(compiler["tid"], 16), "Is of type CompilerThread"),
                                (int(pool, 16), "ConstantPool for java/lang/Object"),
                                (stub, rf"In code in StubRoutines.* content: {RANGE}, .*")]:
        first, rest = answer(any_parked, f"findpc {address:x}").split("\n", 1)
        assert re.fullmatch(f"Address {address:#018x}: {first_line}", first)
        assert rest.rstrip() == "   " + debugger.findpc(any_parked, address)[0].rstrip()


def test_findpc_names_the_region_and_then_the_object(any_parked):
    address = re.search(r"- waiting on <(0x\w+)>", answer(any_parked, "jstack"))[1]
    regions, text = answers(any_parked, "g1regiondetails", f"findpc {address}")
    region = re.search(r"In G1 heap (Region: (\w+),(\w+),.*\n)   In Java heap .*\n   object ", text)
    assert region[1] in regions and region[2] <= address < region[3]


def test_findpc_puts_our_detail_on_following_lines(shapes):
    thread = thread_named(debugger.dump(shapes), "inlined")
    chain = [frame_named(thread, f"testapps.Shapes.{name}")
             for name in ("inner", "middle", "outer")]
    first, compilation, *rest = answer(shapes, f"findpc {pc_of(chain[0]):#x}").splitlines()
    assert re.fullmatch(rf"Address {chain[0]['pc']}: In code in NMethod for testapps/Shapes.outer"
                        rf"\(I\)I content: {RANGE},  code: {RANGE},  data: {RANGE},  "
                        rf"oops: {RANGE},  frame size: \d+", first)
    assert compilation.startswith(f"   C2, tier 4, compile id {chain[2]['compile_id']}, in use; ")
    assert rest == [f"   {word} {frame['name']} (Shapes.java:{frame['line']}) bci={frame['bci']}"
                    for word, frame in zip(["at", "inlined into", "inlined into"], chain)]
