#include "drivers/lanepipe/debug/listing.h"

#include <filesystem>
#include <map>
#include <vector>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "util/concat.h"

namespace trefoil::lanepipe {
namespace {

// The strings of a directive. LLVM writes any unusual byte in octal.
std::vector<std::string> strings_of(llvm::StringRef line) {
  std::vector<std::string> strings;
  for (bool inside = false; !line.empty(); line = line.drop_front()) {
    char letter = line.front();
    if (letter == '"') {
      inside = !inside;
      if (inside) strings.emplace_back();
      continue;
    }
    if (letter == '\\' && line.size() > 1) {
      unsigned code = 0;
      const bool is_octal = line.size() > 3 && !line.substr(1, 3).getAsInteger(8, code);
      letter = is_octal ? char(code) : line[1];
      line = line.drop_front(is_octal ? 3 : 1);
    }
    if (inside) strings.back() += letter;
  }
  return strings;
}

struct SourceFile {
  // From `.file 1 "folder" "name"`, in which the folder may be missing.
  explicit SourceFile(const std::vector<std::string>& parts) : name(parts.back()) {
    const std::filesystem::path path =
        std::filesystem::path(parts.size() > 1 ? parts[0] : "") / name;
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return;
    if (auto read = llvm::MemoryBuffer::getFile(path.native())) {
      text = std::move(*read);
      text->getBuffer().split(lines, text->getBuffer().detectEOL().back());
    }
  }

  std::string name;
  std::unique_ptr<llvm::MemoryBuffer> text;
  llvm::SmallVector<llvm::StringRef, 0> lines;
};

}  // namespace

std::string with_source_lines(std::string_view assembly, std::string_view comment) {
  std::string result;
  std::map<unsigned, SourceFile> files;
  std::pair<unsigned, unsigned> last;
  bool in_debug_section = false;
  for (const llvm::StringRef line : llvm::split(assembly, '\n')) {
    auto [directive, operands] = llvm::getToken(line);
    operands = operands.ltrim();
    const std::string_view word = directive;
    if (word == ".section" || word == ".text") in_debug_section = operands.consume_front(".debug_");
    if (unsigned file = 0; word == ".file" && !operands.consumeInteger(10, file)) {
      files.emplace(file, strings_of(operands));
    } else if (word == ".loc") {
      unsigned number = 0;
      operands.consumeInteger(10, file);
      operands.ltrim().consumeInteger(10, number);
      if (number == 0 || std::exchange(last, {file, number}) == std::pair(file, number)) continue;
      const SourceFile& source = files.at(file);
      result += concat(comment, ' ', source.name, ':', number);
      if (number <= source.lines.size()) result += ": " + source.lines[number - 1].trim().str();
      result += '\n';
    } else if (!in_debug_section && !word.empty() && word != ".file" &&
               !word.starts_with(".cfi_") && !word.starts_with(".Ltmp") &&
               !word.starts_with(".Lfunc_begin")) {
      result += line.str() + '\n';
    }
  }
  return result;
}

}  // namespace trefoil::lanepipe
