// Arithmetic on wide vector types comes as many chains, with one step of each in turn. If they do
// not all fit in the registers, every step is a load and a store. It is better to finish as many
// chains as do fit, and then to take the next ones.

#include <algorithm>
#include <deque>
#include <vector>

#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/passes/passes.h"
#include "drivers/lanepipe/target.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace trefoil::lanepipe {
namespace {

constexpr size_t shortest_run = 64;
constexpr unsigned most_candidates = 64;

using Run = std::vector<nir_instr*>;

llvm::SmallVector<nir_def*, 4> inputs_of(nir_instr* instruction) {
  llvm::SmallVector<nir_def*, 4> inputs;
  const nir_alu_instr* alu = nir_instr_as_alu(instruction);
  for (unsigned index = 0; index < nir_op_infos[alu->op].num_inputs; ++index) {
    nir_def* input = alu->src[index].src.ssa;
    if (!nir_src_is_const(alu->src[index].src) && !llvm::is_contained(inputs, input)) {
      inputs.push_back(input);
    }
  }
  return inputs;
}

// A model of the registers, which give up the value that was used longest ago.
class Registers {
 public:
  explicit Registers(const Run& run) {
    for (nir_instr* instruction : run) {
      for (nir_def* input : inputs_of(instruction)) ++uses_left_[input];
    }
  }

  bool have_room_for(nir_instr* instruction) const {
    const size_t absent = llvm::count_if(
        inputs_of(instruction), [&](nir_def* input) { return !llvm::is_contained(held_, input); });
    return absent == 0 || held_.size() + absent <= capacity_;
  }

  void run(nir_instr* instruction) {
    for (nir_def* input : inputs_of(instruction)) {
      loads_ += std::erase(held_, input) == 0;
      if (--uses_left_[input] != 0) held_.push_back(input);
    }
    if (uses_left_.lookup(nir_instr_def(instruction))) held_.push_back(nir_instr_def(instruction));
    while (held_.size() > capacity_) held_.erase(held_.begin());
  }

  size_t loads() const { return loads_; }

 private:
  size_t capacity_ = host_target().vector_registers;
  llvm::DenseMap<nir_def*, unsigned> uses_left_;
  std::vector<nir_def*> held_;
  size_t loads_ = 0;
};

size_t count_loads(const Run& run) {
  Registers registers(run);
  for (nir_instr* instruction : run) registers.run(instruction);
  return registers.loads();
}

// Of the instructions that displace nothing, always takes the one that has been ready longest.
Run reordered(const Run& run) {
  llvm::DenseMap<nir_def*, llvm::SmallVector<size_t, 2>> users;
  std::vector<unsigned> waits_for(run.size());
  std::deque<size_t> ready;
  for (size_t index = 0; index < run.size(); ++index) {
    for (nir_def* input : inputs_of(run[index])) {
      if (!users.count(input)) continue;
      users[input].push_back(index);
      ++waits_for[index];
    }
    users.try_emplace(nir_instr_def(run[index]));
    if (waits_for[index] == 0) ready.push_back(index);
  }
  Registers registers(run);
  Run order;
  while (!ready.empty()) {
    const auto end = std::next(ready.begin(), std::min<int>(most_candidates, int(ready.size())));
    auto fitting = std::find_if(ready.begin(), end,
                                [&](size_t index) { return registers.have_room_for(run[index]); });
    if (fitting == end) fitting = ready.begin();
    order.push_back(run[*fitting]);
    ready.erase(fitting);
    registers.run(order.back());
    for (const size_t user : users[nir_instr_def(order.back())]) {
      if (--waits_for[user] == 0) ready.push_back(user);
    }
  }
  return order;
}

bool improve(const Run& run) {
  if (run.size() < shortest_run) return false;
  const size_t loads = count_loads(run);
  if (loads < run.size() / 2) return false;
  const Run order = reordered(run);
  if (2 * count_loads(order) > loads) return false;
  // Constants that lay among the run are now before it.
  nir_instr* previous = run.back();
  for (nir_instr* instruction : order) {
    if (instruction != previous) nir_instr_move(nir_after_instr(previous), instruction);
    previous = instruction;
  }
  return true;
}

}  // namespace

bool order_for_registers(nir_shader* shader) {
  bool progress = false;
  nir_foreach_function_impl(function, shader) {
    std::vector<Run> runs;
    nir_foreach_block(block, function) {
      runs.emplace_back();
      nir_foreach_instr(instruction, block) {
        if (instruction->type == nir_instr_type_alu) {
          runs.back().push_back(instruction);
        } else if (instruction->type != nir_instr_type_load_const && !runs.back().empty()) {
          runs.emplace_back();
        }
      }
    }
    for (const Run& run : runs) progress |= improve(run);
  }
  return progress;
}

}  // namespace trefoil::lanepipe
