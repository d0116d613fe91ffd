#include "frontend/link/odd_integers.h"

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_set>
#include <utility>

#include "compiler/spirv/OpenCL.std.h"
#include "spirv/grammar.h"
#include "spirv/notes.h"
#include "util/bad_input.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

using spirv::EditableInstruction;
using spirv::Id;

uint32_t container_of(uint32_t width) { return std::bit_ceil(std::clamp(width, 8U, 64U)); }

bool is_odd_type(const EditableInstruction& global) {
  if (global.opcode() != SpvOpTypeInt) return false;
  return global[2] != 0 && global[2] < 64 && global[2] != container_of(global[2]);
}

enum class Treatment { none, clear_result, extend_signs, refuse };

Treatment treatment_of_extended(uint32_t operation) {
  switch (operation) {
    case OpenCLLIB::UMin:
    case OpenCLLIB::UMax:
    case OpenCLLIB::UClamp:
    case OpenCLLIB::USub_sat:
    case OpenCLLIB::Popcount: return Treatment::none;
    case OpenCLLIB::SAbs:
    case OpenCLLIB::SMin:
    case OpenCLLIB::SMax:
    case OpenCLLIB::SClamp: return Treatment::extend_signs;
    default: return Treatment::refuse;
  }
}

Treatment treatment_of(const EditableInstruction& instruction) {
  switch (instruction.opcode()) {
    case SpvOpFunction:
    case SpvOpFunctionParameter:
    case SpvOpFunctionCall:
    case SpvOpReturnValue:
    case SpvOpUndef:
    case SpvOpVariable:
    case SpvOpPhi:
    case SpvOpSelect:
    case SpvOpSwitch:
    case SpvOpCopyObject:
    case SpvOpExpectKHR:
    case SpvOpCompositeConstruct:
    case SpvOpCompositeInsert:
    case SpvOpStore:
    case SpvOpBitwiseAnd:
    case SpvOpBitwiseOr:
    case SpvOpBitwiseXor:
    case SpvOpBitCount:
    case SpvOpShiftRightLogical:
    case SpvOpUDiv:
    case SpvOpUMod:
    case SpvOpIEqual:
    case SpvOpINotEqual:
    case SpvOpULessThan:
    case SpvOpULessThanEqual:
    case SpvOpUGreaterThan:
    case SpvOpUGreaterThanEqual:
    case SpvOpConvertUToF: return Treatment::none;
    case SpvOpLoad:
    case SpvOpCompositeExtract:
    case SpvOpBitcast:
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpIMul:
    case SpvOpSNegate:
    case SpvOpNot:
    case SpvOpShiftLeftLogical:
    case SpvOpUConvert:
    case SpvOpConvertPtrToU:
    case SpvOpConvertFToU:
    case SpvOpConvertFToS: return Treatment::clear_result;
    case SpvOpSConvert:
    case SpvOpConvertSToF:
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain:
    case SpvOpSDiv:
    case SpvOpSRem:
    case SpvOpSMod:
    case SpvOpShiftRightArithmetic:
    case SpvOpSLessThan:
    case SpvOpSLessThanEqual:
    case SpvOpSGreaterThan:
    case SpvOpSGreaterThanEqual: return Treatment::extend_signs;
    case SpvOpExtInst: return treatment_of_extended(instruction[4]);
    default: return Treatment::refuse;
  }
}

// Types of odd integers keep their ids until the end, and so tell the values' true widths.
class Widening {
 public:
  explicit Widening(spirv::EditableModule& module) : module_(module) {
    for (const EditableInstruction& global : module.globals) {
      if (is_odd_type(global)) odd_types_.insert(global[1]);
      if (global.opcode() == SpvOpTypeVector && odd_types_.contains(global[2])) {
        odd_vectors_.insert(global[1]);
      }
      if (global.opcode() == SpvOpSpecConstantOp && odd_types_.contains(global[1])) {
        throw BadInput("a constant expression has an integer type of an odd width");
      }
      if (global.result_index == 1) types_.emplace(global[1], global);
    }
    module.for_each_list([&](const spirv::Section& list) {
      for (const EditableInstruction& instruction : list) {
        if (instruction.result_index == 2 && instruction.opcode() != SpvOpFunction) {
          type_of_[instruction[2]] = instruction[1];
        }
      }
    });
  }

  void run() {
    for (spirv::Section& function : module_.functions) {
      code_.clear();
      bool is_handled = true;
      for (EditableInstruction& instruction : function) is_handled &= add(std::move(instruction));
      function = std::move(code_);
      if (!is_handled) note_need(function.front().result());
    }
    std::erase_if(module_.decorations, [&](const EditableInstruction& decoration) {
      return (decoration.is_decoration(SpvDecorationNoSignedWrap) ||
              decoration.is_decoration(SpvDecorationNoUnsignedWrap)) &&
             is_odd(decoration[1]);
    });
    replace_types();
  }

