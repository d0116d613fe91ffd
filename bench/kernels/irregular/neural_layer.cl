#define PIXELS 4
#define FILTERS 8

// A direct 3 by 3 convolution and a rectifier. The input has a border of one pixel.
kernel void neural_layer(global float* restrict out, global const float* restrict in,
                         global const float* restrict weights, int channels, int width,
                         int height) {
  const int x = get_global_id(0) * PIXELS, y = get_global_id(1);
  const int first = get_global_id(2) * FILTERS;
  if (x >= width || y >= height) return;
  float sums[FILTERS][PIXELS] = {{0.0f}};
  for (int channel = 0; channel < channels; channel++) {
#pragma unroll
    for (int dy = 0; dy < 3; dy++) {
      float line[PIXELS + 2];
#pragma unroll
      for (int i = 0; i < PIXELS + 2; i++) {
        line[i] = in[(channel * (height + 2) + y + dy) * (width + 2) + x + i];
      }
#pragma unroll
      for (int f = 0; f < FILTERS; f++) {
#pragma unroll
        for (int dx = 0; dx < 3; dx++) {
          const float weight = weights[((first + f) * channels + channel) * 9 + dy * 3 + dx];
#pragma unroll
          for (int i = 0; i < PIXELS; i++) sums[f][i] = mad(weight, line[i + dx], sums[f][i]);
        }
      }
    }
  }
#pragma unroll
  for (int f = 0; f < FILTERS; f++) {
#pragma unroll
    for (int i = 0; i < PIXELS; i++) {
      out[((first + f) * height + y) * width + x + i] = fmax(sums[f][i], 0.0f);
    }
  }
}
