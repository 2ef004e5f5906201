"""What the tests must know about the apps in testapps/."""
from harness.effort import EFFORT
from harness.machine import IS_AARCH64

# Compiling all of the JDK's start-up takes minutes under emulation.
_NEAR_THE_APPS = ["testapps/*.*", "java/lang/Thread.*", "java/lang/Object.*",
                  "java/lang/reflect/Method.*",
                  "java/util/concurrent/locks/LockSupport.*", "java/lang/invoke/LambdaForm$*.*",
                  "java/lang/VirtualThread.*", "jdk/internal/vm/Continuation.*"]
_COMPILE_LESS = ["-XX:CompileCommand=quiet",
                 *(f"-XX:CompileCommand=compileonly,{each}" for each in _NEAR_THE_APPS)]

MODES = {
    "default": [],
    "Xint": ["-Xint"],
    "Xcomp": ["-Xcomp", *(_COMPILE_LESS if EFFORT < 1 else [])],
    "C1": ["-XX:TieredStopAtLevel=1"],
}

# Those of spark-submit's options that the Spark apps need.
SPARK_OPENS = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in (
    "java.lang", "java.lang.invoke", "java.nio", "java.util", "sun.nio.ch")]

# The threads of States.java, which Parked and Names both start.
THREAD_STATES = {
    "sleeper": "TIMED_WAITING",
    "waiter": "WAITING",
    "timed-waiter": "TIMED_WAITING",
    "parker": "WAITING",
    "timed-parker": "TIMED_WAITING",
    "lock-owner": "WAITING",
    "blocked": "BLOCKED",
    "in-native": "RUNNABLE",
}

# The threads of Names.java.
AWKWARD_NAMES = [
    "emoji \U0001F680 rocket",
    "latin-1 caf\u00E9",
    "utf-16 \u7EBF\u7A0B",
    "quotes \"double\" 'single' back\\slash",
    "line\nbreak\ttab",
    "escape \x1B[31mred\x1B[0m",
    "semi;colon",
    "cut in the mi\u7EBFdle",
    "a name that is much longer than the fifteen bytes which the kernel keeps",
]

COMPILERS = {"C1": ["-XX:TieredStopAtLevel=1"], "C2": ["-XX:-TieredCompilation"]}

# What Shapes.java needs in order to keep its promises.
SHAPES_FLAGS = ["-Xbatch", *(f"-XX:CompileCommand={command}" for command in [
    "quiet",
    "exclude,testapps/Shapes$Driver.*",
    "exclude,testapps/Shapes$Gate.*",
    "exclude,testapps/Shapes.lambda*",
    "exclude,*Lambda*.call",
    "dontinline,testapps/Shapes.contend",
    "dontinline,testapps/Shapes.write",
    "inline,testapps/Shapes.middle",
    "inline,testapps/Shapes.inner",
    "inline,testapps/Shapes.handleTarget",
])]

# The same for Locks.java, with the argument "warm".
WARM_LOCKS_FLAGS = [*SHAPES_FLAGS, "-XX:CompileCommand=exclude,testapps/Locks.run"]

EXHIBITS_FLAGS = ["-Xbatch", *(f"-XX:CompileCommand={command}" for command in [
    "quiet",
    "compileonly,testapps/*.*",
    "exclude,testapps/Exhibit*.interpreted*",
    "inline,testapps/Exhibit*.inlined*",
    "dontinline,testapps/Exhibit*.outlined*",
])]

# With pac-ret, JDK 25 crashes on its own if a compiled virtual thread waits for a monitor.
NO_SIGNING = ["-XX:UseBranchProtection=none"] if IS_AARCH64 else []

TWO_CARRIERS = "-Djdk.virtualThreadScheduler.parallelism=2"

# For tests that keep addresses between commands. ZGC also collects unasked: when idle, and to
# warm up once a tenth of the heap is used.
STILL_ZGC = ["-XX:+UseZGC", "-XX:-ZProactive", "-Xmx256m"]
