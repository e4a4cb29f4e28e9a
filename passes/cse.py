"""`--cse`."""

from __future__ import annotations

from collections.abc import Hashable

from pyopt.analysis.flow import context_of
from pyopt.decl import Commutative, Effect, Op, effects_of, is_dead
from pyopt.ir import Block, Operation, Region
from pyopt.ir.dominance import dominator_tree
from pyopt.ir.equivalence import fingerprint
from pyopt.ir.opaque import OpaqueOp
from pyopt.pipeline import Pass
from pyopt.rewrite import Report, Rewriter

_KEEPS_MEMORY = (Effect.READ, Effect.ALLOCATE, Effect.READ | Effect.ALLOCATE)


class CSE(Pass, name="cse"):
    """Replace each op that repeats an earlier one, and erase unused ops."""

    def run(self, root: Operation, report: Report) -> None:
        rewriter = Rewriter(report)
        _Eliminator(rewriter).regions(root)
        report.idle_pass = None if rewriter.edits else self


def _is_distinct(op: Operation) -> bool:
    if not op.regions:
        return isinstance(op, Op) and op.is_distinct
    return any(inner.is_distinct for inner in op.walk(Op))


class _Eliminator:
    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter = rewriter
        self.known: dict[Hashable, Operation] = {}
        """The pure ops that dominate the current one."""

    def regions(self, op: Operation) -> None:
        outside = self.known
        if isinstance(op, OpaqueOp):
            return
        if op.is_isolated or not isinstance(op, Op) or op.keeps_constants:
            self.known = {}
        for region in op.regions:
            if len(region.blocks) == 1:
                self._forget(self._block(region.blocks[0]))
            elif region.blocks:
                self._control_flow(region)
        self.known = outside

    def _control_flow(self, region: Region) -> None:
        children = dominator_tree(region)
        pending: list[Block | list[Hashable]] = [region.blocks[0]]
        while pending:
            item = pending.pop()
            if isinstance(item, Block):
                pending += [self._block(item), *reversed(children[item])]
            else:
                self._forget(item)

    def _forget(self, keys: list[Hashable]) -> None:
        for key in keys:
            del self.known[key]

    def _block(self, block: Block) -> list[Hashable]:
        """Return the keys that the block has added to `known`."""
        added: list[Hashable] = []
        reads: dict[Hashable, Operation] = {}  # good until the next write, and in this block only
        unused = []
        none, repeated = Effect.NONE, 0
        for op in block.ops:
            results = op.results
            if op.is_terminator and not op.regions:
                continue
            if not (results and results[0].uses) and is_dead(op):
                unused.append(op)
                continue
            if op.regions:
                self.regions(op)
            effects = effects_of(op)
            is_pure = effects is none
            if not is_pure and effects not in _KEEPS_MEMORY:
                reads.clear()
            elif results and (is_pure or effects is Effect.READ) and not _is_distinct(op):
                key = fingerprint(op, isinstance(op, Commutative))
                if (context := context_of(op)) is not None:
                    key = key, context
                earlier = (self.known if is_pure else reads).setdefault(key, op)
                if earlier is not op:
                    self.rewriter.replace(op, earlier.results)
                    repeated += 1
                elif is_pure:
                    added.append(key)
        for op in unused:
            self.rewriter.erase(op)
        if repeated or unused:
            self.rewriter.report.count("repeated ops erased", repeated)
            self.rewriter.report.count("dead ops erased", len(unused))
        return added
