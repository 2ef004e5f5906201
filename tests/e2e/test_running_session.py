"""What a session has printed or chosen, once the JVM has run on between its commands."""
import collections
import re

import pytest
from pytest import mark, param

from harness import apps, debugger, procfs
from harness.conversation import conversation
from harness.effort import scaled
from harness.jvm import Jvm
from harness.waiting import TIMEOUT, wait_until

FLAGS = ["-Xint", "-XX:+UnlockExperimentalVMOptions"]
CONCURRENT = [
    param(["-XX:+UseShenandoahGC"], id="Shenandoah", marks=mark.jdks(since=17)),
    param(["-XX:+UseZGC"], id="Z", marks=mark.jdks(since=11)),
    param(["-XX:+UseZGC", "-XX:+ZGenerational"], id="generational-Z",
          marks=mark.jdks(since=21, until=22)),
]
COLLECTORS = [
    param(["-XX:+UseSerialGC"], id="Serial"),
    param(["-XX:+UseParallelGC"], id="Parallel"),
    param(["-XX:+UseG1GC"], id="G1"),
    param(["-XX:+UseConcMarkSweepGC"], id="CMS", marks=mark.jdks(until=13)),
    *CONCURRENT,
]
LOOK_UP = "stack --locals --thread holder"
STALE = "is stale: a collection may have moved its object since it was printed"


def token_in(text):
    """Its address and its number, if the holder has both."""
    found = re.search(r"Token token = \S+Token @ (0x\w+)\n\s+argument long serial = (\d+)", text)
    return found and found.groups()


def look_up(ask):
    return token_in(ask(LOOK_UP))[0]


def shows_token(answer, serial=1):
    return f"\nserial: {serial}\n" in answer


@pytest.fixture(scope="module")
def tokens(system_jdk):
    with Jvm(system_jdk, "Tokens", flags=[*FLAGS, "-XX:+UseSerialGC"]) as jvm:
        yield jvm


@pytest.fixture
def ask(tokens, system_jdk):
    with conversation(tokens) as ask:
        yield ask


@mark.parametrize("flags", COLLECTORS)
def test_an_address_lasts_until_a_collection(jdk, launch, flags):
    jvm = launch(jdk, "Tokens", flags=[*FLAGS, *flags])
    with conversation(jvm) as ask:
        for _ in range(2):
            # A concurrent cycle may go on for a moment after System.gc().
            address = wait_until(lambda: shows_token(ask(f"inspect {(found := look_up(ask))}"))
                                 and found, "a new address is accepted")
            jvm.ask("gc")
            assert ask(f"inspect {address}") == \
                f"jhsdb-c: {address} {STALE}; type pause, then look it up again\n"
            assert procfs.is_free(jvm.pid)


@mark.parametrize("flags", [COLLECTORS[2], *CONCURRENT])
def test_constant_collections_never_lead_to_another_object(jdk, launch, flags):
    def try_one():
        if token := token_in(ask(LOOK_UP)):
            answer = ask(f"inspect {token[0]}")
            assert STALE in answer or shows_token(answer, token[1]), (token, answer)
            outcomes[STALE in answer] += 1
        return len(outcomes) == 2 and outcomes.total() >= scaled(60)

    outcomes = collections.Counter()
    jvm = launch(jdk, "Tokens", flags=[*FLAGS[1:], "-XX:CompileCommand=quiet",
                                       "-XX:CompileCommand=exclude,testapps/Tokens.hold*", *flags])
    jvm.ask("churn")
    with conversation(jvm) as ask:
        wait_until(try_one, "addresses have been both accepted and refused")
        for _ in range(scaled(10)):
            if token := token_in(ask("pause", LOOK_UP)):
                assert shows_token(ask(f"inspect {token[0]}"), token[1])
            ask("resume")


@mark.jdks(since=11)
def test_epsilon_moves_nothing(jdk, launch):
    jvm = launch(jdk, "Tokens", flags=[*FLAGS, "-XX:+UseEpsilonGC"])
    with conversation(jvm) as ask:
        address = look_up(ask)
        jvm.ask("gc")
        assert shows_token(ask(f"inspect {address}"))


def test_a_jvm_that_hides_its_collections_must_be_paused(system_jdk, launch):
    jvm = launch(system_jdk, "Tokens", flags=[*FLAGS, "-XX:+UseShenandoahGC", "-XX:-UsePerfData"])
    with conversation(jvm) as ask:
        assert "does not show its collections" in ask(f"inspect {look_up(ask)}")
        ask("pause")
        assert shows_token(ask(f"inspect {look_up(ask)}"))


