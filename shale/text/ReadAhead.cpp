// Guesses where functions begin, and reads runs of them at once.
#include "shale/text/ReadAhead.h"

namespace shale {

/// The first line at or after `offset` that opens a function, or null.
static const char *nextFunction(StringRef text, size_t offset) {
  constexpr StringRef keyword = "func.func";
  while (const void *found = memmem(text.data() + offset, text.size() - offset, keyword.data(), keyword.size())) {
    StringRef before = text.take_front(static_cast<const char *>(found) - text.data());
    offset = before.size() + 1;
    before.consume_back("\"");
    if (before.rtrim(" \t").ends_with("\n"))
      return before.end();
  }
  return nullptr;
}

void ReadAhead::read(Parser &helper, Run &run, const char *limit) {
  ParserState &state = helper.state();
  Block &ops = Block::create(helper.context);
  helper.seek(run.start);
  while (helper.position() < limit && (helper.peek() == '"' || chars::is(helper.peek(), chars::WordStart)))
    parseOp(helper, ops);
  if (state.forwardUses.empty() && state.distincts.empty() && !ops.empty())
    run = {run.start, helper.position(), &ops, std::exchange(state.obligations, {})};
}

void ReadAhead::readRuns(Parser &p) {
  constexpr size_t shortestRun = 64 << 10, longestSearch = 4 << 20, runsPerThread = 16;
  StringRef rest(p.position(), p.state().text.end() - p.position());
  size_t length = std::max(shortestRun, rest.size() / (runsPerThread * p.context.threads));
  runs.push_back({rest.data()});
  for (size_t offset = length; offset < rest.size(); offset += length)
    if (const char *start = nextFunction(rest.take_front(offset + std::min(length / 4, longestSearch)), offset))
      runs.push_back({start});
  if (runs.size() == 1)
    return runs.clear();

  // Each thread allocates its own, so that no two share a cache line.
  std::vector<std::unique_ptr<Parser>> helpers(maxWorkers);
  parallelFor(runs.size(), p.context.threads, [&](size_t index) {
    std::unique_ptr<Parser> &helper = helpers[currentWorker];
    if (!helper) {
      helper = std::make_unique<Parser>(p.context, p.state().text, p.state().start);
      ParserState &state = helper->state();
      state.file = p.state().file;
      state.nesting = p.state().nesting;
      state.defaultDialect = p.state().defaultDialect;
      state.aliases = p.state().aliases;
    }
    try {
      read(*helper, runs[index], index + 1 < runs.size() ? runs[index + 1].start : rest.end());
    } catch (const Error &) {
      // The loop meets it again, if it is real.
    }
    if (!runs[index].ops)
      helper.reset();
  });
  std::ranges::reverse(runs);
}

bool ReadAhead::adoptRun(Parser &p, Block &block) {
  ParserState &state = p.state();
  if (state.mayReadAhead && (p.at("func.func") || p.at("\"func.func\""))) {
    state.mayReadAhead = false;
    readRuns(p);
  }
  while (!runs.empty() && (runs.back().start < p.position() || !runs.back().ops))
    runs.pop_back();
  if (runs.empty() || runs.back().start != p.position() || !state.forwardUses.empty())
    return false;
  Run &run = runs.back();
  Obligations &ours = state.obligations;
  if (ours.expandedNodes + run.obligations.expandedNodes > limits::expandedNodes)
    return false;
  ours.expandedNodes += run.obligations.expandedNodes;
  llvm::append_range(ours.forwardLocations, run.obligations.forwardLocations);
  llvm::append_range(ours.resourceUses, run.obligations.resourceUses);
  for (Op op : run.ops->ops())
    block.insert(op);
  p.seek(run.stop);
  return true;
}

} // namespace shale
