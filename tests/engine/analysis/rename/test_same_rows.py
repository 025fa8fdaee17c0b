"""Whatever is renamed in a random project, it builds the same rows, unless the rename is refused."""

import random

import pytest

from tui_transform.engine.core.errors import TransformError

NAMES = ["a", "b", "c", "d", "e"]  # so few that they meet


def random_model(chance, tables):
    """Its SQL and its columns."""
    (left, ours), (right, theirs) = chance.choices(list(tables.items()), k=2)
    x, y = chance.sample(ours, 2)
    z = chance.choice(theirs)
    p, q = chance.sample([name for name in NAMES if name != x], 2)
    first, second = (f"{{{{ ref('{name}') }}}}" for name in (left, right))
    key = chance.choice(sorted(set(ours) & set(theirs)) or [None])
    shapes = [
        (f"select * from {first} where {x} > 0", ours),
        (f"select {x}, {left}.{y} from {first} order by {y} desc limit 2", [x, y]),
        (f"select {x}, {y} + 1 as {p} from {first} order by {p} limit 2", [x, p]),
        (f"select {y} as {x}, {x} as {y} from {first}", [x, y]),
        (f"select {x}, sum({y}) as {y} from {first} group by {x} having sum({y}) > 0", [x, y]),
        (f"with t as (select {x}, -{y} as {p} from {first}) select * from t where {p} < {x}", [x, p]),
        (f'select l."{x}", r.{z} as {p} from {first} l join {second} r on l.{y} >= r.{z}', [x, p]),
        (f"select {x}, {y} from {first} union all select {z}, {z} from {second}", [x, y]),
        (f"select {x}, (select max({z}) from {second} where {z} <= l.{y}) as {p} from {first} l", [x, p]),
        (f"select * from (select {x}, {y} from {first}) as t({p}, {q})", [p, q]),
        (f"select {x}, {{{{ plus('{y}', '{x}') }}}} as {p} from {first}", [x, p]),
    ]
    if key:
        side = chance.choice(["", "left", "right", "full"])
        sql = f"select {key}, l.{x} + r.{z} as n from {first} l {side} join {second} r using ({key})"
        shapes += [(sql, [key, "n"])] * 2
    return chance.choice(shapes)


@pytest.mark.parametrize("seed", range(4))
def test_renames_keep_every_row(project, rename, seed):
    chance = random.Random(seed)
    tables = {"m0": NAMES[:3], "m1": NAMES[1:4]}
    files = {
        "macros/plus.sql": "{% macro plus(x, y) %}{{ x }} + {{ y }}{% endmacro %}",
        "seeds/m0.csv": "a,b,c\n1,2,3\n2,5,8\n3,9,4\n",
        "models/m1.sql": "select i as b, i * i as c, 7 - i as d from range(2, 6) t(i)",
    }
    for number in range(2, 9):
        files[f"models/m{number}.sql"], tables[f"m{number}"] = random_model(chance, tables)
    project.write(files).run()
    names = list(tables)
    rows = [project.query(f"select * from {name} order by all") for name in names]
    applied = 0
    for turn in range(8):
        index = chance.randrange(len(names) if turn % 2 else 3)
        column = chance.choice(
            rename.workspace.known_columns(f"{'model' if index else 'seed'}.shop.{names[index]}").columns
        ).name
        try:
            plan = rename.column(f"{names[index]}.{column}", chance.choice([*NAMES, *[f"new{turn}"] * 7]))
        except TransformError:
            continue
        assert plan.missed == []
        applied += 1
    for index in chance.sample(range(len(names)), 2):
        assert rename.model(names[index], f"renamed{index}").missed == []
        names[index] = f"renamed{index}"
    (project.root / "db.duckdb").unlink()
    project.run()
    assert [project.query(f"select * from {name} order by all") for name in names] == rows
    assert applied
