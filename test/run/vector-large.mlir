// Vectors far larger than the registers become loops, and compute what the interpreter does.
// RUN: shale check %s --trials=3
// RUN: shale-opt %s --lower-to-llvm | wc -l | awk '{ exit $1 > 6000 }'
// RUN: echo 'func.func @f(%v: vector<65536xi8>) -> vector<65536xi8> { return %v : vector<65536xi8> }' \
// RUN:   | not shale-opt --lower-to-llvm 2>&1 | FileCheck %s
// CHECK: error: this needs a vector<65536xi8> in registers, but such a vector has at most

#product = {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>,
                             affine_map<(i, j, k) -> (i, j)>],
            iterator_types = ["parallel", "parallel", "reduction"]}

func.func @contract(%a: tensor<?x?xf16>, %b: tensor<?x?xf16>, %c: tensor<?x?xf32>, %n: index) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %half = arith.constant 0.5 : f16
  %zero = arith.constant dense<0.0> : vector<70x60xf32>
  %x = vector.transfer_read %a[%c0, %c0], %half : tensor<?x?xf16>, vector<70x40xf16>
  %y = vector.transfer_read %b[%c0, %c1], %half {permutation_map = affine_map<(i, j) -> (j, i)>}
    : tensor<?x?xf16>, vector<60x40xf16>
  %mask = vector.create_mask %n, %c3, %n : vector<70x60x40xi1>
  %sum = scf.for %i = %c0 to %c3 step %c1 iter_args(%acc = %zero) -> vector<70x60xf32> {
    %next = vector.mask %mask {
      vector.contract #product %x, %y, %acc : vector<70x40xf16>, vector<60x40xf16> into vector<70x60xf32>
    } : vector<70x60x40xi1> -> vector<70x60xf32>
    scf.yield %next : vector<70x60xf32>
  }
  %r = vector.transfer_write %sum, %c[%c0, %c0] : vector<70x60xf32>, tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

func.func @rearrange(%scale: index, %m: memref<3x2000xindex>) -> (vector<5xindex>, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %steps = vector.step : vector<300000xindex>
  %scales = vector.broadcast %scale : index to vector<300000xindex>
  %mixed = arith.xori %steps, %scales : vector<300000xindex>
  %cube = vector.shape_cast %mixed : vector<300000xindex> to vector<5x20x3000xindex>
  %turned = vector.transpose %cube, [1, 2, 0] : vector<5x20x3000xindex> to vector<20x3000x5xindex>
  %row = vector.extract %turned[3, 17] : vector<5xindex> from vector<20x3000x5xindex>
  %long = vector.extract %cube[%c1, 2] : vector<3000xindex> from vector<5x20x3000xindex>
  %old = vector.load %m[%c1, %c0] : memref<3x2000xindex>, vector<3000xindex>
  %patched = vector.insert_strided_slice %row, %old {offsets = [9], strides = [1]}
    : vector<5xindex> into vector<3000xindex>
  vector.store %long, %m[%c0, %c1] : memref<3x2000xindex>, vector<3000xindex>
  %all = vector.reduction <xor>, %patched : vector<3000xindex> into index
  return %row, %all : vector<5xindex>, index
}

func.func @powers(%x: vector<3x12xi16>, %y: vector<3x12xi16>) -> vector<3x12xi16> {
  %few = arith.constant dense<7> : vector<3x12xi16>
  %exponents = arith.andi %y, %few : vector<3x12xi16>
  %r = math.ipowi %x, %exponents : vector<3x12xi16>
  return %r : vector<3x12xi16>
}

func.func @functions(%x: vector<5x13xf32>, %y: vector<5x13xf32>) -> vector<5x13xf32> {
  %r = math.atan2 %x, %y : vector<5x13xf32>
  return %r : vector<5x13xf32>
}
