#include "simulator/amd/isa/operations.h"

#include <string_view>

#include "simulator/amd/fault.h"

namespace trefoil::simulator {
namespace {

// Parts of names that changed while the meaning did not. Memory operations are added by both names.
constexpr std::pair<std::string_view, std::string_view> renamed[] = {
    {"and_not0", "andn1"},
    {"and_not1", "andn2"},
    {"or_not0", "orn1"},
    {"or_not1", "orn2"},
    {"s_ctz_i32_", "s_ff1_i32_"},
    {"s_clz_i32_u", "s_flbit_i32_b"},
    {"s_cls_i32", "s_flbit_i32"},
    {"v_ctz_i32_b32", "v_ffbl_b32"},
    {"v_clz_i32_u32", "v_ffbh_u32"},
    {"v_cls_i32", "v_ffbh_i32"},
    {"dx9_zero", "legacy"},
    {"cvt_pk_rtz", "cvt_pkrtz"},
    {"cvt_pk_norm", "cvt_pknorm"},
    {"cvt_floor", "cvt_flr"},
    {"cvt_nearest", "cvt_rpi"},
    {"s_set_inst_prefetch_distance", "s_inst_prefetch"},
};

}  // namespace

Operations::Operations() {
  add_scalar_operations(*this);
  add_control_operations(*this);
  add_integer_operations(*this);
  add_real_operations(*this);
  add_comparisons(*this);
  add_cross_lane_operations(*this);
  add_memory_operations(*this);
  add_local_memory_operations(*this);
  add_image_operations(*this);
}

void Operations::add(const std::string& name, Operation operation) {
  if (!by_name_.emplace(name, std::move(operation)).second) throw Fault(name, " has two meanings");
}

const Operation* Operations::find(std::string name) {
  // Mesa's thread may still submit while the process exits.
  static const Operations& operations = *new Operations;
  for (const auto& [now, before] : renamed) {
    if (const size_t at = name.find(now); at != std::string::npos) {
      name.replace(at, now.size(), before);
    }
  }
  const auto found = operations.by_name_.find(name);
  return found == operations.by_name_.end() ? nullptr : &found->second;
}

}  // namespace trefoil::simulator
