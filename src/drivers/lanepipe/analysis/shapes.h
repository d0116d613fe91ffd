#pragma once

#include <map>
#include <set>
#include <vector>

#include "drivers/lanepipe/analysis/shape.h"

namespace trefoil::lanepipe {

// What the conditions round a loop's jumps vary by.
struct Exits {
  Varies breaks = 0;
  Varies continues = 0;
};

// Numbers the scalars of a function.
class ScalarIndex {
 public:
  explicit ScalarIndex(nir_function_impl* function);

  size_t operator()(nir_scalar value) const { return first_[value.def->index] + value.comp; }
  size_t size() const { return size_; }

 private:
  std::vector<uint32_t> first_;
  size_t size_ = 0;
};

// The shape of every value of one function, for one gang.
class Shapes {
 public:
  Shapes(nir_function_impl* function, const Variant& variant, const Gang& gang,
         std::vector<Shape> parameters = {});

  const Shape& operator[](nir_scalar value) const { return shapes_[index_(value)]; }
  const ScalarIndex& index() const { return index_; }
  const Variant& variant() const { return variant_; }
  const Gang& gang() const { return gang_; }
  Exits exits(const nir_loop* loop) const;

 private:
  void visit(exec_list* list, Varies conditions);
  void visit(nir_instr* instruction, Varies conditions);
  Shape shape_of(nir_phi_instr* phi) const;
  Shape shape_of(const nir_intrinsic_instr* intrinsic, unsigned component) const;
  Shape position(unsigned coordinate) const;

  const Variant& variant_;
  Gang gang_;
  Varies everything_;  // What a value that is each work-item's own varies by.
  std::vector<Shape> parameters_;
  std::set<const nir_instr*> unsettled_;
  ScalarIndex index_;
  std::vector<Shape> shapes_;
  std::map<const nir_loop*, Exits> exits_;
  bool changed_ = false;
};

// Whether lanes leave the loop by their data, and not just by their place in the gang.
bool ends_by_data(nir_loop* loop, const Shapes& shapes);

}  // namespace trefoil::lanepipe
