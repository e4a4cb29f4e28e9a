"""Calls a function of a module from outside: NumPy arrays go in, and come out."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyopt import ir
from pyopt.decl import FunctionLike, SymbolTable, symbol_name, symbol_visibility
from pyopt.diagnostics import Error, error_at
from pyopt.interp import causes, dtypes
from pyopt.interp.array import Array, Data, Trap, Unsupported, format_sizes
from pyopt.interp.frame import Frame
from pyopt.interp.machine import Machine, Settings
from pyopt.interp.memory import MemRef
from pyopt.interp.noise import Noise
from pyopt.interp.routine import located
from pyopt.ir import Operation

_MOST_NAMES_LISTED = 20
_FENCE, _BUFFER = ir.OpaqueType("!hal.fence"), ir.OpaqueType("!hal.buffer")
_IMPORT = "hal.tensor.import"

HANDLE = object()
"""What a function gets for an argument that takes no input."""


def members(op: Operation, name: str = "") -> Iterator[tuple[str, Operation]]:
    """`op` and what it defines, at any depth, each with a name of its own such as `module::function`."""
    yield name, op
    if isinstance(op, FunctionLike):
        return
    unnamed = 0
    for inner in (inner for region in op.regions for block in region.blocks for inner in block.ops):
        own = symbol_name(inner)
        if own is None and inner.regions:
            own, unnamed = str(unnamed), unnamed + 1
        if own is not None:
            path = f"{name}::{own}" if name else own
            yield from members(inner, path) if isinstance(inner, SymbolTable) else [(path, inner)]


def has_body(op: Operation) -> bool:
    """The kernels of an executable do not count, since only a dispatch can start one."""
    is_defined = isinstance(op, FunctionLike) and op.entry is not None and symbol_name(op) is not None
    return is_defined and not any(outer.name == "flow.executable" for outer in op.ancestors())


def functions_of(root: Operation) -> dict[str, FunctionLike]:
    """Those that have a body."""
    found = members(root, root.symbol if isinstance(root, FunctionLike) else "")
    return {name: op for name, op in found if isinstance(op, FunctionLike) and has_body(op)}


def public_functions(root: Operation) -> dict[str, FunctionLike]:
    return {name: op for name, op in functions_of(root).items() if symbol_visibility(op) == "public"}


def find_entry(root: Operation, wanted: str | None) -> tuple[str, FunctionLike]:
    """The function of that name; with none, the only public function or kernel, or else `main`."""
    functions = functions_of(root)
    if wanted is None:
        public = public_functions(root)
        kernels = [name for name, op in public.items() if "gpu.kernel" in op.attributes or "kernel" in op.properties]
        mains = [name for name, op in functions.items() if op.symbol == "main"]
        choices = next((names for names in (list(public), mains, kernels, list(functions)) if len(names) == 1), [])
        problem = "there are several functions, so name one with --entry"
    else:
        path = wanted.removeprefix("@").replace("::@", "::")
        choices = [path] if path in functions else [name for name in functions if name.endswith(f"::{path}")]
        problem = f"there {'is more than one' if choices else 'is no'} function @{path} with a body"
    if len(choices) == 1:
        return choices[0], functions[choices[0]]
    if not functions:
        raise error_at(next(iter(root.walk()[1:]), root).location, "there is no function with a body to run")
    names = [f"@{name}" for name in choices or functions]
    listed = ", ".join(names[:_MOST_NAMES_LISTED]) + (", ..." if len(names) > _MOST_NAMES_LISTED else "")
    raise error_at(next(iter(functions.values())).location, f"{problem}; the choices are {listed}")


def scalar_of(type: ir.Type) -> ir.Type:
    """A memref may hold vectors."""
    return ir.element_type(ir.element_type(type))


def array_shape(type: ir.Type) -> ir.Shape | None:
    """The shape of the array that stands for a value of the type; None if it is unranked."""
    if isinstance(type, ir.UnrankedType):
        return None
    return type.shape + (array_shape(type.element) or ()) if isinstance(type, ir.ShapedType) else ()


def takes(type: ir.Type, number: float) -> bool:
    """Whether the number can be given for an argument of the type. One that cannot be run is refused later."""
    try:
        with np.errstate(all="ignore"):
            _as_argument(number, type)
    except Trap as fault:
        return isinstance(fault, Unsupported)
    return True


def fits(number: float, element: ir.Type) -> bool:
    """An integer type takes the numbers of both its signed and its unsigned reading."""
    if isinstance(element, ir.IntegerType | ir.IndexType):
        return isinstance(number, int) and -(1 << element.width) // 2 <= number < 1 << element.width
    return isinstance(number, float) or abs(number) <= sys.float_info.max


def _is_handle(value: ir.Value) -> bool:
    """Whether an argument brings no data, as do IREE's fences and the storage for a result."""
    if not isinstance(value.type, ir.OpaqueType):
        return False
    users = {user.name for user in value.users}
    return value.type is _FENCE or users == {"hal.tensor.alias"} or (value.type is _BUFFER and _IMPORT not in users)


