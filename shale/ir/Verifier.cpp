// Checks each op's fields, traits and hooks, and that definitions dominate their uses.
#include "shale/ir/Verifier.h"

#include "shale/ir/Dominance.h"
#include "shale/ir/Symbols.h"

namespace shale {
namespace {

Values valuesOf(Op op, const Field &field) {
  FieldId id = op.def().idOf(field);
  return holdsOperands(field.kind) ? Values(op.operandUses(id)) : op.results(id);
}

Type typeOf(Op op, const Field &field) {
  if (field.kind == FieldKind::Attribute) {
    Attr attr = op.attribute(op.def().idOf(field));
    return attr ? attr.type() : Type();
  }
  Values values = valuesOf(op, field);
  return values.empty() ? Type() : values.front().type();
}

void checkAttribute(Op op, const Field &field) {
  Attr attr = op.attribute(op.def().idOf(field));
  if (!attr)
    return op.require(field.presence == Presence::Optional, "needs the attribute '", field.irName, "'");
  const AttrRule &rule = field.attr;
  if (rule.def)
    return op.require(rule.def->defines(attr), "has ", attr, " as '", field.irName, "', which must be a ",
                      rule.def->name);
  bool fits = (!rule.accepts || rule.accepts(attr)) && (!rule.cases || attr.is<IntegerAttr>());
  if (fits && rule.fixed && attr.is<IntegerAttr, DenseArrayAttr>())
    fits = attr.child<Type>(0) == op.context().*rule.fixed;
  if (fits && rule.cases)
    fits = rule.cases->isValid(enumValue(attr));
  if (!fits)
    op.fail("has ", attr, " as '", field.irName, "', which must be ",
            rule.cases ? concat("the number of one of: ", rule.cases->names) : rule.description);
}

void checkTypes(Op op, const Field &field) {
  const TypeRule &rule = op.def().typeRule(field);
  Values values = valuesOf(op, field);
  if (field.kind == FieldKind::OptionalResult)
    op.require(values.size() <= 1, "has at most one result, but is given ", values.size());
  if (!rule.fixed && !rule.accepts)
    return;
  for (Value value : values)
    if (rule.fixed ? value.type() != op.context().*rule.fixed : !rule.accepts(value.type()))
      op.fail("has ", value.type(), " as '", field.name, "', which must be ", rule.description);
}

void checkLink(Op op, const Field &field) {
  const Field &source = op.def().linkSource(field);
  Type from = typeOf(op, source);
  Type wanted = from && field.link.derive ? field.link.derive(from) : from;
  auto check = [&](Type found) {
    if (wanted && found && found != wanted)
      op.fail("has ", found, " as '", field.name, "', which must be ", wanted, " because '", source.name, "' is ",
              from);
  };
  if (field.kind == FieldKind::Attribute)
    return check(typeOf(op, field));
  for (Value value : valuesOf(op, field))
    check(value.type());
}

void checkBlockCount(Op op, const Field &field) {
  ArrayRef<Region *> regions = op.regions().drop_front(op.def().idOf(field).slot);
  for (Region *region : field.kind == FieldKind::Region ? regions.take_front() : regions) {
    if (region->empty())
      op.require(field.blocks == Blocks::AtMostOne || op.def().buildBody, "needs a block in its '", field.name,
                 "' region");
    else
      op.require(field.blocks == Blocks::AtLeastOne || region->hasOneBlock(), "has several blocks in its '", field.name,
                 "' region, which takes one");
  }
}

void checkFields(Op op) {
  bool hasLinks = false;
  for (const Field &field : op.def().fields) {
    hasLinks |= field.link.from != nullptr;
    if (holdsAttribute(field.kind))
      checkAttribute(op, field);
    if (holdsOperands(field.kind) || holdsResults(field.kind))
      checkTypes(op, field);
    if (field.blocks != Blocks::Any)
      checkBlockCount(op, field);
    if (field.kind == FieldKind::MixedList) {
      unsigned marked = countDynamic(op.statics(op.def().idOf(field)));
      if (size_t given = valuesOf(op, field).size(); marked != given)
        op.fail("has ", counted(given, "value"), " in '", field.name, "', but '", field.irName, "' marks ", marked,
                " as dynamic");
      for (Value value : valuesOf(op, field))
        op.require(value.type().isIndex(), "has ", value.type(), " in '", field.name, "', which must be index");
    }
  }
  if (hasLinks)
    for (const Field &field : op.def().fields)
      if (field.link.from)
        checkLink(op, field);
}

void checkElementwise(Op op) {
  auto isShaped = [](Value value) { return value.type().isVector() || value.type().isTensor(); };
  bool mapsOperands = llvm::any_of(op.operands(), isShaped);
  if (!mapsOperands && llvm::none_of(op.results(), isShaped))
    return;
  op.require(mapsOperands, "gives a vector or tensor, so needs one as an operand");
  op.require(llvm::all_of(op.results(), isShaped), "maps over a vector or tensor, so cannot give a scalar");
  Types seen;
  for (Values values : {op.results(), op.operands()}) {
    for (Value value : values) {
      Type type = value.type();
      bool isBroadcast = !op.has(SameShapes) && value.producer() != op && type.is<TensorType>() && type.rank() == 0 &&
                         (seen.empty() || seen.front().isTensor());
      if (!isShaped(value) || isBroadcast || llvm::is_contained(seen, type))
        continue;
      for (Type other : seen)
        op.require(other.kind() == type.kind() && shapesMayEqual(other, type) && other.bytes() == type.bytes(),
                   "works element by element, but ", type, " and ", other, " differ in shape");
      seen.push_back(type);
    }
  }
}

void checkFieldsOnce(Op op) {
  if (op.data()->hasValidFields)
    return;
  checkFields(op);
  if (op.has(Elementwise))
    checkElementwise(op);
  op.data()->hasValidFields = true;
}

void checkRegionTraits(Op op) {
  const OpDef &def = op.def();
  for (Region *region : op.regions()) {
    if (region->empty())
      continue;
    if (def.has(SingleBlock) || def.has(GraphRegions) || def.terminator)
      op.require(region->hasOneBlock(), "has several blocks in region ", region->index(), ", which takes one");
    if (def.has(NoRegionArguments))
      op.require(region->arguments().empty(), "has arguments on region ", region->index(), ", which takes none");
    op.require(region->front().predecessors().empty(), "has a branch to the entry block of region ", region->index());
    if (def.has(NoTerminator) || (def.has(Unregistered) && region->hasOneBlock()))
      continue;
    for (Block &block : region->blocks()) {
      op.require(!block.empty(), "has an empty block, which needs a terminator");
      if (def.terminator && !block.back().is(*def.terminator))
        throw op.error("must end its region with '", def.terminator->name, "', not '", block.back().opName(), "'")
            .note(block.back().location(), "the region ends here");
    }
  }
}

void checkSymbol(Op op) {
  if (!symbolName(op))
    return;
  if (Attr written = op.data()->attribute(1))
    op.require(llvm::is_contained<StringRef>({"public", "private", "nested"}, written.bytes()), "has the visibility ",
               written, ", which must be \"public\", \"private\" or \"nested\"");
  if (Op parent = op.parent(); parent && !parent.has(Unregistered))
    op.require(parent.has(SymbolTable), "is a symbol, so cannot be directly inside '", parent.opName(), "'");
}

void checkSymbolTable(Op table) {
  DenseMap<StringAttr, Op> seen;
  for (Block &block : table.region().blocks())
    for (Op op : block.ops())
      if (StringAttr name = symbolName(op))
        if (auto [earlier, isNew] = seen.try_emplace(name, op); !isNew)
          throw op.error("defines @", name.text(), " a second time")
              .note(earlier->second.location(), "the first is here");
}

void checkSuccessors(Op op) {
  op.require(!op.next(), "branches, so must be last in its block");
  for (Edge &edge : op.edges()) {
    op.require(edge.target->region() == op.parentRegion(), "branches to a block of another region");
    if (op.def().forwarded)
      requireSameTypes(op, Values(op.def().forwarded(op, edge.index())).types(), "operands for the branch",
                       edge.target->arguments().types(), "arguments of its target");
  }
}

void checkBeforeRegions(Op op) {
  const OpDef &def = op.def();
  if (def.has(Unregistered) && !op.context().allowsUnregisteredDialects)
    op.fail("is not a known op; --allow-unregistered-dialect lets it through");
  checkFieldsOnce(op);
  if (def.has(Terminator))
    op.require(!op.next(), "is a terminator, so must be last in its block");
  if (!def.parents.empty() && !(op.parent() && llvm::is_contained(def.parents, op.parent().opName())))
    op.fail("must be directly inside one of: ", def.parents);
  if (def.has(Symbol))
    checkSymbol(op);
  if (!op.regions().empty())
    checkRegionTraits(op);
  if (def.has(SymbolTable))
    checkSymbolTable(op);
  if (op.extraAttrs())
    checkDialectAttrs(op, op.extraAttrs(), false);
  if (def.verify)
    def.verify(op);
  if (!op.edges().empty())
    checkSuccessors(op);
}

void checkFlow(Op op, Uses from, Values to) {
  if (llvm::equal(Values(from), to, [](Value a, Value b) { return a.type() == b.type(); }))
    return;
  Error error = op.error("passes (", Values(from).types(), ") where (", to.types(), ") is expected");
  throw from.empty() ? error : std::move(error).note(from.front().user().location(), "the values are passed here");
}

void checkTerminators(Op op) {
  for (Region *region : op.regions())
    if (!op.has(NoTerminator) && !(op.has(Unregistered) && region->hasOneBlock()))
      for (Block &block : region->blocks())
        if (!block.terminator())
          throw block.back()
              .error("ends a block, but is not a terminator")
              .note(op.location(), "the block is in this op");
}

void checkAfterRegions(Op op) {
  if (!op.regions().empty())
    checkTerminators(op);
  if (op.def().verifyRegions)
    op.def().verifyRegions(op);
  if (op.def().flows)
    op.def().flows(op, [&](Uses from, Values to) { checkFlow(op, from, to); });
}

/// Checks the ops of one isolated op.
class Verifier {
public:
  /// Unless it is `thorough`, it trusts that no symbol changed, and does not look inside unchanged ops.
  explicit Verifier(bool thorough) : thorough(thorough) {}

