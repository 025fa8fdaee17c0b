"""One edit of each kind to any project. As a script, it times each in a live process and prints JSON."""

import json
import re
import sys
import time
from pathlib import Path
from statistics import median

KINDS = ("model", "YAML", "macro", "new file")


def edited(kind: str, file: Path) -> tuple[Path, str]:
    """A file to write, and a text that it has not had before."""
    mark = f"edit_{time.time_ns()}"
    text = file.read_text()
    if kind == "new file":
        return file.with_name(f"new__{mark}.sql"), f"select * from {{{{ ref('{file.stem}') }}}}\n"
    if kind == "YAML":  # every entry moves down a line, as when a test is added to the first
        return file, f"# {mark}\n{text}"
    if kind == "macro":
        return file, re.sub(r"{%-?\s*endmacro", rf"{{# {mark} #}}\g<0>", text)
    return file, f"{text}\n-- {mark}\n"


def main(root: Path) -> None:
    from tui_transform.engine.core.request import ProjectOptions
    from tui_transform.engine.workspace.workspace import Workspace

    workspace = Workspace(ProjectOptions(project_dir=str(root), profiles_dir=str(root)))
    manifest = workspace.load().manifest
    models = [node for node in manifest.nodes.values() if node.resource_type == "model"]
    called = {key for model in models for key in getattr(model, "depends_on").macros}  # noqa: B009
    model_files = {manifest.location(model).path for model in models}
    choices = {
        "model": model_files,
        "YAML": {
            place.path for key, place in manifest.property_locations.items() if key.startswith("model.")
        },
        "macro": {manifest.location(macro).path for key, macro in manifest.macros.items() if key in called},
        "new file": model_files,
    }
    # The middle one by name, so that none is chosen for being quick.
    files = {kind: sorted(paths)[len(paths) // 2] for kind, paths in choices.items() if paths}
    seconds: dict[str, list[float]] = {kind: [] for kind in files}
    unsaved: dict[Path, str] = {}
    for kind, name in [*files.items()] * 5:
        unsaved.update([edited(kind, root / name)])
        began = time.perf_counter()
        workspace.load([], unsaved)
        seconds[kind].append(time.perf_counter() - began)
    print(json.dumps({kind: [name, median(seconds[kind])] for kind, name in files.items()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
