#include "tools/command_line.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>

#include "util/concat.h"

namespace trefoil::tools {

const std::string_view help_text = R"(Usage: trefoil-cc [OPTION]... FILE...
Compile and link OpenCL C and SPIR-V into binaries for clCreateProgramWithBinary.
A FILE is a source, a SPIR-V module, an object or a library; - is standard input.

  -c                   Compile each FILE to an object, and do not link.
  -create-library      Link a library instead of an executable.
  -o FILE              Write to FILE; - is standard output. The default is a.out,
                       or with -c the input's name with .o.
  --emit=FORMAT        Write a binary (the default), spirv or nir.
  -fsyntax-only        Report errors, and write nothing.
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
    } else if (const auto feature = value(argument, "--without")) {
      command_.without.push_back(*feature);
    } else if (const auto format = value(argument, "--emit")) {
      command_.emit = static_cast<Emit>(choose("--emit", *format, {"binary", "spirv", "nir"}));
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

  static size_t choose(std::string_view flag, std::string_view word,
                       const std::array<std::string_view, 3>& choices) {
    const auto* found = std::ranges::find(choices, word);
    if (found != choices.end()) return found - choices.begin();
    throw UsageError(concat("option '", flag, "' takes ", choices[0], ", ", choices[1], " or ",
                            choices[2], ", not '", word, "'"));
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
    if (command_.emit == Emit::nir &&
        (command_.compile_only || command_.link_options.create_library)) {
      throw UsageError(
          "--emit=nir needs an executable, so it cannot go with -c or -create-library");
    }
  }

  std::span<char* const> rest_;
  CommandLine command_;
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
