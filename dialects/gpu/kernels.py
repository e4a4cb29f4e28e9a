"""Kernels, and the modules that hold them."""

from __future__ import annotations

from typing import Any

from pyopt import ir
from pyopt.decl import (
    Argument,
    Dictionaries,
    Directive,
    Draft,
    I32Array,
    Property,
    SingleBlock,
    SymbolName,
    SymbolTable,
    Writer,
    field,
    symbol_name,
)
from pyopt.decl.directives import attached_dictionaries, dictionaries_or_none
from pyopt.diagnostics import Invalid
from pyopt.dialects.func.base import FunctionBody, Return
from pyopt.dialects.gpu.attributes import AddressSpaceAttr
from pyopt.dialects.vector.shapes import check_count
from pyopt.ir import Attribute, BlockArgument, DictionaryAttr, Operation, types_of

KERNEL = "gpu.kernel"
WORKGROUP_COUNT = "workgroup_attributions"
_BUFFERS = '"(" commas{(VALUE ":" TYPE [DICTIONARY] [LOCATION])} ")"'
ATTRIBUTIONS = f'["workgroup" {_BUFFERS}] ["private" {_BUFFERS}]'
"""The buffers that a kernel gets as further block arguments: first each block's, then each thread's."""


def declare_attributions(draft: Draft, workgroup: list[Any] | None, private: list[Any] | None) -> None:
    buffers = [*(workgroup or ()), *(private or ())]
    draft.region_arguments += [Argument(use, type, location) for use, type, _, location in buffers]
    draft.add_attributes(DictionaryAttr.of({WORKGROUP_COUNT: ir.IntegerAttr(len(workgroup or ()))}))


def split_attributions(op: Operation, first: int) -> dict[str, list[BlockArgument]]:
    """The entry block's arguments from `first` on, by address space."""
    buffers, count = op.regions[0].blocks[0].arguments[first:], op.attributes.get(WORKGROUP_COUNT)
    shared = count.value if isinstance(count, ir.IntegerAttr) else 0
    if not 0 <= shared <= len(buffers):
        raise Invalid(f"expected {shared} workgroup attributions, but found {len(buffers)} further block arguments")
    return {"workgroup": buffers[:shared], "private": buffers[shared:]}


def print_attributions(op: Operation, attributions: dict[str, list[BlockArgument]], out: Writer) -> None:
    for space, buffers in attributions.items():
        extras = attached_dictionaries(op, f"{space}_attrib_attrs", len(buffers))
        texts = [f"{out.name(buffer)} : {out.show(buffer.type)}" for buffer in buffers]
        for position, extra in enumerate(extras[: len(texts)]):
            texts[position] += f" {out.show(extra)}" if extra.items else ""
        if texts:
            out.write(f" {space}({', '.join(texts)})")


def check_attributions(attributions: dict[str, list[BlockArgument]]) -> None:
    for space, buffers in attributions.items():
        for type in types_of(buffers):
            if not isinstance(type, ir.MemRefType):
                raise Invalid(f"expected memref type in attribution, but found '{type}'")
            if isinstance(type.memory_space, AddressSpaceAttr) and type.memory_space.value != space:
                raise Invalid(f"expected memory space {space} in attribution, but found '{type}'")


class KernelName(Directive):
    grammar = "SYMBOL"

    def parse(self, draft: Draft, parsed: str) -> None:
        draft.add_attributes(DictionaryAttr.of({"sym_name": ir.StringAttr(parsed)}))

    def print(self, op: GPUFuncOp, out: Writer) -> None:
        out.write(f" {out.show(ir.SymbolRefAttr((op.symbol,)))}")


