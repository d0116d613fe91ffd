// Clang makes a private table by copying a constant one, or by clearing it and storing to it, and
// each call copies an argument that is passed by value. If nothing else writes to the copy, no
// work-item needs one of its own.

#include <algorithm>
#include <array>
#include <cstring>

#include "lower/memory/memory.h"

namespace trefoil::lower {
namespace {

// One that is mostly zeros costs its program nothing, but as a constant it takes all its size.
constexpr uint32_t largest_new_table = 1 << 24;

struct Write {
  nir_instr* instruction = nullptr;
  int64_t offset = 0;
  int64_t size = 0;
  // It writes either a constant, or what an object that never changes has at another offset.
  nir_def* constant = nullptr;
  nir_variable* original = nullptr;
  int64_t distance = 0;
};

struct Uses {
  std::vector<Write> writes;
  std::vector<MemoryAccess> loads;
  std::vector<nir_src*> copied;
  bool is_read_since_write = false;
  bool may_differ = false;  // From one read to another.

  // If nothing reads between the writes, every read that is defined sees the result of them all.
  void add(const std::optional<Write>& write) {
    may_differ |=
        !write || (!writes.empty() && (is_read_since_write ||
                                       writes[0].instruction->block != write->instruction->block));
    is_read_since_write = false;
    if (write) writes.push_back(*write);
  }
};

bool never_changes(const nir_variable* object) {
  return object != nullptr && (object->data.mode & (nir_var_mem_constant | nir_var_uniform)) != 0;
}

nir_variable* object_of(const nir_src& operand) {
  const nir_deref_instr* pointer = nir_src_as_deref(operand);
  return pointer->deref_type == nir_deref_type_var ? pointer->var : nullptr;
}

std::optional<Write> as_write(const MemoryAccess& store) {
  const std::optional<int64_t> offset = store.constant_offset();
  if (!store.is_store() || !offset) return std::nullopt;
  Write write{&store.instruction()->instr, *offset, store.size()};
  if (store.value()->parent_instr->type == nir_instr_type_load_const) {
    write.constant = store.value();
    return write;
  }
  const auto load = MemoryAccess::of(store.value()->parent_instr);
  if (!load || !never_changes(load->place().object)) return std::nullopt;
  const std::optional<int64_t> from = load->constant_offset();
  if (!from) return std::nullopt;
  write.original = load->place().object;
  write.distance = *from - *offset;
  return write;
}

std::optional<Write> as_write(nir_intrinsic_instr* copy) {
  nir_variable* original = object_of(copy->src[1]);
  if (!never_changes(original)) return std::nullopt;
  return Write{
      .instruction = &copy->instr, .size = nir_src_as_int(copy->src[2]), .original = original};
}

// By the index of each private object.
std::vector<Uses> find_uses(nir_function_impl* function) {
  std::vector<Uses> objects(nir_function_impl_index_vars(function));
  Uses others;
  const auto uses_of = [&](const nir_variable* object) -> Uses& {
    const bool is_private = object != nullptr && object->data.mode == nir_var_function_temp;
    return is_private ? objects[object->index] : (others = {});
  };
  for (nir_instr* instruction : instructions_of(function, nir_instr_type_intrinsic)) {
    nir_intrinsic_instr* intrinsic = nir_instr_as_intrinsic(instruction);
    if (const auto access = MemoryAccess::of(instruction)) {
      Uses& uses = uses_of(access->place().object);
      if (access->is_load()) {
        uses.loads.push_back(*access);
        uses.is_read_since_write = true;
      } else {
        uses.add(as_write(*access));
      }
    } else if (intrinsic->intrinsic == nir_intrinsic_memcpy_deref) {
      Uses& source = uses_of(object_of(intrinsic->src[1]));
      source.copied.push_back(&intrinsic->src[1]);
      source.is_read_since_write = true;
      uses_of(object_of(intrinsic->src[0])).add(as_write(intrinsic));
    } else if (const nir_deref_instr* pointer = addressed_by(instruction)) {
      if (pointer->deref_type == nir_deref_type_var) uses_of(pointer->var).may_differ = true;
    }
  }
  return objects;
}

nir_variable* add_table(nir_shader* shader, const nir_variable* like,
                        std::span<const std::byte> bytes) {
  const glsl_type* row = glsl_vector_type(GLSL_TYPE_UINT, 4);
  const size_t stride = glsl_get_cl_size(row);
  const unsigned rows = DIV_ROUND_UP(bytes.size(), stride);
  nir_variable* table =
      nir_variable_create(shader, nir_var_mem_constant, glsl_array_type(row, rows, 0), like->name);
  table->data.alignment = alignment_of(like);
  nir_constant* contents = table->constant_initializer = rzalloc(table, nir_constant);
  contents->num_elements = rows;
  contents->elements = ralloc_array(table, nir_constant*, rows);
  for (unsigned index = 0; index < rows; ++index) {
    std::array<uint32_t, 4> words{};
    const auto rest = bytes.subspan(index * stride);
    std::memcpy(words.data(), rest.data(), std::min(stride, rest.size()));
    nir_constant* element = contents->elements[index] = rzalloc(table, nir_constant);
    for (size_t word = 0; word < words.size(); ++word) element->values[word].u32 = words[word];
  }
  return table;
}

// Null unless all that is written is known.
nir_variable* make_table(nir_shader* shader, const nir_variable* object,
                         std::span<const Write> writes) {
  const int64_t size = size_of(object);
  const auto is_known = [&](const Write& write) {
    return write.offset >= 0 && write.offset + write.size <= size &&
           (write.constant != nullptr || write.original->data.mode == nir_var_mem_constant);
  };
  if (size > largest_new_table || !std::ranges::all_of(writes, is_known)) return nullptr;
  std::vector<std::byte> bytes(size);
  for (const Write& write : writes) {
    const std::span<std::byte> part = std::span(bytes).subspan(write.offset, write.size);
    if (write.constant == nullptr) {
      read_constant(write.original, write.offset + write.distance, part);
      continue;
    }
    const size_t step = write.constant->bit_size / 8;
    const nir_const_value* values = nir_instr_as_load_const(write.constant->parent_instr)->value;
    for (unsigned index = 0; index < write.constant->num_components; ++index) {
      std::memcpy(&part[index * step], &values[index], step);
    }
  }
  return add_table(shader, object, bytes);
}

bool share(nir_builder* b, const nir_variable* object, const Uses& uses) {
  const auto is_indexed = [](const MemoryAccess& load) { return !load.constant_offset(); };
  if (uses.may_differ || uses.writes.empty()) return false;
  const Write& first = uses.writes[0];
  // Other objects are better off in registers.
  const bool is_long = !MemoryAccess::of(first.instruction) || !uses.copied.empty();
  if (!is_long && std::ranges::none_of(uses.loads, is_indexed)) return false;

  const bool has_one_original =
      first.original != nullptr && (first.distance == 0 || uses.copied.empty()) &&
      std::ranges::all_of(uses.writes, [&](const Write& write) {
        return write.original == first.original && write.distance == first.distance;
      });
  nir_variable* original =
      has_one_original ? first.original : make_table(b->shader, object, uses.writes);
  if (original == nullptr) return false;

  for (const MemoryAccess& load : uses.loads) {
    b->cursor = nir_before_instr(&load.instruction()->instr);
    ObjectPlace place = load.place();
    place.object = original;
    place.spaces = static_cast<nir_variable_mode>(original->data.mode);
    place.offset = nir_iadd_imm(b, place.offset, has_one_original ? first.distance : 0);
    place.alignment = {};  // The original need not have the copy's, so it is worked out later.
    load.move_to(b, place);
  }
  for (nir_src* source : uses.copied) {
    b->cursor = nir_before_instr(nir_src_parent_instr(source));
    nir_src_rewrite(source, &nir_build_deref_var(b, original)->def);
  }
  for (const Write& write : uses.writes) nir_instr_remove(write.instruction);
  return true;
}

}  // namespace

bool share_read_only_copies(nir_shader* shader) {
  return rewrite_functions(shader, nir_metadata_control_flow, [](nir_function_impl* function) {
    if (exec_list_is_empty(&function->locals)) return false;
    nir_builder b = nir_builder_create(function);
    const std::vector<Uses> objects = find_uses(function);
    bool progress = false;
    nir_foreach_function_temp_variable(object, function) {
      progress |= share(&b, object, objects[object->index]);
    }
    return progress;
  });
}

}  // namespace trefoil::lower
