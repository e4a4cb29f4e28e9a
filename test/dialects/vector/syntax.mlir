// Every op, as mlir-opt 22 prints it. It comes back unchanged, also by way of the generic form.
// RUN: grep -v '^//' %s > %t
// RUN: pyopt %s --mlir-print-local-scope | diff %t -
// RUN: pyopt %s --mlir-print-op-generic | pyopt --mlir-print-local-scope | diff %t -
module {
  func.func @moves(%arg0: f32, %arg1: index, %arg2: vector<4xf32>, %arg3: vector<2x4xf32>, %arg4: vector<f32>, %arg5: vector<2x[4]xf32>) {
    %0 = vector.broadcast %arg0 {note} : f32 to vector<2x[4]xf32>
    %1 = vector.shape_cast %arg3 : vector<2x4xf32> to vector<8xf32>
    %2 = vector.bitcast %arg3 : vector<2x4xf32> to vector<2x8xi16>
    %3 = vector.transpose %arg5, [1, 0] : vector<2x[4]xf32> to vector<[4]x2xf32>
    %4 = vector.extract %arg3[%arg1, -1] : f32 from vector<2x4xf32>
    %5 = vector.extract %arg4[] : f32 from vector<f32>
    %6 = vector.insert %arg2, %arg3 [%arg1] : vector<4xf32> into vector<2x4xf32>
    %7 = vector.extract_strided_slice %arg3 {offsets = [1], sizes = [1], strides = [1]} : vector<2x4xf32> to vector<1x4xf32>
    %8 = vector.insert_strided_slice %arg2, %arg3 {offsets = [1, 0], strides = [1]} : vector<4xf32> into vector<2x4xf32>
    %9 = vector.shuffle %arg4, %arg4 [1, -1, 0] : vector<f32>, vector<f32>
    %10 = vector.interleave %arg5, %arg5 : vector<2x[4]xf32> -> vector<2x[8]xf32>
    %res1, %res2 = vector.deinterleave %arg2 : vector<4xf32> -> vector<2xf32>
    %11:4 = vector.to_elements %arg2 : vector<4xf32>
    %12 = vector.from_elements %11#1, %arg0 : vector<1x2xf32>
    %13 = vector.step : vector<[4]xindex>
    %vscale = vector.vscale
    %14 = vector.fma %arg2, %arg2, %arg2 : vector<4xf32>
    vector.print %arg2 : vector<4xf32> punctuation <comma>
    vector.print str "done"
    return
  }
  func.func @reductions(%arg0: f32, %arg1: vector<4xf32>, %arg2: vector<4x4xf32>, %arg3: vector<4xi1>) {
    %0 = vector.reduction <add>, %arg1, %arg0 fastmath<reassoc> : vector<4xf32> into f32
    %1 = vector.multi_reduction <maxnumf>, %arg2, %arg1 {note} [0] : vector<4x4xf32> to vector<4xf32>
    %dest, %accumulated_value = vector.scan <mul>, %arg2, %arg1 {inclusive = true, reduction_dim = 1 : i64} : vector<4x4xf32>, vector<4xf32>
    %2 = vector.outerproduct %arg1, %arg1 : vector<4xf32>, vector<4xf32>
    %3 = vector.outerproduct %arg1, %arg0, %arg1 {kind = #vector.kind<add>} : vector<4xf32>, f32
    %4 = vector.contract {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<add>} %arg1, %arg1, %arg0 : vector<4xf32>, vector<4xf32> into f32
    %5 = vector.mask %arg3 { vector.reduction <mul>, %arg1 : vector<4xf32> into f32 } {note} : vector<4xi1> -> f32
    return
  }
  func.func @memory(%arg0: f32, %arg1: index, %arg2: vector<4xf32>, %arg3: memref<?x8xf32>, %arg4: tensor<8xf32>, %arg5: vector<4xi32>) {
    %0 = vector.create_mask %arg1 : vector<4xi1>
    %1 = vector.constant_mask [1, 2] : vector<2x4xi1>
    %2 = vector.load %arg3[%arg1, %arg1] {alignment = 16 : i64, nontemporal = true} : memref<?x8xf32>, vector<2x4xf32>
    vector.store %arg2, %arg3[%arg1, %arg1] : memref<?x8xf32>, vector<4xf32>
    %3 = vector.maskedload %arg3[%arg1, %arg1], %0, %arg2 : memref<?x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.maskedstore %arg3[%arg1, %arg1], %0, %arg2 : memref<?x8xf32>, vector<4xi1>, vector<4xf32>
    %4 = vector.gather %arg4[%arg1] [%arg5], %0, %arg2 : tensor<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    %5 = vector.scatter %arg4[%arg1] [%arg5], %0, %arg2 : tensor<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<8xf32>
    %6 = vector.transfer_read %arg3[%arg1, %arg1], %arg0, %1 {in_bounds = [true, false], permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : memref<?x8xf32>, vector<4x2xf32>
    %7 = vector.transfer_write %arg2, %arg4[%arg1], %0 : vector<4xf32>, tensor<8xf32>
    %8 = vector.mask %0, %arg2 { vector.transfer_read %arg4[%arg1], %arg0 : tensor<8xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
    vector.mask %0 { vector.transfer_write %arg2, %arg3[%arg1, %arg1] : vector<4xf32>, memref<?x8xf32> } : vector<4xi1>
    return
  }
}
