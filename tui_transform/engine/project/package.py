"""One dbt_project.yml: the root project's, or an installed package's."""

from pathlib import Path
from typing import Any, get_args

from msgspec import Struct

from tui_transform import DBT_VERSION
from tui_transform.engine.core.errors import ErrorKind, Location, TransformError, closest
from tui_transform.engine.core.files.yaml_files import line_of, span_of
from tui_transform.engine.core.plain import listed
from tui_transform.engine.core.request import IndirectSelection
from tui_transform.engine.project.settings import HOOK_KEYS, render_settings
from tui_transform.engine.templating.scope import Scope

PROJECT_FILE = "dbt_project.yml"

_RENDERED_LATER = HOOK_KEYS | {"on-run-start", "on-run-end", "vars", "+vars", "query-comment"}
SOURCE_PATHS = {
    "model-paths": "models",
    "macro-paths": "macros",
    "seed-paths": "seeds",
    "test-paths": "tests",
    "analysis-paths": "analyses",
    "snapshot-paths": "snapshots",
    "function-paths": "functions",
}
FORMER_NAMES = {"model-paths": "source-paths", "seed-paths": "data-paths"}
_MAPPINGS = (
    "vars quoting flags models seeds snapshots analyses sources tests data_tests unit_tests exposures "
    "metrics semantic-models saved-queries functions"
)
_LISTS = (*SOURCE_PATHS, *FORMER_NAMES.values(), "docs-paths", "clean-targets", "dispatch")
_OTHER_KEYS = (
    "name version config-version profile target-path log-path packages-install-path asset-paths osi-paths "
    "on-run-start on-run-end require-dbt-version query-comment restrict-access dbt-cloud functions"
)
_SHAPES: dict[str, type] = dict.fromkeys(_MAPPINGS.split(), dict) | dict.fromkeys(_LISTS, list)
PROJECT_KEYS = frozenset({*_SHAPES, *_OTHER_KEYS.split()})


class Package(Struct, frozen=True):
    name: str
    root: Path
    folder: str  # the prefix of its files in messages: "" or like "dbt_packages/utils/"
    settings: dict[str, Any]
    unrendered: dict[str, Any]

    def paths(self, key: str) -> list[str]:
        given = self.settings.get(key, self.settings.get(FORMER_NAMES.get(key, key)))
        return [SOURCE_PATHS[key]] if given is None else [str(path) for path in given]

    def location(self, container: object = None, key: str | None = None) -> Location:
        return Location(
            self.folder + PROJECT_FILE, line_of(self.settings if container is None else container, key)
        )

    def error(self, message: str, key: str, hint: str | None = None) -> TransformError:
        place = span_of(self.folder + PROJECT_FILE, self.settings, key)
        return TransformError(message, ErrorKind.RUNTIME, location=place, hint=hint)


def render_package(root: Path, folder: str, unrendered: dict[str, Any], scope: Scope) -> Package:
    settings = render_settings(unrendered, scope, Location(folder + PROJECT_FILE), _RENDERED_LATER)
    package = Package(str(settings.get("name") or ""), root, folder, settings, unrendered)
    if not (isinstance(settings.get("name"), str) and package.name.isidentifier()):
        raise package.error("The project needs a `name` made of letters, digits and underscores.", "name")
    for key, shape in _SHAPES.items():
        if settings.get(key) is not None and not isinstance(settings[key], shape):
            raise package.error(f"`{key}` must be a {'list' if shape is list else 'mapping'}.", key)
    _check_keys(package)
    if not all(map(_is_dispatch_entry, settings.get("dispatch") or ())):
        raise package.error("Each entry needs a `macro_namespace` and a `search_order` of names.", "dispatch")
    flags = settings.get("flags") or {}
    if not isinstance(flags.get("warn_error_options") or {}, dict):
        raise package.error("`warn_error_options` must be a mapping.", "flags")
    if flags.get("indirect_selection") not in (None, *(modes := get_args(IndirectSelection))):
        raise package.error(f"`indirect_selection` must be one of {', '.join(modes)}.", "flags")
    return package


def _check_keys(package: Package) -> None:
    """A misspelled or shadowed key would lose its hooks, paths or configs without a word."""
    settings = package.settings
    for key in settings.keys() - PROJECT_KEYS:
        if meant := closest(str(key), PROJECT_KEYS, cutoff=0.8):
            raise package.error(f"`{key}` is not a setting of a project.", key, f"Did you mean '{meant}'?")
    if settings.get("tests") and settings.get("data_tests"):
        raise package.error("Use either `tests` or `data_tests`, not both.", "tests")


def _is_dispatch_entry(entry: object) -> bool:
    if not isinstance(entry, dict) or "search_order" not in entry:
        return False
    return all(
        isinstance(name, str) for name in (entry.get("macro_namespace"), *listed(entry["search_order"]))
    )


def check_required_version(package: Package) -> None:
    required = listed(package.settings.get("require-dbt-version"))
    if not required:
        return
    from tui_transform.engine.core.versions import satisfies

    ranges = [part.strip() for text in required for part in str(text).split(",")]
    try:
        satisfied = satisfies(DBT_VERSION, ranges)
    except TransformError as error:
        raise package.error(error.message, "require-dbt-version") from None
    if not satisfied:
        raise package.error(
            f"'{package.name}' requires dbt {', '.join(ranges)}, and this stands in for dbt {DBT_VERSION}.",
            "require-dbt-version",
            hint="Pass --no-version-check to run it anyway.",
        )
