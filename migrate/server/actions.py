"""Code actions: fixing one finding, fixing all, and suppressing one with a comment.

To work out an action's edit costs a run. So, if the editor allows, that waits until the user
chooses the action, which the protocol calls resolving it. Until then the action's `data` says what
to do. It has the document's `uri` and `version`, and names a finding under `fix` or `ignore`. With
neither of those it asks for all safe fixes.
"""

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from migrate.core.catalogue import rules
from migrate.core.finding import Refusal
from migrate.core.results import Diagnostic
from migrate.run.buffers import TextChange
from migrate.server.documents import Documents, ShownFinding
from migrate.server.translation import client_capability, ranges_touch

ActionData = dict[str, Any]

QUICK_FIX = "quickfix"
FIX_ALL = "source.fixAll.migrate"
_LAST_COLUMN = (1 << 31) - 1  # the largest that the protocol allows


class Actions:
    def __init__(self, server: LanguageServer, documents: Documents) -> None:
        self._server = server
        self._documents = documents

    def offer(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        """Return the actions for the selection, of the kinds that the editor asks for."""
        actions = list(self._all_actions(params.text_document.uri, params.range))
        if wanted_kinds := params.context.only:
            actions = [action for action in actions if _is_of_any_kind(action, wanted_kinds)]
        if "edit" in self._capability("text_document.code_action.resolve_support.properties"):
            return actions

        # This editor cannot ask for an edit later, so each has to be worked out now.
        possible = []
        for action in actions:
            edit = self._work_out_edit(action)
            if not isinstance(edit, Refusal):
                action.edit = edit
                possible.append(action)
        return possible

    def resolve(self, action: types.CodeAction) -> types.CodeAction:
        """Give the chosen action its edit, or answer the editor with the reason for having none."""
        edit = self._work_out_edit(action)
        if isinstance(edit, Refusal):
            raise JsonRpcException(f"migrate: {edit}", types.LSPErrorCodes.RequestFailed.value)
        action.edit = edit
        return action

    def _all_actions(self, uri: str, selection: types.Range) -> Iterator[types.CodeAction]:
        """Yield the actions for the selection, without their edits, the most useful first."""
        check = self._documents.latest_check(uri)
        document = {"uri": uri, "version": check.version}
        selected = _findings_at(check.findings, selection)
        for finding in selected:
            if _can_be_fixed(finding.diagnostic):
                yield _fix_action(finding, document)
        if any(_can_be_fixed_safely(finding.diagnostic) for finding in check.findings):
            title = "Apply all safe migrate fixes"
            yield types.CodeAction(title=title, kind=FIX_ALL, data=document)
        for finding in selected:
            is_about_a_comment = rules()[finding.diagnostic.rule].is_about_suppressions
            if not is_about_a_comment and self._documents.buffer(uri).takes_comments:
                yield _ignore_action(finding, document)

    def _work_out_edit(self, action: types.CodeAction) -> types.WorkspaceEdit | Refusal:
        data: Any = action.data
        changes = self._changes_for(data)
        if isinstance(changes, Refusal):
            return changes
        return self._as_workspace_edit(changes, data["uri"])

    def _changes_for(self, data: ActionData) -> list[TextChange] | Refusal:
        """Do what an action's `data` asks for, and return the texts that this changes."""
        outdated = Refusal("the file has changed since this was offered")
        check = self._documents.latest_check(data["uri"])
        if check.version != data["version"]:
            return outdated
        identity = data.get("fix") or data.get("ignore")
        if not identity:
            return self._documents.buffer(data["uri"]).fix_all()

        for diagnostic in check.result.diagnostics:
            if _identity_of(diagnostic) != identity:
                continue
            buffer = self._documents.buffer(data["uri"])
            if "fix" in data:
                return buffer.fix(diagnostic)
            return buffer.suppress(diagnostic)
        return outdated

    def _as_workspace_edit(
        self, changes: list[TextChange], own_uri: str
    ) -> types.WorkspaceEdit | Refusal:
        """Translate the changes of an action in the document `own_uri`. One may create a file."""
        open_uris = {path: uri for uri, path in self._documents.paths.items()}
        # Through links, one file can be open under several URIs.
        open_uris[self._documents.paths[own_uri]] = own_uri

        edits_by_uri = {}
        new_files = []
        for change in changes:
            uri = open_uris.get(change.path, change.path.as_uri())
            edits_by_uri[uri] = self._documents.translator(change.old).edits_to(change.new)
            if change.path not in open_uris and not change.path.exists():
                new_files.append(change.path)

        if new_files:
            if "create" not in self._capability("workspace.workspace_edit.resource_operations"):
                return Refusal(f"this editor cannot create {new_files[0].name}; run migrate fix")
        elif not self._capability("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(changes=edits_by_uri)

        # With its version, the editor refuses an edit of a text that has changed in the meantime.
        creations = [types.CreateFile(uri=path.as_uri()) for path in new_files]
        edits = []
        for uri, text_edits in edits_by_uri.items():
            version = self._documents.version_of(uri)
            document = types.OptionalVersionedTextDocumentIdentifier(uri, version)
            edits.append(types.TextDocumentEdit(document, text_edits))
        return types.WorkspaceEdit(document_changes=[*creations, *edits])

    def _capability(self, dotted_name: str) -> Any:
        return client_capability(self._server.client_capabilities, dotted_name)


def _findings_at(findings: list[ShownFinding], selection: types.Range) -> list[ShownFinding]:
    """Return the findings that touch the selection or, if none does, those on its lines."""
    start = types.Position(selection.start.line, 0)
    end = types.Position(selection.end.line, _LAST_COLUMN)
    whole_lines = types.Range(start, end)
    on_the_lines = [finding for finding in findings if ranges_touch(finding.range, whole_lines)]
    touching = [finding for finding in on_the_lines if ranges_touch(finding.range, selection)]
    return touching or on_the_lines


def _fix_action(finding: ShownFinding, document: ActionData) -> types.CodeAction:
    diagnostic = finding.diagnostic
    title = f"Fix {diagnostic.rule}"
    if diagnostic.condition:
        title += f" (unsafe: it holds if {diagnostic.condition})"
    return types.CodeAction(
        title=title,
        kind=QUICK_FIX,
        diagnostics=[finding.lsp_diagnostic],
        is_preferred=not diagnostic.condition,
        data=document | {"fix": _identity_of(diagnostic)},
    )


def _ignore_action(finding: ShownFinding, document: ActionData) -> types.CodeAction:
    return types.CodeAction(
        title=f"Ignore {finding.diagnostic.rule} on this line",
        kind=QUICK_FIX,
        diagnostics=[finding.lsp_diagnostic],
        data=document | {"ignore": _identity_of(finding.diagnostic)},
    )


def _is_of_any_kind(action: types.CodeAction, kinds: Sequence[str]) -> bool:
    """Tell whether one of `kinds` covers the action: `source` covers `source.fixAll.migrate`."""
    for kind in kinds:
        name = kind.value if isinstance(kind, Enum) else kind
        if not name or f"{action.kind}.".startswith(f"{name}."):  # the empty kind covers all
            return True
    return False


def _can_be_fixed(diagnostic: Diagnostic) -> bool:
    """Tell whether a finding has a fix that works on every torch that the project supports."""
    return diagnostic.safety is not None and diagnostic.held_by is None


def _can_be_fixed_safely(diagnostic: Diagnostic) -> bool:
    return _can_be_fixed(diagnostic) and not diagnostic.condition


def _identity_of(diagnostic: Diagnostic) -> list[object]:
    """Return what tells a finding from the others, in a form that comes back equal from JSON."""
    return [diagnostic.rule, *diagnostic.start, *diagnostic.end, diagnostic.message]
