#include "util/debug_notes.h"

#include <iomanip>
#include <sstream>

#include "util/concat.h"

namespace trefoil {
namespace {

// Reads the fields after the prefix, and returns what follows the blank after them.
std::optional<std::string> read_fields(std::string_view text, std::string_view prefix,
                                       std::string& name, auto&... numbers) {
  if (!text.starts_with(prefix)) return std::nullopt;
  std::istringstream in{std::string(text.substr(prefix.size()))};
  in.imbue(std::locale::classic());
  if (!((in >> std::quoted(name)) >> ... >> numbers) || in.get() != ' ') return std::nullopt;
  return std::string(text.substr(prefix.size() + in.tellg()));
}

}  // namespace

std::string in_quotes(std::string_view text) {
  std::ostringstream out;
  out << std::quoted(text);
  return out.str();
}

std::string VariableNote::text() const {
  const auto& [begin, end] = scope;
  return concat(prefix, in_quotes(name), ' ', argument, ' ', begin.first, ' ', begin.second, ' ',
                end.first, ' ', end.second, ' ', type);
}

std::optional<VariableNote> VariableNote::read(std::string_view text) {
  VariableNote note;
  auto& [begin, end] = note.scope;
  auto type = read_fields(text, prefix, note.name, note.argument, begin.first, begin.second,
                          end.first, end.second);
  if (!type) return std::nullopt;
  note.type = std::move(*type);
  return note;
}

std::string ListingNote::text() const {
  return concat(prefix, in_quotes(file), ' ', offset, ' ', piece);
}

std::optional<ListingNote> ListingNote::read(std::string_view text) {
  ListingNote note;
  auto piece = read_fields(text, prefix, note.file, note.offset);
  if (!piece) return std::nullopt;
  note.piece = std::move(*piece);
  return note;
}

}  // namespace trefoil
