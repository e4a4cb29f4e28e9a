"""Builds the lane-level code of a unit beside the unit, op by op, leaving the unit as it is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import filterfalse, takewhile

from pyopt import ir
from pyopt.decl import Effect, Op, Size
from pyopt.decl.dispatch import RuleTable
from pyopt.diagnostics import Decline
from pyopt.dialects import affine, cf, gpu, memref, xegpu
from pyopt.dialects.xegpu import DistributeLayout
from pyopt.ir import Block, Operation, Region, Type, Value, VectorType
from pyopt.ir.core import OpT
from pyopt.ir.dominance import reverse_postorder
from pyopt.passes.xegpu.descriptors import Family
from pyopt.passes.xegpu.emit import LaneBuilder
from pyopt.passes.xegpu.exchange import Fragment, Origin, move, shifted
from pyopt.passes.xegpu.inference import infer_layouts
from pyopt.passes.xegpu.lanes import Spread
from pyopt.passes.xegpu.layouts import Layouts, holder_of, is_recomputable
from pyopt.passes.xegpu.legal_blocks import BlockChooser
from pyopt.passes.xegpu.pieces import Cut, choose_cut
from pyopt.passes.xegpu.surfaces import Surfaces
from pyopt.passes.xegpu.units import Refusal, Unit, blaming, frees_shared_buffer, is_private, is_shared_buffer, shape_of
from pyopt.rewrite import Report, Rewriter

Lowered = Sequence[Fragment | Value]
"""For each result of an op: a fragment under any spread if it is a vector, and else a value."""

rules: RuleTable[Lowering, Lowered] = RuleTable()
"""The rule for an op on vectors or descriptors. A rule asks for its operands under the spreads that it needs."""
recipes: RuleTable[tuple[Lowering, Spread], Value] = RuleTable()
"""For a value that `is_recomputable`, how to make its fragment under any spread."""

_REPEATABLE = (
    memref.AllocaOp,
    memref.StoreOp,
    affine.StoreOp,
    gpu.BarrierOp,
    xegpu.FenceOp,
    cf.AssertOp,
    xegpu.StoreScatterOp,
    xegpu.StoreMatrixOp,
)
"""These leave the same state behind whether one lane runs them, or all lanes in lockstep."""


def has_vectors(op: Operation) -> bool:
    arguments = (argument for region in op.regions for block in region.blocks for argument in block.arguments)
    return any(map(shape_of, (*op.operands, *op.results, *arguments)))


def check_known(op: Operation) -> None:
    if not isinstance(op, Op) or op.is_isolated:
        raise Decline("unsupported op: what it does in each lane is not known")
    if any(isinstance(value.type, VectorType) and value.type.scalable for value in (*op.operands, *op.results)):
        raise Decline("unsupported op: a scalable vector has no fixed share for each lane")


def check_supported(op: Operation) -> None:
    check_known(op)
    assert isinstance(op, Op)
    check_private_buffers(op)
    if has_vectors(op):
        if not (rules.find(op) or recipes.find(op) or (op.is_terminator and not op.successors)):
            raise Decline("unsupported op: there is no rule to distribute its vectors")
    elif has_side_effect(op) and not (rules.find(op) or isinstance(op, _REPEATABLE) or is_shared_buffer(op)):
        raise Decline("unsupported op: it has a side effect, which every lane would repeat")


def has_side_effect(op: Op) -> bool:
    return op.own_effects() not in (Effect.NONE, Effect.READ)


def check_private_buffers(op: Operation) -> None:
    """Each lane gets a buffer of its own, and only scalar accesses keep those alike."""
    if not isinstance(op, memref.LoadOp | memref.StoreOp):
        for operand in filter(is_private, op.operands):
            raise Decline(f"unsupported op: each lane would have its own copy of the {operand.type} that it uses")


def layouts_of(unit: Unit) -> Layouts:
    try:
        return infer_layouts(Layouts(unit))
    except Refusal as refusal:
        culprit = refusal.op
        # An op before the one with the faulty layout may fail too, and the first is the one to report.
        for op in takewhile(lambda op: op is not culprit, unit.ops()):
            with blaming(op):
                check_supported(op)
        raise


class Lowering:
    rules, recipes = rules, recipes
    scalar_ops: tuple[type[Operation], ...] = (gpu.ThreadIdOp, gpu.GlobalIdOp)
    """Those whose rule applies even without vectors."""

    def __init__(self, layouts: Layouts, builder: LaneBuilder, from_outside: Callable[[Value], Value]) -> None:
        """`from_outside` gives what every lane is to use for a value that the unit does not define."""
        self.layouts, self.unit, self.builder = layouts, layouts.unit, builder
        self.spread = layouts.spread
        self.surfaces = Surfaces(builder, self.value)
        chip = self.unit.chip
        self.chooser = BlockChooser(chip) if chip and chip.lanes == builder.lanes else None
        self._missing: set[str] = set()
        """What XeVM cannot lower is named once."""
        self._from_outside = from_outside
        self._values: dict[Value, Value] = {}
        self._converted: dict[tuple[Value, Spread, Block], Value] = {}
        self._blocks: dict[Block, Block] = {}
        self._cuts: dict[Family, Cut | None] = {}
        self._apart: dict[Family, bool] = {}
        self._notes: dict[tuple[Operation, str], bool] = {}

    def remark(self, op: Operation, message: str) -> None:
        self._notes[op, message] = False

    def warn(self, op: Operation, message: str) -> None:
        self._notes[op, message] = True

    def tell(self, report: Report) -> None:
        """Remarks and warnings wait until it is sure that the unit is not refused."""
        for (op, message), is_warning in self._notes.items():
            (report.warning if is_warning else report.remark)(op, message)

    def takes_apart(self, descriptor: Value) -> bool:
        """Whether it becomes a record. Otherwise it stays a descriptor, and all its accesses share one cut."""
        family = self.layouts.families.get(descriptor)
        if family is not None and family not in self._apart:
            holders = list(map(holder_of, family.accesses))
            needs_gathers = bool(holders) and all(map(self.layouts.is_given, holders)) and not self._divides(family)
            self._apart[family] = family.is_traceable and (self.unit.chip is not None or needs_gathers)
        return family is not None and self._apart[family]

    def _divides(self, family: Family) -> bool:
        return family.type.element_count % self.builder.lanes == 0

    def cut(self, descriptor: Value) -> Cut | None:
        """None if nothing is, or can be, loaded or stored through the descriptor."""
        family = self.layouts.families.get(descriptor)
        if family is not None and family not in self._cuts:
            try:
                self._cuts[family] = self._choose_cut(family)
            except Decline:
                self._cuts[family] = None
        return None if family is None else self._cuts[family]

    def required_cut(self, descriptor: Value) -> Cut:
        """For a load or store, which gets the blame if there is none."""
        cut = self.cut(descriptor) or self._choose_cut(self.layouts.families[descriptor])
        assert cut is not None
        return cut

    def _choose_cut(self, family: Family) -> Cut | None:
        return choose_cut(family, self.layouts.get(family), self.builder.lanes)

    def lane_type(self, value: Value) -> Type:
        if isinstance(value.type, xegpu.TensorDescType):
            if self.takes_apart(value):
                return self.surfaces.record_type(self.layouts.families[value])
            cut = self.cut(value)
            return without_layout(value.type) if cut is None else cut.piece
        if isinstance(value.type, VectorType):
            return value.type.with_shape(self.spread(value).fragment_shape)
        return value.type

    def bind(self, old: Value, new: Value) -> None:
        """From here on `new` stands for `old`; for a vector, it is the fragment under the vector's own spread."""
        self._values[old] = new

    def value(self, old: Value) -> Value:
        if old not in self._values:
            self._values[old] = self._from_outside(old)
        return self._values[old]

    def sizes(self, sizes: Sequence[Size]) -> list[Size]:
        return [size if isinstance(size, int) else self.value(size) for size in sizes]

    def fragment(self, old: Value) -> Fragment:
        """A vector as it lies."""
        return Fragment(self.value(old), self.spread(old))

    def under(self, old: Value, spread: Spread) -> Value:
        """A vector's fragment under `spread`. A scalar is the same under any."""
        if not shape_of(old) or self.spread(old) == spread:
            return self.value(old)
        key = old, spread, self.builder.block
        if key not in self._converted:
            if old.producer is not None and is_recomputable(old) and (recipe := self.recipes.find(old.producer)):
                self._converted[key] = recipe(old.producer, (self, spread))
            else:
                self._converted[key] = self.convert(self.fragment(old), spread)
        return self._converted[key]

    def convert(self, source: Fragment, target: Spread) -> Value:
        return source.value if source.spread == target else self.move(source, target, shifted([0] * len(target.shape)))

    def move(self, source: Fragment, target: Spread, origin: Origin, rest: Value | None = None) -> Value:
        return move(self.builder, source, target, origin, rest)

    def whole(self, old: Value) -> Value:
        return self.under(old, Spread.replicated(shape_of(old)))

    def like(self, op: OpT, operands: Sequence[Value], types: Sequence[Type], regions: Sequence[Region] = ()) -> OpT:
        """A copy of `op` that has no layouts, and is in no block yet."""
        new = op.like(operands, types, regions)
        new.properties, new.attributes = _without_layouts(op.properties), _without_layouts(op.attributes)
        return new

    def copy(self, op: Operation, operands: Sequence[Value] | None = None) -> Sequence[Value]:
        """The same op on lane-level types, with its regions lowered. Without `operands`, it takes vectors whole."""
        operands = list(map(self.whole, op.operands)) if operands is None else operands
        new = self.like(op, operands, list(map(self.lane_type, op.results)), list(map(self.region, op.regions)))
        new.successors = tuple(self._blocks[block] for block in op.successors)
        return self.builder.insert(new).results

    def on_whole_vectors(self, op: Operation) -> Lowered:
        """Let every lane do all the work of an op that has no regions."""
        new = self.builder.insert(self.like(op, list(map(self.whole, op.operands)), ir.types_of(op.results)))
        return [Fragment(result, Spread.replicated(shape_of(result))) for result in new.results]

    def region(self, region: Region) -> Region:
        for block in region.blocks:
            twin = self._blocks[block] = Block()
            for argument in block.arguments:
                self.bind(argument, twin.add_argument(self.lane_type(argument), argument.location))
        order = reverse_postorder(region) if region.blocks else []
        if len(order) < len(region.blocks):
            raise Decline("unsupported op: it has a block that nothing branches to")
        for block in order:
            with self.builder.at_end(self._blocks[block]):
                self.lower(block.ops)
        return Region(self._blocks[block] for block in region.blocks)

    def replace_body(self, function: gpu.GPUFuncOp, body: Region, rewriter: Rewriter) -> None:
        self.builder.drop_unused_glue()
        self.tell(rewriter.report)
        rewriter.set_at_start(body.blocks[0])
        for op in self.builder.prologue.ops:
            rewriter.move(op)
        signature = function.signature
        inputs, results = (tuple(map(without_layout, types)) for types in (signature.inputs, signature.results))
        rewriter.update(function, function_type=ir.FunctionType(inputs, results))
        rewriter.replace_region(function.region, body)

    def lower(self, ops: Sequence[Operation]) -> None:
        for op in filterfalse(frees_shared_buffer, ops):
            outer, self.builder.location = self.builder.location, op.location
            with blaming(op):
                self.check(op)
                for result, new in zip(op.results, self._lower(op), strict=True):
                    value = self.convert(new, self.spread(result)) if isinstance(new, Fragment) else new
                    self.bind(result, value)
            self.builder.location = outer

    def check(self, op: Operation) -> None:
        check_supported(op)
        for name in self.unit.chip.missing_for(op) if self.unit.chip else ():
            if name not in self._missing:
                self._missing.add(name)
                self.warn(op, f"XeVM cannot lower '{name}'")

    def _lower(self, op: Operation) -> Lowered:
        if op.results and shape_of(op.results[0]) and (recipe := self.recipes.find(op)):
            return [recipe(op, (self, self.spread(op.results[0])))]
        rule = self.rules.find(op)
        has_descriptors = any(value in self.layouts.families for value in (*op.operands, *op.results))
        applies = has_vectors(op) or has_descriptors or isinstance(op, self.scalar_ops)
        return rule(op, self) if rule and applies else self.copy(op)


def without_layout(type: Type) -> Type:
    return type.replaced(layout=None) if isinstance(type, xegpu.TensorDescType) else type


def _without_layouts(entries: ir.DictionaryAttr) -> ir.DictionaryAttr:
    stale = [name for name, value in entries.items if isinstance(value, DistributeLayout)]
    return entries.updated(dict.fromkeys(stale)) if stale else entries
