// NIR takes a pointer for a path through a type: different paths never meet, an index past its row
// is undefined, and a copy goes member by member. None of that holds in C, so the types are used
// once, to work out offsets, and no pass sees them.

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

#include "lower/memory/memory.h"
#include "nir/pointer_tags.h"

namespace trefoil::lower {
namespace {

constexpr uint64_t longest_straight_copy = 1024;  // In bytes.

// Unlike a Place, it has an offset of 64 bits.
struct Pointer {
  nir_variable* object = nullptr;
  nir_variable_mode spaces{};
  nir_def* offset = nullptr;
  Alignment alignment;
};

bool is_one_space(nir_variable_mode spaces) { return std::has_single_bit<unsigned>(spaces); }

// What the pointer pointed to before it was cast to bytes.
const glsl_type* type_before_casts(const nir_deref_instr* pointer) {
  while (pointer->deref_type == nir_deref_type_cast && nir_deref_instr_parent(pointer) &&
         glsl_get_cl_size(pointer->type) == 1) {
    pointer = nir_deref_instr_parent(pointer);
  }
  return pointer->type;
}

bool is_only_loaded_and_stored(const nir_deref_instr* pointer) {
  nir_foreach_use(use, &pointer->def) {
    nir_instr* user = nir_src_parent_instr(use);
    if (user->type != nir_instr_type_intrinsic) return false;
    const nir_intrinsic_instr* access = nir_instr_as_intrinsic(user);
    if (use != &access->src[0] || (access->intrinsic != nir_intrinsic_load_deref &&
                                   access->intrinsic != nir_intrinsic_store_deref)) {
      return false;
    }
  }
  return true;
}

class ByteLowering {
 public:
  explicit ByteLowering(nir_function_impl* code) : builder_(nir_builder_create(code)) {}

  // Returns whether it added a loop, whose counter is left for another run.
  bool lower() {
    std::vector<nir_instr*> instructions;
    nir_foreach_block(block, b->impl) {
      nir_foreach_instr(instruction, block) instructions.push_back(instruction);
    }
    for (nir_instr* instruction : instructions) {
      if (instruction->type != nir_instr_type_deref) continue;
      b->cursor = nir_before_instr(instruction);
      const nir_deref_instr* deref = nir_instr_as_deref(instruction);
      if (deref->deref_type == nir_deref_type_var && !is_only_loaded_and_stored(deref)) {
        in_memory_.insert(deref->var);
      }
      pointers_[deref] = follow(deref);
    }
    for (nir_instr* instruction : instructions) {
      if (instruction->type == nir_instr_type_deref) continue;
      b->cursor = nir_before_instr(instruction);
      // What uses images and samplers keeps its pointers to them.
      if (instruction->type == nir_instr_type_intrinsic) {
        lower(nir_instr_as_intrinsic(instruction));
      } else if (instruction->type != nir_instr_type_tex) {
        pass_numbers(instruction);
      }
    }
    // Until now the pointers above have referred to the old results.
    for (const auto& [old, result] : replaced_) nir_def_rewrite_uses(old, result);
    nir_metadata_preserve(b->impl, nir_metadata_none);
    nir_remove_dead_derefs_impl(b->impl);
    if (!registers_.empty()) nir_lower_reg_intrinsics_to_ssa_impl(b->impl);
    return has_new_loop_;
  }

 private:
  Pointer follow(const nir_deref_instr* deref) {
    if (deref->deref_type == nir_deref_type_var) {
      nir_variable* object = deref->var;
      return {object,
              static_cast<nir_variable_mode>(object->data.mode),
              nir_imm_int64(b, 0),
              {glsl_get_cl_alignment(object->type)}};
    }
    if (deref->deref_type == nir_deref_type_cast) return follow_cast(deref);

    const nir_deref_instr* parent = nir_deref_instr_parent(deref);
    Pointer pointer = pointers_.at(parent);
    const uint64_t stride = glsl_get_cl_size(deref->type);
    const bool is_member = deref->deref_type == nir_deref_type_struct;
    if (is_member || nir_src_is_const(deref->arr.index)) {
      const uint64_t bytes = is_member ? member_offsets(parent->type)[deref->strct.index]
                                       : nir_src_as_int(deref->arr.index) * stride;
      pointer.offset = add(pointer.offset, nir_imm_intN_t(b, bytes, 64));
      pointer.alignment = pointer.alignment.plus(bytes);
    } else if (stride != 0) {
      pointer.offset = add(pointer.offset,
                           nir_imul_imm(b, nir_i2i64(b, number_of(deref->arr.index.ssa)), stride));
      pointer.alignment.multiple =
          std::min<uint64_t>(pointer.alignment.multiple, uint64_t{1} << std::countr_zero(stride));
      pointer.alignment = pointer.alignment.plus(0);
    }
    return pointer;
  }