def _parameters(function: FunctionLike) -> Sequence[ir.Value]:
    assert function.entry is not None
    return function.entry.arguments[: len(function.signature.inputs)]


def arguments_of(function: FunctionLike) -> list[ir.Value]:
    """Those that take an input. In the place of a buffer view, the tensor that it is imported as."""

    def imported(view: ir.Value) -> ir.Value:
        return next((user.results[0] for user in view.users if user.name == _IMPORT), view)

    arguments = (value for value in _parameters(function) if not _is_handle(value))
    return [imported(value) if isinstance(value.type, ir.OpaqueType) else value for value in arguments]


def as_arguments(function: FunctionLike, given: Sequence[object]) -> list[Array]:
    """Arrays and plain numbers, checked against the function's signature and cast to its types."""
    types = [value.type for value in arguments_of(function)]
    if len(given) != len(types):
        missing = f"; argument {len(given)}, of type '{types[len(given)]}', has none" if len(given) < len(types) else ""
        count = f"{len(types)} argument{'s' * (len(types) != 1)}"
        raise error_at(function.location, f"@{function.symbol} takes {count}, but got {len(given)} inputs{missing}")
    arrays = []
    for position, (value, type) in enumerate(zip(given, types, strict=True)):
        try:
            with np.errstate(all="ignore"):
                arrays.append(_as_argument(value, type))
        except Trap as fault:
            message = f"argument {position} of @{function.symbol} has type '{type}', but {fault}"
            raise error_at(function.location, message) from None
    return arrays


def _as_argument(value: object, type: ir.Type) -> Array:
    element, declared = scalar_of(type), array_shape(type)
    dtype = dtypes.dtype_of(element)
    try:
        data = np.asarray(value)
    except ValueError:
        raise Trap("its input is not an array") from None
    if declared is not None and not ir.shapes_compatible(data.shape, declared):
        raise Trap(f"its input {'has the shape' if data.shape else 'is'} {format_sizes(data.shape)}")
    kind = "f" if data.dtype.name.startswith(("float", "bfloat")) else data.dtype.kind
    if kind == "O" and all(isinstance(item, int) for item in data.flat):
        kind = "i"
    if isinstance(element, ir.IntegerType | ir.IndexType):
        if kind not in "biu":
            raise Trap(f"its input holds {data.dtype}, not integers")
        for number in map(int, (data.min(initial=0), data.max(initial=0))):
            if not fits(number, element):
                raise Trap(f"its input holds {number}, which does not fit")
    elif kind != ("c" if dtype.kind == "c" else "f") and not isinstance(value, int | float):
        raise Trap(f"its input holds {data.dtype}, not {'complex numbers' if dtype.kind == 'c' else 'floats'}")
    elif isinstance(value, int) and not fits(value, element):
        raise Trap("its input is too large a number")
    rounded = dtypes.cast(data, element)
    if isinstance(element, ir.FloatType | ir.ComplexType):
        _check_range(data.astype(np.complex128 if kind == "c" else np.float64), element)
    return Array(rounded)


