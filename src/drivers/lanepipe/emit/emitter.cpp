#include "drivers/lanepipe/emit/emitter.h"

#include <stdexcept>

#include "drivers/lanepipe/analysis/crosswise.h"
#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/emit/audit.h"
#include "drivers/lanepipe/emit/program.h"
#include "drivers/lanepipe/emit/waits.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "nir/probe.h"
#include "nir/stepping.h"

namespace trefoil::lanepipe {
namespace {

// A fence needs an instruction only where the work-items in its scope may be on several threads.
// One thread runs a whole work-group, but not in the flat walk. And OpenCL 1.2, which has no wider
// scope, uses mem_fence() between groups too.
void emit_fence(Builder& b, const nir_intrinsic_instr* barrier, const Variant& variant) {
  if ((nir_intrinsic_memory_modes(barrier) & (nir_var_mem_global | nir_var_image)) == 0) return;
  const bool both_ways =
      (nir_intrinsic_memory_semantics(barrier) & NIR_MEMORY_ACQ_REL) == NIR_MEMORY_ACQ_REL;
  const bool spans_threads =
      nir_intrinsic_memory_scope(barrier) > SCOPE_WORKGROUP ||
      (is_fence(&barrier->instr) && (variant.walk == Walk::flat || variant.waits));
  if (spans_threads && both_ways) {
    b.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
  } else if (spans_threads || !is_group_barrier(&barrier->instr)) {
    b.CreateFence(llvm::AtomicOrdering::AcquireRelease);
  }
}

void emit_clock(Emitter& emitter, nir_def* halves) {
  Builder& b = emitter.b;
  Value* time = b.CreateCall(llvm::FunctionType::get(b.getInt64Ty(), false),
                             emitter.frame_field(offsetof(Frame, read_clock), b.getPtrTy()));
  for (const unsigned component : {0U, 1U}) {
    const nir_scalar half{halves, component};
    Value* word = b.CreateTrunc(b.CreateLShr(time, uint64_t{32} * component), b.getInt32Ty());
    emitter.define(half, Lanes::from_firsts(b, emitter.shapes[half], {word}));
  }
}

}  // namespace

llvm::Instruction* mark_invariant(llvm::Instruction* load) {
  load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                    llvm::MDNode::get(load->getContext(), {}));
  return load;
}

void label_access(llvm::Instruction* instruction, const AccessInfo& access) {
  if (access.constant && llvm::isa<llvm::LoadInst>(instruction)) mark_invariant(instruction);
  llvm::MDBuilder metadata(instruction->getContext());
  auto* memory = metadata.createTBAAScalarTypeNode("space " + std::to_string(int(access.space)),
                                                   metadata.createTBAARoot("lanepipe"));
  if (access.object) {
    memory = metadata.createTBAAScalarTypeNode("object " + std::to_string(*access.object), memory);
  }
  instruction->setMetadata(llvm::LLVMContext::MD_tbaa,
                           metadata.createTBAAStructTagNode(memory, memory, 0));
}

void refuse(const nir_instr* instruction) {
  throw CodeFailure("cannot compile " + text_of(instruction));
}

Emitter::Emitter(ProgramEmitter& program, nir_function_impl* source, llvm::Function* function,
                 const Gang& gang, const Packs& packs, std::vector<Shape> parameter_shapes)
    : program(program),
      variant(program.variant),
      source(source),
      b(function, gang),
      shapes(source, variant, gang, std::move(parameter_shapes)),
      layouts(shapes, packs),
      regions(source, shapes, layouts),
      floats_(BITSET_WORDS(source->ssa_alloc)),
      values_(shapes.index().size()) {
  std::vector<BITSET_WORD> integers(floats_.size());
  nir_gather_types(source, floats_.data(), integers.data());
  if (variant.audited) audit = std::make_unique<Audit>(*this);
  if (program.debug) program.debug->begin_function(*this);
}

Emitter::~Emitter() = default;

Type* Emitter::type_of(nir_scalar value) {
  const bool floating = BITSET_TEST(floats_.data(), value.def->index) && shapes[value].stride == 0;
  return b.scalar_type(value.def->bit_size, floating);
}

