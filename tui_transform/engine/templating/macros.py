"""Macros as callables: the project's, written in Jinja, and ours, written in Python."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

from jinja2.utils import missing

from tui_transform.engine.core.errors import Location, NeedsWarehouse, TransformError
from tui_transform.engine.templating.generator import INNER_NAME
from tui_transform.engine.templating.meter import METER
from tui_transform.engine.templating.programs import Program, located_program
from tui_transform.engine.templating.sandbox import MacroReturn, TrustedCallable, new_context
from tui_transform.engine.templating.scope import Scope, current_scope
from tui_transform.engine.templating.tags import Block

_OPENING = re.compile(r"\{%[-+]?\s*(?:macro|test)\s+\w+|\{%[-+]?\s*materialization\s[^%]*?(?=[-+]?%\})")
_CLOSING = re.compile(r"end\w+(?=\s*[-+]?%\}\Z)")
_ADAPTER = re.compile(r"""adapter\s*=\s*['"](\w+)""")
_LANGUAGES = re.compile(r"supported_languages\s*=\s*\[(.*?)\]", re.DOTALL)

MACRO_KEYWORDS = ("macro", "test", "materialization")


class MacroCallable(TrustedCallable):
    def __init__(self, package: str, name: str, languages: tuple[str, ...] = ("sql",)) -> None:
        self.package_name = package
        self.name = name
        self.unique_id = f"macro.{package}.{name}"
        self.languages = languages  # what a materialization supports

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        scope = current_scope.get()
        if not scope.macro_depth:
            scope.macros_called[self.unique_id] = None
        scope.macro_depth += 1
        try:
            return self._run(scope, args, kwargs)
        except NeedsWarehouse:
            if scope.unanswered is None or scope.macro_depth > 1 or self.name == "statement":
                raise
            return scope.unanswered()
        finally:
            scope.macro_depth -= 1

    def _run(self, scope: Scope, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        raise NotImplementedError

    def get_name(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<macro {self.package_name}.{self.name}>"


class PythonMacro(MacroCallable):
    """A function whose first argument is the current scope."""

    def __init__(
        self, name: str, function: Callable[..., Any], languages: tuple[str, ...] = ("sql",)
    ) -> None:
        super().__init__("dbt", name, languages)
        self.function = function

    def _run(self, scope: Scope, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            return self.function(scope, *args, **kwargs)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # raised inside it, not by the call
                raise
            raise TransformError(f"The macro '{self.name}' got the wrong arguments: {error}") from None


class JinjaMacro(MacroCallable):
    """Compiled on its first call, and then shared by every node and thread."""

    def __init__(
        self, package: str, name: str, source: str, start: Location, languages: tuple[str, ...]
    ) -> None:
        super().__init__(package, name, languages)
        self.source = source
        self._start = start

    @cached_property
    def _instance(self) -> tuple[Program, Any, int]:
        """Also how many arguments its function takes, or -1 if it takes a caller or any others."""
        plain = _OPENING.sub(_plain_opening, _CLOSING.sub("endmacro", self.source), count=1)
        compiled = located_program(plain, self.source, self._start)
        context = new_context()
        list(compiled.run(context))
        macro = context.vars[INNER_NAME]
        macro.name = self.name
        is_plain = not (macro.caller or macro.catch_kwargs or macro.catch_varargs)
        return compiled, macro, len(macro.arguments) if is_plain else -1

    def _run(self, scope: Scope, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        compiled, macro, arity = self._instance
        scope.jinja_macros_called.add(self.unique_id)
        if not (depth := METER.depth):
            METER.start()
        METER.depth = depth + 1
        try:
            if kwargs or len(args) > arity:
                return macro(*args, **kwargs)
            return macro._func(*args, *(missing,) * (arity - len(args)))
        except MacroReturn as returned:
            return returned.value
        except Exception as error:  # the user's code can raise anything
            raise self._explained(error, compiled) from None
        finally:
            METER.depth = depth

    def _explained(self, error: Exception, compiled: Program) -> TransformError:
        return compiled.explain(error, self.source, self._start)


def macro_name(block: Block) -> str:
    if block.keyword == "materialization":
        adapter = _ADAPTER.search(block.opening)
        return f"materialization_{block.name}_{adapter[1] if adapter else 'default'}"
    return f"test_{block.name}" if block.keyword == "test" else block.name


def languages_of(block: Block) -> list[str] | None:
    """Those that a materialization supports."""
    if block.keyword != "materialization":
        return None
    listing = _LANGUAGES.search(block.opening)
    return re.findall(r"\w+", listing[1]) if listing else ["sql"]


def _plain_opening(match: re.Match[str]) -> str:
    """Tests and materializations are macros by other names; a macro's parentheses are optional."""
    has_arguments = match.string[match.end() :].lstrip().startswith("(")
    return f"{{% macro {INNER_NAME}{'' if has_arguments else '()'}" + "\n" * match[0].count("\n")
