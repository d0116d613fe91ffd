#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace trefoil::compiler {

// The options that still matter after the source is gone. Each implication is already applied:
// -cl-fast-relaxed-math also sets unsafe_math, finite_math, no_signed_zeros and mad_enable.
struct CodeOptions {
  bool denorms_are_zero = false;
  bool mad_enable = false;
  bool no_signed_zeros = false;
  bool finite_math = false;
  bool unsafe_math = false;
  bool fast_relaxed_math = false;
  bool correctly_rounded_divide_sqrt = false;
  bool optimisation_disabled = false;
  bool debug_info = false;  // -g. After a link, whether any input had it.

  // Whether a debugger is to follow the source line by line.
  bool is_stepped() const { return debug_info && optimisation_disabled; }
  bool operator==(const CodeOptions&) const = default;
};

// How much a module says of its source. Each includes the one before.
enum class SourceDetail : uint8_t {
  none,
  positions,  // And the names of variables.
  listings,   // The text of sources that are no files.
};

struct Options {
  CodeOptions code;
  std::string language = "CL1.2";      // The value of -cl-std.
  std::vector<std::string> front_end;  // Macros, include folders and warnings, in Clang's spelling.
  bool argument_info = false;
  bool uniform_work_groups = false;
  bool create_library = false;
  bool enable_link_options = false;
  SourceDetail detail = SourceDetail::none;
  bool keeps_unwritten_variables = false;  // For TREFOIL_CHECK.
  bool remarks = false;                    // -Rpass=trefoil
  bool only_preprocess = false;            // For trefoil-cc.
  bool no_warnings = false;                // -w
  std::vector<std::string> warnings;       // One for each option that is ignored, for the log.
};

// what() names the option, with no "error: " in front: "unknown option '-foo'".
class BadOption : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Step { compile, link, build };

// Splits an option string at blanks, honouring quotes. Throws BadOption.
std::vector<std::string> split_options(std::string_view text);

// Both throw BadOption.
Options parse_options(std::span<const std::string> words, Step step);
Options parse_options(std::string_view text, Step step);

}  // namespace trefoil::compiler
