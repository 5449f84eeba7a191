// The one lowering to the llvm dialect: its driver, and what the rule for each op builds with.
#pragma once

#include "shale/dialect/llvm/Ops.h"
#include "shale/rewrite/Greedy.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::llvmir {

// Attributes that steer lowering and the back end.
/// On a private function that is only called directly: its code is final, so it is neither inlined nor reoptimised.
inline constexpr StringRef kernelAttr = "shale.kernel";
/// On a private function that is the body of a parallel loop. It takes a range, then what it captured. A call of it
/// gives the range from 0, which is shared among the threads. Its value is the fewest iterations worth a thread.
inline constexpr StringRef taskAttr = "shale.task";
/// On a function: also define `entryName(name)`, which takes an array with a pointer for each argument and result.
/// Its value says whether the arguments that come that way never overlap.
inline constexpr StringRef entryAttr = "shale.entry";
inline constexpr StringRef cInterfaceAttr = "llvm.emit_c_interface";
inline constexpr StringRef barePointersAttr = "llvm.bareptr";
/// Starts the name of an external function whose plain name the program uses for something else.
inline constexpr StringRef externalPrefix = "shale.external.";
inline std::string entryName(StringRef function) { return concat("shale.entry.", function); }

struct LoweringOptions {
  /// The dialects and single ops to lower; empty for all.
  std::vector<StringRef> only;
  /// Allocate, fail and guard the stack through Shale's runtime, rather than depend only on libc.
  bool usesRuntime = false;
  /// Allocate through `_mlir_memref_to_llvm_alloc` and its kin, which the user defines.
  bool usesGenericAllocator = false;
  /// Pass and return each memref as a pointer to its elements, as if each function had `barePointersAttr`.
  bool usesBarePointers = false;
  /// Tried on an op before its rule. What they and the rules make is lowered too, whatever its dialect.
  const PatternSet *expansions = nullptr;
};

/// Lowers each op inside `root` that has a rule. Casts join what is lowered to what is not.
void lower(Op root, const LoweringOptions &options = {});
/// Removes unrealized casts that are unused, or that undo one another.
void reconcileCasts(Op root);

/// Index is i64, integers are signless, a float format that LLVM lacks is its bits, and complex is a struct.
/// A vector of rank 0 has one lane, one of higher rank is nested arrays of rows, and scalable sizes are fixed.
/// Memrefs are MLIR's descriptors. Null if the type has no counterpart.
Type loweredType(Type type);

/// The members of a ranked memref's descriptor. Each before the sizes takes one word.
inline constexpr int64_t allocatedAt = 0, alignedAt = 1, offsetAt = 2, sizesAt = 3, stridesAt = 4;

/// A ranked memref, taken apart. What its type fixes is literal, and the rest are i64 values.
struct Descriptor {
  Value allocated, aligned;
  Mixed offset;
  MixedList sizes, strides;
};

struct ModuleState;

/// The rewriter that a rule gets, placed before its op. The original ops stay until their function is finished, so a
/// rule may look at the producers of its operands. It may also make ops of any dialect, which are lowered in turn.
class Lowering : public Rewriter, private Builder::Listener {
public:
  /// `scope` is isolated from above. Call `lowerBody`, then `finish`.
  Lowering(ModuleState &module, Op scope);
  Lowering(const Lowering &) = delete;
  void lowerBody();
  void finish();

  const LoweringOptions &options() const;
  ModuleState &module;
  const Op scope;
  const Type i64, pointer;

  /// What stands for `value` in the llvm dialect.
  Value lowered(Value value);
  ValueList lowered(Values values);
  /// Of a ranked memref.
  Descriptor descriptor(Value memref);
  /// An index, as a literal if it is known and otherwise as an i64.
  Mixed loweredIndex(Mixed index);

  /// Ends a rule. Each value has the lowered type of its result, or the original type. Returns true.
  bool finish(Op op, Values results = {});
  bool finish(Op op, const Descriptor &result);
  /// Ends the rule for a symbol: `made`, which is in no block, takes its place and name at once.
  void replaceSymbol(Op op, Op made);
  /// For a rule that then calls `finish(op)`, or for a block's argument.
  void map(Value from, Value to);
  void map(Value memref, Descriptor descriptor);
  /// Drops the block's first `count` arguments, which must all be mapped, when the function is finished.
  void retireArguments(Block &block, unsigned count);
  /// Gives the block arguments of lowered types, unless it has them, and returns them.
  Values lowerArguments(Block &block);

  // The rest make llvm ops from lowered values and types.

  /// `value` is a number or dense elements of any original type. Equal constants are shared.
  Value literal(Attr value);
  /// An integer or float, or a splat row.
  Value number(Type type, int64_t value);
  Value integer(Mixed value) { return value.isLiteral() ? number(i64, value.literal()) : value.value(); }
  Value poisonOf(Type type) { return create(poison, {type}); }
  Value zeroOf(Type type) { return create(zero, {type}); }
  /// The address of a copy of `text` that ends with a zero.
  Value text(StringRef text);
  /// "file:line:column" of the current location, for the runtime's errors.
  Value place();

  // Arithmetic on i64, which is assumed not to overflow.
  Mixed sum(Mixed a, Mixed b);
  Mixed product(Mixed a, Mixed b);
  /// Truncates or extends an integer, or a row of them, to the elements of `type`.
  Value resize(Value value, Type type, bool isSigned = true);

