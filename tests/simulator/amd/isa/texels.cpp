// The instructions that move texels: those of images, and of buffers with a format.

#include "simulator/amd/fault.h"
#include "simulator/amd/isa/buffer.h"
#include "simulator/amd/isa/image.h"
#include "simulator/amd/isa/operations.h"

namespace trefoil::simulator {
namespace {

using Number = Format::Number;

// The components that an instruction moves, which lie next to each other in its first operand.
struct Components {
  void to_registers(Wave& wave, unsigned lane, const Texel& texel, const Format& format) const {
    unsigned place = 0;
    for_each_bit(mask, [&](unsigned component) {
      const uint32_t value = texel[component];
      if (narrow) {
        const uint32_t half =
            format.is_integer() ? uint16_t(value) : round_to_half(std::bit_cast<float>(value));
        uint32_t& pair = wave.vectors[first + place / 2][lane];
        pair = place % 2 ? (pair & 0xffff) | half << 16 : (pair & 0xffff0000) | half;
      } else {
        wave.vectors[first + place][lane] = value;
      }
      ++place;
    });
  }

  Texel from_registers(const Wave& wave, unsigned lane, const Format& format) const {
    Texel texel{};
    unsigned place = 0;
    for_each_bit(mask, [&](unsigned component) {
      if (narrow) {
        const uint16_t half = wave.vectors[first + place / 2][lane] >> place % 2 * 16;
        texel[component] = format.number() == Number::signed_integer ? uint32_t(int16_t(half))
                           : format.is_integer()
                               ? half
                               : std::bit_cast<uint32_t>(float(half_to_double(half)));
      } else {
        texel[component] = wave.vectors[first + place][lane];
      }
      ++place;
    });
    return texel;
  }

  unsigned first;
  unsigned mask;
  bool narrow;
};

void access_texels(Wave& wave, const Instruction& instruction, const Components& components,
                   Use use) {
  if (!wave.active) return;
  const Buffer buffer(wave, instruction);
  const unsigned code = field(buffer.last_word(), 12, wave.generation == Generation::rdna2 ? 7 : 6);
  const Format format(wave.generation, code, buffer.last_word());
  Cache& cache = wave.unit->vector_cache;
  for_each_bit(wave.active, [&](unsigned lane) {
    std::array<std::byte, sizeof(Texel)> storage{};
    const std::span bytes = std::span(storage).first(format.size());
    const auto address = buffer.address(lane, 0, bytes.size());
    if (use == Use::read) {
      if (address) cache.load(*wave.memory, *address, bytes, is_coherent(wave, instruction));
      components.to_registers(wave, lane, format.unpack(bytes.data()), format);
    } else if (address) {
      format.pack(components.from_registers(wave, lane, format), bytes.data());
      cache.store(*wave.memory, *address, bytes);
    }
  });
}

// One instruction's view of an image.
class ImageAccess {
 public:
  ImageAccess(Wave& wave, const Instruction& instruction)
      : wave_(wave),
        instruction_(instruction),
        image_(wave, std::span<const uint32_t, 8>(&wave.scalars[instruction[2].index], 8),
               is_coherent(wave, instruction)),
        components_{instruction[0].index, instruction.component_mask, instruction.narrow_data},
        axes_(instruction.dimension.at(0) - '0'),
        layered_(instruction.dimension.ends_with("D_ARRAY")) {
    if (!layered_ && !instruction.dimension.ends_with('D')) {
      throw Fault("images of the kind ", instruction.dimension, " are not simulated");
    }
  }

  void load(unsigned lane) const {
    components_.to_registers(wave_, lane, image_.load(position(lane)), image_.format());
  }

  void store(unsigned lane) const {
    image_.store(position(lane), components_.from_registers(wave_, lane, image_.format()));
  }

  void sample(unsigned lane) const {
    std::array<float, 3> coordinates;
    std::ranges::transform(position(lane), coordinates.begin(), [&](uint32_t bits) -> float {
      return instruction_.narrow_coordinates ? half_to_double(bits) : std::bit_cast<float>(bits);
    });
    const std::span<const uint32_t, 4> sampler(&wave_.scalars[instruction_[3].index], 4);
    components_.to_registers(wave_, lane,
                             image_.sample(sampler, coordinates, axes_, instruction_.unnormalized),
                             image_.format());
  }

 private:
  Image::Position position(unsigned lane) const {
    const bool narrow = instruction_.narrow_coordinates;
    const auto& scattered = instruction_.scattered_coordinates;
    Image::Position result{};
    for (unsigned which = 0; which < axes_ + layered_; ++which) {
      const unsigned word = narrow ? which / 2 : which;
      const uint32_t bits =
          wave_
              .vectors[scattered.empty() ? instruction_[1].index + word : scattered.at(word)][lane];
      result[which < axes_ ? which : 2] = narrow ? field(bits, which % 2 * 16, 16) : bits;
    }
    return result;
  }

  Wave& wave_;
  const Instruction& instruction_;
  Image image_;
  Components components_;
  unsigned axes_;
  bool layered_;
};

void add_image_access(Operations& operations, const std::string& name,
                      void (ImageAccess::*access)(unsigned) const) {
  operations.add(name, [=](Wave& wave, const Instruction& instruction) {
    if (!wave.active) return;
    const ImageAccess image(wave, instruction);
    for_each_bit(wave.active, [&](unsigned lane) { (image.*access)(lane); });
  });
}

}  // namespace

void add_image_operations(Operations& operations) {
  // An image has one level, so the level that an instruction asks for does not matter.
  for (const char* name : {"image_load", "image_load_mip"})
    add_image_access(operations, name, &ImageAccess::load);
  for (const char* name : {"image_store", "image_store_mip"})
    add_image_access(operations, name, &ImageAccess::store);
  for (const char* name : {"image_sample", "image_sample_l", "image_sample_lz"}) {
    add_image_access(operations, name, &ImageAccess::sample);
  }
  for (const Use use : {Use::read, Use::write}) {
    for (unsigned count = 1; count <= 4; ++count) {
      for (const std::string form : {"format_", "format_d16_", "d16_format_"}) {
        const std::string name = (use == Use::read ? "buffer_load_" : "buffer_store_") + form +
                                 std::string("xyzw", count);
        const bool narrow = form != "format_";
        operations.add(name, [=](Wave& wave, const Instruction& instruction) {
          access_texels(wave, instruction,
                        {instruction[0].index, unsigned(low_bits(count)), narrow}, use);
        });
      }
    }
  }
}

}  // namespace trefoil::simulator
