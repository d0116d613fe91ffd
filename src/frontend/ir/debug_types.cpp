#include "frontend/ir/debug_types.h"

#include <llvm/ADT/APSInt.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <set>
#include <vector>

#include "util/concat.h"
#include "util/debug_notes.h"

namespace trefoil::compiler {
namespace {

namespace dwarf = llvm::dwarf;

constexpr size_t longest_text = 64 << 10;

class TypeWriter {
 public:
  std::optional<std::string> describe(const llvm::DIType* type) && {
    write(type, false);
    return failed_ ? std::nullopt : std::optional(text_);
  }

 private:
  static std::string name_of(const llvm::DIType& type) { return in_quotes(type.getName()); }

  void put(const auto&... words) { ((text_ += concat(words, ' ')), ...); }

  void write(const llvm::DIType* type, bool pointed_to) {
    failed_ |= text_.size() > longest_text;
    if (failed_) return;
    if (const auto* basic = llvm::dyn_cast_or_null<llvm::DIBasicType>(type)) {
      put("base", name_of(*basic), basic->getSizeInBits(), basic->getEncoding());
    } else if (const auto* derived = llvm::dyn_cast_or_null<llvm::DIDerivedType>(type)) {
      write_derived(*derived, pointed_to);
    } else if (const auto* composite = llvm::dyn_cast_or_null<llvm::DICompositeType>(type)) {
      write_composite(*composite, pointed_to);
    } else {
      put("void");
    }
  }

  void write_derived(const llvm::DIDerivedType& type, bool pointed_to) {
    const dwarf::Tag tag = type.getTag();
    if (tag == dwarf::DW_TAG_typedef) put("named", name_of(type));
    if (tag == dwarf::DW_TAG_pointer_type || tag == dwarf::DW_TAG_reference_type ||
        tag == dwarf::DW_TAG_rvalue_reference_type) {
      put("pointer");
      pointed_to = true;
    }
    write(type.getBaseType(), pointed_to);
  }

  void write_composite(const llvm::DICompositeType& type, bool pointed_to) {
    if (type.getTag() == dwarf::DW_TAG_array_type) return write_array(type, pointed_to);
    if (type.getTag() == dwarf::DW_TAG_enumeration_type) return write_enumeration(type);
    failed_ |= type.isForwardDecl() && type.getName().substr(0, 7) == "opencl_";
    // A debugger finds a struct by its name, which ends the description of a list or a tree.
    const bool is_known = !type.getName().empty() && !seen_.insert(&type).second;
    if (type.isForwardDecl() || (pointed_to && is_known)) return put("declared", name_of(type));

    std::vector<const llvm::DIDerivedType*> members;
    for (const llvm::DINode* element : type.getElements()) {
      const auto* member = llvm::dyn_cast<llvm::DIDerivedType>(element);
      if (member && !member->isStaticMember() && member->getTag() != dwarf::DW_TAG_friend) {
        members.push_back(member);
      }
    }
    put(type.getTag() == dwarf::DW_TAG_union_type ? "union" : "struct", name_of(type),
        type.getSizeInBits(), members.size());
    for (const llvm::DIDerivedType* member : members) {
      put(name_of(*member), member->getOffsetInBits(),
          member->isBitField() ? member->getSizeInBits() : 0);
      write(member->getBaseType(), false);
    }
  }

  void write_array(const llvm::DICompositeType& type, bool pointed_to) {
    for (const llvm::DINode* element : type.getElements()) {
      const auto* count = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(
          llvm::cast<llvm::DISubrange>(element)->getRawCountNode());
      put(type.isVector() ? "vector" : "array",
          count ? std::max<int64_t>(count->getSExtValue(), 0) : 0);
    }
    write(type.getBaseType(), pointed_to);
  }

  void write_enumeration(const llvm::DICompositeType& type) {
    put("enum", name_of(type), type.getSizeInBits(), type.getElements().size());
    for (const llvm::DINode* element : type.getElements()) {
      const auto* constant = llvm::cast<llvm::DIEnumerator>(element);
      const llvm::APSInt value(constant->getValue(), constant->isUnsigned());
      put(in_quotes(constant->getName()), value.extOrTrunc(64).getSExtValue());
    }
  }

  std::string text_;
  std::set<const llvm::DIType*> seen_;
  bool failed_ = false;
};

}  // namespace

std::optional<std::string> describe_type(const llvm::DIType* type) {
  return TypeWriter().describe(type);
}

}  // namespace trefoil::compiler