Value* Emitter::frame_field(size_t offset, Type* type) {
  auto* load = b.CreateLoad(type, b.offset(frame(), int64_t(offset)));
  mark_invariant(load);
  return load;
}

Value* Emitter::base_of(Space space) {
  const size_t field = space == Space::shared   ? offsetof(Frame, shared)
                       : space == Space::images ? offsetof(Frame, images)
                                                : offsetof(Frame, arguments);
  return frame_field(field, b.getPtrTy());
}

Mask Emitter::lanes_before(Value* end) {
  Type* word = b.getIntNTy(b.gang.element_bits);
  Value* count = b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, b.CreateSub(end, position[0]),
                                         b.getInt64(b.gang.lanes));
  return Mask(b.gang.rows,
              b.boolean(b.CreateICmpSLT(b.ramp(word, 0, 1), b.splat(b.CreateTrunc(count, word)))));
}

ValueList Emitter::guess(Value* guard, Builder::Path quick, Builder::Path general,
                         Builder::Odds odds) {
  if (!restart) return b.either(guard, quick, general, odds);
  b.continue_if(guard, restart);
  return quick();
}

void Emitter::enter_region(unsigned region) {
  region_ = region;
  region_entry_ = b.GetInsertBlock();
  fetched_.clear();
  b.enter(b.block("region"));
}

bool Emitter::sees_operands(nir_scalar value) const {
  return nir_scalar_is_alu(value) && (is_at_hand(value) || regions.recomputed(value));
}

Lanes Emitter::get(const nir_src& used, unsigned component) {
  return get(lanepipe::source(used, component));
}

Lanes Emitter::get(nir_scalar value) {
  if (nir_scalar_is_const(value) || nir_scalar_is_undef(value)) {
    const uint64_t bits = nir_scalar_is_const(value) ? nir_scalar_as_uint(value) : 0;
    return Lanes::uniform(b, b.getIntN(value.def->bit_size, bits));
  }
  const size_t index = shapes.index()(value);
  if (is_at_hand(value) && !is_ambient(value)) return values_[index];
  if (!fetched_.contains(index)) {
    const Builder::InsertPointGuard guard(b);
    b.SetInsertPoint(region_entry_->getTerminator());
    const Components fetched = fetch(value);
    const Scalars members = layouts.members(value);
    for (size_t place = 0; place < members.size(); ++place) {
      fetched_.emplace(shapes.index()(members[place]), fetched[place]);
    }
  }
  return fetched_.at(index);
}

Components Emitter::get(const Scalars& values) {
  Components components;
  for (const nir_scalar value : values) components.push_back(get(value));
  return components;
}

Lanes Emitter::undefined(nir_scalar phi) {
  return Lanes::from_firsts(b, {.stride = shapes[phi].stride}, {b.getIntN(phi.def->bit_size, 0)});
}

Components Emitter::fetch(nir_scalar value) {
  if (is_ambient(value)) return {ambient(value)};
  if (regions.recomputed(value))
    return {emit_alu(*this, nir_instr_as_alu(value.def->parent_instr))};
  return carrier(value).load(b);
}

Lanes Emitter::ambient(nir_scalar value) {
  const auto* load = nir_instr_as_intrinsic(value.def->parent_instr);
  const auto size = [&](size_t field) {
    Value* word = frame_field(field + value.comp * sizeof(uint32_t), b.getInt32Ty());
    return Lanes::uniform(b, b.CreateZExtOrTrunc(word, b.getIntNTy(value.def->bit_size)));
  };
  switch (load->intrinsic) {
    case nir_intrinsic_load_param: return parameters.at(nir_intrinsic_param_idx(load))[value.comp];
    case nir_intrinsic_load_workgroup_id: return size(offsetof(Frame, group));
    case nir_intrinsic_load_workgroup_size: return size(offsetof(Frame, block));
    case nir_intrinsic_load_num_workgroups: return size(offsetof(Frame, grid));
    case nir_intrinsic_load_global_invocation_id: {
      ValueList firsts{position.at(value.comp)};
      for (unsigned row = 1; row < rows_of(shapes[value], b.gang); ++row) {
        firsts.push_back(b.CreateAdd(firsts[0], b.getInt64(row)));
      }
      return Lanes::from_firsts(b, shapes[value], firsts);
    }
    default: {
      const AccessInfo access = *access_of(load);
      const auto offset =
          int64_t(nir_scalar_as_uint(access.address) + value.comp * access.bit_size / 8);
      auto* argument = b.CreateAlignedLoad(type_of(value), b.offset(base_of(access.space), offset),
                                           llvm::Align(1));
      mark_invariant(argument);
      return Lanes::uniform(b, argument);
    }
  }
}

