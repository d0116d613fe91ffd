#pragma once

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Sema/Sema.h>

#include <unordered_map>
#include <vector>

namespace trefoil::compiler {

// Keeps a program's own overloaded functions and the built-in ones apart.
class Overloads {
 public:
  explicit Overloads(clang::Sema& sema) : sema_(sema) {}

  // Clang declares a built-in function only when its name finds nothing else, so a program's own
  // overload of max() would hide all the others. This puts them beside it. It must be called
  // between a function's declarator and its body, which may call the built-in.
  void follow_declarations();

  // The translator knows a built-in by its name alone, or by how that starts. So it would take
  // another unit's length(int4) or convert_colour() for one.
  void name_own_imports(clang::CodeGenerator& generator) const;

 private:
  void declare_built_ins_beside(clang::FunctionDecl& function);
  bool is_own(clang::FunctionDecl& function) const;

  clang::Sema& sema_;
  clang::Decl* last_ = nullptr;
  // For each name that the program overloads.
  std::unordered_map<const clang::IdentifierInfo*, std::vector<clang::FunctionDecl*>> built_ins_;
};

}  // namespace trefoil::compiler
