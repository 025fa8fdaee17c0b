"""The values that must reach no output, log, artifact, cache or history."""

import json
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from enum import Enum
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from tui_transform.engine.core.edits import FileEdit
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.secret_names import (
    MASK,
    is_address,
    is_credential,
    is_secret_var,
    secrets_inside,
)

_SHORT = 3  # up to this length, a secret is masked only where it stands alone
_PIECE = 6  # the shortest part of a secret that an error may not quote
_UNMISTAKABLE = 8
_SWITCHES = frozenset({"true", "false", "yes", "no", "on", "off", "none", "null"})
_READS = re.compile(r"""var\(\s*["']([^"']+)""")
_NAME = re.compile(r"[A-Za-z]\w*")
_WORD = re.compile(r"[\W_]?[A-Za-z]{,11}[\W_]?")

# Fields that the engine fills from file names and its own words. A secret is in one only by chance,
# and what reads events and artifacts depends on them.
_OURS = frozenset(
    """unique_id id fqn package_name project_name project_id path original_file_path patch_path build_path
    compiled_path root_path depends_on parent_map child_map group_map attached_node file_key_name refs
    resource_type materialized language access severity kind level status command which target thread_id
    invocation_id dbt_schema_version dbt_version adapter_type generated_at invocation_started_at timing
    checksum batch_results source_name""".split()  # noqa: SIM905
)
# Fields that hold the user's own data, in which keys and numbers can be secrets too.
_THEIRS = frozenset({"meta", "vars", "args", "macro_args", "kwargs", "env", "rows"})
_CONFIGS = frozenset({"config", "unrendered_config"})
_OURS_IN_CONFIG = frozenset({"materialized", "language", "access", "severity"})  # any other key may be theirs
_BY_NAME = frozenset({"columns", "column_types", "grants", "changed_cells"})
_ERRORS = frozenset({"message", "hint", "excerpt"})

Value = TypeVar("Value")


def secret_vars(variables: object) -> Iterator[str]:
    """Among values from outside the project's files: those with a secret's name, and logins in URLs."""
    for names, value in _leaves(variables):
        text = str(value)
        if any(map(is_secret_var, names)):
            yield from [] if text.lower() in _SWITCHES else [text]
        elif is_address(text):
            yield from secrets_inside(text)


def unmistakable_secrets(variables: Mapping[str, str]) -> Iterator[str]:
    """For variables that no template has read, whose plain words are likelier to appear by chance."""
    return (value for value in secret_vars(variables) if len(value) >= _UNMISTAKABLE and not value.isalpha())


def passed_into_secrets(variables: object) -> Iterator[str]:
    """The variables and vars that a project's secret vars are made from. Their own text is no secret."""
    for names, value in _leaves(variables):
        if (read := _READS.findall(str(value))) and any(map(is_secret_var, names)):
            yield from read


def credentials(output: Mapping[str, Any]) -> Iterator[str]:
    for names, value in _leaves(output):
        yield from [str(value)] if any(map(is_credential, names)) else secrets_inside(str(value))


def _leaves(value: object, names: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], object]]:
    """Each text or number, with the keys that lead to it."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(item, (*names, key))
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, names)
    elif value is not None and not isinstance(value, bool):
        yield names, value


def _spellings(secret: str) -> set[str]:
    """As SQL, JSON, Python and a warehouse's case rules would write it, and each line of it."""
    quoted = [json.dumps(secret), json.dumps(secret, ensure_ascii=False), repr(secret)]
    forms = {secret, secret.replace('"', '""'), *(text[1:-1] for text in quoted)}
    for text in (secret, secret.replace("\\", "\\\\")):
        forms |= {text.replace("'", "''"), text.replace("'", "\\'")}
    forms |= {line.strip() for form in forms for line in form.splitlines() if len(line.strip()) >= _PIECE}
    return {cased for form in forms for cased in (form, form.upper(), form.lower())}


