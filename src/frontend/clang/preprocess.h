#pragma once

#include <string>

namespace clang {
class Preprocessor;
}

namespace trefoil::compiler {

// The source after preprocessing, with line markers, and without the header that every source gets.
std::string preprocessed_text(clang::Preprocessor& preprocessor);

}  // namespace trefoil::compiler
