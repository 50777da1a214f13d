"""Imports the modules of the installed torch, and writes out what each really holds.

Usage: objects.py MODULES.json OUT.json. This runs under the release's own Python, 3.7 or later,
with parser_spy.cpp preloaded. The output is a list of modules, classes and functions, which refer
to each other by their position in it, their *number*. `DumpedObject` in ../dump.py explains each
field.
"""

from __future__ import annotations

import contextlib
import ctypes
import enum
import importlib
import inspect
import json
import math
import os
import re
import sys
import types
import warnings
from typing import Any

NONSENSE = "no_such_member_anywhere"
UNSURE = object()  # stands for a member whose reading raised something other than AttributeError
NOT_SIMPLE = "..."
METH_KEYWORDS = 2  # CPython's flag for a compiled function that takes keywords


class MethodDefinition(ctypes.Structure):
    """CPython's `PyMethodDef`, which describes a compiled function."""

    _fields_ = (("name", ctypes.c_char_p), ("code", ctypes.c_void_p), ("flags", ctypes.c_int))


class Dumper:
    """Gives each object a number when it is first met, and describes it later."""

    def __init__(self, words: list[str]) -> None:
        self.words = words  # what a module's `__getattr__` is asked for
        self.numbers: dict[int, int] = {}  # by the object's id
        self.numbered: list[Any] = []  # it also keeps each object alive, and so its id unique

    def number(self, value: Any) -> int | None:
        """Return the number of `value`, or None if the index does not look into it."""
        value = without_binding(value)
        if id(value) in self.numbers or is_worth_describing(value):
            return self.force_number(value)
        return None

    def force_number(self, value: Any) -> int:
        """Return the number of `value`, even if it is another package's, as a base may be."""
        if id(value) not in self.numbers:
            self.numbers[id(value)] = len(self.numbered)
            self.numbered.append(value)
        return self.numbers[id(value)]

    def describe_all(self) -> list[dict[str, Any]]:
        """Describe every numbered object, including those that get a number on the way."""
        descriptions: list[dict[str, Any]] = []
        while len(descriptions) < len(self.numbered):
            descriptions.append(self.describe(self.numbered[len(descriptions)]))
        return descriptions

    def describe(self, value: Any) -> dict[str, Any]:
        if isinstance(value, types.ModuleType):
            return self.describe_module(value)
        if isinstance(value, type):
            return self.describe_class(value)
        if is_config_section(value):
            return self.describe_config_section(value)
        if isinstance(value, types.FunctionType):
            return self.describe_function(value)
        return describe_builtin(value)

    def describe_module(self, module: types.ModuleType) -> dict[str, Any]:
        names = set(vars(module))
        names.update(set(dir(type(module))) - set(dir(types.ModuleType)))
        is_config = refuses_new_keys(module)
        if is_config and isinstance(vars(module).get("_config"), dict):
            names.update(key.partition(".")[0] for key in module._config)
        elif "__getattr__" in names:
            names.update(word for word in self.words if has_member(module, word))
        exported = getattr(module, "__all__", None)
        if exported is not None:
            exported = sorted(str(name) for name in exported)
        return {
            "kind": "module",
            "name": module.__name__,
            "is_config": is_config,
            "exported": exported,
            **self.read_members(module, names),
        }

    def describe_config_section(self, section: Any) -> dict[str, Any]:
        """Describe a part of a config module, such as `_inductor.config.triton`, as a class."""
        prefix = section._prefix
        keys = [key[len(prefix) :] for key in section._config._config if key.startswith(prefix)]
        names = {key.partition(".")[0] for key in keys}
        return {"kind": "class", "is_config": True, **self.read_members(section, names)}

    def read_members(self, owner: object, names: set[str]) -> dict[str, Any]:
        """Read each of `names` from `owner`, and return the fields that say what came of it."""
        members = {}
        bindings = {}
        warn_when_read = []
        unsure = []
        for name in sorted(names):
            if not name.isidentifier():
                continue
            try:
                value, warns = read_member(owner, name)
            except AttributeError:
                continue
            if value is UNSURE:
                unsure.append(name)
                continue
            members[name] = self.number(value)
            if type(value) is types.MethodType:
                bindings[name] = "bound"
            if warns:
                warn_when_read.append(name)
        return {
            "members": members,
            "bindings": bindings,
            "warn_when_read": warn_when_read,
            "unsure": unsure,
        }

    def describe_class(self, cls: type) -> dict[str, Any]:
        metaclass: type = type(cls)
        own = {name: value for name, value in vars(cls).items() if isinstance(name, str)}
        if isinstance(cls, enum.EnumMeta):
            own.update(cls.__members__)
        members = {name: self.number(own[name]) for name in sorted(own) if name.isidentifier()}
        bindings = {name: binding_in_class(own[name]) for name in members}
        steps = construction_steps(cls)
        return {
            "kind": "class",
            "name": cls.__qualname__,
            "module": str(cls.__module__),
            "members": members,
            "bindings": {name: binding for name, binding in bindings.items() if binding},
            "mro": self.number_classes(cls.__mro__[1:]),
            "metaclasses": self.number_classes(metaclass.__mro__),
            "is_open": supplies_any_member(metaclass),
            "is_deprecated": "__deprecated__" in own and "__new__" in own,
            "fields": sorted(own.get("__dataclass_fields__", ())),
            "constructors": {
                name: self.force_number(step)
                for name, step in steps.items()
                if is_readable_step(name, step)
            },
            "compiled_constructors": [
                name for name, step in steps.items() if not is_readable_step(name, step)
            ],
        }

    def number_classes(self, classes: tuple[type, ...]) -> list[int]:
        """Return the numbers of `classes`, leaving out `object` and `type`."""
        return [self.force_number(cls) for cls in classes if cls not in (object, type)]

    def describe_function(self, function: types.FunctionType) -> dict[str, Any]:
        code = function.__code__
        return {
            "kind": "function",
            "name": function.__name__,
            "qualified_name": function.__qualname__,
            "module": str(function.__module__),
            "file": code.co_filename,
            "line": code.co_firstlineno,
            "parameters": parameters_in_code(function),
            "wrapped": self.number(vars(function).get("__wrapped__")),
            "closure": self.functions_in_closure(function),
        }

    def functions_in_closure(self, function: types.FunctionType) -> dict[str, int | None]:
        """Return the number of each function or class in a variable that `function` closes over."""
        closure = {}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            with contextlib.suppress(ValueError):  # the cell is empty
                if callable(cell.cell_contents):
                    closure[name] = self.number(cell.cell_contents)
        return closure


