// See lower/pipe_layout.h. A reservation has its number of packets in the upper half, and its first
// slot plus one in the lower. So neither SPIR-V's null nor CLK_NULL_RESERVE_ID is one.

#include "lower/pipe_layout.h"
#include "lower/rewrite/handles.h"

namespace trefoil::lower {
namespace {

using Operands = std::span<nir_def* const>;

void fence(nir_builder* b, nir_memory_semantics order, mesa_scope meeting = SCOPE_NONE) {
  _nir_build_barrier(b, {.execution_scope = meeting,
                         .memory_scope = SCOPE_DEVICE,
                         .memory_semantics = order,
                         .memory_modes = nir_var_mem_global});
}

nir_def* is_valid(nir_builder* b, nir_def* reservation) {
  return nir_ugt_imm(b, nir_iadd_imm(b, reservation, 1), 1);
}

// Where a kernel has a packet.
struct Packet {
  Fields memory;
  nir_def* size;
};

class PipeEnd {
 public:
  PipeEnd(nir_builder* b, nir_def* pipe, bool reads)
      : b(b),
        pipe_(b, pipe),
        reads_(reads),
        capacity_(pipe_.load_fixed(offsetof(PipeHeader, capacity), 32)) {}

  nir_def* capacity() const { return capacity_; }

  // Reserved packets count as written, or as read.
  nir_def* packet_count() const {
    nir_def* read = pipe_.load_atomically(offsetof(PipeHeader, read_position), 64);
    nir_def* written = pipe_.load_atomically(offsetof(PipeHeader, write_position), 64);
    nir_def* laps = nir_isub(b, upper(written), upper(read));
    nir_def* slots = nir_isub(b, lower(written), lower(read));
    return nir_umin(b, nir_iadd(b, nir_imul(b, laps, capacity_), slots), capacity_);
  }

  nir_def* reserve(nir_def* wanted, nir_def* packet_size) const {
    nir_def* count = nir_u2u32(b, wanted);
    nir_def* possible =
        nir_iand(b, nir_uge(b, nir_u2u64(b, capacity_), wanted), holds(packet_size));
    const Claim claim = take(count, [&](nir_def* position) {
      const Variable ready(b, possible);
      build_for(b, nir_imm_int(b, 0), nir_bcsel(b, possible, count, nir_imm_int(b, 0)),
                nir_imm_int(b, 1), [&](nir_def* index) {
                  ready.set(is_ready(advanced(position, index)));
                  nir_break_if(b, nir_inot(b, ready.get()));
                });
      return ready.get();
    });
    return nir_bcsel(b, claim.succeeded, pair(count, nir_iadd_imm(b, lower(claim.position), 1)),
                     nir_imm_int64(b, -1));
  }

  void commit(nir_def* reservation) const {
    fence(b, NIR_MEMORY_RELEASE);
    build_for(b, nir_imm_int(b, 0), size_of(reservation), nir_imm_int(b, 1), [&](nir_def* index) {
      const Fields count = count_of(slot_in(reservation, index));
      count.store_atomically(0, nir_iadd_imm(b, count.load(0, 8), 1));
    });
  }

  nir_def* transfer(const Packet& packet) const {
    nir_def* possible = holds(packet.size);
    const Claim claim = take(nir_imm_int(b, 1), [&](nir_def* position) {
      return nir_iand(b, possible, is_ready(position));
    });
    build_if(b, claim.succeeded, [&] {
      copy(lower(claim.position), packet);
      fence(b, NIR_MEMORY_RELEASE);
      count_of(lower(claim.position))
          .store_atomically(0, nir_iadd_imm(b, count_when_ready(claim.position), 1));
    });
    return result_of(claim.succeeded);
  }

  nir_def* transfer(nir_def* reservation, nir_def* index, const Packet& packet) const {
    nir_def* inside = nir_ult(b, index, nir_u2u64(b, size_of(reservation)));
    nir_def* possible = nir_iand(b, inside, holds(packet.size));
    build_if(b, possible, [&] { copy(slot_in(reservation, nir_u2u32(b, index)), packet); });
    return result_of(possible);
  }

