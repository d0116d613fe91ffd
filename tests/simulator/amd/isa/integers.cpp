// The vector ALU on integers and bits.

#include <cstdlib>

#include "simulator/amd/isa/operations.h"

namespace trefoil::simulator {
namespace {

using Word = uint32_t;

template <typename T>
void add_integers_by_type(Operations& operations) {
  const std::string type = "_" + suffix<T>();
  const auto add = [&](const std::string& name, auto function) {
    operations.add_lanewise("v_" + name + type, function);
  };
  add("add_nc", [](T a, T b) { return Exact<T>{int64_t{a} + b}; });
  add("sub_nc", [](T a, T b) { return Exact<T>{int64_t{a} - b}; });
  add("min", [](T a, T b) { return std::min(a, b); });
  add("max", [](T a, T b) { return std::max(a, b); });
  add("min3", [](T a, T b, T c) { return std::min({a, b, c}); });
  add("max3", [](T a, T b, T c) { return std::max({a, b, c}); });
  add("med3", [](T a, T b, T c) { return std::clamp(c, std::min(a, b), std::max(a, b)); });
  if constexpr (bit_size<T> == 16) {
    using Wide = std::conditional_t<std::is_signed_v<T>, int32_t, uint32_t>;
    add("mad", [](T a, T b, T c) { return Exact<T>{int64_t{a} * b + c}; });
    add("mad_" + suffix<Wide>(), [](T a, T b, Wide c) { return Exact<Wide>{int64_t{a} * b + c}; });
    operations.add_lanewise("v_cvt_pk" + type + "_" + suffix<Wide>(), [](Wide a, Wide b) -> Word {
      using Limits = std::numeric_limits<T>;
      return uint16_t(std::clamp<Wide>(a, Limits::min(), Limits::max())) |
             Word(std::clamp<Wide>(b, Limits::min(), Limits::max())) << 16;
    });
    add("cvt_" + suffix<Wide>(), [](T a) -> Wide { return a; });
  } else {
    using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
    static constexpr auto short_product = [](T a, T b) {
      return int64_t{T(Word(a) << 8) >> 8} * (T(Word(b) << 8) >> 8);
    };
    const std::string of_24 = type + type.substr(0, 2) + "24";
    add("maxmin", [](T a, T b, T c) { return std::min(std::max(a, b), c); });
    add("minmax", [](T a, T b, T c) { return std::max(std::min(a, b), c); });
    add("mul_hi", [](T a, T b) -> T { return Wide{a} * b >> 32; });
    operations.add_lanewise("v_mul" + of_24,
                            [](T a, T b) { return Exact<T>{short_product(a, b)}; });
    operations.add_lanewise("v_mul_hi" + of_24,
                            [](T a, T b) -> T { return short_product(a, b) >> 32; });
    operations.add_lanewise("v_mad" + of_24,
                            [](T a, T b, T c) { return Exact<T>{short_product(a, b) + c}; });
    operations.add("v_mad_" + suffix<Wide>() + type,
                   [](Wave& wave, const Instruction& instruction) {
                     const auto a = read_lanes<T>(wave, instruction[2]);
                     const auto b = read_lanes<T>(wave, instruction[3]);
                     auto sums = read_lanes<Wide>(wave, instruction[4]);
                     uint64_t carries = 0;
                     for_each_bit(wave.active, [&](unsigned lane) {
                       const __int128 exact = __int128{Wide{a[lane]} * b[lane]} + sums[lane];
                       sums[lane] = exact;
                       carries |= uint64_t(exact >> 64 & 1) << lane;
                     });
                     write_lanes(wave, instruction, sums);
                     write_scalar(wave, instruction[1], carries);
                   });
  }
}

template <typename T>
void add_by_size(Operations& operations) {
  using Signed = std::make_signed_t<T>;
  using Count = std::conditional_t<bit_size<T> == 16, uint16_t, Word>;
  static constexpr unsigned size = bit_size<T>;
  const std::string bits = "_b" + std::to_string(size);
  operations.add_lanewise("v_lshlrev" + bits, [](Count by, T a) -> T { return a << by % size; });
  operations.add_lanewise("v_lshrrev" + bits, [](Count by, T a) -> T { return a >> by % size; });
  operations.add_lanewise("v_ashrrev_" + suffix<Signed>(),
                          [](Count by, Signed a) -> Signed { return a >> by % size; });
  if constexpr (size < 64) {
    operations.add_lanewise("v_mov" + bits, [](T a) { return a; });
    operations.add_lanewise("v_not" + bits, [](T a) -> T { return ~a; });
    operations.add_lanewise("v_and" + bits, [](T a, T b) -> T { return a & b; });
    operations.add_lanewise("v_or" + bits, [](T a, T b) -> T { return a | b; });
    operations.add_lanewise("v_xor" + bits, [](T a, T b) -> T { return a ^ b; });
    operations.add_lanewise("v_mul_lo_" + suffix<T>(), [](T a, T b) -> T { return Word{a} * b; });

    const auto choose = [](Wave& wave, const Instruction& instruction) {
      auto values = read_lanes<T>(wave, instruction[1]);
      const auto others = read_lanes<T>(wave, instruction[2]);
      for_each_bit(read_scalar<uint64_t>(wave, instruction[3]),
                   [&](unsigned lane) { values[lane] = others[lane]; });
      write_lanes(wave, instruction, values);
    };
    operations.add("v_cndmask" + bits, Operation{choose, size == 16 ? 0b111U : 0});

    const auto swap = [](Wave& wave, const Instruction& instruction) {
      const Operand &a = instruction[0], &b = instruction[1];
      for_each_bit(wave.active, [&](unsigned lane) {
        uint32_t &first = wave.vectors[a.index][lane], &second = wave.vectors[b.index][lane];
        const Word difference = field(first, a.first_bit, size) ^ field(second, b.first_bit, size);
        first ^= difference << a.first_bit;
        second ^= difference << b.first_bit;
      });
    };
    operations.add("v_swap" + bits, Operation{swap, size == 16 ? 0b11U : 0});
  }
}

// The second operand takes the carries out, and a fifth has those that come in.
void add_carrying(Operations& operations, const std::string& name,
                  int64_t (*function)(int64_t, int64_t, int64_t)) {
  const auto run = [=](Wave& wave, const Instruction& instruction) {
    auto results = read_lanes<Word>(wave, instruction[2]);
    const auto others = read_lanes<Word>(wave, instruction[3]);
    const uint64_t in =
        instruction.operands.size() > 4 ? read_scalar<uint64_t>(wave, instruction[4]) : 0;
    uint64_t out = 0;
    for_each_bit(wave.active, [&](unsigned lane) {
      const int64_t exact = function(results[lane], others[lane], field(in, lane, 1));
      results[lane] = instruction.clamp ? std::clamp<int64_t>(exact, 0, UINT32_MAX) : exact;
      out |= uint64_t{exact != Word(exact)} << lane;
    });
    write_lanes(wave, instruction, results);
    write_scalar(wave, instruction[1], out);
  };
  operations.add(name + "_co_u32", Operation{run, 0, true});
  operations.add(name + "_co_ci_u32", Operation{run, 0, true});
}

Word permute_bytes(Word high, Word low, Word selectors) {
  const uint64_t bytes = join_words(low, high);
  Word result = 0;
  for (unsigned bit = 0; bit < 32; bit += 8) {
    const unsigned selector = field(selectors, bit, 8);
    const Word byte = selector < 8    ? field(bytes, 8 * selector, 8)
                      : selector < 12 ? 0xff * field(bytes, 16 * (selector - 8) + 15, 1)
                                      : 0xff * (selector > 12);
    result |= byte << bit;
  }
  return result;
}

// The sum of term(a's part, b's part) over the parts of two words.
template <typename Term>
int64_t sum_parts(Word a, bool a_signed, Word b, bool b_signed, unsigned width, const Term& term) {
  const auto part = [&](Word word, bool is_signed, unsigned bit) -> int64_t {
    return is_signed ? sign_extend(word >> bit, width) : field(word, bit, width);
  };
  int64_t sum = 0;
  for (unsigned bit = 0; bit < 32; bit += width) {
    sum += term(part(a, a_signed, bit), part(b, b_signed, bit));
  }
  return sum;
}

template <typename T>
void add_dot_product(Operations& operations, const std::string& name, unsigned width) {
  operations.add_lanewise(name, [=](Word a, Word b, T c) {
    constexpr bool is_signed = std::is_signed_v<T>;
    return Exact<T>{sum_parts(a, is_signed, b, is_signed, width, std::multiplies()) + c};
  });
}

// The bits that would negate a source say that it is signed.
void mixed_dot_product(Wave& wave, const Instruction& instruction) {
  Operand first = instruction[1], second = instruction[2];
  first.negated = second.negated = false;
  const auto a = read_lanes<Word>(wave, first);
  const auto b = read_lanes<Word>(wave, second);
  auto sums = read_lanes<int32_t>(wave, instruction[3]);
  for_each_bit(wave.active, [&](unsigned lane) {
    const int64_t exact = sums[lane] + sum_parts(a[lane], instruction[1].negated, b[lane],
                                                 instruction[2].negated, 8, std::multiplies());
    sums[lane] = instruction.clamp ? std::clamp<int64_t>(exact, INT32_MIN, INT32_MAX) : exact;
  });
  write_lanes(wave, instruction, sums);
}

void add_words(Operations& operations) {
  const auto add = [&](const char* name, auto function) {
    operations.add_lanewise(name, function);
  };
  add("v_subrev_nc_u32", [](Word a, Word b) { return Exact<Word>{int64_t{b} - a}; });
  add("v_add3_u32", [](Word a, Word b, Word c) { return Exact<Word>{int64_t{a} + b + c}; });
  add("v_xad_u32", [](Word a, Word b, Word c) { return (a ^ b) + c; });
  add("v_lshl_add_u32", [](Word a, Word b, Word c) { return (a << b % 32) + c; });
  add("v_add_lshl_u32", [](Word a, Word b, Word c) { return (a + b) << c % 32; });
  add("v_lshl_or_b32", [](Word a, Word b, Word c) { return a << b % 32 | c; });
  add("v_and_or_b32", [](Word a, Word b, Word c) { return (a & b) | c; });
  add("v_or3_b32", [](Word a, Word b, Word c) { return a | b | c; });
  add("v_xor3_b32", [](Word a, Word b, Word c) { return a ^ b ^ c; });
  add("v_xnor_b32", [](Word a, Word b) { return ~(a ^ b); });
  add("v_bfi_b32", [](Word a, Word b, Word c) { return (a & b) | (~a & c); });
  add("v_bfm_b32", [](Word a, Word b) -> Word { return low_bits(a % 32) << b % 32; });
  add("v_bfe_u32", [](Word a, Word b, Word c) -> Word { return field(a, b % 32, c % 32); });
  add("v_bfe_i32",
      [](int32_t a, Word b, Word c) -> Word { return sign_extend(a >> b % 32, c % 32); });
  add("v_alignbit_b32", [](Word a, Word b, Word c) -> Word { return join_words(b, a) >> c % 32; });
  add("v_alignbyte_b32",
      [](Word a, Word b, Word c) -> Word { return join_words(b, a) >> c % 4 * 8; });
  add("v_perm_b32", [](Word a, Word b, Word c) { return permute_bytes(a, b, c); });
  add("v_bfrev_b32", [](Word a) -> Word { return reverse_bits(a, 32); });
  add("v_bcnt_u32_b32", [](Word a, Word b) -> Word { return std::popcount(a) + b; });
  add("v_ffbl_b32", [](Word a) { return first_set_from_low(a); });
  add("v_ffbh_u32", [](Word a) { return first_set_from_high(a); });
  add("v_ffbh_i32", [](int32_t a) { return first_unlike_sign(a); });

  static constexpr auto distance = [](int64_t a, int64_t b) { return std::abs(a - b); };
  add("v_sad_u32", [](Word a, Word b, Word c) { return Exact<Word>{distance(a, b) + c}; });
  add("v_sad_u8", [](Word a, Word b, Word c) {
    return Exact<Word>{sum_parts(a, false, b, false, 8, distance) + c};
  });
  add("v_msad_u8", [](Word a, Word b, Word c) {
    const auto masked = [](int64_t x, int64_t reference) {
      return reference ? distance(x, reference) : 0;
    };
    return Exact<Word>{sum_parts(a, false, b, false, 8, masked) + c};
  });
}

}  // namespace

void add_integer_operations(Operations& operations) {
  add_integers_by_type<uint16_t>(operations);
  add_integers_by_type<int16_t>(operations);
  add_integers_by_type<uint32_t>(operations);
  add_integers_by_type<int32_t>(operations);
  add_by_size<uint16_t>(operations);
  add_by_size<uint32_t>(operations);
  add_by_size<uint64_t>(operations);
  add_words(operations);
  add_carrying(operations, "v_add", [](int64_t a, int64_t b, int64_t c) { return a + b + c; });
  add_carrying(operations, "v_sub", [](int64_t a, int64_t b, int64_t c) { return a - b - c; });
  add_carrying(operations, "v_subrev", [](int64_t a, int64_t b, int64_t c) { return b - a - c; });
  add_dot_product<int32_t>(operations, "v_dot4_i32_i8", 8);
  add_dot_product<int32_t>(operations, "v_dot4c_i32_i8", 8);
  add_dot_product<uint32_t>(operations, "v_dot4_u32_u8", 8);
  add_dot_product<int32_t>(operations, "v_dot2_i32_i16", 16);
  add_dot_product<uint32_t>(operations, "v_dot2_u32_u16", 16);
  operations.add("v_dot4_i32_iu8", Operation{mixed_dot_product, 0, true});
}

}  // namespace trefoil::simulator
