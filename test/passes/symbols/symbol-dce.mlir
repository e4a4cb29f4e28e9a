// RUN: pyopt %s --symbol-dce --allow-unregistered-dialect | FileCheck %s
// RUN: pyopt %s --symbol-dce --allow-unregistered-dialect | FileCheck %s --check-prefix=GONE

// GONE-NOT: @unused

// CHECK: memref.global "private" constant @table
memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>
memref.global "private" constant @unused_table : memref<2xi32> = dense<[3, 4]>

// CHECK: func private @called
func.func private @called() -> memref<2xi32> {
  %0 = memref.get_global @table : memref<2xi32>
  return %0 : memref<2xi32>
}

func.func private @unused_but_recursive() {
  %0 = memref.get_global @unused_table : memref<2xi32>
  call @unused_but_recursive() : () -> ()
  return
}

// CHECK: func private @"in unknown text"
func.func private @"in unknown text"()

// CHECK: module @inner
// CHECK:   func nested @in_an_attribute
module @inner attributes {sym_visibility = "private"} {
  func.func nested @in_an_attribute()
  func.func nested @unused_inside()
}

module @unused_module attributes {sym_visibility = "private"} {
  func.func @unused_with_it() {
    return
  }
}

func.func @main() -> memref<2xi32> attributes {hints = [{target = @inner::@in_an_attribute}]} {
  mystery.launch @"in unknown text"
  %0 = call @called() : () -> memref<2xi32>
  return %0 : memref<2xi32>
}
