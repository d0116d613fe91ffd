#include "frontend/clang/preprocess.h"

#include <clang/Frontend/PreprocessorOutputOptions.h>
#include <clang/Frontend/Utils.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "frontend/clang/source_files.h"

namespace trefoil::compiler {

std::string preprocessed_text(clang::Preprocessor& preprocessor) {
  clang::PreprocessorOutputOptions options;
  options.ShowCPP = options.ShowLineMarkers = true;
  std::string all;
  llvm::raw_string_ostream stream(all);
  clang::DoPrintPreprocessedInput(preprocessor, &stream, options);

  // The flags after a marker tell of entering and leaving files, some of which are now left out.
  const llvm::Regex marker(R"re(^(# [0-9]+ "(.*)")( [1-4])*$)re");
  std::string text;
  bool is_ours = false;
  for (llvm::StringRef line : llvm::split(llvm::StringRef(all).rtrim('\n'), '\n')) {
    llvm::SmallVector<llvm::StringRef> parts;
    if (line.substr(0, 2) == "# " && marker.match(line, &parts)) {
      line = parts[1];
      const std::string_view file = parts[2];
      is_ours = file == base_header_path || file == "<built-in>" || file == "<command line>";
    }
    if (!is_ours) text += line.str() + '\n';
  }
  return text;
}

}  // namespace trefoil::compiler
