#include "tools/command_line.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "util/concat.h"

namespace trefoil::tools {

const std::string_view help_text = R"(Usage: trefoil-cc [OPTION]... FILE...
Compile and link OpenCL C and SPIR-V into binaries for clCreateProgramWithBinary.
A FILE is a source, a SPIR-V module, an object or a library; - is standard input.

  -c                   Compile each FILE to an object, and do not link.
  -E                   Only preprocess, and print the result.
  -S                   Write the machine code for this processor, with the source's
                       lines, to the first input's name with .s.
  -create-library      Link a library instead of an executable.
  -o FILE              Write to FILE; - is standard output. The default is a.out,
                       or with -c the input's name with .o.
  --emit=FORMAT        Write a binary (the default), spirv, nir or asm.
  -fsyntax-only        Report errors, and write nothing.
  -g                   Keep what a debugger needs; with -cl-opt-disable, variables too.
  -Rpass=trefoil       Say how each kernel runs on this processor, and what slows it.
  -MD                  Also write a rule for Make or Ninja that lists the headers.
  -MF FILE             Write it to FILE. The default is the output's name with .d.
  -MT TARGET, -MP      Name its target; add an empty rule for each header.
  -I FOLDER            Search FOLDER for headers.
  -D NAME[=VALUE]      Define a macro. -U NAME removes one.
  -L FOLDER, -l NAME   Link libNAME.a from the first FOLDER that has it.
  -cl-std=VERSION      CL1.0, CL1.1, CL1.2 (the default), CL2.0, CL3.0, CL3.1, CLC++ or CLC++2021.
  -cl-*, -w, -W*       Any other option of clBuildProgram.
  --without=FEATURE    Compile for a device that lacks FEATURE, such as cl_khr_fp64.
  --color=WHEN         Colour messages always, never or on a terminal (auto).
  -h, --help           Show this text.
  --version            Show the version.

The exit status is 0 on success and 1 on any error. See trefoil-cc(1).
)";

namespace {

class CommandLineParser {
 public:
  explicit CommandLineParser(std::span<char* const> arguments) : rest_(arguments) {
    command_.colour = isatty(STDERR_FILENO) != 0;
  }

  CommandLine parse() {
    while (!rest_.empty()) parse_argument(next());
    if (command_.help || command_.version) return command_;
    command_.compile_options = parse_options(compile_words_, compiler::Step::compile);
    command_.link_options = parse_options(link_words_, compiler::Step::link);
    // As with a C compiler, it is added to a command that does more.
    if (only_preprocess_) {
      command_.emit = Emit::preprocessed;
      command_.compile_only = false;
    }
    if (command_.emit == Emit::assembly) {
      command_.compile_options.detail = compiler::SourceDetail::listings;
    }
    for (const size_t index : libraries_) find_library(command_.inputs[index]);
    check();
    return command_;
  }

 private:
  std::string next() {
    const char* argument = rest_.front();
    rest_ = rest_.subspan(1);
    return argument;
  }

  // The value of "-oFILE", "-o FILE", "--emit=nir" or "--emit nir", if the argument is that flag.
  std::optional<std::string> value(const std::string& argument, std::string_view flag) {
    if (argument == flag) {
      if (rest_.empty()) throw UsageError(concat("option '", flag, "' needs a value"));
      return next();
    }
    const std::string joined = concat(flag, flag.starts_with("--") ? "=" : "");
    if (!argument.starts_with(joined)) return std::nullopt;
    return argument.substr(joined.size());
  }

  void parse_argument(const std::string& argument) {
    if (argument == "--") {
      while (!rest_.empty()) command_.inputs.push_back(next());
    } else if (argument == "-" || !argument.starts_with('-')) {
      command_.inputs.push_back(argument);
    } else if (!parse_flag(argument) && !parse_value_option(argument)) {
      compile_words_.push_back(argument);
    }
  }

  bool parse_flag(const std::string& argument) {
    if (argument == "-h" || argument == "--help") {
      command_.help = true;
    } else if (argument == "--version") {
      command_.version = true;
    } else if (argument == "-c") {
      command_.compile_only = true;
    } else if (argument == "-fsyntax-only") {
      command_.compile_only = true;
      command_.emit = Emit::nothing;
    } else if (argument == "-E") {
      only_preprocess_ = true;
    } else if (argument == "-S") {
      command_.emit = Emit::assembly;
      command_.names_assembly = true;
    } else if (argument == "-MD" || argument == "-MMD") {
      command_.dependencies.wanted = true;
    } else if (argument == "-MP") {
      command_.dependencies.empty_rules = true;
    } else if (argument == "--color" || argument == "-fcolor-diagnostics") {
      command_.colour = true;
    } else if (argument == "-fno-color-diagnostics") {
      command_.colour = false;
    } else if (argument == "-create-library" || argument == "-enable-link-options") {
      link_words_.push_back(argument);
    } else {
      return false;
    }
    return true;
  }

