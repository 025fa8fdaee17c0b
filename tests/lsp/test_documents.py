import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types
from pygls.workspace import PositionCodec

from tui_transform.lsp.documents import Document

UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@pytest.mark.parametrize("encoding", UNITS)
@given(
    lines=st.lists(st.text("aé漢😀\f\u2028\t", max_size=4), min_size=1, max_size=3),
    rest=st.sampled_from(["", "😀", "a\r\nb"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_positions_are_the_editors_own(encoding, lines, rest, ending, mark):
    before = mark + ending.join(lines)
    codec, size = UNITS[encoding]
    position = types.Position(len(lines) - 1, len(before.split(ending)[-1].encode(codec)) // size)
    document = Document("file:///m.sql", before + rest, PositionCodec(encoding))
    offset = document.offset(position)
    assert document.text[:offset] == "\n".join(lines)
    assert document.between(offset, offset).start == position
