#include "frontend/ir/lines.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>

#include <map>
#include <unordered_set>

#include "frontend/clang/front_end.h"
#include "frontend/clang/source_files.h"

namespace trefoil::compiler {
namespace {

using spirv::EditableInstruction;
using spirv::Id;

constexpr const char* line_mark_name = "trefoil line";

// Code from our own header counts as a built-in function, which has its caller's position.
std::string file_of(const llvm::DIScope& scope) {
  const std::string path = scope.getFilename().str();
  return path == base_header_path ? "" : shown_name(llvm::sys::path::remove_leading_dotslash(path));
}

}  // namespace

LineMarks::LineMarks(llvm::Module& module) {
  if (module.debug_compile_units().empty()) return;
  llvm::IRBuilder<> builder(module.getContext());
  llvm::FunctionCallee mark =
      module.getOrInsertFunction(line_mark_name, builder.getVoidTy(), builder.getInt32Ty());
  llvm::cast<llvm::Function>(mark.getCallee())->setCallingConv(llvm::CallingConv::SPIR_FUNC);
  const auto add = [&](llvm::Instruction& before, Line line) {
    builder.SetInsertPoint(&before);
    builder.CreateCall(mark, builder.getInt32(lines_.size()))
        ->setCallingConv(llvm::CallingConv::SPIR_FUNC);
    lines_.push_back(std::move(line));
  };
  for (llvm::Function& function : module) {
    const llvm::DISubprogram* source = function.getSubprogram();
    if (function.isDeclaration() || !source || file_of(*source).empty()) continue;
    for (llvm::BasicBlock& block : function) {
      bool starts_function = block.isEntryBlock();
      const llvm::DILocation* last = nullptr;
      for (llvm::Instruction& instruction : block) {
        if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(instruction)) continue;
        // A function's first line is that of its name, and covers no code.
        if (std::exchange(starts_function, false)) {
          add(instruction, {file_of(*source), source->getLine()});
          add(instruction, {});
        }
        const llvm::DILocation* place = instruction.getDebugLoc();
        // Nor does what stores the arguments have a line, so that a debugger stops after it.
        if (!place && block.isEntryBlock() && std::exchange(last, nullptr)) add(instruction, {});
        if (!place || place->getLine() == 0 || std::exchange(last, place) == place) continue;
        add(instruction, {file_of(*place->getScope()), place->getLine(), place->getColumn()});
      }
    }
  }
  llvm::StripDebugInfo(module);
}

void LineMarks::replace_calls(spirv::EditableModule& module) const {
  if (lines_.empty()) return;
  std::unordered_set<Id> gone;
  for (const auto& [id, linkage] : module.linkages()) {
    if (linkage.name == line_mark_name) gone.insert(id);
  }
  std::unordered_map<Id, uint32_t> numbers;  // A null constant is absent, which reads as zero.
  for (const EditableInstruction& global : module.globals) {
    if (global.opcode() == SpvOpConstant) numbers[global.result()] = global[3];
  }
  std::map<std::string, Id> files;
  const auto instruction_for = [&](const Line& line) {
    if (line.file.empty()) return EditableInstruction::make(SpvOpNoLine);
    Id& file = files[line.file];
    if (file == 0) file = module.add_string(line.file);
    EditableInstruction result = EditableInstruction::make(SpvOpLine).append_id(file);
    result.words.append({line.line, line.column});
    return result;
  };
  for (spirv::Section& function : module.functions) {
    for (EditableInstruction& call : function) {
      if (call.opcode() != SpvOpFunctionCall || !gone.contains(call[3])) continue;
      call = instruction_for(lines_.at(numbers[call[4]]));
    }
  }
  std::erase_if(module.functions, [&](auto& function) { return gone.contains(function[0][2]); });
  for (spirv::Section* annotations : {&module.names, &module.decorations}) {
    std::erase_if(*annotations, [&](auto& annotation) { return gone.contains(annotation[1]); });
  }
}

}  // namespace trefoil::compiler
