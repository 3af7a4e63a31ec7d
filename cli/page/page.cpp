// A page is its content as JSON, one block of binary numbers that the JSON points into, and the scripts that draw them.
#include "cli/page/page.h"

#include <resolv.h>

#include <cstring>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "cli/explain.h"
#include "cli/files.h"
#include "cli/page/assets.h"
#include "cli/units.h"

namespace assur {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMostEquationsShown = 20'000;

// Equal arrays are stored once, and a constant one as a single number.
class NumberStore {
 public:
  template <class Number>
  Json add(const std::vector<Number>& numbers) {
    std::string_view bytes(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number));
    if (!bytes.empty() && bytes.starts_with(bytes.substr(sizeof(Number)))) bytes = bytes.substr(0, sizeof(Number));
    size_t& offset = offsets_.try_emplace(std::hash<std::string_view>()(bytes), bytes_.size()).first->second;
    if (bytes_.compare(offset, bytes.size(), bytes) != 0) {
      offset = bytes_.size();
      bytes_.append(bytes).append(bytes.size() % sizeof(double), '\0');
    }
    return Json::array({offset, bytes.size() / sizeof(Number), numbers.size()});
  }

  std::string base64() const {
    std::string text(bytes_.size() / 3 * 4 + 5, '\0');
    text.resize(
        b64_ntop(reinterpret_cast<const unsigned char*>(bytes_.data()), bytes_.size(), text.data(), text.size()));
    return text;
  }

 private:
  std::string bytes_;
  std::unordered_map<size_t, size_t> offsets_;
};

Json json_of(const Page::Signal& signal) {
  const bool displays = !signal.unit.empty() && !signal.display_unit.empty();
  const std::optional<Conversion> convert =
      displays ? conversion_between(signal.unit, signal.display_unit) : std::nullopt;
  return {{"name", signal.name},
          {"description", signal.description},
          {"unit", convert ? signal.display_unit : signal.unit},
          {"scale", convert.value_or(Conversion()).scale},
          {"offset", convert.value_or(Conversion()).offset},
          {"prominent", signal.prominent}};
}

Json json_of(const Page::Run& run, NumberStore& store) {
  Json json{{"label", run.label}, {"parameters", run.parameters}, {"times", store.add(run.curves.times)}};
  json["values"] = json["peaks"] = Json::array();
  for (const Curves::Signal& signal : run.curves.signals) {
    json["values"].push_back(store.add(signal.values));
    if (!signal.peaks.empty()) json["peaks"].push_back(store.add(signal.peaks));
  }
  return json;
}

Json json_of(const Measured& measured, NumberStore& store) {
  Json series = Json::array();
  for (const MeasuredSignal& signal : measured.signals()) {
    series.push_back({{"signal", signal.output}, {"x", store.add(signal.x)}, {"y", store.add(signal.y)}});
  }
  const std::optional<size_t> over = measured.output_of_abscissa();
  return {{"over", over ? Json(*over) : Json(-1)}, {"series", series}};
}

Json json_of(const Scene& scene, NumberStore& store) {
  Json json{{"times", store.add(scene.times)}, {"up", {scene.up.x, scene.up.y, scene.up.z}}};
  json["tracks"] = json["shapes"] = Json::array();
  for (const Track& track : scene.tracks) json["tracks"].push_back(store.add(pose_numbers(track)));
  for (const Shape& shape : scene.shapes) {
    json["shapes"].push_back(
        {{"name", shape.name},
         {"type", shape.type},
         {"colour", shape.colour},
         {"opacity", shape.opacity},
         {"optional", shape.optional},
         {"extra", shape.extra},
         {"track", shape.place.track},
         {"pose", pose_numbers({shape.place.pose})},
         {"size", {store.add(shape.size[0]), store.add(shape.size[1]), store.add(shape.size[2])}}});
  }
  return json;
}

Json json_of(const SortedSystem& sorted) {
  if (sorted.equations.size() > kMostEquationsShown) return nullptr;
  Json blocks = Json::array();
  for (const auto& block : sorted.blocks) blocks.push_back({{"method", block.method}, {"size", block.size}});
  return {{"blocks", blocks}, {"unknowns", sorted.unknowns}, {"equations", sorted.equations}, {"reads", sorted.reads}};
}

Json json_of(const Page& page, NumberStore& store) {
  Json json{{"title", page.title},
            {"facts", page.facts},
            {"notice", page.notice},
            {"abscissa", json_of(page.abscissa)},
            {"logarithmic", page.logarithmic},
            {"parameters", page.parameters},
            {"measured", page.measured != nullptr ? json_of(*page.measured, store) : Json()},
            {"scene", page.scene ? json_of(*page.scene, store) : Json()},
            {"structure", explain_json(page.structure, false)},
            {"sorted", json_of(page.sorted)}};
  Json signals = Json::array();
  Json runs = Json::array();
  Json poles = Json::array();
  Json tables = Json::array();
  for (const Page::Signal& signal : page.signals) signals.push_back(json_of(signal));
  for (const Page::Run& run : page.runs) runs.push_back(json_of(run, store));
  for (const std::complex<double> pole : page.poles) poles.push_back(Json::array({pole.real(), pole.imag()}));
  for (const Page::Table& table : page.tables) {
    Json rows = Json::array();
    for (const auto& row : table.rows) rows.push_back(row);
    tables.push_back({{"tab", table.tab}, {"title", table.title}, {"rows", std::move(rows)}});
  }
  json["signals"] = std::move(signals);
  json["runs"] = std::move(runs);
  json["poles"] = std::move(poles);
  json["tables"] = std::move(tables);
  return json;
}

// Without a '<', no text from a model can end the element that holds it.
std::string inert_text(const Json& json) {
  const std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::string inert;
  for (size_t from = 0, to = 0; to != std::string::npos; from = to + 1) {
    to = text.find('<', from);
    inert.append(text, from, to - from).append(to == std::string::npos ? "" : "\\u003c");
  }
  return inert;
}

}  // namespace

Page page_of(const ReducedModel& model) {
  Page page{
      .title = model.flat().name, .structure = model.reduction().report(), .sorted = model.reduction().sorted_system()};
  for (const Variable& variable : model.output_variables()) {
    // Without --vars, a model's outputs say what its author wants seen.
    const bool prominent = model.options().variables.empty()
                               ? variable.causality == Causality::Output && variable.owner == InstanceId(0)
                               : variable.variability > Variability::Parameter;
    page.signals.push_back({variable.name, variable.description, variable.unit, variable.display_unit, prominent});
  }
  return page;
}

void write_page(const std::string& path, const Page& page) {
  NumberStore store;
  const std::string content = inert_text(json_of(page, store));
  OutputStream file(path);
  file.write(page_markup());
  const auto write_script = [&](std::string_view attributes, std::string_view text) {
    for (const std::string_view part : {{"<script"}, attributes, {">"}, text, {"</script>\n"}}) file.write(part);
  };
  write_script(R"( id="content" type="application/json")", content);
  write_script(R"( id="numbers" type="application/octet-stream")", store.base64());
  if (page.scene) write_script("", three_script());
  write_script("", page_script());
  file.close();
}

}  // namespace assur
