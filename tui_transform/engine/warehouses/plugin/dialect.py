"""A plugin's SQL: its quotes as the plugin writes them, and the rest as sqlglot knows it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

from tui_transform.engine.sql.dialect import NUMBERS, Dialect, TypeFamily
from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.warehouses.plugin.description import SqlFacts

_PIPED_WRITES = [f"- > > {word}" for word in ("alter", "call", "create", "drop", "truncate")]


class _AnySyntax(Syntax):
    """Without knowing the warehouse, whatever writes on one of them is taken to write."""

    describing_words = Syntax.describing_words | {"exists", "list"}

    def escapes_a_transaction(self, statement: str) -> bool:
        return (
            super().escapes_a_transaction(statement)
            or self.has(statement, "as procedure", *_PIPED_WRITES)
            or any(name.startswith("system$") and name != "system$typeof" for name in self.calls(statement))
        )


class PluginDialect(Dialect):
    type_names: ClassVar[Mapping[TypeFamily, str]] = {
        TypeFamily.INTEGER: r"u?(tiny|small|big|byte|huge|long)? ?int(eger)?\d*|long|short",
        TypeFamily.DECIMAL: r"(big)?(decimal|numeric)\d*|number|fixed",
        TypeFamily.FLOAT: r"float\d*|double( precision)?|real",
        TypeFamily.TEXT: r"(n?var|n|bp)?char(acter)?(\s+varying)?|string|text",
        TypeFamily.MOMENT: r"date\d*|datetime\w*|timestamp[\w ]*",
    }

    def __init__(self, facts: SqlFacts) -> None:
        self.name = facts.name
        self.syntax = _AnySyntax(comment=facts.comment, string=facts.string, quote=facts.quote)
        self.longest_name = facts.longest_name
        self.refuses_ambiguity = facts.name != "clickhouse"  # which takes the leftmost
        self.text_type, self.float_type, self.zoned_timestamp_type = facts.types
        self._escapes = str.maketrans(facts.escapes)

    def text_literal(self, text: str) -> str:
        return f"'{text.translate(self._escapes)}'"

    def is_scalar(self, data_type: str) -> bool:
        """Whether it is sure to have equality."""
        return bool(self.type_family(data_type)) or data_type.lower() in ("bool", "boolean", "uuid")

    def has_equality(self, data_type: str) -> bool:
        """The maps of Hive's type system have none, nor has what holds one, which a driver may not say."""
        return not re.search(r"\bmap<|^(map|array|struct)$", data_type)

    def differs(self, left: str, right: str, data_type: str) -> str:
        """Not every warehouse has IS DISTINCT FROM. On some, NaN is not equal to itself."""
        if not self.is_scalar(data_type):
            return super().differs(left, right, data_type)
        same = f"{_equal_or_null(left, right)} or ({left} <> {left} and {right} <> {right})"
        return f"case when {same} then 0 else 1 end = 1"

    def same_value(self, left: str, right: str, data_type: str) -> str:
        """NULL matches NULL. For numbers and text, the warehouse can hash the condition."""
        family = self.type_family(data_type)
        if family in NUMBERS or family is TypeFamily.TEXT:
            return _equal_through(
                left, right, "coalesce({}, 0)" if family in NUMBERS else "coalesce({}, '0')"
            )
        return _equal_or_null(left, right)

    def same_typed_key(self, left: Iterable[str], right: Iterable[str], types: Iterable[str]) -> str:
        """A full join may take nothing but equalities."""
        conditions = []
        for a, b, data_type in zip(left, right, types, strict=True):
            if re.fullmatch(r"bytes|(var)?binary", self.unsized(data_type)):
                conditions.append(_equal_through(a, b, f"coalesce({{}}, cast('' as {data_type}))"))
            elif not data_type:  # two kinds of time
                moment = f"coalesce(cast(cast({{}} as {self.zoned_timestamp_type}) as {self.text_type}), '')"
                conditions.append(_equal_through(a, b, moment))
            elif self.type_family(data_type) in (None, TypeFamily.MOMENT):
                conditions.append(_equal_through(a, b, f"coalesce(cast({{}} as {self.text_type}), '')"))
            else:
                conditions.append(self.same_value(a, b, data_type))
        return " and ".join(conditions)


def _equal_or_null(left: str, right: str) -> str:
    return f"(({left}) = ({right}) or (({left}) is null and ({right}) is null))"


def _equal_through(left: str, right: str, never_null: str) -> str:
    """`never_null` is an expression with {} for the value."""
    forms = (never_null, "case when ({}) is null then 1 else 0 end")
    return " and ".join(f"{form.format(left)} = {form.format(right)}" for form in forms)


def sql_facts(kinds: Sequence[str], quote: str, longest_name: int | None) -> SqlFacts:
    """`kinds` are the plugin's type and those that it builds on, of which sqlglot may know one."""
    import sqlglot
    from sqlglot import exp

    name = next((kind for kind in kinds if sqlglot.Dialect.get(kind)), "")
    tokenizer = sqlglot.Dialect.get_or_raise(name).tokenizer_class
    backslashes = "\\" in tokenizer.STRING_ESCAPES
    marks = [mark for mark in tokenizer.QUOTES if isinstance(mark, str) and mark != quote]
    strings = [_string(mark, backslashes) for mark in sorted(marks, key=len, reverse=True)]
    if tokenizer.HEREDOC_STRINGS or "$$" in tokenizer.RAW_STRINGS:
        strings.append(r"(?<![\w$])(?P<tag>\$(?:[a-z_]\w*+)?\$).*?(?P=tag)")
    text, double, zoned = (exp.DataType.build(one).sql(name) for one in ("varchar", "double", "timestamptz"))
    return SqlFacts(
        name=name,
        quote=quote,
        comment="|".join(_comments(tokenizer.COMMENTS)),
        string="|".join(strings),
        escapes={"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r"} if backslashes else {"'": "''"},
        types=(text.lower(), double.lower(), zoned.lower()),
        longest_name=longest_name,
    )


def _string(mark: str, backslashes: bool) -> str:
    """An escaped quote opens no string, or each would search an unclosed one again."""
    end = re.escape(mark)
    if len(mark) > 1:
        return rf"{end}(?:\\.|(?!{end}).)*+{end}"
    if backslashes:
        return rf"(?<!\\){end}(?:[^{end}\\]++|\\.|{end}{end})*+{end}"
    return rf"{end}(?:[^{end}]++|{end}{end})*+{end}"


def _comments(marks: Sequence[str | tuple[str, str]]) -> Iterator[str]:
    for mark in marks:
        if isinstance(mark, str):
            yield rf"{re.escape(mark)}[^\n]*+"
        else:
            yield f"{re.escape(mark[0])}.*?{re.escape(mark[1])}"
