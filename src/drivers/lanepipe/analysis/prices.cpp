#include "drivers/lanepipe/analysis/prices.h"

#include <algorithm>
#include <cmath>

#include "drivers/lanepipe/analysis/contention.h"
#include "drivers/lanepipe/analysis/crosswise.h"
#include "drivers/lanepipe/analysis/regions.h"
#include "drivers/lanepipe/analysis/streams.h"
#include "drivers/lanepipe/analysis/tables.h"
#include "drivers/lanepipe/analysis/wraps.h"
#include "drivers/lanepipe/target.h"

namespace trefoil::lanepipe {
namespace {

constexpr double shuffle = 0.7;
constexpr double locked_instruction = 18;

double whole_registers(double bits) { return std::ceil(bits / host_target().vector_bits); }

double registers_in(const Layout& layout, unsigned bits) {
  return layout.registers() * whole_registers(layout.items * layout.stride() * bits);
}

bool is_root_or_quotient(nir_op operation) {
  return operation == nir_op_fdiv || operation == nir_op_frcp || operation == nir_op_fsqrt;
}

bool is_high_product(nir_op operation) {
  return operation == nir_op_umul_high || operation == nir_op_imul_high;
}

double scalar_price(nir_scalar value) {
  const nir_op operation = operation_of(value);
  if (is_division(operation)) return nir_scalar_is_const(operand(value, 1)) ? 2 : 7;
  if (is_root_or_quotient(operation) || operation == nir_op_frsq) return 3.5;
  if (is_high_product(operation) || operation == nir_op_imul) return 0.8;
  return gives_float(operation) || operation == nir_op_bcsel ? 0.5 : 0.25;
}

// Whether the guess at the value's stride rests on a length that differs from stage to stage, as in
// `id & (span - 1)`. A divisor from outside any loop is more often the width of an image.
bool is_staged(nir_scalar value, const Shapes& shapes, unsigned depth = 0) {
  constexpr unsigned deepest = 10;
  if (!shapes[value].guarded || !nir_scalar_is_alu(value) || depth == deepest) return false;
  const nir_op operation = operation_of(value);
  for (unsigned index = 0; index < nir_op_infos[operation].num_inputs; ++index) {
    const nir_scalar used = operand(value, index);
    const bool is_length = shapes[value].check != Check::none && shapes[used].varies == 0 &&
                           !nir_scalar_is_const(used);
    const bool changes = loop_of(&used.def->parent_instr->block->cf_node) != nullptr;
    if ((is_length && (operation == nir_op_iand || (is_division(operation) && changes))) ||
        is_staged(used, shapes, depth + 1)) {
      return true;
    }
  }
  return false;
}

// Its share of a call for a vector of turns.
double of_turn(nir_function_impl* turns) {
  double cycles = 30;
  for_each_instruction(&turns->cf_node, [&](nir_instr* instruction) {
    const auto access = access_of(instruction);
    cycles += !access ? 0.45 : access->components == 1 ? 2 : 10;
  });
  return cycles / host_target().lanes();
}

class Pricer {
 public:
  Pricer(nir_instr* instruction, const Shapes& shapes, const Layouts& layouts, bool masked)
      : instruction_(instruction),
        shapes_(shapes),
        layouts_(layouts),
        gang_(shapes.gang()),
        masked_(masked) {}

  double price() const {
    const Pack* pack = layouts_.pack_of(instruction_);
    if (pack) return pack->leader == instruction_ ? of_pack(*pack) : 0;
    nir_def* defined = nir_instr_def(instruction_);
    if (defined && is_ambient({defined, 0})) return 0;
    if (const auto access = access_of(instruction_)) return of_access(*access);
    if (instruction_->type == nir_instr_type_call) {
      nir_function* callee = nir_instr_as_call(instruction_)->callee;
      if (is_turns_function(callee)) return of_turn(callee->impl);
      // One under a condition is mostly the math library's path for huge arguments.
      return (instruction_->block->cf_node.parent->type == nir_cf_node_if ? 2.0 : 200.0) *
             gang_.parts();
    }
    if (!defined) return 0;
    const nir_scalar value{defined, 0};
    if (instruction_->type == nir_instr_type_phi) return of_phi(value);
    if (instruction_->type == nir_instr_type_intrinsic) return 3.0 * gang_.parts();
    return nir_op_is_vec_or_mov(operation_of(value)) ? 0 : of_arithmetic(value);
  }

