"""A warehouse's names, written so that SQL and Jinja take them for names and for nothing else."""

import re
from typing import NamedTuple

from sqlglot import Dialect as SqlglotDialect

from tui_transform.engine.sql.dialect import Dialect
from tui_transform.engine.sql.reserved_words import is_reserved

_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_OPENS_A_TAG = re.compile(r"\{(?=[{%#])")


class Name(NamedTuple):
    text: str
    needs_quotes: bool = False

    def sql(self, dialect: Dialect) -> str:
        return dialect.quote(self.text) if self.needs_quotes else self.text


def as_typed(stored: str, dialect: Dialect) -> Name:
    """As people write it: in lower case if the warehouse turns that into the name that it stores."""
    rules = SqlglotDialect.get_or_raise(dialect.name)
    lower = stored.lower()
    if is_reserved(stored, dialect) or rules.case_sensitive(stored) or not _WORD.fullmatch(stored):
        return Name(stored, needs_quotes=True)
    return Name(lower if rules.case_sensitive(lower) else stored)


def node_name(stored: str) -> str:
    """`Order Items` and `OrderItems` give `order_items`, which suits a file, a selector and a `ref`."""
    words = re.sub(r"(?<=[a-z\d])(?=[A-Z][a-z])", "_", stored)
    return "_".join(re.findall(r"\w+", words)).lower() or "unnamed"


def jinja_text(text: str) -> str:
    """A template that renders as `text`."""
    return _OPENS_A_TAG.sub("{{ '{' }}", text)
