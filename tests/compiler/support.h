#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "program/compiler.h"

namespace trefoil::compiler::test {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// A device with every feature that the driver can report, less those named.
FeatureSet device(const std::vector<std::string>& without = {});

// A source named main.cl. Every module that these give has passed the SPIR-V validator.
Result build_source(const std::string& text, std::string_view options = "",
                    const FeatureSet& features = device());
Result build_input(const Input& input, std::string_view options = "",
                   const FeatureSet& features = device());
Result link_all(const std::vector<ModulePointer>& inputs, std::string_view options = "");

// These throw, with the log, on failure.
ModulePointer object(const std::string& name, const std::string& text,
                     std::string_view options = "");
ModulePointer object(const Il& il);
ModulePointer succeeded(const Result& result);

// The log of a build that must have failed.
std::string failure(const Result& result);

// `text` follows the capabilities Addresses, Kernel, Linkage and Int64.
std::string assemble(const std::string& text, unsigned minor_version = 0);
std::string disassemble(const Module& module);

// The message of the error that `call` throws.
template <typename Call>
std::string refusal(Call call) {
  try {
    call();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "nothing was refused";
}

std::string contents_of(const std::filesystem::path& file);

// A new folder, with a space and an accent in its name, that goes with the object.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  const std::filesystem::path& path() const { return path_; }
  void write(const std::string& name, std::string_view bytes) const;
  std::string include_option() const { return "-I \"" + path_.string() + "\""; }

 private:
  std::filesystem::path path_;
};

}  // namespace trefoil::compiler::test
