"""The syntax of the newer MLIR that iree-opt is built on, which names properties that MLIR 22 keeps in `{...}`.

Neither version reads the other's spelling, so these ops print as they were read.
"""

from __future__ import annotations

from functools import partial

from pyopt.decl import Draft
from pyopt.decl.definition import SEGMENT_SIZES
from pyopt.dialects.respellings.forms import Form
from pyopt.ir import DictionaryAttr

_ALIGNMENT = "(`alignment` `=` $alignment^)?"
_NONTEMPORAL = "(`nontemporal` `=` $nontemporal^)?"
_CALL_ALIGNMENT = "(`alignment` `(` $alignment^ `)`)?"
_CALL_NONTEMPORAL = "(`nontemporal` `(` $nontemporal^ `)`)?"

_CLAUSES = {
    "bufferization.alloc_tensor": ["prop-dict"],
    "func.call": ["custom<KeyedProperties>($arg_attrs, $res_attrs, $no_inline)"],
    "func.call_indirect": ["oilist(`arg_attrs` `=` $arg_attrs | `res_attrs` `=` $res_attrs)"],
    "math.isfinite math.isinf math.isnan math.isnormal": ["(`fastmath` `` $fastmath^)?"],
    "memref.alloc memref.alloca memref.global": [_ALIGNMENT],
    "memref.load memref.store": [f"{_CALL_ALIGNMENT} {_CALL_NONTEMPORAL}", f"{_CALL_NONTEMPORAL} {_CALL_ALIGNMENT}"],
    "tm_tensor.scatter": ["` ` `<` `dimension_map` `=` $dimension_map `>`"],
    "vector.load vector.store": [f"{_ALIGNMENT} {_NONTEMPORAL}", f"{_NONTEMPORAL} {_ALIGNMENT}"],
    "vector.gather vector.scatter vector.maskedload vector.maskedstore": [_ALIGNMENT],
    "vector.extract_strided_slice": ["`offsets` `=` $offsets `,` `sizes` `=` $sizes `,` `strides` `=` $strides"],
    "vector.insert_strided_slice": ["`offsets` `=` $offsets `,` `strides` `=` $strides"],
    "vector.scan": ["`reduction_dim` `=` $reduction_dim `,` `inclusive` `=` $inclusive"],
}
"""What may stand before the attribute dictionary."""


def _before_attributes(clause: str, syntax: str) -> str:
    return syntax.replace("attr-dict", f"{clause} attr-dict")


NEWER_FORMS = {
    name: [Form(name, partial(_before_attributes, clause), is_printed=True) for clause in clauses]
    for names, clauses in _CLAUSES.items()
    for name in names.split()
}

_DEFAULTS = ("#arith.fastmath<none>", "#gpu.barrier_scope<workgroup>")


def drop_newer_defaults(draft: Draft, properties: DictionaryAttr) -> None:
    """A property that an op has gained since MLIR 22 is kept as an attribute, unless it says nothing."""
    idle = [name for name, value in properties.items if str(value) in _DEFAULTS]
    if SEGMENT_SIZES in properties or draft.definition.kind.name == "linalg.unpack":  # whose parser misplaces them
        idle.append(SEGMENT_SIZES)
    draft.attributes = draft.attributes.updated(dict.fromkeys(idle))
