// The attributes of a function's arguments and results.
#pragma once

#include "shale/ir/Attr.h"

namespace shale::func {

/// A dictionary for each argument or result, as a function stores them: null if all are empty.
inline ArrayAttr attrLists(Context &context, ArrayRef<Attr> dictionaries) {
  bool areEmpty = llvm::all_of(dictionaries, [](Attr entry) { return entry.cast<DictAttr>().empty(); });
  return areEmpty ? ArrayAttr() : ArrayAttr::get(context, dictionaries);
}

} // namespace shale::func
