"""Times every command on a small JVM and on Spark, live and on a core, beside jcmd and jhsdb."""
import argparse
import ctypes
import re
import signal
import statistics
import subprocess
import time
from pathlib import Path
from typing import Callable, Optional

from command_list import COMMANDS, Command, find_operands
from harness import cores, debugger, multitudes
from harness.apps import SPARK_OPENS
from harness.jdks import Jdk, find_jdk
from harness.jvm import Jvm
from harness.paths import APPS, BUILD
from pauses import SAFEPOINT_LOG, jcmd, paused_seconds

JHSDB_SECONDS = 10
SHARED_FILES = 0x8  # in a core, for the performance counters
FLAGS = ["-XX:+UseG1GC", SAFEPOINT_LOG]

Operands = dict[str, str]


def start_small(jdk: Jdk) -> tuple[Jvm, str]:
    return multitudes.start(jdk, "threads", 20, flags=FLAGS), multitudes.LANDMARK


def start_spark(jdk: Jdk) -> tuple[Jvm, str]:
    return (Jvm(jdk, "SparkCache", flags=[*FLAGS, *SPARK_OPENS, "-Xms2g", "-Xmx2g"],
                jars=[(APPS / "incidents/spark.classpath").read_text().strip()]),
            "org.apache.spark.SparkContext")


TARGETS = {"small": start_small, "Spark": start_spark}


def median_ms(runs: int, work: Callable[[], object], output: Path) -> float:
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
        output.unlink(missing_ok=True)
    return statistics.median(times) * 1000


