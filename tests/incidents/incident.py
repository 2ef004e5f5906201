"""What an incident is. Each staged_*.py beside this file has a list of them, INCIDENTS."""
import re
from dataclasses import dataclass
from typing import Any, Callable, ContextManager, Sequence

from harness.debugger import Json
from harness.jdks import Jdk
from harness.jvm import Jvm
from harness.paths import APPS

# Yields the target's arguments once the incident is under way. With `faulty` false, it stages the
# healthy twin: the same program and load without the fault.
Stage = Callable[[Jdk, bool], ContextManager[list[str]]]


@dataclass(frozen=True)
class Incident:
    name: str
    description: str
    source: str  # the URL of the public report that it is modelled on
    stage: Stage
    kinds: Sequence[str]  # those that the true cause may be reported as
    culprit: str  # a regular expression for the first finding's summary and evidence
    beside: Sequence[str] = ()  # other kinds of which a problem would be correct
    heap: bool = False  # whether the user would add --heap
    has_twin: bool = True

    def is_cause(self, finding: Json) -> bool:
        text = "\n".join([finding["summary"], *finding["evidence"]])
        return (finding["severity"] != "note" and finding["kind"] in self.kinds
                and re.search(self.culprit, text, re.DOTALL) is not None)

    def is_wrong(self, finding: Json) -> bool:
        return bool(finding["severity"] == "problem"
                    and finding["kind"] not in (*self.kinds, *self.beside))


def start(jdk: Jdk, folder: str, app: str, *args: str, **options: Any) -> Jvm:
    """An app of testapps/incidents/FOLDER, with the options of Jvm."""
    class_path = (APPS / f"incidents/{folder}.classpath").read_text().strip()
    return Jvm(jdk, app, *args, jars=[class_path], **options)
