// Reads bytecode's sections, types, attributes and resources.
#include "shale/bytecode/Input.h"
#include "shale/ir/Sources.h"
#include "shale/support/Limits.h"
#include "shale/support/Storage.h"
#include "shale/text/Constants.h"

#include <llvm/Support/SaveAndRestore.h>

namespace shale::bytecode {
namespace {

template <typename Read> auto readList(Input &in, Read &&read) {
  SmallVector<decltype(read())> list;
  for (uint64_t count = in.count(); count; --count)
    list.push_back(read());
  return list;
}

Sizes readShape(Input &in) {
  return readList(in, [&] { return Size(in.signedNumber()); });
}

APInt readBits(Input &in, Type type) {
  unsigned width = type.width();
  if (width <= 64)
    return {width, uint64_t(width <= 8 ? in.byte() : in.signedNumber()), false, /*implicitTrunc=*/true};
  SmallVector<uint64_t> words = readList(in, [&] { return uint64_t(in.signedNumber()); });
  return words.empty() ? APInt(width, 0) : APInt(width, words);
}

AffineExpr readAffineExpr(Context &context, Input &in, unsigned numDims, unsigned numSymbols, unsigned depth = 0) {
  auto readKind = [&] { return in.entryOf(codedAffineKinds); };
  SmallVector<NodeKind> operators;
  NodeKind kind = readKind();
  for (; kind <= NodeKind::AffineCeilDiv; kind = readKind()) {
    depth += operators.empty() || kind != NodeKind::AffineAdd || operators.back() != kind;
    operators.push_back(kind);
  }
  if (depth > limits::nesting)
    fail({}, "an affine expression is nested more than ", limits::nesting, " levels deep");
  AffineExpr expr = kind == NodeKind::AffineConstant ? AffineExpr::constant(context, in.signedNumber())
                    : kind == NodeKind::AffineDim    ? AffineExpr::dim(context, in.checked(in.number(), numDims))
                                                     : AffineExpr::symbol(context, in.checked(in.number(), numSymbols));
  for (NodeKind operation : llvm::reverse(operators)) {
    AffineExpr rhs = readAffineExpr(context, in, numDims, numSymbols, depth);
    if (operation != NodeKind::AffineAdd && !rhs.isSymbolicOrConstant() &&
        !(operation == NodeKind::AffineMul && expr.isSymbolicOrConstant()))
      in.reject("an expression is not affine");
    expr = AffineExpr::binary(operation, expr, rhs);
  }
  return expr;
}

/// A few bytes can ask for any number of dimensions or symbols.
constexpr uint64_t mostAffineInputs = 1 << 16;

AffineMap readAffineMap(Context &context, Input &in) {
  uint64_t header = in.number();
  auto form = MapForm(header & 3);
  unsigned numDims = in.checked(header >> 2, mostAffineInputs);
  if (form == MapForm::Identity)
    return AffineMap::identity(context, numDims);
  unsigned numSymbols = form == MapForm::General ? in.checked(in.number(), mostAffineInputs) : 0;
  AffineExprs results;
  for (uint64_t count = form == MapForm::Permutation ? numDims : in.count(); count; --count)
    results.push_back(form == MapForm::General ? readAffineExpr(context, in, numDims, numSymbols)
                                               : AffineExpr::dim(context, in.checked(in.number(), numDims)));
  return AffineMap::get(context, numDims, numSymbols, results);
}

IntegerSet readIntegerSet(Context &context, Input &in) {
  unsigned numDims = in.checked(in.number(), mostAffineInputs), numSymbols = in.checked(in.number(), mostAffineInputs);
  auto constraints = readList(in, [&] { return readAffineExpr(context, in, numDims, numSymbols); });
  if (constraints.empty())
    in.reject("an affine set has no constraints");
  SmallVector<bool> equalities(in.bytes(constraints.size()).bytes());
  return IntegerSet::get(context, numDims, numSymbols, constraints, equalities);
}

void readBlob(Context &context, Input in, Resource &resource) {
  resource.alignment = in.checked(in.number(), UINT32_MAX);
  uint64_t size = in.number();
  in.align(resource.alignment);
  resource.blob = Blob::borrow(context, in.bytes(size));
}

} // namespace

void Input::reject(const llvm::Twine &why) const {
  fail({}, "this bytecode is damaged near byte ", rest.data() ? rest.data() - origin : 0, ": ", why.str());
}

void Input::align(uint64_t alignment) {
  if (!llvm::isPowerOf2_64(alignment))
    reject("an alignment is not a power of two");
  bytes(-(rest.data() - origin) & (alignment - 1));
}

std::pair<Section, Input> Input::section() {
  uint8_t id = byte();
  uint64_t size = number();
  if (id & alignedSection)
    align(number());
  return {Section(checked(id & ~alignedSection, uint8_t(Section::Count))), part(size)};
}

Tables::Tables(Context &context, StringRef file, ExternalResources *externals) : context(context), origin(file.data()) {
  Input in(file.drop_front(bytecodeMagic.size()), file.data());
  uint64_t written = in.number();
  if (written > Latest)
    fail({}, "this bytecode is version ", written, ", but Shale reads only versions 0 to ", unsigned(Latest));
  version = written;
  in.terminatedText(); // The producer.
  std::array<Input, size_t(Section::Count)> sections;
  while (!in.empty()) {
    auto [id, data] = in.section();
    sections[size_t(id)] = data;
  }
  auto get = [&](Section id, bool isRequired = false) {
    if (isRequired && sections[size_t(id)].empty())
      in.reject(concat("section ", unsigned(id), " is missing"));
    return sections[size_t(id)];
  };
  readStrings(get(Section::Strings, true));
  readDialects(get(Section::Dialects, true));
  readNodeOffsets(get(Section::NodeOffsets, true), get(Section::Nodes));
  if (!get(Section::ResourceOffsets).empty())
    readResources(get(Section::ResourceOffsets), get(Section::Resources), externals);
  if (Input list = get(Section::Properties); !list.empty())
    for (uint64_t count = list.count(); count; --count)
      properties.push_back(list.part(list.number()));
  ops = get(Section::Ops, true);
  readPositions();
  for (Entry &entry : attrs)
    if (entry.form != Entry::Form::Position)
      node(entry, false);
  for (Entry &entry : types)
    node(entry, true);
}

void Tables::readStrings(Input in) {
  SmallVector<uint64_t> lengths = readList(in, [&] {
    uint64_t length = in.number() - 1;
    return in.checked(length, in.size());
  });
  for (uint64_t length : llvm::reverse(lengths))
    strings.push_back(in.bytes(length + 1).drop_back());
}

void Tables::readDialects(Input in) {
  for (uint64_t count = in.count(); count; --count) {
    auto [name, hasVersion] = version >= DialectVersions ? in.numberAndFlag() : std::pair(in.number(), false);
    dialects.push_back(in.entryOf(strings, name));
    if (hasVersion)
      in.section();
  }
  if (version >= OptionalArgumentLocations)
    in.number(); // The number of op names.
  while (!in.empty()) {
    StringRef dialect = in.entryOf(dialects);
    for (uint64_t count = in.count(); count; --count)
      opNames.emplace_back(dialect, in.entryOf(strings, in.number() >> (version >= NativeProperties)));
  }
}

void Tables::readNodeOffsets(Input in, Input data) {
  uint64_t numAttrs = in.count();
  in.count(); // The types are the rest.
  attrs.reserve(numAttrs);
  std::string joined;
  while (!in.empty()) {
    bool isBuiltin = in.entryOf(dialects) == "builtin";
    for (uint64_t count = in.count(); count; --count) {
      auto [size, isCustom] = in.numberAndFlag();
      Entry::Form form = !isCustom ? Entry::Form::Text : isBuiltin ? Entry::Form::Builtin : Entry::Form::Private;
      StringRef bytes = data.bytes(size);
      (attrs.size() < numAttrs ? attrs : types)
          .push_back({form, uint32_t(in.checked(joined.size(), UINT32_MAX)), bytes});
      if (!isCustom)
        (joined += Input(bytes, origin).terminatedText()) += "\n;";
    }
  }
  std::shared_ptr<InputFile> padded = InputFile::copyOf(joined);
  context.storage().keep(padded);
  texts = padded->bytes();
  textParser.emplace(context, texts, context.addSource("<text in bytecode>", texts).start);
}

void Tables::readPositions() {
  std::vector<SourcePosition> positions;
  positions.reserve(attrs.size());
  for (Entry &entry : attrs) {
    Input in(entry.data, origin);
    if (entry.form != Entry::Form::Builtin || in.number() != uint64_t(AttrCode::FileLoc))
      continue;
    positions.push_back({attr<StringAttr>(in).text(), unsigned(in.number()), unsigned(in.number())});
    entry.form = Entry::Form::Position;
    entry.place = positions.size() - 1;
  }
  firstPosition = context.sources().add("", "", 1, std::move(positions)).start;
}

Attr Tables::attr(Input &in, uint64_t index) {
  Entry &entry = in.entryOf(attrs, index);
  if (entry.form != Entry::Form::Position)
    return Attr(node(entry, false).node());
  Input data(entry.data, origin);
  return decodeAttr(data); // Keeping it would race with other threads.
}

Location Tables::location(Input &in) {
  Input start = in;
  if (const Entry &entry = in.entryOf(attrs); entry.form == Entry::Form::Position)
    return Location::atOffset(firstPosition + entry.place);
  return attr<LocationAttr>(start);
}

void Tables::readResources(Input in, Input data, ExternalResources *externals) {
  for (uint64_t group = 0, numExternal = in.count(); !in.empty(); ++group) {
    StringRef name = in.entryOf(group < numExternal ? strings : dialects);
    for (uint64_t count = in.count(); count; --count) {
      StringRef key = in.entryOf(strings);
      Input entry = data.part(in.number());
      auto kind = ResourceKind(in.byte());
      if (group >= numExternal) {
        Resource &resource = context.resource(key);
        resources.push_back(&resource);
        if (kind == ResourceKind::Blob && !entry.empty())
          readBlob(context, entry, resource);
      } else if (externals) {
        ExternalResource &external = externals->emplace_back(ExternalResource{name.str(), key.str()});
        if (kind == ResourceKind::Blob)
          readBlob(context, entry, external.blob);
        else
          external.value = kind == ResourceKind::Bool ? Attr(IntegerAttr::getBool(context, entry.byte()))
                                                      : StringAttr::get(context, entry.entryOf(strings));
      }
    }
  }
}

Handle Tables::decode(Entry &entry, bool isType) {
  Input in(entry.data, origin);
  // This also ends an entry that refers to itself.
  llvm::SaveAndRestore level(nesting, nesting + 1);
  if (nesting > limits::nesting)
    fail({}, "a type or attribute is nested more than ", limits::nesting, " levels deep");
  if (entry.form == Entry::Form::Text) {
    textParser->seek(texts.data() + entry.place);
    entry.node = isType ? Handle(textParser->type()) : textParser->attribute();
    textParser->expect(";");
  } else if (entry.form == Entry::Form::Builtin) {
    entry.node = isType ? Handle(decodeType(in)) : decodeAttr(in);
  } else {
    fail({}, "a type or attribute is in the private encoding of a dialect that Shale does not have");
  }
  if (entry.node.node()->weight > limits::expandedNodes)
    fail({}, "written out, a type or attribute has more than ", limits::expandedNodes, " parts");
  return entry.node;
}

Type Tables::decodeType(Input &in) {
  auto readTypes = [&] { return readList(in, [&] { return type(in); }); };
  uint64_t number = in.number();
  if (constexpr auto last = uint64_t(TypeCode::ScalableVector); number > last)
    return FloatType::get(context, in.entryOf(laterFloats, number - last - 1));
  auto code = TypeCode(number);
  bool startsWithAttr =
      code == TypeCode::MemRefInSpace || code == TypeCode::EncodedTensor || code == TypeCode::UnrankedMemRefInSpace;
  Attr extra = startsWithAttr ? attr(in) : Attr();
  SmallVector<bool> scalable;
  switch (code) {
  case TypeCode::Integer: {
    uint64_t both = in.number();
    return IntegerType::get(context, both >> 2, Signedness(in.checked(both & 3, 3)));
  }
  case TypeCode::Index: return context.index;
  case TypeCode::None: return context.none;
  case TypeCode::Function: {
    SmallVector<Type> inputs = readTypes();
    return FunctionType::get(context, inputs, readTypes());
  }
  case TypeCode::Complex: return ComplexType::get(type(in));
  case TypeCode::Tuple: return TupleType::get(context, readTypes());
  case TypeCode::MemRef:
  case TypeCode::MemRefInSpace: {
    Sizes shape = readShape(in);
    Type element = type(in);
    Attr layout = attr(in);
    if (!layout.is<AffineMap, StridedLayoutAttr>())
      in.reject(concat(layout, " is not a layout"));
    return MemRefType::get(shape, element, layout, extra);
  }
  case TypeCode::Tensor:
  case TypeCode::EncodedTensor: {
    Sizes shape = readShape(in);
    return TensorType::get(shape, type(in), extra);
  }
  case TypeCode::UnrankedMemRef:
  case TypeCode::UnrankedMemRefInSpace: return UnrankedMemRefType::get(type(in), extra);
  case TypeCode::UnrankedTensor: return UnrankedTensorType::get(type(in));
  case TypeCode::ScalableVector: scalable = readList(in, [&] { return in.byte() != 0; }); [[fallthrough]];
  case TypeCode::Vector: {
    Sizes shape = readShape(in);
    if (!scalable.empty() && scalable.size() != shape.size())
      in.reject("a vector needs a scalable flag for each dimension");
    return VectorType::get(shape, type(in), scalable);
  }
  default: return FloatType::get(context, codedFloats[int(code) - int(TypeCode::BF16)]);
  }
}

Attr Tables::decodeAttr(Input &in) {
  auto code = AttrCode(in.checked(in.number(), uint8_t(AttrCode::Strided) + 1));
  switch (code) {
  case AttrCode::Array: return ArrayAttr::get(context, readList(in, [&] { return attr(in); }));
  case AttrCode::Dictionary:
    return DictAttr::get(context, readList(in, [&] {
                           NamedAttr entry{attr<StringAttr>(in), attr(in)};
                           if (entry.name.text().empty() || entry.name.type())
                             in.reject("the name of an attribute is empty or has a type");
                           return entry;
                         }));
  case AttrCode::String: return StringAttr::get(context, in.entryOf(strings));
  case AttrCode::TypedString: {
    StringRef text = in.entryOf(strings);
    Type of = type(in);
    return StringAttr::get(context, text, of == context.none ? Type() : of);
  }
  case AttrCode::FlatSymbol:
  case AttrCode::Symbol: {
    SmallVector<StringAttr> path{attr<StringAttr>(in)};
    if (code == AttrCode::Symbol)
      path.append(readList(in, [&] { return attr<SymbolRefAttr>(in).leaf(); }));
    return SymbolRefAttr::get(path);
  }
  case AttrCode::Type: return TypeAttr::get(type(in));
  case AttrCode::Unit: return UnitAttr::get(context);
  case AttrCode::Integer:
  case AttrCode::Float: {
    Type of = type(in);
    if (code == AttrCode::Float ? !of.isFloat() : !of.isIntOrIndex())
      in.reject(concat("this number cannot have the type ", of));
    return of.isFloat() ? Attr(FloatAttr::fromBits(of, readBits(in, of))) : IntegerAttr::get(of, readBits(in, of));
  }
  case AttrCode::Map: return readAffineMap(context, in);
  case AttrCode::Set: return readIntegerSet(context, in);
  case AttrCode::Strided: {
    Size offset(in.signedNumber());
    return StridedLayoutAttr::get(context, offset, readShape(in));
  }
  case AttrCode::Distinct: return DistinctAttr::create(attr(in));
  case AttrCode::DenseArray: {
    Type element = type(in);
    uint64_t count = in.count();
    StringRef bytes = in.bytes(in.number());
    checkArrayElement(element);
    if (bytes.size() != count * storageBytes(element) ||
        (element.isInteger(1) && llvm::any_of(bytes, [](char c) { return c & ~1; })))
      in.reject("an array's bytes do not fit its elements");
    return DenseArrayAttr::get(element, count, bytes);
  }
  case AttrCode::Resource:
  case AttrCode::Dense:
  case AttrCode::DenseString:
  case AttrCode::Sparse: return decodeElements(in, code);
  default: return decodeLocation(in, code);
  }
}

Attr Tables::decodeElements(Input &in, AttrCode code) {
  Type shaped = type(in);
  bool isNumeric = shaped.element().isScalar();
  if (!shaped.isShaped() || (code != AttrCode::Resource && !shaped.hasStaticShape()) ||
      code == (isNumeric ? AttrCode::DenseString : AttrCode::Dense))
    in.reject(concat("this constant cannot have the type ", shaped));
  if (code == AttrCode::Dense)
    return fromPackedBytes(shaped, Blob::borrow(context, in.bytes(in.number())));
  if (code == AttrCode::Resource) {
    ResourceAttr named = ResourceAttr::get(shaped, in.entryOf(resources));
    return checkResourceSize(named, {}), named;
  }
  if (code == AttrCode::Sparse) {
    DenseAttr indices = attr<DenseAttr>(in);
    return sparseAttr(shaped, indices, attr(in));
  }
  SmallVector<Handle> elements;
  for (int64_t count = in.number() ? 1 : shaped.elementCount().value(); count; --count)
    elements.push_back(StringAttr::get(context, in.entryOf(strings)));
  return denseStringAttr(shaped, elements);
}

LocationAttr Tables::decodeLocation(Input &in, AttrCode code) {
  auto location = [&] { return attr<LocationAttr>(in); };
  if (code == AttrCode::UnknownLoc)
    return LocationAttr::unknown(context);
  if (code == AttrCode::CallSiteLoc) {
    LocationAttr callee = location();
    return LocationAttr::callSite(callee, location());
  }
  if (code == AttrCode::FusedLoc || code == AttrCode::FusedLocWithMetadata) {
    SmallVector<LocationAttr> parts = readList(in, location);
    return LocationAttr::fused(context, parts, code == AttrCode::FusedLoc ? Attr() : attr(in));
  }
  StringAttr name = StringAttr::get(context, attr<StringAttr>(in).text());
  if (code == AttrCode::NameLoc)
    return LocationAttr::named(name, location());
  SmallVector<int64_t, 4> position;
  for (uint64_t count = code == AttrCode::FileLoc ? 2 : in.checked(in.number(), 5); count; --count)
    position.push_back(uint32_t(in.number()));
  if (position.size() == 3) // A range within one line.
    position.insert(&position[2], position[0]);
  return LocationAttr::file(name, position);
}

} // namespace shale::bytecode
