"""The classes that types name, and which of them derives from which."""

from migrate.core.types import Type
from migrate.py.syntax.dotted import is_under
from migrate.releases import index
from migrate.releases.sets import NEWEST

NUMBER = "numbers.Number"
ITERATOR = "collections.abc.Iterator"
DICT_VIEW = "collections.abc.MappingView"
ARRAY = "numpy.ndarray"  # it stands for whatever NumPy gives, which is never a tensor
LOADER_ITERATOR = "torch.utils.data.dataloader._BaseDataLoaderIter"

NONE = Type("builtins.NoneType")
SOME_NUMBER = Type(NUMBER)
BOOL = Type("builtins.bool", bases=("builtins.int", NUMBER))
INT = Type("builtins.int", bases=(NUMBER,))
FLOAT = Type("builtins.float", bases=(NUMBER,))
COMPLEX = Type("builtins.complex", bases=(NUMBER,))
STR = Type("builtins.str")
LIST = Type("builtins.list")
TUPLE = Type("builtins.tuple")
DICT = Type("builtins.dict")
SOME_ITERATOR = Type(ITERATOR)
SIZE = Type("torch.Size", bases=(TUPLE.name,))

# A value of one of these may well be of a more particular class.
_ABSTRACT = {NUMBER: (BOOL.name, INT.name, FLOAT.name, COMPLEX.name), ITERATOR: (LOADER_ITERATOR,)}
UNKNOWN_BASE = "?"  # among the bases of a class whose ancestry is not all in sight


def is_subclass(type_: Type, base: str) -> bool | None:
    """Tell whether each value of the type `found` is an instance of `base`, or none is."""
    if not type_.name:
        return None
    ancestors = (type_.name, *type_.bases)
    if base in ancestors:
        return True
    is_in_doubt = UNKNOWN_BASE in ancestors or base in _ABSTRACT.get(type_.name, ())
    for ancestor in ancestors:
        if not is_under(ancestor, "torch"):
            continue
        if index.is_subclass(ancestor, base, NEWEST):
            return True
        # An annotation names a class, and the value may be of a subclass.
        if is_under(base, "torch") and index.is_subclass(base, ancestor, NEWEST) is not False:
            is_in_doubt |= ancestor == type_.name
    return None if is_in_doubt else False


def is_number(type_: Type) -> bool:
    return type_.name == NUMBER or NUMBER in type_.bases
