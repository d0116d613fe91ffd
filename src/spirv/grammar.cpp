#include "spirv/grammar.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "compiler/spirv/OpenCL.std.h"
#include "util/concat.h"

extern "C" {
#include "compiler/spirv/spirv_info.h"
}

namespace trefoil::spirv {
namespace {

enum class Form : uint8_t {
  result,
  id,
  word,
  text,
  opcode,
  value,
  mask,
  id_and_word,
  number_and_id
};
enum class Quantity : uint8_t { one, optional, any };

struct Slot {
  Form form;
  Quantity quantity;
  uint8_t set;  // Of the entries that a value or a mask is made of.
};

// An opcode or an enumerant.
struct Entry {
  uint8_t set;
  uint32_t value;
  uint16_t first_slot, slot_count, first_capability, capability_count;
};

struct Extension {
  uint32_t capability;
  const char* name;
};

#include "spirv/grammar.inc"

constexpr uint8_t opcodes = 0;

const Entry* find_entry(uint8_t set, uint32_t value) {
  const auto key_of = [](const Entry& entry) { return std::pair(entry.set, entry.value); };
  const auto* found = std::ranges::lower_bound(all_entries, std::pair(set, value), {}, key_of);
  return found != std::end(all_entries) && key_of(*found) == std::pair(set, value) ? found
                                                                                   : nullptr;
}

class OperandReader {
 public:
  OperandReader(Instruction instruction, bool long_numbers, Anatomy& anatomy)
      : instruction_(instruction), long_numbers_(long_numbers), anatomy_(anatomy) {}

  void read() { read_entry(opcodes, instruction_.opcode()); }

 private:
  // Drafts of an extension differ in their operands, so too few are not simply an error.
  bool has_more() {
    anatomy_.is_known &= next_ < instruction_.size();
    return anatomy_.is_known;
  }

  uint32_t take() { return instruction_[next_++]; }

  void take_id() {
    if (has_more()) anatomy_.uses.push_back(next_++);
  }

  void read_entry(uint8_t set, uint32_t value, Requirement part = {}, size_t skipped_slots = 0) {
    const Entry* entry = find_entry(set, value);
    if (!entry || entry->slot_count < skipped_slots) {
      anatomy_.is_known = false;
      return;
    }
    part.first_parameter = next_;
    const auto slots = std::span(all_slots).subspan(entry->first_slot, entry->slot_count);
    for (const Slot& slot : slots.subspan(skipped_slots)) {
      bool required = slot.quantity == Quantity::one;
      while (anatomy_.is_known && (std::exchange(required, false) || next_ < instruction_.size())) {
        read_slot(slot);
        if (slot.quantity != Quantity::any) break;
      }
    }
    part.parameters = next_ - part.first_parameter;
    part.capabilities =
        std::span(all_capabilities).subspan(entry->first_capability, entry->capability_count);
    if (!part.capabilities.empty()) anatomy_.requirements.push_back(part);
  }

  void read_slot(const Slot& slot) {
    if (!has_more()) return;
    switch (slot.form) {
      case Form::result: anatomy_.result = next_; [[fallthrough]];
      case Form::word: take(); break;
      case Form::id: take_id(); break;
      case Form::text: next_ = instruction_.after_text(next_); break;
      case Form::value: read_entry(slot.set, take()); break;
      case Form::mask: read_mask(slot.set); break;
      case Form::opcode: {
        // The operands of that instruction follow, but for its type and its result.
        const uint32_t opcode = take();
        anatomy_.is_known = opcode != SpvOpSpecConstantOp;
        if (anatomy_.is_known) read_entry(opcodes, opcode, {}, 2);
        break;
      }
      case Form::id_and_word:
        take_id();
        if (has_more()) take();
        break;
      case Form::number_and_id:
        next_ += long_numbers_ ? 2 : 1;
        take_id();
        break;
    }
  }

  void read_mask(uint8_t set) {
    const size_t mask = next_;
    for (uint32_t bits = take(); bits != 0 && anatomy_.is_known; bits &= bits - 1) {
      const uint32_t bit = 1U << std::countr_zero(bits);
      read_entry(set, bit, {.mask = mask, .bit = bit});
    }
  }

  Instruction instruction_;
  bool long_numbers_;
  Anatomy& anatomy_;
  size_t next_ = 1;
};

bool ends_in_literal(uint32_t opencl_instruction) {
  using namespace OpenCLLIB;
  constexpr std::array with_literal{Vloadn,        Vload_halfn,    Vloada_halfn,
                                    Vstore_half_r, Vstore_halfn_r, Vstorea_halfn_r};
  return std::ranges::any_of(with_literal, [&](uint32_t one) { return one == opencl_instruction; });
}

template <uint32_t... capabilities>
Requirement any_of() {
  static constexpr std::array list{capabilities...};
  return {list};
}

}  // namespace

// A switch may come before the value that it looks at, if the blocks are out of order.
Dissector::Dissector(std::span<const Instruction> module) {
  for (const Instruction instruction : module) {
    if (instruction.size() < 3) continue;
    if (instruction.opcode() == SpvOpTypeInt && instruction[2] > 32) {
      long_integers_.insert(instruction[1]);
    } else if (long_integers_.contains(instruction[1]) &&
               (instruction.result_type() != 0 || !is_known_opcode(instruction.opcode()))) {
      long_integers_.insert(instruction[2]);
    }
  }
}

const Anatomy& Dissector::dissect(Instruction instruction) {
  anatomy_.is_known = true;
  anatomy_.result = 0;
  anatomy_.uses.clear();
  anatomy_.requirements.clear();
  const SpvOp opcode = instruction.opcode();
  OperandReader(instruction, opcode == SpvOpSwitch && long_integers_.contains(instruction[1]),
                anatomy_)
      .read();
  if (opcode == SpvOpExtInst && instruction.size() > 5 && ends_in_literal(instruction[4])) {
    anatomy_.uses.pop_back();
  }
  require_for_sizes(instruction);
  return anatomy_;
}

// The grammar leaves out what depends on a number or on a type.
void Dissector::require_for_sizes(Instruction instruction) {
  const SpvOp opcode = instruction.opcode();
  std::vector<Requirement>& list = anatomy_.requirements;
  if (opcode == SpvOpTypeInt && instruction[2] > 64) {  // Narrower ones are widened.
    list.push_back(any_of<SpvCapabilityArbitraryPrecisionIntegersINTEL>());
  } else if (opcode == SpvOpTypeFloat && instruction[2] == 64) {
    list.push_back(any_of<SpvCapabilityFloat64>());
  } else if (opcode == SpvOpTypeVector && instruction[3] != 8 && instruction[3] != 16 &&
             (instruction[3] < 2 || instruction[3] > 4)) {
    list.push_back(any_of<SpvCapabilityVectorAnyINTEL>());
  }
}

bool is_known_opcode(SpvOp opcode) { return find_entry(opcodes, opcode) != nullptr; }

bool is_known_capability(uint32_t capability) {
  return find_entry(capability_set, capability) != nullptr;
}

std::vector<std::string_view> extensions_of(uint32_t capability) {
  std::vector<std::string_view> names;
  for (const Extension& extension : all_extensions) {
    if (extension.capability == capability) names.emplace_back(extension.name);
  }
  return names;
}

std::string capability_name(uint32_t capability) {
  constexpr std::string_view start = "the SPIR-V capability ";
  if (!is_known_capability(capability)) return concat(start, capability);
  const std::string_view name = spirv_capability_to_string(static_cast<SpvCapability>(capability));
  return concat(start, name.substr(std::string_view("SpvCapability").size()));
}

}  // namespace trefoil::spirv
