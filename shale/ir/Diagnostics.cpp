// Renders errors with their source lines.
#include "shale/ir/OpDef.h"

namespace shale {
namespace {

constexpr size_t longestExcerpt = 160;
constexpr size_t longestMessage = 2000;

bool continuesCharacter(char byte) { return (byte & 0xC0) == 0x80; }

/// Control characters in users' text must not reach a terminal.
void writeText(llvm::raw_ostream &out, StringRef text) {
  for (char byte : text)
    out << ((uint8_t(byte) < ' ' && byte != '\n' && byte != '\t') || byte == 127 ? '?' : byte);
}

void printExcerpt(llvm::raw_ostream &out, StringRef line, size_t caret, bool colour) {
  caret = std::min(caret, line.size());
  size_t start = caret > longestExcerpt ? caret - longestExcerpt / 2 : 0;
  size_t end = std::min(line.size(), std::max(start + longestExcerpt, caret + longestExcerpt / 4));
  while (start < caret && continuesCharacter(line[start]))
    ++start;
  while (end < line.size() && end > caret && continuesCharacter(line[end]))
    --end;
  out << (start ? "..." : "");
  writeText(out, line.slice(start, end));
  out << (end < line.size() ? "...\n" : "\n") << (start ? "   " : "");
  for (char byte : line.slice(start, caret))
    if (!continuesCharacter(byte))
      out << (byte == '\t' ? '\t' : ' ');
  out << (colour ? "\033[1;32m^\033[0m\n" : "^\n");
}

void printMessage(llvm::raw_ostream &out, Context &context, Location location, StringRef severity, StringRef message,
                  bool colour) {
  std::optional<SourcePosition> position = context.position(location);
  out << (colour ? "\033[1m" : "");
  if (position) {
    writeText(out, position->file);
    out << ':' << position->line << ':' << position->column << ": ";
  }
  if (colour)
    out << (severity == "error" ? "\033[31m" : "\033[36m") << severity << ":\033[0m ";
  else
    out << severity << ": ";
  writeText(out, message.take_front(longestMessage));
  out << (message.size() > longestMessage ? "...\n" : "\n");
  if (position && !position->lineText.empty() && position->column > 0)
    printExcerpt(out, position->lineText, position->column - 1, colour);
}

void printWithNotes(llvm::raw_ostream &out, Context &context, StringRef severity, const Error &error, bool colour) {
  printMessage(out, context, error.location, severity, error.message, colour);
  for (const Note &note : error.notes)
    printMessage(out, context, note.location, "note", note.message, colour);
}

/// The name that starts `text`, if it is a value's.
StringRef leadingValueName(StringRef text) {
  if (!text.starts_with("%"))
    return {};
  size_t end = text.find_if_not([](char c) { return llvm::isAlnum(c) || StringRef("$._-").contains(c); }, 1);
  return text.take_front(end);
}

/// An argument is located at its name, and an op just after its results' names.
StringRef nameInSource(Value value) {
  std::optional<SourcePosition> position =
      value.location().isOffset() ? value.context().position(value.location()) : std::nullopt;
  if (!position)
    return {};
  if (value.isArgument())
    return leadingValueName(position->lineText.substr(position->column - 1));
  StringRef before = position->lineText.take_front(position->column - 1).rtrim();
  if (value.producer().numResults() != 1 || !before.consume_back("="))
    return {};
  return leadingValueName(before.substr(before.rfind('%')));
}

} // namespace

void printError(llvm::raw_ostream &out, Context &context, const Error &error, bool colour) {
  printWithNotes(out, context, "error", error, colour);
}

void printRemark(llvm::raw_ostream &out, Context &context, const Error &remark, bool colour) {
  printWithNotes(out, context, "remark", remark, colour);
}

llvm::raw_ostream &operator<<(llvm::raw_ostream &out, Value value) {
  if (StringRef name = nameInSource(value); !name.empty())
    return out << name;
  if (value.isArgument())
    return out << "argument " << value.index();
  return out << "result " << value.index() << " of '" << value.producer().opName() << "'";
}

} // namespace shale
