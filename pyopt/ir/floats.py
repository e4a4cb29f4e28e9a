"""Binary floating-point formats: bits to numbers, numbers to bits, and MLIR's way to print them."""

from __future__ import annotations

import math
import struct
from typing import Literal, NamedTuple


class FloatFormat(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    bias: int
    specials: Literal["ieee", "nan is all ones", "nan is negative zero", "none"] = "ieee"
    signed: bool = True
    explicit_leading_bit: bool = False
    struct_code: str = ""

    @property
    def width(self) -> int:
        return self.signed + self.exponent_bits + self.explicit_leading_bit + self.fraction_bits

    def _nan(self) -> int:
        match self.specials:
            case "ieee":
                return self._infinity() | 1 << self.fraction_bits - 1
            case "nan is negative zero":
                return 1 << self.exponent_bits + self.fraction_bits
            case _:
                return (1 << self.exponent_bits + self.fraction_bits) - 1

    def _infinity(self) -> int:
        return (1 << self.exponent_bits) - 1 << self.fraction_bits

    def finite_range(self) -> tuple[float, float]:
        """The lowest and the highest number that is not infinite."""
        ones = (1 << self.exponent_bits + self.fraction_bits) - 1
        top = {"ieee": self._infinity() - 1, "nan is all ones": ones - 1}.get(self.specials, ones)
        return -self.decode(top) if self.signed else self.decode(0), self.decode(top)

    def exact(self, bits: int) -> tuple[bool, int, int] | float:
        """`(negative, m, e)` for the finite number `m * 2**e`; otherwise an infinity or NaN."""
        if self.explicit_leading_bit:
            bits = bits >> self.fraction_bits + 1 << self.fraction_bits | bits & (1 << self.fraction_bits) - 1
        negative, magnitude = divmod(bits, 1 << self.exponent_bits + self.fraction_bits)
        if self.specials == "ieee" and magnitude >= self._infinity():
            return math.nan if magnitude > self._infinity() else -math.inf if negative else math.inf
        if self._nan() == {"nan is all ones": magnitude, "nan is negative zero": bits}.get(self.specials):
            return math.nan
        exponent, fraction = divmod(magnitude, 1 << self.fraction_bits)
        if exponent or not self.fraction_bits:
            return bool(negative), fraction | 1 << self.fraction_bits, exponent - self.bias - self.fraction_bits
        return bool(negative), fraction, 1 - self.bias - self.fraction_bits

    def decode(self, bits: int) -> float:
        if self.struct_code:
            number: float = struct.unpack(f"<{self.struct_code}", bits.to_bytes(self.width // 8, "little"))[0]
            return number
        exact = self.exact(bits)
        if isinstance(exact, float):
            return exact
        negative, mantissa, exponent = exact
        size = math.inf if mantissa.bit_length() + exponent > 1023 else math.ldexp(mantissa, exponent)
        return -size if negative else size

    def encode(self, number: float) -> int:
        """The bits of the nearest value, ties to even."""
        if self.struct_code:
            try:
                return int.from_bytes(struct.pack(f"<{self.struct_code}", number), "little")
            except OverflowError:
                number = math.copysign(math.inf, number)
        bits = self._nan() if math.isnan(number) else self._encode_number(number)
        if not self.explicit_leading_bit:
            return bits
        upper, fraction = divmod(bits, 1 << self.fraction_bits)
        is_normal = upper % (1 << self.exponent_bits) != 0
        return (upper << 1 | is_normal) << self.fraction_bits | fraction

    def _encode_number(self, number: float) -> int:
        sign_bit = 1 << self.exponent_bits + self.fraction_bits
        sign = sign_bit if math.copysign(1, number) < 0 else 0
        if sign and not self.signed:
            return self._nan()
        magnitude = sign_bit if math.isinf(number) else self._round(abs(number))
        match self.specials:
            case "ieee":
                return sign | min(magnitude, self._infinity())
            case "nan is negative zero":
                return self._nan() if magnitude >= sign_bit else magnitude and sign | magnitude
            case _:
                return sign | min(magnitude, sign_bit - 1)

    def _round(self, size: float) -> int:
        if size == 0:
            return 0
        lowest = 1 - self.bias if self.fraction_bits else -self.bias
        exponent = max(math.frexp(size)[1] - 1, lowest)
        mantissa = round(math.ldexp(size, self.fraction_bits - exponent))
        # A mantissa that rounds up to the next power of two carries into the exponent by itself.
        return max(0, (exponent + self.bias - 1 << self.fraction_bits) + mantissa)

    def format(self, bits: int) -> str:
        """Six digits if they read back the same; else all that are needed; else the bits in hex."""
        exact = self.exact(bits)
        if not isinstance(exact, float):
            negative, mantissa, exponent = exact
            sign = "-" if negative else ""
            digits, power = _decimal(mantissa, exponent, 6)
            short = f"{sign}{digits[0]}.{digits[1:]:0<6}e{power + len(digits) - 1:+03}"
            if self.encode(float(short)) == bits:
                return short
            precision = 2 + (self.fraction_bits + 1) * 59 // 196
            full = _place_point(*_decimal(mantissa, exponent, precision), precision)
            if "." in full and self.encode(float(sign + full)) == bits:
                return sign + full
        return f"0x{bits:X}"


def _decimal(mantissa: int, exponent: int, precision: int) -> tuple[str, int]:
    """At most `precision` digits and their power of ten. LLVM truncates before it rounds, so we do too."""
    if mantissa == 0:
        return "0", 0
    zeros = (mantissa & -mantissa).bit_length() - 1
    mantissa, exponent = mantissa >> zeros, exponent + zeros
    number, power = (mantissa << exponent, 0) if exponent >= 0 else (mantissa * 5**-exponent, exponent)
    spare = max(0, number.bit_length() - (precision * 196 + 58) // 59) * 59 // 196
    digits = str(number // 10**spare)
    power += spare + max(0, len(digits) - precision)
    if len(digits) > precision:
        digits = str(int(digits[:precision]) + (digits[precision] >= "5"))
    kept = digits.rstrip("0")
    return kept, power + len(digits) - len(kept)


def _place_point(digits: str, power: int, precision: int) -> str:
    leading = power + len(digits) - 1
    if power > 3 or leading < -3 or (power >= 0 and leading >= precision):
        return f"{digits[0]}.{digits[1:] or 0}E{leading:+}"
    if power >= 0:
        return digits + "0" * power
    return f"{digits[:power]}.{digits[power:]}" if leading >= 0 else f"0.{'0' * (-leading - 1)}{digits}"


FLOAT_FORMATS = {
    "f16": FloatFormat(5, 10, 15, struct_code="e"),
    "f32": FloatFormat(8, 23, 127, struct_code="f"),
    "f64": FloatFormat(11, 52, 1023, struct_code="d"),
    "f80": FloatFormat(15, 63, 16383, explicit_leading_bit=True),
    "f128": FloatFormat(15, 112, 16383),
    "bf16": FloatFormat(8, 7, 127),
    "tf32": FloatFormat(8, 10, 127),
    "f8E5M2": FloatFormat(5, 2, 15),
    "f8E4M3": FloatFormat(4, 3, 7),
    "f8E3M4": FloatFormat(3, 4, 3),
    "f8E4M3FN": FloatFormat(4, 3, 7, "nan is all ones"),
    "f8E8M0FNU": FloatFormat(8, 0, 127, "nan is all ones", signed=False),
    "f8E5M2FNUZ": FloatFormat(5, 2, 16, "nan is negative zero"),
    "f8E4M3FNUZ": FloatFormat(4, 3, 8, "nan is negative zero"),
    "f8E4M3B11FNUZ": FloatFormat(4, 3, 11, "nan is negative zero"),
    "f6E2M3FN": FloatFormat(2, 3, 1, "none"),
    "f6E3M2FN": FloatFormat(3, 2, 3, "none"),
    "f4E2M1FN": FloatFormat(2, 1, 1, "none"),
}
