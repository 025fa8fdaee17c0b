"""Macros and doc blocks: the files that are cut into named blocks."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from msgspec.structs import replace

from tui_transform.engine.builtins.registry import BuiltinIndex, indexed_macros
from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import SHOWN_IN_DOCS, Doc, Json, Macro
from tui_transform.engine.parse.context import ParseState
from tui_transform.engine.parse.steps import MACRO_NAMES, Ledger, Summary, doc_fact
from tui_transform.engine.project.discovery import SourceFile
from tui_transform.engine.project.project import Project
from tui_transform.engine.project.settings import SettingsScope
from tui_transform.engine.templating.library import MacroLibrary, Macros
from tui_transform.engine.templating.macros import (
    MACRO_KEYWORDS,
    JinjaMacro,
    MacroCallable,
    languages_of,
    macro_name,
)
from tui_transform.engine.templating.tags import blocks
from tui_transform.engine.templating.template import render

Kind = TypeVar("Kind", Macro, Doc)

_REVERSED_CALL = re.compile(r"\((\w++)(?:\.(\w++))?")  # several times quicker to find from its bracket
_DISPATCH = re.compile(r"""dispatch\(\s*(?:macro_name\s*=\s*)?['"](\w+)['"]\s*(?:,[\s\w=]*['"](\w+))?""")
_UNDESCRIBED: Json = {
    "patch_path": None,
    "description": "",
    "meta": {},
    "docs": SHOWN_IN_DOCS,
    "arguments": [],
}


def read_blocks(
    state: ParseState,
    macro_files: list[SourceFile],
    doc_files: list[SourceFile],
    read: Callable[[SourceFile], str],
) -> None:
    """Also tells later steps which of them have changed."""
    steps = state.steps
    for table, files, read_file in (("macros", macro_files, _read_macros), ("docs", doc_files, _read_docs)):
        for file in files:
            if not steps.replay(table, file.shown, table=table):
                with steps.running(table, file.shown), state.reporting(Location(file.shown)):
                    read_file(state, file, read(file))
    for old, new in _replaced(steps.earlier.docs, state.manifest.docs):
        if not (old and new and old.block_contents == new.block_contents):
            steps.changed.update(doc_fact(doc.name) for doc in (old, new) if doc)
    if replaced := _replaced(steps.earlier.macros, state.manifest.macros):
        _adopt_macros(state, replaced)


def _replaced(before: Mapping[str, Kind], now: Mapping[str, Kind]) -> list[tuple[Kind | None, Kind | None]]:
    return [
        (before.get(key), now.get(key)) for key in {**now, **before} if before.get(key) is not now.get(key)
    ]


def _adopt_macros(state: ParseState, replaced: list[tuple[Macro | None, Macro | None]]) -> None:
    steps = state.steps
    macros = state.manifest.macros
    builtins = state.runtime.macros.packages["dbt"]
    library = state.runtime.macros = macro_library(state.project, state.manifest, builtins)
    names: set[str] = set()  # those that may now mean something else
    for old, new in replaced:
        if old and new:
            if old.macro_sql != new.macro_sql:
                steps.changed.add(new.unique_id)
        elif macro := old or new:
            parts = macro.name.split("__")  # dispatch finds a__b as b
            names.update("__".join(parts[skipped:]) for skipped in range(len(parts)))
            steps.changed.update((macro.package_name, MACRO_NAMES))
    steps.changed |= names
    if not names.isdisjoint(builtins):  # shortcuts depend on which of these are overridden
        steps.follow(steps.earlier, Ledger())
    fresh = {new.unique_id for _, new in replaced if new}
    for unique_id, macro in macros.items():
        if unique_id in fresh or any(map(macro.macro_sql.__contains__, names)):
            # So that `state:modified` follows a change through the macros that this one names.
            called = macros_named_in(macro.macro_sql.partition("%}")[2], macro.package_name, library)
            ids = list(dict.fromkeys(other.unique_id for other in called))
            macros[unique_id] = replace(macro, depends_on={"macros": ids})


def describe_macros(state: ParseState, summaries: Iterable[Summary]) -> None:
    macros = state.manifest.macros
    wanted = {unique_id: fields for summary in summaries for unique_id, fields in summary.macros.items()}
    for unique_id, macro in macros.items():
        if macro.patch_path or unique_id in wanted:
            described = replace(macro, **_UNDESCRIBED | wanted.get(unique_id, {}))
            macros[unique_id] = macro if described == macro else described


def _read_macros(state: ParseState, file: SourceFile, text: str) -> None:
    for block in blocks(text, file.shown, MACRO_KEYWORDS):
        identity: Json = file.identity("macro", macro_name(block)) | {"path": file.original}
        macro = Macro(**identity, macro_sql=block.source, supported_languages=languages_of(block))
        _add(state, state.manifest.macros, macro, block.start)


def _read_docs(state: ParseState, file: SourceFile, text: str) -> None:
    if not re.search(r"\{%[-+]?\s*docs\s", text):  # a README may hold anything
        return
    for block in blocks(text, file.shown, ("docs",)):
        start = block.start.whole_line
        contents = render(block.body, SettingsScope(), start).strip()
        doc = Doc(**file.identity("doc", block.name), block_contents=contents)
        _add(state, state.manifest.docs, doc, start)


def _add(state: ParseState, known: dict[str, Kind], new: Kind, start: Location) -> None:
    if first := known.get(new.unique_id):
        other = state.manifest.location(first)
        message = f"Found two {new.resource_type}s named '{new.name}'. The other is at {other}."
        state.report(TransformError(message), start)
    else:
        known[new.unique_id] = new
        state.steps.current.added.append(new.unique_id)
        state.steps.put(new.unique_id, start)


def builtin_tier(project: Project, index: BuiltinIndex) -> Macros:
    return project.warehouse.with_own_macros(indexed_macros(index, project.warehouse))


def macro_library(project: Project, manifest: Manifest, builtins: Macros) -> MacroLibrary:
    packages: dict[str, Macros] = {name: {} for name in project.packages}
    for macro in manifest.macros.values():
        languages = tuple(macro.supported_languages or ())
        packages[macro.package_name][macro.name] = JinjaMacro(
            macro.package_name, macro.name, macro.macro_sql, manifest.code_start(macro), languages
        )
    replacing = not project.flags.get("require_explicit_package_overrides_for_builtin_materializations", True)
    return MacroLibrary(
        packages, builtins, project.name, project.warehouse.types, project.search_orders, replacing
    )


def macros_named_in(text: str, package: str, library: MacroLibrary) -> list[MacroCallable]:
    visible = library.visible_from(package)
    found = [
        (library.packages.get(owner[::-1], {}) if owner else visible).get(name[::-1])
        for name, owner in dict.fromkeys(reversed(_REVERSED_CALL.findall(text[::-1])))
    ]
    found += [
        library.find_dispatched(name, namespace or None, package)
        for name, namespace in _DISPATCH.findall(text)
    ]
    return [macro for macro in found if isinstance(macro, MacroCallable)]
