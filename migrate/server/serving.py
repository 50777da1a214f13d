"""Starting the server, and passing each of the editor's messages to what handles it."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidRequest
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from migrate import __version__
from migrate.core.catalogue import rules
from migrate.reports.explanation import rule_as_markdown
from migrate.server.actions import FIX_ALL, QUICK_FIX, Actions
from migrate.server.documents import Documents, ShownFinding
from migrate.server.translation import SERVER_NAME, client_capability, ranges_touch

_ACTION_OPTIONS = types.CodeActionOptions([QUICK_FIX, FIX_ALL], resolve_provider=True)
# Other files, such as a training run's logs, would only cause checks that change nothing.
_WATCHED_FILES = (
    "**/*.{py,pyi,h,hh,hpp,hxx,cuh,inl,inc,ipp,cpp,cc,cxx,cu,cmake,toml,txt,in,cfg,lock,yml,yaml}",
    "**/{Pipfile,Dockerfile*,.clang-format,_clang-format,*baseline*.json}",
)


class _Protocol(LanguageServerProtocol):
    """Refuses a request that comes after `shutdown`. pygls would leave the editor waiting."""

    def handle_message(self, message: Any) -> None:
        is_request = hasattr(message, "id") and hasattr(message, "method")
        if self._shutdown and is_request:
            error = JsonRpcInvalidRequest("the server has been shut down")
            self._send_response(message.id, error=error.to_response_error())
        else:
            super().handle_message(message)


def serve() -> None:
    """Serve one editor on standard input and output, until it says to stop."""
    # Ask for whole texts, since pygls would apply a partial change wrongly after a form feed.
    sync_kind = types.TextDocumentSyncKind.Full
    server = LanguageServer(SERVER_NAME, __version__, sync_kind, protocol_cls=_Protocol)
    documents = Documents(server)
    actions = Actions(server, documents)

    @server.feature(types.INITIALIZED)
    def initialized(params: types.InitializedParams) -> None:
        _watch_files(server)

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        documents.on_open(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def edited(params: types.DidChangeTextDocumentParams) -> None:
        documents.on_edit(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        documents.on_close(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        documents.on_disk_change()

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def files_changed(params: types.DidChangeWatchedFilesParams) -> None:
        documents.on_disk_change()

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, _ACTION_OPTIONS)
    def offer(params: types.CodeActionParams) -> list[types.CodeAction]:
        return actions.offer(params)

    @server.feature(types.CODE_ACTION_RESOLVE)
    def resolve(action: types.CodeAction) -> types.CodeAction:
        return actions.resolve(action)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        check = documents.latest_check(params.text_document.uri)
        return _explain_rules_at(params.position, check.findings)

    server.start_io()


def _watch_files(server: LanguageServer) -> None:
    """Ask the editor, if it can, to say when a file that a check may read changes on the disk."""
    capability = "workspace.did_change_watched_files.dynamic_registration"
    if not client_capability(server.client_capabilities, capability):
        return
    watchers = [types.FileSystemWatcher(pattern) for pattern in _WATCHED_FILES]
    options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
    registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
    server.client_register_capability(types.RegistrationParams([registration]))


def _explain_rules_at(position: types.Position, findings: list[ShownFinding]) -> types.Hover | None:
    """Return the explanation of each rule with a finding at `position`, or None if none has."""
    cursor = types.Range(position, position)
    names = {finding.diagnostic.rule for finding in findings if ranges_touch(finding.range, cursor)}
    if not names:
        return None
    sections = [f"### {name}\n\n{rule_as_markdown(rules()[name])}" for name in sorted(names)]
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, "\n".join(sections)))
