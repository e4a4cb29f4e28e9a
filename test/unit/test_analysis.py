"""What the analyses conclude. Ops that a test asks about carry a `name` attribute."""

import pytest

import pyopt
from pyopt.analysis.aliases import are_disjoint, covers_whole, is_in_bounds, may_alias
from pyopt.analysis.flow import captured_values, context_of, trip_count
from pyopt.analysis.sizes import ValueBounds
from pyopt.analysis.speculation import hazard_of


def named_ops(arguments, body):
    constants = "\n".join(f"%c{number} = arith.constant {number} : index" for number in (0, 1, 4, 8, 60, 64))
    module = pyopt.parse(f"func.func @f({arguments}) {{\n{constants}\n{body}\nreturn\n}}")
    return {op.attributes.get("name").value: op for op in module._root.walk() if "name" in op.attributes}


def tile_loop(upper, size="%size", type="?"):
    return named_ops(
        "%t: tensor<?xf32>",
        f"""
        %n = tensor.dim %t, %c0 : tensor<?xf32>
        %whole = affine.apply affine_map<()[n] -> (n - n mod 8)>()[%n]
        %r = scf.for %i = %c0 to {upper} step %c8 iter_args(%a = %t) -> tensor<?xf32> {{
          %size = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[{upper}]
          %s = tensor.extract_slice %a[%i] [{size}] [1] {{name = "slice"}} : tensor<?xf32> to tensor<{type}xf32>
          %b = tensor.insert_slice %s into %a[%i] [{size}] [1] : tensor<{type}xf32> into tensor<?xf32>
          scf.yield %b : tensor<?xf32>
        }} {{name = "loop"}}""",
    )


@pytest.mark.parametrize(
    ("upper", "least", "most"), [("%n", 1, 8), ("%c60", 4, 8), ("%c64", 8, 8), ("%c4", 4, 4), ("%whole", 8, 8)]
)
def test_bounds_of_a_tile(upper, least, most):
    bounds, size = ValueBounds(), (tile_loop(upper)["slice"].result, 0)
    assert (bounds.lower(size), bounds.upper(size)) == (least, most)


def test_a_tile_is_in_bounds_only_if_it_is_clipped_or_the_loop_is_peeled():
    assert is_in_bounds(tile_loop("%n")["slice"], ValueBounds())
    assert is_in_bounds(tile_loop("%whole", "8", "8")["slice"], ValueBounds())
    assert not is_in_bounds(tile_loop("%n", "8", "8")["slice"], ValueBounds())
    assert not is_in_bounds(tile_loop("%c64")["slice"], ValueBounds())


def test_loops():
    fixed, open = tile_loop("%c60")["loop"], tile_loop("%n")["loop"]
    assert (trip_count(fixed), trip_count(open)) == (8, None)
    assert ValueBounds().always_runs(fixed) and not ValueBounds().always_runs(open)
    assert ValueBounds().proves_multiple(open.induction_vars[0], 4)
    assert ValueBounds().proves_equal((open.results[0], 0), open.upper_bound)
    assert set(captured_values(open)) == set(open.operands)


def test_a_loop_that_grows_its_tensor_has_no_known_size():
    loop = named_ops(
        "%t: tensor<?xf32>",
        """%r = scf.for %i = %c0 to %c4 step %c1 iter_args(%a = %t) -> tensor<?xf32> {
          %b = tensor.concat dim(0) %a, %a : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
          scf.yield %b : tensor<?xf32>
        } {name = "loop"}""",
    )["loop"]
    assert not ValueBounds().proves_at_most((loop.results[0], 0), (loop.inits[0], 0))


def test_a_long_chain_needs_no_recursion():
    steps = "\n".join(f"%v{n + 1} = affine.min affine_map<(d) -> (d + 1, 9000)>(%v{n})" for n in range(3000))
    last = named_ops("", f'%v0 = arith.constant 0 : index\n{steps} {{name = "last"}}')["last"]
    assert ValueBounds().constant(last.result) == 3000


def test_subsets():
    ops = named_ops(
        "%t: tensor<?xf32>, %i: index, %j: index",
        """
        %k = arith.addi %i, %c4 : index
        %n = tensor.dim %t, %c0 : tensor<?xf32>
        %0 = tensor.extract_slice %t[%i] [4] [1] {name = "first"} : tensor<?xf32> to tensor<4xf32>
        %1 = tensor.extract_slice %t[%k] [4] [1] {name = "next"} : tensor<?xf32> to tensor<4xf32>
        %2 = tensor.extract_slice %t[%j] [4] [1] {name = "any"} : tensor<?xf32> to tensor<4xf32>
        %3 = tensor.extract_slice %t[%i] [4] [2] {name = "strided"} : tensor<?xf32> to tensor<4xf32>
        %4 = tensor.extract_slice %t[0] [%n] [1] {name = "all"} : tensor<?xf32> to tensor<?xf32>""",
    )
    assert [name for name, op in ops.items() if are_disjoint(op, ops["next"], ValueBounds())] == ["first"]
    assert [name for name, op in ops.items() if covers_whole(op)] == ["all"]


def test_aliases():
    ops = named_ops(
        "%m: memref<8xf32>, %c: i1",
        """
        %a = memref.alloc() {name = "a"} : memref<8xf32>
        %b = memref.alloc() {name = "b"} : memref<8xf32>
        %v = memref.cast %a {name = "view"} : memref<8xf32> to memref<?xf32>
        %s = arith.select %c, %m, %a {name = "select"} : memref<8xf32>
        %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%x = %m) -> memref<8xf32> {
          scf.yield %b : memref<8xf32>
        } {name = "loop"}
        %u = builtin.unrealized_conversion_cast %c : i1 to memref<8xf32> {name = "unknown"}""",
    )

    def aliases(of):
        return [name for name, op in ops.items() if may_alias(op.results[0], ops[of].results[0])]

    assert aliases("a") == ["a", "view", "select", "unknown"]
    assert aliases("b") == ["b", "loop", "unknown"]


def test_speculation():
    ops = named_ops(
        "%t: tensor<8xf32>, %i: index",
        """
        %0 = arith.divsi %i, %c4 {name = "by four"} : index
        %1 = arith.divsi %c4, %i {name = "by any"} : index
        %2 = tensor.extract %t[%c4] {name = "inside"} : tensor<8xf32>
        %3 = tensor.extract %t[%i] {name = "anywhere"} : tensor<8xf32>
        scf.for %j = %c0 to %c4 step %i {} {name = "endless"}""",
    )
    assert {name: hazard_of(op, ValueBounds()) for name, op in ops.items()} == {
        "by four": None,
        "by any": "arith.divsi could divide by zero",
        "inside": None,
        "anywhere": "tensor.extract could read out of bounds",
        "endless": "scf.for could run with garbage bounds",
    }


def test_a_masked_op_belongs_to_its_mask():
    ops = named_ops(
        "%v: vector<4xf32>, %m: vector<4xi1>",
        """%0 = vector.mask %m { vector.reduction <add>, %v {name = "sum"} : vector<4xf32> into f32 }
               {name = "mask"} : vector<4xi1> -> f32""",
    )
    assert (context_of(ops["sum"]), context_of(ops["mask"])) == (ops["mask"], None)
