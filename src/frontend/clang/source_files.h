#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>

#include <string>
#include <string_view>
#include <vector>

#include "program/protocol.h"

namespace llvm::vfs {
class FileSystem;
}

namespace trefoil::compiler {

inline constexpr std::string_view base_header_path = "/<built-in>/opencl-c-base.h";

// The files as Clang sees them: the source, its embedded headers and Clang's own header, which
// ends with `declarations`, and behind them the disk. Each path that is looked for on the disk is
// added to `dependencies`.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> source_files(const Source& source,
                                                             std::string_view declarations,
                                                             std::vector<Dependency>& dependencies);

}  // namespace trefoil::compiler
