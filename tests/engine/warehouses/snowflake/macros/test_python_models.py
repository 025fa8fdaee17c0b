from unittest.mock import MagicMock

import pandas

from tests.warehouses.scripted import refusal

MODEL = """\
def model(dbt, session):
    dbt.config(materialized="table", packages=["numpy==2.0"], meta={"n": 3}, secrets={"key": "db.s.k"})
    seen = dbt.source("raw", "events"), dbt.config.meta_get("n"), dbt.is_incremental, str(dbt.this)
    return dbt.ref("up").note(*seen, dbt.config.get("materialized"))
"""
INPUTS = {"models/up.sql": "select 1", "models/raw.yml": "sources: [{name: raw, tables: [{name: events}]}]"}


def call_handler(statement):
    """Run the procedure's code, as Snowflake would, on a stand-in for Snowpark's session."""
    module, session = {}, MagicMock()
    exec(statement.split("$$")[1], module)
    assert module["main"](session) == "OK"
    return session


def test_a_model_is_one_anonymous_procedure(project, script):
    project.write(INPUTS | {"models/a.py": MODEL}).run("run", "a")
    statement, *after = script.work
    assert all(one.startswith("describe table db.raw.events") for one in after)  # for `check`
    assert statement.startswith("with run_model as procedure () returns string language python")
    assert "packages = ('numpy==2.0', 'snowflake-snowpark-python') secrets = ('key' = db.s.k)" in statement
    session = call_handler(next(one.sql for one in script.requests if "$$" in one.sql))
    assert [call.args for call in session.table.call_args_list] == [("db.raw.events",), ("db.dev.up",)]
    noted = session.table().note
    assert noted.call_args.args[1:] == (3, False, "db.dev.a", "table")
    noted().write.mode("overwrite").save_as_table.assert_called_once_with("db.dev.a", table_type="transient")


def test_an_incremental_stages_a_pandas_frame_and_merges_it(project, script):
    script.holds(A="TABLE")
    script.describes("db.dev.a(__dbt_tmp)?", ID="NUMBER(38,0)")
    code = """
    import pandas
    def model(dbt, session):
        dbt.config(materialized="incremental", unique_key="id")
        return pandas.DataFrame({"ID": [int(dbt.is_incremental)]})
    """
    project.write({"models/a.py": code}).run()
    session = call_handler(script.requests[2].sql)
    assert session.create_dataframe.call_args.args[0].equals(pandas.DataFrame({"ID": [1]}))
    save = session.create_dataframe().write.mode().save_as_table
    save.assert_called_once_with("db.dev.a__dbt_tmp", table_type="temporary")
    assert script.work[-2].startswith("merge into db.dev.a ")


def test_code_that_holds_dollar_quotes_is_still_one_statement(project, script):
    project.write({"models/a.py": "def model(dbt, session):\n    return session.sql('select $$;$$')\n"}).run()
    (statement,) = script.work
    assert "as 'def model(dbt, session): return session.sql(''select $$;$$'')" in statement


def test_a_failure_names_the_models_line(project, script):
    frames = "".join(f'  File "_udf_code.py", line {line}, in f\n' for line in (70, 60, 3))
    script.on("with", refusal(100357, f"Python Interpreter Error:\nTraceback:\n{frames}KeyError: 'n'"))
    run = project.write(INPUTS | {"models/a.py": MODEL}).run("run", "a", exit_code=1)
    assert str(run.results["a"].problem.location) == "models/a.py:3"
