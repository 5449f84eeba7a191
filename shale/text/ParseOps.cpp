// Reads ops in custom and generic form, and whole files.
#include "shale/support/Storage.h"
#include "shale/text/ReadAhead.h"

#include <llvm/Support/SaveAndRestore.h>

namespace shale {

Parser::Parser(Context &context, StringRef text, uint64_t start)
    : Lexer(text, start), context(context), shared(new ParserState) {
  shared->text = text;
  shared->start = start;
}
Parser::~Parser() = default;

namespace {

[[noreturn]] void failOnCustomOp(Parser &p, StringRef name) {
  SmallVector<StringRef> names;
  std::string hint;
  for (const OpDef *def : OpDef::all()) {
    names.push_back(def->name);
    if (def->name.split('.').second == name)
      hint = concat("; did you mean '", def->name, "'?");
  }
  if (hint.empty())
    hint = suggestion(name, names);
  auto [dialect, rest] = name.split('.');
  if (rest.empty() || OpDef::hasDialect(dialect))
    fail(p.locationOf(name.data()), "there is no op '", name.take_front(100), "'", hint);
  fail(p.locationOf(name.data()), "Shale has no '", dialect.take_front(100),
       "' dialect, so it cannot read the custom syntax of '", name.take_front(100),
       "'; the op's generic form would pass through with --allow-unregistered-dialect", hint);
}

const OpDef &parseCustomName(Parser &p) {
  ParserState &state = p.state();
  StringRef name = p.peekKeyword();
  if (name.empty())
    p.expected("an op");
  auto lookUp = [&] {
    p.keyword();
    const OpDef *def = OpDef::find(name.contains('.') ? name.str() : (state.defaultDialect + "." + name).str());
    if (!def)
      failOnCustomOp(p, name);
    return def;
  };
  const OpDef *def = state.opNames.recall(p, name, lookUp);
  // What a name without a dialect meant elsewhere need not hold here.
  if (def->name.size() != name.size() && def->dialect() != state.defaultDialect)
    def = (p.seek(name.data()), lookUp());
  return *def;
}

Op parseCustomOp(Parser &p) {
  Location where = p.location();
  const OpDef &def = parseCustomName(p);
  llvm::SaveAndRestore restoreDialect(p.state().defaultDialect, def.defaultDialect);
  OpState op(p.context, def, where);
  def.parse ? def.parse(p, op) : parseSyntax(p, op);
  if (op.regions.size() < def.numFixedRegions)
    op.region(def.numFixedRegions - 1);
  return op.create();
}

Op parseGenericOp(Parser &p) {
  Location where = p.location();
  const OpDef &def = genericOpDef(p.context, p.string());
  OpState op(p.context, def, where);
  op.infersResults = false;
  OperandRefs operands = p.operands("(", ")");
  if (p.accept("[")) {
    p.commaList([&] { op.successors.push_back(p.successor()); });
    p.expect("]");
  }
  Attr properties;
  if (p.accept("<")) {
    properties = p.attribute();
    p.expect(">");
  }
  if (p.accept("(")) {
    p.commaList([&] { p.region(op.addRegion()); });
    p.expect(")");
  }
  DictAttr attrs = p.optionalDictionary();
  p.expect(":");
  FunctionType type = p.functionType();
  llvm::append_range(op.resultTypes, type.results());
  setGenericParts(op, p.resolve(operands, type.inputs()), properties, attrs);
  return op.create();
}

/// `%name`, or `%name:2` for several results.
struct ResultName {
  StringRef name;
  uint32_t count = 0;
};

[[gnu::always_inline]] inline ResultName parseResultName(Parser &p, Location firstName) {
  if (!p.atOperand())
    p.expected("the name of a result");
  StringRef name = p.sigilName();
  int64_t count = p.accept(":") ? p.integer() : 1;
  if (count < 1 || count > INT32_MAX)
    fail(firstName, name.str(), " cannot name ", int64_t(count), " results");
  return {name, uint32_t(count)};
}

void parseAliasDefinition(Parser &p) {
  StringRef name = p.sigilName();
  if (name.contains('.'))
    p.failAt(name.data(), "an alias cannot have a dot in its name, since that marks a dialect's");
  if (p.state().alias(name))
    p.failAt(name.data(), "the alias " + name + " is already defined");
  p.expect("=");
  Handle meaning = name[0] == '!' ? Handle(p.type()) : p.attribute();
  p.state().aliases->add(name, hashPadded(name), meaning);
}

/// Settles what the file referred to before defining.
void resolveForwardReferences(Parser &p) {
  ParserState &state = p.state();
  StringRef undefined;
  for (StringRef name : llvm::make_first_range(state.forwardUses))
    if (undefined.empty() || name.data() < undefined.data())
      undefined = name;
  if (!undefined.empty())
    p.failAt(undefined.data(), undefined + " is not defined here");
  for (auto [op, argument, alias] : state.obligations.forwardLocations) {
    p.seek(alias.data());
    LocationAttr location = parseLocation(p);
    op ? op.setLocation(location) : argument.setLocation(location);
  }
  for (auto [attr, at] : state.obligations.resourceUses)
    checkResourceSize(attr, p.locationOf(at));
}

void rejectWideEncodings(const Source &source) {
  StringRef text = source.text;
  auto isWideAscii = [&](unsigned zero) {
    return text.size() >= 4 && !text[zero] && text[1 - zero] && !text[zero + 2];
  };
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || isWideAscii(0) || isWideAscii(1))
    fail(Location::atOffset(source.start), "this file is in UTF-16 or UTF-32; save it as UTF-8");
}

Handle parseWhole(Context &context, StringRef text, function_ref<Handle(Parser &)> parse) {
  std::shared_ptr<InputFile> file = InputFile::copyOf(text);
  context.storage().keep(file);
  Parser p(context, file->bytes(), context.addSource("<string>", file->bytes()).start);
  Handle handle;
  withDeepStack([&] { handle = parse(p); });
  if (!p.atEnd())
    p.expected("the end of the text");
  return handle;
}

} // namespace

