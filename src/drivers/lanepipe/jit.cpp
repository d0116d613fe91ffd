#include "drivers/lanepipe/jit.h"

#include <array>
#include <mutex>

#include "drivers/lanepipe/bit_selections.h"
#include "drivers/lanepipe/boolean_reductions.h"
#include "drivers/lanepipe/broadcast_loads.h"
#include "drivers/lanepipe/debug/inlined_accesses.h"
#include "drivers/lanepipe/debug/listing.h"
#include "drivers/lanepipe/debug/stepped_code.h"
#include "drivers/lanepipe/float_counters.h"
#include "drivers/lanepipe/float_selections.h"
#include "drivers/lanepipe/half_extremes.h"
#include "drivers/lanepipe/hoist_invariants.h"
#include "drivers/lanepipe/llvm_guard.h"
#include "drivers/lanepipe/llvm_version.h"
#include "drivers/lanepipe/stack_probes.h"
#include "drivers/lanepipe/target.h"
#include "drivers/lanepipe/unbranched_stores.h"
#include "drivers/lanepipe/wrapping_loops.h"
#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "util/code_failure.h"
#include "util/concat.h"
#include "util/settings.h"
#include "util/stage.h"
#include "util/working.h"

namespace trefoil::lanepipe {
namespace {

// NIR has done the algebra, and the emitter has chosen the vector forms. InstCombine would only
// undo those choices: it narrows boolean vectors to single bits.
constexpr const char* vector_passes =
    "function(mem2reg,early-cse<memssa>,adce,simplifycfg,loop-mssa(loop-rotate,licm),early-cse,"
    "sink)";
// Before and after hoist_invariants().
constexpr std::array long_code_passes{
    "function(mem2reg,early-cse<memssa>,adce,simplifycfg,loop-simplify)",
    "function(early-cse,sink)"};

// What optimize() does to scalar code between its own steps.
std::array<std::string, 4> scalar_passes(bool unrolls) {
  // Two sides that do the same to different values become selects.
  constexpr const char* join_sides = "simplifycfg<hoist-common-insts;sink-common-insts>";
  return {
      "function(mem2reg,early-cse<memssa>,adce,simplifycfg)",
      concat("function(loop-mssa(loop-rotate,licm),", join_sides, ",loop(indvars))"),
      "function(loop-vectorize,slp-vectorizer)",
      concat("function(simplifycfg", unrolls ? ",loop-unroll<O2>,early-cse,simplifycfg)" : ")")};
}

// In LLVM instructions. Past these, the time of the vectorisers, of the loop passes and of the code
// generator grows much faster than the code.
constexpr unsigned most_vectorised = 3000;
constexpr unsigned most_rotated = 10000;
constexpr unsigned longest_block = 1000;
// The code generator takes about a kibibyte for each.
constexpr unsigned most_instructions = 4'000'000;

// A machine serves one thread at a time, and takes long enough to make to be worth keeping.
class Machines {
 public:
  using Lease = std::unique_ptr<llvm::TargetMachine, void (*)(llvm::TargetMachine*)>;

  static Lease borrow() {
    const auto give_back = [](llvm::TargetMachine* machine) {
      const std::scoped_lock lock(instance().mutex_);
      instance().idle_.push_back(machine);
    };
    const std::scoped_lock lock(instance().mutex_);
    auto& idle = instance().idle_;
    if (idle.empty()) return {make(), give_back};
    Lease machine(idle.back(), give_back);
    idle.pop_back();
    return machine;
  }

 private:
  Machines() {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    if (host_target().arm) llvm::InitializeNativeTargetAsmParser();  // For the stack probes.
  }

  static Machines& instance() {
    static auto* const machines = new Machines;
    return *machines;
  }

  static llvm::TargetMachine* make() {
    const auto triple = process_triple();
    std::string error;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
    if (!target) throw CodeFailure(error);
    return target->createTargetMachine(triple, host_target().processor, host_target().features, {},
                                       llvm::Reloc::PIC_, llvm::CodeModel::Small);
  }

