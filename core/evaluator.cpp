#include "core/evaluator.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/numerics.h"

namespace assur {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

bool reads_as_first_operand(Op op) { return op == Op::Event || op == Op::Tracked || op == Op::Homotopy; }
bool is_given(Op op) { return is_leaf(op) || op == Op::Der || op == Op::Pre; }

bool newton(const NonlinearSystem& system, std::span<double> x) {
  const size_t n = x.size();
  const NewtonBuffer at{n};
  std::vector<double> storage(at.size());
  const std::span buffer(storage);
  std::ranges::copy(x, &buffer[at.x()]);
  std::ranges::copy(system.nominal, &buffer[at.nominal()]);
  newton_begin(n, buffer.data());
  do {
    system.evaluate(buffer.subspan(at.x(), n), buffer.subspan(at.residual(), n), buffer.subspan(at.jacobian(), n * n));
  } while (newton_advance(n, buffer.data()));
  std::ranges::copy(buffer.subspan(at.x(), n), x.begin());
  return std::isfinite(x[0]);
}

}  // namespace

double Evaluator::operator()(Expr root) {
  if (graph_.is_constant(root)) return graph_.value(root);
  if (const auto found = values_.find(root); found != values_.end()) return found->second;
  std::vector<Expr> stack{root};
  while (!stack.empty()) {
    const Expr e = stack.back();
    if (const Expr operand = missing_operand(e)) {
      stack.push_back(operand);
      continue;
    }
    const double value = compute(e);
    values_[e] = value;
    stack.pop_back();
  }
  return values_.at(root);
}

void Evaluator::forget() {
  values_.clear();
  lists_.clear();
}

// The next operand that `e` needs. Lists fetch their own.
Expr Evaluator::missing_operand(Expr e) const {
  const Op op = graph_.op(e);
  if (is_given(op) || is_list(op)) return {};
  const auto operands = graph_.operands(e);
  if (!values_.contains(operands[0])) return operands[0];
  if (reads_as_first_operand(op)) return {};
  if (op == Op::Select) {
    const Expr taken = operands[values_.at(operands[0]) != 0 ? 1 : 2];
    return values_.contains(taken) ? Expr() : taken;
  }
  const auto missing = std::ranges::find_if(operands.subspan(1), [&](Expr other) { return !values_.contains(other); });
  return missing == operands.end() ? Expr() : *missing;
}

double Evaluator::compute(Expr e) {
  const Op op = graph_.op(e);
  if (op == Op::Constant) return graph_.value(e);
  if (is_given(op)) return rule_(e);
  if (is_list(op)) {
    std::vector<double> results = run_list(e);
    lists_[e] = std::move(results);
    return 0;
  }
  const auto operands = graph_.operands(e);
  const double first = values_.at(operands[0]);
  if (op == Op::Result) return lists_.at(operands[0])[graph_.payload(e)];
  if (op == Op::Lookup) return graph_.table_entry(graph_.payload(e), first);
  if (reads_as_first_operand(op)) return first;
  if (op == Op::Select) return values_.at(operands[first != 0 ? 1 : 2]);
  return apply(op, first, operands.size() > 1 ? values_.at(operands[1]) : 0,
               operands.size() > 2 ? values_.at(operands[2]) : 0);
}

std::vector<double> Evaluator::run_list(Expr e) {
  const Op op = graph_.op(e);
  if (op == Op::Root) return run_root(e);
  if (op == Op::Loop) return run_loop(e);
  const size_t n = graph_.dimension(e);
  std::vector<double> values(graph_.arity(e));
  for (size_t i = 0; i < values.size(); ++i) values[i] = (*this)(graph_.operand(e, i));
  if (op == Op::Factor) {
    values.resize(lu_buffer_size(n));
    (graph_.payload(e) != 0 ? lu_factor_any_rank : lu_factor)(n, values.data());
    return values;
  }
  values.erase(values.begin());
  (graph_.payload(e) != 0 ? lu_solve_transposed : lu_solve)(n, lists_.at(graph_.operand(e, 0)).data(), values.data());
  return values;
}

