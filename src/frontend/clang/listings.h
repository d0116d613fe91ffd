#pragma once

#include <vector>

#include "util/debug_notes.h"

namespace clang {
class SourceManager;
}

namespace trefoil::compiler {

// The text of the sources that have no absolute path, under the names and lines that positions
// have.
std::vector<ListingNote> listings_of(const clang::SourceManager& sources);

}  // namespace trefoil::compiler
