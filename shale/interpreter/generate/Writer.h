// The state of the program generator. Private to this folder.
#pragma once

#include "shale/dialect/arith/Ops.h"
#include "shale/dialect/shaped/Ops.h"
#include "shale/interpreter/generate/Generate.h"
#include "shale/support/Random.h"

namespace shale::generator {

using Lengths = SmallVector<int64_t, 4>;

/// A value in scope, with the sizes that it has at run time. Floats in a shaped value are small whole numbers.
struct Item {
  Value value;
  Lengths lengths;

  Type type() const { return value.type(); }
  Type element() const { return type().element(); }
  unsigned rank() const { return lengths.size(); }
  bool isEmpty() const { return llvm::is_contained(lengths, 0); }
};

/// A window, with the lengths of the slice once some of its unit dimensions are dropped.
struct Part {
  shaped::Window window;
  SmallBitVector dropped;
  Lengths lengths;
};

class Writer {
public:
  using Statement = void (Writer::*)();

  Writer(Context &context, uint64_t seed, const Options &options)
      : context(context), options(options), random(seed), b(context) {}
  Op write();

private:
  /// The function takes the indices below this, which passes therefore cannot know.
  static constexpr int64_t opaqueIndices = 8;

  // Program.cpp
  void statements(unsigned count);
  /// Runs `body` at `inner`, and then forgets the values that it made.
  ValueList within(const Builder &inner, function_ref<ValueList()> body);
  /// A few statements, then values like `models`.
  ValueList blockGiving(const Builder &inner, ArrayRef<Item> models, Values arguments = {});
  SmallVector<Item> someCarried();
  Value like(const Item &model);
  Item add(Value value, ArrayRef<int64_t> lengths = {});
  void addLike(Values values, ArrayRef<Item> models);
  /// Favours the newest.
  std::optional<Item> find(function_ref<bool(const Item &)> test);
  void loop();
  void whileLoop();
  void conditional();
  void indexSwitch();
  void diamond();
  void call();

  // Scalars.cpp
  Value index(int64_t value);
  Mixed mixed(int64_t value);
  Value indexBelow(int64_t limit);
  ValueList positionIn(ArrayRef<int64_t> lengths);
  Type anyInteger();
  Type anyElement();
  Value scalar(Type type);
  /// A scalar that may go into a shaped value.
  Value tame(Type type);
  Value clamped(Value value);
  Attr tameElements(Type type);
  /// Of two scalars, vectors or tensors of one type; exact and defined for any tame operands.
  Value combine(Value lhs, Value rhs);
  Value integerOp(Value lhs, Value rhs);
  AffineExpr affineExpr(unsigned depth);
  void integerStatement();
  void floatStatement();
  void castStatement();
  void affineStatement();
  void basisStatement();
  void complexStatement();

  // Tensors.cpp
  Lengths anyLengths();
  /// With some of the sizes dynamic.
  MixedList sizesFor(ArrayRef<int64_t> lengths);
  Item tensor(ArrayRef<int64_t> lengths, Type element);
  Item anyTensor();
  Value emptyTensor(ArrayRef<int64_t> lengths, Type element);
  Value tensorOfType(const Item &model);
  Part partOf(const Item &whole);
  /// A slice or a reshape, of a tensor or a memref.
  void viewOf(const Item &source);
  void tensorView();
  void tensorElement();
  void insertSlice();
  void pad();
  void concat();
  void reshape();
  void fromElements();
  void forall();

  // Structured.cpp
  SmallVector<int64_t> anyOrder(unsigned rank);
  void generic();
  void namedOp();
  /// A convolution or a pooling.
  void window();
  void twoResults();
  void pack();
  void onBuffers();

  // Memory.cpp
  Item anyBuffer();
  void bufferView();
  void bufferElement();
  void bufferLoop();
  void affineLoop();

  // Vectors.cpp
  Item vector(ArrayRef<int64_t> lengths, Type element);
  Item anyVector();
  Value mask(ArrayRef<int64_t> lengths);
  void rearrange();
  void vectorPart();
  void vectorArithmetic();
  void vectorLanes();
  void vectorProduct();

  // VectorMemory.cpp
  void transfer();
  void vectorAccess();

  Context &context;
  const Options &options;
  Random random;
  Builder b;
  Op module;
  Values indices;
  unsigned depth = 0;
  std::vector<Item> scope;
};

} // namespace shale::generator