 private:
  struct Claim {
    nir_def* position;
    nir_def* succeeded;
  };

  nir_def* upper(nir_def* value) const { return nir_u2u32(b, nir_ushr_imm(b, value, 32)); }
  nir_def* lower(nir_def* value) const { return nir_u2u32(b, value); }
  nir_def* pair(nir_def* upper, nir_def* lower) const {
    return nir_ior(b, nir_ishl_imm(b, nir_u2u64(b, upper), 32), nir_u2u64(b, lower));
  }
  nir_def* result_of(nir_def* succeeded) const {
    return nir_iadd_imm(b, nir_b2i32(b, succeeded), -1);
  }

  nir_def* slot_size() const {
    return nir_u2u64(b, pipe_.load_fixed(offsetof(PipeHeader, packet_size), 32));
  }
  nir_def* holds(nir_def* packet_size) const { return nir_uge(b, slot_size(), packet_size); }

  nir_def* advanced(nir_def* position, nir_def* count) const {
    nir_def* sum = nir_iadd(b, position, nir_u2u64(b, count));
    nir_def* to_next_lap = nir_u2u64(b, nir_ineg(b, capacity_));
    return nir_bcsel(b, nir_ult(b, lower(sum), capacity_), sum, nir_iadd(b, sum, to_next_lap));
  }

  Fields count_of(nir_def* slot) const { return pipe_.plus(sizeof(PipeHeader)).plus(slot); }
  nir_def* count_when_ready(nir_def* position) const {
    return nir_u2u8(b, nir_iadd_imm(b, nir_ishl_imm(b, upper(position), 1), reads_ ? 1 : 0));
  }
  nir_def* is_ready(nir_def* position) const {
    return nir_ieq(b, count_of(lower(position)).load_atomically(0, 8), count_when_ready(position));
  }

  // Zero for what is no reservation, or could be none of this pipe.
  nir_def* size_of(nir_def* reservation) const {
    nir_def* fits = nir_iand(b, nir_ult(b, nir_iadd_imm(b, lower(reservation), -1), capacity_),
                             nir_uge(b, capacity_, upper(reservation)));
    return nir_bcsel(b, fits, upper(reservation), nir_imm_int(b, 0));
  }
  nir_def* slot_in(nir_def* reservation, nir_def* index) const {
    nir_def* slot = nir_iadd(b, nir_iadd_imm(b, lower(reservation), -1), index);
    return nir_bcsel(b, nir_ult(b, slot, capacity_), slot, nir_isub(b, slot, capacity_));
  }

  // Slots that are not ready mean something only if the position has stayed, so the exchange is
  // made either way. That also gives the loop the form which nir/waiting_loops.cpp knows not to
  // wait.
  template <typename AreReady>
  Claim take(nir_def* count, AreReady are_ready) const {
    const size_t own =
        reads_ ? offsetof(PipeHeader, read_position) : offsetof(PipeHeader, write_position);
    const Variable seen(b, pipe_.load_atomically(own, 64));
    const Variable succeeded(b, nir_imm_false(b));
    nir_loop* loop = nir_push_loop(b);
    nir_def* position = seen.get();
    nir_def* ready = are_ready(position);
    succeeded.set(ready);
    nir_def* found =
        pipe_.exchange_if(own, position, nir_bcsel(b, ready, advanced(position, count), position));
    nir_break_if(b, nir_ieq(b, found, position));
    seen.set(found);
    nir_pop_loop(b, loop);
    fence(b, NIR_MEMORY_ACQUIRE);
    return {seen.get(), succeeded.get()};
  }

  void copy(nir_def* slot, const Packet& packet) const {
    const Fields place = pipe_.plus(pipe_.load_fixed(offsetof(PipeHeader, first_packet), 64))
                             .plus(nir_imul(b, nir_u2u64(b, slot), slot_size()));
    (reads_ ? packet.memory : place).copy_from(reads_ ? place : packet.memory, packet.size);
  }

