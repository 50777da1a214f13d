"""Scopes and imports. In each text, `|` is a line break."""

import pytest

from tests.support import assert_rewrites, assert_stays, outcome


def lines(text):
    return text.replace("|", "\n") + "\n"


@pytest.mark.parametrize(
    "text",
    [
        "import torch.nn|torch.CALL",
        "import numpy, torch as T|def f():|    return lambda: [T.CALL for _ in y]",
        "try:|    import torch|except ImportError:|    torch = None|torch.CALL",
        "import torch|th = torch|th.CALL",
        "import pytest|torch = pytest.importorskip('torch')|torch.CALL",
        "def load():|    global torch|    import torch|def f():|    torch.CALL",
        "import torch|class A:|    torch = 1|    def f(self):|        torch.CALL",
        "import torch|def f(torch=torch.CALL): pass",
        "import torch|[1 for torch in torch.CALL]",
        "import torch|@wrap(torch.CALL)|def f(torch): pass",
        "import torch|try:|    torch.CALL|except RuntimeError:|    pass",
    ],
)
def test_torch_is_found(text):
    before, after = (
        lines(text.replace("CALL", call)) for call in ("_foreach_neg(x)", "foreach.neg(x)")
    )
    assert_rewrites(before, after, "a.py")


@pytest.mark.parametrize(
    "text",
    [
        "import torch|def f(torch):|    torch.CALL",
        "import torch|def f():|    torch.CALL|    torch = 1",
        "import torch|[torch.CALL for torch in y]",
        "import torch|torch = Fake()|torch.CALL",
        "import jittor as torch|torch.CALL",
        "import torch as th|th = Fake()|th.CALL",
    ],
)
def test_a_shadowed_torch_stays_even_with_unsafe_fixes(text):
    assert_stays(lines(text.replace("CALL", "_foreach_neg(x)")), "a.py", "may not be", unsafe=True)


@pytest.mark.parametrize("origin", ["from common import *", "from .compat import torch"])
def test_a_torch_from_elsewhere_is_an_unsafe_fix(origin):
    (finding,) = outcome(lines(f"{origin}|torch._foreach_neg(x)"), "a.py").if_written
    assert (finding.fixed, finding.condition) == (False, "`torch` is PyTorch")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "from torch import _foreach_neg|_foreach_neg(x)",
            "import torch|from torch import _foreach_neg|torch.foreach.neg(x)",
        ),
        (
            "import torch as th|from torch import _foreach_neg as n|n(x)",
            "import torch as th|from torch import _foreach_neg as n|th.foreach.neg(x)",
        ),
        (
            "if TYPE_CHECKING:|    import torch|from torch import _foreach_neg|_foreach_neg(x)",
            "if TYPE_CHECKING:|    import torch|import torch|from torch import _foreach_neg|"
            "torch.foreach.neg(x)",
        ),
        (
            "def f():|    from torch import _foreach_neg as n|    n(x)",
            "def f():|    import torch|    torch.foreach.neg(x)",
        ),
        (
            "import torch|def f():|    from torch import ones, _foreach_neg as n, zeros|    n(x)",
            "import torch|def f():|    from torch import ones, zeros|    torch.foreach.neg(x)",
        ),
        (
            "def f():|    from torch import (|        ones,  # why|        _foreach_neg,|    )",
            "def f():|    from torch import (|        ones,  # why|        _foreach_neg,|    )",
        ),
        (
            "def f():|    from torch import (|        ones,|        _foreach_neg,|    )",
            "def f():|    from torch import (|        ones,|    )",
        ),
        (
            "def f():|    from torch import _foreach_neg as n  # noqa|    n(x)",
            "def f():|    import torch  # noqa|    torch.foreach.neg(x)",
        ),
        (
            "def f():|    from torch import _foreach_neg  # type: ignore|    pass",
            "def f():|    from torch import _foreach_neg  # type: ignore|    pass",
        ),
        (
            "import torch|def f():|    if a:|        from torch import _foreach_neg as n|    n(x)",
            "import torch|def f():|    if a:|        pass|    torch.foreach.neg(x)",
        ),
        (
            "def f(): from torch import _foreach_neg as n; n(x)",
            "def f(): import torch; torch.foreach.neg(x)",
        ),
        (
            "import torch|def f():|    from torch import _foreach_neg as n|    n(x)|"
            "    hasattr(n, 'x')",
            "import torch|def f():|    from torch import _foreach_neg as n|"
            "    torch.foreach.neg(x)|    hasattr(n, 'x')",
        ),
    ],
)
def test_from_imports(before, after):
    assert_rewrites(lines(before), lines(after), "a.py")


def test_a_module_level_import_goes_only_on_request_and_never_if_exported():
    text = lines("import torch|from torch import _foreach_neg|_foreach_neg(x)")
    note = outcome(text, "a.py").if_written[0]
    assert (note.subject, note.safety, str(note.level)) == ("import", "unsafe", "note")
    assert_rewrites(text, lines("import torch|torch.foreach.neg(x)"), "a.py", unsafe=True)
    assert b"import _foreach_neg" in outcome(text, "__init__.py", unsafe=True).data
    assert b"import _foreach_neg" in outcome(text + "__all__ = ['_foreach_neg']", "a.py", True).data


@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ("from torch import _foreach_neg as n|def f(torch):|    n(x)", ["not free"]),
        ("from torch import _foreach_neg as n|n = wrap(n)|n(x)", ["also bound"] * 3),
        ("class A:|    from torch import _foreach_neg", ["attribute of a class"]),
        ("from torch import _foreach_neg as n|def f(n):|    n(x)", ["another module"]),
        ("def f(self):|    self.torch._foreach_neg(x)", ["may not be"]),
        ("import utils|utils.torch._foreach_neg(x)", ["may not be"]),
        ("from common import *|th._foreach_neg(x)", ["may not be"]),
        ("from .compat import torch as th|th._foreach_neg(x)", ["does not import"]),
        ("from torch._VF import _foreach_neg as n|n(x)", ["no public name"] * 2),
        ("patch(target='torch._foreach_neg')", ["named in a string"]),
        ("from .torch import _foreach_neg as n|n(x)", []),
        ("import torch|torch._C._VariableFunctions._foreach_neg(x)", ["no public name"]),
    ],
)
def test_what_stays_says_why(text, reasons):
    assert_stays(lines(text), "a.py", *reasons)
