"""Jinja's code generator, made to meter what it writes, and to write less for Python to compile and run.

The names that its code uses are in `sandbox.PROGRAM_GLOBALS`.
"""

from collections.abc import Callable, Iterable
from typing import Any

from jinja2 import Environment, nodes
from jinja2.compiler import CodeGenerator, Frame, MacroRef
from jinja2.idtracking import VAR_LOAD_RESOLVE

# A string constant that starts with this noncharacter stands for an entry of `context.lifted`.
LIFTED = "\ufdd0"
# Under its own name a macro would find itself, where dbt looks the name up like any other.
INNER_NAME = "this_macro__"

_TICK = nodes.ExprStmt(nodes.Const(None))  # stands for a look at the meter
_LENGTHENING_FILTERS = frozenset({"replace", "join", "indent", "format", "string", "center", "slice"})
_visitors: dict[type, Callable[..., None]] = {}


class _Functions(dict[str, str]):
    """The code for each filter or test. Under an `if`, an unknown one fails only if it is reached."""

    def __init__(self, kind: str, known: dict[str, Any]) -> None:
        self._kind = kind
        self._known = known

    def __missing__(self, name: str) -> str:
        return f"{self._kind}s[{name!r}]" if name in self._known else f"unknown({self._kind!r}, {name!r})"


class Generator(CodeGenerator):
    """Yields a template's values as they are, for YAML settings and for source maps."""

    def __init__(self, environment: Environment, *args: Any, **kwargs: Any) -> None:
        super().__init__(environment, *args, **kwargs)
        self.filters = _Functions("filter", environment.filters)
        self.tests = _Functions("test", environment.tests)
        self._can_return = False  # whether Python's `return` would leave the project's macro from here

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> None:
        kind = type(node)
        if kind not in _visitors:
            _visitors[kind] = getattr(Generator, f"visit_{kind.__name__}", Generator.generic_visit)
        _visitors[kind](self, node, *args, **kwargs)

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        """Jinja's walks the tree five times over, for features that a dbt project hardly uses."""
        if not getattr(node, "is_plain", False):
            return super().visit_Template(node, frame)
        frame = Frame(nodes.EvalContext(self.environment))
        frame.symbols.analyze_node(node)
        frame.toplevel = frame.rootlevel = True
        self.writeline("def root(context):")
        self.indent()
        self.writeline("if 0: yield")
        self.enter_frame(frame)
        self.blockvisit(node.body, frame)
        self.outdent()
        lines = "&".join(f"{jinja_line}={line}" for jinja_line, line in self.debug_info)
        return self.writeline(f"blocks = {{}}; debug_info = {lines!r}")

    def pull_dependencies(self, nodes: Iterable[nodes.Node]) -> None:
        """Filters and tests are looked up where they are used."""

    def get_resolve_func(self) -> str:
        return f"{self.get_context_ref()}.resolve_or_missing"

    def visit_Name(self, node: nodes.Name, frame: Frame) -> None:
        """The context gives an undefined value for a name that it lacks, so no use of one need ask."""
        ref = frame.symbols.ref(node.name)
        load = frame.symbols.find_load(ref)
        if node.ctx == "load" and load and load[0] == VAR_LOAD_RESOLVE:
            self.write(ref)
        else:
            super().visit_Name(node, frame)

    def visit_Const(self, node: nodes.Const, frame: Frame) -> None:
        if isinstance(node.value, str) and node.value.startswith(LIFTED):
            self.write(f"context.lifted[{node.value[1:]}]")
        elif isinstance(node.value, str):
            self.write(repr(node.value))
        else:
            super().visit_Const(node, frame)

    def visit_Getattr(self, node: nodes.Getattr, frame: Frame) -> None:
        self.write("attribute(")
        self.visit(node.node, frame)
        self.write(f", {node.attr!r})")

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        if returned := _returned(node):
            self._around("leave", self.visit, returned, frame)
        else:
            self.write("call(context, ")
            self.visit(node.node, frame)
            self.signature(node, frame, {"caller": "caller"} if forward_caller else None)
            self.write(")")

    def visit_Filter(self, node: nodes.Filter, frame: Frame) -> None:
        self._around(
            "bounded" if node.name in _LENGTHENING_FILTERS else "", super().visit_Filter, node, frame
        )

    def visit_List(self, node: nodes.List, frame: Frame) -> None:
        self._around(_limit_on(node.items), super().visit_List, node, frame)

    def visit_Dict(self, node: nodes.Dict, frame: Frame) -> None:
        self._around(_limit_on(pair.value for pair in node.items), super().visit_Dict, node, frame)

    def visit_Tuple(self, node: nodes.Tuple, frame: Frame) -> None:
        self._around(_limit_on(node.items) if node.ctx == "load" else "", super().visit_Tuple, node, frame)

    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        self.write("concat((")
        for operand in node.nodes:
            self._around(_conversion_of(operand), self.visit, operand, frame)
            self.write(", ")
        self.write("))")

    def visit_For(self, node: nodes.For, frame: Frame) -> None:
        node.body = [_TICK, *node.body]
        could_return = self._can_return
        self._can_return &= not node.recursive
        super().visit_For(node, frame)
        self._can_return = could_return

    def macro_body(self, node: nodes.Macro | nodes.CallBlock, frame: Frame) -> tuple[Frame, MacroRef]:
        could_return = self._can_return
        self._can_return = isinstance(node, nodes.Macro) and node.name == INNER_NAME
        if isinstance(node, nodes.Macro):  # nothing but these and loops can go on for long
            node.body = [_TICK, *node.body]
        made = super().macro_body(node, frame)
        self._can_return = could_return
        return made

    def visit_ExprStmt(self, node: nodes.ExprStmt, frame: Frame) -> None:
        if node is _TICK:
            self.writeline("if monotonic() >= meter.due: tick()")
        elif not self._wrote_return(node.node, frame):
            super().visit_ExprStmt(node, frame)

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        if frame.require_output_check:  # after `extends`, which fails for want of a loader
            return
        for child in node.nodes:
            if isinstance(child, nodes.TemplateData):
                self.writeline(
                    f"{frame.buffer}.append({child.data!r})" if frame.buffer else f"yield {child.data!r}"
                )
            elif not self._wrote_return(child, frame):
                self.writeline(f"{frame.buffer}.append(" if frame.buffer else "yield (", child)
                self._around(_conversion_of(child) if frame.buffer else "", self.visit, child, frame)
                self.write(")")

    def _wrote_return(self, node: nodes.Node, frame: Frame) -> bool:
        """Most macros end in a `return`, and an exception costs more than the rest of a short one."""
        if not (self._can_return and (returned := _returned(node))):
            return False
        self.writeline("return ", node)
        self.visit(returned, frame)
        return True

    def _around(
        self, function: str, visit: Callable[[Any, Frame], None], node: nodes.Node, frame: Frame
    ) -> None:
        if function:
            self.write(f"{function}(")
        visit(node, frame)
        if function:
            self.write(")")


def _returned(node: nodes.Node) -> nodes.Expr | None:
    """The value in `return(value)`."""
    match node:
        case nodes.Call(
            node=nodes.Name(name="return"), args=[value], kwargs=[], dyn_args=None, dyn_kwargs=None
        ):
            return value
    return None


def _limit_on(items: Iterable[nodes.Node]) -> str:
    return "" if all(isinstance(item, nodes.Const) for item in items) else "nested"


def _conversion_of(printed: nodes.Node) -> str:
    is_text = isinstance(printed, nodes.Concat) or (
        isinstance(printed, nodes.Const) and isinstance(printed.value, str)
    )
    return "" if is_text else "text"
