#pragma once

// The copies and fills that are both enqueued and recorded in command buffers. Each checks its
// arguments, which are in the order of the entry point's, and submits the command.

#include "api/enqueue.h"

namespace trefoil {

// The arguments that describe one side of a rectangular transfer.
struct Rectangle {
  const size_t* origin;
  const size_t* region;
  size_t row_pitch;
  size_t slice_pitch;
};

void copy_buffer(const Enqueue& enqueue, cl_mem from, cl_mem to, size_t from_offset,
                 size_t to_offset, size_t size);
void copy_rectangle(const Enqueue& enqueue, cl_mem from, cl_mem to, const Rectangle& from_rectangle,
                    const Rectangle& to_rectangle);
void fill_buffer(const Enqueue& enqueue, cl_mem to, const void* pattern, size_t pattern_size,
                 size_t offset, size_t size);

void copy_image(const Enqueue& enqueue, cl_mem from, cl_mem to, const size_t* from_origin,
                const size_t* to_origin, const size_t* region);
void copy_image_to_buffer(const Enqueue& enqueue, cl_mem from, cl_mem to, const size_t* from_origin,
                          const size_t* region, size_t to_offset);
void copy_buffer_to_image(const Enqueue& enqueue, cl_mem from, cl_mem to, size_t from_offset,
                          const size_t* to_origin, const size_t* region);
void fill_image(const Enqueue& enqueue, cl_mem to, const void* color, const size_t* origin,
                const size_t* region);

void copy_shared(const Enqueue& enqueue, bool blocking, void* to, const void* from, size_t size);
void fill_shared(const Enqueue& enqueue, void* to, const void* pattern, size_t pattern_size,
                 size_t size);

}  // namespace trefoil
