// The content of an HTML report. cli/page/web/ holds the code that shows it.
#pragma once

#include <complex>

#include "cli/page/curves.h"
#include "cli/page/scene.h"
#include "cli/reduced_model.h"
#include "cli/tables/measurements.h"
#include "cli/terminal.h"

namespace assur {

struct Page {
  struct Signal {
    std::string name;
    std::string description;
    std::string unit;
    std::string display_unit;
    bool prominent = false;  // plotted when the page opens, if there is room
  };
  struct Run {
    std::string label;
    Curves curves;
    std::vector<std::string> parameters;
  };
  struct Table {
    std::string tab;
    std::string title;
    TextRows rows;  // the first is the header
  };

  std::string title;
  std::vector<std::string> facts;
  std::string notice;  // why the result is incomplete
  Signal abscissa{"time", "", "s"};
  bool logarithmic = false;  // a frequency response
  std::vector<Signal> signals;
  std::vector<std::string> parameters;  // that tell the runs of a sweep apart
  std::vector<Run> runs;
  const Measured* measured = nullptr;
  std::optional<Scene> scene;
  std::vector<std::complex<double>> poles;
  std::vector<Table> tables;
  Report structure;
  SortedSystem sorted;
};

// With the model's name and structure, and its outputs as the signals.
Page page_of(const ReducedModel& model);

// Throws Error.
void write_page(const std::string& path, const Page& page);

}  // namespace assur
