"""Nodes that are files: models, seeds, snapshots, functions, analyses, singular tests and run hooks."""

from collections.abc import Iterator
from hashlib import sha256

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.nodes import (
    Analysis,
    Checksum,
    DataTest,
    Function,
    Json,
    Model,
    Operation,
    Seed,
    Snapshot,
)
from tui_transform.engine.core.plain import listed
from tui_transform.engine.project.discovery import SourceFile
from tui_transform.engine.project.package import PROJECT_FILE, Package
from tui_transform.engine.project.project import Project
from tui_transform.engine.seeds.checksum import seed_checksum
from tui_transform.engine.templating.tags import blocks, place_at

_FileNode = Model | Function | Analysis | DataTest
# A node that is not yet rendered or configured, and where its code starts.
Drafted = _FileNode | Seed | Snapshot | Operation
Draft = tuple[Drafted, Location]

_CLASSES: dict[str, type[_FileNode]] = {
    "model": Model,
    "analysis": Analysis,
    "test": DataTest,
    "function": Function,
}
_LANGUAGES = {"py": "python", "js": "javascript"}


def checksum(code: str) -> Checksum:
    """As in dbt, a change of spacing alone does not change it."""
    return Checksum("sha256", sha256(" ".join(code.split()).encode()).hexdigest())


def code_of(text: str, file: SourceFile) -> tuple[Json, Location]:
    """The fields that hold a file's code, which dbt strips, and where that code starts."""
    code = text.strip()
    start = place_at(text, len(text) - len(text.lstrip()) if code else 0, Location(file.shown, 1, 1))
    return {"raw_code": code, "checksum": checksum(code)}, start


def _identity(kind: str, name: str, file: SourceFile, *folders: str) -> Json:
    return file.identity(kind, name) | {"fqn": [file.package, *folders, name]}


def draft_file(file: SourceFile, text: str, flags: Json) -> Draft:
    fields, start = code_of(text, file)
    if file.kind == "analysis" and not flags.get("require_corrected_analysis_fqns"):
        fields |= _identity(file.kind, file.stem, file, "analysis", *file.folders)
        fields["path"] = f"analysis/{file.relative}"
    else:
        fields |= _identity(file.kind, file.stem, file, *file.folders)
    fields["language"] = _LANGUAGES.get(file.relative.rpartition(".")[2].lower(), "sql")
    return _CLASSES[file.kind](**fields), start


def draft_seed(file: SourceFile, project: Project) -> Draft:
    digest = seed_checksum(project.files, file.shown)
    identity = _identity("seed", file.stem, file, *file.folders)
    root = project.packages[file.package].root
    return Seed(**identity, checksum=digest, root_path=str(root)), Location(file.shown, 1)


def draft_snapshots(file: SourceFile, text: str) -> Iterator[Draft]:
    for block in blocks(text, file.shown, ("snapshot",)):
        identity = _identity("snapshot", block.name, file, *file.folders, file.stem)
        node = Snapshot(**identity, raw_code=block.body, checksum=checksum(text))
        yield node, place_at(block.source, len(block.opening), block.start)


def draft_hooks(package: Package) -> Iterator[Draft]:
    for moment in ("on-run-start", "on-run-end"):
        for index, hook in enumerate(listed(package.settings.get(moment))):
            name = f"{package.name}-{moment}-{index}"
            sql = str(hook.get("sql", "") if isinstance(hook, dict) else hook)
            node = Operation(
                unique_id=f"operation.{package.name}.{name}",
                name=name,
                package_name=package.name,
                path=f"hooks/{name}.sql",
                original_file_path=f"./{PROJECT_FILE}",
                fqn=[package.name, "hooks", name],
                raw_code=sql,
                checksum=checksum(sql),
                tags=[moment],
                index=index,
            )
            yield node, package.location(key=moment)
