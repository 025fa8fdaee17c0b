"""Built-in macros: Python functions registered under dbt's names and argument names.

Each takes the current `NodeScope` first, and calls other macros through `scope.call`, so that a
project's override wins. Modules in `marks/`, `macros/` and `materializations/` serve every
warehouse; a warehouse's `macros/` folder adds its own.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from importlib import import_module
from inspect import signature
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NamedTuple, TypeVar

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.builtins.macro_aliases import with_aliases
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.templating.library import Macros
from tui_transform.engine.templating.macros import MacroCallable, PythonMacro

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = __name__.partition(".")[0]
_SHARED = [f"{__package__}.{folder}" for folder in ("marks", "macros", "materializations")]
_by_module: defaultdict[str, dict[str, PythonMacro]] = defaultdict(dict)
_signature = cache(signature)


class IndexEntry(NamedTuple):
    module: str
    languages: tuple[str, ...]


BuiltinIndex = dict[str, IndexEntry]


class _IndexedMacro(PythonMacro):
    """Its module is imported on the first call. Most commands need only a few of them."""

    def __init__(self, name: str, entry: IndexEntry) -> None:
        MacroCallable.__init__(self, "dbt", name, entry.languages)
        self.module = entry.module

    @cached_property
    def function(self) -> Callable[..., Any]:  # type: ignore[override]
        import_module(self.module)
        return _by_module[self.module][self.name].function


def _register(name: str, function: Callable[..., Any], owner: Callable[..., Any], *languages: str) -> None:
    _by_module[owner.__module__][name] = PythonMacro(name, function, languages)


def builtin(function: Function) -> Function:
    """Register a macro under the function's name, such as `is_incremental` or `TYPE__dateadd`."""
    _register(function.__name__.removesuffix("_"), function, function)
    return function


def dispatched(function: Function) -> Function:
    """Register the function as `default__name`, and `name` as the macro that dispatches to it."""
    name = function.__name__.removesuffix("_")  # `except_` stands for `except`

    def dispatch(scope: NodeScope, /, *args: Any, **kwargs: Any) -> Any:
        target = scope.dispatch(name, "dbt")
        if isinstance(target, PythonMacro):
            return target(*args, **kwargs)
        # A project's form may name its arguments differently, and may give them no defaults.
        if not kwargs and len(args) + 1 == function.__code__.co_argcount and not function.__kwdefaults__:
            return target(*args)
        bound = _signature(function).bind(scope, *args, **kwargs)
        bound.apply_defaults()
        return target(*bound.args[1:], **bound.kwargs)

    _register(f"default__{name}", function, function)
    _register(name, dispatch, function)
    return function


def materialization(
    name: str, adapter: str = "default", languages: tuple[str, ...] = ("sql",)
) -> Callable[[Function], Function]:
    """Like one in Jinja, it stores a result named "main" and returns `{"relations": [...]}`."""

    def register(function: Function) -> Function:
        _register(f"materialization_{name}_{adapter}", function, function, *languages)
        return function

    return register


@lru_cache(maxsize=1)
def builtin_macros(adapter: Adapter) -> Macros:
    return indexed_macros(builtin_index(type(adapter)), adapter)


def indexed_macros(index: BuiltinIndex, adapter: Adapter) -> Macros:
    own: Macros = {name: _IndexedMacro(name, entry) for name, entry in index.items()}
    return with_aliases(own, adapter.type, adapter.macro_aliases)


@cache
def builtin_index(adapter: type[Adapter]) -> BuiltinIndex:
    """Where each macro is. This imports every module, so the parse cache keeps a copy."""
    warehouse = adapter.__module__.rpartition(".")[0]
    index: BuiltinIndex = {}
    for package in (*_SHARED, f"{warehouse}.macros"):
        folder = Path(import_module(package).__path__[0])
        for file in sorted(folder.rglob("[!_]*.py")):
            module = ".".join([package, *file.relative_to(folder).with_suffix("").parts])
            import_module(module)
            index |= {name: IndexEntry(module, macro.languages) for name, macro in _by_module[module].items()}
    return index


def helpers_of(macro: PythonMacro) -> set[str]:
    """The macros that it may call: each string in its code, and in the functions that it names."""
    names: set[str] = set()
    functions = [macro.function]
    for function in functions:
        codes = [function.__code__]
        used = [cell.cell_contents for cell in function.__closure__ or ()]
        for code in codes:
            codes += [one for one in code.co_consts if isinstance(one, CodeType)]
            used += [*code.co_consts, *map(function.__globals__.get, code.co_names)]
        names.update(one for one in used if isinstance(one, str))
        ours = (one for one in used if isinstance(one, FunctionType) and one.__module__.startswith(_ROOT))
        functions += [one for one in ours if one not in functions]
    return names


def built_with(macro: PythonMacro) -> tuple[str, ...]:
    """The kinds of node that a macro helps to build: `BUILT_WITH` of its module or folder, or else all.

    A warehouse's form of a shared macro is never asked.
    """
    name = macro.function.__module__
    module = sys.modules[name]
    folder = sys.modules[name.rpartition(".")[0]]
    return getattr(module, "BUILT_WITH", getattr(folder, "BUILT_WITH", ("model", "seed", "snapshot")))
