"""The criteria that selectors.yml and the steps of jobs.yml select by, and where they stand."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tui_transform.engine.analysis.rename.project_text import ProjectText, Spot, Yaml
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.graph.grammar import parse_criterion

_WORD = re.compile(r"""[^\s,'"=\[\]\\]+""")
_SELECTING_FLAG = re.compile(r"-s|-m|--select|--models?|--exclude")
_BY_NAME = ("fqn", "path", "file")


class Written(NamedTuple):
    method: str
    value: str
    spot: Spot  # of the value


def written_criteria(text: ProjectText) -> Iterator[Written]:
    """Only those that go by the names of nodes or of files."""
    for selector in text.document("selectors.yml").at("selectors").items():
        yield from _in_definition(text, selector.at("definition"))
    for _, job in text.document("jobs.yml").at("jobs").pairs():
        for step in job.at("steps").scalars():
            is_selecting = False
            for word in text.search(_WORD, step.spot):
                if text.text_at(word).startswith("-"):
                    is_selecting = bool(_SELECTING_FLAG.fullmatch(text.text_at(word)))
                elif is_selecting:
                    yield from _criterion(text, word)


def _in_definition(text: ProjectText, definition: Yaml, method: str = "") -> Iterator[Written]:
    for item in definition.items():
        if item.text:
            for word in text.search(_WORD, item.spot):
                yield from _criterion(text, word, method)
        for key, value in item.pairs():
            if key.text in ("union", "intersection", "exclude"):
                yield from _in_definition(text, value)
            elif (named := item.at("method").text if key.text == "value" else key.text) in _BY_NAME:
                yield from _in_definition(text, value, named)


def _criterion(text: ProjectText, word: Spot, method: str = "") -> Iterator[Written]:
    typed = text.text_at(word)
    with suppress(TransformError):
        criterion = parse_criterion(f"{method}:{typed}" if method else typed)
        start = word.start + typed.rindex(criterion.value)
        if criterion.method in _BY_NAME:
            yield Written(
                criterion.method, criterion.value, Spot(word.path, start, start + len(criterion.value))
            )
