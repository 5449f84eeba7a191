// What is left between ops that were lowered one dialect at a time.
func.func @offset_N(%i: i64, %n: i64) -> i64 {
  %0 = builtin.unrealized_conversion_cast %i : i64 to index
  %1 = builtin.unrealized_conversion_cast %0 : index to i64
  %2 = arith.muli %1, %n : i64
  %3 = builtin.unrealized_conversion_cast %2 : i64 to index
  %4 = builtin.unrealized_conversion_cast %3 : index to i64
  %5 = arith.addi %4, %1 : i64
  return %5 : i64
}
