// Tile counts: rounding divisions, index arithmetic and a poison value.
func.func @tiles_N(%size: i32, %tile: i32, %i: index, %n: index) -> (i32, index) {
  %count = arith.ceildivsi %size, %tile : i32
  %full = arith.floordivsi %size, %tile : i32
  %rest = arith.ceildivui %count, %full : i32
  %most = arith.maxsi %rest, %tile : i32
  %none = ub.poison : i32
  %start = index.mul %i, %n
  %end = index.add %start, %n
  %last = index.ceildivs %end, %n
  %limit = index.mins %last, %n
  %fits = index.cmp slt(%limit, %i)
  %chosen = arith.select %fits, %most, %none : i32
  return %chosen, %limit : i32, index
}
