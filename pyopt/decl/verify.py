"""The verifier: fields, each op's own rules, block structure, dominance and symbols."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from pyopt import ir
from pyopt.decl.definition import SEGMENT_SIZES, Definition
from pyopt.decl.fields import DYNAMIC, REQUIRED, Property, TypedField
from pyopt.decl.interfaces import (
    Analyzed,
    Branch,
    Elementwise,
    Symbols,
    SymbolTable,
    SymbolUser,
    check_same_types,
    symbol_name,
    symbol_visibility,
)
from pyopt.decl.op import Op
from pyopt.diagnostics import Diagnostic, Error, Invalid
from pyopt.ir import Block, Operation, Region, Type, Value, types_of
from pyopt.ir.dominance import dominator_tree
from pyopt.limits import MAX_NESTING


class InvalidOp(Error):
    """The verifier's error. `op` lets the reporter show the op."""

    def __init__(self, op: Operation, message: str, *notes: Diagnostic) -> None:
        super().__init__(Diagnostic("error", f"'{op.name}' op {message}", op.location, notes))
        self.op = op


def verify(root: Operation, symbols: Symbols | None = None) -> None:
    """Raise `InvalidOp` for the first fault in `root` or inside it. Its operands are taken as given."""
    verifier = _Verifier(set(root.operands))
    verifier.ops([root], len(list(root.ancestors())))
    symbols = symbols or Symbols()
    memo: dict[type, Any] = {}
    for op in verifier.checked_last:
        try:
            if isinstance(op, SymbolUser) and not symbols.may_mean_unknown_op(op):
                op.verify_symbols(symbols)
            if isinstance(op, Analyzed):
                op.verify_with(memo)
        except Invalid as fault:
            raise InvalidOp(op, str(fault)) from None


class _Verifier:
    def __init__(self, visible: set[Value]) -> None:
        self.visible = visible
        self.checked_last: list[Op] = []
        self.sound_signatures: set[Hashable] = set()
        """The field checks depend only on an op's kind, properties and types, so each mix is checked once."""

    def ops(self, ops: Sequence[Operation], depth: int) -> None:
        visible, sound = self.visible, self.sound_signatures
        for op in ops:
            try:
                signature: list[object] = [type(op), op.properties, len(op.operands)]
                for operand in op.operands:
                    if operand not in visible:
                        raise _not_visible(op, operand)
                    signature.append(operand.type)
                for result in op.results:
                    signature.append(result.type)
                if op.next is not None and (op.is_terminator or op.successors):
                    raise Invalid("must be the last operation in the parent block")
                if not isinstance(op, Op):
                    self.regions(op, depth)
                else:
                    if (key := tuple(signature)) not in sound:
                        _check_fields(op)
                        sound.add(key)
                    self.declared_op(op, depth)
            except Invalid as fault:
                raise InvalidOp(op, str(fault)) from None
            visible.update(op.results)

    def declared_op(self, op: Op, depth: int) -> None:
        definition = op.definition
        if op.parents and ((parent := op.parent_op) is None or parent.name not in op.parents):
            if parent is not None and not isinstance(parent, Op):
                return self.regions(op, depth)  # its rules speak of a parent, and this one's are unknown
            raise Invalid(f"expects its parent to be {' or '.join(map(repr, op.parents))}")
        if op.regions or op.successors or definition.regions or definition.successors:
            _check_structure(op, definition)
        op.verify()
        if op.successors:
            _check_branch(op)
        if op.regions:
            self.regions(op, depth)
            op.verify_regions()
            if isinstance(op, SymbolTable):
                _check_symbol_table(op)
        if isinstance(op, (SymbolUser, Analyzed)):
            self.checked_last.append(op)
        return None

    def regions(self, op: Operation, depth: int) -> None:
        if op.regions and depth > MAX_NESTING:
            raise Invalid(f"has regions nested more than {MAX_NESTING} deep")
        outside = self.visible
        if op.is_isolated:
            self.visible = set()
        for region in op.regions:
            is_graph = op.has_graph_regions if isinstance(op, Op) else len(region.blocks) == 1
            for block in region.blocks:
                if not is_graph:
                    _check_terminated(op, block)
                if block.last is not None and block.last.successors:
                    _check_targets(block.last, region)
            if len(region.blocks) == 1:
                self.visible.difference_update(self.block(region.blocks[0], depth, is_graph))
            elif region.blocks:
                self.control_flow(region, depth)
        self.visible = outside

    def block(self, block: Block, depth: int, in_any_order: bool = False) -> list[Value]:
        """Check a block, and return the values that it has made visible."""
        ops = block.ops
        defined = [*block.arguments, *[result for op in ops for result in op.results]]
        self.visible.update(defined if in_any_order else block.arguments)
        self.ops(ops, depth + 1)
        return defined

    def control_flow(self, region: Region, depth: int) -> None:
        children = dominator_tree(region)
        pending: list[Block | list[Value]] = [region.blocks[0]]
        everything: list[Value] = []
        while pending:
            item = pending.pop()
            if isinstance(item, Block):
                defined = self.block(item, depth)
                everything += defined
                pending += [defined, *reversed(children[item])]
            else:
                self.visible.difference_update(item)
        # Dominance says nothing about code that never runs.
        unreachable = [block for block in region.blocks if block not in children]
        for block in unreachable:
            everything += [*block.arguments, *(result for op in block.ops for result in op.results)]
        self.visible.update(everything)
        for block in unreachable:
            self.block(block, depth)
        self.visible.difference_update(everything)


