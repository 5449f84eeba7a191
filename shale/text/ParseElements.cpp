// Reads numbers, the constants of shaped types, and the resource section.
#include "shale/text/Numbers.h"
#include "shale/text/ParserState.h"

#include <charconv>

namespace shale {
namespace {

APInt floatBits(const Literal &literal, FloatType type) {
  if (!literal.isFloat) {
    if (!literal.isHex())
      fail({}, "expected a float for ", type, ", but found an integer; write it with a decimal point");
    APInt bits = integerFromText(literal.text);
    if (literal.negative || bits.getActiveBits() > type.width())
      fail({}, "a hexadecimal ", type, " gives its ", type.width(), " bits, with no sign");
    return bits.zextOrTrunc(type.width());
  }
  double number;
  if (std::from_chars(literal.text.begin(), literal.text.end(), number).ec != std::errc())
    number = std::strtod(literal.text.str().c_str(), nullptr); // Infinity or zero.
  if (literal.negative)
    number = -number;
  if (type.isF32())
    return APInt::floatToBits(float(number));
  if (!APFloat::semanticsHasSignedRepr(type.semantics()) && std::exchange(number, std::abs(number)) < 0)
    fail({}, type, " has no negative numbers");
  APFloat value(number);
  bool losesInfo;
  if (value.isInfinity() && !APFloat::semanticsHasNaN(type.semantics()))
    fail({}, "this number is too large for ", type);
  value.convert(type.semantics(), APFloat::rmNearestTiesToEven, &losesInfo);
  return value.bitcastToAPInt();
}

APInt integerBits(const Literal &literal, Type type) {
  if (literal.isFloat)
    fail({}, "expected an integer for ", type, ", but found a float");
  std::optional<uint64_t> small = literal.magnitude();
  APInt bits = small ? APInt(64, *small) : integerFromText(literal.text);
  unsigned width = type.width();
  IntegerType integer = type.as<IntegerType>();
  bool fits = bits.getActiveBits() <= width;
  bits = bits.zextOrTrunc(width);
  if (literal.negative)
    bits.negate();
  bool isNegative = width && bits.isNegative();
  if (!fits || (literal.negative ? !isNegative || (integer && integer.isUnsigned())
                                 : isNegative && (!integer || integer.isSigned())))
    fail({}, literal.negative ? "-" : "", literal.text.take_front(60), " is outside the range of ", type);
  return bits;
}

APInt literalBits(Parser &p, const Literal &literal, Type type) {
  return locatingErrors(p.locationOf(literal.text.data()), [&] {
    if (!type.isIntOrIndexOrFloat())
      fail({}, "a number cannot have the type ", type);
    return type.isFloat() ? floatBits(literal, type.cast<FloatType>()) : integerBits(literal, type);
  });
}

/// Reads a plain decimal f32 in one pass, as most large lists need. Returns false, with nothing read, for the rest.
bool appendSingle(Parser &p, SmallVectorImpl<char> &bytes) {
  const char *first = p.position(), *digits = first + (*first == '-'), *point = chars::skip(digits, chars::Digit);
  double number;
  if (point == digits || *point != '.')
    return false;
  auto [end, error] = std::from_chars(first, p.state().text.end(), number);
  if (error != std::errc())
    return false;
  bytes.resize_for_overwrite(bytes.size() + sizeof(float));
  auto single = float(number);
  std::memcpy(bytes.end() - sizeof single, &single, sizeof single);
  p.seek(end);
  return true;
}

void appendScalar(Parser &p, Type type, SmallVectorImpl<char> &bytes) {
  if (type.isF32() && appendSingle(p, bytes))
    return;
  APInt bits = parseScalarBits(p, type);
  const char *data = reinterpret_cast<const char *>(bits.getRawData());
  bytes.append(data, data + storageBytes(type));
}

/// The end of the run of upper-case hexadecimal digits at `p`.
const char *skipUpperHex(const char *p) {
  for (;; p += 16) {
    Bytes16 bytes = loadBytes(p);
    if (unsigned mask = laneMask(inRange(bytes, '0', '9') | inRange(bytes, 'A', 'F')); mask != 0xFFFF)
      return p + std::countr_one(mask);
  }
}

/// The digits of `"0x..."` in upper case, as they are printed, living as long as the context. Nothing, with nothing
/// read, for another string.
std::optional<StringRef> parseHexString(Parser &p) {
  if (!StringRef(p.position(), 3).starts_with("\"0x"))
    return std::nullopt;
  const char *first = p.position() + 3, *upperEnd = skipUpperHex(first), *stop = chars::skip(upperEnd, chars::Hex);
  if (*stop != '"' || (stop - first) % 2)
    return std::nullopt;
  p.seek(stop + 1);
  StringRef digits(first, stop - first);
  if (stop == upperEnd)
    return digits;
  char *upper = p.context.arena().allocate<char>(digits.size());
  llvm::transform(digits, upper, llvm::toUpper);
  return StringRef(upper, digits.size());
}

void release(Parser &p, StringRef digits) {
  if (p.state().file)
    p.state().file->release(digits);
}

/// The elements of a constant, whose type comes after them. They are skipped at first, and read once it is known.
class ElementsLiteral {
public:
  explicit ElementsLiteral(Parser &p) : p(p), first(p.position()), hex(parseHexString(p)) {
    for (unsigned depth = 0; !hex && !p.atEnd() && p.peek() != '>' && (depth || p.peek() != ',');) {
      if (p.peek() == '"') {
        p.string();
        continue;
      }
      depth += (p.peek() == '[' || p.peek() == '(') - (p.peek() == ']' || p.peek() == ')');
      const char *next = p.position() + 1;
      p.seek(next + std::strcspn(next, depth ? "[]()>\"/" : "[]()>\"/,"));
    }
    last = p.position();
  }

