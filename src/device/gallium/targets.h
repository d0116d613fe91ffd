#pragma once

#include "device/image_view.h"
#include "pipe/p_defines.h"

namespace trefoil::gallium {

inline pipe_texture_target target_of(Shape shape) {
  switch (shape) {
    case Shape::buffer: return PIPE_BUFFER;
    case Shape::line: return PIPE_TEXTURE_1D;
    case Shape::line_array: return PIPE_TEXTURE_1D_ARRAY;
    case Shape::plane: return PIPE_TEXTURE_2D;
    case Shape::plane_array: return PIPE_TEXTURE_2D_ARRAY;
    default: return PIPE_TEXTURE_3D;
  }
}

}  // namespace trefoil::gallium
