// trefoil-cc, the offline compiler.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "lower/lower.h"
#include "program/compiler.h"
#include "runtime/objects/capabilities.h"
#include "tools/command_line.h"
#include "tools/files.h"
#include "util/concat.h"

namespace trefoil::tools {
namespace {

namespace fs = std::filesystem;
using compiler::ModuleKind;
using compiler::ModulePointer;

// As Clang colours them: the whole message bold, and its severity in a colour.
std::string coloured(std::string_view line) {
  if (line.find('^') != std::string_view::npos &&
      line.find_first_not_of(" ~^") == std::string_view::npos) {
    return concat("\033[1;32m", line, "\033[0m");
  }
  const std::pair<std::string_view, const char*> severities[] = {
      {"fatal error: ", "31"}, {"error: ", "31"}, {"warning: ", "35"}, {"note: ", "36"}};
  for (const auto& [severity, colour] : severities) {
    const size_t at = line.find(severity);
    if (at == std::string_view::npos || (at != 0 && !line.substr(0, at).ends_with(": "))) continue;
    return concat("\033[1m", line.substr(0, at), "\033[", colour, "m", severity, "\033[39m",
                  line.substr(at + severity.size()), "\033[0m");
  }
  return std::string(line);
}

void show(std::string_view log, bool colour) {
  while (!log.empty()) {
    const std::string_view line = log.substr(0, log.find('\n'));
    std::fprintf(stderr, "%s\n", (colour ? coloured(line) : std::string(line)).c_str());
    log.remove_prefix(std::min(log.size(), line.size() + 1));
  }
}

// No device has what builds on a feature that it lacks, and Clang refuses some such sets.
void remove_dependents(compiler::FeatureSet& features, std::string_view feature,
                       std::string_view stem) {
  if (features.has(feature)) return;
  std::erase_if(features.names,
                [&](const std::string& name) { return name.find(stem) != name.npos; });
}

// The features of the most capable device, with no limits. A device checks a binary against its
// own when it builds it.
compiler::FeatureSet target_features(const std::vector<std::string>& without) {
  compiler::FeatureSet features = compiler_features_of({.cpu = true,
                                                        .subgroup_sizes = UINT32_MAX,
                                                        .max_subgroups = UINT32_MAX,
                                                        .fp16 = true,
                                                        .fp64 = true,
                                                        .exact_divide_and_sqrt = true,
                                                        .int64_atomics = true,
                                                        .kernel_clock = true,
                                                        .lowers_all_operations = true,
                                                        .images = true,
                                                        .read_write_images = true,
                                                        .raw_image_access = true,
                                                        .image_pitch_alignment = 1});
  features.local_memory_size = features.max_parameter_size = UINT64_MAX;
  const auto all = features.names;
  for (const std::string& name : without) {
    if (!all.contains(name))
      throw UsageError(concat("--without: there is no feature '", name, "'"));
    // Some features have two names, such as cl_khr_fp64 and __opencl_c_fp64.
    for (const std::string_view prefix : {"cl_khr_", "__opencl_c_"}) {
      if (!name.starts_with(prefix)) continue;
      features.names.erase("cl_khr_" + name.substr(prefix.size()));
      features.names.erase("__opencl_c_" + name.substr(prefix.size()));
    }
    features.names.erase(name);
  }
  remove_dependents(features, "__opencl_c_images", "image");
  remove_dependents(features, "cl_khr_subgroups", "subgroup");
  remove_dependents(features, "cl_khr_fp16", "fp16");
  remove_dependents(features, "cl_khr_fp64", "fp64");
  remove_dependents(features, "cl_ext_float_atomics", "__opencl_c_ext_fp");
  remove_dependents(features, "cl_khr_kernel_clock", "kernel_clock");
  remove_dependents(features, "cl_khr_integer_dot_product", "integer_dot_product");
  return features;
}

bool is_spirv(std::string_view bytes) {
  return bytes.starts_with("\x03\x02\x23\x07") || bytes.starts_with("\x07\x23\x02\x03");
}

class Invocation {
 public:
  explicit Invocation(const CommandLine& command)
      : command_(command), features_(target_features(command.without)) {}

