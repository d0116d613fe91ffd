#include "frontend/ir/built_in_calls.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <utility>

#include "frontend/ir/instruction_calls.h"
#include "frontend/llvm_version.h"
#include "util/concat.h"

namespace trefoil::compiler {
namespace {

// A work-item function must give 0 or 1 for a dimension past the third, where the translator reads
// past the end of a vector.
void guard_dimensions(llvm::Module& module) {
  constexpr auto functions = std::to_array<std::pair<const char*, uint64_t>>({
      {"_Z13get_global_idj", 0},
      {"_Z12get_local_idj", 0},
      {"_Z12get_group_idj", 0},
      {"_Z17get_global_offsetj", 0},
      {"_Z15get_global_sizej", 1},
      {"_Z14get_local_sizej", 1},
      {"_Z14get_num_groupsj", 1},
      {"_Z23get_enqueued_local_sizej", 1},
  });
  for (const auto& [name, beyond] : functions) {
    llvm::Function* function = module.getFunction(name);
    if (!function) continue;
    for (llvm::User* user : function->users()) {
      auto* call = llvm::cast<llvm::CallInst>(user);
      llvm::Value* dimension = call->getArgOperand(0);
      llvm::IRBuilder<> builder(call);
      llvm::Value* valid = builder.CreateICmpULT(dimension, builder.getInt32(3));
      if (valid == builder.getTrue()) continue;
      call->setArgOperand(0, builder.CreateSelect(valid, dimension, builder.getInt32(0)));
      auto* result = llvm::SelectInst::Create(valid, call, builder.getInt64(beyond), "",
                                              place_before(call->getNextNode()));
      call->replaceUsesWithIf(result, [&](llvm::Use& use) { return use.getUser() != result; });
    }
  }
}

// Clang declares wait_group_events() with a generic pointer even where the language has none.
void wait_through_private_pointers(llvm::Module& module) {
  llvm::Function* generic = module.getFunction("_Z17wait_group_eventsiPU3AS49ocl_event");
  if (!generic) return;
  for (llvm::User* user : llvm::make_early_inc_range(generic->users())) {
    auto* call = llvm::cast<llvm::CallInst>(user);
    auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastInst>(call->getArgOperand(1));
    if (!cast || cast->getSrcAddressSpace() != 0) continue;
    call->setCalledFunction(
        module.getOrInsertFunction("_Z17wait_group_eventsiP9ocl_event", call->getType(),
                                   generic->getArg(0)->getType(), cast->getSrcTy()));
    call->setArgOperand(1, cast->getPointerOperand());
    if (cast->use_empty()) cast->eraseFromParent();
  }
  if (generic->use_empty()) generic->eraseFromParent();
}

// The translator knows the integer dot products of vectors, but not those of packed words.
void unpack_dot_products(llvm::Module& module) {
  constexpr auto forms = std::to_array<std::array<const char*, 2>>({
      {"_Z21dot_4x8packed_uu_uintjj", "_Z3dotDv4_hS_"},
      {"_Z20dot_4x8packed_ss_intjj", "_Z3dotDv4_cS_"},
      {"_Z20dot_4x8packed_us_intjj", "_Z3dotDv4_hDv4_c"},
      {"_Z20dot_4x8packed_su_intjj", "_Z3dotDv4_cDv4_h"},
      {"_Z29dot_acc_sat_4x8packed_uu_uintjjj", "_Z11dot_acc_satDv4_hS_j"},
      {"_Z28dot_acc_sat_4x8packed_ss_intjji", "_Z11dot_acc_satDv4_cS_i"},
      {"_Z28dot_acc_sat_4x8packed_us_intjji", "_Z11dot_acc_satDv4_hDv4_ci"},
      {"_Z28dot_acc_sat_4x8packed_su_intjji", "_Z11dot_acc_satDv4_cDv4_hi"},
  });
  for (const auto& [packed_name, vector_name] : forms) {
    llvm::Function* packed = module.getFunction(packed_name);
    if (!packed) continue;
    std::vector<llvm::Type*> types = packed->getFunctionType()->params();
    types[0] = types[1] = llvm::FixedVectorType::get(llvm::Type::getInt8Ty(module.getContext()), 4);
    const llvm::FunctionCallee unpacked = module.getOrInsertFunction(
        vector_name, llvm::FunctionType::get(packed->getReturnType(), types, false));
    for (llvm::User* user : llvm::make_early_inc_range(packed->users())) {
      auto* call = llvm::cast<llvm::CallInst>(user);
      llvm::IRBuilder<> builder(call);
      for (const unsigned index : {0, 1}) {
        call->setArgOperand(index, builder.CreateBitCast(call->getArgOperand(index), types[index]));
      }
      call->setCalledFunction(unpacked);
    }
    packed->eraseFromParent();
  }
}

// A declaration's mangled name, in two parts.
struct BuiltInDeclaration {
  explicit BuiltInDeclaration(llvm::Function& declaration) : function(declaration) {
    llvm::StringRef rest = function.getName();
    size_t length = 0;
    if (!rest.consume_front("_Z") || rest.consumeInteger(10, length)) return;
    name = rest.take_front(length);
    parameters = rest.substr(length);
  }

  // Gives its calls to another built-in, whose type their arguments must already have.
  void replace(std::string_view new_name, llvm::FunctionType* type) const {
    const llvm::FunctionCallee other = function.getParent()->getOrInsertFunction(
        concat("_Z", new_name.size(), new_name, parameters), type);
    for (llvm::User* call : llvm::make_early_inc_range(function.users())) {
      llvm::cast<llvm::CallInst>(call)->setCalledFunction(other);
    }
    function.eraseFromParent();
  }

