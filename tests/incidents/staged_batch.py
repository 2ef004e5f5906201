"""Hangs and crashes of a small batch program."""
import contextlib
import signal
from typing import Iterator, Sequence

import signs
from harness import cores
from harness.jdks import Jdk
from harness.paths import APPS
from harness.waiting import TIMEOUT, wait_until
from incident import Incident, Stage, start


def hanging(job: str, threads: dict[str, int]) -> Stage:
    @contextlib.contextmanager
    def stage(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
        with start(jdk, "tools", "Batch", signs.mode(faulty)) as jvm:
            jvm.ask(job)
            if faulty:
                signs.wait_for_threads(jvm, threads)
            else:
                wait_until(lambda: jvm.ask("done") == "true", "the job ends")
            yield jvm.target
    return stage


def crashing(job: str, last_words: str, leaves_core: bool, flags: Sequence[str] = ()) -> Stage:
    """The target is the core alone, or else the hs_err file alone."""
    @contextlib.contextmanager
    def stage(jdk: Jdk, _: bool) -> Iterator[list[str]]:
        core_flag = f"-XX:{'+' if leaves_core else '-'}CreateCoredumpOnCrash"
        with cores.scratch() as folder, start(
                jdk, "tools", "Batch", "faulty", flags=[*cores.SMALL_FLAGS, core_flag, *flags],
                launcher=[str(APPS / "no-guard-regions"), jdk.tool("java")]) as jvm:
            if leaves_core:
                cores.allow_kernel_core(jvm.pid)
            jvm.tell(job)
            assert jvm.process.wait(TIMEOUT) in (-signal.SIGABRT, 1), jvm.log()
            report = jvm.directory / f"hs_err_pid{jvm.pid}.log"
            said = report.read_text(errors="replace") if report.exists() else jvm.log()
            assert last_words in said, said[:2000]
            if leaves_core:
                report.unlink(missing_ok=True)
                yield cores.collect(jvm.directory, folder / "core").target
            else:
                yield cores.Core(report).target
    return stage


INCIDENTS = [
    Incident("undrained-child", "waitFor() is called on a child whose output nothing reads",
             "https://github.com/javalite/javalite/issues/710",
             hanging("command", {r"ProcessImpl\.waitFor.*runCommand": 1}),
             ["blocked_io", "deadlock"], r"runCommand|waitFor|\bseq\b"),
    Incident("initializer-cycle", "two threads initialize a class and its subclass at once",
             "https://github.com/apache/systemds/pull/2502",
             hanging("compress", {r"RUNNABLE\n\tat \S+Offset\.first": 1,
                                  r'"decompress".*RUNNABLE\n\tat testapps': 1}),
             ["deadlock"], "Offset"),
    Incident("unmapped-buffer", "a mapped file is read after it was unmapped (hs_err only)",
             "https://github.com/classgraph/classgraph/issues/324",
             crashing("scan", "SEGV_MAPERR", leaves_core=False),
             ["crash"], "scanArchive", has_twin=False),
    Incident("double-free", "memory from Unsafe is freed twice, and glibc aborts (core only)",
             "https://github.com/MyCATApache/Mycat-Server/issues/1386",
             crashing("aggregate", "double free", leaves_core=True),
             ["crash"], "double free|freePage", has_twin=False),
    Incident("unbounded-queue", "an executor's queue fills the heap (core only)",
             "https://github.com/segmentio/analytics-java/issues/239",
             crashing("track", "Java heap space", True, ["-XX:+CrashOnOutOfMemoryError"]),
             ["out_of_memory", "heap_suspect"], r"UPLOADS|LinkedBlockingQueue|Batch\$Event",
             ["crash", "gc_pressure", "starved_pool"], has_twin=False),
]
