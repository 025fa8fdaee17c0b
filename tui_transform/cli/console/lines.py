"""A run as plain lines: one for each node as it ends, and its failures last."""

import json
import os
import sys
from collections import Counter
from datetime import datetime
from typing import Any, NamedTuple

import click
from msgspec.structs import replace

from tui_transform.cli.console.tables import table
from tui_transform.engine.core.commands import Command, Trait
from tui_transform.engine.core.common_causes import merged_problems
from tui_transform.engine.core.events import (
    Event,
    Message,
    NodeFinished,
    NodeResult,
    PlannedNode,
    RunFinished,
    RunStarted,
    SqlSent,
    Status,
)
from tui_transform.engine.core.text.phrases import count, local_time, seconds
from tui_transform.engine.core.text.terminal import printable

_LEVELS = {"debug": 0, "info": 1, "warn": 2, "error": 3, "none": 4, "print": 5}
_TALLIES = {
    "PASS": (Status.SUCCESS, Status.PASS),
    "WARN": (Status.WARN,),
    "ERROR": (Status.ERROR, Status.FAIL, Status.RUNTIME_ERROR, Status.PARTIAL_SUCCESS),
    "SKIP": (Status.SKIPPED,),
    "NO-OP": (Status.NO_OP,),
    "REUSED": (Status.REUSED,),
}
_WORDS = {
    Status.SUCCESS: "OK",
    Status.SKIPPED: "SKIP",
    Status.PARTIAL_SUCCESS: "PARTIAL",
    Status.RUNTIME_ERROR: "ERROR",
}


class Settings(NamedTuple):
    level: str = "info"
    colours: bool = False
    show_prints: bool = True
    output_as_json: bool = False


