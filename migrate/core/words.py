"""The words of a text, for searches that spare a parse."""

from string import ascii_letters, digits

_IN_A_WORD = f"{ascii_letters}{digits}_".encode()
_WORDS_ONLY = bytes(byte if byte in _IN_A_WORD else ord(" ") for byte in range(256))
# Matches from a Python `import` up to any one of its names, however the lines are broken.
UP_TO_A_NAME = rb"import\s*(?:\((?:#[^\r\n]*+|[^)#])*?|(?:\\\r?\n|[^\n])*?)"


def words_in(text: bytes) -> list[bytes]:
    """Only ASCII makes a word, so a name with other letters comes in pieces."""
    return text.translate(_WORDS_ONLY).split()
