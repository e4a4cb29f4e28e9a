"""A constructor works out the fields that follow from the others."""

import pytest

from pyopt import ir
from pyopt.decl import DestinationStyle
from pyopt.dialects import DIALECTS, affine, linalg, memref, scf, tensor
from pyopt.loader import Catalog

MATRIX, BUFFER = ir.TensorType((4, 4), ir.f32), ir.MemRefType((4, 4), ir.f32)


def values(*types):
    return ir.Block(types).arguments


@pytest.mark.parametrize(("type", "results"), [(MATRIX, (MATRIX,)), (BUFFER, ())])
def test_each_tensor_init_gives_a_result(type, results):
    a, b, c = values(type, type, type)
    op = linalg.MatmulOp(inputs=[a, b], inits=[c])
    assert ir.types_of(op.results) == results
    assert c.users == [op]


def test_no_op_with_destinations_is_left_without_results():
    kinds = [kind for name in DIALECTS for kind in Catalog().declarations_of(name).values()]
    results = [each for kind in kinds if issubclass(kind, DestinationStyle) for each in kind.definition.results]
    assert len(results) > 80
    varying = [each for each in results if each.arity != "one"]
    assert [each.definition.kind for each in varying if not (each.options.inferred or each.options.derive)] == []


@pytest.mark.parametrize(("kind", "type"), [(tensor.ExpandShapeOp, MATRIX), (memref.ExpandShapeOp, BUFFER)])
def test_a_static_result_gives_the_output_shape(kind, type):
    assert kind(src=values(type.with_shape([16]))[0], reassociation=((0, 1),), result=type).output_shape == (4, 4)


def test_a_conditional_has_the_results_that_it_yields():
    condition, matrix = values(ir.i1, MATRIX)
    then, otherwise = ir.Block(), ir.Block()
    for block in (then, otherwise):
        block.append(scf.YieldOp(values=[matrix]))
    assert ir.types_of(scf.IfOp(condition=condition, then_block=then, else_block=otherwise).results) == (MATRIX,)


def test_delinearizing_gives_an_index_for_each_size():
    assert len(affine.DelinearizeIndexOp(linear_index=values(ir.index)[0], basis=[2, 3]).results) == 2
