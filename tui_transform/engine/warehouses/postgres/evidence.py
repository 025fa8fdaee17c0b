"""What shows that a PostgreSQL table is unchanged.

The statistics counters arrive late and can be reset or switched off, so they only cast doubt. An equal
snapshot proves that no transaction has ended on the server. Otherwise a table is scanned for the place
and the transaction of each row, which any insert, update or delete changes.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from typing import Any

from tui_transform.engine.adapters.evidence import IMPLICIT, Contents, Description, Evidence, Key, Schema
from tui_transform.engine.sql.read_only import only_reads
from tui_transform.engine.sql.references import references
from tui_transform.engine.warehouses.postgres.dialect import DIALECT, SYNTAX, text_literal

_TOKEN_BYTES_A_SECOND = 400e6
_CONTENTS_BYTES_A_SECOND = 40e6
_FIRST_USER_OID = 16384

# A crash empties unlogged tables without a transaction, and starts a new checkpointer.
_SEAL = """select pg_catalog.pg_current_snapshot()::text, pg_catalog.pg_postmaster_start_time()::text,
    (select min(pid) from pg_catalog.pg_stat_activity where datid is null and usesysid is null),
    (select oid from pg_catalog.pg_database where datname = pg_catalog.current_database())"""
_SETTINGS = """select current_user::text, session_user::text, pg_catalog.current_schemas(true)::text,
    pg_catalog.string_agg(name || '=' || setting, ' ' order by name)
from pg_catalog.pg_settings where name in (
    'server_version', 'TimeZone', 'DateStyle', 'IntervalStyle', 'timezone_abbreviations', 'xmlbinary',
    'extra_float_digits', 'bytea_output', 'lc_monetary', 'lc_numeric', 'lc_time', 'xmloption', 'array_nulls',
    'default_text_search_config', 'standard_conforming_strings', 'transform_null_equals',
    'default_tablespace', 'default_table_access_method', 'gin_fuzzy_search_limit'
)"""
_FAMILY = """(with recursive family (oid) as (
        select c.oid
        union select i.inhrelid from pg_catalog.pg_inherits as i join family on i.inhparent = family.oid
    ) select {} from family join pg_catalog.pg_class as m using (oid))"""
_CHILD_LINKS = """array_agg(array(
    select i.xmin from pg_catalog.pg_inherits as i where i.inhparent = m.oid order by i.inhrelid
)::text order by m.oid)"""
# A rename writes the row type too. It stands in for the row of pg_class, which the run's own grants write.
# That row counts only where row security, if it were switched on, would apply to this role.
_VERSION = f"""row(c.oid, n.xmin, (select t.xmin from pg_catalog.pg_type as t where t.oid = c.reltype),
    case when c.relforcerowsecurity or not pg_catalog.pg_has_role(c.relowner, 'usage') then c.xmin end,
    case when c.relhassubclass then {_FAMILY.format(_CHILD_LINKS)} end,
    array(select a.xmin from pg_catalog.pg_attribute as a where a.attrelid = c.oid order by a.attnum),
    array(select r.xmin from pg_catalog.pg_rewrite as r where r.ev_class = c.oid order by r.oid)
)::text"""
_RELATIONS = f"""select c.relname, c.relkind, {_VERSION},
    pg_catalog.obj_description(c.oid, 'pg_class'),
    (select pg_catalog.array_agg((a.attname, a.atttypid, a.atttypmod, a.attcollation) order by a.attnum)::text
        from pg_catalog.pg_attribute as a where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped),
    case when c.relkind = 'v' then pg_catalog.pg_get_viewdef(c.oid) end,
    {_FAMILY.format("coalesce(sum(pg_catalog.pg_relation_size(m.oid)), 0)")},
    {_FAMILY.format("bool_or(m.relkind not in ('r', 'p', 'v', 'm'))")},
    c.relrowsecurity,
    c.relkind <> 'v' and (c.relhasrules and c.relkind <> 'm' or exists (
        select from pg_catalog.pg_trigger as t where t.tgrelid = c.oid and not t.tgisinternal
    ) or exists (
        select from pg_catalog.pg_constraint as k
        where k.confrelid = c.oid and (k.confdeltype not in ('a', 'r') or k.confupdtype not in ('a', 'r'))
    )),
    exists (select from pg_catalog.pg_depend as d
        where d.refobjid = c.reltype and d.classid = 'pg_catalog.pg_proc'::regclass)"""
_ATTACHMENTS = """select c.relname, row(c.relacl, c.relowner, c.reloptions, c.relpersistence, c.reltablespace,
    (select pg_catalog.array_agg(
        (a.attnotnull, a.attacl, a.atthasdef, pg_catalog.col_description(c.oid, a.attnum)) order by a.attnum
    ) from pg_catalog.pg_attribute as a where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped),
    (select pg_catalog.array_agg(i.indexrelid order by i.indexrelid)
        from pg_catalog.pg_index as i where i.indrelid = c.oid),
    (select pg_catalog.array_agg((k.conname, k.contype, k.conkey, k.convalidated) order by k.conname)
        from pg_catalog.pg_constraint as k where k.conrelid = c.oid),
    (select pg_catalog.array_agg((d.defaclnamespace, d.defaclacl) order by d.oid)
        from pg_catalog.pg_default_acl as d where d.defaclnamespace in (0, c.relnamespace))
)::text"""
_FUNCTIONS = f"""select lower(p.proname), p.xmin::text,
    p.oid >= {_FIRST_USER_OID}, p.provolatile, l.lanname, p.prokind,
    case when p.oid >= {_FIRST_USER_OID} then p.prosrc end,
    case when p.oid >= {_FIRST_USER_OID} then row(
        p.pronamespace, p.proargtypes, p.prorettype, p.proargnames, p.proisstrict, p.probin, p.proconfig
    )::text end,
    case when p.oid >= {_FIRST_USER_OID} then pg_catalog.pg_get_expr(p.proargdefaults, 0) end,
    pg_catalog.strpos(p.proconfig::text, 'search_path=') > 0
