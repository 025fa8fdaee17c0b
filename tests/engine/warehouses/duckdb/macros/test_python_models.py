import pytest


def python_model(*lines):
    return {"models/m.py": "\n\ndef model(dbt, session):\n" + "".join(f"    {line}\n" for line in lines)}


@pytest.mark.parametrize("conversion", ["", ".df()", ".pl()", ".to_arrow_table()"])
def test_a_relation_or_a_frame_becomes_the_table(project, conversion):
    code = python_model(f"return dbt.ref('up').project('n + 1 as n'){conversion}")
    project.write(code | {"models/up.sql": "select 1 as n"}).run()
    assert project.query("from m") == [(2,)]


def test_the_dbt_object_and_module_paths(project):
    code = python_model(
        "import shop_helpers",
        "dbt.config(materialized='table', meta={'tag': 'x'})",
        "values = [dbt.this.identifier, str(dbt.this), dbt.config.meta_get('tag')]",
        "values += [dbt.is_incremental, shop_helpers.N]",
        "return session.sql('select ?, ?, ?, ?, ?', params=values)",
    )
    project.profile(module_paths=["lib"]).write(code | {"lib/shop_helpers.py": "N = 4"}).run()
    assert project.query("from m") == [("m", '"db"."main"."m"', "x", False, 4)]


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("return 1 / 0", ["m.py:5", "ZeroDivisionError"]),
        ("return session.sql('select nope')", ["m.py:5", 'Binder Error: Referenced column "nope"']),
        ("raise SystemExit(3)", ["m.py:5", "SystemExit"]),
        ("return None", ["must return a DataFrame or a relation"]),
        ("return session.sql(\"select error('late')\")", ["late"]),
    ],
)
def test_a_failure_names_its_line_and_leaves_the_old_table(project, line, says):
    project.write(python_model("return session.sql('select 1')")).run()
    text = project.write(python_model("pass", line)).run(exit_code=1).text
    assert all(phrase in text for phrase in says), text
    assert project.query("from m") == [(1,)]


def test_a_missing_module_says_where_to_install_it(project):
    code = "def model(dbt, session):\n    import not_installed_here\n    return session.sql('select 1')"
    text = project.write({"models/m.py": code}).run(exit_code=1).text
    assert "'not_installed_here'" in text and "Install it where tui-transform" in text


def test_batches_may_stream_from_the_session_into_the_table(project):
    code = python_model(
        "import pyarrow",
        "dbt.config(materialized='incremental')",
        "source = session.sql('from range(300000) t(n)').to_arrow_reader(50000)",
        "firsts = (batch.slice(0, 1) for batch in source)",
        "return pyarrow.RecordBatchReader.from_batches(source.schema, firsts)",
    )
    project.write(code).run()
    project.run()
    assert project.query("select count(*), max(n) from m") == [(12, 250000)]


def test_a_stream_that_fails_halfway_leaves_the_old_table(project):
    project.write(python_model("return session.sql('select 1')")).run()
    code = python_model(
        "import pyarrow",
        "batches = (pyarrow.record_batch({'n': [1 // n]}) for n in (1, 0))",
        "return pyarrow.RecordBatchReader.from_batches(pyarrow.schema({'n': 'int64'}), batches)",
    )
    assert "m.py:5" in project.write(code).run(exit_code=1).text
    assert project.query("from m") == [(1,)]


def test_a_model_may_leave_a_result_half_read_and_use_an_event_loop(project):
    code = python_model(
        "import asyncio, pyarrow",
        "(n,) = session.execute('from range(7, 300000)').fetchone()",
        "n = asyncio.get_event_loop().run_until_complete(asyncio.sleep(0, n))",
        "return pyarrow.table({'n': [n], 'alias': [dbt.config.get('alias', 'unset')], 'name': [__name__]})",
    )
    project.write(code).run()
    assert project.query("from m") == [(7, "unset", "m")]


def test_an_error_that_the_model_catches_is_plain_text(project):
    code = python_model(
        "try: session.sql('select nope')",
        "except Exception as error: return session.sql('select ?', params=[str(error)])",
        "return session.sql('select 1')",
    )
    project.write(code).run()
    assert project.query("from m")[0][0].startswith('Binder Error: Referenced column "nope"')


def test_parsing_and_checking_run_no_python(project):
    trace = project.root / "ran"
    job = f"""{{% do submit_python_job(model, "open('{trace}', 'w')") %}} select 1"""
    project.write({"models/a.sql": job}).cli("check", exit_code=1)
    assert not trace.exists()
