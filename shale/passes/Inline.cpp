// --inline: replaces calls by their callees' bodies, callees first, simplifying each function as it goes.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/cf/Ops.h"
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/rewrite/Pass.h"
#include "shale/support/Limits.h"

#include <llvm/ADT/SCCIterator.h>

#include <deque>

namespace shale {
namespace {

/// A function with a body, or the root, which calls them all.
struct Function {
  func::Func op;
  std::vector<Function *> callees;
  /// References to it, calls or not.
  int64_t uses = 0;
  /// The longest chain of calls that has been inlined into it.
  unsigned depth = 0;
  bool isDiscardable = false;
  bool isDead = false;
  bool hasPostponedCalls = false;

  // About its body, once measured.
  bool isMeasured = false;
  bool isMovable = true;
  bool hasAffineOps = false;
  uint64_t ops = 0, nodes = 0;

  bool isLastUse() const { return isDiscardable && uses == 1; }
};

} // namespace
} // namespace shale

template <> struct llvm::GraphTraits<shale::Function *> {
  using NodeRef = shale::Function *;
  using ChildIteratorType = std::vector<NodeRef>::iterator;
  static NodeRef getEntryNode(NodeRef root) { return root; }
  static ChildIteratorType child_begin(NodeRef node) { return node->callees.begin(); }
  static ChildIteratorType child_end(NodeRef node) { return node->callees.end(); }
};

namespace shale {
namespace {

void measure(Function &function) {
  if (std::exchange(function.isMeasured, true))
    return;
  function.ops = function.nodes = 0;
  function.isMovable = true;
  function.hasAffineOps = false;
  function.op.body().walk([&](Op op) {
    ++function.ops;
    // The op, its location, and each operand, attribute, result and result type.
    function.nodes += 2 + op.numOperands() + op.def().numAttributes + 2 * op.numResults();
    function.isMovable &= !op.has(Unregistered) && !op.has(SymbolTable);
    function.hasAffineOps |= op.opName().starts_with("affine.");
  });
}

/// Whether the callee's affine ops would still have valid dimensions and symbols inside an affine loop or if.
bool staysAffine(func::Call call, const Function &callee) {
  Region *scope = affine::scopeOf(call.parentRegion());
  auto staysValid = [&](Value input) {
    if (input.isArgument())
      return affine::isValidDim(call.operand(input.index()), scope);
    return input.producer().has(ConstantLike);
  };
  return llvm::all_of(callee.op.entryBlock().ops(), [&](Op op) {
    bool isTensorOp = op.has(DestinationStyle) && op.def().dialect() == "linalg" && op.numResults() != 0;
    if (op.regions().empty() ? isEffectFree(op) : isTensorOp && !callee.hasAffineOps)
      return true;
    return op.is(affine::load, affine::store, affine::vectorLoad, affine::vectorStore) &&
           llvm::all_of(affine::accessesOf(op).front().inputs, staysValid);
  });
}

/// Whether it can take the place of a call without splitting the caller's block.
bool runsStraightThrough(const Region &body) { return body.hasOneBlock() && body.front().back().is(func::return_); }

bool fits(func::Call call, const Function &callee) {
  Op parent = call.parent();
  if (parent.has(FunctionLike))
    return true;
  if (parent.has(Unregistered) || parent.def().dialect() == "vector" || parent.has(NoTerminator))
    return false;
  if (!runsStraightThrough(callee.op.body()) && !parent.is(scf::executeRegion))
    return false;
  return parent.def().dialect() == "affine" ? staysAffine(call, callee) : !callee.hasAffineOps;
}

/// Moves the blocks of `body` into the place of `call`.
void splice(func::Call call, Region &body) {
  Rewriter rewriter(call);
  Block &entry = body.front();
  if (runsStraightThrough(body)) {
    rewriter.replace(call, rewriter.inlineBody(entry, call, call.arguments()));
    return;
  }
  Block &before = *call.block(), &after = before.splitAt(call);
  after.addArguments(call.results().types(), call.location());
  for (Block &block : body.blocks())
    if (Op end = block.back(); end.is(func::return_))
      rewriter.replace(end, Builder(end).create(cf::br, {&after, end.operands()}));
  before.region()->takeBlocks(body, &after);
  rewriter.inlineBlock(entry, before, {}, call.arguments());
  rewriter.replace(call, after.arguments());
}

class Inliner {
public:
  Inliner(Op root, const PassOptions &options)
      : root(root), pipeline(options.text("default-pipeline")), maxRounds(options.integer("max-iterations")),
        threshold(options.integer("inlining-threshold")) {
    for (StringRef anchored : options.list("op-pipelines"))
      if (anchored.consume_front("func.func(") && anchored.consume_back(")"))
        pipeline = anchored;
  }

