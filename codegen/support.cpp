// Generated code calls these by name: the JIT looks them up in the list here, and a linker by their C names.
#include "codegen/support.h"

#include <cmath>
#include <cstring>

#include "codegen/sine.h"
#include "core/numerics.h"

namespace assur::codegen {

extern "C" {
double assur_sin(double angle) { return sine(angle); }
double assur_cos(double angle) { return cosine(angle); }
void assur_sincos(double angle, double* pair) { sine_and_cosine(angle, pair); }
double assur_atan2(double y, double x) { return apply(Op::Atan2, y, x); }
double assur_angle(double sine, double cosine, double near) { return apply(Op::Angle, sine, cosine, near); }
void assur_lu_factor(size_t n, double* buffer) { lu_factor(n, buffer); }
void assur_lu_factor_any_rank(size_t n, double* buffer) { lu_factor_any_rank(n, buffer); }
void assur_lu_solve(size_t n, const double* buffer, double* right) { lu_solve(n, buffer, right); }
void assur_lu_solve_transposed(size_t n, const double* buffer, double* right) { lu_solve_transposed(n, buffer, right); }
void assur_newton_begin(size_t n, double* buffer) { newton_begin(n, buffer); }
bool assur_newton_advance(size_t n, double* buffer) { return newton_advance(n, buffer); }
}

namespace {

using Unary = double(double);
using Binary = double(double, double);

template <class Signature>
SupportFunction entry(std::string_view name, Signature* function) {
  return {name, reinterpret_cast<uintptr_t>(function)};
}

}  // namespace

std::span<const SupportFunction> support_functions() {
  static const std::array functions{
      entry<Unary>("exp", std::exp),
      entry<Unary>("log", std::log),
      entry("assur_sin", assur_sin),
      entry("assur_cos", assur_cos),
      entry<Unary>("tan", std::tan),
      entry<Unary>("asin", std::asin),
      entry<Unary>("acos", std::acos),
      entry<Unary>("atan", std::atan),
      entry<Unary>("sinh", std::sinh),
      entry<Unary>("cosh", std::cosh),
      entry<Unary>("tanh", std::tanh),
      entry<Binary>("pow", std::pow),
      entry("assur_atan2", assur_atan2),
      entry("assur_angle", assur_angle),
      entry("assur_sincos", assur_sincos),
      entry("assur_lu_factor", assur_lu_factor),
      entry("assur_lu_factor_any_rank", assur_lu_factor_any_rank),
      entry("assur_lu_solve", assur_lu_solve),
      entry("assur_lu_solve_transposed", assur_lu_solve_transposed),
      entry("assur_newton_begin", assur_newton_begin),
      entry("assur_newton_advance", assur_newton_advance),
      // LLVM calls these where the processor has no instruction for the job.
      entry<Unary>("floor", std::floor),
      entry("memcpy", std::memcpy),
      entry("memset", std::memset),
  };
  return functions;
}

uintptr_t support_address(std::string_view name) {
  return std::ranges::find(support_functions(), name, &SupportFunction::name)->address;
}

const char* library_function(Op op) {
  // clang-format off
  switch (op) {
    case Op::Exp: return "exp";
    case Op::Log: return "log";
    case Op::Sin: return "assur_sin";
    case Op::Cos: return "assur_cos";
    case Op::Tan: return "tan";
    case Op::Asin: return "asin";
    case Op::Acos: return "acos";
    case Op::Atan: return "atan";
    case Op::Sinh: return "sinh";
    case Op::Cosh: return "cosh";
    case Op::Tanh: return "tanh";
    case Op::Pow: return "pow";
    case Op::Atan2: return "assur_atan2";
    case Op::Angle: return "assur_angle";
    default: return nullptr;
  }
  // clang-format on
}

const char* linear_function(const Step& step) {
  if (step.action == Action::Factor) return step.flag ? "assur_lu_factor_any_rank" : "assur_lu_factor";
  return step.flag ? "assur_lu_solve_transposed" : "assur_lu_solve";
}

}  // namespace assur::codegen
