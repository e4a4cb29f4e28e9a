// A load after a store is not merged with the one before, and the last value of a global is compared.
// RUN: pyopt %s --cse --canonicalize --verify-numerics=strict | pyopt-run - | FileCheck %s
// RUN: sed 's/@seed = %%next/@seed = %%old/; s/= ml_program.global_load @seed : tensor<i64> .again./= arith.addi %%old, %%step : tensor<i64>/' %s > %t
// RUN: not pyopt-run %s --compare %t 2>&1 | FileCheck %s --check-prefix=STATE
// CHECK: tensor<i64> = 12
// STATE: global @seed

ml_program.global private mutable @seed(dense<5> : tensor<i64>) : tensor<i64>
ml_program.global private @step(dense<7> : tensor<i64>) : tensor<i64>

func.func @advance() -> tensor<i64> {
  %old = ml_program.global_load @seed : tensor<i64>
  %step = ml_program.global_load_const @step : tensor<i64>
  %next = arith.addi %old, %step : tensor<i64>
  ml_program.global_store @seed = %next : tensor<i64>
  %new = ml_program.global_load @seed : tensor<i64> {again}
  return %new : tensor<i64>
}
