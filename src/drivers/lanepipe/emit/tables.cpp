#include "drivers/lanepipe/emit/tables.h"

#include <bit>

#include "drivers/lanepipe/analysis/objects.h"
#include "drivers/lanepipe/target.h"
#include "llvm/IR/IntrinsicsX86.h"

namespace trefoil::lanepipe {

std::optional<Table> table_at_hand(const Emitter& emitter, const nir_instr* instruction) {
  const auto table = table_of(instruction, emitter.shapes);
  if (!table) return std::nullopt;
  for (nir_scalar value = access_of(instruction)->address; !nir_scalar_equal(value, table->offset);
       value = operand(value, emitter.shapes[operand(value, 0)].has(by_lane) ? 0 : 1)) {
    if (!emitter.sees_operands(value)) return std::nullopt;
  }
  return table;
}

TableLookup::TableLookup(Emitter& emitter, const AccessInfo& access, const Table& table)
    : emitter_(emitter), b(emitter.b), access_(access), table_(table) {
  Value* base = table.base ? b.as_integer(emitter.get(*table.base).first()) : b.getInt64(0);
  start_ = access.space == Space::global
               ? b.CreateIntToPtr(base, b.getPtrTy())
               : b.CreateGEP(b.getInt8Ty(), emitter.base_of(access.space), base);
  start_ = b.offset(start_, access.base);
}

Value* TableLookup::is_readable() const {
  // One lane's word is in shared memory, whose margins are wider than any table.
  if (access_.space == Space::shared) return b.getTrue();
  const int64_t slot = argument_of(access_, emitter_.variant).value();
  const auto fixed = [&](Type* type, Value* array, int64_t offset) {
    return b.CreateZExt(mark_invariant(b.CreateLoad(type, b.offset(array, offset))),
                        b.getInt64Ty());
  };
  Value* argument = fixed(b.getInt64Ty(), emitter_.base_of(Space::arguments), 8 * slot);
  Value* size = fixed(b.getInt32Ty(),
                      emitter_.frame_field(offsetof(Frame, bytes_ahead), b.getPtrTy()), 4 * slot);
  Value* offset = b.CreateSub(b.CreatePtrToInt(start_, b.getInt64Ty()), argument);
  return b.CreateICmpULE(b.CreateBinaryIntrinsic(llvm::Intrinsic::uadd_sat, offset,
                                                 b.getInt64(uint64_t{4} * table_.words)),
                         size);
}

Value* TableLookup::piece(unsigned index) const {
  Type* type = b.vector_type(b.getInt32Ty());
  const unsigned first = index * b.gang.lanes;
  if (first >= table_.words) return llvm::Constant::getNullValue(type);
  Value* pointer = b.offset(start_, int64_t{4} * first);
  llvm::Instruction* load = nullptr;
  if (first + b.gang.lanes <= table_.words) {
    load = b.CreateAlignedLoad(type, pointer, llvm::Align(1));
  } else {
    Value* present =
        b.CreateICmpULT(b.ramp(b.getInt32Ty(), first, 1), b.splat(b.getInt32(table_.words)));
    load = b.CreateMaskedLoad(type, pointer, llvm::Align(1), present,
                              llvm::Constant::getNullValue(type));
  }
  label_access(load, access_);
  return load;
}

// From `count` vectors of the table, a power of two, by the low bits of each word's number.
Value* TableLookup::select(Value* words, unsigned first, unsigned count) const {
  namespace Intrinsic = llvm::Intrinsic;
  if (host_target().mask_registers && count <= 2) {
    return b.CreateIntrinsic(Intrinsic::x86_avx512_vpermi2var_d_512, {},
                             {piece(first), words, piece(first + count - 1)});
  }
  if (count == 1) return b.CreateIntrinsic(Intrinsic::x86_avx2_permd, {}, {piece(first), words});
  Value* lower = select(words, first, count / 2);
  const unsigned middle = first + count / 2;
  if (middle * b.gang.lanes >= table_.words) return lower;
  Value* is_upper = b.CreateIsNotNull(b.CreateAnd(words, uint64_t{count} / 2 * b.gang.lanes));
  return b.CreateSelect(is_upper, select(words, middle, count / 2), lower);
}

ValueList TableLookup::load(unsigned parts) const {
  const Lanes offset = emitter_.get(table_.offset);
  ValueList results;
  for (unsigned part = 0; part < parts; ++part) {
    Value* bytes = b.as_integer(offset.part(b, part));
    Value* word = select(b.CreateLShr(bytes, 2), 0,
                         std::bit_ceil((table_.words + b.gang.lanes - 1) / b.gang.lanes));
    if (access_.bit_size < 32) word = b.CreateLShr(word, b.CreateShl(b.CreateAnd(bytes, 3), 3));
    results.push_back(b.CreateTrunc(word, b.vector_type(b.getIntNTy(access_.bit_size))));
  }
  return results;
}

}  // namespace trefoil::lanepipe
