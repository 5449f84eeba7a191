// Calls the runtime's functions with arrays for arguments.
#include "shale/runtime/Builtins.h"

#include "shale/ir/Context.h"

extern "C" void printString(const char *text);
extern "C" void printF64(double value);

namespace shale {
namespace {

template <typename Result, typename... Arguments> Result call(const ShaleFunction &function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(function.address)(arguments...);
}

/// An array in the form that compiled code passes it.
struct Descriptor {
  Descriptor(const Array &given, int64_t offset) : array(given.hasWholeStrides() ? given : given.copy()) {
    int64_t bytes = array.elementBytes();
    words = {0, reinterpret_cast<int64_t>(array.data) - offset * bytes, offset};
    words.append(array.sizes);
    for (int64_t stride : array.strides)
      words.push_back(stride / bytes);
    unranked = {array.rank(), reinterpret_cast<ShaleMemRef *>(words.data())};
  }
  Array array;
  SmallVector<int64_t, 16> words;
  ShaleUnrankedMemRef unranked;
};

/// The bytes in the elements that a function such as printMemref2dF32 reads.
size_t elementBytesFor(StringRef name) {
  unsigned bits = 64;
  name.substr(name.find_last_not_of("0123456789") + 1).getAsInteger(10, bits);
  return (name.drop_back(2).ends_with("C") ? 2 : 1) * bits / 8;
}

bool suits(const ShaleFunction &function, char letter, const Array &argument) {
  StringRef name = function.name;
  if (letter == 'R' && argument.rank() != unsigned(name[name.find_first_of("01234")] - '0'))
    return false;
  if (letter == 'R' || letter == 'U')
    return argument.elementBytes() == elementBytesFor(name);
  Type type = argument.element;
  return argument.rank() == 0 && (letter == 'i'   ? type.isIntOrIndex() && type.width() <= 64
                                  : letter == 'h' ? type.width() == 16
                                  : letter == 'f' ? type.isF32()
                                                  : letter == 'd' && type.isF64());
}

} // namespace

const ShaleFunction *findBuiltin(StringRef name) {
  constexpr StringRef prefix = "_mlir_ciface_";
  name.consume_front(prefix);
  for (const ShaleFunction *function = shaleFunctions; function->name; ++function) {
    StringRef known = function->name;
    known.consume_front(prefix);
    if (known == name && function->signature[0] != '?')
      return function;
  }
  return nullptr;
}

std::optional<Array> callBuiltin(Context &context, const ShaleFunction &function, ArrayRef<Array> arguments,
                                 int64_t offset) {
  StringRef signature = function.signature, letters = signature.drop_front();
  if (arguments.size() != letters.size())
    fail({}, "'", function.name, "' takes ", counted(letters.size(), "argument"), ", not ", arguments.size());
  for (auto [letter, argument] : llvm::zip(letters, arguments))
    if (!suits(function, letter, argument))
      fail({}, "'", function.name, "' cannot take a value of type ", argument.describe());

  if (signature == "d")
    return Array::of(FloatAttr::get(context.f64, call<double>(function)));
  if (signature == "i")
    return Array::of(IntegerAttr::get(context.i64, call<int64_t>(function)));
  if (signature == "iUU") {
    Descriptor actual(arguments[0], 0), expected(arguments[1], 0);
    return Array::of(IntegerAttr::get(context.i64, call<int64_t>(function, &actual.unranked, &expected.unranked)));
  }
  auto first = [&]<typename T>(T value) { return std::memcpy(&value, arguments[0].data, sizeof value), value; };
  switch (letters.empty() ? 'v' : letters[0]) {
  case 'i': call<void>(function, arguments[0].at(0).cast<IntegerAttr>().signedValue()); break;
  case 'h': call<void>(function, first(uint16_t())); break;
  case 'f': call<void>(function, first(float())); break;
  case 'd': call<void>(function, first(double())); break;
  case 'R': call<void>(function, Descriptor(arguments[0], offset).words.data()); break;
  case 'U': {
    Descriptor memref(arguments[0], offset);
    call<void>(function, &memref.unranked);
    break;
  }
  default: call<void>(function);
  }
  return std::nullopt;
}

void printText(StringRef text) { printString(text.str().c_str()); }

void printScalar(Attr scalar) {
  if (auto number = scalar.as<FloatAttr>())
    return printF64(number.toDouble());
  Type type = scalar.type();
  bool isUnsigned = type.isIndex() || type.width() == 1 || type.cast<IntegerType>().isUnsigned();
  printText(llvm::toString(scalar.cast<IntegerAttr>().value(), 10, !isUnsigned));
}

CapturedOutput::CapturedOutput(std::string &text)
    : output{[](void *state, const char *more, size_t size) { static_cast<std::string *>(state)->append(more, size); },
             &text},
      earlier(shaleSetOutput(&output)) {}

} // namespace shale
