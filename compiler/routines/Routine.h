// Makes a C++ function callable by `nn.routine`. docs/adding-an-operator.md has the rules.
#pragma once

#include "compiler/routines/Tensor.h"

#include <bit>
#include <ranges>
#include <string>
#include <tuple>

namespace remx::routines {

/// The work items of one call, of which there is at least one. Other threads run the others.
using Items = std::ranges::iota_view<int64_t, int64_t>;

/// How a parameter is taken from the caller's words, and how the signature spells it.
template <typename T>
struct Parameter {
  static_assert(std::is_arithmetic_v<T> || std::is_enum_v<T>);
  static constexpr bool isReal = std::is_floating_point_v<T>;

  static T take(const int64_t *&word) {
    return T(std::bit_cast<std::conditional_t<isReal, double, int64_t>>(*word++));
  }
  static constexpr std::string spelling() { return isReal ? "real" : "integer"; }
};

template <typename T, int Rank>
struct Parameter<Tensor<T, Rank>> {
  static Tensor<T, Rank> take(const int64_t *&word) {
    Tensor<T, Rank> tensor{std::bit_cast<T *>(*word++)};
    for (int64_t &extent : tensor.shape)
      extent = *word++;
    return tensor;
  }
  static constexpr std::string spelling() {
    static_assert(Rank < 10);
    std::string element = std::is_unsigned_v<T> ? "ui" : std::is_integral_v<T> ? "i" : "f";
    element += std::array{"8", "16", "32", "64"}[std::countr_zero(sizeof(T))];
    if (std::is_same_v<const T, const bool>)
      element = "i1";
    return (std::is_const_v<T> ? "in " : "out ") + element + '[' + char('0' + Rank) + ']';
  }
};

template <typename... Parameters>
[[gnu::always_inline]] inline void call(void (*function)(Items, Parameters...), Items items,
                                        const int64_t *words) {
  // Braces, unlike a call, evaluate from left to right.
  std::apply(function, std::tuple{items, Parameter<Parameters>::take(words)...});
}

struct Signature {
  char text[256];
};

/// Such as "in f32[2], out i64[1], integer".
template <typename... Parameters>
consteval Signature signatureOf(void (*)(Items, Parameters...)) {
  std::string text;
  ((text += (text.empty() ? "" : ", ") + Parameter<Parameters>::spelling()), ...);
  Signature signature{};
  std::ranges::copy(text, signature.text);
  return signature;
}

} // namespace remx::routines

/// Exports a function as the routine `name`. It takes `Items`, an `In` for each operand, an `Out`
/// for each result, and then the numbers. The compiler checks each use against that signature.
#define REMX_ROUTINE(name, ...)                                                                    \
  extern "C" constexpr ::remx::routines::Signature remx_signature_##name =                         \
      ::remx::routines::signatureOf(&__VA_ARGS__);                                                 \
  extern "C" void remx_routine_##name(const int64_t *words, int64_t begin, int64_t end) {          \
    ::remx::routines::call(&__VA_ARGS__, ::remx::routines::Items(begin, end), words);              \
  }

/// Exports a function template under each name that `legalize::nameFor` gives a working type.
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name takes none.
#define REMX_FLOAT_ROUTINES(stem, function)                                                        \
  REMX_ROUTINE(stem##_f32, function<float>)                                                        \
  REMX_ROUTINE(stem##_f64, function<double>)
#define REMX_NUMBER_ROUTINES(stem, function)                                                       \
  REMX_FLOAT_ROUTINES(stem, function)                                                              \
  REMX_ROUTINE(stem##_i32, function<int32_t>)                                                      \
  REMX_ROUTINE(stem##_i64, function<int64_t>)
// NOLINTEND(bugprone-macro-parentheses)
