"""How one warehouse's SQL is written. Shared code asks here, and so never names a warehouse."""

import re
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, auto
from functools import cached_property
from typing import ClassVar
from zlib import crc32

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.quoting import quoted, unquoted
from tui_transform.engine.core.relation import CTE_PREFIX, UNQUOTED, Policy, Relation
from tui_transform.engine.sql.syntax import Syntax

_QUOTED = Policy()
_SIZE = re.compile(r"\s*\([\d, ]*\)")


class TypeFamily(Enum):
    INTEGER = auto()
    DECIMAL = auto()
    FLOAT = auto()
    TEXT = auto()
    MOMENT = auto()  # a date or a timestamp
    UNTYPED = auto()  # of a column made from a bare `null`, which can take any type later

    def of(self, *type_names: str) -> dict[str, "TypeFamily"]:
        return dict.fromkeys(type_names, self)


NUMBERS = frozenset({TypeFamily.INTEGER, TypeFamily.DECIMAL, TypeFamily.FLOAT})


class Dialect:
    """The defaults are standard SQL's. A warehouse's subclass states where it differs."""

    name: str  # as sqlglot knows it
    syntax: Syntax
    relation_class: ClassVar[type[Relation]] = Relation
    longest_name: int | None = None  # in bytes
    system_schemas = "information_schema"  # a pattern for those that hold no data of the user's
    has_qualify = False
    is_first = "= 1"  # the test of a row's number
    has_star_rename = False  # `select * rename (a as b)`
    has_indexes = False  # that serve a join on `=`, and not one on `same_key`

    subqueries_keep_order = False
    renames_in_full = False  # RENAME TO takes the schema too

    # What to cast to, in order to compare or show values of other types.
    text_type = "varchar"
    float_type = "double precision"
    zoned_timestamp_type = "timestamp with time zone"
    exact_collation: str | None = None  # under which only the same characters are equal
    # Patterns for the names of types, in lower case and without a size.
    type_names: ClassVar[Mapping[TypeFamily, str]] = {
        TypeFamily.INTEGER: r"(small|big)?int|integer",
        TypeFamily.DECIMAL: r"decimal|numeric",
        TypeFamily.FLOAT: r"float|double precision|real",
        TypeFamily.TEXT: r"(var)?char|char(acter)?(\s+varying)?",
        TypeFamily.MOMENT: r"date|timestamp( with(out)? time zone)?",
    }

    # By such a name, where it means something of its own here: what that is in standard SQL.
    standard_types: ClassVar[Mapping[str, str]] = {}
    # By the name of a type that has no equality: the function whose result stands for the value.
    compared_through: ClassVar[Mapping[str, str]] = {}

    # Where the same query gives different columns, for column lineage.
    method_calls = False  # `a.f()` may be `f(a)`, and not only the function f of the schema a
    json_arrow = False  # `a -> b` may read a JSON field, and not only be a lambda
    bare_date_parts = True  # a date part is a word, and never a column
    join_keys_first = True  # in `select *` after USING
    numbers_duplicates = False  # a second column `id` becomes `id_1`
    casts_keep_names = False  # `id::text` is a column `id`
    unnests_structs = False  # `unnest` in a select list may give several columns
    alias_names_column = False  # the column of `range(3) as t` is `t`
    values_column = ("column", 1)  # the name of the first column of VALUES
    unnest_spreads_rows = True  # in a FROM clause, it may give a column for each field

    # What `check` may call a mistake. The defaults forgive whatever some warehouse allows.
    reads_aliases = True  # an alias of the select list can be read in it, and in WHERE
    refuses_ambiguity = True
    forgives_ambiguity = True  # after a join with USING, of a table's name, and of `a` if `t.a` is selected
    trailing_commas = True  # before FROM
    hidden_columns = r"[_$].*|metadata\$.*|rowid|rownum|ora_rowscn|ctid|oid|xmin|\w+__\w+__\w+"  # a pattern
    own_parser: Callable[[str], TransformError | None] | None = None  # if it needs no connection

    @cached_property
    def quote_character(self) -> str:
        return self.syntax.quote

    def quote(self, name: str) -> str:
        return quoted(name, self.quote_character)

    def unquote(self, name: str) -> str:
        return unquoted(name, self.quote_character)

    def relation(
        self,
        database: str | None = None,
        schema: str | None = None,
        identifier: str | None = None,
        type: str | None = None,
        quoting: Policy = _QUOTED,
        comment: str | None = None,
    ) -> Relation:
        """By default every part is quoted, as suits a name that the warehouse listed."""
        return self.relation_class(
            database, schema, identifier, type, quoting, comment=comment, quote_character=self.quote_character
        )

    def cte_relation(self, name: str) -> Relation:
        """The CTE that stands for an ephemeral model, or for a unit test's fixture."""
        return self.relation(None, None, self.working_name(CTE_PREFIX + name), "cte", UNQUOTED)

    def bare_name(self, name: str) -> str:
        """For finding a name that a project wrote, in quotes or not, among the warehouse's."""
        return self.unquote(name.strip()).lower()

    def working_name(self, name: str, suffix: str = "") -> str:
        """A name of our own making. If too long it is cut before the suffix, and kept apart by a checksum."""
        whole = name + suffix
        if self.longest_name is None or len(whole.encode()) <= self.longest_name:
            return whole
        ending = f"_{crc32(name.encode()):08x}{suffix}"
        room = max(self.longest_name - len(ending.encode()), 0)
        return name.encode()[:room].decode(errors="ignore") + ending

    def text_literal(self, text: str) -> str:
        """`text` as a SQL string, whatever it holds."""
        return quoted(text, "'")

    def decimal_type(self, scale: int) -> str:
        """The widest with so many digits after the point."""
        return f"decimal(38, {scale})"

    def trial_cast(self, value: str, data_type: str) -> str:
        """A cast as an insert makes it. Where the warehouse can, it gives NULL instead of failing."""
        return f"cast({value} as {data_type})"

    def unsized(self, data_type: str) -> str:
        return _SIZE.sub("", data_type.lower())

    def type_family(self, data_type: str) -> TypeFamily | None:
        name = self.unsized(data_type)
        return next((family for family, names in self.type_names.items() if re.fullmatch(names, name)), None)

    def same_key(self, left: Iterable[str], right: Iterable[str]) -> str:
        """A whole join condition, in which NULL matches NULL. It must be one that the warehouse can hash."""
        return " and ".join(f"({a}) is not distinct from ({b})" for a, b in zip(left, right, strict=True))

    def same_typed_key(self, left: Iterable[str], right: Iterable[str], types: Iterable[str]) -> str:
        """The same, where both sides are known to have these types."""
        return self.same_key(left, right)

    def has_equality(self, data_type: str) -> bool:
        """If not, values of this type are compared as text."""
        return True

    def differs(self, left: str, right: str, data_type: str) -> str:
        """A condition that is never NULL, on two values of this type."""
        return f"{left} is distinct from {right}"

    def checked_after_join(self, condition: str) -> str:
        """For a join that has cheaper conditions to find its pairs by."""
        return condition

    def count_values(self, column: str) -> str:
        """The rows in which it is not NULL. A warehouse's `count(column)` may also skip a JSON null."""
        return f"count(case when {column} is not null then 1 end)"

    def first_rows(self, columns: str, rows: str, group: str, order: str, count: int = 1) -> str:
        """A query for each group's first rows. `rows` follows FROM. With `*`, a column may be added."""
        rank = f"row_number() over (partition by {group} order by {order})"
        test = self.is_first if count == 1 else f"<= {count}"
        if self.has_qualify:
            return f"select {columns} from {rows} qualify {rank} {test}"
        ranked = f"select *, {rank} as __dbt_rank from {rows}"
        return f"select {columns} from ({ranked}) as dbt_ranked where __dbt_rank {test}"
