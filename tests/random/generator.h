#pragma once

#include <map>
#include <optional>
#include <random>

#include "random/kernel.h"
#include "random/location.h"
#include "random/operations.h"
#include "util/concat.h"

// A function's arguments are evaluated in an order that depends on the compiler, so each random
// choice has a statement, or an element of a braced list, to itself.

namespace trefoil::random {

// Writes a kernel that ends and has no race. Statements and expressions are numbered as they are
// made, and those in `omitted` are left out with no effect on the others. That is how a kernel is
// rid of the parts that the model finds undefined, and how a failing one is made small.
class Generator {
 public:
  static Kernel generate(uint64_t seed, Topics topics, const std::set<int>& omitted);

 private:
  static constexpr int deepest_nesting = 4;

  // Labels that gotos or a switch lead to, and how many of them have a place so far.
  struct Labels {
    int first, count;
    int placed = 0;
  };

  // A stretch of code whose gotos lead to its own labels. It ends since they use up fuel.
  struct Region {
    Labels labels;
    int exit_label;
    int fuel;             // The number of its counter.
    bool pays_at_labels;  // Or else at each goto.
    bool uniform;         // A group takes each goto together, so there may be barriers.
  };

  // What may be written at some place in the kernel.
  struct Place {
    int nesting = 0;
    std::vector<int> loops;  // The counters of the loops round it.
    bool converged = false;  // All of a group comes here together, so barriers are allowed.
    bool uniform = false;    // Expressions must be equal across a group.
    bool may_break = false, may_continue = false;
    bool breaks_together = false, continues_together = false;
    bool barriers_follow = false;
    bool isolated = false;     // The streams, the tile and the counters are out of reach.
    bool pure = false;         // Nothing is written through a stored pointer.
    bool owns_shared = false;  // One work-item runs alone, between barriers.
    bool constant_indices = false;
    LayoutPointer result;  // In a function, what it returns.
    Region* region = nullptr;
    Labels* cases = nullptr;      // Those of a switch that leads into a loop.
    std::optional<size_t> focus;  // The root that accesses should prefer.
  };

  // A part of the output in which each work-item owns `slots` elements.
  struct Stream {
    Type type;
    int slots;
    size_t offset;
    bool planar;
    Expression position;  // A permutation of the work-items.
  };

  // A named object. A work-item has its own, unless it is read-only or `shared`.
  struct Root {
    Location location;
    bool shared = false;
  };

  // What is wanted of a location.
  struct Want {
    bool writable;
    std::function<bool(const Layout&)> fits;
    std::optional<Space> space;  // One that converts to this.
  };

  struct Function {
    std::string name;
    bool pure;
    LayoutPointer result;
    std::vector<Location> parameters;
    Statement body;
  };

  // The names of the kernel or the function that is being written.
  struct Scope {
    std::vector<Root> roots;
    std::vector<Declaration> declarations;
    std::map<std::string, Expression> homes;  // A value for each pointer type.
  };

  Generator(uint64_t seed, Topics topics, const std::set<int>& omitted);

