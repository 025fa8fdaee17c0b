"""Renaming a column: in its own node, in those that read it, and in all that describes them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from tui_transform.engine.analysis.check.checker import Checker
from tui_transform.engine.analysis.places import whole_word
from tui_transform.engine.analysis.rename.column_flow import ColumnFlow
from tui_transform.engine.analysis.rename.column_mentions import (
    COLUMN_CONFIGS,
    NOT_COLUMNS,
    ColumnMentions,
    Mention,
)
from tui_transform.engine.analysis.rename.column_sql import SqlRewrite
from tui_transform.engine.analysis.rename.column_unread import list_unread
from tui_transform.engine.analysis.rename.draft import Draft, check_name, keeps_rows
from tui_transform.engine.analysis.rename.project_text import ProjectText, Spot
from tui_transform.engine.core.errors import Location, refusal
from tui_transform.engine.core.nodes import Model, Node, Seed, Source, Templated
from tui_transform.engine.core.reports.renames import RenamePlan, StoredRows, Usage
from tui_transform.engine.core.text.phrases import count
from tui_transform.engine.seeds.layout import open_sheet
from tui_transform.engine.sql.reserved_words import is_reserved

_ABANDON = (
    "--stored-rows abandon is for when you rename the stored column yourself, or will rebuild the table."
)


def column_usages(text: ProjectText, checker: Checker, unique_id: str, column: str) -> list[Usage]:
    flow = ColumnFlow(text, checker, text.manifest.nodes[unique_id], column)
    mentions = ColumnMentions(text, column)
    uses = [text.spot(use.location) for node in flow.readers.values() for use in flow.uses(node)]
    uses += [one.spot for one in _mentions(flow, mentions) if flow.carriers.intersection(one.owners)]
    aliases = list(filter(None, flow.aliases))
    own = map(text.spot, aliases or [use.location for use in flow.spellers])
    return text.usages([*own, *_seed_header(flow, mentions)], uses)


def rename_column(
    text: ProjectText, checker: Checker, unique_id: str, column: str, new: str, stored_rows: StoredRows
) -> RenamePlan:
    draft = Draft(text)
    root = text.manifest.nodes[unique_id]
    check_name(new)
    if is_reserved(new, text.open.adapter.dialect):
        raise refusal(f"'{new}' will not do as a name: it is a reserved word of SQL.")
    if isinstance(root, Source):
        raise refusal(
            "A source's columns are named in the warehouse.", "Rename it in the model that reads it."
        )
    if root.package_name != text.project.name:
        raise refusal(
            f"{root.label} belongs to the package {root.package_name}, and packages are not edited."
        )
    flow = ColumnFlow(text, checker, root, column, lambda node: stored_rows == "keep" and keeps_rows(node))
    _refuse_harm(flow, new, stored_rows)
    mentions = ColumnMentions(text, column)
    sql = SqlRewrite(flow, draft, new)
    if isinstance(root, Seed):
        header = _seed_header(flow, mentions)
        if len(header) != 1:
            raise refusal(
                f"The header of {root.label} must have {column} once.", at=Location(text.path_of(root))
            )
        draft.beginnings[header[0].path] = text.read(header[0].path)
        sql.rename(header[0])
    described = list(_mentions(flow, mentions))
    sql.rewrite({mention.spot for mention in described})
    _rewrite_mentions(flow, draft, sql, described)
    after = draft.applied_cleanly().manifest
    for key in sorted(flow.carriers):
        _remark_on(flow, draft, after.nodes[key])
    if stored_rows != "abandon":
        _refuse_disabled_stores(flow)
    list_unread(flow, draft, after)
    others = len(flow.carriers) - 1
    downstream = f" and in {count(others, 'node')} downstream" if others else ""
    return draft.plan(f"Rename the column {column} to {new} in {root.label}{downstream}")


def _mentions(flow: ColumnFlow, mentions: ColumnMentions) -> Iterator[Mention]:
    """Each with only those of its owners that have such a column."""

    @cache
    def has_it(unique_id: str) -> bool:
        known = flow.checker.names(unique_id)
        return not known.complete or any(column.name.lower() == flow.name for column in known.columns)

    for mention in mentions.in_yaml():
        is_shared = len(mention.owners) > 1 and flow.carriers.intersection(mention.owners)
        yield mention._replace(owners=list(filter(has_it, mention.owners))) if is_shared else mention
    for node in flow.readers.values():
        for spot in mentions.in_config_calls(flow.text.code_of(node)):
            yield Mention(spot, [node.unique_id])


def _seed_header(flow: ColumnFlow, mentions: ColumnMentions) -> list[Spot]:
    if not isinstance(flow.root, Seed):
        return []
    path = flow.text.path_of(flow.root)
    rows = flow.text.read_beginning(path)
    delimiter = flow.root.config.get("delimiter")
    sheet = open_sheet(rows, path, None if delimiter == "," else delimiter)
    title = "".join(rows.splitlines(keepends=True)[: sheet.title_rows])
    return list(mentions.in_header(Spot(path, len(title), len(rows)), sheet.delimiter))


def _refuse_harm(flow: ColumnFlow, new: str, stored_rows: StoredRows) -> None:
    manifest = flow.text.manifest
    if new.lower() == flow.name:
        raise refusal("The new name must differ in more than case.")
    for key in sorted(flow.carriers | flow.possible, key=lambda key: (key != flow.root.unique_id, key)):
        node = manifest.nodes[key]
        place = manifest.location(node)
        is_sure = key in flow.carriers
        if is_sure and any(column.name.lower() == new.lower() for column in flow.checker.names(key).columns):
            raise refusal(f"{node.label} already has a column {new}.", at=place)
        if is_sure and node.package_name != manifest.project_name and not isinstance(node, Source):
            raise refusal(
                f"The package {node.package_name} passes it on, and packages are not edited.", at=place
            )
        if keeps_rows(node) and stored_rows != "abandon":
            stores = "stores" if is_sure else "cannot be followed, and may store"
            keep = f"--stored-rows keep leaves it as {flow.name} from {node.label} on.\n"
            hint = keep * (is_sure and node is not flow.root) + _ABANDON
            raise refusal(
                f"{node.label} {stores} {flow.name}, and its rows would lose that column.", hint, at=place
            )


def _rewrite_mentions(flow: ColumnFlow, draft: Draft, sql: SqlRewrite, mentions: list[Mention]) -> None:
    owners: defaultdict[Spot, set[str]] = defaultdict(set)
    for mention in mentions:
        owners[mention.spot].update(mention.owners)
    for spot, _, implied in mentions:
        renamed = owners[spot] & flow.carriers
        if not renamed:
            if owners[spot] & flow.possible:
                draft.miss(spot, "it is not known whether this is the renamed column")
        elif others := owners[spot] - renamed:
            one, other = (flow.text.manifest.nodes[min(keys)].label for keys in (renamed, others))
            draft.miss(spot, f"this serves both {one}, where it is renamed, and {other}, where it is not")
        elif not implied:
            sql.rename(spot)
        else:  # metrics and queries go on using the element's name
            entry, key = implied
            draft.add_key(entry, key, flow.text.text_at(spot).strip("'\"") if key == "name" else sql.new)


def _remark_on(flow: ColumnFlow, draft: Draft, node: Node) -> None:
    """`node` is a carrier, as it will be."""
    word = whole_word(flow.name)
    for key in sorted(node.config.keys() & {*COLUMN_CONFIGS, "pre-hook", "post-hook", "sql_header"}):
        value = node.config[key]
        values = list(value) if key == "column_types" else value
        named = re.sub(rf"'(?:{'|'.join(NOT_COLUMNS)})': '\w*'|'\w+':", "", repr(values))
        if value and word.search(named):
            draft.miss(Location(flow.text.path_of(node)), f"its config `{key}` still has {flow.name}")
    if keeps_rows(node):
        draft.note(
            node, f"rename the column in {flow.text.manifest.plain_relation_name(node)}, or rebuild that"
        )
    elif isinstance(node, Model) and (
        node.contract.get("enforced") or node.is_versioned or node.access == "public"
    ):
        draft.note(node, "its columns are promised to others, by a contract, a version or public access")
    for child in map(flow.text.manifest.nodes.__getitem__, flow.text.open.graph.children[node.unique_id]):
        if child.resource_type == "exposure":
            draft.note(child, f"the exposure {child.name} may read the column")


def _refuse_disabled_stores(flow: ColumnFlow) -> None:
    manifest = flow.text.manifest
    passes_it_on = re.compile(rf"(?<!\()\*|{whole_word(flow.name).pattern}", re.IGNORECASE)
    names = {manifest.nodes[key].name for key in flow.carriers}
    for node in (node for node in manifest.disabled_nodes if isinstance(node, Templated)):
        reads_it = node.package_name == manifest.project_name and names & {ref.name for ref in node.refs}
        if reads_it and keeps_rows(node) and passes_it_on.search(node.raw_code):
            message = f"{node.label} is disabled here, and may store {flow.name} on another target."
            hint = f"Give the --target or --vars that enable it.\n{_ABANDON}"
            raise refusal(message, hint, at=manifest.location(node))
