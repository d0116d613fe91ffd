#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "program/compiler.h"
#include "runtime/objects/context.h"
#include "util/object_mutex.h"

namespace trefoil {

class DeviceCode;

// What the last compile, link or build left on one device. A failure is such a result too.
struct Build {
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
  compiler::ModulePointer module;
  std::shared_ptr<DeviceCode> code;  // Only for a built executable.
};

// What clCompileProgram, clLinkProgram and clBuildProgram have in common.
struct BuildRequest {
  std::vector<Ref<Device>> devices;  // No device twice.
  std::string options;
  // With a callback, the work runs in the background.
  std::function<void(cl_program)> callback;
};

class Program final : public ContextObject<cl_program, CL_INVALID_PROGRAM> {
 public:
  // From source. `compiler::Il` holds a module's words, and `il` its bytes as they were given.
  Program(Context& context, std::string source);
  Program(Context& context, compiler::Il input, std::string il);
  // From one binary for each device.
  Program(Context& context, std::span<const Ref<Device>> devices,
          std::span<const compiler::ModulePointer> binaries);
  ~Program() override;

  std::span<const Ref<Device>> devices() const { return devices_; }
  bool has(const Device& device) const;
  // Null unless the program was made from that.
  const std::string* source() const;
  const std::string* il() const;

  Build last_build(const Device& device) const;
  // The executable that `device` runs, or null.
  std::shared_ptr<DeviceCode> code(const Device& device) const;
  // The executable of the first device that has one. Throws CL_INVALID_PROGRAM_EXECUTABLE.
  compiler::ModulePointer executable() const;

  // Each throws if the work cannot begin. Work that fails leaves its log in last_build(), and
  // without a callback is thrown as well.
  void build(BuildRequest request);
  void compile(BuildRequest request, std::vector<compiler::Header> headers);
  // Calls `begun` with the new program as soon as the link begins.
  static void link(Context& context, BuildRequest request, std::span<const Ref<Program>> inputs,
                   const std::function<void(const Ref<Program>&)>& begun);

  void specialize(cl_uint id, std::span<const std::byte> value);

  // A kernel that the application holds. While there is one, the program cannot be built again, so
  // code() does not change. Making one throws CL_INVALID_PROGRAM_EXECUTABLE unless some device has
  // an executable and none is building.
  class Attachment {
   public:
    explicit Attachment(Program& program);
    Attachment(const Attachment&) = delete;
    Attachment& operator=(const Attachment&) = delete;
    ~Attachment();

   private:
    Ref<Program> program_;
  };

 private:
  struct Job;
  enum class Origin { source, il, binary, link };

  Program(Context& context, Origin origin, std::span<const Ref<Device>> devices, std::string text);

  size_t index_of(const Device& device) const;
  // These two need the lock.
  const Build& first_executable() const;
  void require_buildable(compiler::Step step, const Device& device) const;
  void start(compiler::Step step, BuildRequest request, std::vector<compiler::Header> headers);
  void run(const Job& job);
  void perform(const Job& job);

  const Origin origin_;
  const std::vector<Ref<Device>> devices_;
  const std::string text_;  // The source, or the IL's bytes.

  mutable ObjectMutex mutex_;
  compiler::Il il_;
  std::vector<Build> builds_;  // One for each device.
  unsigned attachments_ = 0;
};

}  // namespace trefoil
