#include "drivers/lanepipe/analysis/shapes.h"

#include <bit>
#include <utility>

#include "drivers/lanepipe/analysis/unsettled.h"
#include "drivers/lanepipe/instructions.h"
#include "llvm/ADT/SmallVector.h"

namespace trefoil::lanepipe {

ScalarIndex::ScalarIndex(nir_function_impl* function) : first_(function->ssa_alloc) {
  for_each_instruction(&function->cf_node, [&](nir_instr* instruction) {
    if (const nir_def* value = nir_instr_def(instruction)) {
      first_[value->index] = std::exchange(size_, size_ + value->num_components);
    }
  });
}

Shapes::Shapes(nir_function_impl* function, const Variant& variant, const Gang& gang,
               std::vector<Shape> parameters)
    : variant_(variant),
      gang_(gang),
      everything_(by_gang | (gang.lanes > 1 ? by_lane : 0) | (gang.rows > 1 ? by_row : 0)),
      parameters_(std::move(parameters)),
      unsettled_(find_unsettled_loads(function)),
      index_(function),
      shapes_(index_.size(), Shape{.known = false}) {
  // A phi only ever joins its old shape, so this ends.
  do {
    changed_ = false;
    visit(&function->body, 0);
  } while (changed_ && !exits_.empty());
}

Exits Shapes::exits(const nir_loop* loop) const {
  const auto found = exits_.find(loop);
  return found == exits_.end() ? Exits{} : found->second;
}

// `conditions` is what the branches taken since the start of the innermost loop vary by.
void Shapes::visit(exec_list* list, Varies conditions) {
  foreach_list_typed(nir_cf_node, node, node, list) {
    if (node->type == nir_cf_node_block) {
      nir_foreach_instr(instruction, nir_cf_node_as_block(node)) visit(instruction, conditions);
    } else if (node->type == nir_cf_node_if) {
      auto* branch = nir_cf_node_as_if(node);
      const Varies inner = conditions | (*this)[source(branch->condition)].varies;
      visit(&branch->then_list, inner);
      visit(&branch->else_list, inner);
    } else {
      exits_.try_emplace(nir_cf_node_as_loop(node));
      visit(&nir_cf_node_as_loop(node)->body, 0);
    }
  }
}

void Shapes::visit(nir_instr* instruction, Varies conditions) {
  if (instruction->type == nir_instr_type_jump) {
    Exits& exits = exits_[loop_of(&instruction->block->cf_node)];
    Varies& varies =
        nir_instr_as_jump(instruction)->type == nir_jump_break ? exits.breaks : exits.continues;
    changed_ |= (conditions & ~varies) != 0;
    varies |= conditions;
  }
  nir_def* value = nir_instr_def(instruction);
  for (unsigned component = 0; value && component < value->num_components; ++component) {
    Shape shape;
    Shape& stored = shapes_[index_({value, component})];
    if (instruction->type == nir_instr_type_load_const) {
      shape.alignment = std::countr_zero(nir_scalar_as_uint({value, component}));
    } else if (instruction->type == nir_instr_type_phi) {
      shape = shape_of(nir_instr_as_phi(instruction));
      changed_ |= shape != stored;
    } else if (instruction->type == nir_instr_type_intrinsic) {
      shape = shape_of(nir_instr_as_intrinsic(instruction), component);
    } else if (operation_of({value, component}) != nir_op_mov &&
               !nir_op_is_vec(operation_of({value, component}))) {
      llvm::SmallVector<Shape, 4> operands;
      for_each_operand(instruction, [&](nir_scalar used) { operands.push_back((*this)[used]); });
      shape = shape_of_operation(nir_instr_as_alu(instruction), operands, gang_);
    }
    stored = shape;
  }
}

Shape Shapes::shape_of(nir_phi_instr* phi) const {
  Shape shape = (*this)[{&phi->def, 0}];
  unsigned ways = 0;
  nir_foreach_phi_src(incoming, phi) {
    if (!nir_block_is_reachable(incoming->pred)) continue;
    ++ways;
    const nir_scalar value = source(incoming->src);
    if (!nir_scalar_is_undef(value)) shape = join(shape, (*this)[value], &phi->instr);
  }
  if (!shape.known) shape = {};

  // What decides by which way, or after how many turns, a work-item gets here.
  Varies choice = 0;
  nir_cf_node* before = nir_cf_node_prev(&phi->instr.block->cf_node);
  if (!before) {
    choice = exits(loop_of(&phi->instr.block->cf_node)).continues;
  } else if (before->type == nir_cf_node_loop) {
    const Exits loop = exits(nir_cf_node_as_loop(before));
    choice = loop.breaks | loop.continues;
  } else if (ways > 1) {
    choice = (*this)[source(nir_cf_node_as_if(before)->condition)].varies;
  }
  if ((choice & within_gang) != 0) {
    shape = irregular(everything_, &phi->instr);
    shape.blended = true;
  }
  shape.varies |= choice & by_gang;
  shape.check = Check::none;
  shape.check_is_wrap = false;
  return shape;
}

Shape Shapes::position(unsigned coordinate) const {
  const bool single = variant_.walk != Walk::flat && variant_.extent().at(coordinate) == 1;
  if (coordinate == 0 && gang_.lanes > 1 && !variant_.refills) {
    return {.varies = by_lane | by_gang,
            .alignment = uint8_t(std::countr_zero(gang_.width())),
            .stride = 1};
  }
  return {.varies = Varies((single ? 0 : by_gang) | (coordinate == 1 ? everything_ & by_row : 0))};
}

Shape Shapes::shape_of(const nir_intrinsic_instr* intrinsic, unsigned component) const {
  const nir_instr* self = &intrinsic->instr;
  if (const auto access = access_of(intrinsic)) {
    if (access->kind == AccessInfo::Kind::atomic || access->space == Space::scratch) {
      return irregular(everything_, self);
    }
    const bool changes = access->coherent || unsettled_.contains(self);
    return irregular((*this)[access->address].varies | (changes ? by_gang : 0), self);
  }
  switch (intrinsic->intrinsic) {
    case nir_intrinsic_load_global_invocation_id: return position(component);
    case nir_intrinsic_load_param:
      return irregular(parameters_.at(nir_intrinsic_param_idx(intrinsic)).varies, self);
    case nir_intrinsic_load_workgroup_id:
    case nir_intrinsic_load_workgroup_size:
    case nir_intrinsic_load_num_workgroups: return {};
    case nir_intrinsic_reduce:
      if (nir_intrinsic_cluster_size(intrinsic) != 0) return irregular(everything_, self);
      [[fallthrough]];
    case patience_intrinsic:
    case refill_intrinsic:
    case nir_intrinsic_shader_clock:
    case nir_intrinsic_ballot:
    case nir_intrinsic_vote_any:
    case nir_intrinsic_vote_all:
    case nir_intrinsic_read_invocation: return {.varies = by_gang};
    case nir_intrinsic_shuffle:
      if ((*this)[source(intrinsic->src[1])].has(by_lane)) return irregular(everything_, self);
      return {.varies = by_gang};
    default: return irregular(everything_, self);
  }
}

bool ends_by_data(nir_loop* loop, const Shapes& shapes) {
  nir_foreach_block_in_cf_node(block, &loop->cf_node) {
    nir_if* branch = nir_block_get_following_if(block);
    if (branch && loop_of(&block->cf_node) == loop && !shapes[source(branch->condition)].regular &&
        jumps_out(&branch->cf_node)) {
      return true;
    }
  }
  return false;
}

}  // namespace trefoil::lanepipe