def run_ours(command: Command, arguments: list[str]) -> str:
    """Its input is one address, for `annotate`. Returns its standard error."""
    result = subprocess.run(debugger.command_line(*arguments), input="0x00007f0000000000\n",
                            text=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert command.may_fail or not result.returncode, f"{arguments}: {result.stderr[-2000:]}"
    return result.stderr


def our_ms(command: Command, target: debugger.Target, operands: Operands, runs: int) -> float:
    return median_ms(runs, lambda: run_ours(command, command.arguments(target, operands)),
                     Path(operands["scratch"], "output"))


def our_pause_ms(command: Command, jvm: Jvm, operands: Operands, runs: int) -> float:
    pauses = []
    for _ in range(runs):
        log = run_ours(command, [*command.arguments(jvm, operands), "--debug"])
        pauses.append(paused_seconds(log) * 1000)
        Path(operands["scratch"], "output").unlink(missing_ok=True)
    return statistics.median(pauses)


def jcmd_ms(line: str, jvm: Jvm, operands: Operands, runs: int) -> list[float]:
    """Its time, and that of its safepoints."""
    timings = []
    for _ in range(runs):
        timings.append(jcmd(jvm, *line.format(**operands).split()))
        for path in Path(operands["scratch"], "output"), Path(f"/tmp/perf-{jvm.pid}.map"):
            path.unlink(missing_ok=True)
    return [statistics.median(column) * 1000 for column in zip(*timings)]


def jhsdb_ms(command: Command, jvm: Jvm, operands: Operands) -> str:
    """One run, for all of which the JVM is stopped."""
    typed = command.line.format(**operands)
    words = ["clhsdb"] if command.at_prompt else typed.split()
    began = time.perf_counter()
    try:
        result = subprocess.run([jvm.jdk.tool("jhsdb"), *words, "--pid", str(jvm.pid)],
                                input=f"{typed}\nquit\n".encode(), stdout=subprocess.DEVNULL,
                                stderr=subprocess.PIPE, timeout=JHSDB_SECONDS)
        has_failed = result.returncode or re.search(rb"Exception|Error", result.stderr)
        return "fails" if has_failed else f"{(time.perf_counter() - began) * 1000:,.0f}"
    except subprocess.TimeoutExpired:
        jvm.process.send_signal(signal.SIGCONT)
        return f"over {JHSDB_SECONDS * 1000:,}"
    finally:
        Path(operands["scratch"], "output").unlink(missing_ok=True)


def library_ms(target: debugger.Target, operands: Operands, runs: int) -> dict[str, float]:
    """Each call is timed with the opening and the closing of its target."""
    library = ctypes.CDLL(str(BUILD / "libjhsdb.so.1"))
    addresses = (ctypes.c_uint64 * 4)(*(int(operands[name], 16)
                                        for name in ("object", "method", "code", "stack")))

    def call(name: str, *arguments: object) -> ctypes.c_void_p:
        function = getattr(library, f"jhsdb_{name}")
        function.restype = ctypes.c_void_p
        result = ctypes.c_void_p(function(*arguments, None))
        assert result, f"jhsdb_{name} failed"
        return result

    def use(name: str, free: str, *arguments: object) -> None:
        opened = (call("open_process", target.pid) if isinstance(target, Jvm)
                  else call("open_core", target.target[1].encode(), None, None))
        getattr(library, f"jhsdb_{free}_free")(call(name, opened, *arguments))
        library.jhsdb_close(opened)

    calls = [("capture", "dump"), ("capture_with_findings", "dump"),
             ("classify", "classification", addresses, ctypes.c_size_t(len(addresses)))]
    return {f"jhsdb_{each[0]}()": median_ms(runs, lambda: use(*each),  # type: ignore[arg-type]
                                            Path(operands["scratch"], "output")) for each in calls}


def print_row(name: str, *cells: Optional[object]) -> None:
    print(f"| `{name}` |", *(f"{cell:,.{int(cell < 20)}f} |" if isinstance(cell, float)
                             else f"{cell or ''} |" for cell in cells), flush=True)


def benchmark(options: argparse.Namespace, name: str) -> None:
    commands = [each for each in COMMANDS if re.search(options.only, each.line)]
    jvm, landmark = TARGETS[name](find_jdk(options.jdk))
    runs, pid = options.runs, str(jvm.pid)
    with jvm, cores.scratch() as scratch:
        operands = find_operands(jvm, landmark, scratch)
        live = {each: (our_ms(each, jvm, operands, runs), our_pause_ms(each, jvm, operands, runs))
                for each in commands}
        listing = [median_ms(runs, lambda: subprocess.check_output(words), scratch / "output")
                   for words in (debugger.command_line("list"), [jvm.jdk.tool("jcmd"), "-l"])]
        calls = library_ms(jvm, operands, runs)
        real = {each: jhsdb_ms(each, jvm, operands) for each in commands
                if each.is_jhsdb_too and not options.no_jhsdb}
        peers = {line: jcmd_ms(line, jvm, operands, runs)
                 for line in {each.jcmd for each in commands} if line}
        operands = find_operands(jvm, landmark, scratch)
        threads = len(list(Path("/proc", pid, "task").iterdir()))
        core = cores.kernel_core(jvm, scratch / "core", cores.WITHOUT_FILES | SHARED_FILES)
        print(f"\n{name}: JDK {jvm.jdk.version}, {threads} threads; medians of {runs} runs, in ms")
        print("\n| Command | Live | Pause | Core | jcmd | Its pause | jhsdb |")
        print("|---" + "|--:" * 6 + "|")
        for each in commands:
            print_row(each.name, *live[each],
                      None if each.is_live_only else our_ms(each, core, operands, runs),
                      *(peers.get(each.jcmd) or (None, None)), real.get(each))
        print_row("list", listing[0], 0.0, None, listing[1], 0.0, None)
        for call, on_core in library_ms(core, operands, runs).items():
            print_row(call, calls[call], None, on_core, None, None, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", default="system", help="one from 17 whose jhsdb works")
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--only", default="", help="a regular expression that selects commands")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--no-jhsdb", action="store_true")
    options = parser.parse_args()
    cores.require_kernel_cores()
    for name in options.targets:
        benchmark(options, name)


if __name__ == "__main__":
    main()
