// Turns OpenCL.std instructions into calls to the built-in library. That has only the scalar float
// and double forms of a function, with private pointers: vectors, half and the other address
// spaces are made from those here.

#include <array>
#include <stdexcept>

#include "compiler/spirv/OpenCL.std.h"
#include "lower/rewrite/bitwise_built_ins.h"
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

Operand describe(const spirv::ModuleIndex& module, Instruction type) {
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

class BuiltInCall {
 public:
  BuiltInCall(const BuiltIn& built_in, LibraryFunction function, Operand result,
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

// Outside the library it is never exact, so that a device which fuses on its own may do so.
Expansion mad(const Setting& setting) {
  return [exact = setting.library_function != nullptr](
             nir_builder* b, std::span<nir_def* const> values, const glsl_type*) {
    b->exact = exact;
    if (has_fma(*b->shader->options, values[0]->bit_size)) {
      return nir_ffma(b, values[0], values[1], values[2]);
    }
    return nir_fadd(b, nir_fmul(b, values[0], values[1]), values[2]);
  };
}

// The product is exact as a float, but the sum would be rounded twice on its way to a half. So
// where the sum is not exact it is made odd, which keeps it off a tie.
nir_def* fma_of_halves(nir_builder* b, std::span<nir_def* const> values, const glsl_type*) {
  b->exact = true;
  nir_def* product = nir_fmul(b, nir_f2f32(b, values[0]), nir_f2f32(b, values[1]));
  nir_def* addend = nir_f2f32(b, values[2]);
  nir_def* sum = nir_fadd(b, product, addend);
  nir_def* added = nir_fsub(b, sum, product);
  nir_def* lost =
      nir_fadd(b, nir_fsub(b, product, nir_fsub(b, sum, added)), nir_fsub(b, addend, added));
  nir_def* toward_zero = nir_iadd(b, sum, nir_ishr_imm(b, nir_ixor(b, sum, lost), 31));
  nir_def* is_inexact = nir_fgt_imm(b, nir_fabs(b, lost), 0);
  return nir_f2f16(b, nir_bcsel(b, is_inexact, nir_ior_imm(b, toward_zero, 1), sum));
}

// A function may have a form for relaxed math, and one for a last operand that is a literal.
LibraryFunction choose_form(const BuiltIn& built_in, const Operand& first, bool ends_in_literal,
                            const Setting& setting) {
  const unsigned bit_size = adapted(first, built_in).bit_size;
  std::string name(built_in.name);
  const auto prefer = [&](const char* form) {
    if (exists({concat("builtin_", form, name), bit_size})) name.insert(0, form);
  };
  if (built_in.is_geometric) name += std::to_string(first.components);
  if (ends_in_literal) prefer("literal_");
  // llvmpipe's exp2 and log2 miss the bounds of relaxed math.
  if (setting.options.unsafe_math && !setting.target.on_llvmpipe && first.bit_size == 32)
    prefer("quick_");
  return {"builtin_" + name, bit_size};
}

// Division and the square root are the library's where OpenCL wants them correctly rounded and the
// device only approximates them.
const BuiltIn* find_rounded(const spirv::ModuleIndex& module, Instruction instruction,
                            const Target& target) {
  static constexpr BuiltIn divide{UINT32_MAX, "divide"}, square_root{OpenCLLIB::Sqrt, "sqrt"};
  const bool divides = instruction.opcode() == SpvOpFDiv;
  if (!divides && module.opencl_instruction(instruction) != OpenCLLIB::Sqrt) return nullptr;
  const unsigned bit_size = describe(module, module.type_of(instruction.result())).bit_size;
  if (bit_size == 32 ||
      (bit_size == 16 ? target.divides_exactly : target.divides_doubles_exactly)) {
    return nullptr;
  }
  return divides ? &divide : &square_root;
}

void call_built_in(Slice& slice, Instruction instruction, Words ids, const BuiltIn& built_in,
                   const Setting& setting) {
  const spirv::ModuleIndex& module = slice.module();
  const Operand result = describe(module, module.type_of(instruction.result()));
  std::vector<Operand> operands;
  for (const Id id : ids) operands.push_back(describe(module, module.type_of(id)));
  LibraryFunction function =
      choose_form(built_in, operands[0], module.is_global(ids.back()), setting);
  slice.expand(
      instruction, ids,
      BuiltInCall(built_in, std::move(function), result, std::move(operands), setting.target));
}

bool answer_to(const LibraryFunction& question, const Target& target) {
  const bool of_double = question.bit_size == 64;
  if (question.name == "mad_is_fused") return has_fma(*target.options, question.bit_size);
  if (question.name == "exp2_is_accurate") return target.accurate_exp2 && !of_double;
  if (question.name == "rsqrt_is_accurate") return target.accurate_rsqrt;
  if (question.name == "ldexp_is_exact") return target.exact_ldexp;
  if (question.name == "keeps_denormals") return target.keeps_float_denormals || of_double;
  if (question.name == "division_is_exact") return target.divides_exactly || of_double;
  throw std::logic_error(concat("the built-in library lacks ", question.name));
}

nir_def* scale_natively(nir_builder* b, std::span<nir_def* const> values, const glsl_type*) {
  b->exact = true;
  return nir_ldexp(b, values[0], nir_f2i32(b, values[1]));
}

nir_def* take_inverse_root_natively(nir_builder* b, std::span<nir_def* const> values,
                                    const glsl_type*) {
  b->exact = true;
  return nir_frsq(b, values[0]);
}

// The library asks about the device, and reaches its rare paths, by calls with known names.
bool rewrite_call_in_library(Slice& slice, Instruction call, const Setting& setting) {
  const auto linkage = slice.module().decoration(call[3], SpvDecorationLinkageAttributes);
  if (!linkage) return false;
  const Target& target = setting.target;
  const LibraryFunction callee{linkage->text(3), setting.library_function->bit_size};
  if (callee.name.starts_with("rare_")) {
    slice.expand(
        call, call.from(4),
        [callee, &target](nir_builder* b, std::span<nir_def* const> values, const glsl_type* type) {
          nir_deref_instr* returned = local_variable(b, type);
          std::vector<nir_def*> arguments{&returned->def};
          arguments.insert(arguments.end(), values.begin(), values.end());
          nir_build_call(b, import(b->shader, callee, target), arguments.size(), arguments.data());
          return nir_load_deref(b, returned);
        });
    return true;
  }
  if (exists(callee)) return false;
  if (callee.name == "device_ldexp" || callee.name == "device_rsqrt") {
    slice.expand(call, call.from(4),
                 callee.name == "device_ldexp" ? scale_natively : take_inverse_root_natively);
    return true;
  }
  const bool answer = answer_to(callee, target);
  slice.expand(call, {}, [answer](nir_builder* b, std::span<nir_def* const>, const glsl_type*) {
    return nir_imm_int(b, answer ? 1 : 0);
  });
  return true;
}

}  // namespace

bool rewrite_built_in_call(Slice& slice, Instruction instruction, const Setting& setting) {
  if (instruction.opcode() == SpvOpFunctionCall && setting.library_function != nullptr) {
    return rewrite_call_in_library(slice, instruction, setting);
  }
  const spirv::ModuleIndex& module = slice.module();
  if (const BuiltIn* rounded = find_rounded(module, instruction, setting.target)) {
    const Words ids = instruction.from(instruction.opcode() == SpvOpFDiv ? 3 : 5);
    call_built_in(slice, instruction, ids, *rounded, setting);
    return true;
  }
  const bool is_remainder = instruction.opcode() == SpvOpFRem;
  const std::optional<uint32_t> opcode =
      is_remainder ? uint32_t{OpenCLLIB::Fmod} : module.opencl_instruction(instruction);
  if (!opcode) return false;
  const Words ids = instruction.from(is_remainder ? 3 : 5);
  if (Expansion expansion =
          opcode == OpenCLLIB::Mad ? mad(setting) : find_bitwise_built_in(*opcode)) {
    slice.expand(instruction, ids, std::move(expansion));
    return true;
  }
  const BuiltIn* built_in = find_built_in(*opcode);
  if (built_in == nullptr) return false;

  const Operand result = describe(module, module.type_of(instruction.result()));
  if (opcode == OpenCLLIB::Fma && has_fma(*setting.target.options, result.bit_size)) return false;
  if (opcode == OpenCLLIB::Fma && result.is_half()) {
    slice.expand(instruction, ids, fma_of_halves);
  } else {
    call_built_in(slice, instruction, ids, *built_in, setting);
  }
  return true;
}

}  // namespace trefoil::lower
