#include "runtime/check/reports.h"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "nir/positions.h"
#include "runtime/program/device_code.h"
#include "util/concat.h"

namespace trefoil::check {
namespace {

using lower::CheckSite;
using Kind = CheckSite::Kind;

bool comes_first(const Fault& one, const Fault& other) {
  return std::tie(one.item.group, one.item.local) < std::tie(other.item.group, other.item.local);
}

std::string hexadecimal(uint64_t number) {
  std::array<char, 16> digits{};
  return concat("0x", std::string(digits.data(),
                                  std::to_chars(digits.begin(), digits.end(), number, 16).ptr));
}

std::string bytes(uint64_t count) { return concat(count, count == 1 ? " byte" : " bytes"); }

std::string action_of(const CheckSite& site) {
  const bool is_atomic = site.order == CheckSite::Order::atomic;
  return concat(is_atomic ? "atomic " : "", site.writes ? "write" : "read", " of ",
                bytes(site.bytes));
}

const char* text_of(CheckSite::Use use) {
  switch (use) {
    case CheckSite::Use::branch: return "decides a branch";
    case CheckSite::Use::address: return "is used in an address";
    case CheckSite::Use::global_store: return "is written to global memory";
    case CheckSite::Use::atomic_operand: return "is the operand of an atomic";
    case CheckSite::Use::image_store: return "is written to an image";
    case CheckSite::Use::print: return "is printed";
  }
  return "is used";
}

class Writer {
 public:
  Writer(KernelCode& code, const Range& range)
      : code_(code),
        catalog_(code.lowered().checks),
        map_(code.lowered().shader.get()),
        items_(range) {}

  Report write(const Fault& fault, uint64_t count) const {
    const CheckSite& site = catalog_.sites[fault.site];
    const Message message = message_of(fault);
    return {place_of(fault), concat(position(site.position), ": error: ", message.text,
                                    " (kernel '", code_.info().name, "', ", work_item(fault.item),
                                    ")", count > 1 ? concat(" [", count, " times]") : "", '\n',
                                    calls_to(site.position), message.notes)};
  }

  auto order_of(const Fault& fault) const {
    const SourcePosition& place = map_[catalog_.sites[fault.site].position];
    return std::tie(place.file, place.line, place.column);
  }

  // Inlining and vectors make several sites of one place.
  std::string place_of(const Fault& fault) const {
    const CheckSite& site = catalog_.sites[fault.site];
    const std::string own = position(site.position);
    switch (site.kind) {
      case Kind::touch: {
        const std::string other = position(catalog_.sites[fault.rival.site].position);
        return concat("race ", std::min(own, other), ' ', std::max(own, other), name_of(fault));
      }
      case Kind::unwritten_use:
        return concat("use ", own, catalog_.name(catalog_.sources[fault.source - 1].name));
      case Kind::overrun:
      case Kind::locate: return concat(site.writes ? "write " : "read ", own, name_of(fault));
      default: return concat("barrier ", own);
    }
  }

 private:
  struct Message {
    std::string text;
    std::string notes;
  };

  std::string position(PositionId id) const {
    return map_[id].line != 0 ? map_[id].text() : code_.position();
  }

  std::string note(PositionId id, const std::string& text) const {
    return concat(position(id), ": note: ", text, '\n');
  }

  std::string calls_to(PositionId id) const {
    std::string notes;
    for (id = map_[id].caller; id != 0; id = map_[id].caller) {
      if (map_[id].line != 0) notes += note(id, "called from here");
    }
    return notes;
  }

  std::string work_item(WorkItem item) const {
    const auto [x, y, z] = items_.global_id(item);
    return concat("work-item ", x, ',', y, ',', z);
  }

  std::string name_of(const Fault& fault) const {
    if (fault.object >= catalog_.objects.size()) return "an allocation";
    using enum lower::CheckedObject::Kind;
    const lower::CheckedObject& object = catalog_.objects[fault.object];
    if (object.kind == null) return "a null pointer";
    const std::string_view name = catalog_.name(object.name);
    const std::string text = !name.empty()             ? concat('\'', name, '\'')
                             : object.kind == argument ? concat("argument ", object.place)
                                                       : "a variable";
    return fault.extent.before != 0 ? concat("the allocation that ", text, " points into") : text;
  }

