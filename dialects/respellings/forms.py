"""Ops whose syntax differed in older versions of MLIR.

A dialect is imported only inside the function that builds its ops, since a file seldom needs more than one.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from math import prod
from typing import Any, NamedTuple

from pyopt import ir
from pyopt.decl import Directive, Draft, Op, Use
from pyopt.decl.syntax import syntax_of
from pyopt.diagnostics import Invalid
from pyopt.dialects.respellings.names import KEYWORDS
from pyopt.index.affine import AffineMap
from pyopt.ir import Builder, Type, Value
from pyopt.text.respelling import Spelling


class Form(NamedTuple):
    """See `Spelling`. `syntax` is a format, or a function of today's format; by default it is today's."""

    op: str
    syntax: str | Callable[[str], str] | None = None
    complete: Callable[[Draft], None] | None = None
    rebuild: Callable[[Any, Builder], None] | None = None
    is_printed: bool = False
    """Whether the op keeps this syntax."""

    def spelling(self, kind: type[Op]) -> Spelling:
        syntax = self.syntax(kind.syntax or "") if callable(self.syntax) else self.syntax
        form = kind if syntax is None else _with_syntax(kind, syntax)
        return Spelling(form if self.is_printed else kind, form, self.complete, self.rebuild)


_forms: dict[tuple[object, ...], type[Op]] = {}
_pairings: dict[type[Directive], type[Directive]] = {}


def _with_syntax(kind: type[Op], syntax: str, *replacements: type[Directive]) -> type[Op]:
    """A subclass whose format can name the directives of `kind` and those of this module."""
    if (key := (kind, syntax, *replacements)) not in _forms:
        directives = (*map(type, syntax_of(kind).directives), *replacements)
        _forms[key] = type(kind.__name__, (kind,), {"syntax": syntax, "directives": directives, "__module__": __name__})
    return _forms[key]


def _without(text: str) -> Callable[[str], str]:
    return lambda syntax: syntax.replace(text, "")


def _type_of(draft: Draft, name: str, family: Any, description: str) -> Any:
    (type,) = draft.types[name]
    if not isinstance(type, family):
        raise Invalid(f"expected {description}, but got '{type}'")
    return type


_TENSORS = ir.TensorType | ir.UnrankedTensorType
_MEMREFS = ir.MemRefType | ir.UnrankedMemRefType


def _only_for(name: str, family: Any, description: str) -> Callable[[Draft], None]:
    return partial(_type_of, name=name, family=family, description=description)


# linalg

_GROUPED_OPERANDS = '"(" some{VALUE} ":" some{TYPE} ")"'
_PAIRED_OPERANDS = '"(" some{(VALUE [":" TYPE] | TYPE)} ")"'


def paired_operands(spellings: Iterable[Spelling]) -> list[Spelling]:
    """Each spelling that has `ins(%a, %b : T, U)`, now with `ins(%a : T, %b : U)`."""
    found = []
    for spelling in spellings:
        form = spelling.form
        directives = syntax_of(form).directives if form.syntax is not None else []
        if paired := [_pairing(type(each)) for each in directives if _GROUPED_OPERANDS in each.grammar]:
            found.append(spelling._replace(form=_with_syntax(form, str(form.syntax), *paired)))
    return found


def _pairing(grouped: type[Directive]) -> type[Directive]:
    def parse(self: Directive, draft: Draft, parsed: Any) -> None:
        grouped.parse(self, draft, tuple(_grouped(part) if isinstance(part, list) else part for part in parsed))

    grammar = grouped.grammar.replace(_GROUPED_OPERANDS, _PAIRED_OPERANDS)
    return _pairings.setdefault(grouped, type(grouped.__name__, (grouped,), {"grammar": grammar, "parse": parse}))


def _grouped(items: list[Type | tuple[Use, Type | None]]) -> tuple[list[Use], list[Type]]:
    parts = [part for item in items for part in ([item] if isinstance(item, Type) else item)]
    uses, types = [part for part in parts if isinstance(part, Use)], [part for part in parts if isinstance(part, Type)]
    if len(uses) != len(types):
        raise Invalid(f"has {len(uses)} operands, but {len(types)} types for them")
    return uses, types


class FillOperands(Directive):
    """`(%value, %init) : f32, T`. Before that, the init came first."""

    grammar = '"(" VALUE "," VALUE ")" [DICTIONARY] ":" TYPE "," TYPE'

    def parse(self, draft: Draft, parsed: Any) -> None:
        first, second, attributes, first_type, second_type = parsed
        pairs = [(first, first_type), (second, second_type)]
        (value, value_type), (init, init_type) = pairs[:: -1 if isinstance(first_type, _TENSORS | _MEMREFS) else 1]
        draft.set(inputs=[value], inits=[init])
        draft.set_types(inputs=value_type, inits=init_type)
        draft.add_attributes(attributes)


def _refuse_permutations(draft: Draft) -> None:
    if "inputPermutation" in draft.attributes or "outputPermutation" in draft.attributes:
        raise Invalid("cannot permute any more: write linalg.transpose")


class EmptySizes(Directive):
    grammar = '"[" commas{(VALUE | INTEGER)} "]" [DICTIONARY] ":" TYPE'

    def parse(self, draft: Draft, parsed: Any) -> None:
        sizes, attributes, type = parsed
        shape = tuple(size if isinstance(size, int) else None for size in sizes)
        if not isinstance(type, ir.TensorType) or type.shape != shape:
            raise Invalid(f"has sizes that are not those of its type, '{type}'")
        draft.set(dynamic_sizes=[size for size in sizes if isinstance(size, Use)], result=type)
        draft.add_attributes(attributes)


def _transposed(op: str, loops: str, *operands: str) -> list[Form]:
    maps = tuple(AffineMap.of_dims(len(loops), [loops.index(loop) for loop in operand]) for operand in operands)
    return [Form(op, complete=lambda draft: draft.set(indexing_maps=maps))]


def _function_as_kind(default: str, draft: Draft) -> None:
    """`linalg.elemwise_binary` and `_unary` took their function as an attribute, and broadcast scalars."""
    from pyopt.dialects.linalg.attributes import ElementwiseKindAttr

    function = draft.attributes.get("fun")
    found = re.fullmatch(r"#linalg\.(?:bi|u)nary_fn<(\w+)>", str(function))
    if function is not None and found is None:
        raise Invalid(f"expected 'fun' to be a #linalg.binary_fn or a #linalg.unary_fn, but got {function}")
    types = [*draft.types["inputs"], *draft.types["inits"]]
    if len({getattr(type, "element", type) for type in types}) > 1:
        raise Invalid("converted its operands, which linalg.elementwise does not: write linalg.generic")
    ranks = [len(getattr(type, "shape", ())) for type in types]
    maps = tuple(AffineMap.of_dims(ranks[-1], range(ranks[-1] if rank else 0)) for rank in ranks)
    draft.set(kind=ElementwiseKindAttr(found[1] if found else default), maps=maps)
    draft.attributes = draft.attributes.updated({"fun": None, "cast": None})


_ELEMWISE = "custom<NamedInsOuts>() custom<ResultTypes>()"


# Reshapes


def _leave_output_shape(draft: Draft) -> None:
    source = _type_of(draft, "src", ir.TensorType | ir.MemRefType, "a tensor or a memref of known rank")
    if _type_of(draft, "result", type(source), "a type like the source's").rank < source.rank:
        raise Invalid("expected a result of no lower rank than the source")
    draft.set(output_shape=())


def _derive_output_shape(op: Any, builder: Builder) -> None:
    """A dynamic size is the source's size over the static sizes of its group."""
    from pyopt.dialects import arith, memref, tensor
    from pyopt.dialects.arith.build import constant

    source, groups = op.operands[0], op.reassociation
    shape: list[int | Value | None] = list(op.results[0].type.shape)
    if [dim for group in groups for dim in group] != list(range(len(shape))) or len(groups) != source.type.rank:
        groups = []  # The verifier says what is wrong.
    for source_dim, group in enumerate(groups):
        dynamic = [dim for dim in group if shape[dim] is None]
        static = prod(size for dim in group if isinstance(size := shape[dim], int))
        if len(dynamic) > 1 or (dynamic and not 0 < static < 1 << 63):
            raise Invalid(f"needs an output_shape: the sizes of {list(group)} do not follow from the source's")
        if dynamic:
            dim_op = tensor.DimOp if isinstance(source.type, ir.TensorType) else memref.DimOp
            size = builder.insert(dim_op(source=source, index=constant(builder, source_dim))).results[0]
            if static != 1:
                size = builder.insert(arith.DivSIOp(lhs=size, rhs=constant(builder, static))).results[0]
            shape[dynamic[0]] = size
    op.assign(output_shape=[0 if size is None else size for size in shape])


