// Sorts ops by what they do with their tensors.
#include "shale/passes/bufferize/Access.h"

#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/linalg/Structured.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/dialect/vector/Ops.h"

namespace shale::bufferize {
namespace {

OpTable<Role> makeRoles() {
  OpTable<Role> roles;
  auto assign = [&](Role role, std::initializer_list<const OpDef *> defs) {
    for (const OpDef *def : defs)
      roles[*def] = role;
  };
  for (const OpDef *def : OpDef::all())
    if (def->has(DestinationStyle) && def->inits)
      roles[*def] = Role::Updates;
  assign(Role::Measures, {&tensor::dim, &tensor::rank, &bufferization::deallocTensor});
  assign(Role::Reads, {&tensor::extract, &vector::transferRead, &vector::gather});
  assign(Role::Allocates, {&tensor::empty, &bufferization::allocTensor, &tensor::fromElements, &tensor::generate,
                           &tensor::pad, &tensor::splat, &tensor::concat});
  assign(Role::Views,
         {&tensor::cast, &tensor::extractSlice, &tensor::collapseShape, &tensor::expandShape, &tensor::reshape});
  assign(Role::Updates, {&tensor::insert, &tensor::insertSlice, &tensor::parallelInsertSlice, &vector::transferWrite,
                         &vector::scatter, &bufferization::materializeInDestination});
  assign(Role::Chooses, {&arith::select, &scf::if_, &scf::indexSwitch, &scf::executeRegion, &affine::if_, &vector::mask,
                         &memref::allocaScope});
  assign(Role::Iterates, {&scf::for_, &scf::while_, &scf::forall, &affine::for_});
  assign(Role::Passes,
         {&scf::yield, &scf::condition, &affine::yield, &vector::yield, &memref::allocaScopeReturn, &func::return_});
  assign(Role::Calls, {&func::call, &func::callIndirect});
  assign(Role::Bridges, {&arith::constant, &bufferization::toTensor, &bufferization::toBuffer});
  return roles;
}

Role usualRoleOf(Op op) {
  static const OpTable<Role> roles = makeRoles();
  return roles.lookup(op.def());
}

bool isDestination(Use &use) {
  Uses all = destinations(use.user());
  return &use >= all.begin() && &use < all.end();
}

bool overwrites(Use &use) {
  Op op = use.user();
  if (auto structured = linalg::Structured::of(op))
    return structured.overwrites(use);
  if (op.is(vector::transferWrite))
    return !op.parent().is(vector::mask) && vector::Transfer(op).coversBase();
  if (std::optional<shaped::Window> window = insertedWindow(use))
    return op.is(tensor::insertSlice) && window->covers(use.get().type().shape());
  return op.is(linalg::softmax, bufferization::materializeInDestination);
}

} // namespace

Role Program::roleOf(Op op) const {
  if (op.is(func::call, func::callIndirect, func::return_))
    return options.convertsSignatures ? usualRoleOf(op) : Role::Unknown;
  if (op.def().forwarded)
    return roleOf(op.parent()) != Role::Unknown || (op.parent().is(func::func) && options.convertsSignatures)
               ? Role::Passes
               : Role::Unknown;
  Role role = usualRoleOf(op);
  if (role == Role::Passes)
    return roleOf(op.parent()) == Role::Unknown ? Role::Unknown : role;
  if (op.is(tensor::parallelInsertSlice) && roleOf(op.parent().parent()) == Role::Unknown)
    return Role::Unknown;
  if (!options.dialects.empty() &&
      !op.is(tensor::parallelInsertSlice, bufferization::toTensor, bufferization::toBuffer) &&
      !llvm::is_contained(options.dialects, op.def().dialect()))
    return Role::Unknown;
  return op.is(arith::select) && isTensor(op.operand(0)) ? Role::Unknown : role;
}

bool Program::reads(Use &use) const {
  switch (roleOf(use.user())) {
  case Role::Measures: return false;
  case Role::Calls: return summaryOf(use.user()).reads[use.index()];
  case Role::Updates:
    if (isDestination(use))
      return !overwrites(use);
    if (auto structured = linalg::Structured::of(use.user()); structured.is(linalg::generic))
      return structured.readsElement(use);
    return true;
  default: return true;
  }
}

bool Program::writes(Use &use) const {
  switch (roleOf(use.user())) {
  case Role::Updates:
  case Role::Iterates: return isDestination(use);
  case Role::Calls: return summaryOf(use.user()).writes[use.index()];
  case Role::Bridges: return !bufferization::ToBuffer(use.user()).isReadOnly();
  default: return false;
  }
}

const Summary &Program::summaryOf(Op call) const {
  return summaries.find(call.is(func::call) ? func::Call(call).target() : call)->second;
}

bool updatesInPlace(Op op) { return usualRoleOf(op) == Role::Updates; }

Uses destinations(Op op) {
  if (op.is(tensor::insert, tensor::insertSlice, tensor::parallelInsertSlice, vector::transferWrite,
            bufferization::materializeInDestination))
    return op.operandUses().slice(1, 1);
  if (op.is(vector::scatter))
    return op.operandUses().take_front(1);
  if (op.is(scf::while_))
    return op.operandUses();
  return op.has(Loop) || !op.def().inits ? op.operandUses().take_back(op.numResults()) : op.def().inits(op);
}

SmallVector<Op, 2> exitsOf(Op op) {
  SmallVector<Op, 2> exits;
  for (Region *region : op.regions())
    for (Block &block : region->blocks())
      if (usualRoleOf(block.back()) == Role::Passes)
        exits.push_back(block.back());
  return exits;
}

std::optional<shaped::Window> insertedWindow(Use &use) {
  auto insert = use.user().as<tensor::InsertSlice>();
  return insert && use.index() == 1 ? std::optional(insert.window()) : std::nullopt;
}

bool worksElementByElement(Use &read, Use &write) {
  auto op = linalg::Structured::of(write.user());
  if (!op)
    return write.user().is(bufferization::materializeInDestination);
  return op.isAllParallel() && op.map(read) == op.map(write) && op.map(write).isPermutation();
}

} // namespace shale::bufferize
