#include "program/log.h"

#include "program/bounds.h"
#include "program/module.h"

namespace trefoil::compiler {

void Log::error(const Position& position, std::string_view message) {
  failed_ = true;
  skips_notes_ = false;
  add(position, "error", message);
}

void Log::warning(const Position& position, std::string_view message) {
  skips_notes_ = !warnings_;
  if (warnings_) add(position, "warning", message);
}

void Log::note(const Position& position, std::string_view message) {
  if (!skips_notes_) add(position, "note", message);
}

void Log::add(const Position& position, std::string_view severity, std::string_view message) {
  text_ += position.file;
  if (position.line != 0) text_ += concat(":", position.line);
  if (position.line != 0 && position.column != 0) text_ += concat(":", position.column);
  text_ += concat(position.file.empty() ? "" : ": ", severity, ": ", message, "\n");
}

void check_size(std::string_view what, uint64_t size, uint64_t limit) {
  if (size <= limit) return;
  throw BadInput(concat(what, " has ", size, " bytes, over the size limit of ",
                        limit / bounds::mebibyte, " MiB"));
}

}  // namespace trefoil::compiler
