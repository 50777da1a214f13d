"""JUnit XML: a failure for what fails the run, and a skipped case for any other finding."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from migrate.core.results import RunResult
from migrate.reports import Verbosity
from migrate.reports.open_findings import describe_totals, file_errors, open_findings
from migrate.reports.wording import printable

_LONGEST_EXCERPT = 200


def render(result: RunResult, verbosity: Verbosity) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="migrate")
    for error in file_errors(result):
        _add_case(suite, error.name, "file-error", "error", error.message)
    for finding in open_findings(result):
        diagnostic = finding.diagnostic
        name = f"{diagnostic.rule} at {diagnostic.start.line}:{diagnostic.start.column}"
        outcome = "failure" if finding.fails_run else "skipped"
        code = diagnostic.excerpt.text.strip()[:_LONGEST_EXCERPT]
        _add_case(suite, finding.path, name, outcome, finding.message, code)
    if len(suite) == 0:  # some consumers treat a report without a case as broken
        SubElement(suite, "testcase", classname="migrate", name=describe_totals(result))

    counts = {
        "tests": len(suite),
        "failures": len(suite.findall("testcase/failure")),
        "errors": len(suite.findall("testcase/error")),
        "skipped": len(suite.findall("testcase/skipped")),
    }
    for attribute, count in counts.items():
        root.set(attribute, str(count))
        suite.set(attribute, str(count))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def _add_case(
    suite: Element, path: str, name: str, outcome: str, message: str, code: str = ""
) -> None:
    """Add a test case whose one child has the tag `outcome`: error, failure or skipped."""
    path = printable(path)  # XML cannot hold control characters at all
    case = SubElement(suite, "testcase", classname=path, name=name, file=path)
    child = SubElement(case, outcome, message=printable(message))
    child.text = printable(code)
