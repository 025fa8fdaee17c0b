from datetime import UTC, datetime

import pytest

TWO_DAYS = {
    "event_time_start": datetime(2024, 1, 1, tzinfo=UTC),
    "event_time_end": datetime(2024, 1, 3, tzinfo=UTC),
}
CONFIG = """materialized='incremental', incremental_strategy='microbatch',
    event_time='sent', begin='2024-01-01', batch_size='day'"""


def build(project, second_sent, *, reads="ref('orders')", event_time="'placed'", exit_code=0):
    """Two orders, placed on the 1st and on the 2nd."""
    orders = f"""
        {{{{ config(materialized='table', event_time={event_time}) }}}}
        select '2024-01-01 09:00'::timestamp as placed, '2024-01-01 10:00'::timestamp as sent
        union all select '2024-01-02 09:00'::timestamp, {second_sent}::timestamp
    """
    parcels = f"{{{{ config({CONFIG}) }}}} select sent from {{{{ {reads} }}}}"
    project.write({"models/orders.sql": orders, "models/parcels.sql": parcels})
    return project.run("run", exit_code=exit_code, **TWO_DAYS).text


def days(project):
    return sorted(sent.day for (sent,) in project.query("select sent from dev.parcels"))


@pytest.mark.parametrize("sent", ["'2024-01-03 08:00'", "'2024-01-01 23:00'", "null"])
def test_a_row_outside_its_batch_stops_that_batch(anywhere, sent):
    build(anywhere, "'2024-01-02 10:00'")
    text = build(anywhere, sent, exit_code=1)
    assert "Batch 2024-01-02" in text and "1 row whose sent is outside the batch" in text
    assert days(anywhere) == [1, 2]


@pytest.mark.parametrize("end", [2, 3], ids=["one batch", "two batches"])
def test_the_batch_that_makes_the_table_is_checked_too(anywhere, end):
    build(anywhere, "'2024-01-02 10:00'")
    late = f"{{{{ config({CONFIG}) }}}} select sent + interval '1 day' as sent from {{{{ ref('orders') }}}}"
    anywhere.write({"models/parcels.sql": late})
    window = TWO_DAYS | {"event_time_end": datetime(2024, 1, end, tzinfo=UTC)}
    assert "Batch 2024-01-01" in anywhere.run("run", exit_code=1, full_refresh=True, **window).text
    assert days(anywhere) == [1, 2]


@pytest.mark.parametrize("whole", [{"event_time": "none"}, {"reads": "ref('orders').render()"}])
def test_a_batch_that_sees_every_row_takes_its_own(anywhere, whole):
    for _ in range(2):
        build(anywhere, "'2024-01-01 23:00'", **whole)
        assert days(anywhere) == [1, 1]


@pytest.mark.parametrize("anywhere", ["postgres"], indirect=True)
def test_a_batch_that_is_merged_takes_no_number_for_another_text_key(anywhere):
    def run(key, exit_code):
        query = f"select {key} as id, timestamp '2024-01-01' as sent"
        anywhere.write({"models/parcels.sql": f"{{{{ config({CONFIG}, unique_key='id') }}}} {query}"})
        return anywhere.run("run", exit_code=exit_code, **TWO_DAYS).text

    run("'007'", 0)
    assert "cast the key" in run(7, 1)
    assert anywhere.query("select id from dev.parcels") == [("007",)]
