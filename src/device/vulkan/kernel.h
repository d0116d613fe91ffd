#pragma once

#include <list>
#include <memory>
#include <optional>

#include "device/vulkan/pipeline.h"
#include "device/vulkan/variant.h"
#include "util/code_failure.h"

namespace trefoil::device::vulkan {

// A kernel as NIR, and its pipelines. For one thread at a time.
class Kernel {
 public:
  // Takes ownership of `shader`.
  Kernel(const Device& device, nir_shader* shader);

  uint32_t private_bytes() const;

  struct Dispatch {
    const Pipeline& pipeline;
    Size grid;
  };
  // The launch's addresses are bound. Compiles a pipeline if none suits. Throws CodeFailure.
  Dispatch prepare(const Launch& launch);

 private:
  struct Compiled {
    Variant variant;
    std::optional<Pipeline> pipeline;
    std::optional<CodeFailure> failure;
  };

  const Compiled& compile(Variant variant);

  const Device& device_;
  std::unique_ptr<nir_shader, void (*)(void*)> shader_;
  Interests interests_;
  std::list<Compiled> compiled_;
};

}  // namespace trefoil::device::vulkan
