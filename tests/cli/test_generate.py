def test_from_a_raw_table_to_a_described_model(project):
    project.query("create schema crm; create table crm.leads as select 1 as id")
    project.write({"models/early.sql": "select * from {{ source('crm', 'leads') }}, (select 1) as t (n)"})
    assert "+      - name: leads" in project.cli("generate source crm --dry-run")
    assert not (project.root / "models/staging").exists()
    assert project.cli("generate source crm leads") == "Wrote models/staging/crm/_crm__sources.yml\n"
    (project.root / "models/early.sql").unlink()
    assert project.cli("--target dev generate staging crm") == "Wrote models/staging/crm/stg_crm__leads.sql\n"
    assert project.cli("generate yaml -s staging") == "Wrote models/staging/crm/_crm__models.yml\n"
    assert "lists every column of stg_crm__leads already" in project.cli("generate yaml stg_crm__leads")
    assert "Name the nodes" in project.cli("generate yaml", exit_code=2)


def test_a_node_that_fails_stops_no_other(project):
    project.write({"models/bad.sql": "select * from nowhere", "models/good.sql": "select 1 as id"})
    assert "model bad" in project.cli("generate yaml bad good", exit_code=1)
    assert "name: good" in (project.root / "models/_models.yml").read_text()