  std::string bytes_of(const Fault& fault, uint64_t address) const {
    return concat(" at offset ", static_cast<int64_t>(address - fault.extent.start), " of ",
                  name_of(fault));
  }

  std::string overrun(const Fault& fault) const {
    const CheckSite& site = catalog_.sites[fault.site];
    const Extent& extent = fault.extent;
    if (!extent.is_bounded || (fault.object == Extents::none && extent.start == 0)) {
      return concat(action_of(site), " at address ", hexadecimal(fault.address),
                    ", where there is no memory");
    }
    const std::string access = action_of(site) + bytes_of(fault, fault.address);
    if (fault.object == 0) return access;
    if (extent.start == 0 && extent.size == 0) return access + ", which is null";
    return extent.holds(fault.address, site.bytes) ? access + ", which is read-only"
                                                   : concat(access, ", which has ", extent.size);
  }

  Message race(const Fault& fault) const {
    const CheckSite& other = catalog_.sites[fault.rival.site];
    const std::string rival = work_item(fault.rival.item);
    Message message{
        concat("data race: ", action_of(catalog_.sites[fault.site]), bytes_of(fault, fault.address),
               ", which ", rival, other.writes ? " writes" : " reads"),
        note(other.position, concat(action_of(other), " by ", rival)) + calls_to(other.position)};
    if (fault.rival.lacks_fence) {
      message.notes +=
          note(other.position,
               concat("no barrier between the two has ",
                      fault.extent.is_local() ? "CLK_LOCAL" : "CLK_GLOBAL", "_MEM_FENCE"));
    }
    return message;
  }

  Message unwritten_use(const Fault& fault) const {
    const lower::UnwrittenSource& source = catalog_.sources[fault.source - 1];
    const std::string_view name = catalog_.name(source.name);
    return {concat("uninitialised value", name.empty() ? "" : concat(" from '", name, '\''), ' ',
                   text_of(catalog_.sites[fault.site].use)),
            map_[source.read].line != 0 ? note(source.read, "it is read here") : ""};
  }

  Message message_of(const Fault& fault) const {
    const Kind kind = catalog_.sites[fault.site].kind;
    switch (kind) {
      case Kind::touch: return race(fault);
      case Kind::unwritten_use: return unwritten_use(fault);
      case Kind::overrun:
      case Kind::locate: return {overrun(fault)};
      default:
        return {concat("barrier is reached by only ", fault.arrived, " of the ", fault.expected,
                       " work-items of a ", kind == Kind::leave ? "group" : "sub-group",
                       ", not by ", work_item(fault.rival.item))};
    }
  }

  KernelCode& code_;
  const lower::CheckCatalog& catalog_;
  const SourceMap map_;
  const WorkItems items_;
};

void merge(Findings::Finding& finding, const Fault& fault, uint64_t count) {
  if (finding.count == 0 || comes_first(fault, finding.first)) finding.first = fault;
  finding.count += count;
}

}  // namespace

void Findings::add(const Fault& fault, uint64_t count) {
  merge(findings_[{fault.site, fault.object, fault.rival.site, fault.source}], fault, count);
}

void Findings::add(const Findings& others) {
  for (const auto& [key, finding] : others.findings_) add(finding.first, finding.count);
}

std::vector<Report> write_reports(KernelCode& code, const Range& range, const Findings& findings) {
  if (findings.all().empty()) return {};
  const Writer writer(code, range);
  std::map<std::string, size_t> numbers;
  std::vector<Findings::Finding> places;
  for (const auto& [key, finding] : findings.all()) {
    const auto [entry, is_new] = numbers.try_emplace(writer.place_of(finding.first), places.size());
    if (is_new) places.emplace_back();
    merge(places[entry->second], finding.first, finding.count);
  }
  std::ranges::stable_sort(places, {},
                           [&](const auto& place) { return writer.order_of(place.first); });
  std::vector<Report> reports;
  for (const auto& [first, count] : places) reports.push_back(writer.write(first, count));
  return reports;
}

}  // namespace trefoil::check
