"""What the tm_tensor ops compute. Each body runs on as many elements at once as do not depend on each other."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import sqrt

import numpy as np

from pyopt import ir
from pyopt.dialects import tm_tensor
from pyopt.dialects.tm_tensor.base import InsAndOuts, Scanning, Scattering, Sorting
from pyopt.interp import Array, Data, Frame, MemRef, Unsupported, dtypes, either, semantics, sums
from pyopt.interp.array import UndefinedUse, check_same_shape, checked_indices
from pyopt.validate.sizes import Ties, ties


def _contents(op: InsAndOuts, frame: Frame) -> list[Array]:
    for init in op.inits:
        frame.reserve(frame.values[init].shape, init.type.element)
    return [held.read() if isinstance(held, MemRef) else held for held in frame.all(op.operands)]


def _deliver(op: InsAndOuts, frame: Frame, contents: Sequence[Array]) -> list[Array]:
    if op.results:
        return [array.share() for array in contents]
    for init, array in zip(op.inits, contents, strict=True):
        frame.memref(init).write(array)
    return []


def _taken(array: Array, where: object) -> Array:
    return array.move(lambda data: data[where])  # type: ignore[call-overload]


def _on_each(op: InsAndOuts, arguments: Sequence[Array], frame: Frame) -> Array:
    """What the body yields for each element of arrays of one shape."""
    shape = arguments[0].shape
    lanes = [Array(argument.data, argument.undefined, 0) for argument in arguments]
    yielded = frame.with_batch(shape).run(op.regions[0], lanes)[0].spread(shape)
    return Array(yielded.data, yielded.undefined)


def _axis_mover(source: int, target: int) -> Callable[[Data], Data]:
    return partial(np.moveaxis, source=source, destination=target)


@semantics
def scan(op: Scanning, frame: Frame) -> list[Array]:
    source, output, total = _contents(op, frame)
    check_same_shape(source.shape, output.shape, "the input and the output")
    terms = source.move(_axis_mover(op.dimension, 0))
    check_same_shape(terms.shape[1:], total.shape, "the input and the accumulator")
    if not source.data.size:
        return _deliver(op, frame, [output, total])
    totals = [_taken(terms, (0, ...)) if op.inclusive else total]
    for at in range(1, terms.shape[0]):
        total = _on_each(op, [totals[-1], _taken(terms, (at if op.inclusive else at - 1, ...))], frame)
        totals.append(total)
    return _deliver(op, frame, [Array.join(totals, lambda parts: np.stack(parts, op.dimension)), total])


def _sorting_network(count: int) -> Iterator[tuple[Data, Data]]:
    """Batcher's merge exchange: about `log(count)**2 / 2` rounds, each of disjoint pairs of places."""
    places, powers = np.arange(count), [1 << bit for bit in reversed(range(max(count - 1, 0).bit_length()))]
    for low in powers:
        for distance, side in [(low, 0), *[(high - low, low) for high in powers if high > low]]:
            first = np.flatnonzero(places[: count - distance] & low == side)
            if first.size:
                yield first, first + distance


def _sorted(arrays: Sequence[Array], dimension: int, in_order: Callable[[list[Array]], Array]) -> list[Array]:
    """`in_order` gets two elements of each array, always in their first order."""
    lines = [array.move(_axis_mover(dimension, 0)) for array in arrays]
    shape = lines[0].shape
    for line in lines:
        check_same_shape(line.shape, shape)
    order, *others = np.indices(shape, sparse=True)
    order, is_unknown = np.array(np.broadcast_to(order, shape)), np.zeros(shape[1:], bool)
    for first, second in _sorting_network(shape[0] if order.size else 0):
        earlier, later = np.minimum(order[first], order[second]), np.maximum(order[first], order[second])
        stay = in_order([_taken(line, (at, *others)) for line in lines for at in (earlier, later)])
        order[first], order[second] = np.where(stay.data, earlier, later), np.where(stay.data, later, earlier)
        is_unknown |= stay.mask.any(0)
    moved = [_taken(line, (order, *others)) for line in lines]
    return [Array(line.data, either(line.undefined, is_unknown)).move(_axis_mover(0, dimension)) for line in moved]


