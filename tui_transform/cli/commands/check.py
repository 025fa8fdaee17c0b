"""`check`: the mistakes that show without a warehouse."""

import json
from typing import Any

import click
from msgspec.structs import asdict

from tui_transform.cli.loading import loaded_workspace, output_flag, print_warning, say
from tui_transform.cli.options import engine_flags, project_options, run_request, selection_flags
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.reports.findings import CheckReport
from tui_transform.engine.core.text.phrases import count


@click.command()
@selection_flags
@output_flag("text is one a line.")
@click.option(
    "--show-unknown", is_flag=True, help="List the models that could not be checked in full, and why."
)
@engine_flags
def check(form: str, show_unknown: bool, **flags: Any) -> None:
    """Find mistakes in Jinja, SQL, columns and YAML. No warehouse is opened. Exits with 1 on an error."""
    request = run_request(Command.LIST, flags)
    with loaded_workspace(project_options(flags), despite_errors=True) as workspace:
        loaded = workspace.loaded
        narrows = ("select", "exclude", "selector", "resource_types", "exclude_resource_types")
        selected = loaded.select(request, print_warning) if any(map(flags.get, narrows)) else None
        report = workspace.check(selected)
    if form == "json":
        click.echo(_as_json(report))
    else:
        _print(report, show_unknown)
    if any(finding.severity == "error" or request.warn_error for finding in report.findings):
        raise click.exceptions.Exit(1)


def _print(report: CheckReport, show_unknown: bool) -> None:
    lines = [" ".join(str(finding).splitlines()) for finding in report.findings]
    if show_unknown:
        lines += [f"{unique_id}: {reason}" for unique_id, reason in sorted(report.unknown.items())]
    if lines:
        say("\n".join(lines))
    errors = sum(finding.severity == "error" for finding in report.findings)
    found = f"{count(errors, 'error')} and {count(len(report.findings) - errors, 'warning')}"
    summary = f"{found} in {count(report.checked, 'model')}."
    if report.unknown:
        summary += f" {len(report.unknown):,} could not be checked in full"
        summary += "." if show_unknown else ": --show-unknown says why."
    click.echo(summary, err=True)


def _as_json(report: CheckReport) -> str:
    findings = [asdict(finding) for finding in report.findings]
    flat = [asdict(fields.pop("location")) | fields for fields in findings]
    return json.dumps({"findings": flat, "checked": report.checked, "unknown": report.unknown})
