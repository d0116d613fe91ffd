// AES and SHA-256.

#include <algorithm>
#include <array>
#include <bit>

#include "workload.h"
#include "workloads/sha256.h"

namespace trefoil::bench {
namespace {

// Times two, in AES's field.
cl_uchar twice(cl_uchar value) { return value << 1 ^ (value >> 7) * 0x1b; }

std::array<cl_uchar, 256> substitution_box() {
  std::array<cl_uchar, 255> powers_of_three{1};
  for (int i = 1; i < 255; i++)
    powers_of_three[i] = powers_of_three[i - 1] ^ twice(powers_of_three[i - 1]);
  std::array<cl_uchar, 256> box;
  box.fill(0x63);
  for (int i = 0; i < 255; i++) {
    const cl_uchar inverse = powers_of_three[(255 - i) % 255];
    for (int turn = 0; turn < 5; turn++) box[powers_of_three[i]] ^= std::rotl(inverse, turn);
  }
  return box;
}

// Byte by byte, without the kernel's tables.
void encrypt(cl_uchar* block, const std::vector<cl_uchar>& keys,
             const std::array<cl_uchar, 256>& box) {
  for (int i = 0; i < 16; i++) block[i] ^= keys[i];
  for (int round = 1; round <= 10; round++) {
    std::array<cl_uchar, 16> shifted;
    for (int i = 0; i < 16; i++) shifted[i] = box[block[5 * i % 16]];
    for (int i = 0; i < 16; i++) {
      const auto below = [&](int rows) { return shifted[(i & 12) + (i + rows) % 4]; };
      const cl_uchar mixed = twice(below(0) ^ below(1)) ^ below(1) ^ below(2) ^ below(3);
      block[i] = (round < 10 ? mixed : shifted[i]) ^ keys[16 * round + i];
    }
  }
}

Workload aes(Scale scale, Random& random) {
  const int n = scale.count(100'000);
  const auto box = substitution_box();
  std::vector<cl_uint> tables(1024);
  for (int i = 0; i < 1024; i++) {
    const cl_uint once = box[i % 256], doubled = twice(once);
    tables[i] = std::rotl(doubled | once << 8 | once << 16 | (doubled ^ once) << 24, i / 256 * 8);
  }
  const auto in = random.whole<cl_uchar>(16 * n, 256), keys = random.whole<cl_uchar>(16 * 11, 256);
  auto out = in;
  for (int i = 0; i < n; i++) encrypt(&out[16 * i], keys, box);
  Workload work;
  work.launch({n}, {256},
              {work.output(out), work.input(in), work.input(tables), work.input(keys), n});
  return work;
}

Workload sha256_miner(Scale scale, Random& random) {
  const int n = scale.count(65'536);
  const auto midstate = random.whole<cl_uint>(8, 1ull << 32);
  const auto tail = random.whole<cl_uint>(3, 1ull << 32);
  std::vector<cl_uint> results;
  for (cl_uint nonce = 0; nonce < cl_uint(n); nonce++) {
    Sha256 first, second;
    std::ranges::copy(midstate, first.state.begin());
    std::array<cl_uint, 16> block = {tail[0], tail[1], tail[2], nonce, 0x80000000};
    block[15] = 640;
    first.compress(block);
    std::ranges::copy(first.state, block.begin());
    block[8] = 0x80000000;
    block[15] = 256;
    second.compress(block);
    results.push_back(second.state[7]);
  }
  Workload work;
  work.launch({n}, {256},
              {work.output(results), work.input(midstate), tail[0], tail[1], tail[2], n});
  return work;
}

Workload sha256_blocks(Scale scale, Random& random) {
  const int n = scale.count(10'000), blocks = 6;
  const auto messages = random.whole<cl_uchar>(n * blocks * 64, 256);
  std::vector<cl_uint> digests;
  for (auto next = messages.begin(); next != messages.end();) {
    Sha256 hash;
    for (int block = 0; block < blocks; block++) {
      std::array<cl_uint, 16> words{};
      for (int i = 0; i < 64; i++) words[i / 4] = words[i / 4] << 8 | *next++;
      hash.compress(words);
    }
    digests.insert(digests.end(), hash.state.begin(), hash.state.end());
  }
  Workload work;
  work.launch({n}, {64}, {work.output(digests), work.input(messages), blocks, n});
  return work;
}

}  // namespace

std::vector<Recipe> cipher_recipes() {
  return {{"aes", aes}, {"sha256_miner", sha256_miner}, {"sha256_blocks", sha256_blocks}};
}

}  // namespace trefoil::bench
