#include <algorithm>
#include <cstring>
#include <utility>

#include "sid.h"
#include "simulator/amd/fault.h"
#include "simulator/amd/machine/gpu.h"

namespace trefoil::simulator {
namespace {

using Triple = std::array<uint32_t, 3>;
using State = Wave::State;

// What registers and local memory hold at first.
constexpr uint32_t rubbish = 0xdeadbeef;
constexpr unsigned most_waves = 32;  // In a group.

struct Group {
  Triple id;
  std::vector<std::byte> local;
  std::vector<std::unique_ptr<Wave>> waves;
};

class Dispatch {
 public:
  Dispatch(Gpu& gpu, Memory& memory, const Triple& groups, uint32_t initiator)
      : gpu_(gpu),
        registers_(gpu.registers),
        memory_(memory),
        groups_(groups),
        partial_(G_00B800_PARTIAL_TG_EN(initiator)),
        wave_size_(G_00B800_CS_W32_EN(initiator) ? 32 : 64),
        first_resource_(registers_[R_00B848_COMPUTE_PGM_RSRC1]),
        second_resource_(registers_[R_00B84C_COMPUTE_PGM_RSRC2]),
        code_(join_words(registers_[R_00B830_COMPUTE_PGM_LO],
                         field(registers_[R_00B834_COMPUTE_PGM_HI], 0, 8))
              << 8),
        decoder_(wave_size_ == 32 ? gpu.narrow_decoder : gpu.wide_decoder) {
    if (field(G_00B848_FLOAT_MODE(first_resource_), 0, 4) != 0)
      throw Fault("only rounding to nearest is simulated");
    if (G_00B848_IEEE_MODE(first_resource_)) throw Fault("IEEE mode is not simulated");
    if (G_00B848_WGP_MODE(first_resource_))
      throw Fault("groups over two compute units are not simulated");
    decoder_.trim();
  }

  // Two groups are resident on each unit. They start in order, and their waves take turns at
  // random.
  void run() {
    const uint64_t total = uint64_t{groups_[0]} * groups_[1] * groups_[2];
    std::vector<Group> resident(std::min<uint64_t>(total, seats()));
    std::vector<unsigned> busy;
    uint64_t started = 0;
    for (; started < resident.size(); ++started) {
      start(resident[started], started, started);
      busy.push_back(started);
    }
    while (!busy.empty()) {
      const auto seat = busy.begin() + gpu_.random() % busy.size();
      Group& group = resident[*seat];
      if (take_turn(group)) continue;
      std::ranges::move(group.waves, std::back_inserter(gpu_.idle_waves));
      group.waves.clear();
      if (started < total) {
        start(group, started++, *seat);
      } else {
        busy.erase(seat);
      }
    }
  }

 private:
  unsigned scratch_parts() const {
    return field(registers_[R_00B860_COMPUTE_TMPRING_SIZE], 0, 12) *
           (gpu_.generation == Generation::rdna3 ? gpu_.shader_engines : 1);
  }

  // How many groups are resident.
  unsigned seats() const {
    const unsigned most = 2 * gpu_.units.size();
    if (!G_00B84C_SCRATCH_EN(second_resource_)) return most;
    if (scratch_parts() < most_waves * gpu_.shader_engines)
      throw Fault("a shader engine has no scratch for a whole group");
    return std::min(most, scratch_parts() / most_waves);
  }

