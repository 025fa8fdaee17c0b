"""An error, laid out for a pane."""

from tui_transform.engine.core.errors import Problem
from tui_transform.tui.paint.lines import Line, fit
from tui_transform.tui.paint.wrapping import paragraph, wrap


def problem_lines(problem: Problem, width: int) -> list[Line]:
    place = [(" in ", "muted"), (str(problem.location), "underline")] if problem.location else []
    heading = wrap([(str(problem.kind), "error bold"), *place], width - 1)
    excerpt = (problem.excerpt or "").splitlines()
    return [
        *([(" ", ""), *row] for row in heading),
        *paragraph(problem.message.strip(), "", width, margin=1),
        *(fit([(f" {line}", "" if line.startswith(">") else "muted")], width) for line in excerpt),
        *(row for step in problem.trail for row in paragraph(f"through {step}", "muted", width, margin=1)),
        *(paragraph(problem.hint, "secondary", width, margin=1) if problem.hint else []),
    ]
