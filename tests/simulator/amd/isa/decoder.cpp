// LLVM gives the opcode and the operands. It refuses some bits that the hardware takes and ACO
// uses, and prints only half of a packed constant, so those are read from the words themselves.

#include "simulator/amd/isa/decoder.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <regex>
#include <utility>

#include "simulator/amd/fault.h"
#include "simulator/amd/isa/modifiers.h"
#include "simulator/amd/isa/operations.h"

namespace trefoil::simulator {
namespace {

using Kind = Operand::Kind;

enum class Encoding { short_vector, long_vector, packed, program_control, other };

Encoding encoding_of(uint32_t word) {
  if (word >> 31 == 0) return Encoding::short_vector;
  if (word >> 26 == 0b110101) return Encoding::long_vector;
  if (word >> 24 == 0b11001100) return Encoding::packed;
  return word >> 23 == 0b101111111 ? Encoding::program_control : Encoding::other;
}

constexpr uint32_t clamp_bit = 1 << 15;
constexpr unsigned first_half_bit = 11;  // Of three for the sources and one for the destination.

// The encoding with a second destination has that where the others have those bits.
bool selects_halves(uint32_t word, Generation generation) {
  const unsigned opcode = field(word, 16, 10);
  if (generation == Generation::rdna2) {
    return !(opcode >= 0x128 && opcode <= 0x12a) && opcode != 0x16d && opcode != 0x16e &&
           opcode != 0x176 && opcode != 0x177 && opcode != 0x30f && opcode != 0x310 &&
           opcode != 0x319;
  }
  return !(opcode >= 0x120 && opcode <= 0x122) && !(opcode >= 0x2fc && opcode <= 0x302);
}

// Where a memory instruction names a range of scalars, in the order of its scalar operands.
struct RangeField {
  unsigned word, first_bit, width, unit;
};

std::vector<RangeField> range_fields(uint32_t word, Generation generation) {
  switch (word >> 26) {
    case 0b111101: return {{0, 6, 7, 1}, {0, 0, 6, 2}};
    case 0b111000: return {{1, 16, 5, 4}};
    case 0b111100: return {{1, 16, 5, 4}, {1, generation == Generation::rdna2 ? 21U : 26U, 5, 4}};
    default: return {};
  }
}

// To the hardware and ACO, VCC is scalars 106 and 107, and may end a range. LLVM is shown such a
// range at zero. This gives where each really starts, or zero if it was left alone.
std::vector<unsigned> move_last_ranges(Decoder::Words& words, Generation generation) {
  std::vector<unsigned> starts;
  for (const auto& [word, first_bit, width, unit] : range_fields(words[0], generation)) {
    const unsigned start = field(words[word], first_bit, width) * unit;
    const bool is_last = start >= vcc + 2 - 16 && start < vcc;
    if (is_last) words[word] &= ~(low_bits(width) << first_bit);
    starts.push_back(is_last ? start : 0);
  }
  return starts;
}

void restore_ranges(std::vector<Operand>& operands, const std::vector<unsigned>& starts) {
  auto start = starts.begin();
  for (Operand& operand : operands) {
    if (operand.kind == Kind::scalar && start != starts.end()) operand.index += *start++;
  }
}

// LLVM 15 lacks two opcodes of RDNA 3. It is shown one with the same operands, and this gives the
// real name.
constexpr std::string_view stand_in = "v_not_b16";
std::optional<std::string_view> use_stand_in(uint32_t& word) {
  const bool is_long = encoding_of(word) == Encoding::long_vector;
  if (!is_long && word >> 25 != 0b0111111) return std::nullopt;
  const unsigned first_bit = is_long ? 16 : 9, base = is_long ? 0x180 : 0;
  const unsigned opcode = field(word, first_bit, is_long ? 10 : 8) - base;
  if (opcode != 0x1c && opcode != 0x66) return std::nullopt;
  word += (0x69 - opcode) << first_bit;
  return opcode == 0x1c ? "v_mov_b16" : "v_swap_b16";
}

// The bits of a short vector instruction that LLVM 19 refuses: those that name a register's high
// half, and SDWA's sign extension for a selection.
struct RefusedBits {
  bool high_destination = false;
  bool high_last_source = false;
  std::array<bool, 2> signed_sources{};

  static RefusedBits take_from(Decoder::Words& words, Generation generation) {
    const auto take = [](uint32_t& word, unsigned bit) {
      return std::exchange(word, word & ~(1U << bit)) >> bit & 1;
    };
    constexpr unsigned sdwa = 0xf9, comparison = 0b0111110, one_source = 0b0111111;
    RefusedBits bits;
    if (generation == Generation::rdna3) {
      bits.high_destination = words[0] >> 25 != comparison && take(words[0], 24);
      bits.high_last_source = words[0] >> 25 != one_source && take(words[0], 16);
    } else if (field(words[0], 0, 9) == sdwa) {
      bits.signed_sources = {take(words[1], 19) != 0, take(words[1], 27) != 0};
    }
    return bits;
  }

