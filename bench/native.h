#pragma once

#include "trial.h"
#include "workload.h"

// Plain loops on every core, with no OpenCL. Their arguments must outlive the trials.
namespace trefoil::bench {

MakeTrial native_triad_trial(const Workload& triad);

// A multiply-add counts as two operations.
MakeTrial native_fma_trial(double operations);

MakeTrial native_read_trial(const Bytes& data);

}  // namespace trefoil::bench
