#include "random/checker.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "random/device.h"
#include "util/concat.h"

namespace trefoil::random {
namespace {

constexpr char device_request[] = "device";

Verdict compare_bytes(const std::vector<uint8_t>& actual, const Bytes& expected) {
  for (size_t i = 0; i < actual.size(); i++) {
    if (expected.states[i] == Bytes::State::known && actual[i] != expected.values[i]) {
      return {Verdict::wrong,
              concat("byte ", i, " of the output is ", +actual[i], ", not ", +expected.values[i])};
    }
  }
  return {Verdict::right};
}

Verdict answer(const std::string& request, const std::string& build_options) {
  // A fault may come and go between builds, and no kernel here is worth keeping.
  setenv("TREFOIL_CACHE", "off", false);
  try {
    static const Device device;
    if (request == device_request) {
      return {Verdict::right, device.topics().to_string() + device.name()};
    }
    Recipe recipe = Recipe::decode(request);
    Trial trial = prepare(recipe);
    trial.kernel.options += " " + build_options;
    return compare_bytes(device.run(trial.kernel), trial.expected);
  } catch (const std::runtime_error& error) {
    return {Verdict::refused, error.what()};
  }
}

// Only the driver's notes tell how many plans a kernel has.
Verdict answer_and_count_plans(const std::string& request, const std::string& build_options) {
  const char* given = std::getenv("TREFOIL_DEBUG");
  static const std::string topics = concat(given ? given : "", ",plan");
  setenv("TREFOIL_DEBUG", topics.c_str(), true);
  const int notes = memfd_create("notes", 0);
  dup2(notes, STDERR_FILENO);
  close(notes);
  Verdict verdict = answer(request, build_options);
  if (verdict.kind != Verdict::right || request == device_request) return verdict;
  unsigned count = 0;
  std::ifstream lines("/proc/self/fd/2");
  for (std::string line; std::getline(lines, line);) {
    count += line.find(concat(" has plan ", count, ",")) != std::string::npos;
  }
  return {Verdict::right, std::to_string(count)};
}

Worker::Serve server(const std::string& build_options, std::optional<unsigned> plan) {
  return [=](const std::string& request) {
    if (plan) setenv("TREFOIL_TUNE", std::to_string(*plan).c_str(), true);
    const Verdict verdict = (plan == 0 ? answer_and_count_plans : answer)(request, build_options);
    return static_cast<char>(verdict.kind) + verdict.detail;
  };
}

Verdict verdict_of(const Worker::Reply& reply) {
  if (reply.end == Worker::End::crashed) return {Verdict::crashed, reply.text};
  if (reply.end == Worker::End::hung) return {Verdict::hung, reply.text};
  return {static_cast<Verdict::Kind>(reply.text.at(0)), reply.text.substr(1)};
}

}  // namespace

Checker::Checker(std::chrono::seconds limit, const std::string& build_options,
                 std::optional<unsigned> plan)
    : worker_(server(build_options, plan), limit) {
  const Verdict verdict = verdict_of(worker_.ask(device_request));
  if (verdict.kind != Verdict::right) throw std::runtime_error("no device: " + verdict.detail);
  device_topics_ = Topics(verdict.detail, 0, topic_count);
  device_name_ = verdict.detail.substr(topic_count);
}

Verdict Checker::check(const Recipe& recipe) {
  Verdict verdict = verdict_of(worker_.ask(recipe.encode()));
  // A kernel that went wrong may have damaged its process, which the next must not be blamed for.
  if (verdict.kind != Verdict::right) worker_.stop();
  return verdict;
}

Recipe Checker::shrink(Recipe recipe, Verdict::Kind kind) {
  Kernel kernel = prepare(recipe).kernel;
  for (int part = 0; part < std::ssize(kernel.part_ends);) {
    Recipe smaller = recipe;
    smaller.omitted.insert(part);
    Kernel candidate = prepare(smaller).kernel;
    if (candidate.source == kernel.source) {
      part = kernel.part_ends[part];
    } else if (check(smaller).kind == kind) {
      recipe = std::move(smaller);
      kernel = std::move(candidate);
      part = kernel.part_ends[part];
    } else {
      part++;
    }
  }
  return recipe;
}

}  // namespace trefoil::random
