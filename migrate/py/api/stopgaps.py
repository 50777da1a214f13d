"""The last resort for code that needs a real TorchScript program: torch's private copy of it.

That keeps the code's meaning, but torch promises nothing of a private name. So it is written only
in a file where a run has failed for the lack of TorchScript.
"""

from dataclasses import replace

from migrate.core.finding import Fix
from migrate.py.api.breaks import Break
from migrate.py.editing.renaming.finding import renaming_at
from migrate.py.model.observed import failed_anywhere_with
from migrate.py.model.unit import PyUnit
from migrate.releases.replacements import STOPGAPS

_LACKS_TORCHSCRIPT = r"'torch\.jit' has no attribute|cannot import name .* from 'torch\.jit'"
_CONDITION = (
    "torch's private copy of TorchScript will do as a stopgap, though it may go at any time"
)


def stopgap_for(unit: PyUnit, broken: Break) -> Fix | None:
    """Return the fix that writes the private name for a use, or None if that is not to be done."""
    if broken.name not in STOPGAPS or not failed_anywhere_with(unit, _LACKS_TORCHSCRIPT):
        return None
    renaming = renaming_at(unit, STOPGAPS, broken.prerequisite.use, broken.name)
    if renaming is None or not isinstance(renaming.outcome, Fix):
        return None
    return replace(renaming.outcome, condition=_CONDITION)
