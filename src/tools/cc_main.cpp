// trefoil-cc, the offline compiler.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "device/cpu_screen.h"
#include "lower/lower.h"
#include "program/preprocess.h"
#include "runtime/objects/capabilities.h"
#include "runtime/program/inspect.h"
#include "tools/command_line.h"
#include "tools/files.h"
#include "util/concat.h"
#include "util/version.h"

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
  const std::pair<std::string_view, const char*> severities[] = {{"fatal error: ", "31"},
                                                                 {"error: ", "31"},
                                                                 {"warning: ", "35"},
                                                                 {"note: ", "36"},
                                                                 {"remark: ", "34"}};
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
  remove_dependents(features, "__opencl_c_generic_address_space", "c_pipes");
  remove_dependents(features, "__opencl_c_generic_address_space", "device_enqueue");
  remove_dependents(features, "__opencl_c_program_scope_global_variables", "device_enqueue");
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
    if (command_.emit == Emit::preprocessed) return preprocess_all();
    // Like a C compiler, it goes on to report the errors of every input.
    std::vector<ModulePointer> modules;
    for (const std::string& input : command_.inputs) {
      if (command_.compile_only) read_ = {};
      modules.push_back(load(input));
      if (command_.compile_only && modules.back()) emit(modules.back(), input);
    }
    if (std::ranges::find(modules, nullptr) != modules.end()) return false;
    if (command_.compile_only) return true;
    const ModulePointer linked =
        modules.front()->kind == ModuleKind::executable
            ? modules.front()
            : shown(compiler::link(modules, command_.link_options, features_));
    if (linked) emit(linked, command_.inputs.front());
    return linked != nullptr;
  }

 private:
  static std::string named_after(const std::string& input, const char* suffix) {
    return fs::path(input == "-" ? "a" : input).filename().replace_extension(suffix);
  }

  // Of one input with -c. Else `input` is the first.
  std::string output_for(const std::string& input) const {
    if (!command_.output.empty()) return command_.output;
    switch (command_.emit) {
      case Emit::assembly: return command_.names_assembly ? named_after(input, ".s") : "-";
      case Emit::nir:
      case Emit::preprocessed: return "-";
      case Emit::spirv: return command_.compile_only ? named_after(input, ".spv") : "a.spv";
      default: return command_.compile_only ? named_after(input, ".o") : "a.out";
    }
  }

  // What is printed has no name, and stands for the object.
  std::string target_for(const std::string& input) const {
    const std::string output = output_for(input);
    return output == "-" ? named_after(input, ".o") : output;
  }

  std::string rule_file_for(const std::string& input) const {
    if (!command_.dependencies.file.empty()) return command_.dependencies.file;
    return fs::path(target_for(input)).replace_extension(".d");
  }

  void check_outputs() const {
    std::map<fs::path, std::string> sources;
    const auto claim = [&](const std::string& output, const std::string& source) {
      if (output == "-") return;
      const auto [first, is_new] = sources.emplace(fs::path(output).lexically_normal(), source);
      if (!is_new) {
        throw UsageError(
            first->second == source && command_.dependencies.wanted
                ? concat("the output and its rule would both be written to '", output, "'")
                : concat("'", first->second, "' and '", source, "' would both be compiled to '",
                         output, "'"));
      }
      for (const std::string& input : command_.inputs) {
        std::error_code ignored;
        if (!fs::equivalent(input, output, ignored)) continue;
        throw UsageError(concat("the output would overwrite the input '", input, "'"));
      }
    };
    for (const std::string& input : command_.inputs) {
      if (command_.emit != Emit::nothing) claim(output_for(input), input);
      if (command_.dependencies.wanted) claim(rule_file_for(input), input);
      if (!command_.compile_only) break;
    }
  }

  compiler::Options options_for(const std::string& name) const {
    compiler::Options options = command_.compile_options;
    if (name.ends_with(".clcpp") && !options.language.starts_with("CLC++")) {
      options.language = "CLC++";
    }
    return options;
  }

  compiler::Preprocessed preprocess(const compiler::Source& source) {
    compiler::Preprocessed result =
        compiler::preprocess(source, options_for(source.name), features_);
    for (const std::string& header : result.headers) {
      read_.headers.push_back(header.starts_with("./") ? header.substr(2) : header);
    }
    return result;
  }

  bool preprocess_all() {
    std::string text;
    bool succeeded = true;
    for (const std::string& input : command_.inputs) {
      std::string bytes = read(input);
      if (bytes.starts_with(compiler::binary_magic) || is_spirv(bytes)) {
        throw UsageError(concat("-E takes only sources, and '", input, "' is already compiled"));
      }
      const compiler::Preprocessed result =
          preprocess({.text = std::move(bytes), .name = name_of(input)});
      show(result.log, command_.colour);
      succeeded &= result.text.has_value();
      text += result.text.value_or("");
    }
    if (succeeded) write(text, command_.inputs.front());
    return succeeded;
  }

  static std::string name_of(const std::string& input) { return input == "-" ? "<stdin>" : input; }

  std::string read(const std::string& input) {
    read_.inputs.push_back(input);
    return read_file(input);
  }

  ModulePointer shown(const compiler::Result& result) const {
    show(result.log, command_.colour);
    return result.module;
  }

  ModulePointer load(const std::string& input) {
    const std::string name = name_of(input);
    std::string bytes = read(input);
    try {
      if (bytes.starts_with(compiler::binary_magic)) return load_compiled(bytes);
      if (!is_spirv(bytes)) {
        const compiler::Source source{.text = std::move(bytes), .name = name};
        if (command_.dependencies.wanted) preprocess(source);
        return shown(compiler::compile(source, options_for(name), features_));
      }
      compiler::Il il = compiler::read_il(bytes);
      il.name = name;
      return shown(compiler::compile(il, command_.compile_options, features_));
    } catch (const BadInput& error) {
      return shown({.log = concat(name, ": error: ", error.what())});
    }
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

  // Only an executable has code, so an object or a library is linked for this on its own.
  void show_remarks(ModulePointer module, const std::string& input) const {
    if (module->kind != ModuleKind::executable) {
      module = compiler::link({&module, 1}, {}, features_).module;
    }
    show(module ? inspect(module, Inspection::remarks)
                : concat(name_of(input),
                         ": remark: this needs other code, so its remarks come with the link"),
         command_.colour);
  }

  static std::string inspect(const ModulePointer& executable, Inspection wanted) {
    return inspect_kernels(*device::open_cpu_screen(), executable, wanted);
  }

  void emit(const ModulePointer& module, const std::string& input) const {
    if (command_.compile_options.remarks) show_remarks(module, input);
    switch (command_.emit) {
      case Emit::binary: return write(compiler::save_binary(*module), input);
      case Emit::spirv: return write(bytes_of(module->spirv), input);
      case Emit::nir: return write(lower::print_nir(module), input);
      case Emit::assembly: return write(inspect(module, Inspection::assembly), input);
      default: return write({}, input);
    }
  }

  // The rule comes first, or a failure to write it would leave an output that seems up to date.
  void write(std::string_view bytes, const std::string& input) const {
    for (const std::string& header : read_.headers) {
      std::error_code ignored;
      if (fs::equivalent(header, output_for(input), ignored) ||
          (command_.dependencies.wanted && fs::equivalent(header, rule_file_for(input), ignored))) {
        throw UsageError(concat("the output would overwrite the header '", header, "'"));
      }
    }
    if (command_.dependencies.wanted) {
      write_file(rule_file_for(input), rule_for(target_for(input), read_, command_.dependencies));
    }
    if (command_.emit != Emit::nothing) write_file(output_for(input), bytes);
  }

  const CommandLine& command_;
  compiler::FeatureSet features_;
  Prerequisites read_;  // For the next output.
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
