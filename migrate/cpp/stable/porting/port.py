"""Porting one extension: all of its C++ files, or none."""

import re
from collections import Counter
from functools import cached_property
from itertools import chain

from migrate.core.edit import Edit, Span, splice
from migrate.core.errors import SelfCheckError
from migrate.core.lines import decode
from migrate.core.version import TorchVersion
from migrate.cpp.stable.porting.bindings import port_bindings
from migrate.cpp.stable.porting.dispatches import check_dispatches, dispatch_edits
from migrate.cpp.stable.porting.draft import Blocker, Draft, Requirement
from migrate.cpp.stable.porting.expressions import port_expressions
from migrate.cpp.stable.porting.includes import IncludePlan
from migrate.cpp.stable.porting.layout import edits_of, widened_macros
from migrate.cpp.stable.porting.operators import port_libraries
from migrate.cpp.stable.porting.scopes import port_scopes
from migrate.cpp.stable.reading import names
from migrate.cpp.stable.reading.extension import Extension, is_old_header, is_stable_header
from migrate.cpp.stable.reading.parts import needs_torch_cuda
from migrate.cpp.stable.reading.source import Source
from migrate.releases import stable

# Such as <torchvision/vision.h> or <torch_npu/csrc/...>, which include ATen in their turn.
_LIBRARY_ON_ATEN = re.compile(r"torch\w+/.*|fbgemm_gpu/.*|ipex\.h")
_COMPLEX_MATH = "torch/headeronly/util/complex_math.h"
_MATH_FUNCTION = re.compile(rb"std::(exp|expm1|log\w*|sqrt|pow|a?(sin|cos|tan)h?)\s*\(")
_COMPLEX_TYPE = re.compile(rb"\bAT_\w*COMPLEX|\b(c10|at)::complex\b")


