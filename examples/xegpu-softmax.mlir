// Row softmax for an Intel GPU, written for a whole subgroup. Each block of the launch takes two rows of 32.
// No layout is given: --xegpu-distribute infers them, and deals each row out to the 16 lanes.
gpu.module @kernels {
  gpu.func @softmax(%x: memref<8x32xf32>, %y: memref<8x32xf32>) kernel {
    %c2 = arith.constant 2 : index
    %block = gpu.block_id x
    %row = arith.muli %block, %c2 : index
    %from = xegpu.create_nd_tdesc %x : memref<8x32xf32> -> !xegpu.tensor_desc<2x32xf32>
    %logits = xegpu.load_nd %from[%row, 0] : !xegpu.tensor_desc<2x32xf32> -> vector<2x32xf32>

    %minus_infinity = arith.constant dense<0xFF800000> : vector<2xf32>
    %peak = vector.multi_reduction <maximumf>, %logits, %minus_infinity [1] : vector<2x32xf32> to vector<2xf32>
    %peak_column = vector.shape_cast %peak : vector<2xf32> to vector<2x1xf32>
    %peaks = vector.broadcast %peak_column : vector<2x1xf32> to vector<2x32xf32>
    %below_peak = arith.subf %logits, %peaks : vector<2x32xf32>
    %weights = math.exp %below_peak : vector<2x32xf32>

    %zeros = arith.constant dense<0.0> : vector<2xf32>
    %total = vector.multi_reduction <add>, %weights, %zeros [1] : vector<2x32xf32> to vector<2xf32>
    %total_column = vector.shape_cast %total : vector<2xf32> to vector<2x1xf32>
    %totals = vector.broadcast %total_column : vector<2x1xf32> to vector<2x32xf32>
    %probabilities = arith.divf %weights, %totals : vector<2x32xf32>

    %to = xegpu.create_nd_tdesc %y : memref<8x32xf32> -> !xegpu.tensor_desc<2x32xf32>
    xegpu.store_nd %probabilities, %to[%row, 0] : vector<2x32xf32>, !xegpu.tensor_desc<2x32xf32>
    gpu.return
  }
}
