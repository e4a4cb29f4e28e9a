"""The tables that give ops their meaning, keyed by op class or by interface."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, overload

from pyopt.decl.dispatch import OpTable
from pyopt.ir import Operation
from pyopt.loader import dialect_of, dialect_part

if TYPE_CHECKING:
    from pyopt.interp.frame import Frame

T = TypeVar("T")
FunctionT = TypeVar("FunctionT", bound=Callable[..., object])
Action = Callable[["Frame"], object]

Lanes = Literal["looped", "batched", "together"]
"""How a rule meets a batch of lanes.

- `looped`: it never sees one. The machine calls it for each active lane, or once if they would all agree.
- `batched`: it takes `Array`s with batch axes, and minds `frame.active` if it can trap or has effects. It is looped
  only if an operand is `Varying`, or if it raises `Diverged`, as `frame.int` does, before any effect.
- `together`: it is never looped, as befits control flow and collectives. `Diverged` is an error.
"""

Tensors = Literal["shared", "read", "moved", "wrapped"]
"""What a rule does with tensor operands, which decides whether a later op may update one in place.

- `shared`: anything. `read`: it keeps no view of one that `is_exclusive`.
- `moved`: it hands each on at most once, and may write into one that `is_exclusive`.
- `wrapped`: it calls the rule of the one op in its region, and does what that does.
"""


class Rule(NamedTuple):
    prepare: Callable[[Any], Action]
    lanes: Lanes = "looped"
    tensors: Tensors = "shared"


class Table(OpTable[T]):
    """It imports the semantics of a dialect when one of its ops is first looked up."""

    def find(self, op: Operation) -> T | None:
        if type(op) not in self.entries:
            for base in type(op).__mro__:
                _load_semantics(base)
        return super().find(op)


def _load_semantics(kind: type) -> None:
    """An op may inherit its meaning from a base class in another dialect."""
    package = sys.modules[kind.__module__].__package__ if kind.__module__ in sys.modules else None
    if package and package.startswith("pyopt.dialects."):
        dialect_part(dialect_of(package.removeprefix("pyopt.dialects.")), "semantics")


RULES: Table[Rule] = Table()
LAUNCHERS: Table[Callable[[Any, Frame, Sequence[object]], Sequence[object]]] = Table()
RESTRUCTURERS: Table[Callable[[Any, Any], Any]] = Table()


@overload
def semantics(function: FunctionT, /) -> FunctionT: ...
@overload
def semantics(*, lanes: Lanes = ..., tensors: Tensors = ...) -> Callable[[FunctionT], FunctionT]: ...
def semantics(function: Any = None, /, *, lanes: Lanes = "looped", tensors: Tensors = "shared") -> Any:
    """Make `function(op, frame)` the meaning of the op classes that `op` is annotated with.

    It returns the result, a list of results, or nothing, and raises `Trap` to stop the program. A result may be a
    plain NumPy array, which is cast to the result's type and is undefined if any element of an operand is.
    """
    if function is None:
        return partial(semantics, lanes=lanes, tensors=tensors)
    RULES.add(function, Rule(lambda op: partial(function, op), lanes, tensors))
    return function


def prepared(*, lanes: Lanes = "looped", tensors: Tensors = "shared") -> Callable[[FunctionT], FunctionT]:
    """Like `semantics`, in two stages: `function(op)` is called once, and gives a function of the frame."""

    def register(function: FunctionT) -> FunctionT:
        prepare: Any = function
        RULES.add(function, Rule(prepare, lanes, tensors))
        return function

    return register


def launcher(function: FunctionT) -> FunctionT:
    """Make `function(op, frame, arguments)` the way to start a kind of function from outside, such as a kernel."""
    launch: Any = function
    LAUNCHERS.add(function, launch)
    return function


def restructurer(function: FunctionT) -> FunctionT:
    """Make `function(branch, callee)` the way to a twin that runs faster, or None, for a callee that starts so."""
    restructure: Any = function
    RESTRUCTURERS.add(function, restructure)
    return function
