// Operations, blocks and regions. All live in the context's arenas, and stay readable once erased.
#pragma once

#include "shale/ir/Traits.h"
#include "shale/ir/Value.h"

namespace shale {

class OpDef;
class Mapping;
struct SymbolIndex;

/// Where one of an op's fields is stored. SHALE_FIELDS makes one for each field, named `xField`.
struct FieldId {
  /// In the list of fields.
  uint8_t index;
  /// Among the fields of its sort: operands, results, regions or successors.
  uint8_t slot;
  /// Among the inherent attributes.
  uint8_t attrSlot;
};

/// An op's reference to a block that it branches to.
struct Edge {
  Block *target;
  Edge *next;
  Edge **previous;
  OpData *owner;

  Op branch() const;
  /// Among the branch's successors.
  unsigned index() const;
  void set(Block *block);
};

/// One allocation: the inherent attributes, this header, then results, regions, edges, group ends and operands.
struct OpData {
  const OpDef *def;
  OpData *previous;
  OpData *next;
  Block *block;
  Use *operands;
  Location location;
  DictAttr extraAttrs; // Never null, since it also leads to the context.
  uint32_t id;
  uint32_t order; // Rises through a block whose order is valid.
  uint32_t numOperands;
  uint32_t numResults;
  uint32_t numRegions;
  uint32_t numSuccessors : 28;
  uint32_t hasGroups : 1;
  uint32_t isVerified : 1;     // Unchanged since the verifier passed it.
  uint32_t hasValidFields : 1; // The types and attributes are as they were when they last fitted the definition.
  uint32_t isErased : 1;

  ValueData *results() { return reinterpret_cast<ValueData *>(this + 1); }
  Region **regions() { return reinterpret_cast<Region **>(results() + numResults); }
  Edge *edges() { return reinterpret_cast<Edge *>(regions() + numRegions); }
  uint32_t *groupEnds() { return reinterpret_cast<uint32_t *>(edges() + numSuccessors); }
  /// Has the verifier look again at this op and those around it.
  void markChanged();
  /// The same, after an operand was replaced by one of its type.
  void markRewired();
  Attr &attribute(unsigned slot) { return *(reinterpret_cast<Attr *>(this) - 1 - slot); }
};

enum class Walk : uint8_t { Continue, SkipRegions, Stop };

/// A nullable handle to an operation. Typed views derive from it; see Fields.h.
class Op {
public:
  constexpr Op() = default;
  explicit constexpr Op(OpData *data) : pointer(data) {}
  explicit operator bool() const { return pointer != nullptr; }
  bool operator==(const Op &) const = default;
  OpData *data() const { return pointer; }
  /// Its only result.
  operator Value() const {
    assert(numResults() == 1);
    return result();
  }

  const OpDef &def() const { return *pointer->def; }
  StringRef opName() const;
  /// Whether it has all of `traits`.
  bool has(Trait traits) const;
  /// Whether it is of any of these definitions. False for null.
  template <typename... Defs> bool is(const Defs &...defs) const { return pointer && ((pointer->def == &defs) || ...); }
  /// Null unless it is of this definition.
  template <typename View> View as(const Def<View> &def) const { return View(is(def) ? pointer : nullptr); }
  /// Null unless its definition, whichever that is, has this view's fields.
  template <typename View> View as() const {
    return View(pointer && hasFields(View::fields().data()) ? pointer : nullptr);
  }

  Context &context() const { return pointer->extraAttrs.context(); }
  uint32_t id() const { return pointer->id; }
  Location location() const { return pointer->location; }
  void setLocation(Location location) const { pointer->location = location; }
  bool isErased() const { return pointer->isErased; }

  /// Throws an error at this op; the message follows its quoted name.
  template <typename... Parts> [[noreturn]] void fail(const Parts &...parts) const { failWith({Piece(parts)...}); }
  template <typename... Parts> void require(bool condition, const Parts &...parts) const {
    if (!condition) [[unlikely]]
      failWith({Piece(parts)...});
  }
  /// The same error, to add notes to and throw.
  template <typename... Parts> Error error(const Parts &...parts) const { return errorWith({Piece(parts)...}); }

