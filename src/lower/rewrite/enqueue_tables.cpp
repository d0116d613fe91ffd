#include "lower/rewrite/enqueue_tables.h"

#include "lower/arguments.h"

namespace trefoil::lower {

EnqueueTables::EnqueueTables(nir_builder* b)
    : b(b), header_(b, load_argument(b, offsetof(HiddenArguments, enqueue_state), 64)) {}

nir_def* EnqueueTables::fact(uint32_t block, size_t member) const {
  return nir_u2u64(
      b, header_.load_fixed(sizeof(EnqueueState) + block * sizeof(BlockFacts) + member, 32));
}

nir_def* EnqueueTables::is_below(nir_def* handle, size_t count_member) const {
  return nir_ult(b, nir_iadd_imm(b, handle, -1),
                 nir_u2u64(b, header_.load_fixed(count_member, 32)));
}

Fields EnqueueTables::entry(size_t member, nir_def* handle, size_t size) const {
  return table(member).plus(nir_imul_imm(b, nir_iadd_imm(b, handle, -1), size));
}

nir_def* EnqueueTables::is_queue(nir_def* handle) const {
  return is_below(handle, offsetof(EnqueueState, queue_count));
}

Fields EnqueueTables::queue(nir_def* handle) const {
  return entry(offsetof(EnqueueState, queues), handle, sizeof(QueueRoom));
}

nir_def* EnqueueTables::is_event(nir_def* handle) const {
  const Variable held(b, nir_imm_false(b));
  build_if(b, is_below(handle, offsetof(EnqueueState, event_count)), [&] {
    held.set(nir_igt_imm(b, event(handle).load_atomically(offsetof(EventSlot, references), 32), 0));
  });
  return held.get();
}

Fields EnqueueTables::event(nir_def* handle) const {
  return entry(offsetof(EnqueueState, events), handle, sizeof(EventSlot));
}

nir_def* EnqueueTables::make_event(EventStatus status, int references) const {
  const auto fixed = [&](size_t member) { return nir_u2u64(b, header_.load_fixed(member, 32)); };
  nir_def* turn = header_.add(offsetof(EnqueueState, events_taken), nir_imm_int64(b, 1));
  nir_def* stacked = fixed(offsetof(EnqueueState, free_event_count));
  nir_def* left = nir_isub(b, stacked, turn);
  const Variable index(b, nir_isub(b, fixed(offsetof(EnqueueState, first_unused_event)), left));
  build_if(b, nir_ult(b, turn, stacked), [&] {
    const Fields top = entry(offsetof(EnqueueState, free_events), left, sizeof(uint32_t));
    index.set(nir_u2u64(b, top.load(0, 32)));
  });
  nir_def* handle = nir_iadd_imm(b, index.get(), 1);
  nir_def* exists = is_below(handle, offsetof(EnqueueState, event_count));
  build_if(b, exists, [&] {
    const Fields slot = event(handle);
    slot.store_atomically(offsetof(EventSlot, references), nir_imm_int(b, references));
    slot.store_atomically(offsetof(EventSlot, status), nir_imm_int(b, static_cast<int>(status)));
    for (size_t at = offsetof(EventSlot, profile_destination); at < sizeof(EventSlot); at += 8) {
      slot.store(at, nir_imm_int64(b, 0));
    }
  });
  return nir_bcsel(b, exists, handle, nir_imm_int64(b, 0));
}

void EnqueueTables::add_references(nir_def* event, int count) const {
  this->event(event).add(offsetof(EventSlot, references), nir_imm_int(b, count));
}

void EnqueueTables::note(nir_def* error) const {
  header_.store_atomically(offsetof(EnqueueState, last_error), error);
}

}  // namespace trefoil::lower
