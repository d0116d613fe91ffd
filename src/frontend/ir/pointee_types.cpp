#include "frontend/ir/pointee_types.h"

#include <clang/AST/Decl.h>
#include <clang/CodeGen/CodeGenABITypes.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/IR/Module.h>

namespace trefoil::compiler {

void state_pointee_types(clang::CodeGenerator& generator) {
  for (llvm::Function& code : *generator.GetModule()) {
    const auto* function = llvm::dyn_cast_or_null<clang::FunctionDecl>(
        generator.GetDeclForMangledName(code.getName()));
    // A struct is returned through a first parameter.
    const unsigned first = code.hasStructRetAttr() ? 1 : 0;
    if (!function || function->isImplicit() ||
        first + function->getNumParams() != code.arg_size()) {
      continue;
    }
    for (const clang::ParmVarDecl* parameter : function->parameters()) {
      if (!parameter->getType()->isPointerType()) continue;
      llvm::Type* pointee = clang::CodeGen::convertTypeForMemory(
          generator.CGM(), parameter->getType()->getPointeeType());
      code.addParamAttr(
          first + parameter->getFunctionScopeIndex(),
          llvm::Attribute::get(code.getContext(), llvm::Attribute::ElementType, pointee));
    }
  }
}

}  // namespace trefoil::compiler
