"""The kinds of field that an op class can declare. Each is a descriptor that reads the op's raw parts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar

from pyopt import ir
from pyopt.decl.codecs import Presence, codec_for
from pyopt.decl.constraints import constraint_for, union_members
from pyopt.decl.draft import Draft
from pyopt.diagnostics import Invalid
from pyopt.ir import Attribute, Block, Operation, Region, Type, Value
from pyopt.ir.core import TypeT

if TYPE_CHECKING:
    from pyopt.decl.definition import Definition

T = TypeVar("T")
Arity = Literal["one", "optional", "many"]
Size = int | Value
"""A size, offset or stride: a number if it is static."""

REQUIRED: Any = object()
DYNAMIC = -(2**63)
"""How MLIR marks, in a static size list, the place of an operand."""


class Options:
    """What `field(...)` was given."""

    default: Any = REQUIRED
    derive: Callable[[Any], Any] | None = None
    name: str = ""
    stored: bool = True
    type_of: str = ""
    through: Callable[[Any], Type] | None = None
    inferred: bool = False
    ssa_name: str = ""
    terminator: type[Operation] | None = None
    implicit_terminator: bool = False
    arguments_in_header: bool = False

    def __init__(self, **given: Any) -> None:
        self.__dict__.update(given)


def field(
    *,
    default: Any = REQUIRED,
    derive: Callable[[Any], Any] | None = None,
    name: str = "",
    stored: bool = True,
    type_of: str = "",
    through: Callable[[Any], Type] | None = None,
    ssa_name: str = "",
    terminator: type[Operation] | None = None,
    implicit_terminator: bool = False,
    arguments_in_header: bool = False,
) -> Any:
    """Details of a field.

    default: what the constructor and the parser use when the field is not given.
    derive: what the constructor uses instead, as a function of the op that the other fields make.
    name: the property's name in the text, where it differs from the field's.
    stored: if False, a property that has its default is left out, even in generic form.
    type_of, through: this field's type is that of another field, after the function `through` if any.
        The verifier checks it, and the syntax need only give one of the two.
    ssa_name: what the printer calls a result.
    terminator: the op that must end a block. An implicit one may be left out if it has no operands.
    arguments_in_header: a directive, not a `^bb0` label, names the entry block's arguments.
    """
    return Options(**locals())


def inferred(
    type_of: str = "",
    through: Callable[[Any], Type] | None = None,
    *,
    ssa_name: str = "",
    init: Literal[False] = False,
) -> Any:
    """A result that the constructor does not take: its type is fixed, or follows from another field's."""
    return Options(inferred=True, type_of=type_of, through=through, ssa_name=ssa_name)


class Field:
    arity: ClassVar[Arity] = "one"

    def __init__(self, definition: Definition, name: str, argument: Any, options: Options) -> None:
        self.definition = definition
        self.name = name
        self.options = options
        self.default = options.default
        if self.default is REQUIRED and self.arity != "one":
            self.default = None if self.arity == "optional" else ()
        self.position = 0
        """Among the op's fields of the same family."""
        self.start: int | None = None
        """The raw position of the first item, if no field before this one varies in length."""

    def store(self, draft: Draft, value: Any) -> None:
        """Put a constructor's argument into the draft."""
        raise NotImplementedError

    def is_present(self, op: Operation) -> bool:
        raise NotImplementedError

    def derive(self, op: Operation) -> Any:
        """The value for a field that the constructor was not given."""
        return self.options.derive(op) if self.options.derive else self.default

    def _as_list(self, value: Any) -> Sequence[Any]:
        return value if self.arity == "many" else () if value is None else (value,)


class TypedField(Field):
    """Operands or results."""

    def __init__(self, definition: Definition, name: str, argument: Any, options: Options) -> None:
        super().__init__(definition, name, argument, options)
        self.constraint = constraint_for(argument or Type)

    def values(self, op: Operation) -> Sequence[Value[Any]]:
        raise NotImplementedError

    def is_present(self, op: Operation) -> bool:
        return bool(self.values(op))