def is_in_torch(module_name: object) -> bool:
    return isinstance(module_name, str) and module_name.partition(".")[0] == "torch"


def is_config_section(value: object) -> bool:
    return type(value).__name__ == "SubConfigProxy"


def is_worth_describing(value: Any) -> bool:
    """Tell whether `value` is one of torch's own modules, classes, functions or config sections."""
    kind = type(value)
    if issubclass(kind, types.ModuleType):
        name = str(getattr(value, "__name__", ""))
        # Any library can add operators.
        is_open = name.startswith("torch.ops.") or has_member(value, NONSENSE)
        return is_in_torch(name) and not is_open
    if issubclass(kind, type) or kind is types.FunctionType:
        return is_in_torch(value.__module__)
    if issubclass(kind, types.BuiltinFunctionType):
        holder = value.__self__
        if not isinstance(holder, type):
            holder = type(holder)
        return (
            is_in_torch(value.__module__)
            or is_in_torch(holder.__module__)
            or "_VariableFunctions" in value.__qualname__
        )
    if kind is types.MethodDescriptorType:
        return is_in_torch(value.__objclass__.__module__)
    return is_config_section(value)


def read_member(owner: object, name: str) -> tuple[object, bool]:
    """Return a member, or UNSURE, and whether reading it warned of its deprecation.

    Only AttributeError is let through.
    """
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            value = getattr(owner, name)
        except AttributeError:
            raise
        except Exception:
            value = UNSURE
    # A lazy import shows the warnings of whatever it loads.
    about_it = [warning for warning in caught if name in str(warning.message)]
    return value, any(is_deprecation(warning) for warning in about_it)


