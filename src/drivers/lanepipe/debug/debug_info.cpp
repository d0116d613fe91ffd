// A stepped function keeps a record on its stack, of 64-bit words. The first four say what to add
// to a pointer to get the process's address, for each value of its tag. Steps write to the next.
// The rest hold the addresses of variables that only a launch knows.

#include "drivers/lanepipe/debug/debug_info.h"

#include "drivers/lanepipe/debug/types.h"
#include "drivers/lanepipe/emit/emitter.h"
#include "llvm/IR/Module.h"
#include "nir/pointer_tags.h"
#include "nir/stepping.h"

namespace trefoil::lanepipe {
namespace {

namespace dwarf = llvm::dwarf;
using Operations = llvm::SmallVector<uint64_t, 32>;

constexpr unsigned step_word = 4;
constexpr unsigned first_slot = 5;

// On DWARF's stack, a pointer lies above the record's address.
void add_translation(Operations& operations) {
  operations.append({dwarf::DW_OP_over, dwarf::DW_OP_over, dwarf::DW_OP_constu, pointer_tag_shift,
                     dwarf::DW_OP_shr, dwarf::DW_OP_constu, sizeof(uint64_t), dwarf::DW_OP_mul,
                     dwarf::DW_OP_plus, dwarf::DW_OP_deref, dwarf::DW_OP_plus});
}

void store_word(Builder& b, Value* record, uint64_t index, Value* word) {
  b.CreateStore(word, b.offset(record, int64_t(index * sizeof(uint64_t))), true);
}

void store_base(Builder& b, Value* record, uint64_t tag, Value* base) {
  store_word(b, record, tag >> pointer_tag_shift,
             b.CreateSub(b.CreatePtrToInt(base, b.getInt64Ty()), b.getInt64(tag)));
}

bool is_id(const nir_intrinsic_instr* mark) { return nir_intrinsic_base(mark) < id_variables; }

PositionId first_position(nir_function_impl* function) {
  PositionId first = 0;
  any_instruction(&function->cf_node, [&](nir_instr* each) {
    first = position_of(each);
    return first != 0;
  });
  return first;
}

}  // namespace

DebugInfo::DebugInfo(llvm::Module& module, const nir_shader* shader)
    : builder_(module), shader_(shader), map_(shader) {
  const std::string& file = outermost(map_, first_position(nir_shader_get_entrypoint(shader))).file;
  builder_.createCompileUnit(dwarf::DW_LANG_OpenCL, file_for(builder_, map_, file), "Trefoil",
                             !map_.stepped, "", 0);
  module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  module.addModuleFlag(llvm::Module::Warning, "Dwarf Version", 4);
}

void DebugInfo::begin_function(Emitter& emitter) {
  scopes_.reset();
  record_ = nullptr;
  slots_.clear();
  variables_.clear();
  arguments_.clear();
  const PositionId first = first_position(emitter.source);
  if (first == 0) return;
  scopes_.emplace(builder_, map_, *emitter.b.GetInsertBlock()->getParent(),
                  outermost(map_, first).function,
                  emitter.source->function->is_entrypoint ? shader_->info.name : "");
  // A breakpoint on the function goes to the first instruction that has a position.
  if (map_.stepped) {
    declare_variables(emitter);
  } else {
    emitter.b.SetCurrentDebugLocation(scopes_->start());
  }
}

std::vector<DebugInfo::Declared> DebugInfo::variables_of(nir_function_impl* function) const {
  std::vector<Declared> variables;
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    if (!is_intrinsic(instruction, variable_intrinsic)) return;
    const nir_intrinsic_instr* mark = nir_instr_as_intrinsic(instruction);
    if (auto note = VariableNote::read(map_.variables.at(nir_intrinsic_base(mark)))) {
      variables.push_back({mark, std::move(*note)});
    }
  });
  return variables;
}

