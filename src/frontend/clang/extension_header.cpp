#include "frontend/clang/extension_header.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "frontend/ir/instruction_calls.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

constexpr auto lengths = std::to_array<std::string_view>({"", "2", "3", "4", "8", "16"});
constexpr auto group_operations = std::to_array<std::pair<const char*, SpvGroupOperation>>(
    {{"reduce", SpvGroupOperationReduce},
     {"scan_inclusive", SpvGroupOperationInclusiveScan},
     {"scan_exclusive", SpvGroupOperationExclusiveScan}});

class HeaderWriter {
 public:
  explicit HeaderWriter(const FeatureSet& features) : features_(features) {}

  std::string text() && {
    text_ = "\n#pragma clang system_header\n";
    const bool halves = features_.has("cl_khr_fp16");
    if (halves) text_ += "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
    if (features_.has("cl_intel_subgroups")) {
      add_shuffles();
      add_blocks();
      add_narrow_collectives();
    }
    if (features_.has("cl_khr_work_group_uniform_arithmetic")) add_uniform_arithmetic();
    if (features_.has("cl_khr_kernel_clock")) add_clocks();
    if (features_.has("cl_intel_bfloat16_conversions")) add_bfloat16();
    if (halves) text_ += "#pragma OPENCL EXTENSION cl_khr_fp16 : disable\n";
    return std::move(text_);
  }

 private:
  // Parameters have no names, or reserved ones, since the options may define any other as a macro.
  void declare(const InstructionCall& call, const auto&... signature) {
    text_ += concat("__attribute__((__overloadable__)) ", signature..., " __asm__(\"",
                    symbol_for(call, ++count_), "\");\n");
  }

  void define(const auto&... parts) {
    text_ += concat("static inline __attribute__((__overloadable__)) ", parts..., "\n");
  }

  std::vector<std::string> floats() const {
    std::vector<std::string> types{"float"};
    if (features_.has("cl_khr_fp16")) types.emplace_back("half");
    if (features_.has("cl_khr_fp64")) types.emplace_back("double");
    return types;
  }

