// Seeded arguments for a function that favour trouble, and smaller versions of them.
#pragma once

#include "shale/ir/Op.h"
#include "shale/runtime/Array.h"
#include "shale/support/Random.h"

namespace shale::checker {

using Arguments = std::vector<Array>;

class Inputs {
public:
  /// With `tameFloats`, floats are small, finite and exact, so that reordering their sums changes little.
  Inputs(Op function, uint64_t seed, bool tameFloats);

  /// Why no arguments can be made; empty if they can.
  StringRef obstacle() const { return whyNot; }
  Arguments next();

  /// Makes sizes and elements smaller for as long as `stillFails` accepts the result.
  Arguments shrink(Arguments failing, function_ref<bool(const Arguments &)> stillFails) const;

private:
  int64_t pickSize();
  SmallVector<Attr> palette(Type element, bool isCalm);

  ArrayRef<Type> types;
  Random random;
  bool tameFloats;
  StringRef whyNot;
  unsigned drawn = 0;
  /// The static sizes in the function, which dynamic ones often must match.
  SmallVector<int64_t> statedSizes;
};

} // namespace shale::checker
