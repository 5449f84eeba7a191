// Facts about an op that are one bit each.
#pragma once

#include <cstdint>

namespace shale {

/// Combine with `|`. The verifier checks those that constrain an op's structure.
enum Trait : uint64_t {
  NoTraits = 0,

  /// It touches no memory but what its fields and its `effects` hook declare. Implied by declaring any.
  KnownEffects = 1ULL << 0,
  /// It is never undefined, so may run where it would not have. The `speculatable` hook overrides this.
  Speculatable = 1ULL << 1,
  Pure = KnownEffects | Speculatable,
  /// Beyond its own declared effects, it has those of the ops inside it.
  RecursiveEffects = 1ULL << 2,

  /// Folding moves constant operands last; CSE ignores the operands' order.
  Commutative = 1ULL << 3,
  /// f(f(x)) = f(x), or f(x, x) = x.
  Idempotent = 1ULL << 4,
  /// f(f(x)) = x.
  Involution = 1ULL << 5,
  /// Its first attribute field is its one result's value.
  ConstantLike = 1ULL << 6,
  /// A constant op that may hold the folded results of other dialects too.
  SharedConstant = 1ULL << 7,
  /// It folds away when its operands have its results' types.
  CastLike = 1ULL << 8,
  /// It gives dimension `operand 1` of `operand 0`.
  DimLike = 1ULL << 9,
  /// Its first result is a view of its first operand's memory.
  ViewLike = 1ULL << 10,

  /// A scalar op that maps over vectors and tensors. Scalars and 0-D tensors may stand beside larger operands.
  Elementwise = 1ULL << 11,
  /// With Elementwise: a 0-D tensor may not stand beside larger ones.
  SameShapes = 1ULL << 12,
  /// Each tensor result is its init operand, updated; see the `inits` hook.
  DestinationStyle = 1ULL << 13,

  Terminator = 1ULL << 14,
  /// A terminator that hands all its operands to its parent.
  ReturnLike = 1ULL << 15,
  /// Its regions use no value from outside.
  IsolatedFromAbove = 1ULL << 16,
  NoTerminator = 1ULL << 17,
  /// Each region has at most one block.
  SingleBlock = 1ULL << 18,
  NoRegionArguments = 1ULL << 19,
  /// In its regions a use may come before its definition.
  GraphRegions = 1ULL << 20,
  /// Its regions may run more than once.
  Loop = 1ULL << 21,
  /// Values defined directly in its regions are valid affine symbols.
  AffineScope = 1ULL << 22,
  /// Stack allocations inside it end with it.
  AllocationScope = 1ULL << 23,

  /// Its first attribute field is its name (which may be absent), and its second its visibility.
  Symbol = 1ULL << 24,
  SymbolTable = 1ULL << 25,
  /// Its verifier looks at symbols, so it is verified again after every pass.
  SymbolUser = 1ULL << 26,
  /// A symbol whose third attribute field is its function type, and whose region is its body.
  FunctionLike = 1ULL << 27,

  /// It is from a dialect that is not loaded, so nothing is known about it.
  Unregistered = 1ULL << 28,
  /// Its generic form has no properties: inherent attributes are in the dictionary, and there are no segment sizes.
  NoProperties = 1ULL << 29,
};

constexpr Trait operator|(Trait a, Trait b) { return Trait(uint64_t(a) | uint64_t(b)); }

} // namespace shale
