#include "launcher/programs/libraries.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

bool is_part_of_libc(std::string_view name) {
    constexpr std::string_view kParts[] = {"libc",  "libm",    "libmvec",   "libpthread", "libdl",
                                           "librt", "libutil", "libresolv", "libanl"};
    return std::count(std::begin(kParts), std::end(kParts), name.substr(0, name.find(".so"))) != 0;
}

} // namespace

std::vector<Library> needed_libraries(const std::string& program, const std::string& library_path) {
    constexpr std::string_view kArrow = " => ";
    std::vector<Library> libraries;
    const Captured listing = capture({"env", "LD_LIBRARY_PATH=" + library_path, "ldd", "--", program});
    for (const std::string_view line : split(listing.out, "\n")) { // NAME => PATH (ADDRESS)
        const std::size_t arrow = line.find(kArrow);
        if (arrow == line.npos) continue;
        const std::string_view name = trimmed(line.substr(0, arrow)),
                               place = line.substr(arrow + kArrow.size());
        if (place == "not found") fail("{} needs {}, which cannot be found", program, name);
        if (contains(name, "/") || is_part_of_libc(name)) continue;
        libraries.push_back({std::string(name), std::string(place.substr(0, place.rfind(" (")))});
    }
    return libraries;
}

} // namespace yasmin
