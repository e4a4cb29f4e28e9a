"""`--one-shot-bufferize`."""

from __future__ import annotations

from pyopt import ir
from pyopt.decl import Branch, ConstantLike, Elementwise, Op, ParallelUpdate, RegionBranch, SymbolTable, symbol_name
from pyopt.diagnostics import UsageError
from pyopt.dialects import tensor
from pyopt.dialects.func.base import Call, Function, Return
from pyopt.ir import Block, Operation, Type
from pyopt.ir.walks import blocks_of, defines_before_use, is_known, known_ops, ops_inside
from pyopt.loader import dialect_of
from pyopt.passes.bufferize import computed, control_flow, layouts  # noqa: F401 (the first adds its rules)
from pyopt.passes.bufferize.behaviour import Behaviour, Summary, is_tensor
from pyopt.passes.bufferize.boundaries import Boundary, LayoutChoice, is_tensor_type
from pyopt.passes.bufferize.buffers import BufferRewriter
from pyopt.passes.bufferize.calls import CallGraph
from pyopt.passes.bufferize.in_place import Plan
from pyopt.passes.bufferize.reads import blocks_in_order
from pyopt.passes.bufferize.rules import RULES, same_op_on_buffers, tensor_types, works_on_buffers
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report

_ONLY_FOR_RUN_LINES = "For RUN lines of mlir-opt; it has no effect."


class OneShotBufferize(Pass, name="one-shot-bufferize"):
    """Turn tensors into buffers, writing in place wherever that is safe. A remark explains each copy."""

    bufferize_function_boundaries: bool = option(default=False, help="Also change signatures, returns and calls.")
    function_boundary_type_conversion: LayoutChoice = option(
        default="infer-layout-map", help="The layouts in signatures. To infer is to take any, and to give what comes."
    )
    read_only_arguments: bool = option(
        default=False, help="Write no argument that was a tensor, unless it has {bufferization.writable = true}."
    )
    allow_return_allocs_from_loops: bool = option(
        default=False, help="Let a step of a loop hand a new buffer on, and not copy it into the old one."
    )
    allow_unknown_ops: bool = option(default=False, help="Give a remark, not a warning, for an op that keeps tensors.")
    unknown_type_conversion: LayoutChoice = option(
        default="fully-dynamic-layout-map", help="The layout that is assumed for the tensors of such ops."
    )
    dialect_filter: tuple[str, ...] = option(default=(), help="Change only the ops of these dialects.")
    copy_before_write: bool = option(default=False, help="Write nothing in place.")
    no_analysis_func_filter: tuple[str, ...] = option(default=(), help="The same, in just these functions.")
    buffer_alignment: int = option(default=64, least=0, help="Of new buffers and constants, in bytes; 0 for none.")
    use_encoding_for_memory_space: bool = option(default=False, help="Take a tensor's encoding for its memory space.")
    must_infer_memory_space: bool = option(default=False, help=_ONLY_FOR_RUN_LINES)
    check_parallel_regions: bool = option(default=True, help=_ONLY_FOR_RUN_LINES)
    analysis_heuristic: str = option(default="bottom-up", help=_ONLY_FOR_RUN_LINES)
    analysis_fuzzer_seed: int = option(default=0, help=_ONLY_FOR_RUN_LINES)

    def check_options(self) -> None:
        if self.buffer_alignment.bit_count() > 1:
            raise UsageError(f"option 'buffer-alignment' must be a power of 2, but got {self.buffer_alignment}")

    def run(self, root: Operation, report: Report) -> None:
        """`root` may be any op with regions. The tensors that it takes from outside are not written."""
        _Bufferizer(self, root, report).run()


