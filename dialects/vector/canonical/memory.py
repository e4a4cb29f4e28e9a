"""The clean-ups of vector ops that read and write. A vector need not go through a tensor to reach its user."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import constant_int, constant_of
from pyopt.dialects import vector
from pyopt.dialects.vector import build
from pyopt.dialects.vector.canonical.common import has_layout, known_lanes
from pyopt.dialects.vector.shapes import Extent, extents, vector_of
from pyopt.ir import MemRefType, TensorType, Value
from pyopt.rewrite import Rewriter

_MOST_WRITES_SKIPPED = 16


def skip_cast(op: vector.TransferOp | vector.AlignedAccess, rewriter: Rewriter) -> None:
    """What a cast forgets may prove the access to be in bounds."""
    position = op.operand_positions("base").start
    base = op.operands[position]
    kind = base.producer and base.producer.name
    if kind == "memref.cast":  # few files have a cast, so these are imported only here
        from pyopt.dialects.memref.build import before_cast

        if (source := before_cast(base)) is not base:
            rewriter.set_operand(op, position, source)
    elif kind == "tensor.cast" and not op.enclosing_context():
        from pyopt.dialects.tensor.canonical.common import use_before_cast

        use_before_cast(op, position, rewriter)


def mark_in_bounds(op: vector.TransferOp, rewriter: Rewriter) -> None:
    """Along each dimension where constants show it. One that is broadcast is in bounds once the others are."""
    if all(marks := op.in_bounds):
        return
    dims, shape = op.permutation_map.dim_positions, op.base.type.shape
    if op.vector.type.element is not op.base.type.element:
        return

    def fits(dim: int, extent: Extent) -> bool:
        start, size = constant_int(op.indices[dim]), shape[dim]
        return start is not None and size is not None and not extent.is_scalable and 0 <= start <= size - extent.size

    triples = zip(dims, marks, extents(op.vector.type), strict=True)
    moved = {dim: is_marked or fits(dim, extent) for dim, is_marked, extent in triples if dim is not None}
    repeats_safely = bool(moved) and all(moved.values())
    known = tuple(
        is_marked or (repeats_safely if dim is None else moved[dim]) for dim, is_marked in zip(dims, marks, strict=True)
    )
    if known != tuple(marks):
        rewriter.update(op, in_bounds=known)


def drop_full_mask(op: vector.TransferOp, rewriter: Rewriter) -> None:
    if op.mask is not None and known_lanes(op.mask):
        rewriter.update(op, mask=None)


def _is_plain(op: vector.TransferOp) -> bool:
    """Whether it moves every lane to or from a tensor."""
    base = op.base.type
    if not isinstance(base, TensorType) or base.element is not op.vector.type.element:
        return False
    return op.mask is None and not op.enclosing_context() and all(op.in_bounds)


def _reach(op: vector.TransferOp) -> list[Extent]:
    """How far it goes along each dimension of its base."""
    moved = dict(zip(op.permutation_map.dim_positions, extents(op.vector.type), strict=False))
    return [moved.get(dim, Extent(1)) for dim in range(len(op.indices))]


def _has_same_box(op: vector.TransferOp, other: vector.TransferOp) -> bool:
    return op.indices == other.indices and _reach(op) == _reach(other)


def _are_apart(op: vector.TransferOp, other: vector.TransferOp) -> bool:
    for ours, theirs, *lengths in zip(op.indices, other.indices, _reach(op), _reach(other), strict=True):
        first, second = constant_int(ours), constant_int(theirs)
        if first is not None and second is not None:
            length = lengths[first > second]
            if not length.is_scalable and abs(first - second) >= length.size:
                return True
    return False


def read_what_was_written(op: vector.TransferReadOp, rewriter: Rewriter) -> None:
    """It looks past writes to other places."""
    write = op.base.producer
    for _ in range(_MOST_WRITES_SKIPPED):
        if not isinstance(write, vector.TransferWriteOp) or op.base.type.element is not write.value.type.element:
            return
        if _has_same_box(op, write):
            if _is_plain(op) and _is_plain(write):
                _read_from_value(op, write, rewriter)
            return
        if not _are_apart(op, write):
            return
        write = write.base.producer


def _read_from_value(op: vector.TransferReadOp, write: vector.TransferWriteOp, rewriter: Rewriter) -> None:
    """The written vector, with the dimensions that only the read has put in front, and then in the read's order."""
    read, written, want = op.permutation_map.dim_positions, write.permutation_map.dim_positions, extents(op.result.type)
    if (read, op.result.type) == (written, write.value.type):
        rewriter.replace(op, [write.value])
    elif set(written) <= set(read) and not has_layout(op, write):
        order = [*(at for at, dim in enumerate(read) if dim not in written), *map(read.index, written)]
        element = op.result.type.element
        value = build.broadcast(rewriter, write.value, vector_of((want[at] for at in order), element))
        permutation = tuple(map(order.index, range(len(order))))
        rewriter.replace_with(op, vector.TransposeOp(source=value, permutation=permutation, result=op.result.type))


