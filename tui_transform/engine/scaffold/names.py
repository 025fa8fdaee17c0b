"""A warehouse's names, written so that SQL and Jinja take them for names and for nothing else."""

import re
from typing import NamedTuple

from sqlglot import Dialect as SqlglotDialect

from tui_transform.engine.sql.dialect import Dialect

_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_OPENS_A_TAG = re.compile(r"\{(?=[{%#])")
# Reserved on one warehouse or another. Quotes do no harm, while a bare `user` gives the login's name.
_RESERVED = frozenset(
    """
    all alter analyse analyze and anti any array as asc asof asymmetric at authorization between binary both
    by case cast check collate collation column columns concurrently connect constraint create cross cube
    current current_catalog current_date current_path current_role current_schema current_time
    current_timestamp current_user default deferrable delete desc describe distinct do drop else end escape
    except exists false fetch following for foreign freeze from full glob grant group grouping having ilike
    in increment initially inner insert intersect interval into is isnull join lambda lateral leading left
    like limit localtime localtimestamp map minus natural not notnull null of offset on only or order outer
    over overlaps partition pivot placing positional primary qualify range recursive references regexp
    returning revoke right rlike rollup row rows sample select semi session_user set show similar some start
    struct summarize symmetric system_user table tablesample then to trailing trigger true try_cast union
    unique unnest unpack unpivot update user using values variadic verbose when whenever where window with
    """.split()  # noqa: SIM905
)


class Name(NamedTuple):
    text: str
    needs_quotes: bool = False

    def sql(self, dialect: Dialect) -> str:
        return dialect.quote(self.text) if self.needs_quotes else self.text


def as_typed(stored: str, dialect: Dialect) -> Name:
    """As people write it: in lower case if the warehouse turns that into the name that it stores."""
    rules = SqlglotDialect.get_or_raise(dialect.name)
    lower = stored.lower()
    is_reserved = lower in _RESERVED or lower in rules.generator_class.RESERVED_KEYWORDS
    if is_reserved or rules.case_sensitive(stored) or not _WORD.fullmatch(stored):
        return Name(stored, needs_quotes=True)
    return Name(lower if rules.case_sensitive(lower) else stored)


def node_name(stored: str) -> str:
    """`Order Items` and `OrderItems` give `order_items`, which suits a file, a selector and a `ref`."""
    words = re.sub(r"(?<=[a-z\d])(?=[A-Z][a-z])", "_", stored)
    return "_".join(re.findall(r"\w+", words)).lower() or "unnamed"


def jinja_text(text: str) -> str:
    """A template that renders as `text`."""
    return _OPENS_A_TAG.sub("{{ '{' }}", text)
