import pytest

from tui_transform.engine.workspace.workspace import Workspace


class Renamer:
    """Plans and applies renames as a front end does."""

    def __init__(self, project):
        self.project = project

    @property
    def workspace(self):
        workspace = Workspace(self.project.options())
        workspace.load()
        return workspace

    def model(self, *arguments):
        return self._apply("rename_model", arguments)

    def column(self, *arguments):
        return self._apply("rename_named_column", arguments)

    def _apply(self, method, arguments):
        workspace = self.workspace
        plan = getattr(workspace, method)(*arguments)
        workspace.apply_edits(plan.files)
        return plan

    def text(self, name):
        return (self.project.root / name).read_text()

    def missed(self, plan):
        return [f"{remark.location}" for remark in plan.missed]


@pytest.fixture
def rename(project):
    return Renamer(project)
