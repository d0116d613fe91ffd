#include "frontend/clang/language.h"

#include <llvm/Support/Regex.h>

#include <algorithm>
#include <array>

#include "frontend/clang/source_files.h"
#include "frontend/llvm_version.h"
#include "program/bounds.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

constexpr auto languages = std::to_array<std::string_view>(
    {"CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CL3.1", "CLC++", "CLC++1.0", "CLC++2021"});

constexpr auto fixed_arguments = std::to_array<std::string_view>({
    "-triple",
    "spir64-unknown-unknown",
    "-x",
    "cl",
    // Parsing the declarations of all built-in functions would take most of a small build's time.
    "-fdeclare-opencl-builtins",
    "-nostdsysteminc",
    "-nobuiltininc",
    // No pass runs, but -O0 would mark every function noinline and drop plain inline definitions.
    "-O1",
    "-disable-lifetime-markers",
    "-relaxed-aliasing",
    "-cl-kernel-arg-info",
    "-ferror-limit",
    "50",
    // With these, Clang's header defines the macros of features that the device may lack.
    "-U__SPIR__",
    "-U__SPIRV__",
});

struct Hint {
  std::string_view name;  // The start of an identifier that Clang does not know.
  std::string_view feature;
  bool needs_opencl_2 = false;
};

// The first that fits is used.
constexpr auto unknown_name_hints = std::to_array<Hint>({
    {"sub_group_shuffle_up", "cl_khr_subgroup_shuffle_relative"},
    {"sub_group_shuffle_down", "cl_khr_subgroup_shuffle_relative"},
    {"sub_group_shuffle", "cl_khr_subgroup_shuffle"},
    {"sub_group_clustered_rotate", "cl_khr_subgroup_rotate"},
    {"sub_group_rotate", "cl_khr_subgroup_rotate"},
    {"sub_group_clustered_", "cl_khr_subgroup_clustered_reduce"},
    {"sub_group_elect", "cl_khr_subgroup_non_uniform_vote"},
    {"sub_group_non_uniform_a", "cl_khr_subgroup_non_uniform_vote"},
    {"sub_group_non_uniform_broadcast", "cl_khr_subgroup_ballot"},
    {"sub_group_non_uniform_", "cl_khr_subgroup_non_uniform_arithmetic"},
    {"sub_group_ballot", "cl_khr_subgroup_ballot"},
    {"sub_group_inverse_ballot", "cl_khr_subgroup_ballot"},
    {"sub_group_broadcast_first", "cl_khr_subgroup_ballot"},
    {"sub_group_", "cl_khr_subgroups"},
    {"get_sub_group_", "cl_khr_subgroups"},
    {"get_max_sub_group_size", "cl_khr_subgroups"},
    {"get_num_sub_groups", "cl_khr_subgroups"},
    {"intel_sub_group_", "cl_intel_subgroups"},
    {"clock_read_", "cl_khr_kernel_clock"},
    {"work_group_barrier", "", true},
    {"work_group_", "__opencl_c_work_group_collective_functions", true},
    {"to_global", "__opencl_c_generic_address_space", true},
    {"to_local", "__opencl_c_generic_address_space", true},
    {"to_private", "__opencl_c_generic_address_space", true},
    {"get_fence", "__opencl_c_generic_address_space", true},
    {"memory_order_seq_cst", "__opencl_c_atomic_order_seq_cst", true},
    {"memory_scope_all_", "__opencl_c_atomic_scope_all_devices", true},
    {"atomic_long", "cl_khr_int64_base_atomics", true},
    {"atomic_ulong", "cl_khr_int64_base_atomics", true},
    {"atomic_", "", true},
    {"memory_order_", "", true},
    {"memory_scope_", "", true},
    {"get_global_linear_id", "", true},
    {"get_local_linear_id", "", true},
    {"get_enqueued_local_size", "", true},
    {"bitfield_", "cl_khr_extended_bit_ops"},
    {"bit_reverse", "cl_khr_extended_bit_ops"},
    {"dot_4x8packed", "cl_khr_integer_dot_product"},
    {"dot_acc_sat", "cl_khr_integer_dot_product"},
    {"double", "cl_khr_fp64"},
    {"convert_double", "cl_khr_fp64"},
    {"half", "cl_khr_fp16"},
    {"convert_half", "cl_khr_fp16"},
    {"read_pipe", "__opencl_c_pipes", true},
    {"write_pipe", "__opencl_c_pipes", true},
    {"enqueue_kernel", "__opencl_c_device_enqueue", true},
    {"get_default_queue", "__opencl_c_device_enqueue", true},
    {"queue_t", "__opencl_c_device_enqueue", true},
    {"ndrange_", "__opencl_c_device_enqueue", true},
});

// Here `name` is a part of the message.
constexpr auto message_hints = std::to_array<Hint>({
    {"must reside in constant address space", "__opencl_c_program_scope_global_variables", true},
    {"does not support the 'generic'", "__opencl_c_generic_address_space", true},
    {"does not support the '__generic'", "__opencl_c_generic_address_space", true},
    {"does not support the 'pipe'", "__opencl_c_pipes", true},
    {"half' is not allowed", "cl_khr_fp16"},
    {"to type '__global half' requires", "cl_khr_fp16"},
});

const Hint* find_hint(std::string_view message) {
  for (const std::string_view start : {"use of undeclared identifier '", "unknown type name '"}) {
    if (!message.starts_with(start)) continue;
    for (const Hint& hint : unknown_name_hints) {
      if (message.substr(start.size()).starts_with(hint.name)) return &hint;
    }
  }
  for (const Hint& hint : message_hints) {
    if (message.find(hint.name) != std::string_view::npos) return &hint;
  }
  return nullptr;
}

