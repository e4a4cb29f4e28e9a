// RUN: pyopt %s --canonicalize --verify-numerics=strict | FileCheck %s

// CHECK-LABEL: @no_trip_and_one_trip
// CHECK-NEXT:  %[[SQUARE:.+]] = arith.mulf %arg0, %arg0
// CHECK-NEXT:  return %[[SQUARE]]
func.func @no_trip_and_one_trip(%x: f32) -> f32 {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %0 = scf.for %i = %c4 to %c2 step %c2 iter_args(%a = %x) -> f32 {
    %sum = arith.addf %a, %a : f32
    scf.yield %sum : f32
  }
  %1 = scf.for %i = %c2 to %c4 step %c4 iter_args(%a = %0) -> f32 {
    %square = arith.mulf %a, %a : f32
    scf.yield %square : f32
  }
  return %1 : f32
}

// CHECK-LABEL: @carried_values
// CHECK:       %[[R:.+]] = scf.for {{.*}} iter_args(%[[A:[^ ]+]] = %arg0) -> (i32) {
// CHECK-NEXT:    %[[SUM:.+]] = arith.addi %[[A]], %arg1
// CHECK-NEXT:    scf.yield %[[SUM]] : i32
// CHECK:       return %[[R]], %arg1, %[[R]]
func.func @carried_values(%x: i32, %y: i32) -> (i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %0:4 = scf.for %i = %c0 to %c4 step %c1 iter_args(%a = %x, %same = %y, %unread = %x, %twin = %x) -> (i32, i32, i32, i32) {
    %sum = arith.addi %a, %same : i32
    %square = arith.muli %twin, %twin : i32
    scf.yield %sum, %same, %square, %sum : i32, i32, i32, i32
  }
  return %0#0, %0#1, %0#3 : i32, i32, i32
}

// CHECK-LABEL: @one_trip_forall
// CHECK-NOT:   scf.
// CHECK:       %[[R:.+]] = tensor.insert_slice %arg0 into %arg1[{{(%c)?}}2] [2] [1]
// CHECK-NEXT:  return %[[R]]
func.func @one_trip_forall(%part: tensor<2xf32>, %whole: tensor<8xf32>) -> tensor<8xf32> {
  %0 = scf.forall (%i) = (2) to (4) step (2) shared_outs(%out = %whole) -> tensor<8xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
    }
  }
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @forall_loses_a_counter_and_a_result
// CHECK-NEXT:  scf.forall (%{{[^,]+}}) in (4) shared_outs(%{{[^,]+}}) -> (tensor<4xf32>)
// CHECK:       return %0, %arg1
func.func @forall_loses_a_counter_and_a_result(%part: tensor<1xf32>, %whole: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %c4 = arith.constant 4 : index
  %0:2 = scf.forall (%i, %j) in (1, %c4) shared_outs(%kept = %whole, %out = %whole) -> (tensor<4xf32>, tensor<4xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%j] [1] [1] : tensor<1xf32> into tensor<4xf32>
    }
  }
  return %0#1, %0#0 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @one_trip_parallel
// CHECK-NEXT:  %[[R:.+]] = arith.addi %arg0, %arg1
// CHECK-NEXT:  return %[[R]]
func.func @one_trip_parallel(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.parallel (%i) = (%c0) to (%c1) step (%c1) init (%x) -> i32 {
    scf.reduce(%y : i32) {
    ^combine(%a: i32, %b: i32):
      %sum = arith.addi %a, %b : i32
      scf.reduce.return %sum : i32
    }
  }
  return %0 : i32
}

// CHECK-LABEL: @known_branches
// CHECK-NEXT:  return %arg1
func.func @known_branches(%x: i32, %y: i32) -> i32 {
  %false = arith.constant false
  %c3 = arith.constant 3 : index
  %0 = scf.if %false -> i32 {
    scf.yield %x : i32
  } else {
    %1 = scf.index_switch %c3 -> i32
    case 3 {
      %2 = scf.execute_region -> i32 {
        scf.yield %y : i32
      }
      scf.yield %2 : i32
    }
    default {
      scf.yield %x : i32
    }
    scf.yield %1 : i32
  }
  %3 = scf.while (%a = %0) : (i32) -> i32 {
    scf.condition(%false) %a : i32
  } do {
  ^body(%a: i32):
    scf.yield %x : i32
  }
  return %3 : i32
}

