// A newer spelling than MLIR 22's.
// RUN: pyopt %s --mlir-print-op-generic | pyopt | FileCheck %s

// CHECK: gpu.barrier memfence [#gpu.address_space<workgroup>]
func.func @f() {
  gpu.barrier memfence [#gpu.address_space<workgroup>]
  return
}
