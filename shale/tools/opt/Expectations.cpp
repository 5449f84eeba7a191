// Finds and checks `expected-...` comments.
#include "shale/tools/opt/Expectations.h"

#include <llvm/Support/Regex.h>

namespace shale::opt {
namespace {

struct Expectation {
  Location comment;
  StringRef severity;
  /// 0 for a diagnostic without a location.
  int64_t line;
  bool isRegex;
  StringRef text;
  bool isMet = false;

  /// With `-re`, what is in double braces inside the text is a regular expression.
  bool matches(StringRef message) const {
    if (!isRegex)
      return message.contains(text);
    std::string pattern;
    for (StringRef rest = text; !rest.empty();) {
      auto [plain, tail] = rest.split("{{");
      auto [expression, after] = tail.split("}}");
      pattern += llvm::Regex::escape(plain) + (expression.empty() ? "" : "(" + expression.str() + ")");
      rest = after;
    }
    return llvm::Regex(pattern).match(message);
  }
};

std::vector<Expectation> findExpectations(const Source &source) {
  const llvm::Regex comment(
      "expected-(error|note|remark|warning)(-re)? *(@([+-][0-9]+|above|below|unknown))? *\\{\\{(.*)}}$");
  std::vector<Expectation> found;
  SmallVector<size_t> waitingForCode;
  int64_t line = source.firstLine, lastCodeLine = 0;
  for (StringRef text : llvm::split(source.text, '\n')) {
    if (SmallVector<StringRef> parts; text.contains("expected-") && comment.match(text.rtrim(), &parts)) {
      StringRef place = parts[4];
      int64_t offset = 0;
      place.ltrim('+').getAsInteger(10, offset);
      if (place == "below")
        waitingForCode.push_back(found.size());
      found.push_back({Location::atOffset(source.start + (parts[0].data() - source.text.data())), parts[1],
                       place == "above"     ? lastCodeLine
                       : place == "unknown" ? 0
                                            : line + offset,
                       !parts[2].empty(), parts[5]});
    } else {
      lastCodeLine = line;
      for (size_t index : std::exchange(waitingForCode, {}))
        found[index].line = line;
    }
    ++line;
  }
  return found;
}

} // namespace

std::vector<Error> checkExpectations(Context &context, const Source &source, const Error *reported, Expectations mode) {
  std::vector<Expectation> expectations = findExpectations(source);
  auto meet = [&](StringRef severity, Location location, StringRef message) {
    int64_t line = context.position(location).value_or(SourcePosition()).line;
    auto met = llvm::find_if(expectations, [&](const Expectation &one) {
      return !one.isMet && one.severity == severity && one.line == line &&
             (mode == Expectations::Lines || one.matches(message));
    });
    return met != expectations.end() && (met->isMet = true);
  };

  std::vector<Error> problems;
  if (reported) {
    if (!meet("error", reported->location, reported->message) && mode != Expectations::OnlyExpected)
      problems.emplace_back(reported->location, "unexpected error: " + reported->message);
    for (const Note &note : reported->notes)
      meet("note", note.location, note.message);
  }
  // Shale stops at its first error, and its notes are its own.
  if (mode == Expectations::Lines && reported)
    return problems;
  for (const Expectation &one : expectations)
    if (!one.isMet)
      problems.emplace_back(one.comment,
                            concat("no ", one.severity, " with \"", one.text, "\" was reported where this expects it"));
  return problems;
}

} // namespace shale::opt
