"""Proving that a large file is plain: its first rows give the types, and only decimal commas need respelling.

One regular expression checks the layout and every value, several times quicker than the rows can be split.
A warehouse may then read the text as it is. Whatever the expression does not match takes the usual way.
"""

import re
from collections.abc import Collection, Iterator

from tui_transform.engine.seeds.dates import moment_kind
from tui_transform.engine.seeds.layout import Sheet
from tui_transform.engine.seeds.numbers import DOUBLE_DIGITS, may_be_number
from tui_transform.engine.seeds.table import NULLS, CsvFormat, Kind, PlainText

_DELIMITERS = ",;\t|"
_MAX_ROW_CHARACTERS = 2**20
_COLUMNS_PER_BLOCK = 15  # with more, compiling the expression takes longer than it saves
_DAY = (
    r"(?:(?!0000)[0-9][0-9][0-9][0-9]-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])"
    r"|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
    r"|(?:[0-9][0-9](?:0[48]|[2468][048]|[13579][26])|2000)-02-29)"
)
_TIME = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
_ISO = rf"{_DAY}T{_TIME}(?:\.[0-9]{{1,6}}+|)"
# More values of a form change nothing about a column that has its kind.
_FORMS = (
    (Kind.INTEGER, r"-?+(?:[1-9][0-9]{0,8}+|0)"),
    (Kind.BIGINT, r"-?+(?:[1-9][0-9]{0,17}+|0)"),
    (Kind.DOUBLE, rf"-?+(?:[1-9][0-9]*+|0)(?:\.[0-9]++|)(?<![-.0-9]{{{DOUBLE_DIGITS + 1}}})"),
    (Kind.BOOLEAN, r"(?ai:true|false)"),
    (Kind.DATE, _DAY),
    (Kind.TIMESTAMP, f"{_DAY} {_TIME}"),
    (Kind.TIMESTAMP, rf"{_ISO}(?:Z|\+00:00|)"),
    (Kind.TIMESTAMP_TZ, rf"{_ISO}(?:Z|[-+][01][0-9]:[0-5][0-9])"),
)
DECIMAL_COMMA = (
    r"-?+(?:[1-9][0-9]{0,2}+(?:(?:\.[0-9]{3})++|[0-9]*+)|0)(?:,[0-9]++|)"
    rf"(?<![-.,0-9]{{{DOUBLE_DIGITS + 1}}})"
)


def form_of(values: Collection[str], kinds: Collection[Kind]) -> str | None:
    """The expression for plain values like these, of one of these kinds."""
    forms = (form for kind, form in _FORMS if kind in kinds)
    return next((form for form in forms if all(map(re.compile(form).fullmatch, values))), None)


def stays_text(values: Collection[str]) -> bool:
    """Whatever values join these."""
    return any(
        not (may_be_number(value) or moment_kind([value]) or value.lower() in ("true", "false"))
        for value in values
    )


def plain_text(sheet: Sheet, forms: list[str]) -> PlainText | None:
    """The rows, if each value has its column's form. The empty form stands for any text."""
    delimiter = sheet.delimiter
    if delimiter not in _DELIMITERS or sheet.title_rows or sheet.spaced:
        return None
    if len(forms) > _COLUMNS_PER_BLOCK * len(sheet.blocks):
        return None
    header = re.match(rf"{_row([''] * len(forms), delimiter)}(\r?\n)", sheet.blocks[0]())
    if not header:
        return None
    newline = header[1]

    def texts() -> Iterator[str]:
        yield sheet.blocks[0]()[header.end() :]
        yield from (block() for block in sheet.blocks[1:])
        yield newline

    rows = re.compile(f"(?:(?>{_row(forms, delimiter)}{newline}))*")
    count = 0
    longest = 0
    breaks_lines = False
    rest = ""  # a row whose quoted value goes on in the next block, or one that is not plain
    for text in texts():
        text = rest + text
        match = rows.match(text)
        assert match
        rest = text[match.end() :]
        longest = max(longest, len(text) if text.isascii() else 4 * len(text))
        if len(rest) > _MAX_ROW_CHARACTERS:
            return None
        pieces = match[0].split('"')
        quoted = "".join(pieces[1::2])
        count += "".join(pieces[::2]).count("\n")
        breaks_lines |= "\n" in quoted or "\r" in quoted
    commas = [index for index, form in enumerate(forms) if form == DECIMAL_COMMA]
    written = CsvFormat(delimiter, newline, NULLS, longest, breaks_lines, commas)
    return None if rest else PlainText(texts, count, written)


def _row(forms: list[str], delimiter: str) -> str:
    mark = re.escape(delimiter)
    nulls = "|".join(NULLS)
    text = rf'(?:"(?:[^"]++|"")*+"|[^{mark}"\r\n]*+)'
    cells = (f'(?:{form}|{nulls}|"(?:{form}|{nulls})")' if form else text for form in forms)
    return r"(?![\r\n])" + mark.join(f"(?>{cell}(?![^{mark}\\r\\n]))" for cell in cells)
