#pragma once

#include <cstdint>
#include <span>

#include "drivers/lanepipe/variant.h"
#include "nir.h"

namespace trefoil::lanepipe {

// What a value may differ between.
using Varies = uint8_t;
constexpr Varies by_lane = 1;  // And so by column.
constexpr Varies by_row = 2;
constexpr Varies by_gang = 4;
constexpr Varies within_gang = by_lane | by_row;

// What has to be checked at run time for an operation's result to have its stride, given that its
// operands have theirs. "The line" is the operand that varies by lane.
enum class Check : uint8_t {
  none,
  signed_range,    // The line does not wrap, as a signed number.
  unsigned_range,  // Nor as an unsigned one.
  same_result,     // The operation is monotonic, and gives the same at both ends of the line.
  same_distance,   // A remainder, whose ends are as far apart as those of the line.
  within_bound,    // A minimum, maximum or absolute value that leaves the whole line alone.
  bits_set,        // The other operand has every bit that changes along the line.
  bits_clear,      // It has none of them.
  never_equal,     // The line does not meet the other operand.
  first_chosen,    // A select takes its first value.
  second_chosen,
};

// How a scalar value is spread over a gang.
struct Shape {
  Varies varies = 0;
  // In each row, lane n holds the first lane's value plus n strides, modulo the value's width.
  bool regular = true;
  bool guarded = false;   // That is a guess, which a run-time guard must confirm.
  bool may_wrap = false;  // That is sure only modulo 2^32, unless a second guard confirms it.
  bool blended = false;   // A phi that lanes reach by different ways, so that copies need a mask.
  bool known = true;      // False for what a loop has not yet fed back.
  Check check = Check::none;
  bool check_is_wrap = false;  // It belongs to the second guard.
  uint8_t alignment = 0;       // The low bits known to be zero in each row's first lane.
  int64_t stride = 0;
  const nir_instr* culprit = nullptr;  // What first made it irregular.

  bool has(Varies bits) const { return (varies & bits) != 0; }
  // The stride needs no guard.
  bool exact() const { return regular && !guarded && !may_wrap; }

  bool operator==(const Shape&) const = default;
};

Shape irregular(Varies varies, const nir_instr* culprit);
// A shape that both fit.
Shape join(const Shape& one, const Shape& other, const nir_instr* phi);
// Whether the line starts so aligned that, in a number of `bits`, it cannot wrap.
bool is_aligned_line(const Shape& shape, const Gang& gang, unsigned bits);
// Whether the operation orders or divides its operands as signed numbers.
bool is_signed(nir_op operation);
Shape shape_of_operation(const nir_alu_instr* alu, std::span<const Shape> operands,
                         const Gang& gang);

}  // namespace trefoil::lanepipe
