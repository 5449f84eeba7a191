// Reads the ops of a bytecode file.
#include "shale/bytecode/Input.h"
#include "shale/support/Limits.h"
#include "shale/text/Generic.h"

#include <llvm/Support/SaveAndRestore.h>

namespace shale {
namespace bytecode {
namespace {

class OpReader {
public:
  explicit OpReader(Tables &tables) : tables(tables), context(tables.context) {}

  Block &read() {
    Block &top = Block::create(context);
    unclaimed = tables.ops.size();
    context.pages.expect(bytesOfIRPerByte * unclaimed);
    readBlock(tables.ops, top);

    constexpr size_t worthThreads = 32 << 10;
    unsigned threads = totalDeferred < worthThreads ? 1 : context.threads;
    std::vector<std::unique_ptr<OpReader>> readers(maxWorkers);
    parallelFor(deferred.size(), threads, [&](size_t index) {
      if (!readers[currentWorker])
        readers[currentWorker] = std::make_unique<OpReader>(tables);
      readers[currentWorker]->readDeferred(deferred[index]);
    });
    return top;
  }

private:
  static constexpr size_t bytesOfIRPerByte = 16;
  /// The regions of functions are read last, on all cores.
  static constexpr unsigned functionNesting = 2;
  struct Deferred {
    Input in;
    SmallVector<Region *, 1> regions;
  };

  void readDeferred(Deferred function) {
    nesting = functionNesting;
    unclaimed = function.in.size();
    for (Region *region : function.regions)
      readRegion(function.in, *region, true);
  }

  struct OpKind {
    const OpDef *def = nullptr;
    Properties properties;
  };
  /// The region being read.
  struct Scope {
    /// Positions in `values`: where numbers count from, and the region's own that are still to be defined.
    size_t base = 0, next = 0, end = 0;
    ArrayRef<Block *> blocks;
  };

  const OpKind &readKind(Input &in) {
    uint64_t index = in.number();
    OpKind &kind = in.entryOf(kinds, index);
    if (!kind.def) {
      auto [dialect, name] = tables.opNames[index];
      kind.def = &genericOpDef(context, name.empty() ? dialect.str() : (dialect + "." + name).str());
      kind.properties = propertiesOf(context, *kind.def, tables.version);
    }
    return kind;
  }

  /// Each value, block and region takes a byte of the file, which bounds what a file can make the reader allocate.
  uint64_t claim(Input &in, uint64_t count) {
    unclaimed -= in.checked(count, unclaimed + 1);
    return count;
  }

  Value readOperand(Input &in) {
    Value &value = values[scope.base + in.checked(in.number(), values.size() - scope.base)];
    if (!value) // It is defined later.
      value = placeholders.addArgument(context.none);
    return value;
  }

  void define(Input &in, Value value) {
    if (nesting == 0) // Nothing can refer to the top op's results.
      return;
    if (Value placeholder = std::exchange(values[in.checked(scope.next++, scope.end)], value))
      placeholder.replaceUsesWith(value);
  }

  /// Uses end up in the order that reading text gives them.
  static void skipUseListOrders(Input &in, size_t numValues) {
    for (uint64_t count = numValues > 1 ? in.count() : 1; count; --count) {
      if (numValues > 1)
        in.number();
      for (uint64_t length = in.numberAndFlag().first; length; --length)
        in.number();
    }
  }

  void readSegmentSizes(Input &in, MutableArrayRef<int32_t> sizes) {
    if (tables.version < NativeSegmentSizes) {
      DenseArrayAttr array = tables.attr<DenseArrayAttr>(in);
      if (array.element() != context.i32 || array.size() != sizes.size())
        in.reject("segment sizes do not fit their op");
      return void(llvm::copy(array.values<int32_t>(), sizes.begin()));
    }
    auto [count, isSparse] = in.numberAndFlag();
    constexpr unsigned mostIndexBits = 8;
    unsigned indexBits = isSparse && count ? in.checked(in.number(), mostIndexBits + 1) : 0;
    for (uint64_t i = 0; i < count; ++i) {
      uint64_t entry = in.number();
      in.entryOf(sizes, isSparse ? entry & ((1U << indexBits) - 1) : i) = entry >> indexBits;
    }
  }

