// Lowers the vector ops that read and write memory, a row at a time.
#include "shale/dialect/llvm/Rows.h"
#include "shale/dialect/vector/Common.h"
#include "shale/dialect/vector/Expand.h"

namespace shale::llvmir {
namespace {

using vector::laneCount;
using vector::lengthsOf;

/// One row's access to a memref of scalars. Each of those takes whole bytes, whereas LLVM packs a row's bits.
struct RowAccess {
  RowAccess(Lowering &l, Value address, Type row, std::optional<int64_t> alignment = {})
      : l(l), address(address), row(row), stored(row), alignment(alignment) {
    if (row.element().isInteger())
      stored = row.withElement(IntegerType::get(l.context(), 8 * bytesOf(row.element())));
  }

  Value convert(Value value, Type type) const { return value.type() == type ? value : l.resize(value, type, false); }
  /// Makes it a gather or scatter, of lanes that are these multiples of `stride` elements past the address.
  void spreadBy(Value offsets, Mixed stride) {
    if (stride != Mixed(1)) {
      offsets = l.resize(offsets, l.i64);
      offsets = l.create(mul, {offsets, l.splat(offsets.type(), l.integer(stride))});
    }
    address = l.offsetBy(address, offsets, row.element());
    loadName = "llvm.masked.gather";
    storeName = "llvm.masked.scatter";
    if (!mask)
      mask = l.number(row.withElement(l.context().i1), 1);
  }
  Value load(Value passThrough = {}) const {
    if (!mask)
      return convert(l.loadFrom(address, stored, alignment, isNontemporal), row);
    return convert(l.intrinsic(loadName, {address, mask, convert(passThrough, stored)}, stored), row);
  }
  void store(Value value) const {
    if (mask)
      l.intrinsic(storeName, {convert(value, stored), address, mask});
    else
      l.storeTo(address, convert(value, stored), alignment, isNontemporal);
  }