  unsigned numOperands() const { return pointer->numOperands; }
  Uses operandUses() const { return {pointer->operands, pointer->numOperands}; }
  Uses operandUses(FieldId field) const {
    if (!pointer->hasGroups)
      return {pointer->operands + field.slot, size_t{1}};
    const uint32_t *ends = pointer->groupEnds();
    return {pointer->operands + (field.slot ? ends[field.slot - 1] : 0), pointer->operands + ends[field.slot]};
  }
  Values operands() const { return operandUses(); }
  Value operand(unsigned index) const { return operandUses()[index].get(); }
  void setOperand(unsigned index, Value value) const { operandUses()[index].set(value); }
  /// Replaces one field's operands with any number of values, which may be the op's own operands.
  void setOperands(FieldId field, Values values) const;
  /// Replaces all operands; the last variadic field takes up any difference in number.
  void setOperands(Values values) const;
  /// Removes operands of variadic fields, by their index in the op.
  void eraseOperands(function_ref<bool(unsigned)> shouldErase) const;

  unsigned numResults() const { return pointer->numResults; }
  Values results() const { return *this; }
  Values results(FieldId field) const;
  Value result(unsigned index = 0) const {
    assert(index < numResults());
    return Value(pointer->results() + index);
  }
  /// Whether any result is.
  bool isUsed() const {
    return llvm::any_of(ArrayRef(pointer->results(), numResults()),
                        [](const ValueData &data) { return data.firstUse; });
  }

  /// An inherent attribute; null if it is absent.
  Attr attribute(FieldId field) const { return pointer->attribute(field.attrSlot); }
  /// Null restores the default.
  void setAttribute(FieldId field, Attr value) const;
  /// The static half of a mixed list.
  Shape statics(FieldId field) const { return asShape(attribute(field).as<DenseArrayAttr>().values<int64_t>()); }
  void setMixed(FieldId field, ArrayRef<Mixed> list) const;
  /// The attributes that are not fields. Null if there are none.
  DictAttr extraAttrs() const { return pointer->extraAttrs.node()->numChildren ? pointer->extraAttrs : DictAttr(); }
  void setExtraAttrs(DictAttr attrs) const;
  /// An inherent or extra attribute, by its name in the IR.
  Attr findAttr(StringRef name) const;
  /// Null removes it.
  void setAttr(StringRef name, Attr value) const;

  ArrayRef<Region *> regions() const { return {pointer->regions(), pointer->numRegions}; }
  Region &region(unsigned index = 0) const { return *regions()[index]; }
  /// The first block of a region.
  Block &entryBlock(unsigned region = 0) const;
  MutableArrayRef<Edge> edges() const { return {pointer->edges(), size_t{pointer->numSuccessors}}; }
  Block *successor(unsigned index) const { return edges()[index].target; }

  Block *block() const { return pointer->block; }
  Region *parentRegion() const;
  Op parent() const;
  /// The nearest op around this one with a trait or a definition; null if none.
  Op enclosing(Trait traits) const;
  template <typename View> View enclosing(const Def<View> &def) const { return View(enclosingOf(def).data()); }
  /// Whether `other` is this op or inside it.
  bool contains(Op other) const;
  /// Whether `value` is defined inside this op's regions.
  bool encloses(Value value) const;
  Op next() const { return Op(pointer->next); }
  Op previous() const { return Op(pointer->previous); }
  /// Both are in one block. Amortised constant time.
  bool isBefore(Op other) const;

  // In a pattern, make these changes through the rewriter.
  void moveBefore(Op other) const;
  void moveAfter(Op other) const;
  /// Takes it out of its block, still using its operands.
  void detach() const;
  /// Also drops every use that it and the ops inside it hold.
  void erase() const;
  /// A deep copy in no block, its operands looked up in `mapping`, to which its values and blocks are added.
  Op clone(Mapping &mapping) const;
  /// A copy in no block, with as many other operands and with empty regions.
  Op copyWith(Values operands) const;

  /// Visits the ops inside, then this op. The callback may erase the op that it is given.
  void walk(function_ref<void(Op)> visit) const;
  /// Visits this op, then the ops inside. Erase it only with SkipRegions. Returns false if it was stopped.
  bool walkPreorder(function_ref<Walk(Op)> visit) const;

private:
  bool hasFields(const void *fields) const;
  Op enclosingOf(const OpDef &def) const;
  [[noreturn]] void failWith(ArrayRef<Piece> pieces) const;
  Error errorWith(ArrayRef<Piece> pieces) const;
  void spliceOperands(unsigned group, unsigned start, unsigned count, Values values) const;