from pg_catalog.pg_proc as p join pg_catalog.pg_language as l on l.oid = p.prolang
where p.oid >= {_FIRST_USER_OID} or p.provolatile <> 'i' or p.proretset"""
_IMPLICIT = f"""select pg_catalog.md5(pg_catalog.string_agg(entry, ' ' order by entry)),
bool_or(is_unsteady) from (
    select 'type' || t.oid || ':' || t.xmin as entry, false as is_unsteady from pg_catalog.pg_type as t
        where t.oid >= {_FIRST_USER_OID} and t.typtype in ('d', 'e', 'r')
    union all select 'field' || a.attrelid || ':' || a.xmin, false from pg_catalog.pg_attribute as a
        join pg_catalog.pg_class as c on c.oid = a.attrelid and c.relkind = 'c'
    union all select 'label' || oid || ':' || xmin, false from pg_catalog.pg_enum
    union all select 'check' || oid, false from pg_catalog.pg_constraint where contypid >= {_FIRST_USER_OID}
    union all select 'collation' || oid, false from pg_catalog.pg_collation where oid >= {_FIRST_USER_OID}
    union all select 'extension' || oid || extversion, false from pg_catalog.pg_extension
    union all select 'call' || used.oid || ':' || coalesce(p.xmin::text, ''), not exists (
        select from pg_catalog.pg_depend as d where d.objid = p.oid and d.deptype = 'e'
    ) and p.provolatile <> 'i' from (
        select oid, oprcode::oid as function from pg_catalog.pg_operator
        union all select oid, castfunc from pg_catalog.pg_cast
    ) as used left join pg_catalog.pg_proc as p on p.oid = used.function where used.oid >= {_FIRST_USER_OID}
) as entries"""
_TOKEN = """count(*) || ' ' || coalesce(sum(pg_catalog.hashtidextended(
    t.ctid, pg_catalog.hashoidextended(t.tableoid, t.xmin::text::bigint))), 0)"""

# Built-in functions that are not marked immutable only because they follow the settings above.
_STEADY = re.compile(
    r"array_to_(json|string)|concat(_ws)?|convert(_from|_to)?|date(_add|_part|_subtract|_trunc)?|enum_\w+"
    r"|extract|format|generate_series|jsonb?_(agg|build|object|to)\w*|length|make_timestamptz|money"
    r"|numeric|overlaps|pg_typeof|quote_(literal|nullable)|row_to_json|time(stamp)?(tz)?|timezone"
    r"|to_(char|date|jsonb?|number|timestamp)"
)


class PostgresEvidence(Evidence):
    is_given = True
    repeatable_strategies = (None, "default", "delete+insert")

    def __init__(self, rows: Callable[[str], list[tuple[Any, ...]]], database: str) -> None:
        self._rows = rows
        self._database = database

    def seal(self) -> str | None:
        return repr(self._rows(_SEAL))

    def settings(self) -> str:
        return repr(self._rows(_SETTINGS))

    @cached_property
    def search_path(self) -> list[Schema]:
        rows = self._rows("select pg_catalog.unnest(pg_catalog.current_schemas(true))::text")
        return [(self._database, schema) for (schema,) in rows if not schema.startswith("pg_temp")]

    def _listing(self, columns: str, schema: Schema, names: Collection[str] | None) -> list[tuple[Any, ...]]:
        if schema[0] != self._database:
            return []
        query = (
            f"{columns}\nfrom pg_catalog.pg_class as c\n"
            "join pg_catalog.pg_namespace as n on n.oid = c.relnamespace\n"
            f"where n.nspname = {text_literal(schema[1])} and c.relkind in ('r', 'p', 'v', 'm', 'f', 'S')"
        )
        if names is not None:
            query += f" and c.relname in ({', '.join(map(text_literal, names))})"
        # Printing a view locks its tables. Giving way early keeps a build from being a deadlock's victim.
        is_alone = names is not None and len(names) == 1
        return self._rows(query if is_alone else f"set local lock_timeout = '200ms'; {query}")

    def relations(self, schema: Schema, names: Collection[str] | None) -> Iterator[tuple[str, Description]]:
        for name, kind, version, *details in self._listing(_RELATIONS, schema, names):
            comment, columns, query, size, is_outside, has_policies, has_triggers, has_methods = details
            doubts = {
                "is part of the catalog": schema[1] in ("pg_catalog", "information_schema"),
                "is a sequence, or has rows on another server": is_outside,
                "has row security": has_policies,
                "has functions that look like its columns": has_methods,
            }
            yield (
                name,
                Description(
                    form=f"{kind} {columns} {query}",
                    comment=comment,
                    queries=[query] if query else (),
                    has_rows=kind != "v",
                    token_seconds=float(size) / _TOKEN_BYTES_A_SECOND,
                    contents_seconds=float(size) / _CONTENTS_BYTES_A_SECOND,
                    doubt=next((text for text, holds in doubts.items() if holds), ""),
                    may_write=has_triggers,
                    version=version,
                ),
            )

    def attachments(self, schema: Schema, names: Collection[str] | None) -> Iterable[tuple[str, str]]:
        return self._listing(_ATTACHMENTS, schema, names)

    def functions(self) -> Iterator[tuple[str, Description]]:
        """An immutable built-in function is left out, unless it can stand in FROM."""
        by_name = defaultdict(list)
        writers = defaultdict(list)
        for name, writer, *overload in self._rows(_FUNCTIONS):
            by_name[name].append(overload)
            writers[name].append(writer)
        for name, overloads in by_name.items():
            yield name, _function(name, overloads)._replace(version=" ".join(sorted(writers[name])))
        [(entries, is_unsteady)] = self._rows(_IMPLICIT)
        yield (
            IMPLICIT,
            Description(str(entries), doubt="of this database is not immutable" if is_unsteady else ""),
        )

    def token(self, table: Key) -> str | None:
        return str(self._rows(f"select {_token(table)} from {_name(table)} as t")[0][0])

    def removals(self, table: Key) -> int | None:
        deleted = _FAMILY.format(
            "sum(pg_catalog.pg_stat_get_tuples_deleted(m.oid)"
            " + pg_catalog.pg_stat_get_xact_tuples_deleted(m.oid))"
        )
        query = f"select {deleted} from (select {text_literal(_name(table))}::regclass::oid as oid) as c"
        return int(self._rows(query)[0][0])

    def contents(self, table: Key) -> Contents | None:
        """Floats are printed in full, whatever the session's setting."""
        [(token, rows, order)] = self._rows(
            "set local extra_float_digits = 3; "
            f"select {_token(table)}, count(*) || ' ' || coalesce(sum(t.digest), 0),\n"
            "    sum(pg_catalog.hashtidextended(t.ctid, t.digest))\n"
            "from (select t.ctid, t.xmin, t.tableoid,\n"
            '    pg_catalog.hashtextextended(row(t.*)::text collate "C", 0) as digest\n'
            f"    from {_name(table)} as t offset 0) as t"
        )
        return Contents(rows, str(order), token)


