#include "frontend/clang/front_end.h"

#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <optional>

#include "frontend/clang/clang_version.h"
#include "frontend/clang/declarations.h"
#include "frontend/clang/extension_header.h"
#include "frontend/clang/language.h"
#include "frontend/clang/listings.h"
#include "frontend/clang/overloads.h"
#include "frontend/clang/preprocess.h"
#include "frontend/clang/source_files.h"
#include "frontend/ir/kernel_bodies.h"
#include "frontend/ir/pointee_types.h"
#include "frontend/ir/translate.h"
#include "frontend/ir/unwritten_variables.h"
#include "frontend/ir/variables.h"
#include "frontend/llvm_version.h"
#include "frontend/ptx/tokens.h"
#include "frontend/server.h"
#include "program/bounds.h"

namespace trefoil::compiler {
namespace {

class Printer : public clang::TextDiagnosticPrinter {
 public:
  Printer(llvm::raw_ostream& stream, clang::CompilerInstance& clang, const Request& request)
      : TextDiagnosticPrinter(stream, printer_options(clang)), stream_(stream), request_(request) {}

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

class PreprocessorWatch : public clang::PPCallbacks {
 public:
  PreprocessorWatch(const Request& request, Response& response, clang::DiagnosticsEngine& messages)
      : request_(request), response_(response), messages_(messages) {}

  // Clang warns of each extension that it does not know, or knows only in a later language version.
  void PragmaOpenCLExtension(clang::SourceLocation name_location, const clang::IdentifierInfo* name,
                             clang::SourceLocation state_location, unsigned /*state*/) override {
    if (!request_.features.has(name->getName())) return;
    messages_.pushMappings(name_location);
    for (const auto warning : {clang::diag::warn_pragma_unknown_extension,
                               clang::diag::warn_pragma_unsupported_extension}) {
      messages_.setSeverity(warning, clang::diag::Severity::Ignored, name_location);
    }
    messages_.popMappings(state_location);
  }

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& /*definition*/,
                    clang::SourceRange /*range*/, const clang::MacroArgs* /*arguments*/) override {
    const clang::IdentifierInfo& macro = *name.getIdentifierInfo();
    if (macro.isStr("__DATE__") || macro.isStr("__TIME__")) response_.cacheable = false;
    if (++expansions_ <= bounds::macro_expansions) return;
    give_up(concat("the program is over the limit of ", bounds::macro_expansions,
                   " macro expansions, in macro '", macro.getName().str(), "'"));
  }

 private:
  const Request& request_;
  Response& response_;
  clang::DiagnosticsEngine& messages_;
  uint64_t expansions_ = 0;
};

// To Clang the target has no atomic instructions, so it would call a library for each `__atomic_`
// function. No option says otherwise, and the member is protected.
struct AtomicTarget : clang::TargetInfo {
  static void allow_64_bits(clang::TargetInfo& target) {
    target.*& AtomicTarget::MaxAtomicInlineWidth = 64;
  }
};

class CompileAction : public clang::ASTFrontendAction {
 public:
  CompileAction(const Request& request, Response& response, llvm::LLVMContext& context)
      : request_(request), response_(response), context_(context) {}

  std::unique_ptr<llvm::Module> module;
  CompiledSource compiled;
  bool names_extension_function = false;
  bool is_preprocessed = false;

 private:
  bool BeginInvocation(clang::CompilerInstance& clang) override {
    AtomicTarget::allow_64_bits(clang.getTarget());
    if (clang.getLangOpts().OpenCLVersion >= 200) {
      // Clang 15 refuses any pointer in a struct argument, and later ones a generic pointer.
      // The message is all that the check does: the kernel's declaration stays valid.
      clang.getDiagnostics().setSeverity(clang::diag::err_record_with_pointers_kernel_param,
                                         clang::diag::Severity::Ignored, {});
    }
    return true;
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& clang,
                                                        llvm::StringRef /*file*/) override {
    std::unique_ptr<clang::CodeGenerator> generator(
        clang::CreateLLVMCodeGen(clang.getDiagnostics(), "program", &clang.getVirtualFileSystem(),
                                 clang.getHeaderSearchOpts(), clang.getPreprocessorOpts(),
                                 clang.getCodeGenOpts(), context_));
    generator_ = generator.get();
    return generator;
  }

