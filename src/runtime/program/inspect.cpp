#include "runtime/program/inspect.h"

#include <algorithm>

#include "lower/lower.h"
#include "util/code_failure.h"
#include "util/concat.h"

namespace trefoil {

std::string inspect_kernels(const device::Screen& screen, const compiler::ModulePointer& executable,
                            Inspection wanted) {
  const lower::Target target = lower::Target::of(screen.caps(), screen.nir_options());
  // Only such a device is given positions.
  if (!target.lowers_all_operations) return {};
  static LibraryUse inspecting;
  const Working working(inspecting);
  const lower::ParsedExecutable program(executable);
  std::string text;
  for (const compiler::KernelInfo& kernel : executable->kernels) {
    if (!kernel.refusal.empty()) continue;
    lower::LaunchPromise promise{.whole_range = true};
    std::ranges::copy(kernel.required_group_size, promise.group_size.begin());
    try {
      const lower::Shader shader =
          lower::specialize(program.lower(kernel, target), promise, target);
      screen.finalize(shader.get());
      text += wanted == Inspection::remarks ? screen.remarks(shader.get())
                                            : screen.assembly(shader.get());
    } catch (const CodeFailure& failure) {
      const std::string reason = concat("kernel '", kernel.name, "' cannot run: ", failure.what());
      if (wanted == Inspection::assembly) throw CodeFailure(reason);
      text += concat("trefoil: remark: ", reason, '\n');
    }
  }
  return text;
}

}  // namespace trefoil