void Emitter::define(nir_scalar value, llvm::ArrayRef<Lanes> members) {
  const Scalars scalars = layouts.members(value);
  bool carried = false;
  for (size_t place = 0; place < scalars.size(); ++place) {
    values_[shapes.index()(scalars[place])] = members[place];
    carried |= regions.carried(scalars[place]);
  }
  if (carried && !(is_group_phi(value) && members[0].shape.varies != 0)) {
    carrier(value).store(b, members);
  }
}

bool Emitter::is_group_phi(nir_scalar value) const {
  if (value.def->parent_instr->type != nir_instr_type_phi) return false;
  nir_cf_node* node = &value.def->parent_instr->block->cf_node;
  return regions.belongs_to_group(nir_cf_node_prev(node) ? nir_cf_node_prev(node) : node->parent);
}

Variable Emitter::make_variable(const Shape& shape, Type* element, bool across_regions,
                                const std::optional<Layout>& layout) {
  const bool for_each_gang = across_regions && shape.varies != 0 && gangs_in_group > 1;
  return {b, shape, layout, element, [&](Type* type) -> Variable::Locator {
            if (!for_each_gang) return [place = b.variable(type)] { return place; };
            const uint64_t size =
                b.GetInsertBlock()->getModule()->getDataLayout().getTypeAllocSize(type);
            const uint32_t start = llvm::alignTo(carried_bytes, size);
            carried_bytes = start + size * gangs_in_group;
            return [this, type, start] {
              Value* carried = frame_field(offsetof(Frame, carried), b.getPtrTy());
              return b.offset(b.CreateGEP(type, carried, gang_index), start);
            };
          }};
}

const Variable& Emitter::phi_variable(nir_def* phi) {
  const nir_scalar value = layouts.members({phi, 0})[0];
  if (!phis_.contains(value.def)) {
    phis_.emplace(value.def, make_variable(shapes[value], type_of(value), is_group_phi(value),
                                           layouts.of(value)));
  }
  return phis_.at(value.def);
}

const Variable& Emitter::carrier(nir_scalar value) {
  // A uniform phi needs a copy, as the first gang to end a turn would overwrite it for the others.
  if (is_group_phi(value) && shapes[value].varies != 0) return phi_variable(value.def);
  if (nir_def* phi = regions.coalesced_phi(value)) return phi_variable(phi);
  value = layouts.members(value)[0];
  const size_t index = shapes.index()(value);
  if (!carriers_.contains(index)) {
    carriers_.emplace(index, make_variable(shapes[value], type_of(value), true, layouts.of(value)));
  }
  return carriers_.at(index);
}

// Whether the instruction's code is made here, and not with that of a pack's leader.
bool Emitter::leads(const nir_instr* instruction) const {
  const Pack* pack = layouts.pack_of(instruction);
  return !pack || pack->leader == instruction;
}

bool Emitter::brings_zero(nir_def* phi, nir_block* way) const {
  const nir_scalar own{phi, 0};
  return shapes[own].blended && !is_group_phi(own) &&
         nir_cf_node_prev(&phi->parent_instr->block->cf_node) &&
         llvm::all_of(incoming(layouts.members(own), way), [](nir_scalar value) {
           return nir_scalar_is_undef(value) ||
                  (nir_scalar_is_const(value) && nir_scalar_as_uint(value) == 0);
         });
}