class LineConsole:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.plan: dict[str, PlannedNode] = {}
        self.results: list[NodeResult] = []
        self.command: Command | None = None
        self._clock = datetime.now()  # from the events, since a past run may be replayed

    def __call__(self, event: Event) -> None:
        match event:
            case NodeFinished(result):
                self.results.append(result)
                self.node_finished(result)
            case SqlSent() if self.settings.level == "debug":
                self.say("debug", f"On {event.unique_id or 'master'}: {event.sql}", event)
            case Message() if event.level != "print" or self.settings.show_prints:
                prefix = self.paint("Warning: ", "yellow") if event.level == "warn" else ""
                self.say(event.level, event.text, event, prefix)
            case RunStarted():
                self.command = event.command
                self.results = []
                self._clock = event.started_at
                self.plan = {node.unique_id: node for node in event.nodes}
                self.run_started(event)
            case RunFinished():
                self.run_finished(event)

    @property
    def reports_progress(self) -> bool:
        """A command that prints an answer has no progress lines, and its messages go to stderr."""
        return self.command is not None and not self.command.has(Trait.READ_ONLY)

    @property
    def _time(self) -> str:
        return local_time(int(self._clock.timestamp()))

    def close(self) -> None:
        pass

    def write(self, level: str, line: str, event: Event) -> None:
        stream = sys.stdout if level == "print" or self.reports_progress else sys.stderr
        try:
            stream.write(line + "\n")
            stream.flush()
        except OSError:  # `build | head` must not stop the build half way
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

    def say(self, level: str, text: str, event: Event, prefix: str = "") -> None:
        if _LEVELS[level] >= _LEVELS[self.settings.level]:
            self.write(level, prefix + printable(text), event)

    def paint(self, text: str, colour: str) -> str:
        return click.style(text, fg=colour) if self.settings.colours else text

    def label(self, unique_id: str) -> str:
        return self.plan[unique_id].label if unique_id in self.plan else unique_id

    def run_started(self, event: RunStarted) -> None:
        if self.reports_progress and event.nodes:
            kinds = Counter(node.kind.replace("_", " ") for node in event.nodes)
            listing = ", ".join(count(number, kind) for kind, number in kinds.most_common())
            where = f"target '{event.target}', threads: {event.threads}"
            self.say("info", f"{self.command}: {listing} ({where})", event)

    def node_finished(self, result: NodeResult) -> None:
        if result.timing:
            self._clock = result.timing[-1].completed_at
        if self.reports_progress:
            self._show_progress(result)
        if result.output:
            self._show_output(result)

    def run_finished(self, event: RunFinished) -> None:
        causes = merged_problems(result.problem for result in self.results if result.problem)
        untold = {problem.unique_id: problem for problem in causes}
        for result in sorted(self.results, key=lambda result: result.status is not Status.WARN):
            if result.problem and result.problem.unique_id in untold:
                self._explain(replace(result, problem=untold.pop(result.problem.unique_id)))
            elif result.status is Status.WARN or (result.status.is_failure and not result.problem):
                self._explain(result)
        for problem in event.problems:
            self._say_headed("error", str(problem), event)
        if event.cancelled:
            self.say("error", "Cancelled.", event, "\n")
        self._sum_up(event)

    def tallies(self) -> dict[str, int]:
        counts = Counter(result.status for result in self.results)
        groups = {name: sum(counts[status] for status in group) for name, group in _TALLIES.items()}
        return groups | {"TOTAL": len(self.results)}

    def _show_progress(self, result: NodeResult) -> None:
        total = str(len(self.plan))
        counter = f"{self._time}  {len(self.results):>{len(total)}} of {total} "
        word = self.paint(f"{status_word(result):<6} ", status_colour(result.status))
        kind = self.plan[result.unique_id].kind if result.unique_id in self.plan else ""
        text = f"{kind} {self.label(result.unique_id)}  [{_detail(result)}]"
        if result.reason:
            text += f"  {result.reason}"
        self.say("info", text, NodeFinished(result), counter + word)

    def _sum_up(self, event: RunFinished) -> None:
        has_spoken = event.exit_code or any(result.output for result in self.results)
        if self.command in (Command.PARSE, Command.COMPILE, Command.GENERATE) and not has_spoken:
            did = (
                "Parsed the project"
                if self.command is Command.PARSE
                else f"Compiled {count(len(self.results), 'node')}"
            )
            self.say("info", f"{did} in {seconds(event.elapsed)}.", event)
        elif self.results and self.reports_progress:
            tallies = " ".join(f"{name}={number}" for name, number in self.tallies().items())
            self.say("info", f"Done. {tallies} in {seconds(event.elapsed)}", event, "\n")

    def _explain(self, result: NodeResult) -> None:
        warned = result.status is Status.WARN
        kind = result.unique_id.partition(".")[0].replace("_", " ")
        heading = f"Failure in {kind}"
        if warned:  # Cosmos finds warnings by these words, after a time
            words = "WARN freshness of" if kind == "source" else f"Warning in {kind}"
            heading = f"{self._time}  {words}"
        heading += f" {self.label(result.unique_id)}"
        place = f" ({result.location})" if result.location else ""
        text = str(result.problem or "\n  ".join([heading + place, *(result.message or "").splitlines()]))
        self._say_headed("warn" if warned else "error", text, NodeFinished(result))

    def _say_headed(self, level: str, text: str, event: Event) -> None:
        heading, line_end, body = printable(text).partition("\n")
        colour = "yellow" if level == "warn" else "red"
        self.say(level, line_end + body, event, "\n" + self.paint(heading, colour))

    def _show_output(self, result: NodeResult) -> None:
        output = result.output or {}
        label = self.label(result.unique_id)
        event = NodeFinished(result)
        is_compiled = "sql" in output
        if self.settings.output_as_json:
            answer = {"compiled": output["sql"]} if is_compiled else {"show": records(output)}
            is_inline = result.unique_id.startswith("sql_operation.")
            self.say("print", json.dumps(({} if is_inline else {"node": label}) | answer, indent=2), event)
        else:
            self.say("info", f"{'Compiled' if is_compiled else 'Previewing'} node '{label}':", event)
            text = output["sql"].strip("\n") if is_compiled else table(output["columns"], output["rows"])
            self.say("print", text, event)


def records(output: dict[str, Any]) -> list[dict[str, Any]]:
    return [dict(zip(output["columns"], row, strict=True)) for row in output["rows"]]


def _detail(result: NodeResult) -> str:
    if result.status is Status.SKIPPED:
        return (result.message or "").partition(": ")[0]
    took = seconds(result.execution_time)
    if result.failures and not result.problem:
        return f"{result.failures} failing, {took}"
    is_count = result.adapter_response.get("rows_affected") is not None
    is_news = is_count or (result.message or "").startswith("UNCHANGED")
    return f"{result.message}, {took}" if is_news and result.status is Status.SUCCESS else took


def status_word(result: NodeResult) -> str:
    return "CANCEL" if result.cancelled else _WORDS.get(result.status) or result.status.upper()


def status_colour(status: Status) -> str:
    if status.is_failure:
        return "red"
    return "yellow" if status in (Status.WARN, Status.SKIPPED) else "green"
