// The functions outside a kernel that generated code calls, by name.
#include "codegen/support.h"

#include <cmath>
#include <cstring>

#include "codegen/sine.h"
#include "core/graph.h"
#include "core/numerics.h"

namespace assur::codegen {
namespace {

using Unary = double(double);
using Binary = double(double, double);

template <class Signature>
SupportFunction entry(std::string_view name, Signature* function) {
  return {name, reinterpret_cast<uintptr_t>(function)};
}

double direction(double y, double x) { return apply(Op::Atan2, y, x); }
double angle(double sine, double cosine, double near) { return apply(Op::Angle, sine, cosine, near); }

}  // namespace

std::vector<SupportFunction> support_functions() {
  return {
      entry<Unary>("exp", std::exp),
      entry<Unary>("log", std::log),
      entry("assur_sin", sine),
      entry("assur_cos", cosine),
      entry<Unary>("tan", std::tan),
      entry<Unary>("asin", std::asin),
      entry<Unary>("acos", std::acos),
      entry<Unary>("atan", std::atan),
      entry<Unary>("sinh", std::sinh),
      entry<Unary>("cosh", std::cosh),
      entry<Unary>("tanh", std::tanh),
      entry<Binary>("pow", std::pow),
      entry("assur_atan2", direction),
      entry("assur_angle", angle),
      entry("assur_sincos", sine_and_cosine),
      entry("assur_lu_factor", lu_factor),
      entry("assur_lu_factor_any_rank", lu_factor_any_rank),
      entry("assur_lu_solve", lu_solve),
      entry("assur_lu_solve_transposed", lu_solve_transposed),
      entry("assur_newton_begin", newton_begin),
      entry("assur_newton_advance", newton_advance),
      // LLVM calls these where the processor has no instruction for the job.
      entry<Unary>("floor", std::floor),
      entry("memcpy", std::memcpy),
      entry("memset", std::memset),
  };
}

}  // namespace assur::codegen
