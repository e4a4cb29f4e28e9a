"""Gathers and scatters: each lane serves the offsets that it holds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects import xegpu
from pyopt.ir import Value, VectorType
from pyopt.passes.xegpu import lanes
from pyopt.passes.xegpu.emit import LaneBuilder, check_unrolled
from pyopt.passes.xegpu.exchange import Fragment
from pyopt.passes.xegpu.lanes import WHOLE, Shape, Spread
from pyopt.passes.xegpu.layouts import Scattered, holder_of, moved_shape, moved_vector
from pyopt.passes.xegpu.lowering import Lowered, Lowering, rules
from pyopt.passes.xegpu.units import shape_of


def spreads_of(op: Scattered, wanted: Spread) -> tuple[Spread, Spread]:
    """Those of the data and of the offsets. A chunk cannot be split, so its lane takes all of it."""
    if op.offsets is None:
        raise Decline("unsupported op: it takes its offsets from a scattered descriptor")
    shape, places, chunk = wanted.shape, shape_of(op.offsets), _chunk_size(op)
    if prod(places) == prod(shape_of(op.operands[-1])) == 1:
        return Spread.replicated(shape), Spread.replicated(places)
    if shape != places + (chunk,) * (chunk > 1) or shape_of(op.operands[-1]) != places:
        raise Decline("unsupported op: its offsets, its mask and its data do not have matching shapes")
    each = wanted.select(range(len(places)))
    return Spread(shape, each.axes + (WHOLE,) * (chunk > 1)), each


def _chunk_size(op: Scattered) -> int:
    return 1 if isinstance(op, xegpu.PrefetchOp) else op.chunk_size or 1


@rules.rule
def _scattered(op: Scattered, lowering: Lowering) -> Lowered:
    builder, shape, chunk = lowering.builder, moved_shape(op), _chunk_size(op)
    layout = lowering.layouts.get(holder_of(op))
    spread, each = spreads_of(op, Spread.replicated(shape) if layout is None else lanes.spread_of(layout, shape))
    moved = moved_vector(op)
    assert moved is not None and op.offsets is not None
    element = ir.element_type(moved.type)
    addresses = [op.offsets] if isinstance(op, xegpu.PrefetchOp) else [op.offsets, op.mask]
    memory = lowering.value(op.dest if isinstance(op, xegpu.StoreScatterOp) else op.source)
    if lowering.unit.chip:
        _check_addressable(memory.type, element)

    def emit(data: Value | None, share: ir.Type, addresses: Sequence[Value]) -> Sequence[Value]:
        operands = [memory, *addresses] if data is None else [data, memory, *addresses]
        return builder.insert(lowering.like(op, operands, [share] * len(op.results))).results

    stored = op.value if isinstance(op, xegpu.StoreScatterOp) else None
    is_to_flatten = lowering.unit.chip and len(each.shape) > 1 and shape_of(addresses[-1]) == each.shape
    if prod(each.shape) == 1 and not is_to_flatten:
        results = emit(stored and lowering.whole(stored), moved.type, list(map(lowering.whole, addresses)))
        return [Fragment(result, spread) for result in results]
    if lowering.unit.chip and chunk == 1:
        data, held = stored and lowering.under(stored, spread), [lowering.under(address, each) for address in addresses]
        loaded = one_by_one(builder, lambda data, *address: emit(data, element, address), data, *held)
        return [Fragment(builder.reshape(value, spread.fragment_shape), spread) for value in loaded]
    count = prod(each.fragment_shape)
    flat = [builder.flatten(lowering.under(address, each)) for address in addresses]
    data = stored and builder.flatten(lowering.under(stored, spread))
    # A lane-level op takes any number of elements, but only one chunk.
    at_once = count if chunk == 1 else 1
    check_unrolled(count // at_once)
    share = VectorType((at_once * chunk,), element)
    windows: dict[Shape, Value] = {}
    for at in range(0, count, at_once):
        part = data and builder.window(data, (at * chunk,), share.shape)
        for result in emit(part, share, [builder.window(address, (at,), (at_once,)) for address in flat]):
            windows[at * chunk,] = result
    if not windows:
        return []
    return [Fragment(builder.reshape(builder.join(windows, (count * chunk,)), spread.fragment_shape), spread)]


def one_by_one(
    builder: LaneBuilder, emit: Callable[..., Sequence[Value]], data: Value | None, *addresses: Value
) -> list[Value]:
    """The hardware takes one offset from each lane. `emit` gets the scalars for each, and gives what it has loaded."""
    shape = shape_of(addresses[0])
    check_unrolled(prod(shape))
    columns = [builder.scalars(data) if data else [None] * prod(shape), *map(builder.scalars, addresses)]
    loaded = [result for scalars in zip(*columns, strict=True) for result in emit(*scalars)]
    return [builder.from_scalars(loaded, shape)] if loaded else []


def _check_addressable(memory: ir.Type, element: ir.Type) -> None:
    if xegpu.storage_bits(element) % 8:
        raise Decline(f"unsupported op: the hardware cannot address elements of type {element}")
    if isinstance(memory, ir.MemRefType) and (memory.strided is None or memory.strided.strides != (1,)):
        raise Decline(f"unsupported op: the hardware takes the elements of {memory} to be adjacent")
