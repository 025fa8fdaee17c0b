"""Rendering a template, piece by piece."""

from typing import Any

from msgspec import Struct

from tui_transform.engine.core.errors import Location, OverLimit, TransformError
from tui_transform.engine.templating.meter import METER
from tui_transform.engine.templating.pieces import Capture, Choice, Piece, Unit, cut
from tui_transform.engine.templating.pieces import Text as Text
from tui_transform.engine.templating.programs import located_program
from tui_transform.engine.templating.sandbox import MacroReturn, ScopeContext, Unconverted, new_context
from tui_transform.engine.templating.scope import Scope, current_scope
from tui_transform.engine.templating.size_limits import as_text, check_nesting, check_output, joined
from tui_transform.engine.templating.tags import place_at

_CHANGEABLE = (list, dict, set)  # written out at once, since the template may go on to change them


def has_jinja(text: str) -> bool:
    return "{" in text and ("{{" in text or "{%" in text or "{#" in text)


def render(source: str, scope: Scope, start: Location) -> str:
    return "".join(map(str, render_chunks(source, scope, start))) if has_jinja(source) else source


def render_value(source: str, scope: Scope, start: Location) -> Any:
    """Render a YAML value: a lone expression keeps its type."""
    if not has_jinja(source):
        return source
    wanted = scope.wants_value
    scope.wants_value = True
    try:
        chunks = [chunk for chunk in render_chunks(source, scope, start) if type(chunk) is not Text or chunk]
    finally:
        scope.wants_value = wanted
    if len(chunks) == 1 and type(chunks[0]) is not Text:
        if isinstance(value := chunks[0], Unconverted):
            raise TransformError(f"'{value}' cannot be read as a {value.wanted}.", location=start)
        check_nesting(value)
        return value
    return "".join(map(str, chunks))


def render_chunks(source: str, scope: Scope, start: Location) -> list[Any]:
    """The template's output in order: a `Text` for its own text, and the value of each expression."""
    try:
        pieces = cut(source)
    except OverLimit as error:
        error.location = start
        raise
    except TransformError:
        # Jinja explains a syntax error best when it sees the whole template.
        pieces = [Unit(located_program(source, source, start), (), 0, len(source))]
    chunks: list[Any] = []
    token = current_scope.set(scope)
    if not (depth := METER.depth):
        METER.start()
    METER.depth = depth + 1
    try:
        _Rendering(source, start, new_context()).run(pieces, chunks, () if scope.wants_value else _CHANGEABLE)
    except MacroReturn as returned:
        return [returned.value]
    finally:
        METER.depth = depth
        current_scope.reset(token)
    try:
        check_output(chunks)
    except TransformError as error:
        error.location = start
        raise
    return chunks


class _Rendering(Struct):
    source: str
    start: Location
    context: ScopeContext

    def run(self, pieces: list[Piece], chunks: list[Any], as_texts: tuple[type, ...]) -> None:
        for piece in pieces:
            if type(piece) is Text:
                chunks.append(piece)
            elif type(piece) is Unit:
                self._run_unit(piece, chunks, as_texts)
            elif type(piece) is Choice:
                for condition, body in piece.branches:
                    if condition is None or self._run_unit(condition, [], ()):
                        self.run(body, chunks, as_texts)
                        break
            elif type(piece) is Capture:
                captured: list[str] = []
                self.run(piece.body, captured, (object,))
                try:
                    self.context.vars[piece.name] = joined(captured)
                except OverLimit as error:
                    error.location = place_at(self.source, piece.start, self.start)
                    raise

    def _run_unit(self, unit: Unit, chunks: list[Any], as_texts: tuple[type, ...]) -> list[Any]:
        context = self.context
        context.lifted = unit.lifted
        context.blocks = unit.program.blocks
        try:
            for chunk in unit.program.run(context):
                chunks.append(as_text(chunk) if isinstance(chunk, as_texts) else chunk)
        except MacroReturn:
            raise
        except Exception as error:  # the user's code can raise anything
            code = self.source[unit.start : unit.end]
            raise unit.program.explain(error, code, place_at(self.source, unit.start, self.start)) from None
        return chunks
