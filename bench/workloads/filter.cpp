// Stencils, convolutions and image filters.

#include <algorithm>
#include <array>
#include <cmath>

#include "workload.h"

namespace trefoil::bench {
namespace {

// Reads past the border give the nearest element, as CLK_ADDRESS_CLAMP_TO_EDGE does.
template <typename T>
struct Plane {
  std::vector<T> values;
  int width;
  int height;
  int channels = 1;

  T operator()(int x, int y, int channel = 0) const {
    const int pixel = std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1);
    return values[pixel * channels + channel];
  }
};

// `element(x, y)` for each place at least `border` from the edge, and zero for the others.
template <typename T>
std::vector<T> tabulate(int width, int height, int border, auto element) {
  std::vector<T> values(width * height);
  for (int y = border; y < height - border; y++) {
    for (int x = border; x < width - border; x++) values[y * width + x] = element(x, y);
  }
  return values;
}

Workload jacobi(Scale scale, Random& random) {
  const int n = scale.side(1500);
  const Plane<float> in{random.reals(n * n, 0.0f, 1.0f), n, n};
  const auto out = tabulate<float>(n, n, 1, [&](int x, int y) {
    return (in(x, y) + in(x - 1, y) + in(x + 1, y) + in(x, y - 1) + in(x, y + 1)) / 5;
  });
  Workload work;
  work.launch({n, n}, {16, 16}, {work.output(out, 1e-5), work.input(in.values), n, n});
  return work;
}

Workload heat_3d(Scale scale, Random& random) {
  const int n = scale.edge(128);
  const auto in = random.reals(n * n * n, 0.0f, 1.0f);
  std::vector<float> out = in;
  for (const int stride : {1, n, n * n}) {
    for (int line = 0; line < n * n * n; line += stride * n) {
      for (int i = line; i < line + stride * (n - 1); i++) {
        const float flow = 0.1f * (in[i + stride] - in[i]);
        out[i] += flow;
        out[i + stride] -= flow;
      }
    }
  }
  Workload work;
  work.launch({n, n, n}, {32, 4, 1}, {work.output(out, 1e-5), work.input(in), n, n, n, 0.1f});
  return work;
}

Workload convolution(Scale scale, Random& random) {
  const int width = scale.side(1000), height = scale.side(600);
  const Plane<float> in{random.reals(width * height, 0.0f, 1.0f), width, height};
  const auto weights = random.reals(25, 0.0f, 0.1f);
  const auto out = tabulate<float>(width, height, 0, [&](int x, int y) {
    float sum = 0;
    for (int i = 0; i < 25; i++) sum += weights[i] * in(x + i % 5 - 2, y + i / 5 - 2);
    return sum;
  });
  Workload work;
  work.launch(
      {width, height}, {16, 16},
      {work.output(out, 1e-5), work.input(in.values), work.input(weights), 2, width, height});
  return work;
}

Workload fir(Scale scale, Random& random) {
  const int n = scale.count(500'000), tap_count = 63;
  const auto in = random.reals(n + tap_count, -1.0f, 1.0f);
  const auto taps = random.reals(tap_count, -0.2f, 0.2f);
  std::vector<float> out(n);
  for (int k = 0; k < tap_count; k++) {
    for (int i = 0; i < n; i++) out[i] += taps[k] * in[i + k];
  }
  Workload work;
  work.launch({n}, {64}, {work.output(out, 1e-5), work.input(in), work.input(taps), tap_count, n});
  return work;
}

Workload sobel(Scale scale, Random& random) {
  const int width = scale.side(1920), height = scale.side(1080);
  const Plane<cl_uchar> in{random.whole<cl_uchar>(width * height, 128), width, height};
  const auto out = tabulate<cl_uchar>(width, height, 1, [&](int x, int y) {
    int across = 0, down = 0;
    for (int d = -1; d <= 1; d++) {
      across += (2 - d * d) * (in(x + 1, y + d) - in(x - 1, y + d));
      down += (2 - d * d) * (in(x + d, y + 1) - in(x + d, y - 1));
    }
    return std::min(255, std::abs(across) + std::abs(down));
  });
  Workload work;
  work.launch({width, height}, {32, 8}, {work.output(out), work.input(in.values), width, height});
  return work;
}

Workload median(Scale scale, Random& random) {
  const int width = scale.side(800), height = scale.side(600);
  const Plane<cl_uchar> in{random.whole<cl_uchar>(width * height, 256), width, height};
  const auto out = tabulate<cl_uchar>(width, height, 1, [&](int x, int y) {
    std::array<cl_uchar, 9> window;
    for (int i = 0; i < 9; i++) window[i] = in(x + i % 3 - 1, y + i / 3 - 1);
    std::ranges::nth_element(window, window.begin() + 4);
    return window[4];
  });
  Workload work;
  work.launch({width, height}, {16, 16}, {work.output(out), work.input(in.values), width, height});
  return work;
}

ImageShape square(cl_channel_type type, size_t side) { return {type, side, side}; }

Workload image_resize(Scale scale, Random& random) {
  const int from = scale.side(480), to = scale.side(700);
  const Plane<cl_uchar> in{random.whole<cl_uchar>(4 * from * from, 256), from, from, 4};
  const auto out = tabulate<cl_uchar>(4 * to, to, 0, [&](int element, int row) {
    const int column = element / 4, channel = element % 4;
    // One more than the source position, so that truncation rounds down.
    const double u = (column + 0.5) * from / to + 0.5, v = (row + 0.5) * from / to + 0.5;
    const int x = static_cast<int>(u), y = static_cast<int>(v);
    const auto across = [&](int line) {
      return in(x - 1, line, channel) * (1 - (u - x)) + in(x, line, channel) * (u - x);
    };
    return std::lrint(across(y - 1) * (1 - (v - y)) + across(y) * (v - y));
  });
  Workload work;
  // Texture units weigh with eight bits.
  work.launch({to, to}, {16, 16},
              {work.output(out, 2, square(CL_UNORM_INT8, to)),
               work.input(in.values, square(CL_UNORM_INT8, from))});
  return work;
}

Workload image_blur(Scale scale, Random& random) {
  const int n = scale.side(500);
  const Plane<float> in{random.reals(4 * n * n, 0.0f, 1.0f), n, n, 4};
  const auto out = tabulate<float>(4 * n, n, 0, [&](int element, int y) {
    float sum = 0;
    for (int i = 0; i < 9; i++) sum += in(element / 4 + i % 3 - 1, y + i / 3 - 1, element % 4);
    return sum / 9;
  });
  const ImageShape shape = square(CL_FLOAT, n);
  Workload work;
  work.launch({n, n}, {16, 16},
              {work.output(out, 1e-5, shape), work.input(in.values, shape), n, n});
  return work;
}

}  // namespace

std::vector<Recipe> filter_recipes() {
  return {
      {"jacobi", jacobi},
      {"heat_3d", heat_3d},
      {"convolution", convolution},
      {"fir", fir},
      {"sobel", sobel},
      {"median", median},
      {"image_resize", image_resize},
      {"image_blur", image_blur},
  };
}

}  // namespace trefoil::bench
