// Turns OpenCL.std instructions into calls to the built-in libraries. A library needs only the
// scalar float and double forms of a function, with private pointers: vectors, half and the other
// address spaces are made from those here.

#include <algorithm>
#include <array>

#include "compiler/spirv/OpenCL.std.h"
#include "lower/rewrite/built_in_table.h"
#include "lower/rewrite/rewrites.h"
#include "util/concat.h"

namespace trefoil::lower {
namespace {

struct Operand {
  bool is_float = false;
  unsigned bit_size = 0;
  unsigned components = 1;
  nir_variable_mode pointer{};  // Set if the function stores a result there.

  bool is_half() const { return is_float && bit_size == 16; }

  glsl_base_type base_type() const {
    return glsl_get_base_type(is_float ? glsl_floatN_t_type(bit_size)
                                       : glsl_uintN_t_type(bit_size));
  }
};

Operand describe(const spirv::Module& module, spirv::Instruction type) {
  Operand operand;
  if (type.opcode() == SpvOpTypePointer) {
    operand.pointer = mode_of(type);
    type = module.definition(type[3]);
  }
  if (type.opcode() == SpvOpTypeVector) {
    operand.components = type[3];
    type = module.definition(type[2]);
  }
  operand.is_float = type.opcode() == SpvOpTypeFloat;
  operand.bit_size = type[2];
  return operand;
}

// The form in which the library takes an operand.
Operand adapted(Operand operand, const BuiltIn& built_in) {
  if (operand.is_half()) operand.bit_size = 32;
  if (!built_in.is_geometric) operand.components = 1;
  return operand;
}

std::string mangle(const BuiltIn& built_in, std::span<const Operand> operands) {
  std::string name = concat("_Z", built_in.name.size(), built_in.name);
  for (const Operand& original : operands) {
    const Operand operand = adapted(original, built_in);
    if (operand.components > 1 && &original != operands.data()) {
      name += "S_";  // The operands of a geometric function have one type.
      continue;
    }
    if (operand.pointer != 0) name += 'P';
    if (operand.components > 1) name += concat("Dv", operand.components, '_');
    const char* letters = built_in.opcode == OpenCLLIB::UMad_sat ? "htjm" : "csil";
    name += (operand.is_float ? "??fd" : letters)[util_logbase2(operand.bit_size / 8)];
  }
  return name;
}

class Call {
 public:
  Call(const BuiltIn& built_in, LibraryFunction function, Operand result,
       std::vector<Operand> operands, const Target& target)
      : built_in_(built_in),
        function_(std::move(function)),
        result_(result),
        operands_(std::move(operands)),
        target_(target) {}

  nir_def* operator()(nir_builder* b, std::span<nir_def* const> values, const glsl_type*) const {
    if (built_in_.is_geometric) return call_once(b, values, std::nullopt).first;

    std::array<nir_def*, NIR_MAX_VEC_COMPONENTS> returned{};
    std::array<nir_def*, NIR_MAX_VEC_COMPONENTS> stored{};
    for (unsigned i = 0; i < result_.components; ++i) {
      std::tie(returned[i], stored[i]) = call_once(b, values, i);
    }
    if (const Operand& last = operands_.back(); last.pointer != 0) {
      nir_deref_instr* destination = nir_build_deref_cast(
          b, values.back(), last.pointer, glsl_vector_type(last.base_type(), last.components), 0);
      nir_store_deref(b, destination, nir_vec(b, stored.data(), last.components), ~0U);
    }
    return nir_vec(b, returned.data(), result_.components);
  }

 private:
  nir_deref_instr* variable_for(nir_builder* b, const Operand& original) const {
    const Operand operand = adapted(original, built_in_);
    return local_variable(b, glsl_vector_type(operand.base_type(), operand.components));
  }

  static nir_def* read(nir_builder* b, nir_deref_instr* variable, const Operand& original) {
    nir_def* value = nir_load_deref(b, variable);
    return original.is_half() ? nir_f2f16(b, value) : value;
  }

