#include "drivers/lanepipe/jit.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <fstream>
#include <mutex>

#include "drivers/lanepipe/bit_selections.h"
#include "drivers/lanepipe/hoist_invariants.h"
#include "drivers/lanepipe/llvm_guard.h"
#include "drivers/lanepipe/llvm_version.h"
#include "drivers/lanepipe/target.h"
#include "drivers/lanepipe/wrapping_loops.h"
#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/RTDyldMemoryManager.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/SymbolSize.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "util/code_failure.h"
#include "util/concat.h"
#include "util/object_mutex.h"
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

// Before and after protect_wrapping_loops().
std::array<std::string, 2> scalar_passes(bool unrolls) {
  return {concat("function(mem2reg,early-cse<memssa>,adce,simplifycfg,", combine_instructions,
                 ",loop-mssa(loop-rotate,licm),simplifycfg,loop(indvars))"),
          concat("function(loop-vectorize,slp-vectorizer,", combine_instructions,
                 unrolls ? ",loop-unroll<O2>,early-cse" : "", ",simplifycfg)")};
}

// In LLVM instructions. Past these, the time of the vectorisers, of the loop passes and of the code
// generator grows much faster than the code.
constexpr unsigned most_vectorised = 3000;
constexpr unsigned most_rotated = 10000;
constexpr unsigned longest_block = 1000;
// The code generator takes about a kibibyte for each.
constexpr unsigned most_instructions = 4'000'000;

void check(llvm::Error error) {
  if (error) throw CodeFailure(llvm::toString(std::move(error)));
}

template <typename Value>
Value take(llvm::Expected<Value> result) {
  check(result.takeError());
  return std::forward<Value>(*result);
}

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
  }

  static Machines& instance() {
    static auto* const machines = new Machines;
    return *machines;
  }

  static llvm::TargetMachine* make() {
    const std::string triple = llvm::sys::getProcessTriple();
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
  auto& target = static_cast<llvm::LLVMTargetMachine&>(machine);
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
  steps->setInitialized();
  if (cannot_select ||
      target.addAsmPrinter(generator, stream, nullptr, type, functions->getMMI().getContext())) {
    throw CodeFailure("LLVM cannot make code for this processor");
  }
  generator.run(module);
  delete &generator;
  return std::string(bytes);
}

