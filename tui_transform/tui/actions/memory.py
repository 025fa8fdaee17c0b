"""Freeing what old readings of the project have left, which is hidden from the collector to spare keys."""

import gc

from tui_transform.tui.workbench import Workbench

_READINGS_BETWEEN = 20
_IDLE_SECONDS = 20.0


def after_reading(bench: Workbench) -> None:
    bench.readings += 1
    if bench.readings % _READINGS_BETWEEN == 0:
        _collect_when_idle(bench)


def _collect_when_idle(bench: Workbench) -> None:
    activity = (bench.last_input, bench.readings)

    def collect() -> None:
        if activity != (bench.last_input, bench.readings):
            _collect_when_idle(bench)
            return
        gc.unfreeze()
        gc.collect()
        gc.freeze()

    bench.background.later(_IDLE_SECONDS, collect)
