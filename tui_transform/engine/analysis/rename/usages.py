"""The places that name a node, a macro or a var."""

import re
from collections.abc import Collection, Iterator

from tui_transform.engine.analysis.references import macro_calls, node_calls
from tui_transform.engine.analysis.rename.project_text import ProjectText, Spot, Yaml
from tui_transform.engine.analysis.rename.selectors import written_criteria
from tui_transform.engine.core.nodes import Buildable, DataTest, Macro, Node, Source
from tui_transform.engine.core.reports.renames import Usage
from tui_transform.engine.graph.methods import Methods
from tui_transform.engine.project.package import PROJECT_FILE

_QUOTE = r"""\\?["']"""


def usages(text: ProjectText, unique_id: str) -> list[Usage]:
    if macro := text.manifest.macros.get(unique_id):
        return _macro_usages(text, macro)
    node: Node = text.manifest.nodes[unique_id]
    return text.usages(definitions(text, node), node_uses(text, [node]))


def definitions(text: ProjectText, node: Node) -> list[Spot]:
    """An empty spot at the top of a file that gives the node its name."""
    path = text.path_of(node)
    if text.files[path].kind == "properties":
        return [spot for entry in entries(text, node) for spot in text.name_in(entry.at("name"), node.name)]
    block = re.compile(rf"\{{%[-+]?\s*snapshot\s+({re.escape(node.name)})(?!\w)")
    return list(text.search(block, path, 1)) if node.resource_type == "snapshot" else [Spot(path, 0, 0)]


def entries(text: ProjectText, node: Node) -> Iterator[Yaml]:
    """What describes the node in the property files of its package."""
    section = {"analysis": "analyses", "saved_query": "saved_queries"}.get(node.resource_type)
    for file in text.mentioning(node.name, "properties"):
        if file.package != node.package_name:
            continue
        document = text.document(file.shown)
        listed = document.at(section or f"{node.resource_type}s").items()
        if isinstance(node, Source):
            sources = [source for source in listed if source.at("name").text == node.source_name]
            listed = [table for source in sources for table in source.at("tables").items()]
        elif node.resource_type in ("model", "seed", "snapshot"):  # one may stand in another's section
            listed = [entry for key in ("models", "seeds", "snapshots") for entry in document.at(key).items()]
        yield from (entry for entry in listed if entry.at("name").text == node.name)


def node_uses(text: ProjectText, namesakes: Collection[Node]) -> Iterator[Spot]:
    """`namesakes` are one node, or the versions of one model."""
    node = next(iter(namesakes))
    name = node.name
    ids = {namesake.unique_id for namesake in namesakes}
    for file in text.mentioning(name):
        for call in node_calls(text.read(file.shown)):
            if call.names[-1] == name:
                # A version may be computed, or be one that is disabled.
                target = text.called(call, file.shown) or text.called(call._replace(version=None), file.shown)
                if target in ids:
                    yield Spot(file.shown, call.name_start, call.name_start + len(name))
        if file.kind == "properties" and file.package == node.package_name and node.resource_type == "model":
            for test in text.document(file.shown).at("unit_tests").items():
                if test.at("model").text == name:
                    yield from text.name_in(test.at("model"), name)
    for entry in entries(text, node):
        yield from text.name_in(entry.at("name"), name)
    if isinstance(node, Buildable):
        yield from _config_paths(text, node, ids)
        yield from _selections(text, name, ids)


def _config_paths(text: ProjectText, node: Node, ids: Collection[str]) -> Iterator[Spot]:
    """Not a key that is also the name of a folder."""
    path = node.fqn[:-1] if getattr(node, "version", None) is not None else node.fqn
    others = (n for n in text.manifest.nodes.values() if n.resource_type == node.resource_type)
    if any(other.fqn[: len(path)] == path and other.unique_id not in ids for other in others):
        return
    for key, _ in text.document(PROJECT_FILE).at(f"{node.resource_type}s", *path[:-1]).pairs():
        if key.text == node.name:
            yield from text.name_in(key, node.name)


def _selections(text: ProjectText, name: str, ids: Collection[str]) -> Iterator[Spot]:
    """The last part of a criterion that picks nothing but these nodes and their tests."""
    last_part = re.compile(rf"(?<![^./])({re.escape(name)})(?:[._]v\w+)?(?:\.(?:sql|py|csv)(?:\.j\w+)?)?\Z")
    methods = Methods(text.manifest)
    for method, value, spot in written_criteria(text):
        if match := last_part.search(value):
            found = methods.search(method, value, text.project.root)
            picked = {key for key in found if not key.startswith(("test.", "unit_test.", "semantic_model."))}
            if picked and picked.issubset(ids):
                yield Spot(spot.path, spot.start + match.start(1), spot.start + match.end(1))


def _macro_usages(text: ProjectText, macro: Macro) -> list[Usage]:
    name = macro.name
    test = name.removeprefix("test_")
    heading = re.compile(r"\{%[-+]?\s*\w+\s+(\w+)")
    defined = list(text.search(heading, text.code_of(macro), 1))[:1]
    dispatched = re.compile(
        rf"dispatch\(\s*(?:\w+\s*=\s*)?{_QUOTE}({re.escape(name.partition('__')[2])}){_QUOTE}"
    )
    as_test = re.compile(
        rf"(?:-\s+|[\[,{{]\s*|test_name:\s*)(?:{macro.package_name}\.)?({re.escape(test)})\s*[:,\]\n]"
    )
    uses = []
    for file in text.mentioning(name):
        for call in macro_calls(text.read(file.shown)):
            if text.called(call, file.shown) == macro.unique_id:
                uses.append(Spot(file.shown, call.name_start, call.name_start + len(name)))
        for entry in text.document(file.shown).at("macros").items() if file.kind == "properties" else ():
            if entry.at("name").text == name and file.package == macro.package_name:
                uses += text.name_in(entry.at("name"), name)
    for file in text.mentioning(name.partition("__")[2], "macros") if "__" in name else ():
        uses += text.search(dispatched, file.shown, 1)
    if test != name:
        tests = (n for n in text.manifest.nodes.values() if isinstance(n, DataTest) and n.test_metadata)
        paths = {text.path_of(node) for node in tests if macro.unique_id in node.depends_on.macros}
        uses += [spot for path in paths for spot in text.search(as_test, path, 1)]
    return text.usages(defined, uses)


def var_usages(text: ProjectText, name: str) -> list[Usage]:
    read = re.compile(rf"\bvar(?:\.has_var)?\(\s*{_QUOTE}+({re.escape(name)}){_QUOTE}")
    defined = []
    for file in text.mentioning(name, "settings"):
        top = text.document(file.shown).at("vars")
        for scope in [top, *map(top.at, text.project.packages)]:
            defined += [
                spot for key, _ in scope.pairs() if key.text == name for spot in text.name_in(key, name)
            ]
    paths = [*(file.shown for file in text.mentioning(name)), "selectors.yml"]
    return text.usages(defined, (spot for path in paths for spot in text.search(read, path, 1)))