class KernelDetails(Directive):
    grammar = f'{ATTRIBUTIONS} ["kernel"] ["attributes" DICTIONARY]'
    implied = (
        *("sym_name", "function_type", "arg_attrs", "res_attrs", KERNEL),
        *(WORKGROUP_COUNT, "workgroup_attrib_attrs", "private_attrib_attrs"),
    )

    def parse(self, draft: Draft, parsed: Any) -> None:
        workgroup, private, kernel, attributes = parsed
        declare_attributions(draft, workgroup, private)
        draft.set(
            workgroup_attrib_attrs=dictionaries_or_none([buffer[2] for buffer in workgroup or ()]),
            private_attrib_attrs=dictionaries_or_none([buffer[2] for buffer in private or ()]),
        )
        draft.add_attributes(DictionaryAttr.of({KERNEL: ir.UNIT} if kernel else {}))
        draft.add_attributes(attributes)

    def print(self, op: GPUFuncOp, out: Writer) -> None:
        print_attributions(op, op.attributions, out)
        out.write(" kernel" * op.is_kernel + out.attributes(op, omit=self.implied, keyword=True))


class GPUFuncOp(FunctionBody, name="gpu.func"):
    """Define a function that runs on the device. The host can launch one that is marked `kernel`."""

    workgroup_attrib_attrs: Property[Dictionaries | None] = field(default=None)
    private_attrib_attrs: Property[Dictionaries | None] = field(default=None)
    known_block_size: Property[I32Array | None] = field(default=None)
    known_grid_size: Property[I32Array | None] = field(default=None)
    known_cluster_size: Property[I32Array | None] = field(default=None)
    syntax = (
        "custom<KernelName>() custom<FunctionSignature>($function_type, $arg_attrs, $res_attrs)"
        " custom<KernelDetails>() $body"
    )
    parents = ("gpu.module",)

    @property
    def is_kernel(self) -> bool:
        return self.attributes.get(KERNEL) is ir.UNIT

    @property
    def attributions(self) -> dict[str, list[BlockArgument]]:
        return split_attributions(self, len(self.signature.inputs))

    def signature_argument_limit(self) -> int:
        return len(self.signature.inputs)

    def verify(self) -> None:
        if symbol_name(self) is None:
            raise Invalid("requires the string attribute 'sym_name'")
        if self.entry is None:
            raise Invalid("expected body with at least one block")
        super().verify()
        if self.is_kernel and self.signature.results:
            raise Invalid(f"expected void return type for kernel function, but it has type '{self.signature}'")
        for sizes in (self.known_block_size, self.known_grid_size, self.known_cluster_size):
            if sizes is not None:
                check_count("known sizes, for x, y and z", len(sizes), 3)
        check_attributions(self.attributions)


class ReturnOp(Return, name="gpu.return"):
    """End a `gpu.func` with these results."""

    parents = ("gpu.func",)


class Targets(Directive):
    grammar = '["[" some{ATTRIBUTE} "]"]'

    def parse(self, draft: Draft, parsed: list[Attribute] | None) -> None:
        draft.set(targets=None if parsed is None else ir.ArrayAttr(tuple(parsed)))

    def print(self, op: GPUModuleOp, out: Writer) -> None:
        if op.targets is not None:
            out.write(f" {out.show(op.targets)}")


class GPUModuleOp(SymbolTable, name="gpu.module"):
    """Hold the functions that are compiled together for a device."""

    sym_name: Property[SymbolName]
    targets: Property[ir.ArrayAttr | None] = field(default=None)
    offloading_handler: Property[Attribute | None] = field(default=None, name="offloadingHandler")
    body: SingleBlock
    syntax = "$sym_name (`<` $offloading_handler^ `>`)? custom<Targets>($targets) attr-dict-with-keyword $body"
    is_isolated = True
    has_graph_regions = True

    def verify(self) -> None:
        check_count("block arguments", len(self.body.arguments), 0)
        if self.targets is not None:
            targets = self.targets.elements
            if not targets or not all(isinstance(target, ir.OpaqueAttr) for target in targets):
                raise Invalid(f"expected one or more targets, such as #xevm.target, but found {self.targets}")
