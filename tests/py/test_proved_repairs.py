"""Which repairs are safe: only those that are known to be equal. `|` stands for a line break."""

import pytest

from tests.support import lines

SAMPLER = "from torch.utils.data import Sampler, SequentialSampler|"
OWN = SAMPLER + "class Own(Sampler):|  def __init__(self, d):|    super().__init__(%s)|"


def fixes(project, files, *command):
    project.write({name: lines(text) for name, text in files.items()})
    return [finding["fix"] for finding in project.report(*command or ["check"])["findings"]]


@pytest.mark.parametrize(
    ("code", "fix"),
    [
        ("torch.cholesky(a)", "safe"),
        ("torch.symeig(a)[0]", "safe"),
        ("torch.matrix_rank(a)", "safe"),
        ("torch.symeig(a)[1]", "unsafe"),  # it was a matrix of zeros, and later empty
        ("f(torch.symeig(a))", "unsafe"),
        ("torch.matrix_rank(a, True)", "unsafe"),
        ("torch.potrf(a)", "unsafe"),
        ("torch.eig(a)[0]", "unsafe"),
        ("torch.rfft(a, 1)", "unsafe"),
        ("torch.irfft(a, 1)", "unsafe"),
        ("torch.ifft(a, 1)", "unsafe"),
        ("torch.btrisolve(a, b, c)", "unsafe"),
        ("qr = torch.qr", "unsafe"),
        ("torch._six.PY37", "unsafe"),
    ],
)
def test_a_removed_name(project, code, fix):
    assert fixes(project, {"a.py": f"import torch|{code}"}) == [fix]


@pytest.mark.parametrize(("pin", "fix"), [("1.0.1", "unsafe"), ("1.4.0", "safe")])
def test_cholesky_had_another_gradient(project, pin, fix):
    files = {"a.py": "import torch|torch.cholesky(a)", "requirements.txt": f"torch>={pin}"}
    assert fixes(project, files) == [fix]


@pytest.mark.parametrize("argument", ["d", "data_source=d"])
@pytest.mark.parametrize(
    ("other", "fix"),
    [
        ("class B(Own): pass|B(rows)", "safe"),
        ("class B(Own, SequentialSampler): pass|Own(rows)", "unsafe"),
        ("def mixed(base):|  class B(Own, base): pass", "unsafe"),
        ("B = type('B', (Own, SequentialSampler), {})", "unsafe"),
    ],
)
def test_super_may_be_another_class(project, argument, other, fix):
    files = {"a.py": OWN % argument, "b.py": f"{SAMPLER}from a import Own|{other}"}
    assert fixes(project, files) == [fix]


def test_the_super_of_a_mixin_is_no_error(project):
    assert fixes(project, {"a.py": OWN % "d" + "class B(Own, SequentialSampler): pass"}) == []


def test_an_argument_stays_while_a_supported_torch_requires_it(project):
    source = lines(OWN % "data_source=d")
    project.write({"a.py": source, "requirements.txt": "torch>=1.7\n"})
    project.run("repair")
    assert "super().__init__()" not in project.read("a.py")


@pytest.mark.parametrize(
    ("files", "fix"),
    [
        ({"use.py": "from pkg import ops|ops.flip([])"}, "safe"),
        ({"use.py": "from pkg import ops|copy(ops.__file__)"}, "unsafe"),
        ({"use.py": "from pkg import ops|bundle(ops)"}, "unsafe"),
        ({"use.py": "copy('pkg/ops.py')"}, "unsafe"),
        ({"use.py": "import inspect|copy(inspect.getfile(model))"}, "unsafe"),
        ({"export.sh": "cp pkg/ops.py bundle"}, "unsafe"),
    ],
)
def test_a_file_that_may_leave_its_package(project, files, fix):
    package = {
        "requirements.txt": "torch>=2.4",
        "pkg/__init__.py": "",
        "pkg/ops.py": "import torch|def flip(xs): torch._foreach_neg_(xs)",
    }
    assert fixes(project, package | files, "py", ".", "--check", "--compat", "pkg._compat") == [fix]
