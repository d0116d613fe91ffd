#include "simulator/amd/isa/assembly.h"

#include <cctype>
#include <charconv>
#include <optional>

#include "simulator/amd/fault.h"

namespace trefoil::simulator {
namespace {

using Kind = Operand::Kind;

// At spaces and commas that are in no brackets.
std::vector<std::string_view> split(std::string_view text) {
  std::vector<std::string_view> words;
  int depth = 0;
  size_t start = 0;
  for (size_t end = 0; end <= text.size(); ++end) {
    const char next = end < text.size() ? text[end] : ' ';
    depth += (next == '[' || next == '(') - (next == ']' || next == ')');
    if (depth != 0 || !(next == ',' || std::isspace(next))) continue;
    if (end > start) words.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return words;
}

bool unwrap(std::string_view& text, std::string_view start, std::string_view end) {
  if (!text.starts_with(start) || !text.ends_with(end)) return false;
  text = text.substr(start.size(), text.size() - start.size() - end.size());
  return true;
}

bool is_number(std::string_view text) {
  return std::isdigit(text[text.size() > 1 && text[0] == '-']);
}

std::optional<Operand> parse_register(std::string_view text) {
  static const auto& named = *new std::map<std::string_view, Operand>{
      {"off", {}},
      {"null", {}},
      {"vcc", {Kind::scalar, vcc, 2}},
      {"vcc_lo", {Kind::scalar, vcc}},
      {"vcc_hi", {Kind::scalar, vcc + 1}},
      {"exec", {Kind::scalar, exec, 2}},
      {"exec_lo", {Kind::scalar, exec}},
      {"exec_hi", {Kind::scalar, exec + 1}},
      {"m0", {Kind::scalar, m0}},
      {"src_scc", {Kind::scalar, scc}},
  };
  if (const auto found = named.find(text); found != named.end()) return found->second;
  if (text.size() < 2 || (text[0] != 'v' && text[0] != 's')) return std::nullopt;
  Operand operand{text[0] == 'v' ? Kind::vector : Kind::scalar};
  text.remove_prefix(1);
  if (unwrap(text, "[", "]")) {
    const size_t colon = text.find(':');
    operand.index = parse_integer(text.substr(0, colon));
    operand.count = parse_integer(text.substr(colon + 1)) - operand.index + 1;
    return operand;
  }
  if (!is_number(text)) return std::nullopt;
  if (unwrap(text, "", ".h")) operand.first_bit = operand.width = 16;
  unwrap(text, "", ".l");
  operand.index = parse_integer(text);
  return operand;
}

std::optional<Operand> parse_operand(std::string_view text) {
  if (is_number(text)) {
    Operand constant{text.find("0x") != std::string_view::npos ? Kind::literal : Kind::integer};
    if (text.find('.') == std::string_view::npos) {
      constant.integer = parse_integer(text);
    } else {
      constant.kind = Kind::real;
      std::from_chars(text.begin(), text.end(), constant.real);
    }
    return constant;
  }
  for (const auto& [start, end, flag] : {std::tuple{"-", "", &Operand::negated},
                                         {"neg(", ")", &Operand::negated},
                                         {"|", "|", &Operand::absolute},
                                         {"sext(", ")", &Operand::extends_sign}}) {
    if (!unwrap(text, start, end)) continue;
    auto operand = parse_operand(text);
    if (operand) (*operand).*flag = true;
    return operand;
  }
  return parse_register(text);
}

}  // namespace

int64_t parse_integer(std::string_view text) {
  const int sign = unwrap(text, "-", "") ? -1 : 1;
  const int base = unwrap(text, "0x", "") ? 16 : 10;
  uint64_t value = 0;
  if (text.empty() || std::from_chars(text.begin(), text.end(), value, base).ptr != text.end()) {
    throw Fault("'", text, "' is no number");
  }
  return sign * int64_t(value);
}

std::vector<int64_t> parse_integers(std::string_view text) {
  unwrap(text, "[", "]");
  std::vector<int64_t> values;
  for (const std::string_view word : split(text)) values.push_back(parse_integer(word));
  return values;
}

Assembly::Assembly(std::string_view text) {
  const auto words = split(text);
  std::string_view name = words.at(0);
  for (const char* encoding : {"_dpp", "_sdwa", "_e32", "_e64"}) unwrap(name, "", encoding);
  opcode = name;
  for (std::string_view word : std::span(words).subspan(1)) {
    if (unwrap(word, "[", "]")) {
      for (const auto part : split(word)) {
        const Operand vectors = parse_register(part).value();
        for (unsigned n = 0; n < vectors.count; ++n) scattered_vectors.push_back(vectors.index + n);
      }
      operands.emplace_back();
    } else if (const auto operand = parse_operand(word)) {
      operands.push_back(*operand);
    } else {
      const size_t colon = word.find(':');
      modifiers.emplace(word.substr(0, colon),
                        colon == std::string_view::npos ? "" : word.substr(colon + 1));
    }
  }
}

}  // namespace trefoil::simulator
