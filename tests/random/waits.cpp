// Work-groups that wait for each other. One work-item of each does so, always the same, and only
// for a group that has started or that comes earlier in the launch.

#include "random/generator.h"

namespace trefoil::random {
namespace {

// The words of `locks`.
constexpr int next_ticket = 0, now_serving = 1, lock_bits = 2, lock_word = 3, first_guarded = 4;

constexpr char acquire[] = "memory_order_acquire, memory_scope_device)";
constexpr char release[] = "memory_order_release, memory_scope_device)";
constexpr char relaxed[] = "memory_order_relaxed, memory_scope_device)";

void add_to_word(Item& item, size_t offset, Value value) {
  Bytes& output = item.group->machine.output;
  output.store(uint_type, offset, output.load(uint_type, offset) + value);
}

}  // namespace

std::string Generator::spin_while(const std::string& condition) {
  switch (below(3)) {
    case 0: return concat("while (", condition, ");\n");
    case 1: return concat("for (;;) if (!(", condition, ")) break;\n");
    default: return concat("bool waiting;\ndo waiting = ", condition, "; while (waiting);\n");
  }
}

std::string Generator::spin_until(const std::string& word, const std::string& value) {
  const char* const fence = "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, ";
  const int kind = below(4);
  const std::string read =
      kind == 0   ? concat("atomic_add((global uint*)(", word, "), 0)")
      : kind == 1 ? concat("atomic_fetch_or_explicit(", word, ", 0, ", acquire)
                  : concat("atomic_load_explicit(", word, ", ", kind == 2 ? relaxed : acquire);
  const std::string loop = spin_while(concat(read, " != ", value));
  return kind % 2 == 0 ? concat(loop, fence, acquire, ";\n") : loop;
}

Statement Generator::locked_update(const Place& place) {
  const auto word = [](int number) { return concat("locks + ", number); };
  const int kind = below(4);
  std::string take, give;
  if (kind < 2) {
    take = concat("uint ticket = atomic_fetch_add_explicit(", word(next_ticket), ", 1, ", relaxed,
                  ";\n", spin_until(word(now_serving), "ticket"));
    give = kind == 0 ? concat("atomic_fetch_add_explicit(", word(now_serving), ", 1, ")
                     : concat("atomic_store_explicit(", word(now_serving), ", ticket + 1, ");
  } else if (kind == 2) {
    const uint32_t bit = 1u << waiting_lane_ % 32;
    take = spin_while(concat("atomic_fetch_or_explicit(", word(lock_bits), ", ", bit, "u, ",
                             acquire, " & ", bit, "u"));
    give = concat("atomic_fetch_and_explicit(", word(lock_bits), ", ", ~bit, "u, ");
  } else {
    take =
        one_in(2)
            ? spin_while(concat("atomic_exchange_explicit(", word(lock_word), ", 1, ", acquire))
            : concat("uint unheld;\n",
                     spin_while(concat("(unheld = 0, !atomic_compare_exchange_strong_explicit(",
                                       word(lock_word), ", &unheld, id + 1, memory_order_acquire, ",
                                       relaxed, ")")));
    give = concat("atomic_store_explicit(", word(lock_word), ", 0, ");
  }
  const Expression value = expression(uint_type, place, 0);
  const int guarded = first_guarded + std::max(kind, 1);  // Each lock has its own.
  const Statement update =
      for_each_item(concat(take, "*(global uint*)(", word(guarded), ") += ", value.text, ";\n",
                           give, release, ";"),
                    [kind, guarded, locks = locks_offset_, value = value.value](Item& item) {
                      add_to_word(item, locks + 4 * guarded, value(item));
                      if (kind >= 2) return;
                      add_to_word(item, locks + 4 * next_ticket, 1);
                      add_to_word(item, locks + 4 * now_serving, 1);
                    });
  return only_if(is_lane(waiting_lane_), update);
}

// Each group takes a value from an earlier one, and leaves one for later ones. It comes before
// anything that could return. Groups are in the order of their ids, or of tickets that they draw.
Statement Generator::wait_for_earlier_group() {
  const size_t offset = reserve_output((2 * kernel_.geometry.group_count() + 1) * sizeof(uint32_t));
  const bool by_ticket = one_in(3), halves = one_in(3);

  const std::string turn = by_ticket ? concat("atomic_fetch_add_explicit(flags - 1, 1, ", relaxed)
                                     : "get_group_id(0) + get_num_groups(0) * (get_group_id(1) + "
                                       "get_num_groups(1) * get_group_id(2))";
  const Expression own =
      by_ticket ? Expression{"turn", [](const Item& item) -> Value { return item.group->index; }}
                : expression(uint_type, {}, 0);
  const std::string wait =
      concat("uint earlier = ", halves ? "turn / 2" : "turn - 1", ";\n",
             spin_until("flags + 2 * earlier", "1"), "sum += 3 * values[2 * earlier];");
  const Statement link = for_each_item(
      concat("global atomic_uint* flags = (global atomic_uint*)(out + ", offset + 4, ");\n",
             "global uint* values = (global uint*)flags + 1;\nuint turn = ", turn, ";\nuint sum = ",
             own.text, ";\nif (turn > 0) ", braced(wait), "\nvalues[2 * turn] = sum;\n",
             "atomic_store_explicit(flags + 2 * turn, 1, ", release, ";"),
      [=, own = own.value](Item& item) {
        const int index = item.group->index, earlier = halves ? index / 2 : index - 1;
        const size_t flags = offset + 4, values = offset + 8;
        const Bytes& output = item.group->machine.output;
        const Value taken = index > 0 ? output.load(uint_type, values + 8 * earlier) : 0;
        add_to_word(item, values + 8 * index, own(item) + 3 * taken);
        add_to_word(item, flags + 8 * index, 1);
        add_to_word(item, offset, by_ticket);
      });
  return only_if(is_lane(waiting_lane_), link);
}

}  // namespace trefoil::random
