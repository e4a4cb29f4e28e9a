"""Facts that several kinds of op share. An op states one by inheriting from its class."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, ClassVar

from pyopt import ir
from pyopt.decl.bounds import Dimension, Term
from pyopt.decl.constraints import AnyTensor
from pyopt.decl.op import Effect, Op
from pyopt.diagnostics import Invalid
from pyopt.ir import Attribute, Block, Operation, Region, Type, Value
from pyopt.ir.opaque import OpaqueOp


class Pure(Op):
    """Has no effect of its own. The ops in its regions may still have some."""

    effects = Effect.NONE


class Speculatable(Pure):
    """Cannot trap, so it may run where it would not have. An op that sometimes can overrides the method."""

    def speculation_hazard(self) -> str | None:
        return None


class ViewLike(Op):
    """Its first result shares the memory of its first operand, which it neither reads nor writes."""

    effects = Effect.NONE
    keeps_order: ClassVar[bool] = False
    """Whether the result has all the operand's elements, in the same row-major order."""

    @property
    def viewed(self) -> Value:
        return self.operands[0]

    def effects_on(self, position: int) -> Effect:
        return super().effects_on(position) if position else Effect.NONE

    def aliased_operands(self, result: Value) -> Sequence[int]:
        return () if result.position else (0,)


class TensorOrigin(Op):
    """Gives a tensor that it does not compute: one with undefined elements, or the contents of a buffer."""

    @property
    def is_undefined(self) -> bool:
        return self.source_buffer is None

    @property
    def source_buffer(self) -> Value | None:
        return None

    @property
    def lends_buffer(self) -> bool:
        """Whether updates of the tensor may be made in `source_buffer`."""
        return False


class Measurement(Pure):
    """Gives the size of its first operand, in the dimension that the second names."""

    def effects_on(self, position: int) -> Effect:
        return Effect.NONE

    def bounds_of_index(self, value: Value) -> Dimension | None:
        source, dim = self.operands[0], constant_int(self.operands[1])
        is_known = isinstance(source.type, ir.ShapedType) and dim is not None and 0 <= dim < source.type.rank
        return (source, dim or 0) if is_known else None

    def speculation_hazard(self) -> str | None:
        return None if self.bounds_of_index(self.results[0]) else "could name a dimension that does not exist"


class ShapeAware(Op):
    """Has many results, and lists their dynamic sizes among its operands."""

    def dynamic_shapes(self) -> Mapping[Value, Sequence[int | Value]]:
        """All sizes of each result that has a dynamic one. Finding those of one result would take as long."""
        raise NotImplementedError


class ParallelUpdate(Pure):
    """An op inside `scf.forall.in_parallel`. It writes one iteration's part of a shared tensor."""

    parents = ("scf.forall.in_parallel",)

    @property
    def updated(self) -> Value:
        """The argument of the loop that it writes into."""
        raise NotImplementedError

    def build_sequential(self, builder: ir.Builder, destination: Value) -> Value:
        """Insert the ordinary op that makes the same update to `destination`, and return the new tensor."""
        raise NotImplementedError


class Terminator(Speculatable):
    is_terminator = True


class Branch(Terminator):
    """Passes values to the arguments of its successors."""

    def successor_operands(self, position: int) -> Sequence[Value]:
        raise NotImplementedError


class Commutative(Op):
    """Its two operands may be swapped."""


class ConstantLike(Speculatable):
    """Has one result, known at compile time."""

    def constant_value(self) -> Attribute:
        raise NotImplementedError


class Elementwise(Pure):
    """Works on scalars, and alike on each element of vectors and tensors of one shape."""

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return next(((each, dim) for each in self.operands if isinstance(each.type, ir.TensorType)), None)


class DestinationStyle(Op):
    """Writes into its `destinations`. Each tensor among them gives one result of the same type."""

    @property
    def destinations(self) -> Sequence[Value]:
        raise NotImplementedError

    @property
    def destination_positions(self) -> range:
        """Where the destinations stand among the operands. They follow one another."""
        wanted, operands = list(self.destinations), self.operands
        starts = reversed(range(len(operands) - len(wanted) + 1))
        start = next(start for start in starts if operands[start : start + len(wanted)] == wanted)
        return range(start, start + len(wanted))

    def effects_on(self, position: int) -> Effect:
        return Effect.READ | Effect.WRITE if position in self.destination_positions else Effect.READ

    def aliased_operands(self, result: Value) -> Sequence[int]:
        tensors = [at for at in self.destination_positions if isinstance(self.operands[at].type, AnyTensor)]
        return (tensors[result.position],) if len(tensors) == len(self.results) else ()

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return next(((self.operands[at], dim) for at in self.aliased_operands(result)), None)

    def may_overwrite(self, read: int, written: int) -> bool:
        """Whether these two operands may be one buffer: each element is read only before it is written."""
        return False


def tensors_written(op: DestinationStyle) -> list[Type]:
    """For `field(derive=...)`: the result types that follow from the destinations."""
    return [each.type for each in op.destinations if isinstance(each.type, AnyTensor)]


def types_yielded(op: Operation) -> Sequence[Type]:
    """For `field(derive=...)`: what the first region yields, if it has been filled."""
    lasts = filter(None, (block.last for block in op.regions[0].blocks))
    return next((ir.types_of(last.operands) for last in lasts if last.is_terminator and not last.successors), ())


class SymbolTable(Op):
    """Each op directly inside it that has a `sym_name` has a different one."""


