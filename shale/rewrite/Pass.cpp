// The registry of passes, and their options.
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

std::vector<const PassDef *> &registry() {
  static std::vector<const PassDef *> passes;
  return passes;
}

/// Takes an option's value from the front of `text`: up to a space that is outside all braces and quotes.
StringRef takeValue(StringRef &text) {
  size_t end = 0;
  int depth = 0;
  for (char quote = 0; end < text.size() && (depth > 0 || quote || !llvm::isSpace(text[end])); ++end) {
    if (quote ? text[end] == quote : text[end] == '"' || text[end] == '\'')
      quote = quote ? '\0' : text[end];
    else if (!quote)
      depth += (text[end] == '{') - (text[end] == '}');
  }
  StringRef value = text.take_front(end);
  text = text.drop_front(end);
  bool isWrapped = value.size() >= 2 &&
                   llvm::is_contained<StringRef>({"{}", "\"\"", "''"}, std::string{value.front(), value.back()});
  return isWrapped ? value.drop_front().drop_back() : value;
}

std::string checkedValue(const PassDef &pass, const PassOption &option, StringRef value) {
  auto refuse = [&](const std::string &wanted) {
    fail({}, "the option '", option.name, "' of '", pass.name, "' is '", value, "', but must be ", wanted);
  };
  int64_t number = 0;
  if (option.initial == "true" || option.initial == "false") {
    if (value.empty() || value == "1" || value.equals_insensitive("true"))
      return "true";
    if (value != "0" && !value.equals_insensitive("false"))
      refuse("true or false");
    return "false";
  }
  if (!option.choices.empty() && !llvm::is_contained(option.choices, value))
    refuse(concat("one of: ", option.choices));
  if (!option.initial.getAsInteger(10, number) && value.getAsInteger(10, number))
    refuse("an integer");
  return value.str();
}

size_t optionIndex(const PassDef &pass, StringRef name) {
  auto found = llvm::find_if(pass.options, [&](const PassOption &option) { return option.name == name; });
  if (found == pass.options.end()) {
    auto names = llvm::to_vector(llvm::map_range(pass.options, [](const PassOption &option) { return option.name; }));
    fail({}, "'", pass.name, "' has no option '", name, "'", suggestion(name, names));
  }
  return found - pass.options.begin();
}

} // namespace

PassOptions::PassOptions(const PassDef &pass, StringRef text) : pass(&pass) {
  for (const PassOption &option : pass.options)
    values.push_back(option.initial.str());
  for (text = text.trim(); !text.empty(); text = text.ltrim()) {
    StringRef name = text.take_until([](char c) { return c == '=' || llvm::isSpace(c); });
    text = text.drop_front(name.size());
    size_t index = optionIndex(pass, name);
    values[index] = checkedValue(pass, pass.options[index], text.consume_front("=") ? takeValue(text) : "");
  }
}

StringRef PassOptions::text(StringRef name) const { return values[optionIndex(*pass, name)]; }

int64_t PassOptions::integer(StringRef name) const { return std::stoll(text(name).str()); }

SmallVector<StringRef> PassOptions::list(StringRef name) const {
  SmallVector<StringRef> entries;
  for (StringRef rest = text(name); !rest.empty(); rest.consume_front(",")) {
    size_t end = 0;
    for (int depth = 0; end < rest.size() && (depth > 0 || rest[end] != ','); ++end)
      depth += (rest[end] == '(' || rest[end] == '{') - (rest[end] == ')' || rest[end] == '}');
    if (StringRef entry = rest.take_front(end).trim(); !entry.empty())
      entries.push_back(entry);
    rest = rest.drop_front(end);
  }
  return entries;
}

PassDef::PassDef(PassSpec spec) : PassSpec(std::move(spec)) { registry().push_back(this); }

const PassDef *PassDef::find(StringRef name) {
  auto found = llvm::find_if(registry(), [&](const PassDef *pass) { return pass->name == name; });
  return found == registry().end() ? nullptr : *found;
}

std::vector<const PassDef *> PassDef::all() {
  std::vector<const PassDef *> passes = registry();
  llvm::sort(passes, [](const PassDef *a, const PassDef *b) { return a->name < b->name; });
  return passes;
}

void forEachInParallel(Op parent, ArrayRef<Op> isolated, function_ref<void(Op)> body) {
  // The workers then only read the ops around theirs.
  parent.data()->markChanged();
  parallelFor(isolated.size(), parent.context().worthwhileThreads(), [&](size_t index) { body(isolated[index]); });
}

void forEachFunction(Op root, function_ref<void(Op)> body) {
  if (!root.has(SymbolTable) || root.region().empty())
    return body(root);
  std::vector<Op> functions;
  for (Op op : root.entryBlock().ops()) {
    if (!op.has(Symbol) || (!op.regions().empty() && !op.has(IsolatedFromAbove)))
      return body(root);
    if (!op.regions().empty() && !op.region().empty())
      functions.push_back(op);
  }
  forEachInParallel(root, functions, [&](Op function) { forEachFunction(function, body); });
}

} // namespace shale
