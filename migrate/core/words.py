"""Quick searches of raw text, which decide whether a file is worth parsing."""

from string import ascii_letters, digits

_WORD_BYTES = f"{ascii_letters}{digits}_".encode()
_OTHER_BYTES = bytes(byte for byte in range(256) if byte not in _WORD_BYTES)
_OTHERS_TO_SPACES = bytes.maketrans(_OTHER_BYTES, b" " * len(_OTHER_BYTES))


def words_in(text: bytes) -> list[bytes]:
    """Return the runs of ASCII letters, digits and `_`. Any other letter splits a name in two."""
    return text.translate(_OTHERS_TO_SPACES).split()
