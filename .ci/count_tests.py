"""Prints `N passed, N failed` from the test reports of JUnit and cargo. Fails if any test did."""

import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
CARGO_SUMMARY = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored", re.M)


def reports(name: str) -> list[Path]:
    folders = [ROOT / "build/test-results", *ROOT.glob("*/*/build/test-results")]
    return [report for folder in folders for report in folder.rglob(name)]


def verdict(case: ElementTree.Element) -> str:
    children = {child.tag for child in case}
    if children & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in children else "passed"


def main() -> int:
    counts: Counter[str] = Counter()
    for report in reports("TEST-*.xml"):
        counts.update(verdict(case) for case in ElementTree.parse(report).iter("testcase"))
    for report in reports("cargo.txt"):
        for passed, failed, ignored in CARGO_SUMMARY.findall(report.read_text(errors="replace")):
            counts.update(passed=int(passed), failed=int(failed), skipped=int(ignored))
    if counts["skipped"]:
        print(f"{counts['skipped']} skipped")
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
