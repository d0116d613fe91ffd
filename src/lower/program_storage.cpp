#include "lower/program_storage.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <unordered_map>

#include "lower/shader.h"
#include "program/module.h"
#include "spirv/module_index.h"
#include "spirv/notes.h"
#include "util/concat.h"
#include "util/u_math.h"

extern "C" {
#include "compiler/spirv/spirv_info.h"
#include "spirv/blocks.h"
}

namespace trefoil::lower {
namespace {

using spirv::Id;
using spirv::Instruction;

struct Layout {
  uint64_t size = 0;
  uint64_t alignment = 1;
  std::vector<uint64_t> members;  // A struct's offsets.
};

// The value of a scalar constant: a number, or an offset in the storage.
struct Scalar {
  uint64_t value = 0;
  bool is_address = false;
};

class StorageBuilder {
 public:
  StorageBuilder(const spirv::ModuleIndex& module, ProgramStorage& storage)
      : module_(module), storage_(storage) {}

  void build() {
    const std::set<Id> variables = stored_variables();
    for (const Id id : variables) {
      const Layout& layout = layout_of(module_.type_of(id)[3]);
      const auto stated = module_.decoration(id, SpvDecorationAlignment);
      const uint64_t alignment = std::max<uint64_t>(layout.alignment, stated ? (*stated)[3] : 1);
      storage_.offsets[id] = align64(storage_.size, alignment);
      storage_.size = storage_.offsets[id] + std::max<uint64_t>(layout.size, 1);
    }
    for (const auto& [id, offset] : storage_.offsets) {
      const Instruction variable = module_.definition(id);
      if (variable.size() > 4) write(variable[4], offset);
      if (variable[3] == SpvStorageClassCrossWorkgroup) name_for_host(id, offset);
    }
  }

 private:
  void name_for_host(Id id, uint64_t offset) {
    ProgramStorage::HostVariable variable{offset, layout_of(module_.type_of(id)[3]).size};
    for (const Instruction decoration : module_.decorations(id)) {
      const std::string note = spirv::read_note(decoration, spirv::host_note).value_or("");
      if (note.empty()) continue;
      variable.readable = ((note[0] - '0') & SpvHostAccessQualifierReadINTEL) != 0;
      variable.writable = ((note[0] - '0') & SpvHostAccessQualifierWriteINTEL) != 0;
      storage_.host_variables[note.substr(1)] = variable;
    }
    if (const auto linkage = module_.decoration(id, SpvDecorationLinkageAttributes)) {
      storage_.host_variables.emplace(linkage->text(3), variable);
    }
  }

  // Mesa can fold loads from the other constant variables, so they are left to it.
  std::set<Id> stored_variables() {
    std::set<Id> variables = large_tables();
    for (const Instruction global : module_.globals()) {
      const bool is_variable = global.opcode() == SpvOpVariable;
      for (const Id operand : spirv::parts_of(global)) {
        if (!module_.holds_address(operand)) continue;
        if (is_variable) variables.insert(global.result());
        if (module_.definition(operand).opcode() == SpvOpVariable) variables.insert(operand);
      }
      // DPC++ declares its built-in variables in global memory.
      if (is_variable && global[3] == SpvStorageClassCrossWorkgroup &&
          !module_.decoration(global.result(), SpvDecorationBuiltIn)) {
        variables.insert(global.result());
      }
    }
    return variables;
  }

  // Mesa takes some 150 bytes for each element. That is worth it only for a table that initialises
  // a private one, since lowering must see the variable to do without the copy.
  std::set<Id> large_tables() {
    std::set<Id> tables;
    for (const Instruction global : module_.globals()) {
      if (global.opcode() == SpvOpVariable &&
          spirv::storage_class_of(global) == SpvStorageClassUniformConstant &&
          layout_of(module_.type_of(global.result())[3]).size >= compiler::large_table_size) {
        tables.insert(global.result());
      }
    }
    for (Id id = 1; !tables.empty() && id < module_.bound(); ++id) {
      Instruction instruction = module_.definition(id);
      if (instruction.opcode() != SpvOpFunction) continue;
      for (; instruction.opcode() != SpvOpFunctionEnd; instruction = instruction.next()) {
        if (instruction.opcode() == SpvOpCopyMemorySized &&
            module_.integer_constant(instruction[3]) >= compiler::large_table_size &&
            !module_.is_continued(base_of(instruction[2]))) {
          tables.erase(base_of(instruction[2]));
        }
      }
    }
    return tables;
  }

  // The steps are counted, since in code that never runs a pointer may be made from itself.
  Id base_of(Id pointer) const {
    constexpr int most_steps = 4;
    for (int step = 0; step < most_steps; ++step) {
      const Instruction made = module_.definition(pointer);
      const size_t first = made.opcode() == SpvOpSpecConstantOp ? 4 : 3;
      switch (first == 4 ? made[3] : static_cast<uint32_t>(made.opcode())) {
        case SpvOpBitcast:
        case SpvOpAccessChain:
        case SpvOpInBoundsAccessChain:
        case SpvOpPtrAccessChain:
        case SpvOpInBoundsPtrAccessChain: pointer = made[first]; break;
        default: return pointer;
      }
    }
    return pointer;
  }

  const Layout& layout_of(Id type) {
    if (const auto found = layouts_.find(type); found != layouts_.end()) return found->second;
    Layout layout = lay_out(module_.definition(type));
    return layouts_[type] = std::move(layout);
  }

