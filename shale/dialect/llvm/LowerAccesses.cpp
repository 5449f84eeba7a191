// Lowers the memref ops that read and write elements.
#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/llvm/Descriptors.h"
#include "shale/dialect/memref/Ops.h"

namespace shale::llvmir {
namespace {

/// From the first packed descriptor to the second.
void copyStrided(Lowering &l, Values sides, int64_t elementBytes) {
  ValueList arguments = {l.integer(elementBytes)};
  for (Value packed : sides) {
    Value unranked = toUnranked(l, packed, false);
    arguments.push_back(l.stackSlot(unranked.type()));
    l.storeTo(arguments.back(), unranked);
  }
  l.callExternal("memrefCopy", arguments);
}

bool lowerCopy(memref::Copy op, Lowering &l) {
  auto isDense = [](Value memref) {
    auto type = memref.type().as<MemRefType>();
    return type && (!type.layout() || shaped::areTrailingDimsContiguous(type, type.rank()));
  };
  int64_t bytes = bytesOf(elementOf(op.source()));
  if (isDense(op.source()) && isDense(op.target())) {
    Value to = firstElement(l, op.target()), from = firstElement(l, op.source());
    moveBytes(l, to, from, productOf(l, bytes, l.descriptor(op.source()).sizes));
    return l.finish(op);
  }
  copyStrided(l, l.lowered(op.operands()), bytes);
  return l.finish(op);
}

/// Retries `update`, which makes ops on original values, until no other thread has come between.
bool lowerAtomic(Op op, Lowering &l, Value memref, Values indices, function_ref<Value(Value)> update) {
  Type original = op.result().type(), type = loweredType(original),
       bits = IntegerType::get(l.context(), 8 * bytesOf(type));
  if (!l.canBranch() || !llvm::isPowerOf2_32(bits.width()))
    return false;
  auto convert = [&](Value value, Type to) {
    if (value.type().isFloat())
      value = l.create(bitcast, {value, IntegerType::get(l.context(), type.width())});
    value = l.resize(value, IntegerType::get(l.context(), to.width()), false);
    return to.isFloat() ? l.create(bitcast, {value, to}) : value;
  };
  Value at = l.address(memref, indices, true), result;
  l.repeat({l.loadFrom(at, bits)}, [&](ValueList &carried) {
    Value old = convert(carried[0], type);
    Value updated = l.lowered(update(type == original ? old : l.create(builtin::unrealizedCast, {old, {original}})));
    result = old;
    Value outcome = l.create(cmpXchg, {at, carried[0], convert(updated, bits)});
    carried = {l.member(outcome, 0)};
    return l.create(xor_, {l.member(outcome, 1), l.number(l.context().i1, 1)});
  });
  return l.finish(op, result);
}

/// A transfer is complete when it starts. Its stride applies to the side with the lower memory space, the slower one.
bool lowerDma(memref::DmaStart op, Lowering &l) {
  auto spaceOf = [](memref::Address side) {
    auto space = memorySpaceOf(side.memref.type()).as<IntegerAttr>();
    return space ? space.signedValue() : 0;
  };
  int64_t bytes = bytesOf(elementOf(op.source().memref));
  if (bytes != bytesOf(elementOf(op.target().memref)))
    return false;
  Mixed count = l.loweredIndex(op.count()), rows = 1, run = count, stride = count;
  if (!op.striding().empty()) {
    stride = l.loweredIndex(op.striding()[0]);
    run = l.intrinsic("llvm.smax", {l.lowered(op.striding()[1]), l.integer(1)}, l.i64);
    rows = l.create(sDiv, {l.integer(count), l.integer(run)});
  }
  bool targetIsSlower = spaceOf(op.target()) < spaceOf(op.source());
  auto describe = [&](memref::Address side, bool isSlower) {
    Value start = l.address(side.memref, side.indices);
    return l.pack({start, start, 0, {rows, run}, {isSlower ? stride : run, 1}});
  };
  copyStrided(l, {describe(op.source(), !targetIsSlower), describe(op.target(), targetIsSlower)}, bytes);
  return l.finish(op);
}

} // namespace

void addAccessRules(Rules &rules) {
  rules.add(memref::copy, lowerCopy);
  rules.add(memref::dmaStart, lowerDma);
  rules.add(memref::dmaWait, [](Op op, Lowering &l) { return l.finish(op); });
  rules.add(memref::load, [](memref::Load op, Lowering &l) {
    Value at = l.address(op.memref(), op.indices(), true);
    return l.finish(op, l.loadFrom(at, elementOf(op.memref()), op.alignment(), op.isNontemporal()));
  });
  rules.add(memref::store, [](memref::Store op, Lowering &l) {
    Value at = l.address(op.memref(), op.indices(), true);
    l.storeTo(at, l.lowered(op.value()), op.alignment(), op.isNontemporal());
    return l.finish(op);
  });
  rules.add(memref::prefetch, [](memref::Prefetch op, Lowering &l) {
    Type i32 = l.context().i32;
    l.intrinsic("llvm.prefetch", {l.address(op.memref(), op.indices()), l.number(i32, op.isWrite()),
                                  l.number(i32, op.localityHint()), l.number(i32, op.isDataCache())});
    return l.finish(op);
  });
  rules.add(memref::atomicRMW, [](memref::AtomicRMW op, Lowering &l) {
    return lowerAtomic(op, l, op.memref(), op.indices(),
                       [&](Value old) { return arith::combine(l, op.kind(), old, op.value()); });
  });
  rules.add(memref::genericAtomicRMW, [](memref::GenericAtomicRMW op, Lowering &l) {
    return lowerAtomic(op, l, op.memref(), op.indices(), [&](Value old) {
      Value updated = l.cloneBody(op.entryBlock(), old)[0];
      op.body().clear();
      return updated;
    });
  });
}

} // namespace shale::llvmir
