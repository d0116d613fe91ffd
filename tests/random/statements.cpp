#include "random/generator.h"

namespace trefoil::random {
namespace {

// Gives items that left by `flow` their turn again.
void resume(const Items& items, Flow flow) {
  for (Item* item : items) {
    if (item->flow == flow) item->flow = Flow::running;
  }
}

}  // namespace

Statement Generator::block(Place place, int most) {
  std::vector<Statement> statements;
  for (int count = 1 + most / 3 + below(most); count > 0; count--) {
    statements.push_back(statement(place));
  }
  return sequence(statements);
}

Statement Generator::statement(Place place) {
  return numbered(Statement{}, [&] {
    if (place.converged && tile_type_ && one_in(4)) return exchange(place);
    if (place.nesting < deepest_nesting && below(3 + 2 * place.nesting) < 2) {
      const int kind = below(7);
      return kind < 3 ? branch(place) : kind < 6 ? loop(place) : selection(place);
    }
    const int kind = below(10);
    if (kind < 3) return store(place);
    if (kind == 3 && !place.isolated) return atomic(place, false);
    if (kind < 6 && place.nesting > 0) return jump(place);
    return assignment(place);
  });
}

Statement Generator::assignment(Place place) {
  const int first = place.converged ? 0 : uniform_variable_count;
  const int i = first + below(variable_count - first);
  const Type type = variable_types_[i];
  // A uniform value that only some lanes are given is the hard case for a divergence analysis.
  place.uniform = i < uniform_variable_count || one_in(5);
  const Expression value = expression(type, place);
  const bool keeps = one_in(2);
  return for_each_item(concat("v", i, keeps ? " ^= " : " = ", value.text, ";"), [=](Item& item) {
    item.variables[i] = (keeps ? item.variables[i] : 0) ^ value.value(item);
  });
}

Statement Generator::branch(Place place) {
  Place test = place;
  test.uniform = one_in(place.converged ? 2 : 4);
  const Expression taken = condition(test);
  place.nesting++;
  place.converged &= test.uniform;
  const Statement sides[] = {block(place, 2), one_in(2) ? block(place, 2) : Statement{}};
  const std::string otherwise = sides[1].text.empty() ? "" : " else " + braced(sides[1].text);
  return {concat("if (", taken.text, ") ", braced(sides[0].text), otherwise, "\n"),
          [=](const Items& items) {
            const Items others = those(items, [&](const Item& item) { return !taken.value(item); });
            sides[0].run(those(items, taken.value));
            sides[1].run(others);
          }};
}

Statement Generator::selection(Place place) {
  const Expression chosen = index_below(5, place);
  place.nesting++;
  place.converged = false;
  place.in_loop = false;  // A break would leave the switch.
  std::string text;
  std::vector<Statement> cases;
  std::vector<bool> falls_through;
  for (int label = 0; label < 3; label++) {
    cases.push_back(block(place, 1));
    falls_through.push_back(one_in(3));
    text += concat(label == 2 ? "default" : concat("case ", label), ": ", braced(cases.back().text),
                   falls_through.back() ? "\n" : " break;\n");
  }
  return {concat("switch (", chosen.text, ") ", braced(text), "\n"), [=](const Items& items) {
            for (Item* item : items) {
              for (Value label = std::min<Value>(chosen.value(*item), 2); label < 3; label++) {
                cases[label].run({item});
                if (!falls_through[label]) break;
              }
            }
          }};
}

Statement Generator::loop(Place place) {
  Place test = place;
  test.uniform = one_in(2);
  // The limit is evaluated again on each pass, and is at most five.
  const Expression limit = index_below(6, test);
  const bool tests_last = one_in(4);
  const int counter = place.loops++;
  place.nesting++;
  place.in_loop = true;
  place.converged = place.converged && test.uniform && !one_in(3);
  place.loop_has_barriers = place.converged;
  const Statement body = block(place, 3);

  const std::string name = concat("i", counter);
  const std::string text = tests_last ? braced(concat("int ", name, " = 0;\ndo ", braced(body.text),
                                                      " while (++", name, " < ", limit.text, ");"))
                                      : concat("for (int ", name, " = 0; ", name, " < ", limit.text,
                                               "; ", name, "++) ", braced(body.text));
  return {text + "\n", [=](const Items& items) {
            Items active = items;
            for (int pass = 0; !active.empty(); pass++) {
              for (Item* item : active) item->loop_counters[counter] = pass;
              active = those(active, [&](const Item& item) {
                return (tests_last && pass == 0) || pass < static_cast<int>(limit.value(item));
              });
              body.run(active);
              resume(active, Flow::continued);
            }
            resume(items, Flow::broke);
          }};
}

// A conditional break, continue or return. One that would take a work-item past a barrier is taken
// by its whole group or not at all.
Statement Generator::jump(Place place) {
  const Flow flow = place.in_loop
                        ? pick({Flow::broke, Flow::broke, Flow::continued, Flow::returned})
                        : Flow::returned;
  const bool together = flow == Flow::returned ? place.barriers_follow : place.loop_has_barriers;
  if (together && !place.converged) return assignment(place);
  place.uniform = together || one_in(5);
  // Two conditions for a return, or few work-items would reach the end.
  const Expression tests[] = {condition(place),
                              flow == Flow::returned ? condition(place, 0) : literal(int_type, 1)};
  const Expression result = expression(ulong_type, place, 0);
  const std::string text = flow == Flow::broke       ? "break"
                           : flow == Flow::continued ? "continue"
                           : place.in_function       ? "return " + result.text
                                                     : "return";
  return for_each_item(concat("if (", tests[0].text, " && ", tests[1].text, ") ", text, ";"),
                       [=](Item& item) {
                         if (!tests[0].value(item) || !tests[1].value(item)) return;
                         item.result = result.value(item);
                         item.flow = flow;
                       });
}

}  // namespace trefoil::random
