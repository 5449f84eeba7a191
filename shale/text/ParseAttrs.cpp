// Reads builtin attributes and locations.
#include "shale/text/ParserState.h"

namespace shale {
namespace {

enum Keyword { True, False, Unit, Dense, Sparse, DenseResource, Array, Map, Set, Strided, Distinct, Loc };
constexpr StringRef keywords[] = {"true",  "false",      "unit",       "dense",   "sparse",   "dense_resource",
                                  "array", "affine_map", "affine_set", "strided", "distinct", "loc"};

Attr parseList(Parser &p) {
  SmallVector<Attr> elements;
  p.list("[", "]", [&] { elements.push_back(p.attribute()); });
  return ArrayAttr::get(p.context, elements);
}

Attr parseDictionary(Parser &p) {
  SmallVector<NamedAttr> entries;
  llvm::SmallDenseSet<StringAttr, 8> seen;
  p.list("{", "}", [&] {
    const char *at = p.position();
    StringAttr name = StringAttr::get(p.context, p.keywordOrString());
    if (name.text().empty())
      p.failAt(at, "the name of an attribute cannot be empty");
    if (!seen.insert(name).second)
      p.failAt(at, "this dictionary already has '" + name.text() + "'");
    entries.push_back({name, p.accept("=") ? p.attribute() : UnitAttr::get(p.context)});
  });
  return DictAttr::get(p.context, entries);
}

Attr parseSymbolRef(Parser &p) {
  SmallVector<StringAttr> path;
  do
    path.push_back(p.symbol());
  while (p.accept("::"));
  return SymbolRefAttr::get(path);
}

Attr parseStrided(Parser &p) {
  auto parseStride = [&] {
    if (p.accept("?"))
      return Size::dynamic();
    const char *at = p.position();
    Size size = p.integer();
    if (size.isDynamic())
      p.failAt(at, "a stride or offset must fit in 63 bits");
    return size;
  };
  Sizes strides;
  p.expect("<");
  p.list("[", "]", [&] { strides.push_back(parseStride()); });
  Size offset = p.accept(",") ? (p.expect("offset", ":"), parseStride()) : Size(0);
  p.expect(">");
  return StridedLayoutAttr::get(p.context, offset, strides);
}

Attr parseDistinct(Parser &p) {
  p.expect("[");
  Location where = p.location();
  int64_t number = p.integer();
  if (number < 0 || number > UINT32_MAX)
    fail(where, "the number of a distinct attribute must fit in 32 unsigned bits");
  p.expect("]", "<");
  Attr referenced = p.at(">") ? UnitAttr::get(p.context) : p.attribute();
  p.expect(">");
  DistinctAttr &known = p.state().distincts[number];
  if (!known)
    known = DistinctAttr::create(referenced);
  if (known.referenced() != referenced)
    fail(where, "distinct[", number, "] already holds ", known.referenced(), ", not ", referenced);
  return known;
}

Attr parseKeywordAttr(Parser &p, Keyword keyword, Type type) {
  switch (keyword) {
  case True:
  case False: return IntegerAttr::getBool(p.context, keyword == True);
  case Unit: return UnitAttr::get(p.context);
  case Dense: return parseDense(p, type);
  case Sparse: return parseSparse(p, type);
  case DenseResource: return parseDenseResource(p, type);
  case Array: return parseDenseArray(p);
  case Map:
  case Set: return parseAffineAttr(p, keyword == Set);
  case Strided: return parseStrided(p);
  case Distinct: return parseDistinct(p);
  case Loc: break;
  }
  p.expect("(");
  LocationAttr location = parseLocation(p);
  p.expect(")");
  return location;
}

Attr parseNewAttr(Parser &p, Type type) {
  Nested nested(p);
  return locatingErrors(p.location(), [&]() -> Attr {
    switch (p.peek()) {
    case '[': return parseList(p);
    case '{': return parseDictionary(p);
    case '@': return parseSymbolRef(p);
    case '#': return parseAliasOrDialectNode(p, type).cast<Attr>();
    case '"': {
      StringRef text = p.string();
      if (!type && p.accept(":"))
        type = p.type();
      return StringAttr::get(p.context, text, type == p.context.none ? Type() : type);
    }
    }
    if (p.atNumber())
      return parseNumber(p, type);
    if (auto keyword = p.optionalOneOf(keywords))
      return parseKeywordAttr(p, Keyword(*keyword), type);
    if (Type value = p.optionalType())
      return TypeAttr::get(value);
    p.expected("an attribute");
  });
}

LocationAttr parseFileOrNameLocation(Parser &p) {
  StringAttr name = StringAttr::get(p.context, p.string());
  if (p.accept("(")) {
    LocationAttr child = parseLocation(p);
    p.expect(")");
    return LocationAttr::named(name, child);
  }
  if (!p.accept(":"))
    return LocationAttr::named(name, LocationAttr::unknown(p.context));
  auto parseNumber = [&] {
    const char *at = p.position();
    int64_t number = p.integer();
    if (number < 0 || number > UINT32_MAX)
      p.failAt(at, "a line or column must fit in 32 unsigned bits");
    return number;
  };
  SmallVector<int64_t, 4> position{parseNumber()};
  if (p.accept(":")) {
    position.push_back(parseNumber());
    if (p.accept("to")) {
      position.push_back(p.at(":") ? position[0] : parseNumber());
      p.expect(":");
      position.push_back(parseNumber());
    }
  }
  return LocationAttr::file(name, position);
}

} // namespace

LocationAttr parseLocation(Parser &p) {
  Nested nested(p);
  return locatingErrors(p.location(), [&] {
    if (p.peek() == '#') {
      Handle named = parseAliasOrDialectNode(p);
      if (!named.is<LocationAttr>())
        fail({}, "expected a location, but found ", named);
      return named.cast<LocationAttr>();
    }
    if (p.peek() == '"')
      return parseFileOrNameLocation(p);
    if (p.accept("unknown"))
      return LocationAttr::unknown(p.context);
    if (p.accept("callsite")) {
      p.expect("(");
      LocationAttr callee = parseLocation(p);
      p.expect("at");
      LocationAttr caller = parseLocation(p);
      p.expect(")");
      return LocationAttr::callSite(callee, caller);
    }
    if (!p.accept("fused"))
      p.expected("a location");
    Attr metadata;
    if (p.accept("<")) {
      metadata = p.attribute();
      p.expect(">");
    }
    SmallVector<LocationAttr> parts;
    p.list("[", "]", [&] { parts.push_back(parseLocation(p)); });
    return LocationAttr::fused(p.context, parts, metadata);
  });
}

StringRef parseTrailingLocation(Parser &p, Location &location) {
  if (!p.accept("loc"))
    return {};
  p.expect("(");
  const char *at = p.position();
  StringRef alias = p.peek() == '#' ? p.sigilName() : StringRef();
  if (alias.empty() || alias.contains('.') || p.state().alias(alias)) {
    p.seek(at);
    location = parseLocation(p);
    alias = {};
  }
  p.expect(")");
  return alias;
}

Attr Parser::attribute(Type type) {
  // Only spellings that no `: type` can follow are remembered.
  StringRef text = peek() == '['       ? throughClosingBracket(cursor, cursor, ']')
                   : peek() == '{'     ? throughClosingBracket(cursor, cursor, '}')
                   : at("affine_map<") ? throughClosingBracket(cursor, cursor + std::strlen("affine_map"), '>')
                                       : StringRef();
  if (text.empty())
    return parseNewAttr(*this, type);
  return shared->spellings.recall(*this, text, [&]() -> Handle { return parseNewAttr(*this, {}); }).cast<Attr>();
}

bool Parser::atAttribute() const {
  return StringRef("[@#\"").contains(peek()) || at("{") || atNumber() || llvm::is_contained(keywords, peekKeyword()) ||
         atType();
}

DictAttr Parser::dictionary() {
  if (!at("{"))
    expect("{");
  return attribute().cast<DictAttr>();
}

SmallVector<int64_t> Parser::integers() {
  SmallVector<int64_t> values;
  list("[", "]", [&] { values.push_back(integer()); });
  return values;
}

void Parser::addAttributes(OpState &state) {
  for (auto [name, value] : dictionary().entries())
    if (!state.def.hasSegmentSizes() || name.text() != segmentSizesName)
      state.setAttr(name, value);
}

} // namespace shale