void DebugInfo::declare_variables(Emitter& emitter) {
  Builder& b = emitter.b;
  // In a vector, the bytes of one work-item's variable do not lie together.
  const bool shows = b.gang.items() == 1;
  std::vector<Declared> own = variables_of(emitter.source);
  std::erase_if(own, [&](const Declared& each) { return !shows || is_id(each.mark); });
  for (const auto& [mark, note] : own) {
    scopes_->add_block(map_[position_of(&mark->instr)].function, note.scope);
    if (nir_scalar_is_const(source(mark->src[0]))) continue;
    slots_.emplace(nir_intrinsic_base(mark), first_slot + slots_.size());
  }
  Type* words = llvm::ArrayType::get(b.getInt64Ty(), first_slot + slots_.size());
  record_ = b.variable(words);
  b.CreateStore(llvm::Constant::getNullValue(words), record_, true);
  store_base(b, record_, local_pointer_tag, emitter.base_of(Space::shared));

  std::set<std::pair<int, PositionId>> declared;
  for (const Declared& variable : own) {
    const PositionId position = position_of(&variable.mark->instr);
    if (declared.emplace(nir_intrinsic_base(variable.mark), map_[position].caller).second) {
      declare(emitter, variable, position);
    }
  }
  // A debugger does not look past an inlined function into its caller.
  std::map<PositionId, PositionId> by_call;
  for_each_instruction(&emitter.source->cf_node, [&](nir_instr* step) {
    if (!is_intrinsic(step, step_intrinsic)) return;
    by_call.emplace(map_[position_of(step)].caller, position_of(step));
  });
  for (const Declared& variable : variables_of(nir_shader_get_entrypoint(shader_))) {
    if (!shows || !is_id(variable.mark) || !nir_scalar_is_const(source(variable.mark->src[0]))) {
      continue;
    }
    for (const auto& [call, position] : by_call) declare(emitter, variable, position);
  }
}

void DebugInfo::declare(Emitter& emitter, const Declared& variable, PositionId position) {
  const auto& [mark, note] = variable;
  const SourcePosition& place = map_[position];
  llvm::DIType* type = read_type(builder_, note.type);
  if (!type) return;
  llvm::DILocalScope* scope = scopes_->scope(place.function, note.scope);
  llvm::DILocalVariable*& made = variables_[{scope, nir_intrinsic_base(mark)}];
  if (!made) {
    // LLVM refuses two arguments of one number.
    const bool is_argument = note.argument != 0 && note.argument <= UINT16_MAX &&
                             arguments_.emplace(place.function, note.argument).second;
    made = is_argument
               ? builder_.createParameterVariable(scope, note.name, note.argument, scope->getFile(),
                                                  place.line, type)
               : builder_.createAutoVariable(scope, note.name, scope->getFile(), place.line, type);
  }
  Operations operations;
  if (const nir_scalar address = source(mark->src[0]); nir_scalar_is_const(address)) {
    operations = {dwarf::DW_OP_constu, nir_scalar_as_uint(address)};
  } else {
    operations = {dwarf::DW_OP_dup, dwarf::DW_OP_plus_uconst,
                  slots_.at(nir_intrinsic_base(mark)) * sizeof(uint64_t), dwarf::DW_OP_deref};
  }
  add_translation(operations);
  if (is_pointer(type)) {
    operations.push_back(dwarf::DW_OP_deref);
    add_translation(operations);
    operations.push_back(dwarf::DW_OP_stack_value);
  }
  builder_.insertDeclare(record_, made, builder_.createExpression(operations),
                         scopes_->location(position, scope), emitter.b.GetInsertBlock());
}

void DebugInfo::begin_work_item(Emitter& emitter) {
  if (record_) store_base(emitter.b, record_, private_pointer_tag, emitter.scratch);
}

void DebugInfo::before(Emitter& emitter, const nir_instr* instruction) {
  Builder& b = emitter.b;
  const PositionId position = position_of(instruction);
  if (!scopes_ || position == 0) return;
  if (!map_.stepped) return b.SetCurrentDebugLocation(scopes_->location(position));
  if (is_intrinsic(instruction, step_intrinsic)) {
    b.SetCurrentDebugLocation(scopes_->location(position));
    // A line may have no other code.
    store_word(b, record_, step_word, b.getInt64(0));
  } else if (is_intrinsic(instruction, variable_intrinsic)) {
    const nir_intrinsic_instr* mark = nir_instr_as_intrinsic(instruction);
    if (const auto slot = slots_.find(nir_intrinsic_base(mark)); slot != slots_.end()) {
      store_word(b, record_, slot->second, b.as_integer(emitter.get(mark->src[0]).first()));
    }
  } else if (instruction->type == nir_instr_type_call && !b.getCurrentDebugLocation()) {
    b.SetCurrentDebugLocation(scopes_->start());  // LLVM insists on one.
  }
}

// What joins the blocks belongs to no line, or a step would stop at one that has not run.
void DebugInfo::end_block(Emitter& emitter) const {
  const llvm::DebugLoc last = emitter.b.getCurrentDebugLocation();
  if (!map_.stepped || !last) return;
  emitter.b.SetCurrentDebugLocation(
      llvm::DILocation::get(last->getContext(), 0, 0, last->getScope(), last->getInlinedAt()));
}

}  // namespace trefoil::lanepipe