  void restore(std::vector<Operand>& operands, size_t first_source) const {
    if (high_destination) operands.at(0).index += 128;
    if (high_last_source) {
      std::ranges::find(operands.rbegin(), operands.rend(), Kind::vector, &Operand::kind)->index +=
          128;
    }
    for (size_t source = 0; source < signed_sources.size(); ++source) {
      if (signed_sources.at(source)) operands.at(first_source + source).extends_sign = true;
    }
  }
};

void select_half(Operand& operand, bool high) {
  operand.width = 16;
  operand.first_bit = high ? 16 : 0;
}

// Numbers the inline constants as the hardware does.
void read_constant(Operand& operand, unsigned code, uint32_t literal) {
  constexpr double reals[] = {0.5, -0.5, 1, -1, 2, -2, 4, -4, 0x1.45f306dc9c882p-3};
  if (code == 255) {
    operand.kind = Kind::literal;
    operand.integer = literal;
  } else if (code >= 240 && code <= 248) {
    operand.kind = Kind::real;
    operand.real = reals[code - 240];
  }
}

void read_constants(Instruction& instruction, size_t first, Encoding encoding) {
  const auto& words = instruction.words;
  if (encoding == Encoding::short_vector) {
    if (first < instruction.operands.size())
      read_constant(instruction.operands[first], field(words[0], 0, 9), words[1]);
    return;
  }
  for (size_t source = 0; source < 3 && first + source < instruction.operands.size(); ++source) {
    const unsigned code = field(words[1], 9 * source, 9);
    read_constant(instruction.operands[first + source], code, words[2]);
    if (code == 255) instruction.size = 12;  // LLVM misses that of v_writelane.
  }
}

void read_halves(Instruction& instruction, Encoding encoding, Generation generation) {
  for (size_t position = 0; position < std::min<size_t>(instruction.operands.size(), 4);
       ++position) {
    Operand& operand = instruction.operands[position];
    if (!field(instruction.operation->narrow_operands, position, 1)) continue;
    if (encoding == Encoding::long_vector) {
      if (field(instruction.words[0], first_half_bit + (position + 3) % 4, 1))
        select_half(operand, true);
    } else if (generation == Generation::rdna3 && operand.kind == Kind::vector &&
               operand.index >= 128) {
      operand.index -= 128;
      select_half(operand, true);
    }
  }
}

// What the low or the high half of a packed instruction reads.
void read_packed_sources(Instruction& instruction, bool high) {
  const auto& words = instruction.words;
  const unsigned halves = high ? field(words[1], 27, 2) | field(words[0], 14, 1) << 2
                               : field(words[0], first_half_bit, 3);
  const unsigned negated = high ? field(words[0], 8, 3) : field(words[1], 29, 3);
  for (size_t source = 0; source + 1 < instruction.operands.size(); ++source) {
    select_half(instruction.operands[source + 1], field(halves, source, 1));
    instruction.operands[source + 1].negated = field(negated, source, 1);
  }
}

void read_mixed_sources(Instruction& instruction, const std::string& opcode) {
  const auto& words = instruction.words;
  const unsigned narrow = field(words[1], 27, 2) | field(words[0], 14, 1) << 2;
  for_each_bit(narrow, [&](unsigned source) {
    select_half(instruction.operands.at(source + 1), field(words[0], first_half_bit + source, 1));
  });
  if (opcode == "v_fma_mixhi_f16") select_half(instruction.operands[0], true);
}

bool is_packed(const Assembly& assembly) { return assembly.opcode.starts_with("v_pk_"); }

// The operation on one half of a packed or a dual-issue instruction.
std::string plain_opcode(const Assembly& assembly) {
  std::string opcode = assembly.opcode;
  if (opcode.starts_with("v_dual_")) return opcode.erase(2, 5);
  if (!is_packed(assembly)) return opcode;
  opcode.erase(2, 3);
  const bool sum = opcode.starts_with("v_add_") || opcode.starts_with("v_sub_");
  return sum && !opcode.ends_with("f16") ? opcode.insert(6, "nc_") : opcode;
}

void add_implied_operands(std::vector<Operand>& operands, const std::string& opcode,
                          unsigned wave_size) {
  if (opcode.starts_with("v_cmpx_")) {
    operands.insert(operands.begin(), {Kind::scalar, exec, wave_size / 32});
  } else if (operands.size() == 2 && opcode.starts_with("v_cmp_")) {
    operands.insert(operands.begin(), {Kind::scalar, vcc, wave_size / 32});
  } else if (operands.size() == 3 && opcode.starts_with("v_cndmask_")) {
    operands.push_back({Kind::scalar, vcc, wave_size / 32});
  }
}

}  // namespace

Decoder::Decoder(Generation generation, unsigned wave_size)
    : generation_(generation), wave_size_(wave_size), disassembler_(nullptr, LLVMDisasmDispose) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUDisassembler();
  disassembler_.reset(LLVMCreateDisasmCPUFeatures(
      "amdgcn-mesa-mesa3d", generation == Generation::rdna2 ? "gfx1030" : "gfx1100",
      wave_size == 32 ? "+wavefrontsize32,-wavefrontsize64" : "+wavefrontsize64,-wavefrontsize32",
      nullptr, 0, nullptr, nullptr));
  if (!disassembler_) throw Fault("this LLVM has no disassembler for AMD");
}

