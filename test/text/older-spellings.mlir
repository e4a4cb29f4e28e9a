// Each older spelling is read with no flag, printed as today's, and read again.
// RUN: pyopt %s --split-input-file --mlir-print-local-scope -o %t
// RUN: FileCheck %s < %t
// RUN: pyopt %t --split-input-file --mlir-print-local-scope | diff %t -

// CHECK-LABEL: func.func @std(%arg0: f32, %arg1: i32, %arg2: tensor<?xf32>, %arg3: memref<?xf32>)
// CHECK-SAME:    note = "addf linalg.init_tensor"
// CHECK-NEXT:    arith.constant 0 : index
// CHECK-NEXT:    constant @std
// CHECK-NEXT:    arith.addf
// CHECK-NEXT:    arith.divsi
// CHECK-NEXT:    arith.cmpi slt,
// CHECK-NEXT:    arith.select
// CHECK-NEXT:    arith.extf
// CHECK-NEXT:    math.absf
// CHECK-NEXT:    math.absf
// CHECK-NEXT:    arith.maximumf
// CHECK-NEXT:    tensor.dim
// CHECK-NEXT:    memref.dim
// CHECK-NEXT:    tensor.rank
// CHECK-NEXT:    memref.rank
// CHECK-NEXT:    vector.broadcast %arg0 : f32 to vector<4xf32>
// CHECK-NEXT:    tensor.splat
// CHECK-NEXT:    memref.alloc() {alignment = 8 : i64}
// CHECK-NEXT:    memref.atomic_rmw maximumf
// CHECK-NEXT:    arith.mulf
// CHECK-NEXT:    scf.if
// CHECK-NEXT:      func.call @std
// CHECK:         cf.cond_br
// CHECK:         cf.br
!row = type tensor<?xf32>
func @std(%x: f32, %n: i32, %t: !row, %m: memref<?xf32>) attributes {note = "addf linalg.init_tensor"} {
  %c0 = constant 0 : index
  %f = constant @std : (f32, i32, !row, memref<?xf32>) -> ()
  %0 = addf %x, %x : f32
  %1 = divi_signed %n, %n : i32
  %2 = cmpi "slt", %n, %1 : i32
  %3 = std.select %2, %x, %0 : f32
  %4 = fpext %x : f32 to f64
  %5 = absf %x : f32
  %6 = math.abs %x : f32
  %7 = arith.maxf %x, %6 : f32
  %8 = dim %t, %c0 : !row
  %9 = dim %m, %c0 : memref<?xf32>
  %10 = rank %t : !row
  %11 = rank %m : memref<?xf32>
  %12 = splat %x : vector<4xf32>
  %13 = splat %x : tensor<4xf32>
  %14 = alloc() {alignment = 8} : memref<4xf32>
  %15 = memref.atomic_rmw maxf %x, %m[%c0] : (f32, memref<?xf32>) -> f32
  %16 = "std.mulf"(%x, %x) : (f32, f32) -> f32
  scf.if %2 {
    call @std(%x, %n, %t, %m) : (f32, i32, !row, memref<?xf32>) -> ()
  }
  cond_br %2, ^a, ^b
^a:
  br ^b
^b:
  return
}

// -----