  // Gives what the function returns, and what it stores through its pointer if it has one.
  std::pair<nir_def*, nir_def*> call_once(nir_builder* b, std::span<nir_def* const> values,
                                          std::optional<unsigned> component) const {
    nir_deref_instr* returned = variable_for(b, result_);
    nir_deref_instr* stored = nullptr;
    std::vector<nir_def*> arguments{&returned->def};
    for (size_t i = 0; i < values.size(); ++i) {
      nir_def* value = values[i];
      if (operands_[i].pointer != 0) {
        stored = variable_for(b, operands_[i]);
        value = &stored->def;
      } else {
        if (component && value->num_components > 1) value = nir_channel(b, value, *component);
        if (operands_[i].is_half()) value = nir_f2f32(b, value);
      }
      arguments.push_back(value);
    }
    nir_build_call(b, import(b->shader, function_, target_), arguments.size(), arguments.data());

    nir_def* result = read(b, returned, result_);
    if (built_in_.opcode == OpenCLLIB::Fract && result_.is_half()) {
      // Rounding to half must not carry a fraction up to one.
      result = nir_bcsel(b, nir_feq_imm(b, result, 1), nir_imm_float16(b, 0x1.ffcp-1F), result);
    }
    return {result, stored == nullptr ? nullptr : read(b, stored, operands_.back())};
  }

  const BuiltIn& built_in_;
  LibraryFunction function_;
  Operand result_;
  std::vector<Operand> operands_;
  const Target& target_;
};

bool has_fma(const nir_shader_compiler_options& options, unsigned bit_size) {
  return !(bit_size == 16   ? options.lower_ffma16
           : bit_size == 32 ? options.lower_ffma32
                            : options.lower_ffma64);
}

// Never exact, so that a device which fuses on its own may do so.
nir_def* build_mad(nir_builder* b, std::span<nir_def* const> values, const glsl_type*) {
  b->exact = false;
  if (has_fma(*b->shader->options, values[0]->bit_size)) {
    return nir_ffma(b, values[0], values[1], values[2]);
  }
  return nir_fadd(b, nir_fmul(b, values[0], values[1]), values[2]);
}

// A function that calls itself gets the next definition: libclc's, and then Mesa's.
std::optional<LibraryFunction> find(const BuiltIn& built_in, const std::string& name,
                                    const LibraryFunction* caller) {
  for (const Library library : {Library::own, Library::libclc}) {
    if (library == Library::libclc && built_in.is_in_mesa) break;
    if (caller != nullptr && caller->name == name && library <= caller->library) continue;
    if (LibraryFunction function{library, name}; exists(function)) return function;
  }
  return std::nullopt;
}

}  // namespace

bool rewrite_built_in_call(spirv::Slice& slice, spirv::Instruction instruction,
                           const Setting& setting) {
  const spirv::Module& module = slice.module();
  const bool is_remainder = instruction.opcode() == SpvOpFRem;
  const std::optional<uint32_t> opcode =
      is_remainder ? uint32_t{OpenCLLIB::Fmod} : module.opencl_instruction(instruction);
  if (!opcode) return false;
  const spirv::Words ids = instruction.from(is_remainder ? 3 : 5);
  if (opcode == OpenCLLIB::Mad) {
    slice.expand(instruction, ids, build_mad);
    return true;
  }
  const BuiltIn* built_in = find_built_in(*opcode);
  if (built_in == nullptr) return false;

  const Operand result = describe(module, module.type_of(instruction.result()));
  if (opcode == OpenCLLIB::Fma && has_fma(*setting.target.options, result.bit_size)) return false;
  if (built_in->quick_form && setting.options.unsafe_math && result.bit_size == 32) {
    std::vector<uint32_t> words(instruction.from(1).begin(), instruction.from(1).end());
    words[3] = *built_in->quick_form;
    slice.emit(SpvOpExtInst, words);
    return true;
  }

  std::vector<Operand> operands;
  for (const spirv::Id id : ids) operands.push_back(describe(module, module.type_of(id)));
  auto function = find(*built_in, mangle(*built_in, operands), setting.library_function);
  if (!function) return false;
  slice.expand(instruction, ids,
               Call(*built_in, std::move(*function), result, std::move(operands), setting.target));
  return true;
}

}  // namespace trefoil::lower
