#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

namespace trefoil::test {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// What host.cpp passes.
inline const std::string parameters = "(global int* out, local int* shared, int n)";

// The arguments of host.cpp.
struct HostRun {
  std::string options;
  std::string files = "k.cl";
  std::string kernel = "k";
  unsigned global = 8;
  unsigned local = 4;
  unsigned launches = 1;

  std::string command() const;
};

// A folder, with a blank in its name and a disk cache of its own, in which to run a user's
// commands.
class Workbench : public testing::Test {
 protected:
  Workbench();
  ~Workbench() override;

  void write(const std::string& name, const std::string& text) const;
  std::string file(const std::string& name) const;
  // Gives both of its outputs, and keeps its exit status. trefoil-cc is on the path.
  std::string shell(const std::string& command);

  std::filesystem::path folder;
  int status = 0;
};

// The first group of each match, in lines that begin with one.
std::vector<std::string> matches(const std::string& text, const std::string& pattern);

}  // namespace trefoil::test
