#include "frontend/link/built_in_imports.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "frontend/clang/front_end.h"
#include "frontend/link/built_in_source.h"
#include "frontend/link/intake.h"
#include "spirv/types.h"

namespace trefoil::compiler {
namespace {

constexpr std::string_view unit_name = "built-in functions";

struct Wanted {
  std::string import;
  std::string function;  // Its name in `source`, since the translator reads mangled names.
  std::string source;
};

std::vector<Wanted> wanted_by(std::span<const LinkUnit> units) {
  std::unordered_set<std::string_view> settled;
  for (const LinkUnit& part : units) {
    for (const Symbol& symbol : part.unit.symbols) {
      if (symbol.linkage == Linkage::exported || symbol.linkage == Linkage::link_once) {
        settled.insert(symbol.name);
      }
    }
  }
  std::vector<Wanted> wanted;
  for (const LinkUnit& part : units) {
    for (const Symbol& symbol : part.unit.symbols) {
      if (symbol.linkage != Linkage::imported || symbol.kind != SymbolKind::function ||
          settled.contains(symbol.name)) {
        continue;
      }
      const std::string function = concat("built_in_", wanted.size());
      if (auto source = built_in_source(symbol, function)) {
        wanted.push_back({symbol.name, function, std::move(*source)});
        settled.insert(symbol.name);
      }
    }
  }
  return wanted;
}

void export_as_imported(spirv::EditableModule& module, std::span<const Wanted> wanted) {
  for (spirv::EditableInstruction& decoration : module.decorations) {
    if (!decoration.is_decoration(SpvDecorationLinkageAttributes)) continue;
    const auto found = std::ranges::find(wanted, decoration.view().text(3), &Wanted::function);
    if (found == wanted.end()) continue;
    decoration.words.resize(3);
    decoration.append_text(found->import).words.push_back(SpvLinkageTypeExport);
  }
}

// A front end with opaque pointers may declare any target. The linker casts the pointer.
void forget_targets(Symbol& symbol) {
  for (std::string& type : symbol.shape) {
    if (type.ends_with('*')) type = concat(type.substr(0, type.find(' ') + 1), spirv::unknown_mark);
  }
}

class Definer {
 public:
  Definer(const FeatureSet& features, Response& response)
      : features_(features), response_(response) {}

  // One compile serves all, unless some are no built-ins. Those are found by halving.
  void define(std::span<const Wanted> wanted) {
    if (wanted.empty()) return;
    if (auto definitions = compile(wanted)) {
      defined.push_back(std::move(*definitions));
    } else if (wanted.size() > 1) {
      define(wanted.first(wanted.size() / 2));
      define(wanted.subspan(wanted.size() / 2));
    }
  }

  std::vector<BuiltInDefinitions> defined;

 private:
  std::optional<BuiltInDefinitions> compile(std::span<const Wanted> wanted) const {
    Request request{.task = Task::compile, .options = {.language = "CL3.0"}, .features = features_};
    request.source.name = concat(embedded_folder, unit_name);
    request.source.text = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
    for (const Wanted& one : wanted) request.source.text += one.source;
    BuiltInDefinitions result{.unit = {.name = std::string(unit_name)}};
    try {
      Log unread;
      const auto compiled = compile_source(request, response_, unread);
      if (!compiled) return std::nullopt;
      // Nothing has checked the operands of a `__spirv_` function yet.
      result.module = take_in(compiled->module.assemble());
    } catch (const BadInput&) {
      return std::nullopt;
    }
    export_as_imported(result.module, wanted);
    result.unit.symbols = scan_symbols(result.module, result.unit.name, {});
    for (Symbol& symbol : result.unit.symbols) {
      if (symbol.linkage == Linkage::imported) return std::nullopt;
      forget_targets(symbol);
    }
    return result;
  }

  const FeatureSet& features_;
  Response& response_;
};

}  // namespace

std::vector<BuiltInDefinitions> define_built_ins(std::span<const LinkUnit> units,
                                                 const FeatureSet& features, Response& response) {
  Definer definer(features, response);
  definer.define(wanted_by(units));
  return std::move(definer.defined);
}

}  // namespace trefoil::compiler
