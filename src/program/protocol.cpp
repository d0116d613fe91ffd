#include "program/protocol.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "program/archive.h"
#include "program/binary_fields.h"
#include "program/bounds.h"
#include "program/log.h"

namespace trefoil::compiler {

// These are outside the unnamed namespace so that the archive finds them by their argument.

static auto fields(Options& options) {
  return std::tie(options.code, options.language, options.front_end, options.argument_info,
                  options.uniform_work_groups, options.create_library, options.enable_link_options,
                  options.detail, options.keeps_unwritten_variables, options.only_preprocess);
}

// The limits are checked by the driver, so a cached build serves devices that differ in them.
static auto fields(FeatureSet& features) {
  return std::tie(features.names, features.embedded_profile);
}

static auto fields(Header& header) { return std::tie(header.name, header.text); }
static auto fields(Source& source) { return std::tie(source.text, source.headers, source.name); }
static auto fields(Constant& constant) { return std::tie(constant.id, constant.value); }
static auto fields(Dependency& file) { return std::tie(file.path, file.state, file.digest); }

static auto fields(Request& request) {
  return std::tie(request.task, request.options, request.features, request.source, request.il,
                  request.constants, request.link_inputs);
}

static auto fields(Response& response) {
  return std::tie(response.succeeded, response.log, response.module, response.constant_sizes,
                  response.dependencies, response.cacheable, response.build_id,
                  response.preprocessed);
}

std::string encode_request(const Request& request) { return encode(request); }
std::string encode_response(const Response& response) { return encode(response); }
Request decode_request(std::string_view bytes) { return decode<Request>(bytes); }
Response decode_response(std::string_view bytes) { return decode<Response>(bytes); }

Dependency observe(const std::string& path, std::string& contents) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) return {path, Dependency::State::folder};
  // A device or a pipe has no size, and counts as absent: reading it might never end.
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error) return {path};
  check_size(concat("'", path, "'"), size, bounds::source_size);
  contents.resize(size);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(contents.data(), static_cast<std::streamsize>(size))) return {path};
  return {path, Dependency::State::file, digest_of({contents})};
}

Channel::~Channel() { close(descriptor_); }

bool Channel::send(std::string_view message) const {
  const std::array<uint64_t, 1> size{message.size()};
  std::string frame(1, '\0');
  frame.append(bytes_of(size)).append(message);
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) return false;
    rest.remove_prefix(sent);
  }
  return true;
}

std::optional<std::string> Channel::receive() {
  constexpr size_t longest_stray_text = 4096;
  stray_text_.clear();
  for (char letter = 1; letter != '\0';) {
    if (!receive_bytes(&letter, 1)) return std::nullopt;
    if (letter != '\0' && stray_text_.size() < longest_stray_text) stray_text_ += letter;
  }
  uint64_t size = 0;
  if (!receive_bytes(&size, sizeof(size)) || size > bounds::memory) return std::nullopt;
  std::string message(size, '\0');
  if (!receive_bytes(message.data(), size)) return std::nullopt;
  return message;
}

bool Channel::receive_bytes(void* data, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(recv(descriptor_, static_cast<char*>(data) + done, size - done, 0));
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

}  // namespace trefoil::compiler
