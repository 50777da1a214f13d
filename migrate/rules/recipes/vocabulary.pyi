"""The words that a recipe file may use. Such a file is read, and never imported.

A recipe is a function with the old function's parameters, whose body is what to write in place of
a call. The body may have:

- `return`, with the new code. If the old result was a tuple and the new one is not, return a
  tuple, with `...` for any item that has no equal. Only the items that a call reads are written.
  The fix can be safe only if that is just the first.
- `if`, on a test that each call site decides: of literal arguments, or one of the `is_` functions.
  `a if test else b` may also have a test that is left to run time.
- assignments, which name a part of the new code.
- `assume(...)` and `refuse(...)`.

A keyword that comes out as the new function's own default is left out, unless the caller wrote it.
The docstring is the advice in the finding, such as "use torch.linalg.solve".
"""

from collections.abc import Callable
from typing import NoReturn, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., object])

def replaces(
    *names: str,
    method: bool = False,
    fields: tuple[str, ...] = (),
    keyword: str = "",
    decorator: bool = False,
    contiguous: bool = False,
    since: str = "",
) -> Callable[[_Function], _Function]:
    """Mark a recipe, for the old function of each of these dotted names.

    method     The tensor's method of the same name is replaced too. It fills the first parameter.
    fields     The names of the items of the old result, if that was a named tuple.
    keyword    The function stays, and the recipe is for the calls that pass this removed keyword.
    decorator  A bare `@name` means the same as `@name()`.
    contiguous The old result always was, so the new one is made so, for any later `view`.
    since      The first torch on which the new code is right, if its names are older than that.
    """

def witness(release: str, needs_a_run: bool = False) -> Callable[[_Function], _Function]:
    """Mark a function that uses the old name, and whose result is recorded on that old release.

    The tests apply the recipe to it, and compare what it then gives on today's torch. With
    `needs_a_run`, they make the fix with `repair --run`.
    """

def assume(condition: str) -> None:
    """Make the fix unsafe. `condition` completes "If ..."."""

def refuse(reason: str) -> NoReturn:
    """Leave the call as it is, for this reason."""

def is_given(parameter: object) -> bool:
    """Tell whether the call passes an argument for the parameter."""

def is_literal(parameter: object) -> bool:
    """Tell whether the argument, or else the default, is a literal."""

def is_number(parameter: object) -> bool:
    """Tell whether the argument is known to be a Python number."""

def is_tensor(parameter: object) -> bool:
    """Tell whether the argument is known to be a tensor."""

def is_repeatable(parameter: object) -> bool:
    """Tell whether the new code may have the argument twice, as running it has no effect."""

def is_flag(parameter: object) -> bool:
    """Tell whether the argument, or else the default, is the literal True or False."""

def is_in_a_call_that_raised(parameter: object) -> bool:
    """Tell whether `repair --run` saw the call raise, as a warning does that is made an error."""

def may_predate(release: str) -> bool:
    """Tell whether the project declares a torch from before that release."""

def name_of(parameter: object) -> str:
    """Return the name of torch that the argument stands for, or its text as a literal, or ""."""
