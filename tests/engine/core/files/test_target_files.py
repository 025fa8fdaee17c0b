from tui_transform.engine.core.files.target_files import TargetFiles
from tui_transform.engine.core.nodes import DataTest, Model


def node(kind, name):
    path = f"{name}.sql"
    return kind(unique_id=name, name=name, package_name="shop", path=path, original_file_path=path, fqn=[])


def test_files_of_tests_wait_only_while_they_come_in_a_rush(tmp_path):
    files = TargetFiles(tmp_path, tmp_path / "target")

    def written_after(*nodes):
        for one in nodes:
            files.add("run", one, "select 1")
        files.keep_up(str)
        return len(list(tmp_path.rglob("*.sql")))

    assert written_after(node(DataTest, "alone")) == 1
    assert written_after(node(Model, "model"), *(node(DataTest, f"t{n}") for n in range(50))) == 2
    assert written_after(node(DataTest, "slow")) == 53
    assert written_after(*(node(DataTest, f"u{n}") for n in range(50))) == 53
    files.flush(str)
    assert written_after() == 103
