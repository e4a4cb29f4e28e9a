"""Rebuilds each op whose loops are cut, once, and connects the new shapes with the fewest reshapes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from pyopt import ir
from pyopt.analysis.extents import Extents, dynamic_factors, pieces_of, product, static_part, strides_of
from pyopt.analysis.sizes import measured_by
from pyopt.decl import Size, is_dead
from pyopt.decl.grouping import find_groups, groups_of
from pyopt.dialects import linalg, tensor
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineMap, Constant, Dim
from pyopt.ir import Block, Operation, TensorType, Value
from pyopt.passes.bubble_expand_shape.graph import Edge, Graph, View
from pyopt.passes.transforms.split_loops import split_loops, split_map
from pyopt.rewrite import Rewriter


def rewrite(graph: Graph, rewriter: Rewriter) -> None:
    _Rewriting(graph, rewriter).run()


def erase_leftovers(ops: Iterable[Operation], block: Block, rewriter: Rewriter) -> None:
    """Erase those of `ops` that are unused, and then the reshapes, blanks and sizes that only they used."""
    pending = list(ops)
    while pending:
        op = pending.pop()
        if op.parent is block and is_dead(op):
            pending += [each for operand in op.operands if (each := operand.producer) and _is_auxiliary(each)]
            rewriter.erase(op)


def _is_auxiliary(op: Operation) -> bool:
    """An op that reads elements is not: without its edge, a second run could decide otherwise."""
    if isinstance(op, tensor.GroupingOp | tensor.EmptyOp | linalg.FillOp) or measured_by(op):
        return True
    return not op.regions and not any(isinstance(value.type, TensorType) for value in (*op.operands, *op.results))


class _Shape(NamedTuple):
    """A shape that is wanted for a root."""

    static: ir.Shape
    scales: tuple[Fraction, ...]
    """Each dynamic size, in order, over that of the root as it now is."""


class _Rewriting:
    def __init__(self, graph: Graph, rewriter: Rewriter) -> None:
        self.graph = graph
        self.rewriter = rewriter
        self.successors: dict[Value, Value] = {}
        """The new result for each one of a rebuilt op."""
        self.reshaped: dict[tuple[Value, _Shape], Value] = {}
        self.left_behind: set[Operation | None] = set()

    def run(self) -> None:
        graph, rewriter = self.graph, self.rewriter
        for op in graph.ops:
            if edges := graph.edges[op]:
                rewriter.set_before(op)
                rewriter.location = op.location
                self.update(op, edges)
        # Bottom up, so that an op has lost its other users when its turn comes.
        for op in reversed(graph.ops):
            is_stale = op in self.left_behind or any(result in graph.views for result in op.results)
            if op.parent is not None and is_stale:
                self.retire(op)

    def update(self, op: Operation, edges: list[Edge]) -> None:
        own = [edge for edge in edges if edge.user is op]
        for edge in edges[len(own) :]:
            self.reconnect(edge, self.connect(edge))
        loops = self.graph.loops.get(op, {})
        is_cut = any(loop.leader.cuts for loop in loops.values())
        if isinstance(op, linalg.GenericOp) and op in self.graph.loops:
            self.update_generic(op, own, is_cut)
        elif is_cut:
            self.succeed(op, self.split_tensor_op(op, own))
        else:
            for edge in own:
                self.reconnect(edge, self.connect(edge))

    def reconnect(self, edge: Edge, value: Value) -> None:
        if value is not (old := edge.user.operands[edge.position]):
            self.left_behind.add(old.producer if old in self.graph.blanks else None)
            self.rewriter.set_operand(edge.user, edge.position, value)

    def succeed(self, op: Operation, new: Operation) -> None:
        new.attributes = op.attributes
        self.successors.update(zip(op.results, new.results, strict=True))
        self.left_behind.add(op)
        self.rewriter.report.count("ops split")

    def update_generic(self, op: linalg.GenericOp, edges: list[Edge], is_cut: bool) -> None:
        loops = self.graph.loops[op]
        pieces = groups_of(len(loops[loop].pieces) for loop in range(op.loop_count))
        maps = [split_map(map, pieces) for map in op.indexing_maps] if is_cut else list(op.indexing_maps)
        operands = list(op.operands)
        for edge in edges:
            if (map := self.map_past_unit_dims(op, edge, maps)) is not None:
                maps[edge.position], operands[edge.position] = map, self.current(edge.view.root)
            else:
                operands[edge.position] = self.connect(edge)
        if is_cut:
            return self.succeed(op, split_loops(self.rewriter, op, pieces, operands, maps))
        for edge in edges:
            self.reconnect(edge, operands[edge.position])
        if tuple(maps) != op.indexing_maps:
            self.rewriter.update(op, indexing_maps=tuple(maps))
        return None

    def map_past_unit_dims(self, op: linalg.GenericOp, edge: Edge, maps: list[AffineMap]) -> AffineMap | None:
        """The map by which `op` can read the root itself, if the two shapes differ only in dimensions of size 1."""
        source, position = edge.source, edge.position
        if source is None or not edge.view.reshape_count or position >= len(op.inputs):
            return None
        if not isinstance(source.op, linalg.GenericOp) or source.op not in self.graph.loops:
            return None
        have, want = source.new_extents, edge.use.new_extents
        if have == want or [size for size in have if size != 1] != [size for size in want if size != 1]:
            return None
        indices = (index for index, size in zip(maps[position].results, want, strict=True) if size != 1)
        map = maps[position].replaced(results=tuple(Constant(0) if size == 1 else next(indices) for size in have))
        for loop in maps[position].used_dims - map.used_dims:
            if not any(loop in maps[other].used_dims for other in reversed(range(len(maps))) if other != position):
                self.graph.remark(op, "unit dimension: nothing else gives one of the loops its size")
                return None
        return map

    def split_tensor_op(self, op: Operation, edges: list[Edge]) -> Operation:
        inputs, pieces = [self.connect(edge) for edge in edges], edges[0].use.pieces
        type = tensors.ranked(op.results[0]).type.with_shape(static_part(self.graph.source(op.results[0]).new_extents))

        def spread(entries: Sequence[Size], fillers: Iterable[Sequence[Size]]) -> list[Size]:
            """The old entry for a dimension that stays whole, and fillers for one that is split."""
            pairs = zip(entries, fillers, strict=True)
            return [each for entry, filler in pairs for each in (filler if len(filler) > 1 else [entry])]

        zeros, ones = ([[number] * len(sizes) for sizes in pieces] for number in (0, 1))
        new: Operation
        if isinstance(op, tensor.ExtractSliceOp):
            offsets, sizes, strides = (
                spread(op.offsets, zeros),
                spread(op.sizes, [[size for size in each if isinstance(size, int)] for each in pieces]),
                spread(op.strides, ones),
            )
            new = tensor.ExtractSliceOp(source=inputs[0], offsets=offsets, sizes=sizes, strides=strides, result=type)
        elif isinstance(op, tensor.ConcatOp):
            new = tensor.ConcatOp(dim=sum(map(len, pieces[: op.dim])), inputs=inputs, result=type)
        else:
            assert isinstance(op, tensor.PadOp) and op.padding_value is not None
            body, mapping = Block([ir.index] * type.rank), ir.ValueMap()
            if op.padding_value.block is op.body and op.padding_value.producer is not None:
                body.append(ir.clone(op.padding_value.producer, mapping))
            body.append(ir.clone(op.body.terminator, mapping))
            low, high = spread(op.low, zeros), spread(op.high, zeros)
            new = tensor.PadOp(source=inputs[0], low=low, high=high, nofold=op.nofold, body=body, result=type)
        return self.rewriter.insert(new)

    def current(self, root: Value) -> Value:
        return self.successors.get(root, root)

    def scales_now(self, view: View) -> tuple[Fraction, ...]:
        """Each dynamic size of a view over that of its root as it now is."""
        if not view.scales or view.root not in self.successors:
            return view.scales
        source = self.graph.source(view.root)
        steps = _scales(source.extents, source.new_extents)
        return tuple(scale * step for scale, step in zip(view.scales, steps, strict=True))

    def connect(self, edge: Edge) -> Value:
        """The root of the edge, in the shape that the use now needs."""
        old, root, want = edge.user.operands[edge.position], self.current(edge.view.root), edge.use.new_extents
        is_unchanged = root is edge.view.root and want == edge.use.extents
        if is_unchanged and not edge.view.reshape_count:
            return old
        if edge.source is None:
            steps = zip(edge.view.scales, _scales(want, edge.use.extents), strict=True)
            return self.blank(root, _Shape(static_part(want), tuple(scale * step for scale, step in steps)))
        have = edge.source.new_extents
        route = _route(have, want)
        if is_unchanged and edge.view.reshape_count <= len(route):
            self.reshaped.setdefault((root, _Shape(static_part(want), _scales(want, have))), old)
            return old
        return self.along(route, root, have)

    def along(self, route: list[Extents], root: Value, have: Extents) -> Value:
        """`root` in the last shape of a route. Only the reshapes that are missing are made."""
        if not route:
            return root
        *earlier, want = route
        # A stop with merged dynamic sizes is only ever collapsed to, so it needs no scales.
        shape = _Shape(static_part(want), _scales(want, have) if _keeps_dynamic_dims(want, have) else ())
        if (root, shape) not in self.reshaped:
            source = self.along(earlier, root, have)
            self.reshaped[root, shape] = self.reshape(source, earlier[-1] if earlier else have, want, root, shape)
        return self.reshaped[root, shape]

    def reshape(self, value: Value, have: Extents, want: Extents, root: Value, shape: _Shape) -> Value:
        self.rewriter.report.count("reshapes made")
        if (groups := find_groups(want, have)) is not None:
            return tensors.collapse_shape(self.rewriter, value, groups)
        groups = find_groups(have, want)
        assert groups is not None
        return tensors.expand_shape(self.rewriter, value, groups, self.sizes(root, shape))

    def blank(self, root: Value, shape: _Shape) -> Value:
        type, maker = tensors.ranked(root).type, root.producer
        assert maker is not None
        if shape.static == type.shape and all(scale == 1 for scale in shape.scales):
            return root
        if (root, shape) not in self.reshaped:
            self.left_behind.add(maker)
            new: Value = tensors.empty(self.rewriter, self.sizes(root, shape), type.element)
            empty = maker.inits[0].producer if isinstance(maker, linalg.FillOp) else maker
            if isinstance(empty, tensor.EmptyOp) and new.producer is not None:
                new.producer.attributes, new.producer.location = empty.attributes, empty.location
            if isinstance(maker, linalg.FillOp):
                new = self.rewriter.insert(maker.on_operands([maker.value], [new])).results[0]
            self.reshaped[root, shape] = new
        return self.reshaped[root, shape]

    def sizes(self, root: Value, shape: _Shape) -> list[Size]:
        dynamic = (self.scaled_size(root, number, scale) for number, scale in enumerate(shape.scales))
        return [next(dynamic) if size is None else size for size in shape.static]

    def scaled_size(self, root: Value, number: int, scale: Fraction) -> Value:
        """`scale` times the dynamic size of `root` that has this number, counting only the dynamic ones."""
        dim = [dim for dim, size in enumerate(tensors.ranked(root).type.shape) if size is None][number]
        size = tensors.size(self.rewriter, root, dim)
        if scale != 1:
            size = affine.apply(self.rewriter, Dim(0) * scale.numerator // scale.denominator, [size])
        return index_value(self.rewriter, size)

    def retire(self, op: Operation) -> None:
        """Erase an op that is only measured, if at all, and take its sizes from what stays."""
        measurements = [(user, measured_by(user)) for result in op.results for user in result.users]
        if not all(measured for _, measured in measurements):
            return
        rewriter = self.rewriter
        for user, measured in measurements:
            assert measured is not None
            value, dim = measured
            rewriter.set_before(user)
            rewriter.location = user.location
            size: Size | None = value.type.shape[dim]
            if size is None:
                view, number = self.graph.view(value), value.type.shape[:dim].count(None)
                size = self.scaled_size(self.current(view.root), number, self.scales_now(view)[number])
            rewriter.replace(user, [index_value(rewriter, size)])
        if any(result in self.successors for result in op.results):
            producers = [each for operand in op.operands if (each := operand.producer) and _is_auxiliary(each)]
            rewriter.erase(op)
            erase_leftovers(producers, self.graph.block, rewriter)
        else:
            erase_leftovers([op], self.graph.block, rewriter)


def _scales(extents: Extents, reference: Extents) -> tuple[Fraction, ...]:
    pairs = zip(dynamic_factors(extents), dynamic_factors(reference), strict=True)
    return tuple(Fraction(extent, other) for extent, other in pairs)


def _keeps_dynamic_dims(extents: Extents, reference: Extents) -> bool:
    return len(dynamic_factors(extents)) == len(dynamic_factors(reference))


def _route(have: Extents, want: Extents) -> list[Extents]:
    """The shapes after each of the fewest reshapes from `have` to `want`."""
    if have == want:
        return []
    if find_groups(have, want) is not None or find_groups(want, have) is not None:
        return [want]
    total = product(have)
    return [pieces_of(total, set(strides_of(have)) & set(strides_of(want)) - {1, total}), want]
