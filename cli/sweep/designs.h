// The designs of a study: every combination of the table's rows and the values of each --vary.
#pragma once

#include "cli/options.h"

namespace assur {

class Designs {
 public:
  // Throws UsageError, or Error for a table.
  Designs(Sources& sources, const Options& options);

  size_t size() const { return size_; }
  const std::vector<std::string>& names() const { return names_; }
  // An expression for each name. The last --vary changes fastest.
  std::vector<std::string> operator[](size_t design) const;
  // Whether all of a parameter's values are plain numbers.
  bool is_numeric(size_t parameter) const { return columns_[parameter].numeric; }

  // Of the table's columns that hold only text and name no parameter.
  const std::vector<std::string>& label_names() const { return label_names_; }
  std::vector<std::string> labels(size_t design) const;

 private:
  struct Column {
    std::vector<std::string> values;
    size_t axis = 0;  // the columns of a table share one
    bool numeric = false;
  };

  void add_table(Sources& sources, const Options& options);
  void add(const std::string& name, std::vector<std::string> values);

  std::vector<std::string> names_;
  std::vector<Column> columns_;
  std::vector<std::string> label_names_;
  std::vector<std::vector<std::string>> labels_;
  std::vector<size_t> axes_;  // their lengths
  size_t size_ = 1;
};

}  // namespace assur
