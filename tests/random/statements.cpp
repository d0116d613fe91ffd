// Assignments and structured control flow.

#include <algorithm>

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
  // Every turn starts with it, and so does the way out, which is all that some work-items take.
  const bool updates = has(exits) && !tests_last && !place.isolated && !one_in(3);
  const Statement update =
      updates ? numbered(Statement{}, [&] { return update_stream(place); }) : Statement{};
  const int counter = new_counter();
  place.loops.push_back(counter);
  place.nesting++;
  place.may_break = place.may_continue = true;
  place.converged = place.converged && test.uniform && !one_in(3);
  place.breaks_together = place.continues_together = place.converged;
  std::vector<Statement> turn = {update, block(place, 3)};
  if (has(exits) && one_in(2)) turn.push_back(numbered(Statement{}, [&] { return jump(place); }));
  const Statement body = sequence(turn);

  const std::string name = concat("i", counter);
  const std::string way_out =
      concat("if (", name, " >= ", limit.text, ") ", braced(update.text + "break;\n"), "\n");
  const std::string text =
      tests_last ? concat(name, " = 0;\ndo ", braced(body.text), " while (++", name, " < ",
                          limit.text, ");\n")
      : updates  ? concat("for (", name, " = 0;; ", name, "++) ", braced(way_out + body.text), "\n")
                 : concat("for (", name, " = 0; ", name, " < ", limit.text, "; ", name, "++) ",
                          braced(body.text), "\n");
  return {
      text,
      [counter, tests_last, limit = limit.value, body = body.run,
       update = update.run](const Items& items) {
        const auto past_test = [&](const Items& tested) {
          Items parted[2];
          for (Item* item : tested) {
            if (item->flow != Flow::running) continue;
            parted[item->loop_counters[counter] < static_cast<int>(limit(*item))].push_back(item);
          }
          update(parted[0]);
          return parted[1];
        };
        for (Item* item : items) {
          if (item->flow == Flow::running) item->loop_counters[counter] = 0;
        }
        const Items entering = tests_last ? items : past_test(items);
        Items active = those(items, [&](const Item& item) {
          return item.flow == Flow::seeking || std::ranges::count(entering, &item) != 0;
        });
        while (!active.empty()) {
          body(active);
          resume(active, Flow::continued);
          for (Item* item : active) item->loop_counters[counter] += item->flow == Flow::running;
          active = past_test(active);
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
  const Statement going = for_each_item(flow == Flow::broke ? "break;" : "continue;",
                                        [flow](Item& item) { item.flow = flow; });
  if (!has(exits) || one_in(3)) return only_if(taken, going);
  place.converged &= test.uniform;
  const Statement last =
      numbered(Statement{}, [&] { return one_in(2) ? store(place) : assignment(place); });
  return only_if(taken, sequence({last, going}));
}

}  // namespace trefoil::random
