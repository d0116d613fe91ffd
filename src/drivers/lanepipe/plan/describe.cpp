#include "drivers/lanepipe/plan/describe.h"

#include "drivers/lanepipe/analysis/regions.h"
#include "drivers/lanepipe/instructions.h"
#include "util/concat.h"

namespace trefoil::lanepipe {
namespace {

std::string text_of(const Shape& shape) {
  if (shape.varies == 0) return "uniform";
  std::string text = !shape.has(by_lane) ? (shape.has(by_row) ? "by row" : "by gang")
                     : shape.regular     ? concat("stride ", shape.stride)
                                         : "by lane";
  if (shape.has(by_lane) && shape.has(by_row)) text += " and by row";
  if (shape.guarded) text += ", guarded";
  return shape.blended ? text + ", blended" : text;
}

std::string text_of(const Layout& layout) {
  return concat(layout.registers(), " of ", layout.items, " items x ", layout.components);
}

class Writer {
 public:
  Writer(const Arrangement& arrangement, const Gang& gang)
      : shapes_(arrangement.function(), arrangement.variant, gang),
        layouts_(shapes_, arrangement.packs),
        regions_(arrangement.function(), shapes_, layouts_) {
    write(&arrangement.function()->body, "");
  }

  std::string text;

 private:
  std::string name_of(nir_scalar value) const {
    if (nir_scalar_is_const(value)) return concat(nir_scalar_as_int(value));
    return value.def->num_components == 1 ? concat('%', value.def->index)
                                          : concat('%', value.def->index, '.', value.comp);
  }

  void write(nir_instr* instruction, const std::string& indent) {
    const Pack* pack = layouts_.pack_of(instruction);
    nir_def* defined = nir_instr_def(instruction);
    const bool moves = instruction->type == nir_instr_type_alu &&
                       nir_op_is_vec_or_mov(nir_instr_as_alu(instruction)->op);
    if (moves || instruction->type == nir_instr_type_load_const ||
        (pack && pack->leader != instruction)) {
      return;
    }
    // NIR pads its columns, and ends an intrinsic with its indices.
    const std::string own = lanepipe::text_of(instruction);
    const size_t start = defined ? own.find('%') : 0;
    text += indent + own.substr(start, own.rfind(") (") - start + (own.find(") (") != own.npos));
    if (defined) text += "  : " + text_of(shapes_[{defined, 0}]);
    if (const auto access = access_of(instruction)) {
      text += "  @ " + text_of(shapes_[access->address]);
    }
    const auto layout = pack      ? layouts_.of(*pack)
                        : defined ? layouts_.of(nir_scalar{defined, 0})
                                  : std::nullopt;
    if (layout) text += "  [" + text_of(*layout) + "]";
    if (defined && regions_.carried({defined, 0})) text += "  kept";
    text += "\n";
  }

  void write(exec_list* list, const std::string& indent) {
    foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_block) {
        nir_foreach_instr(instruction, nir_cf_node_as_block(node)) write(instruction, indent);
        continue;
      }
      const char* scope = regions_.belongs_to_group(node) ? ", for the group\n" : "\n";
      if (node->type == nir_cf_node_loop) {
        const Exits exits = shapes_.exits(nir_cf_node_as_loop(node));
        const bool masked = ((exits.breaks | exits.continues) & within_gang) != 0;
        text += concat(indent, masked ? "loop under a mask" : "loop", scope);
        write(&nir_cf_node_as_loop(node)->body, indent + "  ");
        continue;
      }
      nir_if* branch = nir_cf_node_as_if(node);
      const nir_scalar condition = source(branch->condition);
      text += concat(indent, "if ", name_of(condition), "  : ", text_of(shapes_[condition]), scope);
      write(&branch->then_list, indent + "  ");
      if (nir_cf_list_is_empty_block(&branch->else_list)) continue;
      text += indent + "else\n";
      write(&branch->else_list, indent + "  ");
    }
  }

  Shapes shapes_;
  Layouts layouts_;
  Regions regions_;
};

}  // namespace

std::string describe(const Arrangement& arrangement, const Gang& gang) {
  return Writer(arrangement, gang).text;
}

}  // namespace trefoil::lanepipe