  llvm::Function& function;
  std::string name;
  std::string parameters;
};

// The translator crashes on a barrier or a fence whose arguments are not constants. The strongest
// of each argument is right for whatever the program passes.
void strengthen_fences(const BuiltInDeclaration& fence) {
  constexpr unsigned all_memory = 7;
  constexpr unsigned sequentially_consistent = 5;
  constexpr unsigned all_devices = 3;
  const size_t count = fence.function.arg_size();
  for (llvm::User* user : fence.function.users()) {
    for (llvm::Use& argument : llvm::cast<llvm::CallInst>(user)->args()) {
      if (llvm::isa<llvm::ConstantInt>(argument)) continue;
      const unsigned index = argument.getOperandNo();
      const unsigned strongest = index == 0           ? all_memory
                                 : index + 1 == count ? all_devices
                                                      : sequentially_consistent;
      argument = llvm::ConstantInt::get(argument->getType(), strongest);
    }
  }
}

// Translator 15 crashes on a compare-and-exchange of floating-point values, which compares bits.
void exchange_as_integers(BuiltInDeclaration exchange) {
  std::vector<llvm::Type*> types = exchange.function.getFunctionType()->params();
  if (!types.at(2)->isFloatTy() && !types[2]->isDoubleTy()) return;
  const bool single = types[2]->isFloatTy();
  types[2] = llvm::Type::getIntNTy(types[2]->getContext(), single ? 32 : 64);
  for (const unsigned index : {0, 1}) {
    types[index] = pointer_to(types[2], types[index]->getPointerAddressSpace());
  }
  for (llvm::User* user : exchange.function.users()) {
    auto* call = llvm::cast<llvm::CallInst>(user);
    llvm::IRBuilder<> builder(call);
    for (const unsigned index : {0, 1, 2}) {
      call->setArgOperand(index, builder.CreateBitCast(call->getArgOperand(index), types[index]));
    }
  }
  std::string& letters = exchange.parameters;
  const size_t values_end = std::min(letters.find("memory_order"), letters.size());
  std::ranges::replace(std::span(letters).first(values_end), single ? 'f' : 'd',
                       single ? 'i' : 'l');
  exchange.replace(exchange.name,
                   llvm::FunctionType::get(exchange.function.getReturnType(), types, false));
}

// Translator 15 crashes on the atomic arithmetic of halves. The device's scope serves for all, and
// sequential consistency for every order that is not relaxed.
void compute_halves_by_instruction(const BuiltInDeclaration& atomic) {
  const std::string_view operation = std::string_view(atomic.name).substr(sizeof "atomic_fetch", 3);
  const SpvOp opcode = operation == "min"   ? SpvOpAtomicFMinEXT
                       : operation == "max" ? SpvOpAtomicFMaxEXT
                                            : SpvOpAtomicFAddEXT;
  for (llvm::User* user : llvm::make_early_inc_range(atomic.function.users())) {
    auto* call = llvm::cast<llvm::CallInst>(user);
    llvm::IRBuilder<> b(call);
    llvm::Value* object = call->getArgOperand(0);
    llvm::Value* operand = call->getArgOperand(1);
    const bool relaxed = call->arg_size() > 2 && call->getArgOperand(2) == b.getInt32(0);
    const llvm::FunctionCallee instruction = atomic.function.getParent()->getOrInsertFunction(
        symbol_for({opcode}, object->getType()->getPointerAddressSpace()), call->getType(),
        object->getType(), b.getInt32Ty(), b.getInt32Ty(), call->getType());
    call->replaceAllUsesWith(b.CreateCall(
        instruction, {object, b.getInt32(SpvScopeDevice),
                      b.getInt32(relaxed ? 0 : SpvMemorySemanticsSequentiallyConsistentMask),
                      operation == "sub" ? b.CreateFNeg(operand) : operand}));
    call->eraseFromParent();
  }
  atomic.function.eraseFromParent();
}

// Translator 19 does not know these forms, in which the rounding mode means nothing.
void drop_rounding_of_integers(const BuiltInDeclaration& conversion) {
  llvm::FunctionType* type = conversion.function.getFunctionType();
  const size_t mode = conversion.name.rfind("_rt");
  if (mode != std::string::npos && type->getReturnType()->isIntOrIntVectorTy() &&
      type->getNumParams() == 1 && type->getParamType(0)->isIntOrIntVectorTy()) {
    conversion.replace(conversion.name.substr(0, mode), type);
  }
}

void legalize(const BuiltInDeclaration& built_in) {
  constexpr auto fences = std::to_array<std::string_view>(
      {"barrier", "work_group_barrier", "sub_group_barrier", "mem_fence", "read_mem_fence",
       "write_mem_fence", "atomic_work_item_fence"});
  const std::string& name = built_in.name;
  if (std::ranges::count(fences, name) != 0) {
    strengthen_fences(built_in);
  } else if (name.starts_with("atomic_compare_exchange_") && built_in.function.arg_size() >= 3) {
    exchange_as_integers(built_in);
  } else if (name.starts_with("atomic_fetch_") && built_in.function.getReturnType()->isHalfTy() &&
             built_in.function.arg_size() >= 2) {
    compute_halves_by_instruction(built_in);
  } else if (name.starts_with("convert_")) {
    drop_rounding_of_integers(built_in);
  } else if (name == "sub_group_non_uniform_broadcast") {
    // Before SPIR-V 1.5 its index must be a constant. Mesa makes the same of both.
    built_in.replace("sub_group_broadcast", built_in.function.getFunctionType());
  }
}

}  // namespace

void legalize_built_in_calls(llvm::Module& module) {
  unpack_dot_products(module);
  guard_dimensions(module);
  wait_through_private_pointers(module);
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (function.isDeclaration()) legalize(BuiltInDeclaration(function));
  }
}

}  // namespace trefoil::compiler