void parseOp(Parser &p, Block &block) {
  Location first = p.location();
  ResultName firstName = p.atOperand() ? parseResultName(p, first) : ResultName();
  SmallVector<ResultName, 0> laterNames;
  uint64_t numNamed = firstName.count;
  if (numNamed) {
    while (p.accept(","))
      numNamed += laterNames.emplace_back(parseResultName(p, first)).count;
    p.expect("=");
  }

  Op op = p.state().repeatedOps.parse(p, [&] {
    return locatingErrors(p.location(), [&] { return p.peek() == '"' ? parseGenericOp(p) : parseCustomOp(p); });
  });
  block.insert(op);
  if (p.peek() == 'l') {
    Location location = op.location();
    if (StringRef alias = parseTrailingLocation(p, location); !alias.empty())
      p.state().obligations.forwardLocations.push_back({op, {}, alias});
    op.setLocation(location);
  }

  if (!numNamed)
    return;
  if (numNamed != op.numResults())
    fail(first, "'", op.opName(), "' has ", counted(op.numResults(), "result"), ", but this names ", numNamed);
  defineValues(p, firstName.name, op.result(), firstName.count);
  unsigned result = firstName.count;
  for (auto [name, count] : laterNames)
    defineValues(p, name, op.result(std::exchange(result, result + count)), count);
}

Block &parseOps(Context &context, const Source &source, const InputFile *file, ExternalResources *externals) {
  rejectWideEncodings(source);
  constexpr size_t bytesOfIRPerCharacter = 4;
  context.pages.expect(bytesOfIRPerCharacter * source.text.size());
  Parser p(context, source.text, source.start);
  p.state().file = file;
  p.state().mayReadAhead = context.threads > 1;
  ReadAhead reader;
  Block &block = Block::create(context);
  withDeepStack([&] {
    while (!p.atEnd()) {
      if (p.peek() == '#' || p.peek() == '!')
        parseAliasDefinition(p);
      else if (p.at("{-#"))
        parseResources(p, externals);
      else
        reader.parseOps(p, block);
    }
    resolveForwardReferences(p);
  });
  if (file)
    file->release(source.text);
  return block;
}

Type parseType(Context &context, StringRef text) {
  return parseWhole(context, text, [](Parser &p) { return p.type(); }).cast<Type>();
}

Attr parseAttr(Context &context, StringRef text) {
  return parseWhole(context, text, [](Parser &p) { return p.attribute(); }).cast<Attr>();
}

} // namespace shale