  bool parse_value_option(const std::string& argument) {
    if (const auto output = value(argument, "-o")) {
      command_.output = *output;
    } else if (const auto folder = value(argument, "-L")) {
      folders_.emplace_back(*folder);
    } else if (const auto library = value(argument, "-l")) {
      libraries_.push_back(command_.inputs.size());
      command_.inputs.push_back(*library);
    } else if (const auto file = value(argument, "-MF")) {
      command_.dependencies.file = *file;
    } else if (const auto target = value(argument, "-MT")) {
      add_target(*target);
    } else if (const auto plain_target = value(argument, "-MQ")) {
      add_target(escaped_for_make(*plain_target));
    } else if (const auto feature = value(argument, "--without")) {
      command_.without.push_back(*feature);
    } else if (const auto format = value(argument, "--emit")) {
      command_.emit =
          static_cast<Emit>(choose("--emit", *format, {"binary", "spirv", "nir", "asm"}));
    } else if (const auto when = value(argument, "--color")) {
      const size_t choice = choose("--color", *when, {"never", "always", "auto"});
      command_.colour = choice == 2 ? isatty(STDERR_FILENO) != 0 : choice == 1;
    } else if (argument == "-D" || argument == "-U" || argument == "-I" || argument == "-isystem" ||
               argument == "-include") {
      // The value must not be taken for an input.
      compile_words_.insert(compile_words_.end(), {argument, *value(argument, argument)});
    } else {
      return false;
    }
    return true;
  }

  void add_target(const std::string& target) {
    std::string& targets = command_.dependencies.targets;
    targets += concat(targets.empty() ? "" : " ", target);
  }

  static size_t choose(std::string_view flag, std::string_view word,
                       std::initializer_list<std::string_view> choices) {
    const auto* found = std::ranges::find(choices, word);
    if (found != choices.end()) return found - choices.begin();
    std::string list;
    for (const std::string_view& choice : choices) {
      list += concat(list.empty() ? "" : &choice + 1 == choices.end() ? " or " : ", ", choice);
    }
    throw UsageError(concat("option '", flag, "' takes ", list, ", not '", word, "'"));
  }

  void find_library(std::string& name) const {
    const std::string file = concat("lib", name, ".a");
    for (const auto& folder : folders_) {
      std::error_code error;
      if (!std::filesystem::exists(folder / file, error)) continue;
      name = folder / file;
      return;
    }
    throw UsageError(concat("cannot find -l", name, ": no -L folder has ", file));
  }

  void check() const {
    if (command_.inputs.empty()) throw UsageError("no input files; try 'trefoil-cc --help'");
    if (command_.compile_only && command_.link_options.create_library) {
      throw UsageError("-create-library links, so it cannot go with -c");
    }
    if (command_.compile_only && !command_.output.empty() && command_.inputs.size() > 1) {
      throw UsageError("-o cannot go with -c and several inputs, since each has its own output");
    }
    if ((command_.emit == Emit::nir || command_.emit == Emit::assembly) &&
        (command_.compile_only || command_.link_options.create_library)) {
      throw UsageError(concat(command_.emit == Emit::nir ? "--emit=nir"
                              : command_.names_assembly  ? "-S"
                                                         : "--emit=asm",
                              " needs an executable, so it cannot go with -c or -create-library"));
    }
    const DependencyOptions& rule = command_.dependencies;
    if (!rule.wanted && (rule.empty_rules || !rule.file.empty() || !rule.targets.empty())) {
      throw UsageError("-MF, -MT, -MQ and -MP need -MD");
    }
    if (command_.compile_only && !rule.file.empty() && command_.inputs.size() > 1) {
      throw UsageError("-MF cannot go with -c and several inputs, since each has its own rule");
    }
  }

  std::span<char* const> rest_;
  CommandLine command_;
  bool only_preprocess_ = false;
  std::vector<std::string> compile_words_;
  std::vector<std::string> link_words_;
  std::vector<std::filesystem::path> folders_;
  std::vector<size_t> libraries_;  // Indices into the inputs.
};

}  // namespace

CommandLine parse_command_line(std::span<char* const> arguments) {
  return CommandLineParser(arguments).parse();
}

}  // namespace trefoil::tools
