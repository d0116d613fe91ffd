#pragma once

// What the driver and the compiler process say to each other.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "program/compiler.h"

namespace trefoil::compiler {

// An imaginary folder that holds the embedded headers, and a source that is no file. Logs omit it.
inline constexpr std::string_view embedded_folder = "/<embedded>/";

enum class Task : uint8_t { validate, compile, build, link };

struct Constant {
  uint32_t id = 0;
  uint64_t value = 0;
};

struct Request {
  Task task = Task::validate;
  Options options;
  FeatureSet features;
  Source source;             // Its name is also that of `il`.
  std::vector<uint32_t> il;  // If not empty, it is the input instead of `source`.
  std::vector<Constant> constants;
  std::vector<Module> link_inputs;
};

// What the preprocessor found at a path. The path may be relative.
struct Dependency {
  enum class State : uint8_t { absent, folder, file };
  std::string path;
  State state = State::absent;
  Digest digest{};  // Of a file's bytes.

  bool operator==(const Dependency&) const = default;
};

// Looks at `path` now. The bytes of a file go to `contents`. Throws BadInput if they are too many.
Dependency observe(const std::string& path, std::string& contents);

struct Response {
  bool succeeded = false;
  std::string log;
  Module module;
  std::vector<Constant> constant_sizes;
  std::vector<Dependency> dependencies;
  bool cacheable = true;
  std::string build_id;  // Of the process that answered.
  std::string preprocessed;
};

std::string encode_request(const Request& request);
std::string encode_response(const Response& response);
// Both throw BadInput.
Request decode_request(std::string_view bytes);
Response decode_response(std::string_view bytes);

// A socket that carries messages, each a NUL, a 64-bit length and the bytes. It is also the
// compiler process's standard error, so what a dying process prints arrives between messages.
class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  bool send(std::string_view message) const;
  // Gives nothing when the other side is gone.
  std::optional<std::string> receive();
  // The text that came before the last message, or before the end.
  const std::string& stray_text() const { return stray_text_; }

 private:
  bool receive_bytes(void* data, size_t size) const;

  int descriptor_;
  std::string stray_text_;
};

}  // namespace trefoil::compiler
