"""Comparing a node's SQL before and after a column's rename, to see that it means the same."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import zip_longest

from tui_transform.engine.analysis.check.checker import Checker
from tui_transform.engine.analysis.rename.column_flow import ColumnFlow, ColumnMaps
from tui_transform.engine.analysis.rename.draft import Draft
from tui_transform.engine.analysis.rename.project_text import ProjectText, Spot
from tui_transform.engine.core.nodes import Node
from tui_transform.engine.core.reports.column_uses import ColumnUse, Naming

# What a name stands for: a node's id and its column's name of before, or an alias's offset of before.
Meaning = frozenset[tuple[str, str] | int]


class Comparison:
    def __init__(
        self, flow: ColumnFlow, draft: Draft, new: str, after: ProjectText, checker: Checker
    ) -> None:
        self._flow = flow
        self._draft = draft
        self._new = new.lower()
        self._after = after
        self._maps = ColumnMaps(checker, after.project.syntax)

    def changed_uses(self, node: Node) -> Iterator[tuple[ColumnUse, bool]]:
        """The names that no longer mean what they did, and whether each still means anything."""
        flow = self._flow
        names = (flow.name, self._new)
        uses = flow.maps.of(node.unique_id).uses
        was: defaultdict[int, set[Meaning]] = defaultdict(set)
        now: defaultdict[int, set[Meaning]] = defaultdict(set)
        for use in uses:
            was[flow.text.spot(use.location).start].add(self._meant(use))
        for use in self._maps.of(node.unique_id).uses:
            if (offset := self._earlier_offset(self._after.spot(use.location))) is not None:
                now[offset].add(frozenset().union(*(self._means(naming, was) for naming in use.namings)))
        for use in uses:
            spot = flow.text.spot(use.location)
            is_at_stake = use.name.lower() in names or use.role == "joined" or not use.written
            found = now.get(spot.start, set())
            differs = use.namings and self._meant(use) not in found and (found or is_at_stake)
            if differs and not self._is_rewritten_around(spot):
                yield use, any(found - was[spot.start])

    def new_unknown_name(self, node: Node) -> ColumnUse | None:
        was, now = (
            [u for u in maps.of(node.unique_id).uses if not u.namings]
            for maps in (self._flow.maps, self._maps)
        )
        known = {use.name.lower() for use in was}
        return next((use for use in now if use.name.lower() not in known), None)

    def changed_outputs(self, node: Node) -> bool:
        flow = self._flow
        was = [one.name.lower() for one in flow.checker.names(node.unique_id).columns]
        now = [one.name.lower() for one in self._maps.checker.names(node.unique_id).columns]
        expected = [
            self._new if name == flow.name and node.unique_id in flow.carriers else name for name in was
        ]
        # The warehouse names an expression without an alias after its text.
        return [name for name in expected if "(" not in name] != [name for name in now if "(" not in name]

    def changed_sql(self, node: Node, added: Collection[str]) -> bool:
        """In more than the name, and than the `added` text."""
        syntax = self._flow.text.project.syntax
        old = self._flow.name
        ignored = {token.unquoted.lower() for text in added for token in syntax.tokens(text)}

        def words(maps: ColumnMaps) -> list[str]:
            found = (token.unquoted.lower() for token in maps.tokens(node.unique_id))
            return [old if word == self._new else word for word in found if word not in ignored]

        for was, now in zip_longest(words(self._flow.maps), words(self._maps), fillvalue=""):
            is_volatile = was[:1] == now[:1] == "'" and old not in was  # such as the time of the run
            if was != now and not is_volatile:
                return True
        return False

    def _meant(self, use: ColumnUse) -> Meaning:
        spot = self._flow.text.spot
        return frozenset(spot(n.alias).start if n.alias else n.column or 0 for n in use.namings)

    def _means(self, naming: Naming, was: dict[int, set[Meaning]]) -> Meaning:
        flow = self._flow
        if naming.column:
            unique_id, name = naming.column
            if unique_id in flow.carriers and name in (flow.name, self._new):
                return frozenset([(unique_id, flow.name)] if name == self._new else [])
            return frozenset([naming.column])
        assert naming.alias
        spot = self._after.spot(naming.alias)
        if (offset := self._earlier_offset(spot)) is not None:
            return frozenset([offset])
        # An alias that the rename adds stands for the name that comes before it.
        edit_start = next(start for start, begin, end in self._edits(spot.path) if begin <= spot.start < end)
        return frozenset().union(
            *was.get(max((offset for offset in was if offset < edit_start), default=-1), ())
        )

    def _edits(self, path: str) -> Iterator[tuple[int, int, int]]:
        """Where each began, and where its text now begins and ends."""
        growth = 0
        for edit in sorted(self._draft.edits.get(path, ())):
            yield edit.start, edit.start + growth, edit.start + growth + len(edit.text)
            growth += len(edit.text) - (edit.end - edit.start)

    def _earlier_offset(self, spot: Spot) -> int | None:
        """None inside added text."""
        offset = spot.start
        for edit in sorted(self._draft.edits.get(spot.path, ())):
            if offset <= edit.start:
                break
            if offset < edit.start + len(edit.text):
                return None
            offset -= len(edit.text) - (edit.end - edit.start)
        return offset

    def _is_rewritten_around(self, spot: Spot) -> bool:
        return any(edit.start < spot.start < edit.end for edit in self._draft.edits.get(spot.path, ()))
