#include "frontend/link/link_check.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "spirv/types.h"

namespace trefoil::compiler {
namespace {

// A symbol and where it came from.
struct SymbolEntry {
  const LinkUnit* owner = nullptr;
  const Symbol* symbol = nullptr;

  const Symbol* operator->() const { return symbol; }
  explicit operator bool() const { return symbol != nullptr; }
  SymbolEntry target(const Reference& reference) const {
    return {owner, &owner->unit.symbols[reference.symbol]};
  }
};

struct SymbolUse {
  SymbolEntry user;
  const Reference* reference = nullptr;
};

std::string quoted(std::string_view text) { return concat("'", text, "'"); }

// Without the parameter list that an overloaded function has.
llvm::StringRef base_name(const Symbol& symbol) {
  return llvm::StringRef(symbol.display_name).split('(').first;
}

bool types_agree(std::string_view first, std::string_view second) {
  const size_t known = std::min(first.find(spirv::unknown_mark), second.find(spirv::unknown_mark));
  return first.substr(0, known) == second.substr(0, known);
}

class LinkCheck {
 public:
  LinkCheck(std::span<const LinkUnit> units, Log& log) : log_(log) {
    for (const LinkUnit& owner : units) {
      for (const Symbol& symbol : owner.unit.symbols) entries_.push_back({&owner, &symbol});
    }
    for (const SymbolEntry entry : entries_) {
      if (entry->linkage == Linkage::exported) definitions_.emplace(entry->name, entry);
    }
    for (const SymbolEntry entry : entries_) {
      if (entry->linkage == Linkage::link_once) definitions_.emplace(entry->name, entry);
    }
  }

  void duplicates() {
    std::unordered_map<std::string_view, SymbolEntry> exports;
    std::unordered_map<std::string_view, SymbolEntry> kernels;
    for (const SymbolEntry entry : entries_) {
      SymbolEntry first = entry;
      if (entry->linkage == Linkage::exported) {
        first = exports.emplace(entry->name, entry).first->second;
      }
      if (entry->kind == SymbolKind::kernel && first.symbol == entry.symbol) {
        first = kernels.emplace(entry->name, entry).first->second;
      }
      if (first.symbol == entry.symbol) continue;
      log_.error(entry->position, about(entry, "duplicate symbol ", quoted(entry->display_name)));
      log_.note(first->position, about(first, "previous definition is here"));
    }
  }

  void mismatches() {
    for (const SymbolEntry entry : entries_) {
      const SymbolEntry definition = resolve(entry);
      if (definition.symbol == entry.symbol) continue;
      const bool is_variable = entry->kind == SymbolKind::variable;
      const std::string message =
          about(entry, "declaration ", quoted(entry->signature), " does not match the definition");
      if (is_variable != (definition->kind == SymbolKind::variable) ||
          !std::ranges::equal(entry->shape, definition->shape, types_agree)) {
        log_.error(entry->position, message);
      } else if (entry->source_type != definition->source_type && !entry->source_type.empty() &&
                 !definition->source_type.empty()) {
        log_.warning(entry->position, message);
      } else {
        continue;
      }
      log_.note(definition->position,
                about(definition, "defined here as ", quoted(definition->signature)));
      if (entry->signature == definition->signature) note_difference(entry, definition);
    }
  }

  void undefined_symbols() {
    std::vector<SymbolEntry> missing;
    std::unordered_map<std::string_view, std::vector<SymbolUse>> uses;
    for (const SymbolEntry entry : entries_) {
      if (is_undefined(entry) && uses.try_emplace(entry->name).second) missing.push_back(entry);
    }
    for (const SymbolEntry user : entries_) {
      for (const Reference& reference : user->references) {
        const SymbolEntry target = user.target(reference);
        if (is_undefined(target)) uses[target->name].push_back({user, &reference});
      }
    }
    const auto place = [](const SymbolUse& use) {
      const Position& position = use.reference->position;
      return std::tie(use.user.owner, position.file, position.line, position.column);
    };
    for (auto& [name, list] : uses) std::ranges::stable_sort(list, {}, place);
    std::ranges::stable_sort(missing, [&](SymbolEntry first, SymbolEntry second) {
      const auto& ours = uses[first->name];
      const auto& theirs = uses[second->name];
      return !ours.empty() && (theirs.empty() || place(ours.front()) < place(theirs.front()));
    });
    for (const SymbolEntry entry : missing) report_undefined(entry, uses[entry->name]);
  }

  // Only what a kernel can reach matters: no code is made for the rest.
  void recursion() {
    for (const SymbolEntry entry : entries_) {
      if (entry->kind == SymbolKind::kernel || entry->is_enqueued) find_cycles(resolve(entry));
    }
  }

 private:
  static std::string about(SymbolEntry entry, const auto&... parts) {
    return concat(parts..., entry.owner->origin);
  }

