#include "frontend/ptx/instructions.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>

#include "frontend/llvm_version.h"
#include "frontend/ptx/registers.h"
#include "util/bad_input.h"
#include "util/concat.h"

namespace trefoil::compiler::ptx {
namespace {

using llvm::StringRef;
using llvm::Value;

// The flag that `.cc` sets. The hardware inverts it for a borrow, so the two kinds must not mix.
struct Carry {
  Value* bit = nullptr;
  bool is_borrow = false;
};

// One instruction, such as `mad.hi.cc.u32 $0, $1, $2, $3`.
class Instruction {
 public:
  Instruction(llvm::IRBuilder<>& builder, Registers& registers, Carry& carry, StringRef text)
      : b(builder), registers_(registers), carry_(carry) {
    const auto [opcode, rest] = llvm::getToken(text);
    opcode.split(words_, '.');
    const StringRef type = words_.pop_back_val();
    if (words_.empty() || type.substr(1).getAsInteger(10, bits_) ||
        !llvm::is_contained(std::array{16U, 32U, 64U}, bits_)) {
      throw Unsupported();
    }
    kind_ = type.front();
    for (StringRef left = rest.trim(); !left.empty();) {
      const size_t end = left.find(',', left.front() == '{' ? left.find('}') : 0);
      operands_.push_back(left.take_front(end).trim());
      if (operands_.back().empty()) throw Unsupported();
      left = left.substr(end).substr(1).trim();
    }
  }

  void translate() {
    const StringRef name = words_.front();
    words_.erase(words_.begin());
    if (name == "red") {
      change_atomically();
    } else {
      const StringRef target = next_operand();
      registers_.write(target, name == "atom" ? change_atomically() : compute(name));
    }
    // A modifier that was not heeded might change the result.
    if (!words_.empty() || used_ != operands_.size()) throw Unsupported();
  }

 private:
  bool take(StringRef modifier) {
    const size_t before = words_.size();
    llvm::erase_if(words_, [&](StringRef word) { return word == modifier; });
    return words_.size() != before;
  }
  StringRef next_operand() {
    if (used_ == operands_.size()) throw Unsupported();
    return operands_[used_++];
  }
  Value* next() { return registers_.read(next_operand(), bits_); }
  Value* next_count() { return registers_.read(next_operand(), 32); }
  Value* wide(Value* value) { return b.CreateZExt(value, b.getIntNTy(2 * bits_)); }
  Value* narrow(Value* value) { return b.CreateTrunc(value, b.getIntNTy(bits_)); }
  Value* at_most(Value* count, unsigned limit) {
    return b.CreateSelect(b.CreateICmpULT(count, b.getInt32(limit)), count, b.getInt32(limit));
  }

  Value* compute(StringRef name) {
    if (name == "mov") return next();
    if (kind_ == 'f') throw Unsupported();
    if (name == "not") return b.CreateNot(next());
    if (name == "mul") return multiply(true);
    const bool takes_carry = name.consume_back("c");
    if (name == "add" || name == "sub") return add(next(), name == "sub", takes_carry);
    if (name == "mad") return add(multiply(false), false, takes_carry);
    if (takes_carry) throw Unsupported();

    Value* first = next();
    if (name == "and") return b.CreateAnd(first, next());
    if (name == "or") return b.CreateOr(first, next());
    if (name == "xor") return b.CreateXor(first, next());
    if (name == "shl" || name == "shr") return shift(first, name == "shl");
    if (bits_ != 32 || kind_ == 's') throw Unsupported();
    if (name == "bfe") return extract_field(first);
    Value* second = next();
    if (name == "bfi") return insert_field(first, second);
    if (name == "lop3") return look_up_bits({first, second, next()});
    Value* both = b.CreateOr(wide(first), b.CreateShl(wide(second), 32));
    if (name == "prmt") return pick_bytes(both);
    if (name == "shf") return shift_pair(both);
    throw Unsupported();
  }

  Value* multiply(bool may_be_wide) {
    const auto factor = [&] {
      return b.CreateIntCast(next(), b.getIntNTy(2 * bits_), kind_ == 's');
    };
    Value* first = factor();
    Value* product = b.CreateMul(first, factor());
    if (take("lo")) return narrow(product);
    if (take("hi")) return narrow(b.CreateLShr(product, bits_));
    if (may_be_wide && bits_ < 64 && take("wide")) return product;
    throw Unsupported();
  }

