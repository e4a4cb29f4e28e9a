"""`--linalg-fuse-elementwise-ops`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from heapq import heappop, heappush

from pyopt.decl import Effect, constant_of, effects_of, is_dead
from pyopt.decl.dispatch import selected_by
from pyopt.diagnostics import Decline, Invalid
from pyopt.dialects import arith, linalg, tensor
from pyopt.dialects.affine import build as affine
from pyopt.dialects.arith.build import index_value
from pyopt.dialects.arith.folding import MOST_FOLDED_ELEMENTS, picked, row_major_strides, strided_positions
from pyopt.dialects.linalg import GenericOp, build
from pyopt.index.affine import AffineMap, Dim
from pyopt.ir import Block, Builder, DenseElementsAttr, Operation, TensorType, Value
from pyopt.ir.walks import blocks_inside_out, defines_before_use
from pyopt.passes.transforms.fold import rewrite_and_fold
from pyopt.passes.transforms.operands import drop_unused_results, inline_uniform_inputs
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter

Read = tuple[Value, AffineMap]
"""An input, and its map from the loops of the consumer."""


class FuseElementwise(Pass, name="linalg-fuse-elementwise-ops"):
    """Fuse each elementwise linalg.generic into the one generic that uses it."""

    repeat_work: bool = option(
        default=True, help="Also fuse a producer that computes, if its consumer reads each element several times."
    )

    def run(self, root: Operation, report: Report) -> None:
        rewriter = Rewriter(report)
        for block in blocks_inside_out(root):
            if any(isinstance(op, GenericOp | linalg.TransposeOp) for op in block.ops) and defines_before_use(block):
                given = set(block.ops)
                _trim_block(block, rewriter)
                _fuse_block({op for op in block.ops if isinstance(op, GenericOp)}, self.repeat_work, rewriter)
                for op in block.ops:
                    if op not in given and isinstance(op, GenericOp) and _computes_on_constants(op):
                        rewrite_and_fold(op, [], report)


def _trim_block(block: Block, rewriter: Rewriter) -> None:
    """Take away what needs no op of its own, or would keep one from fusing."""
    steps = (
        (_transpose_constant, "constants transposed", 1),
        (inline_uniform_inputs, "ops with uniform inputs inlined", 1),
        (_skip_unread_fills, "ops with unread fills skipped", 1),
        (drop_unused_results, "ops with unused results dropped", -1),
    )
    for pattern, statistic, direction in steps:
        kinds = selected_by(pattern)
        for op in block.ops[::direction]:
            if isinstance(op, kinds) and op.parent is not None and op.results:
                producers = [operand.producer for operand in op.operands]
                if rewriter.attempt_each(op, (pattern,)):
                    rewriter.erase_dead(producers)
                    rewriter.report.count(statistic)


def _transpose_constant(op: GenericOp | linalg.TransposeOp, rewriter: Rewriter) -> None:
    """Only a small one with no other use. `--pack-constants` is for weights."""
    source, type = op.operands[0], op.results[0].type
    constant = constant_of(source)
    if not isinstance(constant, DenseElementsAttr) or len(source.uses) > 1 or not build.only_permutes(op):
        return
    if isinstance(type, TensorType) and 0 < (type.element_count or 0) <= MOST_FOLDED_ELEMENTS and not type.encoding:
        read, written = (map.dim_positions for map in op.indexing_maps)
        strides = row_major_strides(constant.type.static_shape)
        positions = strided_positions(type.static_shape, [strides[read.index(loop)] for loop in written])
        rewriter.replace_with(op, arith.ConstantOp(value=picked(constant, positions, type)))


def _skip_unread_fills(op: GenericOp, rewriter: Rewriter) -> None:
    for position, init in enumerate(op.inits, len(op.inputs)):
        is_overwritten = not op.reads(position) and op.indexing_maps[position].is_permutation
        if is_overwritten and isinstance(fill := init.producer, linalg.FillOp):
            rewriter.set_operand(op, position, fill.inits[0])


def _computes_on_constants(op: GenericOp) -> bool:
    return any(constant_of(operand) is not None for inner in op.body.ops[:-1] for operand in inner.operands)


def _fuse_block(consumers: set[GenericOp], repeat_work: bool, rewriter: Rewriter) -> None:
    """Bottom up, the first round fuses nearly all. Later ones visit only the readers of tensors that it changed."""
    while consumers:
        changed: list[Value] = []
        for consumer in sorted(consumers, key=lambda op: -op.order):
            if consumer.results and consumer.parent is not None:
                rewriter.attempt(consumer, partial(_fuse_producers, changed, repeat_work))
        consumers = {reader for value in set(changed) if (reader := _a_reader(value))}


def _a_reader(value: Value) -> GenericOp | None:
    """One is enough: the producer can fuse only if all its readers have become one op."""
    if isinstance(producer := value.producer, GenericOp):
        for user, _ in reversed(value.uses):
            if isinstance(user, GenericOp) and user.parent is producer.parent:
                return user
    return None


def _fuse_producers(changed: list[Value], repeat_work: bool, consumer: GenericOp, rewriter: Rewriter) -> None:
    group = _Group(consumer, repeat_work)
    for producer in group.candidates():
        try:
            group.absorb(producer)
        except Decline as reason:
            rewriter.report.declined(producer, f"not fused: {reason}")
    if len(group.members) > 1:
        changed += group.replace(rewriter)
        rewriter.report.count("ops fused", len(group.members) - 1)


class _Group:
    """A consumer and the producers that will join it. The fused op is built once, so a long chain costs linear time."""

    def __init__(self, consumer: GenericOp, repeat_work: bool) -> None:
        self.consumer, self.repeat_work = consumer, repeat_work
        self.members: dict[GenericOp, AffineMap] = {}
        """With the map from the consumer's loops to the member's. A producer comes after all its users."""
        self._first_init = len(consumer.inputs)
        self._waiting: list[tuple[int, GenericOp]] = []
        self._maps: dict[Value, dict[AffineMap, None]] = {}
        """How the members read each input."""
        self._size_givers: Counter[int | None] = Counter()
        """For each loop, how many operand dimensions it indexes alone."""
        for map in consumer.indexing_maps[self._first_init :]:
            self._size_givers.update(map.dim_positions)
        self._add(consumer, AffineMap.identity(consumer.loop_count))

    def candidates(self) -> Iterator[GenericOp]:
        """The generics that members read, bottom up, so that all users of each have had their chance to join."""
        while self._waiting:
            yield heappop(self._waiting)[1]

    def _add(self, op: GenericOp, loops: AffineMap) -> None:
        self.members[op] = loops
        for value, map in _reads(op, loops):
            producer = value.producer
            if value not in self._maps and isinstance(producer, GenericOp) and producer.parent is op.parent:
                heappush(self._waiting, (-producer.order, producer))
            if map not in (maps := self._maps.setdefault(value, {})):
                maps[map] = None
                self._size_givers.update(map.dim_positions)

    def _goes_away(self, user: Operation, position: int) -> bool:
        """Whether fusion removes a use. The init of a producer is not read, and a size can be taken from the init."""
        if user is self.consumer:
            return position < self._first_init
        return user in self.members or isinstance(user, tensor.DimOp)

    def absorb(self, producer: GenericOp) -> None:
        _check_elementwise(producer)
        result = producer.results[0]
        if not all(self._goes_away(*use) for use in reversed(result.uses)):
            raise Decline("its result has a use that is not an input of the same consumer")
        if effects_of(producer) is not Effect.NONE:
            raise Decline("its body may have side effects")
        read, *others = self._maps[result]
        if others:
            raise Decline("its consumer reads it through several indexing maps")
        repeating = [
            loop for loop, size in enumerate(self.consumer.loop_sizes) if size != 1 and Dim(loop) not in read.results
        ]
        if repeating and not self.repeat_work and not _is_free_to_repeat(producer):
            raise Decline(f"each step of loop d{repeating[0]} of its consumer would repeat its work")
        inverse = producer.indexing_maps[-1].inverse()
        assert inverse is not None
        loops = inverse.compose(read)
        self._check_loop_sizes(producer, loops, read)
        self._size_givers.subtract(read.dim_positions)
        self._add(producer, loops)

    def _check_loop_sizes(self, producer: GenericOp, loops: AffineMap, read: AffineMap) -> None:
        """A loop takes its size from a dimension that it indexes alone: it must keep one, and gain no wrong one."""
        gained: set[int | None] = set()
        for own, (_, map) in zip(producer.indexing_maps, _reads(producer, loops), strict=False):
            for before, after in zip(own.dim_positions, map.dim_positions, strict=True):
                if after is not None and (before is None or loops.dim_positions[before] is None):
                    raise Decline(f"loop d{after} of its consumer would take its size from another dimension")
            gained.update(map.dim_positions)
        for loop, count in Counter(read.dim_positions).items():
            if loop is not None and loop not in gained and self._size_givers[loop] == count:
                raise Decline(f"nothing else gives loop d{loop} of its consumer a size")

    def replace(self, rewriter: Rewriter) -> list[Value]:
        """Return the tensors that may fuse now: the new ones, and those that have lost a use."""
        consumer = self.consumer
        *producers, _ = in_order = list(reversed(self.members))
        inner_results = {producer.results[0] for producer in producers}
        reads = [read for op in in_order for read in _reads(op, self.members[op]) if read[0] not in inner_results]
        reads = list(dict.fromkeys(reads))
        maps = [*(map for _, map in reads), *consumer.indexing_maps[self._first_init :]]
        body = partial(self._body, reads)
        fused = build.generic(
            rewriter, [value for value, _ in reads], consumer.inits, maps, consumer.iterator_types, body
        )
        try:
            fused.verify()
        except Invalid as fault:
            raise Decline(f"not fused: its sizes contradict those of its producers: {fault}") from None
        # `doc` and `library_call` describe the old body, so they go.
        fused.attributes = consumer.attributes
        rewriter.replace(consumer, fused.results)

        same_sizes: dict[Value, Value] = {}
        for producer in producers:
            init = same_sizes[producer.results[0]] = same_sizes.get(producer.inits[0], producer.inits[0])
            rewriter.replace_uses(producer.results[0], init, lambda user: isinstance(user, tensor.DimOp))
        for producer in reversed(producers):
            rewriter.erase(producer)
        return [*fused.results, *_erase_unused(list(same_sizes.values()), rewriter)]

    def _body(self, reads: list[Read], builder: Builder, elements: Sequence[Value]) -> list[Value]:
        element_of = dict(zip(reads, elements, strict=False))
        yielded: list[Value] = []
        for op, loops in reversed(self.members.items()):
            inits = elements[len(reads) :] if op is self.consumer else op.body.arguments[-1:]
            arguments = [*(element_of[read] for read in _reads(op, loops)), *inits]
            yielded = build.copy_body(builder, op.body, arguments, partial(_index, loops))
            for map in self._maps.get(op.results[0], ()):
                element_of[op.results[0], map] = yielded[0]
        return yielded


def _erase_unused(released: list[Value], rewriter: Rewriter) -> list[Value]:
    """Erase the producers that are now dead, and theirs. Return all values that have lost a use."""
    for value in released:
        if (op := value.producer) is not None and op.parent is not None and is_dead(op):
            released += [operand for inner in op.walk() for operand in inner.operands]
            rewriter.erase(op)
    return released


def _reads(op: GenericOp, loops: AffineMap) -> list[Read]:
    return [(input, _composed(map, loops)) for input, map in zip(op.inputs, op.indexing_maps, strict=False)]


def _composed(map: AffineMap, loops: AffineMap) -> AffineMap:
    return map if loops.is_identity else map.compose(loops)


def _index(loops: AffineMap, builder: Builder, loop: int) -> Value:
    """The counter of a member's loop, from those of the consumer."""
    index = loops.results[loop]
    counters = [
        builder.insert(linalg.IndexOp(dim=dim)).result if dim in index.dims else 0 for dim in range(loops.dim_count)
    ]
    return index_value(builder, affine.apply(builder, index, counters))


def _check_elementwise(op: GenericOp) -> None:
    if not op.is_parallel:
        raise Decline("it has a reduction loop")
    if len(op.results) != 1:
        raise Decline("it has several results")
    if not op.indexing_maps[-1].is_permutation:
        raise Decline("the indexing map of its result is not a permutation")
    if op.reads(len(op.inputs)):
        raise Decline("its body reads its init")


def _is_free_to_repeat(op: GenericOp) -> bool:
    """Whether it only transposes, broadcasts or widens. A product that does so itself is still a product."""
    *computed, _ = op.body.ops
    only_widens = len(computed) <= 1 and all(isinstance(inner, arith.ExtFOp | arith.ExtSIOp) for inner in computed)
    return only_widens and all(map.is_projected_permutation(allow_zeros=True) for map in op.indexing_maps)
