#include "random/code.h"

#include <cmath>
#include <sstream>

#include "util/concat.h"

namespace trefoil::random {
namespace {

bool mentions(const std::string& text, const std::string& name) {
  const auto in_word = [&](size_t at) { return at < text.size() && std::isalnum(text[at]); };
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    if (!in_word(at - 1) && !in_word(at + name.size())) return true;
  }
  return false;
}

std::string float_text(Type type, double number) {
  if (std::isnan(number)) return concat("(", type.name(), ")(0.0f / 0.0f)");
  if (std::isinf(number)) return concat("(", type.name(), number < 0 ? ")-" : ")", "INFINITY");
  std::ostringstream text;
  text << '(' << std::hexfloat << number << (type.bits == 32 ? "f)" : ")");
  return text.str();
}

std::string integer_text(Type type, Value value) {
  const auto small = static_cast<int64_t>(value);
  const bool is_small = small > -100'000 && small < 100'000;
  const std::string digits = is_small ? std::to_string(small) : concat(value, "UL");
  const bool is_int = type.bits == 32 && type.is_signed && is_small;
  return is_int ? digits : concat("(", type.name(), ")", digits);
}

}  // namespace

bool Statement::is_sought_by(const Item& item) const {
  return item.flow == Flow::seeking && labels.contains(item.label);
}

Items those(const Items& items, const std::function<bool(const Item&)>& condition) {
  Items chosen;
  for (Item* item : items) {
    if (condition(*item)) chosen.push_back(item);
  }
  return chosen;
}

void resume(const Items& items, Flow flow) {
  for (Item* item : items) {
    if (item->flow == flow) item->flow = Flow::running;
  }
}

Statement sequence(std::vector<Statement> statements) {
  Statement whole;
  for (const Statement& statement : statements) {
    whole.text += statement.text;
    whole.labels.insert(statement.labels.begin(), statement.labels.end());
  }
  whole.run = [statements = std::move(statements)](const Items& items) {
    for (const Statement& statement : statements) {
      const Items active = those(items, [&](const Item& item) {
        return item.flow == Flow::running || statement.is_sought_by(item);
      });
      if (!active.empty()) statement.run(active);
    }
  };
  return whole;
}

Statement for_each_item(const std::string& text, const Action<void, Item&>& action) {
  return {text.empty() ? text : text + "\n", [action](const Items& items) {
            for (Item* item : items) action(*item);
          }};
}

Statement only_if(const Expression& condition, const Statement& body) {
  return {
      concat("if (", condition.text, ") ", braced(body.text), "\n"),
      [test = condition.value, run = body.run](const Items& items) { run(those(items, test)); }};
}

Statement after_declarations(const std::vector<Declaration>& declarations, Statement body) {
  std::string later = body.text;
  std::vector<Statement> kept = {std::move(body)};
  for (auto declaration = declarations.rbegin(); declaration != declarations.rend();
       ++declaration) {
    if (!mentions(later, declaration->name)) continue;
    later += declaration->statement.text;
    kept.insert(kept.begin(), declaration->statement);
  }
  return sequence(std::move(kept));
}

std::string braced(const std::string& lines) {
  std::istringstream stream(lines);
  std::string text = "{\n";
  for (std::string line; std::getline(stream, line);) text += "  " + line + "\n";
  return text + "}";
}

Expression literal(Type type, Value value) {
  value = type.wrap(value);
  return {type.is_float ? float_text(type, type.number(value)) : integer_text(type, value),
          [=](const Item&) { return value; }};
}

Expression cast(Type type, const Expression& from) {
  const std::string prefix = concat("(", type.name(), ")");
  return {from.text.starts_with(prefix) ? from.text : prefix + from.text,
          [type, from = from.value](const Item& item) { return type.wrap(from(item)); }};
}

Expression variable(int number) {
  return {concat("v", number), [=](const Item& item) { return item.variables[number]; }};
}

Expression is_lane(int lane) {
  return {concat("lane == ", lane),
          [lane](const Item& item) -> Value { return item.lane == lane; }};
}

Statement mix_into_digest(const Expression& integer) {
  return for_each_item(concat("v", digest, " = v", digest, " * 31 + (uint)", integer.text, ";"),
                       [value = integer.value](Item& item) { item.mix(value(item)); });
}

Statement watched(int number, const Statement& part, const Statement& instead) {
  return {part.text,
          [number, part = part.run, instead = instead.run](const Items& items) {
            try {
              part(items);
            } catch (const Undefined&) {
              items.at(0)->group->machine.undefined_parts.insert(number);
              instead(items);
            }
          },
          part.labels};
}

}  // namespace trefoil::random
