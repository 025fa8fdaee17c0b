"""The config that each kind of node starts with, and the checks on what it ends with."""

from collections.abc import Callable

from tui_transform.engine.core.errors import TransformError, did_you_mean
from tui_transform.engine.core.nodes import Json

_COMMON: Json = {
    "enabled": True,
    "alias": None,
    "schema": None,
    "database": None,
    "tags": [],
    "meta": {},
    "group": None,
}
NODE: Json = _COMMON | {
    "materialized": "view",
    "incremental_strategy": None,
    "batch_size": None,
    "lookback": 1,
    "begin": None,
    "persist_docs": {},
    "post-hook": [],
    "pre-hook": [],
    "quoting": {},
    "column_types": {},
    "full_refresh": None,
    "unique_key": None,
    "on_schema_change": "ignore",
    "on_configuration_change": "apply",
    "grants": {},
    "packages": [],
    "docs": {"show": True, "node_color": None},
    "contract": {"enforced": False, "alias_types": True},
    "event_time": None,
    "concurrent_batches": None,
}
ANALYSIS: Json = dict(NODE)
MODEL: Json = NODE | {
    "access": "protected",
    "freshness": None,
    "latest_version_pointer": {"enabled": None, "alias": None},
}
SEED: Json = NODE | {"materialized": "seed", "delimiter": ",", "quote_columns": None}
SNAPSHOT: Json = NODE | {
    "materialized": "snapshot",
    "strategy": None,
    "target_schema": None,
    "target_database": None,
    "updated_at": None,
    "check_cols": None,
    "snapshot_meta_column_names": dict.fromkeys(
        ["dbt_valid_to", "dbt_valid_from", "dbt_scd_id", "dbt_updated_at", "dbt_is_deleted"]
    ),
    "dbt_valid_to_current": None,
}
FUNCTION: Json = NODE | {
    "materialized": "function",
    "type": "scalar",
    "volatility": None,
    "runtime_version": None,
    "entry_point": None,
    "snowflake": {"quote_args": True},
}
TEST: Json = _COMMON | {
    "schema": "dbt_test__audit",
    "materialized": "test",
    "severity": "ERROR",
    "store_failures": None,
    "store_failures_as": None,
    "sql_header": None,
    "where": None,
    "limit": None,
    "fail_calc": "count(*)",
    "warn_if": "!= 0",
    "error_if": "!= 0",
}
SOURCE: Json = {
    "enabled": True,
    "event_time": None,
    "freshness": None,
    "loaded_at_field": None,
    "loaded_at_query": None,
    "meta": {},
    "tags": [],
}
# The section of dbt_project.yml that configures each resource type, and its defaults.
BY_TYPE: dict[str, tuple[str, Json]] = {
    "model": ("models", MODEL),
    "analysis": ("models", NODE),
    "operation": ("models", NODE),
    "seed": ("seeds", SEED),
    "snapshot": ("snapshots", SNAPSHOT),
    "function": ("functions", FUNCTION),
    "test": ("data_tests", TEST),
    "source": ("sources", SOURCE),
}

# Each setting's values, and a setting that marks the kind of node that it concerns. On any other kind
# the name is free for a project's own use, as `batch_size` is for seeds.
CHOICES = {
    "access": (("private", "protected", "public"), "freshness"),
    "hard_deletes": (("ignore", "invalidate", "new_record"), "dbt_valid_to_current"),
    "on_error": (("skip_children", "continue"), "access"),
    "severity": (("error", "warn"), "fail_calc"),
}
_FUNCTION_CHOICES = {
    "type": ("scalar", "aggregate", "table"),
    "volatility": ("deterministic", "stable", "non-deterministic"),
}
BATCH_SIZES = ("hour", "day", "month", "year")
_TYPES: dict[str, tuple[type | tuple[type, ...], str]] = {
    "enabled": (bool, "true or false"),
    "full_refresh": (bool, "true or false"),
    "store_failures": (bool, "true or false"),
    **dict.fromkeys(("materialized", "group", "strategy"), (str, "text")),
    **dict.fromkeys(("database", "schema", "alias"), ((str, int), "text")),
    "persist_docs": (dict, "a mapping"),
}


def check_config(config: Json) -> None:
    for key, (kind, wording) in _TYPES.items():
        if (value := config.get(key)) is not None and not isinstance(value, kind):
            raise TransformError(f"The config `{key}` must be {wording}, not {value!r}.")
    for key, (choices, marker) in CHOICES.items():
        if key in config and marker in config:
            _check_choice(config, key, choices)
    if config.get("incremental_strategy") == "microbatch" and config["materialized"] == "incremental":
        _check_choice(config, "batch_size", BATCH_SIZES)
    if not all(isinstance(tag, str) for tag in config["tags"]):
        raise TransformError(f"Tags must be text, and these are not: {config['tags']}.")


def _check_choice(
    config: Json, key: str, choices: tuple[str, ...], fold: Callable[[str], str] = str.lower
) -> None:
    if (value := config[key]) is not None and fold(str(value)) not in choices:
        message = f"The config `{key}` must be one of {', '.join(choices)}, not {value!r}."
        raise TransformError(message, hint=did_you_mean(str(value), choices))


def check_snapshot_config(config: Json) -> None:
    needed = {"timestamp": ["updated_at"], "check": ["check_cols"]}.get(config["strategy"], [])
    if missing := [key for key in ("strategy", "unique_key", *needed) if not config[key]]:
        raise TransformError(f"This snapshot's config needs {' and '.join(f'`{key}`' for key in missing)}.")
    if isinstance(config["check_cols"], str) and config["check_cols"] != "all" and needed == ["check_cols"]:
        raise TransformError("`check_cols` must be 'all' or a list of columns.")


def check_function_config(config: Json) -> None:
    for key in ("type", "volatility", "runtime_version", "entry_point"):
        if not isinstance(value := config[key], str) and (value is not None or key == "type"):
            hint = 'Put a version in quotes, as in "3.10".' if key == "runtime_version" else None
            raise TransformError(f"The config `{key}` must be text, not {value!r}.", hint=hint)
    for key, choices in _FUNCTION_CHOICES.items():
        _check_choice(config, key, choices, fold=str)


def with_failure_storage(config: Json) -> Json:
    """`store_failures_as` outranks `store_failures`, and each implies the other."""
    kind = config["store_failures_as"]
    if kind is not None:
        return config | {"store_failures": kind != "ephemeral"}
    if config["store_failures"] is not None:
        return config | {"store_failures_as": "table" if config["store_failures"] else "ephemeral"}
    return config
