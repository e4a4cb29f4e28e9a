"""`--gpu-launch-sink-index-computations` and `--gpu-kernel-outlining`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import product

from pyopt import ir
from pyopt.decl import ConstantLike, FunctionLike, Symbols, constant_int, symbol_name
from pyopt.diagnostics import Decline, UsageError
from pyopt.dialects import arith, gpu, memref
from pyopt.dialects.builtin import ModuleOp
from pyopt.dialects.gpu.kernels import KERNEL, WORKGROUP_COUNT
from pyopt.ir import Block, Operation, Value, types_of
from pyopt.ir.walks import known_ops, ops_inside
from pyopt.passes.transforms.symbols import FreshNames, mentioned_symbols
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter, rewrite_each

_CHEAP = (ConstantLike, memref.DimOp, arith.SelectOp, arith.CmpIOp)
_INDICES = (gpu.BlockIdOp, gpu.ThreadIdOp, gpu.GridDimOp, gpu.BlockDimOp)
"""In the order of a launch's arguments."""
_DEEPEST_SINKING = 4


def _all_inside(launch: gpu.LaunchOp) -> list[Operation]:
    return ops_inside(launch, lambda _: True)


def _used_from_above(ops: Sequence[Operation]) -> list[Value]:
    inside = {op.block for op in ops}
    return list({operand: None for op in ops for operand in op.operands if operand.block not in inside})


def _redirect(ops: Sequence[Operation], values: dict[Value, Value], rewriter: Rewriter) -> None:
    """It goes by the ops, since a value may have users in every launch of the function."""
    for op in ops:
        for position, operand in enumerate(op.operands):
            if operand in values:
                rewriter.set_operand(op, position, values[operand])


class SinkIndexComputations(Pass, name="gpu-launch-sink-index-computations"):
    """Copy constants, sizes, comparisons and selects into each gpu.launch, where that spares a kernel argument."""

    def run(self, root: Operation, report: Report) -> None:
        rewrite_each(known_ops(root), _sink, "launches changed", report)


def _sink(launch: gpu.LaunchOp, rewriter: Rewriter) -> None:
    ops = _all_inside(launch)
    used = dict.fromkeys(_used_from_above(ops))
    copies: dict[Value, Value] = {}

    def can_sink(value: Value, depth: int) -> bool:
        op = value.producer
        if not depth or not isinstance(op, _CHEAP):
            return False
        return all(each in used or can_sink(each, depth - 1) for each in op.operands)

    def sink(value: Value, depth: int) -> None:
        if value not in copies and value.producer and can_sink(value, depth):
            for operand in value.producer.operands:
                sink(operand, depth - 1)
            rewriter.clone(value.producer, copies)

    rewriter.set_at_start(launch.body.blocks[0])
    for value in used:
        sink(value, _DEEPEST_SINKING)
    _redirect(ops, copies, rewriter)


class KernelOutlining(Pass, name="gpu-kernel-outlining"):
    """Move the body of each gpu.launch to a kernel in a gpu.module of its own, and launch that by name."""

    data_layout_str: str = option(default="", help="A `#dlti.dl_spec<...>` to put on each new gpu.module.")

    def check_options(self) -> None:
        if self.data_layout_str and not re.fullmatch(r"#dlti\.dl_spec<[^\n]*>", self.data_layout_str):
            raise UsageError(f"option 'data-layout-str' of pass '{self.name}' must be a #dlti.dl_spec<...>")

    def run(self, root: Operation, report: Report) -> None:
        outliner = _Outliner(ir.OpaqueAttr(self.data_layout_str) if self.data_layout_str else None, root)
        on_host = known_ops(root, skip=(gpu.LaunchOp, gpu.GPUModuleOp))
        rewrite_each(on_host, outliner.outline, "kernels outlined", report)