@semantics
def sort(op: Sorting, frame: Frame) -> list[Array]:
    """Two elements change places only if the body prefers the other order, so ties keep theirs."""

    def in_order(pairs: list[Array]) -> Array:
        kept, swapped = _on_each(op, pairs, frame), _on_each(op, [pairs[at ^ 1] for at in range(len(pairs))], frame)
        return Array(kept.data | ~swapped.data, either(kept.undefined, swapped.undefined))

    return _deliver(op, frame, _sorted(_contents(op, frame)[: len(op.inits)], op.dimension, in_order))


@semantics
def top_k(op: tm_tensor.TopkOp, frame: Frame) -> list[Array]:
    """Of equal values, the one with the lower index wins."""
    values, *given, best, best_indices = _contents(op, frame)
    dimension, count = op.dimension, best.shape[op.dimension]
    places = np.indices(values.shape, np.int32, sparse=True)[dimension]
    indices = given[0] if given else Array(np.broadcast_to(places, values.shape))
    check_same_shape(values.shape, indices.shape, "the values and the indices")
    for kept in (best, best_indices):
        check_same_shape(kept.shape, (*values.shape[:dimension], count, *values.shape[dimension + 1 :]))

    def in_order(pairs: list[Array]) -> Array:
        first, second, first_index, second_index = pairs
        wins, loses = _on_each(op, [first, second], frame), _on_each(op, [second, first], frame)
        stays = np.where(wins.data == loses.data, first_index.data <= second_index.data, wins.data)
        return Array(stays, either(wins.undefined, loses.undefined))

    join = partial(np.concatenate, axis=dimension)
    candidates = [Array.join([best, values], join), Array.join([best_indices, indices], join)]
    leading = (*[slice(None)] * dimension, slice(count))
    return _deliver(op, frame, [_taken(array, leading) for array in _sorted(candidates, dimension, in_order)])


def _rounds(addresses: Data) -> list[Data]:
    """The positions of the first use of each address, then those of the second use, and so on."""
    by_address = np.argsort(addresses, kind="stable")
    ordered = addresses[by_address]
    turns = np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
    return np.split(by_address[np.argsort(turns, kind="stable")], np.cumsum(np.bincount(turns))[:-1])


@semantics
def scatter(op: Scattering, frame: Frame) -> list[Array]:
    """Updates that meet are applied in order, even under `unique_indices`, as PyTorch's CPU code does."""
    if len(op.inputs) > 2:
        raise Unsupported("a masked scatter cannot be run")
    (updates, indices, original), batch = _contents(op, frame), op.batch_rank
    check_same_shape(updates.shape[:batch], indices.shape[:batch], "the updates and the indices")
    if not updates.data.size:
        return _deliver(op, frame, [original])
    offsets = list(np.indices(updates.shape, sparse=True)[batch:])
    where = [np.zeros((), np.int64)] * (original.rank - len(offsets)) + offsets
    if indices.mask.any():
        raise UndefinedUse("an index")
    starts = dtypes.signed(indices.data, op.inputs[1].type.element).astype(np.int64)
    starts = starts.reshape(*updates.shape[:batch], *[1] * len(offsets), len(op.dimension_map))
    for column, dim in enumerate(op.dimension_map):
        where[dim] = where[dim] + starts[..., column]
    addresses = np.zeros(updates.shape, np.int64)
    for index, size in zip(checked_indices(where, original.shape, None), original.shape, strict=True):
        addresses = addresses * size + index
    addresses, terms, result = addresses.ravel(), updates.move(np.ravel), original.move(np.ravel).copy()
    for chosen in _rounds(addresses):
        targets = addresses[chosen]
        result.put(targets, _on_each(op, [_taken(terms, chosen), _taken(result, targets)], frame))
    return _deliver(op, frame, [result.move(lambda data: data.reshape(original.shape))])


