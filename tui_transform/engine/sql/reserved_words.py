"""The words that cannot be a column's name without quotes."""

import sqlglot

from tui_transform.engine.sql.dialect import Dialect

# Reserved on one warehouse or another. A bare `user` gives the login's name.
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


def is_reserved(word: str, dialect: Dialect) -> bool:
    rules = sqlglot.Dialect.get_or_raise(dialect.name)
    return word.lower() in _RESERVED or word.lower() in rules.generator_class.RESERVED_KEYWORDS
