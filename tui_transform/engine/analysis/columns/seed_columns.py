"""The columns of seeds, and of the sources that a project loads as seeds."""

from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.column_names import distinct_names
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Seed, Source
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.seeds.layout import open_sheet

_BYTES_READ = 2**19  # more than the sample that a seed's layout is told from


def seed_header(runtime: Runtime, seed: Seed) -> list[str | None]:
    path = runtime.manifest.location(seed).path
    delimiter = seed.config.get("delimiter")
    try:
        with runtime.project.files.open_bytes(path) as file:
            text = (file.read(_BYTES_READ) + file.readline()).decode("utf-8-sig")
        sheet = open_sheet(text, path, None if delimiter == "," else delimiter)
    except (OSError, UnicodeDecodeError, TypeError, TransformError):
        return [None]
    cells = [cell.strip().strip('"') for cell in sheet.sample()[sheet.title_rows]]
    return [name if cell else None for cell, name in zip(cells, distinct_names(cells), strict=True)]


def seed_behind(runtime: Runtime, source: Source) -> Seed | None:
    relation = runtime.relation_of(source)
    return None if relation.external else seed_at(runtime, relation)


def seed_at(runtime: Runtime, relation: Relation) -> Seed | None:
    fold = runtime.adapter.fold

    def by_place() -> dict[tuple[str, str, str], Seed]:
        seeds = (node for node in runtime.manifest.nodes.values() if type(node) is Seed)
        return {fold(runtime.relation_of(seed)): seed for seed in seeds}

    seed: Seed | None = runtime.shared("seeds by place", by_place).get(fold(relation))
    return seed