  SymbolEntry resolve(SymbolEntry entry) const {
    if (entry->linkage != Linkage::imported && entry->linkage != Linkage::link_once) return entry;
    const auto found = definitions_.find(entry->name);
    return found == definitions_.end() ? entry : found->second;
  }

  bool is_undefined(SymbolEntry entry) const {
    return resolve(entry)->linkage == Linkage::imported;
  }

  // The same words can mean different types, through a typedef or a struct.
  void note_difference(SymbolEntry entry, SymbolEntry definition) {
    const auto [ours, theirs] = std::ranges::mismatch(entry->shape, definition->shape, types_agree);
    const bool in_shape = ours != entry->shape.end() && theirs != definition->shape.end();
    log_.note(
        entry->position,
        concat("the declaration has ", quoted(in_shape ? *ours : entry->source_type),
               " where the definition has ", quoted(in_shape ? *theirs : definition->source_type)));
  }

  void report_undefined(SymbolEntry entry, const std::vector<SymbolUse>& uses) {
    const std::string subject = concat("undefined symbol ", quoted(entry->display_name));
    if (uses.empty()) log_.error(entry->position, about(entry, subject));
    for (const SymbolUse& use : uses) {
      const std::string user = about(use.user, "referenced by ", quoted(use.user->display_name));
      if (&use == &uses.front()) {
        log_.error(use.reference->position, concat(subject, ", ", user));
      } else {
        log_.note(use.reference->position, concat("also ", user));
      }
    }
    log_.note(entry->position, about(entry, "declared here as ", quoted(entry->signature)));
    const SymbolEntry near = nearest_definition(entry);
    if (!near) return;
    if (near->linkage == Linkage::internal && near->name == entry->name) {
      const char* reason =
          near->source_type.empty() ? "it is not exported" : "it is static or inline";
      log_.note(near->position,
                about(near, quoted(near->display_name), " is defined here, but ", reason));
    } else {
      const bool overload = base_name(*near.symbol) == base_name(*entry.symbol);
      log_.note(near->position,
                about(near, "did you mean ",
                      quoted(overload ? near->signature : near->display_name), "?"));
    }
  }

  SymbolEntry nearest_definition(SymbolEntry missing) const {
    const std::string name = base_name(*missing.symbol).lower();
    // As in Clang, a third of the letters may be wrong.
    unsigned best = (name.size() + 2) / 3 + 1;
    SymbolEntry nearest;
    for (const SymbolEntry entry : entries_) {
      if (entry->linkage == Linkage::imported) continue;
      if (entry->name == missing->name) return entry;
      if (best == 0 || entry->linkage == Linkage::internal) continue;
      if ((entry->kind == SymbolKind::variable) != (missing->kind == SymbolKind::variable))
        continue;
      const unsigned distance =
          llvm::StringRef(name).edit_distance(base_name(*entry.symbol).lower(), true, best);
      if (distance < best && distance < name.size()) {
        best = distance;
        nearest = entry;
      }
    }
    return nearest;
  }

  void find_cycles(SymbolEntry function) {
    if (!depths_.try_emplace(function.symbol, path_.size()).second) return;
    std::set<const Symbol*> reported;
    for (const Reference& reference : function->references) {
      const SymbolEntry callee = resolve(function.target(reference));
      if (callee->kind == SymbolKind::variable) continue;
      path_.push_back({function, &reference});
      const auto depth = depths_.find(callee.symbol);
      if (depth == depths_.end()) {
        find_cycles(callee);
      } else if (depth->second != finished && reported.insert(callee.symbol).second) {
        report_cycle(std::span(path_).subspan(depth->second));
      }
      path_.pop_back();
    }
    depths_[function.symbol] = finished;
  }

  void report_cycle(std::span<const SymbolUse> calls) {
    std::string names;
    for (const SymbolUse& call : calls) names += concat(call.user->display_name, " -> ");
    const SymbolEntry first = calls.front().user;
    log_.error(first->position,
               about(first, "OpenCL does not allow recursion: ", names, first->display_name));
    for (const SymbolUse& call : calls) {
      log_.note(call.reference->position,
                about(call.user, quoted(call.user->display_name), " calls ",
                      quoted(call.user.target(*call.reference)->display_name), " here"));
    }
  }

  static constexpr size_t finished = SIZE_MAX;

  Log& log_;
  std::vector<SymbolEntry> entries_;
  std::unordered_map<std::string_view, SymbolEntry> definitions_;
  std::vector<SymbolUse> path_;  // The calls that lead to the current function.
  std::unordered_map<const Symbol*, size_t> depths_;  // Each function's place in `path_`.
};

}  // namespace

void check_link(std::span<const LinkUnit> units, ModuleKind kind, Log& log) {
  LinkCheck check(units, log);
  check.duplicates();
  check.mismatches();
  if (kind != ModuleKind::executable) return;
  check.undefined_symbols();
  check.recursion();
}

}  // namespace trefoil::compiler
