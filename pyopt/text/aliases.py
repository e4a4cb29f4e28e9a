"""The text of attributes within one printed file: aliases at its top, resources at its end."""

from __future__ import annotations

from pyopt import ir
from pyopt.ir import Attribute, Formatter
from pyopt.ir.base import bare_or_quoted
from pyopt.ir.dense import Resource


class FileFormatter(Formatter):
    def __init__(self, *, use_aliases: bool, elide_larger_than: int | None) -> None:
        super().__init__()
        self.use_aliases = use_aliases
        self.elide_larger_than = elide_larger_than
        self.definitions: dict[str, list[str]] = {}
        self.resources: dict[Resource, None] = {}

    def spell(self, attribute: Attribute) -> str:
        if isinstance(attribute, (ir.DenseElementsAttr, ir.DenseResourceAttr)):
            if self._is_elided(attribute):
                return f"dense_resource<__elided__> : {self(attribute.type)}"
            if isinstance(attribute, ir.DenseResourceAttr) and attribute.resource.data is not None:
                self.resources[attribute.resource] = None
        text = attribute.format(self)
        if not (self.use_aliases and attribute.alias_prefix):
            return text
        siblings = self.definitions.setdefault(attribute.alias_prefix, [])
        alias = f"#{attribute.alias_prefix}{len(siblings) or ''}"
        siblings.append(f"{alias} = {text}\n")
        return alias

    def _is_elided(self, constant: ir.DenseElementsAttr | ir.DenseResourceAttr) -> bool:
        if self.elide_larger_than is None or (isinstance(constant, ir.DenseElementsAttr) and constant.is_splat):
            return False
        return (constant.type.element_count or 0) > self.elide_larger_than

    def header(self) -> list[str]:
        return [line for prefix in sorted(self.definitions) for line in self.definitions[prefix]]

    def footer(self) -> list[str]:
        if not self.resources:
            return []
        pieces = ["\n{-#\n  dialect_resources: {\n    builtin: {\n"]
        for resource in self.resources:
            alignment = resource.alignment.to_bytes(4, "little").hex().upper()
            data = (resource.data or b"").hex().upper()
            pieces += [f'      {bare_or_quoted(resource.name)}: "0x{alignment}', data, '",\n']
        return [*pieces[:-1], '"\n    }\n  }\n#-}\n']
