"""Renaming a model, a seed or a snapshot."""

import re
from collections import Counter
from contextlib import suppress
from fnmatch import fnmatch

from tui_transform.engine.analysis.jinja_text import tags_in
from tui_transform.engine.analysis.places import whole_word
from tui_transform.engine.analysis.references import node_calls
from tui_transform.engine.analysis.rename.draft import Draft, check_name, keeps_rows
from tui_transform.engine.analysis.rename.project_text import ProjectText, Spot
from tui_transform.engine.analysis.rename.selectors import written_criteria
from tui_transform.engine.analysis.rename.table_names import implicit_aliases, written_out
from tui_transform.engine.analysis.rename.usages import definitions, entries, node_uses
from tui_transform.engine.core.errors import TransformError, did_you_mean, refusal
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Buildable, Model, Node, Seed, Snapshot, Source
from tui_transform.engine.core.reports.renames import RenamePlan, StoredRows
from tui_transform.engine.graph.methods import Methods
from tui_transform.engine.project.package import PROJECT_FILE
from tui_transform.engine.run.guards.collisions import on_one_relation
from tui_transform.engine.run.open_project import OpenProject

_OTHER_NAMES = re.compile(  # a var's default is none: it may be a node's name
    r"\b(?:source|doc|metric|config|function)\s*\([^()]*\)|\b(?:env_)?var\s*\([^(),]*"
)


def rename_model(text: ProjectText, name: str, new: str, stored_rows: StoredRows) -> RenamePlan:
    """`name` may be a unique id. All versions of a model are renamed, and so are its disabled namesakes."""
    return _ModelRename(Draft(text), _named(text.manifest, name), new, stored_rows).plan()


def _referable(manifest: Manifest) -> list[Buildable]:
    nodes = [*manifest.nodes.values(), *manifest.disabled_nodes]
    return [node for node in nodes if isinstance(node, Model | Seed | Snapshot)]


def _named(manifest: Manifest, name: str) -> list[Buildable]:
    nodes = _referable(manifest)
    found = [node for node in nodes if name in (node.name, node.unique_id)]
    own = [node for node in found if node.package_name == manifest.project_name]
    if not found:
        hint = did_you_mean(name, (node.name for node in nodes))
        raise refusal(f"There is no model, seed or snapshot named '{name}'.", hint)
    if not own:
        raise refusal(
            f"'{name}' belongs to the package {found[0].package_name}, and packages are not edited."
        )
    if own[0].unique_id not in manifest.nodes:
        raise refusal(f"'{name}' is disabled.", "Give the --target or --vars that enable it.")
    return [node for node in nodes if (node.name, node.package_name) == (own[0].name, manifest.project_name)]