  void add_shuffles() {
    std::vector<std::string> scalars = floats();
    scalars.insert(scalars.end(),
                   {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"});
    for (const std::string& scalar : scalars) {
      for (const std::string_view length : lengths) {
        const std::string type = concat(scalar, length);
        const std::string start = type + " intel_sub_group_shuffle";
        declare({SpvOpSubgroupShuffleINTEL}, start, "(", type, ", uint)");
        declare({SpvOpSubgroupShuffleXorINTEL}, start, "_xor(", type, ", uint)");
        declare({SpvOpSubgroupShuffleDownINTEL}, start, "_down(", type, ", ", type, ", uint)");
        declare({SpvOpSubgroupShuffleUpINTEL}, start, "_up(", type, ", ", type, ", uint)");
      }
    }
  }

  void add_blocks() {
    constexpr auto forms = std::to_array<std::array<const char*, 2>>(
        {{"", "uint"}, {"_uc", "uchar"}, {"_us", "ushort"}, {"_ui", "uint"}, {"_ul", "ulong"}});
    for (const auto& [suffix, scalar] : forms) {
      for (const std::string_view length : lengths) {
        if (length == "3") continue;
        const std::string type = concat(scalar, length);
        const std::string read = concat(type, " intel_sub_group_block_read", suffix, length, "(");
        const std::string write = concat("void intel_sub_group_block_write", suffix, length, "(");
        declare({SpvOpSubgroupBlockReadINTEL}, read, "const __global ", scalar, "*)");
        declare({SpvOpSubgroupBlockWriteINTEL}, write, "__global ", scalar, "*, ", type, ")");
        const auto add_images = [&](const char* to_read, const char* to_write) {
          declare({SpvOpSubgroupImageBlockReadINTEL}, read, to_read, " image2d_t, int2)");
          declare({SpvOpSubgroupImageBlockWriteINTEL}, write, to_write, " image2d_t, int2, ", type,
                  ")");
        };
        if (features_.has("__opencl_c_images")) add_images("__read_only", "__write_only");
        text_ += "#ifdef __opencl_c_read_write_images\n";
        add_images("__read_write", "__read_write");
        text_ += "#endif\n";
      }
    }
  }

  void add_narrow_collectives() {
    for (const std::string_view type : {"char", "uchar", "short", "ushort"}) {
      const bool is_signed = !type.starts_with('u');
      declare({SpvOpGroupBroadcast, SpvScopeSubgroup}, type, " intel_sub_group_broadcast(", type,
              ", uint)");
      for (const auto& [name, opcode] : {std::pair{"add", SpvOpGroupIAdd},
                                         {"min", is_signed ? SpvOpGroupSMin : SpvOpGroupUMin},
                                         {"max", is_signed ? SpvOpGroupSMax : SpvOpGroupUMax}}) {
        for (const auto& [kind, operation] : group_operations) {
          declare({opcode, SpvScopeSubgroup, operation}, type, " intel_sub_group_", kind, "_", name,
                  "(", type, ")");
        }
      }
    }
  }

  void add_uniform_arithmetic() {
    for (const auto& group_operation : group_operations) {
      const std::string start = concat(" work_group_", group_operation.first, "_");
      const auto add = [&](SpvOp opcode, std::string_view name, std::string_view type) {
        declare({opcode, SpvScopeWorkgroup, group_operation.second}, type, start, name, "(", type,
                ")");
      };
      for (const std::string& type : floats()) add(SpvOpGroupFMulKHR, "mul", type);
      for (const char* type : {"int", "uint", "long", "ulong"}) {
        add(SpvOpGroupIMulKHR, "mul", type);
        add(SpvOpGroupBitwiseAndKHR, "and", type);
        add(SpvOpGroupBitwiseOrKHR, "or", type);
        add(SpvOpGroupBitwiseXorKHR, "xor", type);
      }
      for (const char* name : {"and", "or", "xor"}) {
        define("int", start, "logical_", name, "(int __x) { return", start, name,
               "(__x ? 1 : 0) & 1; }");
      }
    }
  }

  void add_clocks() {
    for (const auto& [name, scope] : {std::pair{"device", SpvScopeDevice},
                                      {"work_group", SpvScopeWorkgroup},
                                      {"sub_group", SpvScopeSubgroup}}) {
      declare({SpvOpReadClockKHR, scope}, "ulong clock_read_", name, "(void)");
      declare({SpvOpReadClockKHR, scope}, "uint2 clock_read_hilo_", name, "(void)");
    }
  }

  // Rounds to the nearest even in integers. Not-a-number is only cut short, and kept quiet.
  void add_bfloat16() {
    for (const std::string_view n : lengths) {
      define("ushort", n, " intel_convert_bfloat16", n, "_as_ushort", n, "(float", n,
             " __x) { uint", n, " __bits = as_uint", n, "(__x); return convert_ushort", n,
             "(((__bits & 0x7fffffffU) > 0x7f800000U ? __bits | 0x400000U"
             " : __bits + 0x7fffU + (__bits >> 16 & 1U)) >> 16); }");
      define("float", n, " intel_convert_as_bfloat16", n, "_float", n, "(ushort", n,
             " __x) { return as_float", n, "(convert_uint", n, "(__x) << 16); }");
    }
  }

  const FeatureSet& features_;
  std::string text_;
  unsigned count_ = 0;
};

}  // namespace

bool is_extension_function(std::string_view name) {
  constexpr auto starts =
      std::to_array<std::string_view>({"intel_sub_group_", "intel_convert_", "work_group_reduce_",
                                       "work_group_scan_", "clock_read_"});
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

std::string extension_header(const FeatureSet& features) { return HeaderWriter(features).text(); }

}  // namespace trefoil::compiler
