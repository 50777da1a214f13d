"""Words for a header or a macro that torch no longer has."""

from migrate.core.version import TorchVersion
from migrate.cpp.model.uses import Use
from migrate.releases.sets import Presence


def may_be_gone(where: Presence) -> bool:
    """Whether some release lacks what an older one had."""
    return bool(where.present and where.absent) and min(where.present) < max(where.absent)


def gone_message(use: Use, removal: TorchVersion) -> str:
    if removal.previous in use.where.present:
        return f"{use.name} was removed in torch {removal}"
    return f"{use.name} does not exist in torch {removal} and newer"
