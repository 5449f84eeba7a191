// Passes arrays to compiled functions as MLIR's descriptors, and takes over their results.
#include "shale/api/Program.h"

#include "shale/dialect/llvm/Lowering.h"
#include "shale/runtime/Runtime.h"
#include "shale/support/Storage.h"
#include "shale/text/Text.h"

#include <malloc.h>

namespace shale {
namespace {

/// The bytes between neighbours in compiled code, which pads odd widths.
int64_t nativeBytes(Type element) {
  if (element.isComplex())
    return 2 * nativeBytes(element.child<Type>(0));
  int64_t bytes = storageBytes(element);
  return bytes <= 16 ? llvm::PowerOf2Ceil(bytes) : llvm::alignTo(bytes, 16);
}

/// The strides in elements, and the offset, under which compiled code can see `array` as a value of `type`.
std::optional<SmallVector<int64_t, 6>> stridesFor(Type type, const Array &array) {
  int64_t bytes = nativeBytes(array.element), dense = 1;
  auto memref = type.as<MemRefType>();
  std::optional<StridedLayout> layout = memref && memref.layout() ? memref.strided() : std::nullopt;
  if (reinterpret_cast<uintptr_t>(array.data) % std::min<int64_t>(bytes / (array.element.isComplex() ? 2 : 1), 8) != 0)
    return std::nullopt;
  SmallVector<int64_t, 6> strides(array.rank());
  for (unsigned i = array.rank(); i-- > 0; dense *= array.sizes[i]) {
    strides[i] = !layout                         ? dense
                 : layout->strides[i].isStatic() ? layout->strides[i].value()
                                                 : array.strides[i] / bytes;
    if (array.sizes[i] > 1 && strides[i] * bytes != array.strides[i] && array.count() != 0)
      return std::nullopt;
  }
  return strides;
}

/// Zeros of this shape, laid out as a value of `type` must be.
Array allocateFor(Type type, Type element, ArrayRef<int64_t> sizes) {
  auto memref = type.as<MemRefType>();
  Sizes fixed = memref && memref.layout() ? memref.strided()->strides : Sizes(sizes.size(), Size::dynamic());
  // Dimensions whose stride is free go outside all the others.
  Size lowest = 0, span = 1;
  for (auto [size, stride] : llvm::zip(sizes, fixed))
    if (stride.isStatic() && size > 0) {
      span = span + Size(std::abs(stride.value())) * (size - 1);
      lowest = lowest + Size(std::min<int64_t>(stride.value(), 0)) * (size - 1);
    }
  int64_t bytes = nativeBytes(element);
  SmallVector<int64_t, 6> strides(sizes.size());
  for (unsigned i = sizes.size(); i-- > 0;)
    strides[i] = ((fixed[i].isStatic() ? fixed[i] : std::exchange(span, span * sizes[i])) * bytes).value();
  Array storage = Array::zeros(element.context().i8, (span * bytes).value());
  return {element, SmallVector<int64_t, 6>(sizes), strides, storage.data - lowest.value() * bytes, storage.owner};
}

/// What one slot of an entry point refers to.
struct Slot {
  /// A descriptor, after room for an unranked one that points to it.
  SmallVector<int64_t, 16> words;
  /// The elements, if they are not the caller's own.
  std::optional<Array> storage;

  ShaleUnrankedMemRef &unranked() { return *reinterpret_cast<ShaleUnrankedMemRef *>(words.data()); }
  ShaleMemRef &ranked() { return *reinterpret_cast<ShaleMemRef *>(words.data() + 2); }
  void *address(Type type) { return type.isRanked() ? static_cast<void *>(&ranked()) : &unranked(); }

  void *pass(Type type, const Array &given) {
    auto strides = stridesFor(type, given);
    if (!strides) {
      storage = allocateFor(type, given.element, given.sizes);
      storage->assign(given);
      strides = stridesFor(type, *storage);
    }
    char *data = storage ? storage->data : given.data;
    if (!type.isMemRef())
      return data;
    auto memref = type.as<MemRefType>();
    Size fixed = memref && memref.layout() ? memref.strided()->offset : 0;
    int64_t offset = fixed.isStatic() ? fixed.value() : 0;
    words = {given.rank(), 0, 0, reinterpret_cast<int64_t>(data) - offset * nativeBytes(given.element), offset};
    words.append(given.sizes);
    words.append(*strides);
    unranked().ranked = &ranked();
    return address(type);
  }

  void *expect(Type type) {
    if (!type.isMemRef())
      return (storage = allocateFor(type, type.element(), encoded(type.shape())))->data;
    words.resize(5 + 2 * type.rank());
    unranked() = {type.rank(), &ranked()};
    return address(type);
  }

