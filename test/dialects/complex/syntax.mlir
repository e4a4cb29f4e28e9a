// The text below is what mlir-opt prints. Both forms read back as the same text.
// RUN: grep -v '^//' %s > %t
// RUN: pyopt %s | diff %t -
// RUN: pyopt %s --mlir-print-op-generic | pyopt | diff %t -
module {
  func.func @f(%arg0: complex<f32>, %arg1: complex<f32>, %arg2: i32, %arg3: f32) {
    %0 = complex.add %arg0, %arg1 : complex<f32>
    %1 = complex.sub %arg0, %arg1 : complex<f32>
    %2 = complex.mul %arg0, %arg1 : complex<f32>
    %3 = complex.div %arg0, %arg1 : complex<f32>
    %4 = complex.pow %arg0, %arg1 : complex<f32>
    %5 = complex.atan2 %arg0, %arg1 : complex<f32>
    %6 = complex.eq %arg0, %arg1 : complex<f32>
    %7 = complex.neq %arg0, %arg1 : complex<f32>
    %8 = complex.abs %arg0 : complex<f32>
    %9 = complex.angle %arg0 : complex<f32>
    %10 = complex.re %arg0 : complex<f32>
    %11 = complex.im %arg0 : complex<f32>
    %12 = complex.conj %arg0 : complex<f32>
    %13 = complex.neg %arg0 : complex<f32>
    %14 = complex.cos %arg0 : complex<f32>
    %15 = complex.sin %arg0 : complex<f32>
    %16 = complex.tan %arg0 : complex<f32>
    %17 = complex.tanh %arg0 : complex<f32>
    %18 = complex.exp %arg0 : complex<f32>
    %19 = complex.expm1 %arg0 : complex<f32>
    %20 = complex.log %arg0 : complex<f32>
    %21 = complex.log1p %arg0 : complex<f32>
    %22 = complex.sqrt %arg0 : complex<f32>
    %23 = complex.rsqrt %arg0 : complex<f32>
    %24 = complex.sign %arg0 : complex<f32>
    %25 = complex.mul %arg0, %arg1 fastmath<nnan,contract> {note} : complex<f32>
    %26 = complex.abs %arg0 fastmath<fast> : complex<f32>
    %27 = complex.powi %arg0, %arg2 : complex<f32>, i32
    %28 = complex.powi %arg0, %arg2 fastmath<fast> : complex<f32>, i32
    %29 = complex.create %arg3, %arg3 : complex<f32>
    %cst = complex.constant [1.000000e+00, -2.500000e+00] : complex<f64>
    %cst_0 = complex.constant [1.000000e+00 : f32, 0x7FC00000 : f32] : complex<f32>
    %30 = complex.bitcast %arg0 : complex<f32> to i64
    return
  }
}

