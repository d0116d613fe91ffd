#include "drivers/lanepipe/llvm_guard.h"

#include <cstdio>
#include <cstdlib>
#include <new>

#include "drivers/lanepipe/llvm_version.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/SaveAndRestore.h"
#include "util/code_failure.h"
#include "util/concat.h"
#include "util/made_once.h"
#include "util/stage.h"

namespace trefoil::lanepipe {
namespace {

// LLVM has one pair of handlers for the whole process. For its other users these do as it would.
thread_local bool guarded = false;

void on_fatal_error(void* /*data*/, const char* reason, bool /*crash_report*/) {
  if (guarded) throw CodeFailure(concat("internal error in LLVM: ", reason));
  std::fprintf(stderr, "LLVM ERROR: %s\n", reason);
}

void on_failed_allocation(void* /*data*/, const char* reason, bool crash_report) {
  if (guarded) throw std::bad_alloc();
  on_fatal_error(nullptr, reason, crash_report);
  std::abort();
}

void on_diagnostic(DiagnosticArgument argument, void* /*data*/) {
  const llvm::DiagnosticInfo& diagnostic = diagnostic_of(argument);
  if (diagnostic.getSeverity() != llvm::DS_Error) return;
  std::string reason;
  llvm::raw_string_ostream stream(reason);
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic.print(printer);
  on_fatal_error(nullptr, reason.c_str(), false);
}

class TimeGate final : public llvm::OptPassGate {
 public:
  bool isEnabled() const override {
    Stage::check_time();
    return false;
  }
};

}  // namespace

void run_guarded(llvm::LLVMContext& context, llvm::function_ref<void()> work) {
  context.setOptPassGate(made_once([] {
    llvm::install_fatal_error_handler(on_fatal_error);
    llvm::install_bad_alloc_error_handler(on_failed_allocation);
    return TimeGate();
  }));
  context.setDiagnosticHandlerCallBack(on_diagnostic);
  const llvm::SaveAndRestore<bool> guard(guarded, true);
  work();
}

}  // namespace trefoil::lanepipe