  Pointer follow_cast(const nir_deref_instr* cast) {
    const auto spaces = static_cast<nir_variable_mode>(cast->modes & ~nir_var_shader_temp);
    Pointer pointer{nullptr, spaces, cast->parent.ssa, {glsl_get_cl_alignment(cast->type)}};
    if (const nir_deref_instr* parent = nir_deref_instr_parent(cast)) {
      pointer = pointers_.at(parent);
      if (!is_one_space(pointer.spaces)) {
        pointer.spaces = spaces;
      } else if (!is_one_space(spaces) && is_one_space(parent->modes) && !pointer.object) {
        // The number of a generic pointer does not show where it came from, so this notes it.
        pointer.offset = build_address(
            b, nir_build_deref_cast(b, pointer.offset, pointer.spaces, glsl_uint8_t_type(), 1));
      }
    }
    if (cast->cast.align_mul != 0) {
      pointer.alignment = {cast->cast.align_mul, cast->cast.align_offset};
    }
    return pointer;
  }

  nir_def* add(nir_def* first, nir_def* second) {
    const nir_src left = nir_src_for_ssa(first);
    const nir_src right = nir_src_for_ssa(second);
    if (nir_src_is_const(right)) {
      return nir_src_is_const(left)
                 ? nir_imm_intN_t(b, nir_src_as_uint(left) + nir_src_as_uint(right), 64)
                 : nir_iadd_imm(b, first, nir_src_as_uint(right));
    }
    return nir_src_is_const(left) ? nir_iadd_imm(b, second, nir_src_as_uint(left))
                                  : nir_iadd(b, first, second);
  }

  ObjectPlace place_of(const nir_src& source) {
    const auto [object, spaces, offset, alignment] = pointers_.at(nir_src_as_deref(source));
    if (object == nullptr) return {nullptr, spaces, offset, alignment};
    const nir_src wide = nir_src_for_ssa(offset);
    return {object, spaces,
            nir_src_is_const(wide) ? nir_imm_int(b, static_cast<int>(nir_src_as_int(wide)))
                                   : nir_u2u32(b, offset),
            alignment};
  }

  nir_def* number_of(nir_def* value) {
    if (value->parent_instr->type != nir_instr_type_deref) return value;
    const Pointer& pointer = pointers_.at(nir_instr_as_deref(value->parent_instr));
    if (pointer.object == nullptr) return pointer.offset;
    // Not at the use, which may be a phi.
    const nir_cursor cursor = std::exchange(b->cursor, nir_after_instr(value->parent_instr));
    nir_def* number = add(build_address(b, nir_build_deref_var(b, pointer.object)), pointer.offset);
    b->cursor = cursor;
    return number;
  }

  void pass_numbers(nir_instr* instruction) {
    const auto pass = [](nir_src* source, void* self) {
      nir_src_rewrite(source, static_cast<ByteLowering*>(self)->number_of(source->ssa));
      return true;
    };
    nir_foreach_src(instruction, pass, this);
  }

  void lower_copy(const nir_intrinsic_instr* instruction) {
    const nir_deref_instr* to = nir_src_as_deref(instruction->src[0]);
    MemoryCopy copy{place_of(instruction->src[0]), place_of(instruction->src[1]),
                    nir_intrinsic_dst_access(instruction), nir_intrinsic_src_access(instruction)};
    // That is how Mesa passes by value. It drops the stated alignment, and takes the type's.
    const bool is_by_value = instruction->intrinsic == nir_intrinsic_copy_deref;
    if (is_by_value) copy.from.alignment = {};
    const nir_src size = is_by_value ? nir_src_for_ssa(nir_imm_int64(b, glsl_get_cl_size(to->type)))
                                     : instruction->src[2];
    if (!nir_src_is_const(size)) {
      build_copy_loop(b, copy, number_of(size.ssa));
      has_new_loop_ = true;
    } else if (nir_src_as_uint(size) > longest_straight_copy) {
      build_long_copy(b, copy, size.ssa);
    } else {
      const glsl_type* like = type_before_casts(to);
      if (glsl_get_cl_size(glsl_without_array(like)) == 1) {
        like = type_before_casts(nir_src_as_deref(instruction->src[1]));
      }
      build_straight_copy(b, copy, nir_src_as_uint(size), like);
    }
  }

