// A work-item checks its command, and appends a record of it. Every child starts after its parent's
// end, which satisfies all of the flags.

#include "lower/arguments.h"
#include "lower/rewrite/enqueue_tables.h"
#include "lower/rewrite/ranges.h"

namespace trefoil::lower {
namespace {

using Operands = std::span<nir_def* const>;

struct Events {
  nir_def* wait_count;
  Fields wait_list;
  Fields result;
};

struct BlockLaunch {
  uint32_t block;
  DeviceRange range;
  Fields captures;
  nir_def* capture_size;
  std::vector<nir_def*> local_sizes;
};

class Submission {
 public:
  // `launch` is null for a marker.
  Submission(nir_builder* b, nir_def* queue, const Events& events, const BlockLaunch* launch)
      : b(b),
        tables_(b),
        queue_(queue),
        events_(events),
        launch_(launch),
        error_(b, nir_imm_int(b, 0)) {}

  // As the specification has it, the reason is given only to a program that was built with -g.
  nir_def* submit(bool gives_reason) const {
    require(tables_.is_queue(queue_), EnqueueError::invalid_queue);
    check_wait_list();
    if (launch_) check_range(launch_->block, launch_->range);
    if (launch_) check_local_sizes(*launch_);
    build_if(b, is_sound(), [&] { append(); });
    build_if(b, nir_inot(b, is_sound()), [&] {
      tables_.note(error_.get());
      if (!gives_reason) error_.set(code(EnqueueError::unspecified));
    });
    return error_.get();
  }

 private:
  nir_def* code(EnqueueError error) const { return nir_imm_int(b, static_cast<int>(error)); }
  nir_def* is_sound() const { return nir_ieq_imm(b, error_.get(), 0); }
  void require(nir_def* condition, EnqueueError error) const {
    nir_def* is_first = nir_iand(b, is_sound(), nir_inot(b, condition));
    error_.set(nir_bcsel(b, is_first, code(error), error_.get()));
  }

  template <typename Visit>
  void for_each_awaited(Visit visit) const {
    const nir_src count = nir_src_for_ssa(events_.wait_count);
    if (nir_src_is_const(count) && nir_src_as_uint(count) == 0) return;
    nir_def* end = nir_bcsel(b, is_sound(), events_.wait_count, nir_imm_int64(b, 0));
    build_for(b, nir_imm_int64(b, 0), end, nir_imm_int64(b, 1), [&](nir_def* index) {
      visit(index, events_.wait_list.plus(nir_imul_imm(b, index, 8)).load(0, 64));
    });
  }

  void check_wait_list() const {
    constexpr EnqueueError error = EnqueueError::invalid_wait_list;
    nir_def* has_list = nir_ine_imm(b, events_.wait_list.address(), 0);
    require(nir_ieq(b, has_list, nir_ine_imm(b, events_.wait_count, 0)), error);
    if (!launch_) require(has_list, error);
    for_each_awaited([&](nir_def*, nir_def* event) { require(tables_.is_event(event), error); });
  }

  void check_range(uint32_t block, const DeviceRange& range) const {
    constexpr EnqueueError error = EnqueueError::invalid_range;
    require(nir_ult_imm(b, nir_iadd_imm(b, range.dimensions, -1), 3), error);
    for (size_t axis = 0; axis < 3; ++axis) {
      require(nir_uge(b, nir_inot(b, range.offset[axis]), range.global[axis]), error);
    }
    build_if(b, range.has_local, [&] {
      nir_def* largest = tables_.fact(block, offsetof(BlockFacts, largest_group));
      require(nir_ult(b, nir_iadd_imm(b, DeviceRange::volume(b, range.local), -1), largest), error);
      nir_def* uniform = tables_.fact(block, offsetof(BlockFacts, needs_uniform_groups));
      build_if(b, nir_iand(b, is_sound(), nir_ine_imm(b, uniform, 0)), [&] {
        for (size_t axis = 0; axis < 3; ++axis) {
          require(nir_ieq_imm(b, nir_umod(b, range.global[axis], range.local[axis]), 0), error);
        }
      });
    });
  }

