// Derives the stored form of an op's properties from its fields.
#include "shale/bytecode/Encoding.h"

#include "shale/text/Generic.h"

namespace shale::bytecode {

Properties propertiesOf(Context &context, const OpDef &def, unsigned version) {
  Properties list;
  if (def.has(NoProperties))
    return list;
  for (const Field &field : def.fields) {
    // A flag with a default is one whose absence is spelled `false`, and is stored as a plain bool.
    bool isBool = field.initial.make && field.attr.accepts && field.attr.accepts(UnitAttr::get(context)) &&
                  field.defaultAttr(context).is<IntegerAttr>();
    if (holdsAttribute(field.kind))
      list.push_back({isBool                                                           ? Property::Bool
                      : field.presence == Presence::Optional && !def.has(Unregistered) ? Property::Optional
                                                                                       : Property::Required,
                      def.idOf(field)});
  }
  if (def.hasSegmentSizes())
    list.push_back({Property::SegmentSizes, {}});
  // Attributes come first, by name. Before version 6, segment sizes were one of them.
  auto place = [&](Property property) -> std::pair<int, StringRef> {
    if (property.kind == Property::SegmentSizes)
      return {version < NativeSegmentSizes ? 0 : 2, segmentSizesName};
    return {property.kind == Property::Bool, def.fields[property.field.index].irName};
  };
  llvm::sort(list, [&](Property a, Property b) { return place(a) < place(b); });
  return list;
}

} // namespace shale::bytecode
