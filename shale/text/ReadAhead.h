// Reads the functions of a large file on several threads.
#pragma once

#include "shale/text/ParserState.h"

namespace shale {

/// Serves the loop that reads one block. It guesses where later ops of the block begin, and reads on from each guess.
/// A run of ops is used only if the loop arrives at its start and nothing in it could depend on the ops before.
/// Otherwise the loop reads that text itself, so that neither the IR nor an error depends on the guesses.
class ReadAhead {
public:
  /// Reads at least one op.
  void parseOps(Parser &p, Block &block) {
    if (p.state().values.size() || !adoptRun(p, block))
      parseOp(p, block);
  }

private:
  struct Run {
    const char *start, *stop = nullptr;
    /// Null if the run cannot be used.
    Block *ops = nullptr;
    Obligations obligations;
  };

  bool adoptRun(Parser &p, Block &block);
  void readRuns(Parser &p);
  static void read(Parser &helper, Run &run, const char *limit);

  /// The next one is last.
  std::vector<Run> runs;
};

} // namespace shale
