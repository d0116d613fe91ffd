#pragma once

// Each piece of a random kernel is its OpenCL C text, together with a function that does the same
// to the host's model.

#include <functional>
#include <type_traits>

#include "random/machine.h"

namespace trefoil::random {

// A function that is cheap to copy, however deep the tree of others that it has captured.
template <typename Result, typename Argument>
class Action {
 public:
  Action() = default;
  template <typename Callable>
    requires(!std::is_same_v<Callable, Action>)
  Action(Callable callable) : Action(0, Function(std::move(callable))) {}

  Result operator()(Argument argument) const { return (*function_)(argument); }

 private:
  using Function = std::function<Result(Argument)>;
  Action(int, Function function) : function_(std::make_shared<Function>(std::move(function))) {}

  std::shared_ptr<Function> function_;
};

// An expression has no side effects, and its text binds as tightly as a cast.
template <typename Result>
struct Code {
  std::string text;
  Action<Result, const Item&> value;
};

using Lanes = std::array<Value, 16>;
using Expression = Code<Value>;
using Vector = Code<Lanes>;
using Aggregate = Code<Bytes>;

// Runs for all of a group's active items before the next statement runs for any. That is one of
// the orders that OpenCL allows, and the kernels have no races, so all orders agree.
struct Statement {
  std::string text;
  Action<void, const Items&> run = [](const Items&) {};
  std::set<int> labels;  // Those within it, `case` labels too.

  bool is_sought_by(const Item& item) const;
};

// A statement that matters only if later text has its name.
struct Declaration {
  std::string name;
  Statement statement;
};

Statement sequence(std::vector<Statement> statements);
Statement for_each_item(const std::string& text, const Action<void, Item&>& action);
Statement only_if(const Expression& condition, const Statement& body);
Statement after_declarations(const std::vector<Declaration>& declarations, Statement body);
Items those(const Items& items, const std::function<bool(const Item&)>& condition);
std::string braced(const std::string& lines);

// Gives items that left by `flow` their turn again.
void resume(const Items& items, Flow flow);

Expression literal(Type type, Value value);
Expression cast(Type type, const Expression& from);  // Between integers.
Expression variable(int number);
Expression is_lane(int lane);
Statement mix_into_digest(const Expression& integer);

// Puts a part's number in the machine's list where it is undefined, and then acts as `instead`.
template <typename Result>
Code<Result> watched(int number, const Code<Result>& part, const Code<Result>& instead) {
  return {part.text, [number, part = part.value, instead = instead.value](const Item& item) {
            try {
              return part(item);
            } catch (const Undefined&) {
              item.group->machine.undefined_parts.insert(number);
              return instead(item);
            }
          }};
}
Statement watched(int number, const Statement& part, const Statement& instead);

}  // namespace trefoil::random