  void check(Op op, bool parentChanged) {
    bool isChanged = !op.data()->isVerified;
    // What a terminator or a symbol's user may be depends on other ops.
    bool needsCheck = isChanged || op.has(SymbolUser) || (parentChanged && op.has(Terminator));
    locatingErrors(op.location(), [&] {
      if (needsCheck)
        checkBeforeRegions(op);
      if (op.has(SymbolTable))
        checkSymbols(op);
      else if (op.has(IsolatedFromAbove))
        Verifier(thorough).checkInside(op, isChanged);
      else if (!op.regions().empty())
        checkInside(op, isChanged);
      if (needsCheck)
        checkAfterRegions(op);
    });
    if (isChanged)
      op.data()->isVerified = true;
  }

private:
  void checkInside(Op parent, bool parentChanged) {
    for (Region *region : parent.regions())
      for (Block &block : region->blocks())
        for (Op op : block.ops()) {
          if (!thorough && op.data()->isVerified && op.next())
            continue;
          checkOperands(op);
          check(op, parentChanged);
          // It may have been moved away from users that have not changed.
          for (Value result : thorough ? Values() : op.results())
            for (Use &use : result.uses())
              if (use.user().data()->isVerified)
                checkUse(use);
        }
  }

  /// Isolated ops come last, on all cores.
  void checkSymbols(Op table) {
    std::vector<Op> isolated;
    for (Block &block : table.region().blocks())
      for (Op op : block.ops()) {
        checkOperands(op);
        if (op.has(IsolatedFromAbove))
          isolated.push_back(op);
        else
          check(op, true);
      }
    parallelFor(isolated.size(), table.context().worthwhileThreads(),
                [&](size_t index) { Verifier(thorough).check(isolated[index], true); });
  }