def _expansion(op: str) -> Form:
    return Form(op, _without("`output_shape` $output_shape"), _leave_output_shape, _derive_output_shape)


# vector


def _vector_in(draft: Draft, name: str) -> ir.VectorType:
    vector: ir.VectorType = _type_of(draft, name, ir.VectorType, "a vector")
    return vector


def _infer_extracted(draft: Draft) -> None:
    from pyopt.dialects.vector.ops import extracted_type

    position = draft.properties["static_position"]
    assert isinstance(position, ir.DenseArrayAttr)
    draft.set(result=extracted_type(_vector_in(draft, "source"), len(position.values)))


class ElementPosition(Directive):
    """`[%i : i32]`, or `[]` for a vector of rank 0."""

    grammar = '"[" [VALUE ":" TYPE] "]"'

    def parse(self, draft: Draft, parsed: tuple[Use, Type] | None) -> None:
        draft.set(position=[parsed[0]] if parsed else [])
        draft.set_types(position=parsed and parsed[1])


def _position_as_index(op: Any, builder: Builder) -> None:
    from pyopt.dialects import arith

    if op.position and isinstance(op.operands[-1].type, ir.IntegerType):
        op.assign(position=builder.insert(arith.IndexCastOp(source=op.operands[-1], result=ir.index)).results)


