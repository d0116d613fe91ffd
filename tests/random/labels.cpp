// Control flow by labels, which may stand within loops and branches: gotos, and switches.

#include "random/generator.h"

namespace trefoil::random {
namespace {

Statement landing(const std::string& text, int label) {
  return {text + "\n", [](const Items& items) { resume(items, Flow::seeking); }, {label}};
}

Statement plain_goto(int label) {
  return for_each_item(concat("goto L", label, ";"), [label](Item& item) { item.seek(label); });
}

Statement if_fuel(int fuel, bool is_left, int label) {
  return for_each_item(concat("if (--i", fuel, is_left ? " >= 0" : " < 0", ") goto L", label, ";"),
                       [=](Item& item) {
                         if ((--item.loop_counters[fuel] >= 0) == is_left) item.seek(label);
                       });
}

}  // namespace

Generator::Labels Generator::new_labels(int count) {
  label_count_ += count;
  return {label_count_ - count, count};
}

bool Generator::in_region(const Place& place) {
  return place.region && (place.converged || !place.region->uniform);
}

// It leaves a trace in the digest, so that the output tells which way a work-item went.
Statement Generator::label(Region& region) {
  const int number = region.labels.first + region.labels.placed++;
  return numbered(Statement{}, [&] {
    return sequence(
        {landing(concat("L", number, ":;"), number),
         region.pays_at_labels ? if_fuel(region.fuel, false, region.exit_label) : Statement{},
         numbered(Statement{}, [&] { return mix_into_digest(literal(int_type, number + 1)); })});
  });
}

Statement Generator::go_to(Place place) {
  const Region& region = *place.region;
  place.uniform = region.uniform || one_in(6);
  const auto any_goto = [&] {
    const int label =
        one_in(10) ? region.exit_label : region.labels.first + below(region.labels.count);
    return region.pays_at_labels ? plain_goto(label) : if_fuel(region.fuel, true, label);
  };
  const int kind = below(8);
  if (kind == 0) return any_goto();
  if (kind == 1) {
    const Expression chosen = index_below(4, place);
    const Statement ways[] = {any_goto(), any_goto(), any_goto()};
    std::string text;
    for (int i = 0; i < 3; i++) text += concat("case ", i, ": ", ways[i].text, "break;\n");
    return {concat("switch (", chosen.text, ") ", braced(text), "\n"),
            [ways, chosen = chosen.value](const Items& items) {
              for (Item* item : items) {
                if (const Value way = chosen(*item); way < 3) ways[way].run({item});
              }
            }};
  }
  const Expression taken = condition(place, 0);
  const Statement first = only_if(taken, any_goto());
  return kind == 2 ? sequence({first, any_goto()}) : first;
}

Statement Generator::goto_region(Place place) {
  Region region{new_labels(pick({2, 2, 3, 3, 4, 5, 7})), new_labels(1).first, new_counter(),
                one_in(2), place.converged && one_in(has(barriers) ? 2 : 5)};
  const int fuel = 3 + below(12);
  place.region = &region;
  place.cases = nullptr;
  place.converged = region.uniform;
  place.loops.push_back(region.fuel);
  const auto numbered_goto = [&] { return numbered(Statement{}, [&] { return go_to(place); }); };
  // A jump at the start gives the loops that follow more than one entry.
  std::vector<Statement> parts = {numbered_goto()};
  while (region.labels.placed < region.labels.count) {
    parts.push_back(label(region));
    if (budget_ > 0 && !one_in(3)) parts.push_back(block(place, 2));
    if (!one_in(5)) parts.push_back(numbered_goto());
  }
  // The end has the exit, and any label that a goto names and whose statement is omitted.
  const Statement so_far = sequence(parts);
  for (int number = region.labels.first; number <= region.exit_label; number++) {
    const bool is_named = so_far.text.find(plain_goto(number).text) != std::string::npos;
    if (is_named && !so_far.labels.contains(number)) {
      parts.push_back(landing(concat("L", number, ":;"), number));
    }
  }
  const Statement body = sequence(parts);
  return {concat("i", region.fuel, " = ", fuel, ";\n", body.text),
          [body, fuel, counter = region.fuel](const Items& items) {
            for (Item* item : items) item->loop_counters[counter] = fuel;
            for (Items active = items; !active.empty();) {
              body.run(active);
              active = those(active, [&](const Item& item) { return body.is_sought_by(item); });
            }
          }};
}

// The last one is the default.
Statement Generator::case_label(Labels& cases) {
  const int value = cases.placed++;
  return landing(cases.placed == cases.count ? "default:;" : concat("case ", value, ":;"),
                 cases.first + value);
}

Statement Generator::selection(Place place) {
  const bool is_duffs = has(gotos) && !one_in(3);
  Labels cases = new_labels(is_duffs ? pick({2, 3, 4, 4, 6}) : 3);
  const Expression chosen = index_below(cases.count + 2, place);
  place.nesting++;
  place.converged = place.breaks_together = false;
  place.may_break = true;
  place.cases = is_duffs ? &cases : nullptr;
  std::vector<Statement> parts;
  if (is_duffs) parts = {case_label(cases), numbered(Statement{}, [&] { return loop(place); })};
  while (!is_duffs && cases.placed < cases.count) {
    parts.push_back(case_label(cases));
    parts.push_back(block(place, 1));
    if (!one_in(3)) {
      parts.push_back(for_each_item("break;", [](Item& item) { item.flow = Flow::broke; }));
    }
  }
  const Statement body = sequence(parts);
  return {concat("switch (", chosen.text, ") ", braced(body.text), "\n"),
          [body, cases, chosen = chosen.value](const Items& items) {
            const int otherwise = cases.first + cases.count - 1;
            for (Item* item : items) {
              if (item->flow != Flow::running) continue;
              const int label = std::min<int>(cases.first + chosen(*item), otherwise);
              if (body.labels.contains(label)) {
                item->seek(label);
              } else if (body.labels.contains(otherwise)) {
                item->seek(otherwise);
              } else {
                item->flow = Flow::broke;
              }
            }
            body.run(items);
            resume(items, Flow::broke);
          },
          body.labels};
}

}  // namespace trefoil::random
