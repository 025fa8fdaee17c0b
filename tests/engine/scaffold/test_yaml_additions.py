from textwrap import dedent

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tui_transform.engine.core.edits import edited
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.scaffold.yaml_additions import additions

VALUES = {"accepted_values": {"values": ["a", "no"]}}


def added(text, column):
    text = dedent(text)
    wanted = {"models": [{"name": "m", "columns": [column]}]}
    return edited(text, additions(text, "a.yml", wanted, str))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "models:\n  - name: m\n    columns:\n      - name: x\n"),
        ("# é", "# é\nmodels:\n  - name: m\n    columns:\n      - name: x\n"),
        ("---\n", "---\nmodels:\n  - name: m\n    columns:\n      - name: x\n"),
        ("version: 2", "version: 2\n\nmodels:\n  - name: m\n    columns:\n      - name: x"),
        ("models: []  # none\n", "models:  # none\n  - name: m\n    columns:\n      - name: x\n"),
        ("models:\nseeds:\n", "models:\n  - name: m\n    columns:\n      - name: x\nseeds:\n"),
        ("models:\n- name: m # 😀 é\n", "models:\n- name: m # 😀 é\n  columns:\n  - name: x\n"),
        ("models: [{name: m}]", "models: [{name: m, columns: [{name: x}]}]"),
        ("models:\n  - {name: m, columns: ~}\n", "models:\n  - {name: m, columns: [{name: x}]}\n"),
        (
            "models:\n  -   name: m\n      description: |\n        Text.\n\n  # Next\n  -   name: n\n",
            "models:\n  -   name: m\n      description: |\n        Text.\n      columns:\n        - name: x\n"
            "\n  # Next\n  -   name: n\n",
        ),
        (
            "models:\n  - name: m\n    columns:\n      - name: a\n        # tests: [unique]\n    # later\n",
            "models:\n  - name: m\n    columns:\n      - name: a\n        # tests: [unique]\n"
            "      - name: x\n    # later\n",
        ),
        (
            "models:\n  - name: m\n    columns:\n      - &a {name: a}\n\n      - *a\n",
            "models:\n  - name: m\n    columns:\n      - &a {name: a}\n\n      - *a\n\n      - name: x\n",
        ),
        ("models:\n  - {name: m, columns: [{name: x}]}\n", "models:\n  - {name: m, columns: [{name: x}]}\n"),
    ],
)
def test_an_addition_takes_the_style_of_its_file(before, after):
    assert added(before, {"name": "x"}) == after


@pytest.mark.parametrize(
    ("tests", "test", "after"),
    [
        ("[unique]  # key", "not_null", "[unique, not_null]  # key"),
        ("[]", "not_null", "[not_null]"),
        ("[\n  unique,  # key\n  ]", "not_null", "[\n  unique, not_null,  # key\n  ]"),
        ("\n  - unique  # key", "not_null", "\n  - unique  # key\n  - not_null"),
        ("['unique']  # key", VALUES, " # key\n- 'unique'\n- accepted_values:\n    values: [a, \"no\"]"),
    ],
)
def test_a_test_joins_the_list_however_that_is_written(tests, test, after):
    def file(tests):
        return (
            "models:\n- name: m\n  columns:\n  - name: x\n    tests: " + tests.replace("\n", "\n    ") + "\n"
        )

    assert added(file(tests), {"name": "x", "tests": [test]}) == file(after)


@pytest.mark.parametrize(
    "text",
    [
        "models:\n- name: m\n  columns: &c\n  - name: a\n- name: n\n  columns: *c\n",
        "models:\n- name: n\n  columns: &c\n  - name: a\n- name: m\n  columns: *c\n",
        "models:\n- &n\n  name: n\n  columns: [{name: a}]\n- name: m\n  <<: *n\n",
    ],
)
def test_what_other_entries_share_is_not_changed(text):
    with pytest.raises(TransformError, match="anchor"):
        added(text, {"name": "x"})


@given(
    st.text(st.characters(exclude_categories=["Cs"]), max_size=12).filter(lambda name: name != "a"),
    st.sampled_from([True, False, None]),
    st.integers(2, 6),
)
def test_any_name_is_read_back_from_a_file_of_any_style(name, flow, indent):
    document = {"models": [{"name": "m", "columns": [{"name": "a", "tests": ["unique"]}]}, {"name": "n"}]}
    text = yaml.safe_dump(document, default_flow_style=flow, indent=indent, width=30)
    document["models"][0]["columns"].append({"name": name})
    assert yaml.safe_load(added(text, {"name": name})) == document
