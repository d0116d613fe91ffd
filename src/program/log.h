#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "program/symbols.h"
#include "util/concat.h"

namespace trefoil::compiler {

// Messages in the form that Clang writes and editors read: "file:line:column: error: text".
class Log {
 public:
  // Without `warnings`, it leaves out each warning and the notes that follow it.
  explicit Log(bool warnings = true) : warnings_(warnings) {}

  void error(const Position& position, std::string_view message);
  void warning(const Position& position, std::string_view message);
  void note(const Position& position, std::string_view message);
  void append(std::string_view lines) { text_ += lines; }
  void append_failure(std::string_view lines) {
    append(lines);
    failed_ = true;
  }

  bool failed() const { return failed_; }
  const std::string& text() const { return text_; }

 private:
  void add(const Position& position, std::string_view severity, std::string_view message);

  std::string text_;
  bool warnings_;
  bool skips_notes_ = false;
  bool failed_ = false;
};

// Throws a BadInput that names the limit.
void check_size(std::string_view what, uint64_t size, uint64_t limit);

}  // namespace trefoil::compiler
