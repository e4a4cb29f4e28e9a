import math

import ml_dtypes
import numpy as np
import pytest

from pyopt.ir.floats import FLOAT_FORMATS

NARROW = {
    "bf16": ml_dtypes.bfloat16,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3": ml_dtypes.float8_e4m3,
    "f8E3M4": ml_dtypes.float8_e3m4,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E8M0FNU": ml_dtypes.float8_e8m0fnu,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E4M3B11FNUZ": ml_dtypes.float8_e4m3b11fnuz,
    "f6E2M3FN": ml_dtypes.float6_e2m3fn,
    "f6E3M2FN": ml_dtypes.float6_e3m2fn,
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", NARROW)
def test_narrow_formats_agree_with_ml_dtypes(name):
    encoding = FLOAT_FORMATS[name]
    patterns = np.arange(0, 1 << encoding.width, 1 if encoding.width <= 8 else 37, f"u{(encoding.width + 7) // 8}")
    for bits, value in zip(patterns.tolist(), patterns.view(NARROW[name]).astype(np.float64).tolist(), strict=True):
        if math.isnan(value):
            assert math.isnan(encoding.decode(bits))
        else:
            assert (encoding.decode(bits), encoding.encode(value)) == (value, bits)


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("f32", 0.1, "1.000000e-01"),
        ("f32", 0.7, "0.699999988"),
        ("f32", 1e-5, "9.99999974E-6"),
        ("f32", -0.0, "-0.000000e+00"),
        ("f32", math.inf, "0x7F800000"),
        ("f32", 1e39, "0x7F800000"),
        ("f16", 0.1, "9.997550e-02"),
        ("f64", 123456789.0, "0x419D6F3454000000"),
        ("f80", 2.5, "2.500000e+00"),
        ("bf16", 1 + 2**-8, "1.000000e+00"),
        ("bf16", 1 + 3 * 2**-8, "1.015630e+00"),
    ],
)
def test_floats_round_to_even_and_print_as_mlir_does(name, value, text):
    encoding = FLOAT_FORMATS[name]
    assert encoding.format(encoding.encode(value)) == text
