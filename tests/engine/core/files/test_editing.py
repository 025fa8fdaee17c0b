import os
from pathlib import Path

import pytest

from tui_transform.engine.core.edits import FileEdit, TextEdit, diff_lines
from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.files.editing import apply_edits
from tui_transform.engine.core.files.text import read_source


def replacing(root, name, old, new):
    text = read_source(root / name)
    return FileEdit.changing(name, text, [TextEdit(text.index(old), text.index(old) + len(old), new)])


def contents(root):
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in root.rglob("*")}


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("é\nb\nold\n", "é\nb\nx\ny\n"),
        ("\ufeffé\r\nb\r\nold\r\n", "\ufeffé\r\nb\r\nx\r\ny\r\n"),
        ("é\r\nb\nold\rc", "é\r\nb\nx\r\ny\rc"),
        ("old", "x\ny"),
    ],
)
def test_a_file_keeps_its_line_ends_mark_and_mode(tmp_path, stored, expected):
    path = tmp_path / "a.sql"
    path.write_bytes(stored.encode())
    path.chmod(0o750)
    apply_edits(tmp_path, [replacing(tmp_path, "a.sql", "old", "x\ny")])
    assert contents(tmp_path) == {"a.sql": expected.encode()}
    assert path.stat().st_mode & 0o777 == 0o750


def test_files_are_created_moved_and_edited_through_links(tmp_path):
    (tmp_path / "real.sql").write_text("old")
    (tmp_path / "link.sql").symlink_to("real.sql")
    (tmp_path / "a.csv").write_bytes(b"id,n\n1,\xe9\n")
    seed = FileEdit("a.csv", "id,n", (TextEdit(0, 2, "key"),), moved_to="b.csv", is_partial=True)
    new = FileEdit.creating("x/y/new.sql", "select 1\n")
    apply_edits(tmp_path, [replacing(tmp_path, "link.sql", "old", "new"), seed, new])
    assert (tmp_path / "link.sql").is_symlink()
    assert {name: data for name, data in contents(tmp_path).items() if data} == {
        "real.sql": b"new",
        "link.sql": b"new",
        "b.csv": b"key,n\n1,\xe9\n",
        "x/y/new.sql": b"select 1\n",
    }


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        (FileEdit("b.sql", "other", (TextEdit(0, 1, "x"),)), "b.sql has changed since it was read"),
        (FileEdit("gone.sql", "b", (TextEdit(0, 1, "x"),)), "No such file"),
        (FileEdit.creating("b.sql", "x"), "b.sql already exists"),
        (FileEdit("b.sql", "b", moved_to="a.sql"), "a.sql already exists"),
        (FileEdit("b.sql", "b", moved_to="B.sql"), "B.sql already exists"),
        (FileEdit.creating("new/c.sql", "x"), "would be written twice"),
        (FileEdit("link.sql", "a", (TextEdit(0, 1, "y"),)), "would be written twice"),
        (FileEdit.creating("b.sql/c.sql", "x"), "Not a directory"),  # found only after the others are written
    ],
)
def test_one_failure_leaves_every_file_as_it_was(tmp_path, last, reason):
    for name in "aBbm":
        (tmp_path / f"{name}.sql").write_text(name)
    (tmp_path / "link.sql").symlink_to("a.sql")
    before = contents(tmp_path)
    files = [
        replacing(tmp_path, "a.sql", "a", "x"),
        FileEdit.creating("new/c.sql", "c"),
        FileEdit("m.sql", "m", (TextEdit(0, 1, "n"),), moved_to="n.sql"),
    ]
    with pytest.raises(TransformError, match=reason):
        apply_edits(tmp_path, [*files, last])
    assert contents(tmp_path) == before


def test_an_interrupt_is_undone_too(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "a.sql").write_text("a")
    os.utime(tmp_path / "a.sql", (5, 5))
    monkeypatch.setattr(Path, "rename", interrupt)
    with pytest.raises(KeyboardInterrupt):
        apply_edits(tmp_path, [FileEdit("a.sql", "a", (TextEdit(0, 1, "b"),), moved_to="b.sql")])
    assert contents(tmp_path) == {"a.sql": b"a"}
    assert (tmp_path / "a.sql").stat().st_mtime == 5


def test_edits_show_as_a_diff_and_have_places():
    moved = FileEdit("a.sql", "1\n2\n3\n4\n", (TextEdit(6, 7, "four"),), moved_to="b.sql")
    assert list(diff_lines([moved, FileEdit.creating("c.sql", "c\n")])) == [
        *["--- a.sql", "+++ b.sql", "@@ -3,2 +3,2 @@", " 3", "-4", "+four"],
        *["--- /dev/null", "+++ c.sql", "@@ -0,0 +1 @@", "+c"],
    ]
    assert moved.location(moved.edits[0]) == Location("a.sql", 4, 1, 4, 2)
