// Makes ops: field by field with OpState, or in one call with Builder.
#pragma once

#include "shale/ir/OpDef.h"

namespace shale {

/// The parts of an op that is about to be made. Fields may be given in any order.
class OpState {
public:
  OpState(Context &context, const OpDef &def, Location location) : context(context), def(def), location(location) {}
  /// The operands, attributes, result types and successors of `op`, but not its regions' contents.
  explicit OpState(Op op);

  /// Appends to an operand field.
  void add(FieldId field, Values values);
  void setOperands(FieldId field, Values values);
  /// All operands at once, shared among the fields by their kinds, or else by `segmentSizes`. Fails if they do not fit.
  void setOperands(Values values, std::optional<ArrayRef<int32_t>> segmentSizes = {});
  Values get(FieldId field) const;
  Values operands() const { return operandList; }

  void set(FieldId field, Attr value) { attributes[field.attrSlot] = value; }
  /// For an integer, bool or enumeration field.
  void setNumber(FieldId field, int64_t value) { set(field, def.fields[field.index].attrFor(context, value)); }
  void setMixed(FieldId field, ArrayRef<Mixed> list);
  /// Sets the field with this IR name, or else adds an extra attribute.
  void setAttr(StringAttr name, Attr value);
  void setAttr(StringRef name, Attr value) { setAttr(StringAttr::get(context, name), value); }
  Attr attribute(FieldId field) const { return attributes[field.attrSlot]; }

  /// The region at this position among all of the op's. It and the earlier ones are made on first use.
  Region &region(unsigned index = 0);
  Region &addRegion() { return region(regions.size()); }

  /// Fills in defaults and, if `resultTypes` is empty, infers them. Fails if a count does not fit the fields.
  /// The op is in no block.
  Op create();

  Context &context;
  const OpDef &def;
  Location location;
  /// Cleared by a reader of the generic form, which has spelled out every result.
  bool infersResults = true;
  Types resultTypes;
  SmallVector<Block *, 2> successors;
  SmallVector<Region *, 2> regions;
  SmallVector<NamedAttr, 2> extraAttrs;

private:
  void inferResults();

  SmallVector<Value, 8> operandList;
  std::array<uint32_t, OpDef::maxFields> groupEnds{};
  std::array<Attr, OpDef::maxFields> attributes{};
};

/// Inserts new ops at one place, with one location. It is cheap to copy, and the `at...` methods return copies.
class Builder {
public:
  /// Hears of changes. The greedy driver is one.
  class Listener {
  public:
    virtual void inserted(Op op) = 0;
    virtual void modified(Op op) = 0;
    /// Just before the op goes, once for it and for each op inside it.
    virtual void erasing(Op op) = 0;

  protected:
    ~Listener() = default;
  };

  /// Inserts nowhere.
  explicit Builder(Context &context, Location location = {}) : location(location), owner(&context) {}
  /// Inserts before `op`, with its location.
  explicit Builder(Op op) : Builder(op.context(), op.location()) { moveBefore(op); }

  Context &context() const { return *owner; }
  Block *block() const { return currentBlock; }
  /// The op that new ones go before; null at the end of the block.
  Op position() const { return nextOp; }

  void moveTo(Block *block, Op before) {
    currentBlock = block;
    nextOp = before;
  }
  void moveBefore(Op op) { moveTo(op.block(), op); }
  void moveAfter(Op op) { moveTo(op.block(), op.next()); }
  void moveAfterDefinition(Value value);
  void moveToStart(Block &block) { moveTo(&block, block.front()); }
  void moveToEnd(Block &block) { moveTo(&block, {}); }

  Builder at(Block *block, Op before) const {
    Builder moved = *this;
    moved.moveTo(block, before);
    return moved;
  }
  Builder before(Op op) const { return at(op.block(), op); }
  Builder after(Op op) const { return at(op.block(), op.next()); }
  Builder atStart(Block &block) const { return at(&block, block.front()); }
  Builder atEnd(Block &block) const { return at(&block, {}); }

  /// `create(arith::addI, {x, y})`: one argument for each field, in order or designated by name.
  template <typename View> View create(const Def<View> &def, const typename View::Arguments &arguments = {}) {
    return View(createFrom(def, arguments.erased()).data());
  }
  /// The same for an op with one result, which is not made if it folds.
  template <typename View> Value createOrFold(const Def<View> &def, const typename View::Arguments &arguments) {
    return insertOrFold(buildFrom(def, arguments.erased()));
  }
  Op create(OpState &state) { return insert(state.create()); }
  /// Inserts an op that is in no block.
  Op insert(Op op);
  Value insertOrFold(Op op);
  Op clone(Op op, Mapping &mapping);
  Op clone(Op op);
  /// Copies all of a block's ops but its terminator, and returns what that would be given.
  ValueList cloneBody(const Block &block, Values arguments);
  /// An op like `op`, with other operands and result types, that takes over the contents of its regions.
  Op rebuild(Op op, Values operands, ArrayRef<Type> resultTypes);

  /// A constant op that holds `value`, from the dialect of `origin` if that has one. Null if no op can hold it.
  Value constant(Attr value, Type type, const OpDef *origin = nullptr);
  Value constant(Attr value) { return constant(value, value.type()); }
  Value indexConstant(int64_t value) { return constant(IntegerAttr::get(context().index, value)); }
  /// Makes an index constant for a literal.
  Value materialize(Mixed size) { return size.isLiteral() ? indexConstant(size.literal()) : size.value(); }
  ValueList materialize(ArrayRef<Mixed> sizes);

  Location location;
  Listener *listener = nullptr;

private:
  Op buildFrom(const OpDef &def, ArrayRef<const FieldValue *> arguments) const;
  Op createFrom(const OpDef &def, ArrayRef<const FieldValue *> arguments);

  Context *owner;
  Block *currentBlock = nullptr;
  Op nextOp;
};

/// Gives an empty region a block, and ends its last block with `terminator` if nothing ends it.
void ensureTerminator(Region &region, const OpDef &terminator, Context &context, Location location);

/// Runs the `buildBody` hook of every op in `root`.
void buildImplicitBodies(Op root);

enum class FoldOutcome : uint8_t { Unchanged, Updated, Replaced };

/// Applies an op's fold hooks and traits once. If it is Replaced, `results` says by what, and the op is untouched.
FoldOutcome fold(Op op, SmallVectorImpl<Folded> &results);

} // namespace shale
