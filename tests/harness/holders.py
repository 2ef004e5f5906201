"""The holders in the JSON of `memory`."""
from typing import Optional

from harness import debugger
from harness.debugger import Json, Target

MIB = 1 << 20


def memory(target: Target, *options: str) -> Json:
    result = debugger.run("memory", *target.target, *options, "--format", "json")
    assert "left out" not in result.stderr
    (report,) = debugger.json_lines(result.stdout)
    return report


def holder(report: Json, kind: str, name: Optional[str] = None) -> Json:
    found: Json
    (found,) = [each for each in report["holders"]
                if each["kind"] == kind and each.get("name") == name]
    return found


def amount(counted: Json) -> tuple[int, int]:
    return counted["count"], counted["bytes"]


def owners(found: Json) -> dict[str, tuple[int, int]]:
    """By their names, or where they have none by their states."""
    return {each.get("owner", each["state"]): amount(each) for each in found["owners"]}


def alarms(report: Json) -> list[Json]:
    return [each for each in report["findings"] if each["severity"] != "note"]


def alarm(report: Json, words: str) -> Json:
    (found,) = [each for each in alarms(report) if words in each["summary"]]
    return found
