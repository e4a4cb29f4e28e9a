"""The ops that the host runs: launches, and device memory."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Annotated, Any

from pyopt import ir
from pyopt.decl import (
    AnyRegion,
    Constraint,
    Directive,
    Draft,
    Effect,
    Flag,
    FunctionLike,
    I32Type,
    Op,
    Operand,
    Operands,
    OptionalOperand,
    OptionalResult,
    Property,
    Result,
    SymbolRef,
    Symbols,
    SymbolUser,
    Term,
    Terminator,
    Writer,
    check_same_types,
    field,
    listed_size,
)
from pyopt.decl.directives import format_assignments
from pyopt.diagnostics import Invalid
from pyopt.dialects.builtin import ModuleOp
from pyopt.dialects.gpu.attributes import AsyncToken, AsyncTokenType
from pyopt.dialects.gpu.kernels import (
    ATTRIBUTIONS,
    KERNEL,
    WORKGROUP_COUNT,
    GPUFuncOp,
    GPUModuleOp,
    check_attributions,
    declare_attributions,
    print_attributions,
    split_attributions,
)
from pyopt.dialects.vector.shapes import check_count, check_same_element
from pyopt.ir import BlockArgument, IndexType, MemRefType, Type, Value, types_of


class AsyncDependencies(Directive):
    grammar = '["async"] ["[" commas{VALUE} "]"]'
    is_spaced = True

    def parse(self, draft: Draft, parsed: Any) -> None:
        draft.set(async_token=AsyncTokenType() if parsed[0] else None, async_dependencies=parsed[1] or ())

    def print(self, op: Any, out: Writer) -> None:
        waits = f"[{out.names(op.async_dependencies)}]" if op.async_dependencies else ""
        out.write(waits if op.async_token is None else f"async {waits}".rstrip())


class AsyncOp(Op):
    """Starts after its dependencies. If it gives a token, the host goes on without waiting for it."""

    async_dependencies: Operands[AsyncToken] = field(default=())


class WaitOp(AsyncOp, name="gpu.wait"):
    """Wait for these tokens, or, if `async`, give one token that stands for all of them."""

    async_token: OptionalResult[AsyncToken] = field(default=None)
    syntax = "custom<AsyncDependencies>() attr-dict"


class AllocOp(AsyncOp, name="gpu.alloc"):
    """Allocate a buffer on the device. Its contents are undefined."""

    dynamic_sizes: Operands[IndexType] = field(default=())
    symbol_operands: Operands[IndexType] = field(default=())
    host_shared: Property[Flag] = field(default=False, name="hostShared")
    memref: Result[MemRefType] = field(ssa_name="memref")
    async_token: OptionalResult[AsyncToken] = field(default=None, ssa_name="asyncToken")
    syntax = (
        "custom<AsyncDependencies>() (` ` `host_shared` $host_shared^)? ` ` `(` $dynamic_sizes `)`"
        " (`` `[` $symbol_operands^ `]`)? attr-dict `:` type($memref)"
    )
    effects = Effect.ALLOCATE

    def verify(self) -> None:
        type = self.memref.type
        check_count(f"dynamic sizes for '{type}'", len(self.dynamic_sizes), type.shape.count(None))
        symbols = 0
        if isinstance(type.layout, ir.AffineMapAttr):
            symbols = type.layout.map.symbol_count
        elif isinstance(type.layout, ir.StridedLayout):
            symbols = (*type.layout.strides, type.layout.offset).count(None)
        check_count(f"symbol operands for '{type}'", len(self.symbol_operands), symbols)

    def size_of_result(self, result: Value, dim: int) -> Term | None:
        return listed_size(self.memref.type.shape, self.dynamic_sizes, dim)


class DeallocOp(AsyncOp, name="gpu.dealloc"):
    """Free a buffer that `gpu.alloc` gave."""

    memref: Operand[MemRefType]
    async_token: OptionalResult[AsyncToken] = field(default=None)
    syntax = "custom<AsyncDependencies>() $memref attr-dict `:` type($memref)"
    effects = Effect.FREE


class MemcpyOp(AsyncOp, name="gpu.memcpy"):
    """Copy `src` into `dst`; each may be on the host or on the device."""

    dst: Operand[MemRefType]
    src: Operand[MemRefType]
    async_token: OptionalResult[AsyncToken] = field(default=None)
    syntax = "custom<AsyncDependencies>() $dst `,` $src `:` type($dst) `,` type($src) attr-dict"
    effects = Effect.READ | Effect.WRITE

    def verify(self) -> None:
        check_same_element(self.dst, self.src)
        if not ir.shapes_compatible(self.dst.type.shape, self.src.type.shape):
            raise Invalid(f"arguments have incompatible shape: '{self.dst.type}' and '{self.src.type}'")


LaunchSize = Annotated[Type, Constraint("index, i32 or i64", lambda type: type in (ir.index, ir.i32, ir.i64))]


class Launch(AsyncOp):
    grid_size_x: Operand[LaunchSize]
    grid_size_y: Operand[LaunchSize] = field(type_of="grid_size_x")
    grid_size_z: Operand[LaunchSize] = field(type_of="grid_size_x")
    block_size_x: Operand[LaunchSize] = field(type_of="grid_size_x")
    block_size_y: Operand[LaunchSize] = field(type_of="grid_size_x")
    block_size_z: Operand[LaunchSize] = field(type_of="grid_size_x")
    cluster_size_x: OptionalOperand[LaunchSize] = field(default=None)
    cluster_size_y: OptionalOperand[LaunchSize] = field(default=None, type_of="cluster_size_x")
    cluster_size_z: OptionalOperand[LaunchSize] = field(default=None, type_of="cluster_size_x")
    dynamic_shared_memory_size: OptionalOperand[I32Type] = field(default=None)
    async_token: OptionalResult[AsyncToken] = field(default=None)

    @property
    def grid_size(self) -> tuple[Value, ...]:
        return self.grid_size_x, self.grid_size_y, self.grid_size_z

    @property
    def block_size(self) -> tuple[Value, ...]:
        return self.block_size_x, self.block_size_y, self.block_size_z

    @property
    def cluster_size(self) -> tuple[Value, ...]:
        return tuple(filter(None, (self.cluster_size_x, self.cluster_size_y, self.cluster_size_z)))

    def verify(self) -> None:
        if self.cluster_size:
            check_count("cluster sizes", len(self.cluster_size), 3)


class LaunchSizeType(Directive):
    grammar = '[":" TYPE]'
    is_spaced = True

    def parse(self, draft: Draft, parsed: Type | None) -> None:
        type = parsed or ir.index
        draft.set_types(grid_size_x=type, cluster_size_x=type if draft.operands.get("cluster_size_x") else None)

    def print(self, op: Launch, out: Writer) -> None:
        if op.grid_size_x.type is not ir.index:
            out.write(f": {out.show(op.grid_size_x.type)}")


class KernelOperands(Directive):
    grammar = '["args" "(" commas{(VALUE ":" TYPE)} ")"]'
    is_spaced = True

    def parse(self, draft: Draft, parsed: Any) -> None:
        draft.set(kernel_operands=[use for use, _ in parsed or ()])
        draft.set_types(kernel_operands=[type for _, type in parsed or ()])

    def print(self, op: LaunchFuncOp, out: Writer) -> None:
        if op.kernel_operands:
            out.write(f"args({', '.join(f'{out.name(each)} : {out.show(each.type)}' for each in op.kernel_operands)})")


class LaunchFuncOp(Launch, SymbolUser, name="gpu.launch_func"):
    """Run a kernel, named as `@module::@kernel`, on a grid of blocks of threads."""

    kernel: Property[ir.SymbolRefAttr]
    kernel_operands: Operands[Type] = field(default=())
    async_object: OptionalOperand[Type] = field(default=None)
    syntax = (
        "custom<AsyncDependencies>() (`<` $async_object^ `:` type($async_object) `>`)? $kernel"
        " (`clusters` `in` ` ` `(` $cluster_size_x^ `,` $cluster_size_y `,` $cluster_size_z `)`)?"
        " `blocks` `in` ` ` `(` $grid_size_x `,` $grid_size_y `,` $grid_size_z `)`"
        " `threads` `in` ` ` `(` $block_size_x `,` $block_size_y `,` $block_size_z `)` custom<LaunchSizeType>()"
        " (`dynamic_shared_memory_size` $dynamic_shared_memory_size^)? custom<KernelOperands>() attr-dict"
    )

    def verify(self) -> None:
        super().verify()
        module = self.enclosing(ModuleOp)
        if module is None or "gpu.container_module" not in module.attributes:
            raise Invalid("expected the closest surrounding module to have the 'gpu.container_module' attribute")

    def verify_symbols(self, symbols: Symbols) -> None:
        name = self.kernel.path[0]
        container = symbols.lookup(self, name)
        if container is not None and not isinstance(container, Op):
            return  # such as a gpu.binary, whose kernels cannot be seen
        if not isinstance(container, GPUModuleOp):
            raise Invalid(f"kernel container '{name}' is undefined")
        function = symbols.lookup(self, self.kernel)
        if function is None or (isinstance(function, Op) and not isinstance(function, FunctionLike)):
            raise Invalid(f"kernel function '{self.kernel}' is undefined")
        if isinstance(function, FunctionLike) and KERNEL not in function.attributes:
            raise Invalid(f"kernel function '{self.kernel}' is missing the '{KERNEL}' attribute")
        if isinstance(function, GPUFuncOp):
            given = types_of(self.kernel_operands)
            check_same_types("kernel operands", given, f"inputs of {self.kernel}", function.signature.inputs)


class LaunchHeader(Directive):
    """The body's arguments: block and thread position, grid and block size, then the same for clusters."""

    _level = '"(" VALUE "," VALUE "," VALUE ")" "in" "(" some{(VALUE "=" VALUE)} ")"'
    grammar = (
        f'({AsyncDependencies.grammar}) ["clusters" {_level}] ("blocks" {_level}) ("threads" {_level})'
        f' ["dynamic_shared_memory_size" VALUE] ["module" "(" SYMBOL ")"] ["function" "(" SYMBOL ")"] {ATTRIBUTIONS}'
    )

    def parse(self, draft: Draft, parsed: Any) -> None:
        waits, clusters, blocks, threads, shared_size, module, function, workgroup, private = parsed
        AsyncDependencies().parse(draft, waits)
        draft.set(dynamic_shared_memory_size=shared_size, module=module, function=function)
        ids, sizes = {}, {}
        for level, given in (("grid", blocks), ("block", threads), ("cluster", clusters)):
            ids[level], pairs = (given[:3], given[3]) if given else ((), ())
            sizes[level] = [argument for argument, _ in pairs]
            if given:
                check_count(f"{level} sizes", len(pairs), 3)
                draft.set(**{f"{level}_size_{axis}": pair[1] for axis, pair in zip("xyz", pairs, strict=True)})
        draft.set_types(grid_size_x=ir.index, cluster_size_x=ir.index if clusters else None)
        names = [*ids["grid"], *ids["block"], *sizes["grid"], *sizes["block"], *ids["cluster"], *sizes["cluster"]]
        draft.declare_arguments(names, [ir.index] * len(names))
        declare_attributions(draft, workgroup, private)

    def print(self, op: LaunchOp, out: Writer) -> None:
        if op.async_token is not None or op.async_dependencies:
            out.write(" ")
            AsyncDependencies().print(op, out)
        arguments = op.body.blocks[0].arguments
        for word, ids, sizes, values in (
            ("clusters", arguments[12:15], arguments[15:18], op.cluster_size),
            ("blocks", arguments[0:3], arguments[6:9], op.grid_size),
            ("threads", arguments[3:6], arguments[9:12], op.block_size),
        ):
            if values:
                out.write(f" {word}({out.names(ids)}) in {format_assignments(sizes, values, out)}")
        if op.dynamic_shared_memory_size is not None:
            out.write(f" dynamic_shared_memory_size {out.name(op.dynamic_shared_memory_size)}")
        for word in ("module", "function"):
            if (symbol := op.properties.get(word)) is not None:
                out.write(f" {word}({out.show(symbol)})")
        print_attributions(op, op.attributions, out)


