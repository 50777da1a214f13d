"""A stand-in for torch, as the real one takes seconds to import in each process of each round."""

FILES = {
    "torch/_C.py": "from contextlib import nullcontext as DisableTorchFunction\n",
    "torch/__init__.py": """
import pickle, types, warnings
from torch import _C

__version__ = "2.16.0+cpu"


class Tensor:
    def __init__(self, dtype="float32", rank=2):
        self.dtype = "torch." + dtype
        self._rank = rank

    def dim(self):
        return self._rank

    def t(self):
        return self

    def view(self, *sizes):
        raise RuntimeError("shape '[7, 13]' is invalid for input of size 4711")

    def cholesky(self):
        raise RuntimeError("This function was deprecated since version 1.9 and is now removed.")

    def old(self):
        warnings.warn("old is deprecated", FutureWarning, stacklevel=2)

    def __getitem__(self, key):
        raise IndexError("invalid index of a 0-dim tensor")

    def item(self):
        return 0

    def __invert__(self):
        return self

    def __rmul__(self, other):
        return 0

    def __rsub__(self, other):
        raise RuntimeError("Subtraction, the `-` operator, with a bool tensor is not supported.")


cholesky = Tensor.cholesky


def is_tensor(value):
    return isinstance(value, Tensor)


def load(file, weights_only=None):
    if file == "hopeless" or (file != "plain" and weights_only is not False):
        raise pickle.UnpicklingError("Weights only load failed.")
    if file == "corrupt":
        raise RuntimeError("Invalid magic number; corrupt file?")
    if file == "of another package":
        raise ModuleNotFoundError("No module named 'models'")
    return file


def _cholesky(matrix):
    if not is_tensor(matrix):
        raise TypeError("linalg_cholesky(): argument 'input' must be Tensor")
    return "dense"


linalg = types.SimpleNamespace(cholesky=_cholesky)
""",
}


def install(folder):
    """Write it to a folder of packages below `folder`, and return that."""
    packages = folder / "site-packages"
    for name, text in FILES.items():
        (packages / name).parent.mkdir(parents=True, exist_ok=True)
        (packages / name).write_text(text)
    return packages