  std::mutex mutex_;
  std::vector<llvm::TargetMachine*> idle_;
};

std::string generate(llvm::TargetMachine& machine, llvm::Module& module, llvm::CodeGenFileType type,
                     Treatment treatment) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  // Not destroyed by an exception; see run_guarded().
  auto& generator = *new llvm::legacy::PassManager;
  auto& target = static_cast<GeneratingMachine&>(machine);
  auto* functions = new llvm::MachineModuleInfoWrapperPass(&target);
  llvm::TargetPassConfig* steps = target.createPassConfig(generator);
  generator.add(steps);
  generator.add(functions);
  steps->setDisableVerify(true);
  // This one moves a long sum's additions to its end, so that every term has to be kept. The
  // others take long, and a processor that runs out of order gains nothing from them.
  steps->disablePass(&llvm::MachineCombinerID);
  steps->disablePass(&llvm::PostRASchedulerID);
  steps->disablePass(&llvm::PostMachineSchedulerID);
  if (treatment.ordered) steps->disablePass(&llvm::MachineSchedulerID);
  const bool cannot_select = steps->addISelPasses();
  steps->addMachinePasses();
  probe_stacks(module, generator);
  if (!module.debug_compile_units().empty() && !treatment.stepped) {
    generator.add(create_inlined_access_pass());
  }
  steps->setInitialized();
  if (cannot_select ||
      target.addAsmPrinter(generator, stream, nullptr, type, functions->getMMI().getContext())) {
    throw CodeFailure("LLVM cannot make code for this processor");
  }
  generator.run(module);
  delete &generator;
  if (type == object_file) return std::string(bytes);
  return with_source_lines(bytes.str(), machine.getMCAsmInfo()->getCommentString());
}

void run_passes(llvm::TargetMachine& machine, llvm::Module& module, const char* passes) {
  const std::unique_ptr<LLVMOpaquePassBuilderOptions, void (*)(LLVMPassBuilderOptionsRef)> options(
      LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  check(
      llvm::unwrap(LLVMRunPasses(llvm::wrap(&module), passes,
                                 reinterpret_cast<LLVMTargetMachineRef>(&machine), options.get())));
}

void combine(llvm::TargetMachine& machine, llvm::Module& module) {
  const std::string passes = concat("function(", combine_instructions, ")");
  keeping_float_selections(module, [&] { run_passes(machine, module, passes.c_str()); });
}

void optimize(llvm::TargetMachine& machine, llvm::Module& module, Treatment treatment) {
  const unsigned size = module.getInstructionCount();
  if (treatment.stepped) {
    prepare_for_stepping(module);
  } else if (treatment.scalar && size <= most_vectorised) {
    const auto passes = scalar_passes(treatment.long_loops);
    run_passes(machine, module, passes[0].c_str());
    combine(machine, module);
    protect_float_counters(module);
    run_passes(machine, module, passes[1].c_str());
    protect_wrapping_loops(module);
    run_passes(machine, module, passes[2].c_str());
    combine(machine, module);
    unbranch_stores(module);
    run_passes(machine, module, passes[3].c_str());
    widen_half_extremes(module);
  } else if (size <= most_rotated) {
    run_passes(machine, module, vector_passes);
  } else {
    run_passes(machine, module, long_code_passes[0]);
    hoist_invariants(module);
    run_passes(machine, module, long_code_passes[1]);
  }
}

void split_long_blocks(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::BasicBlock& block : function) {
      unsigned length = 0;
      for (llvm::Instruction& instruction : block) {
        if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction)) length = 0;
        if (++length <= longest_block) continue;
        // The code generator would join the two again if nothing could jump between them.
        llvm::BlockAddress::get(block.splitBasicBlock(&instruction));
        break;
      }
    }
  }
}

