"""Incidents of Spark in local mode, whose driver is testapps.SparkJobs."""
import contextlib
from typing import Callable, Iterator

import chores
from chores import GITHUB
from harness.apps import SPARK_OPENS
from harness.jdks import Jdk, find_jdk
from harness.jvm import Jvm
from incident import Incident, Stage


def job(scene: str, confirm: Callable[[Jvm], None], *flags: str) -> Stage:
    @contextlib.contextmanager
    def stage(jdk: Jdk, faulty: bool) -> Iterator[list[str]]:
        with chores.backend(answers=not faulty) as port, \
                chores.launch(jdk if jdk.major >= 17 else find_jdk("21"), "SparkJobs", scene,
                              faulty, port, flags=[*SPARK_OPENS, *flags]) as jvm:
            if faulty:
                confirm(jvm)
            else:
                chores.wait_for_work(jvm, 4)
            yield jvm.target

    return stage


def one_task_is_left(jvm: Jvm) -> None:
    chores.wait_for_threads(jvm, 1, "Pattern$Loop.match")
    chores.wait_for_threads(jvm, 7, "SynchronousQueue.poll", "TIMED_WAITING")


INCIDENTS = [
    Incident("spark-endless-task",
             "One task never ends, because a regular expression backtracks on one record",
             GITHUB + "elastic/logstash/issues/4699", job("parse", one_task_is_left),
             ("hot_thread",), r"parseRecord"),
    Incident("spark-lock-in-function",
             "Eight tasks take turns at a static synchronized method",
             GITHUB + "NVIDIA/cudf/pull/2875",
             job("geocode", lambda jvm: chores.wait_for_threads(jvm, 7, "locateShared", "BLOCKED")),
             ("contention",), r"Geocoder", beside=("hot_thread",)),
    Incident("spark-silent-peer",
             "Every task reads, with no timeout, from a server that does not answer",
             GITHUB + "apache/spark/pull/7653",
             job("fetch", lambda jvm: chores.wait_for_threads(jvm, 8, "fetchPrice")),
             ("blocked_io",), r"127\.0\.0\.1\]?:\d+", beside=("starved_pool",)),
    Incident("spark-collect",
             "The driver keeps what collect() returns, until the collector thrashes",
             GITHUB + "apache/spark/pull/3003",
             job("collect", chores.wait_for_thrashing, "-Xms256m", "-XX:+UseParallelGC",
                 "-XX:-UseGCOverheadLimit", "-XX:-UseAdaptiveSizePolicy"),
             ("heap_suspect", "gc_pressure", "out_of_memory"), r"COLLECTED", heap=True),
]
