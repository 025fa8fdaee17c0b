"""The Jinja environment: dbt's dialect, in Jinja's sandbox."""

import json
from ast import literal_eval
from collections.abc import Callable
from time import monotonic
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any, NoReturn

import jinja2
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.ext import Extension
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import missing

from tui_transform.engine.templating import size_limits
from tui_transform.engine.templating.meter import METER, tick
from tui_transform.engine.templating.scope import current_scope

# A string constant that starts with this noncharacter stands for an entry of `context.lifted`.
LIFTED = "\ufdd0"
# What Jinja looks for on a value, and so an object that answers to any attribute must not have.
JINJA_MARKERS = ("jinja_pass_arg", "unsafe_callable", "alters_data")
_TICK = nodes.ExprStmt(nodes.Const(None))  # stands for a look at the meter
# Around an expression that is printed. Most are text already, and are spared a call.
_AS_TEXT = ("(shown if isinstance(shown := (", "), str) else environment.as_text(shown))")
_LENGTHENING_FILTERS = frozenset({"replace", "join", "indent", "format", "string", "center", "slice"})
# All but `format` and `format_map`, which can read attributes.
_HARMLESS_ATTRIBUTES: dict[type, set[str]] = {
    kind: {name for name in dir(kind) if not name.startswith(("_", "format"))} for kind in (dict, list, str)
}
_HARMLESS_ATTRIBUTES[LoopContext] = {"first", "last", "index", "index0"}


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
        if key in self.vars:
            return self.vars[key]
        scope = current_scope.get()
        # Jinja asks for a macro's own variables too, on every call, so most names are not there.
        if key in scope.bindings or key in scope.macros or key in scope.providers:
            return scope.resolve(key)
        scope.names_read.add(key)
        return self.parent.get(key, missing)


class _Generator(CodeGenerator):
    """Yields a template's values as they are, for YAML settings and for source maps."""

    def visit_Const(self, node: nodes.Const, frame: Frame) -> None:
        if isinstance(node.value, str) and node.value.startswith(LIFTED):
            self.write(f"context.lifted[{node.value[1:]}]")
        else:
            super().visit_Const(node, frame)

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        """Most macros end in a `return`, which need not be checked like other calls."""
        is_return = isinstance(node.node, nodes.Name) and node.node.name == "return"
        if is_return and len(node.args) == 1 and not (node.kwargs or node.dyn_args or node.dyn_kwargs):
            self.write("environment.leave(")
            self.visit(node.args[0], frame)
            self.write(")")
        else:
            super().visit_Call(node, frame, forward_caller=forward_caller)

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> None:
        if node is _TICK:
            self.writeline("if monotonic() >= meter.due: tick()")
            return
        if isinstance(node, (nodes.For, nodes.Macro)):  # nothing else can go on for long
            node.body = [_TICK, *node.body]
        if limit := _limit_on(node):
            self.write(f"environment.{limit}(")
        super().visit(node, *args, **kwargs)
        if limit:
            self.write(")")

    def _output_child_to_const(self, node: nodes.Expr, frame: Frame, finalize: Any) -> str:
        if not isinstance(node, nodes.TemplateData):
            raise nodes.Impossible
        return node.data

    def _output_child_pre(self, node: nodes.Expr, frame: Frame, finalize: Any) -> None:
        self.write("(" if frame.buffer is None else _AS_TEXT[0])

    def _output_child_post(self, node: nodes.Expr, frame: Frame, finalize: Any) -> None:
        self.write(")" if frame.buffer is None else _AS_TEXT[1])

    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        self.write("environment.concat((")
        for operand in node.nodes:
            self.write(_AS_TEXT[0])
            self.visit(operand, frame)
            self.write(f"{_AS_TEXT[1]}, ")
        self.write("))")


def _limit_on(node: nodes.Node) -> str | None:
    """The function of `size_limits` that an expression's value goes through."""
    if isinstance(node, (nodes.List, nodes.Dict)) or (isinstance(node, nodes.Tuple) and node.ctx == "load"):
        values = (item.value if isinstance(item, nodes.Pair) else item for item in node.items)
        return None if all(isinstance(value, nodes.Const) for value in values) else "nested"
    return "bounded" if isinstance(node, nodes.Filter) and node.name in _LENGTHENING_FILTERS else None


class TrustedCallable:
    """One of our own callables, which the sandbox need not inspect before each call."""

    __slots__ = ()


class _Dialect(SandboxedEnvironment):
    context_class = ScopeContext
    code_generator_class = _Generator
    intercepted_binops = frozenset({"+", "*", "**"})
    as_text = staticmethod(size_limits.as_text)
    bounded = staticmethod(size_limits.bounded)
    nested = staticmethod(size_limits.nested)
    concat = staticmethod(size_limits.joined)
    leave = staticmethod(_return)

    def getattr(self, obj: Any, attribute: str) -> Any:
        # Most attributes that macros read are these, of which the sandbox has nothing to ask.
        if attribute in _HARMLESS_ATTRIBUTES.get(type(obj), ()):
            return getattr(obj, attribute)
        if type(obj) is dict and attribute in obj and attribute[0] != "_":
            return obj[attribute]
        return super().getattr(obj, attribute)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "+":
            return size_limits.bounded(left + right)
        size_limits.check_operation(operator, left, right)
        return size_limits.nested(self.binop_table[operator](left, right))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if kwargs:  # Jinja adds these for callables that take its context, and ours take none
            kwargs.pop("_loop_vars", None)
            kwargs.pop("_block_vars", None)
        # Jinja's checks cost more than most calls do, and only concern callables with its markers.
        if isinstance(function, TrustedCallable) or (
            type(function) in (FunctionType, MethodType) and not function.__dict__
        ):
            return function(*args, **kwargs)
        if type(function) is BuiltinMethodType:  # such as a list's `extend`
            size_limits.bounded(function.__self__)
            return size_limits.bounded(function(*args, **kwargs))
        return size_limits.nested(super().call(context, function, *args, **kwargs))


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
PROGRAM_GLOBALS = {"environment": ENVIRONMENT, "meter": METER, "monotonic": monotonic, "tick": tick}


def new_context() -> ScopeContext:
    return ScopeContext(ENVIRONMENT, ENVIRONMENT.globals, None, {})
