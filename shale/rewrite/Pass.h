// Passes, their options, and pipelines of them.
#pragma once

#include "shale/rewrite/Greedy.h"

namespace shale {

struct PassOption {
  StringRef name;
  StringRef summary;
  /// Its value when not given. "true" or "false" makes it a flag, and a number makes it an integer.
  StringRef initial;
  /// If not empty, the only values allowed.
  std::vector<StringRef> choices;
};

struct PassDef;

/// The options of one use of a pass, already checked against its definition.
class PassOptions {
public:
  /// From `a=1 b c={x,y}`. Fails on an unknown name or a wrong value.
  PassOptions(const PassDef &pass, StringRef text);
  StringRef text(StringRef name) const;
  bool flag(StringRef name) const { return text(name) == "true"; }
  int64_t integer(StringRef name) const;
  /// Split at the commas that are outside brackets.
  SmallVector<StringRef> list(StringRef name) const;

private:
  const PassDef *pass;
  std::vector<std::string> values;
};

enum class PassScope : uint8_t {
  /// `run` gets the op that the pipeline is on.
  Whole,
  /// `run` gets each function in turn, on all cores, when a module holds nothing but symbols; otherwise the module.
  /// It may change only what is inside the op that it gets, and may read other symbols' attributes.
  EachFunction,
};

struct PassSpec {
  StringRef name;
  StringRef summary;
  PassScope scope = PassScope::EachFunction;
  std::vector<PassOption> options;
  /// Throws to fail.
  void (*run)(Op, const PassOptions &) = nullptr;
};

/// Define one at namespace scope; it registers itself.
struct PassDef : PassSpec {
  explicit PassDef(PassSpec spec);
  PassDef(const PassDef &) = delete;

  static const PassDef *find(StringRef name);
  /// Sorted by name.
  static std::vector<const PassDef *> all();
};

/// Calls `body` as PassScope::EachFunction describes.
void forEachFunction(Op root, function_ref<void(Op)> body);
/// Calls `body` on isolated ops inside `parent`, on all cores if the module is large enough to gain.
void forEachInParallel(Op parent, ArrayRef<Op> isolated, function_ref<void(Op)> body);

class Pipeline {
public:
  /// Wraps each run of a pass on an op, verification included: it must call `run` once.
  using Observer = std::function<void(const PassDef &pass, Op op, function_ref<void()> run)>;

  /// From `canonicalize{top-down=false},func.func(cse)`, or the same inside an anchor: `builtin.module(...)`.
  static Pipeline parse(StringRef text);
  /// Fails on an unknown pass, and suggests the nearest.
  void add(StringRef pass, StringRef options = {});

  bool empty() const { return steps.empty(); }
  /// As `parse` reads it.
  std::string text() const;
  /// Each top-level step as a pipeline of its own, with its text.
  std::vector<std::pair<std::string, Pipeline>> split() const;
  void run(Op root) const;

  bool verifiesEach = true;
  /// With one, nested pipelines run on one thread.
  Observer observer;

private:
  struct Step {
    std::string text;
    // A pass, or else steps nested on the ops named `anchor`.
    const PassDef *pass = nullptr;
    std::optional<PassOptions> options;
    std::string anchor;
    std::vector<Step> nested;
  };
  static std::vector<Step> parseSteps(StringRef &text, unsigned depth);
  static Step passStep(StringRef pass, StringRef options);
  void run(ArrayRef<Step> sequence, Op op) const;

  std::vector<Step> steps;
};

/// Runs a pipeline given as text, without verifying between its passes.
void runPasses(Op root, StringRef pipeline);

} // namespace shale
