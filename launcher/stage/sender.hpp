#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "launcher/plan/plan.hpp"
#include "launcher/stage/manifest.hpp"

namespace yasmin::stage {

/// yrun's side of --stage: reads the files, no faster than the slowest host takes them.
class Sender {
public:
    /// With nothing to send.
    Sender() = default;
    /// Lists the plan's programs, which are looked up on this host, from the caller's directory.
    explicit Sender(const Plan& plan);

    const Manifest& manifest() const { return manifest_; }

    /// One host's answer to the manifest. A host that has failed wants nothing.
    void want(int host, const std::vector<int>& files);
    /// Every host has taken this many pieces in all.
    void taken(int pieces) { taken_ = pieces; }

    /// Nothing until all `hosts` have answered, while enough is under way, and at the end.
    std::optional<Piece> next(std::size_t hosts);

private:
    struct Part {
        std::string name; ///< As in a Use.
        int file;
    };

    /// Lists the job's next program and the libraries that it loads with that LD_LIBRARY_PATH.
    void add_program(const std::string& path, const std::string& library_path);
    std::vector<Part> parts_of(const std::string& program, const std::string& library_path);
    int file_at(const std::string& path, bool of_system);

    Manifest manifest_;
    std::vector<Fd> files_; // open from the start, so that a rebuild meanwhile changes nothing
    std::map<std::string, int> file_at_;
    std::map<std::pair<std::string, std::string>, std::vector<Part>> parts_; // by program and library path
    int programs_ = 0;
    std::set<int> answered_;
    std::set<int> unsent_;
    std::int64_t offset_ = 0; // in the first of them
    int sent_ = 0, taken_ = 0;
};

} // namespace yasmin::stage
