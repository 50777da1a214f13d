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
            if inspect.isclass(value):
                observe(name, value, seen)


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
    seen = {"version": torch.__version__, "names": {}, "keywords": {}}
    observe("torch", torch, seen)
    with open(sys.argv[1], "w") as file:
        json.dump(seen, file)
    os._exit(0)