  void run() {
    root.require(root.has(SymbolTable), "has no symbol table, so there is nothing to inline from");
    findFunctions();
    // As in MLIR, only a function that starts unused or is used up by inlining goes. The rest is left to --symbol-dce.
    countUses(root, 1);
    for (Function &function : functions)
      function.isDead = std::exchange(function.uses, 0) == 0 && function.isDiscardable;
    for (Function &function : functions) // The workers then only read the ops around theirs.
      function.op.parent().data()->markChanged();
    parallelFor(functions.size(), root.context().worthwhileThreads(),
                [&](size_t index) { simplify(functions[index]); });
    countUses(root, 1);
    for (Function &function : functions)
      findCallees(function);
    std::vector<std::vector<Function *>> groups;
    for (auto group = llvm::scc_begin(&entry); !group.isAtEnd(); ++group)
      groups.push_back(*group);
    groups.pop_back();
    for (std::vector<Function *> &group : groups)
      process(group, true);
    for (std::vector<Function *> &group : llvm::reverse(groups))
      if (llvm::any_of(group, [](Function *function) { return function->hasPostponedCalls; }))
        process(group, false);
    for (Function &function : functions)
      if (function.isDead)
        function.op.erase();
  }

private:
  /// A chain of functions that are each called once is inlined from the top in pieces of this depth, so that no op is
  /// moved or simplified once for each level.
  static constexpr unsigned maxDepth = 6;

  /// A call, and the site whose inlining brought it in.
  struct Site {
    func::Call call;
    Function *callee;
    int origin;
  };

  void findFunctions() {
    root.walkPreorder([&](Op op) {
      func::Func function = op.as(func::func);
      if (!function || function.isDeclaration())
        return Walk::Continue;
      Visibility seen = visibility(op);
      bool isDiscardable = seen == Visibility::Private || (seen == Visibility::Nested && !root.block());
      entry.callees.push_back(byOp[op] =
                                  &functions.emplace_back(Function{.op = function, .isDiscardable = isDiscardable}));
      return Walk::SkipRegions;
    });
  }

  void findCalls(Region &body, function_ref<void(func::Call, Function &)> visit) const {
    body.walk([&](Op op) {
      if (Function *callee = op.is(func::call) ? byOp.lookup(func::Call(op).target()) : nullptr)
        visit(func::Call(op), *callee);
    });
  }

  void findCallees(Function &function) const {
    findCalls(function.op.body(), [&](Op, Function &callee) { function.callees.push_back(&callee); });
  }

  void countUses(Op top, int delta) const {
    top.walk([&](Op op) {
      visitSymbolReferences(op, [&](SymbolRefAttr reference) {
        if (Function *function = byOp.lookup(resolveSymbol(op, reference)))
          function->uses += delta;
      });
    });
  }

  void simplify(Function &function) const {
    if (function.isDead)
      return;
    if (pipeline == "canonicalize")
      canonicalize(function.op);
    else if (!pipeline.empty())
      runPasses(function.op, pipeline);
    function.isMeasured = false;
  }

  /// `group` is functions that call one another.
  void process(ArrayRef<Function *> group, bool mayPostpone) {
    for (int64_t round = 1;; ++round) {
      SmallVector<Function *> changed;
      for (Function *function : group)
        if (!function->isDead && inlineCalls(*function, mayPostpone && function->isLastUse() && group.size() == 1))
          changed.push_back(function);
      if (changed.empty() || round >= maxRounds)
        return;
      for (Function *function : changed)
        if (!function->isDead) {
          countUses(function->op, -1);
          simplify(*function);
          countUses(function->op, 1);
        }
    }
  }