// CHECK-LABEL: @results_of_an_if
// CHECK-NEXT:  %[[CHOSEN:.+]] = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT:  %[[R:.+]] = scf.if %arg0 -> (i32) {
// CHECK-NEXT:    arith.muli
// CHECK-NEXT:    scf.yield
// CHECK:       return %[[CHOSEN]], %[[R]]
func.func @results_of_an_if(%c: i1, %x: i32, %y: i32) -> (i32, i32) {
  %0:3 = scf.if %c -> (i32, i32, i32) {
    %product = arith.muli %x, %y : i32
    %unread = arith.addi %x, %y : i32
    scf.yield %x, %unread, %product : i32, i32, i32
  } else {
    scf.yield %y, %y, %y : i32, i32, i32
  }
  return %0#0, %0#2 : i32, i32
}

// CHECK-LABEL: @one_step_from_anywhere
// CHECK-NOT:   scf.for
// CHECK:       arith.muli %arg1, %{{.+}} : i32
// CHECK-NOT:   scf.for
// CHECK:       return
func.func @one_step_from_anywhere(%byte: i8, %x: i32) -> i32 {
  %step = arith.constant 4 : i32
  %start = arith.extsi %byte : i8 to i32
  %end = arith.addi %start, %step overflow<nsw> : i32
  %0 = scf.for %i = %start to %end step %step iter_args(%a = %x) -> i32 : i32 {
    %next = arith.muli %a, %i : i32
    scf.yield %next : i32
  }
  return %0 : i32
}

// CHECK-LABEL: @condition_is_known_inside
// CHECK:       scf.if %arg0
// CHECK-NEXT:    arith.muli %arg1, %arg1
// CHECK:       else
// CHECK-NEXT:    arith.muli %arg2, %arg2
func.func @condition_is_known_inside(%flag: i1, %x: i32, %y: i32) -> i32 {
  %0 = scf.if %flag -> i32 {
    %chosen = arith.select %flag, %x, %y : i32
    %square = arith.muli %chosen, %chosen : i32
    scf.yield %square : i32
  } else {
    %chosen = arith.select %flag, %x, %y : i32
    %square = arith.muli %chosen, %chosen : i32
    scf.yield %square : i32
  }
  return %0 : i32
}

// CHECK-LABEL: @nested_parallel
// CHECK:       scf.parallel (%[[I:.+]], %[[J:.+]]) = (%c0, %c0) to (%c2, %c3)
// CHECK-NEXT:    scf.parallel (%{{.+}}) = (%c0) to (%[[J]])
func.func @nested_parallel(%m: memref<2x3x3xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
    scf.parallel (%j) = (%c0) to (%c3) step (%c1) {
      scf.parallel (%k) = (%c0) to (%j) step (%c1) {
        memref.store %x, %m[%i, %j, %k] : memref<2x3x3xf32>
      }
    }
  }
  return
}

// The second tensor grows.
// CHECK-LABEL: @carried_casts
// CHECK:       scf.for {{.*}} -> (tensor<4xf32>, tensor<?xf32>)
// CHECK:       scf.forall {{.*}} -> (tensor<4xf32>)
func.func @carried_casts(%a: tensor<4xf32>, %b: tensor<1xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %0 = tensor.cast %a : tensor<4xf32> to tensor<?xf32>
  %1:2 = scf.for %i = %c0 to %c2 step %c1 iter_args(%same = %0, %growing = %0) -> (tensor<?xf32>, tensor<?xf32>) {
    %2 = tensor.insert_slice %b into %same[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
    %3 = tensor.concat dim(0) %growing, %b : (tensor<?xf32>, tensor<1xf32>) -> tensor<?xf32>
    scf.yield %2, %3 : tensor<?xf32>, tensor<?xf32>
  }
  %4 = scf.forall (%i) in (2) shared_outs(%shared = %0) -> (tensor<?xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %b into %shared[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
    }
  }
  return %1#0, %1#1, %4 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: @region_of_several_blocks
// CHECK-NOT:   scf.execute_region
// CHECK:       cf.cond_br %arg0
// CHECK:       ^bb2(%[[CHOSEN:[0-9]+]]: i32):
// CHECK-NEXT:  arith.muli %[[CHOSEN]], %arg1
func.func @region_of_several_blocks(%p: i1, %a: i32) -> i32 {
  %0 = scf.execute_region -> i32 {
    cf.cond_br %p, ^double, ^keep
  ^double:
    %1 = arith.addi %a, %a : i32
    scf.yield %1 : i32
  ^keep:
    scf.yield %a : i32
  }
  %2 = arith.muli %0, %a : i32
  return %2 : i32
}
