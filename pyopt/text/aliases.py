"""The text of attributes within one printed file: aliases at its top, resources at its end."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from pyopt import ir
from pyopt.ir import Attribute, Formatter
from pyopt.ir.base import bare_or_quoted
from pyopt.ir.dense import MOST_ELEMENTS_IN_DECIMAL, Resource, format_elements
from pyopt.ir.opaque import OpaqueAttrWithResources


class Aliases:
    """MLIR orders and numbers aliases by depth, then prefix, then first use.

    Names are handed out by first use, which is nearly always right. If not, `settle` says to print again.
    """

    def __init__(self) -> None:
        self.names: dict[Attribute, str] = {}
        self.definitions: dict[Attribute, str] = {}
        self.needed_early: set[Attribute] = set()
        """The others serve only as the locations of ops, and are defined after the module."""
        self._counts: Counter[str] = Counter()

    def name(self, attribute: Attribute) -> str:
        if attribute not in self.names:
            prefix = attribute.alias_prefix
            self.names[attribute] = f"#{prefix}{self._counts[prefix] or ''}"
            self._counts[prefix] += 1
        return self.names[attribute]

    def settle(self) -> bool:
        """Put the aliases in their final order, and say whether each has kept its name."""
        provisional, depth = self.names, _Depths().of
        self.names, self._counts = {}, Counter()
        for attribute in sorted(provisional, key=lambda attribute: (depth(attribute), attribute.alias_prefix)):
            self.name(attribute)
        return self.names == provisional

    def lines(self, *, early: bool) -> list[str]:
        chosen = (attribute for attribute in self.names if (attribute in self.needed_early) == early)
        return [f"{self.names[attribute]} = {self.definitions[attribute]}\n" for attribute in chosen]


class _Depths(Formatter):
    """An alias has depth 1, and each attribute or type around one adds 1."""

    def __init__(self) -> None:
        super().__init__()
        self._depths: dict[Attribute, int] = {}
        self._deepest_inside = 0

    def __call__(self, attribute: Attribute) -> str:
        self._deepest_inside = max(self._deepest_inside, self.of(attribute))
        return ""

    def of(self, attribute: Attribute) -> int:
        if attribute not in self._depths:
            outer, self._deepest_inside = self._deepest_inside, 0
            attribute.format(self)
            inside, self._deepest_inside = self._deepest_inside, outer
            self._depths[attribute] = inside + 1 if inside or attribute.alias_prefix else 0
        return self._depths[attribute]


class FileFormatter(Formatter):
    def __init__(
        self,
        aliases: Aliases | None,
        elide_larger_than: int | None,
        hex_larger_than: int = MOST_ELEMENTS_IN_DECIMAL,
        *,
        is_early: bool = True,
    ) -> None:
        super().__init__()
        self.aliases = aliases
        self.elide_larger_than = elide_larger_than
        self.hex_larger_than = hex_larger_than
        self.is_early = is_early
        self.resources: dict[Resource, None] = {}

    def spell(self, attribute: Attribute) -> str:
        if isinstance(attribute, ir.DenseElementsAttr):
            if self._is_elided(attribute):
                return f"dense_resource<__elided__> : {self(attribute.type)}"
            return format_elements(attribute, self, self.hex_larger_than)
        if isinstance(attribute, ir.DenseResourceAttr):
            if attribute.resource.data is not None:
                self.resources[attribute.resource] = None
        elif isinstance(attribute, OpaqueAttrWithResources):
            self.resources.update({resource: None for resource in attribute.resources if resource.data is not None})
        text = attribute.format(self)
        if self.aliases is None or not attribute.alias_prefix:
            return text
        self.aliases.definitions[attribute] = text
        if self.is_early:
            self.aliases.needed_early.add(attribute)
        return self.aliases.name(attribute)

    def _is_elided(self, constant: ir.DenseElementsAttr) -> bool:
        if self.elide_larger_than is None or constant.is_splat:
            return False
        return (constant.type.element_count or 0) > self.elide_larger_than


def resource_section(used: Iterable[Resource], longest: int | None) -> list[str]:
    """The length of a blob is that of its string, with the quotes and the alignment."""
    resources = [each for each in used if longest is None or len('"0x"') + 2 * (4 + len(each.data or b"")) <= longest]
    if not resources:
        return []
    pieces = ["\n{-#\n  dialect_resources: {\n    builtin: {\n"]
    for resource in resources:
        alignment = resource.alignment.to_bytes(4, "little").hex().upper()
        data = (resource.data or b"").hex().upper()
        pieces += [f'      {bare_or_quoted(resource.name)}: "0x{alignment}', data, '",\n']
    return [*pieces[:-1], '"\n    }\n  }\n#-}\n']