def _name(table: Key) -> str:
    return f"{DIALECT.quote(table[1])}.{DIALECT.quote(table[2])}"


def _token(table: Key) -> str:
    """With its file, which is new after a TRUNCATE or a rewrite, and the count of all columns it has had.

    To drop a column and add it again changes every row's value, and writes no row.
    """
    name = text_literal(_name(table))
    columns = f"(select relnatts from pg_catalog.pg_class where oid = {name}::regclass)"
    return f"coalesce(pg_catalog.pg_relation_filenode({name}), 0) || ' ' || {columns} || ' ' || {_TOKEN}"


def _function(name: str, overloads: list[list[Any]]) -> Description:
    """Whatever a project's function claims to be, only a plain query is believed, and it is followed."""
    queries = []
    doubt = ""
    may_write = False
    for is_own, volatility, language, kind, source, _, defaults, has_own_path in overloads:
        if is_own and language == "sql" and _is_query(source):
            queries += [source, defaults or ""]
            if has_own_path and any(len(table.parts) == 1 for table in references(source, SYNTAX).tables):
                doubt = "finds its tables by a search path of its own"
        elif is_own and not (language == "c" and volatility == "i" and kind == "f"):
            doubt = "is a function that cannot be followed"
            may_write |= volatility == "v" and language != "c"
        elif not is_own and volatility != "i" and not _STEADY.fullmatch(name):
            doubt = doubt or "can give another value each time"
    return Description(repr(sorted(map(repr, overloads))), queries=queries, doubt=doubt, may_write=may_write)


def _is_query(source: str) -> bool:
    return SYNTAX.kinds(source) in (["select"], ["with"]) and only_reads(source, SYNTAX)
