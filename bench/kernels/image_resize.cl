constant sampler_t linear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void image_resize(write_only image2d_t out, read_only image2d_t in) {
  int2 position = (int2)(get_global_id(0), get_global_id(1));
  int2 size = get_image_dim(out);
  if (position.x >= size.x || position.y >= size.y) return;
  float2 source = (convert_float2(position) + 0.5f) / convert_float2(size);
  write_imagef(out, position, read_imagef(in, linear, source));
}
