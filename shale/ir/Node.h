// The one interned representation behind every type, attribute and affine expression.
#pragma once

#include "shale/support/Error.h"

namespace shale {

class Context;

/// Each comment gives children; integers; bytes. A child in brackets may be null.
enum class NodeKind : uint8_t {
  IntegerType,        // ; width, signedness
  IndexType,          //
  FloatType,          // ; APFloat::Semantics, width
  NoneType,           //
  ComplexType,        // element
  TupleType,          // elements
  FunctionType,       // inputs then results; input count
  VectorType,         // element; sizes; a scalable flag for each dimension
  TensorType,         // element, [encoding]; sizes
  MemRefType,         // element, [memory space], [layout]; sizes
  UnrankedTensorType, // element
  UnrankedMemRefType, // element, [memory space]
  OpaqueType,         // dialect name; ; the text after the dialect's name
  DialectType,        // parameters; its NodeDef, then parameters; parameters

  UnitAttr,          //
  IntegerAttr,       // type; words
  FloatAttr,         // type; words
  StringAttr,        // [type]; ; text
  TypeAttr,          // type
  ArrayAttr,         // elements
  DictAttr,          // name and value of each entry, sorted by name
  SymbolRefAttr,     // the names, outermost first
  DenseArrayAttr,    // element type; count; elements
  DenseAttr,         // type; its Blob, whether it is a splat
  DenseStringAttr,   // type, then one string for a splat or else each element's
  SparseAttr,        // type, indices, values
  ResourceAttr,      // type; its Resource
  StridedLayoutAttr, // ; offset, strides
  DistinctAttr,      // referenced attribute; a number that no other has
  AffineMap,         // results; dimension count, symbol count
  IntegerSet,        // constraints; dimension count, symbol count; an equality flag for each
  OpaqueAttr,        // dialect name, [type]; ; the text after the dialect's name
  DialectAttr,       // as DialectType
  UnknownLoc,        //
  FileLoc,           // file name; none to four of line, column, end line, end column
  NameLoc,           // name, child
  CallSiteLoc,       // callee, caller
  FusedLoc,          // [metadata], locations

  // Laid out in Affine.h.
  AffineAdd,
  AffineMul,
  AffineMod,
  AffineFloorDiv,
  AffineCeilDiv,
  AffineConstant,
  AffineDim,
  AffineSymbol,
};

/// Immutable and unique within its context, so nodes are equal when their addresses are.
struct Node {
  Context *context;
  NodeKind kind;
  uint16_t depth;  // Levels of nesting; a sum or product chained through its left side is one level.
  uint32_t weight; // Nodes in the tree once sharing is expanded; saturates.
  uint32_t id;     // Dense within the context.
  uint32_t numChildren;
  uint32_t numIntegers;
  uint32_t numBytes;

  const Node *const *children() const { return reinterpret_cast<const Node *const *>(this + 1); }
  const int64_t *integers() const { return reinterpret_cast<const int64_t *>(children() + numChildren); }
  const char *bytes() const { return reinterpret_cast<const char *>(integers() + numIntegers); }
};

/// A nullable pointer to a node. Subclasses add no state, and say which nodes they view through `matches`.
class Handle {
public:
  constexpr Handle() = default;
  explicit constexpr Handle(const Node *node) : pointer(node) {}

  explicit operator bool() const { return pointer != nullptr; }
  bool operator==(const Handle &) const = default;
  const Node *node() const { return pointer; }
  NodeKind kind() const { return pointer->kind; }
  Context &context() const { return *pointer->context; }
  uint32_t id() const { return pointer->id; }

  /// False for null.
  template <typename... Views> bool is() const { return pointer && (Views::matches(*this) || ...); }
  /// Null unless this is a `View`.
  template <typename View> View as() const { return View(is<View>() ? pointer : nullptr); }
  /// This must be a `View`.
  template <typename View> View cast() const {
    assert(is<View>());
    return View(pointer);
  }