  bool run() {
    check_outputs();
    // Like a C compiler, it goes on to report the errors of every input.
    std::vector<ModulePointer> modules;
    for (const std::string& input : command_.inputs) {
      modules.push_back(load(input));
      if (command_.compile_only && modules.back()) emit(modules.back(), output_for(input));
    }
    if (std::ranges::find(modules, nullptr) != modules.end()) return false;
    if (command_.compile_only) return true;
    const ModulePointer linked =
        modules.front()->kind == ModuleKind::executable
            ? modules.front()
            : shown(compiler::link(modules, command_.link_options, features_));
    if (linked) emit(linked, output_for({}));
    return linked != nullptr;
  }

 private:
  std::string output_for(const std::string& input) const {
    if (!command_.output.empty()) return command_.output;
    if (command_.emit == Emit::nir) return "-";
    const bool spirv = command_.emit == Emit::spirv;
    if (!command_.compile_only) return spirv ? "a.spv" : "a.out";
    return fs::path(input == "-" ? "a" : input).filename().replace_extension(spirv ? ".spv" : ".o");
  }

  void check_outputs() const {
    if (command_.emit == Emit::nothing) return;
    std::map<std::string, std::string> sources;
    for (const std::string& input : command_.inputs) {
      const std::string output = output_for(input);
      if (command_.compile_only && !sources.emplace(output, input).second) {
        throw UsageError(concat("'", sources[output], "' and '", input,
                                "' would both be compiled to '", output, "'"));
      }
      std::error_code ignored;
      if (fs::equivalent(input, output, ignored)) {
        throw UsageError(concat("the output would overwrite the input '", input, "'"));
      }
    }
  }

  ModulePointer shown(const compiler::Result& result) const {
    show(result.log, command_.colour);
    return result.module;
  }

  ModulePointer load(const std::string& input) const {
    const std::string name = input == "-" ? "<stdin>" : input;
    std::string bytes = read_file(input);
    try {
      if (bytes.starts_with(compiler::binary_magic)) return load_compiled(bytes);
      if (!is_spirv(bytes))
        return compile(compiler::Source{.text = std::move(bytes), .name = name});
      compiler::Il il = compiler::read_il(bytes);
      il.name = name;
      return compile(il);
    } catch (const BadInput& error) {
      return shown({.log = concat(name, ": error: ", error.what())});
    }
  }

  ModulePointer compile(const compiler::Input& input) const {
    compiler::Options options = command_.compile_options;
    const auto* source = std::get_if<compiler::Source>(&input);
    if (source && source->name.ends_with(".clcpp") && !options.language.starts_with("CLC++")) {
      options.language = "CLC++";
    }
    return shown(compiler::compile(input, options, features_));
  }

  // An executable is taken only alone, to be written in another format.
  ModulePointer load_compiled(std::string_view bytes) const {
    ModulePointer module = compiler::load_binary(bytes);
    if (command_.compile_only) throw BadInput("this is already compiled");
    if (module->kind == ModuleKind::executable &&
        (command_.inputs.size() > 1 || command_.link_options.create_library)) {
      throw BadInput("an executable cannot be linked; compile its source with -c");
    }
    return module;
  }

  void emit(const ModulePointer& module, const std::string& output) const {
    switch (command_.emit) {
      case Emit::binary: write_file(output, compiler::save_binary(*module)); break;
      case Emit::spirv: write_file(output, bytes_of(module->spirv)); break;
      case Emit::nir: write_file(output, lower::print_nir(module)); break;
      case Emit::nothing: break;
    }
  }

  const CommandLine& command_;
  compiler::FeatureSet features_;
};

bool run(const CommandLine& command) {
  if (command.help || command.version) {
    write_file("-", command.help ? help_text : "trefoil-cc " TREFOIL_VERSION "\n");
    return true;
  }
  if (!compiler::is_available()) {
    throw UsageError("trefoil-compiler is not installed, or TREFOIL_COMPILER is off");
  }
  return Invocation(command).run();
}

}  // namespace
}  // namespace trefoil::tools

int main(int count, char** arguments) {
  using namespace trefoil;
  tools::CommandLine command;
  try {
    command = tools::parse_command_line(std::span(arguments, count).subspan(1));
    return tools::run(command) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    tools::show(concat("trefoil-cc: error: ", error.what()), command.colour);
    return EXIT_FAILURE;
  }
}
