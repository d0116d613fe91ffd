#include "program/options.h"

#include <algorithm>
#include <array>

#include "util/concat.h"

namespace trefoil::compiler {
namespace {

bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

struct CodeFlag {
  std::string_view name;
  bool CodeOptions::*member;
  bool valid_when_linking;
};

constexpr auto code_flags = std::to_array<CodeFlag>({
    {"-cl-denorms-are-zero", &CodeOptions::denorms_are_zero, true},
    {"-cl-no-signed-zeros", &CodeOptions::no_signed_zeros, true},
    // The spelling of the OpenCL 1.2 specification's list of link options.
    {"-cl-no-signed-zeroes", &CodeOptions::no_signed_zeros, true},
    {"-cl-unsafe-math-optimizations", &CodeOptions::unsafe_math, true},
    {"-cl-finite-math-only", &CodeOptions::finite_math, true},
    {"-cl-fast-relaxed-math", &CodeOptions::fast_relaxed_math, true},
    {"-cl-mad-enable", &CodeOptions::mad_enable, false},
    {"-cl-fp32-correctly-rounded-divide-sqrt", &CodeOptions::correctly_rounded_divide_sqrt, false},
    {"-cl-opt-disable", &CodeOptions::optimisation_disabled, false},
});

// Applications pass these to other drivers. None changes what a correct program computes.
constexpr auto ignored_flags = std::to_array<std::string_view>(
    {"-cl-strict-aliasing", "-fstrict-aliasing", "-fno-strict-aliasing", "-O", "-O0", "-O1", "-O2",
     "-O3", "-O4", "-O5", "-Os", "-Oz", "-Og"});

constexpr auto debug_flags = std::to_array<std::string_view>({"-g", "-g0", "-g1", "-g2", "-g3"});

constexpr auto flags_with_values =
    std::to_array<std::string_view>({"-D", "-U", "-I", "-isystem", "-include"});

class OptionParser {
 public:
  OptionParser(std::span<const std::string> words, Step step) : rest_(words), step_(step) {}

  Options parse() {
    while (!rest_.empty()) parse_option(next());
    if (options_.enable_link_options && !options_.create_library) {
      throw BadOption("option '-enable-link-options' needs '-create-library'");
    }
    CodeOptions& code = options_.code;
    if (code.fast_relaxed_math) code.unsafe_math = code.finite_math = true;
    if (code.unsafe_math) code.no_signed_zeros = code.mad_enable = true;
    if (options_.remarks) options_.detail = SourceDetail::positions;
    if (code.debug_info) options_.detail = SourceDetail::listings;
    return options_;
  }

 private:
  const std::string& next() {
    const std::string& word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  void parse_option(const std::string& word) {
    if (word.empty() || word == "-cl-no-subgroup-ifp") return;
    const auto* flag = std::ranges::find(code_flags, word, &CodeFlag::name);
    if (word == "-create-library" || word == "-enable-link-options") {
      if (step_ != Step::link) throw BadOption(concat("option '", word, "' is only for linking"));
      (word == "-create-library" ? options_.create_library : options_.enable_link_options) = true;
      return;
    }
    if (word.starts_with("-cl-nv-") || word.starts_with("-cl-intel-")) {
      // As in `-cl-nv-maxrregcount 32`.
      if (!rest_.empty() && !rest_.front().starts_with('-') && word.find('=') == word.npos) next();
      ignore(word, "it is for another vendor's driver");
      return;
    }
    if (word == "-Rpass=trefoil") {
      options_.remarks = true;
      return;
    }
    if (word == "-w") options_.no_warnings = true;
    const bool is_code_flag = flag != code_flags.end();
    // Applications give a link the options that they compiled with.
    const bool applies = step_ != Step::link || (is_code_flag && flag->valid_when_linking);
    Options unused;
    Options& options = applies ? options_ : unused;
    if (is_code_flag) {
      options.code.*flag->member = true;
    } else if (!parse_compile_option(word, options)) {
      throw BadOption(concat("unknown option '", word, "'"));
    }
    if (!applies) ignore(word, "it is only for compiling");
  }

  void ignore(std::string_view word, std::string_view reason) {
    options_.warnings.push_back(concat("option '", word, "' is ignored: ", reason));
  }

  bool parse_compile_option(const std::string& word, Options& options) {
    for (const std::string_view flag : flags_with_values) {
      if (word.starts_with(flag)) {
        parse_value(flag, word.substr(flag.size()), options);
        return true;
      }
    }
    if (word.starts_with("-cl-std=")) {
      options.language = word.substr(word.find('=') + 1);
      // Clang takes both spellings.
      if (options.language.starts_with("clc++")) options.language.replace(0, 3, "CLC");
      if (options.language.starts_with("cl")) options.language.replace(0, 2, "CL");
    } else if (std::ranges::count(debug_flags, word) != 0) {
      options.code.debug_info = word != "-g0";
    } else if (word == "-cl-kernel-arg-info") {
      options.argument_info = true;
    } else if (word == "-cl-uniform-work-group-size") {
      options.uniform_work_groups = true;
    } else if (word == "-cl-single-precision-constant" || word == "-w" || is_warning(word)) {
      options.front_end.push_back(word);
    } else {
      return std::ranges::find(ignored_flags, word) != ignored_flags.end();
    }
    return true;
  }

  // -Wl, and its like pass options to other tools.
  static bool is_warning(std::string_view word) {
    return word.starts_with("-W") && word.find(',') == std::string_view::npos;
  }

  void parse_value(std::string_view flag, std::string value, Options& options) {
    if (value.empty()) {
      if (rest_.empty()) throw BadOption(concat("option '", flag, "' needs a value"));
      value = next();
    }
    options.front_end.emplace_back(flag);
    options.front_end.push_back(std::move(value));
  }

  std::span<const std::string> rest_;
  Step step_;
  Options options_;
};

// Takes one word off the front of `text`, which starts with no blank.
std::string take_word(std::string_view& text) {
  const std::string_view start = text;
  std::string word;
  char quote = 0;
  for (; !text.empty() && (quote != 0 || !is_blank(text.front())); text.remove_prefix(1)) {
    const char letter = text.front();
    // Other backslashes stay, for Windows paths and for escapes in macro values.
    if (text.starts_with("\\\"") || (quote == 0 && text.starts_with("\\ "))) {
      text.remove_prefix(1);
      word += text.front();
    } else if (quote != 0 && letter == quote) {
      quote = 0;
    } else if (quote == 0 &&
               (letter == '"' || (letter == '\'' && (word.empty() || word == "-I")))) {
      // An apostrophe elsewhere belongs to the word, as in -DSEPARATOR=','.
      quote = letter;
    } else {
      word += letter;
    }
  }
  if (quote != 0) throw BadOption(concat("a quote is not closed in option '", start, "'"));
  return word;
}

}  // namespace

std::vector<std::string> split_options(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    if (is_blank(text.front())) {
      text.remove_prefix(1);
    } else {
      words.push_back(take_word(text));
    }
  }
  return words;
}

Options parse_options(std::span<const std::string> words, Step step) {
  return OptionParser(words, step).parse();
}

Options parse_options(std::string_view text, Step step) {
  return parse_options(split_options(text), step);
}

}  // namespace trefoil::compiler
