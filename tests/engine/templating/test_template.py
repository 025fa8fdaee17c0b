import random

import jinja2
import pytest
from jinja2.parser import Parser
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from tui_transform.engine.compile.compiled import Compiled
from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.project.settings import SettingsScope
from tui_transform.engine.templating.lexer import quick_tokens
from tui_transform.engine.templating.macros import JinjaMacro
from tui_transform.engine.templating.sandbox import ENVIRONMENT
from tui_transform.engine.templating.template import render, render_chunks, render_value

START = Location("a.sql", 1)
PLAIN_JINJA = jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])

VALUES = [
    *("x", "y", "1", "none", "7 % 4", "x ~ 'z'", "'a' if x else \"b\"", "['p', 'q'] | join('-')"),
    *("'a' 'b'", "'}}'", '"%}"', "'{'", r"'\n\''", "{'k': {'j': 'v'}}['k']['j']"),
    *("z", "z is defined", "not y", "1.5e1", "(x, 2) | length", "seen", "seen.append(1)", "y is not string"),
]


def random_template(rng, depth):
    def tag(opening, text, closing):
        return f"{opening}{rng.choice(['', '-'])} {text} {rng.choice(['', '-'])}{closing}"

    def block(*statements):
        return "".join(tag("{%", text, "%}") + random_template(rng, depth - 1) for text in statements)

    value = rng.choice(VALUES)
    name = rng.choice("xyz")
    leaves = [
        lambda: "".join(rng.choices("a \n'\"}%#", k=rng.randint(0, 6))),
        lambda: tag("{{", value, "}}"),
        lambda: tag("{#", "it's {{\n", "#}"),
        lambda: tag("{%", f"set {name} = {value}", "%}"),
        lambda: tag("{%", f"set x, z = ({value}), 2", "%}"),
        lambda: tag("{%", "raw", "%}") + " {{ 'kept' }} " + tag("{%", "endraw", "%}"),
    ]
    blocks = [
        lambda: block(f"if ({value})", "else", "endif"),
        lambda: block(f"if {name}", f"elif ({value})", "endif"),
        lambda: block(f"with {name} = {value}", "endwith"),
        lambda: block(f"set {name} | trim", "endset"),
        lambda: block("for item in ['m', 'n']", "endfor"),
        lambda: block(f"set {name}", "endset"),
        lambda: block("filter upper", "endfilter"),
        lambda: block(f"macro own{depth}()") + "{% endmacro %}{{ 'a' }}" + f"{{{{ own{depth}() }}}}",
    ]
    return "".join(rng.choice(leaves + blocks if depth else leaves)() for _ in range(rng.randint(0, 3)))


