"""Stages each incident and its healthy twin, runs diagnose once on each, and prints the score."""
import argparse
import importlib
import json
import sys
import textwrap
import time
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from harness import debugger
from harness.debugger import Json
from harness.jdks import find_jdk
from incident import Incident

GOAL_PERCENT = 90
SUMMARY_WIDTH = 110


@dataclass
class Score:
    incidents: int = 0
    causes_first: int = 0
    wrong_problems: int = 0
    twins: int = 0
    alarmed_twins: int = 0
    unstaged: int = 0

    def meets_goals(self) -> bool:
        return (100 * self.causes_first >= GOAL_PERCENT * self.incidents
                and not (self.wrong_problems or self.alarmed_twins or self.unstaged))


def all_incidents() -> list[Incident]:
    return [incident for path in sorted(Path(__file__).parent.glob("staged_*.py"))
            for incident in importlib.import_module(path.stem).INCIDENTS]


def diagnose(incident: Incident, target: list[str], kept: Optional[Path]) -> list[Json]:
    result = debugger.run("diagnose", *target, *(["--heap"] if incident.heap else []),
                          "--format", "json", status=None)
    sys.stderr.write(result.stderr)
    if kept:
        kept.write_text(result.stdout)
    findings: list[Json] = json.loads(result.stdout)["findings"]
    return findings


def observe(incident: Incident, faulty: bool, options: argparse.Namespace) -> list[Json]:
    name = incident.name if faulty else f"{incident.name}-twin"
    began = time.monotonic()
    with incident.stage(find_jdk(options.jdk), faulty) as target:
        print(f"{name}: staged in {time.monotonic() - began:.1f} s", file=sys.stderr)
        if options.stage_only:
            return []
        return diagnose(incident, target, options.reports and options.reports / f"{name}.json")


def describe(findings: list[Json]) -> str:
    if not findings:
        return "none"
    summary = textwrap.shorten(findings[0]["summary"], SUMMARY_WIDTH, placeholder=" …")
    escaped = summary.replace("|", r"\|").replace("<", "&lt;")
    return f"{findings[0]['severity']} `{findings[0]['kind']}`: {escaped}"


def try_incident(incident: Incident, options: argparse.Namespace, score: Score) -> str:
    """Returns the last two cells of its row."""
    score.incidents += 1
    findings = observe(incident, True, options)
    is_first = bool(findings) and incident.is_cause(findings[0])
    wrong = [finding for finding in findings if incident.is_wrong(finding)]
    score.causes_first += is_first
    score.wrong_problems += len(wrong)
    verdict = ["cause first" if is_first else
               "CAUSE NOT FIRST" if any(map(incident.is_cause, findings)) else "MISSED"]
    verdict += [f"WRONG `{finding['kind']}`" for finding in wrong]
    if incident.has_twin:
        alarms = [each for each in observe(incident, False, options) if each["severity"] != "note"]
        score.twins += 1
        score.alarmed_twins += bool(alarms)
        verdict.append(f"TWIN HAS {describe(alarms)}" if alarms else "twin quiet")
    return f"{describe(findings)} | {'; '.join(verdict)}"


def parse_options(names: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(names)}; by default all")
    parser.add_argument("--jdk", default="system", help="11 or later")
    parser.add_argument("--reports", type=Path, help="a folder that keeps each JSON report")
    parser.add_argument("--stage-only", action="store_true",
                        help="stage and confirm each, without running jhsdb-c")
    options = parser.parse_args()
    if unknown := set(options.names) - set(names):
        parser.error(f"no incident is named {', '.join(sorted(unknown))}")
    return options


def main() -> int:
    incidents = all_incidents()
    options = parse_options([incident.name for incident in incidents])
    if options.reports:
        options.reports.mkdir(parents=True, exist_ok=True)
    score = Score()
    if not options.stage_only:
        print("| Incident | Source | First finding | Verdict |\n|---|---|---|---|")
    for incident in incidents:
        if options.names and incident.name not in options.names:
            continue
        try:
            outcome = try_incident(incident, options, score)
        except Exception:  # one failure must not cost the results of the others
            print(f"{incident.name}: {traceback.format_exc()}", file=sys.stderr)
            score.unstaged += 1
            outcome = "| FAILED TO RUN"
        if not options.stage_only:
            print(f"| `{incident.name}`: {incident.description} | [report]({incident.source}) "
                  f"| {outcome} |", flush=True)
    print(f"\nFailed to run: {score.unstaged} of {score.incidents}")
    if options.stage_only:
        return int(score.unstaged > 0)
    print(f"True cause first: {score.causes_first} of {score.incidents}\n"
          f"Wrong problems: {score.wrong_problems}\n"
          f"Twins with anything but notes: {score.alarmed_twins} of {score.twins}")
    return int(not score.meets_goals())


if __name__ == "__main__":
    sys.exit(main())
