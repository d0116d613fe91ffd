#include "frontend/link/symbol_scan.h"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "frontend/llvm_version.h"
#include "spirv/blocks.h"
#include "spirv/types.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

Linkage linkage_of(uint32_t type) {
  if (type == SpvLinkageTypeImport) return Linkage::imported;
  return type == SpvLinkageTypeExport ? Linkage::exported : Linkage::link_once;
}

// Splits the translator's list of argument types, in which each is followed by a comma.
std::vector<std::string> split_list(std::string_view list) {
  std::vector<std::string> items;
  for (size_t comma = 0; (comma = list.find(',')) != std::string_view::npos;) {
    items.emplace_back(list.substr(0, comma));
    list.remove_prefix(comma + 1);
  }
  return items;
}

class Scan {
 public:
  Scan(const spirv::EditableModule& module, const std::string& unit_name)
      : module_(module), linkages_(module.linkages()), nowhere_{.file = unit_name} {
    for (const spirv::EditableInstruction& name : module.names)
      names_[name[1]] = name.view().text(2);
    for (const spirv::EditableInstruction& text : module.strings)
      strings_[text[1]] = text.view().text(2);
    for (const spirv::EditableInstruction& decoration : module.decorations) {
      types_.add(decoration.view());
      if (decoration.is_decoration(SpvDecorationFuncParamAttr) &&
          decoration[3] == SpvFunctionParameterAttributeNoAlias) {
        restricted_.insert(decoration[1]);
      }
    }
    for (const spirv::EditableInstruction& global : module.globals) note_uses(global);
    for (const spirv::Section& function : module.functions) {
      functions_[function.front().result()] = &function;
      for (const spirv::EditableInstruction& instruction : function) note_uses(instruction);
    }
  }

  std::vector<Symbol> symbols() {
    line_ = nowhere_;
    for (const spirv::EditableInstruction& global : module_.globals) add_global(global);
    for (const spirv::Section& function : module_.functions) add_function(function.front());
    for (const spirv::EditableInstruction& entry_point : module_.entry_points)
      add_kernel(entry_point);
    for (const spirv::Section& function : module_.functions) add_references(function);
    return std::move(symbols_);
  }

 private:
  void note_uses(const spirv::EditableInstruction& instruction) {
    for (const uint32_t index : instruction.uses) {
      if (linkages_.contains(instruction[index])) used_.insert(instruction[index]);
    }
  }

  // Null for an import that nothing uses, which needs no definition.
  Symbol* add_symbol(uint32_t id, SymbolKind kind) {
    Symbol symbol{.name = names_[id], .kind = kind, .position = nowhere_};
    if (const auto found = linkages_.find(id); found != linkages_.end()) {
      symbol.name = found->second.name;
      symbol.linkage = linkage_of(found->second.type);
      if (symbol.linkage == Linkage::imported && !used_.contains(id)) return nullptr;
      if (symbol.linkage != Linkage::imported) exported_[symbol.name] = symbols_.size();
    }
    symbol.display_name = symbol.name.empty() ? concat("%", id) : llvm::demangle(symbol.name);
    indices_[id] = symbols_.size();
    return &symbols_.emplace_back(std::move(symbol));
  }

  void follow_line(const spirv::EditableInstruction& instruction) {
    if (instruction.opcode() == SpvOpLine) {
      line_ = {strings_[instruction[1]], instruction[2], instruction[3]};
    } else if (instruction.opcode() == SpvOpNoLine) {
      line_ = nowhere_;
    }
  }

  // The symbols that an instruction names, directly or through constants.
  std::set<uint32_t> mentioned(const spirv::EditableInstruction& instruction) const {
    std::set<uint32_t> result;
    for (const uint32_t index : instruction.uses) {
      // A kernel may enqueue itself, which is no recursion.
      if (index == spirv::invoke_word(instruction.opcode())) continue;
      const uint32_t id = instruction[index];
      if (const auto symbol = indices_.find(id); symbol != indices_.end()) {
        result.insert(symbol->second);
      } else if (const auto through = behind_.find(id); through != behind_.end()) {
        result.insert(through->second.begin(), through->second.end());
      }
    }
    return result;
  }

