#include "drivers/lanepipe/debug/types.h"

#include <bit>
#include <iomanip>
#include <sstream>

#include "llvm/IR/DIBuilder.h"

namespace trefoil::lanepipe {
namespace {

namespace dwarf = llvm::dwarf;

constexpr unsigned deepest_type = 200;

const llvm::DIType* without_names(const llvm::DIType* type) {
  while (type && type->getTag() == dwarf::DW_TAG_typedef) {
    type = llvm::cast<llvm::DIDerivedType>(type)->getBaseType();
  }
  return type;
}

uint64_t bits_of(const llvm::DIType* type) {
  type = without_names(type);
  return type ? type->getSizeInBits() : 0;
}

// After a mistake every field reads as empty, so that all loops end.
class TypeReader {
 public:
  TypeReader(llvm::DIBuilder& builder, const std::string& text) : builder_(builder), in_(text) {
    in_.imbue(std::locale::classic());
  }

  bool failed() const { return in_.fail(); }

  // Null stands for void.
  llvm::DIType* type(unsigned depth, bool may_be_void = false) {
    const auto kind = next<std::string>();
    if (kind == "void" && may_be_void) return nullptr;
    if (++depth > deepest_type) return fail();
    if (kind == "pointer") return builder_.createPointerType(type(depth, true), 64);
    if (kind == "array" || kind == "vector") return array(kind == "vector", depth);
    std::string name = quoted();
    if (kind == "named") {
      return builder_.createTypedef(type(depth, may_be_void), name, nullptr, 0, nullptr);
    }
    if (kind == "declared") {
      return builder_.createForwardDecl(dwarf::DW_TAG_structure_type, name, nullptr, nullptr, 0);
    }
    const auto bits = next<uint64_t>();
    if (kind == "struct" || kind == "union") return record(kind == "union", name, bits, depth);
    if (kind == "enum") return enumeration(name, bits);
    if (kind != "base" || name.empty()) return fail();
    return builder_.createBasicType(name, bits, next<unsigned>() % 256);
  }

 private:
  template <typename Field>
  Field next() {
    Field field{};
    in_ >> field;
    return field;
  }

  std::string quoted() {
    std::string text;
    in_ >> std::quoted(text);
    return text;
  }

  llvm::DIType* fail() {
    in_.setstate(std::ios::failbit);
    return builder_.createUnspecifiedType("unknown");
  }

  llvm::DIType* array(bool is_vector, unsigned depth) {
    const auto count = next<uint32_t>();
    llvm::DIType* element = type(depth);
    const auto range = builder_.getOrCreateArray(builder_.getOrCreateSubrange(0, count));
    if (!is_vector) return builder_.createArrayType(count * bits_of(element), 0, element, range);
    // Three components take the room of four.
    return builder_.createVectorType(std::bit_ceil(uint64_t{count}) * bits_of(element), 0, element,
                                     range);
  }

  llvm::DIType* record(bool is_union, const std::string& name, uint64_t bits, unsigned depth) {
    constexpr auto plain = llvm::DINode::FlagZero;
    std::vector<llvm::Metadata*> members;
    for (auto left = next<uint64_t>(); left != 0 && !failed(); --left) {
      const std::string member = quoted();
      const auto offset = next<uint64_t>();
      const auto field_bits = next<uint64_t>();
      llvm::DIType* own = type(depth);
      if (field_bits != 0 && bits_of(own) == 0) return fail();
      members.push_back(field_bits == 0
                            ? builder_.createMemberType(nullptr, member, nullptr, 0, bits_of(own),
                                                        0, offset, plain, own)
                            : builder_.createBitFieldMemberType(nullptr, member, nullptr, 0,
                                                                field_bits, offset, 0, plain, own));
    }
    const auto list = builder_.getOrCreateArray(members);
    if (is_union) return builder_.createUnionType(nullptr, name, nullptr, 0, bits, 0, plain, list);
    return builder_.createStructType(nullptr, name, nullptr, 0, bits, 0, plain, nullptr, list);
  }

  llvm::DIType* enumeration(const std::string& name, uint64_t bits) {
    std::vector<llvm::Metadata*> constants;
    for (auto left = next<uint64_t>(); left != 0 && !failed(); --left) {
      const std::string constant = quoted();
      if (constant.empty()) return fail();
      constants.push_back(builder_.createEnumerator(constant, next<int64_t>()));
    }
    return builder_.createEnumerationType(nullptr, name, nullptr, 0, bits, 0,
                                          builder_.getOrCreateArray(constants), nullptr);
  }

  llvm::DIBuilder& builder_;
  std::istringstream in_;
};

}  // namespace

llvm::DIType* read_type(llvm::DIBuilder& builder, const std::string& text) {
  TypeReader reader(builder, text);
  llvm::DIType* type = reader.type(0);
  return reader.failed() ? nullptr : type;
}

bool is_pointer(const llvm::DIType* type) {
  return without_names(type)->getTag() == dwarf::DW_TAG_pointer_type;
}

}  // namespace trefoil::lanepipe