class _Outliner:
    def __init__(self, data_layout: ir.Attribute | None, root: Operation) -> None:
        self._data_layout, self._root = data_layout, root
        self._symbols = Symbols()
        self._names: dict[Operation, FreshNames] = {}
        self._last_module: dict[Operation, Operation] = {}

    def outline(self, launch: gpu.LaunchOp, rewriter: Rewriter) -> None:
        function = launch.enclosing(FunctionLike)
        top = function.parent_op if function else None
        if function is None or not isinstance(top, ModuleOp) or not self._root.contains(top):
            raise Decline("the pass must run on the module that holds its function, where the kernel goes")
        if launch.cluster_size and any(each.uses for each in launch.body.blocks[0].arguments[12:18]):
            raise Decline("it reads its cluster's position or size, for which pyopt has no op")
        ops = _all_inside(launch)
        needed = self._definitions(ops, top)
        taken = {symbol_name(each) for each in needed}
        name = launch.function or f"{function.symbol}_kernel"
        while name in taken:
            name += "_"
        if top not in self._names:
            self._names[top] = FreshNames(top)
        module = gpu.GPUModuleOp(sym_name=self._names[top].new(launch.module or name), body=Block())
        module.attributes = module.attributes.updated({"dlti.dl_spec": self._data_layout})
        with rewriter.after(self._last_module.get(function, function)):
            self._last_module[function] = rewriter.insert(module)
        arguments = _used_from_above(ops)
        with rewriter.at_end(module.body):
            _build_kernel(name, launch, ops, arguments, rewriter)
            for definition in needed:
                rewriter.clone(definition)
        rewriter.set_attributes(top, {"gpu.container_module": ir.UNIT})
        rewriter.replace_with(launch, _launch_by_name(launch, ir.SymbolRefAttr((module.sym_name, name)), arguments))

    def _definitions(self, ops: Sequence[Operation], top: ModuleOp) -> list[Operation]:
        """The functions and constants that the kernel needs in its module."""
        found: dict[Operation, None] = {}
        pending = list(ops)
        for op in pending:
            if isinstance(op, gpu.Launch):
                raise Decline("it holds another launch")
            for name in mentioned_symbols(op):
                definition = self._symbols.inside(top, name)
                if definition is not None and definition not in found:
                    if not isinstance(definition, FunctionLike) and not _is_constant(definition):
                        raise Decline(f"it uses @{name}, and a copy in the kernel's module would not be the same")
                    found[definition] = None
                    pending += definition.walk()
        return list(found)


def _is_constant(op: Operation) -> bool:
    return isinstance(op, memref.GlobalOp) and "constant" in op.properties


def _known(sizes: Sequence[Value]) -> tuple[int, ...] | None:
    known = [size for size in map(constant_int, sizes) if size is not None and 0 < size < 1 << 31]
    return tuple(known) if len(known) == 3 else None


def _build_kernel(
    name: str, launch: gpu.LaunchOp, ops: Sequence[Operation], arguments: Sequence[Value], rewriter: Rewriter
) -> None:
    old, attributions = launch.body.blocks[0], launch.attributions
    buffers = [*attributions["workgroup"], *attributions["private"]]
    count, body = len(old.arguments), rewriter.take_region(launch.body)
    kernel = gpu.GPUFuncOp(
        function_type=ir.FunctionType(types_of(arguments), ()),
        known_block_size=_known(launch.block_size),
        known_grid_size=_known(launch.grid_size),
        known_cluster_size=_known(launch.cluster_size),
        body=body,
    )
    shared = ir.IntegerAttr(len(attributions["workgroup"]))
    kernel.attributes = ir.DictionaryAttr.of(
        {"sym_name": ir.StringAttr(name), KERNEL: ir.UNIT, WORKGROUP_COUNT: shared}
    )
    rewriter.insert(kernel)
    values: dict[Value, Value] = {each: rewriter.add_argument(old, each.type) for each in (*arguments, *buffers)}
    with rewriter.at_start(old):
        for argument, (kind, axis) in zip(old.arguments, product(_INDICES, "xyz"), strict=False):
            values[argument] = rewriter.insert(kind(dimension=gpu.DimensionAttr(axis))).result
    _redirect(ops, values, rewriter)
    rewriter.erase_arguments(old, range(count))
    for last in [block.terminator for block in kernel.body.blocks]:
        if isinstance(last, gpu.TerminatorOp):
            with rewriter.before(last):
                rewriter.replace_with(last, gpu.ReturnOp())


def _launch_by_name(launch: gpu.LaunchOp, kernel: ir.SymbolRefAttr, arguments: Sequence[Value]) -> gpu.LaunchFuncOp:
    sizes = [f"{level}_size_{axis}" for level in ("grid", "block", "cluster") for axis in "xyz"]
    same = {name: getattr(launch, name) for name in (*sizes, "async_dependencies", "dynamic_shared_memory_size")}
    token = None if launch.async_token is None else launch.async_token.type
    return gpu.LaunchFuncOp(kernel=kernel, kernel_operands=arguments, async_token=token, **same)
