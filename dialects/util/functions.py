"""Functions and calls. A result may be *tied* to an argument, whose storage it then reuses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

from pyopt import ir
from pyopt.decl import AnyRegion, ArrayOf, Directive, Draft, Op, Property, Use, Writer, field
from pyopt.decl.codecs import Integer
from pyopt.decl.directives import FunctionSignature, attached_dictionaries
from pyopt.diagnostics import Invalid
from pyopt.dialects.func.base import Call, Function, Return
from pyopt.ir import NO_ATTRIBUTES, Attribute, FunctionType, Type, types_of

Ties = Annotated[tuple[int, ...], ArrayOf(Integer(ir.index))]
"""For each result, the position of the argument that it is tied to, or -1."""

TIED_RESULT = '(TYPE | (VALUE ["as" TYPE]))'
_ParsedResult = Type | tuple[Use, Type | None]


def resolve_ties(
    results: Sequence[_ParsedResult], arguments: Sequence[Use | None], types: Sequence[Type]
) -> tuple[list[Type], tuple[int, ...] | None]:
    names = [use and use.name for use in arguments][: len(types)]
    resolved, ties = [], []
    for result in results:
        if isinstance(result, Type):
            ties.append(-1)
            resolved.append(result)
        elif result[0].name in names:
            ties.append(names.index(result[0].name))
            resolved.append(result[1] or types[ties[-1]])
        else:
            raise Invalid(f"ties a result to '{result[0].name}', which is not one of its arguments")
    return resolved, tuple(ties) if max(ties, default=-1) >= 0 else None


def check_ties(ties: Sequence[int] | None, arguments: int, results: int) -> None:
    if ties and len(ties) != results:
        raise Invalid(f"has {len(ties)} tied operands, but {results} results")
    for tie in ties or ():
        if not -1 <= tie < arguments:
            raise Invalid(f"ties a result to argument {tie}, but has {arguments} arguments")


def result_texts(signature: FunctionType, ties: Sequence[int] | None, names: Sequence[str], out: Writer) -> list[str]:
    return [
        out.show(type) if tie < 0 else names[tie] + ("" if type is signature.inputs[tie] else f" as {out.show(type)}")
        for type, tie in zip(signature.results, ties or [-1] * len(signature.results), strict=True)
    ]


class TiedSignature(FunctionSignature):
    grammar = (
        '"(" commas{([VALUE ":"] TYPE [DICTIONARY] [LOCATION])} ")"'
        f' ["->" (("(") commas{{({TIED_RESULT} [DICTIONARY])}} ")" | some{{({TIED_RESULT})}})]'
    )

    def parse(self, draft: Draft, parsed: Any) -> None:
        arguments, results = parsed
        results = results[1] if isinstance(results, tuple) else [(result, None) for result in results or ()]
        types, ties = resolve_ties(
            [result for result, _ in results], [each[0] for each in arguments], [each[1] for each in arguments]
        )
        super().parse(draft, (arguments, [(type, result[1]) for type, result in zip(types, results, strict=True)]))
        draft.set(tied_operands=ties)

    def print(self, op: Any, out: Writer) -> None:
        signature = op.signature
        attached = attached_dictionaries(op, "arg_attrs", len(signature.inputs))
        if op.entry is None:
            names = [f"%arg{position}" for position in range(len(signature.inputs))]
            texts = [f"{name}: {out.show(type)}" for name, type in zip(names, signature.inputs, strict=True)]
            arguments = self._attach(texts, attached, out)
        else:
            names = list(map(out.name, op.entry.arguments))
            arguments = ", ".join(map(out.argument, op.entry.arguments, attached))
        out.write(f"({arguments})")
        if signature.results:
            attached = attached_dictionaries(op, "res_attrs", len(signature.results))
            text = self._attach(result_texts(signature, op.tied_operands, names, out), attached, out)
            is_bare = attached == [NO_ATTRIBUTES] and not text.startswith("(")
            out.write(f" -> {text}" if is_bare else f" -> ({text})")

    @staticmethod
    def _attach(texts: Sequence[str], attached: Sequence[ir.DictionaryAttr], out: Writer) -> str:
        pairs = zip(texts, attached, strict=True)
        return ", ".join(f"{text} {out.show(extra)}" if extra.items else text for text, extra in pairs)


class FuncOp(Function, name="util.func"):
    """Define a function, or declare one that has no body."""

    tied_operands: Property[Ties | None] = field(default=None)
    inlining_policy: Property[Attribute | None] = field(default=None)
    syntax = (
        "custom<Visibility>($sym_visibility) $sym_name"
        " custom<TiedSignature>($function_type, $arg_attrs, $res_attrs, $tied_operands)"
        " attr-dict-with-keyword ($body^)?"
    )

    def verify(self) -> None:
        super().verify()
        check_ties(self.tied_operands, len(self.signature.inputs), len(self.signature.results))


class InitializerOp(Op, name="util.initializer"):
    """Run once when the module is loaded, to give globals their values."""

    function_type: Property[FunctionType] = field(default=FunctionType((), ()))
    body: AnyRegion
    syntax = "attr-dict-with-keyword $body"
    is_isolated = True


class ReturnOp(Return, name="util.return"):
    """End the function with these results."""

    parents = ("util.func", "util.initializer")

    def verify(self) -> None:
        if not isinstance(self.parent_op, InitializerOp):
            super().verify()
        elif self.values:
            raise Invalid(f"has {len(self.values)} operands, but an initializer returns nothing")


class TiedCallType(Directive):
    grammar = f'":" "(" commas{{TYPE}} ")" "->" ("(" commas{{{TIED_RESULT}}} ")" | {TIED_RESULT})'

    def parse(self, draft: Draft, parsed: Any) -> None:
        inputs, results = parsed
        results = results if isinstance(results, list) else [results]
        types, ties = resolve_ties(results, draft.operands.get("arguments", ()), inputs)
        draft.set_types(arguments=inputs)
        draft.set(outputs=types, tied_operands=ties)

    def print(self, op: CallOp, out: Writer) -> None:
        signature = FunctionType(types_of(op.operands), types_of(op.results))
        texts = result_texts(signature, op.tied_operands, list(map(out.name, op.operands)), out)
        is_bare = len(texts) == 1 and not texts[0].startswith("(")
        out.write(f" : ({out.types(op.operands)}) -> " + (texts[0] if is_bare else f"({', '.join(texts)})"))


class CallOp(Call, name="util.call"):
    """Call a function by its name."""

    tied_operands: Property[Ties | None] = field(default=None)
    syntax = (
        "$callee `(` $arguments `)` custom<KeyedProperties>($arg_attrs, $res_attrs) attr-dict"
        " custom<TiedCallType>($tied_operands)"
    )

    def verify(self) -> None:
        check_ties(self.tied_operands, len(self.operands), len(self.results))
