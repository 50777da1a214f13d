"""Asks the installed torch about every name that it has, or that the index lists in any release.

It shares no code with the builder. It runs as a script, because it imports all of torch.
"""

import contextlib
import importlib
import inspect
import json
import os
import re
import sys
import warnings

import torch

from migrate.releases import shards, walk

SKIPPED = ("torch.testing._internal", "torch.utils.benchmark.examples", "torch.include")
# These offer much that is defined elsewhere.
SPREAD = ("torch", "torch._C", "torch.nn.functional", "torch.cuda", "torch.distributed")


def ever_listed(dotted):
    owners = walk.resolve(dotted).owners
    return {member for owner in owners for member in shards.listed_members(owner)} - {"."}


def load(module):
    """The module; False if torch has none, and None if it needs another package."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        return False if error.name == module else None
    except Exception:
        return None


def observe(dotted, holder, seen):
    is_module = inspect.ismodule(holder)
    for member in sorted({*dir(holder), *ever_listed(dotted)}):
        name = f"{dotted}.{member}"
        if not member.isidentifier() or name.startswith(SKIPPED) or member == "__main__":
            continue
        is_submodule = is_module and member in submodules(holder)
        submodule = load(name) if is_submodule else False
        if submodule is None:
            continue
        if submodule and submodule.__name__ == name:
            observe(name, submodule, seen)
        try:
            value = getattr(holder, member)
        except AttributeError:
            seen["names"][name] = bool(submodule) or name in sys.modules
            continue
        except Exception:
            continue
        seen["names"][name] = True
        is_defined_here = getattr(value, "__module__", None) == dotted or dotted in SPREAD
        if is_module and is_defined_here and callable(value):
            seen["keywords"][name] = keywords(value)
            seen["signatures"][name] = parameters(value)
            if inspect.isclass(value):
                if value.__module__.startswith("torch"):
                    seen["bases"][name] = base_names(value)
                observe(name, value, seen)
        elif not is_module and (inspect.isfunction(value) or inspect.ismethod(value)):
            is_plain = inspect.isfunction(inspect.getattr_static(holder, member, None))
            is_unbound = is_plain and inspect.isfunction(value)
            seen["signatures"][name] = parameters(value.__get__(holder) if is_unbound else value)


def parameters(function):
    """The name, kind and default of each parameter that `inspect` shows, or None if it cannot."""
    try:
        shown = inspect.signature(function).parameters.values()
    except (ValueError, TypeError):
        return None
    return [[one.name, one.kind.name, spelled(one.default)] for one in shown]


def spelled(default):
    if default is inspect.Parameter.empty:
        return None
    plain = (type(None), bool, int, float, str, bytes, tuple, list, dict)
    of_torch = (torch.dtype, torch.layout, torch.memory_format)
    return repr(default) if type(default) in (*plain, *of_torch) else "..."


def base_names(cls):
    unnamed = ("object", "type", "pybind11_object", "pybind11_type")
    return [base.__name__ for base in cls.__mro__[1:] if base.__name__ not in unnamed]


def instance_attributes():
    """The attributes of an instance of each of a few classes that projects subclass."""
    layer = torch.nn.Linear(1, 1)
    optimizer = torch.optim.SGD(layer.parameters(), lr=0.1)
    instances = {
        "nn.Linear": layer,
        "nn.LSTMCell": torch.nn.LSTMCell(1, 1),
        "nn.BatchNorm2d": torch.nn.BatchNorm2d(1),
        "nn.MultiheadAttention": torch.nn.MultiheadAttention(2, 1),
        "optim.Adam": torch.optim.Adam(layer.parameters()),
        "optim.lr_scheduler.StepLR": torch.optim.lr_scheduler.StepLR(optimizer, 1),
        "optim.lr_scheduler.ReduceLROnPlateau": torch.optim.lr_scheduler.ReduceLROnPlateau(
            optimizer
        ),
        "utils.data.DataLoader": torch.utils.data.DataLoader([1]),
        "utils.data.RandomSampler": torch.utils.data.RandomSampler([1]),
        "distributions.Normal": torch.distributions.Normal(0, 1),
    }
    return {
        f"torch.{name}": [attribute for attribute in dir(instance) if "__" not in attribute]
        for name, instance in instances.items()
    }


def submodules(module):
    folders = [folder for folder in getattr(module, "__path__", ()) if os.path.isdir(folder)]
    return {entry.removesuffix(".py") for folder in folders for entry in os.listdir(folder)}


def keywords(function):
    """Keywords that `function` is seen to take."""
    if inspect.isbuiltin(function) and "_VariableFunctions" in function.__qualname__:
        # Given nonsense, the parser lists a function's overloads, if it has several.
        try:
            function(*[None] * 30)
        except Exception as error:
            overloads = re.findall(r"^ \* \((.*)\)$", str(error), re.MULTILINE)
            return re.findall(r" (\w+)(?: = [^,]+)?(?:,|$)", ", ".join(overloads))
    with contextlib.suppress(ValueError, TypeError):
        parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
        kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        return [parameter.name for parameter in parameters if parameter.kind in kinds]
    return []


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    seen = {"version": torch.__version__, "instances": instance_attributes()}
    seen |= {"names": {}, "keywords": {}, "signatures": {}, "bases": {}}
    observe("torch", torch, seen)
    with open(sys.argv[1], "w") as file:
        json.dump(seen, file)
    os._exit(0)
