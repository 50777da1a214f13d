"""The checks of `migrate verify` for the rewrites that are meant to change a dispatch."""

import re
from pathlib import Path
from typing import Any

from migrate.core.catalogue import rules
from migrate.core.checks import Check, Status
from migrate.core.errors import MigrateError
from migrate.cpp.model.macros import HEADER_ONLY_HEADERS, HEADER_ONLY_SINCE
from migrate.engine.languages import CPP
from migrate.engine.rewrite import Rewriter
from migrate.project.context import Addition, Context
from migrate.verify.bench import Bench, crashed, not_run
from migrate.verify.builds import Builder
from migrate.verify.child import ChildError
from migrate.verify.comparisons import RAISED, differences, same_results_and_errors, verdict

FORM_CHECKS = _HEADER_ONLY, _WIDENED = ["Header-only form", "Added dtype"]
_DTYPE, _TORCH_DTYPE = "BFloat16", "torch.bfloat16"


class FormChecks:
    """Constructing it starts the job, and `checks` waits for it. One small build serves both."""

    def __init__(self, bench: Bench, builder: Builder, sources: Path) -> None:
        self._bench, self._builder, self._sources = bench, builder, sources
        self._has_header_only = (bench.torch.include / HEADER_ONLY_HEADERS[0]).is_file()
        self._job = bench.start("building and running forms.cpp", self._run)

    def checks(self) -> list[Check]:
        try:
            results = self._job.result()
        except ChildError as error:
            failed = [crashed(name, error) for name in FORM_CHECKS]
        except MigrateError as error:
            failed = [Check(name, Status.FAILED, f"rows.h: {error}") for name in FORM_CHECKS]
        else:
            return [self._header_only(results), _widened(results)]
        return failed if self._has_header_only else [self._header_only({}), failed[1]]

    def _run(self) -> Any:
        path = self._sources / "rows.h"
        text = path.read_bytes()
        forms = {"header_only": header_only_form(path) if self._has_header_only else text}
        forms["widened"] = widened_form(path)
        for name, form in forms.items():
            path.with_name(f"rows_{name}.h").write_bytes(form)
        library = self._builder.build(path.with_name("forms.cpp"))
        return self._bench.ask("forms", library=library, forms=["original", *forms])

    def _header_only(self, results: Any) -> Check:
        if not self._has_header_only:
            return not_run([_HEADER_ONLY], f"it needs torch {HEADER_ONLY_SINCE}")[0]
        expected = {
            dtype: result.replace("c10::Error", "std::runtime_error")
            for dtype, result in results["original"].items()
        }
        # Its message starts with the function, the file and the line.
        found = {
            dtype: re.sub(r"(?<=runtime_error: ).*:\d+, ", "", result)
            for dtype, result in results["header_only"].items()
        }
        return same_results_and_errors(_HEADER_ONLY, expected, found)


def header_only_form(path: Path) -> bytes:
    """As a project that moves to the stable ABI would have it: rewritten, and without ATen."""
    rule = rules()["header-only-dispatch"]
    text = Rewriter(CPP, [rule], Context(path), unsafe_fixes=True).run(path.read_bytes()).data
    text = re.sub(rb"#include <ATen/.*", b"", text)
    return b"#define TORCH_STABLE_ONLY\n%s#undef TORCH_STABLE_ONLY\n" % text


def widened_form(path: Path) -> bytes:
    text = path.read_bytes()
    context = Context(path, addition=Addition(_DTYPE, ((path, 0),), text))
    return Rewriter(CPP, [rules()["missing-dtype"]], context).run(text).data


def _widened(results: Any) -> Check:
    original = results["original"]
    expected = original | {_TORCH_DTYPE: results["torch"][_TORCH_DTYPE]}
    problems = differences(expected, results["widened"])
    if not original[_TORCH_DTYPE].startswith(RAISED):
        problems.append(f"the original takes {_DTYPE} already")
    detail = f"{_DTYPE} gives torch's sums, and {len(original) - 1} other dtypes are as before"
    return verdict(_WIDENED, detail, problems)
