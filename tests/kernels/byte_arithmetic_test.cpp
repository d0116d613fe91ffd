// Random arithmetic on bytes, as in the filters of images, whose values come near the ends of a
// short and pass them. Each kernel is also run on the host.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>

#include "kernels/kernel_test.h"
#include "util/concat.h"

namespace trefoil::test {
namespace {

constexpr unsigned filtered_items = 200;
constexpr unsigned filter_inputs = 4;
constexpr unsigned longest_filter = 300;

struct Filter {
  std::string text;
  std::function<int64_t(const cl_uchar* bytes)> of;
};

class FilterWriter {
 public:
  explicit FilterWriter(unsigned seed) : random_(seed) {}

  // None is so deep that it could overflow an int.
  Filter any(unsigned depth) {
    if (depth == 0) return byte();
    const Filter x = any(depth - 1);
    const Filter y = any(below(depth));
    const int number = std::array{1, 2, 3, 7, 9, 64, 127, 128, 129}.at(below(depth == 1 ? 9 : 4));
    const int bound = std::array{0, 255, -1, 32767, 32768, -32768, 65535, 65536}.at(below(8));
    const auto both = [&](const std::string& text, auto combine) {
      return Filter{text, [=](const cl_uchar* bytes) { return combine(x.of(bytes), y.of(bytes)); }};
    };
    const auto infix = [&](const char* sign, const auto& second) {
      return concat('(', x.text, sign, second, ')');
    };
    switch (below(13)) {
      case 0: return both(infix(" - ", y.text), std::minus{});
      case 1: return both(infix(" * ", number), [=](auto a, auto) { return a * number; });
      case 2: return both(infix(" / ", number), [=](auto a, auto) { return a / number; });
      case 3: return both(infix(" % ", number), [=](auto a, auto) { return a % number; });
      case 4: return both(infix(" >> ", number % 8), [=](auto a, auto) { return a >> number % 8; });
      case 5: return both(infix(" < ", y.text), std::less{});
      case 6: return both(infix(" == ", bound), [=](auto a, auto) { return a == bound; });
      case 7:
        return both(concat("(int)abs(", x.text, " - ", y.text, ')'),
                    [](auto a, auto b) { return std::abs(a - b); });
      case 8:
        return both(concat("clamp(", x.text, ", -32768, ", bound, ')'),
                    [=](auto a, auto) { return std::clamp<int64_t>(a, -32768, bound); });
      case 9:
        return both(concat("(int)min((uint)", x.text, ", (uint)", y.text, ')'),
                    [](auto a, auto b) { return int32_t(std::min(uint32_t(a), uint32_t(b))); });
      case 10:
        return both(concat('(', x.text, " >= ", number, " ? ", y.text, " : ", bound, ')'),
                    [=](auto a, auto b) { return a >= number ? b : bound; });
      default: return both(infix(" + ", y.text), std::plus{});
    }
  }

  // Times 255, the longer ones just fit a short and just do not.
  unsigned turns() { return std::array{1, 3, 20, 64, 127, 128, 129, 256, 257, 258}.at(below(10)); }
  unsigned below(unsigned limit) { return random_() % limit; }

 private:
  Filter byte() {
    const unsigned offset = below(filter_inputs) * filtered_items;
    const bool is_signed = below(4) == 0;
    return {concat(is_signed ? "(int)(char)" : "(int)", "at[", offset, ']'),
            [=](const cl_uchar* bytes) {
              return is_signed ? int64_t{int8_t(bytes[offset])} : int64_t{bytes[offset]};
            }};
  }

  std::mt19937 random_;
};

// The first rows are all at an end of their range, so that the sums get to theirs.
std::vector<cl_uchar> extreme_bytes() {
  std::mt19937 random(1);
  return generate<cl_uchar>(size_t{filtered_items} * (filter_inputs + longest_filter),
                            [&](size_t i) {
                              const size_t column = i % filtered_items;
                              constexpr std::array<cl_uchar, 4> ends{255, 0, 128, 127};
                              return column < 4     ? ends.at(column)
                                     : column < 100 ? ends.at(random() % 4)
                                                    : cl_uchar(random());
                            });
}

class ByteArithmetic : public KernelTest, public testing::WithParamInterface<unsigned> {};

TEST_P(ByteArithmetic, GivesWhatTheHostDoes) {
  const auto bytes = extreme_bytes();
  for (unsigned seed = GetParam() * 10; seed < GetParam() * 10 + 10; ++seed) {
    FilterWriter writer(seed);
    const Filter term = writer.any(writer.below(5));
    const unsigned turns = writer.turns();
    const int divisor = int(writer.below(9)) + 1;
    const std::string source = concat(R"(
        kernel void k(global int* out, global const uchar* in) {
          int sum = 0, most = 0;
          bool falls = false;
          for (int turn = 0; turn < )",
                                      turns, R"(; ++turn) {
            global const uchar* at = in + turn * 200 + get_global_id(0);
            const int term = )",
                                      term.text, R"(;
            if (term < most - 200) falls = !falls;
            most = max(most, term);
            sum += term;
          }
          out[get_global_id(0)] = (sum / )",
                                      divisor, ") ^ (falls ? most : -most);\n}");
    const auto expected = generate<cl_int>(filtered_items, [&](size_t item) {
      int64_t sum = 0;
      int64_t most = 0;
      bool falls = false;
      for (size_t turn = 0; turn < turns; ++turn) {
        const int64_t own = term.of(&bytes.at(turn * filtered_items + item));
        falls = falls != (own < most - 200);
        most = std::max(most, own);
        sum += own;
      }
      return cl_int((sum / divisor) ^ (falls ? most : -most));
    });
    EXPECT_EQ(run<cl_int>(build_kernel(source), {filtered_items, {filtered_items}}, upload(bytes)),
              expected)
        << source;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, ByteArithmetic, testing::Range(0U, 6U));

}  // namespace
}  // namespace trefoil::test
