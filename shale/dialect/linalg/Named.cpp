// The named ops: each is an indexing signature and a formula, with one syntax.
#include "shale/dialect/linalg/Family.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

#include <deque>

namespace shale::linalg {
namespace {

const EnumCases casts{{"cast_signed", "cast_unsigned"}};
const EnumCases functions{{"exp",        "log",        "abs",          "ceil",         "floor",  "negf",
                           "reciprocal", "round",      "sqrt",         "rsqrt",        "square", "tanh",
                           "erf",        "add",        "sub",          "mul",          "div",    "div_unsigned",
                           "max_signed", "min_signed", "max_unsigned", "min_unsigned", "powf",   "select"}};
// No op has one of these, but users' attributes may.
const EnumCases unaryFunctions{{functions.names.begin(), functions.names.begin() + int(Function::Add)}};
const EnumCases binaryFunctions{{functions.names.begin() + int(Function::Add), functions.names.end() - 1}};
const EnumCases ternaryFunctions{{functions.names.back()}};
const NodeDef unaryAttr({.name = "#linalg.unary_fn", .cases = &unaryFunctions});
const NodeDef binaryAttr({.name = "#linalg.binary_fn", .cases = &binaryFunctions});
const NodeDef ternaryAttr({.name = "#linalg.ternary_fn", .cases = &ternaryFunctions});

/// Whether the first operand's `letter` stands for a window that slides.
bool slides(char letter) { return StringRef("dhw").contains(letter); }

std::string loopOrder(const Family &family) {
  if (!family.loops.empty())
    return family.loops.str();
  std::string order = family.signature.rsplit(',').second.str();
  for (char letter : family.signature) {
    char loop = slides(letter) ? llvm::toUpper(letter) : letter;
    if (letter != ',' && order.find(loop) == std::string::npos)
      order += loop;
  }
  return order;
}

ArrayAttr mapsOfSignature(Context &context, const Family &family, DenseAttr strides = {}, DenseAttr dilations = {}) {
  return remembered(context, {keyOf(&family), keyOf(strides), keyOf(dilations)}, [&] {
    std::string order = loopOrder(family);
    auto loop = [&](char letter) { return AffineExpr::dim(context, order.find(letter)); };
    unsigned window = 0;
    auto step = [&](DenseAttr steps) { return steps ? steps.bits(window).getSExtValue() : 1; };
    Maps maps;
    for (StringRef indices : llvm::split(family.signature, ',')) {
      AffineExprs results;
      for (char letter : indices) {
        results.push_back(loop(letter));
        if (maps.empty() && slides(letter)) {
          results.back() = (loop(letter) * step(strides) + loop(llvm::toUpper(letter)) * step(dilations)).simplified();
          ++window;
        }
      }
      maps.push_back(AffineMap::get(context, order.size(), 0, results));
    }
    if (family.formula == Formula::QuantizedMultiplyAdd)
      maps.insert(maps.end() - 1, 2, AffineMap::get(context, order.size(), 0));
    return mapsAttr(context, maps);
  });
}

ArrayAttr signatureMaps(Structured op) {
  if (Windowed windowed = op.as<Windowed>())
    return mapsOfSignature(op.context(), Family::of(op), windowed.strides(), windowed.dilations());
  return mapsOfSignature(op.context(), Family::of(op));
}

/// The maps of an op that has the field `indexing_maps`, if it were absent. Null for linalg.contract.
ArrayAttr defaultMaps(Context &context, const OpDef &def, Values operands) {
  if (&def == &contract || operands.empty())
    return {};
  if (&def != &elementwise)
    return mapsOfSignature(context, *static_cast<const Family *>(def.family));
  unsigned rank = operands.back().type().rank();
  return remembered(context, {keyOf(&def), rank, operands.size()},
                    [&] { return mapsAttr(context, Maps(operands.size(), AffineMap::identity(context, rank))); });
}

FieldId mapsField(const OpDef &def) {
  return &def == &elementwise ? Pointwise::indexingMapsField : Contraction::indexingMapsField;
}

ArrayAttr adjustableMaps(Structured op) {
  ArrayAttr given = op.attribute(mapsField(op.def())).as<ArrayAttr>();
  return given ? given : defaultMaps(op.context(), op.def(), op.operands());
}

// Syntax.

void parseNamed(Parser &parser, OpState &state) {
  parseInsAndOuts(parser, state);
  parser.attrDict(state);
  state.resultTypes = parser.optionalArrowTypes();
}

void printOperandsAndResults(Structured op, Printer &printer) {
  printInsAndOuts(op, printer);
  printer.optionalArrowTypes(op.results().types());
}

void printNamed(Structured op, Printer &printer) {
  // The maps noted for the generic form are not shown here.
  if (op.extraAttrs().lookup(memoizedMapsName))
    printer.attrDict(allAttributes(op).with(op.context(), memoizedMapsName, {}).entries());
  else
    printer.attrDict(op);
  printOperandsAndResults(op, printer);
}

void fillInMaps(OpState &state) {
  if (!state.attribute(mapsField(state.def)))
    state.set(mapsField(state.def), defaultMaps(state.context, state.def, state.operands()));
}

void parseAdjustable(Parser &parser, OpState &state) {
  if (&state.def == &elementwise) {
    parser.expect("kind", "=");
    state.set(Pointwise::functionField, parser.attribute());
  }
  if (&state.def == &contract && !parser.at("indexing_maps"))
    parser.failAt(parser.position(), "expected 'indexing_maps' before the operands of 'linalg.contract'");
  if (parser.accept("indexing_maps")) {
    parser.expect("=");
    state.set(mapsField(state.def), parser.attribute());
  }
  parseNamed(parser, state);
  fillInMaps(state);
}

void printAdjustable(Structured op, Printer &printer) {
  SmallVector<FieldId, 2> elided{mapsField(op.def())};
  if (op.is(elementwise)) {
    elided.push_back(Pointwise::functionField);
    printer << " kind=" << op.attribute(Pointwise::functionField);
  }
  if (ArrayAttr maps = adjustableMaps(op); maps != defaultMaps(op.context(), op.def(), op.operands()))
    printer << " indexing_maps = " << maps;
  printer.attrDict(op, elided);
  printOperandsAndResults(op, printer);
}

// Verifier rules.

void verifyNamed(Structured op) {
  verifyFormula(op);
  verifyShapes(op);
  if (Attr noted = op.extraAttrs().lookup(memoizedMapsName))
    op.require(noted == Family::of(op).maps(op), "has the maps ", Family::of(op).maps(op), ", but notes ", noted);
}

void verifyFill(Structured op) {
  verifyNamed(op);
  Type type = op.operand(0).type();
  op.require(elementInBody(type) == type, "fills with a scalar, but is given ", type);
  op.require(type == op.operand(1).type().element(), "cannot fill ", op.operand(1).type(), " with ", type);
}

void verifyWindowed(Windowed op) {
  const Family &family = Family::of(op);
  int64_t windows = llvm::count_if(family.signature.split(',').first, slides);
  for (auto [name, steps] : {std::pair("strides", op.strides()), std::pair("dilations", op.dilations())}) {
    if (!steps)
      continue;
    Type type = steps.type();
    op.require(type.element().isSignless(64) && type.rank() == 1 && type.size(0) == windows, "needs ", windows, " ",
               name, " of type i64, but has ", type);
    op.require(!llvm::is_contained(steps.toIntegers(), 0), "cannot have a 0 among its ", name);
  }
  verifyNamed(Structured(op));
}

/// An input may be transposed, behind its batch dimension, or be broadcast along any loops but the last.
void verifyMatmul(Structured op) {
  verifyNamed(op);
  ArrayRef<AffineMap> maps = op.maps(),
                      defaults = defaultMaps(op.context(), op.def(), op.operands()).elements<AffineMap>();
  if (maps.data() == defaults.data())
    return;
  for (unsigned input : {0, 1}) {
    AffineMap map = maps[input], usual = defaults[input];
    bool fits =
        llvm::all_of(map.results(), [&](AffineExpr expr) { return llvm::is_contained(usual.results(), expr); }) &&
        map.isProjectedPermutation();
    if (map.numResults() < usual.numResults()) {
      SmallBitVector unused(usual.numResults());
      for (unsigned result : llvm::seq(usual.numResults()))
        unused[result] = !map.usesDim(usual.dimPosition(result));
      fits = fits && map.usesDim(map.numDims() - 1) && map == usual.dropResults(unused);
    } else if (!op.is(matmul)) {
      fits = fits && map.result(0) == usual.result(0);
    }
    op.require(fits, "indexes input ", input, " with ", map, ", which is no transpose or broadcast of ", usual);
  }
  op.require(op.is(matmul) ? maps[2].isProjectedPermutation() : maps[2] == defaults[2], "indexes its init with ",
             maps[2], ", but needs ", defaults[2]);
}

void verifyContract(Structured op) {
  op.require(Contract(op).indexingMaps().size() == 3, "needs 3 indexing maps");
  verifyNamed(op);
  ArrayRef<AffineMap> maps = op.maps();
  for (AffineMap map : maps)
    op.require(map.isProjectedPermutation(), "needs maps whose results are distinct loops, but has ", map);
  for (unsigned loop : llvm::seq(op.numLoops()))
    op.require(maps[2].usesDim(loop) || (maps[0].usesDim(loop) && maps[1].usesDim(loop)), "uses loop d", loop,
               " in only one input, so it is neither contracted nor kept");
  op.require(!op.isAllParallel(), "contracts no loop");
}

// Definitions.

OpSpec namedSpec(StringRef name, const Family &row, Hook<void(Op)> verify = verifyNamed) {
  static std::deque<Family> rows;
  OpSpec spec{.name = name, .parse = parseNamed, .print = printNamed, .verify = verify};
  spec.foldInPlace = absorbBufferCasts;
  if (row.maps == signatureMaps)
    spec.buildBody = [](Structured op) {
      op.body();
      op.setAttr(memoizedMapsName, signatureMaps(op));
    };
  if (row.maps == adjustableMaps) {
    spec.parse = parseAdjustable;
    spec.print = printAdjustable;
    spec.infer = [](OpState &state) {
      fillInMaps(state);
      addResultsFor(state, state.get(Named::initsField));
    };
  }
  return structuredSpec(rows.emplace_back(row), std::move(spec));
}

Def<Named> pointwise(StringRef name, Function function) {
  return Def<Named>(namedSpec(name, {pointwiseMaps, Formula::Apply, function}));
}

Family productRow(StringRef name, StringRef signature, StringRef loops) {
  bool isQuantized = name.ends_with("_q") || name.contains("quantized");
  return {signatureMaps, isQuantized ? Formula::QuantizedMultiplyAdd : Formula::MultiplyAdd, Function::Add, signature,
          loops};
}

Def<Named> product(StringRef name, StringRef signature, StringRef loops = {}) {
  return Def<Named>(namedSpec(name, productRow(name, signature, loops)));
}

Def<Windowed> convolution(StringRef name, StringRef signature, StringRef loops = {}) {
  return Def<Windowed>(namedSpec(name, productRow(name, signature, loops), verifyWindowed));
}

Def<Windowed> pooling(StringRef name, StringRef signature, Function function) {
  return Def<Windowed>(namedSpec(name, {signatureMaps, Formula::Pool, function, signature}, verifyWindowed));
}

OpSpec matmulSpec(StringRef name, StringRef signature, StringRef loops = {}) {
  return namedSpec(name, {adjustableMaps, Formula::MultiplyAdd, Function::Add, signature, loops}, verifyMatmul);
}

const Def<Named> plainOps[] = {
    pointwise("linalg.exp", Function::Exp),
    pointwise("linalg.log", Function::Log),
    pointwise("linalg.abs", Function::Abs),
    pointwise("linalg.ceil", Function::Ceil),
    pointwise("linalg.floor", Function::Floor),
    pointwise("linalg.negf", Function::Negate),
    pointwise("linalg.reciprocal", Function::Reciprocal),
    pointwise("linalg.round", Function::Round),
    pointwise("linalg.sqrt", Function::Sqrt),
    pointwise("linalg.rsqrt", Function::Rsqrt),
    pointwise("linalg.square", Function::Square),
    pointwise("linalg.tanh", Function::Tanh),
    pointwise("linalg.erf", Function::Erf),
    pointwise("linalg.add", Function::Add),
    pointwise("linalg.sub", Function::Sub),
    pointwise("linalg.mul", Function::Mul),
    pointwise("linalg.div", Function::Div),
    pointwise("linalg.div_unsigned", Function::DivUnsigned),
    pointwise("linalg.max", Function::Max),
    pointwise("linalg.min", Function::Min),
    pointwise("linalg.powf", Function::Pow),
    pointwise("linalg.select", Function::Select),
    product("linalg.dot", "k,k,"),
    product("linalg.matvec", "mk,k,m"),
    product("linalg.vecmat", "k,kn,n"),
    product("linalg.batch_matvec", "bmk,bk,bm"),
    product("linalg.batch_vecmat", "bk,bkn,bn"),
    product("linalg.quantized_matmul", "mk,kn,mn"),
    product("linalg.quantized_batch_matmul", "bmk,bkn,bmn"),
    product("linalg.mmt4d", "MKmk,NKnk,MNmn", "MNKmnk"),
    product("linalg.batch_mmt4d", "bMKmk,bNKnk,bMNmn", "bMNKmnk"),
    product("linalg.conv_1d", "w,W,w"),
    product("linalg.conv_2d", "hw,HW,hw"),
    product("linalg.conv_3d", "dhw,DHW,dhw"),
    Def<Named>(namedSpec("linalg.fill_rng_2d", {signatureMaps, Formula::Random, Function::Add, ",,,mn"})),
};

const Def<Windowed> windowedOps[] = {
    convolution("linalg.conv_1d_nwc_wcf", "nwc,Wcf,nwf"),
    convolution("linalg.conv_1d_ncw_fcw", "ncw,fcW,nfw"),
    convolution("linalg.conv_2d_nhwc_hwcf", "nhwc,HWcf,nhwf"),
    convolution("linalg.conv_2d_nhwc_hwcf_q", "nhwc,HWcf,nhwf"),
    convolution("linalg.conv_2d_nhwc_fhwc", "nhwc,fHWc,nhwf"),
    convolution("linalg.conv_2d_nhwc_fhwc_q", "nhwc,fHWc,nhwf"),
    convolution("linalg.conv_2d_nchw_fchw", "nchw,fcHW,nfhw"),
    convolution("linalg.conv_2d_nchw_fchw_q", "nchw,fcHW,nfhw"),
    convolution("linalg.conv_2d_ngchw_fgchw", "ngchw,fgcHW,ngfhw"),
    convolution("linalg.conv_2d_ngchw_gfchw", "ngchw,gfcHW,ngfhw"),
    convolution("linalg.conv_2d_ngchw_gfchw_q", "ngchw,gfcHW,ngfhw"),
    convolution("linalg.conv_2d_nhwgc_gfhwc", "nhwgc,gfHWc,nhwgf"),
    convolution("linalg.conv_2d_nhwgc_gfhwc_q", "nhwgc,gfHWc,nhwgf"),
    convolution("linalg.conv_3d_ndhwc_dhwcf", "ndhwc,DHWcf,ndhwf"),
    convolution("linalg.conv_3d_ndhwc_dhwcf_q", "ndhwc,DHWcf,ndhwf"),
    convolution("linalg.conv_3d_ncdhw_fcdhw", "ncdhw,fcDHW,nfdhw"),
    convolution("linalg.depthwise_conv_1d_nwc_wc", "nwc,Wc,nwc"),
    convolution("linalg.depthwise_conv_1d_ncw_cw", "ncw,cW,ncw", "nwcW"),
    convolution("linalg.depthwise_conv_1d_nwc_wcm", "nwc,Wcm,nwcm"),
    convolution("linalg.depthwise_conv_2d_nhwc_hwc", "nhwc,HWc,nhwc"),
    convolution("linalg.depthwise_conv_2d_nhwc_hwc_q", "nhwc,HWc,nhwc"),
    convolution("linalg.depthwise_conv_2d_nchw_chw", "nchw,cHW,nchw", "nhwcHW"),
    convolution("linalg.depthwise_conv_2d_nhwc_hwcm", "nhwc,HWcm,nhwcm"),
    convolution("linalg.depthwise_conv_2d_nhwc_hwcm_q", "nhwc,HWcm,nhwcm"),
    convolution("linalg.depthwise_conv_3d_ndhwc_dhwc", "ndhwc,DHWc,ndhwc", "ndhwDHWc"),
    convolution("linalg.depthwise_conv_3d_ncdhw_cdhw", "ncdhw,cDHW,ncdhw", "ndhwDHWc"),
    convolution("linalg.depthwise_conv_3d_ndhwc_dhwcm", "ndhwc,DHWcm,ndhwcm", "ndhwmDHWc"),
    pooling("linalg.pooling_nwc_sum", "nwc,W,nwc", Function::Add),
    pooling("linalg.pooling_nwc_max", "nwc,W,nwc", Function::Max),
    pooling("linalg.pooling_nwc_min", "nwc,W,nwc", Function::Min),
    pooling("linalg.pooling_nwc_max_unsigned", "nwc,W,nwc", Function::MaxUnsigned),
    pooling("linalg.pooling_nwc_min_unsigned", "nwc,W,nwc", Function::MinUnsigned),
    pooling("linalg.pooling_ncw_sum", "ncw,W,ncw", Function::Add),
    pooling("linalg.pooling_ncw_max", "ncw,W,ncw", Function::Max),
    pooling("linalg.pooling_nhwc_sum", "nhwc,HW,nhwc", Function::Add),
    pooling("linalg.pooling_nhwc_max", "nhwc,HW,nhwc", Function::Max),
    pooling("linalg.pooling_nhwc_min", "nhwc,HW,nhwc", Function::Min),
    pooling("linalg.pooling_nhwc_max_unsigned", "nhwc,HW,nhwc", Function::MaxUnsigned),
    pooling("linalg.pooling_nhwc_min_unsigned", "nhwc,HW,nhwc", Function::MinUnsigned),
    pooling("linalg.pooling_nchw_sum", "nchw,HW,nchw", Function::Add),
    pooling("linalg.pooling_nchw_max", "nchw,HW,nchw", Function::Max),
    pooling("linalg.pooling_ndhwc_sum", "ndhwc,DHW,ndhwc", Function::Add),
    pooling("linalg.pooling_ndhwc_max", "ndhwc,DHW,ndhwc", Function::Max),
    pooling("linalg.pooling_ndhwc_min", "ndhwc,DHW,ndhwc", Function::Min),
};

} // namespace

const NodeDef castAttr({.name = "#linalg.type_fn", .cases = &casts});
const NodeDef functionAttr({.name = "#linalg.elementwise_kind", .cases = &functions});

const Def<Named> fill(namedSpec("linalg.fill", {pointwiseMaps, Formula::Forward}, verifyFill));
const Def<Copy> copy(namedSpec("linalg.copy", {pointwiseMaps, Formula::Convert}));
const Def<Pointwise> elementwise(namedSpec("linalg.elementwise", {adjustableMaps, Formula::Apply}));
const Def<Contraction> matmul(matmulSpec("linalg.matmul", "mk,kn,mn"));
const Def<Contraction> batchMatmul(matmulSpec("linalg.batch_matmul", "bmk,bkn,bmn"));
const Def<Contraction> batchReduceMatmul(matmulSpec("linalg.batch_reduce_matmul", "bmk,bkn,mn", "bmnk"));
const Def<Contract> contract(namedSpec("linalg.contract", {adjustableMaps, Formula::MultiplyAdd}, verifyContract));

} // namespace shale::linalg