  Layout lay_out(Instruction type) {
    switch (type.opcode()) {
      case SpvOpTypeBool: return {4, 4};  // As Mesa stores it.
      case SpvOpTypeInt:
      case SpvOpTypeFloat: return {type[2] / 8, type[2] / 8};
      case SpvOpTypePointer: return {8, 8};
      case SpvOpTypeVector: {
        const uint64_t size = layout_of(type[2]).size * util_next_power_of_two(type[3]);
        return {size, size};
      }
      case SpvOpTypeArray: {
        const Layout& element = layout_of(type[2]);
        return {element.size * evaluate(type[3]).value, element.alignment};
      }
      case SpvOpTypeStruct: return lay_out_struct(type);
      default: return spirv::is_handle_type(type.opcode()) ? Layout{8, 8} : Layout{};
    }
  }

  Layout lay_out_struct(Instruction type) {
    const bool packed = module_.decoration(type[1], SpvDecorationCPacked).has_value();
    Layout layout;
    for (const Id member : type.from(2)) {
      const uint64_t alignment = packed ? 1 : layout_of(member).alignment;
      layout.members.push_back(align64(layout.size, alignment));
      layout.size = layout.members.back() + layout_of(member).size;
      layout.alignment = std::max(layout.alignment, alignment);
    }
    layout.size = align64(layout.size, layout.alignment);
    return layout;
  }

  uint64_t offset_of_member(Instruction type, uint64_t index) {
    if (type.opcode() == SpvOpTypeStruct) return layout_of(type[1]).members.at(index);
    return layout_of(type[2]).size * index;
  }

  uint64_t evaluate_index(Id id) {
    return util_sign_extend(evaluate(id).value, module_.type_of(id)[2]);
  }

  Scalar evaluate_access_chain(Instruction chain, bool has_element) {
    Scalar address = evaluate(chain[4]);
    Id type = module_.type_of(chain[4])[3];
    if (has_element) address.value += layout_of(type).size * evaluate_index(chain[5]);
    for (const Id id : chain.from(has_element ? 6 : 5)) {
      const Instruction parent = module_.definition(type);
      const uint64_t index = evaluate_index(id);
      address.value += offset_of_member(parent, index);
      type = parent[parent.opcode() == SpvOpTypeStruct ? 2 + index : 2];
    }
    return address;
  }

  Scalar evaluate_operation(Instruction operation) {
    const auto opcode = static_cast<SpvOp>(operation[3]);
    switch (opcode) {
      case SpvOpBitcast:
      case SpvOpUConvert:
      case SpvOpConvertPtrToU:
      case SpvOpConvertUToPtr:
      case SpvOpPtrCastToGeneric:
      case SpvOpGenericCastToPtr: return evaluate(operation[4]);
      case SpvOpAccessChain:
      case SpvOpInBoundsAccessChain: return evaluate_access_chain(operation, false);
      case SpvOpPtrAccessChain:
      case SpvOpInBoundsPtrAccessChain: return evaluate_access_chain(operation, true);
      case SpvOpIAdd:
      case SpvOpISub: {
        const Scalar a = evaluate(operation[4]);
        const Scalar b = evaluate(operation[5]);
        return {opcode == SpvOpIAdd ? a.value + b.value : a.value - b.value,
                a.is_address != b.is_address};
      }
      default: throw unsupported(opcode);
    }
  }

  Scalar evaluate(Id id) {
    if (const auto bits = module_.integer_constant(id)) return {*bits};
    const Instruction constant = module_.definition(id);
    switch (constant.opcode()) {
      case SpvOpConstantTrue:
      case SpvOpSpecConstantTrue: return {1};
      case SpvOpConstantFalse:
      case SpvOpSpecConstantFalse:
      case SpvOpUndef: return {0};
      case SpvOpVariable: return {storage_.offsets.at(id), true};
      case SpvOpSpecConstantOp: return evaluate_operation(constant);
      default: throw unsupported(constant.opcode());
    }
  }

  void write(Id id, uint64_t offset) {
    const Instruction constant = module_.definition(id);
    const SpvOp opcode = constant.opcode();
    if (opcode == SpvOpConstantNull || opcode == SpvOpUndef) return;
    if (opcode == SpvOpConstantComposite || opcode == SpvOpSpecConstantComposite) {
      uint64_t index = 0;
      const auto write_members = [&](spirv::Words members) {
        for (const Id member : members) {
          write(member, offset + offset_of_member(module_.type_of(id), index++));
        }
      };
      write_members(constant.from(3));
      for (const Instruction rest : module_.continuations(id)) write_members(rest.from(1));
      return;
    }
    const Scalar scalar = evaluate(id);
    const uint64_t size = std::min(layout_of(constant.result_type()).size, sizeof scalar.value);
    if (storage_.contents.size() < offset + size) storage_.contents.resize(offset + size);
    std::memcpy(&storage_.contents[offset], &scalar.value, size);
    if (scalar.is_address && size == sizeof scalar.value) storage_.pointers.push_back(offset);
  }

  static CodeFailure unsupported(SpvOp opcode) {
    return CodeFailure(concat("the initialiser of a program-scope variable uses ",
                              spirv_op_to_string(opcode), ", which is not supported there"));
  }

  const spirv::ModuleIndex& module_;
  ProgramStorage& storage_;
  std::unordered_map<Id, Layout> layouts_;
};

}  // namespace

ProgramStorage::ProgramStorage(const spirv::ModuleIndex& module) {
  StorageBuilder(module, *this).build();
}

std::vector<std::byte> ProgramStorage::contents_at(uint64_t address) const {
  std::vector<std::byte> placed = contents;
  for (const uint64_t offset : pointers) {
    uint64_t pointer = 0;
    std::memcpy(&pointer, &placed[offset], sizeof pointer);
    pointer += address;
    std::memcpy(&placed[offset], &pointer, sizeof pointer);
  }
  return placed;
}

}  // namespace trefoil::lower
