// What <fmt/core.h> leaves to fmt's library. Debian ships that only as a shared one, which would bring the
// shared libstdc++ into yrun and add a millisecond to each start of it.

#include <fmt/format.h>

#include <tuple>

namespace {

using Print = void(fmt::string_view, fmt::format_args);
using PrintTo = void(std::FILE*, fmt::string_view, fmt::format_args);
using Format = std::string(fmt::string_view, fmt::format_args);

[[gnu::used]] constexpr std::tuple<Print*, PrintTo*, Format*> kEmbedded{&fmt::vprint, &fmt::vprint,
                                                                        &fmt::vformat};

} // namespace
