"""Reading jobs.yml."""

import re
import shlex
from pathlib import Path

from tui_transform.engine.core.errors import ErrorKind, Location, TransformError, did_you_mean, refusal
from tui_transform.engine.core.files.yaml_files import YamlMapping, line_of, read_yaml, refuse_odd_keys
from tui_transform.engine.core.reports.jobs import JOBS_FILE, Job
from tui_transform.engine.jobs.cron import cron_fault

_NAME = re.compile(r"\w[\w.-]*")
_PROGRAMS = ("dbt", "tui-transform", "tuit")
_TEXT_KEYS = ("description", "target", "schedule")


def read_jobs(root: Path) -> dict[str, Job]:
    document = read_yaml(root / JOBS_FILE, JOBS_FILE) if (root / JOBS_FILE).exists() else None
    if document is None:
        return {}
    jobs = _mapping(document, "The file", 1, ("jobs",)).get("jobs")
    if jobs is None:
        return {}
    jobs = _mapping(jobs, "'jobs'", line_of(document, "jobs"))
    return {str(name): _job(str(name), entry, line_of(jobs, name)) for name, entry in jobs.items()}


def find_job(root: Path, name: str) -> Job:
    jobs = read_jobs(root)
    if name not in jobs:
        hint = did_you_mean(name, jobs) or f"Jobs are listed in {JOBS_FILE}, beside dbt_project.yml."
        raise refusal(f"There is no job named '{name}'.", hint)
    return jobs[name]


def _job(name: str, given: object, line: int | None) -> Job:
    if not _NAME.fullmatch(name):
        raise _error(f"The job name '{name}' may hold only letters, digits, '_', '-' and '.'.", line)
    entry = _mapping(given, f"The job '{name}'", line, ("steps", *_TEXT_KEYS))
    texts = {key: entry.get(key) for key in _TEXT_KEYS}
    for key, value in texts.items():
        if not isinstance(value, str | None):
            raise _error(f"'{key}' must be text.", line_of(entry, key))
    if texts["schedule"] is not None and (fault := cron_fault(texts["schedule"])):
        raise _error(f"The schedule is not a cron expression: {fault}.", line_of(entry, "schedule"))
    steps = entry.get("steps")
    steps_line = line_of(entry, "steps")
    if not steps or not isinstance(steps, list):
        raise _error(f"The job '{name}' needs 'steps': a list of commands.", steps_line)
    location = Location(JOBS_FILE, steps_line)
    return Job(name=name, steps=[_words(step, steps_line) for step in steps], location=location, **texts)


def _words(step: object, line: int | None) -> list[str]:
    if not isinstance(step, str) or not step.strip():
        hint = "A command with ': ' in it needs quotes around the whole line."
        raise _error("Each step must be one command line.", line_of(step) or line, hint)
    try:
        words = shlex.split(step)
    except ValueError as error:
        raise _error(f"The step `{step}` cannot be read: {error}.", line) from None
    return words[1:] if words[0] in _PROGRAMS and words[1:] else words


def _mapping(value: object, what: str, line: int | None, keys: tuple[str, ...] | None = None) -> YamlMapping:
    if not isinstance(value, YamlMapping):
        raise _error(f"{what} must be a mapping of names to values.", line)
    refuse_odd_keys(value, JOBS_FILE, keys)
    return value


def _error(message: str, line: int | None, hint: str | None = None) -> TransformError:
    return TransformError(message, ErrorKind.PARSING, location=Location(JOBS_FILE, line), hint=hint)
