#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace reel {

struct Error {
  /// Their numbers are the exit statuses of Reel's programs.
  enum class Kind : std::uint8_t {
    NoAnswer = 1,  // the question was fair, and what it names does not exist
    BadInput = 2,  // bad usage, or a file that cannot be read
  };
  Kind kind = Kind::BadInput;
  std::string message;
};

template <class T>
using Result = std::expected<T, Error>;

template <class... Args>
[[nodiscard]] std::unexpected<Error> badInput(fmt::format_string<Args...> text, Args&&... args) {
  return std::unexpected(Error{Error::Kind::BadInput, fmt::format(text, std::forward<Args>(args)...)});
}

template <class... Args>
[[nodiscard]] std::unexpected<Error> noAnswer(fmt::format_string<Args...> text, Args&&... args) {
  return std::unexpected(Error{Error::Kind::NoAnswer, fmt::format(text, std::forward<Args>(args)...)});
}

/// Passes on the error of a result of another type.
template <class T>
[[nodiscard]] std::unexpected<Error> failure(const Result<T>& result) {
  return std::unexpected(result.error());
}

}  // namespace reel