// CHECK-LABEL: func.func @linalg
// CHECK-NEXT:    %[[E:.+]] = tensor.empty(%arg1) : tensor<?x8xf32>
// CHECK-NEXT:    linalg.fill ins(%arg0 : f32) outs(%[[E]] : tensor<?x8xf32>) -> tensor<?x8xf32>
// CHECK-NEXT:    linalg.fill ins(%arg0 : f32) outs(%arg3 : memref<4x4xf32>)
// CHECK-NEXT:    memref.copy %arg3, %arg4 : memref<4x4xf32> to memref<4x4xf32, strided<[8, 1], offset: ?>>
// CHECK-NEXT:    linalg.matmul ins(%arg2, %arg2 : tensor<4x4xf32>, tensor<4x4xf32>)
// CHECK-NEXT:    linalg.matmul indexing_maps = [{{.*}} -> (d2, d0)>, {{.*}} -> (d2, d1)>,
// CHECK-NEXT:    linalg.matmul indexing_maps = [{{.*}} -> (d0, d2)>, {{.*}} -> (d1, d2)>,
// CHECK-NEXT:    linalg.elementwise kind=#linalg.elementwise_kind<mul> ins(
// CHECK-NEXT:    linalg.elementwise kind=#linalg.elementwise_kind<add> indexing_maps = [{{.*}} -> ()>,
// CHECK-NEXT:    linalg.elementwise kind=#linalg.elementwise_kind<log> ins(
// CHECK-NEXT:    tensor.pad
// CHECK:           tensor.yield %arg0
// CHECK:         linalg.generic {{.*}} ins(%arg2, %arg0 : tensor<4x4xf32>, f32)
// CHECK:         linalg.pack
// CHECK-NEXT:    linalg.unpack
!square = tensor<4x4xf32>
builtin.func @linalg(%x: f32, %n: index, %t: !square, %a: memref<4x4xf32>,
                     %b: memref<4x4xf32, offset: ?, strides: [8, 1]>, %tiles: tensor<2x2x2x2xf32>) {
  %0 = linalg.init_tensor [%n, 8] : tensor<?x8xf32>
  %1 = linalg.fill(%x, %0) : f32, tensor<?x8xf32> -> tensor<?x8xf32>
  linalg.fill(%a, %x) : memref<4x4xf32>, f32
  linalg.copy(%a, %b) : memref<4x4xf32>, memref<4x4xf32, offset: ?, strides: [8, 1]>
  %2 = linalg.matmul ins(%t : !square, %t : !square) outs(%t : !square) -> !square
  %3 = linalg.matmul_transpose_a ins(%t, %t : !square, !square) outs(%t : !square) -> !square
  %4 = linalg.matmul_transpose_b ins(%t : !square, %t : !square) outs(%t : !square) -> !square
  %5 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%t, %t : !square, !square) outs(%t : !square) -> !square
  %6 = linalg.elemwise_binary ins(%t, %x : !square, f32) outs(%t : !square) -> !square
  %7 = linalg.elemwise_unary {fun = #linalg.unary_fn<log>} ins(%t : !square) outs(%t : !square) -> !square
  %8 = linalg.pad_tensor %t low[0, 0] high[1, 1] {
  ^bb0(%i: index, %j: index):
    linalg.yield %x : f32
  } : !square to tensor<5x5xf32>
  %9 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]} ins(%t : !square, %x : f32) outs(%t : !square) {
  ^bb0(%u: f32, %v: f32, %w: f32):
    linalg.yield %v : f32
  } -> !square
  %10 = tensor.pack %t inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %tiles : !square -> tensor<2x2x2x2xf32>
  %11 = tensor.unpack %10 inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %t : tensor<2x2x2x2xf32> -> !square
  return
}

// -----

