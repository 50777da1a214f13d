"""Quick searches of raw text, which decide whether a file is worth parsing."""

import re

_OTHER_BYTES = re.sub(rb"\w", b"", bytes(range(256)))
_OTHERS_TO_SPACES = bytes.maketrans(_OTHER_BYTES, b" " * len(_OTHER_BYTES))


def words_in(text: bytes) -> list[bytes]:
    """Return the runs of ASCII letters, digits and `_`. Any other letter splits a name in two."""
    return text.translate(_OTHERS_TO_SPACES).split()
