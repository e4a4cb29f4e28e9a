// The element type says whether dpas reads its bytes with a sign.
// RUN: pyopt-run %s | FileCheck %s --check-prefix=UNSIGNED
// RUN: sed s/ui8/si8/g %s | pyopt-run - | FileCheck %s --check-prefix=SIGNED
// UNSIGNED: i32 = 1600000
// SIGNED: i32 = 10752

func.func @f() -> i32 {
  %a = arith.constant dense<200> : vector<8x32xi8>
  %b = arith.constant dense<250> : vector<32x16xi8>
  %lhs = vector.bitcast %a : vector<8x32xi8> to vector<8x32xui8>
  %rhs = vector.bitcast %b : vector<32x16xi8> to vector<32x16xui8>
  %r = xegpu.dpas %lhs, %rhs : vector<8x32xui8>, vector<32x16xui8> -> vector<8x16xi32>
  %x = vector.extract %r[0, 0] : i32 from vector<8x16xi32>
  return %x : i32
}
