"""Finding names by a part of them."""

import re
from collections.abc import Iterator
from itertools import islice

MAX_MATCHES = 200


def best_matches(query: str, names: list[str]) -> list[int]:
    """The whole name, then its start, then any part, then its letters in order. Ties keep their order."""
    query = query.strip().lower()
    if not query:
        return list(range(min(len(names), MAX_MATCHES)))
    containing = [index for index, name in enumerate(names) if query in name]
    starting = [index for index in containing if names[index].startswith(query)]
    exact = [index for index in starting if names[index] == query]
    found = dict.fromkeys([*exact, *starting[:MAX_MATCHES], *containing[:MAX_MATCHES]])
    if len(found) < MAX_MATCHES:
        found.update(dict.fromkeys(islice(_scattered(query, names), MAX_MATCHES)))
    return list(found)[:MAX_MATCHES]


def _scattered(query: str, names: list[str]) -> Iterator[int]:
    letters = map(re.escape, query.replace(" ", ""))
    matches = re.compile("".join(f"[^{letter}]*+{letter}" for letter in letters)).match
    return (index for index, name in enumerate(names) if matches(name))
