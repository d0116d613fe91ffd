#include "program/compiler.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "program/bounds.h"
#include "program/device_check.h"
#include "program/preprocess.h"
#include "program/process_pool.h"
#include "program/spawn.h"
#include "spirv/instruction.h"
#include "util/build_identity.h"
#include "util/cache.h"
#include "util/settings.h"

namespace trefoil::compiler {
namespace {

bool is_current(const Dependency& dependency) {
  std::string contents;
  return observe(dependency.path, contents) == dependency;
}

// The files that a source includes are known only after it is compiled. So they are not in the
// key: the entry lists them, and is used if they are still the same.
Response answer(const Request& request) {
  const std::string helper = build_id_of(*helper_path());
  const std::string encoded = encode_request(request);
  const Digest key = digest_of({"request", helper, encoded});
  const Cache& cache = Cache::instance();
  if (const auto entry = cache.get(key)) {
    Response response = decode_response(*entry);
    if (std::ranges::all_of(response.dependencies, is_current)) return response;
  }
  Response response = ProcessPool::instance().run(encoded);
  // A process that started before an upgrade is not the one in the key.
  const bool is_from_helper = !helper.empty() && response.build_id == helper;
  if (response.succeeded && response.cacheable && is_from_helper)
    cache.put(key, encode_response(response));
  return response;
}

// The same input has the same name in every run, and two inputs of one link differ in it.
std::string made_up_name(std::string_view bytes, std::string_view suffix) {
  const Digest digest = digest_of({bytes});
  std::array<char, 8> digits{};
  std::snprintf(digits.data(), digits.size(), "%02x%02x%02x", digest[0], digest[1], digest[2]);
  return concat("program-", digits.data(), suffix);
}

// What reports, remarks and profiles need of an application that does not say -g.
SourceDetail detail_for(const Settings& chosen) {
  if (chosen.debug.jit || chosen.debug.assembly) return SourceDetail::listings;
  return chosen.debug.perf || chosen.checks.any() ? SourceDetail::positions : SourceDetail::none;
}

Request request_for(Task task, const Input& input, const Options& options,
                    const FeatureSet& features) {
  Request request{.task = task, .options = options, .features = features};
  request.options.detail = std::max(options.detail, detail_for(settings()));
  request.options.keeps_unwritten_variables = settings().checks.uninitialised;
  std::string& name = request.source.name;
  if (const auto* source = std::get_if<Source>(&input)) {
    check_size("the source", source->text.size(), bounds::source_size);
    request.source = *source;
    if (name.empty()) {
      name = concat(embedded_folder, made_up_name(source->text, ".cl"));
    }
  } else {
    const Il& il = std::get<Il>(input);
    request.il = il.words;
    for (const auto& [id, value] : il.constant_values) request.constants.push_back({id, value});
    name = il.name.empty() ? made_up_name(bytes_of(il.words), ".spv") : il.name;
  }
  return request;
}

// Runs a step that gives a module or null, and turns every failure into a log.
template <typename Function>
Result logged(const Options& options, Function step) {
  Log log(!options.no_warnings);
  for (const std::string& warning : options.warnings) log.warning({}, warning);
  ModulePointer module;
  try {
    module = step(log);
  } catch (const BadInput& error) {
    log.error({}, error.what());
  }
  return {log.failed() ? nullptr : module, log.text()};
}

ModulePointer produce(const Request& request, Log& log) {
  Response response = answer(request);
  log.append(response.log);
  if (!response.succeeded) return nullptr;
  return for_device(std::move(response.module), request.features, log);
}

}  // namespace

bool is_available() { return settings().compiler && helper_path(); }

void prepare() {
  if (is_available()) ProcessPool::instance().start_one();
}

Il read_il(std::string_view bytes) {
  check_size("the SPIR-V module", bytes.size(), bounds::module_size);
  Request request{.task = Task::validate};
  std::vector<uint32_t>& words = request.il;
  words.resize(bytes.size() / sizeof(uint32_t));
  bytes.copy(reinterpret_cast<char*>(words.data()), bytes_of(words).size());
  if (!words.empty() && words[0] == __builtin_bswap32(SpvMagicNumber)) {
    for (uint32_t& word : words) word = __builtin_bswap32(word);
  }
  if (words.empty() || words[0] != SpvMagicNumber) throw BadInput("this is not a SPIR-V module");
  if (bytes.size() % sizeof(uint32_t) != 0) throw BadInput("the SPIR-V module ends inside a word");

  const Response response = answer(request);
  if (!response.succeeded) {
    std::string_view reason = response.log;
    if (reason.starts_with("error: ")) reason.remove_prefix(reason.find(' ') + 1);
    throw BadInput(std::string(reason.substr(0, reason.find_last_not_of('\n') + 1)));
  }
  Il il{.words = std::move(words)};
  for (const auto& [id, size] : response.constant_sizes) il.constant_sizes[id] = size;
  return il;
}

Preprocessed preprocess(const Source& source, Options options, const FeatureSet& features) {
  options.only_preprocess = true;
  Preprocessed result;
  const auto step = [&](Log& log) {
    Response response = answer(request_for(Task::compile, source, options, features));
    log.append(response.log);
    if (response.succeeded) result.text = std::move(response.preprocessed);
    for (const Dependency& found : response.dependencies) {
      if (found.state == Dependency::State::file) result.headers.push_back(found.path);
    }
    return nullptr;
  };
  result.log = logged(options, step).log;
  return result;
}

Result compile(const Input& input, const Options& options, const FeatureSet& features) {
  return logged(options, [&](Log& log) {
    return produce(request_for(Task::compile, input, options, features), log);
  });
}

Result build(const Input& input, const Options& options, const FeatureSet& features) {
  return logged(options, [&](Log& log) {
    return produce(request_for(Task::build, input, options, features), log);
  });
}

Result link(std::span<const ModulePointer> inputs, const Options& options,
            const FeatureSet& features) {
  return logged(options, [&](Log& log) {
    Request request{.task = Task::link, .options = options, .features = features};
    for (const ModulePointer& input : inputs) request.link_inputs.push_back(*input);
    return produce(request, log);
  });
}

Result adopt(const ModulePointer& executable, const FeatureSet& features) {
  return logged({}, [&](Log& log) { return for_device(*executable, features, log); });
}

}  // namespace trefoil::compiler
