#include "drivers/lanepipe/loaded_object.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "drivers/lanepipe/debug/profiler.h"
#include "drivers/lanepipe/llvm_guard.h"
#include "drivers/lanepipe/llvm_version.h"
#include "drivers/lanepipe/orc_version.h"
#include "llvm/ExecutionEngine/JITEventListener.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/RTDyldMemoryManager.h"
#include "util/object_mutex.h"
#include "util/settings.h"
#include "util/working.h"

namespace trefoil::lanepipe {
namespace {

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
    next_ = static_cast<char*>(block_.base()) + code;
    left_ = block_.base() ? block_.allocatedSize() - code : 0;
  }

  // There is one, and tell_profiler() wants it first.
  uint8_t* allocateCodeSection(uintptr_t /*size*/, unsigned /*alignment*/, unsigned /*id*/,
                               llvm::StringRef /*name*/) override {
    return static_cast<uint8_t*>(block_.base());
  }

  // Kernels have no variables, so all can be made read-only together.
  uint8_t* allocateDataSection(uintptr_t size, unsigned alignment, unsigned /*id*/,
                               llvm::StringRef /*name*/, bool /*read_only*/) override {
    if (!std::align(std::max(alignment, 1U), size, next_, left_)) return nullptr;
    left_ -= size;
    return static_cast<uint8_t*>(std::exchange(next_, static_cast<uint8_t*>(next_) + size));
  }

  // Debuggers read these in the object. With any registered, libgcc takes one lock for every frame
  // of every exception in the application.
  void registerEHFrames(uint8_t* /*start*/, uint64_t /*address*/, size_t /*size*/) override {}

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

// LLVM's list of objects for gdb is a static object, which exit() may destroy before ours.
class Debugger : public llvm::JITEventListener {
 public:
  void notifyObjectLoaded(ObjectKey key, const llvm::object::ObjectFile& object,
                          const llvm::RuntimeDyld::LoadedObjectInfo& sections) override {
    tell([&](JITEventListener& list) { list.notifyObjectLoaded(key, object, sections); });
  }

  void notifyFreeingObject(ObjectKey key) override {
    tell([&](JITEventListener& list) { list.notifyFreeingObject(key); });
  }

 private:
  void tell(llvm::function_ref<void(JITEventListener&)> change) {
    try {
      const Working working(use_);
      change(*createGDBRegistrationListener());
    } catch (const std::runtime_error&) {
      // The list is gone.
    }
  }

  LibraryUse use_;
};

struct Linker {
  llvm::orc::ExecutionSession session{make_process_control()};
  llvm::orc::RTDyldObjectLinkingLayer layer{
      session, [](const auto&... /*object*/) { return std::make_unique<NearbySections>(); }};
  // Processors without an instruction for it call these for fma, rounding and halves.
  llvm::orc::JITDylib& support = session.createBareJITDylib("support");
  Debugger debugger;
  std::atomic<uint64_t> loaded = 0;
  ObjectMutex unloading;  // A forked child cannot tell that the session's own lock is held.

  Linker() {
    layer.registerJITEventListener(debugger);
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

// Its name, and its offset in the code.
std::pair<llvm::StringRef, uint64_t> entry_of(std::string_view object) {
  using llvm::object::SymbolRef;
  const auto file = take(llvm::object::ObjectFile::createObjectFile({object, ""}));
  for (const SymbolRef& symbol : file->symbols()) {
    if (take(symbol.getType()) == SymbolRef::ST_Function &&
        (take(symbol.getFlags()) & SymbolRef::SF_Global) != 0) {
      return {take(symbol.getName()), take(symbol.getAddress())};
    }
  }
  throw CodeFailure("internal error, the code has no entry");
}

}  // namespace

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
  const auto [symbol, offset] = entry_of(object);
  entry_ = function_at<Entry>(take(linker.session.lookup({library_.get()}, symbol)));
  if (settings().debug.jit) tell_profiler(object, reinterpret_cast<char*>(entry_) - offset, name);
}

}  // namespace trefoil::lanepipe
