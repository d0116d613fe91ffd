// Held-out workloads on integers.

#include <algorithm>
#include <array>
#include <bit>

#include "workload.h"
#include "workloads/sha256.h"

namespace trefoil::bench {
namespace {

Workload chacha_uint16(Scale scale, Random& random) {
  const int n = scale.count(80'000), rounds = 20;
  const auto in = random.whole<cl_uint>(16 * n, 1ull << 32),
             key = random.whole<cl_uint>(16, 1ull << 32);
  auto out = in;
  for (int block = 0; block < n; block++) {
    auto start = key;
    start[12] = block;
    auto state = start;
    for (int quarter = 0; quarter < 4 * rounds; quarter++) {
      const int slant = quarter / 4 % 2;
      const auto word = [&](int row) -> cl_uint& {
        return state[4 * row + (quarter + slant * row) % 4];
      };
      cl_uint &a = word(0), &b = word(1), &c = word(2), &d = word(3);
      d = std::rotl(d ^ (a += b), 16);
      b = std::rotl(b ^ (c += d), 12);
      d = std::rotl(d ^ (a += b), 8);
      b = std::rotl(b ^ (c += d), 7);
    }
    for (int i = 0; i < 16; i++) out[16 * block + i] ^= state[i] + start[i];
  }
  Workload work;
  work.launch({n}, {64}, {work.output(out), work.input(in), work.input(key), rounds, n});
  return work;
}

using Point = std::array<int, 2>;

void build_tree(std::span<Point> points, int node, int axis, std::vector<Point>& tree) {
  if (points.empty()) return;
  const size_t middle = points.size() / 2;
  std::ranges::sort(points, {}, [&](const Point& point) { return point[axis]; });
  tree[node] = points[middle];
  build_tree(points.first(middle), 2 * node, 1 - axis, tree);
  build_tree(points.subspan(middle + 1), 2 * node + 1, 1 - axis, tree);
}

Workload tree_walk(Scale scale, Random& random) {
  const int n = scale.count(12'000), nodes = 4096, side = 4096;
  const auto coordinates = random.whole<int>(2 * nodes, side);
  std::vector<Point> points, tree(nodes);
  for (int i = 1; i < nodes; i++) points.push_back({coordinates[2 * i], coordinates[2 * i + 1]});
  build_tree(points, 1, 0, tree);
  auto queries = random.whole<int>(4 * n, side);
  std::vector<int> counts(n);
  for (int i = 0; i < n; i++) {
    const int radius = queries[4 * i + 2] = 800 / (1 + queries[4 * i + 2] / 128);
    for (const Point& point : points) {
      const int dx = queries[4 * i] - point[0], dy = queries[4 * i + 1] - point[1];
      counts[i] += dx * dx + dy * dy <= radius * radius;
    }
  }
  Workload work;
  work.launch({n}, {64}, {work.output(counts), work.input(tree), work.input(queries), nodes, n});
  return work;
}

Workload field_hash(Scale scale, Random& random) {
  using Wide = unsigned __int128;
  constexpr cl_ulong prime = 0xffffffff00000001;
  const int n = scale.count(20'000), rounds = 32;
  auto children = random.wide(2 * n), constants = random.wide(rounds);
  for (cl_ulong& value : children) value %= prime;
  for (cl_ulong& value : constants) value %= prime;
  std::vector<cl_ulong> parents(n);
  for (int i = 0; i < n; i++) {
    Wide left = children[2 * i], right = children[2 * i + 1];
    for (const cl_ulong constant : constants) {
      const Wide x = (left + constant) % prime, cube = x * x % prime * x % prime;
      right = (right + cube * cube % prime * x) % prime;
      std::swap(left, right);
    }
    parents[i] = left;
  }
  Workload work;
  work.launch({n}, {256},
              {work.output(parents), work.input(children), work.input(constants), rounds, n});
  return work;
}

Workload crc32(Scale scale, Random& random) {
  const int n = scale.count(10'000), words = 250;
  const auto shifted = [](cl_uint crc, int bits) {
    while (bits-- > 0) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
    return crc;
  };
  std::vector<cl_uint> tables(1024), checksums(n);
  for (int i = 0; i < 1024; i++) tables[i] = shifted(i % 256, 8 + i / 256 * 8);
  const auto pages = random.whole<cl_uint>(n * words, 1ull << 32);
  for (int i = 0; i < n * words; i++)
    checksums[i / words] = ~shifted(~checksums[i / words] ^ pages[i], 32);
  Workload work;
  work.launch({n}, {128},
              {work.output(checksums), work.input(pages), work.input(tables), words, n});
  return work;
}

Workload hash_chain(Scale scale, Random& random) {
  const int n = scale.count(4096), iterations = 24;
  const auto seeds = random.whole<cl_uint>(8 * n, 1ull << 32);
  auto keys = seeds;
  for (int i = 0; i < n; i++) {
    std::array<cl_uint, 16> block{};
    for (int word = 0; word < 8; word++) block[word] = seeds[word * n + i];
    block[8] = 0x80000000;
    block[15] = 256;
    for (int iteration = 0; iteration < iterations; iteration++) {
      Sha256 hash;
      hash.compress(block);
      for (int word = 0; word < 8; word++) keys[word * n + i] ^= block[word] = hash.state[word];
    }
  }
  Workload work;
  work.launch({n}, {64}, {work.output(keys), work.input(seeds), iterations, n});
  return work;
}

Workload pathfinder(Scale scale, Random& random) {
  const int columns = scale.count(4000), rows = 5, launches = 150, inner = 256 - 2 * rows;
  const auto top = random.whole<int>(columns, 10),
             walls = random.whole<int>(launches * rows * columns, 10);
  auto costs = top, next = top;
  for (int row = 0; row < launches * rows; row++, costs.swap(next)) {
    for (int x = 0; x < columns; x++) {
      next[x] = walls[row * columns + x] + std::min({costs[std::max(x - 1, 0)], costs[x],
                                                     costs[std::min(x + 1, columns - 1)]});
    }
  }
  Workload work;
  const MemoryIndex lines[] = {work.scratch(top), work.output(costs)};
  const MemoryIndex start = work.input(top), grid = work.input(walls);
  for (int i = 0; i < launches; i++) {
    work.launch({(columns + inner - 1) / inner * 256}, {256},
                {lines[i % 2], i == 0 ? start : lines[1 - i % 2], grid, i * rows, rows, columns});
  }
  return work;
}

Workload calculator(Scale scale, Random& random) {
  const int n = scale.count(25'000);
  std::vector<char> text;
  std::vector<int> starts;
  std::vector<cl_uint> values;
  for (const int operations : random.whole<int>(n, 24)) {
    starts.push_back(text.size());
    cl_uint total = 0, term = 0;
    for (const cl_uint choice : random.whole<cl_uint>(operations + 1, 12'000)) {
      const cl_uint number = choice / 12 >> choice % 4 * 2;
      const char sign = "+-*"[choice % 3];
      const std::string piece = sign + std::string(choice % 5 == 0, ' ') + std::to_string(number);
      text.insert(text.end(), piece.begin(), piece.end());
      if (sign != '*') total += term;
      term = sign == '*' ? term * number : sign == '+' ? number : -number;
    }
    text.push_back(';');
    values.push_back(total + term);
  }
  Workload work;
  work.launch({n}, {128}, {work.output(values), work.input(text), work.input(starts), n});
  return work;
}

}  // namespace

std::vector<Recipe> unseen_integer_recipes() {
  return {
      {"chacha_uint16", chacha_uint16}, {"tree_walk", tree_walk},
      {"field_hash", field_hash},       {"crc32", crc32},
      {"hash_chain", hash_chain},       {"pathfinder", pathfinder},
      {"calculator", calculator},
  };
}

}  // namespace trefoil::bench
