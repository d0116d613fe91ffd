#pragma once

#include "device/image_view.h"
#include "pipe/p_defines.h"

namespace trefoil::device {

inline pipe_texture_target target_of(TextureShape shape) {
  switch (shape) {
    case TextureShape::buffer: return PIPE_BUFFER;
    case TextureShape::line: return PIPE_TEXTURE_1D;
    case TextureShape::line_array: return PIPE_TEXTURE_1D_ARRAY;
    case TextureShape::plane: return PIPE_TEXTURE_2D;
    case TextureShape::plane_array: return PIPE_TEXTURE_2D_ARRAY;
    default: return PIPE_TEXTURE_3D;
  }
}

}  // namespace trefoil::device
