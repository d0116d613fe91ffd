#include "lower/debug/marks.h"

#include <algorithm>
#include <array>
#include <utility>

#include "lower/arguments.h"
#include "lower/debug/listings.h"
#include "lower/nir_tools.h"
#include "lower/spirv/slice.h"
#include "nir/stepping.h"
#include "util/concat.h"
#include "util/debug_notes.h"

namespace trefoil::lower {
namespace {

constexpr std::string_view position_mark = "position";
constexpr std::string_view variable_mark = "variable";

// "blur.tile.2" is the second `tile` of the function `blur`.
std::string_view source_name(std::string_view name) {
  if (const size_t dot = name.find_last_not_of("0123456789");
      dot != name.npos && name[dot] == '.') {
    name = name.substr(0, dot);
  }
  return name.substr(name.rfind('.') + 1);
}

void insert_mark(nir_builder* b, nir_intrinsic_instr* mark, PositionId position) {
  nir_builder_instr_insert(b, &mark->instr);
  set_position(&mark->instr, position);
}

void build_variable_mark(nir_builder* b, nir_def* address, uint32_t variable, PositionId position) {
  nir_intrinsic_instr* mark = nir_intrinsic_instr_create(b->shader, variable_intrinsic);
  mark->num_components = 1;
  mark->src[0] = nir_src_for_ssa(address);
  nir_intrinsic_set_base(mark, static_cast<int>(variable));
  insert_mark(b, mark, position);
}

// The function is still one block, with a call at the end of each of SPIR-V's.
void apply_marks(nir_function_impl* function, const SourceMap& map) {
  nir_builder b = nir_builder_create(function);
  PositionId current = 0;
  const SourcePosition* last_step = nullptr;
  nir_foreach_instr_safe(instruction, nir_start_block(function)) {
    b.cursor = nir_before_instr(instruction);
    set_position(instruction, current);
    const nir_call_instr* call =
        instruction->type == nir_instr_type_call ? nir_instr_as_call(instruction) : nullptr;
    const std::string_view callee = call && call->callee->name ? call->callee->name : "";
    if (callee == position_mark) {
      current = nir_src_as_uint(call->params[0]);
      nir_instr_remove(instruction);
    } else if (callee == variable_mark) {
      if (current != 0) {
        build_variable_mark(&b, call->params[1].ssa, nir_src_as_uint(call->params[0]), current);
      }
      nir_instr_remove(instruction);
    } else if (instruction->type != nir_instr_type_load_const &&
               instruction->type != nir_instr_type_deref) {
      const SourcePosition& place = map[current];
      if (map.stepped && place.line != 0 &&
          (!last_step || last_step->line != place.line || last_step->file != place.file)) {
        insert_mark(&b, nir_intrinsic_instr_create(b.shader, step_intrinsic), current);
        last_step = &place;
      }
      // Other lines may run before the next instruction does.
      if (call) last_step = nullptr;
      if (callee == Slice::end_of_block_name) current = 0;
    }
  }
}

// They have the names of the functions that give them, which no variable of a program would hide.
void declare_ids(nir_shader* shader, SourceMap& map) {
  nir_builder builder = nir_builder_at(nir_before_impl(root_function(shader)));
  nir_builder* b = &builder;
  uint32_t next = 0;
  const auto declare = [&](const char* name, nir_def* ids, std::optional<size_t> first) {
    nir_deref_instr* array = local_variable(b, glsl_array_type(glsl_uint64_t_type(), 3, 0));
    for (unsigned axis = 0; axis < 3; ++axis) {
      nir_def* id = nir_u2u64(b, nir_channel(b, ids, axis));
      if (first) id = nir_iadd(b, id, load_argument(b, *first + axis * sizeof(uint64_t), 64));
      nir_store_deref(b, nir_build_deref_array_imm(b, array, axis), id, 1);
    }
    build_variable_mark(b, &array->def, next, 0);
    map.variables.at(next++) =
        VariableNote{.name = name, .type = R"(array 3 base "size_t" 64 7)"}.text();
  };
  declare("get_global_id", nir_load_global_invocation_id(b, 64),
          offsetof(HiddenArguments, first_global_id));
  declare("get_local_id", nir_load_local_invocation_id(b), {});
  declare("get_group_id", nir_load_workgroup_id(b), offsetof(HiddenArguments, first_group_id));
}

}  // namespace

SourceMarks::SourceMarks(const spirv::ModuleIndex& module, bool stepped) : module_(module) {
  for (const Instruction name : module.names()) names_.emplace(name[1], name);
  map_.stepped = stepped;
  if (stepped) map_.variables.resize(id_variables);
  map_.folders = write_listings(module);
}

bool SourceMarks::rewrite(Slice& slice, Instruction instruction) {
  switch (instruction.opcode()) {
    case SpvOpFunction: {
      const auto name = names_.find(instruction.result());
      map_.functions.push_back({name == names_.end() ? "" : name->second.text(2)});
      positions_.clear();
      return false;
    }
    case SpvOpLine:
    case SpvOpNoLine:
      slice.call_mark(position_mark, std::array{slice.constant(position_for(instruction))});
      return true;
    case SpvOpVariable: name_variable(slice, instruction.result()); return false;
    case SpvOpFunctionCall: return map_.stepped && declare_variable(slice, instruction);
    default: return false;
  }
}

void SourceMarks::name_variable(Slice& slice, Id variable) {
  const auto name = names_.find(variable);
  if (name != names_.end()) slice.name(variable, source_name(name->second.text(2)));
}

PositionId SourceMarks::position_for(Instruction line) {
  if (line.opcode() == SpvOpNoLine || line[2] == 0) return 0;
  PositionId& id = positions_[{line[1], line[2], line[3]}];
  if (id != 0) return id;
  const std::string file = module_.definition(line[1]).text(2);
  if (SourceFunction& function = map_.functions.back(); function.line == 0) {
    function.file = file;
    function.line = line[2];
  }
  return id = map_.add({file, line[2], line[3], static_cast<uint32_t>(map_.functions.size() - 1)});
}

bool SourceMarks::declare_variable(Slice& slice, Instruction call) {
  const auto name = names_.find(call[3]);
  if (name == names_.end() || !name->second.text(2).starts_with(VariableNote::prefix) ||
      call.size() != 5 || module_.definition(call.result_type()).opcode() != SpvOpTypeVoid ||
      module_.type_of(call[4]).opcode() != SpvOpTypePointer) {
    return false;
  }
  slice.call_mark(variable_mark, std::array{slice.constant(map_.variables.size()), call[4]});
  map_.variables.push_back(name->second.text(2));
  return true;
}

void SourceMarks::apply(nir_shader* shader) {
  nir_foreach_function_impl(function, shader) apply_marks(function, map_);
  if (map_.stepped) declare_ids(shader, map_);
  map_.store(shader);
}

void name_arguments(nir_shader* shader, const compiler::KernelInfo& kernel) {
  if (!has_source_map(shader)) return;
  SourceMap map(shader);
  const ArgumentLayout layout(kernel);
  for (size_t index = 0; index < kernel.arguments.size(); ++index) {
    using enum compiler::ArgumentKind;
    const compiler::ArgumentInfo& argument = kernel.arguments[index];
    if (argument.kind == value || argument.kind == image || argument.kind == sampler) continue;
    const std::string& name = argument.declaration.name;
    map.arguments[layout.offsets[index]] = name.empty() ? concat("argument ", index) : name;
  }
  map.store(shader);
}

}  // namespace trefoil::lower
