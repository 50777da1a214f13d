"""JUnit XML: a failure for what fails the run, and a skipped case for any other finding."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from migrate.core.results import RunResult
from migrate.reports.names import printable
from migrate.reports.open_findings import open_errors, open_findings, totals


def render(result: RunResult, verbosity: int) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="migrate")

    def case(path: str, name: str, outcome: str, message: str, text: str = "") -> None:
        path = printable(path)  # XML cannot hold control characters at all
        element = SubElement(suite, "testcase", classname=path, name=name, file=path)
        SubElement(element, outcome, message=printable(message)).text = printable(text)

    for path, text in open_errors(result):
        case(path, "file-error", "error", text)
    for found in open_findings(result):
        diagnostic = found.diagnostic
        name = f"{diagnostic.rule} at {diagnostic.start.line}:{diagnostic.start.column}"
        outcome = "failure" if found.fails else "skipped"
        case(found.path, name, outcome, found.message, diagnostic.excerpt.text.strip()[:200])
    if len(suite) == 0:  # some consumers treat a report without a case as broken
        SubElement(suite, "testcase", classname="migrate", name=totals(result))
    counts = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    for element in (root, suite):
        element.set("tests", str(len(suite)))
        for attribute, tag in counts.items():
            element.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'