class LaunchAttributes(Directive):
    grammar = "[DICTIONARY]"

    def parse(self, draft: Draft, parsed: ir.DictionaryAttr | None) -> None:
        draft.add_attributes(parsed)

    def print(self, op: LaunchOp, out: Writer) -> None:
        out.write(out.attributes(op, omit=("operandSegmentSizes", "module", "function", WORKGROUP_COUNT)))


class LaunchOp(Launch, name="gpu.launch"):
    """Run the body on a grid of blocks of threads."""

    module: Property[SymbolRef | None] = field(default=None)
    function: Property[SymbolRef | None] = field(default=None)
    body: AnyRegion = field(arguments_in_header=True)
    syntax = "custom<LaunchHeader>() $body custom<LaunchAttributes>()"
    effects = Effect.NONE
    keeps_constants = True

    @property
    def index_count(self) -> int:
        """How many of the body's arguments are positions and sizes."""
        return 18 if self.cluster_size else 12

    @property
    def attributions(self) -> dict[str, list[BlockArgument]]:
        return split_attributions(self, self.index_count)

    def verify(self) -> None:
        super().verify()
        if not self.body.blocks:
            raise Invalid("expected body with at least one block")
        found = types_of([*self.body.blocks[0].arguments[: self.index_count], self.grid_size_x])
        check_same_types("block arguments", found[:-1], "positions and sizes", [ir.index] * self.index_count)
        if found[-1] is not ir.index:
            raise Invalid(f"expected sizes of type index, but found '{found[-1]}'")
        check_attributions(self.attributions)

    def verify_regions(self) -> None:
        for last in (block.terminator for block in self.body.blocks):
            if isinstance(last, Op) and not last.successors and not isinstance(last, TerminatorOp):
                raise Invalid(f"expected 'gpu.terminator' or a terminator with successors, but found '{last.name}'")

    def storage_of(self, value: Value) -> Hashable | None:
        return value if not value.producer and value.block is self.body.blocks[0] else None


class TerminatorOp(Terminator, name="gpu.terminator"):
    """End the body of a `gpu.launch`."""

    syntax = "attr-dict"
    parents = ("gpu.launch",)
