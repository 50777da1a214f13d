"""The editor's open documents: when each is checked, and what its last check found."""

import asyncio
import os
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from migrate.core.results import Diagnostic
from migrate.project.project import Project
from migrate.run.buffers import Buffer, CheckResult
from migrate.server.translation import Translator

_PAUSE_SECONDS = 0.03  # keys that come faster, or while a check runs, share one check


class ShownFinding(NamedTuple):
    """One finding, in migrate's terms and in the protocol's."""

    diagnostic: Diagnostic
    lsp_diagnostic: types.Diagnostic

    @property
    def range(self) -> types.Range:
        return self.lsp_diagnostic.range


class DocumentCheck(NamedTuple):
    """The check of one version of a document."""

    version: int | None
    result: CheckResult
    lsp_diagnostics: list[types.Diagnostic]  # one for each finding, then one for any error

    @property
    def findings(self) -> list[ShownFinding]:
        pairs = zip(self.result.diagnostics, self.lsp_diagnostics, strict=False)
        return [ShownFinding(diagnostic, lsp_diagnostic) for diagnostic, lsp_diagnostic in pairs]


class Documents:
    """The open documents, by URI. It checks each after a change, and sends the findings."""

    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self.paths: dict[str, Path] = {}  # a document that is no file is not here, nor checked
        self._checks: dict[str, DocumentCheck] = {}
        self._queue: list[str] = []  # those that are due for a check, the most urgent first
        self._project: Project | None = None  # that of the last check
        self._timer: asyncio.TimerHandle | None = None

    def on_open(self, uri: str) -> None:
        """Remember a document that is a file, and queue its first check."""
        if name := to_fs_path(uri):
            self.paths[uri] = Path(os.path.realpath(name))
            self.on_edit(uri)

    def on_edit(self, uri: str) -> None:
        """Drop a document's last check, and queue it and the documents that depend on it."""
        if path := self.paths.get(uri):
            self._checks.pop(uri, None)
            self._check_soon([uri, *self._dependents_of(path)])

    def on_close(self, uri: str) -> None:
        """Forget a document, clear its findings, and check again those that depend on it."""
        if path := self.paths.pop(uri, None):
            self._checks.pop(uri, None)
            if uri in self._queue:
                self._queue.remove(uri)
            self._publish(uri, [], version=None)
            self._check_soon(self._dependents_of(path))

    def on_disk_change(self) -> None:
        """Queue a check of every open document, as any may depend on the file that changed."""
        self._check_soon(list(self.paths))

    def buffer(self, uri: str) -> Buffer:
        """Return a document as something to check or fix, with the text of every open file."""
        texts = {path: self._text_of(open_uri) for open_uri, path in self.paths.items()}
        # Through links, one file can be open under several URIs. This one's text counts.
        texts[self.paths[uri]] = self._text_of(uri)
        return Buffer(self.paths[uri], texts)

    def version_of(self, uri: str) -> int | None:
        """Return the editor's number for a document's text, or None if it is not open."""
        if uri not in self.paths:
            return None
        return self._server.workspace.get_text_document(uri).version

    def translator(self, text: str) -> Translator:
        """Return what spells places in `text` the way that this editor counts columns."""
        return Translator(text, self._server.workspace.position_codec)

    def latest_check(self, uri: str) -> DocumentCheck:
        """Return the check of the document's latest text, which is run now if it is still due."""
        if uri in self._queue:
            self._check(uri)
        return self._checks.get(uri) or DocumentCheck(None, CheckResult(), [])

    def _text_of(self, uri: str) -> str:
        return self._server.workspace.get_text_document(uri).source

    def _dependents_of(self, path: Path) -> list[str]:
        """Return the documents whose findings an edit of the file at `path` can change."""
        return [uri for uri, check in self._checks.items() if check.result.depends_on(path)]

    def _check_soon(self, uris: list[str]) -> None:
        """Put `uris` at the front of the queue, and work on the queue after a short pause."""
        self._queue = list(dict.fromkeys(uris + self._queue))
        self._restart_timer()

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._check_next)

    def _check_next(self) -> None:
        """Check only one, so that the document being typed in never waits for all the others."""
        if self._queue:
            try:
                self._check(self._queue[0])
            finally:
                self._restart_timer()

    def _check(self, uri: str) -> None:
        """Check a queued document, and send its findings unless the editor already has them."""
        self._queue.remove(uri)
        buffer = self.buffer(uri)
        document = self._server.workspace.get_text_document(uri)
        result = buffer.check(self._project)
        self._project = result.project
        translator = self.translator(document.source)
        diagnostics = [translator.diagnostic(diagnostic) for diagnostic in result.diagnostics]
        if result.error:
            diagnostics.append(translator.error_diagnostic(result.error, buffer.path))

        previous = self._checks.get(uri)
        self._checks[uri] = DocumentCheck(document.version, result, diagnostics)
        if previous is None or previous.lsp_diagnostics != diagnostics:
            self._publish(uri, diagnostics, document.version)

    def _publish(self, uri: str, diagnostics: list[types.Diagnostic], version: int | None) -> None:
        self._server.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri=uri, diagnostics=diagnostics, version=version)
        )
