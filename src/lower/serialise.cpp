#include "lower/serialise.h"

#include "compiler/nir/nir_serialize.h"
#include "lower/nir_tools.h"
#include "nir/positions.h"

namespace trefoil::lower {
namespace {

template <typename Element>
void write_vector(blob& out, const std::vector<Element>& elements) {
  blob_write_uint32(&out, elements.size());
  blob_write_bytes(&out, elements.data(), elements.size() * sizeof(Element));
}

template <typename Element>
void read_vector(blob_reader& in, std::vector<Element>& elements) {
  elements.resize(blob_read_uint32(&in));
  blob_copy_bytes(&in, elements.data(), elements.size() * sizeof(Element));
}

// Calls `vector` or `number` for each member of the catalog.
template <typename Catalog, typename Vector, typename Number>
void for_each_member(Catalog& checks, Vector vector, Number number) {
  vector(checks.objects);
  vector(checks.limits);
  vector(checks.sites);
  vector(checks.sources);
  vector(checks.names);
  number(checks.facts_offset);
  number(checks.block_size);
  number(checks.runs_in_groups);
}

}  // namespace

std::string serialise(const LoweredKernel& kernel) {
  blob out;
  blob_init(&out);
  const std::unique_ptr<blob, void (*)(blob*)> owner(&out, blob_finish);
  nir_serialize(&out, kernel.shader.get(), false);
  write_vector(out, all_positions(kernel.shader.get()));
  write_vector(out, kernel.constant_data);
  write_vector(out, kernel.inline_samplers);
  for_each_member(
      kernel.checks, [&](const auto& elements) { write_vector(out, elements); },
      [&](uint32_t number) { blob_write_uint32(&out, number); });
  blob_write_uint8(&out, kernel.waits);
  blob_write_uint8(&out, kernel.computes_pointers);
  blob_write_uint8(&out, kernel.uses_printf);
  blob_write_uint8(&out, kernel.uses_program_storage);
  if (out.out_of_memory) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(out.data), out.size};
}

LoweredKernel deserialise(std::string_view bytes, const Target& target) {
  hold_types();
  blob_reader in;
  blob_reader_init(&in, bytes.data(), bytes.size());
  LoweredKernel kernel{Shader(nir_deserialize(nullptr, target.options, &in))};
  std::vector<PositionId> positions;
  read_vector(in, positions);
  restore_positions(kernel.shader.get(), positions);
  read_vector(in, kernel.constant_data);
  read_vector(in, kernel.inline_samplers);
  for_each_member(
      kernel.checks, [&](auto& elements) { read_vector(in, elements); },
      [&](auto& number) { number = blob_read_uint32(&in); });
  kernel.local_memory_size = kernel.shader->info.shared_size;
  kernel.private_memory_size = kernel.shader->scratch_size;
  kernel.waits = blob_read_uint8(&in) != 0;
  kernel.computes_pointers = blob_read_uint8(&in) != 0;
  kernel.uses_printf = blob_read_uint8(&in) != 0;
  kernel.uses_program_storage = blob_read_uint8(&in) != 0;
  return kernel;
}

}  // namespace trefoil::lower
