"""Where an `external` model's files go, how they are written, and how they are read back."""

from pathlib import Path, PurePosixPath
from typing import Any

from tui_transform.engine.adapters.duckdb.profile import located
from tui_transform.engine.adapters.duckdb.syntax import is_quoted, literal
from tui_transform.engine.builtins.duckdb.adapter_methods import duckdb_of
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError

_FORMATS = ("csv", "json", "parquet")
_FORMAT_BY_SUFFIX = {".tsv": "csv", ".jsonl": "json", ".ndjson": "json"}
_COMPRESSION_BY_SUFFIX = {".gz": "gzip", ".zst": "zstd"}
# COPY's options that hold text, and what read_csv calls them.
_TEXT_OPTIONS = {
    **dict.fromkeys(("delimiter", "delim", "sep"), "delim"),
    **dict.fromkeys(("null", "nullstr"), "nullstr"),
    **dict.fromkeys(("dateformat", "date_format"), "dateformat"),
    **dict.fromkeys(("timestampformat", "timestamp_format"), "timestampformat"),
    "quote": "quote",
    "escape": "escape",
}
_MANY_FILES = ("partition_by", "per_thread_output", "file_size_bytes", "row_groups_per_file")


class ExternalFiles:
    def __init__(self, scope: NodeScope) -> None:
        self._config = config = scope.config
        given = config.get("options") or {}
        if not isinstance(given, dict):
            raise TransformError("The `options` of an external model must be a dictionary.")
        given = given | {key: config[key] for key in ("format", "delimiter") if config.get(key)}
        self._options = options = {key.lower(): _option(scope, value) for key, value in given.items()}
        self.location = scope.render(config["location"]) if config.get("location") else self._default(scope)
        if Path.cwd() != (root := scope.runtime.adapter.root):  # DuckDB would read the working folder first
            self.location = located(self.location, root)
        suffixes = [suffix.lower() for suffix in PurePosixPath(self.location).suffixes]
        if suffixes and suffixes[-1] in _COMPRESSION_BY_SUFFIX:
            options.setdefault("compression", _COMPRESSION_BY_SUFFIX[suffixes.pop()])
        implied = _FORMAT_BY_SUFFIX.get(suffixes[-1], suffixes[-1][1:]) if suffixes else None
        self.format = _unquoted(options.setdefault("format", implied or self._usual_format())).lower()
        if self.format not in _FORMATS:
            raise TransformError(f"An external model is one of {', '.join(_FORMATS)}, not {self.format}.")

    def _usual_format(self) -> str:
        return "csv" if "delimiter" in self._options else "parquet"

    def _default(self, scope: NodeScope) -> str:
        stem = f"{duckdb_of(scope).settings.external_root}/{scope.this.identifier}"
        extension = _unquoted(self._options.get("format", self._usual_format()))
        return stem if self.partitions else f"{stem}.{extension}"

    def _is_on(self, option: str, default: str = "false") -> bool:
        return _unquoted(self._options.get(option, default)).lower() not in ("false", "0", "f", "no", "n")

    @property
    def partitions(self) -> list[str]:
        names = self._options.get("partition_by", "").strip("() ").split(",")
        return [name.strip() for name in names if name]

    @property
    def is_folder(self) -> bool:
        return any(map(self._is_on, _MANY_FILES))

    @property
    def pattern(self) -> str:
        """The path that matches every file."""
        if not self.is_folder:
            return self.location
        extension = _unquoted(self._options.get("file_extension", self.format)).lstrip(".")
        return self.location + "/*" * len(self.partitions) + f"/*.{extension}*"  # perhaps compressed

    def copy_options(self) -> str:
        options = dict(self._options)
        options |= {key: literal(_unquoted(options[key])) for key in options.keys() & _TEXT_OPTIONS}
        if self.partitions:
            options["partition_by"] = f"({', '.join(self.partitions)})"
        return ", ".join(f"{key} {value}" for key, value in options.items())

    def reader(self, column_names: list[str]) -> str:
        """The table function that reads the files as they were written."""
        options: dict[str, Any] = {}
        if self.format != "parquet" and "compression" in self._options:
            options["compression"] = _unquoted(self._options["compression"])
        if self.format == "csv":
            options |= self._csv_dialect(column_names)
        own = self._config.get(f"{self.format}_read_options") or {}
        options |= {_TEXT_OPTIONS.get(key.lower(), key.lower()): value for key, value in own.items()}
        arguments = [literal(self.pattern), *(f"{key} = {literal(value)}" for key, value in options.items())]
        return f"read_{self.format}({', '.join(arguments)})"

    def _csv_dialect(self, column_names: list[str]) -> dict[str, Any]:
        written = {
            _TEXT_OPTIONS[key]: _unquoted(text) for key, text in self._options.items() if key in _TEXT_OPTIONS
        }
        dialect: dict[str, Any] = {"delim": ",", "header": self._is_on("header", "true")} | written
        in_paths = {name.strip('"').lower() for name in self.partitions}
        if column_names and not dialect["header"]:
            dialect["names"] = [name for name in column_names if name.lower() not in in_paths]
        return dialect


def _option(scope: NodeScope, value: Any) -> str:
    return f"({', '.join(map(str, value))})" if isinstance(value, list) else scope.render(str(value))


def _unquoted(text: str) -> str:
    return text[1:-1].replace("''", "'") if is_quoted(text) else text
