// Reads pipelines of passes, and runs them.
#include "shale/ir/Verifier.h"
#include "shale/rewrite/Pass.h"
#include "shale/support/Cancel.h"
#include "shale/support/Limits.h"

namespace shale {
namespace {

/// Takes `{...}` from the front of `text`, if it is there, and gives what is inside.
StringRef takeOptions(StringRef &text) {
  if (!text.starts_with("{"))
    return {};
  int depth = 0;
  for (size_t end = 0; end < text.size(); ++end) {
    depth += (text[end] == '{') - (text[end] == '}');
    if (depth == 0)
      return std::exchange(text, text.drop_front(end + 1)).slice(1, end);
  }
  fail({}, "the pipeline has a '{' that is never closed");
}

void requireAnchor(StringRef name) {
  const OpDef *def = OpDef::find(name);
  if (def ? !def->has(IsolatedFromAbove)
          : name != "any" && (!name.contains('.') || OpDef::hasDialect(name.split('.').first)))
    fail({}, "passes cannot be nested on '", name, "'; use an op such as 'builtin.module' or 'func.func', or 'any'");
}

} // namespace

Pipeline::Step Pipeline::passStep(StringRef name, StringRef options) {
  const PassDef *pass = PassDef::find(name);
  if (!pass) {
    auto names = llvm::to_vector(llvm::map_range(PassDef::all(), [](const PassDef *known) { return known->name; }));
    fail({}, "there is no pass '", name, "'", suggestion(name, names));
  }
  return {options.empty() ? name.str() : concat(name, "{", options, "}"), pass, PassOptions(*pass, options)};
}

std::vector<Pipeline::Step> Pipeline::parseSteps(StringRef &text, unsigned depth) {
  if (depth > limits::nesting)
    fail({}, "the pipeline nests more than ", limits::nesting, " levels deep, which is the limit");
  std::vector<Step> sequence;
  while (!(text = text.ltrim()).empty() && !text.starts_with(")")) {
    StringRef start = text, name = text.take_until([](char c) { return StringRef(",(){").contains(c); });
    text = text.drop_front(name.size());
    name = name.rtrim();
    if (text.consume_front("(")) {
      requireAnchor(name);
      std::vector<Step> nested = parseSteps(text, depth + 1);
      if (!text.consume_front(")"))
        fail({}, "the pipeline has a '(' that is never closed");
      sequence.push_back({start.drop_back(text.size()).str(), nullptr, {}, name.str(), std::move(nested)});
    } else {
      sequence.push_back(passStep(name, takeOptions(text)));
    }
    text = text.ltrim();
    if (!text.consume_front(",") && !text.empty() && !text.starts_with(")"))
      fail({}, "expected a ',' in the pipeline before '", text, "'");
  }
  return sequence;
}

Pipeline Pipeline::parse(StringRef text) {
  Pipeline pipeline;
  pipeline.steps = parseSteps(text, 0);
  if (!text.empty())
    fail({}, "the pipeline has a ')' that closes nothing");
  if (pipeline.steps.size() == 1 && !pipeline.steps[0].pass) {
    // An anchor around everything names the top op itself.
    Step top = std::move(pipeline.steps[0]);
    if (top.anchor == "builtin.module" || top.anchor == "any")
      pipeline.steps = std::move(top.nested);
    else
      pipeline.steps[0] = std::move(top);
  }
  return pipeline;
}

void Pipeline::add(StringRef pass, StringRef options) { steps.push_back(passStep(pass, options)); }

std::string Pipeline::text() const {
  return llvm::join(llvm::map_range(steps, [](const Step &step) { return StringRef(step.text); }), ",");
}

std::vector<std::pair<std::string, Pipeline>> Pipeline::split() const {
  std::vector<std::pair<std::string, Pipeline>> parts;
  for (const Step &step : steps) {
    parts.emplace_back(step.text, *this);
    parts.back().second.steps = {step};
  }
  return parts;
}

void Pipeline::run(Op root) const {
  // A pipeline such as `func.func(cse)` may be given a function in place of a module.
  bool namesRoot = steps.size() == 1 && !root.has(SymbolTable) && steps[0].anchor == root.opName();
  run(namesRoot ? steps[0].nested : steps, root);
}

void Pipeline::run(ArrayRef<Step> sequence, Op op) const {
  auto isLocal = [](const Step &step) { return step.pass && step.pass->scope == PassScope::EachFunction; };
  while (!sequence.empty()) {
    throwIfCancelled();
    // Consecutive passes take each function while it is in the cache.
    ArrayRef<Step> local = observer ? sequence.take_front().take_while(isLocal) : sequence.take_while(isLocal);
    const Step &step = sequence.front();
    sequence = sequence.drop_front(std::max<size_t>(1, local.size()));
    if (step.pass) {
      auto runLocal = [&](Op function) {
        for (const Step &each : local) {
          locatingErrors(function.location(), [&] { each.pass->run(function, *each.options); });
          if (verifiesEach)
            verifyChanges(function);
        }
      };
      auto runPasses = [&] {
        if (!local.empty())
          return forEachFunction(op, runLocal);
        locatingErrors(op.location(), [&] { step.pass->run(op, *step.options); });
        if (verifiesEach && !op.data()->isVerified)
          verify(op);
      };
      observer ? observer(*step.pass, op, runPasses) : runPasses();
      continue;
    }

    std::vector<Op> anchors;
    for (Region *region : op.regions())
      for (Block &block : region->blocks())
        for (Op inner : block.ops())
          if (step.anchor == "any" ? inner.has(IsolatedFromAbove) : inner.opName() == step.anchor)
            anchors.push_back(inner);
    auto runNested = [&](Op anchor) { run(step.nested, anchor); };
    // A pass on a whole op may change that op, or what is around it.
    if (!observer && llvm::all_of(step.nested, isLocal))
      forEachInParallel(op, anchors, runNested);
    else
      llvm::for_each(anchors, runNested);
  }
}

void runPasses(Op root, StringRef text) {
  Pipeline pipeline = Pipeline::parse(text);
  pipeline.verifiesEach = false;
  pipeline.run(root);
}

} // namespace shale
