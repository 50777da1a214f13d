"""Taking the user's data out of the text of an error or a warning."""

from __future__ import annotations

import re

_LONGEST = 1500
_HIDDEN = "_"
_COLOUR = re.compile(r"\x1b\[\d+m")
# From any of these on, the text is printed data, or says where in torch's C++ it comes from.
_REST = re.compile(
    r"(?:\b\w*[Tt]ensor\([-\d\[n]|\barray\(|Parameter containing|\(Triggered internally|"
    r"Exception raised from).*",
    re.DOTALL,
)
_QUOTED = re.compile(r"""(?<!\w)(['"])(.*?)\1(?!\w)""")
_NAME_OR_OPERATOR = re.compile(r"[A-Za-z_][\w.]*|\W{1,3}")
_VERSION_OR_NUMBER = re.compile(
    r"""
      (?P<version> (?:version|[Tt]orch|since) \s v?\d+ (?:\.\d+)+ )  # PyTorch 2.6
    | (?<![\w.]) -? (?: \d+ (?:\.\d+)? (?:e[-+]?\d+)? | nan | inf )  # but not int64,
      (?! \w | -[A-Za-z] )                                           # 1D or 0-dim
    """,
    re.VERBOSE,
)


def without_values(text: str) -> str:
    """Return a message without printed tensors, numbers, and quoted text that is no name.

    `shape '[3, 4]' is invalid for input of size 10` gives `shape '_' is invalid for ... size _`.
    """
    text = _COLOUR.sub("", text[: 4 * _LONGEST])
    text = _REST.sub("", text)
    text = _QUOTED.sub(_name_or_nothing, text)
    text = _VERSION_OR_NUMBER.sub(lambda match: match["version"] or _HIDDEN, text)
    return text[:_LONGEST].strip()


def _name_or_nothing(quoted: re.Match[str]) -> str:
    """Return a quoted name or operator as it is, and any other quoted text as `'_'`."""
    quote, content = quoted.groups()
    if _NAME_OR_OPERATOR.fullmatch(content):
        return quoted[0]
    return f"{quote}{_HIDDEN}{quote}"
