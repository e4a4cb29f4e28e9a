"""Emitting the ops that set and unset encodings."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import iree_encoding
from pyopt.dialects.iree_encoding import EncodingAttr
from pyopt.dialects.tensor.build import ranked
from pyopt.index.affine import AffineMap
from pyopt.ir import Value
from pyopt.passes.data_tiling.consumers import fresh_destination
from pyopt.passes.data_tiling.editor import Editor


def encoding_for(encoding: EncodingAttr, relative: AffineMap) -> EncodingAttr:
    """For a tensor whose dimensions are `relative` to those of one that has this encoding."""
    if relative.is_identity:
        return encoding
    maps = list(encoding.user_indexing_maps)
    own, *later = maps[encoding.operand]
    for earlier in reversed(later):
        relative = relative.compose(earlier)
    maps[encoding.operand] = (own,) if relative.is_identity else (own, relative)
    return encoding.replaced(user_indexing_maps=tuple(maps))


def set_encoding(editor: Editor, plain: Value, encoding: EncodingAttr, dims: Sequence[Value]) -> Value:
    type = ranked(plain).type.replaced(encoding=encoding)
    return editor.insert(iree_encoding.SetEncodingOp(source=plain, encoding_dims=dims, result=type)).result


def encoded_destination(
    editor: Editor, plain: Value, encoding: EncodingAttr, dims: Sequence[Value], *, is_read: bool
) -> Value:
    type = ranked(plain).type.replaced(encoding=encoding)
    fresh = fresh_destination(editor, plain, editor.sizes.shape(plain), type, is_read=is_read)
    return fresh or set_encoding(editor, plain, encoding, dims)


def unset_encoding(editor: Editor, encoded: Value, plain: Value, dims: Sequence[Value]) -> Value:
    """The result has the type and the sizes of `plain`."""
    sizes = editor.sizes.dynamic(editor.sizes.shape(plain), plain.type)
    op = iree_encoding.UnsetEncodingOp(source=encoded, encoding_dims=dims, result_dims=sizes, result=plain.type)
    return editor.insert(op).result
