#include "compiler/helper/front_end.h"

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "compiler/bounds.h"
#include "compiler/helper/declarations.h"
#include "compiler/helper/language.h"
#include "compiler/helper/server.h"
#include "compiler/helper/source_files.h"
#include "compiler/helper/translate.h"

namespace trefoil::compiler {
namespace {

class Printer : public clang::TextDiagnosticPrinter {
 public:
  Printer(llvm::raw_ostream& stream, clang::DiagnosticOptions* options, const Request& request)
      : TextDiagnosticPrinter(stream, options), stream_(stream), request_(request) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
    if (level < clang::DiagnosticsEngine::Error || diagnostic.getLocation().isInvalid()) return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    if (const auto hint = feature_hint(message.str(), request_)) {
      Log log;
      log.note(position_of(diagnostic.getLocation(), diagnostic.getSourceManager()), *hint);
      stream_ << log.text();
    }
  }

 private:
  llvm::raw_ostream& stream_;
  const Request& request_;
};

class MacroWatch : public clang::PPCallbacks {
 public:
  explicit MacroWatch(Response& response) : response_(response) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& /*definition*/,
                    clang::SourceRange /*range*/, const clang::MacroArgs* /*arguments*/) override {
    const clang::IdentifierInfo& macro = *name.getIdentifierInfo();
    if (macro.isStr("__DATE__") || macro.isStr("__TIME__")) response_.cacheable = false;
    if (++expansions_ <= bounds::macro_expansions) return;
    give_up(concat("the program is over the limit of ", bounds::macro_expansions,
                   " macro expansions, in macro '", macro.getName().str(), "'"));
  }

 private:
  Response& response_;
  uint64_t expansions_ = 0;
};

class Action : public clang::ASTFrontendAction {
 public:
  Action(const Request& request, Response& response, llvm::LLVMContext& context)
      : request_(request), response_(response), context_(context) {}

  std::unique_ptr<llvm::Module> module;
  CompiledSource compiled;

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& clang,
                                                        llvm::StringRef /*file*/) override {
    generator_ = clang::CreateLLVMCodeGen(
        clang.getDiagnostics(), "program", &clang.getVirtualFileSystem(),
        clang.getHeaderSearchOpts(), clang.getPreprocessorOpts(), clang.getCodeGenOpts(), context_);
    return std::unique_ptr<clang::ASTConsumer>(generator_);
  }

  void ExecuteAction() override {
    clang::CompilerInstance& clang = getCompilerInstance();
    clang.getPreprocessor().addPPCallbacks(std::make_unique<MacroWatch>(response_));
    clang.getPreprocessor().setTokenWatcher([count = uint64_t{0}](const clang::Token&) mutable {
      if (++count <= bounds::tokens) return;
      give_up(concat("the program is over the limit of ", bounds::tokens,
                     " tokens after preprocessing"));
    });
    // Clang would warn of a pragma for any extension that does not change the language.
    clang.createSema(getTranslationUnitKind(), nullptr);
    for (const std::string& name : request_.features.names) {
      if (name.starts_with("cl_")) clang.getSema().getOpenCLOptions().acceptsPragma(name);
    }
    ASTFrontendAction::ExecuteAction();
    if (clang.getDiagnostics().hasErrorOccurred()) return;
    collect_declarations(*generator_, compiled);
    module.reset(generator_->ReleaseModule());
  }

  const Request& request_;
  Response& response_;
  llvm::LLVMContext& context_;
  clang::CodeGenerator* generator_ = nullptr;
};

}  // namespace

std::string shown_name(std::string_view path) {
  llvm::SmallVector<llvm::StringRef> parts;
  llvm::StringRef(path).split(parts, embedded_folder);
  return llvm::join(parts, "");
}

std::optional<CompiledSource> compile_source(const Request& request, Response& response, Log& log) {
  const std::vector<std::string> arguments = clang_arguments(request);
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());

  std::string messages;
  llvm::raw_string_ostream stream(messages);
  llvm::LLVMContext context;
  context.setOpaquePointers(false);
  context.setDiscardValueNames(true);
  clang::CompilerInstance clang;
  clang.setVerboseOutputStream(llvm::nulls());
  clang.createDiagnostics(new Printer(stream, &clang.getDiagnosticOpts(), request));
  Action action(request, response, context);
  if (clang::CompilerInvocation::CreateFromArgs(clang.getInvocation(), pointers,
                                                clang.getDiagnostics())) {
    // Again, now that the warning options are known.
    clang.createDiagnostics(new Printer(stream, &clang.getDiagnosticOpts(), request));
    // Fast math would leave fusing to an optimiser that the program never meets.
    clang.getLangOpts().setDefaultFPContractMode(clang::LangOptions::FPM_On);
    clang.createFileManager(source_files(request.source, response.dependencies));
    clang.ExecuteAction(action);
  }
  if (!action.module) {
    log.append_failure(shown_name(messages));
    return std::nullopt;
  }
  log.append(shown_name(messages));
  action.compiled.module = translate(*action.module);
  return std::move(action.compiled);
}

}  // namespace trefoil::compiler
