#pragma once

#include "base/symbolizer.hpp"
#include "profiler/record/profile.hpp"
#include "runtime/profile/trace_buffer.hpp"

namespace yasmin::profile {

/// From a stack in one of this host's ranks to the line of the program that is responsible.
class SiteFinder {
public:
    /// Loads elfutils, which should not take time from a rank that has begun.
    SiteFinder();

    /// Reads at once what the process has mapped, since it may be gone when it is asked about.
    void read_maps(int process);
    SiteId find(int process, const Stack& stack);

    const std::map<SiteId, Site>& sites() const { return sites_; }

private:
    CodeAddress locate(int process, std::uintptr_t address);
    Site choose(int process, const Stack& stack);
    std::vector<SourcePlace> places_at(const CodeAddress& address, bool with_lines);

    std::optional<Symbolizer> symbolizer_;
    struct Process {
        CodeMap code;
        Time read;
    };
    std::map<int, Process> processes_;
    std::map<std::pair<int, Stack>, SiteId> known_;
    std::map<SiteId, Site> sites_;
};

/// With each control character replaced, so that a terminal shows it as text.
std::string printable(std::string_view text);

} // namespace yasmin::profile
