"""The Jinja environment: dbt's dialect, in Jinja's sandbox."""

import json
import re
from ast import literal_eval
from collections.abc import Callable
from functools import lru_cache
from time import monotonic
from types import (
    AsyncGeneratorType,
    BuiltinMethodType,
    CodeType,
    CoroutineType,
    FrameType,
    FunctionType,
    GeneratorType,
    MethodType,
    TracebackType,
)
from typing import Any, NoReturn

import jinja2
from jinja2 import nodes, runtime
from jinja2.ext import Extension
from jinja2.lexer import TokenStream
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import missing

from tui_transform.engine.templating import size_limits
from tui_transform.engine.templating.generator import Generator
from tui_transform.engine.templating.lexer import QuickParser, quick_tokens
from tui_transform.engine.templating.meter import METER, tick
from tui_transform.engine.templating.scope import current_scope

# What Jinja looks for on a value, and so an object that answers to any attribute must not have.
JINJA_MARKERS = ("jinja_pass_arg", "unsafe_callable", "alters_data")
# All but `format` and `format_map`, which can read attributes.
_HARMLESS_ATTRIBUTES: dict[type, set[str]] = {
    kind: {name for name in dir(kind) if not name.startswith(("_", "format"))} for kind in (dict, list, str)
}
_HARMLESS_ATTRIBUTES[LoopContext] = {"first", "last", "index", "index0"}
# The objects that have attributes which the sandbox refuses, besides those with an underscore.
_INTROSPECTIVE = (
    FunctionType,
    MethodType,
    type,
    CodeType,
    TracebackType,
    FrameType,
    GeneratorType,
    CoroutineType,
    AsyncGeneratorType,
)
_INHERITANCE = re.compile(r"self\b|\{%[-+]?\s*(?:block|extends)")
_FORMATS = ("format", "format_map")


class MacroReturn(Exception):
    def __init__(self, value: Any) -> None:
        self.value = value


def _return(data: Any) -> NoReturn:
    raise MacroReturn(data)


class Undefined(jinja2.Undefined):
    """Jinja's undefined value, except that while parsing it absorbs attributes, items and calls."""

    __slots__ = ()

    def _absorb(self, *args: Any, **kwargs: Any) -> Any:
        return self if current_scope.get().forgiving else self._fail_with_undefined_error()

    __getitem__ = __call__ = _absorb

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in JINJA_MARKERS:
            raise AttributeError(name)
        return self._absorb()


class ScopeContext(Context):
    lifted: tuple[str, ...] = ()

    def resolve_or_missing(self, key: str) -> Any:
        """`Scope.resolve`, spelled out, since each call of a macro asks for every name in it."""
        if key in self.vars:
            return self.vars[key]
        scope = current_scope.get()
        scope.names_read.add(key)
        if key in scope.bindings:
            return scope.bindings[key]
        if key in scope.macros:
            return scope.macros[key]
        if key in scope.providers:
            return scope.provided(key)
        return self.parent[key] if key in self.parent else _absent(key)


@lru_cache(maxsize=4096)
def _absent(name: str) -> Undefined:
    return Undefined(name=name)


class TrustedCallable:
    """One of our own callables, which the sandbox need not inspect before each call."""

    __slots__ = ()


class _Dialect(SandboxedEnvironment):
    context_class = ScopeContext
    code_generator_class = Generator
    intercepted_binops = frozenset({"+", "*", "**"})
    concat = staticmethod(size_limits.joined)

    def _tokenize(self, source: str, *args: Any) -> TokenStream:
        tokens = quick_tokens(source)
        return super()._tokenize(source, *args) if tokens is None else TokenStream(tokens, None, None)

    def _parse(self, source: str, name: str | None, filename: str | None) -> nodes.Template:
        tree = QuickParser(self, source, name, filename).parse()
        tree.is_plain = not _INHERITANCE.search(source)  # type: ignore[attr-defined]
        return tree

    def getattr(self, obj: Any, attribute: str) -> Any:
        # Most attributes that macros read are these, of which the sandbox has nothing to ask.
        kind = type(obj)
        if kind in _HARMLESS_ATTRIBUTES:
            if attribute in _HARMLESS_ATTRIBUTES[kind]:
                return getattr(obj, attribute)
            if kind is dict and attribute in obj and attribute[:1] != "_":
                return obj[attribute]
        elif attribute[:1] != "_" and not isinstance(obj, _INTROSPECTIVE):
            value = getattr(obj, attribute, missing)
            if value is missing:
                return self._item(obj, attribute)
            if not (isinstance(value, (MethodType, BuiltinMethodType)) and value.__name__ in _FORMATS):
                return value
        return super().getattr(obj, attribute)

    def _item(self, obj: Any, name: str) -> Any:
        try:
            return obj[name]
        except (TypeError, LookupError):
            return self.undefined(obj=obj, name=name)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "+":
            return size_limits.bounded(left + right)
        size_limits.check_operation(operator, left, right)
        return size_limits.nested(self.binop_table[operator](left, right))


