#pragma once

// The name "-" is standard input or output. Both calls throw UsageError.

#include <string>
#include <string_view>

namespace trefoil::tools {

std::string read_file(const std::string& name);

// A failure leaves an existing file as it was.
void write_file(const std::string& name, std::string_view bytes);

}  // namespace trefoil::tools