def test_the_end_of_the_jvm_is_not_taken_for_a_collection(system_jdk, launch):
    jvm = launch(system_jdk, "Tokens", flags=FLAGS)
    with conversation(jvm) as ask:
        address = look_up(ask)
        jvm.process.kill()
        jvm.process.wait(TIMEOUT)
        assert ask(f"inspect {address}") == f"jhsdb-c: process {jvm.pid} has exited\n"


def test_every_command_that_takes_an_address_refuses_a_stale_one(tokens, ask):
    commands = ["inspect @", "findpc 0 @", "whatis @", "examine @/2", "mem -v @",
                "printas oopDesc @", "revptrs -c @", "search heap @", "search threads @",
                "symbol @", "print @", "jdis @", "dis @", "disassemble @"]
    address = look_up(ask)
    for command in commands:
        assert "stale" not in ask(command.replace("@", address)), command
        assert procfs.is_free(tokens.pid)
    tokens.ask("gc")
    for command in commands:
        for spelling in address, address[2:].lstrip("0").upper():
            answer = ask(command.replace("@", spelling))
            assert STALE in answer and answer.count("\n") == 1, command


@mark.parametrize("source", ["where holder", "jstack", "stack --format json", "stack > /dev/null",
                             "scanoops 0 ffffffffffffffff testapps.Tokens$Token"])
def test_an_address_counts_in_any_format(tokens, ask, source):
    with conversation(tokens) as other:
        address = look_up(other)
    ask(source)
    tokens.ask("gc")
    assert STALE in ask(f"inspect {address}")


def test_an_address_from_elsewhere_is_taken_as_it_is(tokens, ask):
    ask("threads")
    tokens.ask("gc")
    address, _ = token_in(debugger.commands(tokens, LOOK_UP))
    assert shows_token(ask(f"inspect {address}"))


@mark.parametrize("between", ["history", "thread @", "class @", "universe", "reattach", "pause"])
def test_nothing_but_a_new_look_makes_it_fresh(tokens, ask, between):
    address = look_up(ask)
    ask(f"inspect {address}")
    tokens.ask("gc")
    ask(between.replace("@", address))
    assert STALE in ask(f"inspect {address}")
    assert STALE in ask("threads", f"inspect {address}")
    assert shows_token(ask(f"inspect {look_up(ask)}"))


def test_it_outlasts_a_pause_and_a_resume(ask):
    address = look_up(ask)
    for command in "pause", "resume":
        assert shows_token(ask(command, f"inspect {address}"))


def test_forget_lets_the_place_be_read(tokens, ask):
    address = look_up(ask)
    tokens.ask("gc")
    assert ask("forget", f"mem {address}").startswith(f"{address}: 0x")


def test_the_bounds_of_the_heap_do_not_go_stale(tokens, ask):
    bottom = re.search(r"In Java heap \[(0x\w+)", ask(f"findpc {look_up(ask)}"))[1]
    assert bottom in ask("universe")
    assert f'"begin":"{bottom}"' in ask(f"findpc {look_up(ask)} --format json")
    tokens.ask("gc")
    assert ask(f"mem {bottom}").startswith(f"{bottom}: 0x")


def test_the_chosen_frame_is_followed_until_it_returns(system_jdk, launch):
    jvm = launch(system_jdk, "Tokens", flags=FLAGS)
    with conversation(jvm) as ask:
        frames = ask("thread climber", "stack --locals --thread climber")
        number = re.search(r"#(\d+) +interpreted testapps.Tokens.ledge", frames)[1]
        assert "height = 8" in ask(f"frame {number}")
        jvm.ask("step")
        assert "height = 8" in ask("locals")
        jvm.ask("step")
        assert "no longer found on the stack" in ask("locals")
        assert "altitude = 9" in ask(f"frame {number}")


@mark.jdks(since=21)
def test_a_chosen_virtual_thread_is_not_confused_with_its_carriers_next(jdk, launch):
    def try_one():
        answer = ask("locals")
        assert not re.search('"juggler-[^0]"', answer), answer
        outcomes.add("left" if "has left its carrier" in answer else
                     "found" if '"juggler-0"' in answer else None)
        return outcomes >= {"left", "found"}

    outcomes = set()
    jvm = launch(jdk, "Virtuals", "juggling", flags=["-Xint", apps.TWO_CARRIERS])
    with conversation(jvm) as ask:
        wait_until(lambda: "no thread" not in ask("thread juggler-0"), "it is mounted")
        wait_until(try_one, "it has been seen both mounted and unmounted")