 private:
  double rows(const Shape& shape) const { return shape.has(by_row) ? gang_.rows : 1; }

  bool is_invariant(nir_scalar value) const {
    const nir_loop* loop = loop_of(&instruction_->block->cf_node);
    return is_ambient(value) || (loop && loop_of(&value.def->parent_instr->block->cf_node) != loop);
  }

  // For each register.
  double vector_price(nir_scalar value) const {
    const nir_op operation = operation_of(value);
    const bool wide = widest_bits(value, gang_) == 64;
    const double lanes = host_target().lanes();
    if (is_division(operation)) {
      const nir_scalar divisor = operand(value, 1);
      if (wide) return shapes_[divisor].has(by_lane) ? lanes * 6 : 11;  // Or by a reciprocal.
      return nir_scalar_is_const(divisor) ? 4 : shapes_[divisor].has(by_lane) ? 10 : 9;
    }
    if (is_root_or_quotient(operation)) return lanes * (wide ? 0.7 : 0.5);
    if (is_high_product(operation)) return wide ? 7 : 2.5;
    if (operation == nir_op_imul) return wide ? 2.5 : 0.8;
    return operation == nir_op_frsq ? 3.5 : gives_float(operation) ? 0.45 : 0.35;
  }

  // Vectors are made of a regular value where it is used.
  double spreading(nir_scalar value) const {
    const Shape& shape = shapes_[value];
    if (!shape.regular || is_invariant(value)) return 0;
    if (shape.has(by_lane)) return rows(shape) * (shuffle + gang_.columns * 0.5);
    return access_of(value.def->parent_instr) ? 0 : rows(shape) * shuffle / 2;
  }

  double of_arithmetic(nir_scalar value) const {
    const Shape& shape = shapes_[value];
    if (shape.regular) return rows(shape) * (scalar_price(value) + (shape.check != Check::none));
    const auto layout = layouts_.of(value);
    const unsigned bits = widest_bits(value, gang_);
    double price = vector_price(value) *
                   (layout ? registers_in(*layout, bits)
                           : rows(shape) * gang_.columns * whole_registers(gang_.lanes * bits));
    for_each_operand(instruction_, [&](nir_scalar used) { price += spreading(used); });
    return price;
  }

  double of_phi(nir_scalar value) const {
    return shapes_[value].blended ? 0.45 * registers_of(value, shapes_, layouts_) : 0;
  }

  // For one vector. Global memory is seldom in the nearest cache.
  static double transfer(const AccessInfo& access) {
    const bool stores = access.kind != AccessInfo::Kind::load;
    return (access.space == Space::global ? 1.3 : 0.5) * (stores ? 2 : 1);
  }

  double of_atomic(const AccessInfo& access, const Shape& address) const {
    const double each = access.space == Space::global ? locked_instruction : 2;
    // Lanes that want one word get it one in each turn.
    if (is_retried(instruction_, shapes_.variant()) && gang_.items() > 1) {
      return gang_.items() * each * (address.has(by_lane) ? 2 : 4);
    }
    return address.has(within_gang) ? gang_.items() * (each + 2) : each + 2.0 * gang_.parts();
  }

  // What one lane costs that goes to an address of its own.
  double of_lane(const AccessInfo& access, const Shape& address) const {
    const bool stores = access.kind == AccessInfo::Kind::store;
    double price = (stores ? 1.1 : 0.7) * std::ceil(access.bytes() / 16.0);
    if (!address.exact() || masked_)
      price += !masked_ ? 0.4 : access.space == Space::shared ? 1.5 : 0.7;
    // More streams than the cache has ways evict each other.
    if (gang_.items() > 4 && is_stream(instruction_, shapes_, shapes_.variant())) {
      price *= stores ? 4 : gang_.items() > 2 * host_target().lanes() ? 6 : masked_ ? 3 : 1.5;
    }
    return price;
  }

