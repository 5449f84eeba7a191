// Whole programs, types and attributes, from and to MLIR's text.
#pragma once

#include "shale/ir/OpDef.h"

namespace shale {

class InputFile;

/// An entry of a file's `external_resources`. Shale only carries these from input to output.
struct ExternalResource {
  std::string group, key;
  /// A bool or a string; null for a blob.
  Attr value;
  Resource blob;
};
using ExternalResources = std::vector<ExternalResource>;

/// The ops of a padded source that the context holds, in a block of their own. They are not verified.
/// With `file`, the memory under large constants is given back once they are scanned.
Block &parseOps(Context &context, const Source &source, const InputFile *file = nullptr,
                ExternalResources *externals = nullptr);

/// These copy `text`, all of which must be used.
Type parseType(Context &context, StringRef text);
Attr parseAttr(Context &context, StringRef text);

struct PrintOptions {
  bool generic = false;
  bool locations = false;
  /// Writes no aliases and no resources.
  bool localScope = false;
  /// Numbers the values of all regions in one series.
  bool uniqueNames = false;
  /// Writes `{...}` for each region.
  bool skipsRegions = false;
  /// Constants with more elements are written as their bytes.
  uint64_t listLimit = 100;
  /// Leaves out constants with more elements, and resources with more characters.
  std::optional<uint64_t> elementLimit, resourceLimit;
  ArrayRef<ExternalResource> externals;
};

/// Custom syntax needs a valid op. One that is in no block gets aliases, resources and a final newline.
void print(llvm::raw_ostream &out, Op op, const PrintOptions &options = {});
std::string toText(Op op, const PrintOptions &options = {});
/// In full and without aliases, unlike `out << handle`.
std::string toText(Handle handle);

} // namespace shale
