#include "frontend/clang/overloads.h"

#include <clang/Sema/Lookup.h>
#include <llvm/IR/Module.h>

#include <algorithm>

#include "frontend/clang/extension_header.h"
#include "frontend/ir/legalize.h"

namespace trefoil::compiler {

void Overloads::follow_declarations() {
  const clang::TranslationUnitDecl* unit = sema_.getASTContext().getTranslationUnitDecl();
  for (clang::Decl* next = last_ ? last_->getNextDeclInContext() : *unit->decls_begin(); next;
       next = next->getNextDeclInContext()) {
    last_ = next;
    clang::FunctionDecl* function = next->getAsFunction();
    if (function && function->getIdentifier() && !function->isImplicit() &&
        (function->hasAttr<clang::OverloadableAttr>() || sema_.getLangOpts().CPlusPlus) &&
        built_ins_.try_emplace(function->getIdentifier()).second) {
      declare_built_ins_beside(*function);
    }
  }
}

void Overloads::declare_built_ins_beside(clang::FunctionDecl& function) {
  clang::LookupResult found(sema_, function.getDeclName(), function.getLocation(),
                            clang::Sema::LookupOrdinaryName);
  sema_.LookupBuiltin(found);
  for (clang::NamedDecl* built_in : found) {
    built_ins_[function.getIdentifier()].push_back(built_in->getAsFunction());
    if (!sema_.IsOverload(&function, built_in->getAsFunction(), false)) continue;
    sema_.TUScope->AddDecl(built_in);
    sema_.IdResolver.AddDecl(built_in);
    // C++ looks in the namespace, and not in the scope.
    if (sema_.getLangOpts().CPlusPlus) {
      built_in->getDeclContext()->makeDeclVisibleInContext(built_in);
    }
  }
}

// A source may also declare a built-in function for itself.
bool Overloads::is_own(clang::FunctionDecl& function) const {
  const auto found = built_ins_.find(function.getIdentifier());
  if (found == built_ins_.end() || function.isImplicit() ||
      sema_.getSourceManager().isInSystemHeader(function.getLocation())) {
    return false;
  }
  const std::string_view name = function.getName();
  return !name.starts_with("__") && !is_extension_function(name) &&
         std::ranges::all_of(found->second, [&](clang::FunctionDecl* built_in) {
           return sema_.IsOverload(&function, built_in, false);
         });
}

void Overloads::name_own_imports(clang::CodeGenerator& generator) const {
  for (llvm::Function& code : *generator.GetModule()) {
    if (!code.isDeclaration() || !std::string_view(code.getName()).starts_with("_Z")) continue;
    const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(
        generator.GetDeclForMangledName(code.getName()));
    if (function && is_own(const_cast<clang::FunctionDecl&>(*function))) {
      code.setName(std::string(own_function_prefix) + code.getName().str());
    }
  }
}

}  // namespace trefoil::compiler
