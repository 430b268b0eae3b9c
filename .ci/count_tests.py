"""Prints the failed tests, then `N passed, N failed`, from the reports of JUnit and cargo.

The failures come last, because a CI service may keep only the end of a log. Fails if any test did.
"""

import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
CARGO_SUMMARY = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored", re.M)
CARGO_FAILURE = re.compile(r"^---- (\S+) stdout ----$(.*?)(?=^---- |^failures:)", re.M | re.S)
MOST_FAILURES = 10
MOST_LINES = 15


def reports(name: str) -> list[Path]:
    folders = [ROOT / "build/test-results", *ROOT.glob("*/*/build/test-results")]
    return [report for folder in folders for report in folder.rglob(name)]


def describe(name: str, message: str) -> str:
    lines = [f"    {line[:300]}" for line in message.strip().splitlines()[:MOST_LINES]]
    return "\n".join([f"FAILED {name}", *lines])


def main() -> int:
    counts: Counter[str] = Counter()
    failures: list[str] = []
    for report in reports("TEST-*.xml"):
        for case in ElementTree.parse(report).iter("testcase"):
            faults = case.findall("failure") + case.findall("error")
            if faults:
                counts["failed"] += 1
                name = f"{case.get('classname')} > {case.get('name')}"
                failures.append(describe(name, faults[0].text or ""))
            else:
                counts["passed" if case.find("skipped") is None else "skipped"] += 1
    for report in reports("cargo.txt"):
        text = report.read_text(errors="replace")
        for passed, failed, ignored in CARGO_SUMMARY.findall(text):
            counts.update(passed=int(passed), failed=int(failed), skipped=int(ignored))
        failures += [describe(*failure) for failure in CARGO_FAILURE.findall(text)]
    for failure in failures[:MOST_FAILURES]:
        print(failure)
    if counts["skipped"]:
        print(f"{counts['skipped']} skipped")
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
