#include "drivers/lanepipe/emit/wraps.h"

namespace trefoil::lanepipe {

TwoRuns::TwoRuns(Emitter& emitter, const GangAddress& address, const Records& records,
                 unsigned parts)
    : b(emitter.b), records_(records) {
  const ValueList offsets = address.numbers();
  ValueList placed;
  for (unsigned part = 0; part < parts; ++part) {
    Value* starts =
        b.CreateSub(b.as_integer(offsets[part]), b.ramp(b.getInt32Ty(), 0, records.word_bytes()));
    ValueList members;
    const auto run_of = [&](uint64_t lane) {
      Value* start = b.CreateExtractElement(starts, lane);
      members.push_back(b.boolean(b.CreateICmpEQ(starts, b.splat(start))));
      if (emitter.mask.empty()) return Run{address.pointer_from(start), members.back()};
      // An inactive lane may point anywhere.
      Value* active = b.CreateAnd(members.back(), emitter.mask[part]);
      return Run{b.CreateSelect(b.any(active), address.pointer_from(start), address.harmless()),
                 active};
    };
    runs_.push_back({run_of(0), run_of(b.gang.lanes - 1)});
    placed.push_back(b.CreateOr(members));
  }
  holds_ = b.all(placed);
}

ValueList TwoRuns::load() const {
  Type* type = b.vector_type(records_.word());
  ValueList words;
  for (const auto& [first, last] : runs_) {
    Value* early = records_.load(type, first.start);
    words.push_back(
        b.CreateSelect(b.predicate(first.members), early, records_.load(type, last.start)));
  }
  return words;
}

void TwoRuns::store(const ValueList& words) const {
  for (size_t part = 0; part < runs_.size(); ++part) {
    for (const auto& [start, members] : runs_[part]) {
      records_.store_in_local(words[part], start, b.predicate(members));
    }
  }
}

}  // namespace trefoil::lanepipe
