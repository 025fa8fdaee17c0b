"""What checking the code has found, without a run. Errors that stop parsing are the catalog's."""

from collections.abc import Collection, Iterable

from tui_transform.engine.core.errors import Problem
from tui_transform.tui.model.catalog import Catalog
from tui_transform.tui.paint.lines import Span

MARK = "▲"


class Mistake(Problem):
    """Found by checking. It keeps no run from starting."""


class Caution(Mistake):
    """Only a warning."""


def ink_of(problem: Problem) -> str:
    return "warning" if isinstance(problem, Caution) else "error"


class Findings:
    def __init__(
        self, problems: Iterable[Problem] = (), catalog: Catalog | None = None, saved: Collection[str] = ()
    ) -> None:
        """Errors come first, and of each kind those in the files that were `saved` last."""

        def order(problem: Problem) -> tuple[bool, bool, str, int]:
            place = problem.location
            path = place.path if place else ""
            return isinstance(problem, Caution), path not in saved, path, (place and place.line) or 0

        self.all = sorted(problems, key=order)
        self.errors = [problem for problem in self.all if not isinstance(problem, Caution)]
        self.warnings = self.all[len(self.errors) :]
        self._by_path: dict[str, list[Problem]] = {}
        self._worst: dict[str, Problem] = {}  # of a node, a file or a folder
        for problem in self.all:
            if problem.location:
                self._by_path.setdefault(problem.location.path, []).append(problem)
            for id in _marked(catalog, problem) if catalog else ():
                self._worst.setdefault(id, problem)
        self.files = [id for id in self._worst if catalog and id in catalog.warned_files]

    def in_file(self, path: str | None) -> list[Problem]:
        return self._by_path.get(path or "", [])

    def of(self, id: str) -> list[Problem]:
        return [problem for problem in self.all if problem.unique_id == id] if id in self._worst else []

    def worst(self, id: str) -> Problem | None:
        return self._worst.get(id)

    def mark(self, id: str) -> list[Span]:
        return [(MARK, ink_of(problem))] if (problem := self._worst.get(id)) else []


def _marked(catalog: Catalog, problem: Problem) -> list[str]:
    owner = catalog.owner(problem)
    ids = list(filter(None, (owner, catalog.tested(owner))))
    resources = filter(None, map(catalog.resource, ids))
    return ids + [folder for resource in resources for folder in catalog.outline.folders_above(resource)]
