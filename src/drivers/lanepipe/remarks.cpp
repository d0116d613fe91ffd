#include "drivers/lanepipe/remarks.h"

#include <map>
#include <set>

#include "drivers/lanepipe/emit/emit.h"
#include "drivers/lanepipe/instructions.h"
#include "drivers/lanepipe/llvm_version.h"
#include "drivers/lanepipe/target.h"
#include "llvm/IR/Module.h"
#include "nir/access.h"
#include "nir/positions.h"
#include "nir/waiting_loops.h"
#include "util/concat.h"

namespace trefoil::lanepipe {
namespace {

constexpr const char* neighbours_help =
    "it would be one vector access if each work-item used the element after its neighbour's";

struct Cause {
  std::string reason;
  std::string there;  // What to say at the instruction that caused it.
  std::string help = neighbours_help;
};

Cause arithmetic_cause(const nir_alu_instr& alu) {
  const nir_op operation = alu.op;
  if (operation == nir_op_imul || operation == nir_op_amul || operation == nir_op_ishl) {
    return {"its index is multiplied by a value that is not constant", "the product is here",
            "let neighbouring work-items differ in the term that is not multiplied, for instance "
            "by swapping rows and columns"};
  }
  if (is_division(operation)) return {"its index comes from a division", "the division is here"};
  if (gives_float(operation) ||
      nir_alu_type_get_base_type(nir_op_infos[operation].input_types[0]) == nir_type_float) {
    return {"its index is computed in floating point", "floating point is used here"};
  }
  if (operation == nir_op_bcsel) {
    return {"its index is chosen by a condition that differs between work-items",
            "the choice is here"};
  }
  return {"its index does not change evenly from one work-item to the next",
          "the steps become uneven here"};
}

class Remarks {
 public:
  explicit Remarks(const nir_shader& shader) : map_(&shader) {}

  std::string text() && { return std::move(text_); }

  void on_kernel(const nir_shader& shader, const std::string& how) {
    SourcePosition place;
    any_instruction(&nir_shader_get_entrypoint(&shader)->cf_node, [&](nir_instr* each) {
      const SourcePosition& own = map_[position_of(each)];
      if (own.line == 0 || own.caller != 0) return false;
      place = {map_.functions[own.function].file, map_.functions[own.function].line};
      return true;
    });
    text_ += line(place, "remark", concat("kernel '", shader.info.name, "' runs ", how));
  }

  void on_wait(nir_loop* loop) {
    PositionId position = 0;
    any_instruction(&loop->cf_node, [&](nir_instr* each) {
      if (access_of(each)) position = position_of(each);
      return position != 0;
    });
    add(position, "this loop may wait for other work-items, so groups run in order",
        line(map_[position], "note",
             "a loop whose end depends on no atomic or volatile load needs no such care"));
  }

  void on_access(const SlowAccess& slow) {
    const AccessInfo access = *access_of(slow.instruction);
    const PositionId position = position_of(slow.instruction);
    const Cause cause = cause_of(access, slow.address);
    std::string notes;
    if (const nir_instr* culprit = slow.address.culprit; culprit && !cause.there.empty()) {
      const SourcePosition& there = map_[position_of(culprit)];
      if (there.line != 0) notes = line(there, "note", cause.there);
    }
    add(position,
        concat(subject_of(slow.instruction), " is ",
               access.kind == AccessInfo::Kind::load ? "read" : "written",
               " one work-item at a time, because ", cause.reason),
        notes + line(map_[position], "note", cause.help));
  }

 private:
  static std::string line(const SourcePosition& place, const char* kind, const std::string& words) {
    return concat(place.line == 0 ? "trefoil" : place.text(), ": ", kind, ": ", words, '\n');
  }

  // Unrolling and splitting make many instructions of one in the source.
  void add(PositionId position, const std::string& words, const std::string& notes) {
    std::string remark = line(map_[position], "remark", words);
    if (!said_.insert(remark).second) return;
    for (PositionId call = map_[position].caller; call != 0; call = map_[call].caller) {
      remark += line(map_[call], "note", "called from here");
    }
    text_ += remark + notes;
  }

  Cause cause_of(const AccessInfo& access, const Shape& address) const {
    Cause cause{"its address is a parameter of a function that is not inlined"};
    const nir_instr* culprit = address.culprit;
    if (address.regular) {
      cause = {concat("neighbouring work-items are ", std::abs(address.stride), " bytes apart"), "",
               concat(neighbours_help, ", as with an array for each member or column")};
    } else if (culprit && access_of(culprit)) {
      cause = {"its index comes from memory", concat(subject_of(culprit), " is read here"),
               "only a table of up to 128 bytes, or an index that is computed from the work-item's "
               "id, is sure to avoid that"};
    } else if (culprit && culprit->type == nir_instr_type_phi) {
      cause = {"its index depends on the way that each work-item took through a branch or a loop"};
    } else if (culprit && culprit->type == nir_instr_type_alu) {
      cause = arithmetic_cause(*nir_instr_as_alu(culprit));
    } else if (culprit && culprit->type == nir_instr_type_intrinsic &&
               nir_instr_as_intrinsic(culprit)->intrinsic != nir_intrinsic_load_param) {
      cause = {"its index comes from another work-item", "the exchange is here"};
    }
    if (access.space == Space::scratch) {
      cause.help = "it would be one vector access if all work-items used the same index";
      if (address.regular) cause.reason = "its index differs between work-items";
    }
    return cause;
  }

