// Stores to a few places under branches, which a compiler would like to merge. Each random kernel
// is also run on the host.

#include <array>
#include <functional>
#include <random>
#include <string>

#include "kernels/kernel_test.h"

namespace trefoil::test {
namespace {

constexpr unsigned storing_items = 96;
constexpr unsigned words_of_item = 4;

struct ItemState {
  std::array<uint32_t, words_of_item> words{};
  uint32_t x = 0;
};

struct Statement {
  std::string text;
  std::function<bool(ItemState&)> run;  // Returns whether it leaves the loop.
};

class BranchWriter {
 public:
  explicit BranchWriter(unsigned seed) : random_(seed) {}

  Statement list(unsigned depth, bool in_loop) {
    Statement all{"", [](ItemState&) { return false; }};
    for (unsigned count = depth == 0 ? 5 : below(3) + 1; count > 0; --count) {
      const Statement next = any(depth, in_loop);
      all = {all.text + next.text, [first = all.run, second = next.run](ItemState& item) {
               return first(item) || second(item);
             }};
    }
    return all;
  }

 private:
  struct Place {
    std::string text;
    std::function<uint32_t&(ItemState&)> of;
  };

  unsigned below(unsigned limit) { return random_() % limit; }

  // The two names lead to the same memory, which only the launch can tell.
  Place place() {
    const std::string name = below(8) == 0 ? "OTHER" : "WORD";
    const unsigned index = below(3) == 0 ? below(words_of_item) : 0;
    if (below(6) == 0) {
      return {name + "(x % 4)",
              [](ItemState& item) -> uint32_t& { return item.words.at(item.x % 4); }};
    }
    return {name + "(" + std::to_string(index) + ")",
            [=](ItemState& item) -> uint32_t& { return item.words.at(index); }};
  }

  Statement branch(unsigned depth, bool in_loop) {
    const uint32_t bit = 1U << below(12);
    const bool on_memory = below(3) == 0;
    const Place tested =
        on_memory ? place() : Place{"x", [](ItemState& item) -> uint32_t& { return item.x; }};
    const Statement first = list(depth + 1, in_loop);
    const Statement second =
        below(3) == 0 ? Statement{"", [](ItemState&) { return false; }} : list(depth + 1, in_loop);
    return {"if (" + tested.text + " & " + std::to_string(bit) + ") {\n" + first.text +
                "} else {\n" + second.text + "}\n",
            [=](ItemState& item) { return (tested.of(item) & bit ? first : second).run(item); }};
  }

  Statement loop(unsigned depth) {
    const Statement body = list(depth + 1, true);
    return {"for (int turn = 0; turn < turns; ++turn) {\n" + body.text + "}\n",
            [=](ItemState& item) {
              for (int turn = 0; turn < 3 && !body.run(item); ++turn) {
              }
              return false;
            }};
  }

  Statement any(unsigned depth, bool in_loop) {
    const unsigned kind = below(20);
    if (depth < 3 && kind < 8 - 2 * depth) return branch(depth, in_loop);
    if (depth < 2 && kind == 8) return loop(depth);
    if (in_loop && kind == 9) {
      return {"if (x & 64) break;\n", [](ItemState& item) { return (item.x & 64) != 0; }};
    }
    const Place own = place();
    const uint32_t number = random_();
    const std::string term = std::to_string(number) + "u;\n";
    if (kind == 10) {
      return {"((SPACE uchar*)&" + own.text + ")[1] = x + " + term, [=](ItemState& item) {
                own.of(item) = (own.of(item) & ~0xff00U) | ((item.x + number) & 0xff) << 8;
                return false;
              }};
    }
    if (kind < 13 && kind > 10) {
      return {"x = x * 5 + " + own.text + ";\n", [=](ItemState& item) {
                item.x = item.x * 5 + own.of(item);
                return false;
              }};
    }
    const bool adds = kind == 13;
    return {own.text + (adds ? " += x ^ " : " = x ^ ") + term, [=](ItemState& item) {
              own.of(item) = (adds ? own.of(item) : 0) + (item.x ^ number);
              return false;
            }};
  }

  std::mt19937 random_;
};

constexpr std::array word_layouts{
    "#define SPACE global\n#define WORD(k) one[(k) * 96 + i]\n#define OTHER(k) two[(k) * 96 + i]\n",
    "#define SPACE global\n#define WORD(k) one[(i * i + i) / 2 % 128 * 4 + (k)]\n"
    "#define OTHER(k) two[(i * i + i) / 2 % 128 * 4 + (k)]\n",
    "#define SPACE local\n#define WORD(k) near[k][i % 32]\n#define OTHER WORD\n",
    "#define SPACE private\n#define WORD(k) own[k]\n#define OTHER WORD\n"};

class BranchStores : public KernelTest, public testing::WithParamInterface<unsigned> {};

TEST_P(BranchStores, GiveWhatTheHostDoes) {
  const auto memory = upload(std::vector<cl_uint>(512));
  for (unsigned seed = GetParam() * 8; seed < GetParam() * 8 + 8; ++seed) {
    const Statement body = BranchWriter(seed).list(0, false);
    const std::string source = word_layouts.at(seed % word_layouts.size()) + std::string(R"(
        kernel void k(global uint* out, global uint* one, global uint* two, int turns) {
          local uint near[4][32];
          uint own[4], i = get_global_id(0), x = i * 2654435761u >> 7;
          for (int k = 0; k < 4; ++k) WORD(k) = x >> k;
        )") + body.text + R"(
          for (int k = 0; k <= turns; ++k) x = x * 31 + WORD(k);
          out[i] = x;
        })";
    const auto expected = generate<cl_uint>(storing_items, [&](unsigned i) {
      ItemState item{.x = i * 2654435761U >> 7};
      for (unsigned k = 0; k < words_of_item; ++k) item.words.at(k) = item.x >> k;
      body.run(item);
      for (const uint32_t word : item.words) item.x = item.x * 31 + word;
      return item.x;
    });
    ASSERT_EQ(run<cl_uint>(build_kernel(source), {storing_items, {storing_items}, {32}}, memory,
                           memory, 3),
              expected)
        << source;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, BranchStores, testing::Range(0U, 4U));

using MergedStores = KernelTest;

TEST_F(MergedStores, AnAddressOutOfAVectorLeavesTheRestOfItUnderItsBranch) {
  const auto kernel = build_kernel(R"(
      kernel void k(global uint* out, global uint2* pairs, global const uint* in) {
        const int i = get_global_id(0);
        const uint x = in[i];
        if (x % 2 == 0) {
          out[200 + 2 * i + (x & 2) / 2] = x;
          pairs[i] = (uint2)(i, out[200 + 2 * i]);
          out[400 + i] = 3;
          const uint2 pair = pairs[i];
          if (pair.y > 50) pairs[i] = (uint2)(7, 9);
          out[100 + i] = pair.y;
          out[(int)pair.x] = 1;
        } else {
          out[i] = 2;
        }
      })");
  const auto in = upload(generate<cl_uint>(100, [](unsigned i) { return i; }));
  const auto pairs = make_buffer(100 * sizeof(cl_uint2));
  const auto out = run<cl_uint>(kernel, {500, {100}}, pairs, in);
  for (unsigned i = 0; i < 100; ++i) {
    EXPECT_EQ(out[i], 1 + i % 2) << i;
    EXPECT_EQ(out[100 + i], i % 4 == 0 ? i : 0) << i;
  }
}

}  // namespace
}  // namespace trefoil::test
