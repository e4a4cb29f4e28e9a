"""Removing encodings: each encoded tensor becomes a tiled one, or a plain one if it has no layout."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pyopt import ir
from pyopt.analysis.sizes import measured_by
from pyopt.decl import FunctionLike, Op, constant_of
from pyopt.diagnostics import Decline, Location, error_at
from pyopt.dialects import flow, func, iree_encoding, linalg, scf, tensor, util
from pyopt.dialects.func.base import Call
from pyopt.dialects.iree_encoding import EncodingAttr
from pyopt.dialects.linalg.build import fill
from pyopt.dialects.tensor.build import cast, ranked
from pyopt.index.affine import AffineExpr
from pyopt.index.relayout import ONE, Exprs, inverse_order
from pyopt.ir import Attribute, Operation, TensorType, Type, Value
from pyopt.ir.walks import known_ops
from pyopt.passes.data_tiling import roles
from pyopt.passes.data_tiling.consumers import check_padding, tile_consumer
from pyopt.passes.data_tiling.editor import Editor, real_users
from pyopt.passes.data_tiling.encoded_types import EncodedTypes
from pyopt.passes.data_tiling.layout import Layout, read_chain, same_layout, to_plain, to_tiled
from pyopt.passes.data_tiling.resolved_layouts import is_resolved
from pyopt.passes.data_tiling.targets import Signature, Target

_CONTROL_FLOW = (
    FunctionLike,
    flow.DispatchRegionOp,
    scf.ForOp,
    scf.IfOp,
    scf.WhileOp,
    scf.ExecuteRegionOp,
    scf.IndexSwitchOp,
)


class _Before(NamedTuple):
    """What a tensor was before any type changed."""

    plain: TensorType
    shape: Exprs
    layout: Layout | None
    needs_zeros: bool = False
    """Whether it is an LHS or RHS that may be padded, so that its padding must hold zeros."""
    refusal: str = ""
    """Why its encoding gives no layout."""
    encoding: Attribute | None = None


class _Task(NamedTuple):
    op: Operation
    operands: list[_Before | None]
    results: list[_Before | None]
    is_only_extra: bool


def materialize(editor: Editor, target: Target | None) -> None:
    """Remove the encodings inside the editor's root. With no target, all are dropped."""
    _Materializer(editor, target).run()