  std::string subject_of(const nir_instr* instruction) const {
    const AccessInfo access = *access_of(instruction);
    const bool is_inner = access.space == Space::scratch || access.space == Space::shared;
    if (const std::string& name = map_[position_of(instruction)].object;
        is_inner && !name.empty()) {
      return concat('\'', name, '\'');
    }
    if (access.space == Space::scratch) return "private memory";
    if (access.space == Space::arguments) return "an argument";
    return base_of(access.address)
        .value_or(is_inner          ? "local memory"
                  : access.constant ? "constant memory"
                                    : "global memory");
  }

  // The argument that an address is an offset from.
  std::optional<std::string> base_of(nir_scalar address) const {
    std::set<nir_def*> seen;
    for (std::vector pending{address}; !pending.empty();) {
      const nir_scalar value = pending.back();
      pending.pop_back();
      if (!seen.insert(value.def).second) continue;
      nir_instr* maker = value.def->parent_instr;
      const nir_op operation = operation_of(value);
      if (const auto load = access_of(maker); load && nir_scalar_is_const(load->address)) {
        if (load->space == Space::images && value.def->bit_size == 64) return "an image";
        const auto name = map_.arguments.find(nir_scalar_as_uint(load->address) +
                                              value.comp * load->bit_size / 8);
        if (load->space == Space::arguments && name != map_.arguments.end()) {
          return concat('\'', name->second, '\'');
        }
      } else if (maker->type == nir_instr_type_phi) {
        nir_foreach_phi_src(way, nir_instr_as_phi(maker)) pending.push_back(source(way->src));
      } else if (operation == nir_op_iadd || operation == nir_op_u2u32) {
        for_each_operand(maker, [&](nir_scalar each) { pending.push_back(each); });
      }
    }
    return std::nullopt;
  }

  SourceMap map_;
  std::set<std::string> said_;
  std::string text_;
};

// Only the rare paths of built-in functions stay calls, and an author can do nothing about them.
bool is_in_library(const nir_instr* instruction) {
  const char* name = nir_cf_node_get_function(&instruction->block->cf_node)->function->name;
  return name && std::string_view(name).starts_with("trefoil.");
}

// Only the emitter knows which accesses it has a quick way for.
std::vector<SlowAccess> slow_accesses_of(const Arrangement& arranged, const Gang& gang) {
  llvm::LLVMContext context;
  use_opaque_pointers(context);
  llvm::Module module("remarks", context);
  return emit_kernel(module, arranged.shader.get(), arranged.variant, arranged.packs, gang,
                     Style::careful)
      .slow_accesses;
}

}  // namespace

std::string remarks_on(const nir_shader& shader, const Variant& variant, const Plan& plan,
                       const std::string& how) {
  Remarks remarks(shader);
  if (is_stepped(&shader)) {
    remarks.on_kernel(shader, how + ", unoptimised, because of -g -cl-opt-disable");
    return std::move(remarks).text();
  }
  remarks.on_kernel(shader, how);
  // What would be slow in vectors is why there are none.
  const bool shuns_vectors = plan.approach.alone && !variant.scalar;
  const Arrangement arranged =
      arrange(shader, variant, shuns_vectors ? Approach{} : plan.approach).value();
  const Gang gang = shuns_vectors ? Gang{.lanes = host_target().lanes()} : plan.gang;
  if (variant.waits) {
    for (nir_loop* loop : waiting_loops_of(nir_shader_get_entrypoint(&shader))) {
      remarks.on_wait(loop);
    }
  }
  for (const SlowAccess& slow : slow_accesses_of(arranged, gang)) {
    if (!is_in_library(slow.instruction)) remarks.on_access(slow);
  }
  return std::move(remarks).text();
}

void name_objects(nir_shader* shader) {
  if (!has_source_map(shader)) return;
  SourceMap map(shader);
  std::map<std::pair<PositionId, const nir_variable*>, PositionId> named;
  nir_foreach_function_impl(function, shader) {
    for (const MemoryAccess& access : accesses_of(function)) {
      nir_instr* instruction = &access.instruction()->instr;
      const nir_variable* object = access.place().object;
      if (!object || !object->name || position_of(instruction) == 0) continue;
      PositionId& id = named[{position_of(instruction), object}];
      if (id == 0) {
        SourcePosition position = map[position_of(instruction)];
        position.object = object->name;
        id = map.add(std::move(position));
      }
      if (id != 0) set_position(instruction, id);
    }
  }
  map.store(shader);
}

}  // namespace trefoil::lanepipe
