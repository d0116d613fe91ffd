#pragma once

#include "program/feature_set.h"
#include "program/log.h"
#include "program/module.h"

namespace trefoil::compiler {

// Logs an error for each feature of the module that the device lacks. Throws BadInput.
void check_features(const Module& module, const FeatureSet& features, Log& log);

// Logs an error or a warning for each kernel that needs more than the device has.
void check_limits(const Module& module, const FeatureSet& features, Log& log);

}  // namespace trefoil::compiler
