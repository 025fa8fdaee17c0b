"""Rewriting dbt's forms of command line into ones that click can read."""

from collections.abc import Collection

# `--select a b` means `--select a --select b`.
_TAKING_SEVERAL = frozenset(
    [
        "-s",
        "--select",
        "-m",
        "--models",
        "--model",
        "--exclude",
        "--resource-type",
        "--resource-types",
        "--exclude-resource-type",
        "--exclude-resource-types",
        "--output-keys",
    ]
)
# Flags that may come before the command, with a value that could look like one.
_TAKING_ONE = frozenset(
    [
        "-t",
        "--target",
        "--profile",
        "--project-dir",
        "--profiles-dir",
        "--vars",
        "--state",
        "--defer-state",
        "--defer-target",
        "--log-path",
        "--target-path",
        "--log-format",
        "--log-format-file",
        "--log-level",
        "--log-level-file",
        "--warn-error-options",
        "--indirect-selection",
        "--printer-width",
        "--threads",
        "--log-file-max-bytes",
        "--maximum-seed-size-mib",
        "--partial-parse-file-path",
        "--record-timing-info",
        "--sqlparse",
        "--v2-parser",
    ]
)
_MODELS_FLAGS = ("-m", "--model", "--models")  # only for `ls` are they narrower than --select
_GROUPS = ("docs", "source", "job", "generate", "rename")
_OWN_FLAGS = {"-h": "-h", "--help": "--help", "-V": "-V", "-v": "-V", "--version": "-V"}


def normalize(args: list[str], commands: Collection[str], default: str) -> list[str]:
    """Move the flags that come before the command behind it, and spell out lists of values."""
    position = 0
    while position < len(args) and args[position].startswith("-"):
        if args[position] in _OWN_FLAGS:
            return [_OWN_FLAGS[args[position]]]
        position += 2 if args[position] in _TAKING_ONE else 1
    flags = args[:position]
    rest = args[position:] or [default]
    words = 2 if rest[0] in _GROUPS and rest[1:2] and not rest[1].startswith("-") else 1
    if rest[0] in ("ls", "list") and any(arg.partition("=")[0] in _MODELS_FLAGS for arg in rest):
        flags += ["--resource-type", "model"]
    return [*rest[:words], *flags, *_repeated(rest[words:])] if rest[0] in commands else rest


def _repeated(args: list[str]) -> list[str]:
    spelled: list[str] = []
    flag = None
    for arg in args:
        if arg.startswith("-"):
            name = arg.partition("=")[0]
            flag = name if name in _TAKING_SEVERAL else None
        elif flag and spelled[-1] != flag:
            spelled.append(flag)
        spelled.append(arg)
    return spelled
