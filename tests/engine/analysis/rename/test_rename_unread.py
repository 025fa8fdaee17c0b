"""Uses of a name that are easy to overlook."""

import pytest

from tui_transform.engine.core.errors import TransformError

A = {"models/a.sql": "select 1 as id, 5 as amount, 'x' as kind"}
FROM_A = "from {{ ref('a') }}"
ON_PROD = "{% if target.name == 'prod' %}"
HOOK = "delete from {{ this }} where id in (select amount " + FROM_A + ")"
UNREAD = {
    "macros/m.sql:1:39": {
        "macros/m.sql": "{% macro m() %}{{ run_query('select 1+amount from ' ~ ref('a')) }}{% endmacro %}"
    },
    "macros/m.sql:1:52": {
        "macros/m.sql": "{% macro m() %}" + ON_PROD + "where amount > 0{% endif %}{% endmacro %}",
        "models/b.sql": "select id " + FROM_A + " {{ m() }}",
    },
    "models/b.sql:1:8": {"models/b.sql": "select amount " + ON_PROD + FROM_A + "{% endif %}"},
    "analyses/b.sql:1:8": {"analyses/b.sql": "select amount from main.a"},
    "models/b.sql": {
        "models/b.sql": "select id " + FROM_A,
        "models/b.yml": f'models: [{{name: b, config: {{post_hook: "{HOOK}"}}}}]',
    },
    "models/c.sql": {"models/c.sql": "select sum(amount) " + FROM_A},
    "models/a.yml:1": {
        "dbt_project.yml": "name: shop\nprofile: shop\ndata_tests: {+where: amount > 0}",
        "models/a.yml": "models: [{name: a, columns: [{name: id, data_tests: [unique]}]}]",
    },
}


def places(plan):
    return [str(remark).partition(": ")[0] for remark in plan.missed]


@pytest.mark.parametrize("place", UNREAD)
def test_what_this_target_does_not_compile_is_listed(project, rename, place):
    project.write(A | UNREAD[place])
    assert places(rename.column("a.amount", "total")) == [place]


def test_a_var_that_a_ref_may_take_is_listed(project, rename):
    model = ON_PROD + "{{ ref(var('x')) }} {{ ref(var('y', 'a')) }}{% endif %} select 1"
    project.write(A | {"models/b.sql": model}).configure({"vars": {"x": "a"}})
    assert places(rename.model("a", "c")) == ["dbt_project.yml:4:6", "models/b.sql:1:68"]


@pytest.mark.parametrize(
    "sql",
    [
        "select struct_pack(amount, id) as s " + FROM_A,
        "select * from (pivot {{ ref('a') }} on kind using sum(amount), max(amount))",
    ],
)
def test_a_name_that_would_change_the_data_is_refused(project, rename, sql):
    project.write(A | {"models/b.sql": sql})
    with pytest.raises(TransformError, match="takes its name from this amount"):
        rename.column("a.amount", "total")


@pytest.mark.also_on_postgres
def test_brackets_and_casts_that_keep_the_name_pass_it_on(project, rename):
    item = "amount::text" if hasattr(project, "output") else "distinct(amount)"
    files = {"models/b.sql": f"select {item} {FROM_A}", "models/c.sql": "select amount from {{ ref('b') }}"}
    project.write(A | files)
    with pytest.raises(TransformError, match="has no alias"):
        rename.column("b.amount", "total")
    assert not rename.column("a.amount", "total").missed
    project.run()
    assert str(project.query("select total from c")[0][0]) == "5"
