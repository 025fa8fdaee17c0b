"""`status`: what is stale, and why."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import click

from tui_transform.cli.execution import interruptible
from tui_transform.cli.loading import loaded_workspace, output_flag, print_messages, print_warning, say
from tui_transform.cli.options import (
    project_flags,
    project_options,
    run_request,
    selection_flags,
    state_flag,
    warning_flags,
)
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.nodes import Node
from tui_transform.engine.core.reports.staleness import Cause, Stale, causes
from tui_transform.engine.core.text.phrases import count

_KINDS = ("model", "seed", "snapshot", "test")
_MOST_CAUSES = 15
_MOST_NAMES = 4


@click.command()
@selection_flags
@click.option("--warehouse/--no-warehouse", default=True, help="Also look for changes in the warehouse.")
@click.option("--all", "in_full", is_flag=True, help="List every cause, and name every node.")
@output_flag("json: a line a stale node.")
@click.option("--exit-code", is_flag=True, help="Exit with 1 if anything is stale.")
@state_flag
@warning_flags
@project_flags
def status(warehouse: bool, in_full: bool, form: str, exit_code: bool, **flags: Any) -> None:
    """List the nodes that `build --reuse` may build, by cause. Nothing is built or recorded."""
    request = run_request(Command.BUILD, flags)
    with loaded_workspace(project_options(flags)) as workspace, interruptible() as cancellation:
        loaded = workspace.loaded
        selected = set(loaded.select(request, print_warning))
        surveyed = workspace.stale(warehouse, selected, request, cancellation, print_messages)
    nodes = loaded.manifest.nodes
    stale = [unique_id for unique_id in surveyed if unique_id in selected]
    if form == "json":
        lines = list(_as_json(stale, surveyed, nodes))
    else:
        lines = list(_by_cause(causes(surveyed, selected), nodes, in_full))
        verdict = f"Stale: {_tally(stale)}." if stale else "Nothing is stale."
        lines.append(verdict + " The warehouse was not asked." * (not warehouse))
    if lines:
        say("\n".join(lines))
    raise click.exceptions.Exit(int(exit_code and bool(stale)))


def _as_json(stale: list[str], surveyed: Mapping[str, Stale], nodes: Mapping[str, Node]) -> Iterator[str]:
    for unique_id in stale:
        found = surveyed[unique_id]
        origin = found.behind or unique_id
        fields = {
            "unique_id": unique_id,
            "name": nodes[unique_id].label,
            "resource_type": nodes[unique_id].resource_type,
            "reason": found.reason,
            "cause": {"unique_id": origin, "reason": surveyed.get(origin, found).reason},
        }
        yield json.dumps(fields)


def _by_cause(causes: list[Cause], nodes: Mapping[str, Node], in_full: bool) -> Iterator[str]:
    shown = causes if in_full else causes[:_MOST_CAUSES]
    for cause in shown:
        yield cause.reason
        if in_full:
            yield from (f"  {nodes[unique_id].label}" for unique_id in cause.nodes)
            yield from (f"  downstream: {nodes[unique_id].label}" for unique_id in cause.downstream)
        else:
            yield f"  {_some_names(cause.nodes, nodes)}"
            yield from [f"  downstream: {_tally(cause.downstream)}"] * bool(cause.downstream)
        yield ""
    if left_out := len(causes) - len(shown):
        yield f"--all lists {count(left_out, 'more cause')}."


def _some_names(ids: list[str], nodes: Mapping[str, Node]) -> str:
    """Tests have long names, and are named only if there is nothing else."""
    named = [one for one in ids if not one.startswith("test.")][:_MOST_NAMES] or ids[:1]
    names = ", ".join(nodes[one].label for one in named)
    others = _tally(one for one in ids if one not in named)
    return f"{names}, and also {others}" if others else names


def _tally(ids: Iterable[str]) -> str:
    kinds = Counter(unique_id.partition(".")[0] for unique_id in ids)
    return ", ".join(count(kinds[kind], kind) for kind in _KINDS if kinds[kind])