  Value* add(Value* first, bool subtracts, bool takes_carry) {
    Value* second = wide(next());
    if (takes_carry) {
      if (!carry_.bit || carry_.is_borrow != subtracts) throw Unsupported();
      second = b.CreateAdd(second, wide(carry_.bit));
    }
    Value* exact = subtracts ? b.CreateSub(wide(first), second) : b.CreateAdd(wide(first), second);
    if (take("cc")) {
      carry_ = {b.CreateICmpNE(narrow(b.CreateLShr(exact, bits_)), b.getIntN(bits_, 0)), subtracts};
    }
    return narrow(exact);
  }

  // Unlike OpenCL's, a count does not wrap round.
  Value* shift(Value* value, bool left) {
    Value* count = next_count();
    Value* held = b.CreateZExtOrTrunc(at_most(count, bits_ - 1), value->getType());
    if (!left && kind_ == 's') return b.CreateAShr(value, held);
    return b.CreateSelect(b.CreateICmpULT(count, b.getInt32(bits_)),
                          left ? b.CreateShl(value, held) : b.CreateLShr(value, held),
                          b.getIntN(bits_, 0));
  }

  Value* shift_pair(Value* both) {
    const bool clamps = take("clamp"), left = take("l");
    if ((!clamps && !take("wrap")) || (!left && !take("r"))) throw Unsupported();
    Value* count = wide(clamps ? at_most(next(), 32) : b.CreateAnd(next(), 31));
    return narrow(left ? b.CreateLShr(b.CreateShl(both, count), 32) : b.CreateLShr(both, count));
  }

  // A field's position or length.
  Value* next_measure() { return wide(at_most(b.CreateAnd(next(), 0xff), 32)); }
  Value* next_mask() { return b.CreateNot(b.CreateShl(b.getInt64(UINT64_MAX), next_measure())); }

  Value* extract_field(Value* value) {
    Value* shifted = b.CreateLShr(wide(value), next_measure());
    return narrow(b.CreateAnd(shifted, next_mask()));
  }

  Value* insert_field(Value* field, Value* base) {
    Value* position = next_measure();
    Value* mask = narrow(b.CreateShl(next_mask(), position));
    Value* moved = narrow(b.CreateShl(wide(field), position));
    return b.CreateXor(base, b.CreateAnd(b.CreateXor(base, moved), mask));
  }

  // The last operand is the truth table, in whose index the first is the highest bit.
  Value* look_up_bits(const std::array<Value*, 3>& inputs) {
    const auto* table = llvm::dyn_cast<llvm::ConstantInt>(next());
    if (!table) throw Unsupported();
    Value* result = b.getInt32(0);
    for (unsigned row = 0; row < 8; ++row) {
      if (!table->getValue()[row]) continue;
      Value* term = b.getInt32(UINT32_MAX);
      for (unsigned index = 0; index < inputs.size(); ++index) {
        term =
            b.CreateAnd(row & 4 >> index ? inputs.at(index) : b.CreateNot(inputs.at(index)), term);
      }
      result = b.CreateOr(term, result);
    }
    return result;
  }

  // Each nibble of the selector names one of the eight bytes, or with its top bit that byte's sign.
  Value* pick_bytes(Value* both) {
    Value* selector = next();
    Value* result = b.getInt32(0);
    for (uint64_t place = 0; place < 4; ++place) {
      Value* nibble = b.CreateLShr(selector, 4 * place);
      Value* lowest = narrow(b.CreateLShr(both, wide(b.CreateShl(b.CreateAnd(nibble, 7), 3))));
      Value* byte = b.CreateSelect(b.CreateIsNull(b.CreateAnd(nibble, 8)), lowest,
                                   b.CreateAShr(b.CreateShl(lowest, 24), 31));
      result = b.CreateOr(b.CreateShl(b.CreateAnd(byte, 0xff), 8 * place), result);
    }
    return result;
  }

