// The command processor.

#include <chrono>
#include <cstring>

#include "sid.h"
#include "simulator/amd/fault.h"
#include "simulator/amd/machine/gpu.h"

namespace trefoil::simulator {
namespace {

// What follows a packet's header.
using Body = std::span<const uint32_t>;

uint64_t address_at(Body body, size_t position) {
  return join_words(body[position], body[position + 1]);
}

void write(Memory& memory, uint64_t address, const void* bytes, size_t size) {
  std::memcpy(memory.transfer(address, size, Use::write).data(), bytes, size);
}

void set_registers(Registers& registers, Body body) {
  const unsigned first = Registers::first + 4 * field(body[0], 0, 16);
  for (size_t index = 1; index < body.size(); ++index)
    registers[first + 4 * (index - 1)] = body[index];
}

void invalidate_caches(Gpu& gpu, uint32_t control) {
  for (ComputeUnit& unit : gpu.units) {
    if (G_586_GLV_INV(control)) unit.vector_cache.invalidate();
    if (G_586_GLK_INV(control)) unit.scalar_cache.invalidate();
  }
}

void copy_or_fill(Memory& memory, Body body) {
  if (G_411_DST_SEL(body[0]) == V_411_NOWHERE) return;  // A prefetch.
  const uint32_t size = G_415_BYTE_COUNT_GFX9(body[5]);
  if (size == 0) return;
  if (G_411_SRC_SEL(body[0]) != V_411_DATA) {
    return write(memory, address_at(body, 3),
                 memory.transfer(address_at(body, 1), size, Use::read).data(), size);
  }
  if (size % 4 != 0) throw Fault("the command processor fills only whole words");
  const auto filled = memory.transfer(address_at(body, 3), size, Use::write);
  for (uint32_t done = 0; done < size; done += 4) std::memcpy(&filled[done], &body[1], 4);
}

// It writes when all earlier work has ended, but later work does not wait for it.
void release(Memory& memory, Body body) {
  const unsigned kind = field(body[1], 29, 3);
  if (kind == EOP_DATA_SEL_DISCARD) return;
  const uint64_t value = kind == EOP_DATA_SEL_TIMESTAMP ? timestamp() : address_at(body, 4);
  const size_t size = kind == EOP_DATA_SEL_VALUE_32BIT ? 4 : 8;
  std::memcpy(memory.reach(address_at(body, 2), size, Use::write).data(), &value, size);
}

void run_packet(Gpu& gpu, Memory& memory, unsigned opcode, Body body) {
  switch (opcode) {
    case PKT3_NOP:
    case PKT3_PFP_SYNC_ME:
    case PKT3_SET_UCONFIG_REG: break;
    case PKT3_SET_SH_REG:
    case PKT3_SET_SH_REG_INDEX: set_registers(gpu.registers, body); break;
    case PKT3_DISPATCH_DIRECT: dispatch(gpu, memory, {body[0], body[1], body[2]}, body[3]); break;
    case PKT3_EVENT_WRITE:
      if (field(body[0], 0, 6) == V_028A90_CS_PARTIAL_FLUSH) memory.barrier();
      break;
    case PKT3_ACQUIRE_MEM: invalidate_caches(gpu, body[6]); break;
    case PKT3_RELEASE_MEM: release(memory, body); break;
    case PKT3_DMA_DATA: copy_or_fill(memory, body); break;
    case PKT3_WRITE_DATA:
      write(memory, address_at(body, 1), &body[3], body.subspan(3).size_bytes());
      break;
    case PKT3_INDIRECT_BUFFER:
      run_commands(gpu, memory, address_at(body, 0), field(body[2], 0, 20));
      break;
    default: throw Fault("the PM4 packet ", hexadecimal(opcode), " is not simulated");
  }
}

}  // namespace

void run_commands(Gpu& gpu, Memory& memory, uint64_t address, uint64_t words) {
  Body rest(reinterpret_cast<const uint32_t*>(memory.reach(address, 4 * words, Use::read).data()),
            words);
  while (!rest.empty()) {
    const uint32_t header = rest[0];
    // The largest count stands for none.
    const size_t size = (PKT_COUNT_G(header) + 1) % 0x4000;
    if (PKT_TYPE_G(header) != 3 || size >= rest.size())
      throw Fault(hexadecimal(header), " is no PM4 packet");
    run_packet(gpu, memory, PKT3_IT_OPCODE_G(header), rest.subspan(1, size));
    rest = rest.subspan(1 + size);
  }
}

uint64_t timestamp() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(10);
}

}  // namespace trefoil::simulator
