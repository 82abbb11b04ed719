// Puts into the executable what <fmt/core.h> leaves to fmt's library, which Debian ships only as a shared
// one that would bring the shared libstdc++ with it. Whatever is not named here still comes from there.

#include <fmt/format.h>

#include <tuple>

namespace {

using Print = void(fmt::string_view, fmt::format_args);
using PrintTo = void(std::FILE*, fmt::string_view, fmt::format_args);
using Format = std::string(fmt::string_view, fmt::format_args);

[[gnu::used]] constexpr std::tuple<Print*, PrintTo*, Format*> kEmbedded{&fmt::vprint, &fmt::vprint,
                                                                        &fmt::vformat};

} // namespace
