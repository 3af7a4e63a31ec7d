// The page of assur simulate.
#include "cli/page/run_page.h"

#include "cli/page/drawing.h"

namespace assur {
namespace {

constexpr double kFewestIntervals = 2000;
constexpr size_t kMostToBrowse = 400;

// What the model differentiates is the motion itself, which costs next to nothing to put out.
void add_differentiated(const FlatModel& model, std::vector<VarId>& outputs) {
  const tsl::robin_set<VarId> present(outputs.begin(), outputs.end());
  for (size_t i = 0; i < model.variables.size() && outputs.size() < kMostToBrowse; ++i) {
    const Expr leaf = model.graph.find_leaf(Op::Variable, i);
    const Variable& variable = model.variables[VarId(i)];
    if (!leaf || !model.graph.find(Op::Der, leaf) || variable.is_protected || variable.generated) continue;
    if (!present.contains(VarId(i))) outputs.emplace_back(i);
  }
}

}  // namespace

RunPage::RunPage(Options& options) : browses_(options.variables.empty()) {
  options.fewest_intervals = kFewestIntervals;
  scene_.ask_for_looks(options.request);
}

void RunPage::choose_outputs(const FlatModel& model, std::vector<VarId>& outputs) {
  if (browses_) add_differentiated(model, outputs);
  signals_ = outputs.size();
  curves_.emplace(signals_, kNumbersInPage);
  scene_.choose_outputs(model, outputs);
}

void RunPage::add(double time, std::span<const double> outputs) {
  curves_->add(time, outputs);
  scene_.add(time, outputs);
}

void RunPage::write(const std::string& path, const ReducedModel& model, const Measured* measured,
                    std::vector<std::string> facts, std::string failure) {
  Page page = page_of(model);
  page.signals.resize(signals_);
  page.facts = std::move(facts);
  page.notice = std::move(failure);
  page.runs.push_back({.curves = curves_->finish()});
  page.scene = draw(scene_.finish());
  page.measured = measured;
  if (measured != nullptr) page.tables.push_back({"Errors", "The run less the measurement", measured->error_rows()});
  write_page(path, page);
}

}  // namespace assur