  void add_global(const spirv::EditableInstruction& global) {
    types_.add(global.view());
    follow_line(global);
    auto targets = mentioned(global);
    if (!is_named_variable(global)) {
      if (!targets.empty()) behind_[global.result()] = std::move(targets);
      return;
    }
    Symbol* symbol = add_symbol(global.result(), SymbolKind::variable);
    if (!symbol) return;
    const std::string& pointer = types_[global[1]].spelling;
    const std::string type = pointer.substr(0, pointer.size() - 1);
    symbol->position = line_;
    symbol->signature = concat(type, " ", symbol->display_name);
    // A declaration may leave out the length of an array.
    symbol->shape = {type.ends_with(']') ? type.substr(0, type.rfind('[')) + "[]" : type};
    for (const uint32_t target : targets) symbol->references.push_back({target, line_});
  }

  // Built-ins, string literals and the compiler's own tables are no symbols.
  bool is_named_variable(const spirv::EditableInstruction& global) {
    if (global.opcode() != SpvOpVariable || global[3] == SpvStorageClassInput) return false;
    const std::string& name = names_[global.result()];
    return linkages_.contains(global.result()) ||
           !(name.empty() || name.starts_with('.') || name.starts_with("__const."));
  }

  void add_function(const spirv::EditableInstruction& header) {
    Symbol* symbol = add_symbol(header.result(), SymbolKind::function);
    if (!symbol) return;
    std::string parameters;
    for (const uint32_t type : types_[header[4]].signature) {
      symbol->shape.push_back(types_[type].spelling);
      if (symbol->shape.size() > 2) parameters += ", ";
      if (symbol->shape.size() > 1) parameters += symbol->shape.back();
    }
    const std::string& name = symbol->display_name;
    symbol->signature = concat(types_[header[1]].spelling, " ", name.substr(0, name.find('(')), "(",
                               parameters, ")");
  }

  // The translator gives a kernel an entry point that only calls an exported function of the same
  // name. The two are one symbol.
  void add_kernel(const spirv::EditableInstruction& entry_point) {
    const std::string name = entry_point.view().text(3);
    const uint32_t function = entry_point[2];
    uint32_t index = indices_.at(function);
    const auto body = exported_.find(name);
    if (body != exported_.end() && body->second != index &&
        symbols_[body->second].kind == SymbolKind::function) {
      index = body->second;
      wrapped_[function] = index;
      symbols_[indices_[function]].name.clear();
    } else if (symbols_[index].kind == SymbolKind::kernel ||
               (symbols_[index].linkage != Linkage::internal && symbols_[index].name != name)) {
      // The function is already known by another name, so the kernel is a symbol of its own.
      Symbol alias = symbols_[index];
      alias.linkage = Linkage::internal;
      alias.references = {{index, nowhere_}};
      index = symbols_.size();
      symbols_.push_back(std::move(alias));
    }
    Symbol& kernel = symbols_[index];
    kernel.kind = SymbolKind::kernel;
    kernel.name = kernel.display_name = name;
    kernel.arguments = arguments(name, *functions_.at(function));
  }

  std::vector<std::string> listed(const std::string& prefix) const {
    for (const auto& [id, text] : strings_) {
      if (text.starts_with(prefix)) return split_list(text.substr(prefix.size()));
    }
    return {};
  }

  std::vector<ArgumentDeclaration> arguments(const std::string& kernel,
                                             const spirv::Section& body) {
    const auto types = listed(concat("kernel_arg_type.", kernel, "."));
    const auto qualifiers = listed(concat("kernel_arg_type_qual.", kernel, "."));
    std::vector<ArgumentDeclaration> result;
    for (const spirv::EditableInstruction& parameter : body) {
      if (parameter.opcode() != SpvOpFunctionParameter) continue;
      const size_t index = result.size();
      const auto has = [&](const char* word) {
        return index < qualifiers.size() && qualifiers[index].find(word) != std::string::npos;
      };
      result.push_back({names_[parameter.result()],
                        index < types.size() ? types[index] : type_name(types_[parameter[1]]),
                        has("const"), has("restrict") || restricted_.contains(parameter.result()),
                        has("volatile")});
    }
    return result;
  }

  std::string type_name(const spirv::Type& type) const {
    if (type.opcode == SpvOpTypeImage) return type.spelling.substr(type.spelling.find("image"));
    if (type.opcode != SpvOpTypePointer) return type.spelling;
    return types_[type.element].spelling + (type.storage == SpvStorageClassFunction ? "" : "*");
  }