const Instruction& Decoder::decode(const Words& words) {
  auto known = known_.find(words);
  if (known == known_.end()) known = known_.emplace(words, disassemble(words)).first;
  return known->second;
}

void Decoder::trim() {
  if (known_.size() > 100'000) known_.clear();
}

Instruction Decoder::disassemble(const Words& words) const {
  const Encoding encoding = encoding_of(words[0]);
  Words plain = words;
  if (encoding == Encoding::long_vector) {
    plain[0] &= ~clamp_bit;
    if (selects_halves(words[0], generation_)) plain[0] &= ~(15 << first_half_bit);
  }
  const std::vector<unsigned> range_starts = move_last_ranges(plain, generation_);
  const auto real_name = generation_ == Generation::rdna3 ? use_stand_in(plain[0]) : std::nullopt;
  std::array<char, 512> buffer{};
  const auto print = [&] {
    return LLVMDisasmInstruction(disassembler_.get(), reinterpret_cast<uint8_t*>(plain.data()),
                                 sizeof plain, 0, buffer.data(), buffer.size());
  };
  unsigned size = print();
  RefusedBits refused;
  if (size == 0 && encoding == Encoding::short_vector) {
    refused = RefusedBits::take_from(plain, generation_);
    size = print();
  }
  if (size == 0)
    throw Fault("LLVM cannot decode ", hexadecimal(words[0]), " ", hexadecimal(words[1]));
  // LLVM 19 remarks on a high half that it takes for a register.
  static const std::regex remark(R"(/\*.*?\*/)");
  std::string printed = std::regex_replace(buffer.data(), remark, "");
  printed.erase(0, printed.find_first_not_of(" \t"));
  if (real_name) printed.replace(0, stand_in.size(), *real_name);
  const std::string_view text = printed;

  const auto build = [&](std::string_view part, bool high) {
    const Assembly assembly(encoding == Encoding::program_control ? part.substr(0, part.find(' '))
                                                                  : part);
    const std::string opcode = plain_opcode(assembly);
    Instruction instruction{std::string(text), words, size, Operations::find(opcode),
                            assembly.operands};
    if (!instruction.operation) throw Fault("the opcode is not simulated");
    auto& operands = instruction.operands;
    restore_ranges(operands, range_starts);
    add_implied_operands(operands, opcode, wave_size_);
    refused.restore(operands, first_source(assembly));
    instruction.scattered_coordinates = assembly.scattered_vectors;

    if (encoding == Encoding::short_vector || encoding == Encoding::long_vector ||
        encoding == Encoding::packed) {
      read_constants(instruction, first_source(assembly), encoding);
      if (encoding != Encoding::packed && !is_packed(assembly))
        read_halves(instruction, encoding, generation_);
      instruction.clamp = encoding != Encoding::short_vector && (words[0] & clamp_bit);
    }
    for (const Operand& operand : operands) {
      if (operand.kind != Kind::vector) continue;
      instruction.vectors_needed =
          std::max(instruction.vectors_needed, operand.index + operand.count);
    }
    if (is_packed(assembly)) {
      for (Operand& operand : operands) select_half(operand, high);
      if (encoding == Encoding::packed) read_packed_sources(instruction, high);
    } else if (opcode.starts_with("v_fma_mix")) {
      read_mixed_sources(instruction, opcode);
    } else if (opcode == "v_dot4_i32_iu8") {
      for (const unsigned source : {0, 1})
        operands.at(source + 1).negated = field(words[1], 29 + source, 1);
    }
    if (opcode.starts_with("v_fmac_") || opcode.starts_with("v_dot4c_"))
      operands.push_back(operands[0]);
    apply_modifiers(instruction, assembly);
    if (instruction.clamp && !instruction.operation->takes_clamp)
      throw Fault("its clamp is not simulated");
    return instruction;
  };

  try {
    const size_t join = text.find(" :: ");
    Instruction instruction = build(text.substr(0, join), false);
    if (join != std::string_view::npos) {
      instruction.twin = std::make_unique<Instruction>(build(text.substr(join + 4), false));
    } else if (text.starts_with("v_pk_")) {
      instruction.twin = std::make_unique<Instruction>(build(text, true));
    }
    return instruction;
  } catch (const Fault& fault) {
    throw Fault(fault.what(), ": ", text);
  }
}

}  // namespace trefoil::simulator