  OpData *pointer = nullptr;
};

namespace detail {
/// Ops mostly lie in memory in the order of the program, and a large module's are not in the cache.
inline OpData *nextOp(OpData *op) {
  constexpr uintptr_t distance = 2048, cacheLine = 64, linesOfAnOp = 3;
  for (uintptr_t line = 0; line < linesOfAnOp; ++line)
    __builtin_prefetch(reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(op) + distance + line * cacheLine));
  return op->next;
}
inline OpData *previousOp(OpData *op) { return op->previous; }
inline Op viewOp(OpData *op) { return Op(op); }
inline Edge *nextEdge(Edge *edge) { return edge->next; }
inline Edge &viewEdge(Edge *edge) { return *edge; }
inline Block *nextBlock(Block *block);
inline Block &viewBlock(Block *block) { return *block; }
} // namespace detail

class Block {
public:
  /// A block in no region.
  static Block &create(Context &context);
  Block(const Block &) = delete;
  Block &operator=(const Block &) = delete;

  uint32_t id() const { return number; }
  Region *region() const { return owner; }
  Op parent() const;
  bool isEntry() const { return owner && !preceding; }
  Block *next() const { return following; }
  Block *previous() const { return preceding; }

  Values arguments() const { return ArrayRef(argumentData, argumentCount); }
  Value argument(unsigned index) const { return arguments()[index]; }
  unsigned numArguments() const { return argumentCount; }
  Value addArgument(Type type, Location location = {});
  void addArguments(ArrayRef<Type> types, Location location = {});
  Value insertArgument(unsigned index, Type type, Location location = {});
  /// They must be unused. The callback gets each argument's index before any is erased.
  void eraseArguments(function_ref<bool(unsigned)> shouldErase);

  /// The loop's body may erase or move the current op, but not the next one.
  auto ops() const { return LinkRange<Op, OpData *, detail::nextOp, detail::viewOp>(first); }
  auto opsReversed() const { return LinkRange<Op, OpData *, detail::previousOp, detail::viewOp>(last); }
  bool empty() const { return first == nullptr; }
  bool hasOneOp() const { return first && first == last; }
  /// Null if the block is empty.
  Op front() const { return Op(first); }
  Op back() const { return Op(last); }
  /// The last op, if it is or may be a terminator; otherwise null.
  Op terminator() const;
  /// The op of this block that is or holds `op`; null if none.
  Op ancestorOf(Op op) const;

  /// The branches that lead here, newest first.
  auto predecessors() const { return LinkRange<Edge &, Edge *, detail::nextEdge, detail::viewEdge>(firstEdge); }
  /// Null unless exactly one edge leads here.
  Edge *onlyPredecessor() const { return firstEdge && !firstEdge->next ? firstEdge : nullptr; }
  MutableArrayRef<Edge> successors() const { return last ? Op(last).edges() : MutableArrayRef<Edge>(); }

  // In a pattern, make these changes through the rewriter.
  /// Moves `op` from wherever it is to before `position`, or to the end if that is null.
  void insert(Op op, Op position = {});
  /// Moves `op` and all after it to a new block that follows this one.
  Block &splitAt(Op op);
  void detach();
  /// Erases its ops too.
  void erase();

  void walk(function_ref<void(Op)> visit) const;

private:
  friend class Op;
  friend class Region;
  friend struct Edge;
  friend struct SymbolIndex;
  void renumberAround(OpData *op);

  Context *context;
  Region *owner;
  Block *preceding;
  Block *following;
  OpData *first;
  OpData *last;
  Edge *firstEdge;
  Value *argumentData;
  std::atomic<SymbolIndex *> symbols; // Built on the first lookup.
  uint32_t argumentCount;
  uint32_t argumentCapacity;
  uint32_t number;
};

class Region {
public:
  /// A region in no op.
  static Region &create(Context &context);
  Region(const Region &) = delete;
  Region &operator=(const Region &) = delete;

  Op parent() const { return Op(owner); }
  /// Among its op's regions.
  unsigned index() const;
  auto blocks() const { return LinkRange<Block &, Block *, detail::nextBlock, detail::viewBlock>(first); }
  bool empty() const { return first == nullptr; }
  bool hasOneBlock() const { return first && first == last; }
  Block &front() const { return *first; }
  Block &back() const { return *last; }
  /// Those of the entry block, if there is one.
  Values arguments() const { return first ? first->arguments() : Values(); }
  /// Whether `other` is this region or inside it.
  bool contains(const Region *other) const;

  /// Appends a new block.
  Block &addBlock(ArrayRef<Type> argumentTypes = {}, Location location = {});
  /// Moves `block` from wherever it is to before `position`, or to the end if that is null.
  void insert(Block &block, Block *position = nullptr);
  /// Moves all of `other`'s blocks likewise.
  void takeBlocks(Region &other, Block *position = nullptr);
  /// Appends a copy of `other`'s blocks. Arguments that `mapping` already has are left out.
  void cloneBlocks(const Region &other, Mapping &mapping);
  void clear();