class OperandField(TypedField):
    def values(self, op: Operation) -> Sequence[Value[Any]]:
        return op.operands[self.definition.operand_slices(op)[self.position]]

    def store(self, draft: Draft, value: Any) -> None:
        draft.operands[self.name] = self._as_list(value)


class Operand(OperandField, Generic[TypeT]):
    def __get__(self, op: Operation, owner: type | None = None) -> Value[TypeT]:
        value: Value[Any] = self.values(op)[0] if self.start is None else op.operands[self.start]
        return value

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: Value) -> None: ...


class OptionalOperand(OperandField, Generic[TypeT]):
    arity = "optional"

    def __get__(self, op: Operation, owner: type | None = None) -> Value[TypeT] | None:
        return next(iter(self.values(op)), None)

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: Value | None) -> None: ...


class Operands(OperandField, Generic[TypeT]):
    arity = "many"

    def __get__(self, op: Operation, owner: type | None = None) -> tuple[Value[TypeT], ...]:
        values: list[Value[Any]] = op.operands[self.definition.operand_slices(op)[self.position]]
        return tuple(values)

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: Sequence[Value]) -> None: ...


class MixedSizes(OperandField):
    """A list such as `[%n, 4]`, stored as `index` operands and the property `static_<name>`."""

    arity = "many"

    def __init__(self, definition: Definition, name: str, argument: Any, options: Options) -> None:
        super().__init__(definition, name, ir.IndexType, options)
        self.property_name = options.name or f"static_{name}"

    def static(self, op: Operation) -> tuple[int, ...]:
        stored = op.properties.entries.get(self.property_name)
        return stored.values if isinstance(stored, ir.DenseArrayAttr) else ()

    def __get__(self, op: Operation, owner: type | None = None) -> tuple[Size, ...]:
        static = self.static(op)
        if DYNAMIC not in static:
            return static
        dynamic = iter(self.values(op))
        return tuple([next(dynamic) if size == DYNAMIC else size for size in static])

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: Sequence[Size]) -> None: ...

    def store(self, draft: Draft, value: Sequence[Any]) -> None:
        static, dynamic = [], []
        for size in value:
            if not isinstance(size, int):
                dynamic.append(size)
                size = DYNAMIC
            elif not DYNAMIC < size < -DYNAMIC:
                raise Invalid(f"has a number in '{self.name}' that does not fit in 64 bits")
            static.append(size)
        draft.operands[self.name] = dynamic
        if static or self.options.stored:
            draft.properties[self.property_name] = ir.DenseArrayAttr(ir.i64, tuple(static))

    def is_present(self, op: Operation) -> bool:
        return bool(self.static(op))


class ResultField(TypedField):
    def values(self, op: Operation) -> Sequence[Value[Any]]:
        return op.results[self.definition.result_slices(op)[self.position]]

    def store(self, draft: Draft, value: Any) -> None:
        draft.types[self.name] = self._as_list(value)

    def derive(self, op: Operation) -> Any:
        """The function gives a list of types, however many the field holds."""
        types = super().derive(op)
        return types if self.arity == "many" else next(iter(types), None)


class Result(ResultField, Generic[TypeT]):
    def __get__(self, op: Operation, owner: type | None = None) -> Value[TypeT]:
        value: Value[Any] = self.values(op)[0] if self.start is None else op.results[self.start]
        return value

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: Type) -> None: ...


class OptionalResult(ResultField, Generic[TypeT]):
    arity = "optional"

    def __get__(self, op: Operation, owner: type | None = None) -> Value[TypeT] | None:
        return next(iter(self.values(op)), None)

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: Type | None) -> None: ...


class Results(ResultField, Generic[TypeT]):
    arity = "many"

    def __get__(self, op: Operation, owner: type | None = None) -> tuple[Value[TypeT], ...]:
        return tuple(self.values(op))

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: Sequence[Type]) -> None: ...


