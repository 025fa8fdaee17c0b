"""A rename while it is being planned."""

import json
import re
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from tui_transform.engine.analysis.rename.project_text import ProjectText, Spot, Yaml
from tui_transform.engine.core.edits import FileEdit, TextEdit
from tui_transform.engine.core.errors import Location, refusal
from tui_transform.engine.core.nodes import Model, Node, Snapshot
from tui_transform.engine.core.relation import WORKING_SUFFIXES
from tui_transform.engine.core.reports.renames import Remark, RenamePlan
from tui_transform.engine.run.open_project import OpenProject

# Any other materialization, such as a project's own, may keep rows from one build to the next.
_REBUILT_WHOLE = ("view", "table", "ephemeral", "external", "materialized_view", "dynamic_table")
_MAY_BE_INCREMENTAL = re.compile(
    r"""materialized\s*=[^,\n]*\b(?:if\b[^,\n]*['"]incremental|incremental['"]\s*if\b)"""
)
_READS_ITSELF = re.compile(r"\b(?:from|join)\s+\{\{-?\s*this\s*-?\}\}", re.IGNORECASE)
_HOOK = re.compile(r"\{\{-?\s*config\s*\(.*?\)\s*-?\}\}(?![^\n]*['\"])", re.DOTALL)
_PLAIN = re.compile(r"(?!(?:yes|no|on|off|true|false|null)\Z)[^\W\d]\w*", re.IGNORECASE)


def check_name(name: str) -> None:
    if not re.fullmatch(r"[^\W\d]\w*", name) or name.lower().endswith(WORKING_SUFFIXES):
        raise refusal(f"'{name}' will not do as a name.", "Use letters, digits and underscores.")


def keeps_rows(node: Node) -> bool:
    """Whether its table may hold rows that a build from scratch would not give."""
    if not isinstance(node, Model):
        return isinstance(node, Snapshot)
    # On another target it may be incremental.
    as_written = str(node.unrendered_config.get("materialized"))
    if "incremental" in as_written or _MAY_BE_INCREMENTAL.search(node.raw_code):
        return True
    if node.materialized == "table":
        return bool(_READS_ITSELF.search(_HOOK.sub("", node.raw_code)))
    return node.materialized not in _REBUILT_WHOLE


class Draft:
    def __init__(self, text: ProjectText) -> None:
        if problems := text.manifest.problems:
            message = f"Nothing is renamed while the project has errors, such as: {problems[0].message}"
            raise refusal(message, at=problems[0].location)
        self.text = text
        self.edits: defaultdict[str, dict[TextEdit, None]] = defaultdict(dict)
        self.moves: dict[str, str] = {}
        self.beginnings: dict[str, str] = {}  # of the files that are too large to plan on whole
        self._after = OpenProject(text.open.options)
        self._after.follow(text.open)
        self._missed: dict[Location, str] = {}
        self._notes: dict[Remark, None] = {}

    def put(self, spot: Spot, text: str) -> None:
        if not self.text.is_ours(spot.path):
            package = self.text.files[spot.path].package
            raise refusal(
                f"The package {package} uses it, and packages are not edited.", at=self.text.location(spot)
            )
        self.edits[spot.path][TextEdit(spot.start, spot.end, text)] = None

    def append(self, spot: Spot, text: str) -> None:
        self.put(spot._replace(start=spot.end), text)

    def add_key(self, entry: Yaml, key: str, value: str) -> None:
        """After its name or type. An entry that is only a word is a `type`, as in `entity: primary`."""
        written = value if _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)
        if entry.text:
            self.put(entry.spot, f"{{type: {entry.text}, {key}: {written}}}")
            return
        first, given = next(
            (pair for pair in entry.pairs() if pair[0].text in ("name", "type")), next(entry.pairs())
        )
        source = self.text.read(entry.path)
        if getattr(entry.node, "flow_style", False):
            self.append(given.spot, f", {key}: {written}")
        else:
            indent = " " * (first.spot.start - source.rfind("\n", 0, first.spot.start) - 1)
            end = f"{source}\n".index("\n", given.spot.end - 1)
            self.put(Spot(entry.path, end, end), f"\n{indent}{key}: {written}")

    def take_back(self, spot: Spot) -> None:
        edits = self.edits[spot.path]
        self.edits[spot.path] = {edit: None for edit in edits if (edit.start, edit.end) != spot[1:]}

    def move(self, path: str, target: str) -> None:
        if target.lower() != path.lower() and self.text.project.files.exists(target):
            raise refusal(f"{target} already exists.")
        self.moves[path] = target

    def is_edited(self, spot: Spot) -> bool:
        return any(edit.start < spot.end and spot.start < edit.end for edit in self.edits.get(spot.path, ()))

    def miss(self, place: Spot | Location, message: str) -> None:
        self._missed.setdefault(self.text.location(place) if isinstance(place, Spot) else place, message)

    def is_missed(self, place: Location) -> bool:
        return place in self._missed

    def note(self, node: Node, message: str) -> None:
        self._notes[Remark(Location(self.text.path_of(node)), message)] = None

    def files(self) -> list[FileEdit]:
        files = []
        for path in sorted({*self.moves, *(path for path, edits in self.edits.items() if edits)}):
            is_partial = path in self.beginnings
            before = self.beginnings[path] if is_partial else self.text.read(path)
            file = FileEdit.changing(path, before, self.edits.get(path, ()))
            files.append(replace(file, moved_to=self.moves.get(path), is_partial=is_partial))
        return files

    def applied(self) -> OpenProject:
        """The project as it would be. Each call loads the same one again."""
        unsaved: dict[Path, str | None] = {
            Path(p): text for p, text in self.text.project.files.unsaved.items()
        }
        for file in self.files():
            unsaved[self.text.project.root / file.path] = None
            unsaved[self.text.project.root / file.final_path] = file.after
        self._after.load(unsaved=unsaved)
        return self._after

    def applied_cleanly(self) -> OpenProject:
        for problem in self.applied().manifest.problems:
            raise refusal(f"The project would no longer parse: {problem.message}", at=problem.location)
        return self._after

    def plan(self, summary: str) -> RenamePlan:
        places = sorted(self._missed, key=lambda place: (place.path, place.line or 0, place.column or 0))
        missed = [Remark(place, self._missed[place]) for place in places]
        return RenamePlan(summary, self.files(), missed, list(self._notes))