def is_deprecation(warning: warnings.WarningMessage) -> bool:
    categories = (DeprecationWarning, FutureWarning)
    return issubclass(warning.category, categories) or "deprecat" in str(warning.message).lower()


def has_member(owner: object, name: str) -> bool:
    """Tell whether `owner` has the member, even if reading it fails for want of a package."""
    try:
        getattr(owner, name)
    except AttributeError:
        return False
    except ImportError:
        return True
    except Exception:
        return name in dir(owner)
    return True


def refuses_new_keys(module: object) -> bool:
    """Tell whether assigning a new name raises, as it does in torch's config modules."""
    try:
        setattr(module, NONSENSE, None)
    except AttributeError:
        return True
    vars(module).pop(NONSENSE, None)
    return False


def supplies_any_member(metaclass: type) -> bool:
    """Tell whether `metaclass` has a `__getattr__`. That of enums gives only listed members."""
    holders = [holder for holder in metaclass.__mro__ if holder is not enum.EnumMeta]
    return any("__getattr__" in vars(holder) for holder in holders)


def is_pybind11_method(value: object) -> bool:
    return type(value).__name__ == "instancemethod"


def without_binding(value: Any) -> Any:
    """Return the function inside a method of any kind, or else `value` itself."""
    while type(value) in (classmethod, staticmethod, types.MethodType) or is_pybind11_method(value):
        value = value.__func__
    return value


def binding_in_class(value: object) -> str | None:
    """Say what a class's member gets as its first argument. None if it is no method."""
    kind = type(value)
    if kind is classmethod:
        return "class"
    if kind is types.MethodType:
        return "bound"
    if kind is staticmethod or issubclass(kind, types.BuiltinFunctionType):
        return "static"
    if kind in (types.FunctionType, types.MethodDescriptorType) or is_pybind11_method(value):
        return "instance"
    return None


def construction_steps(cls: type) -> dict[str, Any]:
    """Return the methods that get the arguments of a call of `cls`, apart from Python's own."""
    new = inherited(cls, "__new__")
    while type(new) is types.FunctionType and is_from_typing(new):
        new = vars(new).get("__wrapped__", object.__new__)
    steps = {
        "__call__": inherited(type(cls), "__call__"),
        "__new__": new,
        "__init__": inherited(cls, "__init__"),
    }
    pythons_own = (vars(type)["__call__"], object.__new__, object.__init__)
    return {name: step for name, step in steps.items() if step not in pythons_own}


def is_readable_step(name: str, step: object) -> bool:
    """Tell whether a step of construction is written in Python, or is pybind11's `__init__`."""
    if type(step) is types.FunctionType:
        return True
    return name == "__init__" and isinstance(step, types.BuiltinFunctionType)


def inherited(cls: type, name: str) -> Any:
    """Return the function that `cls` has, or inherits, as the method `name`."""
    holders = [holder for holder in cls.__mro__ if name in vars(holder)]
    method = vars(holders[0])[name]
    return getattr(method, "__func__", method)


def is_from_typing(function: types.FunctionType) -> bool:
    """Tell whether it is the `__new__` of `Generic` or `@deprecated`, which passes all on."""
    module = function.__globals__.get("__name__")
    return module in ("typing", "typing_extensions", "warnings", "_py_warnings")


def parameters_in_code(function: types.FunctionType) -> list[tuple[str, str, str | None]]:
    """Return the name, kind and default of each parameter that the function's code really has."""
    # A bare copy has no `__signature__` or `__wrapped__`, which can both be borrowed.
    bare = types.FunctionType(
        function.__code__, {}, argdefs=function.__defaults__, closure=function.__closure__
    )
    bare.__kwdefaults__ = function.__kwdefaults__
    parameters = []
    for parameter in inspect.signature(bare).parameters.values():
        default = None
        if parameter.default is not parameter.empty:
            default = as_source(parameter.default)
        parameters.append((parameter.name, parameter.kind.name, default))
    return parameters


