#pragma once

#include "program/feature_set.h"
#include "program/log.h"
#include "program/module.h"

namespace trefoil::compiler {

// Describes the module's kernels, and logs what each needs beyond the device. A kernel that needs a
// feature that the device lacks gets a refusal, which is an error only if all kernels have one.
// Throws BadInput.
ModulePointer for_device(Module module, const FeatureSet& features, Log& log);

}  // namespace trefoil::compiler
