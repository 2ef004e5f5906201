"""A list of the JVM's that has become a loop ends its command at once, and is called damaged."""
import pytest

from harness import cores, debugger

OPENS = [f"--add-opens=java.base/java.{name}=ALL-UNNAMED"
         for name in ("lang.ref", "util", "util.concurrent")]


@pytest.fixture
def jvm(jdk):
    with cores.small_jvm(jdk, "Loops", flags=OPENS if jdk.major > 8 else []) as jvm:
        yield jvm


def test_a_chain_of_a_hash_table(jvm):
    assert jvm.ask("properties") == "looped"
    result = debugger.run("attach", jvm.pid, "-c", "sysprops", status=1)
    assert "their table is being changed, or cannot be read" in result.stderr
    assert result.stdout.count("Aa = first\n") == result.stdout.count("BB = second\n") == 1


def test_the_finalizers_queue_whatever_length_it_claims(jvm):
    assert jvm.ask("finalizers") == "looped"
    assert "queue is damaged" in debugger.run("jmap", jvm.pid, "--finalizerinfo", status=1).stderr
    jvm.assert_unharmed()
