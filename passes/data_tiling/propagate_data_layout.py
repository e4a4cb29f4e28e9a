"""`--propagate-data-layout`."""

from __future__ import annotations

from functools import partial

from pyopt.analysis.sizes import measured_by
from pyopt.diagnostics import Decline
from pyopt.dialects import linalg, tensor
from pyopt.dialects.tensor.build import ranked
from pyopt.index.relayout import inverse_order
from pyopt.ir import Operation, Value
from pyopt.ir.walks import reachable_ops
from pyopt.passes.data_tiling import roles
from pyopt.passes.data_tiling.consumers import check_padding, choose_product, fresh_destination, tile_consumer
from pyopt.passes.data_tiling.editor import Editor, editing
from pyopt.passes.data_tiling.layout import Layout, read_chain, same_layout, to_plain, to_tiled
from pyopt.passes.data_tiling.reshaped_packs import raise_pack, sink_unpack
from pyopt.pipeline import FunctionPass, option
from pyopt.rewrite import Report


class PropagateDataLayout(FunctionPass, name="propagate-data-layout"):
    """Let the consumers of an unpacked tensor work on the tiled one, and move pack and unpack through reshapes."""

    sole_users: bool = option(default=False, help="Leave a consumer plain if the unpacked tensor has other users.")
    through_reshapes: bool = option(default=True, help="Also move unpack below reshapes, and pack above them.")

    def run(self, root: Operation, report: Report) -> None:
        sink = partial(_tile_consumer, self.sole_users)
        with editing(root, report) as editor:
            ops = reachable_ops(root)
            for op in ops:
                if isinstance(op, linalg.StructuredOp) and roles.computes(op) and editor.try_on(op, sink):
                    report.count("consumers tiled")
                elif isinstance(op, tensor.GroupingOp) and self.through_reshapes:
                    editor.try_on(op, sink_unpack)
            packs = [op for op in ops if isinstance(op, linalg.PackOp) and self.through_reshapes]
            while packs:
                editor.try_on(packs.pop(), lambda op, editor: packs.extend(raise_pack(op, editor)))


def _only_feeds(value: Value, op: Operation) -> bool:
    return all(user is op or measured_by(user) for user, _ in value.uses)


def _tile_consumer(sole_users: bool, op: linalg.StructuredOp, editor: Editor) -> None:
    read, maps, sizes = roles.read_tensors(op), op.indexing_maps, editor.sizes
    chains = {position: chain for position in read if (chain := read_chain(op.operands[position]))}
    if not chains:
        if any(isinstance(op.operands[position].producer, linalg.UnPackOp) for position in read):
            raise Decline("it stays plain, because the unpack before it has dynamic tile sizes or an encoding")
        return
    offered = {at: each.unpack for at, each in chains.items() if not sole_users or _only_feeds(op.operands[at], op)}
    if not offered:
        raise Decline("it stays plain, because the unpacked tensor has other users")
    product = choose_product(op, offered)
    loops = chains[product].layout.for_operand(inverse_order(roles.loops_in(maps[product])))
    check_padding(op, loops)
    for position in chains:
        editor.bypass_dims(op.operands[position])
    packed: dict[tuple[Value, Layout], Value] = {}

    def tiled_operand(position: int, layout: Layout) -> Value:
        plain = op.operands[position]
        if position in chains and same_layout(chains[position].layout, layout):
            return chains[position].tiled
        if position >= len(op.inputs):
            shape, type = layout.tiled_shape(sizes.shape(plain)), layout.tiled_type(ranked(plain).type)
            if fresh := fresh_destination(editor, plain, shape, type, is_read=position in read):
                return fresh
        if (plain, layout) not in packed:
            packed[plain, layout] = to_tiled(editor, plain, layout, sizes.shape(plain))
        return packed[plain, layout]

    tiled = tile_consumer(editor, op, loops, tiled_operand)
    results = [
        to_plain(editor, new, loops.for_operand(map.dim_positions), ranked(old).type, sizes.shape(old))
        for new, old, map in zip(tiled.results, op.results, maps[len(op.inputs) :], strict=True)
    ]
    editor.replace(op, results)
