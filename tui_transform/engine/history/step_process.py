"""Running a command that is not a run of the engine, such as a job's `deps`, as a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import Cancelled, ErrorKind, Problem
from tui_transform.engine.core.events import Emit, Message, RunFinished
from tui_transform.engine.core.request import VARS_VARIABLE, ProjectOptions
from tui_transform.engine.history.stored_flags import flow_yaml

# -P keeps the project's own Python files from shadowing modules.
PROGRAM = (sys.executable, "-P", "-m", "tui_transform")


def run_as_process(
    arguments: list[str],
    options: ProjectOptions,
    variables: Mapping[str, str] | None,
    emit: Emit,
    cancellation: Cancellation,
) -> RunFinished:
    began = time.monotonic()
    passed = {VARS_VARIABLE: flow_yaml(options.vars)} if options.vars else {}
    with subprocess.Popen(
        [*PROGRAM, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        env={**(os.environ if variables is None else variables), **passed},
    ) as process:
        try:
            cancellation.enter(process.terminate)
            for line in process.stdout or ():
                emit(Message("info", line.rstrip("\n")))
        except Cancelled:
            process.terminate()
        finally:
            cancellation.leave()
    finished = _ending(arguments[0], process.returncode, time.monotonic() - began, cancellation.requested)
    emit(finished)
    return finished


def _ending(command: str, exit_code: int, elapsed: float, cancelled: bool) -> RunFinished:
    if cancelled:
        return RunFinished(2, elapsed, cancelled=True)
    if not exit_code:
        return RunFinished(0, elapsed)
    hint = "`tui-transform history --log` has its output."
    problem = Problem(kind=ErrorKind.RUNTIME, message=f"`{command}` failed.", hint=hint)
    return RunFinished(1 if exit_code == 1 else 2, elapsed, [problem])
