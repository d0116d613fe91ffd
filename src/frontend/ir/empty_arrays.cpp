#include "frontend/ir/empty_arrays.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "frontend/llvm_version.h"

namespace trefoil::compiler {
namespace {

bool is_empty_array(const llvm::Type* type) {
  return type->isArrayTy() && type->getArrayNumElements() == 0;
}

bool is_or_ends_in_empty_array(const llvm::Type* type) {
  if (!type->isStructTy()) return is_empty_array(type);
  return llvm::any_of(type->subtypes(), is_empty_array);
}

void give_length(llvm::GlobalVariable& global) {
  auto* type = llvm::ArrayType::get(global.getValueType()->getArrayElementType(), 1);
  auto* sized = new llvm::GlobalVariable(*global.getParent(), type, global.isConstant(),
                                         global.getLinkage(), nullptr, "", &global,
                                         global.getThreadLocalMode(), global.getAddressSpace());
  sized->takeName(&global);
  for (llvm::User* user : llvm::make_early_inc_range(global.users())) {
    auto* address = llvm::dyn_cast<llvm::ConstantExpr>(user);
    if (!address || !llvm::isa<llvm::GEPOperator>(address)) continue;
    const llvm::SmallVector<llvm::Value*> indices(llvm::drop_begin(address->operand_values()));
    address->replaceAllUsesWith(llvm::ConstantExpr::getBitCast(
        llvm::ConstantExpr::getGetElementPtr(type, sized, indices), address->getType()));
  }
  global.replaceAllUsesWith(llvm::ConstantExpr::getBitCast(sized, global.getType()));
  global.eraseFromParent();
}

void address_by_bytes(llvm::Function& function) {
  const llvm::DataLayout& layout = function.getParent()->getDataLayout();
  std::vector<llvm::Instruction*> casts;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction);
    if (!address || !is_or_ends_in_empty_array(address->getSourceElementType())) continue;
    llvm::IRBuilder<> builder(address);
    llvm::Value* base = address->getPointerOperand();
    if (const auto* cast = llvm::dyn_cast<llvm::BitCastOperator>(base)) base = cast->getOperand(0);
    llvm::Value* bytes = builder.CreateGEP(
        builder.getInt8Ty(),
        builder.CreateBitCast(base, pointer_to(builder.getInt8Ty(), address->getAddressSpace())),
        offset_in_bytes(builder, layout, *address));
    casts.push_back(new llvm::BitCastInst(bytes, address->getType(), "", place_before(address)));
    address->replaceAllUsesWith(casts.back());
    address->eraseFromParent();
  }
  for (llvm::Instruction* cast : casts) {
    if (cast->use_empty()) cast->eraseFromParent();
  }
}

// A type whose size is its alignment.
llvm::Type* aligned_unit(llvm::LLVMContext& context, unsigned size) {
  constexpr unsigned word_size = sizeof(uint64_t);
  if (size <= word_size) return llvm::Type::getIntNTy(context, size * 8);
  return llvm::FixedVectorType::get(llvm::Type::getInt64Ty(context), size / word_size);
}

// Nothing indexes the struct any more, so only its size and its alignment matter. The alignment
// says where it lies in another struct.
void replace_members_by_filling(llvm::StructType& type, const llvm::DataLayout& layout) {
  llvm::SmallVector<llvm::Type*> members;
  if (const uint64_t size = layout.getTypeAllocSize(&type)) {
    const auto alignment = static_cast<unsigned>(layout.getABITypeAlign(&type).value());
    llvm::Type* unit = aligned_unit(type.getContext(), alignment);
    members.push_back(llvm::ArrayType::get(unit, size / alignment));
  }
  type.setBody(members, type.isPacked());
}

}  // namespace

void remove_empty_arrays(llvm::Module& module) {
  for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals())) {
    if (global.isDeclaration() && is_empty_array(global.getValueType())) give_length(global);
  }
  for (llvm::Function& function : module) address_by_bytes(function);
  const auto globals = module.globals();
  for (llvm::StructType* type : module.getIdentifiedStructTypes()) {
    // The type of a constant cannot change under it. The translator reports this rare case.
    const auto has_type = [&](auto& global) { return global.getValueType() == type; };
    if (is_or_ends_in_empty_array(type) && llvm::none_of(globals, has_type)) {
      replace_members_by_filling(*type, module.getDataLayout());
    }
  }
}

}  // namespace trefoil::compiler
