#include "debugging/workbench.h"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <regex>
#include <sstream>

namespace trefoil::test {

namespace fs = std::filesystem;

std::string HostRun::command() const {
  return "'" HOST "' '" + options + "' " + kernel + " " + std::to_string(global) + " " +
         std::to_string(local) + " " + std::to_string(launches) + " " + files;
}

Workbench::Workbench() {
  std::string name = fs::temp_directory_path() / "trefoil bench-XXXXXX";
  folder = mkdtemp(name.data());
}

Workbench::~Workbench() { fs::remove_all(folder); }

void Workbench::write(const std::string& name, const std::string& text) const {
  fs::create_directories((folder / name).parent_path());
  std::ofstream(folder / name, std::ios::binary) << text;
}

std::string Workbench::file(const std::string& name) const {
  std::ifstream in(folder / name, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

std::string Workbench::shell(const std::string& command) {
  write("command",
        "export TREFOIL_DEVICES=lanepipe TREFOIL_CACHE_DIR=\"$PWD/cache\" LC_ALL=C\n"
        "PATH='" +
            fs::path(TREFOIL_CC).parent_path().string() + "':$PATH\n" + command);
  const std::string line = "cd '" + folder.string() + "' && sh command </dev/null >output 2>&1";
  status = WEXITSTATUS(std::system(line.c_str()));
  return file("output");
}

std::vector<std::string> matches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  std::vector<std::string> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::smatch match;
    if (std::regex_search(line, match, expression, std::regex_constants::match_continuous)) {
      found.push_back(match[1]);
    }
  }
  return found;
}

}  // namespace trefoil::test
