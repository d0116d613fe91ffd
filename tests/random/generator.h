#pragma once

#include <optional>
#include <random>
#include <set>

#include "random/machine.h"
#include "util/concat.h"

namespace trefoil::random {

// Writes a kernel with no undefined behaviour and no race. Statements and expressions are numbered
// as they are made, and those in `omitted` are left out with no effect on the others: this is how a
// failing kernel is made small.
class Generator {
 public:
  explicit Generator(uint64_t seed, std::set<int> omitted = {});

  Kernel kernel();

  // For each part of that kernel, the number of the first part that is not within it.
  const std::vector<int>& part_ends() const { return part_ends_; }

 private:
  // What may be written at some place in the kernel.
  struct Place {
    int nesting = 0;
    int loops = 0;
    bool converged = false;  // All of a group comes here together, so barriers are allowed.
    bool uniform = false;    // Expressions must be equal across a group.
    bool in_loop = false;
    bool loop_has_barriers = false;
    bool barriers_follow = false;
    bool in_function = false;
    bool isolated = false;  // Only the input and private memory may be used.
  };

  // A part of the output in which each work-item owns `slots` elements.
  struct Stream {
    Type type;
    int slots;
    size_t offset;
    bool planar;
    Expression position;  // A permutation of the work-items.
  };

  int below(int limit) { return static_cast<int>(engine_() % limit); }
  bool one_in(int count) { return below(count) == 0; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  Type any_type() { return {8 << below(4), one_in(2)}; }

  template <typename Part, typename Make>
  Part numbered(Part if_omitted, Make make) {
    const size_t number = part_ends_.size();
    part_ends_.push_back(0);
    Part part = make();
    part_ends_[number] = part_ends_.size();
    return omitted_.contains(number) ? if_omitted : part;
  }

  // expressions.cpp
  static Expression literal(Type type, Value value);
  static Expression cast(Type type, const Expression& from);
  Expression expression(Type type, Place place, int depth = 2);
  Expression leaf(Type type, Place place);
  Expression arithmetic(Type type, Place place, int depth);
  Expression built_in(Type type, Place place, int depth);
  Expression condition(Place place, int depth = 1);
  Expression small_number(Place place);
  Expression affine(Place place);
  Expression index_below(int limit, Place place);

  // accesses.cpp
  Expression input_index(Place place, int depth);
  Expression input_load(Place place, int depth);
  Expression load(Place place, int depth);
  Expression stream_index(const Stream& stream, const Expression& slot) const;
  Statement store(Place place);
  Statement stream_store(int number, const Expression& slot, const Expression& value) const;
  Statement atomic(Place place, bool local);
  Statement exchange(Place place);
  Statement tree_reduction() const;

  // statements.cpp
  Statement block(Place place, int most);
  Statement statement(Place place);
  Statement assignment(Place place);
  Statement branch(Place place);
  Statement selection(Place place);
  Statement loop(Place place);
  Statement jump(Place place);

  // generator.cpp
  void choose_geometry();
  void choose_streams();
  Statement prologue() const;
  Statement declare_variables(Place place);
  Statement declare_memory() const;
  Expression call() const;
  std::string define_function();

  std::mt19937_64 engine_;
  std::set<int> omitted_;
  std::vector<int> part_ends_;

  Geometry geometry_;
  Scalars scalars_;
  std::array<Type, variable_count> variable_types_;
  Type array_type_;
  int array_size_;
  std::optional<Type> tile_type_;  // Only a kernel with barriers has local memory.
  std::vector<Stream> streams_;
  size_t output_size_ = 0;
  std::optional<Statement> function_body_;
};

}  // namespace trefoil::random