  void start(Group& group, uint64_t number, unsigned seat) {
    Triple size;
    for (unsigned axis = 0; axis < 3; ++axis) {
      group.id[axis] = number % groups_[axis];
      number /= groups_[axis];
      const bool is_partial = partial_ && group.id[axis] + 1 == groups_[axis];
      size[axis] =
          field(registers_[R_00B81C_COMPUTE_NUM_THREAD_X + 4 * axis], is_partial ? 16 : 0, 16);
    }
    const uint64_t threads = uint64_t{size[0]} * size[1] * size[2];
    if (threads == 0 || threads > 1024) throw Fault("a group cannot have ", threads, " work-items");
    group.local.assign(G_00B84C_LDS_SIZE(second_resource_) * 512, std::byte(rubbish & 0xff));
    if (group.local.size() > 64 << 10) throw Fault("a group has at most 64 KiB of local memory");

    const unsigned wave_count = (threads + wave_size_ - 1) / wave_size_;
    for (unsigned index = 0; index < wave_count; ++index) {
      Wave& wave = *group.waves.emplace_back(fresh_wave());
      wave.unit = &gpu_.units[seat % gpu_.units.size()];
      wave.local = group.local;
      give_scratch(wave, seat * most_waves + index);
      set_scalars(wave, group.id, index, wave_count);
      set_work_items(wave, size, index * wave_size_, threads);
    }
    // A compute unit has two SIMDs, each with 1024 registers of 32 lanes on RDNA 2.
    const unsigned room = (gpu_.generation == Generation::rdna2 ? 1024 : 1536) * 32 / wave_size_;
    if (wave_count > 2 * (room / group.waves[0]->first_shared_vector)) {
      throw Fault("the registers of a group of ", threads, " do not fit a compute unit");
    }
  }

  std::unique_ptr<Wave> fresh_wave() {
    if (gpu_.idle_waves.empty()) gpu_.idle_waves.push_back(std::make_unique<Wave>());
    std::unique_ptr<Wave> wave = std::move(gpu_.idle_waves.back());
    gpu_.idle_waves.pop_back();
    wave->generation = gpu_.generation;
    wave->size = wave_size_;
    wave->state = State::running;
    wave->next = code_;
    wave->denormal_mode = G_00B848_FLOAT_MODE(first_resource_) >> 4;
    wave->memory = &memory_;
    wave->first_shared_vector = (G_00B848_VGPRS(first_resource_) + 1) * (wave_size_ == 32 ? 8 : 4);
    wave->vector_count =
        std::min(wave->first_shared_vector +
                     8 * G_00B8A0_SHARED_VGPR_CNT(registers_[R_00B8A0_COMPUTE_PGM_RSRC3]),
                 256U);
    wave->scalars.fill(rubbish);
    wave->scalars[scc] = gpu_.random() % 2;
    for (auto& vector : std::span(wave->vectors).first(wave->vector_count)) vector.fill(rubbish);
    return wave;
  }

  // Waves take the last parts of the ring, so that one that is too small shows.
  void give_scratch(Wave& wave, unsigned seat) const {
    wave.scratch_size = wave.scratch_offset = wave.flat_scratch = 0;
    if (!G_00B84C_SCRATCH_EN(second_resource_)) return;
    const uint32_t ring = registers_[R_00B860_COMPUTE_TMPRING_SIZE];
    const bool rdna3 = gpu_.generation == Generation::rdna3;
    wave.scratch_size = rdna3 ? field(ring, 12, 15) << 8 : field(ring, 12, 13) << 10;
    wave.scratch_offset = (scratch_parts() - 1 - seat) * wave.scratch_size;
    if (rdna3) {
      const uint64_t base =
          join_words(registers_[R_00B840_COMPUTE_DISPATCH_SCRATCH_BASE_LO],
                     field(registers_[R_00B844_COMPUTE_DISPATCH_SCRATCH_BASE_HI], 0, 8));
      wave.flat_scratch = (base << 8) + wave.scratch_offset;
    }
  }