def skip_overwritten(op: vector.TransferWriteOp, rewriter: Rewriter) -> None:
    """An earlier write to the same place goes, if no other op sees the tensors between the two."""
    later = op
    for _ in range(_MOST_WRITES_SKIPPED):
        earlier = later.base.producer
        if not isinstance(earlier, vector.TransferWriteOp) or earlier is op:
            return
        if _has_same_box(op, earlier):
            if _is_plain(op) and _is_plain(earlier):
                rewriter.update(later, base=earlier.base)
            return
        if len(later.base.uses) > 1:
            return
        later = earlier


def drop_write_back(op: vector.TransferWriteOp, rewriter: Rewriter) -> None:
    """What was read goes back to where it was, or a whole tensor goes over another."""
    read = op.value.producer
    if not isinstance(read, vector.TransferReadOp) or not _is_plain(op) or not _is_plain(read):
        return
    if (op.base.type, op.indices, op.permutation_map) == (read.base.type, read.indices, read.permutation_map):
        is_whole = _reach(op) == [Extent(size or 0) for size in op.base.type.shape]
        if op.base is read.base or is_whole:
            rewriter.replace(op, [read.base])


def _is_row(base: Value, data: Value[ir.VectorType]) -> bool:
    """Whether a plain load or store may take the vector from the innermost dimension of `base`."""
    layout = base.type.strided if isinstance(base.type, MemRefType) else None
    return layout is not None and layout.strides[-1:] == (1,) and data.type.rank == 1


def decide_masked_load(op: vector.MaskedLoadOp | vector.GatherOp, rewriter: Rewriter) -> None:
    lanes = None if op.enclosing_context() or has_layout(op) else known_lanes(op.mask)
    if lanes is False:
        rewriter.replace(op, [op.pass_thru])
    elif lanes and isinstance(op, vector.MaskedLoadOp) and _is_row(op.base, op.result):
        rewriter.replace_with(
            op, vector.LoadOp(base=op.base, indices=op.indices, alignment=op.alignment, result=op.result.type)
        )


def decide_masked_store(op: vector.MaskedStoreOp | vector.ScatterOp, rewriter: Rewriter) -> None:
    lanes = None if has_layout(op) else known_lanes(op.mask)
    if lanes is False:
        rewriter.replace(op, [op.base] if op.results else [])
    elif lanes and isinstance(op, vector.MaskedStoreOp) and _is_row(op.base, op.value):
        rewriter.replace_with(
            op, vector.StoreOp(value=op.value, base=op.base, indices=op.indices, alignment=op.alignment)
        )


def _counts_up(indices: Value[ir.VectorType]) -> bool:
    numbers = constant_of(indices)
    if not isinstance(numbers, ir.DenseElementsAttr) or indices.type.scalable:
        return isinstance(indices.producer, vector.StepOp)
    return all(numbers.value_at(at).value == at for at in range(indices.type.shape[0]))


def access_neighbours_at_once(op: vector.GatherOp | vector.ScatterOp, rewriter: Rewriter) -> None:
    """Only in a memref of one dimension: in others, the indices may run on into the next row."""
    if len(op.offsets) != 1 or not _is_row(op.base, op.indices) or op.enclosing_context() or has_layout(op):
        return
    if not _counts_up(op.indices):
        return
    if isinstance(op, vector.GatherOp):
        rewriter.replace_with(
            op, vector.MaskedLoadOp(base=op.base, indices=op.offsets, mask=op.mask, pass_thru=op.pass_thru)
        )
    else:
        rewriter.replace_with(op, vector.MaskedStoreOp(base=op.base, indices=op.offsets, mask=op.mask, value=op.value))


PATTERNS = [
    skip_cast,
    mark_in_bounds,
    drop_full_mask,
    read_what_was_written,
    skip_overwritten,
    drop_write_back,
    decide_masked_load,
    decide_masked_store,
    access_neighbours_at_once,
]