  void add_references(const spirv::Section& function) {
    const uint32_t id = function.front().result();
    if (!indices_.contains(id)) return;
    const auto wrapped = wrapped_.find(id);
    const uint32_t index = wrapped == wrapped_.end() ? indices_[id] : wrapped->second;
    Symbol& symbol = symbols_[index];
    std::set<std::tuple<uint32_t, uint32_t, uint32_t>> seen;
    // A line may stand just before the function, and so at the end of the one before it.
    if (symbol.position.line == 0) symbol.position = line_;
    for (const spirv::EditableInstruction& instruction : function) {
      follow_line(instruction);
      if (instruction.opcode() == SpvOpFunctionEnd) line_ = nowhere_;
      if (symbol.position.line == 0 && &instruction != &function.back()) symbol.position = line_;
      if (const size_t word = spirv::invoke_word(instruction.opcode())) {
        const auto block = indices_.find(instruction[word]);
        if (block != indices_.end()) symbols_[block->second].is_enqueued = true;
      }
      for (const uint32_t target : mentioned(instruction)) {
        if (wrapped != wrapped_.end() && target == index) continue;
        if (seen.emplace(target, line_.line, line_.column).second) {
          symbol.references.push_back({target, line_});
        }
      }
    }
  }

  const spirv::EditableModule& module_;
  const std::unordered_map<uint32_t, spirv::LinkageAttributes> linkages_;
  const Position nowhere_;
  Position line_;
  spirv::TypeTable types_;
  std::vector<Symbol> symbols_;
  std::unordered_set<uint32_t> used_;
  std::unordered_set<uint32_t> restricted_;  // Parameters.
  std::unordered_map<uint32_t, std::string> names_;
  std::unordered_map<uint32_t, std::string> strings_;
  std::unordered_map<uint32_t, const spirv::Section*> functions_;
  // Each of these gives indices into `symbols_`.
  std::unordered_map<uint32_t, uint32_t> indices_;
  std::unordered_map<uint32_t, uint32_t> wrapped_;
  std::unordered_map<std::string, uint32_t> exported_;
  std::unordered_map<uint32_t, std::set<uint32_t>> behind_;
};

// Of opaque pointers, only a parameter's own target is as the source says. The translator has
// guessed the others.
void forget_guessed_targets(Symbol& symbol) {
  for (std::string& type : symbol.shape) {
    const bool is_parameter = &type != &symbol.shape.front();
    if (std::ranges::count(type, '*') <= (is_parameter ? 1 : 0)) continue;
    type = concat(type.substr(0, type.find(' ') + 1), spirv::unknown_mark);
  }
}

void apply(const Declaration& declaration, const std::vector<Symbol>& symbols, Symbol& symbol) {
  if (!typed_pointers) forget_guessed_targets(symbol);
  if (declaration.has_other_type) {
    std::string& type = symbol.shape.at(0);
    type = concat(type.substr(0, type.find(' ') + 1), spirv::unknown_mark);
  }
  symbol.display_name = declaration.display_name;
  symbol.position = declaration.position;
  symbol.signature = declaration.signature;
  symbol.source_type = declaration.source_type;
  if (symbol.kind == SymbolKind::kernel) {
    symbol.arguments = declaration.arguments;
    symbol.attributes = declaration.attributes;
  }
  std::vector<Reference> references;
  std::unordered_set<uint32_t> seen;
  for (const Reference& reference : symbol.references) {
    // A module with lines has one for each place, and the declaration has them all.
    if (!seen.insert(reference.symbol).second) continue;
    const auto uses = declaration.uses.find(symbols[reference.symbol].name);
    if (uses == declaration.uses.end()) {
      references.push_back({reference.symbol, declaration.position});
      continue;
    }
    for (const Position& position : uses->second)
      references.push_back({reference.symbol, position});
  }
  symbol.references = std::move(references);
}

}  // namespace

std::vector<Symbol> scan_symbols(const spirv::EditableModule& module, const std::string& unit_name,
                                 const Declarations& declarations) {
  std::vector<Symbol> symbols = Scan(module, unit_name).symbols();
  for (Symbol& symbol : symbols) {
    const auto found = declarations.find(symbol.name);
    if (found != declarations.end()) apply(found->second, symbols, symbol);
  }
  return symbols;
}

}  // namespace trefoil::compiler