  void set_scalars(Wave& wave, const Triple& group, unsigned index, unsigned wave_count) const {
    unsigned next = 0;
    for (; next < G_00B84C_USER_SGPR(second_resource_); ++next) {
      wave.scalars[next] = registers_[R_00B900_COMPUTE_USER_DATA_0 + 4 * next];
    }
    if (G_00B84C_TGID_X_EN(second_resource_)) wave.scalars[next++] = group[0];
    if (G_00B84C_TGID_Y_EN(second_resource_)) wave.scalars[next++] = group[1];
    if (G_00B84C_TGID_Z_EN(second_resource_)) wave.scalars[next++] = group[2];
    if (G_00B84C_TG_SIZE_EN(second_resource_)) {
      wave.scalars[next++] = wave_count | index << 20 | uint32_t{index == 0} << 31;
    }
    if (wave.scratch_size != 0 && gpu_.generation == Generation::rdna2)
      wave.scalars[next] = wave.scratch_offset;
  }

  void set_work_items(Wave& wave, const Triple& size, unsigned first, unsigned threads) const {
    const unsigned lanes = std::min(threads - first, wave_size_);
    wave.scalars[exec] = low_bits(lanes);
    wave.scalars[exec + 1] = low_bits(lanes) >> 32;
    const unsigned axes = G_00B84C_TIDIG_COMP_CNT(second_resource_) + 1;
    Triple id{first % size[0], first / size[0] % size[1], first / size[0] / size[1]};
    for (unsigned lane = 0; lane < lanes; ++lane) {
      for (unsigned axis = 0; axis < axes; ++axis) {
        if (axis == 0 || gpu_.generation == Generation::rdna2) {
          wave.vectors[axis][lane] = id[axis];
        } else {
          wave.vectors[0][lane] |= id[axis] << 10 * axis;
        }
      }
      for (unsigned axis = 0; axis < 3 && ++id[axis] == size[axis]; ++axis) id[axis] = 0;
    }
  }

  // False once the group has ended.
  bool take_turn(Group& group) {
    const size_t first = gpu_.random();
    for (size_t tried = 0; tried < group.waves.size(); ++tried) {
      Wave& wave = *group.waves[(first + tried) % group.waves.size()];
      if (wave.state != State::running) continue;
      run_for(wave, group, 1 << gpu_.random() % 9);
      return true;
    }
    // A barrier does not wait for waves that have ended.
    bool released = false;
    for (const auto& wave : group.waves) {
      if (wave->state != State::at_barrier) continue;
      wave->state = State::running;
      released = true;
    }
    return released;
  }

  void run_for(Wave& wave, const Group& group, unsigned count) {
    for (; count != 0 && wave.state == State::running; --count) {
      if (gpu_.instructions_left-- == 0) throw Hang();
      const uint64_t offset = wave.next - code_;
      const Instruction& instruction = instruction_at(offset);
      wave.next += instruction.size;
      try {
        execute(wave, instruction);
      } catch (const Fault& fault) {
        throw Fault(fault.what(), "\n  in '", instruction.text, "' at byte ", offset,
                    " of the shader, in group ", group.id[0], ',', group.id[1], ',', group.id[2]);
      }
    }
  }

  const Instruction& instruction_at(uint64_t offset) {
    const size_t index = offset / 4;
    if (index < instructions_.size() && instructions_[index]) return *instructions_[index];
    Decoder::Words words;
    std::memcpy(words.data(), memory_.reach(code_ + offset, sizeof words, Use::read).data(),
                sizeof words);
    if (index >= instructions_.size()) instructions_.resize(index + 1);
    return *(instructions_[index] = &decoder_.decode(words));
  }

  Gpu& gpu_;
  const Registers& registers_;
  Memory& memory_;
  Triple groups_;
  bool partial_;  // The last group on each axis has another size.
  unsigned wave_size_;
  uint32_t first_resource_, second_resource_;
  uint64_t code_;
  Decoder& decoder_;
  std::vector<const Instruction*> instructions_;  // By word, once they have been reached.
};

}  // namespace

void dispatch(Gpu& gpu, Memory& memory, const Triple& groups, uint32_t initiator) {
  memory.begin_dispatch();
  Dispatch(gpu, memory, groups, initiator).run();
}

}  // namespace trefoil::simulator
