"""The last resort for code that needs a real TorchScript program: torch's private copy of it.

That keeps the code's meaning, but torch promises nothing of a private name. So it is written only
under `--run`: in a file that has failed for the lack of TorchScript, or where a trace needs it.
A test never gets it, as it would then pass for something that the project's users no longer have.
"""

from dataclasses import replace

from migrate.core.finding import Fix, Level
from migrate.py.api.breaks import Break
from migrate.py.api.unscripting import SCRIPT_NAME
from migrate.py.editing.renaming.finding import renaming_at
from migrate.py.model.observed import failed_anywhere_with
from migrate.py.model.unit import PyUnit
from migrate.py.syntax.tree import identifiers
from migrate.releases.replacements import STOPGAPS

_LACKS_TORCHSCRIPT = r"'torch\.jit' has no attribute|cannot import name .* from 'torch\.jit'"
_CONDITION = "torch's private copy of TorchScript will do as a stopgap"
_NO_FROZEN_BRANCH = "no traced function has lost a `script` that kept its branches"


def stopgap_for(unit: PyUnit, broken: Break, *, has_another_fix: bool) -> Fix | None:
    """Return the fix that writes the private name for a use, or None if that is not to be done."""
    if broken.name not in STOPGAPS or broken.level is not Level.ERROR or not unit.context.has_a_run:
        return None
    if unit.modules.is_a_test(unit.context.path):
        return None
    is_the_last_resort = not has_another_fix and failed_anywhere_with(unit, _LACKS_TORCHSCRIPT)
    if not is_the_last_resort and not _serves_a_trace(unit, broken):
        return None
    renaming = renaming_at(unit, STOPGAPS, broken.prerequisite.use, broken.name)
    if renaming is None or not isinstance(renaming.outcome, Fix):
        return None
    condition = _CONDITION
    if broken.name.startswith("torch.jit.trace"):
        condition += f", and {_NO_FROZEN_BRANCH}"
    return replace(renaming.outcome, condition=condition)


def _serves_a_trace(unit: PyUnit, broken: Break) -> bool:
    """Tell whether a `script` is in a function that asks `is_tracing()`.

    It is there to keep the branches of its code, of which a trace would record only one.
    """
    function = unit.function_around(broken.prerequisite.node)
    if function is None or broken.name != SCRIPT_NAME:
        return False
    return not identifiers(function).isdisjoint({"is_tracing", "_is_tracing"})
