#include "runtime/launch/printf_output.h"

#include <algorithm>
#include <bit>
#include <clocale>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lower/printf_buffer.h"
#include "util/half_float.h"
#include "util/u_math.h"

namespace trefoil {
namespace {

struct Value {
  unsigned bit_size = 0;
  std::vector<uint64_t> components;
};

// Takes the next record off `words`. It is empty if there is no whole one.
std::vector<Value> take_record(std::span<const uint32_t>& words) {
  const auto take = [&] {
    const uint32_t word = words.front();
    words = words.subspan(1);
    return word;
  };
  if (words.empty()) return {};
  std::vector<Value> values;
  for (uint32_t count = take(); count > 0; --count) {
    if (words.empty()) return {};
    const auto [bit_size, components] = std::bit_cast<lower::PrintfValue>(take());
    const bool wide = bit_size == 64;
    if (bit_size == 0 || components == 0 || words.size() < size_t{components} << wide) return {};
    Value& value = values.emplace_back(Value{std::min<unsigned>(bit_size, 64)});
    for (unsigned i = 0; i < components; ++i) {
      const uint64_t low = take();
      value.components.push_back(wide ? low | uint64_t{take()} << 32 : low);
    }
  }
  return values;
}

std::optional<std::string> string_at(uint64_t address, std::span<const StringTable> tables) {
  for (const StringTable& table : tables) {
    if (address - table.address >= table.bytes.size()) continue;
    const auto rest = table.bytes.subspan(address - table.address);
    const std::string_view text(reinterpret_cast<const char*>(rest.data()), rest.size());
    return std::string(text.substr(0, text.find('\0')));
  }
  return std::nullopt;
}

// %[flags][width][.precision][vector size][length]letter
struct Conversion {
  std::string start;  // Up to the precision, as the C library takes it.
  unsigned integer_bits = 32;
  char letter = 0;  // Zero if the conversion is malformed.
};

Conversion take_conversion(std::string_view& format) {
  const auto take_any_of = [&](std::string_view characters, size_t most = 6) {
    const std::string_view run =
        format.substr(0, std::min(format.find_first_not_of(characters), most));
    format.remove_prefix(run.size());
    return run;
  };
  constexpr std::string_view digits = "0123456789";
  Conversion conversion{"%"};
  conversion.start += take_any_of("-+ #0");
  conversion.start += take_any_of(digits);
  if (!take_any_of(".", 1).empty()) conversion.start.append(".").append(take_any_of(digits));
  // The record itself says how many components there are, and how wide.
  const bool is_vector = !take_any_of("v", 1).empty() && !take_any_of(digits).empty();
  const std::string_view length = take_any_of("hlzt");
  if (length == "hh") {
    conversion.integer_bits = 8;
  } else if (length == "h") {
    conversion.integer_bits = 16;
  } else if (is_vector || (!length.empty() && length != "hl")) {
    conversion.integer_bits = 64;
  }
  const std::string_view letter = take_any_of("diouxXfFeEgGaAcsp%", 1);
  if (!letter.empty()) conversion.letter = letter[0];
  return conversion;
}

template <typename Argument>
void append(std::string& out, const std::string& format, Argument argument) {
  const int length = std::snprintf(nullptr, 0, format.c_str(), argument);
  if (length <= 0) return;
  const size_t start = out.size();
  out.resize(start + length);
  std::snprintf(&out[start], length + 1, format.c_str(), argument);
}

double real_of(uint64_t bits, unsigned bit_size) {
  if (bit_size == 64) return std::bit_cast<double>(bits);
  if (bit_size == 16) return _mesa_half_to_float(bits);
  return std::bit_cast<float>(static_cast<uint32_t>(bits));
}

void append_component(std::string& out, const Conversion& conversion, uint64_t bits,
                      unsigned bit_size, std::span<const StringTable> strings) {
  const unsigned width = std::min(bit_size, conversion.integer_bits);
  const std::string plain = conversion.start + conversion.letter;
  const std::string wide = conversion.start + "ll" + conversion.letter;
  switch (conversion.letter) {
    case 'd':
    case 'i': append<long long>(out, wide, util_mask_sign_extend(bits, width)); break;
    case 'o':
    case 'u':
    case 'x':
    case 'X': append<unsigned long long>(out, wide, bits & u_uintN_max(width)); break;
    case 'c': append(out, plain, static_cast<int>(bits)); break;
    case 'p': append(out, plain, std::bit_cast<void*>(bits)); break;
    case 's': append(out, plain, string_at(bits, strings).value_or("(no literal)").c_str()); break;
    default: append(out, plain, real_of(bits, bit_size));
  }
}

// A conversion that is malformed, or has no value, is printed as it stands.
void append_record(std::string& out, std::string_view format, std::span<const Value> values,
                   std::span<const StringTable> strings) {
  for (size_t mark = 0; (mark = format.find('%')) != std::string_view::npos;) {
    out += format.substr(0, mark);
    const std::string_view from_mark = format.substr(mark);
    format.remove_prefix(mark + 1);
    const Conversion conversion = take_conversion(format);
    if (conversion.letter == '%') {
      out += '%';
    } else if (conversion.letter == 0 || values.empty()) {
      out += from_mark.substr(0, from_mark.size() - format.size());
    } else {
      const Value& value = values.front();
      for (const uint64_t& bits : value.components) {
        if (&bits != value.components.data()) out += ',';
        append_component(out, conversion, bits, value.bit_size, strings);
      }
      values = values.subspan(1);
    }
  }
  out += format;
}

}  // namespace

void print_records(std::span<const uint32_t> records, std::span<const StringTable> strings) {
  // The decimal point is a full stop whatever the application's locale.
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::unique_ptr<std::remove_pointer_t<locale_t>, locale_t (*)(locale_t)> restore(
      uselocale(c_locale), uselocale);

  for (std::vector<Value> values; !(values = take_record(records)).empty();) {
    const auto format = string_at(values.front().components.front(), strings);
    std::string text;
    append_record(text, format.value_or(""), std::span(values).subspan(1), strings);
    std::fwrite(text.data(), 1, text.size(), stdout);
  }
  std::fflush(stdout);
}

}  // namespace trefoil
