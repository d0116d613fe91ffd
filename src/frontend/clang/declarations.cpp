#include "frontend/clang/declarations.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>

#include "frontend/clang/clang_version.h"
#include "frontend/ir/large_tables.h"

namespace trefoil::compiler {
namespace {

using Names = llvm::DenseMap<const clang::Decl*, llvm::StringRef>;

// As people write it: "global float *", where Clang prints "__global float *".
std::string plain(std::string text) {
  for (const std::string_view word : {"__global", "__local", "__constant", "__private", "__generic",
                                      "__read_only", "__write_only", "__read_write"}) {
    for (size_t at = 0; (at = text.find(word, at)) != std::string::npos;) text.erase(at, 2);
  }
  return text;
}

std::string spelling(clang::QualType type, const clang::ASTContext& context,
                     const std::string& name = {}) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  type.print(stream, context.getPrintingPolicy(), name);
  return plain(std::move(text));
}

// Leaves out what may differ between a declaration and its definition without harm: qualifiers,
// the length of an array, and the names of structs, whose layout the shapes compare.
std::string essence(clang::QualType type, const clang::ASTContext& context) {
  type = type.getCanonicalType();
  if (type->isPointerType()) return essence(type->getPointeeType(), context) + "*";
  if (const auto* array = context.getAsArrayType(type)) {
    return essence(array->getElementType(), context) + "[]";
  }
  if (const auto* vector = type->getAs<clang::VectorType>()) {
    return concat(essence(vector->getElementType(), context), vector->getNumElements());
  }
  if (type->isRecordType()) return "struct";
  if (const auto* enumeration = type->getAs<clang::EnumType>()) {
    type = enumeration->getDecl()->getIntegerType();
  }
  return spelling(type.getUnqualifiedType(), context);
}

std::string attributes_of(const clang::FunctionDecl& kernel) {
  std::vector<std::string> texts;
  const auto add_size = [&](const char* name, const auto& size) {
    const clang::ASTContext& context = kernel.getASTContext();
    texts.push_back(concat(name, "(", dimension_of(size.getXDim(), context), ",",
                           dimension_of(size.getYDim(), context), ",",
                           dimension_of(size.getZDim(), context), ")"));
  };
  for (const clang::Attr* attribute : kernel.attrs()) {
    if (const auto* size = llvm::dyn_cast<clang::ReqdWorkGroupSizeAttr>(attribute)) {
      add_size("reqd_work_group_size", *size);
    } else if (const auto* hint = llvm::dyn_cast<clang::WorkGroupSizeHintAttr>(attribute)) {
      add_size("work_group_size_hint", *hint);
    } else if (const auto* type = llvm::dyn_cast<clang::VecTypeHintAttr>(attribute)) {
      texts.push_back(
          concat("vec_type_hint(", spelling(type->getTypeHint(), kernel.getASTContext()), ")"));
    } else if (const auto* lanes =
                   llvm::dyn_cast<clang::OpenCLIntelReqdSubGroupSizeAttr>(attribute)) {
      texts.push_back(concat("intel_reqd_sub_group_size(", lanes->getSubGroupSize(), ")"));
    }
  }
  return llvm::join(texts, " ");
}

// Clang's metadata follows the specification's rules for clGetKernelArgInfo.
std::vector<ArgumentDeclaration> arguments_of(const llvm::Function& kernel) {
  std::vector<ArgumentDeclaration> arguments;
  for (unsigned index = 0; index < kernel.arg_size(); ++index) {
    const auto text = [&](const char* list) {
      return llvm::cast<llvm::MDString>(kernel.getMetadata(list)->getOperand(index))->getString();
    };
    const llvm::StringRef qualifiers = text("kernel_arg_type_qual");
    arguments.push_back({text("kernel_arg_name").str(), text("kernel_arg_type").str(),
                         qualifiers.contains("const"), qualifiers.contains("restrict"),
                         qualifiers.contains("volatile")});
  }
  return arguments;
}

// Clang gives an initialiser such as `{1, 2}` for `int[100]` a struct type that has no name.
bool has_other_type(const llvm::GlobalVariable& global) {
  llvm::Type* type = global.getValueType();
  while (type->isArrayTy()) type = type->getArrayElementType();
  const auto* record = llvm::dyn_cast<llvm::StructType>(type);
  return (record && record->isLiteral()) || is_large_table(global);
}

class Collector {
 public:
  Collector(Names names, CompiledSource& compiled)
      : names_(std::move(names)), compiled_(compiled) {}

