"""Tests, said in plain words: what each asks, how much it lets pass, and what it last found."""

import re
from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from tui_transform.engine.core.events import NodeResult
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import DataTest, Json, UnitTest
from tui_transform.engine.core.plain import listed
from tui_transform.site.facts import spaced

_QUOTED = re.compile(r"""['"]([^'"]+)['"]""")
_ANY_FAILURE = ("!=0", "<>0", ">0", ">=1")


class LastResult(Struct, gc=False):
    status: str
    at: datetime
    failures: int | None


class Check(Struct, omit_defaults=True, gc=False):
    name: str
    kind: str
    meaning: str
    column: str | None = None
    description: str = ""
    only_warns: bool = False
    thresholds: list[str] = []  # the other ways in which it lets bad rows through
    last: LastResult | None = None
    code: str = ""


def last_result(started_at: datetime, result: NodeResult) -> LastResult:
    at = result.timing[-1].completed_at if result.timing else started_at
    return LastResult(result.status.value, at, result.failures)


def check_of(manifest: Manifest, test: DataTest | UnitTest, last: LastResult | None) -> Check:
    if isinstance(test, UnitTest):
        meaning = f"Unit test: {spaced(test.name)}"
        return Check(test.name, "unit", meaning, description=test.description, last=last)
    metadata = test.test_metadata
    meaning = _meaning(metadata.name, metadata.kwargs) if metadata else spaced(test.name).capitalize()
    if condition := test.config.get("where"):
        meaning += f", where {condition}"
    only_warns = str(test.config.get("severity")).lower() == "warn"
    return Check(
        name=test.name,
        kind=metadata.name if metadata else "singular",
        meaning=meaning,
        column=manifest.unquoted(str(test.column_name)) if test.column_name else None,
        description=test.description,
        only_warns=only_warns,
        thresholds=list(_thresholds(test.config, only_warns)),
        last=last,
        code=test.compiled_code or ("" if metadata else test.raw_code),
    )


def _thresholds(config: Json, only_warns: bool) -> Iterator[str]:
    measure = "failures" if config.get("fail_calc") in (None, "count(*)") else config["fail_calc"]
    if not only_warns and _is_threshold(config.get("error_if")):
        yield f"fails only if {measure} {config['error_if']}"
    elif not only_warns and measure != "failures":
        yield f"fails only if {measure} is not 0"
    if _is_threshold(config.get("warn_if")):
        yield f"warns if {measure} {config['warn_if']}"
    if config.get("limit") is not None:
        yield f"counts at most {config['limit']}"


def _is_threshold(condition: object) -> bool:
    return condition is not None and str(condition).replace(" ", "") not in _ANY_FAILURE


def _meaning(kind: str, arguments: Json) -> str:
    match kind:
        case "unique":
            return "No value should appear twice"
        case "not_null":
            return "Should never be null"
        case "accepted_values":
            return f"Should be one of {', '.join(map(str, listed(arguments.get('values'))))}"
        case "relationships":
            parent = ".".join(_QUOTED.findall(str(arguments.get("to")))) or arguments.get("to")
            return f"Every value should be in {parent}.{arguments.get('field')}"
    given = [
        f"{spaced(name)}: {', '.join(map(str, listed(value)))}"
        for name, value in arguments.items()
        if name not in ("model", "column_name")
    ]
    return spaced(kind).capitalize() + (f" ({'; '.join(given)})" if given else "")
