#include "drivers/lanepipe/emit/flow.h"

namespace trefoil::lanepipe {
namespace {

nir_cf_node* first_node(exec_list* list) {
  return exec_node_data(nir_cf_node, exec_list_get_head(list), node);
}

nir_cf_node* last_node(exec_list* list) {
  return exec_node_data(nir_cf_node, exec_list_get_tail(list), node);
}

}  // namespace

MaskVariable::MaskVariable(Builder& b, const Mask& initial) {
  for (Value* part : initial) parts_.push_back(b.variable(part->getType()));
  store(b, initial);
}

Mask MaskVariable::load(Builder& b) const {
  Mask mask;
  for (auto* part : parts_) mask.push_back(b.CreateLoad(part->getAllocatedType(), part));
  return mask;
}

void MaskVariable::store(Builder& b, const Mask& mask) const {
  for (size_t index = 0; index < parts_.size(); ++index) b.CreateStore(mask[index], parts_[index]);
}

bool Flow::diverges(const nir_if* branch) const {
  return emitter_.shapes[source(branch->condition)].has(divergence_);
}

Mask Flow::without(const Mask& mask, const Mask& some) {
  Mask rest;
  for (size_t part = 0; part < mask.size(); ++part)
    rest.push_back(b.CreateXor(mask[part], some[part]));
  return rest;
}

Mask Flow::emit(exec_list* list, const Mask& mask, const Scope& scope) {
  return emit(first_node(list), last_node(list), mask, scope);
}

Mask Flow::emit(nir_cf_node* first, nir_cf_node* last, Mask mask, const Scope& scope) {
  while (nir_block_is_reachable(nir_cf_node_as_block(first))) {
    nir_cf_node* end = first;
    while (end != last && !owns(nir_cf_node_next(end)))
      end = nir_cf_node_next(nir_cf_node_next(end));
    run(first, end, mask);
    nir_block* block = nir_cf_node_as_block(end);
    // With no loop of its own, the jump is one of the flow round this one.
    if (nir_block_ends_in_jump(block) && scope.loop) {
      emit_jump(nir_instr_as_jump(nir_block_last_instr(block)), mask, scope);
    }
    if (end == last || nir_block_ends_in_jump(block)) break;

    nir_cf_node* node = nir_cf_node_next(end);
    if (node->type == nir_cf_node_if) {
      mask = emit_if(nir_cf_node_as_if(node), mask, scope);
    } else {
      emit_loop(nir_cf_node_as_loop(node), mask);
    }
    first = nir_cf_node_next(node);
  }
  return mask;
}

void Flow::emit_jump(const nir_jump_instr* jump, const Mask& mask, const Scope& scope) {
  const Loop& loop = *scope.loop;
  const bool leaves = jump->type == nir_jump_break;
  if (!leaves && jump->type != nir_jump_continue) refuse(&jump->instr);
  if (!scope.divergent && !loop.running) {
    b.CreateBr(leaves ? loop.exit : loop.latch);
  } else {
    if (leaves) loop.live.store(b, without(loop.live.load(b), mask));
    if (loop.running) loop.running.store(b, without(loop.running.load(b), mask));
    b.CreateBr(scope.deserted);
  }
  b.SetInsertPoint(b.block("unreachable"));
}

Mask Flow::after_jumps(nir_if* branch, const Mask& mask, const Scope& scope) {
  if (!scope.loop || !scope.loop->live || !jumps_out(&branch->cf_node)) return mask;
  Mask rest = (scope.loop->running ? scope.loop->running : scope.loop->live).load(b);
  for (size_t part = 0; scope.divergent && part < rest.size(); ++part) {
    rest[part] = b.CreateAnd(rest[part], mask[part]);
  }
  return rest;
}

Mask Flow::emit_if(nir_if* branch, const Mask& mask, const Scope& scope) {
  if (diverges(branch)) return emit_divergent_if(branch, mask, scope);
  return emit_uniform_if(branch, uniform_condition(branch), mask, scope);
}

Mask Flow::emit_uniform_if(nir_if* branch, Value* condition, const Mask& mask, const Scope& scope) {
  BasicBlock* first = b.block("then");
  BasicBlock* second = b.block("else");
  BasicBlock* merge = b.block("end_if");
  b.CreateCondBr(condition, first, second);
  b.SetInsertPoint(first);
  emit(&branch->then_list, mask, scope);
  if (falls_through(nir_if_last_then_block(branch)))
    b.CreateBr(merge);
  else
    b.CreateUnreachable();
  b.SetInsertPoint(second);
  emit(&branch->else_list, mask, scope);
  if (falls_through(nir_if_last_else_block(branch)))
    b.CreateBr(merge);
  else
    b.CreateUnreachable();
  b.SetInsertPoint(merge);
  return after_jumps(branch, mask, scope);
}

void Flow::emit_side(exec_list* side, const Mask& mask, const Scope& scope) {
  BasicBlock* end = b.block("end_side");
  if (!is_trivial(side)) {
    BasicBlock* start = b.block("side");
    b.CreateCondBr(any(mask), start, end);
    b.SetInsertPoint(start);
  }
  emit(side, mask, {scope.loop, end, true});
  b.enter(end);
}

Mask Flow::emit_divergent_if(nir_if* branch, Mask mask, const Scope& scope) {
  const Mask whole = mask.empty() ? full_mask() : mask;
  std::array sides{&branch->then_list, &branch->else_list};
  std::array<Mask, 2> masks{takers(branch, whole)};
  masks[1] = without(whole, masks[0]);
  const bool first_stays = falls_through(nir_if_last_then_block(branch));
  if (first_stays && falls_through(nir_if_last_else_block(branch))) {
    // The mask of each arm that waited for the rest of a chain would stay alive through all of it.
    const bool rest_comes_first =
        exec_list_is_singular(sides[1]) && holds_long_chain(&branch->cf_node);
    const unsigned early = rest_comes_first ? 1 : 0;
    emit_side(sides.at(early), masks.at(early), scope);
    emit_side(sides.at(1 - early), masks.at(1 - early), scope);
    if (!jumps_out(&branch->cf_node)) return mask;
    mask = after_jumps(branch, whole, scope);
    b.continue_if(any(mask), scope.deserted);
    return mask;
  }
  // What the other side defines is used after the `if`, so it has to be on the way there.
  const unsigned leaving = first_stays ? 1 : 0;
  emit_side(sides.at(leaving), masks.at(leaving), scope);
  if (scope.deserted) b.continue_if(any(masks.at(1 - leaving)), scope.deserted);
  return emit(sides.at(1 - leaving), masks.at(1 - leaving), scope);
}

void Flow::emit_loop(nir_loop* loop, const Mask& mask) {
  emit_loop(loop, mask, emitter_.shapes.exits(loop));
}

void Flow::emit_loop(nir_loop* node, const Mask& mask, Exits exits) {
  Loop loop{b.block("latch"), b.block("end_loop")};
  if (diverges(exits)) loop.live = MaskVariable(b, mask.empty() ? full_mask() : mask);
  BasicBlock* header = b.block("loop");
  b.enter(header);
  const Mask turn = loop.live ? loop.live.load(b) : mask;
  if ((exits.continues & divergence_) != 0) loop.running = MaskVariable(b, turn);
  emit(&node->body, turn, {&loop, loop.running ? loop.latch : loop.exit, false});
  b.enter(loop.latch);
  if (loop.running) b.continue_if(any(loop.live.load(b)), loop.exit);
  b.CreateBr(header);
  b.SetInsertPoint(loop.exit);
}

}  // namespace trefoil::lanepipe
