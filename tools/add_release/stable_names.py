"""The names of torch's stable ABI, read from a release's headers.

Two releases matter for a name. The headers of the torch that builds an extension must *ship* it.
And the extension's *target*, TORCH_TARGET_VERSION, must pass the #if that stands around it.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from migrate.core.lines import decode
from migrate.core.version import TorchVersion
from migrate.cpp.syntax.brackets import closing_bracket, list_items
from migrate.cpp.syntax.directives import Directives
from migrate.cpp.syntax.lexer import Tokens
from migrate.cpp.syntax.words import is_name, spelling, word_at
from migrate.releases.stable import FIRST_TARGET, StableName, read_names

_HEADERS = (
    "torch/csrc/stable/**/*.h",
    "torch/headeronly/*.h",
    "torch/headeronly/*/*.h",
    "torch/csrc/inductor/aoti_torch/c/shim.h",
    "torch/csrc/inductor/aoti_torch/generated/c_shim_aten.h",
)
_PUBLIC_NAME = re.compile(
    r"""
      torch::(stable|headeronly)::(?!.*\b(detail|native|operator)\b)\w+(::\w+)*
    | (aoti_)?torch_\w+                               # the C functions
    | gpuAtomic\w+
    | c10::HeaderOnlyArrayRef::operator(==|<<)
    """,
    re.VERBOSE,
)
_PRIVATE_MACRO = re.compile(rb"_\w*|\w*_|THO_AP\d+")  # helpers, and include guards
_GUARD = re.compile(r"TORCH_FEATURE_VERSION>=TORCH_VERSION_(\d+)_(\d+)_0")
_PART_OF_A_HEADER = re.compile(r"_(struct|inl)(?=\.h$)")  # tensor.h is made of tensor_struct.h
# Such as `C10_HOST_DEVICE`, `decltype` or `__attribute__`, which declare nothing before a `(`.
_NOT_A_FUNCTION = re.compile(rb"[A-Z0-9_]+|__\w+|alignas|decltype|noexcept|static_assert")


def record(table: Path, release: TorchVersion, include: Path) -> None:
    """Add the names in a release's `include` folder to the file `table`.

    Releases may come in any order, and again.
    """
    if release < FIRST_TARGET:
        return
    names = read_names(table) if table.exists() else {}
    for name, seen in names_in(include, release).items():
        known = names.get(name, seen)
        # A target is only ever lowered, as when an overload for older targets is added.
        target = min(known.target, seen.target)
        header = known.header if known.shipped < release else seen.header
        names[name] = StableName(header, min(known.shipped, release), target)
    rows = []
    for name, known in sorted(names.items()):
        row = [known.header, str(known.shipped), str(known.target)]
        rows.append(f"{json.dumps(name)}: {json.dumps(row)}")
    table.write_bytes(("{\n" + ",\n".join(rows) + "\n}\n").encode())


def names_in(include: Path, release: TorchVersion) -> dict[str, StableName]:
    """Return the headers, macros, types, functions and methods of one release's stable ABI."""
    names: dict[str, StableName] = {}
    for pattern in _HEADERS:
        for path in sorted(include.glob(pattern)):
            own_name = path.relative_to(include).as_posix()
            names[own_name] = StableName(own_name, release, FIRST_TARGET)
            header = _PART_OF_A_HEADER.sub("", own_name)
            for name, target in _Header(path.read_bytes()).names():
                known = names.get(name)
                # Several headers may repeat a type's name. The one that is named after it has it.
                is_namesake = path.stem == name.rpartition("::")[2]
                if known is None or target < known.target or is_namesake:
                    names[name] = StableName(header, release, target)
    return names


class _Header:
    """Reads the declarations of one header, and skips the bodies of its functions."""

    def __init__(self, text: bytes) -> None:
        tokens = Tokens(text)
        self._directives = Directives(tokens)
        self._indices = [index for index in range(len(tokens)) if self._is_read(index)]
        self._words = [tokens.word(index) for index in self._indices]

    def _is_read(self, index: int) -> bool:
        """Tell whether a token is code, and in no later #if branch: that may repeat a brace."""
        if self._directives.containing(index):
            return False
        return all(len(branch) == 1 for branch in self._directives.branches_at(index))

    def names(self) -> Iterator[tuple[str, TorchVersion]]:
        """Yield each public name, with the lowest target that lets its declaration through."""
        macros = {}
        for line in self._directives:
            if line.keyword == b"define" and not _PRIVATE_MACRO.fullmatch(line.name):
                macros[line.name] = self._target_at(line.first)
            elif line.keyword == b"undef":
                macros.pop(line.name, None)
        for macro, target in macros.items():
            yield decode(macro), target
        for name, position in self._declarations():
            if _PUBLIC_NAME.fullmatch(name):
                yield name, self._target_at(self._indices[position])

    def _target_at(self, index: int) -> TorchVersion:
        """Return the lowest target that passes the #if tests around a token."""
        target = FIRST_TARGET
        for condition in self._directives.conditions_at(index):
            guard = _GUARD.fullmatch(spelling(condition.test))
            if guard and condition.must_pass:
                target = max(target, TorchVersion(int(guard[1]), int(guard[2])))
        return target

    def _declarations(self) -> Iterator[tuple[str, int]]:
        """Yield the qualified name of each declaration, and its position among the words."""
        words = self._words
        scopes: list[str] = []  # such as "torch::stable::", or "" for `extern "C"`
        opening: str | None = None  # the scope that the next `{` opens; None for a body
        is_named = False  # whether the statement's own name has been passed
        position = 0
        while position < len(words):
            word = words[position]
            following = word_at(words, position + 1)
            name = None
            if word == b"HIDDEN_NAMESPACE_BEGIN":
                end = closing_bracket(words, position + 1)
                scopes.append(spelling(words[position + 2 : end]).replace(",", "::") + "::")
                position = end
            elif word in (b"HIDDEN_NAMESPACE_END", b"}"):
                del scopes[-1:]
            elif word == b"namespace" and words[position - 1] != b"using":
                opening = spelling(words[position + 1 : words.index(b"{", position)]) + "::"
            elif word == b'"C"' and following == b"{":
                opening = ""
            elif word == b"template" and following == b"<":
                parameters = list_items(words, position + 1)
                position = parameters[-1].stop if parameters else position
            elif word in (b"class", b"struct") and not is_named:
                name = following
                opening = decode(name) + "::"
            elif word == b"{" and opening is not None:
                scopes.append(opening)
                opening = None
                is_named = False
            elif word in (b"{", b"("):
                position = closing_bracket(words, position)
                is_named = is_named and word == b"("
            elif word == b";":
                opening = None
                is_named = False
            elif not is_named and self._is_declared_at(position):
                name = word
            if name is not None:
                is_named = True
                yield "".join(scopes) + self._with_operator(name, position), position
            position += 1

    def _is_declared_at(self, position: int) -> bool:
        """Tell whether a word, outside any body, names a function, an alias or a constant."""
        word = self._words[position]
        following = word_at(self._words, position + 1)
        if word == b"operator":
            return True
        if following == b"(":
            # `Tensor::device() {` defines what its class has declared.
            is_definition = self._words[position - 1] == b"::"
            return is_name(word) and not is_definition and not _NOT_A_FUNCTION.fullmatch(word)
        return is_name(word) and following in (b"=", b";")

    def _with_operator(self, name: bytes, position: int) -> str:
        """Return a declared name, which for an operator has its sign: `operator==`."""
        if name == b"operator":
            name += self._words[position + 1]
        return decode(name)
