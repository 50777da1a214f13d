"""What a wrapper does with its arguments, by reading its source.

A wrapper is a function with a `__wrapped__`, such as a decorator makes.
"""

import ast
from collections.abc import Collection

from tools.add_release.sources import Definition, FunctionNode

# These pass everything on untouched, but by way of another object, which their text does not show.
_KNOWN_TO_PASS_ON = ("contextmanager.helper", "_disable_dynamo.inner")


def passes_keywords_on(wrapper: Definition, wrapped_names: Collection[str]) -> bool:
    """Tell whether `wrapper` hands its `**kwargs`, untouched, to the function that it wraps.

    `wrapped_names` are the wrapper's variables that hold that function.
    """
    function = wrapper.node
    if not function.args.kwarg:
        return False
    if wrapper.path in _KNOWN_TO_PASS_ON:
        return True
    kwargs = function.args.kwarg.arg
    mentions = 0
    harmless_mentions = 0
    is_handed_over = False
    for node in ast.walk(function):
        match node:
            case ast.Name(id=name) if name == kwargs:
                mentions += 1
            case ast.Attribute(value=ast.Name(id=name), attr="values") if name == kwargs:
                harmless_mentions += 1  # it cannot see a keyword, nor change one
            case ast.Call() if f"**{kwargs}" in _spelled_arguments(node):
                harmless_mentions += 1
                is_handed_over |= ast.unparse(node.func) in wrapped_names
    return is_handed_over and harmless_mentions == mentions


def passes_everything_on(wrapper: Definition, wrapped_names: Collection[str]) -> bool:
    """Tell whether `wrapper(a, *args, **kwargs)` only ever calls `wrapped(a, *args, **kwargs)`.

    `wrapped_names` are the wrapper's variables that hold the function that it wraps.
    """
    function = wrapper.node
    parameters = function.args
    if not parameters.vararg or not parameters.kwarg or parameters.kwonlyargs:
        return False
    if not passes_keywords_on(wrapper, wrapped_names):
        return False
    leading = [parameter.arg for parameter in (*parameters.posonlyargs, *parameters.args)]
    if _rebinds(function, [*leading, parameters.vararg.arg]):
        return False
    untouched = [*leading, f"*{parameters.vararg.arg}", f"**{parameters.kwarg.arg}"]
    for node in ast.walk(function):
        if not isinstance(node, ast.Call) or ast.unparse(node.func) not in wrapped_names:
            continue
        if _spelled_arguments(node) != untouched:
            return False
    return True


def _spelled_arguments(call: ast.Call) -> list[str]:
    """Return the source of each argument, such as `x`, `*args`, `dim=1` or `**kwargs`."""
    return [ast.unparse(argument) for argument in (*call.args, *call.keywords)]


def _rebinds(function: FunctionNode, names: list[str]) -> bool:
    """Tell whether the body assigns one of `names`, or has a function with such a parameter."""
    for statement in function.body:
        for node in ast.walk(statement):
            match node:
                case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) if name in names:
                    return True
    return False
