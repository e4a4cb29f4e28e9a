"""Random schedules. Each step finds its own targets, and one that declines is skipped."""

OP = "!transform.any_op"
STRUCTURED = "interface{LinalgOp}"
PATTERNS = [
    "canonicalization",
    "linalg.fold_unit_extent_dims_via_reshapes",
    "linalg.fold_unit_extent_dims_via_slices",
    "tensor.fold_tensor_empty",
    "tensor.fold_tensor_subset_ops",
    "vector.lower_masked_transfers",
    "vector.reduction_to_contract",
    "vector.transfer_permutation_patterns",
]


def named(name):
    return f'ops{{["{name}"]}}'


def gives(count, operands=1):
    return f" : ({', '.join([OP] * operands)}) -> ({', '.join([OP] * count)})"


def random_step(rng):
    """What to match, and the steps for an op `%it`. None pads or sets vector sizes, since those are promises."""
    sizes = [*rng.choices([0, 0, 1, 2, 3], k=rng.randint(0, 2)), rng.randint(1, 3)]
    loops, order = sum(map(bool, sizes)), rng.sample(range(len(sizes)), len(sizes))
    grid = f"structured.tile_using_forall %it {rng.choice(['tile_sizes', 'num_threads'])} {sizes}{gives(2)}"
    split = f"{{split_factor = {rng.randint(2, 3)}{rng.choice(['', ', inner_parallel'])}}}"
    into_grid = [
        f"%producer = transform.get_producer_of_operand %it[{rng.randint(-1, 1)}]{gives(1)}",
        f"%tile, %grid = transform.{grid}",
        f"transform.structured.fuse_into_containing_op %producer into %grid{gives(2, 2)}",
    ]
    patterns = " ".join(f"transform.apply_patterns.{name}\n" for name in rng.sample(PATTERNS, 2))
    what, step = rng.choice(
        [
            ("interface{TilingInterface}", f"structured.tile_using_for %it tile_sizes {sizes}{gives(1 + loops)}"),
            ("interface{TilingInterface}", grid),
            (STRUCTURED, into_grid),
            (STRUCTURED, into_grid),
            (STRUCTURED, f"structured.fuse %it tile_sizes {sizes} interchange {order}{gives(1 + loops)}"),
            (STRUCTURED, f"structured.fuse %it tile_sizes {sizes} {{apply_cleanup}}{gives(1 + loops)}"),
            (STRUCTURED, f"structured.tile_reduction_using_for %it by tile_sizes = {sizes}{gives(4)}"),
            (STRUCTURED, f"structured.tile_reduction_using_forall %it by num_threads = {sizes}{gives(4)}"),
            (STRUCTURED, f"structured.split_reduction %it {split}{gives(4)}"),
            (STRUCTURED, f"structured.pack %it packed_sizes = {sizes}{gives(1)}"),
            (STRUCTURED, f"structured.{rng.choice(['generalize', 'specialize'])} %it{gives(1)}"),
            (STRUCTURED, f"structured.convert_conv2d_to_img2col %it{gives(2)}"),
            (STRUCTURED, f"structured.vectorize %it : {OP}"),
            (named("linalg.generic"), f"structured.interchange %it iterator_interchange = {order}{gives(1)}"),
            (named("linalg.pack"), f"structured.lower_pack %it{gives(3)}"),
            (named("linalg.unpack"), f"structured.lower_unpack %it{gives(4)}"),
            (named("scf.for"), f"loop.unroll %it {{factor = {rng.randint(2, 3)}}} : {OP}"),
            (named("scf.for"), f"loop.peel %it{gives(2)}"),
            (named("func.func"), f"structured.hoist_redundant_vector_transfers %it{gives(1)}"),
            (named("func.func"), f"apply_patterns to %it {{\n{patterns}}} : {OP}"),
        ]
    )
    return what, step if isinstance(step, list) else [f"transform.{step}"]


def random_schedule(rng):
    """Each step works on one of the first ops that match."""
    lines = []
    for _ in range(rng.randint(4, 9)):
        what, steps = random_step(rng)
        handles = ["%first", "%second", "%third", "%rest"]
        handles[0 if "func.func" in what else rng.randrange(3)] = "%it"
        lines += [
            f"transform.sequence %root : {OP} failures(suppress) {{",
            f"^bb0(%payload: {OP}):",
            f"%all = transform.structured.match {what} in %payload{gives(1)}",
            f"{', '.join(handles)} = transform.split_handle %all"
            f" {{fail_on_payload_too_small = false, overflow_result = 3}}{gives(4)}",
            *steps,
            "}",
        ]
    body = "\n".join(lines)
    return f"""module attributes {{transform.with_named_sequence}} {{
transform.named_sequence @__transform_main(%root: {OP} {{transform.readonly}}) {{
{body}
transform.yield
}}
}}
"""
