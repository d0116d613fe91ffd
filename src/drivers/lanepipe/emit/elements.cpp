#include "drivers/lanepipe/emit/elements.h"

#include <algorithm>

#include "drivers/lanepipe/target.h"
#include "llvm/Analysis/VectorUtils.h"

namespace trefoil::lanepipe {
namespace {

using Order = llvm::SmallVector<int, 16>;

unsigned length_of(const Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

ValueList sources_of(const Elements& elements, bool vectors) {
  ValueList sources;
  for (const auto& [source, index] : elements) {
    if (source && source->getType()->isVectorTy() == vectors &&
        !llvm::is_contained(sources, source))
      sources.push_back(source);
  }
  return sources;
}

void move_to(Elements& elements, const Value* old, Value* source, int first) {
  for (Element& element : elements) {
    if (element.source == old) element = {source, first + element.index};
  }
}

// A broadcast from memory is free, and takes a mask. More scalars than two are put side by side.
void vectorise_scalars(Builder& b, Elements& elements, Type* type) {
  const ValueList scalars = sources_of(elements, false);
  if (scalars.empty()) return;
  const auto converted = [&](Value* scalar) {
    return scalar->getType()->isIntegerTy(1) ? b.CreateSExt(scalar, type) : b.as(scalar, type);
  };
  if (scalars.size() <= 2) {
    for (Value* scalar : scalars) {
      Value* copies = b.CreateVectorSplat(elements.size(), converted(scalar));
      for (size_t place = 0; place < elements.size(); ++place) {
        if (elements[place].source == scalar) elements[place] = {copies, int(place)};
      }
    }
    return;
  }
  Value* vector = llvm::Constant::getNullValue(
      llvm::FixedVectorType::get(type, llvm::PowerOf2Ceil(scalars.size())));
  for (size_t place = 0; place < scalars.size(); ++place) {
    vector = b.CreateInsertElement(vector, converted(scalars[place]), place);
  }
  for (size_t place = 0; place < scalars.size(); ++place) {
    move_to(elements, scalars[place], vector, int(place));
  }
}

Value* widened(Builder& b, Value* vector, unsigned length) {
  const unsigned own = length_of(vector);
  if (own == length) return vector;
  return b.CreateShuffleVector(vector, llvm::createSequentialMask(0, own, length - own));
}

// LLVM takes a shuffle that makes a vector shorter apart into scalars, unless it only cuts.
Value* shuffle_two(Builder& b, Value* one, Value* other, Order order) {
  const unsigned wanted = order.size();
  order.resize(std::max(wanted, length_of(one)), -1);
  Value* shuffled = b.CreateShuffleVector(one, other, order);
  if (order.size() == wanted) return shuffled;
  return b.CreateShuffleVector(shuffled, llvm::createSequentialMask(0, wanted, 0));
}

// Makes one source of two, with their elements where they are wanted.
Value* merge(Builder& b, Elements& elements, Value* one, Value* other) {
  const unsigned length = std::max(length_of(one), length_of(other));
  Order order;
  for (const auto& [source, index] : elements) {
    order.push_back(source == one ? index : source == other ? index + int(length) : -1);
  }
  Value* merged = shuffle_two(b, widened(b, one, length), widened(b, other, length), order);
  for (size_t place = 0; place < elements.size(); ++place) {
    if (order[place] >= 0) elements[place] = {merged, int(place)};
  }
  return merged;
}

void join(Builder& b, Elements& elements, Value* one, Value* other) {
  Value* joined = llvm::concatenateVectors(b, {one, other});
  move_to(elements, one, joined, 0);
  move_to(elements, other, joined, int(length_of(one)));
}

bool is_whole(const Elements& elements, const Value* source) {
  for (size_t place = 0; place < elements.size(); ++place) {
    if (elements[place].source && elements[place].index != int(place)) return false;
  }
  return length_of(source) == elements.size();
}

// Whether the result is whole vectors end to end, or an aligned piece of one.
bool is_in_runs(const Elements& elements) {
  for (size_t place = 0; place < elements.size(); ++place) {
    const auto& [source, index] = elements[place];
    if (!source->getType()->isVectorTy()) return false;
    const size_t run = std::min<size_t>(length_of(source), elements.size());
    const Element& first = elements[place - place % run];
    if (source != first.source || first.index % run != 0 ||
        size_t(index - first.index) != place % run)
      return false;
  }
  return true;
}

// Mask registers can only be joined and cut, so anything else is done on words.
Value* assemble_as_words(Builder& b, Elements elements) {
  size_t longest = elements.size();
  for (Value* source : sources_of(elements, true))
    longest = std::max<size_t>(longest, length_of(source));
  Type* word = b.getIntNTy(std::min<size_t>(host_target().vector_bits / longest, 32));
  for (const bool vectors : {false, true}) {
    for (Value* source : sources_of(elements, vectors)) {
      move_to(elements, source, b.CreateSExt(source, source->getType()->getWithNewType(word)), 0);
    }
  }
  return b.predicate(assemble(b, elements));
}

Type* common_type(Builder& b, const Elements& elements) {
  const ValueList vectors = sources_of(elements, true);
  Type* type = (vectors.empty() ? elements[0].source : vectors[0])->getType()->getScalarType();
  return type->isIntegerTy(1) ? b.vector_type(type)->getScalarType() : type;
}

}  // namespace

Value* assemble(Builder& b, Elements elements) {
  Type* type = common_type(b, elements);
  const bool has_scalars = !sources_of(elements, false).empty();
  ValueList sources = sources_of(elements, true);
  if (!has_scalars && sources.size() == 1 && is_whole(elements, sources[0])) return sources[0];
  // LLVM takes an operation on an undefined element for one that may not happen at all.
  for (size_t place = 1; place < elements.size(); ++place) {
    if (!elements[place].source) elements[place] = elements[place - 1];
  }
  if (type->isIntegerTy(1) && !is_in_runs(elements)) return assemble_as_words(b, elements);
  for (Value* source : sources) move_to(elements, source, b.as(source, type), 0);
  vectorise_scalars(b, elements, type);
  while ((sources = sources_of(elements, true)).size() > 1) {
    for (size_t index = 0; index + 1 < sources.size(); index += 2) {
      Value* one = sources[index];
      Value* other = sources[index + 1];
      if (length_of(one) == length_of(other) && 2 * length_of(one) <= elements.size()) {
        join(b, elements, one, other);
      } else {
        merge(b, elements, one, other);
      }
    }
  }
  if (is_whole(elements, sources[0])) return sources[0];
  Order order;
  for (const Element& element : elements) order.push_back(element.index);
  if (is_in_runs(elements)) return b.CreateShuffleVector(sources[0], order);
  return shuffle_two(b, sources[0], llvm::PoisonValue::get(sources[0]->getType()), order);
}

}  // namespace trefoil::lanepipe
