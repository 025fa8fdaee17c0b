import json

FILES = {
    "models/orders.sql": "select 1 as amount",
    "models/totals.sql": "select\n    sum(amout) as total\nfrom {{ ref('orders') }}",
    "models/outside.sql": "select anything from elsewhere.t",
    "models/orders.yml": "models:\n  - name: orders\n    columns:\n      - name: gone\n",
}


def test_it_prints_each_finding_and_exits_with_1_on_an_error(project):
    assert project.write(FILES).cli("check", exit_code=1).splitlines() == [
        "models/orders.yml:4:15: warning: There is no column 'gone' in orders.",
        "models/totals.sql:2:9: There is no column 'amout' in orders. Did you mean 'amount'?",
        "1 error and 1 warning in 3 models. 1 could not be checked in full: --show-unknown says why.",
    ]
    assert not (project.root / "db.duckdb").exists()


def test_a_selection_narrows_it_and_a_warning_passes_unless_asked(project):
    output = project.write(FILES).cli("check -s orders outside --show-unknown")
    assert "model.shop.outside: it reads elsewhere.t" in output and "amout" not in output
    project.cli("check -s orders --warn-error", exit_code=1)


def test_json(project):
    report = json.loads(project.write(FILES).cli("check -s totals --output json", exit_code=1))
    assert report["findings"][0] | {"message": ""} == {
        "path": "models/totals.sql",
        "line": 2,
        "column": 9,
        "end_line": 2,
        "end_column": 14,
        "severity": "error",
        "rule": "unknown-column",
        "unique_id": "model.shop.totals",
        "message": "",
        "suggestion": "amount",
    }
    assert (report["checked"], report["unknown"]) == (1, {})
