// The numbers and layouts that the bytecode's reader and writer share.
#pragma once

#include "shale/ir/OpDef.h"

namespace shale::bytecode {

/// The first version that has each feature.
enum Version : uint8_t {
  DialectVersions = 1,
  IsolatedSections = 2,
  UseListOrders = 3,
  OptionalArgumentLocations = 4,
  NativeProperties = 5,
  NativeSegmentSizes = 6,
  Latest = 6,
};

enum class Section : uint8_t {
  Strings,
  Dialects,
  Nodes,
  NodeOffsets,
  Ops,
  Resources,
  ResourceOffsets,
  DialectVersion,
  Properties,
  Count
};
inline constexpr uint8_t alignedSection = 0x80;
inline constexpr char paddingByte = '\xCB';

enum OpPart : uint8_t {
  HasAttrs = 1,
  HasResults = 2,
  HasOperands = 4,
  HasSuccessors = 8,
  HasRegions = 16,
  HasUseListOrders = 32,
  HasProperties = 64
};

enum class AttrCode : uint8_t {
  Array,
  Dictionary,
  String,
  TypedString,
  FlatSymbol,
  Symbol,
  Type,
  Unit,
  Integer,
  Float,
  CallSiteLoc,
  FileLoc,
  FusedLoc,
  FusedLocWithMetadata,
  NameLoc,
  UnknownLoc,
  Resource,
  DenseArray,
  Dense,
  DenseString,
  Sparse,
  Distinct,
  FileRangeLoc,
  // MLIR 22 stores these as text, as Shale does. Exporters that are built on a later MLIR use the codes.
  Map,
  Set,
  Strided
};

enum class TypeCode : uint8_t {
  Integer,
  Index,
  Function,
  BF16,
  F16,
  F32,
  F64,
  F80,
  F128,
  Complex,
  MemRef,
  MemRefInSpace,
  None,
  Tensor,
  EncodedTensor,
  Tuple,
  UnrankedMemRef,
  UnrankedMemRefInSpace,
  UnrankedTensor,
  Vector,
  ScalableVector
};
/// From TypeCode::BF16 on. Other formats are stored as text.
inline constexpr APFloat::Semantics codedFloats[] = {
    APFloat::S_BFloat,     APFloat::S_IEEEhalf,          APFloat::S_IEEEsingle,
    APFloat::S_IEEEdouble, APFloat::S_x87DoubleExtended, APFloat::S_IEEEquad};

/// After TypeCode::ScalableVector, and only from versions of MLIR after 22.
inline constexpr APFloat::Semantics laterFloats[] = {
    APFloat::S_FloatTF32,      APFloat::S_Float8E5M2,     APFloat::S_Float8E4M3,        APFloat::S_Float8E4M3FN,
    APFloat::S_Float8E5M2FNUZ, APFloat::S_Float8E4M3FNUZ, APFloat::S_Float8E4M3B11FNUZ, APFloat::S_Float8E3M4,
    APFloat::S_Float4E2M1FN,   APFloat::S_Float6E2M3FN,   APFloat::S_Float6E3M2FN,      APFloat::S_Float8E8M0FNU};

/// An affine expression is stored with each operator before its operands.
inline constexpr NodeKind codedAffineKinds[] = {
    NodeKind::AffineDim, NodeKind::AffineSymbol, NodeKind::AffineConstant, NodeKind::AffineAdd,
    NodeKind::AffineMul, NodeKind::AffineMod,    NodeKind::AffineFloorDiv, NodeKind::AffineCeilDiv};
enum class MapForm : uint8_t { Identity, Permutation, Projection, General };

enum class ResourceKind : uint8_t { Blob, Bool, String };

struct Property {
  enum Kind : uint8_t { Required, Optional, Bool, SegmentSizes };
  Kind kind;
  FieldId field;
};
using Properties = SmallVector<Property, 4>;

/// An op's properties in the order in which they are stored.
Properties propertiesOf(Context &context, const OpDef &def, unsigned version);

} // namespace shale::bytecode
