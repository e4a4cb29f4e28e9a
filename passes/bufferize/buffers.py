"""The rewriter that the rules of bufferization work with."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext

from pyopt import ir
from pyopt.decl import Op, Size, SymbolTable, ViewLike, symbol_name
from pyopt.dialects import bufferization, memref
from pyopt.dialects.memref import build as buffers
from pyopt.ir import Attribute, MemRefType, Operation, Type, Value
from pyopt.ir.core import OpT
from pyopt.passes.bufferize import layouts
from pyopt.passes.bufferize.behaviour import is_tensor
from pyopt.passes.bufferize.in_place import Plan
from pyopt.passes.bufferize.places import Place
from pyopt.rewrite import Report, Rewriter


class BufferRewriter(Rewriter):
    """A tensor that has got its buffer is a `to_tensor` of that, which goes once its users have got theirs."""

    plan: Plan
    current: Operation
    """The op that remarks are about."""

    def __init__(self, report: Report, alignment: int | None, *, unknown_layouts_are_plain: bool) -> None:
        super().__init__(report)
        self.alignment = alignment
        self._unknown_type = layouts.plain_type if unknown_layouts_are_plain else layouts.any_layout_type
        self._buffers: dict[Value, Value] = {}
        self.places: dict[Value, Place] = {}
        """Where buffers really lie. A change of layout may take a copy that the plan does not know of."""
        self._made: list[Operation] = []
        self._globals: dict[Operation, _Globals] = {}

    def insert(self, op: OpT) -> OpT:
        if op.results and not op.regions:
            self._made.append(op)
            if isinstance(op, ViewLike) and not is_tensor(op.viewed):
                self.places[op.results[0]] = self.place(op.viewed).of_view(op)
        return super().insert(op)

    def finish(self) -> None:
        self.erase_dead(self._made)
        self._made = []

    def begin(self, op: Operation) -> None:
        self.current, self.location = op, op.location
        self.set_before(op)

    def place(self, buffer: Value) -> Place:
        if buffer not in self.places:
            self.places[buffer] = Place(buffer)
        return self.places[buffer]

    def space_for(self, type: Type) -> Attribute | None:
        """An encoding gets here only if it names a memory space."""
        return type.encoding if isinstance(type, ir.TensorType) else None

    def unknown_type(self, type: Type) -> Type:
        return self._unknown_type(type, self.space_for(type))

    def buffer(self, tensor: Value) -> Value:
        """The buffer that holds a tensor; any other value itself."""
        if not is_tensor(tensor):
            return tensor
        if tensor not in self._buffers:
            op = bufferization.ToBufferOp(tensor=tensor, read_only=True, buffer=self.unknown_type(tensor.type))
            with self.after(tensor.producer) if tensor.producer else self.at_start(tensor.block):
                self._buffers[tensor] = self.insert(op).buffer
        return self._buffers[tensor]

    def operand(self, op: Operation, position: int) -> Value:
        """The buffer that the op is to use for an operand: a new one, if the plan says so. Ask once."""
        buffer = self.buffer(op.operands[position])
        if (op, position) not in self.plan.moved:
            return buffer
        reason, type = self.plan.moved[op, position], layouts.plain_type(buffer.type, layouts.space_of(buffer.type))
        # Nothing else may stand in the region of a mask.
        context = op.enclosing_context() if isinstance(op, Op) else None
        with self.before(context) if context else nullcontext():
            if reason is None and isinstance(type, MemRefType):
                return self.allocate(type, buffers.sizes(self, buffer))
            return self.duplicate(buffer, type, reason or "its rank is not known")

    def operands(self, op: Operation) -> list[Value]:
        return [self.operand(op, position) for position in range(len(op.operands))]

    def tensor(self, buffer: Value, type: Type) -> Value:
        """A tensor of that type that stands for the buffer."""
        if isinstance(buffer.type, MemRefType) and isinstance(type, ir.TensorType):
            buffer = buffers.cast(self, buffer, buffer.type.with_shape(type.shape))
        tensor = self.insert(bufferization.ToTensorOp(buffer=buffer, result=type)).result
        self._buffers[tensor] = buffer
        return tensor

    def stand_ins(self, op: Operation, values: Sequence[Value]) -> list[Value]:
        pairs = zip(op.results, values, strict=True)
        return [self.tensor(new, old.type) if is_tensor(old) else new for old, new in pairs]

    def retype(self, argument: Value, type: Type) -> None:
        """Turn a block's argument into a buffer."""
        old = argument.type
        self.set_type(argument, type)
        with self.at_start(argument.block):
            tensor = self.tensor(argument, old)
        self.replace_uses(argument, tensor, lambda user: user is not tensor.producer)

    def allocate(self, type: Type, sizes: Sequence[Size]) -> Value:
        """For a tensor type, a plain buffer."""
        self.report.count("buffers allocated")
        wanted = layouts.plain_type(type, self.space_for(type)) if isinstance(type, ir.TensorType) else type
        return layouts.allocate(self, wanted, sizes, self.alignment)

    def _explain_copy(self, source: Value, reason: str) -> None:
        self.report.count("copies")
        self.report.remark(self.current, f"copies {layouts.plain_type(source.type)}: {reason}")

    def duplicate(self, buffer: Value, type: Type, reason: str) -> Value:
        self.report.count("buffers allocated")
        self._explain_copy(buffer, reason)
        return layouts.duplicate(self, buffer, type, self.alignment)

    def copy(self, source: Value, target: Value, reason: str) -> None:
        """Unless the elements are there already."""
        if self.place(source) is not self.place(target):
            self._explain_copy(source, reason)
            self.insert(memref.CopyOp(source=source, target=target))

    def convert(self, buffer: Value, type: Type, needer: str) -> Value:
        """A cast where that is safe, and else a copy."""
        if layouts.has_layout(buffer.type, type):
            return buffers.cast(self, buffer, type)
        return self.duplicate(buffer, type, f"{needer} needs a {type}, but it lies in a {buffer.type}")

    def constant(self, value: Attribute, type: Type) -> Value:
        """A read-only global with these elements."""
        table, wanted = self.current.enclosing(SymbolTable), layouts.plain_type(type, self.space_for(type))
        assert table is not None and isinstance(wanted, MemRefType)
        if table not in self._globals:
            self._globals[table] = _Globals(table)
        known = self._globals[table]
        if value not in known.constants:
            name = known.constants[value] = known.new_name(wanted)
            definition = memref.GlobalOp(
                sym_name=name,
                sym_visibility="private",
                type=wanted,
                initial_value=value,
                constant=True,
                alignment=self.alignment,
            )
            with self.at_start(table.regions[0].blocks[0]):
                self.insert(definition)
        return self.insert(memref.GetGlobalOp(global_name=known.constants[value], result=wanted)).result


class _Globals:
    def __init__(self, table: Operation) -> None:
        self.constants: dict[Attribute, str] = {}
        self._taken = {symbol_name(op) or getattr(op, "symbol", None) for op in table.regions[0].blocks[0].ops}
        self._counts: dict[str, int] = {}

    def new_name(self, type: MemRefType) -> str:
        name = stem = f"__constant_{'x'.join(map(str, type.shape))}x{type.element}"
        while name in self._taken:
            self._counts[stem] = self._counts.get(stem, -1) + 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(name)
        return name
