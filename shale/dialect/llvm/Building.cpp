// What lowering rules build llvm ops with.
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/llvm/Lowering.h"
#include "shale/ir/Evaluator.h"

#include <llvm/Support/xxhash.h>

namespace shale::llvmir {
namespace {

/// The same bits, with elements of a type that LLVM has.
Attr withLoweredType(Attr value) {
  if (auto parts = value.as<ArrayAttr>())
    return ArrayAttr::get(value.context(), {withLoweredType(parts[0]), withLoweredType(parts[1])});
  Type type = value.type(), element = loweredType(type.element());
  if (auto dense = value.as<DenseAttr>()) {
    Type row = VectorType::get(type.rank() ? type.shape() : Shape(Size(1)), element);
    return row == type ? dense : dense.reshaped(row);
  }
  return element == type ? value : scalarFromBits(element, *scalarBits(value));
}

int64_t scalarAlignment(Type type) {
  while (isArray(type) || isStruct(type))
    type = type.child<Type>(0);
  return std::min<int64_t>(bytesOf(type.element()), 8);
}

} // namespace

Value Lowering::literal(Attr value) {
  Attr held = withLoweredType(value);
  Value &known = literals[held];
  if (!known) {
    Type type = held.is<ArrayAttr>() ? ComplexType::get(held.child<Attr>(0).type()) : held.type();
    known = atStart(scope.entryBlock()).create(llvmir::constant, {held, loweredType(type)});
  }
  return known;
}

Value Lowering::number(Type type, int64_t value) { return literal(arith::numberAttr(type, value)); }

Value Lowering::text(StringRef text) {
  SymbolRefAttr &name = module.texts[text];
  if (!name) {
    auto bytes = StringAttr::get(context(), concat(text, '\0'));
    StringAttr symbol = freshSymbolName(module.table, concat("text_", llvm::utohexstr(llvm::xxh3_64bits(text))));
    Builder(context(), location)
        .atStart(module.table.entryBlock())
        .create(global, {symbol, {}, TypeAttr::get(arrayType(text.size() + 1, context().i8)), bytes, true, true});
    name = SymbolRefAttr::get(symbol);
  }
  return create(addressOf, {name, pointer});
}

Value Lowering::place() { return text(placeOf(context(), location)); }

Mixed Lowering::sum(Mixed a, Mixed b) {
  if (a.isLiteral() && b.isLiteral())
    return int64_t(uint64_t(a.literal()) + uint64_t(b.literal()));
  if (a == Mixed(0) || b == Mixed(0))
    return a == Mixed(0) ? b : a;
  return create(add, {integer(a), integer(b), arith::Overflow::Nsw});
}

Mixed Lowering::product(Mixed a, Mixed b) {
  if (a.isLiteral() && b.isLiteral())
    return int64_t(uint64_t(a.literal()) * uint64_t(b.literal()));
  if (a == Mixed(0) || b == Mixed(1))
    return a;
  if (b == Mixed(0) || a == Mixed(1))
    return b;
  return create(mul, {integer(a), integer(b), arith::Overflow::Nsw});
}

Value Lowering::resize(Value value, Type type, bool isSigned) {
  unsigned from = value.type().element().width(), to = type.element().width();
  if (from == to)
    return value;
  return create(to < from ? trunc : isSigned ? sExt : zExt, {value, value.type().withElement(type.element())});
}

Value Lowering::member(Value aggregate, ArrayRef<int64_t> position) {
  while (!position.empty()) {
    auto insertion = aggregate.producer(insertValue);
    if (!insertion)
      break;
    ArrayRef<int64_t> written = insertion.position();
    size_t shared = std::min(written.size(), position.size());
    if (written.take_front(shared) != position.take_front(shared)) {
      aggregate = insertion.container();
    } else if (shared == written.size()) {
      aggregate = insertion.value();
      position = position.drop_front(shared);
    } else {
      break;
    }
  }
  if (position.empty())
    return aggregate;
  Type type = memberType(aggregate.type(), position);
  if (aggregate.producer(poison))
    return poisonOf(type);
  auto known = aggregate.producer(llvmir::constant);
  if (auto dense = known ? known.value().as<DenseAttr>() : DenseAttr();
      dense && dense.type().isVector() && loweredType(dense.type()) == aggregate.type()) {
    int64_t first = 0;
    for (auto [index, size] : llvm::zip(position, dense.type().shape()))
      first = first * size.value() + index;
    auto part = VectorType::get(dense.type().shape().drop_front(position.size()), dense.type().element());
    return literal(dense.slice(part, first * part.lanes()));
  }
  return create(extractValue, {aggregate, position, type});
}

ValueList Lowering::members(Value aggregate) {
  ValueList found(memberCount(aggregate.type()));
  size_t missing = found.size();
  for (InsertValue insertion;
       missing > 0 && (insertion = aggregate.producer(insertValue)) && insertion.position().size() == 1;
       aggregate = insertion.container())
    if (Value &latest = found[insertion.position().front()]; !latest) {
      latest = insertion.value();
      --missing;
    }
  for (auto [index, value] : llvm::enumerate(found))
    if (!value)
      value = member(aggregate, int64_t(index));
  return found;
}

Value Lowering::withMember(Value aggregate, ArrayRef<int64_t> position, Value value) {
  return position.empty() ? value : create(insertValue, {aggregate, value, position});
}

Value Lowering::aggregate(Type type, Values members) {
  Value result = poisonOf(type);
  for (auto [index, member] : llvm::enumerate(members))
    result = withMember(result, int64_t(index), member);
  return result;
}

Value Lowering::shuffle(Value first, Value second, ArrayRef<int32_t> lanes) {
  return create(shuffleVector,
                {first, second ? second : poisonOf(first.type()), DenseArrayAttr::ofI32(context(), lanes)});
}

Value Lowering::splat(Type row, Value scalar) {
  if (auto known = scalar.producer(llvmir::constant))
    return literal(DenseAttr::splat(row, known.value()));
  return shuffle(withLane(poisonOf(row), 0, scalar), {}, SmallVector<int32_t>(row.size(0).value()));
}

Value Lowering::mapRows(Type type, Values operands, function_ref<Value(Type, Values)> body) {
  if (!isArray(type))
    return body(type, operands);
  auto parts = llvm::map_to_vector<3>(operands, [&](Value operand) {
    return isArray(operand.type()) ? members(operand) : ValueList(memberCount(type), operand);
  });
  ValueList rows;
  for (int64_t index : llvm::seq(memberCount(type))) {
    auto picked = llvm::map_to_vector(parts, [&](const ValueList &part) { return part[index]; });
    rows.push_back(mapRows(type.child<Type>(0), picked, body));
  }
  return aggregate(type, rows);
}

Value Lowering::mapLanes(Type type, Values operands, function_ref<Value(Type, Values)> body) {
  if (!type.isVector())
    return body(type, operands);
  Value result = poisonOf(type);
  for (int64_t index : llvm::seq(type.size(0).value())) {
    auto pick = [&](Value operand) { return operand.type().isVector() ? lane(operand, index) : operand; };
    result = withLane(result, index, body(type.element(), llvm::map_to_vector(operands, pick)));
  }
  return result;
}

Value Lowering::intrinsic(StringRef name, Values arguments, Type result, arith::FastMath flags) {
  Op op = create(callIntrinsic, {StringAttr::get(context(), name), arguments, ArrayRef(&result, result ? 1 : 0),
                                 flags == arith::FastMath::None ? std::nullopt : std::optional(flags)});
  return result ? op.result() : Value();
}

Value Lowering::callExternal(StringRef name, Values arguments, Type result) {
  ArrayRef results(&result, result ? 1 : 0);
  auto type = FunctionType::get(context(), arguments.types(), results);
  Op callee = findSymbol(module.table, name);
  // The program may use the name for something of its own. The back end strips this prefix.
  if (callee && options().usesRuntime && !(callee.is(func) && callee.region().empty() && functionType(callee) == type))
    return callExternal(concat(externalPrefix, name), arguments, result);
  if (!callee)
    callee = Builder(context(), location)
                 .atStart(module.table.entryBlock())
                 .create(func, {StringAttr::get(context(), name), {}, TypeAttr::get(type)});
  if (!callee.has(FunctionLike) || functionType(callee) != type)
    throw Error(location, concat("lowering this needs the external function @", name, " of type ", type))
        .note(callee.location(), "but the name is already taken here");
  SymbolRefAttr symbol = SymbolRefAttr::get(context(), name);
  Op op = callee.is(func) ? Op(create(call, {symbol, arguments, results}))
                          : create(func::call, {symbol, arguments, results});
  return result ? op.result() : Value();
}

Value Lowering::offsetBy(Value base, Mixed index, Type element, bool isInBounds) {
  return index == Mixed(0) ? base : create(getElementPtr, {base, integer(index), TypeAttr::get(element), isInBounds});
}

Value Lowering::address(Value memref, Values indices, bool isInBounds) {
  Descriptor parts = descriptor(memref);
  // The constant part comes last, where it can become an instruction's displacement.
  Mixed varying = 0, fixed = 0;
  auto include = [&](Mixed term) {
    (term.isLiteral() ? fixed : varying) = sum(term.isLiteral() ? fixed : varying, term);
  };
  include(parts.offset);
  for (auto [index, stride] : llvm::zip(indices, parts.strides))
    include(product(loweredIndex(index), stride));
  return offsetBy(parts.aligned, sum(varying, fixed), loweredType(memref.type().element()), isInBounds);
}

Value Lowering::loadFrom(Value address, Type type, std::optional<int64_t> alignment, bool isNontemporal) {
  return create(load, {address, type, alignment.value_or(scalarAlignment(type)), isNontemporal});
}

void Lowering::storeTo(Value address, Value value, std::optional<int64_t> alignment, bool isNontemporal) {
  create(store, {value, address, alignment.value_or(scalarAlignment(value.type())), isNontemporal});
}

Value Lowering::stackSlot(Type type, int64_t count, std::optional<int64_t> alignment) {
  slotBytes += count * bytesOf(type);
  Value size = integer(count);
  return after(size.producer()).create(alloca_, {size, TypeAttr::get(type), alignment, pointer});
}

Value Lowering::scratch(Type type) {
  Value &slot = scratchSlots[type];
  return slot = slot ? slot : stackSlot(type);
}

void Lowering::repeat(ValueList carried, function_ref<Value(ValueList &)> body) {
  Block &before = *block(), &after = before.splitAt(position()), &loop = Block::create(context());
  before.region()->insert(loop, &after);
  loop.addArguments(Values(carried).types());
  atEnd(before).create(br, {&loop, carried});
  moveToEnd(loop);
  carried = loop.arguments().toList();
  Value again = body(carried);
  create(condBr, {again, &loop, carried, &after});
  moveToStart(after);
}

Value Lowering::pack(const Descriptor &parts) {
  Sizes shape(parts.sizes.size(), Size::dynamic());
  Value packed =
      aggregate(loweredType(MemRefType::get(shape, i64)), {parts.allocated, parts.aligned, integer(parts.offset)});
  for (int64_t dimension : llvm::seq(std::ssize(shape))) {
    packed = withMember(packed, {sizesAt, dimension}, integer(parts.sizes[dimension]));
    packed = withMember(packed, {stridesAt, dimension}, integer(parts.strides[dimension]));
  }
  return packed;
}

Descriptor Lowering::unpack(Value packed, MemRefType type) {
  auto part = [&](Size known, ArrayRef<int64_t> position) {
    return known.isStatic() ? Mixed(known.value()) : member(packed, position);
  };
  StridedLayout layout = *type.strided();
  Descriptor parts{member(packed, allocatedAt), member(packed, alignedAt), part(layout.offset, offsetAt)};
  for (int64_t dimension : llvm::seq(type.rank())) {
    parts.sizes.push_back(part(type.size(dimension), {sizesAt, dimension}));
    parts.strides.push_back(part(layout.strides[dimension], {stridesAt, dimension}));
  }
  if (!type.layout())
    parts.strides = denseStrides(parts.sizes);
  return parts;
}

MixedList Lowering::denseStrides(ArrayRef<Mixed> sizes) {
  MixedList strides(sizes.size(), 1);
  for (size_t dimension = sizes.size(); dimension-- > 1;)
    strides[dimension - 1] = product(strides[dimension], sizes[dimension]);
  return strides;
}

} // namespace shale::llvmir
