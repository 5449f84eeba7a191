// Parses command lines and reports errors.
#include "shale/tools/common/Command.h"

#include "shale/support/Files.h"

#include <llvm/Support/Format.h>

#include <csignal>
#include <sys/resource.h>
#include <unistd.h>

namespace shale::command {

void Syntax::parse(ArrayRef<char *> arguments) const {
  bool onlyOperandsFollow = false;
  while (!arguments.empty()) {
    StringRef argument = arguments.consume_front();
    if (argument == "--" && !std::exchange(onlyOperandsFollow, true))
      continue;
    if (onlyOperandsFollow || argument == "-" || !argument.consume_front("-")) {
      operand(argument);
      continue;
    }
    argument.consume_front("-");
    auto [name, value] = argument.split('=');
    name = name == "h" ? "help" : name;
    auto flag = llvm::find_if(flags, [&](const Flag &known) { return known.name == name; });
    if (flag == flags.end()) {
      if (otherFlag && otherFlag(name, value))
        continue;
      std::vector<StringRef> names = otherNames ? otherNames() : std::vector<StringRef>();
      for (const Flag &known : flags)
        names.push_back(known.name);
      std::string hint = suggestion(name, names);
      fail({}, "there is no flag ", otherNames ? "or pass '" : "'", name, "'", hint.empty() ? "; see --help" : hint);
    }
    if (!flag->value.empty() && flag->value[0] != '[' && !argument.contains('=')) {
      if (arguments.empty())
        fail({}, "the flag '", name, "' needs a value");
      value = arguments.consume_front();
    }
    try {
      if (flag->apply)
        flag->apply(value);
    } catch (const Error &error) {
      fail({}, "--", name, ": ", error.message);
    }
  }
}

std::string Syntax::describe() const {
  auto usage = [](const Flag &flag) { return concat(flag.name.size() > 1 ? "--" : "-", flag.name, flag.value); };
  size_t width = 0;
  for (const Flag &flag : flags)
    width = std::max(width, usage(flag).size());
  std::string text;
  for (const Flag &flag : flags)
    if (!flag.help.empty())
      text += concat("  ", llvm::left_justify(usage(flag), width), " ", flag.help, "\n");
  return text;
}

bool isOn(StringRef value) {
  if (value.empty() || value == "1" || value.equals_insensitive("true"))
    return true;
  if (value != "0" && !value.equals_insensitive("false"))
    fail({}, "expected true or false, but found '", value, "'");
  return false;
}

uint64_t count(StringRef value) {
  uint64_t number = 0;
  if (value.getAsInteger(10, number))
    fail({}, "expected a count, but found '", value, "'");
  return number;
}

std::function<void(StringRef)> turnOn(bool &flag) {
  return [&flag](StringRef value) { flag = isOn(value); };
}

std::function<void(StringRef)> onlyInput(std::string &path) {
  return [&path, isGiven = false](StringRef argument) mutable {
    if (std::exchange(isGiven, true))
      fail({}, "expected one input file, but found '", path, "' and '", argument, "'");
    path = argument;
  };
}

void answer(StringRef text) {
  OutputFile out("-");
  out << text;
  out.commit();
}

void report(Context &context, const Error &error) {
  std::string text;
  llvm::raw_string_ostream out(text);
  const char *terminal = std::getenv("TERM");
  bool inColour = isatty(STDERR_FILENO) && !std::getenv("NO_COLOR") && !(terminal && StringRef(terminal) == "dumb");
  printError(out, context, error, inColour);
  llvm::errs() << text;
}

int guard(StringRef name, function_ref<int()> body, int failure) {
  // A write that cannot be made is then an error like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
#if !LLVM_ADDRESS_SANITIZER_BUILD // It has already noted where the stack ends.
  // With this much stack, withDeepStack needs no thread.
  if (rlimit stack; getrlimit(RLIMIT_STACK, &stack) == 0) {
    stack.rlim_cur = std::max(stack.rlim_cur, std::min<rlim_t>(stack.rlim_max, 120 << 20));
    setrlimit(RLIMIT_STACK, &stack);
  }
#endif
  int status = failure;
  try {
    withDeepStack([&] { status = body(); });
  } catch (const std::exception &error) {
    bool isOutOfMemory = dynamic_cast<const std::bad_alloc *>(&error);
    llvm::errs() << concat(name, ": error: ", isOutOfMemory ? "out of memory" : error.what(), "\n");
  }
  return status;
}

} // namespace shale::command