def outcome(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except (jinja2.TemplateError, TransformError):
        return "an error"


@pytest.mark.parametrize("seed", range(4))
def test_a_template_cut_into_pieces_renders_as_jinja_renders_it_whole(seed):
    rng = random.Random(seed)
    for _ in range(60):
        source = rng.choice(["{##}", "{% set x = 0 %}{% set y = '' %}"]) + random_template(rng, 3)
        expected = outcome(lambda text: PLAIN_JINJA.from_string(text).render(z="given", seen=[]), source)
        assert outcome(render, source, SettingsScope(z="given", seen=[]), START) == expected, source


class Returned(Exception):
    pass


def returning(value):
    raise Returned(value)


@pytest.mark.parametrize("seed", range(2))
def test_a_macro_gives_what_jinjas_own_would(seed):
    rng = random.Random(seed)
    for _ in range(60):
        body = random_template(rng, 2).replace(" 1 ", " return([x, 1]) ") + rng.choice(["", "{{ kwargs }}"])
        source = "{% macro m(x, y=z) %}" + body + "{% endmacro %}"
        args, kwargs = rng.choice([((), {}), ((1,), {}), ((1, "b"), {}), ((1,), {"y": 3})])
        plain = PLAIN_JINJA.from_string(source).make_module({"z": "given", "seen": [], "return": returning}).m
        try:
            expected = outcome(plain, *args, **kwargs)
        except Returned as returned:
            [expected] = returned.args
        ours = JinjaMacro("shop", "m", source, START, ())
        found = outcome(SettingsScope(z="given", seen=[]).invoke, ours, *args, **kwargs)
        assert repr(found) == repr(expected), source


SCRAPS = [
    *("{{", "{{-", "{%", "{%+", "}}", "-}}", "%}", "-%}", "+%}", "{#", "{#-", "-#}", "#}", " ", "\n", "\xa0"),
    *(
        "a",
        "not",
        "é",
        "a²",
        "1",
        "0",
        "01",
        "1.5",
        "1_0",
        "2e3",
        "1if",
        ".",
        ",",
        ":",
        "-",
        "%",
        "|",
        "==",
        "!",
    ),
    *("(", ")", "[", "]", "{", "}", "'s'", "'", '"\\n"', "'\\x'", "'\n'", "if ", "set "),
]


@pytest.mark.parametrize("seed", range(2))
def test_the_quick_lexer_and_parser_give_jinjas_tokens_and_tree(seed):
    rng = random.Random(seed)
    understood = 0
    for _ in range(1500):
        scraps = "".join(rng.choices(SCRAPS, k=rng.randint(1, 6)))
        source = rng.choice(
            [scraps, f"a {{{{ {scraps} }}}}\n", f"{{% do f({scraps}) -%}}\n b", random_template(rng, 1)]
        )
        if (tokens := quick_tokens(source)) is not None:
            understood += 1
            theirs = list(PLAIN_JINJA.lexer.tokenize(source))
            spelled = [
                (line, kind, value.strip() if "_end" in kind else value) for line, kind, value in theirs
            ]
            assert tokens == spelled, source
        assert outcome(ENVIRONMENT.parse, source) == outcome(
            lambda text: Parser(PLAIN_JINJA, text).parse(), source
        )
    assert understood > 500


class Given:
    name = "given"
    _private = "kept"
    format = "{0.__class__}".format

    def __getitem__(self, key):
        return {"item": 1}[key]


def test_the_quick_ways_to_an_attribute_give_and_refuse_what_the_sandbox_does():
    values = [
        Given(),
        Given,
        Given().__getitem__,
        returning,
        returning.__code__,
        (n for n in "a"),
        "{0}",
        Markup("{0}"),
    ]
    values += [{"a": 1, "items": 2, "_b": 3, "": 4}, [1], (1,), 1.5, None, "a".upper]
    for value in values:
        for name in [*dir(value), "item", "absent", "a", "_b", "mro", ""]:
            ours, theirs = (
                get(ENVIRONMENT, value, name)
                for get in (type(ENVIRONMENT).getattr, SandboxedEnvironment.getattr)
            )
            assert type(ours) is type(theirs), (value, name)


def test_a_list_is_printed_as_it_is_at_that_point():
    assert render("{% set a = [] %}{{ a }}{% do a.append(1) %}{{ a }}", SettingsScope(), START) == "[][1]"


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("{{ 1 == 1 }}", True),
        ("{{ [1, 'a'] }}", [1, "a"]),
        ("{{ '5' }}", "5"),
        ("{{ '5' | as_number }}", 5),
        ("{{ 'False' | as_bool }}", False),
        ("{{ 5 | as_text }}", "5"),
        ("{% if true %}{{ 2 }}{% endif %}", 2),
        ("n{{ 2 }}", "n2"),
    ],
)
def test_a_lone_expression_in_yaml_keeps_its_type(source, value):
    rendered = render_value(source, SettingsScope(), START)
    assert (rendered, type(rendered)) == (value, type(value))


@pytest.mark.parametrize(
    ("source", "line", "says"),
    [
        ("a\n{% if x %}\nb", 2, "endif"),
        ("a\n\n{{ 1 + }}", 3, "Invalid Jinja"),
        ("a\n{{ 'x' | nosuch }}", 2, "nosuch"),
        ("a\n{% for n in [1] %}\n\n{{ missing() }}\n{% endfor %}", 4, "'missing' is undefined"),
        ("{{ 1 }}\n{{ 1 / 0 }}", 2, "division by zero"),
        ("\n{{ ''.__class__.__mro__ }}", 2, "unsafe"),
        ("{{ {'__class__': 1}.__class__.mro() }}", 1, "unsafe"),
        ("{{ '{0.__class__.__mro__}'.format('') }}", 1, "unsafe"),
        ("{{ range(10 ** 9) | list }}", 1, "too big"),
    ],
)
def test_errors_name_their_line(source, line, says):
    with pytest.raises(TransformError, match=says) as raised:
        render(source, SettingsScope(), START)
    assert raised.value.location == Location("a.sql", line)


def test_a_set_block_reads_the_value_that_it_replaces():
    assert render("{% set x = 'a' %}{% set x %}{{ x }}b{% endset %}{{ x }}", SettingsScope(), START) == "ab"


def test_every_output_line_knows_its_source_line():
    source = "one\n{% for n in [1, 2] -%}\n  item {{ n }}\n{% endfor -%}\n{{ 'a\\nb' }}\n{# gone\n#}last"
    compiled = Compiled(render_chunks(source, SettingsScope(), START), START)
    assert list(zip(compiled.sql.split("\n"), compiled.source_lines(), strict=True)) == [
        ("one", 1), ("item 1", 3), ("item 2", 3), ("a", 5), ("b", 5), ("last", 7),
    ]  # fmt: skip


def test_methods_and_functions_can_be_called_in_loops_and_blocks():
    body = "{% for word in ['a'] %}{{ word.upper() }}{% endfor %}{{ tojson('b'.upper()) }}"
    source = "{% block b %}" + body + "{% endblock %}"
    assert render(source, SettingsScope(), START) == 'A"B"'