// CHECK-LABEL: func.func @reshapes
// CHECK-NEXT:    %[[ONE:.+]] = arith.constant 1 : index
// CHECK-NEXT:    %[[SIZE:.+]] = tensor.dim %arg0, %[[ONE]]
// CHECK-NEXT:    %[[FOUR:.+]] = arith.constant 4 : index
// CHECK-NEXT:    %[[ROWS:.+]] = arith.divsi %[[SIZE]], %[[FOUR]]
// CHECK-NEXT:    tensor.expand_shape %arg0 {{.*}} output_shape [3, %[[ROWS]], 4]
// CHECK:         arith.divsi
// CHECK-NEXT:    tensor.expand_shape
// CHECK-NEXT:    tensor.collapse_shape
// CHECK-NEXT:    tensor.collapse_shape
// CHECK-NEXT:    memref.expand_shape %arg1 {{.*}} output_shape [2, 3]
// CHECK-NEXT:    bufferization.to_buffer %arg0 : tensor<3x?xf32> to memref<3x?xf32>
// CHECK-NEXT:    bufferization.to_tensor %arg1 restrict : memref<6xf32> to tensor<6xf32>
// CHECK-NEXT:    memref.alloc(%arg2) : memref<?xf32>
// CHECK-NEXT:    memref.alloc(%arg2) : memref<?xf32>
// CHECK-NEXT:    scf.forall
// CHECK-NEXT:      scf.forall.in_parallel
func.func @reshapes(%t: tensor<3x?xf32>, %m: memref<6xf32>, %n: index) {
  %0 = tensor.expand_shape %t [[0], [1, 2]] : tensor<3x?xf32> into tensor<3x?x4xf32>
  %1 = linalg.tensor_expand_shape %t [[0], [1, 2]] : tensor<3x?xf32> into tensor<3x?x4xf32>
  %2 = linalg.tensor_collapse_shape %t [[0, 1]] : tensor<3x?xf32> into tensor<?xf32>
  %3 = linalg.tensor_reshape %t [[0, 1]] : tensor<3x?xf32> into tensor<?xf32>
  %4 = memref.expand_shape %m [[0, 1]] : memref<6xf32> into memref<2x3xf32>
  %5 = bufferization.to_memref %t : memref<3x?xf32>
  %6 = bufferization.to_tensor %m restrict : memref<6xf32>
  %7 = "memref.alloc"(%n) {operand_segment_sizes = array<i32: 1, 0>} : (index) -> memref<?xf32>
  %8 = "memref.alloc"(%n) {operand_segment_sizes = dense<[1, 0]> : vector<2xi32>} : (index) -> memref<?xf32>
  %9 = scf.foreach_thread (%i) in (%n) shared_outs(%o = %6) -> (tensor<6xf32>) {
    scf.foreach_thread.perform_concurrently {
      tensor.parallel_insert_slice %6 into %o[0] [6] [1] : tensor<6xf32> into tensor<6xf32>
    }
  }
  return
}

// -----

// CHECK-LABEL: func.func @vectors
// CHECK-NEXT:    %[[V:.+]] = vector.broadcast %arg0 : f32 to vector<4xf32>
// CHECK-NEXT:    vector.extract %arg3[1] : vector<4xf32> from vector<2x4xf32>
// CHECK-NEXT:    vector.extract %[[V]][%arg1] : f32 from vector<4xf32>
// CHECK-NEXT:    %[[I:.+]] = arith.index_cast %arg2 : i32 to index
// CHECK-NEXT:    vector.insert %arg0, %[[V]] [%[[I]]] : f32 into vector<4xf32>
// CHECK-NEXT:    vector.reduction <add>, %[[V]]
// CHECK-NEXT:    vector.reduction <maxnumf>, %[[V]]
// CHECK-NEXT:    vector.multi_reduction <minnumf>,
// CHECK-NEXT:    gpu.warp_execute_on_lane_0
// CHECK-NEXT:      gpu.yield %[[V]]
func.func @vectors(%x: f32, %i: index, %j: i32, %rows: vector<2x4xf32>) {
  %0 = vector.splat %x : vector<4xf32>
  %1 = vector.extract %rows[1] : vector<2x4xf32>
  %2 = vector.extractelement %0[%i : index] : vector<4xf32>
  %3 = vector.insertelement %x, %0[%j : i32] : vector<4xf32>
  %4 = vector.reduction "add", %0 : vector<4xf32> into f32
  %5 = vector.reduction <maxf>, %0 : vector<4xf32> into f32
  %6 = vector.multi_reduction #vector.kind<minf>, %rows, %0 [0] : vector<2x4xf32> to vector<4xf32>
  %7 = vector.warp_execute_on_lane_0(%i)[4] -> (vector<1xf32>) {
    vector.yield %0 : vector<4xf32>
  }
  return
}

// -----

