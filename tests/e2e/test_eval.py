"""eval's expressions, messages and limits, on a state that is known by construction."""
import re
import subprocess

import pexpect
import pytest
from pytest import mark

from harness import cores, debugger, stacks
from harness.heaps import HEAP_KINDS
from harness.jvm import Jvm
from harness.paths import APPS, ROOT
from harness.waiting import TIMEOUT

CARTS = 3000
ODD = r'Shop.carts["a > \"b\" ]# c"]'


@pytest.fixture(scope="module")
def shop(jdk):
    with Jvm(jdk, "Shop", str(CARTS), "0", flags=["-Xms64m"]) as jvm:
        yield jvm


def evaluate(target, *words, status=0):
    return debugger.run("eval", *target.target, *words, status=status)


def values(target, *words):
    return debugger.json_lines(evaluate(target, "--format", "json", *words).stdout)


def without_addresses(text):
    return re.sub(r" @ 0x\w+", "", text)


VALUES = {
    "Shop.state": "DRAINING",
    "testapps.Shop.timeout": "PT1M30S",
    "testapps/Shop.opened": "2009-02-13T23:31:30.123Z",
    "Shop.State.OPEN.ordinal": "0",
    "Shop$State.class": "class testapps.Shop$State",
    "Shop.orders": "[19.90]",
    "Shop.carts.size()": str(CARTS + 1),
    'Shop.carts["c-17"].owner': '"owner 17"',
    "Shop.carts[c-17].owner.length()": "8",
    r"Shop.carts[ '\u0063-17' ].owner": '"owner 17"',
    f"{ODD}.items[0]": '"tea"',
    "Shop.owners[2999]": '"owner 2999"',
    "Shop.owners[7L]": '"owner 7"',
    "Shop.shelves": "[[1, 2, 3], []]",
    "Shop.shelves[0].length": "3",
    "Shop.newest.owner": '"Ada"',
    "Shop.newest": 'testapps.Shop$Cart {owner="Ada", items=["tea"], '
                   "next=testapps.Shop$Cart (cycle)}",
    "Shop.itself": "[java.util.ArrayList (cycle)]",
    "Untouched.CONSTANT": "7",
    "Shop.Plugin@1.name": '"first"',
    "Shop.Plugin@2.name": '"second"',
    'thread("cashier").name': '"cashier"',
    "instances(Cart).size()": str(CARTS + 1),  # and one that is garbage
    "instances(Shop.Plugin@2)": "[]",
}


def assert_values(target):
    assert {each["expression"]: without_addresses(each["display"])
            for each in values(target, *VALUES)} == VALUES


def test_expressions(shop):
    assert_values(shop)


def test_expressions_on_a_core(jdk):
    with cores.scratch() as directory, Jvm(
            jdk, "Shop", str(CARTS), "0", flags=cores.SMALL_FLAGS,
            launcher=[str(APPS / "no-guard-regions"), jdk.tool("java")]) as jvm:
        assert_values(cores.kernel_core(jvm, directory / "core"))


FAILURES = {
    "Shpo.state": "no class Shpo has been loaded; did you mean testapps.Shop?",
    "Shop.stat": "testapps.Shop has no static field stat; did you mean state?",
    "Shop.carts[c-1].onwer": "Shop.carts[c-1], a testapps.Shop$Cart, has no field onwer; did you "
                             "mean owner?",
    "Shop.carts[c-1].zzz": "; it has next, items, owner",
    "Shop.carts[c-1].next.owner": "Shop.carts[c-1].next is null",
    'Shop.carts["c-x"]': 'Shop.carts has no key "c-x"',
    "Shop.coupons[Ada]": "has keys of testapps.Shop$Cart, which an expression cannot name",
    "Shop.owners[-1]": "Shop.owners has no key -1",
    "Shop.shelves[2]": "Shop.shelves has no element 2: it has 2",
    "Shop.orders[x]": "its index must be a number",
    "Shop.state.size()": "none of the collections",
    "Shop.shelves.length.x": "Shop.shelves.length is a primitive",
    "Cart.owner": "owner is not static: try instances(Cart)[0].owner",
    "Untouched.computed": "testapps.Shop$Untouched is loaded but not yet initialised",
    "Shop.Plugin.name": "is in 2 class loaders; choose from testapps.Shop$Plugin@1 (class 0x",
    "Shop.Plugin@3.name": " of java.net.URLClassLoader)",
    "Node": "classes have that name; choose from java.util.",
    'thread("casher")': 'did you mean "cashier"?',
    "0x10.x": "is not in the Java heap",
}


