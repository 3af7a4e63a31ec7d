// The vector operations and the linear solver that we hand to SUNDIALS.
#include "runtime/sundials.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "runtime/kernels.h"

namespace assur::sundials {
namespace {

// The result may be one of the operands.
void assign(N_Vector result, auto value_at) {
  const std::span<double> values = view(result);
  for (size_t i = 0; i < values.size(); ++i) values[i] = value_at(i);
}

void linear_sum(double a, N_Vector x, double b, N_Vector y, N_Vector result) {
  assign(result, [=, x = data(x), y = data(y)](size_t i) { return (a * x[i]) + (b * y[i]); });
}

void scale(double factor, N_Vector x, N_Vector result) {
  assign(result, [=, x = data(x)](size_t i) { return factor * x[i]; });
}

void fill(double value, N_Vector result) {
  assign(result, [=](size_t) { return value; });
}

double weighted_rms_norm(N_Vector x, N_Vector weights) {
  const std::span<const double> values = view(x);
  double sum = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const double weighted = values[i] * data(weights)[i];
    sum += weighted * weighted;
  }
  return std::sqrt(sum / static_cast<double>(values.size()));
}

// Only the first term may be the result.
int linear_combination(int count, double* factors, N_Vector* terms, N_Vector result) {
  scale(factors[0], terms[0], result);
  for (int i = 1; i < count; ++i) linear_sum(factors[i], terms[i], 1, result, result);
  return kSuccess;
}

int scale_add_each(int count, double* factors, N_Vector x, N_Vector* addends, N_Vector* results) {
  for (int i = 0; i < count; ++i) linear_sum(factors[i], x, 1, addends[i], results[i]);
  return kSuccess;
}

int scale_each(int count, double* factors, N_Vector* vectors, N_Vector* results) {
  for (int i = 0; i < count; ++i) scale(factors[i], vectors[i], results[i]);
  return kSuccess;
}

int linear_sum_each(int count, double a, N_Vector* x, double b, N_Vector* y, N_Vector* results) {
  for (int i = 0; i < count; ++i) linear_sum(a, x[i], b, y[i], results[i]);
  return kSuccess;
}

}  // namespace

void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("SUNDIALS could not be set up");
}

Context make_context() {
  SUNContext context = nullptr;
#if SUNDIALS_VERSION_MAJOR == 6
  check(SUNContext_Create(nullptr, &context));
#else
  check(SUNContext_Create(SUN_COMM_NULL, &context));
  SUNContext_ClearErrHandlers(context);
#endif
  return Context(context);
}

Vector make_vector(size_t size, SUNContext context) {
  Vector vector(N_VNew_Serial(static_cast<sunindextype>(size), context));
  require(vector != nullptr);
  // Clones inherit these.
  auto& operations = *vector->ops;
  operations.nvlinearsum = linear_sum;
  operations.nvscale = scale;
  operations.nvconst = fill;
  operations.nvwrmsnorm = weighted_rms_norm;
  operations.nvlinearcombination = linear_combination;
  operations.nvscaleaddmulti = scale_add_each;
  operations.nvscalevectorarray = scale_each;
  operations.nvlinearsumvectorarray = linear_sum_each;
  fill(0, vector.get());
  return vector;
}

LinearSolver::LinearSolver(SUNContext context, std::function<void(std::span<double>)> solve)
    : solve_(std::move(solve)), solver_(SUNLinSolNewEmpty(context)), matrix_(SUNMatNewEmpty(context)) {
  require(solver_ && matrix_);
  matrix_->ops->getid = [](SUNMatrix) { return SUNMATRIX_CUSTOM; };
  matrix_->ops->zero = [](SUNMatrix) { return kSuccess; };
  solver_->content = this;
  solver_->ops->gettype = [](SUNLinearSolver) { return SUNLINEARSOLVER_DIRECT; };
  solver_->ops->solve = [](SUNLinearSolver solver, SUNMatrix, N_Vector solution, N_Vector right, double) -> int {
    scale(1, right, solution);
    static_cast<LinearSolver*>(solver->content)->solve_(view(solution));
    if (all_finite(view(solution))) return kSuccess;
    return SUNLS_LUFACT_FAIL;
  };
}

}  // namespace assur::sundials
