"""`mx.sym` for a process that cannot import MXNet.

Expressions are recorded, and the oracle replays them on the real API, so the graph that a test
gets is the one MXNet writes:

    x = sym.var("data")
    y = sym.contrib.div_sqrt_dim(sym.FullyConnected(x, num_hidden=8) + 1)
"""

import functools
import inspect
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


def _recorded(function: Callable[[Any, Any], Any], reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Symbol", other: object) -> "Symbol":
        return Symbol(function, (other, self) if reflected else (self, other))

    return method


@dataclass(eq=False)
class Symbol:
    """One call: of a function in `mx.sym`, given by its dotted path, or of a Python operator."""

    function: str | Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any] = field(default_factory=dict)

    __add__ = _recorded(operator.add)
    __sub__ = _recorded(operator.sub)
    __mul__ = _recorded(operator.mul)
    __truediv__ = _recorded(operator.truediv)
    __radd__ = _recorded(operator.add, reflected=True)
    __rsub__ = _recorded(operator.sub, reflected=True)
    __rmul__ = _recorded(operator.mul, reflected=True)
    __rtruediv__ = _recorded(operator.truediv, reflected=True)
    __gt__ = _recorded(operator.gt)
    __getitem__ = _recorded(operator.getitem)
    # The number of outputs is unknown here, so iterating by index would never end.
    __iter__ = None

    def astype(self, dtype: str) -> "Symbol":
        return Symbol(operator.methodcaller("astype", dtype), (self,))

    def as_numpy(self) -> "Symbol":
        """The same value, as the operators in `sym.np` and `sym.npx` want it."""
        return Symbol(operator.methodcaller("as_np_ndarray"), (self,))


@dataclass(eq=False)
class Traced:
    """A function for MXNet to call, such as the body of a loop."""

    parameters: list[Symbol]
    result: object


def traced(function: Callable[..., object]) -> Traced:
    parameters = [Symbol(name, ()) for name in inspect.signature(function).parameters]
    return Traced(parameters, function(*parameters))


@dataclass(frozen=True)
class _Namespace:
    path: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> "_Namespace":
        if name.startswith("__"):
            raise AttributeError(name)
        return _Namespace((*self.path, name))

    def __call__(self, *args: object, **kwargs: object) -> Symbol:
        return Symbol(".".join(self.path), args, kwargs)


sym = _Namespace()


def replay(outputs: list[Symbol], api: Any) -> list[Any]:
    """Makes the recorded calls on `api`, each once however many consumers it has."""
    built: dict[Symbol, Any] = {}

    def apply(function: Traced, *arguments: object) -> Any:
        built.update(zip(function.parameters, arguments, strict=True))
        return build(function.result)

    def build(value: object) -> Any:
        if isinstance(value, Traced):
            return functools.partial(apply, value)
        if isinstance(value, list | tuple):
            return type(value)(map(build, value))
        if not isinstance(value, Symbol):
            return value
        if value not in built:
            function = value.function
            call = operator.attrgetter(function)(api) if isinstance(function, str) else function
            args = [build(arg) for arg in value.args]
            built[value] = call(*args, **{key: build(arg) for key, arg in value.kwargs.items()})
        return built[value]

    return [build(output) for output in outputs]
