#pragma once

// From what a Gallium driver can do to what an OpenCL device reports.

#include <vector>

#include "device/caps.h"
#include "program/feature_set.h"
#include "runtime/objects/features.h"

namespace trefoil {

Features features_of(const device::Caps& caps);
Limits limits_of(const device::Caps& caps);

std::vector<cl_name_version> extensions_of(const Features& features, const device::Caps& caps);
std::vector<cl_name_version> language_features_of(const Features& features);
compiler::FeatureSet compiler_features_of(const device::Caps& caps);

// Those that every device has. They are all that the platform itself reports.
std::vector<cl_name_version> platform_extensions();

}  // namespace trefoil