  void check_local_sizes(const BlockLaunch& launch) const {
    nir_def* left = tables_.fact(launch.block, offsetof(BlockFacts, free_local_memory));
    for (nir_def* size : launch.local_sizes) {
      require(nir_ine_imm(b, size, 0), EnqueueError::invalid_argument_size);
      require(nir_uge(b, left, size), EnqueueError::out_of_resources);
      left = nir_isub(b, left, size);
    }
  }

  size_t start_of_waits() const {
    return sizeof(CommandRecord) + (launch_ ? launch_->local_sizes.size() : 0) * sizeof(uint32_t);
  }
  nir_def* place_of_wait(nir_def* index) const {
    return nir_iadd_imm(b, nir_imul_imm(b, index, sizeof(uint32_t)), start_of_waits());
  }

  // The records have room for all that the queues together may hold.
  void append() const {
    nir_def* size = place_of_wait(events_.wait_count);
    if (launch_) size = nir_iadd(b, size, launch_->capture_size);
    constexpr uint64_t slack = CommandRecord::alignment - 1;
    size = nir_iand_imm(b, nir_iadd_imm(b, size, slack), ~slack);
    const Fields room = tables_.queue(queue_);
    nir_def* used = nir_iadd(b, room.add(offsetof(QueueRoom, used), size), size);
    require(nir_uge(b, room.load_fixed(offsetof(QueueRoom, size), 64), used),
            EnqueueError::queue_full);

    const Variable event(b, nir_imm_int64(b, 0));
    nir_def* wants_event = nir_ine_imm(b, events_.result.address(), 0);
    build_if(b, nir_iand(b, is_sound(), wants_event), [&] {
      event.set(tables_.make_event(EventStatus::queued, 2));
      require(nir_ine_imm(b, event.get(), 0), EnqueueError::no_event_left);
    });
    nir_if* accepted = nir_push_if(b, is_sound());
    nir_def* start = tables_.header().add(offsetof(EnqueueState, record_bytes), size);
    write(tables_.table(offsetof(EnqueueState, records)).plus(start), size, event.get());
    // Last, since it may lie in the wait list.
    build_if(b, wants_event, [&] { events_.result.store(0, event.get()); });
    nir_push_else(b, accepted);
    room.add(offsetof(QueueRoom, used), nir_ineg(b, size));
    nir_pop_if(b, accepted);
  }

  void write(const Fields& record, nir_def* size, nir_def* event) const {
    const auto word = [&](size_t offset, nir_def* value) {
      record.store(offset, nir_u2u32(b, value));
    };
    const auto number = [&](size_t offset, uint32_t value) {
      record.store(offset, nir_imm_intN_t(b, value, 32));
    };
    word(offsetof(CommandRecord, size), size);
    word(offsetof(CommandRecord, parent),
         load_argument(b, offsetof(HiddenArguments, launch_number), 32));
    word(offsetof(CommandRecord, queue), queue_);
    word(offsetof(CommandRecord, event), event);
    word(offsetof(CommandRecord, wait_count), events_.wait_count);
    number(offsetof(CommandRecord, block), launch_ ? launch_->block : CommandRecord::marker);
    number(offsetof(CommandRecord, local_count), launch_ ? launch_->local_sizes.size() : 0);
    for_each_awaited([&](nir_def* index, nir_def* awaited) {
      record.plus(place_of_wait(index)).store(0, nir_u2u32(b, awaited));
      tables_.add_references(awaited, 1);
    });
    if (!launch_) return;

    const DeviceRange& range = launch_->range;
    word(offsetof(CommandRecord, capture_size), launch_->capture_size);
    word(offsetof(CommandRecord, dimensions), range.dimensions);
    for (size_t axis = 0; axis < 3; ++axis) {
      word(offsetof(CommandRecord, local) + axis * 4, range.local[axis]);
      record.store(offsetof(CommandRecord, offset) + axis * 8, range.offset[axis]);
      record.store(offsetof(CommandRecord, global) + axis * 8, range.global[axis]);
    }
    for (size_t index = 0; index < launch_->local_sizes.size(); ++index) {
      word(sizeof(CommandRecord) + index * 4, launch_->local_sizes[index]);
    }
    record.plus(place_of_wait(events_.wait_count))
        .copy_from(launch_->captures, launch_->capture_size);
  }

