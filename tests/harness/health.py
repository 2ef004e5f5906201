"""What diagnose says of a JVM's collector, compiler and limits."""
from typing import Any

from harness import debugger, findings
from harness.debugger import Target

Json = dict[str, Any]


def report(target: Target) -> Json:
    (only,) = debugger.json_lines(
        debugger.run("diagnose", *target.target, "--format", "json").stdout)
    return only


def alarms(found: Json, *kinds: str) -> list[Json]:
    return [each for each in findings.alarms(found) if each["kind"] in kinds]


def alarm(found: Json, kind: str, words: str) -> Json:
    """The one of that kind whose summary has those words."""
    matches = [each for each in alarms(found, kind) if words in each["summary"]]
    assert len(matches) == 1, findings.describe(found)
    return matches[0]
