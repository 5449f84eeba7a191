// Which tensors of a function share a buffer, and where in it they are.
#pragma once

#include "shale/passes/bufferize/Access.h"

#include <deque>

namespace shale::bufferize {

/// A range of memory. Tensors with the same place have the same buffer.
struct Place {
  /// The place that this is somewhere inside, if any; `slice` says where, if that is known.
  const Place *whole = nullptr;
  shaped::Slice slice;
  /// Its buffer has the identity layout.
  bool isDense = false;
};

struct Read {
  unsigned time;
  Use *use;
  /// It is in a loop that the value comes from outside of, so `time` is the end of that loop.
  bool repeats;
};

/// Tensors that may share a buffer, and their reads that are still to come.
struct AliasClass {
  AliasClass *merged = nullptr;
  SmallVector<Read, 2> reads;
  /// The time of the last use of any member, counted as that of a read is.
  unsigned lastUse = 0;
  bool isWritable = true;
  bool isWritten = false;
  /// The last op that took the buffer for one of its operands, and that operand.
  Use *claim = nullptr;
};

/// What is known of one tensor value.
struct Tensor {
  AliasClass *aliases = nullptr;
  const Place *place = nullptr;
  /// Nothing that ran before this time can refer to the buffer.
  unsigned privateSince = 0;
  bool isUndefined = false;
};

AliasClass &classOf(const Tensor &tensor);

struct Aliases {
  const Place *somewhereIn(const Place *whole) { return newPlace({whole, {}, whole->isDense}); }
  const Place *sliceOf(const Place *whole, shaped::Slice slice);
  Tensor newBuffer() { return {&classes.emplace_back(), newPlace({.isDense = true}), now}; }
  Tensor foreignBuffer(bool isWritable, bool isDense = false);
  /// A tensor that is one or the other.
  Tensor either(const Tensor &a, const Tensor &b);
  /// A value that was never defined, such as one of an op that stays on tensors, is read-only.
  Tensor tensorOf(Value value);

  SideTable<Tensor> tensors;
  /// The number, in program order, of the op that the analysis is at.
  unsigned now = 0;

private:
  const Place *newPlace(Place place) { return &places.emplace_back(place); }

  std::deque<AliasClass> classes;
  std::deque<Place> places;
};

/// Of a function whose body has been analysed.
Summary summarize(func::Func function, Aliases &aliases, function_ref<bool(Value argument)> isRead);

} // namespace shale::bufferize