  void ExecuteAction() override {
    clang::CompilerInstance& clang = getCompilerInstance();
    clang.getPreprocessor().addPPCallbacks(
        std::make_unique<PreprocessorWatch>(request_, response_, clang.getDiagnostics()));
    if (request_.options.only_preprocess) {
      response_.preprocessed = shown_name(preprocessed_text(clang.getPreprocessor()));
      is_preprocessed = !clang.getDiagnostics().hasErrorOccurred();
      return;
    }
    clang.createSema(getTranslationUnitKind(), nullptr);
    Overloads& overloads = overloads_.emplace(clang.getSema());
    clang.getPreprocessor().setTokenWatcher(
        [this, &overloads, assembly = ptx::TokenAdapter(),
         count = uint64_t{0}](const clang::Token& token) mutable {
          assembly.adapt(const_cast<clang::Token&>(token));
          overloads.follow_declarations();
          if (token.is(clang::tok::identifier)) {
            names_extension_function |= is_extension_function(token.getIdentifierInfo()->getName());
          }
          if (++count <= bounds::tokens) return;
          give_up(concat("the program is over the limit of ", bounds::tokens,
                         " tokens after preprocessing"));
        });
    ASTFrontendAction::ExecuteAction();
    if (clang.getDiagnostics().hasErrorOccurred()) return;
    join_kernels_with_bodies(*generator_->GetModule());
    collect_declarations(*generator_, compiled);
    if (!typed_pointers) state_pointee_types(*generator_);
    overloads.name_own_imports(*generator_);
    module = std::unique_ptr<llvm::Module>(generator_->ReleaseModule());
  }

  const Request& request_;
  Response& response_;
  llvm::LLVMContext& context_;
  clang::CodeGenerator* generator_ = nullptr;
  std::optional<Overloads> overloads_;  // The preprocessor refers to it.
};

struct Attempt {
  std::optional<CompiledSource> compiled;
  bool lacks_declarations = false;  // Perhaps. Nothing has been logged then.
};

// `declarations` follow Clang's own header.
Attempt try_to_compile(const Request& request, std::string_view declarations, Response& response,
                       Log& log) {
  const Options& options = request.options;
  std::vector<std::string> arguments = clang_arguments(request);
  if (options.detail != SourceDetail::none) {
    arguments.insert(arguments.begin(),
                     {"-debug-info-kind=standalone", "-fdebug-compilation-dir=."});
  }
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());

  std::string messages;
  llvm::raw_string_ostream stream(messages);
  llvm::LLVMContext context;
  choose_pointers(context);
  context.setDiscardValueNames(true);
  clang::CompilerInstance clang;
  clang.setVerboseOutputStream(llvm::nulls());
  print_messages_with(clang, new Printer(stream, clang, request));
  CompileAction action(request, response, context);
  if (clang::CompilerInvocation::CreateFromArgs(clang.getInvocation(), pointers,
                                                clang.getDiagnostics())) {
    // Again, now that the warning options are known.
    print_messages_with(clang, new Printer(stream, clang, request));
    // Fast math would leave fusing to an optimiser that the program never meets.
    clang.getLangOpts().setDefaultFPContractMode(clang::LangOptions::FPM_On);
    read_files_from(clang, source_files(request.source, declarations, response.dependencies));
    clang.ExecuteAction(action);
  }
  if (!action.module && !action.is_preprocessed) {
    if (const auto lesser = without_clashing_features(messages, request))
      return try_to_compile(*lesser, declarations, response, log);
    if (declarations.empty() && action.names_extension_function)
      return {.lacks_declarations = true};
    log.append_failure(shown_name(messages));
    return {};
  }
  log.append(shown_name(messages));
  if (action.is_preprocessed) return {};
  if (options.detail != SourceDetail::none)
    note_variables(*action.module, options.code.is_stepped());
  if (options.keeps_unwritten_variables) mark_unwritten_variables(*action.module);
  action.compiled.module = translate(*action.module);
  if (options.detail == SourceDetail::listings) {
    for (const ListingNote& note : listings_of(clang.getSourceManager())) {
      action.compiled.module.add_string(note.text());
    }
  }
  return {std::move(action.compiled)};
}

}  // namespace

std::string shown_name(std::string_view path) {
  llvm::SmallVector<llvm::StringRef> parts;
  llvm::StringRef(path).split(parts, embedded_folder);
  return llvm::join(parts, "");
}

// The extensions' functions are declared only for a source that fails without them. So no other
// pays for that, and one with its own function of such a name keeps it.
std::optional<CompiledSource> compile_source(const Request& request, Response& response, Log& log) {
  Attempt first = try_to_compile(request, {}, response, log);
  if (!first.lacks_declarations) return std::move(first.compiled);
  return try_to_compile(request, extension_header(request.features), response, log).compiled;
}

}  // namespace trefoil::compiler
