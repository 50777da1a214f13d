"""An editor for the tests: pytest-lsp's client, which also checks replies against the protocol."""

import asyncio
import os
import re
import sys

from lsprotocol import types
from pytest_lsp import client_capabilities, make_test_lsp_client

from tests.support import ROOT

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
EVERYWHERE = types.Range(types.Position(0, 0), types.Position(10**6, 0))


class Editor:
    """One server, started with the capabilities of the real editor `name`."""

    def __init__(self, name=None):
        self._loop = asyncio.new_event_loop()
        self.client = make_test_lsp_client()
        self.texts = {}
        self.versions = {}
        self.published = []
        self.registered = []
        features = self.client.protocol.fm.features
        features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = self.published.append
        features[types.CLIENT_REGISTER_CAPABILITY] = self.registered.append
        capabilities = client_capabilities(name) if name else types.ClientCapabilities()

        async def start():
            command = ["migrate", "server", "--stdio", f"--clientProcessId={os.getpid()}"]
            await self.client.start_io(sys.executable, "-m", *command, cwd=ROOT)
            return await self.client.initialize_session(types.InitializeParams(capabilities))

        offered = self._wait(start).capabilities
        assert offered.code_action_provider.resolve_provider  # or an editor never asks for the edit
        self.encoding = offered.position_encoding

    def quit(self):
        self._wait(self.client.shutdown_session)
        self._wait(self.client.stop)
        self._loop.close()
        assert self.client.messages == []

    def type(self, path, *texts):
        """Open or change the file, and give the diagnostics of the last text."""
        uri = path.as_uri()
        for text in texts:
            version = self.versions[uri] = self.versions.get(uri, 0) + 1
            if uri in self.texts:
                named = types.VersionedTextDocumentIdentifier(version, uri)
                change = types.TextDocumentContentChangeWholeDocument(text)
                self.client.text_document_did_change(
                    types.DidChangeTextDocumentParams(named, [change])
                )
            else:
                item = types.TextDocumentItem(uri, "", version, text)
                self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
            self.texts[uri] = text
        return self.next_diagnostics(path, version)

    def close(self, path):
        del self.texts[path.as_uri()]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(_named(path)))

    def save(self, path):
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(_named(path)))

    def notice(self, path):
        event = types.FileEvent(path.as_uri(), types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    def next_diagnostics(self, path, version=None):
        seen = len(self.published)

        async def arrival():
            while True:
                for message in self.published[seen:]:
                    if message.uri == path.as_uri() and version in (None, message.version):
                        return list(message.diagnostics)
                await asyncio.sleep(0.002)

        return self._wait(arrival)

    def actions(self, path, at=EVERYWHERE, only=None):
        params = types.CodeActionParams(_named(path), at, types.CodeActionContext([], only))
        return list(self._wait(lambda: self.client.text_document_code_action_async(params)))

    def hover(self, path, position):
        params = types.HoverParams(_named(path), position)
        return self._wait(lambda: self.client.text_document_hover_async(params))

    def shut_down(self):
        self._wait(lambda: self.client.shutdown_async(None))

    def exit(self):
        self.client.exit(None)
        self._wait(self.client.stop)
        self._loop.close()

    def edit_of(self, action):
        return action.edit or self._wait(lambda: self.client.code_action_resolve_async(action)).edit

    def applied(self, action):
        """The texts, by file name, that the action would give."""
        edit = self.edit_of(action)
        steps = (step for step in edit.document_changes or () if hasattr(step, "edits"))
        changes = edit.changes or {step.text_document.uri: step.edits for step in steps}
        texts = {}
        for uri, edits in changes.items():
            text = self.texts.get(uri, "")
            for change in reversed(edits):
                start, end = self._offsets(text, change.range)
                text = text[:start] + change.new_text + text[end:]
            texts[uri.rpartition("/")[2]] = text
        return texts

    def marked(self, path, diagnostic):
        text = self.texts[path.as_uri()]
        return text[slice(*self._offsets(text, diagnostic.range))]

    def _offsets(self, text, extent):
        starts = [0, *(found.end() for found in re.finditer("\r\n|\r|\n", text))]
        codec, width = CODECS[self.encoding]
        return [
            starts[at.line]
            + len(text[starts[at.line] :].encode(codec)[: at.character * width].decode(codec))
            for at in (extent.start, extent.end)
        ]

    def _wait(self, start):
        async def limited():
            return await asyncio.wait_for(start(), 120)

        return self._loop.run_until_complete(limited())


def _named(path):
    return types.TextDocumentIdentifier(path.as_uri())
