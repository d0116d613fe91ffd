#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "simulator/amd/isa/operands.h"

namespace trefoil::simulator {

// An exact integer result. It wraps to its type, or saturates if the instruction says "clamp".
template <typename Integer>
struct Exact {
  using Type = Integer;
  int64_t value;
};

// The type as an opcode's name has it, such as "u16".
template <typename Value>
std::string suffix() {
  return (is_real<Value>            ? "f"
          : std::is_signed_v<Value> ? "i"
                                    : "u") +
         std::to_string(bit_size<Value>);
}

// What each opcode does, by its name on RDNA 2.
class Operations {
 public:
  // Knows RDNA 3's names too. Null if the opcode is not simulated.
  static const Operation* find(std::string name);

  void add(const std::string& name, Operation operation);
  void add(const std::string& name, decltype(Operation::run) run) {
    add(name, Operation{std::move(run)});
  }

  // An operation on each lane by itself. The function's signature gives the types of the operands.
  template <typename Function>
  void add_lanewise(const std::string& name, Function function) {
    add(name, lanewise(function, &Function::operator()));
  }

 private:
  Operations();

  template <typename Result>
  static auto narrow(Result result, bool /*clamp*/) {
    return result;
  }

  template <typename Integer>
  static Integer narrow(Exact<Integer> result, bool clamp) {
    using Limits = std::numeric_limits<Integer>;
    return clamp ? std::clamp<int64_t>(result.value, Limits::min(), Limits::max()) : result.value;
  }

  template <typename Function, typename Result, typename... Sources>
  static Operation lanewise(Function function, Result (Function::*)(Sources...) const) {
    using Stored = decltype(narrow(Result(), false));
    const auto run = [function](Wave& wave, const Instruction& instruction) {
      [&]<size_t... position>(std::index_sequence<position...>) {
        const std::tuple sources{read_lanes<Sources>(wave, instruction[position + 1])...};
        Lanes<Stored> results{};
        // A loop with no gaps is vectorised. The idle lanes in it do no harm.
        const unsigned lanes = std::bit_width(wave.active);
        const bool clamp = instruction.clamp;
        for (unsigned lane = 0; lane < lanes; ++lane) {
          results[lane] = narrow(function(std::get<position>(sources)[lane]...), clamp);
        }
        write_lanes(wave, instruction, results);
      }
      (std::index_sequence_for<Sources...>());
    };
    unsigned narrow_operands = bit_size<Stored> == 16;
    unsigned position = 0;
    ((narrow_operands |= (bit_size<Sources> == 16) << ++position), ...);
    return {run, narrow_operands, is_real<Result> || !std::is_same_v<Result, Stored>};
  }

  std::map<std::string, Operation> by_name_;
};

// Each has a file.
void add_scalar_operations(Operations& operations);
void add_control_operations(Operations& operations);
void add_integer_operations(Operations& operations);
void add_real_operations(Operations& operations);
void add_comparisons(Operations& operations);
void add_cross_lane_operations(Operations& operations);
void add_memory_operations(Operations& operations);
void add_local_memory_operations(Operations& operations);
void add_image_operations(Operations& operations);

}  // namespace trefoil::simulator