  void walk(function_ref<void(Op)> visit) const;

private:
  friend class Block;
  friend class Op;
  friend class OpState;

  Context *context;
  OpData *owner;
  Block *first;
  Block *last;
};

/// What values and blocks become in a copy.
class Mapping {
public:
  void map(Value from, Value to) { values[from.data()] = to; }
  void map(Values from, Values to);
  void map(const Block *from, Block *to) { blocks[from] = to; }
  void forget(Value value) { values.erase(value.data()); }
  bool contains(Value value) const { return values.contains(value.data()); }
  /// What is not mapped stays itself.
  Value operator[](Value value) const {
    auto found = values.find(value.data());
    return found == values.end() ? value : found->second;
  }
  Block *operator[](Block *block) const { return blocks.lookup_or(block, block); }
  ValueList lookup(Values from) const;

private:
  llvm::SmallDenseMap<ValueData *, Value, 16> values;
  llvm::SmallDenseMap<const Block *, Block *, 4> blocks;
};

/// A table keyed by ops, values or blocks through their dense ids. An entry starts value-initialised, and never moves.
/// It costs only the pages that it touches, so one for each function is cheap.
template <typename T> class SideTable {
public:
  T &operator[](Op op) { return at(op.id()); }
  T &operator[](Value value) { return at(value.id()); }
  T &operator[](const Block &block) { return at(block.id()); }

private:
  static constexpr uint32_t pageSize = 128;
  using Page = std::array<T, pageSize>;

  T &at(uint32_t id) {
    uint32_t number = id / pageSize;
    auto &[cachedNumber, page] = recent[number % recent.size()];
    if (!page || cachedNumber != number) [[unlikely]] {
      std::unique_ptr<Page> &stored = pages[number];
      if (!stored)
        stored = std::make_unique<Page>();
      cachedNumber = number;
      page = stored.get();
    }
    return (*page)[id % pageSize];
  }

  std::array<std::pair<uint32_t, Page *>, 16> recent{};
  llvm::SmallDenseMap<uint32_t, std::unique_ptr<Page>, 8> pages;
};

inline Block *detail::nextBlock(Block *block) { return block->next(); }
inline Op detail::viewUser(Use *use) { return use->user(); }

inline Op Use::user() const { return Op(owner); }
inline unsigned Use::index() const { return this - owner->operands; }
inline void Use::set(Value other) {
  bool keepsType = value && value.type() == other.type();
  keepsType ? owner->markRewired() : owner->markChanged();
  unlink();
  link(other);
}

inline Op Edge::branch() const { return Op(owner); }
inline unsigned Edge::index() const { return this - owner->edges(); }

inline Op Value::producer() const {
  return Op(isArgument() ? nullptr : reinterpret_cast<OpData *>(pointer - index()) - 1);
}
template <typename View> View Value::producer(const Def<View> &def) const { return producer().as(def); }
inline Block *Value::block() const {
  return isArgument() ? static_cast<ArgumentData *>(pointer)->block : producer().block();
}
inline Region *Value::region() const { return block() ? block()->region() : nullptr; }
inline LinkRange<Op, Use *, detail::nextUse, detail::viewUser> Value::users() const {
  return LinkRange<Op, Use *, detail::nextUse, detail::viewUser>(pointer->firstUse);
}

inline Values::Values(const Op &op) : Values(op.data()->results(), op.numResults(), OfResults) {}
inline Mixed::Mixed(const Op &op) : held(op.result()) {}

inline Block &Op::entryBlock(unsigned index) const { return region(index).front(); }
inline Region *Op::parentRegion() const { return block() ? block()->region() : nullptr; }
inline Op Op::parent() const { return block() ? block()->parent() : Op(); }
inline Op Block::parent() const { return owner ? owner->parent() : Op(); }
inline void OpData::markChanged() {
  if (hasValidFields)
    hasValidFields = false;
  markRewired();
}
inline void OpData::markRewired() {
  for (OpData *op = this; op && op->isVerified; op = Op(op).parent().data())
    op->isVerified = false;
}

} // namespace shale

template <std::derived_from<shale::Op> View> struct llvm::DenseMapInfo<View> {
  using Pointer = DenseMapInfo<shale::OpData *>;
  static View getEmptyKey() { return View(Pointer::getEmptyKey()); }
  static View getTombstoneKey() { return View(Pointer::getTombstoneKey()); }
  static unsigned getHashValue(View op) { return Pointer::getHashValue(op.data()); }
  static bool isEqual(View a, View b) { return a.data() == b.data(); }
};
