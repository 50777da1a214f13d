"""The checks of `migrate verify` for the rewrites that are meant to change a dispatch.

rows.h has a kernel that sums rows. forms.cpp compiles three forms of it into one library:
the original, one that is moved to torch's header-only macros, and one that is widened by a dtype.
"""

import re
from collections.abc import Callable
from pathlib import Path

from migrate.core.catalogue import rules
from migrate.core.checks import Check, Status
from migrate.core.errors import MigrateError
from migrate.cpp.model.macros import HEADER_ONLY_HEADERS, HEADER_ONLY_SINCE
from migrate.engine.languages import CPP
from migrate.engine.rewrite import Rewriter
from migrate.project.context import Addition, Context
from migrate.verify.reference.builds import Builder
from migrate.verify.reference.comparisons import (
    check_same_results_and_errors,
    differences,
    is_exception,
    judge,
)
from migrate.verify.reference.workbench import Workbench, crashed
from migrate.verify.toolchain.child import ChildError

# By form and then by dtype. The form `torch` has the sums that torch itself gives.
FormResults = dict[str, dict[str, str]]

_HEADER_ONLY_CHECK = "Header-only form"
_WIDENED_CHECK = "Added dtype"
FORM_CHECKS = [_HEADER_ONLY_CHECK, _WIDENED_CHECK]
_ADDED_DTYPE = "BFloat16"
_ADDED_DTYPE_IN_PYTHON = "torch.bfloat16"


class FormChecks:
    """Both checks, from one small build. Constructing it starts the job, and `checks` waits."""

    def __init__(self, bench: Workbench, builder: Builder, sources: Path) -> None:
        self._bench = bench
        self._builder = builder
        self._sources = sources
        self._torch_has_header_only = (bench.torch.include / HEADER_ONLY_HEADERS[0]).is_file()
        self._job = bench.start_job("building and running forms.cpp", self._build_and_run)

    def checks(self) -> list[Check]:
        header_only = self._check(_HEADER_ONLY_CHECK, _check_header_only)
        if not self._torch_has_header_only:
            reason = f"it needs torch {HEADER_ONLY_SINCE}"
            header_only = Check(_HEADER_ONLY_CHECK, Status.NOT_RUN, reason)
        return [header_only, self._check(_WIDENED_CHECK, _check_widened)]

    def _check(self, name: str, compare: Callable[[FormResults], Check]) -> Check:
        """Wait for the job and `compare` its results, or fail the check `name` if it has none."""
        try:
            results = self._job.result()
        except ChildError as error:
            return crashed(name, error)
        except MigrateError as error:
            return Check(name, Status.FAILED, f"rows.h: {error}")
        return compare(results)

    def _build_and_run(self) -> FormResults:
        """Write the two rewritten forms beside rows.h, build all three, and run them."""
        original = self._sources / "rows.h"
        if self._torch_has_header_only:
            header_only = header_only_form(original)
        else:  # forms.cpp still needs the file
            header_only = original.read_bytes()
        (self._sources / "rows_header_only.h").write_bytes(header_only)
        (self._sources / "rows_widened.h").write_bytes(widened_form(original))

        library = self._builder.build(self._sources / "forms.cpp")
        forms = ["original", "header_only", "widened"]
        results: FormResults = self._bench.run_child("forms", library=library, forms=forms)
        return results


def header_only_form(path: Path) -> bytes:
    """Return the file as a project on torch's stable ABI would have it: rewritten, without ATen."""
    rule = rules()["header-only-dispatch"]
    rewriter = Rewriter(CPP, [rule], Context(path), unsafe_fixes=True)
    text = rewriter.run(path.read_bytes()).data
    text = re.sub(rb"#include <ATen/.*", b"", text)
    return b"#define TORCH_STABLE_ONLY\n" + text + b"#undef TORCH_STABLE_ONLY\n"


def widened_form(path: Path) -> bytes:
    """Return the file as `migrate add-dtype` leaves it."""
    text = path.read_bytes()
    whole_file = (path, 0)
    context = Context(path, addition=Addition(_ADDED_DTYPE, (whole_file,), text))
    return Rewriter(CPP, [rules()["missing-dtype"]], context).run(text).data


def _check_header_only(results: FormResults) -> Check:
    """Check that the header-only form does what the original does, apart from how it throws."""
    expected = {}
    for dtype, result in results["original"].items():
        expected[dtype] = result.replace("c10::Error", "std::runtime_error")
    actual = {}
    for dtype, result in results["header_only"].items():
        # Its message starts with the function, the file and the line.
        actual[dtype] = re.sub(r"(?<=runtime_error: ).*:\d+, ", "", result)
    return check_same_results_and_errors(_HEADER_ONLY_CHECK, expected, actual)


def _check_widened(results: FormResults) -> Check:
    """Check that the widened form gives torch's sums for the new dtype, and is otherwise equal."""
    original = results["original"]
    expected = dict(original)
    expected[_ADDED_DTYPE_IN_PYTHON] = results["torch"][_ADDED_DTYPE_IN_PYTHON]
    problems = differences(expected, results["widened"])
    if not is_exception(original[_ADDED_DTYPE_IN_PYTHON]):
        problems.append(f"the original takes {_ADDED_DTYPE} already")
    other_count = len(original) - 1
    detail = f"{_ADDED_DTYPE} gives torch's sums, and {other_count} other dtypes are as before"
    return judge(_WIDENED_CHECK, problems, detail)
