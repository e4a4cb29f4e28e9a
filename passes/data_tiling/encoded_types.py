"""What each encoded type becomes: a tiled one, or a plain one if its encoding gives no layout."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt import ir
from pyopt.diagnostics import Decline
from pyopt.dialects import iree_encoding
from pyopt.dialects.arith.build import has_zero
from pyopt.dialects.iree_encoding import EncodingAttr
from pyopt.ir import Attribute, Operation, TensorType, Type
from pyopt.passes.data_tiling import roles
from pyopt.passes.data_tiling.layout import Layout
from pyopt.passes.data_tiling.resolved_layouts import is_resolved, resolved_layout
from pyopt.passes.data_tiling.targets import Signature, Target


class EncodedTypes:
    """With no target, no encoding has a layout. What the casts among `ops` set or unset counts as an encoding."""

    def __init__(self, target: Target | None, ops: Sequence[Operation]) -> None:
        self._target = target
        casts = (op for op in ops if isinstance(op, iree_encoding.EncodingCast))
        self._set_encodings = {each.type.encoding for op in casts for each in (op.source, op.result)} - {None}
        self._layouts: dict[TensorType, Layout | str] = {}
        """The layout of each type, or why it has none."""

    def is_encoded(self, type: Attribute | None) -> bool:
        encoding = type.encoding if isinstance(type, TensorType) else None
        is_opaque = isinstance(encoding, ir.OpaqueAttr) and encoding.text.startswith("#iree_encoding")
        return isinstance(encoding, EncodingAttr) or is_opaque or encoding in self._set_encodings

    def layout_of(self, type: TensorType) -> Layout | None:
        if type not in self._layouts:
            try:
                self._layouts[type] = self._find_layout(type)
            except Decline as reason:
                self._layouts[type] = str(reason)
        found = self._layouts[type]
        return None if isinstance(found, str) else found

    def refusal(self, type: TensorType) -> str:
        """Why `layout_of` gave None."""
        return str(self._layouts[type])

    def _find_layout(self, type: TensorType) -> Layout:
        encoding = type.encoding
        if not has_zero(type.element):
            raise Decline(f"there is no constant zero of type '{type.element}' to pad with")
        if self._target is not None and is_resolved(encoding):
            return resolved_layout(type)
        if self._target is None or not isinstance(encoding, EncodingAttr) or encoding.op_type != "matmul":
            raise Decline("it is not the encoding of a matmul")
        if (loops := roles.loops_of([maps[0] for maps in encoding.user_indexing_maps])) is None:
            raise Decline(f"expected maps with {roles.EXPECTED_LOOPS}")
        map = encoding.tensor_map
        fixed = (size for size, loop in zip(type.shape, map.dim_positions, strict=False) if loop is None)
        if len(map.results) != type.rank or not map.is_projected_permutation(allow_zeros=True) or set(fixed) - {1}:
            raise Decline(f"its map {map} does not fit '{type.replaced(encoding=None)}'")
        product = Signature(loops, encoding.element_types, encoding.iteration_sizes)
        return self._target.layout(product, encoding.operand).for_operand(map.dim_positions)

    def converted(self, type: Type, *, tiled: bool = True) -> Type:
        if isinstance(type, ir.FunctionType):
            return ir.FunctionType(
                *(tuple(self.converted(each) for each in part) for part in (type.inputs, type.results))
            )
        if not isinstance(type, TensorType) or not self.is_encoded(type):
            return type
        layout = self.layout_of(type) if tiled else None
        return layout.tiled_type(type) if layout else type.replaced(encoding=None)
