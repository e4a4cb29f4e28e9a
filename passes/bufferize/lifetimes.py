"""Groups the buffers of a function that may be one allocation, and notes what happens to each group."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from pyopt import ir
from pyopt.analysis.flow import Flows, branch_targets, flows_of
from pyopt.decl import AnyMemRef, Branch, Effect, FunctionLike, Measurement, Op, SymbolUser, ViewLike
from pyopt.dialects.func.base import Call, Return
from pyopt.ir import Operation, Value
from pyopt.ir.walks import blocks_of, known_ops, ops_inside
from pyopt.passes.bufferize.behaviour import is_tensor
from pyopt.passes.bufferize.calls import CallGraph
from pyopt.passes.bufferize.storage import describe

_PLAIN_DATA = (ir.IntegerType, ir.IndexType, ir.FloatType, ir.ComplexType, ir.VectorType)


def is_buffer(value: Value) -> bool:
    return isinstance(value.type, AnyMemRef)


class Group:
    """Buffers, their views, and handles on them such as descriptors and tokens."""

    def __init__(self) -> None:
        self.frees: list[Operation] = []
        self.leaves: set[Operation | None] = set()
        """The ops whose regions yield or return one of them."""
        self.escape = ""
        """Why their uses cannot all be seen, if so."""
        self.address_is_taken = False
        self.is_one_buffer = True
        """Whether all are views of one value."""


class Groups:
    """It is good while the uses of buffers stay as they are."""

    def __init__(
        self, function: Operation, in_callee: Callable[[Call, int], Group | None], *, calls_allocate: bool
    ) -> None:
        """`in_callee` gives the group of a callee's argument. With `calls_allocate`, calls return only new buffers."""
        self._parents: dict[Value, Value] = {}
        self._groups: dict[Value, Group] = {}
        self._merges: list[Value] = []
        self._in_callee, self._calls_allocate, self._flows = in_callee, calls_allocate, Flows()
        self.ops = ops_inside(function, lambda op: not op.is_isolated)
        for op in self.ops:
            self._join_results(op)
        for value in self._merges:
            self.of(value).is_one_buffer = False
        for op in self.ops:
            for position, operand in enumerate(op.operands):
                if self.follows(operand):
                    self._note_use(op, position, self.of(operand))

    def follows(self, value: Value) -> bool:
        return is_buffer(value) or value in self._parents

    def of(self, value: Value) -> Group:
        root = self._find(value)
        if root not in self._groups:
            self._groups[root] = Group()
        return self._groups[root]

    def stands_for(self, new: Value, old: Value) -> None:
        if self.follows(old):
            self._parents[new] = self._find(old)

    def _find(self, value: Value) -> Value:
        parents = self._parents
        while (parent := parents.get(value, value)) is not value:
            parents[value] = parents.get(parent, parent)
            value = parent
        return value

    def _join(self, values: Iterable[Value], *, is_view: bool = False) -> None:
        first, *others = map(self._find, values)
        for other in others:
            self._parents[other] = first
        self._merges += () if is_view else (first,)

    def _join_results(self, op: Operation) -> None:
        for flow in flows_of(op):
            if is_buffer(flow.targets[0]):
                self._join([*flow.values, *flow.targets])
        for position, target in branch_targets(op):
            if is_buffer(target):
                self._join([op.operands[position], target])
        taken = [operand for operand in op.operands if self.follows(operand)]
        if not taken or (isinstance(op, Call) and self._calls_allocate):
            return
        arguments = [argument for block in blocks_of(op) for argument in block.arguments]
        for value in (*op.results, *arguments):
            if isinstance(value.type, _PLAIN_DATA) or is_tensor(value) or self._flows.into(value):
                continue
            if not (isinstance(op, Op) and is_buffer(value) and op.storage_of(value) is not None):
                stated = op.aliased_operands(value) if isinstance(op, Op) and value.producer else ()
                sources = [op.operands[position] for position in stated] or taken
                self._join([*sources, value], is_view=isinstance(op, ViewLike))

    def _note_use(self, op: Operation, position: int, group: Group) -> None:
        operand, parent = op.operands[position], op.parent_op
        if not isinstance(op, Op) or any(not isinstance(outer, Op) or outer.is_terminator for outer in op.ancestors()):
            group.escape = f"{describe(op)} uses it, and may keep it or free it"
        elif not is_buffer(operand) and (op.is_terminator or flows_of(op) or _crosses_blocks(operand, op)):
            group.escape = f"{describe(op)} takes a handle on it to another block"
        elif op.is_terminator:
            group.leaves.update(() if op.successors else (parent,))
            if not isinstance(op, Return | Branch) and not self._flows.out_of(op, position):
                group.escape = f"it leaves {describe(parent or op)}"
        elif isinstance(op, Call):
            theirs = self._in_callee(op, position)
            group.frees += [op] if theirs and theirs.frees else []
            group.escape = group.escape or (theirs.escape if theirs else "")
        elif op.own_effects() is not Effect.ANY and Effect.FREE in op.effects_on(position):
            group.frees.append(op)
        elif _keeps(op, operand):
            group.escape = f"{describe(op)} keeps it"
        elif op.own_effects() is Effect.NONE and not isinstance(op, Measurement | ViewLike):
            group.address_is_taken |= any(result.type is ir.index for result in op.results)


class Functions:
    """The functions in `root` that have a body, callees first. What a callee frees or keeps counts in its callers."""

    def __init__(self, root: Operation, *, calls_allocate: bool = False) -> None:
        self._graph, self._calls_allocate = CallGraph(root), calls_allocate
        self._arguments: dict[Operation, list[Group]] = {}
        others = [op for op in (root, *known_ops(root)) if isinstance(op, FunctionLike)]
        self.in_order = [each for each in dict.fromkeys([*self._graph.functions, *others]) if each.entry]

    def groups(self, function: FunctionLike) -> Groups:
        return self._learn(function, self._in_callee)

    def _learn(self, function: FunctionLike, in_callee: Callable[[Call, int], Group | None]) -> Groups:
        groups = Groups(function, in_callee, calls_allocate=self._calls_allocate)
        self._arguments[function] = list(map(groups.of, function.entry.arguments if function.entry else ()))
        return groups

    def _in_callee(self, call: Call, position: int) -> Group | None:
        callee = self._graph.callee.get(call)
        if callee is None or callee.entry is None:
            return None
        if callee not in self._arguments:  # it is recursive, or outside the root
            self._learn(callee, lambda call, position: None)
        return self._arguments[callee][position]


def _crosses_blocks(value: Value, user: Operation) -> bool:
    return value.block.ancestor_of(user) is None


def _keeps(op: Op, buffer: Value) -> bool:
    """Whether the op stores the buffer itself, or gives a tensor that stands for it."""
    is_element = any(ir.element_type(other.type) is buffer.type for other in op.operands if is_buffer(other))
    sets_a_global = isinstance(op, SymbolUser) and op.own_effects() is Effect.WRITE
    return is_element or sets_a_global or (not op.regions and any(map(is_tensor, op.results)))
