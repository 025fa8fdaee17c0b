"""Where YAML, configs and CSV headers name a column, and whose column each place means."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tui_transform.engine.analysis.jinja_text import tags_in
from tui_transform.engine.analysis.places import whole_word
from tui_transform.engine.analysis.rename.project_text import ProjectText, Spot, Yaml
from tui_transform.engine.core.nodes import Node, Source
from tui_transform.engine.project.package import PROJECT_FILE
from tui_transform.engine.templating.tags import STRING

COLUMN_CONFIGS = frozenset(
    {
        *("unique_key", "check_cols", "updated_at", "event_time", "column_types", "indexes"),
        *("merge_update_columns", "merge_exclude_columns", "incremental_predicates", "predicates"),
        *("partition_by", "partitioned_by", "cluster_by", "clustered_by"),
        *("order_by", "sorted_by", "sort", "dist"),
        *("primary_key", "zorder", "liquid_clustered_by", "loaded_at_field"),
    }
)
# Keys, at any depth, whose values are never columns.
NOT_COLUMNS = frozenset(
    {
        *("name", "test_name", "description", "meta", "tags", "severity", "alias", "schema", "database"),
        *("type", "data_type", "column_type", "granularity", "datepart", "period", "warn_if", "error_if"),
        *("value", "values", "value_set", "regex", "regex_list", "like_pattern", "like_pattern_list"),
        *("to", "compare_model", "model"),
    }
)
# In a test of two tables, the arguments that are about one. Any other is about both.
_OF_OWN_TABLE = ("column_name", "from_condition", "where", "row_condition", "expression", "group_by")
_OF_OTHER_TABLE = ("field", "to_condition", "compare_expression", "compare_group_by", "compare_row_condition")
_IN_CONFIG = re.compile(rf"(?:(\w+)\s*=(?!=)|({STRING})(\s*:)?|[()\[\]{{}}])", re.DOTALL)

Owners = Sequence[str]


class Mention(NamedTuple):
    spot: Spot
    owners: Owners  # several where versions, or the two tables of a test, share it
    # A semantic element that has its name from the column: its entry, and the key that can say otherwise.
    implied: tuple[Yaml, str] | None = None


class ColumnMentions:
    def __init__(self, text: ProjectText, name: str) -> None:
        self._text = text
        self._name = name.lower()
        self._word = whole_word(name)
        self._by_name = defaultdict[tuple[str, str, str], list[str]](list)
        for node in text.manifest.nodes.values():
            if isinstance(node, Source) or node.resource_type in ("model", "seed", "snapshot"):
                key = (node.package_name, getattr(node, "source_name", ""), node.name)
                self._by_name[key].append(node.unique_id)

    def in_yaml(self) -> Iterator[Mention]:
        """Of every node, since an anchor or a fixture may serve several."""
        text = self._text
        has_fixtures = any(text.mentioning(self._name, "fixture"))
        for file in text.mentioning("unit_tests" if has_fixtures else self._name, "properties"):
            for test in text.document(file.shown).at("unit_tests").items():
                yield from self._unit_test(test, self._by_name[file.package, "", test.at("model").text])
        for file in text.mentioning(self._name, "properties"):
            document = text.document(file.shown)
            for entry in (e for key in ("models", "seeds", "snapshots") for e in document.at(key).items()):
                yield from self._versioned(entry, self._by_name[file.package, "", entry.at("name").text])
            for source in document.at("sources").items():
                for table in source.at("tables").items():
                    key = (file.package, source.at("name").text, table.at("name").text)
                    yield from self._entry(table, self._by_name[key])
            for model in document.at("semantic_models").items():
                yield from self._elements(model, self._called(model.at("model")))
        for kind in ("model", "seed", "snapshot") if self._word.search(text.read(PROJECT_FILE)) else ():
            nodes = [node for node in text.manifest.nodes.values() if node.resource_type == kind]
            yield from self._config_tree(text.document(PROJECT_FILE).at(f"{kind}s"), nodes, 0)

    def in_config_calls(self, code: Spot) -> Iterator[Spot]:
        source = self._text.text_at(code)
        for tag in tags_in(source):
            if tag.kind == "comment" or not re.search(r"\bconfig\s*\(", source[tag.start : tag.end]):
                continue
            keys: list[str] = []  # for each open bracket, the key whose value is being read
            for match in _IN_CONFIG.finditer(source, tag.start + 2, tag.end - 2):
                keyword, string, colon = match.groups()
                if not (keyword or string):
                    keys = [*keys, ""] if match[0] in "([{" else keys[:-1]
                elif keyword or colon:
                    keys[-1:] = [keyword or string[1:-1]]
                elif COLUMN_CONFIGS.intersection(keys) and not NOT_COLUMNS.intersection(keys):
                    yield from self.in_sql(
                        string[1:-1], Spot(code.path, *(code.start + i for i in match.span()))
                    )

    def in_sql(self, sql: str, written: Spot) -> Iterator[Spot]:
        """`sql` is a name or an expression, which stands in the file with some quoting and folding."""
        spots = list(self._text.search(self._word, written))
        if sql.strip().lower() == self._name:
            yield from spots[-1:]
            return
        tokens = list(self._text.project.syntax.tokens(f", {sql}\n,"))
        starts = {
            token.start - 2 + (token.kind == "quoted")
            for (before, token), (_, after) in pairwise(pairwise(tokens))
            if token.is_name and token.unquoted.lower() == self._name
            if before.key not in (":", "as", "join") and after.key != "(" and after.kind != "string"
        }
        # From the end, since an anchor's name comes first.
        for match, spot in zip(reversed(list(self._word.finditer(sql))), reversed(spots), strict=False):
            if match.start() in starts:
                yield spot

    def in_header(self, rows: Spot, delimiters: str = ",;\t") -> Iterator[Spot]:
        mark = f"[{re.escape(delimiters)}]"
        cell = re.compile(rf'(?:^|{mark})[ "]*({re.escape(self._name)})[ "]*(?={mark}|$)', re.I | re.M)
        header = next(self._text.search(re.compile(r"(?m)^(?![ \t]*$).+"), rows), None)
        return self._text.search(cell, header, 1) if header else iter(())

    def _called(self, call: Yaml) -> Owners:
        return list(filter(None, [self._text.node_called(call)]))

    def _in(self, value: Yaml, owners: Owners) -> Iterator[Mention]:
        for item in value.items():
            if item.text:
                yield from (Mention(spot, owners) for spot in self.in_sql(item.text, item.spot))
            elif item is not value:
                yield from self._in(item, owners)
        for key, inner in value.pairs():
            if key.text not in NOT_COLUMNS:
                yield from self._in(inner, owners)

    def _keys(self, mapping: Yaml, owners: Owners) -> Iterator[Mention]:
        for key, _ in mapping.pairs():
            yield from self._in(key, owners)

    def _versioned(self, entry: Yaml, owners: Owners) -> Iterator[Mention]:
        yield from self._entry(entry, owners)
        for version in entry.at("versions").items():
            yield from self._entry(
                version, [key for key in owners if key.endswith(f".v{version.at('v').text}")]
            )

    def _entry(self, entry: Yaml, owners: Owners) -> Iterator[Mention]:
        yield from self._config(entry, owners)
        yield from self._config(entry.at("config"), owners)
        yield from self._checks(entry, owners)
        for column in entry.at("columns").items():
            for key in ("name", "include", "exclude"):
                yield from self._in(column.at(key), owners)
            yield from self._checks(column, owners)
            for role, element in column.pairs() if column.at("name").text.lower() == self._name else ():
                if role.text in ("dimension", "entity") and not element.at("name").node:
                    yield Mention(column.at("name").spot, owners, (element, "name"))
        spine = entry.at("time_spine")
        yield from self._in(spine.at("standard_granularity_column"), owners)
        yield from self._expressions(spine.at("custom_granularities").items(), "column_name", owners)
        yield from self._elements(entry.at("derived_semantics"), owners)
        aggregated = [metric for metric in entry.at("metrics").items() if metric.at("agg").node]
        yield from self._expressions(aggregated, "expr", owners)

    def _config(self, config: Yaml, owners: Owners) -> Iterator[Mention]:
        for key, value in config.pairs():
            name = key.text.lstrip("+")
            if name in COLUMN_CONFIGS:
                yield from self._keys(value, owners) if name == "column_types" else self._in(value, owners)
            elif name == "freshness":
                yield from self._in(value.at("filter"), owners)

    def _config_tree(self, tree: Yaml, nodes: Sequence[Node], depth: int) -> Iterator[Mention]:
        yield from self._config(tree, [node.unique_id for node in nodes])
        for key, branch in tree.pairs():
            if below := [node for node in nodes if node.fqn[depth : depth + 1] == [key.text]]:
                yield from self._config_tree(branch, below, depth + 1)

    def _checks(self, holder: Yaml, owners: Owners) -> Iterator[Mention]:
        for constraint in holder.at("constraints").items():
            yield from self._in(constraint.at("columns"), owners)
            yield from self._in(constraint.at("to_columns"), self._called(constraint.at("to")))
            if constraint.at("type").text != "foreign_key":
                yield from self._in(constraint.at("expression"), owners)
        for test in (*holder.at("tests").items(), *holder.at("data_tests").items()):
            for body in [test] if test.at("test_name").node else [body for _, body in test.pairs()]:
                parts = (body, body.at("arguments"), body.at("config"))
                given = {key.text: value for part in parts for key, value in part.pairs()}
                others = [key for value in given.values() for key in self._called(value)]
                for key in given.keys() - {"arguments", "config"} - NOT_COLUMNS:
                    if others and key in _OF_OTHER_TABLE:
                        yield from self._in(given[key], others)
                    elif not self._called(given[key]):
                        yield from self._in(
                            given[key], owners if key in _OF_OWN_TABLE else [*owners, *others]
                        )

    def _elements(self, model: Yaml, owners: Owners) -> Iterator[Mention]:
        for key in ("entities", "dimensions", "measures"):
            yield from self._expressions(model.at(key).items(), "expr", owners)

    def _expressions(self, elements: list[Yaml], key: str, owners: Owners) -> Iterator[Mention]:
        for element in elements:
            yield from self._in(element.at(key), owners)
            if not element.at(key).node and element.at("name").text.lower() == self._name:
                yield Mention(element.at("name").spot, owners, (element, key))

    def _unit_test(self, test: Yaml, model: Owners) -> Iterator[Mention]:
        for key, listed in test.at("versions").pairs():
            endings = tuple(f".v{version.text}" for version in listed.items())
            model = [
                unique_id for unique_id in model if unique_id.endswith(endings) == (key.text == "include")
            ]
        yield from self._fixture(test.at("expect"), model)
        for given in test.at("given").items():
            is_own = given.at("input").text.strip() == "this"
            yield from self._fixture(given, model if is_own else self._called(given.at("input")))

    def _fixture(self, fixture: Yaml, owners: Owners) -> Iterator[Mention]:
        text = self._text
        form = fixture.at("format").text
        rows = fixture.at("rows")
        for row in rows.items():
            yield from self._keys(row, owners)
        places = [
            Spot(file.shown, 0, len(text.read(file.shown)))
            for file in (text.mentioning(self._name, "fixture") if fixture.at("fixture").text else ())
            if file.stem == fixture.at("fixture").text and file.shown.lower().endswith(form)
        ]
        if rows.text:
            opening = re.match(r"""(?:&\S+\s+)?(?:[|>].*\n|['"])?""", text.text_at(rows.spot))
            places.append(rows.spot._replace(start=rows.spot.start + (opening.end() if opening else 0)))
        for place in places:
            aliases = re.compile(rf"""\bas\s+["`]?({self._word.pattern})""", re.IGNORECASE)
            found = self.in_header(place) if form == "csv" else text.search(aliases, place, 1)
            others = self.in_sql(text.text_at(place), place) if form == "sql" else ()
            yield from (Mention(spot, owners) for spot in (*found, *others))
