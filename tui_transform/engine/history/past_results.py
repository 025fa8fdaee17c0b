"""Reading a run_results.json, ours or dbt's, for a retry."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from tui_transform.engine.core.errors import ErrorKind, Location, TransformError
from tui_transform.engine.core.events import NodeResult, Status
from tui_transform.engine.core.reports.run_records import Step
from tui_transform.engine.core.request import Append, ProjectOptions, RunRequest

_OPTION_FLAGS = ("profile", "target", "vars", "threads")
_REQUEST_FLAGS = (
    *("select", "exclude", "selector", "state", "defer", "defer_state", "defer_target", "favor_state"),
    *("full_refresh", "reuse", "empty", "event_time_start", "event_time_end"),
    *("store_failures", "fail_fast", "warn_error_options", "macro"),
)


class PastRun(Struct):
    step: Step
    planned: list[str] | None  # None if it ended before it chose its nodes
    results: list[NodeResult]
    invocation_id: str | None
    time: datetime
    appends: dict[str, Append]
    run_id: str | None = None  # in history, if it was read from there


class _Timing(Struct):
    name: str


class _Result(Struct):
    unique_id: str
    status: Status
    timing: list[_Timing] = []
    batch_results: dict[str, Any] | None = None

    @property
    def may_have_appended(self) -> bool:
        """The file does not say whether a model failed before its commit or after it."""
        executed = any(timing.name == "execute" for timing in self.timing)
        return (
            executed
            and self.unique_id.startswith("model.")
            and self.status not in (Status.SUCCESS, Status.REUSED)
        )


class _Metadata(Struct):
    generated_at: datetime
    invocation_id: str | None = None


class _RunResults(Struct):
    metadata: _Metadata
    results: list[_Result]
    args: dict[str, Any]


def read_run_results(folder: Path) -> PastRun | None:
    path = folder / "run_results.json"
    try:
        return _past_run(msgspec.json.decode(path.read_bytes(), type=_RunResults))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, msgspec.DecodeError) as error:
        message = f"The results of the last run cannot be read: {error}"
        raise TransformError(message, ErrorKind.RUNTIME, location=Location(str(path))) from None


def _past_run(file: _RunResults) -> PastRun:
    args = file.args
    written = file.metadata.generated_at
    fields = _given(args, _REQUEST_FLAGS) | {
        "command": args.get("which"),
        "macro_args": args.get("args") or {},
        "inline": args.get("sql") or args.get("inline"),
        "sample": _sample(args.get("sample")),
    }
    return PastRun(
        Step(
            msgspec.convert(_given(args, _OPTION_FLAGS), ProjectOptions), msgspec.convert(fields, RunRequest)
        ),
        [result.unique_id for result in file.results],
        [
            NodeResult(unique_id=result.unique_id, status=result.status, batch_results=result.batch_results)
            for result in file.results
        ],
        file.metadata.invocation_id,
        written if written.tzinfo else written.replace(tzinfo=UTC),
        {result.unique_id: Append() for result in file.results if result.may_have_appended},
    )


def _given(args: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: args[name] for name in names if args.get(name)}


def _sample(window: object) -> object:
    """dbt stores the window that it worked out, as a mapping."""
    return msgspec.json.encode(window).decode() if isinstance(window, dict) else window
