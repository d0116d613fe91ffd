#include "drivers/lanepipe/emit/program.h"

#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/target.h"
#include "llvm/IR/Module.h"
#include "nir/probe.h"

namespace trefoil::lanepipe {
namespace {

// Without the second bound, each arm of a long chain of branches would copy all that follow it.
constexpr unsigned most_copied_instructions = 12000;
constexpr unsigned most_copies = 3;
// A called function takes the frame, the position, its private memory and its mask first.
constexpr unsigned fixed_parameters = 6;

void emit_body(Emitter& emitter) {
  if (auto& debug = emitter.program.debug) debug->begin_work_item(emitter);
  nir_block* first = nir_start_block(emitter.source);
  emitter.enter_region(emitter.regions.of(first));
  emit_gang_flow(emitter, &first->cf_node, &nir_impl_last_block(emitter.source)->cf_node);
}

}  // namespace

Emitted emit_kernel(llvm::Module& module, nir_shader* shader, const Variant& variant,
                    const Packs& packs, const Gang& gang, Style style) {
  return ProgramEmitter(module, shader, variant).emit(packs, gang, style);
}

ProgramEmitter::ProgramEmitter(llvm::Module& module, nir_shader* shader, const Variant& variant)
    : variant(variant),
      keeps_partial_sums(only_partial_sums(shader, variant)),
      module_(module),
      shader_(shader) {
  if (has_source_map(shader)) debug.emplace(module, shader);
}

uint64_t ProgramEmitter::scratch_bytes() const {
  return shader_->scratch_size == 0 ? 0 : llvm::alignTo(shader_->scratch_size, 4) + 4;
}

bool ProgramEmitter::afford_copy(unsigned instructions) {
  if (instructions > copy_budget_) return false;
  copy_budget_ -= instructions;
  return true;
}

bool ProgramEmitter::has_effect(nir_instr* instruction) {
  // A rare one gives the gang up if it can, and is then made by other code.
  if (is_probe(instruction)) return !is_rare_probe(instruction);
  if (instruction->type != nir_instr_type_call) {
    const auto access = access_of(instruction);
    return access && access->kind != AccessInfo::Kind::load && access->space != Space::scratch;
  }
  const nir_function* callee = nir_instr_as_call(instruction)->callee;
  if (!callee->impl) refuse(instruction);
  if (!effects_.contains(callee)) {
    const bool found =
        any_instruction(&callee->impl->cf_node, [&](nir_instr* each) { return has_effect(each); });
    effects_.emplace(callee, found);
  }
  return effects_.at(callee);
}

void ProgramEmitter::note_slow_access(const nir_instr* access, const Shape& address) {
  slow_accesses_.push_back({access, address});
}

llvm::Function* ProgramEmitter::declare(llvm::FunctionType* type, const char* name, bool exported) {
  auto* function = llvm::Function::Create(
      type, exported ? llvm::Function::ExternalLinkage : llvm::Function::InternalLinkage, name,
      module_);
  function->setDoesNotThrow();
  function->setUWTableKind(llvm::UWTableKind::Async);  // For debuggers and profilers.
  function->addParamAttr(0, llvm::Attribute::NoAlias);
  function->addDereferenceableParamAttr(0, sizeof(Frame));
  function->addParamAttr(
      0, llvm::Attribute::getWithAlignment(module_.getContext(), llvm::Align(alignof(Frame))));
  // Without this LLVM cannot align what it spills, and half of that then straddles cache lines.
  function->addFnAttr("stackrealign");
  return function;
}

Emitted ProgramEmitter::emit(const Packs& packs, const Gang& planned, Style style) {
  const Gang single{.lanes = planned.lanes, .element_bits = planned.element_bits};
  const Gang gang = style == Style::narrow ? single : planned;
  unsigned size = 0;
  nir_foreach_function_impl(function, shader_) {
    for_each_instruction(&function->cf_node, [&](nir_instr*) { size += gang.parts(); });
  }
  copy_budget_ = std::min(most_copied_instructions, most_copies * size);
  Type* word = Type::getInt64Ty(module_.getContext());
  Type* pointer = llvm::PointerType::get(module_.getContext(), 0);
  auto* type = llvm::FunctionType::get(word, {pointer, word, word, word, word}, false);
  Emitter emitter(*this, nir_shader_get_entrypoint(shader_), declare(type, entry_name, true), gang,
                  packs);
  if (variant.refills) {
    emit_refilled(emitter);
  } else if (variant.walk == Walk::flat) {
    emit_flat(emitter, style);
  } else {
    emit_group_flow(emitter);
    emitter.b.CreateRet(emitter.b.getInt64(0));
  }
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const Callee& callee = waiting_.front();
    emit_callee(callee, callees_.at(callee),
                is_turns_function(callee.source) ? Gang{.lanes = host_target().lanes()} : single);
  }
  Emitted result{{scratch_bytes() * gang.items() * emitter.gangs_in_group, emitter.carried_bytes,
                  keeps_partial_sums},
                 gives_up_};
  result.slow_accesses = std::move(slow_accesses_);
  if (debug) debug->finish();
  return result;
}

