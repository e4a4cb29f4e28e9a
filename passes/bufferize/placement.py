"""`--buffer-loop-hoisting` and `--promote-buffers-to-stack`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from math import prod

from pyopt import ir
from pyopt.analysis.flow import is_inside
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import FunctionLike, LoopLike, RegionBranch, Size
from pyopt.diagnostics import Decline
from pyopt.dialects import memref
from pyopt.dialects.affine import build as affine
from pyopt.dialects.memref import build as buffers
from pyopt.ir import Operation, Type
from pyopt.ir.walks import known_ops
from pyopt.passes.bufferize.lifetimes import Functions, Group
from pyopt.passes.bufferize.storage import describe
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter


def _allocations(root: Operation) -> Iterator[tuple[memref.AllocLike, Group]]:
    functions = Functions(root)
    for function in functions.in_order:
        groups = functions.groups(function)
        yield from ((op, groups.of(op.memref)) for op in known_ops(function) if isinstance(op, memref.AllocLike))


def _is_sequential_loop(op: Operation | None) -> bool:
    return isinstance(op, RegionBranch) and op.repeats and not (isinstance(op, LoopLike) and op.is_parallel)


def _own_free(op: memref.AllocLike, group: Group) -> Operation | None:
    """Its one `memref.dealloc`, in the same block, if it has any."""
    if group.escape:
        raise Decline(group.escape)
    frees = group.frees
    is_plain = len(frees) == 1 and isinstance(frees[0], memref.DeallocOp) and frees[0].parent is op.parent
    if frees and not (is_plain and frees[0].operands[0] is op.memref):
        raise Decline(f"{describe(frees[-1])} may free it")
    return frees[0] if frees else None


class BufferLoopHoisting(Pass, name="buffer-loop-hoisting"):
    """Allocate once, before a sequential loop, the buffers that each step allocates and does not hand on."""

    def run(self, root: Operation, report: Report) -> None:
        bounds, rewriter = ValueBounds(), Rewriter(report)
        for op, group in _allocations(root):
            if _is_sequential_loop(op.parent_op):
                rewriter.attempt(op, partial(_hoist, group=group, bounds=bounds))


def _hoist(op: memref.AllocLike, rewriter: Rewriter, group: Group, bounds: ValueBounds) -> None:
    free, loops = _own_free(op, group), list[Operation]()
    for outer in op.ancestors():
        if not _is_sequential_loop(outer) or outer in group.leaves:
            break
        loops.append(outer)
    if not loops:
        raise Decline("the loop hands it on")
    most = [bounds.upper(size) for size in buffers.sizes(rewriter, op.memref)]
    is_bounded = None not in most and op.memref.type.layout is None
    is_safe = all(bounds.proves_at_most(0, size) for size in op.dynamic_sizes)

    def keeps_size(loop: Operation) -> bool:
        may_run = is_safe or (isinstance(loop, LoopLike) and bounds.always_runs(loop))
        return may_run and not any(is_inside(operand, loop) for operand in op.operands)

    left = next((count for count, loop in enumerate(loops) if not keeps_size(loop)), len(loops))
    if left < len(loops) and is_bounded:
        outermost = loops[-1]
        op = _allocate_largest(op, prod(max(size or 0, 0) for size in most), outermost, rewriter)
    elif left:
        outermost = loops[left - 1]
        with rewriter.before(outermost):
            rewriter.move(op)
    else:
        raise Decline("its size has no known bound, and may change from step to step or be negative")
    if free is not None:
        rewriter.set_operand(free, 0, op.memref)
        with rewriter.after(outermost):
            rewriter.move(free)
    rewriter.report.count("allocations hoisted")


def _allocate_largest(op: memref.AllocLike, count: int, loop: Operation, rewriter: Rewriter) -> memref.AllocLike:
    """Each step views as much of one flat buffer as it needs."""
    type, sizes = op.memref.type, buffers.sizes(rewriter, op.memref)
    flat = op.like(op.operands, [type.with_shape([count])])
    flat.assign(dynamic_sizes=())
    with rewriter.before(loop):
        rewriter.insert(flat)
    strides: list[Size] = [1]
    for size in reversed(sizes[1:]):
        strides.insert(0, affine.multiply(rewriter, strides[0], size))
    rewriter.replace(op, [buffers.reinterpret_cast(rewriter, flat.memref, 0, sizes, strides, type)])
    return flat


class PromoteBuffersToStack(Pass, name="promote-buffers-to-stack"):
    """Put small buffers that do not outlive their function on the stack, outside any sequential loop."""

    max_alloc_size_in_bytes: int = option(default=1024, least=0, help="The largest buffer to promote.")
    max_rank_of_allocated_memref: int = option(
        default=1, least=0, help="The highest rank of a buffer to promote whose dynamic sizes are all ranks."
    )

    def run(self, root: Operation, report: Report) -> None:
        rewriter = Rewriter(report)
        for op, group in _allocations(root):
            if isinstance(op, memref.AllocOp):
                rewriter.attempt(op, partial(self.promote, group=group))

    def promote(self, op: memref.AllocOp, rewriter: Rewriter, group: Group) -> None:
        self.check_size(op)
        free = _own_free(op, group)
        if op.enclosing(FunctionLike) in group.leaves:
            raise Decline("the function may return it")
        # Lowered to branches, a loop gives no stack back, and the region of an op may end the buffer's life.
        place: Operation = op
        while isinstance(outer := place.parent_op, RegionBranch) and not (
            isinstance(outer, LoopLike) and outer.is_parallel
        ):
            if outer.repeats and outer in group.leaves:
                raise Decline(f"{describe(outer)} hands it on")
            if any(is_inside(operand, outer) for operand in op.operands):
                raise Decline(f"its size is not known outside {describe(outer)}")
            place = outer
        regions = [inner.block.parent for inner in (op, *op.ancestors()) if inner.parent and place.contains(inner)]
        if any(region and len(region.blocks) > 1 for region in regions) and not (place is op and _is_in_entry(op)):
            raise Decline("its block may run many times")
        if free is not None:
            rewriter.erase(free)
        with rewriter.before(place):
            rewriter.replace_with(
                op, memref.AllocaOp.create(op.operands, [op.memref.type], op.properties, op.attributes)
            )
        rewriter.report.count("buffers promoted")

    def check_size(self, op: memref.AllocOp) -> None:
        type = op.memref.type
        if type.element_count is None:
            are_ranks = all(isinstance(size.producer, memref.RankOp) for size in op.dynamic_sizes)
            if not are_ranks or type.rank > self.max_rank_of_allocated_memref:
                raise Decline("its size is not static")
        elif (width := _bytes_of(type.element)) is None or type.layout is not None:
            raise Decline(f"the size of a {type} is not known")
        elif (size := width * type.element_count) > self.max_alloc_size_in_bytes:
            raise Decline(f"it has {size} bytes; see max-alloc-size-in-bytes")


def _is_in_entry(op: Operation) -> bool:
    return op.block.parent is not None and op.block.parent.blocks[0] is op.block


def _bytes_of(type: Type) -> int | None:
    if isinstance(type, ir.IntegerType | ir.IndexType | ir.FloatType):
        return -(-type.width // 8)
    if isinstance(type, ir.ComplexType | ir.VectorType) and (part := _bytes_of(type.element)) is not None:
        return part * (2 if isinstance(type, ir.ComplexType) else prod(type.shape))
    return None
