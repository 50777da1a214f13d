"""Results as JSON and back. Reading builds only the value types of a result.

A value that JSON has no form for is *tagged* with its type: `(1, 2)` is `{"tuple": [1, 2]}`.
"""

import json
from collections.abc import Callable
from dataclasses import is_dataclass
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import Any

from migrate.core import results


def _result_classes() -> dict[str, type]:
    """Return our own classes that the module `results` defines or imports, by their names."""
    classes = {}
    for name, value in vars(results).items():
        if isinstance(value, type) and value.__module__.startswith("migrate."):
            classes[name] = value
    return classes


# For each tag, the function that makes the value from its parts.
_MAKERS: dict[str, Callable[..., object]] = {
    "bytes": lambda text: text.encode("latin-1"),
    "tuple": lambda *items: items,
    "list": lambda *items: list(items),
    "frozenset": lambda *items: frozenset(items),
    "dict": lambda *pairs: dict(pairs),
    "Path": lru_cache(8192)(lambda text: Path(text)),  # a few folders recur in every entry
    **_result_classes(),
}


def dumps(value: object) -> str:
    """Return a value as one line, the same for equal values.

    Raise TypeError for what is not plain data.
    """
    return _ENCODER.encode(_tagged(value))


def loads(text: str) -> Any:
    """Return the value that `dumps` gave a text for. Raise ValueError for any other text."""
    try:
        return _DECODER.decode(text)
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"not a stored value: {error!r}") from None


def _tagged(value: Any) -> object:
    """Return a value in the forms that JSON has, with `{type: parts}` for any other."""
    kind = type(value)
    if value is None or kind in (str, int, bool):
        return value
    if isinstance(value, tuple | list):
        parts = [_tagged(item) for item in value]
    elif kind is frozenset:
        parts = sorted([_tagged(item) for item in value], key=str)
    elif kind is bytes:
        parts = [value.decode("latin-1")]
    elif isinstance(value, Path):
        return {"Path": [str(value)]}
    elif isinstance(value, Enum):
        parts = [value.value]
    elif isinstance(value, dict):
        return {"dict": [_tagged(pair) for pair in value.items()]}
    elif is_dataclass(value):
        parts = [_tagged(getattr(value, name)) for name in value.__dataclass_fields__]
    else:
        raise TypeError(f"a {kind.__name__} is not plain data")
    return {kind.__name__: parts}


def _untagged(tagged: dict[str, list[Any]]) -> object:
    """Make the value that `{type: parts}` stands for."""
    ((name, parts),) = tagged.items()
    return _MAKERS[name](*parts)


_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_DECODER = json.JSONDecoder(object_hook=_untagged)
