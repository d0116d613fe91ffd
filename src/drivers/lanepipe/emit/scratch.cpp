// Private memory. Each part has a piece of its own, in which the lanes' copies of a word lie side
// by side, so that an offset which all lanes share makes a plain vector access.

#include "drivers/lanepipe/emit/program.h"
#include "drivers/lanepipe/emit/records.h"
#include "drivers/lanepipe/emit/tables.h"

namespace trefoil::lanepipe {
namespace {

class Scratch {
 public:
  Scratch(Emitter& emitter, const AccessInfo& access, const std::optional<Table>& table)
      : emitter_(emitter),
        b(emitter.b),
        access_(access),
        table_(table),
        offset_(emitter.get(table ? table->offset : access.address)) {}

  Value* load(unsigned part) {
    if (table_) {
      Value* result = nullptr;
      for_each_word(part, [&](Value* /*place*/, Value* words, Value* chosen) {
        result = result ? b.CreateSelect(chosen, words, result) : words;
      });
      return result;
    }
    if (offset_.shape.has(within_gang)) return records(narrow()).load_each(lane_pointers(part))[0];
    Value* words = records(word()).load(b.vector_type(word()), word_pointer(part));
    if (access_.bit_size == 32) return words;
    return b.CreateTrunc(b.CreateLShr(words, b.splat(shift())), b.vector_type(narrow()));
  }

  void store(unsigned part, Value* value) {
    value = b.as_integer(value);
    if (table_) {
      return for_each_word(part, [&](Value* place, Value* words, Value* chosen) {
        if (!emitter_.mask.empty()) chosen = b.CreateAnd(chosen, b.predicate(emitter_.mask[part]));
        records(word()).store(b.CreateSelect(chosen, value, words), place);
      });
    }
    if (offset_.shape.has(within_gang))
      return records(narrow()).store_each({value}, lane_pointers(part));
    const Records words = records(word());
    Value* place = word_pointer(part);
    Value* old = words.load(b.vector_type(word()), place);
    if (access_.bit_size < 32) {
      Value* field = b.CreateShl(b.getInt32(BITFIELD_MASK(access_.bit_size)), shift());
      value = b.CreateOr(b.CreateAnd(old, b.splat(b.CreateNot(field))),
                         b.CreateShl(b.CreateZExt(value, old->getType()), b.splat(shift())));
    }
    if (!emitter_.mask.empty())
      value = b.CreateSelect(b.predicate(emitter_.mask[part]), value, old);
    words.store(value, place);
  }

 private:
  Type* word() const { return b.getInt32Ty(); }
  Type* narrow() const { return b.getIntNTy(access_.bit_size); }
  Records records(Type* type) const { return {b, access_, type, 1}; }
  Value* common_offset() const { return b.as_integer(offset_.first()); }
  Value* shift() const { return b.CreateShl(b.CreateAnd(common_offset(), 3), 3); }
  uint64_t bytes() const { return emitter_.program.scratch_bytes(); }

  Value* piece(unsigned part) const {
    return b.offset(emitter_.scratch, int64_t(bytes() * b.gang.lanes * part));
  }

  // The start of the word that holds an offset, for scalars or vectors.
  Value* word_start(Value* offset) const {
    if (access_.bit_size < 32) offset = b.CreateAnd(offset, ~uint32_t{3});
    return b.CreateShl(offset, util_logbase2(b.gang.lanes));
  }

  Value* word_pointer(unsigned part) const {
    return b.CreateGEP(b.getInt8Ty(), piece(part),
                       word_start(b.CreateZExt(common_offset(), b.getInt64Ty())));
  }

  // Gives each word of the table: where it is, what it holds, and which lanes mean it.
  void for_each_word(unsigned part, llvm::function_ref<void(Value*, Value*, Value*)> visit) const {
    const uint64_t start = table_->base ? nir_scalar_as_uint(*table_->base) : 0;
    Value* offsets = b.as_integer(offset_.part(b, part));
    for (uint32_t offset = 0; offset < 4 * table_->words; offset += 4) {
      Value* place = b.offset(piece(part), int64_t((start + offset) * b.gang.lanes));
      visit(place, records(word()).load(b.vector_type(word()), place),
            b.CreateICmpEQ(offsets, b.splat(b.getInt32(offset))));
    }
  }

  ValueList lane_pointers(unsigned part) const {
    Value* offsets = b.as_integer(offset_.part(b, part));
    if (!emitter_.mask.empty()) {
      offsets = b.CreateSelect(b.predicate(emitter_.mask[part]), offsets,
                               b.splat(b.getInt32(bytes() - 4)));
    }
    if (bytes() * b.gang.lanes > UINT32_MAX)
      offsets = b.CreateZExt(offsets, b.vector_type(b.getInt64Ty()));
    Value* places = word_start(offsets);
    if (access_.bit_size < 32) places = b.CreateOr(places, b.CreateAnd(offsets, 3));
    ValueList pointers;
    for (unsigned lane = 0; lane < b.gang.lanes; ++lane) {
      Value* place = b.CreateZExt(b.CreateExtractElement(places, lane), b.getInt64Ty());
      pointers.push_back(
          b.offset(b.CreateGEP(b.getInt8Ty(), piece(part), place), lane * int64_t{4}));
    }
    return pointers;
  }

  Emitter& emitter_;
  Builder& b;
  const AccessInfo& access_;
  std::optional<Table> table_;
  Lanes offset_;
};

}  // namespace

void emit_scratch(Emitter& emitter, nir_intrinsic_instr* intrinsic, const AccessInfo& access) {
  if (access.components != 1 || access.bit_size < 8 || access.bit_size > 32)
    refuse(&intrinsic->instr);
  Builder& b = emitter.b;
  const auto table = table_at_hand(emitter, &intrinsic->instr);
  if (const Shape& offset = emitter.shapes[access.address]; offset.has(by_lane) && !table) {
    emitter.program.note_slow_access(&intrinsic->instr, offset);
  }
  Scratch scratch(emitter, access, table);
  if (access.kind == AccessInfo::Kind::store) {
    const Lanes value = emitter.get(intrinsic->src[0]);
    for (unsigned part = 0; part < b.gang.parts(); ++part) scratch.store(part, value.part(b, part));
    return;
  }
  ValueList parts;
  for (unsigned part = 0; part < b.gang.parts(); ++part) parts.push_back(scratch.load(part));
  const nir_scalar result{&intrinsic->def, 0};
  emitter.define(result, Lanes::from_parts(b, emitter.shapes[result], parts));
}

}  // namespace trefoil::lanepipe