  nir_builder* b;
  EnqueueTables tables_;
  nir_def* queue_;
  const Events& events_;
  const BlockLaunch* launch_;
  Variable error_;
};

// The number of events, the wait list and the place of the result follow each other.
auto reader_of_events(const spirv::ModuleIndex& module, Words ids) {
  return [waits = space_behind(module, ids[1]), result = space_behind(module, ids[2])](
             nir_builder* b, Operands values) {
    return Events{values[0], {b, values[1], waits}, {b, values[2], result}};
  };
}

void rewrite_launch(Slice& slice, Instruction instruction, bool gives_reason) {
  const spirv::ModuleIndex& module = slice.module();
  const auto read_events = reader_of_events(module, instruction.from(6));
  const uint32_t block = block_number(module, instruction);
  const nir_variable_mode captures = space_behind(module, instruction[10]);
  const RangeOperand range(module, instruction[5]);
  std::vector<Id> operands{instruction[3], instruction[6],  instruction[7],
                           instruction[8], instruction[10], instruction[11]};
  const size_t first_size = operands.size();
  // LLVM's translator passes a pointer to a size_t for each size.
  std::vector<std::optional<nir_variable_mode>> size_spaces;
  for (const Id size : instruction.from(13)) {
    const bool is_number = module.type_of(size).opcode() == SpvOpTypeInt;
    size_spaces.push_back(is_number ? std::nullopt : std::optional(space_behind(module, size)));
    operands.push_back(size);
  }
  const size_t count = operands.size() + range.count();
  operands.push_back(instruction[5]);
  expand_scalars(slice, instruction, operands, count, [=](nir_builder* b, Operands values) {
    BlockLaunch launch{block, range.read(b, values), {b, values[4], captures}, values[5]};
    for (const auto& space : size_spaces) {
      nir_def* size = values[first_size + launch.local_sizes.size()];
      launch.local_sizes.push_back(space ? Fields(b, size, *space).load(0, 64) : size);
    }
    const Events events = read_events(b, values.subspan(1));
    return Submission(b, values[0], events, &launch).submit(gives_reason);
  });
}

}  // namespace

bool rewrite_enqueue(Slice& slice, Instruction instruction, const Setting& setting) {
  const bool gives_reason = setting.options.debug_info;
  switch (instruction.opcode()) {
    case SpvOpEnqueueKernel: rewrite_launch(slice, instruction, gives_reason); return true;
    case SpvOpEnqueueMarker: {
      const auto read_events = reader_of_events(slice.module(), instruction.from(4));
      expand_scalars(slice, instruction, instruction.from(3), 4,
                     [=](nir_builder* b, Operands values) {
                       const Events events = read_events(b, values.subspan(1));
                       return Submission(b, values[0], events, nullptr).submit(gives_reason);
                     });
      return true;
    }
    case SpvOpGetDefaultQueue:
      expand_scalars(slice, instruction, {}, 0, [](nir_builder* b, Operands) {
        return EnqueueTables(b).header().load_fixed(offsetof(EnqueueState, default_queue), 32);
      });
      return true;
    default: return rewrite_range(slice, instruction) || rewrite_device_event(slice, instruction);
  }
}

}  // namespace trefoil::lower