def test_each_failure_says_why_and_spoils_no_other_answer(shop):
    result = evaluate(shop, "--format", "json", *FAILURES, "Shop.state", status=1)
    *failed, last = debugger.json_lines(result.stdout)
    assert last["value"] == "DRAINING" and len(failed) == len(FAILURES)
    for each in failed:
        assert FAILURES[each["expression"]] in each["error"] and each["error"] in result.stderr


@mark.parametrize("text, message", [
    ("Shop.carts[", "expected a number or a text in quotes after Shop.carts["),
    ('Shop.carts["a]', "expected a closing quote"), ("Shop..state", "expected a name after Shop."),
    ("Shop.carts.clear()", "no code runs in the JVM"), ("", "an empty expression")])
def test_bad_syntax(any_parked, text, message):
    assert message in evaluate(any_parked, text, status=2).stderr


def test_a_class_and_an_object_by_their_addresses(shop):
    klass = re.findall(r"class (0x\w+)", evaluate(shop, "Shop.Plugin", status=1).stderr)[1]
    (cart,) = values(shop, ODD)
    assert [each["text"] for each in values(shop, f"Shop.Plugin@{klass}.name",
                                            f"{cart['address']}.owner")] == ["second", "Ada"]
    inside = hex(int(cart["address"], 16) + 8)
    assert "inside the testapps.Shop$Cart" in evaluate(shop, inside, status=1).stderr


def test_a_class_that_is_being_initialised_is_doubted(shop):
    (early,) = values(shop, "Shop.Starting.early")
    assert early["value"] == "1" and "is still being initialised" in early["doubt"]


def test_limits_leave_marks(shop):
    assert evaluate(shop, "Shop.owners", "--limit", 2).stdout == \
        f'Shop.owners = {{0="owner 0", 1="owner 1", ... {CARTS - 2} more}}\n'
    assert without_addresses(evaluate(shop, "Shop.newest", "--depth", 0).stdout) == \
        "Shop.newest = testapps.Shop$Cart {...}\n"
    assert evaluate(shop, "Shop.owners").stdout.splitlines()[-3:] == \
        ['  99="owner 99",', f"  ... {CARTS - 100} more", "}"]
    (owners,) = values(shop, "Shop.owners", "--limit", 1)
    (entry,) = owners["entries"]
    assert (owners["kind"], owners["class"], owners["size"], owners["cut"]) == \
        ("map", "java.util.TreeMap", CARTS, True)
    assert (entry["key"]["value"], entry["content"]["text"]) == ("0", "owner 0")


def test_an_adder_that_several_threads_have_used(shop):
    assert shop.ask("visit") == values(shop, "Shop.visits")[0]["value"] == "2000000"


@mark.jdks(since=17)
def test_records(jdk, system_jdk, launch, tmp_path):
    source = ROOT / "testapps/modern/Segment.java"
    subprocess.run([system_jdk.tool("javac"), "-d", tmp_path, source], check=True, timeout=TIMEOUT)
    jvm = launch(jdk, "Shop", "1", "0", "Segment", jars=[str(tmp_path)])
    assert values(jvm, "Shop.record")[0]["display"] == \
        "Segment[from=Point[x=1, y=-2], through=[Point[x=3, y=4]], label=null, length=2.5]"


def cashier_frame(shop):
    thread = stacks.thread_named(debugger.dump(shop, "--locals"), "cashier")
    frame = stacks.frame_named(thread, "testapps.Shop$Cart.checkOut")
    return thread["frames"].index(frame), frame


def test_the_prompt_keeps_keys_and_knows_the_frame(shop, tmp_path):
    number, frame = cashier_frame(shop)
    assert [each.get("display") for each in frame["locals"]] == [None, "[3, 4]", "OPEN"]
    text = without_addresses(debugger.commands(
        shop, f"eval {ODD}.owner > {tmp_path}/out", "thread cashier", f"frame {number}",
        "eval amounts[1] this.owner items Shop.state", f"inspect {frame['locals'][0]['address']}"))
    assert (tmp_path / "out").read_text() == f'{ODD}.owner = "Ada"\n'
    assert " amounts = java.util.Arrays$ArrayList = [3, 4]\n" in text
    assert 'amounts[1] = 4\nthis.owner = "Ada"\nitems = ["tea"]\nShop.state = DRAINING\n' in text
    assert 'items: Oop for java/util/ArrayList\n    = ["tea"]\n' in text


