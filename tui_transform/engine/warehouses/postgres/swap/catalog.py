"""What the server knows of a relation's columns, and of the objects that depend on it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from tui_transform.engine.warehouses.postgres.adapter import PostgresAdapter

# A column's type as CAST and ADD COLUMN take it, given its row of pg_attribute as `a`.
COLUMN_TYPE = """format_type(a.atttypid, a.atttypmod)
    || coalesce(' collate ' || nullif(a.attcollation, 0)::regcollation::text, '')"""
COLUMNS_OF_C = """pg_attribute as a where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
    order by a.attnum"""
OPTIONS_OF_C = "coalesce(' with (' || array_to_string(c.reloptions, ', ') || ')', '')"
GRANTEE = "case held.grantee when 0 then 'public' else held.grantee::regrole::text end"
RULES_ON = """pg_depend as d join pg_rewrite as r on r.oid = d.objid
    and d.classid = 'pg_rewrite'::regclass and d.refclassid = 'pg_class'::regclass"""


def oid_list(oids: Iterable[int]) -> str:
    return f"'{{{','.join(map(str, oids))}}}'::oid[]"


class StoredColumn(NamedTuple):
    number: int
    name: str  # quoted where it has to be
    type: str
    is_generated: bool


class Shape(NamedTuple):
    oid: int
    kind: str  # pg_class.relkind
    columns: list[StoredColumn]
    query: str | None  # of a view or a materialized view
    options: str

    @property
    def signature(self) -> list[tuple[str, str, bool]]:
        return [column[1:] for column in self.columns]


def shapes(warehouse: PostgresAdapter, *oids: str) -> list[Shape]:
    """Each of `oids` is SQL."""
    rows = warehouse.rows(
        f"""select c.oid, c.relkind, pg_get_viewdef(c.oid), {OPTIONS_OF_C}, array(
    select array[a.attnum::text, quote_ident(a.attname), {COLUMN_TYPE}, a.attgenerated::text]
    from {COLUMNS_OF_C})
from pg_class as c where c.oid in ({", ".join(oids)})
order by array_position(array[{", ".join(oids)}]::oid[], c.oid)"""
    )
    return [
        Shape(oid, kind, [_column(*column) for column in columns], query, options)
        for oid, kind, query, options, columns in rows
    ]


def _column(number: str, name: str, type: str, generation: str) -> StoredColumn:
    return StoredColumn(int(number), name, type, bool(generation))


class Link(NamedTuple):
    """A row of pg_depend."""

    catalog: int
    oid: int
    column: int  # 0 stands for the whole relation
    is_to_row_type: bool


def links_to(warehouse: PostgresAdapter, oid: str) -> list[Link]:
    """What a plain DROP would refuse for."""
    return links_in(warehouse.rows(links_query(oid)))


def links_query(oid: str) -> str:
    """Every rebuild asks this, so it is quick to plan."""
    return f"""select classid::oid, objid, refobjsubid, false, deptype from pg_depend
where refclassid = 'pg_class'::regclass and refobjid = {oid}
union all select classid, objid, 0, true, deptype from pg_depend
where refclassid = 'pg_type'::regclass
    and refobjid = any ((select array[oid, typarray] from pg_type
        where oid = (select reltype from pg_class where oid = {oid}))::oid[])"""


def links_in(rows: list[tuple[Any, ...]]) -> list[Link]:
    its_own = {row[:2] for row in rows if row[4] != "n"}
    return [Link(*row[:4]) for row in rows if row[:2] not in its_own]


class Kind(StrEnum):
    VIEW = "view"
    MATERIALIZED_VIEW = "materialized view"
    FOREIGN_KEY = "foreign key"
    RULE = "rule"
    POLICY = "policy"
    OTHER = "other"  # such as a function, or a column of the relation's row type


class Dependent(NamedTuple):
    kind: Kind
    oid: int
    label: str
    # The view itself, or the relation that has the foreign key, rule or policy
    host_oid: int
    host: str  # as SQL names it
    schema: str
    table: str
    owner: str  # as SQL names it
    is_stranger: bool  # the owner is neither this role nor a superuser
    is_movable: bool  # this role can detach it and attach it again
    columns: frozenset[int]
    uses_row_type: bool

    @property
    def is_view(self) -> bool:
        return self.kind in (Kind.VIEW, Kind.MATERIALIZED_VIEW)

    def reads_any(self, columns: Collection[int]) -> bool:
        return bool(columns) and (self.uses_row_type or not self.columns.isdisjoint(columns))


_DESCRIBE = """select kind, case when kind like '%view' then c.oid else l.objid end,
    case when kind like '%view' then kind || ' ' || host else pg_describe_object(l.classid, l.objid, 0) end,
    c.oid, host, n.nspname, c.relname, c.relowner::regrole::text,
    o.rolname <> current_user and not o.rolsuper,
    kind <> 'other' and pg_has_role(c.relowner, 'usage') and not pg_is_other_temp_schema(n.oid)
        and has_schema_privilege(n.oid, 'usage')
        and (kind not like '%view' or has_schema_privilege(n.oid, 'create')),
    l.classid, l.objid, k.conparentid
