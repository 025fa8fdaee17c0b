"""The lines of a diff or a review, in colour."""

import os
from collections.abc import Iterable

import click

from tui_transform.cli.flag_kinds import console_settings
from tui_transform.engine.core.reports.diff_report import Line

_COLOURS = {"added": "green", "removed": "red", "changed": "yellow", "note": "cyan"}


def print_report(lines: Iterable[Line]) -> None:
    colour = console_settings().get("use_colors", False if os.environ.get("NO_COLOR") else None)
    for style, text in lines:
        click.secho(text, fg=_COLOURS.get(style), bold=style == "heading" or None, color=colour)