  void add_function(const clang::FunctionDecl& declared, const llvm::Function& code) {
    const clang::FunctionDecl& function =
        declared.getDefinition() ? *declared.getDefinition() : declared;
    const clang::ASTContext& context = function.getASTContext();
    Declaration& declaration = start(function, code.getName());
    std::vector<std::string> parameters;
    std::vector<std::string> essences;
    for (const clang::ParmVarDecl* parameter : function.parameters()) {
      parameters.push_back(spelling(parameter->getType().getUnqualifiedType(), context));
      essences.push_back(essence(parameter->getType(), context));
    }
    const std::string call =
        concat(declaration.display_name, "(", llvm::join(parameters, ", "), ")");
    const bool is_kernel = function.hasAttr<KernelAttribute>();
    declaration.signature =
        (is_kernel ? "kernel " : "") + spelling(function.getReturnType(), context, call);
    declaration.source_type =
        concat(essence(function.getReturnType(), context), " (", llvm::join(essences, ", "), ")");
    if (function.hasAttr<clang::OverloadableAttr>() ||
        (context.getLangOpts().CPlusPlus && !is_kernel)) {
      declaration.display_name = call;
    }
    if (is_kernel && !code.isDeclaration()) {
      declaration.arguments = arguments_of(code);
      declaration.attributes = attributes_of(function);
    }
    add_uses(declaration, function.getBody(), context);
  }

  void add_variable(const clang::VarDecl& declared, llvm::StringRef name) {
    const clang::VarDecl& variable =
        declared.getDefinition() ? *declared.getDefinition() : declared;
    const clang::ASTContext& context = variable.getASTContext();
    Declaration& declaration = start(variable, name);
    declaration.signature = spelling(variable.getType(), context, declaration.display_name);
    declaration.source_type = essence(variable.getType(), context);
    add_uses(declaration, variable.getInit(), context);
  }

 private:
  Declaration& start(const clang::NamedDecl& entity, llvm::StringRef name) {
    Declaration& declaration = compiled_.declarations[name.str()];
    declaration.display_name = entity.getNameAsString();
    declaration.position =
        position_of(entity.getLocation(), entity.getASTContext().getSourceManager());
    return declaration;
  }

  // A long chain of operators is a deep tree, hence no recursion.
  void add_uses(Declaration& user, const clang::Stmt* root, const clang::ASTContext& context) {
    for (std::vector<const clang::Stmt*> work{root}; !work.empty();) {
      const clang::Stmt* statement = work.back();
      work.pop_back();
      if (!statement) continue;
      visit(user, *statement, context);
      const size_t size = work.size();
      for (const clang::Stmt* child : statement->children()) work.push_back(child);
      std::reverse(work.begin() + static_cast<ptrdiff_t>(size), work.end());
    }
  }

  void visit(Declaration& user, const clang::Stmt& statement, const clang::ASTContext& context) {
    if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(&statement)) {
      const auto name = names_.find(use->getDecl()->getCanonicalDecl());
      if (name == names_.end()) return;
      user.uses[name->second.str()].push_back(
          position_of(use->getLocation(), context.getSourceManager()));
    } else if (const auto* operation = llvm::dyn_cast<clang::BinaryOperator>(&statement)) {
      if (operation->getType()->hasFloatingRepresentation() &&
          operation->getFPFeaturesInEffect(context.getLangOpts()).getFPContractMode() ==
              clang::LangOptions::FPM_Off) {
        compiled_.contraction_off = true;
      }
    } else if (const auto* group = llvm::dyn_cast<clang::DeclStmt>(&statement)) {
      for (const clang::Decl* member : group->decls()) {
        const auto* variable = llvm::dyn_cast<clang::VarDecl>(member);
        if (!variable || variable->getType().getAddressSpace() != clang::LangAS::opencl_local)
          continue;
        // Clang makes it a global, and names it after its kernel.
        add_variable(*variable, concat(user.display_name, ".", variable->getNameAsString()));
      }
    }
  }

  Names names_;
  CompiledSource& compiled_;
};

}  // namespace

Position position_of(clang::SourceLocation location, const clang::SourceManager& sources) {
  const clang::PresumedLoc place = sources.getPresumedLoc(sources.getFileLoc(location));
  if (place.isInvalid()) return {};
  return {shown_name(place.getFilename()), place.getLine(), place.getColumn()};
}

void collect_declarations(clang::CodeGenerator& generator, CompiledSource& compiled) {
  const llvm::Module& module = *generator.GetModule();
  Names names;
  for (const llvm::GlobalObject& global : module.global_objects()) {
    const clang::Decl* entity = generator.GetDeclForMangledName(global.getName());
    // Built-in functions are implicit.
    if (entity && !entity->isImplicit()) names[entity->getCanonicalDecl()] = global.getName();
  }
  Collector collector(names, compiled);
  for (const auto& [entity, name] : names) {
    if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(entity)) {
      if (const auto* code = module.getFunction(name)) collector.add_function(*function, *code);
    } else if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(entity)) {
      collector.add_variable(*variable, name);
      if (const llvm::GlobalVariable* global = module.getNamedGlobal(name)) {
        compiled.declarations[name.str()].has_other_type = has_other_type(*global);
      }
    }
  }
}

}  // namespace trefoil::compiler