class _ModelRename:
    def __init__(self, draft: Draft, nodes: list[Buildable], new: str, stored_rows: StoredRows) -> None:
        self._draft = draft
        self._text = draft.text
        self._before = draft.text.manifest
        self._nodes = nodes
        self._enabled: list[Buildable] = [
            node for node in nodes if self._before.nodes.get(node.unique_id) is node
        ]
        self._old = nodes[0].name
        self._new = new
        self._stored_rows = stored_rows
        self._new_ids = {
            node.unique_id: ".".join([*node.unique_id.split(".")[:2], node.label.replace(node.name, new, 1)])
            for node in nodes
        }

    def plan(self) -> RenamePlan:
        self._check_name()
        for spot in node_uses(self._text, self._nodes):
            self._draft.put(spot, self._new)
        for node in self._nodes:
            self._rename_definition(node)
        after = self._draft.applied()
        self._compare_nodes(after.manifest)
        self._compare_selections(after.manifest)
        moved = [node for node in self._enabled if self._moves_table(node, after)]
        if self._stored_rows != "abandon":
            self._refuse_disabled_stores()
        if moved:
            self._follow_table(moved, after)
        self._list_mentions()
        self._list_vars()
        return self._draft.plan(f"Rename the {self._nodes[0].resource_type} {self._old} to {self._new}")

    def _refuse_disabled_stores(self) -> None:
        for node in self._nodes:
            if node not in self._enabled and keeps_rows(node) and not node.config.get("alias"):
                message = f"{node.label} is disabled here, and may have stored rows on another target."
                hint = f"First give it the alias '{node.alias or node.name}'."
                raise refusal(message, hint, at=self._before.location(node))

    def _check_name(self) -> None:
        new = self._new
        check_name(new)
        for node in _referable(self._before):
            if node.name == new or (node.name.lower() == new.lower() and node.unique_id not in self._new_ids):
                message = f"There already is a {node.resource_type} named '{node.name}'."
                raise refusal(message, at=self._before.location(node))

    def _rename_definition(self, node: Buildable) -> None:
        text = self._text
        draft = self._draft
        path = text.path_of(node)
        for spot in definitions(text, node):
            if spot.end:
                draft.put(spot, self._new)
        if isinstance(node, Seed):
            draft.beginnings[path] = ""
        stem = re.compile(rf"_?{re.escape(self._old)}(?:_v[\w.]+?)?(?=\.[a-zA-Z]|\Z)")
        # A file of YAML or of snapshots may hold others.
        for own in {path, *(entry.path for entry in entries(text, node))}:
            folder, slash, name = own.rpartition("/")
            is_shared = any(
                other.unique_id not in self._new_ids and other.original_file_path == own
                for other in _referable(self._before)
            )
            if stem.match(name) and not is_shared:
                draft.move(own, folder + slash + name.replace(self._old, self._new, 1))
        for entry in entries(text, node):
            for file in (version.at("defined_in") for version in entry.at("versions").items()):
                if stem.fullmatch(file.text):
                    for spot in text.name_in(file, file.text):
                        draft.put(spot, file.text.replace(self._old, self._new, 1))

    def _compare_nodes(self, after: Manifest) -> None:
        """Whatever hangs on the name by a way that is not followed shows as a difference."""
        for problem in after.problems:
            place = problem.location or self._before.location(self._nodes[0])
            if not (f"'{self._old}'" in problem.message and self._text.is_ours(place.path)):
                raise refusal(f"The project would no longer parse: {problem.message}", at=place)
            self._draft.miss(place, "this ref computes the name, and will fail until it is mended")
        broken = {problem.unique_id for problem in after.problems}
        for node in self._before.nodes.values():
            unique_id = self._new_ids.get(node.unique_id, node.unique_id)
            if not isinstance(node, Model | Seed | Snapshot) or unique_id in broken:
                continue
            twin = after.nodes.get(unique_id)
            settings = self._settings(node)
            changed = sorted(key for key, _ in settings ^ self._settings(twin)) if twin else ["enabled"]
            if changed:
                hint = "Look in dbt_project.yml for a path that names it, or a folder of the same name."
                message = f"The config `{changed[0]}` of {node.label} would change."
                raise refusal(message, hint, at=self._before.location(node))
            if twin and {self._new_ids.get(parent, parent) for parent in node.parents} != set(twin.parents):
                raise refusal(
                    f"{node.label} would read other nodes than now.", at=self._before.location(node)
                )
        if not after.problems and self._tests(self._before) != self._tests(after):
            hint = "Look in dbt_project.yml for a path that names one of its tests, or its YAML file."
            raise refusal("Some of its tests would be lost, or get another config.", hint)

    def _settings(self, node: Node) -> set[tuple[str, str]]:
        """Hooks may name the node, and a test's alias is made of its name."""
        names = re.compile(rf"\b(?:{re.escape(self._old)}|{re.escape(self._new)})\b")
        config = node.config.items()
        return {
            (k, names.sub("", repr(v))) for k, v in config if (k, node.resource_type) != ("alias", "test")
        }

    def _tests(self, manifest: Manifest) -> Counter[frozenset[tuple[str, str]]]:
        tests = (node for node in manifest.nodes.values() if node.resource_type in ("test", "unit_test"))
        return Counter(frozenset(self._settings(test)) for test in tests)

    def _compare_selections(self, after: Manifest) -> None:
        root = self._text.project.root
        sides = Methods(self._before), Methods(after)
        for method, value, spot in written_criteria(self._text):
            if self._draft.is_edited(spot):
                continue
            if method == "path":  # it is matched on disk, where nothing has moved yet
                differs = any(fnmatch(a, value) != fnmatch(b, value) for a, b in self._draft.moves.items())
            else:
                was, now = (self._picked(side.search(method, value, root)) for side in sides)
                differs = was != now
            if differs:
                self._draft.miss(spot, f"'{value}' will select other nodes than now")

    def _picked(self, ids: set[str]) -> Counter[str]:
        """Tests are only counted, since the ids of some have the name in them."""
        tests = ("test.", "unit_test.")
        return Counter("test" if key.startswith(tests) else self._new_ids.get(key, key) for key in ids)

    def _moves_table(self, node: Buildable, after: OpenProject) -> bool:
        """Also when an ephemeral model's CTE gets another name."""
        twin = after.manifest.nodes.get(self._new_ids[node.unique_id])
        name = (node.relation_name, node.alias)
        if not isinstance(twin, Buildable) or (twin.relation_name, twin.alias) == name:
            return False
        if keeps_rows(node) and self._stored_rows != "abandon":
            self._keep_table(node)
            return False
        for sharing in on_one_relation(after.manifest, after.adapter):
            others = [other.label for other in sharing if other is not twin]
            if len(others) < len(sharing):
                raise refusal(f"It would overwrite {twin.relation_name}, which is {others[0]}.")
        return True

    def _keep_table(self, node: Buildable) -> None:
        place = self._before.code_start(node)
        table = self._before.plain_relation_name(node)
        can_keep = bool(place.column) and getattr(node, "language", "") == "sql" and not node.config["alias"]
        if not (self._stored_rows == "keep" and can_keep):
            keep = "--stored-rows keep gives it" if can_keep else "First give it"
            hint = (
                f"{keep} the alias '{node.alias}', so that its table keeps its name.\n"
                "--stored-rows abandon is for when you rename the table yourself, or can do without its rows."
            )
            raise refusal(
                f"{node.label} would start empty, and leave its stored rows in {table}.", hint, at=place
            )
        line = f"{{{{ config(alias='{node.alias}') }}}}"
        self._draft.put(self._text.spot(place), f"\n{line}" if isinstance(node, Snapshot) else f"{line}\n")
        twin = self._draft.applied().manifest.nodes.get(self._new_ids[node.unique_id])
        if getattr(twin, "relation_name", None) != node.relation_name:
            raise refusal(f"Not even an alias would keep {node.label} in {table}.", at=place)
        self._draft.note(node, f"its table keeps the name {table}")

    def _follow_table(self, moved: list[Buildable], after: OpenProject) -> None:
        text = self._text
        draft = self._draft
        for node in moved:
            for spot, alias in implicit_aliases(text, node, self._new):
                draft.append(spot, f" as {alias}")
            for spot in written_out(text, node.alias):
                draft.miss(spot, f"this may name the table {node.alias}, which will no longer be built")
            self._note_changed_text(node, after)
            self._list_readers_of_file(node)
            if node.has_table:
                table = self._before.plain_relation_name(node)
                rows = "with its stored rows" if keeps_rows(node) else "until you drop it; `orphans` lists it"
                draft.note(node, f"{table} stays in the warehouse {rows}")
        for sharing in on_one_relation(self._before, text.open.adapter):
            if built := next((node for node in sharing if node in moved), None):
                for source in (node for node in sharing if isinstance(node, Source)):
                    self._point_source(source, after.manifest.nodes[self._new_ids[built.unique_id]])

    def _point_source(self, source: Source, twin: Node) -> None:
        """A source that reads the node's table would otherwise go on reading the old one."""
        assert isinstance(twin, Buildable)
        entry = next(entries(self._text, source), None)
        identifier = entry and entry.at("identifier")
        if entry and identifier and not identifier.node:
            self._draft.add_key(entry, "identifier", twin.alias)
        elif identifier and identifier.text == source.identifier:
            self._draft.put(self._text.name_in(identifier, source.identifier)[0], twin.alias)
        else:
            message = f"The source {source.label} reads its table, and would go on reading the old one."
            hint = f"First give it the alias '{source.identifier}', so that its table keeps its name."
            raise refusal(message, hint, at=self._before.location(source))

    def _list_readers_of_file(self, node: Buildable) -> None:
        """Such a model writes a file that has its name."""
        for source in self._before.nodes.values() if node.materialized == "external" else ():
            file = isinstance(source, Source) and self._text.open.adapter.source_relation(source).external
            if file and whole_word(node.alias).search(file):
                self._draft.miss(
                    self._before.location(source), f"{source.label} may read the model's old file"
                )

    def _note_changed_text(self, node: Buildable, after: OpenProject) -> None:
        """`this.name` and the like put a table's name into rows."""
        syntax = self._text.project.syntax
        for unique_id in [node.unique_id, *self._text.open.graph.children[node.unique_id]]:
            reader = self._before.nodes[unique_id]
            if isinstance(reader, Model | Snapshot) and reader.language == "sql":
                with suppress(TransformError, KeyError):
                    both = [
                        self._text.open.compile(unique_id).sql,
                        after.compile(self._new_ids.get(unique_id, unique_id)).sql,
                    ]
                    old, new = ([t.text for t in syntax.tokens(sql) if t.kind == "string"] for sql in both)
                    if old != new:
                        self._draft.note(reader, "its SQL has the name as a string, so its rows may change")

    def _list_mentions(self) -> None:
        """Strings in Jinja that are the name, or an id with it."""
        text = self._text
        string = re.compile(rf"""['"](?:\w+\.\w+\.)?({re.escape(self._old)})['"]""")
        for file in text.mentioning(self._old):
            source = text.read(file.shown)
            if not (text.is_ours(file.shown) and whole_word(self._old).search(source)):
                continue
            explained = [(call.start, call.end) for call in node_calls(source)]
            explained += [match.span() for match in _OTHER_NAMES.finditer(source)]
            for tag in tags_in(source):
                for spot in text.search(string, Spot(file.shown, tag.start, tag.end), 1):
                    if tag.kind != "comment" and not any(a <= spot.start < b for a, b in explained):
                        self._draft.miss(spot, f"this string may mean the {self._nodes[0].resource_type}")

    def _list_vars(self) -> None:
        """A `ref` may take one on another target."""
        for path in (PROJECT_FILE, "vars.yml"):
            for value in self._text.document(path).at("vars").scalars():
                if value.text == self._old:
                    self._draft.miss(value.spot, f"this var may mean the {self._nodes[0].resource_type}")