  /// A member of a struct or array, or the value itself for no position. It looks through inserts and constants.
  Value member(Value aggregate, ArrayRef<int64_t> position);
  /// All members of a struct or array, in time linear in their number.
  ValueList members(Value aggregate);
  Value withMember(Value aggregate, ArrayRef<int64_t> position, Value value);
  /// A struct or array of these members.
  Value aggregate(Type type, Values members);
  Value lane(Value row, Mixed index) { return create(extractElement, {row, integer(index)}); }
  Value withLane(Value row, Mixed index, Value value) { return create(insertElement, {row, value, integer(index)}); }
  /// A null `second` is poison.
  Value shuffle(Value first, Value second, ArrayRef<int32_t> lanes);
  Value splat(Type row, Value scalar);
  /// A value of `type`, each row of which is what `body` makes of the operands' rows at that position. Operands that
  /// are not arrays are passed whole, and a type that is not an array is one row.
  Value mapRows(Type type, Values operands, function_ref<Value(Type row, Values)> body);
  /// The same for each lane of a row, or for a scalar.
  Value mapLanes(Type type, Values operands, function_ref<Value(Type scalar, Values)> body);

  /// `intrinsic("llvm.sqrt", {x}, x.type())`, without the suffixes of its overloads. Null if `result` is.
  Value intrinsic(StringRef name, Values arguments, Type result = {}, arith::FastMath flags = {});
  /// Declares the function in the module if need be. Null if `result` is.
  Value callExternal(StringRef name, Values arguments, Type result = {});

  /// `base` plus `index`, or each of a row of indices, times the size of `element`.
  Value offsetBy(Value base, Mixed index, Type element, bool isInBounds = false);
  /// The address of an element of an original memref. The indices are original, too.
  Value address(Value memref, Values indices, bool isInBounds = false);
  /// Without an alignment, these assume only that of the scalars inside.
  Value loadFrom(Value address, Type type, std::optional<int64_t> alignment = {}, bool isNontemporal = false);
  void storeTo(Value address, Value value, std::optional<int64_t> alignment = {}, bool isNontemporal = false);
  /// Stack memory that is set aside once, when the function starts.
  Value stackSlot(Type type, int64_t count = 1, std::optional<int64_t> alignment = {});
  /// A stack slot that every rule may use until it ends.
  Value scratch(Type type);
  /// The bytes of all stack slots so far.
  int64_t frameBytes() const { return slotBytes; }

  /// Whether the current region may have several blocks.
  bool canBranch() const { return block()->parent().has(FunctionLike); }
  /// Runs `body` in a loop of new blocks, for as long as it says. It gets the carried values, and changes them.
  /// Building continues after the loop.
  void repeat(ValueList carried, function_ref<Value(ValueList &)> body);

  /// A descriptor as a struct, and back.
  Value pack(const Descriptor &descriptor);
  Descriptor unpack(Value packed, MemRefType type);
  /// The bytes in the descriptor of a ranked memref with this rank, which is an i64.
  Value descriptorBytes(Value rank) { return integer(product(sum(product(rank, 2), sizesAt), bytesOf(i64))); }
  /// The strides of a dense row-major array.
  MixedList denseStrides(ArrayRef<Mixed> sizes);

private:
  struct Replacement {
    Value value;
    std::unique_ptr<Descriptor> descriptor;
  };
  void inserted(Op op) override;
  void modified(Op) override {}
  void erasing(Op) override {}
  bool isWanted(Op op) const;
  void lowerAll(ArrayRef<Op> ops, bool areMade);
  bool lowerOne(Op op);
  void detachUses(Value original);

  SideTable<Replacement> replacements;
  DenseMap<Attr, Value> literals;
  DenseMap<Type, Value> scratchSlots;
  std::vector<Op> pending, finished, made;
  llvm::MapVector<Block *, unsigned> retiredArguments;
  int64_t slotBytes = 0;
  bool hasCasts = false;
};

/// The rule for each op. A rule is tried only if all the op's types can be lowered. It returns `finish(...)`, or
/// false to leave the op alone.
class Rules {
public:
  using Rule = std::function<bool(Op, Lowering &)>;
  template <typename View, typename Callable> void add(const Def<View> &def, Callable rule) {
    table[def] = [rule](Op op, Lowering &lowering) { return rule(View(op.data()), lowering); };
  }
  OpTable<Rule> table;
};

void addScalarRules(Rules &rules);
void addControlRules(Rules &rules);
void addAllocationRules(Rules &rules);
void addViewRules(Rules &rules);
void addAccessRules(Rules &rules);
void addVectorRules(Rules &rules);
void addVectorMemoryRules(Rules &rules);

/// What the functions of one module share while they are lowered.
struct ModuleState {
  Op table;
  const LoweringOptions &options;
  llvm::StringMap<SymbolRefAttr> texts;
  /// The functions that may call themselves, or others that do.
  DenseSet<StringAttr> recursive;
};

/// The math ops that become calls of the C library, and the function for one on f32 or a wider type.
ArrayRef<const OpDef *> libmOps();
std::string libmName(StringRef opName, Type type);

/// Fails if the op works on a vector too large to compile in reasonable time.
void requireModestVectors(Op op);

/// "file:line:column", or nothing.
std::string placeOf(Context &context, Location location);

} // namespace shale::llvmir
