// What vector loads, stores and transfers require of their indices at run time. It takes vscale to be 1.
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/vector/Common.h"
#include "shale/passes/checks/Checker.h"

namespace shale {
namespace {

using arith::IntPredicate;
using Forms = SmallVector<Linear, 4>;

constexpr StringRef outsideBuffer = "reaches element {} of a buffer of {}";

/// The memory from a tensor's or memref's lowest element to its highest. A vector may run on past the end of a row, as
/// long as it stays in there.
struct Extent {
  Extent(Checker &c, Value base) : c(c), strides(base.type().rank(), 1) {
    auto type = base.type().as<MemRefType>();
    if (!type || type.rank() <= 1 || type.hasIdentityLayout() || !type.strided()) {
      for (unsigned dimension : llvm::reverse(llvm::seq(base.type().rank())))
        strides[dimension] = std::exchange(count, c.forms.multiply(count, c.forms.sizeOf(base, dimension)));
      return;
    }
    Builder b = c.builder();
    b.moveAfterDefinition(base);
    Values actual = b.create(memref::extractStridedMetadata, {base}).strides();
    Linear isFilled = 1;
    for (auto [dimension, stated] : llvm::enumerate(type.strided().value().strides)) {
      Linear &stride = strides[dimension], size = c.forms.sizeOf(base, dimension);
      stride = stated.isStatic() ? stated.value() : c.forms.of(Mixed(actual[dimension]));
      Linear backwards = c.forms.multiply(size - 1, c.forms.least(stride, 0));
      first = first - backwards;
      count = count + c.forms.multiply(size - 1, stride) - backwards * 2;
      isFilled = c.forms.least(isFilled, size);
    }
    count = c.forms.multiply(count, isFilled);
  }

  Linear positionOf(ArrayRef<Linear> indices) const {
    Linear position = first;
    for (auto [index, stride] : llvm::zip(indices, strides))
      position = position + c.forms.multiply(index, stride);
    return position;
  }

  Checker &c;
  Forms strides;
  /// Where the element at index 0 is, and the elements in all.
  Linear first = 0, count = 1;
};

/// The last lane that is on in each dimension, if the lanes that are on form a box that starts at lane 0.
std::optional<Forms> lastLanes(Checker &c, Value mask, ArrayRef<int64_t> lengths) {
  std::optional<MixedList> sizes = mask ? vector::maskSizesOf(mask) : MixedList(lengths);
  if (!sizes || sizes->size() != lengths.size())
    return std::nullopt;
  Forms lasts;
  for (auto [size, length] : llvm::zip(*sizes, lengths))
    lasts.push_back(c.forms.least(c.forms.of(size), length) - 1);
  return lasts;
}

/// Checks lane by lane, for a mask of any form.
class LaneChecker {
public:
  LaneChecker(Checker &c, Value mask)
      : c(c), b(c.builder()), mask(mask), type(mask.type().withElement(b.context().index).cast<VectorType>()) {}

  Value everywhere(const Linear &form) { return vector::broadcastTo(b, c.forms.materialize(b, form), type); }
  /// `positions`, with each lane's index in one of its dimensions added `stride` times.
  Value advance(Value positions, int64_t dimension, const Linear &stride) {
    Value lanes = vector::spread(b, b.create(vector::step, {vector::withDimensions(type, dimension)}), dimension, type);
    return b.create(arith::addI, {positions, b.createOrFold(arith::mulI, {lanes, everywhere(stride)})});
  }
  Value advance(Value positions, Value offsets) {
    return b.create(arith::addI, {positions, arith::convert(b, offsets, type)});
  }
  /// Turns off the lanes where `more` is off.
  void restrictTo(Value more) { mask = b.create(arith::andI, {mask, more}); }
  Value compare(IntPredicate predicate, Value positions, const Linear &limit) {
    return b.create(arith::cmpI, {predicate, positions, everywhere(limit)});
  }
  Value reduce(vector::Combiner kind, Value lanes) {
    if (type.rank() == 1)
      return b.create(vector::reduction, {kind, lanes});
    return b.create(vector::multiReduction,
                    {kind, lanes, arith::zero(b, lanes.type().element()), vector::otherDimensions(type.rank(), {})});
  }
  Linear countLanes() { return c.forms.of(Mixed(reduce(vector::Combiner::Add, arith::convert(b, mask, type, true)))); }

