#pragma once

// Questions about NIR instructions that passes, analyses and the emitter all ask.

#include <cstdlib>
#include <optional>
#include <string>

#include "llvm/ADT/STLFunctionalExtras.h"
#include "nir.h"

namespace trefoil::lanepipe {

enum class Space : uint8_t { global, shared, scratch, arguments, images };

// The uniform block that lower_images() reads ImageDescriptors from.
constexpr unsigned image_block = 1;

// take_turns() asks with this whether a gang that has waited for so many tries goes on. It stands
// for nothing else, since finalize() lowers the sub-group operation of its name.
constexpr nir_intrinsic_op patience_intrinsic = nir_intrinsic_vote_ieq;

// refill_lanes() uses two more such names. The first gives each active lane the number of another
// work-item, counted from the position, or -1 if there is none left. The second asks at each turn
// of a loop whether to pause for that.
constexpr nir_intrinsic_op next_item_intrinsic = nir_intrinsic_first_invocation;
constexpr nir_intrinsic_op refill_intrinsic = nir_intrinsic_elect;

// spread_turns() makes functions of this name. Scalar code calls one for a vector of turns, with
// the lane as its position. Its first parameters are the count of turns, and where its private
// memory starts in the caller's.
constexpr const char* turns_function = "lanepipe turns";
constexpr unsigned turns_parameters = 2;

struct AccessInfo {
  enum class Kind : uint8_t { load, store, atomic };

  Kind kind;
  Space space;
  nir_scalar address;  // An offset in every space but the global one.
  unsigned components;
  unsigned bit_size;
  int base = 0;                    // Added to the address.
  bool constant = false;           // Nothing writes there during the launch.
  bool coherent = false;           // Other threads may write there meanwhile.
  std::optional<unsigned> object;  // Only the emitter fills this in, from object_of().

  unsigned bytes() const { return components * bit_size / 8; }
  // Whether the two differ in nothing but their addresses and what they do there.
  bool has_form_of(const AccessInfo& other) const {
    return space == other.space && base == other.base && bit_size == other.bit_size &&
           components == other.components;
  }
  // Whether neighbours `stride` bytes apart use at least half of the memory that they span.
  bool is_dense(int64_t stride) const { return std::abs(stride) <= 2 * int64_t{bytes()}; }
};

// An address as a constant distance from a value, which split_offsets() makes the same for
// neighbouring accesses.
struct Displaced {
  nir_scalar base;
  int64_t offset;
};

Displaced displaced(const AccessInfo& access);

std::optional<AccessInfo> access_of(const nir_intrinsic_instr* intrinsic);
std::optional<AccessInfo> access_of(const nir_instr* instruction);

bool is_division(nir_op operation);
bool gives_float(nir_op operation);
// Whether it costs less to do twice than to keep its result in memory.
bool is_cheap(nir_op operation);
bool is_group_barrier(const nir_instr* instruction);
// A barrier at which nobody waits.
bool is_fence(const nir_instr* instruction);
bool is_patience(const nir_instr* instruction);
bool is_turns_function(const nir_function* function);
// Either of the intrinsics of refill_lanes().
bool is_refill(const nir_instr* instruction);
bool is_subgroup_operation(const nir_intrinsic_instr* intrinsic);

// Moves and vector constructions make no code: uses look through them.
nir_scalar source(const nir_src& used, unsigned component = 0);
nir_scalar operand(const nir_alu_instr* alu, unsigned index);
// The operation that makes `value`, or nir_op_mov if no arithmetic does.
nir_op operation_of(nir_scalar value);
nir_scalar operand(nir_scalar value, unsigned index);

void for_each_instruction(nir_cf_node* node, llvm::function_ref<void(nir_instr*)> visit);
bool any_instruction(nir_cf_node* node, llvm::function_ref<bool(nir_instr*)> matches);
// Also goes through each function that is called, once.
void for_each_reached_instruction(nir_cf_node* node, llvm::function_ref<void(nir_instr*)> visit);
// Every scalar that the instruction reads. Not for phis.
void for_each_operand(nir_instr* instruction, llvm::function_ref<void(nir_scalar)> visit);

// Numbers the values, blocks and instructions, and finds which blocks dominate which.
void index_function(nir_function_impl* function);

std::string text_of(const nir_instr* instruction);

// The innermost loop round `node`, or null.
nir_loop* loop_of(const nir_cf_node* node);
// Whether something inside `node` breaks out of, or continues, a loop that is outside it.
bool jumps_out(nir_cf_node* node);
// Whether branches nest as deeply inside `node` as only a long `else if` chain or switch makes
// them.
bool holds_long_chain(nir_cf_node* node);
// Whether control can leave the block other than by a jump. Needs dominance information.
bool falls_through(nir_block* block);

}  // namespace trefoil::lanepipe