  bool shouldInline(Function &caller, const Site &site) {
    Function &callee = *site.callee;
    if (&callee == &caller || site.call.noInline() || callee.op.noInline() ||
        llvm::is_contained(callee.callees, &callee) || llvm::is_contained(callee.callees, &caller))
      return false;
    // A function that is used up by this call cannot come round again.
    for (int origin = site.origin; origin >= 0 && !callee.isLastUse(); origin = sites[origin].origin)
      if (sites[origin].callee == &callee)
        return false;
    measure(callee);
    if (threshold >= 0) {
      measure(caller);
      if (threshold == 0 || callee.ops * 100 / caller.ops > static_cast<uint64_t>(threshold))
        return false;
    }
    return callee.isMovable && fits(site.call, callee) && (callee.isLastUse() || callee.nodes <= budget);
  }

  bool inlineCalls(Function &caller, bool mayPostpone) {
    sites.clear();
    findCalls(caller.op.body(), [&](func::Call call, Function &callee) { sites.push_back({call, &callee, -1}); });
    // A callee with several blocks splits the caller's, which moves what follows the call.
    if (llvm::any_of(sites,
                     [](const Site &site) { return !site.callee->isDead && !site.callee->op.body().hasOneBlock(); }))
      std::reverse(sites.begin(), sites.end());
    bool changed = caller.hasPostponedCalls = false;
    for (int index = 0; index < std::ssize(sites); ++index) {
      Site site = sites[index];
      Function &callee = *site.callee;
      if (mayPostpone && callee.depth >= maxDepth && callee.isLastUse()) {
        caller.hasPostponedCalls = true;
        continue;
      }
      if (!shouldInline(caller, site))
        continue;
      Region *body = &callee.op.body();
      callee.isDead = callee.isLastUse();
      --callee.uses;
      if (!callee.isDead) {
        budget -= callee.nodes;
        countUses(callee.op, 1);
        Mapping mapping;
        body = &Region::create(root.context());
        body->cloneBlocks(callee.op.body(), mapping);
      }
      body->walk([&](Op op) {
        noteCallSite(op, site.call);
        if (func::Call call = op.as(func::call))
          if (Function *next = byOp.lookup(resolveSymbol(callee.op, call.callee())))
            sites.push_back({call, next, index});
      });
      splice(site.call, *body);
      caller.depth = std::max(caller.depth, callee.depth + 1);
      caller.isMeasured = false;
      changed = true;
    }
    return changed;
  }

  /// A place in the source stays as it is, since that is the line that an error should name.
  static void noteCallSite(Op op, Op call) {
    const Node *inner = op.location().node(), *outer = call.location().node();
    if (inner && outer && std::max(inner->depth, outer->depth) < limits::nesting / 2)
      op.setLocation(LocationAttr::callSite(LocationAttr(inner), LocationAttr(outer)));
  }

  Op root;
  StringRef pipeline;
  int64_t maxRounds, threshold;
  uint64_t budget = limits::expandedNodes;
  Function entry;
  std::deque<Function> functions;
  DenseMap<Op, Function *> byOp;
  std::vector<Site> sites;
};

const PassDef pass({
    .name = "inline",
    .summary = "Inline calls, and remove the private functions that this leaves unused",
    .scope = PassScope::Whole,
    .options = {{"default-pipeline", "Passes to run on each function before and after inlining into it",
                 "canonicalize"},
                {"op-pipelines", "The same by kind of op, as in func.func(cse)", ""},
                {"max-iterations", "The most rounds of inlining for functions that call one another", "4"},
                {"inlining-threshold", "Leave callees whose size exceeds this percentage of the caller's", "-1"}},
    .run = [](Op root, const PassOptions &options) { Inliner(root, options).run(); },
});

} // namespace
} // namespace shale
