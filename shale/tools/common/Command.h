// What the commands share: tables of flags, help that is made from them, and the reporting of errors.
#pragma once

#include "shale/ir/Context.h"

namespace shale::command {

struct Flag {
  StringRef name;
  /// Empty for a switch; "[=...]" if the value may be left out. A value that must be given may be the next argument.
  StringRef value;
  StringRef help;
  /// Null for a flag that is accepted and changes nothing.
  std::function<void(StringRef value)> apply;
};

struct Syntax {
  std::vector<Flag> flags;
  /// Takes an argument that is not a flag.
  std::function<void(StringRef)> operand;
  /// Takes a flag that is not in the table, or returns false.
  std::function<bool(StringRef name, StringRef value)> otherFlag;
  /// More names for "did you mean".
  std::function<std::vector<StringRef>()> otherNames;

  /// Flags take one dash or two. Fails on an unknown flag or a wrong value.
  void parse(ArrayRef<char *> arguments) const;
  /// A line for each flag that has help.
  std::string describe() const;
};

bool isOn(StringRef value);
uint64_t count(StringRef value);
std::function<void(StringRef)> turnOn(bool &flag);
/// For `Syntax::operand`: fails if there is a second one.
std::function<void(StringRef)> onlyInput(std::string &path);

/// Writes to standard output, and fails if that does.
void answer(StringRef text);
/// Writes to standard error, in colour on a terminal.
void report(Context &context, const Error &error);
/// Runs `body` on a deep stack, and returns its exit status. If it throws, reports that as an error of the command
/// `name` and returns `failure`.
int guard(StringRef name, function_ref<int()> body, int failure = 1);

} // namespace shale::command