class Property(Field, Generic[T]):
    """An attribute that the op declares, read as a Python value. `Property[X | None]` is optional."""

    def __init__(self, definition: Definition, name: str, argument: Any, options: Options) -> None:
        super().__init__(definition, name, argument, options)
        self.codec = codec_for(argument)
        self.property_name = options.name or name
        self.is_stored = options.stored
        """Whether the property is there even when it has its default."""
        if isinstance(self.codec, Presence):
            self.default, self.is_stored = False, False
        elif type(None) in union_members(argument):
            self.default, self.is_stored = None, False

    def __get__(self, op: Operation, owner: type | None = None) -> T:
        memo = op.properties.memo
        if self not in memo:
            stored = op.properties.entries.get(self.property_name)
            memo[self] = self.default if stored is None else self.codec.decode(stored)
        value: T = memo[self]
        return value

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: T) -> None: ...

    def encode(self, value: T) -> Attribute | None:
        return None if not self.is_stored and value == self.default else self.codec.encode(value)

    def store(self, draft: Draft, value: T) -> None:
        if (stored := self.encode(value)) is not None:
            draft.properties[self.property_name] = stored

    def is_present(self, op: Operation) -> bool:
        return bool(self.__get__(op) != self.default)


class RegionField(Field):
    block_counts: ClassVar[tuple[int, ...]] = ()
    """How many blocks are allowed; any number if empty."""

    def regions(self, op: Operation) -> Sequence[Region]:
        return op.regions[self.position :] if self.arity == "many" else op.regions[self.position : self.position + 1]

    def store(self, draft: Draft, value: Any) -> None:
        given = value if self.arity == "many" else [value]
        draft.regions[self.name] = [
            item if isinstance(item, Region) else Region(() if item is None else [item]) for item in given
        ]

    def is_present(self, op: Operation) -> bool:
        return any(region.blocks for region in self.regions(op))


class AnyRegion(RegionField):
    def __get__(self, op: Operation, owner: type | None = None) -> Region:
        return op.regions[self.position]

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: Region | Block | None) -> None: ...


class SingleBlock(RegionField):
    """A region of exactly one block, read as that block."""

    block_counts = (1,)

    def __get__(self, op: Operation, owner: type | None = None) -> Block:
        return op.regions[self.position].blocks[0]

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: Region | Block) -> None: ...


class OptionalBlock(RegionField):
    """A region of one block or none."""

    arity = "optional"
    block_counts = (0, 1)

    def __get__(self, op: Operation, owner: type | None = None) -> Block | None:
        return next(iter(op.regions[self.position].blocks), None)

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: Region | Block | None) -> None: ...


class SingleBlocks(RegionField):
    """Any number of one-block regions. It must be the last region field."""

    arity = "many"
    block_counts = (1,)

    def __get__(self, op: Operation, owner: type | None = None) -> tuple[Block, ...]:
        return tuple(region.blocks[0] for region in self.regions(op))

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: Sequence[Region | Block]) -> None: ...


class SuccessorField(Field):
    def blocks(self, op: Operation) -> tuple[Block, ...]:
        return op.successors[self.position : None if self.arity == "many" else self.position + 1]

    def store(self, draft: Draft, value: Any) -> None:
        draft.successors[self.name] = self._as_list(value)

    def is_present(self, op: Operation) -> bool:
        return bool(self.blocks(op))


class Successor(SuccessorField):
    def __get__(self, op: Operation, owner: type | None = None) -> Block:
        return op.successors[self.position]

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: Block) -> None: ...


class Successors(SuccessorField):
    """It must be the last successor field."""

    arity = "many"

    def __get__(self, op: Operation, owner: type | None = None) -> tuple[Block, ...]:
        return self.blocks(op)

    if TYPE_CHECKING:

        def __set__(self, op: Operation, value: Sequence[Block]) -> None: ...
