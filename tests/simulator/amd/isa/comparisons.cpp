// The vector ALU's comparisons. The decoder gives those that write the execution mask that operand.

#include "simulator/amd/isa/operations.h"

namespace trefoil::simulator {
namespace {

// The number of a condition has a bit for each relation in which it holds.
enum Relation { less = 1, equal = 2, greater = 4, unordered = 8 };
const std::vector<std::string> integer_conditions{"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};
const std::vector<std::string> real_conditions{"f",   "lt",  "eq",  "le",  "gt",  "lg",
                                               "ge",  "o",   "u",   "nge", "nlg", "ngt",
                                               "nle", "neq", "nlt", "tru"};

void add_both_forms(Operations& operations, const std::string& name, const Operation& operation) {
  operations.add("v_cmp_" + name, operation);
  operations.add("v_cmpx_" + name, operation);
}

template <typename Value>
void add_comparisons_by_type(Operations& operations) {
  const auto& names = is_real<Value> ? real_conditions : integer_conditions;
  for (unsigned condition = 0; condition < names.size(); ++condition) {
    const auto run = [=](Wave& wave, const Instruction& instruction) {
      const auto first = read_lanes<Value>(wave, instruction[1]);
      const auto second = read_lanes<Value>(wave, instruction[2]);
      uint64_t holds = 0;
      for (unsigned start = 0; start < wave.size; start += 32) {
        uint32_t word = 0;
        for (unsigned lane = 0; lane < 32; ++lane) {
          const Value a = first[start + lane], b = second[start + lane];
          const unsigned relation = (a < b) * less + (a == b) * equal + (a > b) * greater;
          word |= uint32_t{(condition & (relation ? relation : unsigned{unordered})) != 0} << lane;
        }
        holds |= uint64_t{word} << start;
      }
      write_scalar(wave, instruction[0], holds & wave.active);
    };
    add_both_forms(operations, names[condition] + "_" + suffix<Value>(),
                   {run, bit_size<Value> == 16 ? 0b110U : 0});
  }
}

// Signalling and quiet NaNs, then the eight classes from -infinity to +infinity.
unsigned class_of(uint64_t bits, unsigned size, unsigned fraction_size) {
  const unsigned exponent_size = size - 1 - fraction_size;
  const uint64_t fraction = field(bits, 0, fraction_size);
  const uint64_t exponent = field(bits, fraction_size, exponent_size);
  const bool special = exponent == low_bits(exponent_size);
  if (special && fraction != 0) return fraction >> (fraction_size - 1);
  const unsigned from_zero = special ? 3 : exponent != 0 ? 2 : fraction != 0;
  return field(bits, size - 1, 1) ? 5 - from_zero : 6 + from_zero;
}

template <typename Real>
void add_classification(Operations& operations, unsigned fraction_size) {
  const auto run = [=](Wave& wave, const Instruction& instruction) {
    const auto bits = read_bits<Real>(wave, instruction[1]);
    const auto classes = read_lanes<uint32_t>(wave, instruction[2]);
    uint64_t holds = 0;
    for_each_bit(wave.active, [&](unsigned lane) {
      holds |= field(classes[lane], class_of(bits[lane], bit_size<Real>, fraction_size), 1) << lane;
    });
    write_scalar(wave, instruction[0], holds);
  };
  add_both_forms(operations, "class_" + suffix<Real>(), {run, bit_size<Real> == 16 ? 0b110U : 0});
}

}  // namespace

void add_comparisons(Operations& operations) {
  add_comparisons_by_type<uint16_t>(operations);
  add_comparisons_by_type<int16_t>(operations);
  add_comparisons_by_type<uint32_t>(operations);
  add_comparisons_by_type<int32_t>(operations);
  add_comparisons_by_type<uint64_t>(operations);
  add_comparisons_by_type<int64_t>(operations);
  add_comparisons_by_type<Half>(operations);
  add_comparisons_by_type<float>(operations);
  add_comparisons_by_type<double>(operations);
  add_classification<Half>(operations, 10);
  add_classification<float>(operations, 23);
  add_classification<double>(operations, 52);
}

}  // namespace trefoil::simulator
