"""The base class of every declared op."""

from __future__ import annotations

import enum
from collections.abc import Callable, Hashable, Sequence
from typing import Any, ClassVar, Never, Self, TypeVar, dataclass_transform

from pyopt.decl.bounds import IndexBounds, Term
from pyopt.decl.definition import Definition
from pyopt.decl.draft import Draft
from pyopt.decl.fields import REQUIRED, OperandField, Property, field, inferred
from pyopt.ir import Attribute, DictionaryAttr, Operation, Region, TensorType, UnrankedTensorType, Value, types_of

MethodT = TypeVar("MethodT", bound=Callable[..., None])

Folded = Value | Attribute
"""What a result can fold to: a value that exists, or a constant."""
Constants = Sequence[Attribute | None]
"""For each operand, its value if it is a constant."""


class Effect(enum.Flag):
    """What running an op can do besides giving results. A possible trap is not an effect."""

    NONE = 0
    READ = 1
    WRITE = 2
    ALLOCATE = 4
    FREE = 8
    ANY = 15


UNSTATED_HAZARD = "is not known to be safe"
OUT_OF_BOUNDS = "could read out of bounds"


def by_signature(verify: MethodT) -> MethodT:
    """Marks a `verify` that reads only the op's properties and types, so that it runs once for like ops.

    The types are those of the operands, the results and the arguments of the op's blocks.
    """
    vars(verify)["is_by_signature"] = True
    return verify


def passes_types_on(method: MethodT) -> MethodT:
    """Marks a directive's `parse`, or an `after_parsing`, that does the same whatever types are written.

    The parser can then take an op for an earlier one whose text differed only in names and types.
    """
    vars(method)["passes_types_on"] = True
    return method


