// Writes bytecode's sections, types, attributes and resources.
#include "shale/bytecode/Output.h"
#include "shale/ir/Affine.h"
#include "shale/text/Constants.h"

namespace shale::bytecode {
namespace {

Output &writeShape(Output &out, Type type) {
  out.number(type.rank());
  for (Size size : type.shape())
    out.signedNumber(size.encoded());
  return out;
}

Output &writeBits(Output &out, const APInt &bits) {
  if (bits.getBitWidth() <= 64)
    return bits.getBitWidth() <= 8 ? out.byte(bits.getZExtValue()) : out.signedNumber(bits.getZExtValue());
  out.number(bits.getActiveWords());
  for (uint64_t word : ArrayRef(bits.getRawData(), bits.getActiveWords()))
    out.signedNumber(word);
  return out;
}

} // namespace

uint64_t Numbering::Nodes::add(const Output &entry, bool isCustom) {
  offsets.numberAndFlag(entry.size(), isCustom);
  data.append(entry);
  return count++;
}

uint64_t Numbering::add(Handle node) {
  if (node.id() >= nodes.size())
    nodes.resize(context.nodeLimit());
  Output entry;
  bool isCustom =
      (node.is<Type>() ? encodeType(entry, node.cast<Type>()) : encodeAttr(entry, node.cast<Attr>())).size();
  if (!isCustom)
    entry.bytes(toText(node)).byte(0);
  uint64_t number = (node.is<Type>() ? types : attrs).add(entry, isCustom);
  nodes[node.id()] = number + 1;
  return number;
}

uint64_t Numbering::of(Location location) {
  std::optional<SourcePosition> position = positions.find(location);
  if (!position)
    return of(Handle(positions.attr(location)));
  // Nearly every op has a position of its own, so these are not worth interning.
  uint64_t file = of(positions.fileAttr(*position)), start = attrs.data.size();
  attrs.data.code(AttrCode::FileLoc).number(file).number(position->line).number(position->column);
  attrs.offsets.numberAndFlag(attrs.data.size() - start, true);
  return attrs.count++;
}

uint64_t Numbering::of(const OpDef &def) {
  auto [entry, isNew] = ops.try_emplace(&def, ops.size());
  if (isNew) {
    auto [prefix, name] = def.name.split('.');
    opNames.number(dialect(prefix)).number(1).numberAndFlag(string(name), !def.has(Unregistered));
  }
  return entry->second;
}

uint64_t Numbering::ofProperties(StringRef encoded) {
  auto [entry, isNew] = propertyNumbers.try_emplace(encoded, propertyNumbers.size());
  if (isNew)
    properties.number(encoded.size()).bytes(encoded);
  return entry->second;
}

Output &Numbering::list(Output &out, ArrayRef<Handle> elements) {
  out.number(elements.size());
  for (Handle element : elements)
    out.number(of(element));
  return out;
}

Output &Numbering::encodeType(Output &out, Type type) {
  // An encoding or a memory space comes first, under the code after the plain one.
  auto start = [&](TypeCode plain) -> Output & {
    return type.child(1) ? out.number(int(plain) + 1).number(of(type.child(1))) : out.code(plain);
  };
  switch (type.kind()) {
  case NodeKind::IntegerType:
    return out.code(TypeCode::Integer).number(type.width() << 2 | unsigned(type.cast<IntegerType>().signedness()));
  case NodeKind::IndexType: return out.code(TypeCode::Index);
  case NodeKind::NoneType: return out.code(TypeCode::None);
  case NodeKind::FloatType: {
    const auto *format = llvm::find(codedFloats, type.cast<FloatType>().format());
    return format == std::end(codedFloats) ? out : out.number(int(TypeCode::BF16) + (format - codedFloats));
  }
  case NodeKind::ComplexType: return out.code(TypeCode::Complex).number(of(type.child(0)));
  case NodeKind::TupleType: return list(out.code(TypeCode::Tuple), type.children());
  case NodeKind::FunctionType:
    list(out.code(TypeCode::Function), viewAs(type.cast<FunctionType>().inputs()));
    return list(out, viewAs(type.cast<FunctionType>().results()));
  case NodeKind::VectorType:
    if (type.cast<VectorType>().isScalable())
      out.code(TypeCode::ScalableVector).number(type.rank()).bytes(type.bytes());
    else
      out.code(TypeCode::Vector);
    return writeShape(out, type).number(of(type.element()));
  case NodeKind::TensorType: return writeShape(start(TypeCode::Tensor), type).number(of(type.element()));
  case NodeKind::MemRefType: {
    Attr layout = type.cast<MemRefType>().layout();
    writeShape(start(TypeCode::MemRef), type).number(of(type.element()));
    return out.number(of(layout ? layout : AffineMap::identity(context, type.rank())));
  }
  case NodeKind::UnrankedTensorType: return out.code(TypeCode::UnrankedTensor).number(of(type.element()));
  case NodeKind::UnrankedMemRefType: return start(TypeCode::UnrankedMemRef).number(of(type.element()));
  default: return out;
  }
}

Output &Numbering::encodeAttr(Output &out, Attr attr) {
  auto start = [&](AttrCode code, unsigned numChildren) -> Output & {
    out.code(code);
    for (Handle child : attr.children().take_front(numChildren))
      out.number(of(child));
    return out;
  };
  switch (attr.kind()) {
  case NodeKind::UnitAttr: return out.code(AttrCode::Unit);
  case NodeKind::IntegerAttr: return writeBits(start(AttrCode::Integer, 1), attr.cast<IntegerAttr>().value());
  case NodeKind::FloatAttr: return writeBits(start(AttrCode::Float, 1), attr.cast<FloatAttr>().bits());
  case NodeKind::StringAttr:
    out.code(attr.type() ? AttrCode::TypedString : AttrCode::String).number(string(attr.bytes()));
    return attr.type() ? out.number(of(attr.type())) : out;
  case NodeKind::TypeAttr: return start(AttrCode::Type, 1);
  case NodeKind::ArrayAttr: return list(out.code(AttrCode::Array), attr.children());
  case NodeKind::DictAttr:
    out.code(AttrCode::Dictionary).number(attr.children().size() / 2);
    for (Handle part : attr.children())
      out.number(of(part));
    return out;
  case NodeKind::SymbolRefAttr: {
    SmallVector<Handle> nested;
    for (StringAttr name : attr.cast<SymbolRefAttr>().path().drop_front())
      nested.push_back(SymbolRefAttr::get(name));
    return nested.empty() ? start(AttrCode::FlatSymbol, 1) : list(start(AttrCode::Symbol, 1), nested);
  }
  case NodeKind::DenseArrayAttr:
    return start(AttrCode::DenseArray, 1).number(attr.integer(0)).number(attr.bytes().size()).bytes(attr.bytes());
  case NodeKind::DenseAttr: {
    const Blob &blob = *packedBlob(attr.cast<DenseAttr>());
    return start(AttrCode::Dense, 1).number(blob.size()).borrow(blob);
  }
  case NodeKind::DenseStringAttr:
    start(AttrCode::DenseString, 1).number(attr.children().size() == 2);
    for (Handle element : attr.children().drop_front())
      out.number(string(element.bytes()));
    return out;
  case NodeKind::SparseAttr: return start(AttrCode::Sparse, 3);
  case NodeKind::ResourceAttr:
    start(AttrCode::Resource, 1);
    return out.number(resources.try_emplace(attr.cast<ResourceAttr>().resource(), resources.size()).first->second);
  case NodeKind::DistinctAttr: return start(AttrCode::Distinct, 1);
  case NodeKind::UnknownLoc: return out.code(AttrCode::UnknownLoc);
  case NodeKind::FileLoc:
    attr.integers().size() == 2 ? start(AttrCode::FileLoc, 1)
                                : start(AttrCode::FileRangeLoc, 1).number(attr.integers().size());
    for (int64_t coordinate : attr.integers())
      out.number(coordinate);
    return out;
  case NodeKind::NameLoc: return start(AttrCode::NameLoc, 2);
  case NodeKind::CallSiteLoc: return start(AttrCode::CallSiteLoc, 2);
  case NodeKind::FusedLoc:
    list(out.code(attr.child(0) ? AttrCode::FusedLocWithMetadata : AttrCode::FusedLoc), attr.children().drop_front());
    return attr.child(0) ? out.number(of(attr.child(0))) : out;
  default: return out;
  }
}

void Numbering::writeResources(Output &file, ArrayRef<ExternalResource> externals, bool withData) {
  Output offsets, data;
  auto add = [&](StringRef key, Attr value, const Resource &resource) {
    uint64_t start = data.size(), alignment = std::max(resource.alignment, 1U);
    ResourceKind kind = !value                   ? ResourceKind::Blob
                        : value.is<StringAttr>() ? ResourceKind::String
                                                 : ResourceKind::Bool;
    if (value)
      kind == ResourceKind::String ? data.number(string(value.bytes())) : data.byte(value.integer(0));
    else if (resource.blob && withData)
      data.number(alignment).number(resource.blob->size()).align(alignment).borrow(*resource.blob);
    offsets.number(string(key)).number(data.size() - start).byte(uint8_t(kind));
  };
  llvm::MapVector<StringRef, SmallVector<const ExternalResource *>> groups;
  for (const ExternalResource &external : withData ? externals : ArrayRef<ExternalResource>())
    groups[external.group].push_back(&external);
  offsets.number(groups.size());
  for (const auto &[name, members] : groups) {
    offsets.number(string(name)).number(members.size());
    for (const ExternalResource *external : members)
      add(external->key, external->value, external->blob);
  }
  if (!resources.empty())
    offsets.number(dialect("builtin")).number(resources.size());
  for (auto [resource, number] : resources)
    add(resource->name, {}, *resource);
  file.section(Section::ResourceOffsets, offsets).section(Section::Resources, data);
}

void Numbering::writeSections(Output &file, ArrayRef<ExternalResource> externals, bool withResourceData) {
  Output names;
  names.number(dialects.size());
  for (auto [name, number] : dialects)
    names.numberAndFlag(string(name), false);
  file.section(Section::Dialects, names.number(ops.size()).append(opNames));

  // A group's dialect matters only to entries that are not text, and those are all builtin.
  Output offsets;
  offsets.number(attrs.count).number(types.count);
  for (const Nodes *group : {&attrs, &types})
    if (group->count)
      offsets.number(dialect("builtin")).number(group->count).append(group->offsets);
  file.section(Section::NodeOffsets, offsets).section(Section::Nodes, attrs.data.append(types.data));
  file.section(Section::Properties, Output().number(propertyNumbers.size()).append(properties));
  writeResources(file, externals, withResourceData);

  Output texts;
  texts.number(strings.size());
  for (auto [text, number] : llvm::reverse(strings))
    texts.number(text.size() + 1);
  for (auto [text, number] : strings)
    texts.bytes(text).byte(0);
  file.section(Section::Strings, texts);
}

} // namespace shale::bytecode
