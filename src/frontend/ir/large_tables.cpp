#include "frontend/ir/large_tables.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include <string>
#include <utility>
#include <vector>

#include "frontend/llvm_version.h"
#include "program/module.h"

namespace trefoil::compiler {
namespace {

// Of words in a row, and of members in a struct.
constexpr size_t most_elements = 1024;
constexpr size_t row_bytes = most_elements * sizeof(uint64_t);

// Lays a constant out as packed structs of rows, runs of zeros and addresses.
class Packer {
 public:
  explicit Packer(const llvm::Module& module)
      : context_(module.getContext()), layout_(module.getDataLayout()) {}

  llvm::Constant* pack(llvm::Constant& constant) {
    add(constant, 0);
    pad_to(layout_.getTypeAllocSize(constant.getType()));
    end_row();
    do {
      const std::vector<llvm::Constant*> members = std::exchange(pieces_, {});
      for (llvm::ArrayRef<llvm::Constant*> rest = members; !rest.empty();) {
        const auto group = rest.take_front(most_elements);
        pieces_.push_back(llvm::ConstantStruct::getAnon(context_, group, true));
        rest = rest.drop_front(group.size());
      }
    } while (pieces_.size() > 1);
    return pieces_.front();
  }

 private:
  void add(llvm::Constant& constant, uint64_t offset) {
    if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant)) return;
    if (llvm::isa<llvm::ConstantAggregate>(constant)) {
      add_members(constant, offset);
      return;
    }
    pad_to(offset);
    if (const auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(&constant)) {
      append(data->getRawDataValues());
    } else if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant)) {
      append(integer->getValue());
    } else if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant)) {
      append(real->getValueAPF().bitcastToAPInt());
    } else {
      // An address is not known yet, and stays as it is.
      end_row();
      pieces_.push_back(&constant);
      size_ += layout_.getTypeAllocSize(constant.getType());
    }
  }

  void add_members(const llvm::Constant& aggregate, uint64_t offset) {
    auto* record = llvm::dyn_cast<llvm::StructType>(aggregate.getType());
    for (const llvm::Use& member : aggregate.operands()) {
      const unsigned index = member.getOperandNo();
      const uint64_t place = record ? layout_.getStructLayout(record)->getElementOffset(index)
                                    : layout_.getTypeAllocSize(member->getType()) * index;
      add(*llvm::cast<llvm::Constant>(member), offset + place);
    }
  }

  void pad_to(uint64_t offset) {
    const uint64_t gap = offset - size_;
    if (gap < row_bytes) {
      append(std::string(gap, '\0'));
      return;
    }
    end_row();
    pieces_.push_back(
        llvm::Constant::getNullValue(llvm::ArrayType::get(llvm::Type::getInt8Ty(context_), gap)));
    size_ = offset;
  }

  void append(const llvm::APInt& bits) {
    append(llvm::StringRef(reinterpret_cast<const char*>(bits.getRawData()),
                           (bits.getBitWidth() + 7) / 8));
  }

  void append(llvm::StringRef bytes) {
    size_ += bytes.size();
    while (!bytes.empty()) {
      const llvm::StringRef part = bytes.take_front(row_bytes - row_.size());
      row_ += part;
      bytes = bytes.drop_front(part.size());
      if (row_.size() == row_bytes) end_row();
    }
  }

  void end_row() {
    llvm::StringRef rest = row_;
    for (const unsigned size : {sizeof(uint64_t), sizeof(uint8_t)}) {
      const size_t count = rest.size() / size;
      if (count == 0) continue;
      pieces_.push_back(llvm::ConstantDataArray::getRaw(rest.take_front(count * size), count,
                                                        llvm::Type::getIntNTy(context_, size * 8)));
      rest = rest.drop_front(count * size);
    }
    row_.clear();
  }

  llvm::LLVMContext& context_;
  const llvm::DataLayout& layout_;
  std::vector<llvm::Constant*> pieces_;
  std::string row_;
  uint64_t size_ = 0;  // Of the pieces and the row.
};

// The old type must go with the old variable: where an array's elements differ in form, Clang
// makes it a struct with a member for each.
void replace_addresses(llvm::GlobalVariable& old, llvm::GlobalVariable& packed) {
  const llvm::DataLayout& layout = old.getParent()->getDataLayout();
  llvm::Type* byte = llvm::Type::getInt8Ty(old.getContext());
  llvm::Constant* bytes =
      llvm::ConstantExpr::getBitCast(&packed, pointer_to(byte, old.getAddressSpace()));
  for (llvm::User* user : llvm::to_vector(old.users())) {
    auto* address = llvm::dyn_cast<llvm::GEPOperator>(user);
    llvm::APInt offset(64, 0);
    if (!address || !llvm::isa<llvm::Constant>(user) ||
        !address->accumulateConstantOffset(layout, offset)) {
      continue;
    }
    address->replaceAllUsesWith(llvm::ConstantExpr::getBitCast(
        llvm::ConstantExpr::getGetElementPtr(byte, bytes,
                                             llvm::ConstantInt::get(old.getContext(), offset)),
        address->getType()));
  }
  old.replaceAllUsesWith(llvm::ConstantExpr::getBitCast(&packed, old.getType()));
}

}  // namespace

bool is_large_table(const llvm::GlobalVariable& global) {
  const llvm::DataLayout& layout = global.getParent()->getDataLayout();
  return global.hasInitializer() &&
         llvm::isa<llvm::ConstantAggregate, llvm::ConstantDataArray>(global.getInitializer()) &&
         layout.getTypeAllocSize(global.getValueType()) >= large_table_size;
}

void pack_large_tables(llvm::Module& module) {
  const llvm::DataLayout& layout = module.getDataLayout();
  for (llvm::GlobalVariable& table : llvm::make_early_inc_range(module.globals())) {
    if (!is_large_table(table)) continue;
    llvm::Constant* contents = Packer(module).pack(*table.getInitializer());
    auto* packed = new llvm::GlobalVariable(module, contents->getType(), table.isConstant(),
                                            table.getLinkage(), contents, "", &table,
                                            table.getThreadLocalMode(), table.getAddressSpace());
    packed->copyAttributesFrom(&table);
    packed->setAlignment(layout.getPreferredAlign(&table));
    packed->takeName(&table);
    replace_addresses(table, *packed);
    table.eraseFromParent();
  }
}

}  // namespace trefoil::compiler