class _LazyDefinition:
    def __get__(self, op: object, kind: type[Op]) -> Definition:
        definition = Definition(kind)
        kind.definition = definition
        return definition


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field, inferred))
class Op(Operation):
    """Subclass with `name="dialect.op"` and annotate the fields; the docstring describes the op.

    The constructor takes the fields by keyword: values for operands, types for results.
    """

    declared_as: ClassVar[str]
    definition: ClassVar[Definition]
    syntax: ClassVar[str | None] = None
    """The custom form, in MLIR's declarative format. An op without one has only the generic form."""
    directives: ClassVar[Sequence[type]] = ()
    """The directives in `syntax` that are defined in another module of the dialect."""
    parents: ClassVar[tuple[str, ...]] = ()
    """If not empty, the names of the only ops that may directly hold this one."""
    default_dialect: ClassVar[str] = ""
    """Ops of this dialect, directly inside this op, are written without their prefix."""
    effects: ClassVar[Effect] = Effect.ANY
    """The op's own effects. Override `own_effects` where they depend on the operands."""
    is_distinct: ClassVar[bool] = False
    """Whether it must not be merged with an equal op, although it has no effect."""
    has_equal_groups: ClassVar[bool] = False
    """Whether its variadic operand fields are equally long, so that their sizes need not be stored."""
    keeps_constants: ClassVar[bool] = False
    """Whether its regions are compiled apart, so that constants are not hoisted or shared out of them."""
    has_graph_regions: ClassVar[bool] = False
    """Whether its regions need no terminator and may use a value above its definition."""

    def __init_subclass__(cls, *, name: str = "") -> None:
        cls.definition = _LazyDefinition()  # type: ignore[assignment]
        if name:
            cls.name = cls.declared_as = name

    def __new__(cls, *unnamed: Never, **given: Any) -> Self:
        definition = cls.definition
        if unnamed:
            raise TypeError(f"{cls.__name__}() takes its fields by keyword: {', '.join(definition.fields)}")
        draft = Draft(definition)
        derived = [each for each in definition.derived if each.name not in given]
        for name, declared in definition.fields.items():
            value = given.pop(name, declared.default)
            if value is not REQUIRED:
                if not declared.options.inferred:
                    declared.store(draft, value)
            elif not declared.options.inferred:
                raise TypeError(f"{cls.__name__}() needs '{name}'")
        if given:
            raise TypeError(f"{cls.__name__}() has no field '{next(iter(given))}'")
        for name, values in draft.operands.items():
            for value in values:
                if not isinstance(value, Value):
                    raise TypeError(f"{cls.__name__}() needs a Value for '{name}', but got {type(value).__name__}")
        if any(result.name not in draft.types for result in definition.results):
            draft.types.update({name: types_of(values) for name, values in draft.operands.items()})
            definition.infer_types(draft)
        for declared in derived:
            op = cls.create(*definition.parts(draft))
            try:
                declared.store(draft, declared.derive(op))
            finally:
                op.set_operands(())
        return cls.create(*definition.parts(draft))

    def assign(self, **changes: Any) -> None:
        """Change operand and property fields in place. A pass calls `rewriter.update` instead."""
        definition = self.definition
        draft = Draft(definition)
        draft.operands = {operand.name: operand.values(self) for operand in definition.operands}
        draft.properties = dict(self.properties.entries)
        for name, value in changes.items():
            declared = definition.fields[name]
            if not isinstance(declared, OperandField | Property):
                raise TypeError(f"'{name}' is not an operand or a property")
            draft.properties.pop(getattr(declared, "property_name", ""), None)
            declared.store(draft, value)
        parts = definition.parts(draft)
        self.set_operands(parts.operands)
        self.properties = parts.properties

    def operand_positions(self, name: str) -> range:
        """Where the operands of a field stand in `operands`."""
        span = self.definition.operand_slices(self)[self.definition.fields[name].position]
        return range(span.start, span.stop)

    @by_signature
    def verify(self) -> None:
        """Raise `Invalid` for what the fields cannot say. The ops inside have not been checked yet."""

    def verify_regions(self) -> None:
        """Like `verify`, but after the ops inside have been checked."""

    def own_effects(self) -> Effect:
        """The effects of this op, without those of the ops inside it."""
        return self.effects

    def effects_on(self, position: int) -> Effect:
        """What the op does to the memory of one operand. For a tensor: what it would do to the tensor's buffer.

        Without `READ`, the elements that the operand has before the op play no part.
        """
        if isinstance(self.operands[position].type, TensorType | UnrankedTensorType):
            return Effect.READ
        return self.own_effects() & ~Effect.ALLOCATE

    def aliased_operands(self, result: Value) -> Sequence[int]:
        """The positions of the operands whose memory a result may share; for tensors, once they are buffers.

        With none, a tensor gets new memory, and a buffer may be any, unless `storage_of` names it.
        """
        return ()

    def storage_of(self, value: Value) -> Hashable | None:
        """For a result or a block's argument that has memory of its own: a name for that memory."""
        effects = self.own_effects()
        return value if value.producer and effects is not Effect.ANY and Effect.ALLOCATE in effects else None

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        """A size that the result's type leaves open: a number, an operand, `(operand, dim)`, or a `Formula`."""
        return None

    def bounds_of_index(self, value: Value) -> Term | IndexBounds | None:
        """What an integer result, or an argument of one of the op's blocks, equals or lies between."""
        return None

    def speculation_hazard(self) -> str | None:
        """What could go wrong if it ran where it would not have, in words that follow its name; None if nothing."""
        return UNSTATED_HAZARD

    def enclosing_context(self) -> Operation | None:
        """The op around this one on which its meaning depends. It is not moved out, or merged with an op outside."""
        return None

    def fold(self, constants: Constants) -> Folded | Sequence[Folded] | None:
        """What the results are equal to, if that needs no new op. It must not change the IR."""
        return None

    def result_names(self) -> Sequence[str]:
        """What the printer calls each result, from the first; `""` leaves one in the group before it."""
        definition = self.definition
        if not any(definition.ssa_names):
            return ()
        names = [""] * len(self.results)
        for result, span in zip(definition.results, definition.result_slices(self), strict=True):
            if span.start < span.stop:
                names[span.start] = result.options.ssa_name
        return names

    def argument_names(self, region: Region) -> Sequence[str]:
        """What the printer calls the arguments of the region's entry block, from the first."""
        return ()

    @passes_types_on
    def after_parsing(self) -> None:
        """Complete an op that has just been read, in either form, and has not been verified."""

    def generic_regions(self) -> Sequence[Region]:
        """The regions of the generic form. An op whose body is implied by its name builds it here."""
        return self.regions

    def generic_attributes(self) -> DictionaryAttr:
        """The attributes of the generic form."""
        return self.attributes
