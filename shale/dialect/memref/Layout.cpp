// What the symbols of an allocation mean for its layout.
#include "shale/dialect/memref/Layout.h"

namespace shale::memref {

AffineExprs offsetAndStrides(MemRefType type) {
  if (type.hasIdentityLayout())
    return {};
  AffineExpr position = type.layoutMap().result(0).simplified(), zero = AffineExpr::constant(type.context(), 0);
  AffineExprs indices(type.rank(), zero), terms{position.replace(indices).simplified()};
  for (AffineExpr &index : indices) {
    index = zero + 1;
    terms.push_back((position.replace(indices) - terms.front()).simplified());
    index = zero;
  }
  return terms;
}

} // namespace shale::memref
