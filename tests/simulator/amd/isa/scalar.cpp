// The scalar ALU.

#include <cstdlib>
#include <functional>

#include "simulator/amd/isa/operations.h"

namespace trefoil::simulator {
namespace {

// What an operation does to the condition code, unless it gives that with its result.
enum class Condition { kept, nonzero };
struct Flagged {
  uint64_t value;
  bool flag;
};

template <typename First, typename Second = uint32_t, typename Function>
void add(Operations& operations, const std::string& name, Condition condition, Function function) {
  operations.add(name, [=](Wave& wave, const Instruction& instruction) {
    const auto first = read_scalar<First>(wave, instruction[1]);
    const auto result = [&] {
      if constexpr (std::is_invocable_v<Function, First>) {
        return function(first);
      } else {
        return function(first, read_scalar<Second>(wave, instruction[2]));
      }
    }();
    write_scalar(wave, instruction[0], result);
    if (condition == Condition::nonzero) wave.scalars[scc] = result != 0;
  });
}

// The function takes both sources as 64 bits, and the condition code.
template <typename Source, typename Function>
void add_flagged(Operations& operations, const std::string& name, Function function) {
  operations.add(name, [=](Wave& wave, const Instruction& instruction) {
    const Flagged result =
        function(int64_t(read_scalar<Source>(wave, instruction[1])),
                 int64_t(read_scalar<Source>(wave, instruction[2])), wave.scalars[scc]);
    write_scalar(wave, instruction[0], result.value);
    wave.scalars[scc] = result.flag;
  });
}

Flagged with_carry(int64_t exact) { return {uint64_t(exact), exact != uint32_t(exact)}; }
Flagged with_overflow(int64_t exact) { return {uint64_t(exact), exact != int32_t(exact)}; }

int32_t short_constant(const Instruction& instruction) { return int16_t(instruction.words[0]); }

void add_arithmetic(Operations& operations) {
  using enum Condition;
  using Wide = int64_t;
  add_flagged<uint32_t>(operations, "s_add_u32",
                        [](Wide a, Wide b, bool) { return with_carry(a + b); });
  add_flagged<uint32_t>(operations, "s_sub_u32",
                        [](Wide a, Wide b, bool) { return with_carry(a - b); });
  add_flagged<uint32_t>(operations, "s_addc_u32",
                        [](Wide a, Wide b, bool c) { return with_carry(a + b + c); });
  add_flagged<uint32_t>(operations, "s_subb_u32",
                        [](Wide a, Wide b, bool c) { return with_carry(a - b - c); });
  add_flagged<int32_t>(operations, "s_add_i32",
                       [](Wide a, Wide b, bool) { return with_overflow(a + b); });
  add_flagged<int32_t>(operations, "s_sub_i32",
                       [](Wide a, Wide b, bool) { return with_overflow(a - b); });
  for (int shift = 1; shift <= 4; ++shift) {
    add_flagged<uint32_t>(operations, "s_lshl" + std::to_string(shift) + "_add_u32",
                          [=](Wide a, Wide b, bool) { return with_carry((a << shift) + b); });
  }
  const auto least = [](Wide a, Wide b, bool) { return Flagged{uint64_t(std::min(a, b)), a < b}; };
  const auto most = [](Wide a, Wide b, bool) { return Flagged{uint64_t(std::max(a, b)), a > b}; };
  add_flagged<int32_t>(operations, "s_min_i32", least);
  add_flagged<uint32_t>(operations, "s_min_u32", least);
  add_flagged<int32_t>(operations, "s_max_i32", most);
  add_flagged<uint32_t>(operations, "s_max_u32", most);

  add<uint32_t>(operations, "s_mul_i32", kept, [](uint32_t a, uint32_t b) { return a * b; });
  add<uint32_t>(operations, "s_mul_hi_u32", kept,
                [](uint64_t a, uint64_t b) { return a * b >> 32; });
  add<int32_t, int32_t>(operations, "s_mul_hi_i32", kept,
                        [](Wide a, Wide b) { return a * b >> 32; });
  add<int32_t>(operations, "s_abs_i32", nonzero, [](Wide a) { return std::abs(a); });
  add<uint32_t>(operations, "s_absdiff_i32", nonzero,
                [](uint32_t a, uint32_t b) { return std::abs(sign_extend(a - b, 32)); });
  add<uint32_t>(operations, "s_sext_i32_i8", kept, [](uint32_t a) { return sign_extend(a, 8); });
  add<uint32_t>(operations, "s_sext_i32_i16", kept, [](uint32_t a) { return sign_extend(a, 16); });
  for (const std::string halves : {"ll", "lh", "hl", "hh"}) {
    add<uint32_t>(operations, "s_pack_" + halves + "_b32_b16", kept, [=](uint32_t a, uint32_t b) {
      return field(a, halves[0] == 'h' ? 16 : 0, 16) | field(b, halves[1] == 'h' ? 16 : 0, 16)
                                                           << 16;
    });
  }
  add<uint32_t>(operations, "s_bitreplicate_b64_b32", kept, [](uint32_t a) {
    uint64_t result = 0;
    for_each_bit(a, [&](unsigned bit) { result |= uint64_t{3} << 2 * bit; });
    return result;
  });
}

void add_short_constant_forms(Operations& operations) {
  operations.add("s_movk_i32", [](Wave& wave, const Instruction& instruction) {
    write_scalar(wave, instruction[0], short_constant(instruction));
  });
  operations.add("s_cmovk_i32", [](Wave& wave, const Instruction& instruction) {
    if (wave.scalars[scc]) write_scalar(wave, instruction[0], short_constant(instruction));
  });
  operations.add("s_addk_i32", [](Wave& wave, const Instruction& instruction) {
    const int64_t old = read_scalar<int32_t>(wave, instruction[0]);
    const Flagged sum = with_overflow(old + short_constant(instruction));
    write_scalar(wave, instruction[0], sum.value);
    wave.scalars[scc] = sum.flag;
  });
  operations.add("s_mulk_i32", [](Wave& wave, const Instruction& instruction) {
    const auto old = read_scalar<uint32_t>(wave, instruction[0]);
    write_scalar(wave, instruction[0], old * short_constant(instruction));
  });
}

template <typename Word, typename Function>
void add_logic(Operations& operations, const std::string& name, Function function) {
  const std::string bits = "_b" + std::to_string(bit_size<Word>);
  add<Word, Word>(operations, "s_" + name + bits, Condition::nonzero, function);
  // Both change the execution mask. One gives the old mask, and one the new.
  for (const bool saves : {true, false}) {
    operations.add("s_" + name + (saves ? "_saveexec" : "_wrexec") + bits,
                   [=](Wave& wave, const Instruction& instruction) {
                     const Operand mask{Operand::Kind::scalar, exec, sizeof(Word) / 4};
                     const auto old = read_scalar<Word>(wave, mask);
                     const Word result = function(read_scalar<Word>(wave, instruction[1]), old);
                     write_scalar(wave, mask, result);
                     write_scalar(wave, instruction[0], saves ? old : result);
                     wave.scalars[scc] = result != 0;
                   });
  }
}

template <typename Word>
void add_bit_operations(Operations& operations) {
  using enum Condition;
  using Signed = std::make_signed_t<Word>;
  static constexpr unsigned size = bit_size<Word>;
  const std::string bits = "_b" + std::to_string(size);

  add_logic<Word>(operations, "and", [](Word a, Word b) -> Word { return a & b; });
  add_logic<Word>(operations, "or", [](Word a, Word b) -> Word { return a | b; });
  add_logic<Word>(operations, "xor", [](Word a, Word b) -> Word { return a ^ b; });
  add_logic<Word>(operations, "nand", [](Word a, Word b) -> Word { return ~(a & b); });
  add_logic<Word>(operations, "nor", [](Word a, Word b) -> Word { return ~(a | b); });
  add_logic<Word>(operations, "xnor", [](Word a, Word b) -> Word { return ~(a ^ b); });
  add_logic<Word>(operations, "andn1", [](Word a, Word b) -> Word { return ~a & b; });
  add_logic<Word>(operations, "andn2", [](Word a, Word b) -> Word { return a & ~b; });
  add_logic<Word>(operations, "orn1", [](Word a, Word b) -> Word { return ~a | b; });
  add_logic<Word>(operations, "orn2", [](Word a, Word b) -> Word { return a | ~b; });

  add<Word>(operations, "s_mov" + bits, kept, [](Word a) { return a; });
  add<Word>(operations, "s_not" + bits, nonzero, [](Word a) -> Word { return ~a; });
  add<Word>(operations, "s_wqm" + bits, nonzero,
            [](Word a) -> Word { return ((a | a >> 1 | a >> 2 | a >> 3) & ~Word{0} / 15) * 15; });
  add<Word>(operations, "s_brev" + bits, kept, [](Word a) { return reverse_bits(a, size); });
  add<Word>(operations, "s_bcnt1_i32" + bits, nonzero, [](Word a) { return std::popcount(a); });
  add<Word>(operations, "s_bcnt0_i32" + bits, nonzero,
            [](Word a) { return std::popcount(Word(~a)); });
  add<Word>(operations, "s_ff1_i32" + bits, kept, [](Word a) { return first_set_from_low(a); });
  add<Word>(operations, "s_flbit_i32" + bits, kept, [](Word a) { return first_set_from_high(a); });
  add<Signed>(operations, size == 32 ? "s_flbit_i32" : "s_flbit_i32_i64", kept,
              [](Signed a) { return first_unlike_sign(a); });
  add<Word>(operations, "s_lshl" + bits, nonzero,
            [](Word a, uint32_t b) -> Word { return a << b % size; });
  add<Word>(operations, "s_lshr" + bits, nonzero, [](Word a, uint32_t b) { return a >> b % size; });
  add<Signed>(operations, "s_ashr_" + suffix<Signed>(), nonzero,
              [](Signed a, uint32_t b) { return a >> b % size; });
  add<uint32_t>(operations, "s_bfm" + bits, kept,
                [](uint32_t a, uint32_t b) { return low_bits(a % size) << b % size; });
  add<Word>(operations, "s_bfe_" + suffix<Word>(), nonzero,
            [](Word a, uint32_t b) { return field(a, b % size, field(b, 16, 7)); });
  add<Signed>(operations, "s_bfe_" + suffix<Signed>(), nonzero, [](Signed a, uint32_t b) {
    return sign_extend(a >> b % size, std::min<unsigned>(field(b, 16, 7), size));
  });

  operations.add("s_cselect" + bits, [](Wave& wave, const Instruction& instruction) {
    write_scalar(wave, instruction[0],
                 read_scalar<Word>(wave, instruction[wave.scalars[scc] ? 1 : 2]));
  });
  operations.add("s_cmov" + bits, [](Wave& wave, const Instruction& instruction) {
    if (wave.scalars[scc])
      write_scalar(wave, instruction[0], read_scalar<Word>(wave, instruction[1]));
  });
  for (const Word value : {0, 1}) {
    const auto bit_of = [](const Wave& wave, const Instruction& instruction) {
      return read_scalar<uint32_t>(wave, instruction[1]) % size;
    };
    operations.add("s_bitset" + std::to_string(value) + bits,
                   [=](Wave& wave, const Instruction& instruction) {
                     const unsigned bit = bit_of(wave, instruction);
                     const auto old = read_scalar<Word>(wave, instruction[0]);
                     write_scalar(wave, instruction[0], (old & ~(Word{1} << bit)) | value << bit);
                   });
    operations.add("s_bitcmp" + std::to_string(value) + bits,
                   [=](Wave& wave, const Instruction& instruction) {
                     const auto word = read_scalar<Word>(wave, instruction[0]);
                     wave.scalars[scc] = field(word, bit_of(wave, instruction), 1) == value;
                   });
  }
}

template <typename Value, typename Relation>
void add_comparison(Operations& operations, const std::string& name, Relation relation) {
  operations.add("s_cmp_" + name + "_" + suffix<Value>(),
                 [=](Wave& wave, const Instruction& instruction) {
                   wave.scalars[scc] = relation(read_scalar<Value>(wave, instruction[0]),
                                                read_scalar<Value>(wave, instruction[1]));
                 });
  operations.add(
      "s_cmpk_" + name + "_" + suffix<Value>(), [=](Wave& wave, const Instruction& instruction) {
        const Value constant =
            std::is_signed_v<Value> ? short_constant(instruction) : uint16_t(instruction.words[0]);
        wave.scalars[scc] = relation(read_scalar<Value>(wave, instruction[0]), constant);
      });
}

template <typename Value>
void add_comparisons_of(Operations& operations) {
  add_comparison<Value>(operations, "eq", std::equal_to());
  add_comparison<Value>(operations, "lg", std::not_equal_to());
  add_comparison<Value>(operations, "lt", std::less());
  add_comparison<Value>(operations, "le", std::less_equal());
  add_comparison<Value>(operations, "gt", std::greater());
  add_comparison<Value>(operations, "ge", std::greater_equal());
}

}  // namespace

void add_scalar_operations(Operations& operations) {
  add_arithmetic(operations);
  add_short_constant_forms(operations);
  add_bit_operations<uint32_t>(operations);
  add_bit_operations<uint64_t>(operations);
  add_comparisons_of<int32_t>(operations);
  add_comparisons_of<uint32_t>(operations);
  add_comparisons_of<uint64_t>(operations);
}

}  // namespace trefoil::simulator