  void readProperties(Input in, const OpKind &kind, OpState &op, SmallVectorImpl<int32_t> &segmentSizes) {
    for (auto [how, field] : kind.properties) {
      if (how == Property::SegmentSizes) {
        segmentSizes.resize(op.def.numOperandFields);
        readSegmentSizes(in, segmentSizes);
      } else if (how == Property::Bool) {
        op.set(field, in.byte() ? UnitAttr::get(context) : Attr());
      } else if (how == Property::Required) {
        op.set(field, tables.attr(in));
      } else if (auto [index, isPresent] = in.numberAndFlag(); isPresent) {
        op.set(field, tables.attr(in, index));
      }
    }
    // Later versions of MLIR add optional properties, which do no harm at the end while they are absent.
    while (!in.empty())
      if (in.number() != 0)
        fail(op.location, "the properties of '", op.def.name, "' are in an encoding that Shale does not know");
  }

  void readOp(Input &in, Block &block) {
    const OpKind &kind = readKind(in);
    uint8_t parts = in.byte();
    OpState op(context, *kind.def, tables.location(in));
    op.infersResults = false;
    DictAttr attrs = parts & HasAttrs ? tables.attr<DictAttr>(in) : DictAttr();
    SmallVector<int32_t> segmentSizes;
    if (parts & HasProperties)
      readProperties(in.entryOf(tables.properties), kind, op, segmentSizes);
    auto repeat = [&](OpPart part, auto &&read) {
      for (uint64_t count = parts & part ? in.count() : 0; count; --count)
        read();
    };
    repeat(HasResults, [&] { op.resultTypes.push_back(tables.type(in)); });
    ValueList operands;
    repeat(HasOperands, [&] { operands.push_back(readOperand(in)); });
    repeat(HasSuccessors, [&] { op.successors.push_back(in.entryOf(scope.blocks)); });
    if (parts & HasUseListOrders)
      skipUseListOrders(in, op.resultTypes.size());
    if (parts & HasRegions)
      readRegions(in, op);

    setGenericParts(op, operands, {}, attrs, segmentSizes);
    Op made = op.create();
    block.insert(made);
    for (Value result : made.results())
      define(in, result);
  }

  void readRegions(Input &outer, OpState &op) {
    llvm::SaveAndRestore level(nesting, nesting + 1);
    if (nesting > limits::nesting)
      fail(op.location, "this is nested more than ", limits::nesting, " levels deep");
    auto [count, isIsolated] = outer.numberAndFlag();
    std::optional<Input> own;
    if (isIsolated && tables.version >= IsolatedSections)
      own = outer.section().second;
    Input &in = own ? *own : outer;
    for (claim(in, count); count; --count)
      op.addRegion();
    if (own && nesting == functionNesting) {
      totalDeferred += in.size();
      return deferred.push_back({in, {op.regions.begin(), op.regions.end()}});
    }
    for (Region *region : op.regions)
      readRegion(in, *region, isIsolated);
  }

  void readRegion(Input &in, Region &region, bool isIsolated) {
    SmallVector<Block *> blocks(claim(in, in.number()));
    if (blocks.empty())
      return;
    for (Block *&block : blocks)
      block = &region.addBlock();
    size_t first = values.size();
    values.resize(first + claim(in, in.number()));
    llvm::SaveAndRestore restore(scope, Scope{isIsolated ? first : scope.base, first, values.size(), blocks});
    for (Block *block : blocks)
      readBlock(in, *block);
    if (scope.next != scope.end)
      in.reject("a region defines fewer values than it says");
    values.resize(first);
  }

  void readBlock(Input &in, Block &block) {
    auto [numOps, hasArguments] = in.numberAndFlag();
    for (uint64_t count = hasArguments ? in.count() : 0; count; --count) {
      if (nesting == 0)
        in.reject("the top block has arguments");
      auto [index, hasLocation] =
          tables.version >= OptionalArgumentLocations ? in.numberAndFlag() : std::pair(in.number(), true);
      Type type = tables.type(in, index);
      define(in, block.addArgument(type, hasLocation ? tables.location(in) : Location()));
    }
    if (hasArguments && tables.version >= UseListOrders && in.byte())
      skipUseListOrders(in, block.numArguments());
    for (; numOps; --numOps)
      readOp(in, block);
  }

  Tables &tables;
  Context &context;
  uint64_t unclaimed = 0;
  std::vector<Deferred> deferred;
  size_t totalDeferred = 0;
  std::vector<OpKind> kinds = std::vector<OpKind>(tables.opNames.size());
  std::vector<Value> values;
  Block &placeholders = Block::create(context);
  Scope scope;
  unsigned nesting = 0;
};

} // namespace
} // namespace bytecode

Block &readBytecode(Context &context, StringRef bytes, ExternalResources *externals) {
  Block *block = nullptr;
  withDeepStack([&] {
    bytecode::Tables tables(context, bytes, externals);
    block = &bytecode::OpReader(tables).read();
  });
  return *block;
}

} // namespace shale
