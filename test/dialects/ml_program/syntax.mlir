// The text below is what mlir-opt prints. Both forms read back as the same text.
// RUN: grep -v '^//' %s > %t
// RUN: pyopt %s | diff %t -
// RUN: pyopt %s --mlir-print-op-generic | pyopt | diff %t -
module {
  ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>
  ml_program.global public @table(dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>) : tensor<?xf32> {note}
  ml_program.global private mutable @cache : tensor<4xf32>
  func.func @f() {
    %seed = ml_program.global_load @seed : tensor<i64> {note}
    %table = ml_program.global_load_const @table : tensor<?xf32>
    ml_program.global_store @seed = %seed : tensor<i64>
    return
  }
}

