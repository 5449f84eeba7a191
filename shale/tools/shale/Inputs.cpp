// Makes a function's arguments from what --input says.
#include "shale/api/Program.h"
#include "shale/runtime/NumPy.h"
#include "shale/support/Files.h"
#include "shale/support/Limits.h"
#include "shale/tools/shale/Commands.h"

#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>

namespace shale::command {
namespace {

/// Reads `2.5`, `true`, `(1, -2)` for a complex number, or nested lists of those.
class LiteralReader {
public:
  LiteralReader(StringRef text, Type element) : rest(text.trim()), element(element) {}

  Attr read(Type wanted) {
    readLevel(0);
    if (!rest.empty())
      fail({}, "expected the end of the literal, but found '", rest, "'");
    // One number fills an array of a known shape.
    Shape shape = sizes.empty() && wanted.hasStaticShape() ? wanted.shape() : Shape(sizes);
    return DenseAttr::fromBits(TensorType::get(shape, element), bits);
  }

private:
  bool accept(StringRef token) { return rest.consume_front(token) && (rest = rest.ltrim(), true); }
  void expect(StringRef token) {
    if (!accept(token))
      fail({}, "expected '", token, "', but found ", rest.empty() ? "the end" : concat("'", rest, "'"));
  }

  void readNumber(Type type) {
    StringRef word = rest.take_until([](char c) { return StringRef(",[]() ").contains(c); }), digits = word;
    accept(word);
    if (auto format = type.as<FloatType>()) {
      APFloat value(format.semantics());
      if (!llvm::errorToBool(value.convertFromString(word, APFloat::rmNearestTiesToEven).takeError()))
        return bits.push_back(value.bitcastToAPInt());
    }
    APInt value;
    bool isNegative = digits.consume_front("-");
    digits = !type.isBool()                     ? digits
             : word.equals_insensitive("true")  ? "1"
             : word.equals_insensitive("false") ? "0"
                                                : digits;
    if (type.isFloat() || digits.getAsInteger(digits.starts_with("0x") ? 0 : 10, value))
      fail({}, "expected a .npy file, 'random' or a literal of type ", type, ", but found '", word, "'");
    value = value.zext(value.getBitWidth() + 1);
    if (isNegative)
      value.negate();
    auto integer = type.as<IntegerType>();
    bool fitsSigned = value.isSignedIntN(type.width()),
         fitsUnsigned = !value.isNegative() && value.isIntN(type.width());
    if (!(fitsSigned && !(integer && integer.isUnsigned())) && !(fitsUnsigned && !(integer && integer.isSigned())))
      fail({}, word, " does not fit in ", type);
    bits.push_back(value.sextOrTrunc(type.width()));
  }

  void readElement() {
    if (!element.isComplex())
      return readNumber(element);
    expect("("), readNumber(element.child<Type>(0)), expect(","), readNumber(element.child<Type>(0)), expect(")");
  }

  void readLevel(unsigned level) {
    bool isList = accept("[");
    if (isList && level == sizes.size() && bits.empty() && level < limits::nesting)
      sizes.push_back(Size::dynamic());
    if (isList != (level < sizes.size()))
      fail({}, "the lists are not all nested equally deep");
    if (!isList)
      return readElement();
    int64_t length = 0;
    for (; !accept("]"); ++length) {
      if (length)
        expect(",");
      readLevel(level + 1);
    }
    if (!sizes[level].mayEqual(length))
      fail({}, "one list has ", sizes[level], " items, and another beside it has ", length);
    sizes[level] = length;
  }

  StringRef rest;
  Type element;
  Sizes sizes;
  SmallVector<APInt> bits;
};

Array randomArray(Type type, StringRef shape, uint64_t seed) {
  if (shape.empty() && !type.hasStaticShape())
    fail({}, type, " has dynamic sizes, so give them, as in random:8x128");
  SmallVector<int64_t> sizes(shape.empty() ? encoded(type.shape()) : ArrayRef<int64_t>());
  if (!shape.empty())
    for (StringRef size : llvm::split(shape, 'x'))
      if (size.getAsInteger(10, sizes.emplace_back()) || sizes.back() < 0)
        fail({}, "expected sizes such as random:8x128, but found 'random:", shape, "'");
  return Array::random(type.element(), sizes, seed);
}

/// A .npz file's members are matched in the order they were saved.
void addArguments(std::vector<Array> &arguments, FunctionType function, StringRef input) {
  if (input.ends_with(".npy") || input.ends_with(".npz") || input.contains('/') ||
      (input != "random" && input.contains('.') && llvm::sys::fs::is_regular_file(input))) {
    for (NamedArray &member : readNumPy(function.context(), input, InputFile::open(input)->bytes()))
      arguments.push_back(std::move(member.array));
    return;
  }
  ArrayRef<Type> types = function.inputs();
  if (arguments.size() >= types.size())
    return arguments.push_back({});
  Type type = types[arguments.size()];
  if (!type.element().isScalar())
    fail({}, "no array can stand for ", type);
  auto [word, shape] = input.split(':');
  arguments.push_back(word == "random" ? randomArray(type, shape, arguments.size())
                                       : Array::of(LiteralReader(input, type.element()).read(type)));
}

} // namespace

std::vector<Array> readArguments(StringRef name, FunctionType type, ArrayRef<std::string> inputs) {
  std::vector<Array> arguments;
  for (const std::string &input : inputs) {
    try {
      addArguments(arguments, type, input);
    } catch (const Error &error) {
      fail({}, "argument ", arguments.size(), " of @", name, ": ", error.message);
    }
  }
  checkArguments(name, type, arguments);
  return arguments;
}

} // namespace shale::command
