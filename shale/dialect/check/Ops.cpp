// Defines shale.check.
#include "shale/dialect/check/Ops.h"

#include "shale/rewrite/Rewriter.h"

namespace shale::check {
namespace {

bool isTrue(Value condition) { return condition.constantInt().value_or(0) != 0; }

} // namespace

const Def<Check> check({
    .name = "shale.check",
    .syntax = "$condition `,` $message (`(` $values^ `:` type($values) `)`)? attr-dict",
    .verify =
        [](Check op) {
          op.require(op.values().size() <= maxValues, "has ", op.values().size(), " values, but can show only ",
                     maxValues);
        },
    // It writes to no buffer, but must be neither removed nor moved past what it guards.
    .effects = [](Op, AddEffect add) { add(Effect::Write, {}); },
    .simplify = {[](Check op, Rewriter &rewriter) { return isTrue(op.condition()) && rewriter.erase(op); }},
});

void require(Builder &builder, Value condition, StringRef message, Values values) {
  if (!isTrue(condition))
    builder.create(check, {condition, StringAttr::get(builder.context(), message), values});
}

std::string describe(StringRef message, ArrayRef<int64_t> values) {
  std::string text;
  while (!message.empty()) {
    if (!values.empty() && message.consume_front("{}")) {
      text += std::to_string(values.consume_front());
    } else {
      text += message.front();
      message = message.drop_front(message.starts_with("{{") ? 2 : 1);
    }
  }
  return text;
}

std::string literalMessage(StringRef text) { return llvm::join(llvm::split(text, '{'), "{{"); }

} // namespace shale::check
