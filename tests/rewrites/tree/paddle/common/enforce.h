// A stand-in for Paddle's checks: statements that evaluate their message only on failure.
#pragma once
#include <cstdlib>
#include <limits>
#include <stdexcept>

namespace common::errors {
template <typename... Values>
const char* InvalidArgument(const char* format, Values...) {
  size_t conversions = 0;
  for (const char* c = format; *c; ++c) conversions += *c == '%' && *++c != '%';
  if (conversions != sizeof...(Values)) std::_Exit(1);
  return format;
}
}  // namespace common::errors

#define PADDLE_ENFORCE_LE(left, right, ...)                         \
  do {                                                              \
    if (!((left) <= (right))) throw std::runtime_error(__VA_ARGS__); \
  } while (0)
#define PADDLE_ENFORCE_LE_INT_MAX(value, name) \
  PADDLE_ENFORCE_LE(value, 2147483647, common::errors::InvalidArgument("%s=%ld", name, value))
