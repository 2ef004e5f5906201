"""Time in C that is reached through JNA, and so through libffi."""
from harness import profiles
from harness.jvm import Jvm
from harness.paths import JNA

CALLERS = ["java.lang.Thread.run", "com.sun.jna.Function.invokeLong",
           "com.sun.jna.Native.invokeLong"]


def test_it_shows_above_its_java_callers(jdk):
    with Jvm(jdk, "Burn", "jna", jars=[JNA]) as jvm:
        profile = profiles.sample(jvm, "--rate", 1000, "--thread", "burner", at_least=1000)
    assert profile.share_in("burn_in_c") > 0.95
    for stack in (stack for stack in profile.stacks if stack[-1] == "burn_in_c"):
        assert [frame for frame in stack if frame in CALLERS] == CALLERS
        assert "[incomplete]" not in stack and any("ffi" in frame for frame in stack)
