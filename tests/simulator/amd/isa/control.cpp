// Branches, barriers, and the state of a wave.

#include "simulator/amd/fault.h"
#include "simulator/amd/isa/operations.h"

namespace trefoil::simulator {
namespace {

void add_branch(Operations& operations, const std::string& name, bool (*taken)(const Wave&)) {
  operations.add(name, [=](Wave& wave, const Instruction& instruction) {
    if (taken(wave)) wave.next += 4 * int16_t(instruction.words[0]);
  });
}

void require_nearest(unsigned rounding_mode) {
  if (rounding_mode != 0) throw Fault("only rounding to nearest is simulated");
}

void set_hardware_register(Wave& wave, const Instruction& instruction, uint32_t value) {
  enum { mode = 1, flat_scratch_low = 20, flat_scratch_high = 21 };
  const uint32_t place = instruction.words[0];
  const unsigned first = field(place, 6, 5);
  const uint32_t mask = low_bits(field(place, 11, 5) + 1) << first;
  const auto merge = [&](uint32_t old) { return (old & ~mask) | (value << first & mask); };
  switch (field(place, 0, 6)) {
    case mode:
      require_nearest(field(merge(0), 0, 4));
      wave.denormal_mode = field(merge(wave.denormal_mode << 4), 4, 4);
      break;
    case flat_scratch_low:
      wave.flat_scratch = join_words(merge(wave.flat_scratch), wave.flat_scratch >> 32);
      break;
    case flat_scratch_high:
      wave.flat_scratch = join_words(wave.flat_scratch, merge(wave.flat_scratch >> 32));
      break;
    default: throw Fault("that hardware register is not simulated");
  }
}

}  // namespace

void add_control_operations(Operations& operations) {
  // Each instruction is complete before the next begins, so there is nothing to wait for. The only
  // message of a compute shader frees its registers early.
  for (const char* name :
       {"s_nop", "v_nop", "s_waitcnt", "s_waitcnt_vscnt", "s_waitcnt_vmcnt", "s_waitcnt_lgkmcnt",
        "s_waitcnt_expcnt", "s_waitcnt_depctr", "s_clause", "s_delay_alu", "s_inst_prefetch",
        "s_setprio", "s_sleep", "s_sendmsg", "s_version"}) {
    operations.add(name, [](Wave&, const Instruction&) {});
  }

  add_branch(operations, "s_branch", [](const Wave&) { return true; });
  add_branch(operations, "s_cbranch_scc0", [](const Wave& wave) { return !wave.scalars[scc]; });
  add_branch(operations, "s_cbranch_scc1", [](const Wave& wave) { return !!wave.scalars[scc]; });
  add_branch(operations, "s_cbranch_vccz", [](const Wave& wave) { return !wave.mask(vcc); });
  add_branch(operations, "s_cbranch_vccnz", [](const Wave& wave) { return !!wave.mask(vcc); });
  add_branch(operations, "s_cbranch_execz", [](const Wave& wave) { return !wave.mask(exec); });
  add_branch(operations, "s_cbranch_execnz", [](const Wave& wave) { return !!wave.mask(exec); });
  operations.add("s_getpc_b64", [](Wave& wave, const Instruction& instruction) {
    write_scalar(wave, instruction[0], wave.next);
  });
  operations.add("s_setpc_b64", [](Wave& wave, const Instruction& instruction) {
    wave.next = read_scalar<uint64_t>(wave, instruction[0]) & low_bits(48);
  });
  operations.add("s_barrier",
                 [](Wave& wave, const Instruction&) { wave.state = Wave::State::at_barrier; });
  operations.add("s_endpgm",
                 [](Wave& wave, const Instruction&) { wave.state = Wave::State::ended; });

  operations.add("s_round_mode", [](Wave&, const Instruction& instruction) {
    require_nearest(field(instruction.words[0], 0, 4));
  });
  operations.add("s_denorm_mode", [](Wave& wave, const Instruction& instruction) {
    wave.denormal_mode = field(instruction.words[0], 0, 4);
  });
  operations.add("s_setreg_b32", [](Wave& wave, const Instruction& instruction) {
    set_hardware_register(wave, instruction, read_scalar<uint32_t>(wave, instruction[0]));
  });
  operations.add("s_setreg_imm32_b32", [](Wave& wave, const Instruction& instruction) {
    set_hardware_register(wave, instruction, instruction.words[1]);
  });
}

}  // namespace trefoil::simulator