class QuotedKind(Directive):
    grammar = "STRING"

    def parse(self, draft: Draft, parsed: str) -> None:
        draft.properties["kind"] = ir.StringAttr(parsed)


def _unquote_kind(draft: Draft) -> None:
    """`"max"` and `"min"` were for both floats and signed integers."""
    from pyopt.dialects.vector.attributes import CombiningKindAttr

    word = str(draft.properties["kind"]).strip('"')
    if word in ("max", "min"):
        word += "f" if isinstance(_vector_in(draft, "source").element, ir.FloatType) else "si"
    draft.set(kind=CombiningKindAttr(dict(KEYWORDS.get(word, ())).get("add", word)))


_VECTOR_SPLAT = Form(
    "vector.broadcast",
    "$source attr-dict `:` type($result)",
    lambda draft: draft.set_types(source=_vector_in(draft, "result").element),
)

# bufferization


def _tensor_like(draft: Draft, name: str = "buffer") -> Type:
    buffer = _type_of(draft, name, _MEMREFS, "a memref")
    if isinstance(buffer, ir.MemRefType):
        return ir.TensorType(buffer.shape, buffer.element)
    return ir.UnrankedTensorType(buffer.element)


def _complete_store(draft: Draft) -> None:
    draft.set_types(source=_tensor_like(draft, "dest"))
    draft.set(writable=True, result=None)


_TENSOR_STORE = Form(
    "bufferization.materialize_in_destination", "$source `,` $dest attr-dict `:` type($dest)", _complete_store
)

FORMS: dict[str, list[Form]] = {
    "constant": [Form("func.constant")],
    "dim": [Form("tensor.dim", complete=_only_for("source", _TENSORS, "a tensor")), Form("memref.dim")],
    "rank": [Form("tensor.rank", complete=_only_for("tensor", _TENSORS, "a tensor")), Form("memref.rank")],
    "splat": [_VECTOR_SPLAT, Form("tensor.splat")],
    "tensor_store": [_TENSOR_STORE],
    "memref.tensor_store": [_TENSOR_STORE],
    "linalg.fill": [Form("linalg.fill", "custom<FillOperands>() custom<ResultTypes>()")],
    "linalg.copy": [
        Form(
            "memref.copy",
            "`(` $source `,` $target `)` attr-dict `:` type($source) `,` type($target)",
            _refuse_permutations,
        )
    ],
    "linalg.init_tensor": [Form("tensor.empty", "custom<EmptySizes>()")],
    "linalg.matmul_transpose_a": _transposed("linalg.matmul", "mnk", "km", "kn", "mn"),
    "linalg.matmul_transpose_b": _transposed("linalg.matmul", "mnk", "mk", "nk", "mn"),
    "linalg.batch_matmul_transpose_a": _transposed("linalg.batch_matmul", "bmnk", "bkm", "bkn", "bmn"),
    "linalg.batch_matmul_transpose_b": _transposed("linalg.batch_matmul", "bmnk", "bmk", "bnk", "bmn"),
    "linalg.elemwise_binary": [Form("linalg.elementwise", _ELEMWISE, partial(_function_as_kind, "add"))],
    "linalg.elemwise_unary": [Form("linalg.elementwise", _ELEMWISE, partial(_function_as_kind, "exp"))],
    "linalg.tensor_reshape": [_expansion("tensor.expand_shape"), Form("tensor.collapse_shape")],
    "linalg.reshape": [_expansion("memref.expand_shape"), Form("memref.collapse_shape")],
    "tensor.expand_shape": [_expansion("tensor.expand_shape")],
    "memref.expand_shape": [_expansion("memref.expand_shape")],
    "vector.splat": [_VECTOR_SPLAT],
    "vector.extract": [Form("vector.extract", _without("type($result) `from`"), _infer_extracted)],
    "vector.extractelement": [
        Form(
            "vector.extract",
            "$source custom<ElementPosition>() attr-dict `:` type($source)",
            _infer_extracted,
            _position_as_index,
        )
    ],
    "vector.insertelement": [
        Form(
            "vector.insert",
            "$value `,` $dest custom<ElementPosition>() attr-dict `:` type($dest)",
            lambda draft: draft.set_types(value=_vector_in(draft, "dest").element),
            _position_as_index,
        )
    ],
    "vector.reduction": [
        Form("vector.reduction", lambda syntax: syntax.replace("$kind", "custom<QuotedKind>()"), _unquote_kind)
    ],
    "bufferization.to_buffer": [
        Form(
            "bufferization.to_buffer",
            _without("type($tensor) `to`"),
            lambda draft: draft.set_types(tensor=_tensor_like(draft)),
        )
    ],
    "bufferization.to_tensor": [
        Form(
            "bufferization.to_tensor",
            _without("`to` type($result)"),
            lambda draft: draft.set(result=_tensor_like(draft)),
        )
    ],
}
"""By the name as it is written, or else by today's name for it."""
