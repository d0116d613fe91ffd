#include "drivers/lanepipe/debug/scopes.h"

#include <cstdlib>
#include <memory>

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/Function.h"

namespace trefoil::lanepipe {
namespace {

// With no parameters or scopes, as one sets a breakpoint on it.
std::string plain_name(const std::string& name) {
  llvm::ItaniumPartialDemangler demangler;
  if (!name.starts_with("_Z") || demangler.partialDemangle(name.c_str()) ||
      !demangler.isFunction()) {
    return name.empty() ? "function" : name;
  }
  const std::unique_ptr<char, void (*)(void*)> text(demangler.getFunctionBaseName(nullptr, nullptr),
                                                    std::free);
  return text.get();
}

bool holds(const SourceRange& outer, const SourceRange& inner) {
  return outer.first <= inner.first && inner.second <= outer.second;
}

}  // namespace

llvm::DIFile* file_for(llvm::DIBuilder& builder, const SourceMap& map, const std::string& name) {
  const auto folder = map.folders.find(name);
  return builder.createFile(name.empty() ? "<unknown>" : name,
                            folder == map.folders.end() ? "" : folder->second);
}

const SourcePosition& outermost(const SourceMap& map, PositionId position) {
  while (map[position].caller != 0) position = map[position].caller;
  return map[position];
}

Scopes::Scopes(llvm::DIBuilder& builder, const SourceMap& map, llvm::Function& function,
               uint32_t source, const std::string& name)
    : builder_(builder), map_(map), source_(source), top_(subprogram(source, name)) {
  function.setSubprogram(top_);
  scopes_[{source, {}}] = top_;
}

llvm::DISubprogram* Scopes::subprogram(uint32_t function, const std::string& name) {
  const SourceFunction& source = map_.functions[function];
  llvm::DIFile* file = file_for(builder_, map_, source.file);
  return builder_.createFunction(
      file, name.empty() ? plain_name(source.name) : name, "", file, source.line,
      builder_.createSubroutineType(builder_.getOrCreateTypeArray({})), source.line,
      llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
}

void Scopes::add_block(uint32_t function, const SourceRange& range) {
  if (range != SourceRange{}) blocks_[function].insert(range);
}

SourceRange Scopes::smallest_block_round(uint32_t function, const SourceRange& range,
                                         bool may_be_itself) {
  SourceRange found;
  for (const SourceRange& block : blocks_[function]) {
    if (!holds(block, range) || (block == range && !may_be_itself)) continue;
    if (found == SourceRange{} || holds(found, block)) found = block;
  }
  return found;
}

llvm::DILocalScope* Scopes::scope(uint32_t function, const SourceRange& range) {
  llvm::DILocalScope*& made = scopes_[{function, range}];
  if (made) return made;
  if (range == SourceRange{}) return made = subprogram(function, "");
  llvm::DILocalScope* outer = scope(function, smallest_block_round(function, range, false));
  return made = builder_.createLexicalBlock(outer, outer->getFile(), range.first.first, 0);
}

llvm::DILocation* Scopes::call_site(const SourcePosition& position) {
  if (position.caller == 0) return position.function == source_ ? nullptr : start();
  llvm::DILocation*& site = call_sites_[position.caller];
  // Two calls at one position must not become one.
  if (!site) site = llvm::MDNode::replaceWithDistinct(location(position.caller)->clone());
  return site;
}

llvm::DILocation* Scopes::location(PositionId position, llvm::DILocalScope* scope) {
  const SourcePosition& place = map_[position];
  return llvm::DILocation::get(top_->getContext(), place.line, place.column, scope,
                               call_site(place));
}

llvm::DILocation* Scopes::location(PositionId position) {
  llvm::DILocation*& made = locations_[position];
  if (made) return made;
  const SourcePosition& place = map_[position];
  const LineAndColumn point{place.line, place.column};
  llvm::DILocalScope* block =
      scope(place.function, smallest_block_round(place.function, {point, point}, true));
  if (llvm::DIFile* file = file_for(builder_, map_, place.file); file != block->getFile()) {
    block = builder_.createLexicalBlockFile(block, file);
  }
  return made = location(position, block);
}

llvm::DILocation* Scopes::start() const {
  return llvm::DILocation::get(top_->getContext(), top_->getLine(), 0, top_);
}

}  // namespace trefoil::lanepipe