// Old and new parts within one op.
// CHECK-LABEL: func.func @mixed
// CHECK-NEXT:    arith.divsi
// CHECK-NEXT:    vector.reduction <maxnumf>
// CHECK-NEXT:    vector.reduction <minsi>
// CHECK-NEXT:    bufferization.materialize_in_destination %arg2 in writable %arg3
// CHECK:           tensor.yield
// CHECK:         scf.parallel
// CHECK-NEXT:      scf.reduce
func.func @mixed(%i: index, %x: f32, %t: tensor<4xf32>, %m: memref<4xf32>, %v: vector<4xf32>, %w: vector<4xi8>) {
  %0 = divsi %i, %i : index
  %1 = vector.reduction "max", %v : vector<4xf32> into f32
  %2 = vector.reduction "min", %w : vector<4xi8> into i8
  memref.tensor_store %t, %m : memref<4xf32>
  %3 = tensor.pad %t low[0] high[1] {
  ^bb0(%at: index):
    linalg.yield %x : f32
  } : tensor<4xf32> to tensor<5xf32>
  scf.parallel (%at) = (%i) to (%i) step (%i) {
    scf.yield
  }
  return
}

// -----

// The generic form that old verifiers printed with their errors.
// CHECK-LABEL: func.func @generic(%arg0: index, %arg1: tensor<4xf32>, %arg2: vector<2x3xf32>)
// CHECK-NEXT:    tensor.extract_slice %arg1[%arg0] [%arg0] [1] : tensor<4xf32> to tensor<?xf32>
// CHECK-NEXT:    vector.extract %arg2[1] :
// CHECK-NEXT:    vector.transpose %arg2, [1, 0]
// CHECK-NEXT:    gpu.thread_id y
// CHECK-NEXT:    linalg.generic {{.*}} iterator_types = ["parallel"]} outs(%arg1
"builtin.func"() ({
^bb0(%i: index, %t: tensor<4xf32>, %v: vector<2x3xf32>):
  %0 = "tensor.extract_slice"(%t, %i, %i) {
    operand_segment_sizes = dense<[1, 1, 1, 0]> : vector<4xi32>,
    static_offsets = [-9223372036854775808], static_sizes = [-1], static_strides = [1]
  } : (tensor<4xf32>, index, index) -> tensor<?xf32>
  %1 = "vector.extract"(%v) {position = [1]} : (vector<2x3xf32>) -> vector<3xf32>
  %2 = "vector.transpose"(%v) {transp = [1, 0]} : (vector<2x3xf32>) -> vector<3x2xf32>
  %3 = "gpu.thread_id"() {dimension = "y"} : () -> index
  %4 = "linalg.generic"(%t) ({
  ^bb0(%out: f32):
    "linalg.yield"(%out) : (f32) -> ()
  }) {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"],
      operand_segment_sizes = dense<[0, 1]> : vector<2xi32>} : (tensor<4xf32>) -> tensor<4xf32>
  "std.return"() : () -> ()
}) {sym_name = "generic", type = (index, tensor<4xf32>, vector<2x3xf32>) -> ()} : () -> ()

// -----
// CHECK-LABEL: @map_without_init_argument
// CHECK:         (%in: f32, %in_1: f32, %init: f32) {
// CHECK-NEXT:      arith.subf %in_1, %in
func.func @map_without_init_argument(%a: tensor<5xf32>, %b: tensor<5xf32>) {
  %0 = linalg.map ins(%a, %b : tensor<5xf32>, tensor<5xf32>) outs(%a : tensor<5xf32>) (%x: f32, %y: f32) {
    %1 = arith.subf %y, %x : f32
    linalg.yield %1 : f32
  }
  // CHECK:      linalg.map outs(%arg0 : tensor<5xf32>)
  // CHECK-NEXT:   (%init: f32) {
  %2 = "linalg.map"(%a) ({
    %3 = arith.constant 1.0 : f32
    linalg.yield %3 : f32
  }) : (tensor<5xf32>) -> tensor<5xf32>
  return
}
