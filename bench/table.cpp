#include "table.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace trefoil::bench {
namespace {

constexpr int name_width = 14;

int width_of(const std::string& heading) { return std::max<int>(12, heading.size()); }

std::string three_digits(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.*f", value < 10 ? 2 : value < 100 ? 1 : 0, value);
  return text;
}

std::string describe(const Cell& cell, Amount amount) {
  if (cell.failed) return "FAILED";
  if (!cell.seconds) return cell.remark.empty() ? "ok" : "-";
  const double seconds = *cell.seconds;
  if (amount.count > 0) return three_digits(amount.count / seconds * 1e-9) + " " + amount.unit;
  return seconds < 1e-3 ? three_digits(seconds * 1e6) + " us" : three_digits(seconds * 1e3) + " ms";
}

std::optional<double> speed(const Cell& cell, std::optional<double> other_seconds) {
  if (!cell.seconds || !other_seconds) return std::nullopt;
  return *other_seconds / *cell.seconds;
}

}  // namespace

Table::Table(const std::string& subject, const std::vector<Driver>& drivers) {
  for (const Driver& driver : drivers) labels_.push_back(driver.label);
  headings_ = labels_;
  for (size_t i = 1; i < labels_.size(); i++) headings_.push_back(labels_[i] + "/" + labels_[0]);
  if (labels_.size() > 2) headings_.push_back(labels_.back() + "/best");
  ratios_.resize(headings_.size() - labels_.size());

  std::vector<std::string> rules;
  for (const auto& heading : headings_)
    rules.push_back(std::string(width_of(heading) - 1, '-') + ":");
  std::puts("");
  print(subject, headings_);
  print(std::string(name_width, '-'), rules);
}

void Table::add(const std::string& name, const std::vector<Cell>& cells, Amount amount) {
  std::vector<std::string> columns;
  std::vector<std::optional<double>> ratios;
  std::optional<double> best_other;
  for (size_t i = 0; i < cells.size(); i++) {
    const Cell& cell = cells[i];
    columns.push_back(describe(cell, amount));
    failed_ |= cell.failed;
    if (!cell.remark.empty()) remarks_ += name + " on " + labels_[i] + ": " + cell.remark + "\n";
    if (i > 0) ratios.push_back(speed(cell, cells[0].seconds));
    if (i + 1 < cells.size() && cell.seconds) {
      best_other = std::min(*cell.seconds, best_other.value_or(*cell.seconds));
    }
  }
  ratios.push_back(speed(cells.back(), best_other));
  for (size_t i = 0; i < ratios_.size(); i++) {
    columns.push_back(ratios[i] ? three_digits(*ratios[i]) : "");
    if (ratios[i]) ratios_[i].push_back(*ratios[i]);
  }
  print(name, columns);
}

void Table::add_geometric_mean() const {
  if (std::ranges::all_of(ratios_, &std::vector<double>::empty)) return;
  std::vector<std::string> columns(labels_.size());
  for (const auto& ratios : ratios_) {
    double logarithms = 0;
    for (const double ratio : ratios) logarithms += std::log(ratio);
    columns.push_back(ratios.empty() ? "" : three_digits(std::exp(logarithms / ratios.size())));
  }
  print("geometric mean", columns);
}

void Table::print(const std::string& name, const std::vector<std::string>& columns) const {
  std::printf("| %-*s |", name_width, name.c_str());
  for (size_t i = 0; i < columns.size(); i++) {
    std::printf(" %*s |", width_of(headings_[i]), columns[i].c_str());
  }
  std::puts("");
  std::fflush(stdout);
}

}  // namespace trefoil::bench
