#include "lower/check/instrumenter.h"

#include <algorithm>
#include <utility>

#include "lower/arguments.h"
#include "lower/check/marks.h"
#include "lower/nir_tools.h"
#include "lower/program_storage.h"
#include "lower/rewrite/rewrites.h"
#include "nir/place_objects.h"
#include "nir/probe.h"
#include "spirv/module_index.h"
#include "util/concat.h"

namespace trefoil::lower {
namespace {

using Kind = CheckedObject::Kind;

constexpr uint32_t widest_granule = 16;

bool is_pointer(const compiler::ArgumentInfo& argument) {
  using enum compiler::ArgumentKind;
  return argument.kind == global_pointer || argument.kind == constant_pointer ||
         argument.kind == local_pointer;
}

nir_def* work_item_number(nir_builder* b) {
  const auto hidden = [b](size_t member, unsigned axis) {
    return load_argument(b, member + axis * sizeof(uint64_t), 64);
  };
  nir_def* in_piece = nir_load_global_invocation_id(b, 64);
  nir_def* number = nir_imm_int64(b, 0);
  for (unsigned axis = 3; axis-- > 0;) {
    nir_def* first = nir_isub(b, hidden(offsetof(HiddenArguments, first_global_id), axis),
                              hidden(offsetof(HiddenArguments, global_offset), axis));
    nir_def* rows = nir_imul(b, number, hidden(offsetof(HiddenArguments, global_size), axis));
    number = nir_iadd(b, rows, nir_iadd(b, first, nir_channel(b, in_piece, axis)));
  }
  return number;
}

}  // namespace

CheckSite CheckedAccess::site(CheckSite::Kind kind) const {
  const ObjectPlace place = access.place();
  const bool is_atomic = access.is_atomic() || (access.flags() & ACCESS_COHERENT) != 0;
  return {.object = object,
          .bytes = static_cast<uint16_t>(access.size()),
          .position = position_of(&access.instruction()->instr),
          .kind = kind,
          .order = is_atomic           ? CheckSite::Order::atomic
                   : access.is_plain() ? CheckSite::Order::plain
                                       : CheckSite::Order::is_volatile,
          .granule = static_cast<uint8_t>(
              std::min({place.alignment.bytes(), access.size() & -access.size(), widest_granule})),
          .writes = !access.is_load(),
          .result_is_used = result_is_used,
          .local = (place.spaces & nir_var_mem_shared) != 0,
          .global = (place.spaces & nir_var_mem_global) != 0};
}

Instrumenter::Instrumenter(nir_shader* shader, const CheckedKernel& kernel)
    : kernel_(kernel), builder_(nir_builder_create(nir_shader_get_entrypoint(shader))) {
  catalog_.block_size = ArgumentLayout(kernel.info).size;
  add_name("");
}

CheckCatalog Instrumenter::finish() && { return std::move(catalog_); }

uint32_t Instrumenter::add_name(std::string_view name) {
  const size_t start = catalog_.names.size();
  catalog_.names.insert(catalog_.names.end(), name.begin(), name.end());
  catalog_.names.push_back(0);
  return start;
}

uint32_t Instrumenter::add_source(const char* name, PositionId read) {
  catalog_.sources.push_back({name != nullptr ? add_name(name) : 0, read});
  return catalog_.sources.size();
}

uint32_t Instrumenter::add_source(uint32_t object, PositionId read) {
  const bool is_known = object != CheckSite::any_object &&
                        catalog_.name(catalog_.objects[object].name) != exchange_name;
  catalog_.sources.push_back({is_known ? catalog_.objects[object].name : 0, read});
  return catalog_.sources.size();
}

uint32_t Instrumenter::reserve(size_t bytes) {
  return std::exchange(catalog_.block_size, catalog_.block_size + bytes);
}

uint32_t Instrumenter::add_object(CheckedObject object, std::string_view name, nir_def* pointer) {
  object.name = add_name(name);
  catalog_.objects.push_back(object);
  pointers_.push_back(pointer);
  return catalog_.objects.size() - 1;
}

void Instrumenter::add_variable(nir_variable* variable, Kind kind) {
  variables_[variable] =
      add_object({.size = size_of(variable), .kind = kind, .read_only = kind == Kind::constant},
                 variable->name != nullptr ? variable->name : "",
                 build_address(b, nir_build_deref_var(b, variable)));
}

// Clang puts the name of a function before that of its static variable.
std::string Instrumenter::stored_name(uint64_t offset) const {
  const auto& offsets = kernel_.storage.offsets;
  for (const spirv::Instruction name : kernel_.module.names()) {
    const auto found = offsets.find(name[1]);
    if (found == offsets.end() || found->second != offset) continue;
    const std::string text = name.text(2);
    return text.substr(text.find('.') + 1);
  }
  return "";
}

void Instrumenter::list_objects() {
  const std::vector<nir_instr*> instructions = instructions_of(b->impl, nir_instr_type_intrinsic);
  b->cursor = nir_before_impl(b->impl);
  work_item_ = work_item_number(b);
  add_object({}, "", nir_imm_int64(b, 0));
  nir_foreach_uniform_variable(variable, b->shader) {
    if (glsl_type_is_sampler(variable->type) || glsl_type_is_texture(variable->type)) continue;
    const auto index = static_cast<uint64_t>(variable->data.location);
    const compiler::ArgumentInfo& argument = kernel_.info.arguments.at(index);
    if (!is_pointer(argument)) continue;
    variables_[variable] =
        add_object({.place = index, .kind = Kind::argument}, argument.declaration.name,
                   build_load(b, {variable, nir_var_uniform, nir_imm_int(b, 0), {8}}, 1, 64));
  }
  nir_foreach_variable_with_modes(variable, b->shader, nir_var_mem_shared | nir_var_mem_constant) {
    add_variable(variable,
                 variable->data.mode == nir_var_mem_shared ? Kind::local : Kind::constant);
  }
  nir_foreach_function_temp_variable(variable, b->impl) add_variable(variable, Kind::own);
  for (const nir_instr* instruction : instructions) {
    const auto stored = as_stored_address(instruction);
    if (!stored || stored_.contains(stored->offset)) continue;
    nir_def* storage = load_argument(b, offsetof(HiddenArguments, program_storage), 64);
    stored_[stored->offset] =
        add_object({.place = stored->offset,
                    .size = stored->size,
                    .kind = Kind::stored,
                    .read_only = stored->read_only},
                   stored_name(stored->offset), nir_iadd_imm(b, storage, stored->offset));
  }
  catalog_.facts_offset = reserve(catalog_.objects.size() * sizeof(ObjectFacts));
}

std::optional<uint32_t> Instrumenter::object_at(nir_instr* instruction) const {
  if (const auto stored = as_stored_address(instruction)) return stored_.at(stored->offset);
  const nir_variable* variable = nullptr;
  if (const nir_deref_instr* pointer = addressed_by(instruction)) {
    if (pointer->deref_type == nir_deref_type_var && pointer->modes != nir_var_uniform) {
      variable = pointer->var;
    }
  } else if (const auto load = MemoryAccess::of(instruction)) {
    if (load->place().spaces == nir_var_uniform) variable = load->place().object;
  }
  const auto found = variables_.find(variable);
  return found != variables_.end() ? std::optional(found->second) : std::nullopt;
}

nir_def* Instrumenter::pointer_to(uint32_t object) { return pointers_[object]; }

nir_def* Instrumenter::load_fact(nir_def* object, size_t member, unsigned bit_size) {
  const size_t start = catalog_.facts_offset + member;
  if (const nir_src known = nir_src_for_ssa(object); nir_src_is_const(known)) {
    return load_argument(b, start + nir_src_as_uint(known) * sizeof(ObjectFacts), bit_size);
  }
  return _nir_build_load_ubo(b, 1, bit_size, nir_imm_int(b, 0),
                             nir_iadd_imm(b, nir_imul_imm(b, object, sizeof(ObjectFacts)), start),
                             {.align_mul = bit_size / 8, .range = UINT32_MAX});
}

nir_def* Instrumenter::is_within_limit(uint32_t object, const IndexedAccess& access,
                                       nir_def* index) {
  const unsigned bits = index->bit_size;
  const CheckedObject& whole = catalog_.objects[object];
  if (whole.kind != Kind::argument) {
    const IndexRange range = access.valid_indices(
        {.size = whole.size, .writable_size = whole.read_only ? 0 : whole.size});
    return nir_ult(b, nir_iadd_imm(b, index, -range.first), nir_imm_intN_t(b, range.count, bits));
  }
  const auto [entry, is_new] = limits_.try_emplace({object, access});
  if (is_new) {
    entry->second = reserve(sizeof(IndexRange));
    catalog_.limits.push_back({access, object, entry->second});
  }
  nir_def* first = load_argument(b, entry->second + offsetof(IndexRange, first), bits);
  nir_def* count = load_argument(b, entry->second + offsetof(IndexRange, count), bits);
  return nir_ult(b, nir_isub(b, index, first), count);
}

nir_def* Instrumenter::probe(CheckSite site, nir_def* first, nir_def* second) {
  site.entry_offset = reserve(sizeof(ProbeEntry));
  catalog_.sites.push_back(site);
  const bool rare =
      site.kind == CheckSite::Kind::overrun || site.kind == CheckSite::Kind::unwritten_use;
  const auto wide = [this](nir_def* value) { return value ? nir_u2u64(b, value) : nullptr; };
  return build_probe(b, site.entry_offset, rare, {work_item_, wide(first), wide(second)});
}

nir_def* Instrumenter::address_of(const ObjectPlace& place) {
  if (place.object == nullptr) return place.offset;
  return nir_iadd(b, pointer_to(object_of(place.object)), nir_u2u64(b, place.offset));
}

// Optimisation may remove every access to local memory, but it removes no barrier.
void Instrumenter::run_in_groups() {
  if (std::exchange(catalog_.runs_in_groups, true)) return;
  nir_builder start = nir_builder_at(nir_before_impl(b->impl));
  work_group_barrier(&start, nir_var_mem_shared);
}

bool is_surely_inside(const MemoryAccess& access) {
  const ObjectPlace place = access.place();
  const int64_t offset = access.constant_offset().value_or(-1);
  return place.object != nullptr && offset >= 0 &&
         offset + access.size() <= size_of(place.object) &&
         (access.is_load() || place.spaces != nir_var_mem_constant);
}

std::unordered_set<const nir_variable*> variables_with_pointers(nir_function_impl* function) {
  const auto is_only_pinned = [](nir_instr* address) {
    if (addressed_by(address) == nullptr) return false;
    nir_foreach_use(use, nir_instr_def(address)) {
      if (pinned_by(nir_src_parent_instr(use)) == nullptr) return false;
    }
    return true;
  };
  std::unordered_set<const nir_variable*> variables;
  for (nir_instr* instruction : instructions_of(function, nir_instr_type_deref)) {
    nir_deref_instr* pointer = nir_instr_as_deref(instruction);
    if (pointer->deref_type != nir_deref_type_var) continue;
    nir_foreach_use(use, &pointer->def) {
      nir_instr* user = nir_src_parent_instr(use);
      if (!MemoryAccess::of(user) && !is_only_pinned(user)) variables.insert(pointer->var);
    }
  }
  return variables;
}

std::unordered_set<const nir_variable*> library_results(nir_function_impl* function) {
  std::unordered_set<const nir_variable*> results;
  for (nir_instr* instruction : instructions_of(function, nir_instr_type_call)) {
    const nir_call_instr* call = nir_instr_as_call(instruction);
    for (const nir_src& argument : std::span(call->params, call->num_params)) {
      if (const nir_deref_instr* pointer = addressed_by(argument.ssa->parent_instr)) {
        results.insert(pointer->var);
      }
    }
  }
  return results;
}

}  // namespace trefoil::lower
