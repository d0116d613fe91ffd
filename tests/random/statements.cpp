// Assignments and structured control flow.

#include "random/generator.h"

namespace trefoil::random {

Statement Generator::block(const Place& place, int most) {
  std::vector<Statement> statements;
  int count = 1 + below(most);
  if (place.cases) count = std::max(count, place.cases->count - place.cases->placed);
  do {
    if (place.cases && place.cases->placed < place.cases->count && !one_in(4)) {
      statements.push_back(numbered(Statement{}, [&] { return case_label(*place.cases); }));
    }
    if (in_region(place) && place.region->labels.placed < place.region->labels.count && one_in(3)) {
      statements.push_back(label(*place.region));
    }
    statements.push_back(statement(place));
  } while (--count > 0 && (budget_ > 0 || place.cases));
  return sequence(statements);
}

Statement Generator::statement(const Place& place) {
  budget_--;
  return numbered(Statement{}, [&] {
    if (place.converged && has(barriers) && one_in(4)) return exchange(place);
    if (has(waits) && !place.isolated && place.loops.size() < 2 && one_in(5)) {
      return locked_update(place);
    }
    if (in_region(place) && one_in(5)) return go_to(place);
    if (budget_ > 0 && place.nesting < deepest_nesting && below(4 + 2 * place.nesting) < 2) {
      if (has(gotos) && !in_region(place) && one_in(3)) return goto_region(place);
      const int kind = below(has(gotos) ? 9 : 7);
      return kind < 3 ? branch(place) : kind < 6 ? loop(place) : selection(place);
    }
    if (!functions_.empty() && one_in(4)) return call_statement(place);
    const int kind = below(12);
    if (kind < 5) return store(place);
    if (kind == 5 && !place.isolated && one_in(2)) return atomic(place, false);
    if (kind < 8 && place.nesting > 0) return jump(place);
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
  const bool keeps = !type.is_float && (i == digest || !one_in(3));
  return for_each_item(concat("v", i, keeps ? " ^= " : " = ", value.text, ";"),
                       [i, keeps, value = value.value](Item& item) {
                         item.variables[i] = (keeps ? item.variables[i] : 0) ^ value(item);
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
          [sides, taken = taken.value](const Items& items) {
            Items parted[2];
            for (Item* item : items) {
              const bool first =
                  item->flow == Flow::seeking ? sides[0].is_sought_by(*item) : taken(*item);
              parted[!first].push_back(item);
            }
            sides[0].run(parted[0]);
            sides[1].run(parted[1]);
          },
          sequence({sides[0], sides[1]}).labels};
}

// It is declared at the top, so that it has a value after a jump into its loop.
int Generator::new_counter() {
  const int counter = kernel_.loop_counter_count++;
  declare(concat("i", counter), concat("int i", counter, " = 0;"));
  return counter;
}

Statement Generator::loop(Place place) {
  Place test = place;
  test.uniform = one_in(2);
  // The limit is evaluated again on each pass, and is at most five.
  const Expression limit = index_below(6, test);
  const bool tests_last = one_in(place.cases ? 2 : 4);
  const int counter = new_counter();
  place.loops.push_back(counter);
  place.nesting++;
  place.may_break = place.may_continue = true;
  place.converged = place.converged && test.uniform && !one_in(3);
  place.breaks_together = place.continues_together = place.converged;
  const Statement body = block(place, 3);

  const std::string name = concat("i", counter);
  const std::string text = tests_last ? concat(name, " = 0;\ndo ", braced(body.text), " while (++",
                                               name, " < ", limit.text, ");\n")
                                      : concat("for (", name, " = 0; ", name, " < ", limit.text,
                                               "; ", name, "++) ", braced(body.text), "\n");
  return {text,
          [counter, tests_last, limit = limit.value, body = body.run](const Items& items) {
            const auto goes_on = [&](const Item& item) {
              return item.flow == Flow::running &&
                     item.loop_counters[counter] < static_cast<int>(limit(item));
            };
            for (Item* item : items) {
              if (item->flow == Flow::running) item->loop_counters[counter] = 0;
            }
            Items active = those(items, [&](const Item& item) {
              return item.flow == Flow::seeking || tests_last || goes_on(item);
            });
            while (!active.empty()) {
              body(active);
              resume(active, Flow::continued);
              for (Item* item : active) item->loop_counters[counter] += item->flow == Flow::running;
              active = those(active, goes_on);
            }
            resume(items, Flow::broke);
          },
          body.labels};
}

// A conditional break, continue or return. One that would take a work-item past a barrier is taken
// by its whole group or not at all.
Statement Generator::jump(Place place) {
  Flow flow = pick({Flow::broke, Flow::broke, Flow::continued, Flow::returned});
  if (flow == Flow::broke ? !place.may_break : !place.may_continue) flow = Flow::returned;
  const bool together = flow == Flow::returned ? place.barriers_follow
                        : flow == Flow::broke  ? place.breaks_together
                                               : place.continues_together;
  if ((together && !place.converged) || (flow == Flow::returned && one_in(2))) {
    return assignment(place);
  }
  Place test = place;
  test.uniform = together || one_in(5);
  const Expression taken = condition(test);
  if (flow == Flow::returned) {
    // Two conditions, or few work-items would reach the end.
    const Expression also = condition(test, 0);
    return only_if(taken, only_if(also, leave(place)));
  }
  return only_if(taken, for_each_item(flow == Flow::broke ? "break;" : "continue;",
                                      [flow](Item& item) { item.flow = flow; }));
}

}  // namespace trefoil::random
