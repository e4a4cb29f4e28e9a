"""`--lower-iree-ops`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import reduce

from pyopt import ir
from pyopt.analysis.sizes import ValueBounds
from pyopt.decl import Formula, Op, Symbols
from pyopt.diagnostics import Error, error_at
from pyopt.dialects import arith, bufferization, flow, func, linalg, memref, scf, tensor, util
from pyopt.dialects.arith import build as scalars
from pyopt.dialects.iree_codegen.ops import TiledProduct
from pyopt.dialects.iree_linalg_ext.ops import Gather, MappedCopy, Scatter
from pyopt.dialects.linalg.build import copy_body, generic
from pyopt.dialects.scf.build import for_nest, if_else
from pyopt.dialects.tensor import build as tensors
from pyopt.index.affine import AffineExpr, AffineMap, Dim
from pyopt.ir import Attribute, Builder, MemRefType, Operation, TensorType, Value, types_of
from pyopt.ir.walks import known_ops, reachable_ops
from pyopt.passes.data_tiling.editor import Editor, editing
from pyopt.passes.data_tiling.materialization import materialize
from pyopt.pipeline import Pass
from pyopt.rewrite import Report

_IREE_DIALECT = r"(?:iree_\w+|util|flow|stream|hal|vm|check|pcf|rocm)"
_is_iree_op = re.compile(rf"{_IREE_DIALECT}\.").match
_has_iree_attribute = re.compile(rf"[#!]{_IREE_DIALECT}[.<]").search


class LowerIreeOps(Pass, name="lower-iree-ops"):
    """Rewrite IREE's ops in upstream dialects, which mlir-opt reads."""

    def run(self, root: Operation, report: Report) -> None:
        with editing(root, report) as editor:
            materialize(editor, None)
        symbols = Symbols()
        with editing(root, report) as editor:
            for op in known_ops(root):
                if _is_iree_op(op.name) and op.parent is not None and not isinstance(op, util.GlobalOp):
                    editor.go_before(op)
                    _lower(op, editor, symbols)
            # Only an access inside an unknown op can be left.
            accessed = {access.definition_in(symbols) for access in root.walk(util.GlobalAccess)}
            for op in reachable_ops(root):
                if isinstance(op, util.GlobalOp) and op not in accessed:
                    _constant_value(op, op)
                    editor.erase(op)
        checked: set[Attribute] = set()
        for op in (root, *known_ops(root)):
            if _is_iree_op(op.name) and op is not root:
                raise _unsupported(op)
            if isinstance(op, Op):
                _drop_iree_attributes(op, editor)
                _check_types(op, checked)


def _unsupported(op: Operation, reason: str = "it has no upstream form") -> Error:
    return error_at(op.location, f"cannot lower '{op.name}': {reason}")


def _hints(dictionary: ir.DictionaryAttr) -> dict[str, None]:
    return {name: None for name, value in dictionary.items if _has_iree_attribute(str(value))}


def _without_hints(dictionary: Attribute) -> ir.DictionaryAttr:
    assert isinstance(dictionary, ir.DictionaryAttr)
    return dictionary.updated(_hints(dictionary))


def _drop_iree_attributes(op: Op, editor: Editor) -> None:
    """They are hints to IREE's compiler, and other tools cannot read them."""
    if hints := _hints(op.attributes):
        editor.set_attributes(op, hints)
    for name in ("arg_attrs", "res_attrs"):
        if isinstance(attached := op.properties.get(name), ir.ArrayAttr):
            cleaned = ir.ArrayAttr(tuple(map(_without_hints, attached.elements)))
            editor.set_properties(op, {name: cleaned})
    if isinstance(op, scf.ForallOp) and _has_iree_attribute(str(op.mapping)):
        editor.set_properties(op, {"mapping": None})


def _check_types(op: Op, checked: set[Attribute]) -> None:
    """A type cannot be dropped as a hint can."""
    signatures = (value for _, value in op.properties.items if isinstance(value, ir.Type))
    for type in (*types_of(op.results), *signatures):
        if type not in checked and _has_iree_attribute(str(type)):
            raise _unsupported(op, f"the type '{type}' has no upstream form")
        checked.add(type)


_RENAMED: dict[type[Operation], type[Op]] = {
    util.FuncOp: func.FuncOp,
    util.CallOp: func.CallOp,
    util.ReturnOp: func.ReturnOp,
}


def _lower(op: Operation, editor: Editor, symbols: Symbols) -> None:
    match op:
        case util.FuncOp() | util.CallOp() | util.ReturnOp():
            properties = op.properties.updated({"tied_operands": None, "inlining_policy": None})
            regions = [editor.take_region(region) for region in op.regions]
            editor.replace_with(
                op, _RENAMED[type(op)].create(op.operands, types_of(op.results), properties, op.attributes, regions)
            )
        case util.GlobalLoadOp():
            constant = editor.insert(arith.ConstantOp(value=_constant_value(op.definition_in(symbols), op))).result
            editor.replace(op, [tensors.cast(editor, constant, op.result.type)])
        case flow.DispatchRegionOp():
            editor.replace(op, editor.inline(op.body))
        case TiledProduct():
            editor.replace(op, _lower_product(op, editor))
        case Gather():
            editor.replace(op, _lower_gather(op, editor))
        case Scatter():
            editor.replace(op, _lower_scatter(op, editor))
        case _:
            raise _unsupported(op)


