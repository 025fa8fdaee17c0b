"""Asking the engine as the server for agents does, but in this process."""

import pytest
from msgspec.structs import replace

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.events import ignore
from tui_transform.engine.core.reports.queries import AdHoc
from tui_transform.engine.workspace.workspace import Workspace

CANARY = "canary4711"


class Agent:
    def __init__(self, project, trusts_warehouse=False):
        unconfined = Workspace(project.options())
        unconfined.load()
        confinement = unconfined.confinement(trusts_warehouse)
        self.workspace = Workspace(replace(project.options(), confinement=confinement))

    def ask(self, query):
        self.workspace.load()
        try:
            return self.workspace.query(query, Cancellation(), ignore).rows
        finally:
            self.workspace.release()

    def rows(self, sql):
        return self.ask(AdHoc(sql))

    def refusal(self, sql):
        with pytest.raises(TransformError) as caught:
            self.rows(sql)
        assert CANARY not in str(caught.value)
        return str(caught.value)