def as_source(value: Any) -> str:
    """Spell a literal, or a constant such as `torch.float32`. Anything else is NOT_SIMPLE."""
    kind = type(value)
    if kind is float and not math.isfinite(value):
        return NOT_SIMPLE
    if value is None or kind in (bool, int, float, str, bytes):
        return repr(value)
    if kind in (tuple, list) and all(as_source(part) != NOT_SIMPLE for part in value):
        return repr(value)
    if kind is dict and not value:
        return "{}"
    if kind.__module__ == "torch" and kind.__name__ in ("dtype", "layout", "memory_format"):
        return repr(value)
    return NOT_SIMPLE


def describe_builtin(builtin: Any) -> dict[str, Any]:
    description = {
        "kind": "builtin",
        "name": builtin.__name__,
        "qualified_name": builtin.__qualname__,
        "module": str(getattr(builtin, "__module__", None)),
    }
    holder = type(getattr(builtin, "__self__", None)).__name__
    if holder == "PyCapsule" or "pybind11" in holder:
        return {**description, "pybind11_doc": builtin.__doc__ or ""}
    description["flags"] = method_definition(builtin).flags
    if description["flags"] & METH_KEYWORDS and is_operator(builtin):
        description["parsers"] = parsers_used_by(builtin)
    return description


def method_definition(builtin: Any) -> MethodDefinition:
    """Read CPython's record of a compiled function, to which the object has a pointer."""
    # The pointer follows the object's header. A descriptor has three other fields before it.
    position = object.__basicsize__
    if type(builtin) is types.MethodDescriptorType:
        position += 3 * ctypes.sizeof(ctypes.c_void_p)
    return ctypes.POINTER(MethodDefinition).from_address(id(builtin) + position).contents


def is_operator(builtin: Any) -> bool:
    """Tell whether it is a tensor's method, or a function of one of torch's modules."""
    cls = builtin.__qualname__.rpartition(".")[0]
    return not cls or "TensorBase" in cls or "VariableFunctions" in cls


def parsers_used_by(operator: Any) -> list[list[str]]:
    """Return the declarations of each argument parser that a call of `operator` builds.

    It is given far too many arguments, so that it gets no further than its parser.
    """
    nonsense = [object()] * 40
    calls = [nonsense]
    if type(operator) is types.MethodDescriptorType:
        dense = sys.modules["torch"].ones(1)
        calls = [[dense, *nonsense], [dense.to_sparse(), *nonsense]]
    take_declarations()  # those of earlier calls
    for arguments in calls:
        with contextlib.suppress(Exception):
            operator(*arguments)
    parsers = set(take_declarations().split("\n\n")) - {""}
    return [parser.splitlines() for parser in sorted(parsers)]


def take_declarations() -> str:
    """Return what parser_spy.cpp has seen since it was last asked."""
    take = ctypes.CDLL(None).take_declarations
    take.restype = ctypes.c_char_p
    return str(take().decode())


def words_in_sources(folder: str) -> set[str]:
    """Return every word in the sources and stubs under `folder`."""
    words = set()
    for parent, _, files in os.walk(folder):
        for name in files:
            if name.endswith((".py", ".pyi")):
                with open(os.path.join(parent, name), "rb") as source:
                    words.update(re.findall(rb"[A-Za-z_]\w*", source.read()))
    return {word.decode() for word in words}


def import_all(modules: list[str]) -> dict[str, str]:
    """Import `modules`, and return the kind of error of each one that fails."""
    failures = {}
    for name in modules:
        warnings.simplefilter("ignore")  # each time, as some modules change the filters
        try:
            importlib.import_module(name)
        except (Exception, SystemExit) as error:
            failures[name] = type(error).__name__
    warnings.simplefilter("ignore")
    return failures


def main(modules_path: str, out_path: str) -> None:
    import torch

    with open(modules_path) as file:
        failures = import_all(json.load(file))
    words = words_in_sources(os.path.dirname(torch.__file__))
    words.update(dir(torch._C._VariableFunctions))
    dumper = Dumper(sorted(words))
    loaded = sorted(name for name, module in sys.modules.items() if is_in_torch(name) and module)
    modules = {name: dumper.number(sys.modules[name]) for name in loaded}
    objects = dumper.describe_all()
    with open(out_path, "w") as file:
        json.dump({"modules": modules, "failures": failures, "objects": objects}, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)  # some modules leave threads and exit handlers behind