  template <typename View = Handle> ArrayRef<View> children() const {
    return {reinterpret_cast<const View *>(pointer->children()), pointer->numChildren};
  }
  template <typename View = Handle> View child(unsigned index) const { return View(pointer->children()[index]); }
  ArrayRef<int64_t> integers() const { return {pointer->integers(), pointer->numIntegers}; }
  int64_t integer(unsigned index) const { return pointer->integers()[index]; }
  StringRef bytes() const { return {pointer->bytes(), pointer->numBytes}; }

private:
  const Node *pointer = nullptr;
};

/// Writes MLIR's text for a type, attribute or affine expression, cut short if huge. The printer defines it.
llvm::raw_ostream &operator<<(llvm::raw_ostream &out, Handle handle);

/// Opens a handle class that views the nodes of kinds `First` to `Last`.
#define SHALE_VIEW_OF_KINDS(Base, First, Last)                                                                         \
  using Base::Base;                                                                                                    \
  static bool matches(Handle handle) { return handle.kind() >= NodeKind::First && handle.kind() <= NodeKind::Last; }
#define SHALE_VIEW_OF_KIND(Base, Kind) SHALE_VIEW_OF_KINDS(Base, Kind, Kind)

/// Views an array of handles as an array of another handle class.
template <typename To = Handle, typename From> ArrayRef<To> viewAs(ArrayRef<From> handles) {
  static_assert(sizeof(From) == sizeof(To));
  return {reinterpret_cast<const To *>(handles.data()), handles.size()};
}

/// The unique node with these parts. Thread-safe. Fails past the nesting limit.
const Node *intern(Context &context, NodeKind kind, ArrayRef<Handle> children = {}, ArrayRef<int64_t> integers = {},
                   StringRef bytes = {});

class Parser;
class Printer;

/// The cases of an enumeration. A case's value is its position, or for flags the bit at its position.
struct EnumCases {
  /// An empty name skips a value.
  std::vector<StringRef> names;
  bool isFlags = false;
  /// For flags: the name of no flags and of all flags, and what separates them in print.
  StringRef none = "none";
  StringRef all = {};
  StringRef separator = ", ";

  std::optional<int64_t> valueOf(StringRef name) const;
  bool isValid(int64_t value) const;
  std::string spell(int64_t value) const;
};

/// A dialect's own type or attribute. Define one at namespace scope; it registers itself.
struct NodeSpec {
  /// With its sigil, as in "#arith.overflow" or "!llvm.ptr".
  StringRef name;
  /// Read and write what follows the name, angle brackets included. Both are null if nothing follows.
  Handle (*parse)(Parser &) = nullptr;
  void (*print)(Handle, Printer &) = nullptr;
  /// In place of those hooks, for an enumeration: `#arith.overflow<nsw, nuw>`.
  const EnumCases *cases = nullptr;
  /// The enumeration is written `#index<cmp_predicate eq>`, without angle brackets of its own.
  bool bareCases = false;
};

struct NodeDef : NodeSpec {
  explicit NodeDef(const NodeSpec &spec);
  NodeDef(const NodeDef &) = delete;

  /// The instance with these parameters. Its integer(0) is this definition, so `integers` start at integer(1).
  template <typename View = Handle>
  View get(Context &context, ArrayRef<Handle> children = {}, ArrayRef<int64_t> integers = {},
           StringRef bytes = {}) const {
    return View(instance(context, children, integers, bytes));
  }
  bool defines(Handle handle) const { return of(handle) == this; }

  /// Null for builtin and opaque nodes, and for null.
  static const NodeDef *of(Handle handle);
  static const NodeDef *find(StringRef nameWithSigil);
  static ArrayRef<const NodeDef *> all();

private:
  const Node *instance(Context &, ArrayRef<Handle>, ArrayRef<int64_t>, StringRef) const;
};

} // namespace shale

template <std::derived_from<shale::Handle> View> struct llvm::DenseMapInfo<View> {
  using Pointer = DenseMapInfo<const shale::Node *>;
  static View getEmptyKey() { return View(Pointer::getEmptyKey()); }
  static View getTombstoneKey() { return View(Pointer::getTombstoneKey()); }
  static unsigned getHashValue(View view) { return Pointer::getHashValue(view.node()); }
  static bool isEqual(View a, View b) { return a.node() == b.node(); }
};
