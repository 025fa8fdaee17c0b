"""Writing the last SQL files and manifest.json while a checkpoint or a catalog is waited for."""

import threading

from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.run.artifacts.json_files import write_manifest


class ArtifactWriter(threading.Thread):
    def __init__(self, runtime: Runtime, graph: Graph) -> None:
        super().__init__(name="artifacts")
        self._runtime = runtime
        self._graph = graph
        self._failure: Exception | None = None

    def begin(self) -> None:
        """Once nothing more will be compiled. Only the first call counts."""
        if self.ident is None:
            self.start()

    def finish(self) -> None:
        if self.ident is not None:
            self.join()
        if failure := self._runtime.files.failure or self._failure:
            raise failure

    def run(self) -> None:
        runtime = self._runtime
        try:
            runtime.files.flush(runtime.project.secrets.mask)
            if runtime.request.compile:
                write_manifest(runtime, self._graph)
        except Exception as error:
            self._failure = error