class _Materializer:
    def __init__(self, editor: Editor, target: Target | None) -> None:
        self.editor = editor
        self.target = target
        self.ops = [editor.root, *known_ops(editor.root)]
        self.types = EncodedTypes(target, self.ops)
        self.remarked: set[tuple[Location, str]] = set()
        """The operands of one product share a location, and one remark is enough."""
        self.tiled: dict[Value, _Before] = {}
        """The values that have become tiled in place."""

    def run(self) -> None:
        editor = self.editor
        values = [
            value for op in self.ops for value in _defined_by(op) if self.types.converted(value.type) is not value.type
        ]
        self._warn_of_dropped_layouts()
        for value in values:
            editor.bypass_dims(value)
        known = {editor.root, *known_ops(editor.root)}
        changing = set(values)
        tasks = [
            self._task(op, known)
            for op in editor.root.walk()
            if changing.intersection((*op.operands, *_defined_by(op)))
        ]
        # A block may use a value that a later block defines, so all types change before any op does.
        # The editor's sizes have been worked out by now, and go on being the plain ones.
        for value in values:
            self._retype(value)
        for op in self.ops:
            if isinstance(op, Op):
                self._convert_properties(op)
        for task in tasks:
            self._convert(task)
        editor.erase_leftovers()
        for value in self.tiled:
            for user in value.users:
                if isinstance(user, tensor.DimOp) and user not in editor.sizes.measurements:
                    origin = f"result of '{value.producer.name}'" if value.producer else "argument"
                    raise error_at(user.location, f"a plain size is needed, but only an encoded {origin} has it")

    def _warn_of_dropped_layouts(self) -> None:
        """Whoever chose such a layout relies on it, so a remark is not enough."""
        seen: set[Type] = set()
        for op in self.ops if self.target else ():
            signature = (*op.signature.inputs, *op.signature.results) if isinstance(op, FunctionLike) else ()
            for type in (*signature, *ir.types_of(op.results)):
                if isinstance(type, TensorType) and is_resolved(type.encoding) and type not in seen:
                    seen.add(type)
                    if self.types.layout_of(type) is None:
                        what = f"the resolved layout of '{type.replaced(encoding=None)}'"
                        self.editor.report.warning(op, f"{what} is dropped: {self.types.refusal(type)}")

    def _task(self, op: Operation, known: set[Operation]) -> _Task:
        if not isinstance(op, Op) or op not in known:
            reason = "pyopt does not know it, or an op around it"
            raise error_at(op.location, f"cannot remove the encodings of '{op.name}': {reason}")
        is_only_extra = isinstance(op, iree_encoding.SetEncodingOp) and _is_only_extra(op.result)
        return _Task(op, list(map(self._before, op.operands)), list(map(self._before, op.results)), is_only_extra)

    def _retype(self, value: Value) -> None:
        sizes, owner = self.editor.sizes, value.producer or value.block.parent_op
        if (before := self._before(value)) and before.layout:
            self.tiled[value] = before
            # The plain size is lost, but the tiled tensor still tells how many tiles it makes.
            for position, (axis, count) in enumerate(zip(before.layout.axes, _stored_shape(before), strict=True)):
                is_count = axis.size is None and axis.dim < before.layout.rank
                if is_count and sizes.is_opaque(value, axis.dim) and owner and _passes_values_on(owner):
                    sizes.declare(count, value, position)
        self.editor.set_type(value, self.types.converted(value.type))

    def _before(self, value: Value) -> _Before | None:
        if not isinstance(type := value.type, TensorType):
            return None
        shape = self.editor.sizes.shape(value)
        if not self.types.is_encoded(type):
            return _Before(type, shape, None)
        if (layout := self.types.layout_of(type)) is None:
            return _Before(type.replaced(encoding=None), shape, None, refusal=self.types.refusal(type))
        # A resolved layout no longer says which operand it is for.
        is_factor = not isinstance(type.encoding, EncodingAttr) or type.encoding.operand != roles.ACC
        needs_zeros = is_factor and layout.may_pad(type.shape)
        return _Before(type.replaced(encoding=None), shape, layout, needs_zeros, encoding=type.encoding)

    def _convert_properties(self, op: Operation) -> None:
        """Signatures become tiled. Globals and constants become plain, and are tiled where they are read."""
        for name, value in op.properties.items:
            if isinstance(value, Type):
                new: Attribute = self.types.converted(value, tiled=False)
            elif isinstance(type := getattr(value, "type", None), TensorType) and self.types.is_encoded(type):
                new = value.replaced(type=self.types.converted(type, tiled=False))
            else:
                continue
            if new is not value:
                self.editor.set_properties(op, {name: new})

    def _convert(self, task: _Task) -> None:
        op, editor = task.op, self.editor
        if op is editor.root:
            return
        editor.go_before(op)
        if isinstance(op, flow.DispatchRegionOp):
            pairs = ((before, result.type) for before, result in zip(task.results, op.results, strict=True) if before)
            editor.update(
                op,
                result_dims=[
                    size for before, type in pairs for size in editor.sizes.dynamic(_stored_shape(before), type)
                ],
            )
        elif isinstance(op, iree_encoding.EncodingCast):
            editor.replace(op, [cast(editor, self._encoding_cast(op, task), op.result.type)])
        elif _passes_values_on(op):
            return
        elif not any(before and before.layout for before in (*task.operands, *task.results)) or not editor.try_on(
            op, lambda op, editor: editor.replace(op, self._run_tiled(task))
        ):
            self._run_plain(task)

    def _encoding_cast(self, op: iree_encoding.EncodingCast, task: _Task) -> Value:
        source, result = task.operands[0], task.results[0]
        assert source is not None and result is not None
        if source.layout:
            return to_plain(self.editor, op.source, source.layout, result.plain, result.shape)
        if not result.layout:
            if self.target and result.refusal and (op.location, result.refusal) not in self.remarked:
                self.remarked.add((op.location, result.refusal))
                self.editor.report.remark(op, f"the encoding is dropped: {result.refusal}")
            return op.source
        chain = read_chain(op.source)
        keeps_results = not result.layout.may_pad(result.plain.shape) or task.is_only_extra
        if chain and keeps_results and same_layout(chain.layout, result.layout):
            return chain.tiled
        return to_tiled(self.editor, op.source, result.layout, source.shape)

    def _operand(self, task: _Task, position: int, layout: Layout | None, *, needs_zeros: bool = False) -> Value:
        """An operand in that layout."""
        value, before = task.op.operands[position], task.operands[position]
        if before is None:
            return value
        lacks_zeros = needs_zeros and not before.needs_zeros and layout and layout.may_pad(before.plain.shape)
        if same_layout(before.layout, layout) and not lacks_zeros:
            return value
        if before.layout:
            value = to_plain(self.editor, value, before.layout, before.plain, before.shape)
        return to_tiled(self.editor, value, layout, before.shape) if layout else value

    def _run_tiled(self, task: _Task) -> Sequence[Value]:
        op, editor = task.op, self.editor
        results = [before for before in task.results if before and before.layout]
        if isinstance(op, tensor.EmptyOp):
            return [editor.sizes.empty(_stored_shape(results[0]), op.result.type)]
        if not isinstance(op, linalg.StructuredOp) or not results or len(results) < len(op.results):
            raise Decline(f"{op.name} has no tiled form here, so it works on the plain tensor")
        if isinstance(op, linalg.FillOp) and (_fills_with_zero(op) or not results[0].needs_zeros):
            return [fill(editor, op.value, op.inits[0])]
        # Maps and loop sizes follow from the types, so ask a copy of the op that still has the plain ones.
        stand_ins = [
            Value(before.plain, None, 0) if before and value.type is not before.plain else value
            for value, before in zip(op.operands, task.operands, strict=True)
        ]
        plain = op.on_operands(stand_ins[: len(op.inputs)], stand_ins[len(op.inputs) :])
        try:
            return self._tile_structured(plain, task, results)
        finally:
            plain.erase()

    def _tile_structured(self, plain: linalg.StructuredOp, task: _Task, results: Sequence[_Before]) -> Sequence[Value]:
        editor = self.editor
        if plain.is_parallel:
            space = self._check_parallel(plain, results)
            return tile_consumer(editor, plain, space, partial(self._operand, task), _ends(plain, results)).results
        if results[0].needs_zeros:
            raise Decline("it works on the plain tensor, because the padding of an LHS or RHS must hold zeros")
        loops = roles.contraction_loops(plain)
        assert self.target is not None
        encoding = results[0].encoding
        sizes = encoding.iteration_sizes if isinstance(encoding, EncodingAttr) else None
        product = Signature(loops, [ir.element_type(operand.type) for operand in plain.operands], sizes)
        maps = enumerate(plain.indexing_maps)
        layouts = [self.target.layout(product, operand).for_operand(map.dim_positions) for operand, map in maps]
        if not same_layout(layouts[roles.ACC], results[0].layout):
            raise Decline("the encoding of its result is that of another product")
        operands = [self._operand(task, at, layout, needs_zeros=at != roles.ACC) for at, layout in enumerate(layouts)]
        editor.report.count("products tiled")
        return [self.target.multiply(editor, product, operands)]

    @staticmethod
    def _check_parallel(op: linalg.StructuredOp, results: Sequence[_Before]) -> Layout:
        """The layout of its loops, which is that of its results."""
        first = len(op.inputs)
        roles.check_consumer(op, first)
        roles.check_paddable(op)
        layout = results[0].layout
        assert layout is not None
        loops = layout.for_operand(inverse_order(roles.loops_in(op.indexing_maps[first])))
        for before, map in zip(results, op.indexing_maps[first:], strict=True):
            if len(loops.kept_dims) < loops.rank or not same_layout(
                before.layout, loops.for_operand(map.dim_positions)
            ):
                raise Decline("the encodings of its results do not give one layout to all of its loops")
        check_padding(op, loops)
        return loops

    def _run_plain(self, task: _Task) -> None:
        """Keep the op, between chains that untile its operands and tile its results."""
        op, editor = task.op, self.editor
        editor.go_before(op.parent_op if op.parent_op and op.parent_op.is_terminator else op)
        for position, before in enumerate(task.operands):
            if before and before.layout:
                editor.set_operand(op, position, self._operand(task, position, None))
        for value in _defined_by(op):
            if (before := self.tiled.pop(value, None)) and before.layout:
                users = set(real_users(value))
                editor.set_type(value, before.plain)
                editor.block, editor.anchor = value.block, op.next if value.producer else value.block.first
                editor.replace_uses(value, to_tiled(editor, value, before.layout, before.shape), users.__contains__)


