// Reads builtin types, and the types and attributes of dialects.
#include "shale/text/ParserState.h"

namespace shale {

StringRef throughClosingBracket(const char *first, const char *open, char close) {
  constexpr ptrdiff_t longestSpelling = 1024;
  unsigned depth = 1;
  for (const char *p = open + 1; p - open < longestSpelling; p += 16) {
    Bytes16 bytes = loadBytes(p);
    unsigned opens = laneMask(bytes == uint8_t(*open));
    unsigned closes = laneMask((bytes == uint8_t(close)) & (loadBytes(p - 1) != '-'));
    for (unsigned brackets = opens | closes; brackets; brackets &= brackets - 1) {
      unsigned lane = std::countr_zero(brackets);
      if (!(depth += (opens >> lane & 1) ? 1 : -1))
        return StringRef(first, p + lane + 1 - first);
    }
    if (laneMask(bytes == 0))
      break;
  }
  return {};
}

namespace {

constexpr StringRef containers[] = {"tensor", "memref", "vector", "complex", "tuple"};

/// Null if the word names no type.
Type scalarType(Context &context, StringRef word) {
  if (word == "index")
    return context.index;
  if (word == "none")
    return context.none;
  StringRef digits = word;
  Signedness signedness = digits.consume_front("s")   ? Signedness::Signed
                          : digits.consume_front("u") ? Signedness::Unsigned
                                                      : Signedness::Signless;
  if (!digits.consume_front("i") || digits.empty() || !llvm::all_of(digits, llvm::isDigit))
    return FloatType::named(context, word);
  uint64_t width;
  if (digits.getAsInteger(10, width))
    fail({}, "an integer type is at most ", limits::integerWidth, " bits wide");
  return IntegerType::get(context, width, signedness);
}

/// Digits alone, since in `0xf32` and `4x8` the x separates.
int64_t parseSize(Parser &p) {
  const char *first = p.position(), *stop = chars::skip(first, chars::Digit);
  int64_t size;
  if (first == stop)
    p.expected("a size");
  if (StringRef(first, stop - first).getAsInteger(10, size))
    p.failAt(first, "this size does not fit in 63 bits");
  p.seek(stop);
  return size;
}

void parseX(Parser &p) {
  if (p.peek() != 'x')
    p.expected("'x' after a size");
  p.seek(p.position() + 1);
}

Type parseVector(Parser &p) {
  Sizes shape;
  SmallVector<bool> scalable;
  while (p.peek() == '[' || llvm::isDigit(p.peek())) {
    scalable.push_back(p.accept("["));
    shape.push_back(parseSize(p));
    if (scalable.back())
      p.expect("]");
    parseX(p);
  }
  if (p.peek() == '?' || p.peek() == '-')
    p.expected("a positive, static size for a vector");
  return VectorType::get(shape, p.type(), scalable);
}

Type parseTensorOrMemRef(Parser &p, bool isTensor) {
  bool isUnranked = p.accept("*");
  if (isUnranked)
    parseX(p);
  Sizes shape = isUnranked ? Sizes() : p.dimensions();
  Type element = p.type();
  if (isTensor && isUnranked)
    return UnrankedTensorType::get(element);
  if (isTensor)
    return TensorType::get(shape, element, p.accept(",") ? p.attribute() : Attr());
  Attr layout, space;
  while (p.accept(",")) {
    const char *at = p.position();
    Attr attr = p.attribute();
    bool isLayout = attr.is<AffineMap, StridedLayoutAttr>();
    if (space)
      p.failAt(at, "nothing may follow a memref's memory space");
    if (isLayout && isUnranked)
      p.failAt(at, "an unranked memref cannot have a layout");
    (isLayout ? layout : space) = attr;
  }
  return isUnranked ? Type(UnrankedMemRefType::get(element, space)) : MemRefType::get(shape, element, layout, space);
}

Type parseContainer(Parser &p, StringRef word) {
  p.expect(word, "<");
  Type type = word == "vector"    ? parseVector(p)
              : word == "complex" ? ComplexType::get(p.type())
              : word == "tuple"   ? TupleType::get(p.context, p.at(">") ? Types() : p.types())
                                  : parseTensorOrMemRef(p, word == "tensor");
  p.expect(">");
  return type;
}

Types parseParenthesizedTypes(Parser &p) {
  Types types;
  p.list("(", ")", [&] { types.push_back(p.type()); });
  return types;
}

Type parseNewType(Parser &p) {
  Nested nested(p);
  return locatingErrors(p.location(), [&]() -> Type {
    if (p.peek() == '!')
      return parseAliasOrDialectNode(p).cast<Type>();
    if (p.peek() == '(') {
      Types inputs = parseParenthesizedTypes(p);
      return FunctionType::get(p.context, inputs, p.arrowTypes());
    }
    StringRef word = p.peekKeyword();
    if (llvm::is_contained(containers, word))
      return parseContainer(p, word);
    Type type = scalarType(p.context, word);
    if (!type)
      p.expected("a type");
    p.keyword();
    return type;
  });
}

Handle parseAlias(Parser &p, StringRef name) {
  ParserState &state = p.state();
  Handle meaning = state.alias(name);
  if (!meaning) {
    SmallVector<StringRef> names;
    for (const auto &entry : state.aliases->all())
      names.emplace_back(entry.name, entry.length);
    p.failAt(name.data(), "the alias " + name + " is not defined" + suggestion(name, names));
  }
  // Ordinary aliases are small, and maps, sets and locations are written as aliases again.
  constexpr unsigned small = 256;
  uint64_t weight = meaning.node()->weight;
  if (weight > small && !meaning.is<AffineMap, IntegerSet, LocationAttr>())
    weight = state.obligations.expandedNodes += weight;
  if (weight > limits::expandedNodes)
    fail(p.locationOf(name.data()), "written out, the aliases used up to here have more than ", limits::expandedNodes,
         " parts");
  return meaning;
}

Handle parseInstance(Parser &p, const NodeDef &def) {
  if (!def.cases)
    return def.parse ? def.parse(p) : def.get(p.context);
  if (!def.bareCases)
    p.expect("<");
  int64_t value = p.enumCase(*def.cases);
  if (!def.bareCases)
    p.expect(">");
  return enumAttr(p.context, def, value);
}

} // namespace

Handle parseAliasOrDialectNode(Parser &p, Type type) {
  StringRef name = p.sigilName();
  bool isType = name[0] == '!', hasBody = *name.end() == '<', hasDot = name.contains('.');
  if (!hasBody && !hasDot)
    return parseAlias(p, name);

  auto [dialect, mnemonic] = name.drop_front().split('.');
  const char *body = p.position();
  std::string fullName = name.str();
  if (!hasDot) // `#dialect<mnemonic ...>`
    fullName += "." + (p.expect("<"), p.optionalKeyword()).str();
  if (const NodeDef *def = NodeDef::find(fullName)) {
    Handle instance = parseInstance(p, *def);
    if (!hasDot)
      p.expect(">");
    return instance;
  }

  checkUnregistered(p.context, fullName);
  if (dialect.empty() || !chars::is(dialect[0], chars::WordStart) || dialect.contains('-'))
    p.failAt(name.data(), "'" + dialect + "' cannot be the name of a dialect");
  p.seek(body);
  StringRef brackets = hasBody ? p.balanced() : StringRef();
  std::string text = hasDot ? (mnemonic + brackets).str() : brackets.drop_front().drop_back().str();
  Handle dialectName = StringAttr::get(p.context, dialect);
  if (isType)
    return Handle(intern(p.context, NodeKind::OpaqueType, dialectName, {}, text));
  if (p.accept(":"))
    type = p.type();
  return Handle(
      intern(p.context, NodeKind::OpaqueAttr, {dialectName, type == p.context.none ? Type() : type}, {}, text));
}

Handle Parser::stripped(const NodeDef &def) {
  if (peek() != def.name[0])
    return parseInstance(*this, def);
  Location where = location();
  Handle instance = parseAliasOrDialectNode(*this);
  if (!def.defines(instance))
    fail(where, "expected ", def.name, ", but found ", instance);
  return instance;
}

int64_t Parser::enumCase(const EnumCases &cases) {
  int64_t value = 0;
  do {
    const char *at = position();
    std::optional<int64_t> one = cases.valueOf(peek() == '"' ? string() : optionalKeyword());
    if (!one || at == position()) {
      seek(at);
      expected("one of " + llvm::join(llvm::make_filter_range(cases.names, std::not_fn(&StringRef::empty)), ", "));
    }
    value |= *one;
  } while (cases.isFlags && (accept(",") || accept("|")));
  return value;
}

Type Parser::type() {
  StringRef text = peekKeyword();
  if (*text.end() == '<')
    text = throughClosingBracket(cursor, text.end(), '>');
  if (text.empty())
    return parseNewType(*this);
  Handle known = shared->spellings.recall(*this, text, [&]() -> Handle { return parseNewType(*this); });
  if (known.is<Type>())
    return known.cast<Type>();
  seek(text.begin());
  expected("a type");
}

bool Parser::atType() const {
  StringRef word = peekKeyword();
  if (word.empty())
    return peek() == '!' || peek() == '(';
  return llvm::is_contained(containers, word) || scalarType(context, word);
}

Types Parser::types() {
  Types list;
  commaList([&] { list.push_back(type()); });
  return list;
}

Types Parser::resultTypes() { return at("(") ? parseParenthesizedTypes(*this) : Types{type()}; }

Sizes Parser::dimensions() {
  Sizes shape;
  while (peek() == '?' || llvm::isDigit(peek())) {
    shape.push_back(accept("?") ? Size::dynamic() : parseSize(*this));
    parseX(*this);
  }
  if (peek() == '-')
    failAt(cursor, "a size cannot be negative; a dynamic one is written '?'");
  return shape;
}

} // namespace shale