 private:
  bool is_odd(Id value) { return odd_types_.contains(type_of_[value]); }

  // Zero if the type is not of that kind.
  uint32_t operand_of(Id type, SpvOp kind, size_t index) const {
    const auto found = types_.find(type);
    return found != types_.end() && found->second.opcode() == kind ? found->second[index] : 0;
  }

  uint32_t width_of(Id type) const { return operand_of(type, SpvOpTypeInt, 2); }

  Id constant(Id type, uint32_t width, uint64_t value) {
    Id& id = constants_[{type, value}];
    if (id != 0) return id;
    id = module_.bound++;
    auto& words =
        module_.globals.emplace_back(EditableInstruction::make_value(SpvOpConstant, type, id))
            .words;
    words.push_back(value);
    if (width > 32) words.push_back(value >> 32);
    return id;
  }

  Id constant(Id type, uint64_t value) { return constant(type, width_of(type), value); }

  Id emit(SpvOp opcode, Id type, std::initializer_list<Id> operands) {
    code_.push_back(EditableInstruction::make_value(opcode, type, module_.bound++));
    for (const Id operand : operands) code_.back().append_id(operand);
    return code_.back().result();
  }

  Id with_sign(Id value) {
    const Id type = type_of_[value];
    const Id spare = constant(type, container_of(width_of(type)) - width_of(type));
    const Id high = emit(SpvOpShiftLeftLogical, type, {value, spare});
    return emit(SpvOpShiftRightArithmetic, type, {high, spare});
  }

  // False if the instruction is not handled.
  bool add(EditableInstruction instruction) {
    const auto involves = [&](const std::unordered_set<Id>& types) {
      return std::ranges::any_of(instruction.uses, [&](uint32_t index) {
        return types.contains(instruction[index]) || types.contains(type_of_[instruction[index]]);
      });
    };
    const Treatment treatment = involves(odd_vectors_) ? Treatment::refuse
                                : involves(odd_types_) ? treatment_of(instruction)
                                                       : Treatment::none;
    const SpvOp opcode = instruction.opcode();
    if (opcode == SpvOpStore && is_short_in_memory(type_of_[instruction[2]])) {
      store_bytes(instruction);
    } else if (treatment == Treatment::none || treatment == Treatment::refuse) {
      code_.push_back(std::move(instruction));
    } else {
      compute(std::move(instruction), treatment == Treatment::extend_signs);
    }
    return treatment != Treatment::refuse;
  }

  void compute(EditableInstruction instruction, bool is_signed) {
    const SpvOp opcode = instruction.opcode();
    const Id type = instruction[1];
    const Id result = instruction[2];
    const Id from = type_of_[instruction[3]];
    for (const uint32_t index : instruction.uses) {
      if (is_signed && is_odd(instruction[index])) {
        instruction.words[index] = with_sign(instruction[index]);
      }
    }
    if (opcode == SpvOpLoad && is_short_in_memory(type)) {
      load_bytes(instruction);
    } else if (opcode == SpvOpBitcast && from != type) {
      cast(instruction[3], from, type);
    } else if ((opcode == SpvOpUConvert || opcode == SpvOpSConvert) &&
               container_of(width_of(from)) == container_of(width_of(type))) {
      emit(SpvOpCopyObject, type, {instruction[3]});
    } else {
      instruction.words[2] = module_.bound++;
      code_.push_back(std::move(instruction));
    }
    if (odd_types_.contains(type)) {
      const uint64_t own_bits = (uint64_t{1} << width_of(type)) - 1;
      emit(SpvOpBitwiseAnd, type, {code_.back().result(), constant(type, own_bits)});
    }
    code_.back().words[2] = result;
  }

  // Only vectors of three have an odd size.
  void cast(Id value, Id from, Id to) {
    const bool to_vector = odd_types_.contains(from);
    const Id element = operand_of(to_vector ? to : from, SpvOpTypeVector, 2);
    if (element == 0) throw BadInput("invalid SPIR-V: a bitcast changes the number of bits");
    const Id four = module_.require_type(SpvOpTypeVector, {element, 4});
    if (to_vector) {
      const Id whole = emit(SpvOpBitcast, four, {value});
      emit(SpvOpVectorShuffle, to, {whole, whole});
      code_.back().words.append({0, 1, 2});
    } else {
      const Id whole = emit(SpvOpVectorShuffle, four, {value, value});
      code_.back().words.append({0, 1, 2, 2});
      emit(SpvOpBitcast, to, {whole});
    }
  }

  uint32_t bytes_of(Id type) const { return (width_of(type) + 7) / 8; }

