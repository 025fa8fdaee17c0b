"""Naming the subqueries and CTEs that stand in for tables, so that `orders.id` still binds."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise

from tui_transform.engine.core.edits import TextEdit
from tui_transform.engine.core.quoting import quoted
from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.sql.tokens import Reader

_BEFORE_TABLE = frozenset({"from", "join", "using", ",", "("})
_JOIN_WORDS = (
    *("natural", "inner", "left", "right", "full", "outer", "cross"),
    *("asof", "positional", "semi", "anti", "directed"),
)
# Any other word may be the query's own alias. One that could be either is told by what follows it.
_AFTER_TABLE = (
    *(",", ";", ")", "where", "group", "having", "order", "limit", "offset", "fetch", "qualify", "union"),
    *("intersect", "except", "on", "using", "select", "for", "when", "returning", "tablesample"),
    *("start with", "connect by"),
    *(
        f"{word} {follower}"
        for word in ("minus", "sample", "match_condition")
        for follower in ("(", "all", "select", "row", "block", "system", "bernoulli")
    ),
)


def alias_edits(sql: str, stand_ins: Mapping[str, str], syntax: Syntax) -> list[TextEdit]:
    """In order. `stand_ins` has the stored name of the table that each text stands for."""
    unnamed = list(_unnamed(sql, tuple(stand_ins), syntax))
    aliases = _aliases(sql, {text: stand_ins[text] for text, _ in unnamed}, syntax)
    edits = [TextEdit(end, end, f" as {aliases[text]}") for text, end in unnamed]
    for text, alias in aliases.items():  # as in {{ ref('orders') }}.id
        start = -1
        while (start := sql.find(f"{text}.", start + 1)) >= 0:
            edits.append(TextEdit(start, start + len(text), alias))
    return sorted(edits)


def offset_before(edits: list[TextEdit], offset: int) -> int:
    """Where a place in the edited text was in the original."""
    for start, end, text in edits:
        if offset >= start:
            offset = start if offset < start + len(text) else offset - len(text) + end - start
    return offset


def uses_of(name: str, sql: str, syntax: Syntax) -> Iterator[tuple[int, int]]:
    """Where the code spells a name just so, and not as the end of a longer one: each start and end."""
    length = len(list(syntax.tokens(name)))
    previous = ""
    for token in syntax.tokens(sql) if name in sql else ():
        if previous != "." and sql.startswith(name, token.start):
            reader = syntax.read(sql, token.start)
            for _ in range(length):
                reader.advance()
            if reader.offset == token.start + len(name):
                yield token.start, reader.offset
        previous = token.key


def _unnamed(sql: str, texts: tuple[str, ...], syntax: Syntax) -> Iterator[tuple[str, int]]:
    """Each use as a table without an alias, and where it ends."""
    for before, token in pairwise(syntax.tokens(sql)):
        if before.key in _BEFORE_TABLE and sql.startswith(texts, token.start):
            for text in texts:
                end = token.start + len(text)
                is_whole = sql.startswith(text, token.start) and not sql[end : end + 1].isalnum()
                if is_whole and _lacks_alias(syntax.read(sql, end), before.key):
                    yield text, end


def _lacks_alias(after: Reader, before: str) -> bool:
    """After a parenthesis, only a join shows that it is a table and no value."""
    if before != "(" and (after.at_end or after.sees(*_AFTER_TABLE)):
        return True
    if before != "(" and after.take("window"):
        return bool(after.take_name()) and after.sees("as")
    while after.take(*_JOIN_WORDS):
        pass
    return after.sees("join")


def _aliases(sql: str, names: Mapping[str, str], syntax: Syntax) -> dict[str, str]:
    """Tables of one name from two schemas may be joined, but two equal aliases may not."""
    uses: Counter[str] = Counter()
    aliases = {}
    for text, name in names.items():
        uses[name] += 1
        is_free = uses[name] == 1 or name.lower() in _qualifiers(sql, syntax)
        aliases[text] = quoted(name if is_free else f"{name}_{uses[name]}", syntax.quote)
    return aliases


def _qualifiers(sql: str, syntax: Syntax) -> Iterator[str]:
    """The first parts of the names that have dots, in lower case."""
    reader = syntax.read(sql)
    while not reader.at_end:
        if not (name := reader.take_name()):
            reader.advance()
        elif len(name.parts) > 1 or reader.sees("."):
            yield name.parts[0].unquoted.lower()