class Port:
    """The port of an extension, for the oldest torch that it was read for, and newer.

    Its texts are there only if it has no blocker. A requirement above the target is one too.
    """

    def __init__(self, extension: Extension) -> None:
        self.extension = extension
        self._drafts = [self._draft_of(source) for source in self.extension.files.values()]
        self.blockers: list[Blocker] = []
        self.requirements: list[Requirement] = []
        self.counts: Counter[str] = Counter()
        for draft in self._drafts:
            self.blockers += dict.fromkeys(draft.blockers)
            self.requirements += draft.requirements
            self.counts += draft.counts
        if not self.blockers:
            self.requirements += self._requirements_of_includes()

    @property
    def oldest(self) -> TorchVersion:
        """The lowest target that the port could have."""
        return max([stable.FIRST_USEFUL_TARGET, *(needed.since for needed in self.requirements)])

    @property
    def header_parts(self) -> list[str]:
        """The parts of the generated header that the new texts need."""
        needed = list(chain.from_iterable(self.includes.header_parts.values()))
        for draft in self._drafts:
            needed += draft.header_parts
        return needed

    def calls_torch_cuda(self, source: str) -> bool:
        """Tell whether a ported source, with its headers, calls a function of libtorch_cuda."""
        for file in self.extension.compilations.get(source, ()):
            if needs_torch_cuda(self.includes.header_parts.get(str(file.context.path), ())):
                return True
        return False

    def new_texts(self, generated_header: str) -> dict[str, bytes]:
        """Return the text of each file that changes, given where the generated header is to be."""
        texts = {}
        for path, source in self._rewritten.items():
            text = splice(source.text, self.includes.edits(path, generated_header))
            if text != self.extension.files[path].text:
                self._check(self.extension.files[path], source, self.extension.read(path, text))
                texts[path] = text
        return texts

    @cached_property
    def includes(self) -> IncludePlan:
        return IncludePlan(self.extension, self._rewritten)

    def _draft_of(self, source: Source) -> Draft:
        """Run each stage of the port on one file, and return what they have recorded."""
        draft = Draft(source)
        try:
            port_scopes(draft)
            port_libraries(draft)
            port_expressions(draft)
            check_dispatches(draft)
            port_bindings(draft)
        except RecursionError:
            reason = "it is nested too deeply to read"
            draft.blockers.append(Blocker(draft.path, Span(0, 0), reason))
        self._check_includes(draft)
        _check_complex_math(draft)
        return draft

    def _check_includes(self, draft: Draft) -> None:
        """Block the includes that would bring ATen back in."""
        source = draft.source
        for directive in source.directives:
            if directive.keyword not in (b"include", b"import", b"include_next"):
                continue
            name = decode(b"".join(directive.words[1:]).strip(b'<>"'))
            is_projects = bool(self.extension.included_by(source, directive))
            if is_projects or not source.is_compiled(directive.first):
                continue
            is_unusual = directive.keyword != b"include" and is_old_header(name)
            if is_unusual or _is_macro_for_old_header(source, name):
                reason = "a header of torch's must be named in a plain #include"
                draft.block(directive.tokens, reason)
            elif _LIBRARY_ON_ATEN.fullmatch(name):
                reason = f"{name} is built on ATen, and is not the project's to port"
                draft.block(directive.tokens, reason)

    @cached_property
    def _rewritten(self) -> dict[str, Source]:
        """Each file with its code ported, and its includes as they were."""
        return {draft.path: self._with_ported_code(draft) for draft in self._drafts}

    def _with_ported_code(self, draft: Draft) -> Source:
        source = self._edited(draft.source, edits_of(draft))
        while edits := dispatch_edits(source):
            source = self._edited(source, edits)
        return self._edited(source, widened_macros(draft.source, source))

    def _edited(self, source: Source, edits: list[Edit]) -> Source:
        if not edits:
            return source
        edited = self.extension.read(str(source.context.path), splice(source.text, edits))
        edited.related = source.related
        return edited

    def _requirements_of_includes(self) -> list[Requirement]:
        """Return what the stable headers need that take the place of old ones, as for atomics."""
        requirements = []
        for path, old_header, header in self.includes.substitutes:
            if not is_stable_header(header):
                continue
            source = self.extension.files[path]
            for include in source.directives.includes:
                if include.header == old_header:
                    span = source.tokens.extent(include.tokens)
                    since = stable.names()[header].since
                    subject = f"the stable form of {decode(old_header)}"
                    requirements.append(Requirement(path, span, since, subject))
        return requirements

    def _check(self, old: Source, rewritten: Source, new: Source) -> None:
        """Raise SelfCheckError if a new text has lost a comment or a bracket, or still has ATen."""
        if _comments(old) - _comments(rewritten):
            raise SelfCheckError("the port would lose a comment")
        for opener, closer in ((b"(", b")"), (b"{", b"}"), (b"[", b"]")):
            if _unclosed(old, opener, closer) != _unclosed(new, opener, closer):
                raise SelfCheckError("the port would leave a bracket open")
        for index in new.code:
            name = new.qualified_name(index) if new.starts_name(index) else None
            if name and names.is_qualified_by_torch(name) and not new.is_in_kernel(index):
                raise SelfCheckError(f"the port would leave {new.spelling(name.tokens)}")


def _is_macro_for_old_header(source: Source, name: str) -> bool:
    """Tell whether a name is defined as the like of `<ATen/ATen.h>`."""
    for other, define in source.macros_named(name.encode()):
        value = b"".join(other.words(other.macro_body(define)))
        if is_old_header(decode(value.strip(b'<>"'))):
            return True
    return False


def _unclosed(source: Source, opener: bytes, closer: bytes) -> int:
    return source.all_words.count(opener) - source.all_words.count(closer)


def _comments(source: Source) -> Counter[bytes]:
    return Counter(source.text[start:end] for start, end in source.comments)


def _check_complex_math(draft: Draft) -> None:
    """Require the headers in which `std::exp` and its like take torch's complex numbers."""
    source = draft.source
    call = _MATH_FUNCTION.search(source.text)
    if call and any(_COMPLEX_TYPE.search(other.text) for other in source.related):
        since = stable.names()[_COMPLEX_MATH].since
        subject = "a function of <cmath> on complex numbers"
        draft.requirements.append(Requirement(draft.path, Span(*call.span()), since, subject))