from unnest({catalogs}, {oids}) as l(classid, objid)
left join pg_rewrite as r on l.classid = 'pg_rewrite'::regclass and r.oid = l.objid
left join pg_constraint as k on l.classid = 'pg_constraint'::regclass and k.oid = l.objid and k.contype = 'f'
left join pg_policy as p on l.classid = 'pg_policy'::regclass and p.oid = l.objid
left join pg_class as c on c.oid = coalesce(
    r.ev_class, k.conrelid, p.polrelid, case when l.classid = 'pg_class'::regclass then l.objid end)
left join pg_namespace as n on n.oid = c.relnamespace
left join pg_roles as o on o.oid = c.relowner
cross join lateral (select quote_ident(n.nspname) || '.' || quote_ident(c.relname) as host, case
    when r.rulename <> '_RETURN' then 'rule' when k.oid is not null then 'foreign key'
    when p.oid is not null then 'policy' when c.relkind = 'v' then 'view'
    when c.relkind = 'm' then 'materialized view' else 'other' end as kind) as named
order by c.oid"""


def describe(warehouse: PostgresAdapter, links: list[Link]) -> list[Dependent]:
    """In one order for every thread, which is the order of their locks."""
    by_object: dict[tuple[int, int], list[Link]] = {}
    for link in links:
        by_object.setdefault(link[:2], []).append(link)
    if not by_object:
        return []
    catalogs, oids = map(oid_list, zip(*by_object, strict=True))
    found: dict[tuple[str, int], Dependent] = {}
    for kind, oid, *facts, catalog, linked, parent in warehouse.rows(
        _DESCRIBE.format(catalogs=catalogs, oids=oids)
    ):
        if parent:  # a partition's share of a foreign key
            continue
        columns = frozenset(link.column for link in by_object[catalog, linked])
        uses_row_type = any(link.is_to_row_type for link in by_object[catalog, linked])
        if earlier := found.get((kind, oid)):  # a view can be linked by its rule and by its columns
            columns |= earlier.columns
            uses_row_type |= earlier.uses_row_type
        found[kind, oid] = Dependent._make([Kind(kind), oid, *facts, columns, uses_row_type])
    return list(found.values())


def dependents_of(warehouse: PostgresAdapter, oid: str) -> list[Dependent]:
    return describe(warehouse, links_to(warehouse, oid))


def views_above(warehouse: PostgresAdapter, oids: Iterable[int]) -> list[tuple[int, int]]:
    """Each view that reads these relations, directly or not, paired with each of them that it reads."""
    return warehouse.rows(
        f"""with recursive above(reader, input) as (
    select unnest({oid_list(oids)}), 0::oid
    union select r.ev_class, d.refobjid from above, {RULES_ON}
    where d.refobjid = above.reader and r.ev_class <> d.refobjid and r.rulename = '_RETURN')
select reader, input from above where input <> 0"""
    )


def ranks(warehouse: PostgresAdapter, inputs: Mapping[int, Iterable[int]]) -> dict[int, int]:
    """For these relations and the views above them, a number greater than those of what each reads.

    `inputs` gives what a detached view reads, which is no longer on record.
    """
    reads = defaultdict(set, {oid: set(its_inputs) - {oid} for oid, its_inputs in inputs.items()})
    for reader, source in views_above(warehouse, inputs):
        reads[reader].add(source)
    found: dict[int, int] = {}
    with suppress(CycleError):  # the server lets views read each other, though none can then be queried
        for oid in TopologicalSorter(reads).static_order():
            found[oid] = 1 + max((found[source] for source in reads.get(oid, ())), default=0)
    return found