  // What follows it in memory belongs to something else.
  bool is_short_in_memory(Id type) const {
    return odd_types_.contains(type) && !std::has_single_bit(bytes_of(type));
  }

  Id byte_type() {
    module_.require_capability(SpvCapabilityInt8);
    if (byte_ == 0) byte_ = module_.require_type(SpvOpTypeInt, {8, 0});
    return byte_;
  }

  Id byte_at(Id pointer, uint32_t offset) {
    const uint32_t storage = operand_of(type_of_[pointer], SpvOpTypePointer, 2);
    const Id type = module_.require_type(SpvOpTypePointer, {storage, byte_type()});
    const Id start = emit(SpvOpBitcast, type, {pointer});
    const Id index = constant(module_.require_type(SpvOpTypeInt, {32, 0}), 32, offset);
    return emit(SpvOpInBoundsPtrAccessChain, type, {start, index});
  }

  void keep_volatile(const EditableInstruction& original, size_t mask) {
    if (original.words.size() > mask && (original[mask] & SpvMemoryAccessVolatileMask)) {
      code_.back().words.push_back(SpvMemoryAccessVolatileMask);
    }
  }

  void load_bytes(const EditableInstruction& load) {
    const Id type = load[1];
    Id value = constant(type, 0);
    for (uint32_t offset = 0; offset < bytes_of(type); ++offset) {
      const Id byte = emit(SpvOpLoad, byte_type(), {byte_at(load[3], offset)});
      keep_volatile(load, 4);
      const Id wide = emit(SpvOpUConvert, type, {byte});
      const Id placed = emit(SpvOpShiftLeftLogical, type, {wide, constant(type, offset * 8UL)});
      value = emit(SpvOpBitwiseOr, type, {value, placed});
    }
  }

  void store_bytes(const EditableInstruction& store) {
    const Id type = type_of_[store[2]];
    for (uint32_t offset = 0; offset < bytes_of(type); ++offset) {
      const Id rest = emit(SpvOpShiftRightLogical, type, {store[2], constant(type, offset * 8UL)});
      const Id byte = emit(SpvOpUConvert, byte_type(), {rest});
      const Id place = byte_at(store[1], offset);
      code_.push_back(EditableInstruction::make(SpvOpStore).append_id(place).append_id(byte));
      keep_volatile(store, 3);
    }
  }

  void note_need(Id function) {
    EditableInstruction note = EditableInstruction::make(SpvOpDecorate).append_id(function);
    note.words.push_back(SpvDecorationUserSemantic);
    module_.decorations.push_back(note.append_text(concat(
        spirv::needs_note, spirv::capability_name(SpvCapabilityArbitraryPrecisionIntegersINTEL))));
  }

  // SPIR-V allows no number, vector or signature to be declared twice.
  void replace_types() {
    std::unordered_map<Id, Id> replacements;
    const auto update = [&](EditableInstruction& instruction) {
      for (const uint32_t index : instruction.uses) {
        const auto found = replacements.find(instruction[index]);
        if (found != replacements.end()) instruction.words[index] = found->second;
      }
    };
    std::map<std::vector<uint32_t>, Id> known;
    for (EditableInstruction& global : std::exchange(module_.globals, {})) {
      update(global);
      if (is_odd_type(global)) {
        const uint32_t width = global.words[2] = container_of(global[2]);
        if (width == 8) module_.require_capability(SpvCapabilityInt8);
        if (width == 16) module_.require_capability(SpvCapabilityInt16);
        if (width == 64) module_.require_capability(SpvCapabilityInt64);
      }
      const SpvOp opcode = global.opcode();
      if (opcode == SpvOpTypeInt || opcode == SpvOpTypeVector || opcode == SpvOpTypeFunction) {
        std::vector<uint32_t> key(global.words.begin(), global.words.end());
        key[1] = 0;
        const auto [first, is_new] = known.try_emplace(std::move(key), global[1]);
        if (!is_new) {
          replacements[global[1]] = first->second;
          continue;
        }
      }
      module_.globals.push_back(std::move(global));
    }
    module_.for_each_list([&](spirv::Section& list) { std::ranges::for_each(list, update); });
  }

  spirv::EditableModule& module_;
  std::unordered_map<Id, EditableInstruction> types_;
  std::unordered_map<Id, Id> type_of_;
  std::unordered_set<Id> odd_types_;
  std::unordered_set<Id> odd_vectors_;
  std::map<std::pair<Id, uint64_t>, Id> constants_;
  Id byte_ = 0;
  spirv::Section code_;
};

}  // namespace

void widen_odd_integers(spirv::EditableModule& module) {
  if (std::ranges::any_of(module.globals, is_odd_type)) Widening(module).run();
}

}  // namespace trefoil::compiler
