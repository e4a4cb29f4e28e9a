"""How the tiles of a matrix product are stored for AMD's MFMA instructions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from pyopt import ir
from pyopt.decl import EnumAttr, StructAttr
from pyopt.diagnostics import Invalid
from pyopt.dialects.iree_codegen.ops import Axes, TileKind, TileSemantics
from pyopt.ir import Formatter, Type


class Intrinsic(NamedTuple):
    element_types: tuple[Type, Type, Type]
    elements_along_k: int
    """How many elements along K one thread holds."""
    default_intrinsics_k: int


_E4M3, _E5M2 = ir.FloatType("f8E4M3FNUZ"), ir.FloatType("f8E5M2FNUZ")

INTRINSICS = {
    "MFMA_F32_16x16x4_F32": Intrinsic((ir.f32, ir.f32, ir.f32), 1, 4),
    "MFMA_F32_16x16x16_F16": Intrinsic((ir.f16, ir.f16, ir.f32), 4, 2),
    "MFMA_F32_16x16x16_BF16": Intrinsic((ir.bf16, ir.bf16, ir.f32), 4, 2),
    "MFMA_F32_16x16x32_F8E4M3FNUZ": Intrinsic((_E4M3, _E4M3, ir.f32), 8, 2),
    "MFMA_F32_16x16x32_F8E5M2FNUZ": Intrinsic((_E5M2, _E5M2, ir.f32), 8, 2),
    "MFMA_F32_16x16x32_F8E4M3FNUZ_F8E5M2FNUZ": Intrinsic((_E4M3, _E5M2, ir.f32), 8, 2),
    "MFMA_F32_16x16x32_F8E5M2FNUZ_F8E4M3FNUZ": Intrinsic((_E5M2, _E4M3, ir.f32), 8, 2),
    "MFMA_I32_16x16x32_I8": Intrinsic((ir.i8, ir.i8, ir.i32), 8, 2),
}

_COUNTS = ("intrinsics_m", "subgroups_m", "intrinsics_n", "subgroups_n", "intrinsics_k")
_INTERLEAVING = "operands_interleaving_intrinsics_k"

# For the LHS, the RHS and the accumulator: the axes as they are stored, and those of a tile's row and column
# numbers, most significant first. The older programs, with `multi_mma`, number rows and columns differently.
_STORED = ("sm im kt m16 ik ke", "sn in kt n16 ik ke", "sm sn im in mt n16 me")
_EXPANDED = (("sm im m16", "ik kt ke"), ("sn in n16", "ik kt ke"), ("sm im mt me", "sn in n16"))
_OLDER_EXPANDED = (("sm mt im me", "ik kt ke"), ("sn n16 in", "ik kt ke"), ("sm mt im me", "sn n16 in"))


class IteratorTypeAttr(EnumAttr, name="iree_gpu.iterator_type"):
    """The kind of a loop of `multi_mma`."""

    cases = "parallel reduction"


class MmaSemanticsAttr(StructAttr, TileSemantics, name="iree_gpu.mma_semantics"):
    """Whether the operands are one thread's share, and whether their tiles have lost their shape."""

    distributed: bool
    opaque: bool

    def check_supported(self) -> None:
        if self.distributed or self.opaque:
            raise Invalid(f"has the unsupported semantics '{'distributed' if self.distributed else 'opaque'} = true'")


class DataTiledMmaLayoutAttr(TileKind, name="iree_gpu.data_tiled_mma_layout"):
    """A tile made of several runs of one matrix instruction, on each of several subgroups."""

    intrinsic: str
    intrinsics_m: int = 1
    subgroups_m: int = 1
    intrinsics_n: int = 1
    subgroups_n: int = 1
    intrinsics_k: int = 1
    operands_interleaving_intrinsics_k: tuple[int, ...] = ()
    others: tuple[tuple[str, int | tuple[int, ...]], ...] = ()
    """Fields that have no meaning here. They are printed back."""
    grammar: ClassVar[str] = '"<" commas{(WORD "=" (WORD | INTEGER | "[" commas{INTEGER} "]"))} ">"'

    @classmethod
    def parse(cls, parsed: list[tuple[str, Any]]) -> Self:
        given: dict[str, Any] = {name: tuple(value) if isinstance(value, list) else value for name, value in parsed}
        if len(given) < len(parsed):
            raise Invalid(f"{cls.declared_as} has a parameter twice")
        if "intrinsic" not in given:
            raise Invalid(f"{cls.declared_as} needs the parameter 'intrinsic'")
        kinds = {"intrinsic": (str, "a name"), _INTERLEAVING: (tuple, "a list")} | dict.fromkeys(
            _COUNTS, (int, "a number")
        )
        known = {name: given.pop(name) for name in kinds if name in given}
        for name, value in known.items():
            if not isinstance(value, kinds[name][0]):
                raise Invalid(f"expected {kinds[name][1]} for '{name}', but got {value}")
        return cls(**known, others=tuple(given.items()))

    def format_body(self, show: Formatter) -> str:
        fields = [(name, getattr(self, name)) for name in ("intrinsic", *_COUNTS, _INTERLEAVING)]
        shown = [*((name, value) for name, value in fields if value not in (1, ())), *self.others]
        return (
            f"<{', '.join(f'{name} = {list(value) if isinstance(value, tuple) else value}' for name, value in shown)}>"
        )

    def check_supported(self) -> None:
        if self.intrinsic not in INTRINSICS:
            raise Invalid(f"has the unsupported intrinsic {self.intrinsic}; expected one of {', '.join(INTRINSICS)}")
        if self.others:
            raise Invalid(f"has the unsupported field '{self.others[0][0]}' in its kind")
        for name in _COUNTS:
            if getattr(self, name) < 1:
                raise Invalid(f"expected '{name}' to be at least 1, but got {getattr(self, name)}")
        if not set(self.operands_interleaving_intrinsics_k) <= {0, 1}:
            raise Invalid(f"expected only 0 and 1 in '{_INTERLEAVING}', but got {list(getattr(self, _INTERLEAVING))}")

    def element_types(self) -> Sequence[Type]:
        return INTRINSICS[self.intrinsic].element_types

    def stored_axes(self, operand: int, *, older: bool = False) -> Axes:
        names = _STORED[operand]
        if older:
            names = names.replace("m16", "mt me")
        elif operand < 2 and not self.interleaves(operand):
            names = names.replace(" ik", "").replace("kt", "ik kt")
        return self._axes(names)

    def expanded_axes(self, operand: int, *, older: bool = False) -> tuple[Axes, ...]:
        """What a tile's row number and its column number are split into, most significant first."""
        return tuple(map(self._axes, (_OLDER_EXPANDED if older else _EXPANDED)[operand]))

    def axis_sizes(self) -> Mapping[str, int]:
        counts = dict(zip(("im", "sm", "in", "sn", "ik"), (getattr(self, name) for name in _COUNTS), strict=True))
        return counts | {
            "mt": 4,
            "me": 4,
            "kt": 4,
            "m16": 16,
            "n16": 16,
            "ke": INTRINSICS[self.intrinsic].elements_along_k,
        }

    def interleaves(self, operand: int) -> bool:
        return operand in self.operands_interleaving_intrinsics_k

    def _axes(self, names: str) -> Axes:
        sizes = self.axis_sizes()
        return tuple((name, sizes[name]) for name in names.split() if sizes[name] > 1)