  /// The common case, in which the order of the ops is up to date.
  static bool isDefinedJustAbove(Value value, Op user) {
    Op producer = value.producer();
    return value.block() == user.block() &&
           (!producer || (producer.data()->order && producer.data()->order < user.data()->order));
  }

  void checkOperands(Op op) {
    for (Use &use : op.operandUses())
      if (!isDefinedJustAbove(use.get(), op))
        checkUse(use);
  }

  void checkUse(Use &use) {
    Op op = use.user();
    Value value = use.get();
    Block *home = value.block();
    Op ancestor = op;
    while (home && ancestor && ancestor.parentRegion() != home->region()) {
      ancestor = ancestor.parent();
      if (ancestor && ancestor.has(IsolatedFromAbove))
        throw op.error("uses ", value, " from outside the '", ancestor.opName(), "' that it is in")
            .note(ancestor.location(), "nothing inside this op may use a value from outside");
    }
    if (ancestor && isDefinedJustAbove(value, ancestor))
      return;
    if (!home || !ancestor || (!dominance.dominates(value, ancestor) && dominance.isReachable(*ancestor.block())))
      throw op.error("uses ", value, " as operand ", use.index(), " where it may not be defined yet")
          .note(value.location(), "it is defined here");
  }

  bool thorough;
  Dominance dominance;
};

auto &dialectAttrChecks() {
  static SmallVector<std::pair<StringRef, DialectAttrCheck::Function>> checks;
  return checks;
}

} // namespace

DialectAttrCheck::DialectAttrCheck(StringRef prefix, Function check) {
  dialectAttrChecks().emplace_back(prefix, check);
}

void checkDialectAttrs(Op op, DictAttr attrs, bool areOnArgument) {
  for (NamedAttr entry : attrs.entries())
    for (auto [prefix, check] : dialectAttrChecks())
      if (entry.name.text().starts_with(prefix))
        check(op, entry, areOnArgument);
}

bool hasValidFields(Op op) {
  try {
    checkFieldsOnce(op);
    return true;
  } catch (const Error &) {
    return false;
  }
}

void verify(Op root) { Verifier(true).check(root, true); }

void verifyChanges(Op root) {
  if (!root.data()->isVerified)
    Verifier(false).check(root, true);
}

void requireSameTypes(Op op, ArrayRef<Type> found, StringRef foundName, ArrayRef<Type> wanted, StringRef wantedName) {
  op.require(found == wanted, "has (", found, ") as its ", foundName, ", but the ", wantedName, " are (", wanted, ")");
}

} // namespace shale
