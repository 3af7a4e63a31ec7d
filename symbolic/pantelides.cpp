#include "symbolic/pantelides.h"

#include <algorithm>

#include "symbolic/incidence.h"

namespace assur {
namespace {

class Pantelides {
 public:
  Pantelides(Context& context, System& system, Differentiator& time_derivative)
      : context_(context),
        system_(system),
        time_derivative_(time_derivative),
        finder_(context.graph),
        matching_(rows_) {
    for (const VarId v : system.unknowns) set_present(v);
    for (size_t i = 0; i < system.equations.size(); ++i) index(Matching::kNone);
    result_.differentiated_by_user.resize(context.size());
    for (const VarId v : system.unknowns) result_.differentiated_by_user[v.index] = !is_highest(v.index);
  }

  Differentiations run() {
    for (size_t row = rows_.size(); row-- > 0;) pending_.push_back(row);
    std::ranges::stable_sort(pending_, std::greater(), [&](uint32_t row) { return rows_[row].size(); });
    while (!pending_.empty()) {
      const uint32_t row = pending_.back();
      pending_.pop_back();
      if (!matching_.augment(row, [&](uint32_t column) { return is_highest(column); })) differentiate_with(row);
    }
    return std::move(result_);
  }

 private:
  bool is_present(VarId v) const { return v && v.index < present_.size() && present_[v.index]; }
  bool is_highest(uint32_t column) const { return !is_present(context_.derivative(VarId(column))); }
  void set_present(VarId v) {
    present_.resize(context_.size());
    present_[v.index] = true;
  }
  void admit(VarId v) {
    if (is_present(v)) return;
    set_present(v);
    system_.unknowns.push_back(v);
    // The equation that had the variable below now has nothing, unless it is differentiated too.
    const VarId below = context_.integral(v);
    const uint32_t orphan = below ? matching_.row_of(below.index) : Matching::kNone;
    if (orphan != Matching::kNone && !result_.is_constraint(orphan)) pending_.push_back(orphan);
  }

  // Adds the row of the next equation.
  void index(uint32_t integral) {
    std::vector<uint32_t> row;
    for (const VarId v : finder_(system_.equations[rows_.size()]).solvable) {
      if (context_.role(v) == Role::Continuous) row.push_back(v.index);
    }
    rows_.push_back(std::move(row));
    result_.derivative.push_back(Matching::kNone);
    result_.integral.push_back(integral);
  }

  uint32_t differentiate(uint32_t row) {
    constexpr int kHighestIndex = 20;
    Equation equation = system_.equations[row];
    int order = 0;
    for (uint32_t r = row; r != Matching::kNone; r = result_.integral[r]) ++order;
    if (order > kHighestIndex) context_.fail(equation.origin, "no derivative of this equation determines an unknown");
    equation.left = time_derivative_(equation.left);
    equation.right = time_derivative_(equation.right);
    system_.equations.push_back(equation);
    result_.derivative[row] = rows_.size();
    index(row);
    return result_.derivative[row];
  }

  // The row and those that its search reached constrain each other: differentiate them all.
  void differentiate_with(uint32_t row) {
    const std::vector<uint32_t> columns = matching_.reached_columns();
    const size_t first_new = rows_.size();
    pending_.push_back(differentiate(row));
    for (const uint32_t column : columns) {
      const uint32_t new_row = differentiate(matching_.row_of(column));
      const VarId rate = context_.make_derivative(VarId(column));
      admit(rate);
      // A derivative that the model supplies need not contain the variable's.
      if (std::ranges::count(rows_[new_row], rate.index) > 0) {
        matching_.assign(new_row, rate.index);
      } else {
        pending_.push_back(new_row);
      }
    }
    for (size_t r = first_new; r < rows_.size(); ++r) {
      for (const uint32_t column : rows_[r]) admit(VarId(column));
    }
  }

  Context& context_;
  System& system_;
  Differentiator& time_derivative_;
  IncidenceFinder finder_;
  Adjacency rows_;
  Matching matching_;
  std::vector<bool> present_;
  std::vector<uint32_t> pending_;
  Differentiations result_;
};

}  // namespace

Differentiations pantelides(Context& context, System& system, Differentiator& time_derivative) {
  return Pantelides(context, system, time_derivative).run();
}

}  // namespace assur
