"""Telling a production target by its name."""

import re

_PRODUCTION = re.compile(
    r"(?<![a-z])(?<!non[-_])(?<!pre[-_])(prod|prd|production|live)(?![a-z])", re.IGNORECASE
)


def is_production(target: str) -> bool:
    return _PRODUCTION.search(target) is not None