void run_passes(llvm::TargetMachine& machine, llvm::Module& module, const char* passes) {
  const std::unique_ptr<LLVMOpaquePassBuilderOptions, void (*)(LLVMPassBuilderOptionsRef)> options(
      LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  check(
      llvm::unwrap(LLVMRunPasses(llvm::wrap(&module), passes,
                                 reinterpret_cast<LLVMTargetMachineRef>(&machine), options.get())));
}

void optimize(llvm::TargetMachine& machine, llvm::Module& module, Treatment treatment) {
  const unsigned size = module.getInstructionCount();
  if (treatment.scalar && size <= most_vectorised) {
    const auto passes = scalar_passes(treatment.long_loops);
    run_passes(machine, module, passes[0].c_str());
    protect_wrapping_loops(module);
    run_passes(machine, module, passes[1].c_str());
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

std::string optimize_and_generate(llvm::TargetMachine& machine, llvm::Module& module,
                                  Treatment treatment) {
  {
    const Stage stage(treatment.kernel, "LLVM's passes");
    optimize(machine, module, treatment);
    if (host_target().mask_registers) fence_bit_selections(module);
    split_long_blocks(module);
  }
  if (settings().debug.llvm) module.print(llvm::errs(), nullptr);
  if (settings().debug.assembly) {
    llvm::errs() << generate(machine, *llvm::CloneModule(module), assembly_file, treatment);
  }
  const Stage stage(treatment.kernel, "code generation");
  return generate(machine, module, object_file, treatment);
}

// Each object's sections come from one mapping, so that they are within reach of 32-bit offsets.
class NearbySections : public llvm::RTDyldMemoryManager {
 public:
  bool needsToReserveAllocationSpace() override { return true; }

  void reserveAllocationSpace(uintptr_t code, SectionAlignment /*alignment*/, uintptr_t constants,
                              SectionAlignment /*alignment*/, uintptr_t variables,
                              SectionAlignment /*alignment*/) override {
    using llvm::sys::Memory;
    constexpr size_t room_to_align = 1024;
    std::error_code ignored;  // An empty block makes every section fail, which the linker reports.
    block_ = llvm::sys::OwningMemoryBlock(
        Memory::allocateMappedMemory(code + constants + variables + room_to_align, nullptr,
                                     Memory::MF_READ | Memory::MF_WRITE, ignored));
    next_ = block_.base();
    left_ = block_.allocatedSize();
  }

  uint8_t* allocateCodeSection(uintptr_t size, unsigned alignment, unsigned /*id*/,
                               llvm::StringRef /*name*/) override {
    if (!std::align(std::max(alignment, 1U), size, next_, left_)) return nullptr;
    left_ -= size;
    return static_cast<uint8_t*>(std::exchange(next_, static_cast<uint8_t*>(next_) + size));
  }

  // Kernels have no variables, so all can be made read-only together.
  uint8_t* allocateDataSection(uintptr_t size, unsigned alignment, unsigned id,
                               llvm::StringRef name, bool /*read_only*/) override {
    return allocateCodeSection(size, alignment, id, name);
  }

  bool finalizeMemory(std::string* reason) override {
    using llvm::sys::Memory;
    const auto error =
        Memory::protectMappedMemory(block_.getMemoryBlock(), Memory::MF_READ | Memory::MF_EXEC);
    if (error && reason) *reason = error.message();
    return bool(error);
  }

 private:
  llvm::sys::OwningMemoryBlock block_;
  void* next_ = nullptr;
  size_t left_ = 0;
};

struct Linker {
  llvm::orc::ExecutionSession session{
      std::make_unique<llvm::orc::UnsupportedExecutorProcessControl>()};
  llvm::orc::RTDyldObjectLinkingLayer layer{session,
                                            [] { return std::make_unique<NearbySections>(); }};
  // Processors without an instruction for it call these for fma, rounding and halves.
  llvm::orc::JITDylib& support = session.createBareJITDylib("support");
  std::atomic<uint64_t> loaded = 0;
  ObjectMutex unloading;  // A forked child cannot tell that the session's own lock is held.

  Linker() {
    session.setErrorReporter([](llvm::Error error) { llvm::consumeError(std::move(error)); });
    for (const char* name : {"libm.so.6", "libgcc_s.so.1"}) {
      support.addGenerator(take(llvm::orc::DynamicLibrarySearchGenerator::Load(name, '\0')));
    }
  }

  static Linker& instance() {
    static auto* const linker = new Linker;
    return *linker;
  }
};

// perf looks for the names of generated code in this file.
void tell_perf(std::string_view object, Entry entry, std::string_view name) {
  const auto file = take(llvm::object::ObjectFile::createObjectFile({object, ""}));
  const auto symbols = llvm::object::computeSymbolSizes(*file);
  const auto is_entry = [](const auto& symbol) {
    return take(symbol.first.getName()) == entry_name;
  };
  const uint64_t start = reinterpret_cast<uintptr_t>(entry) -
                         take(std::ranges::find_if(symbols, is_entry)->first.getAddress());
  std::ofstream map(concat("/tmp/perf-", getpid(), ".map"), std::ios::app);
  for (const auto& [symbol, size] : symbols) {
    if (take(symbol.getType()) != llvm::object::SymbolRef::ST_Function) continue;
    map << std::hex << start + take(symbol.getAddress()) << ' ' << size << ' ' << name << '\n';
  }
}

}  // namespace

std::string compile_object(Treatment treatment, llvm::function_ref<void(llvm::Module&)> fill) {
  static LibraryUse compiling;
  const Working working(compiling);
  Machines::Lease machine = Machines::borrow();
  const DebugTopics& debug = settings().debug;
  auto context = std::make_unique<llvm::LLVMContext>();
  context->setDiscardValueNames(!debug.llvm && !debug.assembly);
  use_opaque_pointers(*context);
  llvm::Module& module = *new llvm::Module("lanepipe", *context);  // The context owns it.
  module.setTargetTriple(machine->getTargetTriple().str());
  module.setDataLayout(machine->createDataLayout());
  fill(module);
  check_module(module);

  std::string object;
  try {
    run_guarded(*context, [&] { object = optimize_and_generate(*machine, module, treatment); });
  } catch (...) {
    std::ignore = context.release();
    std::ignore = machine.release();
    throw;
  }
  return object;
}

LoadedObject::LoadedObject(std::string_view object, std::string_view name)
    : library_(&Linker::instance().session.createBareJITDylib(
                   std::to_string(++Linker::instance().loaded)),
               [](llvm::orc::JITDylib* library) {
                 const std::scoped_lock lock(Linker::instance().unloading);
                 llvm::consumeError(Linker::instance().session.removeJITDylib(*library));
               }) {
  Linker& linker = Linker::instance();
  library_->addToLinkOrder(linker.support);
  check(linker.layer.add(*library_, llvm::MemoryBuffer::getMemBufferCopy(object)));
  entry_ = function_at<Entry>(take(linker.session.lookup({library_.get()}, entry_name)));
  if (settings().debug.jit) tell_perf(object, entry_, name);
}

}  // namespace trefoil::lanepipe
