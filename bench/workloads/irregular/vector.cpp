// Loops that their authors have vectorised by hand.

#include <cmath>
#include <limits>
#include <numeric>

#include "workload.h"

namespace trefoil::bench {
namespace {

Workload julia_float16(Scale scale, Random&) {
  const int side = (scale.side(768) + 15) / 16 * 16, limit = 200;
  const float cx = -0.8f, cy = 0.156f, spacing = 3.0f / side;
  std::vector<int> counts(side * side);
  for (int row = 0; row < side; row++) {
    for (int column = 0; column < side; column++) {
      float x = column * spacing - 1.5f, y = row * spacing - 1.5f;
      for (int& count = counts[row * side + column]; count < limit && x * x + y * y <= 4; count++) {
        const float next_x = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next_x;
      }
    }
  }
  Workload work;
  work.launch({side / 16, side}, {}, {work.output(counts), cx, cy, spacing, limit, side});
  return work;
}

Workload cosine_float8(Scale scale, Random& random) {
  const int n = scale.count(2000), query_count = 64, features = 256;
  const auto documents = random.reals(n * features, -1.0f, 1.0f);
  const auto queries = random.reals(query_count * features, -1.0f, 1.0f);
  const auto dot = [](const float* a, const float* b) {
    return std::inner_product(a, a + features, b, 0.0f);
  };
  std::vector<float> scores(query_count * n);
  for (int i = 0; i < query_count * n; i++) {
    const float *document = &documents[i % n * features], *query = &queries[i / n * features];
    scores[i] = dot(document, query) / std::sqrt(dot(document, document) * dot(query, query));
  }
  Workload work;
  work.launch({n, query_count}, {64, 1},
              {work.output(scores, 1e-5), work.input(documents), work.input(queries), features, n});
  return work;
}

Workload motion_int16(Scale scale, Random& random) {
  const int across = scale.side(80), down = scale.side(44), reach = 8, pitch = across * 16 + 16;
  const auto frame = random.whole<cl_uchar>(pitch * (down * 16 + reach), 256);
  const auto previous = random.whole<cl_uchar>(frame.size(), 256);
  std::vector<int> best;
  for (int block = 0; block < across * down; block++) {
    const int start = block / across * 16 * pitch + block % across * 16;
    int least = std::numeric_limits<int>::max(), found = 0;
    for (int shift = 0; shift < reach * reach; shift++) {
      const int offset = shift / reach * pitch + shift % reach;
      int cost = 0;
      for (int line = start; line < start + 16 * pitch; line += pitch) {
        for (int i = line; i < line + 16; i++) cost += std::abs(frame[i] - previous[i + offset]);
      }
      if (cost < least) least = cost, found = shift;
    }
    best.insert(best.end(), {least, found});
  }
  Workload work;
  work.launch({across, down}, {},
              {work.output(best), work.input(frame), work.input(previous), pitch});
  return work;
}

}  // namespace

std::vector<Recipe> vector_recipes() {
  return {
      {"julia_float16", julia_float16},
      {"cosine_float8", cosine_float8},
      {"motion_int16", motion_int16},
  };
}

}  // namespace trefoil::bench
