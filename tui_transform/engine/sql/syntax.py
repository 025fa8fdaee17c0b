"""Reading just enough SQL to wrap it, split it and say what kind it is."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from tui_transform.engine.sql.tokens import Token, Tokenizer, with_depths


class Syntax(Tokenizer):
    """A warehouse's subclass adds its own ways to read, and to write where no rollback reaches."""

    # The first words of statements that give rows, and of those that only describe.
    query_words = frozenset({"select", "with", "from", "values"})
    describing_words = frozenset({"show", "describe", "desc", "explain"})

    def escapes_a_transaction(self, statement: str) -> bool:
        """Whatever its first word, it does something that no rollback undoes."""
        return "setval" in self.calls(statement)

    def draws_a_number(self, statement: str) -> bool:
        """From a sequence, to which no rollback gives it back."""
        return "nextval" in statement.lower() and "nextval" in self.calls(statement)

    def doubt_of(self, token: Token, previous: str, following: str) -> str:
        """Why a query with this token, between these keys, may vary over the same rows: "reads the clock"."""
        return ""

    def calls(self, statement: str) -> set[str]:
        """The names that stand before a parenthesis, in lower case."""
        pairs = pairwise(self.tokens(statement))
        return {name.unquoted.lower() for name, after in pairs if after.key == "(" and name.is_name}

    def is_query(self, statement: str) -> bool:
        return self.kind_of(statement) in self.query_words

    def is_blank(self, sql: str) -> bool:
        """True if there is nothing to run: only whitespace, comments and semicolons."""
        token = self.token_at(sql, 0)
        while token.key == ";":
            token = self.token_at(sql, token.end)
        return token.kind == "end"

    def is_one_name(self, text: str) -> bool:
        first = self.token_at(text, 0)
        return first.is_name and first.text == text

    def statements(self, script: str) -> Iterator[tuple[int, str]]:
        """Each statement, and where it starts."""
        ends = [token.start for token in self.symbols(script, ";")] if ";" in script else []
        start = 0
        for end in [*ends, len(script)]:
            if not self.is_blank(statement := script[start:end]):
                yield start, statement
            start = end + 1

    def kind_of(self, statement: str) -> str:
        """Its first word, or after CREATE the next one, such as "temp" or "table"."""
        token = self.token_at(statement, 0)
        while token.key == "(":
            token = self.token_at(statement, token.end)
        if token.key == "create":
            while (token := self.token_at(statement, token.end)).key in ("or", "replace", "local"):
                pass
        return token.key if token.kind == "word" else ""

    def kinds(self, script: str) -> list[str]:
        """Every statement that is sent passes here, so one whose only semicolon ends it is not scanned."""
        if ";" not in script.rstrip("; \n") and (kind := self.kind_of(script)):
            return [kind]
        return [self.kind_of(statement) for _, statement in self.statements(script)]

    def has(self, sql: str, *phrases: str) -> bool:
        """True if any of them is in the code, and not only in a comment, a string or a quoted name."""
        text = sql.lower()
        if not any(map(text.__contains__, _longest_words(phrases))):  # as in nearly every statement
            return False
        possible = [phrase for phrase in phrases if all(map(text.__contains__, phrase.split()))]
        return bool(possible and self.read(sql).seek(*possible))

    def has_clause(self, query: str, *words: str) -> bool:
        """True if one stands in no brackets, other than those around the whole query."""
        text = query.lower()
        if not any(word in text for word in words):
            return False
        found = [(depth, token.key) for depth, token in with_depths(self.tokens(query)) if token.is_name]
        outermost = min((depth for depth, _ in found), default=0)
        return any(depth == outermost and key in words for depth, key in found)

    def without_final_semicolon(self, sql: str) -> str:
        """The query in a form that can stand inside parentheses, given a line end after it."""
        end = len(sql)
        for semicolon in reversed(list(self.symbols(sql, ";"))) if ";" in sql else ():
            if self.token_at(sql, semicolon.end).start < end:
                break
            end = semicolon.start
        return sql[:end]

    def terminated(self, sql: str) -> str:
        """With one semicolon at its end, which no comment swallows."""
        statement = self.without_final_semicolon(sql).strip()
        is_seen = any(token.start == len(statement) for token in self.symbols(f"{statement};", ";"))
        return statement + (";" if is_seen else "\n;")

    def split_at_commas(self, text: str) -> list[str]:
        """Those in brackets do not count."""
        parts = []
        start = 0
        for depth, token in with_depths(self.symbols(text, "([{,}])")):
            if token.key == "," and not depth:
                parts.append(text[start : token.start].strip())
                start = token.end
        return [*parts, text[start:].strip()]


@lru_cache
def _longest_words(phrases: tuple[str, ...]) -> set[str]:
    return {max(phrase.split(), key=len) for phrase in phrases}


_PLAIN = r"'(?:[^']++|'')*+'"
_WITH_ESCAPES = r"(?<![\w$])e'(?:[^'\\]++|\\.|'')*+'"
_IN_DOLLARS = r"(?<![\w$])(?P<tag>\$(?:[^\W\d]\w*+)?\$).*?(?:(?-i:(?P=tag))|\Z)"


def _block_comment(depth: int, ending: str = r"\*/") -> str:
    """They nest. An inner one that is never closed takes the rest, so that it is searched only once."""
    inner = _block_comment(depth - 1, r"(?:\*/|\Z)") + "|" if depth > 1 else ""
    return rf"/\*(?:[^*/]++|{inner}\*(?!/)|/)*+{ending}"


# Standard SQL with nested comments, `e'\n'` and `$tag$text$tag$`, as several warehouses read it.
NESTING_COMMENT = rf"--[^\n\r]*+|{_block_comment(4)}"
DOLLAR_STRING = f"{_PLAIN}|{_WITH_ESCAPES}|{_IN_DOLLARS}"