  // A loop with long steps leaves the rest of each line to another gang, which comes too late.
  double wasted_line(const AccessInfo& access) const {
    constexpr double cache_miss = 80;
    nir_loop* loop = loop_of(&instruction_->block->cf_node);
    if (!loop || access.space != Space::global || step_of(access, loop, shapes_.variant()))
      return 0;
    return cache_miss * std::max(1 - gang_.width() * access.bytes() / 64.0, 0.0) /
           (shapes_.variant().several_rows ? 10 : 1);
  }

  // The stages of a transform go through ever shorter runs, and those that are shorter than the
  // gang go lane by lane.
  double of_short_stages(const AccessInfo& access, double lanes) const {
    constexpr double usual_stages = 10;
    constexpr double own_address = 1.5;
    if (!is_staged(access.address, shapes_)) return 0;
    return std::log2(gang_.width()) / usual_stages * lanes *
           (own_address + of_lane(access, shapes_[access.address]));
  }

  double of_access(const AccessInfo& access) const {
    const Shape& address = shapes_[access.address];
    const bool loads = access.kind == AccessInfo::Kind::load;
    if (access.kind == AccessInfo::Kind::atomic) return of_atomic(access, address);
    if (wraps_round(access, shapes_)) {
      return (loads ? rows(address) : gang_.rows) * gang_.columns * (2 * transfer(access) + 2);
    }
    if (const auto table = table_of(instruction_, shapes_)) {
      const double each = access.space == Space::scratch ? 1 : 0.6 / host_target().lanes();
      return (loads ? rows(address) : gang_.rows) * gang_.columns * (1 + table->words * each);
    }
    if (access.space == Space::scratch) {
      return address.has(within_gang) ? gang_.items() * of_lane(access, address)
                                      : gang_.parts() * transfer(access);
    }
    const double own_rows = loads ? rows(address) : gang_.rows;
    if (!address.has(by_lane)) return own_rows * access.components * (loads ? 0.45 : 0.8);
    const double parts = own_rows * gang_.columns;
    const double vectors = whole_registers(gang_.lanes * access.bytes() * 8);
    const double words = std::ceil(access.bytes() * 8.0 / std::max(access.bit_size, 32U));
    if (address.regular && access.is_dense(address.stride)) {
      const bool contiguous = words == 1 && address.stride == access.bytes();
      // Under a mask each row is asked whether it has an active lane.
      return own_rows * (wasted_line(access) + (masked_ && own_rows > 1 ? 2.5 : 0)) +
             of_short_stages(access, parts * gang_.lanes) +
             parts * (vectors * transfer(access) + (contiguous ? 0 : words * vectors * shuffle) +
                      (masked_ && !contiguous ? 3 : 0));
    }
    const double price =
        parts * (gang_.lanes * of_lane(access, address) + 2 * (words - 1) * shuffle);
    const bool crosswise = !masked_ && is_crosswise(access, shapes_, shapes_.variant());
    return crosswise ? price / std::min(gang_.rows, 4U) + parts * 2 * shuffle : price;
  }

  // Of getting values, one for each component, into that many registers.
  double assembly(const Scalars& values, double registers) const {
    if (std::ranges::all_of(values, [&](nir_scalar value) { return is_invariant(value); }))
      return 0;
    llvm::SmallVector<std::pair<const void*, unsigned>, 4> sources;
    for (const nir_scalar value : values) {
      const Pack* pack = layouts_.pack_of(value);
      const std::pair<const void*, unsigned> own{pack ? static_cast<const void*>(pack) : value.def,
                                                 pack ? 0 : value.comp};
      if (!llvm::is_contained(sources, own)) sources.push_back(own);
    }
    const Shape& first = shapes_[values[0]];
    const auto is_alike = [&](nir_scalar value) { return nir_scalar_equal(value, values[0]); };
    if (!first.has(by_lane) && std::ranges::all_of(values, is_alike)) return spreading(values[0]);
    const Pack* maker = layouts_.pack_of(values[0]);
    if (maker && sources.size() == 1 &&
        std::bit_ceil(values.size()) == std::bit_ceil(maker->members.size()) &&
        std::equal(values.begin(), values.end(), maker->members.begin(),
                   maker->members.begin() + values.size(), nir_scalar_equal)) {
      return 0;
    }
    const bool spread =
        std::ranges::any_of(values, [&](nir_scalar value) { return shapes_[value].has(by_lane); });
    return (spread ? registers : rows(first)) * shuffle * double(sources.size());
  }

