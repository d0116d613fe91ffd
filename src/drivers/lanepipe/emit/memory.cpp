// Loads and stores of global, shared and argument memory, each in the cheapest form that its
// address's shape and the mask allow.

#include <bit>

#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/analysis/windows.h"
#include "drivers/lanepipe/analysis/wraps.h"
#include "drivers/lanepipe/emit/address.h"
#include "drivers/lanepipe/emit/butterflies.h"
#include "drivers/lanepipe/emit/permute.h"
#include "drivers/lanepipe/emit/program.h"
#include "drivers/lanepipe/emit/records.h"
#include "drivers/lanepipe/emit/tables.h"
#include "drivers/lanepipe/emit/wraps.h"
#include "drivers/lanepipe/target.h"

namespace trefoil::lanepipe {
namespace {

constexpr int64_t page_bytes = 4096;  // The smallest. What lies within one lies within any larger.
constexpr uint64_t cache_line = 64;

// Lists of vectors here hold each part's first vector, then each part's second.
class Transfer {
 public:
  // For the components from `first` on that `access` has.
  Transfer(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access,
           unsigned first)
      : emitter_(emitter),
        b(emitter.b),
        intrinsic_(intrinsic),
        access_(access),
        first_(first),
        address_(emitter, access),
        stride_(address_.shape().stride),
        pack_(emitter.layouts.pack_of(&intrinsic->instr)),
        layout_(pack_ ? emitter.layouts.of(*pack_) : Layout{.items = 0}),
        records_(b, access, word_type(), access.bytes() * 8 / word_type()->getScalarSizeInBits(),
                 layout_.items),
        parts_(b.gang.parts()) {}

  void load();
  void store();

 private:
  bool masked() const { return !emitter_.mask.empty(); }
  Value* active(unsigned part) const { return b.predicate(emitter_.mask[part]); }
  bool contiguous() const { return records_.words() == 1 && stride_ == records_.word_bytes(); }
  // A masked access cannot be volatile, and LLVM would take it out of a loop.
  bool maskable() const {
    if (access_.coherent) return false;
    return host_target().mask_registers ||
           (host_target().masked_access && records_.word_bytes() >= 4);
  }
  // The bytes from a row's lowest to its highest.
  uint64_t span() const {
    return uint64_t(std::abs(stride_)) * (b.gang.width() - 1) + access_.bytes();
  }
  // Careful flat code is made only once guesses have failed often. A work-group has no second
  // chance, so it pays in advance where that counts.
  bool failure_is_rare() const {
    const bool repeats =
        emitter_.variant.walk != Walk::flat && loop_of(&intrinsic_->instr.block->cf_node);
    return !address_.shape().guarded || !(emitter_.program.expects_failures || repeats);
  }
  Builder::Odds odds() const {
    return failure_is_rare() ? Builder::Odds::mostly : Builder::Odds::even;
  }
  bool within_margin() const {
    return access_.space == Space::shared && std::abs(stride_) < shared_margin &&
           span() <= shared_margin / 2;
  }
  Value* start(Value* row_start, unsigned part) const {
    return b.offset(row_start, int64_t(uint64_t(stride_) * (part % b.gang.columns) * b.gang.lanes));
  }

  Value* is_within_page(Value* start, uint64_t bytes) const {
    Value* place = b.CreateAnd(b.CreatePtrToInt(start, b.getInt64Ty()), page_bytes - 1);
    return b.CreateICmpULE(place, b.getInt64(page_bytes - bytes));
  }

  nir_scalar component(unsigned index) const {
    if (access_.kind == AccessInfo::Kind::load) return {&intrinsic_->def, first_ + index};
    return source(intrinsic_->src[0], first_ + index);
  }

  // Small components travel packed in words, where they need no shuffles.
  Type* word_type() const {
    const unsigned packed = access_.bytes() % 4 == 0 ? 32 : access_.bytes() == 2 ? 16 : 0;
    return packed > access_.bit_size && !pack_ ? b.getIntNTy(packed)
                                               : emitter_.type_of(component(0));
  }

  ValueList each_part(llvm::function_ref<ValueList(unsigned)> words_of);
  ValueList words_of(const ValueList& words, unsigned part) const;
  void load_scalars();
  ValueList load_lanes();
  ValueList load_regular();
  ValueList load_butterflies(nir_scalar distance);
  ValueList load_windows();
  ValueList gather(bool rare);
  Value* stays_in_page();
  bool store_scalars();
  ValueList pack();
  bool bypasses_cache() const;
  ValueList store_regular(const ValueList& words);
  ValueList store_cached(const ValueList& words);
  ValueList scatter(const ValueList& words, bool rare);

