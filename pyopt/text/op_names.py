"""Finds what the name of an op means, and starts to read the op accordingly."""

from __future__ import annotations

from pyopt.decl import Draft, Op
from pyopt.loader import Catalog, dialect_of
from pyopt.text.context import Context, Nested, Reading
from pyopt.text.lexer import TextError, read_string
from pyopt.text.respelling import Spelling, respellings
from pyopt.text.structure import OpInProgress
from pyopt.text.suggestions import close_matches, suggestion


def custom_op(context: Context, written: str, start: int) -> Reading:
    scope = context.structure.scopes.current
    key = scope.default_dialect, written
    spelling = context.todays_spellings.get(key) or _todays_spelling(context.catalog, *key, start)
    if spelling is not None:
        context.todays_spellings[key] = spelling
        return attempt(context, OpInProgress(start, written), spelling)
    # In the region of an opaque op, a name with no dialect is of that op's dialect.
    others = context.other_spellings(written) if "." in written or not scope.foreign_dialect else ()
    if not others:
        return _opaque_op(context, written, start)
    return attempt(context, OpInProgress(start, written, others_tried=1), others[0])


def _todays_spelling(catalog: Catalog, default_dialect: str, written: str, start: int) -> Spelling | None:
    kind = catalog.find(written if "." in written else f"{default_dialect}.{written}", Op)
    if kind is not None and kind.syntax is None:
        raise TextError(f"'{written}' has no custom form; write it in generic form, with quotes", start)
    return None if kind is None else Spelling(kind, kind)


def attempt(context: Context, op: OpInProgress, spelling: Spelling) -> Nested:
    """Read what follows the op's name in this spelling."""
    form, structure = spelling.form, context.structure
    op.spelling, op.draft = spelling, Draft(form.definition)
    structure.open_ops.append(op)
    automaton = context.op_automata.get(form) or context.add_op_automaton(form)
    return Nested(automaton, op.start + len(op.written), structure.custom_form)


class _Nothing(Op):
    syntax = ""


def keep_as_text(context: Context, op: OpInProgress) -> Nested:
    """Read an op again as an opaque one, after a parse that takes no text."""

    def read(value: object, end: int) -> object:
        reading = _opaque_op(context, op.written, op.start)
        return reading if reading is None or isinstance(reading, Nested) else reading[0]

    automaton = context.op_automata.get(_Nothing) or context.add_op_automaton(_Nothing)
    return Nested(automaton, op.start + len(op.written), read)


def _opaque_op(context: Context, written: str, start: int) -> Reading:
    from pyopt.text.opaque import OpaqueReader

    if advice := respellings().REMOVED.get(written):
        raise TextError(f"custom op '{written}' is unknown: MLIR has removed it; {advice}", start)
    scope, catalog = context.structure.scopes.current, context.catalog
    name = written if "." in written else f"{scope.foreign_dialect or scope.default_dialect}.{written}"
    may_exist = not name.startswith(".") and not catalog.knows_whole_dialect(dialect_of(name))
    if may_exist and context.allow_unregistered:
        return OpaqueReader(context, name, written, start).read()
    hint = suggestion(name, catalog.declarations_of(dialect_of(name)), cutoff=0.9)
    advice = "; pass --allow-unregistered-dialect to keep it" if may_exist else ""
    raise TextError(f"custom op '{written}' is unknown{hint or _dialect_hint(catalog, name) + advice}", start)


def _dialect_hint(catalog: Catalog, name: str) -> str:
    """For an op that exists in a dialect with nearly that name."""
    written, _, rest = name.partition(".")
    close = (f"{dialect}.{rest}" for dialect in close_matches(written, catalog.dialects(), cutoff=0.8))
    return next((f" (did you mean '{meant}'?)" for meant in close if catalog.find(meant, Op)), "")


def generic_op(context: Context, start: int) -> Nested:
    name, _ = read_string(context.text, start)
    catalog = context.catalog
    kind = catalog.find(name, Op)
    if kind is None and ("." in name or not context.allow_unregistered):
        kind = catalog.find(respellings().renamed_op(name), Op)
    if kind is None:
        dialect = dialect_of(name)
        if not name or catalog.knows_whole_dialect(dialect):
            raise TextError(f"unregistered operation '{name}': the dialect '{dialect}' has no such op", start)
        if not context.allow_unregistered:
            raise TextError(f"operation '{name}' is unknown; pass --allow-unregistered-dialect to keep it", start)
    op = OpInProgress(start, name)
    if kind is not None and name not in context.left_unregistered:
        context.generic_names.add(name)
        op.spelling, op.draft = Spelling(kind, kind), Draft(kind.definition)
    context.structure.open_ops.append(op)
    return Nested(context.core["generic"], start)