void ProgramEmitter::emit_flat(Emitter& emitter, Style style) {
  Builder& b = emitter.b;
  llvm::Function* function = b.GetInsertBlock()->getParent();
  Value* end = function->getArg(2);
  emitter.scratch = emitter.frame_field(offsetof(Frame, scratch), b.getPtrTy());
  BasicBlock* before = b.GetInsertBlock();
  BasicBlock* loop = b.block("gang");
  BasicBlock* stop = b.block("stop");
  BasicBlock* done = b.block("done");

  // The caller asks for at least one gang, and for whole ones unless the style is narrow.
  b.enter(loop);
  auto* x = b.CreatePHI(b.getInt64Ty(), 2);
  x->addIncoming(function->getArg(1), before);
  emitter.position = {x, function->getArg(3), function->getArg(4)};
  if (style == Style::narrow) emitter.mask = emitter.lanes_before(end);
  if (style == Style::optimistic) emitter.restart = stop;
  expects_failures = style == Style::careful;
  emit_body(emitter);
  Value* next = b.CreateAdd(x, b.getInt64(b.gang.width()), "", true, true);
  x->addIncoming(next, b.GetInsertBlock());
  b.CreateCondBr(b.CreateICmpULT(next, end), loop, done);

  gives_up_ = stop->hasNPredecessorsOrMore(1);
  b.SetInsertPoint(stop);
  b.CreateRet(x);
  b.SetInsertPoint(done);
  b.CreateRet(end);
}

// One gang runs all the work-items, however many there are.
void ProgramEmitter::emit_refilled(Emitter& emitter) {
  Builder& b = emitter.b;
  llvm::Function* function = b.GetInsertBlock()->getParent();
  emitter.scratch = emitter.frame_field(offsetof(Frame, scratch), b.getPtrTy());
  emitter.position = {function->getArg(1), function->getArg(3), function->getArg(4)};
  supply.emplace(b, b.CreateSub(function->getArg(2), function->getArg(1)));
  expects_failures = true;
  emit_body(emitter);
  b.CreateRet(function->getArg(2));
}

void ProgramEmitter::emit_call(Emitter& caller, const nir_call_instr* call) {
  Builder& b = caller.b;
  Callee callee{call->callee};
  std::vector<Lanes> inputs;
  for (unsigned index = 0; index < call->num_params; ++index) {
    bool vector = false;
    for (unsigned component = 0; component < call->params[index].ssa->num_components; ++component) {
      inputs.push_back(caller.get(call->params[index], component));
      vector |= inputs.back().shape.has(by_lane);
    }
    callee.vectors.push_back(vector);
  }
  const Mask mask = caller.mask.empty() ? b.full_mask() : caller.mask;
  for (uint64_t part = 0; part < b.gang.parts(); ++part) {
    const uint64_t row = part / b.gang.columns;
    ValueList arguments{
        caller.frame(),
        b.CreateAdd(caller.position[0], b.getInt64(part % b.gang.columns * b.gang.lanes)),
        b.CreateAdd(caller.position[1], b.getInt64(row)),
        caller.position[2],
        b.offset(caller.scratch, int64_t(part * b.gang.lanes * scratch_bytes())),
        b.CreateZExt(b.bits(mask[part]), b.getIntNTy(std::max(b.gang.lanes, 32U)))};
    if (is_turns_function(call->callee)) {
      Value* one = b.getInt32(1);
      arguments[1] = b.getInt64(0);
      arguments[4] = b.CreateGEP(b.getInt8Ty(), caller.scratch, inputs[1].first());
      arguments[5] = b.CreateSub(b.CreateShl(one, inputs[0].first()), one);
    }
    auto input = inputs.begin();
    for (unsigned index = 0; index < call->num_params; ++index) {
      for (unsigned left = call->params[index].ssa->num_components; left > 0; --left, ++input) {
        arguments.push_back(
            b.as_integer(callee.vectors[index] ? input->part(b, part) : input->first(row)));
      }
    }
    auto& function = callees_[callee];
    if (!function) {
      llvm::SmallVector<Type*, 16> types;
      for (Value* argument : arguments) types.push_back(argument->getType());
      function = declare(llvm::FunctionType::get(b.getVoidTy(), types, false), "function", false);
      waiting_.push_back(callee);
    }
    BasicBlock* next = b.block("called");
    if (!caller.mask.empty() && b.gang.parts() > 1) b.continue_if(b.any(mask[part]), next);
    b.CreateCall(function, arguments);
    b.enter(next);
  }
}

void ProgramEmitter::emit_callee(const Callee& callee, llvm::Function* function, Gang gang) {
  std::vector<Shape> shapes;
  for (const bool vector : callee.vectors) {
    shapes.push_back(irregular(vector ? by_lane | by_gang : by_gang, nullptr));
  }
  Emitter emitter(*this, callee.source->impl, function, gang, {}, shapes);
  Builder& b = emitter.b;
  emitter.position = {function->getArg(1), function->getArg(2), function->getArg(3)};
  emitter.scratch = function->getArg(4);
  if (gang.lanes > 1) emitter.mask = b.mask_from_bits(function->getArg(5));
  unsigned next = fixed_parameters;
  for (unsigned index = 0; index < shapes.size(); ++index) {
    auto& components = emitter.parameters.emplace_back();
    for (unsigned left = callee.source->params[index].num_components; left > 0; --left) {
      Value* argument = function->getArg(next++);
      components.push_back(callee.vectors[index]
                               ? Lanes::from_parts(b, shapes[index], argument)
                               : Lanes::from_firsts(b, shapes[index], {argument}));
    }
  }
  emit_body(emitter);
  b.CreateRetVoid();
}

}  // namespace trefoil::lanepipe