void check_module(const llvm::Module& module) {
  if (module.getInstructionCount() > most_instructions) {
    throw CodeFailure(concat("its code is over the limit of ", most_instructions, " instructions"));
  }
  // LLVM may crash on bad code, and a fault of ours must only cost the launch.
  std::string faults;
  if (llvm::raw_string_ostream stream(faults); llvm::verifyModule(module, &stream)) {
    throw CodeFailure("internal error, bad LLVM code: " + faults);
  }
}

// perf ends each question to addr2line with one about address zero, and waits for ever unless
// nothing is there. A whole cache line leaves the code aligned as it was.
void keep_code_off_zero(llvm::Module& module) {
  auto* padding = llvm::ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), 64);
  module.begin()->setPrefixData(llvm::Constant::getNullValue(padding));
}

std::string optimize_and_generate(llvm::TargetMachine& machine, llvm::Module& module,
                                  Treatment treatment, llvm::CodeGenFileType type) {
  {
    const Stage stage(treatment.kernel, "LLVM's passes");
    optimize(machine, module, treatment);
    if (host_target().mask_registers) {
      fence_bit_selections(module);
      fence_broadcast_loads(module);
    }
    if (host_target().arm) {
      fence_float_selections(module);
      sum_boolean_reductions(module);
    }
    split_long_blocks(module);
  }
  if (settings().debug.llvm) module.print(llvm::errs(), nullptr);
  if (settings().debug.assembly) {
    llvm::errs() << generate(machine, *llvm::CloneModule(module), assembly_file, treatment);
  }
  if (type == object_file) keep_code_off_zero(module);
  const Stage stage(treatment.kernel, "code generation");
  return generate(machine, module, type, treatment);
}

bool is_called_by_llvm(const llvm::TargetMachine& machine, const llvm::Module& module,
                       std::string_view name) {
  const llvm::TargetLowering& lowering =
      *machine.getSubtargetImpl(*module.begin())->getTargetLowering();
  for (unsigned call = 0; call < llvm::RTLIB::UNKNOWN_LIBCALL; ++call) {
    const char* called = lowering.getLibcallName(llvm::RTLIB::Libcall(call));
    if (called && called == name) return true;
  }
  return false;
}

// Debuggers and profilers show these. A kernel may have any name, but the code must still find the
// functions of the C library that LLVM calls.
void name_functions(const llvm::TargetMachine& machine, llvm::Module& module,
                    std::string_view kernel) {
  const bool is_taken = kernel.empty() ||
                        !(llvm::isAlpha(kernel.front()) || kernel.front() == '_') ||
                        kernel.starts_with("llvm.") || is_called_by_llvm(machine, module, kernel);
  const std::string name = concat(is_taken ? "kernel." : "", kernel);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration())
      function.setName(function.hasLocalLinkage() ? name + ".called" : name);
  }
}

std::string compile(Treatment treatment, llvm::function_ref<void(llvm::Module&)> fill,
                    llvm::CodeGenFileType type) {
  static LibraryUse compiling;
  const Working working(compiling);
  Machines::Lease machine = Machines::borrow();
  const DebugTopics& debug = settings().debug;
  auto context = std::make_unique<llvm::LLVMContext>();
  context->setDiscardValueNames(!debug.llvm && !debug.assembly);
  use_opaque_pointers(*context);
  llvm::Module& module = *new llvm::Module("lanepipe", *context);  // The context owns it.
  module.setTargetTriple(process_triple());
  module.setDataLayout(machine->createDataLayout());
  fill(module);
  name_functions(*machine, module, treatment.kernel);
  check_module(module);

  std::string object;
  try {
    run_guarded(*context,
                [&] { object = optimize_and_generate(*machine, module, treatment, type); });
  } catch (...) {
    std::ignore = context.release();
    std::ignore = machine.release();
    throw;
  }
  return object;
}

}  // namespace

std::string compile_object(Treatment treatment, llvm::function_ref<void(llvm::Module&)> fill) {
  return compile(treatment, fill, object_file);
}

std::string compile_assembly(Treatment treatment, llvm::function_ref<void(llvm::Module&)> fill) {
  return compile(treatment, fill, assembly_file);
}

}  // namespace trefoil::lanepipe
