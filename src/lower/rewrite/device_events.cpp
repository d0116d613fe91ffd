// What a kernel does with a clk_event_t. Each of these does nothing with an invalid one.

#include "lower/rewrite/enqueue_tables.h"

namespace trefoil::lower {
namespace {

using Operands = std::span<nir_def* const>;

nir_def* create_user_event(nir_builder* b, Operands) {
  const EnqueueTables tables(b);
  nir_def* event = tables.make_event(EventStatus::unset, 1);
  nir_def* failed = nir_ieq_imm(b, event, 0);
  build_if(b, failed,
           [&] { tables.note(nir_imm_int(b, static_cast<int>(EnqueueError::no_event_left))); });
  return nir_bcsel(b, failed, nir_imm_int64(b, -1), event);  // CLK_NULL_EVENT
}

void set_status(nir_builder* b, const Fields& event, nir_def* status) {
  build_if(b, nir_ile_imm(b, status, 0), [&] {
    event.exchange_if(offsetof(EventSlot, status),
                      nir_imm_int(b, static_cast<int>(EventStatus::unset)), status);
  });
}

// The status of a command's event changes only while no kernel runs.
void capture_profile(nir_builder* b, const Fields& event, nir_def* destination) {
  nir_def* status = event.load_atomically(offsetof(EventSlot, status), 32);
  nir_if* finished = nir_push_if(b, nir_ile_imm(b, status, 0));
  Fields(b, destination)
      .copy_from(event.plus(offsetof(EventSlot, times)),
                 nir_imm_int64(b, sizeof(EventSlot::times)));
  nir_push_else(b, finished);
  event.store_atomically(offsetof(EventSlot, profile_destination), destination);
  nir_pop_if(b, finished);
}

void change(nir_builder* b, SpvOp opcode, Operands values) {
  const EnqueueTables tables(b);
  build_if(b, tables.is_event(values[0]), [&] {
    if (opcode == SpvOpSetUserEventStatus) {
      set_status(b, tables.event(values[0]), nir_u2u32(b, values[1]));
    } else if (opcode == SpvOpCaptureEventProfilingInfo) {
      build_if(b, nir_ine_imm(b, values[2], 0),
               [&] { capture_profile(b, tables.event(values[0]), values[2]); });
    } else {
      tables.add_references(values[0], opcode == SpvOpRetainEvent ? 1 : -1);
    }
  });
}

}  // namespace

bool rewrite_device_event(Slice& slice, Instruction instruction) {
  const SpvOp opcode = instruction.opcode();
  if (opcode < SpvOpRetainEvent || opcode > SpvOpCaptureEventProfilingInfo) return false;
  if (opcode == SpvOpCreateUserEvent) {
    expand_scalars(slice, instruction, {}, 0, create_user_event);
  } else if (opcode == SpvOpIsValidEvent) {
    expand_scalars(slice, instruction, instruction.from(3), 1, [](nir_builder* b, Operands values) {
      return EnqueueTables(b).is_event(values[0]);
    });
  } else {
    expand_scalars(slice, instruction, instruction.from(1), instruction.size() - 1,
                   [=](nir_builder* b, Operands values) {
                     change(b, opcode, values);
                     return nullptr;
                   });
  }
  return true;
}

}  // namespace trefoil::lower
