#include "support.h"

#include <cstdlib>
#include <fstream>
#include <spirv-tools/libspirv.hpp>
#include <sstream>

namespace trefoil::compiler::test {
namespace {

Result validated(Result result) {
  if (!result.module) return result;
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  tools.SetMessageConsumer(
      [](auto, auto, auto&, const char* message) { ADD_FAILURE() << message; });
  EXPECT_TRUE(tools.Validate(result.module->spirv));
  return result;
}

}  // namespace

FeatureSet device(const std::vector<std::string>& without) {
  FeatureSet features{.local_memory_size = 32768, .max_parameter_size = 1024};
  std::istringstream extensions(
      "fp16 fp64 int64_base_atomics int64_extended_atomics 3d_image_writes depth_images subgroups "
      "global_int32_base_atomics extended_bit_ops integer_dot_product subgroup_ballot "
      "subgroup_shuffle subgroup_rotate subgroup_non_uniform_arithmetic expect_assume");
  for (std::string name; extensions >> name;) features.names.insert("cl_khr_" + name);
  std::istringstream language(
      "int64 fp64 images read_write_images 3d_image_writes atomic_order_acq_rel subgroups "
      "atomic_order_seq_cst atomic_scope_device generic_address_space "
      "program_scope_global_variables work_group_collective_functions "
      "integer_dot_product_input_4x8bit integer_dot_product_input_4x8bit_packed");
  for (std::string name; language >> name;) features.names.insert("__opencl_c_" + name);
  for (const std::string& name : without) features.names.erase(name);
  return features;
}

Result build_source(const std::string& text, std::string_view options, const FeatureSet& features) {
  return build_input(Source{.text = text, .name = "main.cl"}, options, features);
}

Result build_input(const Input& input, std::string_view options, const FeatureSet& features) {
  return validated(build(input, parse_options(options, Step::build), features));
}

Result link_all(const std::vector<ModulePointer>& inputs, std::string_view options) {
  return validated(link(inputs, parse_options(options, Step::link), device()));
}

ModulePointer object(const std::string& name, const std::string& text, std::string_view options) {
  return succeeded(validated(compile(Source{.text = text, .name = name},
                                     parse_options(options, Step::compile), device())));
}

ModulePointer object(const Il& il) { return succeeded(validated(compile(il, {}, device()))); }

ModulePointer succeeded(const Result& result) {
  if (!result.module) throw std::runtime_error(result.log);
  return result.module;
}

std::string failure(const Result& result) {
  EXPECT_EQ(result.module, nullptr);
  return result.log;
}

std::string assemble(const std::string& text, unsigned minor_version) {
  const spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  std::vector<uint32_t> words;
  const std::string capabilities =
      "OpCapability Addresses\nOpCapability Kernel\nOpCapability Linkage\nOpCapability Int64\n";
  if (!tools.Assemble(capabilities + text, &words)) throw std::runtime_error("bad assembly");
  words[1] = 0x10000 | minor_version << 8;
  return std::string(bytes_of(words));
}

std::string disassemble(const Module& module) {
  std::string text;
  spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6).Disassemble(module.spirv, &text);
  return text;
}

std::string contents_of(const std::filesystem::path& file) {
  std::ostringstream stream;
  stream << std::ifstream(file, std::ios::binary).rdbuf();
  return stream.str();
}

Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "trefoil tést XXXXXX";
  if (!mkdtemp(name.data())) throw std::runtime_error("cannot make " + name);
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void Folder::write(const std::string& name, std::string_view bytes) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << bytes;
}

}  // namespace trefoil::compiler::test