class SymbolUser(Op):
    def verify_symbols(self, symbols: Symbols) -> None:
        """Raise `Invalid` if a symbol that the op names is missing or does not fit."""
        raise NotImplementedError


class Analyzed(Op):
    """Has a rule that looks along use chains, which stays linear only if all such ops share their findings."""

    def verify_with(self, memo: dict[type, Any]) -> None:
        """Called once the whole IR has passed `verify`. `memo` lasts for one run of the verifier."""
        raise NotImplementedError


class FunctionLike(Op):
    """A named, isolated region with a signature. It has the properties `sym_name` and `function_type`."""

    is_isolated = True

    @property
    def symbol(self) -> str:
        return symbol_name(self) or ""

    @property
    def signature(self) -> ir.FunctionType:
        signature = self.properties.get("function_type")
        assert isinstance(signature, ir.FunctionType)
        return signature

    @property
    def region(self) -> Region:
        return self.regions[0]

    @property
    def entry(self) -> Block | None:
        """The first block; None for a declaration."""
        blocks = self.region.blocks
        return blocks[0] if blocks else None

    def storage_of(self, value: Value) -> Hashable | None:
        return value if value.block is self.entry else None


def symbol_name(op: Operation) -> str | None:
    name = op.properties.entries.get("sym_name") or op.attributes.entries.get("sym_name")
    return name.value if isinstance(name, ir.StringAttr) else None


def symbol_visibility(op: Operation) -> str:
    visibility = op.properties.get("sym_visibility") or op.attributes.get("sym_visibility")
    return visibility.value if isinstance(visibility, ir.StringAttr) else "public"


def symbol_references(op: Operation) -> list[ir.SymbolRefAttr]:
    """Those among its properties, alone or in an array."""
    lists = (each.elements if isinstance(each, ir.ArrayAttr) else (each,) for _, each in op.properties.items)
    return [one for listed in lists for one in listed if isinstance(one, ir.SymbolRefAttr)]


class Symbols:
    """Looks symbols up. It remembers each table, so make a new one after adding or removing a symbol."""

    def __init__(self) -> None:
        self._tables: dict[Operation, dict[str | None, Operation]] = {}

    def inside(self, table: Operation, name: str) -> Operation | None:
        if table not in self._tables:
            ops = [op for region in table.regions for block in region.blocks for op in block.ops]
            # An opaque op may only be mentioning its symbol, so a real definition wins.
            self._tables[table] = {op.symbol: op for op in ops if isinstance(op, OpaqueOp)}
            self._tables[table].update((symbol_name(op), op) for op in ops)
        return self._tables[table].get(name)

    def lookup(self, user: Operation, reference: str | ir.SymbolRefAttr) -> Operation | None:
        """The op that `reference` names, in the nearest table around `user`."""
        found: Operation | None = user.enclosing(SymbolTable)
        for name in (reference,) if isinstance(reference, str) else reference.path:
            found = found and self.inside(found, name)
        return found

    def referred_to(self, user: Operation) -> list[Operation]:
        return [found for reference in symbol_references(user) if (found := self.lookup(user, reference))]

    def may_mean_unknown_op(self, user: Operation) -> bool:
        """Whether a symbol in the op's properties may be defined by an op that we do not know."""
        for reference in symbol_references(user):
            found = (
                self.lookup(user, ir.SymbolRefAttr(reference.path[:end])) for end in range(len(reference.path), 0, -1)
            )
            if isinstance(next(filter(None, found), None), OpaqueOp):
                return True
        return any(isinstance(outer, OpaqueOp) for outer in user.ancestors())


def constant_of(value: Value) -> Attribute | None:
    producer = value.producer
    return producer.constant_value() if isinstance(producer, ConstantLike) else None


def constant_int(size: int | Value) -> int | None:
    """The number that a size or an integer value is known to be."""
    if isinstance(size, int):
        return size
    constant = constant_of(size)
    return constant.value if isinstance(constant, ir.IntegerAttr) else None


def effects_of(op: Operation) -> Effect:
    """The effects of an op and of all inside it. An op that we do not know may have any."""
    if not op.regions:
        return op.own_effects() if isinstance(op, Op) else Effect.ANY
    total = none = Effect.NONE
    pending: list[Operation | None] = [op]
    for inner in pending:
        while inner is not None:
            if not isinstance(inner, Op):
                return Effect.ANY
            if (effects := inner.own_effects()) is not none:
                total |= effects
            for region in inner.regions:
                for block in region.blocks:
                    pending.append(block.first)
            inner = None if inner is op else inner.next
    return total


_UNOBSERVABLE = (Effect.NONE, Effect.READ, Effect.ALLOCATE, Effect.READ | Effect.ALLOCATE)


def is_dead(op: Operation) -> bool:
    """Whether erasing the op changes nothing that can be observed."""
    for result in op.results:
        if result.uses:
            return False
    if op.is_terminator or op.is_isolated:
        return False
    if not op.results and (parent := op.parent_op) is not None and parent.is_terminator:
        return False  # it is part of what the terminator yields
    return effects_of(op) in _UNOBSERVABLE


def check_same_types(what: str, found: Sequence[Type], reference: str, expected: Sequence[Type]) -> None:
    """For verifiers: two lists of types, such as what a terminator yields and its parent's results."""
    if found == expected:
        return
    if len(found) != len(expected):
        raise Invalid(f"has {len(found)} {what}, but {len(expected)} {reference}")
    for position, (one, other) in enumerate(zip(found, expected, strict=True)):
        if one is not other:
            raise Invalid(f"has type '{one}' at position {position} of its {what}, but '{other}' in the {reference}")