  void requireBelow(Value positions, const Linear &limit, const llvm::Twine &message) {
    Value isOutside = b.create(arith::andI, {compare(IntPredicate::Uge, positions, limit), mask});
    Value culprit = reduce(vector::Combiner::MaxUI, b.create(arith::select, {isOutside, positions, everywhere(0)}));
    Value holds = b.create(arith::xOrI, {reduce(vector::Combiner::Or, isOutside), arith::boolean(b, true)});
    c.require(b, holds, message, {culprit, c.forms.materialize(b, limit)});
  }

private:
  Checker &c;
  Builder b;
  Value mask;
  VectorType type;
};

/// The lanes from `start` to `lasts` past it, in the innermost dimensions, unless there are none.
void requireBox(Checker &c, Value base, ArrayRef<Linear> start, ArrayRef<Linear> lasts) {
  Forms end(start);
  for (auto [index, last] : llvm::zip(llvm::reverse(end), llvm::reverse(lasts)))
    index = index + last;
  if (llvm::all_of(llvm::seq(start.size()), [&](unsigned dimension) {
        return c.forms.provesNonNegative(c.forms.sizeOf(base, dimension) - 1 - end[dimension]);
      }))
    return;
  Extent extent(c, base);
  Linear position = extent.positionOf(end);
  c.requireAtMost(position + 1, extent.count, outsideBuffer, {position, extent.count}, lasts);
}

void requireMasked(Checker &c, Value base, Values indices, Value mask) {
  Type type = mask.type();
  Forms start = c.forms.of(indices);
  Extent extent(c, base);
  Linear first = extent.positionOf(start);
  std::optional<Forms> lasts = lastLanes(c, mask, vector::lengthsOf(type));
  if (lasts && type.rank() == 1 && !start.empty()) {
    c.requireAtMost(0, first, outsideBuffer, {first, extent.count}, *lasts);
    return requireBox(c, base, start, *lasts);
  }
  LaneChecker lanes(c, mask);
  Value positions = lanes.everywhere(first);
  // A dimension that the memory lacks has only its first lane in there.
  for (int64_t outwards : llvm::seq<int64_t>(1, type.rank() + 1))
    positions = lanes.advance(positions, type.rank() - outwards,
                              outwards <= std::ssize(start) ? extent.strides.end()[-outwards] : extent.count);
  lanes.requireBelow(positions, extent.count, outsideBuffer);
}

/// vector.gather and vector.scatter.
template <typename View> void checkScattered(View op, Checker &c) {
  Extent extent(c, op.base());
  LaneChecker lanes(c, op.mask());
  if (vector::Mask outer = vector::maskOf(op))
    lanes.restrictTo(outer.mask());
  Value start = lanes.everywhere(extent.positionOf(c.forms.of(op.indices())));
  lanes.requireBelow(lanes.advance(start, op.offsets()), extent.count, outsideBuffer);
}

/// vector.expandload and vector.compressstore, which reach as many elements as the mask has lanes on.
template <typename View> void checkPacked(View op, Checker &c) {
  Extent extent(c, op.base());
  Linear start = extent.positionOf(c.forms.of(op.indices())), more = LaneChecker(c, op.mask()).countLanes() - 1;
  for (const Linear &position : {start, start + more})
    c.requireBelow(position, extent.count, outsideBuffer, more);
}

/// What a transfer does in one dimension of its base.
struct Sweep {
  Linear start, size;
  /// The dimension of the mask that moves along it.
  std::optional<unsigned> along;
  /// Lanes past the end are left out.
  bool mayLeave = false;
};

void requireEachLane(Checker &c, ArrayRef<Sweep> sweeps, Value mask) {
  LaneChecker lanes(c, mask);
  ValueList indices;
  for (const Sweep &sweep : sweeps) {
    Value start = lanes.everywhere(sweep.start);
    indices.push_back(sweep.along ? lanes.advance(start, *sweep.along, 1) : start);
    if (sweep.mayLeave)
      lanes.restrictTo(lanes.compare(IntPredicate::Slt, indices.back(), sweep.size));
  }
  for (auto [dimension, sweep] : llvm::enumerate(sweeps))
    if (!sweep.mayLeave || !c.forms.provesNonNegative(sweep.start))
      lanes.requireBelow(indices[dimension], sweep.size, Checker::outside(dimension));
}

void checkTransfer(Op op, Checker &c) {
  vector::Transfer transfer(op);
  Value mask = vector::maskOf(op) ? vector::maskOf(op).mask() : transfer.mask;
  SmallVector<Sweep, 4> sweeps;
  vector::Position lengths;
  for (auto [dimension, start] : llvm::enumerate(c.forms.of(transfer.indices))) {
    Sweep &sweep = sweeps.emplace_back(Sweep{start, c.forms.sizeOf(transfer.base, dimension)});
    if (std::optional<unsigned> result = transfer.map.resultOfDim(dimension)) {
      sweep.along = lengths.size();
      sweep.mayLeave = !transfer.isInBounds(*result);
      lengths.push_back(transfer.type.lengths()[*result]);
    }
  }
  std::optional<Forms> lasts = lastLanes(c, mask, lengths);
  if (!lasts)
    return requireEachLane(c, sweeps, mask);
  Forms movesLanes = *lasts;
  for (const Sweep &sweep : sweeps)
    if (sweep.mayLeave)
      movesLanes.push_back(sweep.size - 1 - sweep.start);
  // Without a mask, `in_bounds` must hold even if another dimension leaves nothing to move.
  Checker::Guards guards = mask ? Checker::Guards(movesLanes) : Checker::Guards();
  for (auto [dimension, sweep] : llvm::enumerate(sweeps)) {
    if (sweep.mayLeave) {
      c.requireAtMost(0, sweep.start, Checker::outside(dimension), {sweep.start, sweep.size}, movesLanes);
      continue;
    }
    c.requireIndex(transfer.base, dimension, sweep.start, guards);
    if (sweep.along)
      c.requireIndex(transfer.base, dimension, sweep.start + (*lasts)[*sweep.along], guards);
  }
}

} // namespace

void requireAccess(Checker &c, Value base, ArrayRef<Linear> indices, Type type) {
  for (auto [dimension, index] : llvm::enumerate(indices))
    c.requireIndex(base, dimension, index);
  if (type != base.type().element())
    requireBox(c, base, indices, *lastLanes(c, {}, vector::lengthsOf(type)));
}

void addVectorRules(CheckRules &rules) {
  rules.add({&vector::load}, [](vector::Load op, Checker &c) {
    requireAccess(c, op.base(), c.forms.of(op.indices()), op.result().type());
  });
  rules.add({&vector::store}, [](vector::Store op, Checker &c) {
    requireAccess(c, op.base(), c.forms.of(op.indices()), op.value().type());
  });
  rules.add({&vector::maskedLoad},
            [](vector::MaskedLoad op, Checker &c) { requireMasked(c, op.base(), op.indices(), op.mask()); });
  rules.add({&vector::maskedStore},
            [](vector::MaskedStore op, Checker &c) { requireMasked(c, op.base(), op.indices(), op.mask()); });
  rules.add({&vector::gather}, checkScattered<vector::Gather>);
  rules.add({&vector::scatter}, checkScattered<vector::Scatter>);
  rules.add({&vector::expandLoad}, checkPacked<vector::MaskedLoad>);
  rules.add({&vector::compressStore}, checkPacked<vector::MaskedStore>);
  rules.add({&vector::transferRead, &vector::transferWrite}, checkTransfer);
}

} // namespace shale
