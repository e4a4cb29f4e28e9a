"""Operations, values, blocks and regions.

The methods here keep links and use lists right, and tell nobody. A pass edits through a `Rewriter`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, repeat
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, overload

from pyopt.diagnostics import NOWHERE, Location
from pyopt.ir.attributes import NO_ATTRIBUTES, DictionaryAttr
from pyopt.ir.base import Type

if TYPE_CHECKING:
    import typing_extensions

    TypeT = typing_extensions.TypeVar("TypeT", bound=Type, covariant=True, default=Type)
else:
    TypeT = TypeVar("TypeT", bound=Type, covariant=True)
OpT = TypeVar("OpT", bound="Operation")

_ORDER_GAP = 1 << 32
_type_of = attrgetter("type")


class Value(Generic[TypeT]):
    """Result number `position` of `producer`, or a block argument, whose producer is None."""

    __slots__ = ("position", "producer", "type", "uses")

    def __init__(self, type: TypeT, producer: Operation | None, position: int) -> None:
        self.type = type
        self.producer = producer
        self.position = position
        self.uses: dict[tuple[Operation, int], None] = {}
        """An ordered set of (op, operand position)."""

    @property
    def users(self) -> list[Operation]:
        """The ops that use this value, each once."""
        return list({user: None for user, _ in self.uses})

    @property
    def block(self) -> Block:
        """The block that defines this value."""
        assert self.producer is not None
        return self.producer.block

    def replace_all_uses_with(self, other: Value) -> None:
        if other is not self:
            for user, position in self.uses:
                user.operands[position] = other
            other.uses.update(self.uses)
            self.uses = {}

    def __repr__(self) -> str:
        origin = f"result {self.position} of {self.producer.name}" if self.producer else f"argument {self.position}"
        return f"<{origin}: {self.type}>"


class BlockArgument(Value):
    __slots__ = ("location", "owner")

    def __init__(self, type: Type, owner: Block, position: int, location: Location) -> None:
        Value.__init__(self, type, None, position)
        self.owner = owner
        self.location = location

    @property
    def block(self) -> Block:
        return self.owner


class Operation:
    """One op. `properties` are the attributes that its kind declares; `attributes` are any others."""

    __slots__ = (
        "attributes",
        "location",
        "next",
        "operands",
        "order",
        "parent",
        "previous",
        "properties",
        "regions",
        "results",
        "successors",
    )

    name: str
    definition: ClassVar[Any] = None
    """A declared op reads its declaration when this is first asked for, which must precede any instance."""
    is_terminator: ClassVar[bool] = False
    reads_producers: ClassVar[bool] = False
    """Whether its meaning depends on the attributes of its operands' producers, so that those must stay."""
    is_isolated: ClassVar[bool] = False
    """Whether its regions may not use values from outside."""

    operands: list[Value]
    results: tuple[Value, ...]
    properties: DictionaryAttr
    attributes: DictionaryAttr
    regions: tuple[Region, ...]
    successors: tuple[Block, ...]
    location: Location
    parent: Block | None
    previous: Operation | None
    next: Operation | None
    order: int

    @classmethod
    def create(
        cls,
        operands: Iterable[Value] = (),
        result_types: Sequence[Type] = (),
        properties: DictionaryAttr = NO_ATTRIBUTES,
        attributes: DictionaryAttr = NO_ATTRIBUTES,
        regions: Sequence[Region] = (),
        successors: Sequence[Block] = (),
        location: Location = NOWHERE,
    ) -> Self:
        """An op from its raw parts, in no block yet."""
        _ = cls.definition
        op = object.__new__(cls)
        op.operands = own = [*operands]
        position = 0
        for operand in own:
            operand.uses[op, position] = None
            position += 1  # noqa: SIM113 (this runs for every op, and `enumerate` is slower)
        if len(result_types) == 1:
            op.results = (Value(result_types[0], op, 0),)
        else:
            op.results = tuple(map(Value, result_types, repeat(op), count())) if result_types else ()
        op.properties = properties
        op.attributes = attributes
        op.regions = tuple(regions) if regions else ()
        for region in regions:
            region.parent = op
        op.successors = tuple(successors) if successors else ()
        op.location = location
        op.parent = op.previous = op.next = None
        op.order = 0
        return op

    def like(self, operands: Iterable[Value], result_types: Sequence[Type], regions: Sequence[Region] = ()) -> Self:
        """A new op of the same kind, with the same properties, attributes, successors and location."""
        return self.create(
            operands, result_types, self.properties, self.attributes, regions, self.successors, self.location
        )

    @property
    def block(self) -> Block:
        """The block of an op that is known to be in one."""
        assert self.parent is not None, f"{self.name} is in no block"
        return self.parent

    @property
    def parent_op(self) -> Operation | None:
        region = None if self.parent is None else self.parent.parent
        return None if region is None else region.parent

    def ancestors(self) -> Iterator[Operation]:
        """The ops around this one, innermost first."""
        op = self.parent_op
        while op is not None:
            yield op
            op = op.parent_op

    def enclosing(self, kind: type[OpT]) -> OpT | None:
        return next((op for op in self.ancestors() if isinstance(op, kind)), None)

    def contains(self, other: Operation) -> bool:
        """Whether `other` is this op or lies anywhere inside it."""
        return other is self or self in other.ancestors()

    def is_before(self, other: Operation) -> bool:
        """For two ops of one block."""
        return self.order < other.order

    @overload
    def walk(self) -> list[Operation]: ...
    @overload
    def walk(self, kind: type[OpT]) -> list[OpT]: ...
    def walk(self, kind: type[Operation] | None = None) -> list[Any]:
        """This op and all inside it, in the order of the text. The list is a snapshot: edit freely."""
        found = [self]
        pending = _first_ops(self)
        while pending:
            op = pending.pop()
            while op is not None:
                found.append(op)
                if op.regions:
                    pending.append(op.next)
                    pending += _first_ops(op)
                    break
                op = op.next
        return found if kind is None else [op for op in found if isinstance(op, kind)]

    def set_operand(self, position: int, value: Value) -> None:
        del self.operands[position].uses[self, position]
        self.operands[position] = value
        value.uses[self, position] = None

    def set_operands(self, values: Iterable[Value]) -> None:
        fresh = list(values)
        for position, operand in enumerate(self.operands):
            del operand.uses[self, position]
        self.operands = fresh
        for position, operand in enumerate(fresh):
            operand.uses[self, position] = None

    def detach(self) -> None:
        """Take the op out of its block. It keeps its operands and uses."""
        block, previous, following = self.parent, self.previous, self.next
        if block is None:
            return
        if previous is None:
            block.first = following
        else:
            previous.next = following
        if following is None:
            block.last = previous
        else:
            following.previous = previous
        self.parent = self.previous = self.next = None

    def erase(self) -> None:
        """Detach the op and drop every use that it and the ops inside it hold. All end with no parent."""
        self.detach()
        for op in self.walk() if self.regions else (self,):
            if op.operands:
                for position, operand in enumerate(op.operands):
                    del operand.uses[op, position]
                op.operands = []
            op.parent = None

    def __repr__(self) -> str:
        return f"<{self.name} at {self.location.place()}>"


