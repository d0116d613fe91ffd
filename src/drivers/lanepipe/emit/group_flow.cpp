// Control flow of a whole work-group, whose regions are loops over its gangs.
//
// OpenCL wants every work-item at a barrier, but programs return early all the same, and a
// condition may be uniform without that being provable. So the group has masks too: one integer,
// with a bit for each work-item.

#include <algorithm>

#include "drivers/lanepipe/emit/audit.h"
#include "drivers/lanepipe/emit/flow.h"
#include "drivers/lanepipe/emit/program.h"
#include "drivers/lanepipe/emit/waits.h"
#include "nir/waiting_loops.h"

namespace trefoil::lanepipe {
namespace {

class GroupFlow : public Flow {
 public:
  explicit GroupFlow(Emitter& emitter)
      : Flow(emitter, within_gang | by_gang),
        extent_(emitter.variant.extent()),
        steps_{b.gang.width(), b.gang.rows, 1},
        gang_bits_(b.getIntNTy(std::max(b.gang.items(), 8U))) {
    emitter.gangs_in_group = count(0) * count(1) * count(2);
    // Code for the whole group may read a coordinate that is zero throughout.
    emitter.position.fill(b.getInt64(0));
  }

 private:
  static constexpr unsigned no_region = 0;

  uint32_t count(unsigned coordinate) const {
    return llvm::divideCeil(extent_.at(coordinate), steps_.at(coordinate));
  }

  bool owns(const nir_cf_node* node) const override {
    return emitter_.regions.belongs_to_group(node);
  }
  Value* any(const Mask& mask) override { return b.CreateIsNotNull(mask[0]); }

  Mask full_mask() override {
    const unsigned bits = gang_bits_->getBitWidth();
    llvm::APInt present(bits * emitter_.gangs_in_group, 0);
    for (unsigned gang = 0; gang < emitter_.gangs_in_group; ++gang) {
      const unsigned missing =
          gang % count(0) == count(0) - 1 ? count(0) * steps_[0] - extent_[0] : 0;
      for (unsigned row = 0; row < b.gang.rows; ++row) {
        const unsigned start = gang * bits + row * b.gang.width();
        present.setBits(start, start + b.gang.width() - missing);
      }
    }
    return {b.getInt(present)};
  }

  // Loops over the gangs along the first `coordinates` coordinates.
  void for_each_gang(llvm::function_ref<void()> body, unsigned coordinates = 3,
                     Value* outer = nullptr) {
    if (coordinates == 0) {
      emitter_.gang_index = outer ? outer : b.getInt64(0);
      const uint64_t scratch_bytes = emitter_.program.scratch_bytes() * b.gang.items();
      emitter_.scratch =
          b.CreateGEP(b.getInt8Ty(), emitter_.frame_field(offsetof(Frame, scratch), b.getPtrTy()),
                      b.CreateMul(emitter_.gang_index, b.getInt64(scratch_bytes)));
      if (auto& debug = emitter_.program.debug) debug->begin_work_item(emitter_);
      return body();
    }
    const unsigned coordinate = coordinates - 1;
    if (count(coordinate) == 1) return for_each_gang(body, coordinate, outer);
    BasicBlock* before = b.GetInsertBlock();
    BasicBlock* loop = b.block("gang");
    b.enter(loop);
    auto* step = b.CreatePHI(b.getInt64Ty(), 2);
    step->addIncoming(b.getInt64(0), before);
    emitter_.position.at(coordinate) = b.CreateMul(step, b.getInt64(steps_.at(coordinate)));
    for_each_gang(
        body, coordinate,
        outer ? b.CreateAdd(b.CreateMul(outer, b.getInt64(count(coordinate))), step) : step);
    Value* next = b.CreateAdd(step, b.getInt64(1), "", true, true);
    step->addIncoming(next, b.GetInsertBlock());
    BasicBlock* done = b.block("gangs_done");
    b.CreateCondBr(b.CreateICmpEQ(next, b.getInt64(count(coordinate))), done, loop);
    b.SetInsertPoint(done);
  }

  Value* own_bits(Value* group_mask) {
    return b.CreateGEP(gang_bits_, group_mask, emitter_.gang_index);
  }

  // Runs `body` for each gang that has an active work-item, with the emitter's mask set.
  void for_each_active_gang(unsigned region, const Mask& mask, llvm::function_ref<void()> body) {
    Value* stored = mask.empty() ? nullptr : b.variable(mask[0]->getType());
    if (stored) b.CreateStore(mask[0], stored);
    for_each_gang([&] {
      BasicBlock* done = b.block("gang_done");
      emitter_.mask.clear();
      if (stored) {
        Value* bits = b.CreateAlignedLoad(gang_bits_, own_bits(stored), llvm::Align(1));
        b.continue_if(b.CreateIsNotNull(bits), done);
        if (b.gang.items() > 1) emitter_.mask = b.mask_from_bits(bits);
      } else if (extent_[0] % steps_[0] != 0) {
        emitter_.mask = emitter_.lanes_before(b.getInt64(extent_[0]));
      }
      emitter_.enter_region(region);
      body();
      b.enter(done);
    });
  }

  void run(nir_cf_node* first, nir_cf_node* last, const Mask& mask) override {
    nir_block* block = nir_cf_node_as_block(first);
    if (emitter_.variant.waits && !nir_cf_node_prev(first) &&
        first->parent->type == nir_cf_node_loop &&
        is_waiting_loop(nir_cf_node_as_loop(first->parent))) {
      emit_group_patience(emitter_);
    }
    const unsigned region = emitter_.regions.of(block);
    if (emitter_.regions.needs_gangs(region) || emitter_.audit) {
      return for_each_active_gang(region, mask, [&] { emit_gang_flow(emitter_, first, last); });
    }
    emitter_.mask.clear();
    emitter_.enter_region(region);
    emitter_.emit_block(block, true);
  }

  Mask emit_if(nir_if* branch, const Mask& mask, const Scope& scope) override {
    if (const nir_scalar condition = source(branch->condition);
        emitter_.audit && !is_ambient(condition)) {
      for_each_active_gang(no_region, mask, [&] { emitter_.audit->check_use(condition); });
    }
    return Flow::emit_if(branch, mask, scope);
  }

  Value* uniform_condition(const nir_if* branch) override {
    emitter_.enter_region(no_region);
    return emitter_.get(branch->condition).first();
  }

  Mask takers(const nir_if* branch, const Mask& mask) override {
    Type* type = mask[0]->getType();
    Value* taken = b.variable(type);
    b.CreateStore(llvm::Constant::getNullValue(type), taken);
    for_each_active_gang(no_region, mask, [&] {
      Value* bits = b.bits(emitter_.get(branch->condition).all_parts(b));
      b.CreateAlignedStore(b.CreateZExt(bits, gang_bits_), own_bits(taken), llvm::Align(1));
    });
    return {b.CreateAnd(mask[0], b.CreateLoad(type, taken))};
  }

  std::array<uint32_t, 3> extent_;
  std::array<uint32_t, 3> steps_;
  llvm::IntegerType* gang_bits_;
};

}  // namespace

void emit_group_flow(Emitter& emitter) {
  GroupFlow(emitter).emit(&nir_start_block(emitter.source)->cf_node,
                          &nir_impl_last_block(emitter.source)->cf_node, {});
}

}  // namespace trefoil::lanepipe
