#include "lower/check/marks.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "lower/check/check.h"
#include "lower/memory/memory.h"
#include "lower/passes/passes.h"

namespace trefoil::lower {
namespace {

// Nothing else makes these in a kernel. The first has an effect, and the second has none.
constexpr nir_intrinsic_op pin_intrinsic = nir_intrinsic_rq_terminate;
constexpr nir_intrinsic_op note_intrinsic = nir_intrinsic_load_push_constant;

enum class Note : uint8_t { unwritten, stored, stored_read_only };

bool is_a(const nir_instr* instruction, nir_intrinsic_op operation) {
  return instruction->type == nir_instr_type_intrinsic &&
         nir_instr_as_intrinsic(instruction)->intrinsic == operation;
}

nir_def* build_note(nir_builder* b, Note note, unsigned components, unsigned bit_size,
                    uint32_t base, uint32_t range = 0) {
  return _nir_build_load_push_constant(b, components, bit_size,
                                       nir_imm_int(b, static_cast<int>(note)),
                                       {.base = static_cast<int>(base), .range = range});
}

std::optional<Note> note_of(const nir_instr* instruction) {
  if (!is_a(instruction, note_intrinsic)) return std::nullopt;
  return static_cast<Note>(nir_src_as_uint(nir_instr_as_intrinsic(instruction)->src[0]));
}

// Once offsets have been added up, the next variable and an overrun of this one would look alike.
void note_stored_variable(nir_builder* b, nir_deref_instr* cast) {
  nir_scalar base = nir_get_scalar(cast->parent.ssa, 0);
  uint64_t offset = 0;
  if (nir_scalar_is_alu(base) && nir_scalar_alu_op(base) == nir_op_iadd &&
      nir_scalar_is_const(nir_scalar_chase_alu_src(base, 1))) {
    offset = nir_scalar_as_uint(nir_scalar_chase_alu_src(base, 1));
    base = nir_scalar_chase_alu_src(base, 0);
  }
  const uint64_t size = glsl_get_cl_size(cast->type);
  if (!nir_scalar_is_intrinsic(base) || offset + size > INT32_MAX ||
      argument_offset(nir_instr_as_intrinsic(base.def->parent_instr)) !=
          offsetof(HiddenArguments, program_storage)) {
    return;
  }
  const Note note = cast->modes == nir_var_mem_constant ? Note::stored_read_only : Note::stored;
  b->cursor = nir_before_instr(&cast->instr);
  nir_src_rewrite(&cast->parent, build_note(b, note, 1, 64, offset, size));
}

// The others are phis and results, which are written before they are read.
bool needs_pin(const nir_deref_instr* pointer) {
  const nir_variable* variable = pointer->var;
  if (variable->name != nullptr && variable->name[0] != 0) return true;
  nir_foreach_use(use, &pointer->def) {
    const nir_instr* user = nir_src_parent_instr(use);
    if ((!is_a(user, nir_intrinsic_load_deref) && !is_a(user, nir_intrinsic_store_deref)) ||
        use != &nir_instr_as_intrinsic(user)->src[0]) {
      return true;
    }
  }
  return false;
}

template <typename Change>
void change_copy_flags(nir_intrinsic_instr* copy, Change change) {
  nir_intrinsic_set_dst_access(copy, change(nir_intrinsic_dst_access(copy)));
  nir_intrinsic_set_src_access(copy, change(nir_intrinsic_src_access(copy)));
}

gl_access_qualifier marked(gl_access_qualifier flags) {
  return static_cast<gl_access_qualifier>(flags | copied_access);
}

gl_access_qualifier unmarked(gl_access_qualifier flags) {
  return static_cast<gl_access_qualifier>(flags & ~copied_access);
}

bool mark(nir_function_impl* function) {
  nir_builder b = nir_builder_create(function);
  std::unordered_set<const nir_variable*> pinned;
  for (nir_instr* instruction : instructions_of(function, nir_instr_type_deref)) {
    nir_deref_instr* pointer = nir_instr_as_deref(instruction);
    if (pointer->deref_type == nir_deref_type_cast) note_stored_variable(&b, pointer);
    if (pointer->deref_type == nir_deref_type_var && needs_pin(pointer)) {
      pinned.insert(pointer->var);
    }
  }
  for (nir_instr* instruction : instructions_of(function, nir_instr_type_intrinsic)) {
    nir_intrinsic_instr* copy = nir_instr_as_intrinsic(instruction);
    if (nir_intrinsic_has_dst_access(copy)) change_copy_flags(copy, marked);
  }
  b.cursor = nir_before_impl(function);
  nir_foreach_function_temp_variable(variable, function) {
    if (pinned.contains(variable)) nir_rq_terminate(&b, &nir_build_deref_var(&b, variable)->def);
  }
  return true;
}

struct PinnedVariable {
  std::vector<nir_instr*> pins;
  std::set<std::tuple<int64_t, unsigned, unsigned>> reads;  // Offset, components and bit size.
};

bool release_pins(Instrumenter& code) {
  nir_builder* b = code.builder();
  std::unordered_set<const nir_variable*> unsafe = variables_with_pointers(b->impl);
  std::map<const nir_variable*, PinnedVariable> variables;
  for (nir_instr* instruction : instructions_of(b->impl, nir_instr_type_intrinsic)) {
    if (const nir_variable* variable = pinned_by(instruction)) {
      variables[variable].pins.push_back(instruction);
    }
    const auto access = MemoryAccess::of(instruction);
    if (!access || access->place().spaces != nir_var_function_temp || !access->place().object) {
      continue;
    }
    if (access->is_atomic() || !is_surely_inside(*access)) {
      unsafe.insert(access->place().object);
    } else if (access->is_load()) {
      variables[access->place().object].reads.emplace(access->constant_offset().value(),
                                                      access->value()->num_components,
                                                      access->value()->bit_size);
    }
  }

  bool progress = false;
  nir_foreach_function_temp_variable(variable, b->impl) {
    const PinnedVariable& pinned = variables[variable];
    if (unsafe.contains(variable) || pinned.pins.empty()) continue;
    const uint32_t source = code.checks().uninitialised ? code.add_source(variable->name, 0) : 0;
    for (nir_instr* pin : pinned.pins) {
      b->cursor = nir_instr_remove(pin);
      if (source == 0) continue;
      for (const auto& [offset, components, bit_size] : pinned.reads) {
        build_store(b, {variable, nir_var_function_temp, nir_imm_intN_t(b, offset, 32)},
                    build_note(b, Note::unwritten, components, bit_size, source));
      }
    }
    progress = true;
  }
  return progress;
}

}  // namespace

void mark_for_checks(nir_shader* shader) {
  nir_copy_prop(shader);
  rewrite_functions(shader, nir_metadata_control_flow, mark);
}

nir_variable* pinned_by(const nir_instr* instruction) {
  if (!is_a(instruction, pin_intrinsic)) return nullptr;
  return addressed_by(nir_instr_as_intrinsic(instruction)->src[0].ssa->parent_instr)->var;
}

std::optional<StoredAddress> as_stored_address(const nir_instr* instruction) {
  const Note note = note_of(instruction).value_or(Note::unwritten);
  if (note == Note::unwritten) return std::nullopt;
  const nir_intrinsic_instr* load = nir_instr_as_intrinsic(instruction);
  return StoredAddress{static_cast<uint32_t>(nir_intrinsic_base(load)), nir_intrinsic_range(load),
                       note == Note::stored_read_only};
}

std::optional<uint32_t> as_unwritten_value(const nir_instr* instruction) {
  if (note_of(instruction) != Note::unwritten) return std::nullopt;
  return nir_intrinsic_base(nir_instr_as_intrinsic(instruction));
}

// Each round frees the variables that those of the one before pointed to.
void promote_safe_variables(Instrumenter& code) {
  do {
    tidy(code.builder()->shader);
  } while (release_pins(code));
}

bool remove_marks(nir_function_impl* function) {
  nir_builder b = nir_builder_create(function);
  for (nir_instr* instruction : instructions_of(function, nir_instr_type_intrinsic)) {
    nir_intrinsic_instr* mark = nir_instr_as_intrinsic(instruction);
    b.cursor = nir_before_instr(instruction);
    if (mark->intrinsic == pin_intrinsic) {
      nir_instr_remove(instruction);
    } else if (const auto stored = as_stored_address(instruction)) {
      nir_def* storage = load_argument(&b, offsetof(HiddenArguments, program_storage), 64);
      nir_def_replace(&mark->def, nir_iadd_imm(&b, storage, stored->offset));
    } else if (as_unwritten_value(instruction)) {
      nir_def_replace(&mark->def, nir_imm_zero(&b, mark->def.num_components, mark->def.bit_size));
    } else if (const auto access = MemoryAccess::of(instruction)) {
      nir_intrinsic_set_access(mark, unmarked(access->flags()));
    } else if (nir_intrinsic_has_dst_access(mark)) {
      change_copy_flags(mark, unmarked);
    }
  }
  return true;
}

}  // namespace trefoil::lower
