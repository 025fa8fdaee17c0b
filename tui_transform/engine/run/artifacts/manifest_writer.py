"""Writing manifest.json while the warehouse is waited for, as it is for a checkpoint or a catalog."""

import threading

from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.run.artifacts.json_files import write_manifest


class ManifestWriter(threading.Thread):
    def __init__(self, runtime: Runtime, graph: Graph) -> None:
        super().__init__(name="manifest")
        self._runtime = runtime
        self._graph = graph
        self._failure: Exception | None = None

    def begin(self) -> None:
        """Once nothing more will be compiled. Only the first call counts."""
        if self.ident is None and self._runtime.request.compile:
            self.start()

    def finish(self) -> None:
        if self.ident is not None:
            self.join()
        if self._failure:
            raise self._failure

    def run(self) -> None:
        try:
            write_manifest(self._runtime, self._graph)
        except Exception as error:
            self._failure = error
