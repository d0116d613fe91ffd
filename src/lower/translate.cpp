#include "lower/translate.h"

#include <algorithm>

#include "compiler/spirv/nir_spirv.h"
#include "lower/check/check.h"
#include "lower/debug/marks.h"
#include "lower/float_rules.h"
#include "lower/flow/build.h"
#include "lower/memory/memory.h"
#include "lower/passes/passes.h"
#include "lower/spirv/half_samples.h"
#include "nir/run_pass.h"
#include "util/settings.h"

namespace trefoil::lower {
namespace {

bool rewrite(Slice& slice, Instruction instruction, const Setting& setting) {
  if (setting.target.checks.barriers) mark_group_function(slice, instruction);
  return rewrite_work_item_value(slice, instruction, setting.target) ||
         (setting.storage != nullptr &&
          rewrite_stored_variable(slice, instruction, *setting.storage)) ||
         rewrite_printf(slice, instruction) || rewrite_async_copy(slice, instruction) ||
         rewrite_collective(slice, instruction, setting.target) ||
         rewrite_memory_order(slice, instruction) || rewrite_bit_field(slice, instruction) ||
         rewrite_block_access(slice, instruction) || rewrite_clock(slice, instruction) ||
         rewrite_half_sample(slice, instruction) || rewrite_handle(slice, instruction) ||
         rewrite_pipe(slice, instruction, setting.target) ||
         rewrite_enqueue(slice, instruction, setting) ||
         rewrite_fast_math(slice, instruction, setting.target) ||
         rewrite_built_in_call(slice, instruction, setting);
}

// Once memory is bytes, a sum of integers looks like a step within an object. Only here do the two
// differ. An integer that comes straight from a pointer is no such sum. Nor is one from memory,
// unless the kernel may have put it there: NIR forwards what is stored to what loads it.
class PointerArithmetic {
 public:
  explicit PointerArithmetic(const spirv::ModuleIndex& module) : module_(module) {}

  void note(Instruction instruction) {
    switch (instruction.opcode()) {
      case SpvOpConvertPtrToU: takes_addresses_ |= is_address(instruction[2]); break;
      case SpvOpConvertUToPtr: note_conversion(instruction); break;
      // A union makes a pointer of these with no conversion.
      case SpvOpIAdd: computes_ |= is_address(instruction[3]) || is_address(instruction[4]); break;
      case SpvOpISub: computes_ |= is_address(instruction[3]) && !is_cast(instruction[4]); break;
      default: break;
    }
  }

  bool computes_pointers() const { return computes_ || (takes_addresses_ && loads_addresses_); }

 private:
  // Queues and events are made from integers too.
  bool may_be_global(Id pointer) const {
    const Instruction type = module_.type_of(pointer);
    return type.opcode() == SpvOpTypePointer && type[2] != SpvStorageClassFunction &&
           type[2] != SpvStorageClassWorkgroup;
  }

  bool is_cast(Id integer) const {
    return module_.definition(integer).opcode() == SpvOpConvertPtrToU;
  }

  bool is_address(Id integer) const {
    return is_cast(integer) && may_be_global(module_.definition(integer)[3]);
  }

  void note_conversion(Instruction conversion) {
    const Id integer = conversion[3];
    if (module_.is_global(integer) || !may_be_global(conversion[2]) || is_cast(integer)) return;
    (module_.definition(integer).opcode() == SpvOpLoad ? loads_addresses_ : computes_) = true;
  }

