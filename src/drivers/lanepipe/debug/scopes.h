#pragma once

#include <map>
#include <set>

#include "nir/positions.h"
#include "util/debug_notes.h"

namespace llvm {
class DIBuilder;
class DIFile;
class DILocalScope;
class DILocation;
class DISubprogram;
class Function;
}  // namespace llvm

namespace trefoil::lanepipe {

llvm::DIFile* file_for(llvm::DIBuilder& builder, const SourceMap& map, const std::string& name);

// The position that all calls inlined round this one lead out to.
const SourcePosition& outermost(const SourceMap& map, PositionId position);

// Positions in LLVM's terms, for the code of one function.
class Scopes {
 public:
  // `source` is the function's index in the map, and `name` is shown for it unless that is empty.
  Scopes(llvm::DIBuilder& builder, const SourceMap& map, llvm::Function& function, uint32_t source,
         const std::string& name);

  // Only blocks that have variables matter. All must be added before any is asked for.
  void add_block(uint32_t function, const SourceRange& range);

  llvm::DILocalScope* scope(uint32_t function, const SourceRange& range = {});
  // Of the position's function, at its call.
  llvm::DILocation* location(PositionId position, llvm::DILocalScope* scope);
  llvm::DILocation* location(PositionId position);
  // Of the function's name.
  llvm::DILocation* start() const;

 private:
  llvm::DISubprogram* subprogram(uint32_t function, const std::string& name);
  SourceRange smallest_block_round(uint32_t function, const SourceRange& range, bool may_be_itself);
  llvm::DILocation* call_site(const SourcePosition& position);

  llvm::DIBuilder& builder_;
  const SourceMap& map_;
  uint32_t source_;
  llvm::DISubprogram* top_;
  std::map<uint32_t, std::set<SourceRange>> blocks_;
  std::map<std::pair<uint32_t, SourceRange>, llvm::DILocalScope*> scopes_;
  std::map<PositionId, llvm::DILocation*> locations_;
  std::map<PositionId, llvm::DILocation*> call_sites_;
};

}  // namespace trefoil::lanepipe
