"""The names that a template can see while it renders."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any, ClassVar, Self

from tui_transform.engine.core.files.bounds import Bounds

MISSING: Any = object()

# Macros are instantiated once, and find `ref`, `this` and the rest through this variable.
current_scope: ContextVar["Scope"] = ContextVar("current_scope")


class Scope:
    """Looks a name up in its bindings, then among macros, then computes it from `providers`."""

    providers: ClassVar[Mapping[str, Callable[[Any], Any]]] = {}
    forgiving = False  # while parsing, undefined names absorb attributes and calls
    bounds: Bounds | None = None  # of the files that an agent's templates may read
    unanswered: Callable[[], Any] | None = None  # gives the result of a macro that needs the warehouse
    wants_value = False  # rendering a YAML value, where as_bool and its kin take effect

    def __init__(self, macros: Mapping[str, Any] | None = None, **bindings: Any) -> None:
        self.macros = macros or {}
        self.bindings = bindings
        self.macro_depth = 0
        self.macros_called: dict[str, None] = {}  # by the template itself, as unique ids
        self.jinja_macros_called: set[str] = set()  # at any depth
        self.names_read: set[str] = set()  # found or not
        self._provided: dict[str, Any] = {}

    def bind(self, **bindings: Any) -> Self:
        self.bindings.update(bindings)
        return self

    def resolve(self, name: str) -> Any:
        """The value of `name`, or MISSING."""
        self.names_read.add(name)
        if name in self.bindings:
            return self.bindings[name]
        if name in self.macros:
            return self.macros[name]
        return self.provided(name)

    def provided(self, name: str) -> Any:
        """The context's own `name`, even if a macro overrides it."""
        if name not in self._provided:
            if name not in self.providers:
                return MISSING
            self.names_read.add(name)
            self._provided[name] = self.providers[name](self)
        return self._provided[name]

    def close(self) -> None:
        """What it provides refers back to it, and a parse runs without the garbage collector."""
        self._provided.clear()

    def nodes_in_view(self) -> int:
        """How many nodes the template has been given to loop over."""
        return 0

    def has_read(self, names: frozenset[str]) -> bool:
        return not names.isdisjoint(self._provided)

    def invoke(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call a macro with this scope current."""
        token = current_scope.set(self)
        try:
            return function(*args, **kwargs)
        finally:
            current_scope.reset(token)

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """Call a macro by name as a template would, so that a project's override wins."""
        return self.invoke(self.resolve(name), *args, **kwargs)