def _constant_value(definition: util.Variable, user: Operation) -> Attribute:
    value = definition.initial_value
    if definition.is_mutable:
        raise _unsupported(user, f"@{definition.sym_name} is mutable")
    if not isinstance(value, ir.IntegerAttr | ir.FloatAttr | ir.DenseElementsAttr | ir.DenseResourceAttr):
        raise _unsupported(user, f"@{definition.sym_name} has no constant value")
    return value


def _lower_product(op: TiledProduct, editor: Editor) -> Sequence[Value]:
    outer = [[f"d{loop}" for loop in map.dim_positions] for map in op.indexing_maps]
    lhs, rhs, acc = ([*outer[operand], *(name for name, _ in op.tile_axes(operand))] for operand in range(3))
    loops = {
        name: Dim(position)
        for position, name in enumerate(dict.fromkeys(name for name in (*acc, *lhs, *rhs) if name != "m16"))
    }
    indices: dict[str, AffineExpr] = {**loops, "m16": loops["mt"] * dict(op.tile_axes(2))["me"] + loops["me"]}
    maps = [AffineMap(len(loops), 0, tuple(indices[name] for name in names)) for names in (lhs, rhs, acc)]
    iterators = [linalg.PARALLEL if name in acc else linalg.REDUCTION for name in loops]

    def multiply_add(builder: Builder, elements: Sequence[Value]) -> list[Value]:
        *factors, total = elements
        multiply, add = (scalars.combiner_named(kind, total.type) for kind in ("mul", "add"))
        assert multiply is not None and add is not None
        product = multiply.build(builder, *(scalars.cast(builder, factor, total.type) for factor in factors))
        return [add.build(builder, total, product)]

    return generic(editor, op.operands[:2], op.operands[2:], maps, iterators, multiply_add).results


def _source_sizes(op: MappedCopy, editor: Editor) -> list[Value]:
    source = op.source
    if isinstance(source.type, TensorType):
        return scalars.index_values(editor, tensors.sizes(editor, source))
    if not isinstance(source.type, MemRefType):
        raise _unsupported(op, f"expected a tensor or a memref as its source, but found '{source.type}'")
    dims = scalars.index_values(editor, range(source.type.rank))
    return [editor.insert(memref.DimOp(source=source, index=dim)).result for dim in dims]


def _read(builder: Builder, source: Value, indices: Sequence[Value]) -> Value:
    if isinstance(source.type, TensorType):
        return builder.insert(tensor.ExtractOp(tensor=source, indices=indices)).result
    return builder.insert(memref.LoadOp(memref=source, indices=indices)).result


def _lower_gather(op: Gather, editor: Editor) -> Sequence[Value]:
    sizes, rank = _source_sizes(op, editor), op.output.type.rank
    unsure = _may_leave_source(op)

    def guarded_read(builder: Builder, elements: Sequence[Value]) -> Sequence[Value]:
        position = [builder.insert(linalg.IndexOp(dim=dim)).result for dim in range(rank)]
        *indices, padding = copy_body(builder, op.body, position)
        # As an unsigned number, a negative index is too large.
        tests = [
            builder.insert(arith.CmpIOp(predicate="ult", lhs=indices[dim], rhs=sizes[dim])).result for dim in unsure
        ]
        if not tests:
            return [_read(builder, op.source, indices)]
        inside = reduce(lambda a, b: builder.insert(arith.AndIOp(lhs=a, rhs=b)).result, tests)
        return if_else(builder, inside, [padding.type], lambda: [_read(builder, op.source, indices)], lambda: [padding])

    return generic(editor, [], [op.output], [AffineMap.identity(rank)], None, guarded_read).results


def _may_leave_source(op: Gather) -> list[int]:
    """The dimensions whose index is not known to lie in bounds, as it does where the tiles divide evenly."""
    bounds = ValueBounds()
    return [
        dim
        for dim, index in enumerate(op.body.terminator.operands[:-1])
        if not bounds.proves_at_most(0, index)
        or not bounds.proves_at_most(Formula(lambda at: at + 1, index), (op.source, dim))
    ]


def _lower_scatter(op: Scatter, editor: Editor) -> Sequence[Value]:
    """Stores go to a buffer, since inserting into a tensor may copy all of it each time."""
    sizes, type = _source_sizes(op, editor), op.output.type
    buffer: Value = op.output
    if isinstance(type, TensorType):
        dynamic = [size for size in tensors.sizes(editor, op.output) if isinstance(size, Value)]
        buffer = editor.insert(
            memref.AllocOp(dynamic_sizes=dynamic, memref=MemRefType(type.shape, type.element))
        ).memref
        if not isinstance(op.output.producer, tensor.EmptyOp):
            editor.insert(bufferization.MaterializeInDestinationOp(source=op.output, dest=buffer, writable=True))

    def guarded_store(position: Sequence[Value], carried: Sequence[Value]) -> Sequence[Value]:
        *indices, mask = copy_body(editor, op.body, position)

        def store() -> Sequence[Value]:
            editor.insert(memref.StoreOp(value=_read(editor, op.source, position), memref=buffer, indices=indices))
            return ()

        return if_else(editor, mask, [], store)

    zero, one = scalars.index_values(editor, [0, 1])
    for_nest(editor, [(zero, size, one) for size in sizes], [], guarded_store)
    if not isinstance(type, TensorType):
        return ()
    return editor.insert(bufferization.ToTensorOp(buffer=buffer, restrict=True, writable=True, result=type)).results
