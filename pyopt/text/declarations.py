"""Does at once what is otherwise done on first use, so that a plugin's mistakes show when it is loaded."""

from __future__ import annotations

from lark.exceptions import LarkError

from pyopt.decl import DialectAttribute, Op
from pyopt.decl.syntax import syntax_of
from pyopt.diagnostics import DeclarationError
from pyopt.text.grammars import ATTRIBUTE_STARTS, attribute_grammar_text
from pyopt.text.table_cache import load_table


def check_declaration(kind: type) -> None:
    """Raise `DeclarationError` if the class cannot work as an op, an attribute, a type or a pass."""
    member = ""
    try:
        if issubclass(kind, Op | DialectAttribute) and "." not in kind.declared_as.strip("."):
            raise DeclarationError(f"the name '{kind.declared_as}' needs a dialect in front, as in 'demo.scale'")
        if issubclass(kind, Op):
            _ = kind.definition
            if kind.syntax is not None:
                member = "syntax"
                load_table(syntax_of(kind).grammar, ("start",))
        elif issubclass(kind, DialectAttribute):
            member = "grammar"
            load_table(attribute_grammar_text(kind), ATTRIBUTE_STARTS)
        else:
            getattr(kind, "check_declaration", lambda: None)()
    except DeclarationError:
        raise
    except LarkError as fault:
        reason = str(fault).strip().splitlines()[0]
        raise DeclarationError(f"the syntax is ambiguous or malformed: {reason}", member) from fault
    except Exception as fault:
        raise DeclarationError(f"{type(fault).__name__}: {fault}", member) from fault