class _Matcher:
    """Replaced whole when the secrets change, so that other threads can go on masking."""

    def __init__(self, secrets: Iterable[str]) -> None:
        forms = sorted({form for secret in secrets for form in _spellings(secret)}, key=len, reverse=True)
        self.long = [form for form in forms if len(form) > _SHORT]
        self.short = "|".join(re.escape(form) for form in forms if len(form) <= _SHORT)
        self.pieces = {
            form[at : at + _PIECE].lower() for form in forms for at in range(len(form) - _PIECE + 1)
        }
        written = {text for form in forms for text in (form, json.dumps(form, ensure_ascii=False)[1:-1])}
        self.encoded = {text.encode(errors="replace") for text in written}
        self.encoded |= {msgspec.msgpack.encode(int(f)) for f in forms if re.fullmatch(r"[0-9]{5,18}", f)}


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values: set[str] = set()
        self._public: set[str] = set()
        self._public_names: set[str] = set()
        self._matcher = _Matcher(())
        self._changing = threading.RLock()  # any node's thread may read a secret variable
        self.add(values)

    def __bool__(self) -> bool:
        return bool(self._values)

    @property
    def revision(self) -> object:
        """Another object whenever the secrets have changed."""
        return self._matcher

    def add(self, values: Iterable[str]) -> None:
        # Masking every "1" would hide nothing. Such a value is still masked under its own name.
        with self._changing:
            given = {text for value in values if len(text := value.strip()) > 1}
            if new := given - self._values - self._public:
                self._values |= new
                self._matcher = _Matcher(self._values)
                self.leave_public(())

    def leave_public(self, names: Iterable[str]) -> None:
        """A word that also names a project, schema or model cannot be hidden: a mask would point it out."""
        with self._changing:
            self._public_names = self._public_names.union(names)
            if self._public_names and (words := [value for value in self._values if _NAME.fullmatch(value)]):
                known = " ".join(self._public_names)
                if public := {word for word in words if Secrets([word]).mask(known) != known}:
                    self._public |= public
                    self._values -= public
                    self._matcher = _Matcher(self._values)

    def mask(self, text: str) -> str:
        matcher = self._matcher
        for form in matcher.long:
            text = text.replace(form, MASK)
        return re.sub(rf"(?<![^\W_])(?:{matcher.short})(?![^\W_])", MASK, text) if matcher.short else text

    def mask_error(self, text: str) -> str:
        """An error can quote part of a secret: one token of it, or as much as fits."""
        text = self.mask(text)
        spans: list[tuple[int, int]] = []
        for at in range(len(text) if (pieces := self._matcher.pieces) else 0):
            if text[at : at + _PIECE].lower() in pieces:
                start = spans.pop()[0] if spans and spans[-1][1] > at else at
                spans.append((start, at + _PIECE))
        for start, end in reversed(spans):
            cut_short = text.startswith("...", end) or text.endswith("...", 0, start)
            if cut_short or not _WORD.fullmatch(text, start, end):
                text = text[:start] + MASK + text[end:]
        return text

    @contextmanager
    def masking_errors(self) -> Iterator[None]:
        """An error that is raised inside goes on as the same object, without its secrets."""
        try:
            yield
        except TransformError as error:
            error.message = self.mask_error(error.message)
            error.hint = error.hint and self.mask_error(error.hint)
            error.args = (error.message,)
            error.sql = None
            raise
        except Exception as error:
            error.args = tuple(self.mask_error(arg) if isinstance(arg, str) else arg for arg in error.args)
            raise

    def appear_in(self, encoded: bytes) -> bool:
        """Whether text, JSON or MessagePack may hold a secret."""
        return any(form in encoded for form in self._matcher.encoded)

    def mask_json(self, encoded: bytes) -> bytes:
        if self.appear_in(encoded) or (self and _has_error(encoded)):
            return msgspec.json.encode(self._masked(msgspec.json.decode(encoded)))
        return encoded

    def mask_struct(self, struct: Value) -> Value:
        if not self._values:
            return struct
        encoded = msgspec.json.encode(struct, enc_hook=str)  # far quicker to search than to walk
        return self._masked(struct) if self.appear_in(encoded) or _has_error(encoded) else struct

    def _masked(self, value: Any, field: Any = None) -> Any:
        if isinstance(value, str):
            mask = self.mask_error if field in _ERRORS else self.mask
            return value if isinstance(value, Enum) else mask(value)
        if isinstance(value, FileEdit):
            return value  # it is written back, so a mask would end up in the user's file
        if isinstance(value, Struct):
            return replace(value, **self._masked(asdict(value)))
        if isinstance(value, list | tuple):
            items = (self._masked(item, field) for item in value)
            return list(items) if isinstance(value, list) else tuple(items)
        if not isinstance(value, dict):
            is_theirs = field in _THEIRS or (field in _CONFIGS and len(str(value)) > _SHORT)
            return MASK if is_theirs and str(value) in self._values else value
        if field in _CONFIGS:
            return {key: self._masked_setting(key, item) for key, item in value.items()}
        if field in _THEIRS and "which" not in value:  # the `args` of run_results.json are mostly ours
            return {self._masked(key, field): self._masked(item, field) for key, item in value.items()}
        if field in _BY_NAME:
            return {self._masked(key): self._masked(item) for key, item in value.items()}
        return {key: item if _is_ours(key, value) else self._masked(item, key) for key, item in value.items()}

    def _masked_setting(self, key: Any, value: Any) -> Any:
        if key in _OURS_IN_CONFIG:
            return value
        return self._masked(value, key if key in _THEIRS or key in _BY_NAME else "config")


def _is_ours(key: Any, siblings: dict[Any, Any]) -> bool:
    if key == "macro_sql" or (key == "raw_code" and siblings.get("resource_type") == "model"):
        return True  # a file's own text, which `state:modified` compares
    if key in ("name", "label") and "unique_id" in siblings:
        # A node's, which its id spells anyway, or an event's. A column's or a metric's label is the user's.
        return str(siblings[key]) in str(siblings["unique_id"]) or "level" in siblings
    return key in _OURS


def _has_error(encoded: bytes) -> bool:
    """One may hold only a piece of a secret, which `appear_in` does not find."""
    return b' Error","message":' in encoded or b'error","timing":' in encoded