  /// With `anyShape`, a list brings its own shape.
  Attr read(Type type, bool anyShape = false) {
    element = type.element();
    bool isNumeric = element.isScalar();
    if (hex && isNumeric) {
      DenseAttr attr = fromPackedBytes(type, Blob::borrowHex(p.context, *hex));
      return release(p, *hex), attr;
    }
    const char *resume = p.position();
    p.seek(first);
    bool isList = p.peek() == '[';
    if (first != last)
      readItem(0);
    else if (type.elementCount() != 0)
      fail(p.location(), "this constant has no elements, but ", type, " has ", type.elementCount());
    if (p.position() != last)
      p.expected("the end of the elements");
    if (isList && anyShape)
      type = type.withShape(shape);
    if (isList && Shape(shape) != type.shape())
      fail(p.locationOf(first), "these elements have the shape [", Shape(shape).take_front(32), "], but their type is ",
           type);
    p.seek(resume);
    if (isNumeric)
      return DenseAttr::fromBuffer(type, std::move(bytes));
    return denseStringAttr(type, strings);
  }

private:
  void readItem(unsigned depth) {
    const char *at = p.position();
    if (p.peek() != '[') {
      if (rank.value_or(depth) != depth || depth < shape.size())
        p.failAt(at, "this element is not as deep in brackets as the others");
      rank = depth;
      return readElement();
    }
    Nested nested(p);
    if (depth == shape.size())
      shape.push_back(Size::dynamic());
    int64_t count = 0;
    p.list("[", "]", [&] { readItem(depth + 1), ++count; });
    if (!shape[depth].mayEqual(count))
      fail(p.locationOf(at), "this list has ", counted(count, "element"), ", but an earlier one has ", shape[depth]);
    shape[depth] = count;
  }

  void readElement() {
    if (!element.isScalar())
      return strings.push_back(StringAttr::get(p.context, p.string()));
    if (!element.isComplex())
      return appendScalar(p, element, bytes);
    for (StringRef before : {"(", ","}) {
      p.expect(before);
      appendScalar(p, element.child<Type>(0), bytes);
    }
    p.expect(")");
  }

