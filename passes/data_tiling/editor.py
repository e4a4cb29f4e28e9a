"""The rewriter of the data-tiling passes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pyopt.analysis.sizes import measured_by
from pyopt.ir import Operation, Value
from pyopt.ir.core import OpT
from pyopt.passes.data_tiling.sizes import SizeExpressions
from pyopt.rewrite import Report, Rewriter


class Editor(Rewriter):
    """Knows the sizes of tensors. Ops that it leaves dead stay until the end, since a size may yet need them."""

    def __init__(self, root: Operation, report: Report) -> None:
        super().__init__(report)
        self.root = root
        self.sizes = SizeExpressions(self)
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
            if (measured := measured_by(user)) and not self.sizes.is_opaque(*measured):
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
    return [user for user in value.users if not measured_by(user)]
