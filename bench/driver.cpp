#include "driver.h"

#include <filesystem>
#include <sstream>
#include <stdexcept>

namespace trefoil::bench {
namespace {

// ocl-icd takes every form in one variable. The Khronos loader wants a library in another.
void choose_icd(Driver& driver, const std::filesystem::path& icd) {
  const bool is_library = icd.filename().string().find(".so") != std::string::npos;
  if (!(is_library && !icd.has_parent_path()) && !exists(icd)) {
    throw std::invalid_argument(icd.string() + " does not exist");
  }
  driver.environment.emplace_back("OCL_ICD_VENDORS", is_directory(icd) ? icd / "" : icd);
  if (is_library) driver.environment.emplace_back("OCL_ICD_FILENAMES", icd);
}

}  // namespace

Driver parse_driver(const std::string& text) {
  std::istringstream fields(text);
  Driver driver;
  std::getline(fields, driver.label, ',');
  if (driver.label.empty() || driver.label.find('=') != std::string::npos) {
    throw std::invalid_argument("the driver '" + text + "' must start with a label");
  }
  for (std::string field; std::getline(fields, field, ',');) {
    const size_t equals = field.find('=');
    if (equals == std::string::npos) {
      throw std::invalid_argument("'" + field + "' is not NAME=VALUE");
    }
    const std::string name = field.substr(0, equals), value = field.substr(equals + 1);
    if (name == "icd") {
      choose_icd(driver, value);
    } else if (name == "device") {
      driver.device = value;
    } else {
      driver.environment.emplace_back(name, value);
    }
  }
  return driver;
}

}  // namespace trefoil::bench
