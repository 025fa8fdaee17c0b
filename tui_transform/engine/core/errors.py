"""The one error type, and its plain-data form for events and screens."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from tui_transform.engine.core.text.phrases import shortened

_LONGEST_MESSAGE = 50_000  # a warehouse can quote the whole statement


class ErrorKind(StrEnum):
    """The headings that dbt prints, which scripts match on."""

    COMPILATION = "Compilation Error"
    DATABASE = "Database Error"
    PARSING = "Parsing Error"
    RUNTIME = "Runtime Error"


class Location(Struct, frozen=True, omit_defaults=True):
    """A place in a file. The path is relative to the root project's folder where it can be.

    Lines and columns count from 1, and columns in characters. The end is just past the last character.
    """

    path: str
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None

    @property
    def whole_line(self) -> "Location":
        return Location(self.path, self.line)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class Problem(Struct, kw_only=True, omit_defaults=True):
    kind: ErrorKind
    message: str
    location: Location | None = None
    hint: str | None = None
    trail: list[Location] = []  # the macros entered from `location`, outermost first
    excerpt: str | None = None
    unique_id: str | None = None

    def as_error(self) -> "TransformError":
        error = TransformError(self.message, self.kind, location=self.location, hint=self.hint)
        error.trail = list(self.trail)
        return error

    def __str__(self) -> str:
        where = str(self.location or "")
        if self.unique_id:
            kind, *_, name = self.unique_id.split(".", 2)
            node = f"{kind.replace('_', ' ')} {name.partition('.')[0] if kind == 'test' else name}"
            where = f"{node} ({where})" if where else node
        heading = f"{self.kind} in {where}" if where else str(self.kind)
        body = [self.message, self.excerpt, *(f"through {place}" for place in self.trail), self.hint]
        lines = (line for part in body if part for line in part.splitlines())
        return "\n  ".join([heading, *lines])


class TransformError(Exception):
    """Anything that the user can put right. Front ends print it without a traceback."""

    def __init__(
        self,
        message: str,
        kind: ErrorKind = ErrorKind.COMPILATION,
        *,
        location: Location | None = None,
        hint: str | None = None,
        sql: str | None = None,
        offset: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.kind = kind
        self.location = location
        self.hint = hint
        self.sql = sql  # the statement sent
        self.offset = offset  # the character of it that failed
        self.trail: list[Location] = []

    def reached_from(self, caller: Location) -> None:
        """Make `caller` the error's place, keeping the deeper one in the trail."""
        if self.location and str(self.location) not in map(str, [caller, *self.trail]):
            self.trail.insert(0, self.location)
        self.location = caller

    def problem(self, unique_id: str | None = None) -> Problem:
        return Problem(
            kind=self.kind,
            message=shortened(self.message, _LONGEST_MESSAGE),
            location=self.location,
            hint=self.hint,
            trail=self.trail,
            unique_id=unique_id,
        )

    def __str__(self) -> str:
        return str(self.problem())


class Cancelled(TransformError):
    def __init__(self) -> None:
        super().__init__("Cancelled", ErrorKind.RUNTIME)


class OverLimit(TransformError):
    """Input that is refused for its size, and that no fallback should try again."""


class NeedsWarehouse(TransformError):
    """A template asked for a query where none may be sent."""

    def __init__(self) -> None:
        super().__init__("This node queries the warehouse while it compiles.")


def refusal(message: str, hint: str | None = None, *, at: Location | None = None) -> TransformError:
    """For a request that cannot be carried out."""
    return TransformError(message, ErrorKind.RUNTIME, location=at, hint=hint)


def from_os_error(error: OSError) -> TransformError:
    parts = [error.filename2 or error.filename, error.strerror]  # of a rename, the name that the user knows
    return TransformError(": ".join(str(part) for part in parts if part) or str(error), ErrorKind.RUNTIME)


def closest(word: str, candidates: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word, list(candidates), 1, cutoff)), None)


def did_you_mean(word: str, candidates: Iterable[str]) -> str | None:
    from rapidfuzz import fuzz, process

    # difflib is slow over the names of a large project, so it sees only the nearest.
    nearest = process.extract(word, sorted(set(candidates), reverse=True), scorer=fuzz.ratio, limit=5)
    match = closest(word, (name for name, _, _ in nearest))
    return match and f"Did you mean '{match}'?"