bool has_feature_macros(std::string_view language) {
  return language.starts_with("CL3") || language == "CLC++2021";
}

// Feature macros came with OpenCL C 3.0, but an extension's own are there in every version.
bool is_macro(std::string_view name, std::string_view language) {
  if (!name.starts_with("__opencl_c_")) return name != "cl_ext_cxx_for_opencl";
  return has_feature_macros(language) || name.starts_with("__opencl_c_integer_dot_product") ||
         name.starts_with("__opencl_c_ext_") || name.starts_with("__opencl_c_kernel_clock_");
}

void add_language(const Request& request, std::vector<std::string>& arguments) {
  const std::string& language = request.options.language;
  const bool has_3_1 = request.features.is_opencl_3_1();
  std::vector<std::string_view> offered(languages.begin(), languages.end());
  if (!has_3_1) std::erase(offered, "CL3.1");
  if (std::ranges::count(offered, language) == 0) {
    std::string list;
    for (const std::string_view name : offered) {
      list += concat(list.empty() ? "" : name == offered.back() ? " and " : ", ", name);
    }
    throw BadInput(
        concat("the device does not support -cl-std=", language, "; the versions are ", list));
  }
  const auto add = [&](auto... words) { (arguments.emplace_back(words), ...); };
  add(concat("-D__OPENCL_VERSION__=", has_3_1 ? 310 : 300));
  if (has_3_1) add("-DCL_VERSION_3_1=310");
  if (language == "CL3.1") {
    // It adds only what were extensions, so Clang need not know it.
    add("-cl-std=CL3.0", "-U__OPENCL_C_VERSION__", "-D__OPENCL_C_VERSION__=310");
  } else {
    add("-cl-std=" + language);
  }
  // Nothing runs when a program is released, and the language has no library with locks.
  if (language.starts_with("CLC++")) {
    add(no_static_destructors, "-fno-threadsafe-statics", "-fno-rtti");
  }
}

void add_features(const Request& request, std::vector<std::string>& arguments) {
  std::string extensions = "-cl-ext=-all";
  for (const std::string& name : request.features.names) {
    extensions += ",+" + name;
    if (is_macro(name, request.options.language)) arguments.push_back("-D" + name);
  }
  arguments.push_back(extensions);
  if (request.features.has("__opencl_c_images")) arguments.emplace_back("-D__IMAGE_SUPPORT__");
  if (request.features.embedded_profile) arguments.emplace_back("-D__EMBEDDED_PROFILE__");
}

}  // namespace

std::vector<std::string> clang_arguments(const Request& request) {
  const Options& options = request.options;
  std::vector<std::string> arguments(fixed_arguments.begin(), fixed_arguments.end());
  const auto add = [&](auto... words) { (arguments.emplace_back(words), ...); };
  if (!keeps_vectors_of_three) add("-fpreserve-vec3-type");
  if (typed_pointers) add("-no-opaque-pointers");
  if (numbers_quoted_lines) add("-fno-diagnostics-show-line-numbers");
  add_language(request, arguments);
  add("-fbracket-depth", concat(bounds::bracket_depth));
  add("-include", base_header_path, concat("-fmacro-prefix-map=", embedded_folder, "="));
  add_features(request, arguments);
  // From version 16 on, Clang refuses `const n = 1;`, which programs in use have.
  if (std::ranges::count(options.front_end, "-Werror") == 0) add("-Wno-error=implicit-int");
  // Programs written for CPU drivers have these types, and SPIR-V has neither.
  add("-mlong-double-64", "-D__int128=long long");
  if (options.code.fast_relaxed_math) add("-cl-fast-relaxed-math");
  if (options.code.finite_math) add("-cl-finite-math-only");
  // The current folder is searched last, so that a stray file there hides no header.
  add("-I", embedded_folder);
  arguments.insert(arguments.end(), options.front_end.begin(), options.front_end.end());
  if (request.source.name.starts_with(embedded_folder)) add("-I", ".");
  // Clang would read a name that starts with a dash as an option.
  add((request.source.name.starts_with('-') ? "./" : "") + request.source.name);
  return arguments;
}

std::optional<Request> without_clashing_features(std::string_view messages,
                                                 const Request& request) {
  const llvm::Regex clash(
      "error: .*(redefinition|builtin function|conflicting types).*'("
      "queue_t|clk_event_t|reserve_id_t|get_default_queue|enqueue_(kernel|marker)|ndrange_[123]D|"
      "(create_user|retain|release|is_valid)_event|set_user_event_status|is_valid_reserve_id|"
      "capture_event_profiling_info|get_(kernel|pipe)_[a-z_]+|[a-z_]*(read|write)_pipe)'",
      llvm::Regex::Newline);
  if (!has_feature_macros(request.options.language) || !request.features.has("__opencl_c_pipes") ||
      !clash.match(messages)) {
    return std::nullopt;
  }
  Request lesser = request;
  lesser.features.names.erase("__opencl_c_pipes");
  lesser.features.names.erase("__opencl_c_device_enqueue");
  return lesser;
}

std::optional<std::string> feature_hint(std::string_view message, const Request& request) {
  const Hint* hint = find_hint(message);
  if (!hint) return std::nullopt;
  if (!hint->feature.empty() && !request.features.has(hint->feature)) {
    return concat("this needs ", hint->feature, ", which the device lacks");
  }
  if (hint->needs_opencl_2 && request.options.language.starts_with("CL1")) {
    return "this needs -cl-std=CL2.0 or -cl-std=CL3.0";
  }
  if (hint->feature == "cl_khr_fp16" && hint->name.find(' ') != std::string_view::npos) {
    return "this needs '#pragma OPENCL EXTENSION cl_khr_fp16 : enable'";
  }
  return std::nullopt;
}

}  // namespace trefoil::compiler