  nir_builder* b;
  Fields pipe_;
  bool reads_;
  nir_def* capacity_;
};

nir_def* is_leader(nir_builder* b, bool whole_group) {
  return nir_ieq_imm(b, whole_group ? local_linear_id(b) : nir_load_subgroup_invocation(b), 0);
}

void rewrite_group_form(Slice& slice, Instruction instruction, bool reads, const Target& target) {
  const bool reserves = instruction.result() != 0;
  const size_t scope = reserves ? 3 : 1;
  const bool whole_group = slice.module().integer_constant(instruction[scope]) == SpvScopeWorkgroup;
  const auto reserve = [=, &target](nir_builder* b, Operands values) {
    const Variable reservation(b, nir_imm_int64(b, 0));
    build_if(b, is_leader(b, whole_group),
             [&] { reservation.set(PipeEnd(b, values[0], reads).reserve(values[1], values[2])); });
    if (whole_group) return broadcast_in_group(b, reservation.get(), nir_imm_int(b, 0), target);
    return nir_read_first_invocation(b, reservation.get());
  };
  const auto commit = [=](nir_builder* b, Operands values) {
    fence(b, NIR_MEMORY_RELEASE, whole_group ? SCOPE_WORKGROUP : SCOPE_SUBGROUP);
    build_if(b, is_leader(b, whole_group), [&] { PipeEnd(b, values[0], reads).commit(values[1]); });
    fence(b, NIR_MEMORY_RELEASE, whole_group ? SCOPE_WORKGROUP : SCOPE_SUBGROUP);
    return nullptr;
  };
  expand_scalars(slice, instruction, instruction.from(scope + 1), 4,
                 reserves ? ScalarExpansion(reserve) : commit);
}

}  // namespace

bool rewrite_pipe(Slice& slice, Instruction instruction, const Target& target) {
  const SpvOp opcode = instruction.opcode();
  if (opcode < SpvOpReadPipe || opcode > SpvOpGroupCommitWritePipe) return false;
  const auto expand = [&](size_t count, ScalarExpansion expansion) {
    expand_scalars(slice, instruction, instruction.from(instruction.result() != 0 ? 3 : 1), count,
                   std::move(expansion));
    return true;
  };
  switch (opcode) {
    case SpvOpReadPipe:
    case SpvOpWritePipe: {
      const nir_variable_mode space = space_behind(slice.module(), instruction[4]);
      return expand(4, [=](nir_builder* b, Operands values) {
        return PipeEnd(b, values[0], opcode == SpvOpReadPipe)
            .transfer({{b, values[1], space}, values[2]});
      });
    }
    case SpvOpReservedReadPipe:
    case SpvOpReservedWritePipe: {
      const nir_variable_mode space = space_behind(slice.module(), instruction[6]);
      return expand(6, [=](nir_builder* b, Operands values) {
        return PipeEnd(b, values[0], opcode == SpvOpReservedReadPipe)
            .transfer(values[1], values[2], {{b, values[3], space}, values[4]});
      });
    }
    case SpvOpReserveReadPipePackets:
    case SpvOpReserveWritePipePackets:
      return expand(4, [=](nir_builder* b, Operands values) {
        return PipeEnd(b, values[0], opcode == SpvOpReserveReadPipePackets)
            .reserve(values[1], values[2]);
      });
    case SpvOpCommitReadPipe:
    case SpvOpCommitWritePipe:
      return expand(4, [=](nir_builder* b, Operands values) {
        PipeEnd(b, values[0], opcode == SpvOpCommitReadPipe).commit(values[1]);
        return nullptr;
      });
    case SpvOpIsValidReserveId:
      return expand(1, [](nir_builder* b, Operands values) { return is_valid(b, values[0]); });
    case SpvOpGetNumPipePackets:
    case SpvOpGetMaxPipePackets:
      return expand(3, [=](nir_builder* b, Operands values) {
        const PipeEnd pipe(b, values[0], true);
        return opcode == SpvOpGetNumPipePackets ? pipe.packet_count() : pipe.capacity();
      });
    default:
      rewrite_group_form(
          slice, instruction,
          opcode == SpvOpGroupReserveReadPipePackets || opcode == SpvOpGroupCommitReadPipe, target);
      return true;
  }
}

}  // namespace trefoil::lower