  Lowering &l;
  Value address;
  Type row, stored;
  std::optional<int64_t> alignment;
  bool isNontemporal = false;
  Value mask;
  StringRef loadName = "llvm.masked.load", storeName = "llvm.masked.store";
};

/// Lowers a load or store of any kind but a transfer. `data` is the value stored or passed through, if there is one.
template <typename View> bool lowerAccess(View op, Lowering &l, Value data, Value mask = {}, Value offsets = {}) {
  Type base = op.base().type(), type = data ? data.type() : op.result().type();
  if (!base.isMemRef() || vector::maskOf(op))
    return false;
  bool loads = op.numResults() != 0, isNontemporal = false;
  if constexpr (requires { op.isNontemporal(); })
    isNontemporal = op.isNontemporal();
  Value start = l.address(op.base(), op.indices());
  if (base.element().isVector()) {
    if (loads)
      return l.finish(op, l.loadFrom(start, loweredType(type), op.alignment(), isNontemporal));
    l.storeTo(start, l.lowered(data), op.alignment(), isNontemporal);
    return l.finish(op);
  }
  MixedList strides = l.descriptor(op.base()).strides;
  Mixed innerStride = strides.empty() ? 1 : strides.pop_back_val();
  bool isPacked = op.is(vector::expandLoad, vector::compressStore);
  ArrayRef<int64_t> unplaced = outerLengths(type).drop_back(std::min(outerLengths(type).size(), strides.size()));
  op.require(offsets || mask || elementCount(asShape(unplaced)) == 1, "has no place in ", base, " for the rows of ",
             type);
  op.require(!isPacked || innerStride == Mixed(1), "needs an innermost stride of 1, but has ", base);
  auto rowsIfAny = [&](Value original) { return original ? rowsOf(l, original) : ValueList(); };
  ValueList dataRows = rowsIfAny(data), maskRows = rowsIfAny(mask), offsetRows = rowsIfAny(offsets);
  Mixed distance = 0;
  ValueList rows;
  vector::forEachPosition(l.location, outerLengths(type), [&](ArrayRef<int64_t> position) {
    auto rowOf = [&](const ValueList &all) {
      return all.empty() ? Value() : all[vector::laneAt(position, outerLengths(type))];
    };
    if (!offsets && !isPacked) {
      distance = 0;
      for (auto [index, stride] : llvm::zip(llvm::reverse(position), llvm::reverse(strides)))
        distance = l.sum(distance, l.product(index, stride));
    }
    RowAccess access(l, l.offsetBy(start, distance, loweredType(type.element())), rowType(type),
                     distance == Mixed(0) ? op.alignment() : std::nullopt);
    access.isNontemporal = isNontemporal;
    access.mask = rowOf(maskRows);
    if (offsets) {
      auto written = offsets.type().element().as<IntegerType>();
      Value lanes = rowOf(offsetRows);
      access.spreadBy(written && written.isUnsigned() ? l.resize(lanes, l.i64, false) : lanes, innerStride);
    } else if (isPacked) {
      access.loadName = "llvm.masked.expandload";
      access.storeName = "llvm.masked.compressstore";
      if (type.rank() > 1)
        distance = l.sum(distance, l.intrinsic("llvm.vector.reduce.add", l.resize(access.mask, l.i64, false), l.i64));
    } else if (mask && innerStride != Mixed(1)) {
      access.spreadBy(laneNumbers(l, access.row.withElement(l.i64)), innerStride);
    }
    if (loads)
      rows.push_back(access.load(rowOf(dataRows)));
    else
      access.store(rowOf(dataRows));
  });
  return loads ? l.finish(op, fromRows(l, type, rows)) : l.finish(op);
}

bool lowerTransfer(Op op, Lowering &l) {
  vector::Transfer transfer(op);
  if (!transfer.base.type().isMemRef() || vector::maskOf(op) || !vector::isRowTransfer(transfer))
    return false;
  RowAccess access(l, l.address(transfer.base, transfer.indices), rowType(transfer.type));
  if (transfer.mask)
    access.mask = l.lowered(transfer.mask);
  if (std::optional<unsigned> dim = transfer.rank() ? transfer.map.result(0).asDim() : std::nullopt) {
    Descriptor descriptor = l.descriptor(transfer.base);
    if (!transfer.isInBounds()) {
      Mixed remaining = l.sum(descriptor.sizes[*dim], l.product(l.loweredIndex(transfer.indices[*dim]), -1));
      Value inside = firstLanes(l, transfer.type.lanes(), remaining);
      access.mask = access.mask ? l.create(and_, {access.mask, inside}) : inside;
    }
    if (descriptor.strides[*dim] != Mixed(1) && transfer.type.lanes() > 1)
      access.spreadBy(laneNumbers(l, access.row.withElement(l.i64)), descriptor.strides[*dim]);
  }
  if (auto read = op.as(vector::transferRead))
    return l.finish(op, access.load(access.mask ? l.splat(access.row, l.lowered(read.padding())) : Value()));
  access.store(l.lowered(op.operand(0)));
  return l.finish(op);
}

bool lowerTypeCast(vector::Cast op, Lowering &l) {
  Type type = op.result().type();
  auto bytes = [](Type memref) { return memref.elementCount() * bytesOf(loweredType(memref.element())); };
  op.require(laneCount(type.element()) * laneCount(type) == rowLength(type.element()) ||
                 bytes(type) == bytes(op.source().type()),
             "cannot view ", op.source().type(), " as ", type,
             ", because rows of vectors are padded or packed in memory");
  Descriptor result = l.descriptor(op.source());
  result.sizes = MixedList(lengthsOf(type));
  result.strides = l.denseStrides(result.sizes);
  return l.finish(op, result);
}

} // namespace

void addVectorMemoryRules(Rules &rules) {
  rules.add(vector::load, [](vector::Load op, Lowering &l) { return lowerAccess(op, l, {}); });
  rules.add(vector::store, [](vector::Store op, Lowering &l) { return lowerAccess(op, l, op.value()); });
  for (const auto *def : {&vector::maskedLoad, &vector::expandLoad})
    rules.add(*def, [](vector::MaskedLoad op, Lowering &l) { return lowerAccess(op, l, op.passThrough(), op.mask()); });
  for (const auto *def : {&vector::maskedStore, &vector::compressStore})
    rules.add(*def, [](vector::MaskedStore op, Lowering &l) { return lowerAccess(op, l, op.value(), op.mask()); });
  rules.add(vector::gather, [](vector::Gather op, Lowering &l) {
    return lowerAccess(op, l, op.passThrough(), op.mask(), op.offsets());
  });
  rules.add(vector::scatter,
            [](vector::Scatter op, Lowering &l) { return lowerAccess(op, l, op.value(), op.mask(), op.offsets()); });
  rules.add(vector::transferRead, lowerTransfer);
  rules.add(vector::transferWrite, lowerTransfer);
  rules.add(vector::typeCast, lowerTypeCast);
}

} // namespace shale::llvmir