void Emitter::forget_phis(nir_block* block) {
  nir_foreach_phi(phi, block) {
    if (!shapes[{&phi->def, 0}].blended || !leads(&phi->instr)) continue;
    bool zero = false;
    nir_foreach_phi_src(way, phi) zero |= brings_zero(&phi->def, way->pred);
    phi_variable(&phi->def).forget(b, zero);
  }
}

void Emitter::emit_block(nir_block* block, bool uniform_only) {
  const auto left_out = [&](nir_def* value) {
    return value && (is_ambient({value, 0}) || (uniform_only && shapes[{value, 0}].varies != 0));
  };
  nir_foreach_instr(instruction, block) {
    if (left_out(nir_instr_def(instruction))) continue;
    if (program.debug) program.debug->before(*this, instruction);
    if (is_debugger_mark(instruction)) continue;
    if (audit) audit->before(instruction);
    if (leads(instruction)) emit(instruction);
    if (audit) audit->after(instruction);
  }
  const nir_if* branch = nir_block_get_following_if(block);
  if (audit && branch && !regions.belongs_to_group(&branch->cf_node)) {
    audit->check_use(lanepipe::source(branch->condition));
  }
  if (block->successors[0] && !block->successors[1]) copy_to_phis(block, uniform_only);
  if (program.debug) program.debug->end_block(*this);
}

void Emitter::copy_to_phis(nir_block* block, bool uniform_only) {
  nir_foreach_phi(phi, block->successors[0]) {
    const nir_scalar own{&phi->def, 0};
    const nir_scalar value = lanepipe::source(nir_phi_get_src_from_block(phi, block)->src);
    if (audit) audit->copy_to_phi(&phi->def, value);
    if ((uniform_only && shapes[own].varies != 0) || regions.coalesced_phi(value) == &phi->def ||
        !leads(&phi->instr) || brings_zero(&phi->def, block)) {
      continue;
    }
    Components values;
    for (const nir_scalar each : incoming(layouts.members(own), block)) {
      values.push_back(nir_scalar_is_undef(each) ? undefined(own) : get(each));
    }
    phi_variable(&phi->def).store(b, values, mask);
  }
}

void Emitter::emit(nir_instr* instruction) {
  if (program.has_effect(instruction)) restart = nullptr;
  switch (instruction->type) {
    case nir_instr_type_jump: return;
    case nir_instr_type_call: return program.emit_call(*this, nir_instr_as_call(instruction));
    case nir_instr_type_phi: {
      nir_def* phi = nir_instr_def(instruction);
      return define({phi, 0}, phi_variable(phi).load(b));
    }
    case nir_instr_type_alu: {
      auto* alu = nir_instr_as_alu(instruction);
      if (nir_op_is_vec_or_mov(alu->op)) return;
      if (alu->def.num_components != 1) refuse(instruction);
      if (const Pack* pack = layouts.pack_of(instruction)) {
        return define({&alu->def, 0}, emit_pack(*this, *pack));
      }
      return define({&alu->def, 0}, emit_alu(*this, alu));
    }
    case nir_instr_type_intrinsic: break;
    default: refuse(instruction);
  }
  auto* intrinsic = nir_instr_as_intrinsic(instruction);
  if (auto access = access_of(intrinsic)) {
    access->object = object_of(*access, variant);
    if (access->kind == AccessInfo::Kind::atomic) return emit_atomic(*this, intrinsic, *access);
    if (access->space == Space::scratch) return emit_scratch(*this, intrinsic, *access);
    if (mask.empty() && is_crosswise(*access, shapes, variant)) {
      return emit_crosswise(*this, intrinsic, *access);
    }
    return emit_memory(*this, intrinsic, *access);
  }
  if (intrinsic->intrinsic == nir_intrinsic_barrier) return emit_fence(b, intrinsic, variant);
  if (intrinsic->intrinsic == nir_intrinsic_shader_clock) return emit_clock(*this, &intrinsic->def);
  if (is_probe(instruction)) return emit_probe(*this, intrinsic);
  if (is_patience(instruction)) return emit_patience(*this, intrinsic);
  if (is_refill(instruction)) return program.supply->emit(*this, intrinsic);
  emit_subgroup(*this, intrinsic);
}

}  // namespace trefoil::lanepipe