  /// `earlier` are the results so far, one of which may already own the memory.
  Array take(Type type, ArrayRef<Array> earlier) {
    if (storage)
      return *storage;
    auto [rank, memref] = unranked();
    int64_t bytes = nativeBytes(type.element());
    Array array{type.element(), {memref->sizes, memref->sizes + rank}, {}, memref->aligned + memref->offset * bytes};
    for (int64_t stride : ArrayRef(memref->sizes + rank, rank))
      array.strides.push_back(stride * bytes);
    void *allocated = memref->allocated;
    if (!type.isRanked())
      std::free(memref);
    if (!allocated) // It is an argument's or a global's.
      return array.copy();
    const Array *twin = llvm::find_if(earlier, [&](const Array &other) { return other.owner.get() == allocated; });
    array.owner =
        twin != earlier.end() ? twin->owner : std::shared_ptr<void>(allocated, [](void *p) { shaleFree(p, ""); });
    return array;
  }
};

/// Working out an affine layout's strides adds to the context the first time, which a call must not.
void prepareLayouts(ArrayRef<Program::Function> functions) {
  for (const Program::Function &function : functions)
    for (Type type : function.bufferType.children<Type>())
      if (auto memref = type.as<MemRefType>())
        memref.strided();
}

Location locationOf(Context &context, StringRef place) {
  auto [start, column] = place.rsplit(':');
  auto [file, line] = start.rsplit(':');
  int64_t position[2];
  if (line.getAsInteger(10, position[0]) || column.getAsInteger(10, position[1]))
    return {};
  return LocationAttr::file(StringAttr::get(context, file), position);
}

} // namespace

FunctionType typeIn(Context &context, FunctionType type) {
  context.allowsUnregisteredDialects |= type.context().allowsUnregisteredDialects;
  return parseType(context, toText(type)).cast<FunctionType>();
}

void trimMemory() { malloc_trim(0); }

void checkArguments(StringRef function, FunctionType type, ArrayRef<Array> arguments) {
  ArrayRef<Type> inputs = type.inputs();
  if (arguments.size() != inputs.size())
    fail({}, "@", function, " takes ", counted(inputs.size(), "argument"),
         inputs.empty() ? "" : concat(" (", inputs, ")"), ", but got ", arguments.size());
  for (const auto &[index, wanted, given] : llvm::enumerate(inputs, arguments)) {
    checkArgument(concat("argument ", index, " of @", function), wanted, given);
    if (wanted.isMemRef() && !given.writable)
      fail({}, "argument ", index, " of @", function, " is a ", wanted, ", but got an array that is read-only");
  }
}

Program::Program(Op module, const CompileOptions &options) : context(&module.context()), threads(options.threads) {
  withDeepStack([&] {
    std::vector<EntryPoint> points = lowerForMachine(module, options, backend::Machine::host());
    jit = std::make_unique<backend::Jit>(module, options.sharedLibraries);
    for (const EntryPoint &point : points)
      entries.push_back({point, reinterpret_cast<void (*)(void *)>(jit->find(llvmir::entryName(point.name)))});
  });
  prepareLayouts(entries);
  context->storage().releaseFiles();
}

void Program::moveTo(Context &heir) {
  heir.inherit(*std::exchange(context, &heir));
  for (Function &function : entries)
    function = {{function.name, {}, typeIn(heir, function.type), typeIn(heir, function.bufferType)}, function.address};
  prepareLayouts(entries);
}

const Program::Function &Program::entry(StringRef name) const {
  for (const Function &function : entries)
    if (function.name == name)
      return function;
  fail({}, "the program has no function '", name, "'");
}

std::vector<Array> Program::call(const Function &function, ArrayRef<Array> arguments) const {
  return call(function, arguments, [&](function_ref<void()> work) {
    std::lock_guard lock(reporting);
    work();
  });
}

std::vector<Array> Program::call(const Function &function, ArrayRef<Array> arguments, Exclusion exclusively) const {
  auto fits = [](Type wanted, const Array &given) {
    return accepts(wanted, given) && (given.writable || !wanted.isMemRef());
  };
  if (!llvm::equal(function.type.inputs(), arguments, fits))
    exclusively([&] { checkArguments(function.name, function.type, arguments); });
  ArrayRef<Type> types = function.bufferType.children<Type>();
  SmallVector<Slot, 4> slots(types.size());
  SmallVector<void *, 8> addresses;
  for (auto [index, type, slot] : llvm::enumerate(types, slots))
    addresses.push_back(index < arguments.size() ? slot.pass(type, arguments[index]) : slot.expect(type));

  ShaleFailure failure;
  if (shaleCall(function.address, addresses.data(), int(threads), &failure))
    exclusively([&] { fail(locationOf(*context, failure.place), static_cast<const char *>(failure.message)); });
  for (auto [type, slot, argument] : llvm::zip(function.type.inputs(), slots, arguments))
    if (type.isMemRef() && slot.storage)
      argument.assign(*slot.storage);
  std::vector<Array> results;
  for (size_t index : llvm::seq(arguments.size(), types.size()))
    results.push_back(slots[index].take(types[index], results));
  return results;
}

} // namespace shale