def _check_range(data: Data, element: ir.FloatType | ir.ComplexType) -> None:
    """Rounding to a narrower type is expected. To turn a number into an infinity or NaN, or the reverse, is not."""
    part = element.element if isinstance(element, ir.ComplexType) else element
    assert isinstance(part, ir.FloatType)
    for numbers in (data.real, data.imag) if data.dtype.kind == "c" else (data,):
        rounded = dtypes.cast(numbers, part).astype(np.float64)
        saturates = np.abs(numbers) > dtypes.largest(part) * (1 + dtypes.epsilon(part) / 2)
        is_lost = np.where(
            np.isfinite(numbers), ~np.isfinite(rounded) | saturates, np.isnan(numbers) != np.isnan(rounded)
        )
        if (is_lost := is_lost | (np.isinf(numbers) & np.isfinite(rounded))).any():
            raise Trap(f"its input holds {numbers[is_lost].flat[0]:g}, which does not fit")


class Output(NamedTuple):
    """Something that the caller of a function can see afterwards."""

    type: ir.Type
    array: Array
    is_computed: bool = True
    """False for a memref that nothing has written."""


Outputs = dict[str, Output]
"""By names such as `result 0` and `argument 1`."""


def run(machine: Machine, function: FunctionLike, arrays: Sequence[Array], noise: Noise | None = None) -> Outputs:
    """The results and the memref arguments. `arrays` stay as they are. Raises `Error`."""
    parameters = _parameters(function)
    inputs = zip((value for value in parameters if not _is_handle(value)), arrays, strict=True)
    try:
        passed = {value: _pass_in(array, value.type, machine) for value, array in inputs}
        arguments = [passed.get(value, HANDLE) for value in parameters]
        results = zip(machine.run(function, arguments, noise), function.signature.results, strict=True)
        outputs = {f"result {position}": output_of(value, type) for position, (value, type) in enumerate(results)}
        for position, (value, argument) in enumerate(passed.items()):
            if isinstance(argument, MemRef) and not argument.buffer.is_freed:
                outputs[f"argument {position}"] = Output(value.type, argument.read(), argument.buffer.is_written)
    except (Trap, MemoryError) as fault:
        raise located(function, fault) from fault
    except Error as error:
        causes.note_cause(machine, error, lambda tracer: run(tracer, function, arrays))
        raise
    return outputs


def _pass_in(array: Array, type: ir.Type, machine: Machine) -> Array | MemRef:
    if isinstance(type, ir.UnrankedMemRefType):
        type = ir.MemRefType(array.shape, type.element)
    if not isinstance(type, ir.MemRefType):
        return array
    memref = Frame(machine).allocate(type, array.shape[: type.rank])
    memref.write(array)
    memref.buffer.is_written = False
    return memref


def output_of(value: object, type: ir.Type) -> Output:
    if isinstance(value, MemRef):
        return Output(type, value.read())
    if not isinstance(value, Array):
        raise Unsupported(f"a value of type '{type}' cannot be given out as an array")
    return Output(type, value.share())


def exported(array: Array) -> Data:
    """In a type that `.npy` has, with NaN or 0 for what is undefined."""
    data = array.data
    if data.dtype.kind not in "biucO" and data.dtype not in (np.float16, np.float32, np.float64):
        data = data.astype(np.float32)
    if array.undefined is not None:
        data = np.where(array.undefined, np.array(np.nan if data.dtype.kind in "fc" else 0, data.dtype), data)
    return data


def call(
    root: Operation, name: str | None, arguments: Sequence[object], settings: Settings | None = None
) -> list[Data]:
    """The results of a function, as `exported` gives them. Raises `Error`.

    What the function writes into a memref argument is copied into the NumPy array that was given for it.
    """
    _, function = find_entry(root, name)
    outputs = run(Machine(settings), function, as_arguments(function, arguments))
    for position, given in enumerate(arguments):
        output = outputs.get(f"argument {position}")
        if output is not None and output.is_computed and isinstance(given, np.ndarray):
            if not given.flags.writeable:
                message = f"@{function.symbol} writes into argument {position}, but its array is read-only"
                raise error_at(function.location, message)
            given[...] = exported(output.array)
    return [np.array(exported(outputs[f"result {at}"].array)) for at in range(len(function.signature.results))]