class _Bufferizer:
    def __init__(self, options: OneShotBufferize, root: Operation, report: Report) -> None:
        self.options, self.root, self.report = options, root, report
        is_plain = options.unknown_type_conversion == "identity-layout-map"
        self.rewriter = BufferRewriter(report, options.buffer_alignment or None, unknown_layouts_are_plain=is_plain)
        self.behaviour = Behaviour(lambda op: self.obstacle(op) is None, self.summary_of)
        self.graph = CallGraph(root) if options.bufferize_function_boundaries else None
        self.boundaries: dict[Operation | None, Boundary] = {}
        self.block_owners: dict[Operation | None, bool] = {}
        self.unit = root

    def run(self) -> None:
        units = [self.root, *(op for op in known_ops(self.root) if op.is_isolated and is_known(op))]
        for function in self.graph.functions if self.graph else ():
            self.plan_boundary(function)
        for unit in dict.fromkeys([*(self.graph.functions if self.graph else ()), *units]):
            self.bufferize(unit)

    def plan_boundary(self, function: Function) -> None:
        types = [type for type in (*function.signature.inputs, *function.signature.results) if is_tensor_type(type)]
        if not types or self.graph is None or self.is_filtered(function):
            return
        is_pinned = self.graph.is_pinned(function) or any(map(self.is_filtered, self.graph.callers[function]))
        if reason := "something other than a call refers to it" if is_pinned else self.type_obstacle(types):
            self.give_up(function, reason)
            return
        self.boundaries[function] = Boundary(
            function,
            self.options.function_boundary_type_conversion,
            self.rewriter,
            writable=not self.options.read_only_arguments,
            is_recursive=function in self.graph.recursive,
        )

    def boundary_of(self, call: Operation) -> Boundary | None:
        return self.boundaries.get(self.graph.callee.get(call)) if self.graph else None

    def summary_of(self, op: Operation) -> Summary | None:
        boundary = self.boundary_of(op)
        return boundary.summary if boundary else None

    def is_filtered(self, op: Operation) -> bool:
        return bool(self.options.dialect_filter) and dialect_of(op.name) not in self.options.dialect_filter

    def type_obstacle(self, types: list[Type]) -> str | None:
        for type in () if self.options.use_encoding_for_memory_space else types:
            if isinstance(type, ir.TensorType) and type.encoding is not None:
                return f"{type} has an encoding"
        return None

    def obstacle(self, op: Operation) -> str | None:
        """Why the op stays on tensors: a reason, or "" if that is what was asked for. None if it does not."""
        types, parent = tensor_types(op), op.parent_op
        if not isinstance(op, Op):
            return "pyopt does not know it" if types else ""
        if isinstance(op, Return):
            return None if parent in self.boundaries else ""
        if isinstance(op, Branch):
            return self.type_obstacle(types) if self.bufferizes_blocks(parent) else ""
        if op.is_terminator or isinstance(op, ParallelUpdate):
            owner = parent if op.is_terminator else parent and parent.parent_op
            follows = isinstance(owner, RegionBranch) and owner is not self.unit and self.behaviour.bufferizes(owner)
            return None if follows else ""
        if isinstance(op, RegionBranch):
            types += [each.type for block in blocks_of(op) for each in block.arguments if is_tensor(each)]
        elif isinstance(op, Call) and types:
            return None if self.boundary_of(op) else ""
        if types and self.is_filtered(op):
            return ""
        if reason := self.type_obstacle(types):
            return reason
        if isinstance(op, RegionBranch):
            return None if control_flow.has_only_flows(op) else "its tensors do more than flow through its regions"
        return self.rule_obstacle(op, types) if types else None

    def rule_obstacle(self, op: Op, types: list[Type]) -> str | None:
        if RULES.find(op) is None:
            return None if works_on_buffers(op) else "it has no form on buffers"
        is_computed = isinstance(op, Elementwise | tensor.BitcastOp) and not op.aliased_operands(op.results[0])
        if is_computed and (self.options.allow_unknown_ops or self.options.dialect_filter):
            return "it is not a linalg op; see --convert-elementwise-to-linalg"
        if is_computed or isinstance(op, ConstantLike):
            if not all(isinstance(type, ir.TensorType) for type in types):
                return "its rank is not known"
            if is_computed and any(getattr(ir.element_type(type), "signedness", "") for type in types):
                return "its elements are signed or unsigned integers"
        if isinstance(op, ConstantLike) and op.enclosing(SymbolTable) is None:
            return "there is no module to hold its elements"
        return None

    def bufferizes_blocks(self, owner: Operation | None) -> bool:
        """Whether the arguments of its later blocks become buffers."""
        if owner not in self.block_owners:
            later = [block for region in (owner.regions if owner else ()) for block in region.blocks[1:]]
            ends = [block.last for block in (blocks_of(owner) if owner else ()) if block.last and block.last.successors]
            types = [argument.type for block in later for argument in block.arguments]
            self.block_owners[owner] = self.type_obstacle(types) is None and all(
                isinstance(last, Branch) and not self.is_filtered(last) for last in ends
            )
        return self.block_owners[owner]

    def give_up(self, op: Operation, reason: str) -> None:
        if self.options.allow_unknown_ops or self.options.dialect_filter:
            self.report.declined(op, f"not bufferized: {reason}")
        else:
            self.report.warning(op, f"'{op.name}' was not bufferized: {reason}")

    def bufferize(self, unit: Operation) -> None:
        """The ops inside one function, or another op that is isolated."""
        self.unit, boundary, options = unit, self.boundaries.get(unit), self.options
        inside = ops_inside(unit, lambda op: is_known(op) and not op.is_isolated)
        if boundary is None and not any(map(tensor_types, inside)):
            return None
        owners = (unit, *(op for op in inside if op.regions and is_known(op) and not op.is_isolated))
        for owner in owners:
            if isinstance(owner, Op) and owner.has_graph_regions and not all(map(defines_before_use, blocks_of(owner))):
                return self.give_up(unit, "it uses values before they are defined")
        for owner in owners:
            for region in owner.regions if owner is unit or owner.parent else ():
                reached = set(blocks_in_order(region))
                self.rewriter.erase_blocks(region, [block for block in region.blocks if block not in reached])
        self.rewriter.plan = Plan(
            unit,
            self.behaviour,
            boundary.read_only_arguments() if boundary else {},
            copies_before_writes=options.copy_before_write or symbol_name(unit) in options.no_analysis_func_filter,
            returns_allocations=options.allow_return_allocs_from_loops,
        )
        if boundary:
            boundary.summarize(self.rewriter.plan)
            boundary.enter()
        self.visit_regions(unit)
        if boundary:
            boundary.leave()
        return self.rewriter.finish()

    def visit_regions(self, op: Operation) -> None:
        for region in op.regions:
            for block in blocks_in_order(region):
                self.visit(block)

    def visit(self, block: Block) -> None:
        rewriter, region = self.rewriter, block.parent
        if region and len(region.blocks) > 1 and block is region.blocks[0] and self.bufferizes_blocks(region.parent):
            for argument in [each for later in region.blocks[1:] for each in later.arguments if is_tensor(each)]:
                rewriter.retype(argument, layouts.any_layout_type(argument.type, rewriter.space_for(argument.type)))
        for op in block.ops:
            if op.is_isolated or op not in rewriter.plan.reads.start:
                continue
            rewriter.begin(op)
            if not self.behaviour.bufferizes(op):
                if reason := self.obstacle(op):
                    self.give_up(op, reason)
                if is_known(op) and not op.is_terminator:
                    self.visit_regions(op)
            elif op.successors:
                control_flow.bufferize_branch(op, rewriter)
            elif isinstance(op, RegionBranch):
                control_flow.bufferize_regions(op, rewriter, self.visit)
            elif isinstance(op, Op) and not op.is_terminator:
                self.visit_regions(op)
                if tensor_types(op):
                    self.rewrite(op)

    def rewrite(self, op: Op) -> None:
        rewriter = self.rewriter
        rewriter.begin(op)
        if boundary := self.boundary_of(op):
            boundary.call(op)
        elif rule := RULES.find(op):
            rewriter.replace(op, rewriter.stand_ins(op, rule(op, rewriter)))
        else:
            same_op_on_buffers(op, rewriter)