  double of_whole_records(const AccessInfo& access, const Layout& layout) const {
    const Shape& address = shapes_[access.address];
    const double registers = registers_in(layout, access.bit_size);
    if (!address.has(by_lane)) return registers * (access.kind == AccessInfo::Kind::load ? 0.5 : 1);
    if (address.regular && address.stride == access.bytes() && access.components != 3) {
      return registers * transfer(access) + (masked_ ? 3.0 * gang_.parts() : 0) +
             of_short_stages(access, gang_.items());
    }
    AccessInfo piece = access;
    piece.components = 1;
    return registers * of_lane(piece, address) *
           (access.components == 3 ? 2.5
            : access.bytes() >= 32 ? 1.5
                                   : 1);
  }

  double of_pack(const Pack& pack) const {
    const Layout layout = layouts_.of(pack);
    const nir_scalar first = pack.members[0];
    const auto access = access_of(instruction_);
    const unsigned bits = access ? access->bit_size : widest_bits(first, gang_);
    const double registers = registers_in(layout, bits);
    double price = access ? of_whole_records(*access, layout)
                   : instruction_->type == nir_instr_type_phi
                       ? of_phi(first) * layout.components
                       : vector_price(first) * registers_in(layout, bits);
    for (const Scalars& input : inputs_of(pack)) {
      // Records that go one by one are only cut from what they were computed in.
      price += assembly(input, access && layout.items == 1 ? registers * 0.75 : registers);
    }
    const bool own_scalars = access && layout.width == 1;
    return price + pack.escaping * std::max(registers * 0.75, 1.0) * (own_scalars ? 0.45 : shuffle);
  }

  nir_instr* instruction_;
  const Shapes& shapes_;
  const Layouts& layouts_;
  const Gang& gang_;
  bool masked_;
};

}  // namespace

double price_of(nir_instr* instruction, const Shapes& shapes, const Layouts& layouts, bool masked) {
  return Pricer(instruction, shapes, layouts, masked).price();
}

double registers_of(nir_scalar value, const Shapes& shapes, const Layouts& layouts) {
  const Gang& gang = shapes.gang();
  unsigned bits = value.def->bit_size;
  // A mask register is about a quarter as scarce.
  const double share = bits == 1 && host_target().mask_registers ? 0.5 : 1;
  if (bits == 1) bits = gang.element_bits;
  const Shape& shape = shapes[value];
  const double rows = shape.has(by_row) ? gang.rows : 1;
  if (const auto layout = layouts.of(value)) {
    return share * whole_registers(rows * layout->width * layout->stride() * bits) /
           layout->components;
  }
  if (shape.regular) return gives_float(operation_of(value)) ? rows : 0;
  return share * rows * gang.columns * whole_registers(gang.lanes * bits);
}

double latency_of(const nir_instr* instruction, const Shapes& shapes, bool scalar) {
  if (const auto access = access_of(instruction)) {
    const Shape& address = shapes[access->address];
    return scalar || (address.regular && access->is_dense(address.stride))
               ? 6
               : 16.0 + shapes.gang().lanes;
  }
  if (instruction->type != nir_instr_type_alu) return 0;
  const nir_scalar value{const_cast<nir_def*>(&nir_instr_as_alu(instruction)->def), 0};
  const nir_op operation = operation_of(value);
  const bool vector = !scalar && !shapes[value].regular;
  if (nir_op_is_vec_or_mov(operation)) return 0;
  if (is_division(operation)) return vector ? 35 : 16;
  if (is_root_or_quotient(operation) || operation == nir_op_frsq) return 16;
  if (is_high_product(operation)) return vector ? 16 : 4;
  if (operation == nir_op_imul) return vector ? 8 : 3;
  if (gives_float(operation) || (vector && value.def->bit_size == 1)) return 3.7;
  return vector ? 1.8 : 1;
}

}  // namespace trefoil::lanepipe
