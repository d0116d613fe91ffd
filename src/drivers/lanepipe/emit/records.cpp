#include "drivers/lanepipe/emit/records.h"

#include <bit>

#include "drivers/lanepipe/target.h"
#include "llvm/Analysis/VectorUtils.h"

namespace trefoil::lanepipe {
namespace {

using ShuffleOrder = llvm::SmallVector<int, 32>;

Type* several(Type* element, uint64_t count) { return llvm::FixedVectorType::get(element, count); }

Value* joined(Builder& b, const ValueList& vectors) {
  return vectors.size() == 1 ? vectors[0] : llvm::concatenateVectors(b, vectors);
}

}  // namespace

Records::Records(Builder& builder, const AccessInfo& access, Type* word, unsigned words,
                 unsigned side_by_side)
    : b(builder), access_(access), word_(word), words_(words), side_by_side_(side_by_side) {}

Value* Records::load(Type* type, Value* pointer) const {
  auto* load = b.CreateAlignedLoad(type, pointer, llvm::Align(1),
                                   access_.coherent && access_.space == Space::global);
  label_access(load, access_);
  return load;
}

llvm::StoreInst* Records::store(Value* value, Value* pointer) const {
  auto* store = b.CreateAlignedStore(value, pointer, llvm::Align(1),
                                     access_.coherent && access_.space == Space::global);
  label_access(store, access_);
  return store;
}

void Records::store_in_local(Value* vector, Value* pointer, Value* active) const {
  if (host_target().mask_registers) {
    return label_access(b.CreateMaskedStore(vector, pointer, llvm::Align(1), active), access_);
  }
  // No other thread sees local memory, so inactive lanes can write back what is there.
  store(b.CreateSelect(active, vector, load(vector->getType(), pointer)), pointer);
}

bool Records::are_close(int64_t stride) const {
  const int64_t limit = host_target().vector_bits / 4 / b.gang.lanes;
  return stride % word_bytes() == 0 && -limit <= stride && stride <= std::max(limit, word_bytes());
}

ValueList Records::spaced(Value* first, int64_t stride) const {
  ValueList pointers;
  for (uint64_t lane = 0; lane < b.gang.lanes; ++lane)
    pointers.push_back(b.offset(first, int64_t(lane * stride)));
  return pointers;
}

ValueList Records::load_strided(Value* first, int64_t stride) const {
  if (touch(stride)) {
    ValueList vectors;
    for (unsigned lane = 0; lane < b.gang.lanes; lane += side_by_side_) {
      vectors.push_back(
          load(several(word_, uint64_t{words_} * side_by_side_), b.offset(first, lane * stride)));
    }
    return vectors;
  }
  if (stay_whole() || !are_close(stride)) return load_each(spaced(first, stride));
  // Two loads, which may overlap, cover the span exactly.
  const int step = int(stride / word_bytes());
  const int lowest = std::min(0, step * int(b.gang.lanes - 1));
  const int span = std::abs(step) * int(b.gang.lanes - 1) + int(words_);
  const int size = int(std::bit_floor(unsigned(span)));
  Value* low = load(several(word_, size), b.offset(first, lowest * word_bytes()));
  if (step == 1 && words_ == 1) return {low};
  Value* high = load(several(word_, size), b.offset(first, (lowest + span - size) * word_bytes()));
  ValueList vectors;
  for (int word = 0; word < int(words_); ++word) {
    ShuffleOrder order;
    for (int lane = 0; lane < int(b.gang.lanes); ++lane) {
      const int place = lane * step + word - lowest;
      order.push_back(place < size ? place : place + 2 * size - span);
    }
    vectors.push_back(b.CreateShuffleVector(low, high, order));
  }
  return vectors;
}

void Records::store_strided(const ValueList& vectors, Value* first, int64_t stride) const {
  if (touch(stride)) {
    for (unsigned index = 0; index < vectors.size(); ++index) {
      store(vectors[index], b.offset(first, stride * side_by_side_ * index));
    }
    return;
  }
  if (stay_whole() || !are_close(stride) || std::abs(stride) != word_bytes() * words_) {
    return store_each(vectors, spaced(first, stride));
  }
  const unsigned last = b.gang.lanes - 1;
  ShuffleOrder order;
  for (unsigned place = 0; place < b.gang.lanes * words_; ++place) {
    const unsigned lane = stride > 0 ? place / words_ : last - place / words_;
    order.push_back(int(place % words_ * b.gang.lanes + lane));
  }
  store(b.CreateShuffleVector(joined(b, vectors), order),
        b.offset(first, std::min<int64_t>(0, stride * last)));
}

void Records::stream(const ValueList& vectors, Value* first) const {
  Value* records = joined(b, vectors);
  if (!stay_whole()) {
    records = b.CreateShuffleVector(records, llvm::createInterleaveMask(b.gang.lanes, words_));
  }
  llvm::StoreInst* write = store(records, first);
  write->setAlignment(llvm::Align(std::min<uint64_t>(word_bytes() * words_ * b.gang.lanes, 64)));
  write->setMetadata(
      llvm::LLVMContext::MD_nontemporal,
      llvm::MDNode::get(b.getContext(), llvm::ConstantAsMetadata::get(b.getInt32(1))));
}

unsigned Records::tile(unsigned first_word) const {
  const unsigned size = 16 / word_bytes();
  return size <= 4 && b.gang.lanes >= size && words_ - first_word > 1 ? size : 1;
}

// Transposes each square of 128 bits a side, with shuffles that stay within 128 bits, as those are
// the quick ones. Interleaving two halves, done as often as the side has bits, is a transposition.
ValueList Records::transpose(ValueList rows) const {
  const unsigned side = rows.size();
  for (unsigned round = 1; round < side; round *= 2) {
    ValueList next;
    for (unsigned row = 0; row < side; ++row) {
      ShuffleOrder order;
      for (unsigned place = 0; place < b.gang.lanes; ++place) {
        const unsigned from = place / side * side + row % 2 * side / 2 + place % side / 2;
        order.push_back(int(from + place % 2 * b.gang.lanes));
      }
      next.push_back(b.CreateShuffleVector(rows[row / 2], rows[(row + side) / 2], order));
    }
    rows = next;
  }
  return rows;
}

Value* Records::load_whole(Value* pointer) const {
  Value* record = load(several(word_, words_), pointer);
  return words_ == 3 ? b.CreateShuffleVector(record, ShuffleOrder{0, 1, 2, 2}) : record;
}

void Records::store_whole(Value* vector, unsigned index, Value* pointer) const {
  store(b.CreateShuffleVector(vector,
                              llvm::createSequentialMask(index * std::bit_ceil(words_), words_, 0)),
        pointer);
}

ValueList Records::load_each(const ValueList& pointers) const {
  ValueList vectors;
  if (stay_whole()) {
    for (unsigned first = 0; first < b.gang.lanes; first += side_by_side_) {
      ValueList records;
      for (unsigned lane = first; lane < first + side_by_side_; ++lane) {
        records.push_back(load_whole(pointers[lane]));
      }
      vectors.push_back(joined(b, records));
    }
    return vectors;
  }
  for (unsigned word = 0; word < words_; word += tile(word)) {
    const unsigned side = tile(word);
    const unsigned count = std::min(side, words_ - word);
    const auto place = [&](unsigned lane) { return b.offset(pointers[lane], word * word_bytes()); };
    if (side == 1) {
      Value* vector = llvm::UndefValue::get(b.vector_type(word_));
      for (unsigned lane = 0; lane < b.gang.lanes; ++lane) {
        vector = b.CreateInsertElement(vector, load(word_, place(lane)), lane);
      }
      vectors.push_back(vector);
      continue;
    }
    ValueList rows;
    for (unsigned row = 0; row < side; ++row) {
      ValueList records;
      for (unsigned lane = row; lane < b.gang.lanes; lane += side) {
        records.push_back(
            b.CreateShuffleVector(load(several(word_, count), place(lane)),
                                  llvm::createSequentialMask(0, count, side - count)));
      }
      rows.push_back(joined(b, records));
    }
    rows = transpose(rows);
    vectors.append(rows.begin(), rows.begin() + count);
  }
  return vectors;
}

void Records::store_each(const ValueList& vectors, const ValueList& pointers) const {
  if (stay_whole()) {
    for (unsigned lane = 0; lane < b.gang.lanes; ++lane) {
      store_whole(vectors[lane / side_by_side_], lane % side_by_side_, pointers[lane]);
    }
    return;
  }
  std::vector<std::pair<unsigned, ValueList>> tiles;
  for (unsigned word = 0; word < words_; word += tile(word)) {
    ValueList rows(vectors.begin() + word, vectors.begin() + std::min(word + tile(word), words_));
    rows.resize(tile(word), llvm::UndefValue::get(rows[0]->getType()));
    tiles.emplace_back(word, transpose(rows));
  }
  // Lane by lane, so that where two records meet, one of them is stored whole.
  for (unsigned lane = 0; lane < b.gang.lanes; ++lane) {
    for (const auto& [word, rows] : tiles) {
      const unsigned side = rows.size();
      const auto record =
          llvm::createSequentialMask(lane / side * side, std::min(side, words_ - word), 0);
      store(side == 1 ? b.CreateExtractElement(rows[0], lane)
                      : b.CreateShuffleVector(rows[lane % side], record),
            b.offset(pointers[lane], word * word_bytes()));
    }
  }
}

}  // namespace trefoil::lanepipe
