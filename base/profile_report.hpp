// A profiler's report, on its way from the job to the user's files.
//
// If YASMIN_PROFILE is "@NAME", the profiler connects to that local socket for each report, sends it encoded
// as by base/wire.hpp, and hangs up. Whoever listens there saves it. Otherwise the profiler does.
#pragma once

#include <string>
#include <string_view>

namespace yasmin {

struct ProfileReport {
    static constexpr char kSocketMark = '@';

    /// Throws an Error unless a page can be saved there. Removes what an earlier job has left.
    static void prepare(const std::string& page_path);
    /// Throws an Error unless the name is that of a page. A slip must not overwrite a program or its input.
    static void check_name(std::string_view page_path);

    /// Replaces each file in one step. Throws an Error that names the one that failed.
    void save(const std::string& page_path) const;
    /// The summary's lines, and a last one that names the page.
    std::string announcement(const std::string& page_path) const;

    bool is_final = false; ///< Interim reports come while the job runs.
    std::string summary, page, data, trace;

    void fields(auto& visit) { visit(is_final, summary, page, data, trace); }
};

} // namespace yasmin
