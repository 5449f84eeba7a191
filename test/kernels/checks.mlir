// A check inside a vectorised, threaded kernel reports the lane that fails, and ignores the lanes past the end.
// RUN: shale run %s --input 2 | FileCheck %s
// RUN: not shale run %s --input 3 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: shale run %s --input 2 --profile=%t.json 2>&1 | FileCheck %s --check-prefix=PROFILE
// RUN: %python -c "import json; assert json.load(open('%t.json'))[0]['name'].startswith('map, line')"

// CHECK: [0, 0, 0, ..., 2, 2, 2]
// PROFILE: 100.0% {{ *}}map, line {{.*}} lanes
// PROFILE-NEXT: in 1 kernel; the f32 peak is
func.func @main(%last: index) -> tensor<100003xi32> {
  %table = arith.constant dense<[0, 1, 2]> : tensor<3xi32>
  %count = arith.constant 100002 : index
  %0 = tensor.generate {
  ^bb0(%i: index):
    %scaled = arith.muli %i, %last : index
    %rounded = arith.ceildivui %scaled, %count : index
    %early = arith.constant 10 : index
    %isEarly = arith.cmpi ult, %i, %early : index
    %zero = arith.constant 0 : index
    %j = arith.select %isEarly, %zero, %rounded : index
    // FAILS: checks.mlir:[[#@LINE+1]]:{{.*}} index 3 {{.*}} 3
    %element = tensor.extract %table[%j] : tensor<3xi32>
    tensor.yield %element : i32
  } : tensor<100003xi32>
  return %0 : tensor<100003xi32>
}
