#include "random/recipe.h"

#include <sstream>

#include "random/generator.h"

namespace trefoil::random {

std::string Recipe::encode() const {
  std::string text = concat(seed, " ", topics.to_string());
  for (const int part : omitted) text += concat(" ", part);
  return text;
}

Recipe Recipe::decode(const std::string& text) {
  std::istringstream stream(text);
  Recipe recipe;
  stream >> recipe.seed >> recipe.topics;
  for (int part; stream >> part;) recipe.omitted.insert(part);
  return recipe;
}

Topics topics_of(uint64_t seed) {
  std::mt19937_64 engine(~seed);
  Topics topics;
  for (int topic = 0; topic < topic_count; topic++) {
    topics[topic] = static_cast<int>(engine() % 100) < topic_table[topic].percent;
  }
  return topics;
}

Trial prepare(Recipe& recipe) {
  for (;;) {
    Kernel kernel = Generator::generate(recipe.seed, recipe.topics, recipe.omitted);
    Machine machine = kernel.run_on_host();
    if (machine.undefined_parts.empty()) return {std::move(kernel), std::move(machine.output)};
    recipe.omitted.merge(machine.undefined_parts);
  }
}

}  // namespace trefoil::random
