"""The findings of a dump."""
import json
import os
from typing import Any

Json = dict[str, Any]

SEVERITIES = ["problem", "suspect", "note"]


def of(dump: Json) -> list[Json]:
    """Checks their shape and their order."""
    found: list[Json] = dump["findings"]
    for each in found:
        assert each.keys() == {"kind", "severity", "summary", "threads", "evidence", "next"}, each
        assert each["summary"] and each["evidence"] and each["next"], each
    ranks = [SEVERITIES.index(each["severity"]) for each in found]
    assert ranks == sorted(ranks), describe(dump)
    return found


def describe(dump: Json) -> str:
    return json.dumps(dump["findings"], indent=1)


def is_our_abort(finding: Json) -> bool:
    return bool(finding["summary"].startswith(
        f"SIGABRT was sent to the JVM by process {os.getpid()} "))


def alarms(dump: Json) -> list[Json]:
    """Those that a healthy JVM does not have, even in a core that we have had it dump."""
    return [each for each in of(dump) if each["severity"] != "note" and not is_our_abort(each)]


def about(dump: Json, kind: str, *threads: str) -> list[Json]:
    """Those of that kind that have all these threads."""
    return [each for each in of(dump) if each["kind"] == kind and {*threads} <= {*each["threads"]}]


def one(dump: Json, kind: str, *threads: str) -> Json:
    found = about(dump, kind, *threads)
    assert len(found) == 1, describe(dump)
    return found[0]


def text(finding: Json) -> str:
    return "\n".join([finding["summary"], *finding["evidence"]])