  Value* change_atomically() {
    // The pointer's type says where it leads.
    for (const char* modifier : {"global", "shared", "relaxed", "gpu"}) take(modifier);
    Value* pointer = registers_.pointer(next_operand());
    const bool is_real = kind_ == 'f';
    if (words_.size() != 1 || bits_ == 16) throw Unsupported();
    llvm::Type* type = !is_real      ? b.getIntNTy(bits_)
                       : bits_ == 32 ? b.getFloatTy()
                                     : b.getDoubleTy();
    pointer =
        b.CreateBitCast(pointer, pointer_to(type, pointer->getType()->getPointerAddressSpace()));
    Value* operand = b.CreateBitCast(next(), type);
    constexpr auto order = llvm::AtomicOrdering::Monotonic;
    const llvm::Align alignment(bits_ / 8);
    if (!is_real && take("cas")) {
      return b.CreateExtractValue(
          b.CreateAtomicCmpXchg(pointer, operand, next(), alignment, order, order), 0);
    }
    using Change = llvm::AtomicRMWInst;
    const auto operation = llvm::StringSwitch<Change::BinOp>(words_.pop_back_val())
                               .Case("add", is_real ? Change::FAdd : Change::Add)
                               .Case("min", kind_ == 's' ? Change::Min : Change::UMin)
                               .Case("max", kind_ == 's' ? Change::Max : Change::UMax)
                               .Case("and", Change::And)
                               .Case("or", Change::Or)
                               .Case("xor", Change::Xor)
                               .Case("exch", Change::Xchg)
                               .Default(Change::BAD_BINOP);
    if (operation == Change::BAD_BINOP || is_real != (operation == Change::FAdd))
      throw Unsupported();
    return b.CreateAtomicRMW(operation, pointer, operand, alignment, order);
  }

  llvm::IRBuilder<>& b;
  Registers& registers_;
  Carry& carry_;
  llvm::SmallVector<StringRef> words_;  // Of the opcode, as far as they have not been heeded.
  char kind_ = 0;                       // The letter of its type.
  unsigned bits_ = 0;
  llvm::SmallVector<StringRef> operands_;
  size_t used_ = 0;
};

void translate_statement(llvm::CallInst& statement, StringRef source, Carry& carry) {
  llvm::SmallVector<StringRef> lines, pieces;
  source.split(lines, '\n');
  std::string text;
  for (const StringRef line : lines) text += line.split("//").first.str() + ' ';
  StringRef(text).split(pieces, ';');
  llvm::IRBuilder<> builder(&statement);
  StringRef current = StringRef(text).trim();
  try {
    Registers registers(builder, statement);
    llvm::StringSet<> declared;
    for (const StringRef piece : pieces) {
      const StringRef trimmed = piece.ltrim("{} \t").rtrim();
      if (trimmed.empty()) continue;
      current = trimmed;
      if (llvm::getToken(trimmed, ". \t").first != "reg") {
        Instruction(builder, registers, carry, trimmed).translate();
        continue;
      }
      // Scopes are not followed, so no name may hide another.
      for (auto next = llvm::getToken(trimmed, ", \t"); !next.first.empty();
           next = llvm::getToken(next.second, ", \t")) {
        if (next.first.front() != '.' && !declared.insert(next.first).second) throw Unsupported();
      }
    }
    registers.deliver();
  } catch (const Unsupported&) {
    throw BadInput(concat("function '", statement.getFunction()->getName().str(),
                          "' has inline assembly that Trefoil cannot translate: ", current.str()));
  }
  statement.eraseFromParent();
}

}  // namespace

bool translate_statements(llvm::Function& function) {
  bool found = false;
  for (llvm::BasicBlock& block : function) {
    Carry carry;
    // Translating removes the instructions that take a statement's results too.
    std::vector<llvm::CallInst*> calls;
    for (llvm::Instruction& instruction : block) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) calls.push_back(call);
    }
    for (llvm::CallInst* call : calls) {
      const auto* assembly = llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand());
      if (!assembly) {
        if (!llvm::isa<llvm::IntrinsicInst>(call)) carry = {};
      } else if (!StringRef(assembly->getAsmString()).trim().empty()) {
        translate_statement(*call, assembly->getAsmString(), carry);
        found = true;
      }
    }
  }
  return found;
}

}  // namespace trefoil::compiler::ptx
