// vector.transfer_read and vector.transfer_write: permuted, broadcast, masked and padded accesses.
#include "shale/dialect/tensor/Patterns.h"
#include "shale/dialect/vector/Common.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::vector {

Transfer::Transfer(Op op) {
  auto readFrom = [&](auto view, Value vector) {
    base = view.base();
    indices = view.indices();
    map = view.map();
    inBounds = view.inBounds();
    mask = view.mask();
    type = vectorType(vector);
  };
  if (op.is(transferRead))
    readFrom(TransferRead(op), op.result());
  else
    readFrom(TransferWrite(op), op.operand(0));
  isMasked = mask || maskOf(op);
}

bool Transfer::isInBounds() const {
  return llvm::all_of(llvm::seq(rank()), [&](unsigned dim) { return isInBounds(dim); });
}

/// The length of the vector along each dimension of the base: dynamic if it is scalable, and 1 if it has none there.
static Sizes spanOf(const Transfer &transfer) {
  Sizes span(transfer.indices.size(), 1);
  for (auto [dim, expr] : llvm::enumerate(transfer.map.results()))
    if (expr.isDim())
      span[expr.position()] = transfer.type.scalable()[dim] ? Size::dynamic() : transfer.type.size(dim);
  return span;
}

static bool startsAtOrigin(const Transfer &transfer) {
  return llvm::all_of(transfer.indices, [](Value index) { return index.constantInt() == 0; });
}

bool Transfer::coversBase() const {
  return !isMasked && base.type().hasStaticShape() && startsAtOrigin(*this) &&
         Shape(spanOf(*this)) == base.type().shape();
}

ArrayAttr boolList(Context &context, ArrayRef<bool> flags) {
  return ArrayAttr::get(
      context, llvm::map_to_vector(flags, [&](bool flag) -> Attr { return IntegerAttr::getBool(context, flag); }));
}

Position maskDimensions(AffineMap map) {
  Position dimensions;
  for (unsigned input : llvm::seq(map.numDims()))
    if (std::optional<unsigned> dim = map.resultOfDim(input))
      dimensions.push_back(*dim);
  return dimensions;
}

VectorType transferMaskType(VectorType type, AffineMap map) {
  Position dimensions = maskDimensions(map);
  Type lanes = dimensions.empty() ? VectorType::get({1}, type.element()) : withDimensions(type, dimensions);
  return lanes.withElement(type.context().i1).cast<VectorType>();
}

