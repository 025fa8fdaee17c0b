"""Rewriting the SQL that gives and reads a renamed column."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from tui_transform.engine.analysis.check.checker import Checker
from tui_transform.engine.analysis.jinja_text import tags_in, with_stand_ins
from tui_transform.engine.analysis.places import whole_word
from tui_transform.engine.analysis.rename.column_check import Comparison
from tui_transform.engine.analysis.rename.column_flow import ColumnFlow, is_aliased
from tui_transform.engine.analysis.rename.draft import Draft
from tui_transform.engine.analysis.rename.project_text import ProjectText, Spot
from tui_transform.engine.core.errors import Location, refusal
from tui_transform.engine.core.nodes import Model, Snapshot, Templated
from tui_transform.engine.core.relation import UNQUOTED
from tui_transform.engine.core.reports.column_uses import ColumnUse
from tui_transform.engine.sql.tokens import with_depths
from tui_transform.engine.templating.tags import STRING

_USING = re.compile(r"""\busing\s*\([\w\s,"`]*\)""", re.IGNORECASE)
_STRING = re.compile(
    rf"\b(?:ref|source|var|env_var|config)\s*\((?:[^()]|\([^()]*\))*+\)|({STRING})", re.DOTALL
)


def _without_tags(source: str) -> str:
    return with_stand_ins(source, lambda tag: "?" if tag.kind == "expression" else "")


def names_outside_tags(text: ProjectText, code: Spot, name: str) -> Iterator[Spot]:
    """Those that could be columns, in every branch of the Jinja."""
    tokens = list(text.project.syntax.tokens(f",{_without_tags(text.text_at(code))}\n,,"))
    for before, token, after, then in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
        is_other = (
            before.key in ("from", "join", ":")
            or after.key in ("(", ".")
            or (after.key, then.key) == ("as", "(")
        )
        if token.is_name and token.unquoted.lower() == name and not is_other:
            start = code.start + token.start - 1 + (token.kind == "quoted")
            yield Spot(code.path, start, start + len(name))


def _names_in_tags(text: ProjectText, code: Spot, name: str) -> Iterator[Spot]:
    for tag in tags_in(text.text_at(code)):
        inside = Spot(code.path, code.start + tag.start, code.start + tag.end)
        for string in text.search(_STRING, inside, 1) if tag.kind in ("expression", "statement") else ():
            if string.start >= 0:
                yield from text.search(whole_word(name), string)


def possible_uses(text: ProjectText, code: Spot, name: str, language: str = "sql") -> list[Spot]:
    if language != "sql":
        return list(text.search(whole_word(name), code))
    return [*names_outside_tags(text, code, name), *_names_in_tags(text, code, name)]


class SqlRewrite:
    """It edits by what each name is bound to, and reads the result to see that nothing else moved."""

    def __init__(self, flow: ColumnFlow, draft: Draft, new: str) -> None:
        self.new = new
        self._flow = flow
        self._draft = draft
        self._text = flow.text
        self._added = defaultdict[str, list[str]](list)  # by node, SQL that is more than the name
        self._guesses: dict[str, list[Spot]] = {}  # by node, strings in Jinja that may have given the name
        self._checker: Checker | None = None

    def rename(self, spot: Spot) -> None:
        self._draft.put(spot, self._spelling(spot))

    def rewrite(self, explained: Collection[Spot]) -> None:
        """`explained` are places in the code that are known to name a column, such as in a config."""
        flow = self._flow
        for node in flow.readers.values():
            self._refuse_matching_by_name(node)
            for use in flow.uses(node):
                self._rewrite_use(node, use)
            if node is flow.root or node.unique_id in flow.stopped:
                self._add_alias(node)
        comparison = self._compare()
        while [node for node in flow.readers.values() if self._amend(node, comparison)]:
            comparison = self._compare()
        for node in flow.readers.values():
            self._verify(node, comparison)
            self._list_the_rest(node, explained)

    def _spelling(self, spot: Spot) -> str:
        """In quotes, a name that was written as the warehouse folds it must stay so, to match a bare one."""
        old = self._text.text_at(spot)
        folded = self._folded(self.new)
        is_exact = self._is_quoted(spot) or folded.isupper()
        return folded if is_exact and old == self._folded(old) else self.new

    def _folded(self, name: str) -> str:
        adapter = self._text.open.adapter
        return adapter.fold(adapter.dialect.relation(identifier=name, quoting=UNQUOTED))[2]

    def _is_quoted(self, spot: Spot) -> bool:
        return self._text.read(spot.path)[spot.start - 1 : spot.start] == self._text.manifest.quote_character

    def _whole(self, spot: Spot) -> Spot:
        return Spot(spot.path, spot.start - 1, spot.end + 1) if self._is_quoted(spot) else spot

    def _refuse_matching_by_name(self, node: Templated) -> None:
        flow = self._flow
        if not flow.carriers.intersection([*node.parents, node.unique_id]):
            return
        words = {token.key for token in flow.maps.tokens(node.unique_id)}
        place = self._text.manifest.location(node)
        if "natural" in words:
            raise refusal(
                f"{node.label} has a natural join, which goes by names.", "Write it with ON.", at=place
            )
        if "unpivot" in words and ("columns" in words or any(flow.uses(node))):
            raise refusal(f"{node.label} has an UNPIVOT, which may turn the name into values.", at=place)

    def _rewrite_use(self, node: Templated, use: ColumnUse) -> None:
        flow = self._flow
        verdicts = set(map(flow.is_it, use.namings))
        if True not in verdicts or not (use.certain or verdicts == {True}):
            self._draft.miss(use.location, "it is not known whether this is the renamed column")
        elif use.role == "spelling":
            message = f"In {node.label}, a field or a column takes its name from this {use.name}."
            raise refusal(message, "Give that one a name of its own.", at=use.location)
        elif not use.written:
            self._guess(node)
        elif verdicts == {True}:
            self.rename(self._text.spot(use.location))
        elif use.role == "joined":
            self._join_on(node, use)
        else:
            message = f"In {node.label}, this {use.name} stands for the renamed column and for another."
            raise refusal(message, "Name its table, or give one of the two an alias.", at=use.location)

    def _guess(self, node: Templated) -> None:
        if node.unique_id not in self._guesses:
            known = {self._text.spot(use.location) for use in self._flow.maps.of(node.unique_id).uses}
            strings = _names_in_tags(self._text, self._text.code_of(node), self._flow.name)
            self._guesses[node.unique_id] = [spot for spot in strings if spot not in known]
            for spot in self._guesses[node.unique_id]:
                self.rename(spot)

    def _join_on(self, node: Templated, key: ColumnUse) -> None:
        """USING needs one name on both sides."""
        text = self._text
        spot = text.spot(key.location)
        clause = next((s for s in text.search(_USING, spot.path) if s.start < spot.start < s.end), spot)
        uses = self._flow.maps.of(node.unique_id).uses
        conditions = []
        for use in (use for use in uses if clause.start <= text.spot(use.location).start < clause.end):
            if clause is spot or len(use.namings) > 2 or len(set(filter(None, use.tables))) != 2:
                raise refusal("Only one side of this USING is renamed.", "Write it with ON.", at=key.location)
            own = text.spot(use.location)
            name = text.text_at(self._whole(own))
            renamed = name.replace(text.text_at(own), self._spelling(own))
            sides = zip(use.tables, use.namings, strict=True)
            conditions.append(" = ".join(f"{t}.{renamed if self._flow.is_it(n) else name}" for t, n in sides))
        is_upper = text.text_at(clause)[0].isupper()
        condition = ("ON " if is_upper else "on ") + (" AND " if is_upper else " and ").join(conditions)
        self._draft.put(clause, condition)
        self._added[node.unique_id] += [condition, text.text_at(clause)]

    def _add_alias(self, node: Templated) -> None:
        """Where the column's name is to differ from that in the parent."""
        flow = self._flow
        found = flow.maps.of(node.unique_id)
        spellers = found.spelled_at.get(flow.name, [])
        place = self._text.manifest.location(node)
        if not found.outputs and found.gaps:
            raise refusal(f"The columns of {node.label} cannot be followed: {found.gaps[0]}.", at=place)
        if not spellers:
            self._rename_in_star(node)
        for use in (use for use in spellers if not is_aliased(use)):
            spot = self._text.spot(use.location)
            code = self._text.code_of(node)
            if not use.written or spot not in names_outside_tags(self._text, code, flow.name):
                raise refusal(
                    f"Jinja writes {flow.name} in {node.label}, so it cannot be given an alias.",
                    at=use.location,
                )
            if use.role != "selected":  # in brackets or a cast
                raise refusal(
                    f"In {node.label}, this {use.name} has no alias.", "Give it one.", at=use.location
                )
            alias = self.new if node is flow.root else self._text.text_at(self._whole(spot))
            self._draft.append(self._whole(spot), f" as {alias}")
            self._added[node.unique_id].append(f"as {flow.name} {self.new}")

    def _rename_in_star(self, node: Templated) -> None:
        flow = self._flow
        text = self._text
        code = text.code_of(node)
        tokens = text.project.syntax.tokens(_without_tags(text.text_at(code)))
        outer = [token for depth, token in with_depths(tokens) if not depth]
        lists = [outer[index + 1 : index + 3] for index, token in enumerate(outer) if token.key == "select"]
        is_one_star = [[token.key for token in items] for items in lists] == [["*", "from"]]
        names = [one.name for one in flow.outputs(node) if one.name.isidentifier()]
        if not (is_one_star and len(names) == 1 and text.open.adapter.dialect.has_star_rename):
            parents = [n.column.unique_id for one in flow.outputs(node) for n in one.namings if n.column]
            upstream = (f", or rename {text.manifest.nodes[key].label}.{flow.name}" for key in parents[:1])
            hint = f"List the column there{''.join(upstream) if node is flow.root else ''}."
            raise refusal(
                f"Only a star brings {flow.name} into {node.label}.", hint, at=text.manifest.location(node)
            )
        old, new = (names[0], self.new) if node is flow.root else (self.new, names[0])
        end = code.start + lists[0][0].end
        self._draft.put(Spot(code.path, end, end), f" rename ({old} as {new})")
        self._added[node.unique_id].append(f"rename ({old} as {new})")

    def _compare(self) -> Comparison:
        after = self._draft.applied_cleanly()
        self._checker = self._checker or Checker(after)
        return Comparison(self._flow, self._draft, self.new, ProjectText(after), self._checker)

    def _amend(self, node: Templated, comparison: Comparison) -> bool:
        """What reads past an added alias goes by that name. A guess that changes more is taken back."""
        flow = self._flow
        draft = self._draft
        path = self._text.path_of(node)
        before = dict(draft.edits[path])
        if node is flow.root or node.unique_id in flow.stopped:
            for use, is_bound in list(comparison.changed_uses(node)):
                if use.written and use.name.lower() == flow.name and not is_bound:
                    spot = self._text.spot(use.location)
                    self.rename(spot) if node is flow.root else draft.take_back(spot)
        has_changed = comparison.changed_sql(node, self._added[node.unique_id])
        if node.unique_id in self._guesses and (has_changed or any(comparison.changed_uses(node))):
            for spot in self._guesses[node.unique_id]:
                draft.take_back(spot)
        elif has_changed and self._text.is_ours(path):  # such as a list of columns to omit
            self._guess(node)
        return before != draft.edits[path]

    def _verify(self, node: Templated, comparison: Comparison) -> None:
        flow = self._flow
        place = self._text.manifest.location(node)
        is_broken = False
        for use, is_bound in comparison.changed_uses(node):
            if self._draft.is_missed(use.location):
                is_broken = True
                continue
            if is_bound:
                message = f"In {node.label}, this {use.name} would be ambiguous, or mean another column."
                raise refusal(message, "Name its table, or choose another name.", at=use.location)
            if use.written or use.role == "alias" or not self._text.is_ours(place.path):
                raise refusal(
                    f"In {node.label}, this {use.name} would no longer be read as it is now.", at=use.location
                )
            self._draft.miss(use.location, f"this tag writes {use.name}, and will fail until it is mended")
            is_broken = True
        if not is_broken and (unknown := comparison.new_unknown_name(node)):
            raise refusal(f"In {node.label}, no table would have the column {unknown.name}.", at=place)
        if comparison.changed_sql(node, self._added[node.unique_id]):
            message = f"The SQL of {node.label} would change in more than the name."
            raise refusal(message, "Its Jinja goes by the names of columns.", at=place)
        is_made_up = not all(use.written for use in flow.uses(node) if use.role == "alias")
        if is_made_up and comparison.changed_outputs(node):
            raise refusal(f"Jinja puts the name {flow.name} together in {node.label}.", at=place)
        if node.unique_id not in flow.possible and not is_broken and comparison.changed_outputs(node):
            hint = "Look for a star after USING, a pattern, or two columns of that name."
            raise refusal(
                f"The columns of {node.label} would change in another way than is asked.", hint, at=place
            )

    def _list_the_rest(self, node: Templated, explained: Collection[Spot]) -> None:
        text = self._text
        flow = self._flow
        draft = self._draft
        code = text.code_of(node)
        found = flow.maps.of(node.unique_id)
        for gap in found.gaps[:1] if flow.carriers.intersection(node.parents) else ():
            draft.miss(Location(code.path), f"{node.label} may use it unseen: {gap}")
        has_columns = isinstance(node, Model | Snapshot) and any(flow.uses(node))
        for made_up in (one.name for one in found.outputs if has_columns and "(" in one.name):
            if whole_word(flow.name).search(made_up):
                draft.miss(Location(code.path), f"{made_up} has no alias, so its name may change too")
        known = {*explained, *(text.spot(use.location) for use in found.uses)}
        for spot in possible_uses(text, code, flow.name, node.language):
            if spot not in known and not draft.is_edited(spot):
                draft.miss(spot, "this may be the column, in Jinja or Python that is not followed")