  Parser &p;
  const char *first, *last;
  std::optional<StringRef> hex;
  Type element;
  Sizes shape;
  std::optional<unsigned> rank;
  SmallVector<char> bytes;
  SmallVector<Handle, 1> strings;
};

/// The closing `>` of a constant, and its type unless that is given.
Type parseElementsType(Parser &p, Type type, bool mustBeStatic = true) {
  p.expect(">");
  if (!type)
    type = p.colonType();
  if (!type.isShaped() || (mustBeStatic && !type.hasStaticShape()))
    fail({}, "a constant with elements needs a type with a static shape, not ", type);
  return type;
}

/// `"0x..."`, whose first four bytes are the alignment.
void parseBlob(Parser &p, Resource &resource) {
  const char *at = p.position();
  std::optional<StringRef> digits = parseHexString(p);
  if (!digits || digits->size() < 8)
    p.failAt(at, "expected a string of 0x, four bytes of alignment and the data, all in hexadecimal");
  digits->take_front(8).getAsInteger(16, resource.alignment);
  resource.alignment = llvm::byteswap(resource.alignment);
  if (resource.alignment && !llvm::isPowerOf2_32(resource.alignment))
    fail(p.locationOf(at), "the alignment of a resource must be a power of two, not ", resource.alignment);
  resource.blob = Blob::borrowHex(p.context, digits->drop_front(8));
  release(p, *digits);
}

ExternalResource parseExternal(Parser &p, StringRef group, StringRef key) {
  ExternalResource entry{group.str(), key.str()};
  if (StringRef(p.position(), 3) == "\"0x")
    parseBlob(p, entry.blob);
  else if (p.peek() == '"')
    entry.value = StringAttr::get(p.context, p.string());
  else
    entry.value = IntegerAttr::getBool(p.context, p.oneOf({"false", "true"}));
  return entry;
}

} // namespace

APInt parseScalarBits(Parser &p, Type type) {
  if (p.atNumber())
    return literalBits(p, p.number(), type);
  if (!type.isInteger(1))
    p.expected("a number");
  return {1, p.oneOf({"false", "true"})};
}

Attr parseNumber(Parser &p, Type type) {
  Literal literal = p.number();
  if (!type)
    type = p.accept(":") ? p.type() : literal.isFloat ? p.context.f64 : p.context.i64;
  APInt bits = literalBits(p, literal, type);
  return type.isFloat() ? Attr(FloatAttr::fromBits(type, bits)) : IntegerAttr::get(type, bits);
}

Attr parseDense(Parser &p, Type type) {
  p.expect("<");
  ElementsLiteral literal(p);
  return literal.read(parseElementsType(p, type));
}

Attr parseSparse(Parser &p, Type type) {
  p.expect("<");
  bool isEmpty = p.at(">");
  ElementsLiteral indexLiteral(p);
  if (!isEmpty)
    p.expect(",");
  ElementsLiteral valueLiteral(p);
  type = parseElementsType(p, type);
  Type indexType = TensorType::get({Size(!isEmpty), Size(type.rank())}, p.context.i64);
  DenseAttr indices = indexLiteral.read(indexType, true).cast<DenseAttr>();
  Attr values = valueLiteral.read(TensorType::get(indices.type().size(0), type.element()), true);
  return sparseAttr(type, indices, values);
}

Attr parseDenseResource(Parser &p, Type type) {
  p.expect("<");
  const char *at = p.position();
  const Resource &resource = p.context.resource(p.keywordOrString());
  ResourceAttr attr = ResourceAttr::get(parseElementsType(p, type, false), &resource);
  p.state().obligations.resourceUses.emplace_back(attr, at);
  return attr;
}

DenseArrayAttr parseArrayElements(Parser &p, Type element, StringRef close) {
  SmallVector<char, 64> bytes;
  size_t count = 0;
  if (!p.at(close))
    p.commaList([&] { appendScalar(p, element, bytes), ++count; });
  p.expect(close);
  return DenseArrayAttr::get(element, count, StringRef(bytes.data(), bytes.size()));
}

Attr parseDenseArray(Parser &p) {
  p.expect("<");
  Type element = p.type();
  checkArrayElement(element);
  if (!p.at(">"))
    p.expect(":");
  return parseArrayElements(p, element, ">");
}

void parseResources(Parser &p, ExternalResources *externals) {
  auto entries = [&](auto &&parseValue) {
    p.list("{", "}", [&] {
      StringRef key = p.keywordOrString();
      p.expect(":");
      parseValue(key);
    });
  };
  p.list("{-#", "#-}", [&] {
    bool isExternal = p.oneOf({"dialect_resources", "external_resources"});
    p.expect(":");
    entries([&](StringRef group) {
      if (!isExternal && group != "builtin")
        fail(p.location(), "only the builtin dialect has resources, not '", group, "'");
      entries([&](StringRef key) {
        if (!isExternal)
          return parseBlob(p, p.context.resource(key));
        ExternalResource entry = parseExternal(p, group, key);
        if (externals)
          externals->push_back(std::move(entry));
      });
    });
  });
}

} // namespace shale