def _defined_by(op: Operation) -> list[Value]:
    regions = op.regions if isinstance(op, Op) else ()
    return [*op.results, *(each for region in regions for block in region.blocks for each in block.arguments)]


def _stored_shape(before: _Before) -> Exprs:
    return before.layout.tiled_shape(before.shape) if before.layout else before.shape


def _ends(op: linalg.StructuredOp, results: Sequence[_Before]) -> dict[int, AffineExpr]:
    """The size of each padded loop of a parallel op, if the padding of a result must hold zeros."""
    ends = {}
    for before, map in zip(results, op.indexing_maps[len(op.inputs) :], strict=True):
        if before.needs_zeros and before.layout:
            loops, sizes = [*roles.loops_in(map), op.loop_count], (*before.shape, ONE)
            ends.update({loops[dim]: sizes[dim] for dim in before.layout.padded_dims(before.plain.shape)})
    return ends


def _passes_values_on(op: Operation) -> bool:
    """Whether the op works on tensors of any layout, because it never looks into them."""
    if op.is_terminator:
        return isinstance(op.parent_op, _CONTROL_FLOW)
    return isinstance(op, (*_CONTROL_FLOW, Call, func.CallIndirectOp, util.OptimizationBarrierOp)) or bool(
        measured_by(op)
    )


def _fills_with_zero(op: Operation) -> bool:
    value = constant_of(op.value) if isinstance(op, linalg.FillOp) else None
    return isinstance(value, ir.IntegerAttr | ir.FloatAttr) and value.value == 0


def _is_only_extra(value: Value) -> bool:
    """Whether its padding reaches only that of consumers and accumulators."""
    encoding = ranked(value).type.encoding
    pending = [value]
    while pending:
        for user, position in pending.pop().uses:
            if isinstance(user, flow.ReturnOp) and isinstance(dispatch := user.parent_op, flow.DispatchRegionOp):
                pending.append(dispatch.results[position])
            elif not isinstance(user, linalg.StructuredOp | tensor.DimOp):
                return False
    return isinstance(encoding, EncodingAttr) and encoding.operand == roles.ACC
