// Parses a function, builds another, runs passes, compiles and calls, and survives an error.
#include "shale/api/Program.h"
#include "shale/bytecode/Load.h"
#include "shale/dialect/arith/Ops.h"
#include "shale/ir/Verifier.h"
#include "shale/rewrite/Pass.h"

using namespace shale;

constexpr StringRef source = R"(
func.func private @add(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %sum = arith.addf %a, %b : tensor<?xf32>
  return %sum : tensor<?xf32>
})";

int main() {
  Context context;
  Op module = loadString(context, source, "add.mlir");

  // @square_sum(a, b) is @add(a, b), squared.
  auto add = findSymbol(module, "add").as(func::func);
  Builder builder(add);
  func::Func function = func::define(builder, "square_sum", add.type(), Visibility::Public);
  builder.moveToEnd(function.entryBlock());
  Value sum = func::createCall(builder, add, function.body().arguments()).result();
  Value square = builder.create(arith::mulF, {.lhs = sum, .rhs = sum}).result();
  builder.create(func::return_, {{square}});
  verify(module);

  Pipeline::parse("inline,canonicalize").run(module);
  print(llvm::outs(), module);

  Program program(module);
  float data[] = {1, 2, 3};
  Array three = Array::view(context.f32, {3}, data), two = Array::view(context.f32, {2}, data);
  llvm::outs() << program.call(program.entry("square_sum"), {three, three})[0] << '\n';
  try {
    program.call(program.entry("square_sum"), {three, two});
  } catch (const Error &error) {
    printError(llvm::outs(), context, error);
  }
}