def _first_ops(op: Operation) -> list[Operation | None]:
    """The first op of each block in `op`, last block first."""
    firsts = []
    for region in op.regions:
        for block in region.blocks:
            firsts.append(block.first)
    return firsts[::-1]


def _spread_after(start: Operation) -> None:
    """Renumber the shortest run of n ops that has room for n * n. Amortized, that is O(log n) (Dietz and Sleator)."""
    run: list[Operation] = []
    op = start.next
    while op is not None and (not run or op.order - start.order <= 4 * (len(run) + 1) ** 2):
        run.append(op)
        op = op.next
    gap = _ORDER_GAP if op is None else (op.order - start.order) // (len(run) + 1)
    for number, moved in enumerate(run, 1):
        moved.order = start.order + number * gap


class UnregisteredOp(Operation):
    """An op in generic form whose kind we do not know. It may do anything."""

    def like(self, operands: Iterable[Value], result_types: Sequence[Type], regions: Sequence[Region] = ()) -> Self:
        op = super().like(operands, result_types, regions)
        op.name = self.name
        return op


class Block:
    """A linked list of ops. Their order numbers are spaced, so that an insertion renumbers few ops or none."""

    __slots__ = ("arguments", "first", "last", "parent")

    def __init__(self, argument_types: Iterable[Type] = ()) -> None:
        self.arguments = [BlockArgument(type, self, position, NOWHERE) for position, type in enumerate(argument_types)]
        self.parent: Region | None = None
        self.first: Operation | None = None
        self.last: Operation | None = None

    @property
    def ops(self) -> list[Operation]:
        """A snapshot: edit freely while you go through it."""
        ops, op = [], self.first
        while op is not None:
            ops.append(op)
            op = op.next
        return ops

    @property
    def terminator(self) -> Operation:
        assert self.last is not None, "the block is empty"
        return self.last

    @property
    def parent_op(self) -> Operation | None:
        return None if self.parent is None else self.parent.parent

    def add_argument(self, type: Type, location: Location = NOWHERE) -> BlockArgument:
        self.arguments.append(BlockArgument(type, self, len(self.arguments), location))
        return self.arguments[-1]

    def erase_arguments(self, positions: Iterable[int]) -> None:
        dropped = set(positions)
        self.arguments = [argument for argument in self.arguments if argument.position not in dropped]
        for position, argument in enumerate(self.arguments):
            argument.position = position

    def append(self, op: Operation) -> None:
        last = op.previous = self.last
        op.parent = self
        self.last = op
        if last is None:
            self.first = op
        else:
            last.next = op
            op.order = last.order + _ORDER_GAP

    def insert_before(self, anchor: Operation | None, op: Operation) -> None:
        """Insert a detached op. With no anchor it goes last."""
        if anchor is None:
            return self.append(op)
        previous = anchor.previous
        op.parent, op.previous, op.next, anchor.previous = self, previous, anchor, op
        if previous is None:
            self.first = op
            op.order = anchor.order - _ORDER_GAP
            return None
        previous.next = op
        # Builders insert runs of ops before one anchor, so leave most of the gap on that side.
        op.order = previous.order + max(1, min((anchor.order - previous.order) >> 1, 1 << 16))
        if op.order >= anchor.order:
            _spread_after(previous)
        return None

    def ancestor_of(self, op: Operation) -> Operation | None:
        """`op` itself, or the op around it, that lies directly in this block."""
        found: Operation | None = op
        while found is not None and found.parent is not self:
            found = found.parent_op
        return found


class Region:
    __slots__ = ("blocks", "parent")

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.parent: Operation | None = None
        self.blocks: list[Block] = []
        for block in blocks:
            self.append(block)

    def append(self, block: Block) -> None:
        block.parent = self
        self.blocks.append(block)

    def take_blocks(self) -> list[Block]:
        """Empty the region, so that another can have its blocks."""
        blocks, self.blocks = self.blocks, []
        return blocks


def types_of(values: Iterable[Value]) -> tuple[Type, ...]:
    return tuple(map(_type_of, values))