// The nodes whose values depend on the variables of a Root or Loop.
std::vector<Expr> Evaluator::body_of(Expr binder) {
  if (const auto found = bodies_.find(binder); found != bodies_.end()) return found->second;
  const uint32_t first = graph_.payload(binder);
  const size_t n = graph_.dimension(binder);
  std::vector<Expr> body;
  ExprMap<bool> inside;
  // Operands come before users, so nothing older than the variables depends on them.
  Expr oldest = binder;
  for (size_t i = 0; i < n; ++i) oldest = std::min(oldest, graph_.find_leaf(Op::Bound, first + i));
  const auto is_inside = [&](Expr e) { return e >= oldest && inside.at(e); };
  for (size_t i = n; i < graph_.arity(binder); ++i) {
    post_order(
        graph_, graph_.operand(binder, i), [&](Expr e) { return e < oldest || inside.contains(e); },
        [&](Expr e) {
          const bool own = graph_.op(e) == Op::Bound && graph_.payload(e) - first < n;
          const bool depends = own || std::ranges::any_of(graph_.operands(e), is_inside);
          inside[e] = depends;
          if (depends) body.push_back(e);
        });
  }
  return bodies_[binder] = body;
}

void Evaluator::bind(Expr binder, std::span<const Expr> body, std::span<const double> values) {
  for (const Expr e : body) {
    const size_t position = graph_.payload(e) - graph_.payload(binder);
    if (graph_.op(e) == Op::Bound && position < values.size()) {
      values_[e] = values[position];
    } else {
      values_.erase(e);
    }
  }
}

std::vector<double> Evaluator::run_root(Expr root) {
  const size_t n = graph_.dimension(root);
  const auto read = [&](size_t first, std::span<double> values) {
    for (size_t i = 0; i < values.size(); ++i) values[i] = (*this)(graph_.operand(root, first + i));
  };
  std::vector<double> x(n);
  std::vector<double> nominal(n);
  read(0, x);
  read(n, nominal);
  const std::vector<Expr> body = body_of(root);
  const NonlinearSystem system{nominal, [&](std::span<const double> at, auto residual, auto jacobian) {
                                 bind(root, body, at);
                                 read(2 * n, residual);
                                 read(3 * n, jacobian);
                               }};
  const std::vector<double> guess = x;
  if (!(solver_ ? solver_(system, x) : newton(system, x))) {
    bind(root, body, guess);
    std::ranges::fill(x, kNaN);
  }
  return x;
}

std::vector<double> Evaluator::run_loop(Expr loop) {
  const size_t n = graph_.dimension(loop);
  std::vector<double> x(n);
  for (size_t i = 0; i < n; ++i) x[i] = (*this)(graph_.operand(loop, i));
  const std::vector<Expr> body = body_of(loop);
  for (size_t round = 0; round < kLoopLimit; ++round) {
    bind(loop, body, x);
    if ((*this)(graph_.operand(loop, n)) == 0) return x;
    for (size_t i = 0; i < n; ++i) x[i] = (*this)(graph_.operand(loop, n + 1 + i));
  }
  std::ranges::fill(x, kNaN);
  return x;
}

Expr Evaluator::source_of_failure(Expr e) {
  (*this)(e);
  const auto failed = [&](Expr operand) {
    const auto found = values_.find(operand);
    return found != values_.end() && !std::isfinite(found->second);
  };
  while (!is_given(graph_.op(e))) {
    std::vector<Expr> used(graph_.operands(e).begin(), graph_.operands(e).end());
    if (graph_.op(e) == Op::Select) used = {used[values_.at(used[0]) != 0 ? 1 : 2]};
    // A list has no value of its own, so look through it.
    for (size_t i = 0; i < used.size(); ++i) {
      if (!is_list(graph_.op(used[i]))) continue;
      const auto inner = graph_.operands(used[i]);
      used.insert(used.end(), inner.begin(), inner.end());
    }
    const auto culprit = std::ranges::find_if(used, failed);
    if (culprit == used.end()) break;
    e = *culprit;
  }
  return e;
}

}  // namespace assur
