"""A project's findings, and telling the editor of those that change."""

from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from tui_transform.engine.core.reports.findings import Finding
from tui_transform.lsp.documents import Buffers, Document, real_path

SOURCE = "tui-transform"
METRICS = "metrics"  # the findings of this check, and those of the parse, are kept as if they were a node's
_PARSE = "parse"

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


class Diagnostics:
    def __init__(self, server: LanguageServer, root: Path) -> None:
        self._server = server
        self._root = root
        self._buffers: Buffers = {}
        self._findings: dict[str, list[Finding]] = {}  # by the node that was checked
        self._due: set[Path] = set()

    def take_buffers(self, buffers: Buffers) -> list[Path]:
        """The texts that findings are about from now on. Returns the files that were opened or edited."""
        edited = [path for path, document in buffers.items() if document is not self._buffers.get(path)]
        self._due.update(edited, self._buffers.keys() - buffers.keys())
        self._buffers = buffers
        return edited

    def restart(self, parsed: list[Finding], nodes: Container[str]) -> None:
        """After a load. What was found in a node stands until it is checked again."""
        for gone in [key for key in self._findings if key not in nodes and key not in (_PARSE, METRICS)]:
            self.replace(gone, [])
        self.replace(_PARSE, parsed)

    def nodes_marked_in(self, names: Iterable[str]) -> list[str]:
        files = set(names)
        findings = self._findings.items()
        return [key for key, found in findings if any(one.location.path in files for one in found)]

    def replace(self, key: str, findings: list[Finding]) -> None:
        before = self._findings.pop(key, [])
        if findings:
            self._findings[key] = findings
        changed = {finding.location.path for finding in {*before} ^ {*findings}}
        self._due.update(real_path(self._root / name) for name in changed)

    def publish(self) -> None:
        if not self._due:
            return
        by_name = defaultdict(list)
        for findings in self._findings.values():
            for finding in findings:
                by_name[finding.location.path].append(finding)
        by_path: dict[Path, list[Finding]] = {path: [] for path in self._due}
        file_names = {path.name for path in self._due}
        for name, findings in by_name.items():
            if name.rpartition("/")[2] in file_names:
                by_path.get(real_path(self._root / name), []).extend(findings)
        self._due = set()
        codec = self._server.workspace.position_codec
        for path, findings in by_path.items():
            document = self._buffers.get(path) or Document.on_disk(path, codec)
            diagnostics = [_diagnostic(finding, document) for finding in dict.fromkeys(findings)]
            self._server.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(document.uri, diagnostics, document.version)
            )


def _diagnostic(finding: Finding, document: Document) -> types.Diagnostic:
    return types.Diagnostic(
        range=document.range(finding.location),
        message=finding.message,
        severity=_SEVERITIES[finding.severity],
        code=finding.rule,
        source=SOURCE,
        data={"suggestion": finding.suggestion, "version": document.version}
        if _fits(finding, document)
        else None,
    )


def _fits(finding: Finding, document: Document) -> bool:
    """Whether the suggestion can take the place of what is marked: a name, in quotes if it needs them."""
    place = finding.location
    if not (finding.suggestion and place.end_column):
        return False
    before = document.text[: document.offset(document.range(place).start)]
    return finding.suggestion.isidentifier() or before.endswith(('"', "`"))
