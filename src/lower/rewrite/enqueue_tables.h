#pragma once

#include "lower/enqueue_state.h"
#include "lower/rewrite/handles.h"

namespace trefoil::lower {

// A kernel's view of lower/enqueue_state.h. Handles have 64 bits here.
class EnqueueTables {
 public:
  explicit EnqueueTables(nir_builder* b);

  const Fields& header() const { return header_; }
  // The table whose start is in that member of the header.
  Fields table(size_t member) const { return header_.plus(header_.load_fixed(member, 64)); }
  // That member of a block's BlockFacts.
  nir_def* fact(uint32_t block, size_t member) const;

  nir_def* is_queue(nir_def* handle) const;
  Fields queue(nir_def* handle) const;

  // Whether something holds an event with that handle.
  nir_def* is_event(nir_def* handle) const;
  Fields event(nir_def* handle) const;
  // Zero if none is left.
  nir_def* make_event(EventStatus status, int references) const;
  void add_references(nir_def* event, int count) const;

  // For the application's callback. `error` has 32 bits.
  void note(nir_def* error) const;

 private:
  nir_def* is_below(nir_def* handle, size_t count_member) const;
  Fields entry(size_t member, nir_def* handle, size_t size) const;

  nir_builder* b;
  Fields header_;
};

}  // namespace trefoil::lower
