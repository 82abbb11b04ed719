// Files that people write by hand: reading them within bounds, and saying where they are wrong.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace yasmin {

/// The whole file, or standard input for "-". Refuses what is too long to be meant, or is not text.
std::string read_text_file(const std::string& path);

/// Drops a byte-order mark and ends every line with "\n". Throws if the text is not 8-bit.
std::string plain_text(std::string_view text, std::string_view origin);

/// Gives each line of a plain text that says anything, without its comments. An Error gets the line's place.
void for_each_line(std::string_view text, std::string_view origin,
                   const std::function<void(std::string_view line, int number)>& take);

/// An Error that already says where.
class PlacedError : public Error {
public:
    PlacedError(std::string_view origin, int line, std::string_view cause)
        : Error(fmt::format("{}:{}: {}", origin, line, cause)) {}
};

/// Runs `work`, and puts "ORIGIN:LINE: " before an Error that lacks a place.
template <class Work>
auto at_line(std::string_view origin, int line, Work&& work) {
    try {
        return work();
    } catch (const PlacedError&) {
        throw;
    } catch (const Error& error) {
        throw PlacedError(origin, line, error.what());
    }
}

/// Runs `work`, and puts "ORIGIN: " before an Error.
template <class Work>
auto with_origin(std::string_view origin, Work&& work) {
    try {
        return work();
    } catch (const Error& error) {
        fail("{}: {}", origin, error.what());
    }
}

} // namespace yasmin