  nir_def* is_in_space(nir_def* address, nir_variable_mode space) {
    const auto has_tag = [&](uint64_t tag) {
      return nir_ieq_imm(b, nir_ushr_imm(b, address, pointer_tag_shift), tag >> pointer_tag_shift);
    };
    if (space == nir_var_mem_shared) return has_tag(local_pointer_tag);
    if ((space & nir_var_function_temp) != 0) return has_tag(private_pointer_tag);
    return nir_inot(b, nir_ior(b, has_tag(local_pointer_tag), has_tag(private_pointer_tag)));
  }

  // Null unless the pointer is to a variable that is only ever loaded and stored whole. Phis and
  // counters come as such variables, and their Booleans should not have to become bytes.
  nir_def* register_of(const nir_src& source) {
    const nir_deref_instr* pointer = nir_src_as_deref(source);
    if (pointer->deref_type != nir_deref_type_var || pointer->modes != nir_var_function_temp ||
        in_memory_.contains(pointer->var)) {
      return nullptr;
    }
    nir_def*& declared = registers_[pointer->var];
    if (declared == nullptr) {
      declared = nir_decl_reg(b, glsl_get_vector_elements(pointer->type),
                              glsl_get_bit_size(pointer->type), 0);
    }
    return declared;
  }

  // An atomic load or store, which Mesa marks coherent, states no alignment and must stay whole.
  ObjectPlace place_of_access(const nir_intrinsic_instr* access, unsigned bit_size) {
    ObjectPlace place = place_of(access->src[0]);
    if (nir_intrinsic_access(access) & ACCESS_COHERENT) place.alignment = {element_bytes(bit_size)};
    return place;
  }

  nir_def* load(const nir_intrinsic_instr* load) {
    if (nir_def* place = register_of(load->src[0])) return nir_load_reg(b, place);
    nir_def* value = build_load(b, place_of_access(load, load->def.bit_size), load->num_components,
                                8 * element_bytes(load->def.bit_size), nir_intrinsic_access(load));
    return load->def.bit_size == 1 ? nir_i2b(b, value) : value;
  }

  void store(const nir_intrinsic_instr* store) {
    nir_def* value = number_of(store->src[1].ssa);
    if (nir_def* place = register_of(store->src[0])) return nir_store_reg(b, value, place);
    if (value->bit_size == 1) value = nir_b2i32(b, value);
    build_store(b, place_of_access(store, value->bit_size), value, nir_intrinsic_access(store));
  }

  void lower(nir_intrinsic_instr* instruction) {
    const nir_src* sources = instruction->src;
    nir_def* result = nullptr;
    switch (instruction->intrinsic) {
      case nir_intrinsic_load_deref: result = load(instruction); break;
      case nir_intrinsic_store_deref: store(instruction); break;
      case nir_intrinsic_deref_atomic:
      case nir_intrinsic_deref_atomic_swap: {
        const bool swaps = instruction->intrinsic == nir_intrinsic_deref_atomic_swap;
        result =
            build_atomic(b, place_of(sources[0]), nir_intrinsic_atomic_op(instruction),
                         number_of(sources[1].ssa), swaps ? number_of(sources[2].ssa) : nullptr);
        break;
      }
      case nir_intrinsic_copy_deref:
      case nir_intrinsic_memcpy_deref: lower_copy(instruction); break;
      case nir_intrinsic_deref_mode_is:
        result = is_in_space(number_of(sources[0].ssa), nir_intrinsic_memory_modes(instruction));
        break;
      default:
        if (!MemoryAccess::of(&instruction->instr) && !addressed_by(&instruction->instr) &&
            !nir_intrinsic_has_image_dim(instruction)) {
          pass_numbers(&instruction->instr);
        }
        return;
    }
    if (result != nullptr) replaced_.emplace_back(&instruction->def, result);
    nir_instr_remove(&instruction->instr);
  }

  nir_builder builder_;
  nir_builder* b = &builder_;
  std::unordered_map<const nir_deref_instr*, Pointer> pointers_;
  std::unordered_set<const nir_variable*> in_memory_;
  std::unordered_map<const nir_variable*, nir_def*> registers_;
  std::vector<std::pair<nir_def*, nir_def*>> replaced_;
  bool has_new_loop_ = false;
};

}  // namespace

bool lower_to_bytes(nir_shader* shader) {
  nir_copy_prop(shader);  // Mesa puts a move between a pointer and a cast of it.
  return rewrite_functions(shader, nir_metadata_none, [](nir_function_impl* function) {
    while (ByteLowering(function).lower()) {
    }
    return true;
  });
}

}  // namespace trefoil::lower
