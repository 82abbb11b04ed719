#include "profiler/collect/site_finder.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "base/fd.hpp"
#include "base/text.hpp"

namespace yasmin::profile {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxStacks = 65536, kLongestName = 400, kLongestLine = 160;
constexpr off_t kLargestSource = 8 << 20;
constexpr Duration kRereadInterval = 40ms;

bool is_system_library(std::string_view path) {
    const std::string_view name = base_name(path);
    const auto prefixes = {"libc.so", "libc-",      "libm.so", "libstdc++.",
                           "libc++.", "libatomic.", "ld-",     "libyasmin."};
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](const char* start) { return name.starts_with(start); });
}

/// Code from these is inlined into the program's.
bool is_library_header(std::string_view path) {
    const auto marks = {"/usr/include/", "/include/c++/",   "/lib/gcc/",
                        "/lib/clang/",   "/include/yasmin", "/include/shmem"};
    return std::any_of(marks.begin(), marks.end(), [&](const char* mark) { return contains(path, mark); });
}

std::string source_line(const std::string& path, int line) try {
    struct stat status {};
    if (stat(path.c_str(), &status) < 0 || !S_ISREG(status.st_mode) || status.st_size > kLargestSource)
        return "";
    const std::string source = read_file(path);
    std::size_t start = 0;
    for (int number = 1; number < line; ++number) {
        start = source.find('\n', start) + 1;
        if (start == 0) return "";
    }
    return printable(trimmed(std::string_view(source).substr(start, source.find('\n', start) - start))
                         .substr(0, kLongestLine));
} catch (const Error&) {
    return "";
}

/// The same in every build of the standard library.
SiteId id_of(const Site& site) {
    if (site.binary.empty()) return 0;
    SiteId id = runtime::mix(1, site.line);
    for (const char character : site.file.empty() ? site.binary + site.function : site.file)
        id = runtime::mix(id, static_cast<unsigned char>(character));
    return id | 1;
}

} // namespace

std::string printable(std::string_view text) {
    std::string shown;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto byte = [&](std::size_t at) {
            return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
        };
        const bool is_wide_control = byte(i) == 0xc2 && byte(i + 1) >= 0x80 && byte(i + 1) < 0xa0;
        shown += text[i] == '\t' ? ' ' : byte(i) < ' ' || byte(i) == 0x7f || is_wide_control ? '?' : text[i];
        i += is_wide_control;
    }
    return shown;
}

SiteFinder::SiteFinder() {
    try {
        symbolizer_.emplace();
    } catch (const Error&) { // without elfutils, places are known by their binary only
    }
}

void SiteFinder::read_maps(int process) {
    Process& known = processes_.try_emplace(process, Process{CodeMap(""), {}}).first->second;
    known.read = Clock::now();
    try {
        const std::string maps = read_file(fmt::format("/proc/{}/maps", process));
        if (!maps.empty()) known.code = CodeMap(maps);
    } catch (const Error&) { // it has gone, and what it had mapped before is the best that we know
    }
}

CodeAddress SiteFinder::locate(int process, std::uintptr_t address) {
    const Process& known = processes_.at(process);
    if (known.code.find(address).path.empty() && Clock::now() > known.read + kRereadInterval)
        read_maps(process); // it may have loaded a library since
    return known.code.find(address);
}

std::vector<SourcePlace> SiteFinder::places_at(const CodeAddress& address, bool with_lines) {
    if (!symbolizer_) return {{}};
    return with_lines ? symbolizer_->locate(address)
                      : std::vector<SourcePlace>{{symbolizer_->function_at(address)}};
}

/// The innermost place that the user wrote, or failing that, the innermost that has a name.
Site SiteFinder::choose(int process, const Stack& stack) {
    std::optional<Site> in_header;
    std::optional<CodeAddress> in_library;
    for (const std::uintptr_t frame : stack) {
        const CodeAddress address = frame ? locate(process, frame) : CodeAddress();
        if (address.path.empty()) continue;
        if (is_system_library(address.path)) {
            if (!in_library) in_library = address;
            continue;
        }
        for (const SourcePlace& place : places_at(address, true)) {
            const bool is_relative =
                !place.file.empty() && !place.file.starts_with('/') && !place.directory.empty();
            Site site{std::string(base_name(address.path)), place.function,
                      is_relative ? place.directory + '/' + place.file : place.file, place.line};
            if (place.function == "_start") break;
            if (!is_library_header(place.file)) return site;
            in_header = std::move(site);
        }
    }
    if (in_header) return *in_header;
    if (!in_library) return {};
    return {std::string(base_name(in_library->path)), places_at(*in_library, false)[0].function};
}

SiteId SiteFinder::find(int process, const Stack& stack) {
    if (!stack[0]) return 0;
    if (known_.size() >= kMaxStacks) known_.clear();
    const auto [entry, is_new] = known_.try_emplace({process, stack});
    if (!is_new) return entry->second;
    const Site site = choose(process, stack);
    const SiteId id = entry->second = id_of(site);
    if (id != 0 && !sites_.contains(id)) {
        sites_[id] = {printable(site.binary), printable(site.function.substr(0, kLongestName)),
                      printable(site.file), site.line,
                      site.line > 0 ? source_line(site.file, site.line) : ""};
    }
    return id;
}

} // namespace yasmin::profile