def _not_visible(op: Operation, operand: Value) -> InvalidOp:
    position, producer = op.operands.index(operand), operand.producer
    if producer is not None and producer.parent is None:
        return InvalidOp(op, f"operand #{position} comes from a '{producer.name}' that has been erased")
    isolated = next((outer for outer in op.ancestors() if outer.is_isolated), None)
    owner = operand.block.parent_op
    if isolated is not None and owner is not None and owner is not isolated and owner.contains(isolated):
        note = Diagnostic("note", "required by region isolation constraints", isolated.location)
        return InvalidOp(op, "using value defined outside the region", note)
    location = operand.location if isinstance(operand, ir.BlockArgument) else producer and producer.location
    notes = [Diagnostic("note", "operand defined here", location)] if location else []
    return InvalidOp(op, f"operand #{position} does not dominate this use", *notes)


def _check_fields(op: Op) -> None:
    definition = op.definition
    _check_properties(op, definition)
    slices = definition.operand_slices(op)
    if definition.has_segments and slices[-1].stop != len(op.operands):
        raise Invalid(f"has {len(op.operands)} operands, but '{SEGMENT_SIZES}' adds up to {slices[-1].stop}")
    _check_types("operand", op.operands, definition.operands, slices)
    _check_types("result", op.results, definition.results, definition.result_slices(op))
    for sizes in definition.size_lists:
        stored = op.properties.get(sizes.property_name)
        is_array = isinstance(stored, ir.DenseArrayAttr) and stored.element is ir.i64
        if not is_array and (stored is not None or sizes.options.stored):
            raise Invalid(f"requires the property '{sizes.property_name}', an array<i64>")
        if (expected := sizes.static(op).count(DYNAMIC)) != (found := len(sizes.values(op))):
            raise Invalid(f"expected {expected} dynamic values in '{sizes.name}', but found {found}")
    for field in definition.linked:
        _check_link(op, field)
    if isinstance(op, Elementwise):
        _check_elementwise(op)
    if "sym_visibility" in op.properties and symbol_visibility(op) not in ("public", "private", "nested"):
        raise Invalid(f"visibility must be public, private or nested, but is '{symbol_visibility(op)}'")


def _check_properties(op: Op, definition: Definition) -> None:
    for field in definition.properties:
        stored = op.properties.get(field.property_name)
        if stored is None:
            if field.default is REQUIRED:
                raise Invalid(f"requires attribute '{field.property_name}'")
        elif not field.codec.accepts(stored):
            raise Invalid(f"attribute '{field.property_name}' must be {field.codec.description}, but is {stored}")


def _check_types(noun: str, values: Sequence[Value], fields: Sequence[TypedField], slices: list[slice]) -> None:
    for field, span in zip(fields, slices, strict=True):
        for position, value in enumerate(values[span], span.start):
            if not field.constraint.test(value.type):
                raise Invalid(f"{noun} #{position} must be {field.constraint.description}, but got '{value.type}'")