  int below(int limit) { return static_cast<int>(engine_() % limit); }
  bool one_in(int count) { return below(count) == 0; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <typename Choices>
  auto pick(const Choices& choices) {
    return choices[below(std::size(choices))];
  }
  bool has(Topic topic) const { return kernel_.topics[topic]; }

  template <typename Part, typename Make>
  Part numbered(const Part& if_omitted, Make make) {
    const int number = kernel_.part_ends.size();
    kernel_.part_ends.push_back(0);
    const Part part = make();
    kernel_.part_ends[number] = kernel_.part_ends.size();
    return omitted_.contains(number) ? if_omitted : watched(number, part, if_omitted);
  }

  // types.cpp
  Type integer_type() { return {8 << below(4), one_in(2)}; }
  Type float_type();
  Type any_type();
  int lane_count() { return pick({2, 2, 3, 3, 4, 4, 4, 8, 16}); }
  LayoutPointer any_vector();
  LayoutPointer any_layout(int depth);
  LayoutPointer object_layout();
  LayoutPointer define(const LayoutPointer& layout);
  LayoutPointer define_array(const LayoutPointer& element, int count);
  LayoutPointer define_record(const std::vector<LayoutPointer>& members, bool is_union);
  void choose_records();

  // expressions.cpp
  Expression expression(Type type, const Place& place, int depth = 2);
  Expression leaf(Type type, const Place& place);
  Expression arithmetic(Type type, const Place& place, int depth);
  Expression built_in(Type type, const Place& place, int depth);
  Expression choice(Type type, const Place& place, int depth);
  Expression condition(const Place& place, int depth = 1);
  Expression known_late(int value) const;
  Expression small_number(const Place& place);
  Expression affine(const Place& place);
  Expression index_below(int limit, const Place& place);

  // floats.cpp
  static Expression convert(Type to, Type from, const Expression& value);
  void define_float_helpers();
  Expression zero_or_one(Type type);
  Expression any_literal(Type type);
  Expression float_leaf(Type type, const Place& place);
  Expression float_expression(Type type, const Place& place, int depth);
  Expression float_to_integer(Type type, const Place& place, int depth);
  Operation float_operator(Type type);

  // vectors.cpp
  struct Swizzle {
    std::string text;
    std::vector<int> lanes;
  };
  Swizzle swizzle(int from, int count, bool distinct);
  Vector vector(Type type, int count, const Place& place, int depth);
  Vector vector_leaf(Type type, int count, const Place& place);
  Vector joined(Type type, int count, const Place& place, int depth);
  Vector lane_by_lane(Type type, int count, const Place& place, int depth);
  Vector reinterpreted(Type type, int count, const Place& place, int depth);
  Expression lane_of_vector(Type type, const Place& place, int depth);
  Statement vector_store(const Place& place);
  Statement swizzle_store(const Location& whole, const Place& place);

  // paths.cpp
  bool leads_to(const Layout& layout, Reach reach, const Want& want, const Place& place) const;
  std::optional<Location> find(const Want& want, const Place& place);
  Location step_towards(const Location& from, const Want& want, const Place& place);
  Location subscript(const Location& start, const std::string& base, const LayoutPointer& element,
                     int low, int high, const Place& place);
  std::optional<Location> view(const Location& from, const LayoutPointer& layout,
                               const Place& place);
  std::optional<Location> locate(const LayoutPointer& layout, bool writable, const Place& place,
                                 std::optional<Space> space = {});
  std::optional<Location> locate_scalar(bool writable, const Place& place);
  Location in_input(const LayoutPointer& layout, const Expression& block) const;
  std::vector<Location> leaves(const Location& whole);

  // pointers.cpp
  void declare_pointers();
  LayoutPointer define_pointer(bool to_pointers);
  std::optional<Expression> pointer(const LayoutPointer& layout, const Place& place, int depth = 1);
  std::optional<Expression> pointer_test(const Place& place);
  Statement pointer_store(const Place& place);
  Statement sweep(const Place& place);

  // aggregates.cpp
  Aggregate initializer(const LayoutPointer& layout, const Place* place);
  Aggregate aggregate(const LayoutPointer& layout, const Place& place, int depth = 1);
  Statement copy(const Place& place);

  // objects.cpp
  size_t reserve_output(size_t size);
  Location allocate(const std::string& text, const LayoutPointer& layout, Space space,
                    bool for_each_item = true);
  Statement initialize(const Location& whole, const Place& place);
  Statement fill(const Location& whole, const Place& place);
  void declare_private(const LayoutPointer& layout, const Place& place);
  void declare_global(const LayoutPointer& layout);
  void declare_local(const LayoutPointer& layout, bool shared);
  void declare_table(const LayoutPointer& layout, Space space);
  std::string declare_record_argument();
  void declare_objects();
  Statement observe_objects(const Place& place);

  // accesses.cpp
  Expression input_index(const Place& place, int depth);
  Expression input_load(const Place& place, int depth);
  Expression load(Type type, const Place& place, int depth);
  Expression stream_index(const Stream& stream, const Expression& slot) const;
  Statement stream_store(int number, const Expression& slot, const Expression& value);
  Statement update_stream(const Place& place);
  Statement store_to_stream(const Place& place);
  Statement store_in_pieces(Location whole, const Place& place);
  Statement store_to_object(const Place& place);
  Statement store(Place place);

  // sharing.cpp
  void declare_tile();
  Statement atomic(const Place& place, bool local);
  Statement exchange(Place place);
  Statement tree_reduction() const;
  Statement carry_across_barrier();

  // waits.cpp
  std::string spin_while(const std::string& condition);
  std::string spin_until(const std::string& word, const std::string& value);
  Statement locked_update(const Place& place);
  Statement wait_for_earlier_group();

  // statements.cpp
  Statement block(const Place& place, int most);
  Statement statement(const Place& place);
  Statement assignment(Place place);
  Statement branch(Place place);
  Statement loop(Place place);
  Statement jump(Place place);
  int new_counter();

  // labels.cpp
  Labels new_labels(int count);
  static bool in_region(const Place& place);
  Statement label(Region& region);
  Statement go_to(Place place);
  Statement goto_region(Place place);
  static Statement case_label(Labels& cases);
  Statement selection(Place place);

  // functions.cpp
  void define_function();
  std::optional<Aggregate> call(const Function& function, const Place& place);
  std::optional<Aggregate> pure_call(const Layout& result, const Place& place);
  Statement call_statement(const Place& place);
  Statement leave(const Place& place);

  // generator.cpp
  void choose_geometry();
  void choose_streams();
  void declare(const std::string& name, const std::string& line);
  void declare_ids();
  void declare_variables();
  std::string new_name(char letter) { return concat(letter, name_count_++); }
  void write_kernel();

  std::mt19937_64 engine_;
  const std::set<int>& omitted_;
  Kernel kernel_;

  std::vector<Declaration> definitions_;  // At program scope.
  std::vector<Root> tables_;
  Scope scope_;
  std::vector<LayoutPointer> records_;
  LayoutPointer long_record_;
  std::vector<LayoutPointer> parameter_layouts_;  // Those with pointers.
  std::vector<Function> functions_;
  std::array<Type, variable_count> variable_types_;
  Type tile_type_;
  std::vector<Stream> streams_;
  bool alias_is_const_;
  int waiting_lane_;
  size_t locks_offset_;

  int budget_ = 0;  // Statements left.
  int name_count_ = 0, label_count_ = 0;
};

inline constexpr char common_parameters[] =
    "global const uchar* in, int w, int small, uint almost_wrapped";

}  // namespace trefoil::random
