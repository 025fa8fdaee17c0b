"""Where an `external` model's files go, how they are written, and how they are read back."""

import os
import re
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.warehouses.duckdb.adapter import duckdb_of
from tui_transform.engine.warehouses.duckdb.profile import is_local, located
from tui_transform.engine.warehouses.duckdb.syntax import is_quoted, literal

_WILDCARD = re.compile(r"[*?\[]")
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
# With one of these read options, the model's author says what the columns are.
_COLUMN_OPTIONS = {
    *("columns", "types", "dtypes", "column_types", "names", "column_names", "normalize_names"),
    *("all_varchar", "auto_type_candidates", "records"),
}
_NOT_READ_BACK = re.compile(r"\b(?:UNION|BIT|VARIANT)\b")  # DuckDB writes these as text that it cannot cast
_SMALL_INTEGER = re.compile(r"""("[^"]*"|'[^']*')|\bU?(?:TINYINT|SMALLINT|INTEGER)\b(?! )""")
_MANY_FILES = ("per_thread_output", "file_size_bytes", "row_groups_per_file")


class ExternalFiles:
    def __init__(self, scope: NodeScope) -> None:
        config = scope.config
        self._config = config
        self._root = scope.runtime.adapter.root
        self._resolved: dict[str, str] = scope.runtime.shared("resolved paths", dict)
        given = config.get("options") or {}
        if not isinstance(given, dict):
            raise TransformError("The `options` of an external model must be a dictionary.")
        given = given | {key: config[key] for key in ("format", "delimiter") if config.get(key)}
        self._options = {key.lower(): _option(scope, value) for key, value in given.items()}
        self.location = scope.render(config["location"]) if config.get("location") else self._default(scope)
        if Path.cwd() != self._root:  # DuckDB would read the working folder first
            self.location = located(self.location, self._root)
        suffixes = [suffix.lower() for suffix in PurePosixPath(self.location).suffixes]
        if suffixes and suffixes[-1] in _COMPRESSION_BY_SUFFIX:
            self._options.setdefault("compression", _COMPRESSION_BY_SUFFIX[suffixes.pop()])
        implied = _FORMAT_BY_SUFFIX.get(suffixes[-1], suffixes[-1][1:]) if suffixes else None
        self.format = _unquoted(self._options.setdefault("format", implied or self._usual_format())).lower()
        if self.format not in _FORMATS:
            raise TransformError(f"An external model is one of {', '.join(_FORMATS)}, not {self.format}.")

    def _usual_format(self) -> str:
        return "csv" if "delimiter" in self._options else "parquet"

    def _default(self, scope: NodeScope) -> str:
        stem = f"{duckdb_of(scope).settings.external_root}/{scope.this.identifier}"
        extension = _unquoted(self._options.get("format", self._usual_format()))
        return stem if self.partitions else f"{stem}.{extension}"

    def option(self, name: str) -> str:
        return _unquoted(self._options.get(name, ""))

    def is_on(self, option: str, default: str = "false") -> bool:
        return _unquoted(self._options.get(option, default)).lower() not in ("false", "0", "f", "no", "n")

    @property
    def partitions(self) -> list[str]:
        names = self._options.get("partition_by", "").strip("() ").split(",")
        return [name.strip() for name in names if name]

    @property
    def is_folder(self) -> bool:
        return bool(self.partitions) or any(map(self.is_on, _MANY_FILES))

    @property
    def appends(self) -> bool:
        """Whether each build adds files under new names."""
        unique_names = "{uuid" in self.option("filename_pattern") and not self.is_on("overwrite")
        return self.is_folder and (self.is_on("append") or unique_names)

    @property
    def keeps_partitions(self) -> bool:
        return bool(self._config.get("keep_partitions"))

    @property
    def extension(self) -> str:
        return (self.option("file_extension") or self.format).lstrip(".")

    @cached_property
    def pattern(self) -> str:
        """The path that matches every file."""
        if not self.is_folder:
            return self.location
        return self.location + "/*" * len(self.partitions) + f"/*.{self.extension}*"  # perhaps compressed

    def reads(self, path: str | Path) -> bool:
        return matches(self.resolved(self.pattern), self.resolved(str(path)))

    def resolved(self, path: str) -> str:
        """One spelling for each file, whatever links lead to it."""
        if path not in self._resolved:
            self._resolved[path] = os.path.realpath(located(path, self._root)) if is_local(path) else path
        return self._resolved[path]

    def copy_options(self) -> str:
        options = dict(self._options)
        options |= {key: literal(_unquoted(options[key])) for key in options.keys() & _TEXT_OPTIONS}
        if self.partitions:
            options["partition_by"] = f"({', '.join(self.partitions)})"
        return ", ".join(f"{key} {value}" for key, value in options.items())

    def reader(self, columns: list[Column]) -> str:
        """The table function that reads the files as they were written, without guessing a type."""
        options: dict[str, Any] = {}
        if self.format != "parquet" and "compression" in self._options:
            options["compression"] = _unquoted(self._options["compression"])
        own = self._config.get(f"{self.format}_read_options") or {}
        own = {_TEXT_OPTIONS.get(key.lower(), key.lower()): value for key, value in own.items()}
        in_paths = {one.name: self.read_type(one) for one in columns if self._is_partition(one)}
        left_out = () if self.is_on("write_partition_columns") else in_paths
        in_files = {one.name: self.read_type(one) for one in columns if one.name not in left_out}
        if in_paths and not any(key.startswith("hive_") for key in own):
            options["hive_types"] = in_paths
        if not self.partitions and any(
            f"/{name}=".lower() in f"/{self.location}".lower() for name in in_files
        ):
            options["hive_partitioning"] = False  # the folder's name would replace the column's values
        if self.format != "parquet":
            options |= self._text_dialect(list(in_files))
            if in_files and _COLUMN_OPTIONS.isdisjoint(own):
                own.pop("auto_detect", None)
                options |= self._types(in_files)
        if "columns" in options | own:
            options.pop("names", None)
        options |= own
        arguments = [literal(self.pattern), *(f"{key} = {literal(value)}" for key, value in options.items())]
        return f"read_{self.format}({', '.join(arguments)})"

    def read_type(self, column: Column) -> str:
        """From text dbt reads every whole number as a BIGINT, and readers' arithmetic relies on that room."""
        if self.format == "parquet" and not self._is_partition(column):
            return column.dtype
        return _SMALL_INTEGER.sub(lambda found: found[1] or "BIGINT", column.dtype)

    def _is_partition(self, column: Column) -> bool:
        return column.name.lower() in (name.strip('"').lower() for name in self.partitions)

    def _types(self, types: dict[str, str]) -> dict[str, Any]:
        types = {name: "VARCHAR" if _NOT_READ_BACK.search(kind) else kind for name, kind in types.items()}
        if self.format == "json":
            return {"columns": types, "records": "true", "format": "array" if self.is_on("array") else "nd"}
        if self.appends or self.keeps_partitions:  # an earlier build's columns may be in another order
            return {"types": types, "union_by_name": self.is_on("header", "true")}
        return {"columns": types, "auto_detect": False}

    def _text_dialect(self, names: list[str]) -> dict[str, Any]:
        written = {_TEXT_OPTIONS[key]: self.option(key) for key in self._options if key in _TEXT_OPTIONS}
        if self.format == "json":
            return {key: text for key, text in written.items() if key.endswith("format")}
        dialect: dict[str, Any] = {"delim": ",", "quote": '"', "escape": '"', "allow_quoted_nulls": False}
        dialect |= written | {"header": self.is_on("header", "true")}
        if names and not dialect["header"]:
            dialect["names"] = names
        return dialect


def matches(pattern: str, path: str) -> bool:
    """As DuckDB globs: only `**` crosses a slash."""
    if pattern == path or not _WILDCARD.search(pattern):
        return pattern == path
    if "**" in pattern:
        return fnmatchcase(path, pattern.replace("**/", "*"))
    return pattern.count("/") == path.count("/") and fnmatchcase(path, pattern)


def _option(scope: NodeScope, value: Any) -> str:
    return f"({', '.join(map(str, value))})" if isinstance(value, list) else scope.render(str(value))


def _unquoted(text: str) -> str:
    return text[1:-1].replace("''", "'") if is_quoted(text) else text
