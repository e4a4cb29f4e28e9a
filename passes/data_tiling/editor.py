"""The rewriter of the data-tiling passes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pyopt.decl import Op
from pyopt.dialects.tensor import build as tensors
from pyopt.ir import Block, Operation, Value
from pyopt.ir.core import OpT
from pyopt.ir.dominance import dominator_tree
from pyopt.passes.data_tiling.sizes import Sizes
from pyopt.passes.transforms.block_order import blocks_inside_out
from pyopt.rewrite import Report, Rewriter


class Editor(Rewriter):
    """Knows the sizes of tensors. Ops that it leaves dead stay until the end, since a size may yet need them."""

    def __init__(self, root: Operation, report: Report) -> None:
        super().__init__(report)
        self.root = root
        self.sizes = Sizes(self)
        self._bypassed: set[Value] = set()
        self._touched: dict[Operation, None] = {}

    def touched(self, op: Operation) -> None:
        self._touched[op] = None

    def try_on(self, op: OpT, rewrite: Callable[[OpT, Editor], object]) -> bool:
        """`attempt`, for a rewrite that needs an `Editor`."""
        return self.attempt(op, lambda op, _: rewrite(op, self))

    def go_before(self, op: Operation) -> None:
        self.set_before(op)
        self.location = op.location

    def bypass_dims(self, tensor: Value) -> None:
        """Let each `tensor.dim` of `tensor` take the size from where it comes from."""
        if tensor in self._bypassed:
            return
        self._bypassed.add(tensor)
        for user in tensor.users:
            if (measured := tensors.measured_by(user)) and not self.sizes.is_opaque(*measured):
                with self.before(user):
                    self.replace(user, [self.sizes.value(self.sizes.shape(tensor)[measured[1]])])

    def erase_leftovers(self) -> None:
        self.erase_dead([*self._touched, *self.sizes.scratch])


@contextmanager
def editing(root: Operation, report: Report) -> Iterator[Editor]:
    editor = Editor(root, report)
    yield editor
    editor.erase_leftovers()


def real_users(value: Value) -> list[Operation]:
    """The ops that use more of a tensor than its size."""
    return [user for user in value.users if not tensors.measured_by(user)]


def _reachable_blocks(op: Operation) -> list[Block]:
    """Code that never runs may use values in a cycle."""
    found = []
    for region in op.regions:
        reached = dominator_tree(region) if len(region.blocks) > 1 else region.blocks
        found += [block for block in region.blocks if block in reached]
    return found


def known_blocks(root: Operation, skip: tuple[type[Operation], ...] = ()) -> list[Block]:
    """The reachable blocks in `root`, outer ones first, without those of unknown ops and of the kinds to `skip`."""
    blocks = _reachable_blocks(root)
    for block in blocks:
        for op in block.ops:
            if op.regions and isinstance(op, Op) and not isinstance(op, skip):
                blocks += _reachable_blocks(op)
    return blocks


def known_ops(root: Operation, *, unreachable: bool = False) -> list[Operation]:
    """The ops inside `root` in the order of the text, without those inside unknown ops."""
    blocks = set(blocks_inside_out(root) if unreachable else known_blocks(root))
    return [op for op in root.walk() if op.parent in blocks]