  const spirv::ModuleIndex& module_;
  bool computes_ = false;
  bool takes_addresses_ = false;
  bool loads_addresses_ = false;
};

// Mesa's message ends with where in the slice it was, which would mean nothing to the reader.
void record_error(void* reason, nir_spirv_debug_level level, size_t, const char* message) {
  if (level != NIR_SPIRV_DEBUG_LEVEL_ERROR) return;
  std::string_view text = message;
  for (const std::string_view line : {"SPIR-V parsing FAILED:\n", "    In file "}) {
    if (text.starts_with(line)) text.remove_prefix(text.find('\n') + 1);
  }
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  *static_cast<std::string*>(reason) = text.substr(0, text.find('\n'));
}

Shader read_with_mesa(const Slice& slice, const Setting& setting) {
  const bool is_library = setting.library_function != nullptr;
  const std::vector<uint32_t> words = is_library ? slice.as_library() : slice.as_kernel();
  if (settings().debug.spirv && !is_library) spirv_print_asm(stderr, words.data(), words.size());

  std::string reason = "the module is malformed";
  spirv_to_nir_options options{};
  options.environment = NIR_SPIRV_OPENCL;
  options.create_library = is_library;
  options.float_controls_execution_mode = float_controls(setting.options, setting.target);
  options.shared_addr_format = nir_address_format_62bit_generic;
  options.global_addr_format = nir_address_format_62bit_generic;
  options.temp_addr_format = nir_address_format_62bit_generic;
  options.constant_addr_format = nir_address_format_64bit_global;
  options.debug.func = record_error;
  options.debug.private_data = &reason;
  options.skip_os_break_in_debug_build = true;

  Shader shader(spirv_to_nir(words.data(), words.size(), nullptr, 0, MESA_SHADER_KERNEL,
                             Slice::root_name, &options, setting.target.options));
  if (!shader) throw CodeFailure("SPIR-V that cannot be translated: " + reason);
  if (is_library) {
    nir_shader_get_function_for_name(shader.get(), Slice::root_name)->is_entrypoint = true;
  }
  return shader;
}

void expand_variable(nir_builder* b, nir_deref_instr* deref, const Slice& slice) {
  if (deref->deref_type != nir_deref_type_var) return;
  if (const Expansion* expansion = slice.expansion(deref->var->name)) {
    b->cursor = nir_before_instr(&deref->instr);
    nir_def_replace(&deref->def, (*expansion)(b, {}, deref->type));
  }
}

void expand_call(nir_builder* b, nir_call_instr* call, const Slice& slice) {
  const Expansion* expansion = slice.expansion(call->callee->name);
  if (expansion == nullptr) return;
  // A pointer to the result comes first.
  const bool has_result = call->num_params > 0 && call->callee->params[0].is_return;
  std::vector<nir_def*> operands;
  for (unsigned i = has_result ? 1 : 0; i < call->num_params; ++i) {
    operands.push_back(call->params[i].ssa);
  }
  nir_deref_instr* result = has_result ? nir_src_as_deref(call->params[0]) : nullptr;
  b->cursor = nir_before_instr(&call->instr);
  nir_def* value = (*expansion)(b, operands, has_result ? result->type : nullptr);
  if (has_result) nir_store_deref(b, result, value, ~0U);
  nir_instr_remove(&call->instr);
}

void expand_stand_ins(nir_shader* shader, const Slice& slice, unsigned preserved, bool exact) {
  std::vector<nir_function_impl*> functions;
  nir_foreach_function_impl(function, shader) functions.push_back(function);
  for (nir_function_impl* function : functions) {
    nir_builder b = nir_builder_create(function);
    b.fp_fast_math = preserved;
    for (nir_instr* deref : instructions_of(function, nir_instr_type_deref)) {
      expand_variable(&b, nir_instr_as_deref(deref), slice);
    }
    for (nir_instr* call : instructions_of(function, nir_instr_type_call)) {
      b.exact = exact;
      expand_call(&b, nir_instr_as_call(call), slice);
    }
    nir_metadata_preserve(function, nir_metadata_none);
  }
  nir_foreach_function_safe(function, shader) {
    if (function->impl == nullptr) exec_node_remove(&function->node);
  }
  nir_foreach_variable_in_shader_safe(variable, shader) {
    if (slice.expansion(variable->name) != nullptr) exec_node_remove(&variable->node);
  }
}

bool forbids_contraction(const spirv::ModuleIndex& module, Id entry_point) {
  return std::ranges::any_of(module.execution_modes(), [&](Instruction mode) {
    return mode[1] == entry_point && mode[2] == SpvExecutionModeContractionOff;
  });
}

// A GPU divides by multiplying with the reciprocal, which must not be a denormal.
bool scale_large_divisors(nir_shader* shader) {
  return rewrite_alus(shader, [](nir_builder* b, nir_alu_instr* division) noexcept {
    if (division->op != nir_op_fdiv || division->def.bit_size != 32) return false;
    nir_def *above = nir_ssa_for_alu_src(b, division, 0),
            *below = nir_ssa_for_alu_src(b, division, 1);
    nir_def* is_large = nir_fgt_imm(b, nir_fabs(b, below), 0x1p126);
    const auto scaled = [&](nir_def* value) {
      return nir_bcsel(b, is_large, nir_fmul_imm(b, value, 0.25), value);
    };
    nir_def* dividend = scaled(above);
    nir_def_replace(&division->def, nir_fdiv(b, dividend, scaled(below)));
    return true;
  });
}

}  // namespace

Translation translate(const spirv::ModuleIndex& module, Id root, const Setting& setting) {
  hold_types();
  // Mesa's drivers would make nothing of positions.
  std::optional<SourceMarks> marks;
  if (setting.target.lowers_all_operations && !module.strings().empty()) {
    marks.emplace(module, setting.options.is_stepped());
  }
  PointerArithmetic arithmetic(module);
  const Slice slice(module, root, [&](Slice& made, Instruction instruction) {
    arithmetic.note(instruction);
    return rewrite(made, instruction, setting) || (marks && marks->rewrite(made, instruction));
  });
  Shader shader = read_with_mesa(slice, setting);
  nir_shader* nir = shader.get();

  // The error bounds of a library function hold only for the operations as they are written.
  const bool exact = setting.library_function != nullptr ||
                     (forbids_contraction(module, root) && !setting.options.mad_enable);
  const unsigned preserved = preserved_values(setting.options);
  // The stand-ins are not valid NIR until the last of these, so none is inspected before that.
  nir_lower_returns(nir);
  if (marks) marks->apply(nir);
  flow::build_control_flow(nir, slice);
  if (!setting.target.divides_exactly && !setting.options.unsafe_math) {
    setting.target.keeps_float_denormals ? nir_scale_fdiv(nir) : scale_large_divisors(nir);
  }
  set_float_rules(nir, preserved, exact);
  nir_lower_variable_initializers(nir, nir_var_function_temp);
  expand_stand_ins(nir, slice, preserved, exact);
  fill_positions(nir);
  require_addressable_variables(nir);
  if (setting.target.checks.any() && setting.library_function == nullptr) mark_for_checks(nir);
  RUN_PASS(lower_to_bytes, nir);
  return {std::move(shader), arithmetic.computes_pointers()};
}

}  // namespace trefoil::lower
