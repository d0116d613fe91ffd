#include "frontend/clang/listings.h"

#include <clang/Basic/SourceManager.h>

#include <map>

#include "frontend/clang/front_end.h"
#include "frontend/clang/source_files.h"

namespace trefoil::compiler {
namespace {

constexpr size_t longest_piece = 64 << 10;  // An instruction holds four times as much.
constexpr unsigned most_skipped_lines = 100'000;

using Files = std::map<std::string, std::vector<llvm::StringRef>>;

// With #line, one text may stand for parts of several files.
void add_lines(const clang::SourceManager& sources, clang::FileID file, Files& files) {
  const llvm::StringRef text = sources.getBufferData(file);
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    const clang::PresumedLoc place = sources.getPresumedLoc(sources.getComposedLoc(file, start));
    auto& lines = files[shown_name(place.getFilename())];
    if (const unsigned line = place.getLine(); line - 1 <= lines.size() + most_skipped_lines) {
      if (line > lines.size()) lines.resize(line);
      lines[line - 1] = text.slice(start, end);
    }
    start = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
  }
}

}  // namespace

std::vector<ListingNote> listings_of(const clang::SourceManager& sources) {
  Files files;
  for (unsigned index = 0; index < sources.local_sloc_entry_size(); ++index) {
    const clang::SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(index);
    if (!entry.isFile()) continue;
    const std::string_view name = entry.getFile().getName();
    // A relative name means nothing in the folder where the kernel will run.
    const bool is_found_again = name.starts_with('/') && !name.starts_with(embedded_folder);
    if (is_found_again || !entry.getFile().getContentCache().OrigEntry) continue;
    const auto start = clang::SourceLocation::getFromRawEncoding(entry.getOffset());
    add_lines(sources, sources.getFileID(start), files);
  }
  std::vector<ListingNote> notes;
  for (const auto& [name, lines] : files) {
    std::string text;
    for (const llvm::StringRef line : lines) text += line.str() + '\n';
    for (size_t offset = 0; offset < text.size(); offset += longest_piece) {
      notes.push_back({name, offset, text.substr(offset, longest_piece)});
    }
  }
  return notes;
}

}  // namespace trefoil::compiler
