#include "frontend/link/built_in_source.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "util/concat.h"

namespace trefoil::compiler {
namespace {

// From the demangler's spelling.
std::optional<std::string> scalar_type(std::string_view name) {
  static const std::map<std::string_view, const char*> renamed{
      {"signed char", "char"},     {"unsigned char", "uchar"},      {"unsigned short", "ushort"},
      {"unsigned int", "uint"},    {"unsigned long", "ulong"},      {"long long", "long"},
      {"_Float16", "half"},        {"unsigned long long", "ulong"}, {"ocl_event", "event_t"},
      {"ocl_sampler", "sampler_t"}};
  constexpr auto kept =
      std::to_array<std::string_view>({"void", "bool", "char", "short", "int", "long", "half",
                                       "float", "double", "memory_order", "memory_scope"});
  if (const auto found = renamed.find(name); found != renamed.end()) return found->second;
  if (std::ranges::count(kept, name) != 0) return std::string(name);
  return std::nullopt;
}

// "unsigned int vector[4] const AS1*" becomes "const global uint4*".
std::optional<std::string> parameter_type(llvm::StringRef demangled) {
  constexpr std::array spaces{"private", "global", "constant", "local", "generic"};
  const bool is_pointer = demangled.consume_back("*");
  size_t space = 0;
  std::string qualifiers;
  std::string atomic;
  std::string length;
  std::vector<llvm::StringRef> base;
  for (llvm::StringRef word : llvm::split(demangled, ' ')) {
    if (word == "const" || word == "volatile") {
      qualifiers += word.str() + " ";
    } else if (word == "_Atomic") {
      atomic = "atomic_";
    } else if (word.consume_front("vector[")) {
      length = word.take_while(llvm::isDigit);
    } else if (word.consume_front("AS")) {
      if (word.getAsInteger(10, space) || space >= spaces.size()) return std::nullopt;
    } else if (word != "restrict") {
      base.push_back(word);
    }
  }
  const auto scalar = scalar_type(llvm::join(base, " "));
  if (!scalar) return std::nullopt;
  const std::string type = concat(atomic, *scalar, length);
  return is_pointer ? concat(qualifiers, spaces.at(space), " ", type, "*") : type;
}

struct ImportedCall {
  std::string name;
  std::string parameters;  // "uint a0, float a1"
  std::vector<std::string> arguments;
};

std::optional<ImportedCall> demangled_call(const Symbol& import) {
  const std::string demangled = llvm::demangle(import.name);
  auto [name, list] = llvm::StringRef(demangled).split('(');
  const auto is_in_name = [](char letter) { return llvm::isAlnum(letter) || letter == '_'; };
  if (!list.consume_back(")") || !llvm::all_of(name, is_in_name)) return std::nullopt;
  llvm::SmallVector<llvm::StringRef> types;
  list.split(types, ", ", -1, false);
  if (types.size() + 1 != import.shape.size()) return std::nullopt;

  ImportedCall call{name.str()};
  for (const llvm::StringRef text : types) {
    const size_t index = call.arguments.size();
    // Older manglings leave out an image's access.
    const auto type = text.contains("ocl_image") ? import.shape[index + 1] : parameter_type(text);
    if (!type) return std::nullopt;
    call.parameters += concat(index == 0 ? "" : ", ", *type, " a", index);
    call.arguments.push_back(concat("a", index));
  }
  return call;
}

// The translator's own names for SPIR-V's instructions. The others need constant operands.
bool is_instruction(std::string_view name) {
  constexpr auto starts =
      std::to_array<std::string_view>({"__spirv_BuiltIn", "__spirv_ocl_", "__spirv_Atomic",
                                       "__spirv_MemoryBarrier", "__spirv_ControlBarrier"});
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

std::string body_of(ImportedCall call, const std::string& result) {
  const auto made = [&] { return concat(call.name, "(", llvm::join(call.arguments, ", "), ")"); };
  if (call.name == "__spirv_ControlBarrier" && !call.arguments.empty()) {
    // Its scope must be a constant, and is a work-group (2) or a sub-group (3).
    call.arguments[0] = "2";
    const std::string of_group = made();
    call.arguments[0] = "3";
    return concat("if (a0 == 3) ", made(), "; else ", of_group, ";");
  }
  if (result == "void") return made() + ";";
  // SPIR-V has no signs, and a vector does not change its sign unasked.
  const bool is_vector = llvm::isDigit(result.back());
  return concat("return ", is_vector ? "as_" + result : "", "(", made(), ");");
}

// Clang calls this for a product of `_Complex` numbers if both its parts come out as NaN. By annex
// G of C, it is infinite all the same where a factor is infinite or a partial product overflowed.
constexpr std::string_view complex_product = R"(
  const bool left = isinf(a) || isinf(b), right = isinf(c) || isinf(d);
  T p = a * c, q = b * d, r = a * d, s = b * c;
  if (!left && !right && !isinf(p) && !isinf(q) && !isinf(r) && !isinf(s)) {
    return __builtin_complex(p - q, r + s);
  }
  T parts[] = {a, b, c, d};
  for (int i = 0; i < 4; ++i) {
    const T part = parts[i];
    parts[i] = copysign((i < 2 ? left : right) ? (T)isinf(part) : isnan(part) ? 0 : part, part);
  }
  return __builtin_complex(INFINITY * (parts[0] * parts[2] - parts[1] * parts[3]),
                           INFINITY * (parts[0] * parts[3] + parts[1] * parts[2]));
)";

// The divisor is scaled by a power of two, so that its square neither overflows nor vanishes.
constexpr std::string_view complex_quotient = R"(
  if (c == 0 && d == 0) {
    const T huge = copysign((T)INFINITY, c);
    return __builtin_complex(huge * a, huge * b);
  }
  const bool above = isinf(a) || isinf(b), below = isinf(c) || isinf(d);
  const int exponent = below || isunordered(c, d) ? 0 : ilogb(fmax(fabs(c), fabs(d)));
  c = below ? copysign((T)isinf(c), c) : ldexp(c, -exponent);
  d = below ? copysign((T)isinf(d), d) : ldexp(d, -exponent);
  if (above) {
    a = copysign((T)isinf(a), a);
    b = copysign((T)isinf(b), b);
  }
  const T scale = (above ? INFINITY : 1) * (below ? 0 : 1), square = c * c + d * d;
  return __builtin_complex(scale * ldexp((a * c + b * d) / square, -exponent),
                           scale * ldexp((b * c - a * d) / square, -exponent));
)";

std::optional<std::string> complex_source(std::string_view name, std::string_view function) {
  const bool is_product = name == "__mulsc3" || name == "__muldc3";
  if (!is_product && name != "__divsc3" && name != "__divdc3") return std::nullopt;
  return concat("#define T ", name.ends_with("sc3") ? "float" : "double", "\n_Complex T ", function,
                "(T a, T b, T c, T d) {", is_product ? complex_product : complex_quotient,
                "}\n#undef T\n");
}

// DPC++'s translator leaves some of LLVM's intrinsics as imports, such as "llvm.usub.sat.i32". Each
// of these is a built-in function on operands of the result's type.
std::optional<std::string> intrinsic_source(const Symbol& import, std::string_view function) {
  struct Intrinsic {
    std::string_view start;
    const char* built_in;
    const char* sign = "";
  };
  constexpr auto intrinsics = std::to_array<Intrinsic>({{"llvm.sadd.sat.", "add_sat"},
                                                        {"llvm.uadd.sat.", "add_sat", "u"},
                                                        {"llvm.ssub.sat.", "sub_sat"},
                                                        {"llvm.usub.sat.", "sub_sat", "u"},
                                                        {"llvm.smin.", "min"},
                                                        {"llvm.umin.", "min", "u"},
                                                        {"llvm.smax.", "max"},
                                                        {"llvm.umax.", "max", "u"},
                                                        {"llvm.bitreverse.", "bit_reverse"},
                                                        {"llvm.ctpop.", "popcount"}});
  const auto* found = std::ranges::find_if(
      intrinsics, [&](const Intrinsic& each) { return import.name.starts_with(each.start); });
  if (found == intrinsics.end()) return std::nullopt;
  const std::string type = found->sign + import.shape.front();
  const bool has_two = import.shape.size() == 3;
  return concat(type, " ", function, "(", type, " a", has_two ? ", " + type + " b" : "",
                ") { return ", found->built_in, has_two ? "(a, b)" : "(a)", "; }\n");
}

}  // namespace

std::optional<std::string> built_in_source(const Symbol& import, std::string_view function) {
  if (auto source = complex_source(import.name, function)) return source;
  // What a source declares is its own.
  if (!import.source_type.empty()) return std::nullopt;
  if (auto source = intrinsic_source(import, function)) return source;
  const std::optional<ImportedCall> call = demangled_call(import);
  if (!call) return std::nullopt;
  const std::string& result = import.shape.front();
  const std::string parameters =
      concat("(", call->parameters.empty() ? "void" : call->parameters, ")");
  std::string source;
  if (is_instruction(call->name)) {
    source = concat("__attribute__((overloadable)) ", result, " ", call->name, parameters, ";\n");
  }
  return concat(source, result, " ", function, parameters, " { ", body_of(*call, result), " }\n");
}

}  // namespace trefoil::compiler
