"""`--buffer-deallocation-pipeline`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from pyopt import ir
from pyopt.analysis.aliases import base_buffer
from pyopt.analysis.flow import flows_of, owner_of
from pyopt.decl import Branch, FunctionLike, Op
from pyopt.dialects import bufferization, cf, func, memref
from pyopt.dialects.func.base import Call, Return
from pyopt.dialects.scf.build import if_else
from pyopt.ir import Block, Operation, Region, Value, types_of
from pyopt.ir.dominance import reverse_postorder
from pyopt.ir.walks import is_known, known_ops, ops_inside
from pyopt.passes.bufferize import layouts
from pyopt.passes.bufferize.lifetimes import Functions, Group, Groups, is_buffer
from pyopt.passes.bufferize.ownership import Owners, Ownership, as_value
from pyopt.pipeline import Pass, option
from pyopt.rewrite import Report, Rewriter

_ALLOCATING = (memref.AllocOp, memref.ReallocOp, bufferization.CloneOp, Call, func.CallIndirectOp)


class BufferDeallocationPipeline(Pass, name="buffer-deallocation-pipeline"):
    """Free each buffer after its last use. A function frees no argument, and returns only buffers of its own."""

    private_function_dynamic_ownership: bool = option(
        default=False, help="For RUN lines of mlir-opt; it has no effect."
    )

    def run(self, root: Operation, report: Report) -> None:
        functions, rewriter = Functions(root, calls_allocate=True), Rewriter(report)
        for function in functions.in_order:
            if _prepare(function, rewriter):
                _Deallocator(functions.groups(function), rewriter).region(function.region)


def _prepare(function: FunctionLike, rewriter: Rewriter) -> bool:
    """Lower clones, and give each edge from a block with several successors a block, in which to free buffers."""
    ops = known_ops(function)
    if unknown := next((op for op in ops if op.successors and not isinstance(op, Branch)), None):
        rewriter.report.declined(function, f"frees nothing, since it is not known where '{unknown.name}' leads")
        return False
    allocates = any(isinstance(op, _ALLOCATING) and any(map(is_buffer, op.results)) for op in ops)
    for op in ops if allocates else ():
        rewriter.set_before(op)
        rewriter.location = op.location
        if isinstance(op, bufferization.CloneOp) and isinstance(op.output.type, ir.MemRefType):
            rewriter.replace(op, [layouts.duplicate(rewriter, op.input, op.output.type)])
        elif isinstance(op, Branch) and op.successors and not isinstance(op, cf.BranchOp):
            edges = [Block(types_of(successor.arguments)) for successor in op.successors]
            for position, edge in enumerate(edges):
                assert op.block.parent is not None
                op.block.parent.append(edge)
                with rewriter.at_end(edge):
                    rewriter.insert(
                        cf.BranchOp(dest=op.successors[position], dest_operands=op.successor_operands(position))
                    )
            twin = op.like(op.operands, ())
            twin.successors = tuple(edges)
            rewriter.replace_with(op, twin)
    return True


class _Deallocator:
    def __init__(self, groups: Groups, rewriter: Rewriter) -> None:
        self.groups, self.rewriter = groups, rewriter
        self.allocations: set[Value] = set()
        self.allocated_in: set[tuple[Group, Operation]] = set()
        self.given: dict[tuple[Operation, int], Ownership] = {}
        """What terminators hand over to the ops around them."""
        self.flags: dict[Value, Value] = {}
        """For an argument of a loop's block: the one that says whether it is owned."""
        self.replaced: dict[Value, Value] = {}
        """The results of the ops that were built again with flags."""
        for op in groups.ops:
            for result in filter(is_buffer, op.results) if isinstance(op, _ALLOCATING) else ():
                group = groups.of(result)
                if group.escape and not group.frees:
                    rewriter.report.declined(op, f"not freed: {group.escape}")
                elif not group.frees and all(map(is_known, op.ancestors())):
                    self.allocations.add(result)
                    self.allocated_in.update((group, outer) for outer in op.ancestors())

    def region(self, region: Region) -> set[Group]:
        """Return the groups that it uses."""
        if len(region.blocks) > 1:
            return self.control_flow(region)
        owners, used = Owners(self.groups, self.allocations), set[Group]()
        for block in region.blocks:
            self.own_arguments(block, owners)
            used |= self.block(block, owners, ())[0]
        return used

    def own_arguments(self, block: Block, owners: Owners) -> None:
        for argument in block.arguments:
            if argument in self.flags:
                owners.add(argument, self.flags[argument])

    def block(self, block: Block, owners: Owners, live_out: Sequence[Value]) -> tuple[set[Group], list[Ownership]]:
        """Give the groups that it uses, and the ownership of `live_out`. After a fork, `owners` has what is left."""
        rewriter, last_use = self.rewriter, dict[Group, Operation]()
        for op in block.ops:
            used = {self.groups.of(each) for each in (*op.operands, *op.results) if self.groups.follows(each)}
            if op.regions and is_known(op) and not op.is_isolated:
                op = self.regions(op, owners, used)
            for result in op.results:
                if result in self.allocations:
                    owners.add(result, True)
            last_use.update(dict.fromkeys(used, op))
        last = block.last
        if last is None or not (last.is_terminator or not isinstance(last, Op)):
            return set(last_use), []
        needed = set(map(self.groups.of, live_out))
        for group in list(owners.by_group):
            user = last_use.get(group)
            if user is not last and group not in needed and not group.address_is_taken:
                rewriter.location = (user or last).location
                with rewriter.after(user) if user else rewriter.at_start(block):
                    owners.free(group, rewriter)
        rewriter.set_before(last)
        rewriter.location = last.location
        if last.successors and not isinstance(last, cf.BranchOp):
            return set(last_use), []
        handed = [owners.hand_over(self.current(value), rewriter) for value in live_out]
        for position, operand in enumerate(last.operands) if not last.successors else ():
            if is_buffer(operand):
                ownership = self.given[last, position] = owners.hand_over(operand, rewriter)
                if isinstance(last, Return) and not self.is_managed_by_hand(operand):
                    self.return_own_buffer(last, position, ownership)
        for group in list(owners.by_group):
            owners.free(group, rewriter)
        return set(last_use), handed

    def is_managed_by_hand(self, buffer: Value) -> bool:
        """Whether the input frees the buffers that this one may be, and so decides what the function returns."""
        base = base_buffer(buffer)
        is_foreign = isinstance(owner_of(base), FunctionLike | memref.GetGlobalOp | memref.AllocaOp)
        return bool(self.groups.of(buffer).frees) and not is_foreign

    def return_own_buffer(self, op: Return, position: int, ownership: Ownership) -> None:
        buffer, rewriter = op.operands[position], self.rewriter

        def copy() -> Sequence[Value]:
            when = "does not own" if ownership is False else "may not own"
            rewriter.report.remark(
                op, f"copies {buffer.type}: the caller will free operand #{position}, which it {when}"
            )
            return [layouts.duplicate(rewriter, buffer, buffer.type)]

        if ownership is not True:
            own = if_else(rewriter, ownership, [buffer.type], lambda: [buffer], copy) if ownership else copy()
            rewriter.set_operand(op, position, own[0])

    def regions(self, op: Operation, owners: Owners, used: set[Group]) -> Operation:
        """Ownership that is not always the same travels beside the buffer, as an `i1`. Give the op as it then is."""
        rewriter = self.rewriter
        flows = [each for each in flows_of(op) if is_buffer(each.targets[0])]
        flows = [each for each in flows if (self.groups.of(each.targets[0]), op) in self.allocated_in]
        for target in (flow.targets[0] for flow in flows if flow.targets[0].producer is None):
            self.flags[target] = rewriter.add_argument(target.block, ir.i1)
        for region in op.regions:
            used |= self.region(region)
        added: defaultdict[Operation, list[Value]] = defaultdict(list)
        flagged: list[Value] = []
        for flow in flows:
            given, result = [self.given.get(source, False) for source in flow.sources], flow.targets[-1]
            if flow.targets[0] not in self.flags and len(set(given)) == 1 and isinstance(given[0], bool):
                owners.add(result, given[0])
                continue
            for (source, _), ownership in zip(flow.sources, given, strict=True):
                with rewriter.before(source):
                    added[source].append(as_value(rewriter, ownership))
            flagged += [result] if result.producer is op else []
        inits = added.pop(op, [])
        for last, flags in added.items():
            with rewriter.before(last):
                rewriter.replace_with(last, last.like([*last.operands, *flags], ()))
        if not inits and not flagged:
            return op
        types = [*types_of(op.results), *[ir.i1] * len(flagged)]
        new = op.like(op.operands, types, list(map(rewriter.take_region, op.regions)))
        if inits and isinstance(new, Op):
            new.assign(inits=[*getattr(op, "inits"), *inits])  # noqa: B009
        for old, value in zip(op.results, new.results, strict=False):
            self.groups.stands_for(value, old)
            self.replaced[old] = value
            if self.groups.follows(old) and owners.by_group.get(self.groups.of(old), {}).pop(old, False):
                owners.add(value, True)
        for old, flag in zip(flagged, new.results[len(op.results) :], strict=True):
            owners.add(new.results[old.position], flag)
        rewriter.set_before(op)
        return rewriter.replace_with(op, new, new.results[: len(op.results)])

    def control_flow(self, region: Region) -> set[Group]:
        """Each block takes over the ownership of its arguments and of the earlier buffers that it still needs."""
        order, rewriter, used = reverse_postorder(region), self.rewriter, set[Group]()
        predecessors: defaultdict[Block, list[Block]] = defaultdict(list)
        for block in region.blocks:
            for successor in block.terminator.successors:
                predecessors[successor].append(block)
        live_in = self.live_in(region, order, predecessors)
        slots = {block: [each for each in block.arguments if self.may_be_owned(each, region)] for block in order[1:]}
        arrivals: defaultdict[Block, dict[Block, list[Ownership]]] = defaultdict(dict)
        inherited = {order[0]: Owners(self.groups, self.allocations)}
        self.own_arguments(order[0], inherited[order[0]])
        flagged: dict[Block, list[int]] = {}
        for block in order:
            owners = inherited.pop(block, None) or Owners(self.groups, self.allocations)
            for slot, value in enumerate([*slots[block], *live_in[block]]) if block in arrivals else ():
                given = {each[slot] for each in arrivals[block].values()}
                is_settled = len(arrivals[block]) == len(predecessors[block]) or self.groups.of(value).is_one_buffer
                if is_settled and len(given) == 1:
                    owners.add(self.current(value), given.pop())
                else:
                    owners.add(self.current(value), rewriter.add_argument(block, ir.i1))
                    flagged.setdefault(block, []).append(slot)
            last = block.terminator
            wanted = [value for successor in last.successors for value in live_in[successor]]
            if isinstance(last, cf.BranchOp):
                wanted = [*(last.operands[slot.position] for slot in slots[last.dest]), *wanted]
            found, handed = self.block(block, owners, wanted)
            used |= found
            if isinstance(last, cf.BranchOp):
                arrivals[last.dest][block] = handed
            else:
                inherited.update((successor, owners.copy()) for successor in last.successors)
        for block, positions in flagged.items():
            for predecessor in predecessors[block]:
                last, given_there = predecessor.terminator, arrivals[block].get(predecessor)
                rewriter.set_before(last)
                flags = [as_value(rewriter, given_there[slot] if given_there else False) for slot in positions]
                rewriter.replace_with(last, last.like([*last.operands, *flags], ()))
        return used

    def current(self, value: Value) -> Value:
        return self.replaced.get(value, value)

    def may_be_owned(self, value: Value, region: Region) -> bool:
        return is_buffer(value) and (self.groups.of(value), region.parent) in self.allocated_in

    def live_in(
        self, region: Region, order: Sequence[Block], predecessors: dict[Block, list[Block]]
    ) -> dict[Block, list[Value]]:
        live: defaultdict[Block, dict[Value, None]] = defaultdict(dict)
        for block in order:
            operands = [operand for op in ops_inside(block, lambda op: True) for operand in op.operands]
            for value in dict.fromkeys(base_buffer(each) for each in operands if self.may_be_owned(each, region)):
                pending = [block] if value.block.parent is region else []
                for reached in pending:
                    if reached is not value.block and value not in live[reached]:
                        live[reached][value] = None
                        pending += predecessors[reached]
        return {block: list(live[block]) for block in order}