  Emitter& emitter_;
  Builder& b;
  nir_intrinsic_instr* intrinsic_;
  const AccessInfo& access_;
  unsigned first_;
  GangAddress address_;
  int64_t stride_;
  const Pack* pack_;
  Layout layout_;
  Records records_;
  unsigned parts_;
};

ValueList Transfer::each_part(llvm::function_ref<ValueList(unsigned)> words_of) {
  ValueList words(size_t{records_.vectors()} * parts_);
  for (unsigned part = 0; part < parts_; ++part) {
    const ValueList own = words_of(part);
    for (size_t word = 0; word < own.size(); ++word) words[word * parts_ + part] = own[word];
  }
  return words;
}

ValueList Transfer::words_of(const ValueList& words, unsigned part) const {
  ValueList own;
  for (size_t index = part; index < words.size(); index += parts_) own.push_back(words[index]);
  return own;
}

// A pack is loaded both whole and in scalars, and LLVM drops what is not used.
void Transfer::load_scalars() {
  const unsigned rows = rows_of(emitter_.shapes[component(0)], b.gang);
  Bundle whole{layout_};
  for (unsigned row = 0; pack_ && row < rows; ++row) {
    whole.registers.push_back(records_.load_whole(address_.safe_first(row)));
  }
  const auto bundle = pack_ ? std::make_shared<const Bundle>(std::move(whole)) : nullptr;
  Components values;
  for (unsigned index = 0; index < access_.components; ++index) {
    const nir_scalar value = component(index);
    ValueList firsts;
    for (unsigned row = 0; row < rows; ++row) {
      firsts.push_back(
          records_.load(emitter_.type_of(value),
                        b.offset(address_.safe_first(row), index * access_.bit_size / 8)));
    }
    Lanes& lanes = values.emplace_back(Lanes::from_firsts(b, emitter_.shapes[value], firsts));
    lanes.bundle = bundle;
    lanes.component = index;
    lanes.has_own_scalars = true;
    if (!pack_) emitter_.define(value, lanes);
  }
  if (pack_) emitter_.define(component(0), values);
}

void Transfer::load() {
  if (!address_.shape().has(by_lane)) return load_scalars();
  // Rows with the same address share the load, which then serves the lanes of all of them.
  const Mask mask = emitter_.mask;
  if (!address_.shape().has(by_row)) {
    for (unsigned part = b.gang.columns; part < mask.size(); ++part) {
      Value*& shared = emitter_.mask[part % b.gang.columns];
      shared = b.CreateOr(shared, mask[part]);
    }
    parts_ = b.gang.columns;
  }
  const ValueList words = load_lanes();
  emitter_.mask = mask;
  if (pack_) {
    Bundle bundle{layout_};
    for (unsigned part = 0; part < parts_; ++part) bundle.registers.append(words_of(words, part));
    return emitter_.define(component(0),
                           Lanes::from_bundle(b, emitter_.shapes[component(0)], bundle));
  }

  const unsigned in_word = records_.word_bytes() * 8 / access_.bit_size;
  for (unsigned index = 0; index < access_.components; ++index) {
    const auto* begin = words.begin() + size_t{index / in_word} * parts_;
    ValueList parts(begin, begin + parts_);
    for (unsigned part = 0; in_word > 1 && part < parts_; ++part) {
      parts[part] =
          b.CreateTrunc(b.CreateLShr(parts[part], uint64_t{index % in_word} * access_.bit_size),
                        b.vector_type(b.getIntNTy(access_.bit_size)));
    }
    emitter_.define(component(index),
                    Lanes::from_parts(b, emitter_.shapes[component(index)], parts));
  }
}

// What inactive lanes would read lies on the page of an active one, so reading it cannot fault.
Value* Transfer::stays_in_page() {
  Value* inside = b.getTrue();
  for (unsigned row = 0; row < parts_ / b.gang.columns; ++row) {
    Value* lowest =
        b.offset(address_.first(row), std::min<int64_t>(0, stride_ * (b.gang.width() - 1)));
    inside = b.both(inside, is_within_page(lowest, span()));
  }
  return inside;
}

ValueList Transfer::load_lanes() {
  if (wraps_round(access_, emitter_.shapes)) {
    const TwoRuns runs(emitter_, address_, records_, parts_);
    return b.either(
        runs.holds(), [&] { return runs.load(); }, [&] { return gather(true); });
  }
  if (const auto table = table_at_hand(emitter_, &intrinsic_->instr)) {
    const TableLookup lookup(emitter_, access_, *table);
    const auto permuted = [&] {
      ValueList words = lookup.load(parts_);
      for (Value*& word : words) word = b.as(word, records_.word());
      return words;
    };
    return b.either(
        lookup.is_readable(), permuted, [&] { return gather(false); }, Builder::Odds::even);
  }
  const bool regular = address_.shape().regular;
  if (!regular && !masked() && !pack_ && records_.words() == 1 && address_.has_index() &&
      reads_window(access_, emitter_.shapes)) {
    return load_windows();
  }
  const bool dense = access_.is_dense(stride_) || records_.are_close(stride_);
  if ((!regular || !dense) && !pack_)
    emitter_.program.note_slow_access(&intrinsic_->instr, address_.shape());
  if (!regular) return gather(false);
  if (!masked() && !pack_ && contiguous() && records_.word_bytes() == 4 &&
      b.gang.lanes <= host_target().lanes()) {
    if (const auto distance = butterfly_distance(emitter_, access_.address)) {
      return load_butterflies(*distance);
    }
  }

  const auto quick = [&] { return load_regular(); };
  const auto general = [&] { return gather(failure_is_rare()); };
  if (!masked() || stride_ == 0 || within_margin() || (contiguous() && maskable())) {
    return emitter_.guess(address_.guard(), quick, general, odds());
  }
  Value* safe = b.all(llvm::ArrayRef<Value*>(emitter_.mask).take_front(parts_));
  if (std::abs(stride_) < page_bytes && span() <= page_bytes / 2)
    safe = b.CreateOr(safe, stays_in_page());
  return b.either(b.both(address_.guard(), safe), quick, general, odds());
}

ValueList Transfer::load_regular() {
  return each_part([&](unsigned part) -> ValueList {
    const unsigned row = part / b.gang.columns;
    if (masked() && contiguous() && maskable() && !within_margin()) {
      Type* type = b.vector_type(records_.word());
      auto* load = b.CreateMaskedLoad(type, start(address_.first(row), part), llvm::Align(1),
                                      active(part), llvm::Constant::getNullValue(type));
      label_access(load, access_);
      return {load};
    }
    Value* first = start(address_.safe_first(row), part);
    if (stride_ != 0) return records_.load_strided(first, stride_);
    if (pack_) return ValueList(b.gang.lanes, records_.load_whole(first));
    ValueList words;
    for (unsigned word = 0; word < records_.words(); ++word) {
      words.push_back(
          b.splat(records_.load(records_.word(), b.offset(first, word * records_.word_bytes()))));
    }
    return words;
  });
}

ValueList Transfer::load_butterflies(nir_scalar distance) {
  return each_part([&](unsigned part) -> ValueList {
    const unsigned row = part / b.gang.columns;
    const auto [start, order] = butterfly_of(b, emitter_.get(distance).first(row), part);
    Value* first = b.CreateGEP(records_.word(), address_.first(row), start);
    return {permute(b, records_.load(b.vector_type(records_.word()), first), order)};
  });
}

ValueList Transfer::load_windows() {
  const unsigned bytes = access_.bytes();
  ValueList starts;
  ValueList places;
  Value* strays = b.splat(b.getInt32(0));
  Value* readable = b.getTrue();
  for (unsigned part = 0; part < parts_; ++part) {
    starts.push_back(address_.lane_pointers(part)[0]);
    places.push_back(address_.distances(part));
    strays = b.CreateOr(strays, b.CreateAnd(places.back(), ~((b.gang.lanes - 1) * bytes)));
    readable = b.both(readable, is_within_page(starts.back(), uint64_t{b.gang.lanes} * bytes));
  }
  const auto permuted = [&] {
    return each_part([&](unsigned part) -> ValueList {
      return {permute(b, records_.load(b.vector_type(records_.word()), starts[part]),
                      b.CreateLShr(places[part], std::countr_zero(bytes)))};
    });
  };
  Value* inside = b.all(ValueList{b.boolean(b.CreateIsNull(strays))});
  return b.either(b.both(readable, inside), permuted, [&] { return gather(true); });
}

// What is `rare` is made small rather than quick.
ValueList Transfer::gather(bool rare) {
  const HostProcessor& target = host_target();
  const bool instruction =
      target.masked_access && records_.word_bytes() >= 4 && records_.words() == 1 &&
      !access_.coherent &&
      (target.quick_gather || rare || (masked() && access_.space != Space::shared));
  if (instruction) {
    return each_part([&](unsigned part) -> ValueList {
      Type* type = b.vector_type(records_.word());
      auto* load = b.CreateMaskedGather(type, address_.pointers(part), llvm::Align(1),
                                        masked() ? active(part) : nullptr,
                                        llvm::Constant::getNullValue(type));
      label_access(load, access_);
      return {load};
    });
  }
  if (!rare || pack_ || parts_ == 1 || parts_ != b.gang.parts()) {
    return each_part(
        [&](unsigned part) { return records_.load_each(address_.lane_pointers(part)); });
  }
  return b.for_each_lane(emitter_.mask, address_.numbers(), [&](const ValueList& lane) {
    Value* pointer = address_.pointer_from(lane[0]);
    ValueList words;
    for (unsigned word = 0; word < records_.words(); ++word) {
      words.push_back(
          records_.load(records_.word(), b.offset(pointer, word * records_.word_bytes())));
    }
    return words;
  });
}

// Where all lanes store to one place, any one of them may be the last.
bool Transfer::store_scalars() {
  if (address_.shape().has(by_lane)) return false;
  if (pack_) {
    records_.store_whole(pack()[0], 0, address_.first(0));
    return true;
  }
  llvm::SmallVector<Lanes, 4> values;
  for (unsigned index = 0; index < access_.components; ++index) {
    values.push_back(emitter_.get(component(index)));
    if (masked() && (values.back().shape.has(by_lane) ||
                     (values.back().shape.has(by_row) && !address_.shape().has(by_row)))) {
      return false;
    }
  }
  for (unsigned row = 0; row < rows_of(address_.shape(), b.gang); ++row) {
    // A row with no active lane stores into the margin.
    Value* pointer = address_.safe_first(row);
    for (unsigned index = 0; index < access_.components; ++index) {
      const Lanes& value = values[index];
      records_.store(value.shape.has(by_lane)
                         ? b.CreateExtractElement(value.part(b, row * b.gang.columns), uint64_t{0})
                         : value.first(row),
                     b.offset(pointer, index * access_.bit_size / 8));
    }
  }
  return true;
}

ValueList Transfer::pack() {
  if (pack_) {
    const ValueList all = Bundle::of(b, layout_, emitter_.get(pack_->members)).registers;
    return each_part([&](unsigned part) {
      const auto* first = all.begin() + size_t{part} * records_.vectors();
      return ValueList(first, first + records_.vectors());
    });
  }
  const unsigned in_word = records_.word_bytes() * 8 / access_.bit_size;
  Type* type = b.vector_type(records_.word());
  ValueList words(size_t{records_.words()} * parts_);
  for (unsigned index = 0; index < access_.components; ++index) {
    const Lanes value = emitter_.get(component(index));
    for (unsigned part = 0; part < parts_; ++part) {
      Value*& word = words[index / in_word * parts_ + part];
      Value* piece = value.part(b, part);
      piece = in_word == 1 ? b.CreateBitCast(piece, type) : b.CreateZExt(piece, type);
      word =
          word ? b.CreateOr(word, b.CreateShl(piece, uint64_t{index % in_word} * access_.bit_size))
               : piece;
    }
  }
  return words;
}

void Transfer::store() {
  if (store_scalars()) return;
  const ValueList words = pack();
  if (wraps_round(access_, emitter_.shapes)) {
    const TwoRuns runs(emitter_, address_, records_, parts_);
    const auto whole = [&] {
      runs.store(words);
      return ValueList{};
    };
    b.either(runs.holds(), whole, [&] { return scatter(words, true); });
    return;
  }
  if (!pack_ && (!address_.shape().regular || std::abs(stride_) > access_.bytes())) {
    emitter_.program.note_slow_access(&intrinsic_->instr, address_.shape());
  }
  if (!address_.shape().regular || stride_ == 0) {
    scatter(words, address_.shape().regular);
    return;
  }
  const auto quick = [&] { return store_regular(words); };
  const auto general = [&] { return scatter(words, failure_is_rare()); };
  if (!masked() ||
      (contiguous() && (within_margin() || (host_target().mask_registers && maskable())))) {
    emitter_.guess(address_.guard(), quick, general, odds());
    return;
  }
  // A masked store is slow enough on AVX2 to be worth a test.
  const auto unmasked = [&] {
    const Mask mask = std::exchange(emitter_.mask, {});
    store_regular(words);
    emitter_.mask = mask;
    return ValueList{};
  };
  b.either(b.both(address_.guard(), b.all(emitter_.mask)), unmasked, [&] {
    return contiguous() && maskable() ? b.either(address_.guard(), quick, general) : general();
  });
}

// A result that nothing reads while it is still in cache need not have its old lines fetched.
bool Transfer::bypasses_cache() const {
  return emitter_.variant.beyond_cache && host_target().x86 && !masked() && !access_.coherent &&
         b.gang.rows == 1 && stride_ == access_.bytes() && span() % cache_line == 0 &&
         std::has_single_bit(access_.bytes()) && (pack_ || records_.are_close(stride_)) &&
         !loop_of(&intrinsic_->instr.block->cf_node) &&
         is_only_use(emitter_.source, &intrinsic_->instr, emitter_.variant);
}

ValueList Transfer::store_regular(const ValueList& words) {
  if (!bypasses_cache()) return store_cached(words);
  const auto streamed = [&] {
    for (unsigned part = 0; part < parts_; ++part) {
      records_.stream(words_of(words, part), start(address_.first(0), part));
    }
    return ValueList{};
  };
  Value* place = b.CreateAnd(b.CreatePtrToInt(address_.first(0), b.getInt64Ty()), cache_line - 1);
  return b.either(b.CreateIsNull(place), streamed, [&] { return store_cached(words); });
}

ValueList Transfer::store_cached(const ValueList& words) {
  for (unsigned part = 0; part < parts_; ++part) {
    const unsigned row = part / b.gang.columns;
    if (!masked()) {
      records_.store_strided(words_of(words, part), start(address_.first(row), part), stride_);
    } else if (within_margin()) {
      records_.store_in_local(words[part], start(address_.safe_first(row), part), active(part));
    } else {
      label_access(b.CreateMaskedStore(words[part], start(address_.first(row), part),
                                       llvm::Align(1), active(part)),
                   access_);
    }
  }
  return {};
}

ValueList Transfer::scatter(const ValueList& words, bool rare) {
  // The processors whose gather is quick also scatter well, and then a mask costs nothing.
  if (masked() && host_target().mask_registers && host_target().quick_gather && !pack_ &&
      records_.words() == 1 && records_.word_bytes() >= 4 && !access_.coherent) {
    for (unsigned part = 0; part < parts_; ++part) {
      label_access(
          b.CreateMaskedScatter(words[part], address_.pointers(part), llvm::Align(1), active(part)),
          access_);
    }
    return {};
  }
  if (!rare || pack_) {
    for (unsigned part = 0; part < parts_; ++part) {
      records_.store_each(words_of(words, part), address_.lane_pointers(part));
    }
    return {};
  }
  ValueList inputs = address_.numbers();
  inputs.append(words);
  return b.for_each_lane(emitter_.mask, inputs, [&](const ValueList& lane) {
    Value* pointer = address_.pointer_from(lane[0]);
    for (unsigned word = 0; word < records_.words(); ++word) {
      records_.store(lane[word + 1], b.offset(pointer, word * records_.word_bytes()));
    }
    return ValueList{};
  });
}

}  // namespace

void emit_memory(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access) {
  if (access.bit_size < 8) refuse(&intrinsic->instr);
  // Work-items that wait for each other often signal through volatile memory with no fence, as
  // x86's order of loads and of stores allows. There these make no instruction.
  const bool signals = emitter.variant.waits && access.coherent && access.space == Space::global;
  const bool loads = access.kind == AccessInfo::Kind::load;
  if (signals && !loads) emitter.b.CreateFence(llvm::AtomicOrdering::Release);
  // Records that overlap, as a stencil's do, are contiguous when taken a component at a time.
  const int64_t stride = emitter.shapes[access.address].stride;
  AccessInfo piece = access;
  if (stride != 0 && std::abs(stride) < access.bytes() &&
      !emitter.layouts.pack_of(&intrinsic->instr)) {
    piece.components = 1;
  }
  for (unsigned first = 0; first < access.components; first += piece.components) {
    piece.base = access.base + int(first * access.bit_size / 8);
    Transfer transfer(emitter, intrinsic, piece, first);
    if (loads) {
      transfer.load();
    } else {
      transfer.store();
    }
  }
  if (signals && loads) emitter.b.CreateFence(llvm::AtomicOrdering::Acquire);
}

}  // namespace trefoil::lanepipe
