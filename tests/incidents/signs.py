"""Signs that an incident is under way, from other sources than jhsdb-c."""
import re

from harness.jvm import Jvm
from harness.waiting import wait_until

GC_LOG = "-Xlog:gc:file=gc.log"
DESCRIPTORS = r"(?i)descriptor|open files"


def mode(faulty: bool) -> str:
    return "faulty" if faulty else "healthy"


def wait_for_threads(jvm: Jvm, counts: dict[str, int]) -> None:
    """Until, for each regular expression, jcmd shows at least so many threads that match it."""
    def are_there() -> bool:
        threads = jvm.jcmd("Thread.print").split("\n\n")
        return all(sum(bool(re.search(pattern, thread, re.DOTALL)) for thread in threads) >= count
                   for pattern, count in counts.items())

    wait_until(are_there, f"jcmd shows {counts}", poll_seconds=0.2)


def gc_log(jvm: Jvm) -> str:
    return (jvm.directory / "gc.log").read_text()


def megabytes_after_collection(jvm: Jvm) -> int:
    return int([0, *re.findall(r"Pause (?:Young|Full).*->(\d+)M", gc_log(jvm))][-1])