def test_tab_completes_classes_and_fields(shop):
    program, *words = debugger.command_line("attach", shop.pid)
    with pexpect.spawn(program, words, encoding="utf-8", timeout=TIMEOUT,
                       env=debugger.environment(TERM="xterm", PAGER="cat")) as prompt:
        for keys, expected in [("eval Shop.tim\t", "Shop.timeout = PT1M30S"),
                               ("eval PauseMet\t.PERIOD\t", "PERIOD_NANOS = 100000"),
                               (f"eval {ODD}.ow\t", '.owner = "Ada"'),
                               ("thread cashier", "cashier"),
                               (f"frame {cashier_frame(shop)[0]}", "amounts"),
                               ("eval this.it\t", 'this.items = ["tea"]')]:
            prompt.expect_exact("hsdb> ")
            prompt.sendline(keys)
            prompt.expect_exact(expected)


def test_expressions_on_a_snapshot_with_its_heap(shop, tmp_path):
    debugger.run("snapshot", shop.pid, "--heap", "-o", tmp_path / "whole")
    assert_values(cores.Core(tmp_path / "whole"))


def test_a_snapshot_without_its_heap_says_so(shop, tmp_path):
    debugger.run("snapshot", shop.pid, "-o", tmp_path / "small")
    result = debugger.run("eval", "--core", tmp_path / "small", "Shop.state", status=1)
    assert "the snapshot lacks the Java heap" in result.stderr and "--heap" in result.stderr


@mark.parametrize("flags", [each for each in HEAP_KINDS
                            if each.values[0][-1].endswith(("GC", "Generational"))
                            and each.id != "Epsilon"])
def test_values_are_right_while_collections_move_them(jdk, launch, flags):
    jvm = launch(jdk, "Shop", str(CARTS), "0",
                 flags=["-XX:+UnlockExperimentalVMOptions", "-Xmx64m", *flags])
    jvm.ask("churn")
    numbers = range(0, CARTS, 10)
    for _ in range(10):
        assert [each["text"] for each in
                values(jvm, *(f'Shop.carts["c-{number}"].owner' for number in numbers))] == \
            [f"owner {number}" for number in numbers]
    jvm.assert_unharmed()


@pytest.fixture(scope="module")
def oddities(jdk):
    with cores.small_jvm(jdk, "Oddities") as jvm:
        yield jvm


def test_keys_are_found_as_get_would_find_them(oddities):
    expected = {"nulls[null]": "the null", 'nulls["null"]': "the word",
                r'nulls["\0\1011"]': "octal", 'headers["content-TYPE"]': "json",
                'byText["last"]': "a string", "byText[77]": "77",
                "modes[Mode.FAST]": "fast", "modes[Oddities.Mode.SLOW]": "slow"}
    found = values(oddities, *(f"Oddities.{path}" for path in expected))
    assert [each["text"] for each in found] == list(expected.values())


def test_a_miss_claims_no_more_than_was_searched(oddities):
    expected = {"headers[null]": "has no key null", "modes[Other.FAST]": "has no key Other.FAST",
                "mixed[FAST]": "has no key FAST among its strings, numbers and UUIDs",
                "mixed[5000]": "has no key 5000", "grown[5000]": "has no key 5000",
                "roomy[5000]": "has no key 5000"}
    errors = evaluate(oddities, *(f"Oddities.{path}" for path in expected), status=1).stderr
    assert [line.split(" ", 2)[2] for line in errors.splitlines()] == list(expected.values())


@mark.parametrize("kind", ["HashMap", "LinkedHashMap", "Hashtable", "WeakHashMap",
                           "IdentityHashMap"])
def test_a_key_of_a_growing_map_is_never_called_absent(oddities, kind):
    """It asks until it has twice caught the map growing, or 60 times."""
    oddities.ask(f"grow-{kind}")
    caught = 0
    for _ in range(60):
        result = evaluate(oddities, "Oddities.growing[65535]", status=None)
        assert result.stdout == "Oddities.growing[65535] = 65535\n" or \
            "in the middle of a change" in result.stderr
        caught += result.returncode
        if caught == 2:
            break
    oddities.ask("rest")


def test_adders_with_cells_and_the_dates_of_java_sql(oddities):
    names, theirs = ("count", "sum", "date", "time", "timestamp"), oddities.ask("describe")
    found = values(oddities, *(f"Oddities.{name}" for name in names))
    assert [each["display"] for each in found] == theirs.split()
    assert all(int(each["value"]) >= 2 for each in
               values(oddities, "Oddities.count.cells.length", "Oddities.sum.cells.length"))


def test_a_bad_depth_is_told_the_range(shop):
    for depth in "33", "-1", "two":
        result = debugger.run("eval", shop.pid, "Shop.newest", f"--depth={depth}", status=2)
        assert "from 0 to 32" in result.stderr