def _call(context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    # Jinja's checks cost more than most calls do, and only concern callables with its markers.
    if isinstance(function, TrustedCallable) or (
        type(function) in (FunctionType, MethodType) and not function.__dict__
    ):
        return function(*args, **kwargs)
    if type(function) is BuiltinMethodType:  # such as a list's `extend`
        size_limits.bounded(function.__self__)
        return size_limits.bounded(function(*args, **kwargs))
    return size_limits.nested(ENVIRONMENT.call(context, function, *args, **kwargs))


def _unknown(kind: str, name: str) -> NoReturn:
    raise jinja2.TemplateRuntimeError(f"No {kind} named {name!r} found.")


def _dumps(value: Any, **options: Any) -> str:
    size_limits.check_nesting(value)
    return json.dumps(value, **options)


def _literal(value: Any) -> Any:
    try:
        return literal_eval(str(value))
    except (ValueError, SyntaxError):
        return {"true": True, "false": False}.get(str(value).lower(), value)


class Unconverted(str):
    """What as_bool or as_number could not convert: an error only if it is the template's whole value."""

    wanted: str

    @classmethod
    def of(cls, value: Any, wanted: str) -> "Unconverted":
        text = cls(value)
        text.wanted = wanted
        return text


def _conversion(name: str, *types: type) -> Callable[[Any], Any]:
    def convert(value: Any) -> Any:
        if not current_scope.get().wants_value:
            return value
        converted = str(value) if types == (str,) else _literal(value)
        if types and type(converted) not in types:
            return Unconverted.of(value, name)
        return converted

    return convert


class _StrayBlocks(Extension):
    """Outside the files that are searched for them, these blocks define nothing and print nothing."""

    tags = {"test", "materialization", "docs"}  # noqa: RUF012

    def parse(self, parser: Parser) -> list[nodes.Node]:
        keyword = next(parser.stream).value
        while not (parser.stream.eos or parser.stream.current.test("block_end")):
            next(parser.stream)
        parser.parse_statements((f"name:end{keyword}",), drop_needle=True)
        return []


ENVIRONMENT = _Dialect(
    extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols", _StrayBlocks],
    undefined=Undefined,
    optimized=False,
)
ENVIRONMENT.globals["return"] = _return
ENVIRONMENT.policies["json.dumps_function"] = _dumps
ENVIRONMENT.filters.update(
    as_text=_conversion("text", str),
    as_bool=_conversion("bool", bool),
    as_number=_conversion("number", int, float),
    as_native=_conversion("native"),
    is_list=lambda value: isinstance(value, list),
)


# What compiled templates can name.
PROGRAM_GLOBALS = {name: getattr(runtime, name) for name in runtime.exported} | {
    "environment": ENVIRONMENT,
    "undefined": Undefined,
    "cond_expr_undefined": jinja2.Undefined,
    "concat": size_limits.joined,
    "text": size_limits.as_text,
    "bounded": size_limits.bounded,
    "nested": size_limits.nested,
    "filters": ENVIRONMENT.filters,
    "tests": ENVIRONMENT.tests,
    "unknown": _unknown,
    "attribute": ENVIRONMENT.getattr,
    "call": _call,
    "leave": _return,
    "meter": METER,
    "monotonic": monotonic,
    "tick": tick,
}


def new_context() -> ScopeContext:
    return ScopeContext(ENVIRONMENT, ENVIRONMENT.globals, None, {})