namespace {

/// The map that the syntax leaves out; null if the ranks allow none.
AffineMap defaultMap(Type base, Type vector) {
  int64_t rank = int64_t(vector.rank()) - base.element().rank();
  return rank >= 0 && rank <= base.rank() ? AffineMap::minorIdentity(base.context(), base.rank(), rank) : AffineMap();
}

void parseTransfer(Parser &parser, OpState &state) {
  bool reads = &state.def == &transferRead;
  FieldId mapField = reads ? TransferRead::mapField : TransferWrite::mapField;
  FieldId inBoundsField = reads ? TransferRead::inBoundsField : TransferWrite::inBoundsField;
  OperandRef value = reads ? OperandRef() : parser.operand();
  if (!reads)
    parser.expect(",");
  OperandRef base = parser.operand();
  OperandRefs indices = parser.operands("[", "]");
  if (reads)
    parser.expect(",");
  OperandRef padding = reads ? parser.operand() : OperandRef();
  OperandRef mask = parser.accept(",") ? parser.operand() : OperandRef();
  parser.attrDict(state);
  Location typesAt = parser.location();
  Types types = parser.colonTypes();
  if (types.size() != 2 || !Addressable.accepts(types[!reads]) || !types[reads].isVector())
    fail(typesAt, "expected ",
         reads ? "a ranked tensor or memref type and a vector type"
               : "a vector type and a ranked tensor or memref type",
         ", but found ", types);
  Type baseType = types[!reads], type = types[reads];

  if (!state.attribute(mapField))
    state.set(mapField, defaultMap(baseType, type));
  auto map = state.attribute(mapField).as<AffineMap>();
  if (!map)
    fail(typesAt, "a transfer between ", baseType, " and ", type, " needs an affine map as its 'permutation_map'");
  if (!state.attribute(inBoundsField))
    state.set(inBoundsField, boolList(parser.context, SmallVector<bool>(map.numResults())));
  if (!reads)
    state.add(TransferWrite::valueField, parser.resolve(value, type));
  state.add(reads ? TransferRead::baseField : TransferWrite::baseField, parser.resolve(base, baseType));
  state.add(reads ? TransferRead::indicesField : TransferWrite::indicesField,
            parser.resolve(indices, parser.context.index));
  if (reads)
    state.add(TransferRead::paddingField, parser.resolve(padding, baseType.element()));
  if (mask && map.numResults() != type.rank())
    fail(typesAt, "a masked transfer of ", type, " needs a map with ", counted(type.rank(), "result"), ", not ", map);
  if (mask)
    state.add(reads ? TransferRead::maskField : TransferWrite::maskField,
              parser.resolve(mask, transferMaskType(type.cast<VectorType>(), map)));
  if (reads || baseType.isTensor())
    state.resultTypes = {reads ? type : baseType};
}

/// From the mask to the colon.
template <typename View> Printer &printOptions(View op, Printer &printer) {
  if (op.mask())
    printer << ", " << op.mask();
  SmallVector<FieldId, 2> elided;
  if (op.map().isMinorIdentity())
    elided.push_back(View::mapField);
  if (llvm::none_of(op.inBounds(), [](Attr flag) { return flag.cast<IntegerAttr>().unsignedValue(); }))
    elided.push_back(View::inBoundsField);
  return printer.attrDict(op, elided) << " : ";
}

void printRead(TransferRead op, Printer &printer) {
  printer << ' ' << op.base() << '[' << op.indices() << "], " << op.padding();
  printOptions(op, printer) << op.base().type() << ", " << op.result().type();
}

void printWrite(TransferWrite op, Printer &printer) {
  printer << ' ' << op.value() << ", " << op.base() << '[' << op.indices() << ']';
  printOptions(op, printer) << op.value().type() << ", " << op.base().type();
}

void verifyTransfer(Op op) {
  Transfer transfer(op);
  Type base = transfer.base.type(), element = base.element(), type = transfer.type;
  AffineMap map = transfer.map;
  shaped::requireIndices(op, transfer.base, transfer.indices);
  op.require(!op.extraAttrs().lookup("masked"), "has the attribute 'masked', which 'in_bounds' has replaced");
  op.require(map.numDims() == base.rank() && map.numSymbols() == 0 && map.numResults() + element.rank() == type.rank(),
             "needs a map from the dimensions of ", base, " to those of ", type, ", but has ", map);
  for (auto [index, expr] : llvm::enumerate(map.results()))
    op.require(expr.isDim() ? map.resultOfDim(expr.position()) == index : expr.isConstant(0) && op.is(transferRead),
               "needs a map whose results are different dimensions", op.is(transferRead) ? " or 0" : "", ", but has ",
               map);
  op.require(transfer.inBounds.size() == map.numResults(), "needs an 'in_bounds' flag for each of its map's ",
             counted(map.numResults(), "result"), ", but has ", transfer.inBounds.size());
  op.require(element.isVector() || element.isIntOrIndexOrFloat() || element == type.element(),
             "cannot move elements of ", base, " in ", type);
  auto rowBits = [](Type row) { return APInt(128, row.rank() ? lengthsOf(row).back() : 1) * row.element().width(); };
  if (element != type.element() && element.element().isScalar() && type.element().isScalar())
    op.require(!rowBits(element).isZero() && rowBits(type).urem(rowBits(element)) == 0, "moves rows of ", type,
               ", which hold no whole number of the elements of ", base);
  if (transfer.mask)
    op.require(!element.isVector() && transfer.mask.type() == transferMaskType(transfer.type, map),
               "needs scalar elements and a mask of type ", transferMaskType(transfer.type, map), ", but has ",
               transfer.mask.type());
  if (auto read = op.as(transferRead))
    op.require(read.padding().type() == element, "pads ", base, " with a value of type ", read.padding().type());
  else
    op.require(op.numResults() == base.isTensor() && (!op.numResults() || op.result().type() == base),
               "must give the updated tensor, and nothing for a memref");
}

/// Whether `length` elements from the index in this dimension of the base are provably inside it.
bool staysInside(const Transfer &transfer, unsigned dim, Size length) {
  Size size = transfer.base.type().size(dim);
  int64_t index = transfer.indices[dim].constantInt().value_or(-1);
  return index >= 0 && size.isStatic() && length.isStatic() && index <= size.value() - length.value();
}

/// Marks the dimensions that constant indices keep inside the base; broadcast ones follow once all others are.
bool proveInBounds(Op op) {
  Transfer transfer(op);
  if (transfer.isInBounds())
    return false;
  Sizes span = spanOf(transfer);
  SmallVector<bool> flags;
  bool allInside = true;
  for (auto [dim, expr] : llvm::enumerate(transfer.map.results())) {
    flags.push_back(transfer.isInBounds(dim));
    if (!expr.isDim())
      continue;
    flags.back() |= staysInside(transfer, expr.position(), span[expr.position()]);
    allInside &= flags.back();
  }
  if (allInside)
    llvm::fill(flags, true);
  ArrayAttr proved = boolList(op.context(), flags);
  if (proved != transfer.inBounds)
    op.setAttr("in_bounds", proved);
  return proved != transfer.inBounds;
}

template <typename View> bool foldTransferInPlace(View op) {
  if (proveInBounds(op))
    return true;
  if (op.mask() && stateOf(op.mask()) == MaskState::AllOn) {
    op.setOperands(View::maskField, {});
    return true;
  }
  return shaped::absorbMemRefCasts(op) || (op.is(transferRead) && shaped::absorbTensorCasts(op));
}

/// Whether both reach the same element with each lane, masks aside.
bool haveSameLanes(const Transfer &a, const Transfer &b) {
  return a.type == b.type && a.map == b.map && a.indices.equals(b.indices);
}

bool areDisjoint(const Transfer &a, const Transfer &b) {
  if (a.type != b.type || a.type.element() != a.base.type().element().element())
    return false;
  for (auto [first, second, firstSpan, secondSpan] : llvm::zip(a.indices, b.indices, spanOf(a), spanOf(b))) {
    std::optional<int64_t> x = first.constantInt(), y = second.constantInt();
    Size span = x < y ? firstSpan : secondSpan;
    if (x && y && span.isStatic() && llvm::AbsoluteDifference<uint64_t>(*x, *y) >= uint64_t(span.value()) && *x >= 0 &&
        *y >= 0)
      return true;
  }
  return false;
}

/// A read gives what was written there, past writes elsewhere. Under a mask, the padding must be what was written.
Folded foldRead(TransferRead op) {
  Transfer read(op);
  TransferWrite earlier = op.base().producer(transferWrite);
  for (unsigned steps = 0; earlier && steps < longestLookBack && !maskOf(op); ++steps) {
    Transfer write(earlier);
    Attr padding = op.padding().constant();
    bool padsAlike = read.mask && padding && padding == scalarOrSplat(earlier.value().constant());
    if (haveSameLanes(read, write) && write.isInBounds() && (!write.mask || write.mask == read.mask) &&
        (!read.mask || padsAlike))
      return earlier.value();
    if (!areDisjoint(read, write))
      break;
    earlier = earlier.base().producer(transferWrite);
  }
  return {};
}

/// Reading just what was written, in another order or repeated, needs no tensor.
bool forwardWritten(TransferRead op, Rewriter &rewriter) {
  TransferWrite earlier = op.base().producer(transferWrite);
  if (!earlier)
    return false;
  Transfer read(op), write(earlier);
  if (read.isMasked || write.mask || !read.indices.equals(write.indices) || !read.isInBounds() || !write.isInBounds() ||
      spanOf(read) != spanOf(write) || read.type.element() != write.type.element() ||
      read.base.type().element().isVector())
    return false;
  Position dimensions;
  for (auto [index, input] : llvm::enumerate(write.map.dimPositions())) {
    std::optional<unsigned> dim = read.map.resultOfDim(input);
    if (!dim || extentOf(read.type, *dim) != extentOf(write.type, index))
      return false;
    dimensions.push_back(*dim);
  }
  return rewriter.replace(op, spread(rewriter, earlier.value(), dimensions, read.type));
}

/// Writing back what was read changes nothing, and writing all of one tensor over another gives the first.
Folded foldWrite(TransferWrite op) {
  TransferRead earlier = op.value().producer(transferRead);
  if (!op.updated() || !earlier || earlier.base().type() != op.base().type() || maskOf(op))
    return {};
  Transfer read(earlier), write(op);
  bool copies = read.coversBase() && write.coversBase() && read.map.isIdentity() && write.map.isIdentity() &&
                read.rank() && read.isInBounds() && write.isInBounds();
  bool restores = read.base == write.base && haveSameLanes(read, write) && !read.mask && !write.mask;
  return copies || restores ? read.base : Value();
}

/// Skips an earlier write that this one overwrites, past writes elsewhere that nothing else sees.
bool skipOverwritten(TransferWrite op, Rewriter &rewriter) {
  Transfer write(op);
  TransferWrite later = op;
  for (unsigned steps = 0; steps < longestLookBack && !maskOf(op); ++steps) {
    TransferWrite earlier = later.base().producer(transferWrite);
    if (!earlier)
      break;
    Transfer overwritten(earlier);
    if (haveSameLanes(write, overwritten) && write.mask == overwritten.mask)
      return rewriter.setOperand(later.operandUses(TransferWrite::baseField).front(), earlier.base());
    if (!areDisjoint(write, overwritten) || !earlier.result().hasOneUse())
      break;
    later = earlier;
  }
  return false;
}

/// A tensor that is all written, then sliced and inserted, can be written straight into the destination's slice.
bool writeIntoDestination(tensor::InsertSlice op, Rewriter &rewriter) {
  shaped::Slice slice = op.source().producer(tensor::extractSlice);
  TransferWrite earlier = slice ? slice.source().producer(transferWrite) : TransferWrite();
  if (!earlier || !slice.result().hasOneUse() || !earlier.result().hasOneUse())
    return false;
  Transfer write(earlier);
  shaped::Window window = op.window();
  if (!write.coversBase() || write.rank() != op.source().type().rank() || write.rank() != write.indices.size() ||
      !window.hasUnitStrides() || !slice.window().provablyEquals(shaped::Window::atOrigin(window.sizes)))
    return false;
  Value part = shaped::createSlice(rewriter, op.dest(), window, op.source().type());
  ArrayAttr unproved = boolList(op.context(), SmallVector<bool>(write.rank()));
  return rewriter.setOperand(
      op.operandUses().front(),
      rewriter.create(transferWrite, {earlier.value(), part, write.indices, write.map, unproved}));
}

const ExtraPattern insertOfWrittenSlice(tensor::insertSlice, writeIntoDestination);

bool updateBeforeCasts(Op op, Rewriter &rewriter) { return !maskOf(op) && tensor::updateBeforeCasts(op, rewriter); }

/// Whether it is on a tensor, and provably stays inside that in every dimension that it does not check.
bool isSafeOnTensor(Op op) {
  Transfer transfer(op);
  Sizes span = spanOf(transfer);
  return transfer.base.type().isTensor() && llvm::all_of(llvm::seq<unsigned>(span.size()), [&](unsigned input) {
           std::optional<unsigned> dim = transfer.map.resultOfDim(input);
           return (dim && !transfer.isInBounds(*dim)) || staysInside(transfer, input, span[input]);
         });
}

} // namespace

const Def<TransferRead> transferRead({
    .name = "vector.transfer_read",
    .parse = parseTransfer,
    .print = printRead,
    .verify = verifyTransfer,
    .speculatable = isSafeOnTensor,
    .fold = foldRead,
    .foldInPlace = foldTransferInPlace<TransferRead>,
    .simplify = {forwardWritten},
});

const Def<TransferWrite> transferWrite({
    .name = "vector.transfer_write",
    .traits = DestinationStyle,
    .parse = parseTransfer,
    .print = printWrite,
    .infer =
        [](OpState &state) {
          if (Type base = state.get(TransferWrite::baseField).front().type(); base.isTensor())
            state.resultTypes = {base};
        },
    .verify = verifyTransfer,
    .speculatable = isSafeOnTensor,
    .inits = [](TransferWrite op) { return op.operandUses(TransferWrite::baseField); },
    .fold = foldWrite,
    .foldInPlace = foldTransferInPlace<TransferWrite>,
    .simplify = {skipOverwritten, updateBeforeCasts},
});

} // namespace shale::vector
