"""Checks the tables of private and removed Python names against an installed torch.

A row, or twin, says what takes the place of an old name. `PRIVATE` is the table of private names.
"""

from collections.abc import Iterator

from migrate.core.version import TorchVersion
from migrate.releases.replacements import PRIVATE, Replacement, Replacements, stubs
from migrate.verify.toolchain.child import call_in_torch
from migrate.verify.toolchain.torch_install import TorchInstall


def name_problems(torch: TorchInstall, twins: Replacements) -> Iterator[str]:
    """Yield a line for each difference between the rows of a table and torch."""
    replacements = [twin.public for twin in twins.values() if twin.public]
    # Each name that exists has a number, which is equal for the names of one object.
    object_ids = call_in_torch(torch, "objects", names=[*twins, *replacements])
    for name, twin in twins.items():
        if problem := _old_name_problem(name, twin, torch.version, object_ids):
            yield problem
        if problem := _replacement_problem(name, twin, torch.version, object_ids):
            yield problem


def _old_name_problem(
    name: str, twin: Replacement, version: TorchVersion, object_ids: dict[str, int]
) -> str | None:
    """Check that the old name exists until the table says that it was removed."""
    if version in stubs(name):  # it is still there, and only raises when it is called
        should_exist = True
    elif twin.removed:
        should_exist = version < twin.removed
    else:
        return None
    if should_exist and name not in object_ids:
        return f"{name}: torch lacks it, unlike the table"
    if name in object_ids and not should_exist:
        return f"{name}: torch has it, unlike the table"
    return None


def _replacement_problem(
    name: str, twin: Replacement, version: TorchVersion, object_ids: dict[str, int]
) -> str | None:
    """Check that the public name exists from when the table says, and is the same object or not."""
    if not twin.public:
        return None
    if twin.public not in object_ids:
        if version >= twin.since:
            return f"{twin.public}: torch lacks it, unlike the table"
        return None
    if name not in PRIVATE:
        # A repair can wait for a later form of its replacement, so that may well exist earlier.
        return None
    if version < twin.since:
        return f"{twin.public}: torch has it, unlike the table"
    if name not in object_ids:
        return None

    is_same_object = object_ids[name] == object_ids[twin.public]
    if is_same_object and twin.safety != "same":
        return f"{name} is {twin.public}, unlike the table"
    if twin.safety == "same" and not is_same_object:
        return f"{name} is not {twin.public}, unlike the table"
    return None