def _check_link(op: Op, field: TypedField) -> None:
    source, through = op.definition.fields[field.options.type_of], field.options.through
    known: Sequence[Type | None]
    if isinstance(source, Property):
        known = [getattr(op.properties.get(source.property_name), "type", None)]
    else:
        assert isinstance(source, TypedField)
        known = types_of(source.values(op))
    expected = known if through is None else list(map(through, known))
    found = types_of(field.values(op))
    if field.arity == "many" and source.arity == "many":
        if len(found) != len(expected):
            raise Invalid(f"has {len(found)} values in '{field.name}', but {len(expected)} in '{source.name}'")
    elif len(expected) == 1:
        expected = [expected[0]] * len(found)
    else:
        found = found * len(expected)
    for type, wanted in zip(found, expected, strict=False):
        if type is not wanted:
            raise Invalid(f"'{field.name}' must have type '{wanted}' to match '{source.name}', but has '{type}'")


def _check_elementwise(op: Op) -> None:
    containers = (ir.VectorType, ir.TensorType, ir.UnrankedTensorType)
    operands = [type for type in types_of(op.operands) if isinstance(type, containers)]
    results = [type for type in types_of(op.results) if isinstance(type, containers)]
    if len(results) != (len(op.results) if operands else 0):
        raise Invalid("must have scalar results exactly if all its operands are scalars")
    for type in operands + results:
        first = operands[0]
        same = isinstance(type, ir.VectorType) == isinstance(first, ir.VectorType)
        same &= getattr(type, "scalable", ()) == getattr(first, "scalable", ())
        if isinstance(type, ir.ShapedType) and isinstance(first, ir.ShapedType):
            same &= ir.shapes_compatible(type.shape, first.shape)
        if not same:
            raise Invalid(f"requires one shape for all operands and results, but has '{first}' and '{type}'")


def _check_structure(op: Op, definition: Definition) -> None:
    for noun, fields, found in (
        ("regions", definition.regions, len(op.regions)),
        ("successors", definition.successors, len(op.successors)),
    ):
        varies = bool(fields) and fields[-1].arity == "many"
        if found != len(fields) and not (varies and found >= len(fields) - 1):
            raise Invalid(f"expected {len(fields) - varies}{' or more' * varies} {noun}, but found {found}")
    for field in definition.regions:
        terminator = field.options.terminator
        for region in field.regions(op):
            if field.block_counts and len(region.blocks) not in field.block_counts:
                counts = " or ".join(map(str, field.block_counts))
                raise Invalid(f"region '{field.name}' must have {counts} block, but has {len(region.blocks)}")
            for block in region.blocks:
                if terminator is not None and not isinstance(block.last, terminator):
                    last = "nothing" if block.last is None else f"'{block.last.name}'"
                    raise Invalid(f"expects region '{field.name}' to end with '{terminator.name}', found {last}")


def _check_terminated(op: Operation, block: Block) -> None:
    last = block.last
    if last is None:
        raise InvalidOp(op, "has an empty block: expected at least a terminator")
    if isinstance(last, Op) and not last.is_terminator:
        raise InvalidOp(last, "ends a block with no terminator")


def _check_targets(branch: Operation, region: Region) -> None:
    for target in branch.successors:
        if target.parent is not region:
            raise InvalidOp(branch, "branches to a block of another region")
        if target is region.blocks[0]:
            raise InvalidOp(branch, "branches to the entry block, which may not have predecessors")


def _check_branch(op: Op) -> None:
    if isinstance(op, Branch):
        for position, target in enumerate(op.successors):
            passed = types_of(op.successor_operands(position))
            check_same_types(
                f"operands for successor #{position}", passed, "block arguments", types_of(target.arguments)
            )


def _check_symbol_table(table: Op) -> None:
    seen: dict[str, Operation] = {}
    for op in (op for block in table.regions[0].blocks for op in block.ops):
        name = symbol_name(op)
        if name is not None and seen.setdefault(name, op) is not op:
            note = Diagnostic("note", "see existing symbol definition here", seen[name].location)
            raise InvalidOp(op, f"redefinition of symbol named '{name}'", note)
