"""`--hoist-encodings`."""

from __future__ import annotations

from functools import partial
from typing import Literal

from pyopt import ir
from pyopt.analysis.sizes import measured_by
from pyopt.decl import DestinationStyle, Symbols
from pyopt.dialects import arith, flow, iree_encoding, util
from pyopt.dialects.tensor.build import ranked
from pyopt.ir import Operation, Value
from pyopt.ir.walks import reachable_ops
from pyopt.passes.data_tiling import roles
from pyopt.passes.data_tiling.editor import Editor, editing
from pyopt.passes.data_tiling.raising import raise_encodings
from pyopt.passes.data_tiling.surroundings import LooksAround
from pyopt.passes.transforms.relayout import is_relayout
from pyopt.pipeline import option
from pyopt.rewrite import Report

Strategy = Literal["hoist", "gather", "auto"]
STRATEGY_HELP = (
    "Where the extra operands of consumers are tiled: all outside the dispatch (hoist), all inside it (gather), or"
    " outside if that costs no pass over memory at run time (auto)."
)


class HoistEncodings(LooksAround, name="hoist-encodings"):
    """Move layout changes of outer values out of dispatches, into the producing dispatch where possible."""

    strategy: Strategy = option(default="hoist", help=STRATEGY_HELP)

    def run(self, root: Operation, report: Report) -> None:
        symbols = self.surroundings(root).symbols
        with editing(root, report) as editor:
            retyped: dict[flow.DispatchRegionOp, None] = {}

            def hoist_from(dispatch: flow.DispatchRegionOp) -> None:
                for op in self._ops_to_move(dispatch, symbols):
                    _hoist(op, dispatch, retyped, editor)

            dispatches = [op for op in reachable_ops(root) if isinstance(op, flow.DispatchRegionOp)]
            for dispatch in dispatches:
                hoist_from(dispatch)
            # Backwards, since an encoding that leaves one dispatch may enter an earlier one.
            for dispatch in reversed(dispatches):
                if raise_encodings(dispatch.body.ops, editor):
                    hoist_from(dispatch)
            for dispatch in retyped:
                _list_sizes(dispatch, editor)

    def _ops_to_move(self, dispatch: flow.DispatchRegionOp, symbols: Symbols) -> list[Operation]:
        body = dispatch.body
        may_move: dict[Operation | None, bool] = {}
        """For each op of a chain that starts outside, whether the strategy moves it for an extra operand."""
        for op in body.ops:
            if isinstance(op, iree_encoding.SetEncodingOp) or is_relayout(op):
                source = op.operands[0]
                if source.block is not body:
                    may_move[op] = self._moves_extra_operand(source, dispatch, symbols)
                elif source.producer in may_move:
                    may_move[op] = may_move[source.producer]
        moving: set[Operation | None] = set()
        for op in reversed(body.ops[:-1]):
            if op in may_move:
                moving.update([op.operands[0].producer] if op in moving else [])
            elif not measured_by(op):
                factors = op.operands[: roles.ACC] if roles.is_product(op) else ()
                moving.update(each.producer for each in op.operands if each in factors or may_move.get(each.producer))
        return [op for op in may_move if op in moving and op is not None]

    def _moves_extra_operand(self, source: Value, dispatch: flow.DispatchRegionOp, symbols: Symbols) -> bool:
        if self.strategy != "auto":
            return self.strategy == "hoist"
        producer = source.producer
        if isinstance(producer, util.GlobalLoadOp):
            return not producer.definition_in(symbols).is_mutable
        return isinstance(producer, arith.ConstantOp) or _is_private_result(source)


def _is_private_result(value: Value) -> bool:
    """Whether it is the result of a dispatch, and has just one use."""
    if not isinstance(value.producer, flow.DispatchRegionOp):
        return False
    uses = (user for user, _ in value.uses if not measured_by(user))
    return next(uses, None) is not None and next(uses, None) is None


def _hoist(
    op: Operation, dispatch: flow.DispatchRegionOp, retyped: dict[flow.DispatchRegionOp, None], editor: Editor
) -> None:
    """A dispatch whose result changes type is added to `retyped`. Its `result_dims` are wrong until `_list_sizes`."""
    source = op.operands[0]
    if source.block is dispatch.body:
        return

    def move_before(op: Operation, editor: Editor) -> None:
        editor.set_before(dispatch)
        _take_over(op, _copy(op, source, editor), editor)

    is_private = _is_private_result(source) and source.block is dispatch.block
    if is_private and editor.try_on(op, partial(_move_into_producer, retyped)):
        editor.report.count("layout changes moved into the producer")
    elif editor.try_on(op, move_before):
        editor.report.count("layout changes moved before the dispatch")


def _move_into_producer(retyped: dict[flow.DispatchRegionOp, None], op: Operation, editor: Editor) -> None:
    result, sizes = op.operands[0], editor.sizes
    producer, type, shape = result.producer, op.results[0].type, sizes.shape(op.results[0])
    assert isinstance(producer, flow.DispatchRegionOp)
    editor.set_before(producer)
    sizes.dynamic(shape, type)  # declines if they are not known there
    end = producer.body.terminator
    editor.set_before(end)
    moved = _copy(op, end.operands[result.position], editor)
    if producer not in retyped:
        retyped[producer] = None
        for each in producer.results:
            sizes.shape(each)
    editor.bypass_dims(result)
    editor.set_operand(end, result.position, moved)
    _take_over(op, result, editor)
    editor.set_type(result, type)
    sizes.assign(result, shape)


def _list_sizes(dispatch: flow.DispatchRegionOp, editor: Editor) -> None:
    editor.go_before(dispatch)
    editor.update(dispatch, result_dims=editor.sizes.of_results(dispatch.results))


def _take_over(op: Operation, value: Value, editor: Editor) -> None:
    editor.bypass_dims(op.results[0])
    editor.replace(op, [value])


def _copy(op: Operation, source: Value, editor: Editor) -> Value:
    """Emit `op` on `source`, with the destination, sizes and constants that it needs."""
    sizes = editor.sizes
    operands = [source]
    for operand in op.operands[1:]:
        if isinstance(op, DestinationStyle) and operand in op.destinations:
            operands.append(sizes.empty(sizes.shape(operand), ranked(operand).type))
        else:
            operands.append(sizes.value(sizes.extent(operand)) if operand.type is ir.index else sizes.reach(operand))
    captured = [each for inner in op.walk()[1:] for each in inner.operands if each.block.parent_op is not op]
    mapping = {each: sizes.reach(each) for each in captured}
    regions = [ir.clone_region(region, mapping) for region in op.regions]
    return editor.insert(op.like(operands, ir.types_of(op.results), regions)).results[0]
