#include "parsers.h"

#include <array>
#include <cstring>

#include "frontend/service.h"
#include "program/protocol.h"

namespace trefoil::test {
namespace {

using namespace compiler;
using Samples = std::vector<std::string>;

constexpr size_t binary_header_size = 48;

constexpr auto sources = std::to_array<const char*>({
    "kernel void k(global int* out) { *out = 7; }",
    R"(typedef struct { char tag; float4 value; } Item;
       constant short steps[] = {4, -7, 9};
       global int total = 3;
       global int* global favourite = &total;
       static float twice(float* x) { return 2 * *x; }
       __attribute__((reqd_work_group_size(8, 1, 1)))
       kernel void k(global Item* items, constant uint* sizes, local long* scratch, Item extra) {
         local float tile[8];
         size_t i = get_local_id(0);
         float x = items[i].value.y;
         for (uint j = 0; j < sizes[0]; ++j) x = fmax(twice(&x), steps[j % 3]);
         tile[i] = x;
         barrier(CLK_LOCAL_MEM_FENCE);
         switch (extra.tag) { case 1: scratch[i] = 1; break; default: atomic_inc(favourite); }
         items[i].value = extra.value.wzyx * tile[7 - i];
       })",
    R"(kernel void copy(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
         int2 at = {get_global_id(0), get_global_id(1)};
         write_imagef(to, at, read_imagef(from, sampler, at));
       }
       kernel void say(double x) { printf("%f %s\n", x, "done"); })",
});

FeatureSet features() {
  return {
      .names = {"cl_khr_fp64", "__opencl_c_fp64", "__opencl_c_images", "__opencl_c_int64",
                "__opencl_c_generic_address_space", "__opencl_c_program_scope_global_variables"},
      .local_memory_size = 32,
      .max_parameter_size = 1024};
}

Request request_for(Task task, const char* source) {
  return {.task = task,
          .options = parse_options("-cl-std=CL3.0 -cl-kernel-arg-info -DX=1", Step::compile),
          .features = features(),
          .source = {source, {{"unused.h", "int f(void);"}}, "main.cl"},
          .constants = {{1, 2}}};
}

// What `encode` makes of each source's object and executable.
Samples encode_each(std::string (*encode)(const Response&)) {
  Samples samples;
  for (const char* source : sources) {
    for (const Task task : {Task::compile, Task::build}) {
      const Response response = handle(request_for(task, source));
      if (!response.succeeded) throw std::logic_error(response.log);
      samples.push_back(encode(response));
    }
  }
  return samples;
}

template <typename Refusal, typename Step>
bool takes(Step step) {
  try {
    step();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

// The input is the body, since no mutation would get past the checksum.
bool parse_binary(std::string_view body) {
  const std::array<uint32_t, 2> numbers{1, static_cast<uint32_t>(body.size())};
  std::string binary(binary_magic);
  binary.append(bytes_of(numbers)).append(bytes_of(digest_of({body}))).append(body);
  return takes<BadInput>([&] { adopt(load_binary(binary), features()); });
}

bool parse_option_text(std::string_view text) {
  return takes<BadOption>([&] { parse_options(text, Step::build); }) ||
         takes<BadOption>([&] { parse_options(text, Step::link); });
}

Samples messages() {
  Samples samples = encode_each(encode_response);
  Request request = request_for(Task::link, sources[0]);
  request.link_inputs = {decode_response(samples.front()).module};
  samples.push_back(encode_request(request));
  return samples;
}

bool parse_message(std::string_view bytes) {
  const bool is_request = takes<BadInput>([&] { decode_request(bytes); });
  return takes<BadInput>([&] { decode_response(bytes); }) || is_request;
}

// All that both processes do with a module, up to a built program.
bool parse_spirv(std::string_view bytes) {
  Request request = request_for(Task::build, "");
  request.il.resize(bytes.size() / sizeof(uint32_t));
  if (request.il.empty()) return false;
  std::memcpy(request.il.data(), bytes.data(), bytes_of(request.il).size());
  Response response = handle(request);
  return response.succeeded && takes<BadInput>([&] {
           adopt(std::make_shared<const Module>(std::move(response.module)), features());
         });
}

}  // namespace

const std::vector<Parser>& parsers() {
  static const std::vector<Parser> all{
      {"binary",
       [] {
         return encode_each([](const Response& response) {
           return save_binary(response.module).substr(binary_header_size);
         });
       },
       parse_binary},
      {"options",
       [] {
         return Samples{R"(-I "a b" -DX=\"y\" -D Z -cl-std=CL3.0 -Werror -I'c d' -cl-mad-enable)",
                        "-create-library -enable-link-options -cl-fast-relaxed-math"};
       },
       parse_option_text},
      {"protocol", messages, parse_message},
      {"spirv",
       [] {
         return encode_each(
             [](const Response& response) { return std::string(bytes_of(response.module.spirv)); });
       },
       parse_spirv},
  };
  return all;
}

}  // namespace trefoil::test