def _product(lhs: Array, rhs: Array, element: ir.Type, frame: Frame) -> Array:
    """`lhs @ rhs.T`, in the given type."""
    check_same_shape((*lhs.shape[:-2], lhs.shape[-1]), (*rhs.shape[:-2], rhs.shape[-1]))
    shape = (*lhs.shape[:-1], rhs.shape[-2])
    frame.reserve(shape, element)
    lhs, rhs = (Array(dtypes.cast(side.data, element), side.undefined) for side in (lhs, rhs))
    rows, columns = _taken(lhs, np.s_[..., :, None, :]), _taken(rhs, np.s_[..., None, :, :])
    return sums.contract(frame, rows, columns, [-1], Array(np.zeros(shape, lhs.data.dtype)), element)


@semantics
def attention(op: tm_tensor.AttentionOp, frame: Frame) -> list[Array]:
    """A query whose keys are all masked gives zeros, as in PyTorch."""
    query, key, value, *masks, output = _contents(op, frame)
    element = op.inits[0].type.element
    assert isinstance(element, ir.FloatType)
    wide = ir.f64 if element is ir.f64 else ir.f32
    scores = _product(query, key, wide, frame)
    logits, undefined = scores.data / sqrt(query.shape[-1]), scores.undefined
    for mask in masks:
        check_same_shape(mask.shape, scores.shape, "the mask and the scores")
        logits = logits + (np.where(mask.data, 0, -np.inf) if mask.data.dtype == bool else mask.data)
        undefined = either(undefined, mask.undefined)
    peak = logits.max(-1, keepdims=True, initial=-np.inf)
    weights = np.exp(logits - np.where(peak == -np.inf, 0, peak))
    weights /= np.maximum(weights.sum(-1, keepdims=True), 1)
    if (noise := frame.machine.noise) is not None:
        weights = noise.rounded(weights, element)
    result = _product(Array(weights, undefined), value.move(_axis_mover(-1, -2)), wide, frame)
    check_same_shape(result.shape, output.shape, "the product and the output")
    return _deliver(op, frame, [Array(dtypes.cast(result.data, element), result.undefined)])


@ties
def scan_ties(op: Scanning, sizes: Ties) -> None:
    source = sizes.of(op.inputs[0])
    sizes.equal(source, sizes.of(op.inits[0]))
    sizes.equal(source[: op.dimension] + source[op.dimension + 1 :], sizes.of(op.inits[1]))


@ties
def sort_ties(op: Sorting, sizes: Ties) -> None:
    sizes.same(op.operands, op.operands[1:])


@ties
def top_k_ties(op: tm_tensor.TopkOp, sizes: Ties) -> None:
    sizes.same([op.inputs[0], op.inits[0]], [op.inputs[-1], op.inits[1]])
    for dim, (size, kept) in enumerate(zip(sizes.of(op.inputs[0]), sizes.of(op.inits[0]), strict=True)):
        if dim != op.dimension:
            sizes.equal([size], [kept])


@ties
def scatter_ties(op: Scattering, sizes: Ties) -> None:
    updates, indices, *_, original = map(sizes.of, op.operands)
    sizes.equal(updates[: op.batch_rank], indices[: op.batch_rank])
    for size, extent in zip(reversed(updates[op.batch_rank :]), reversed(original), strict=False):
        sizes.within(extent, lambda count: count - 1, [size])


@ties
def attention_ties(op: tm_tensor.AttentionOp, sizes: Ties) -> None:
    query, key, value, *masks, output = map(sizes.of, op.operands)
    sizes.equal(key, [*query[:-2], value[-2], query[-1]])
    sizes.equal(value[:-2], query[:-2])
    sizes.equal(output, [*query[:-1], value[-1]])
    for mask in masks:
        sizes.equal(mask, [*query[:-1], key[-2]])
