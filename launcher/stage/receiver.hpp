#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "launcher/plan/plan.hpp"
#include "launcher/stage/manifest.hpp"

namespace yasmin::stage {

/// A host's side of --stage: keeps the files in a private folder, and removes it with itself.
class Receiver {
public:
    /// Throws if the host has no place for them.
    Receiver(const Manifest& manifest, const JobPlan& job, const HostPlan& host);
    Receiver(const Receiver&) = delete;
    ~Receiver();

    const std::string& folder() const { return folder_; }

    /// The files that are still to come.
    std::vector<int> wanted() const;

    /// Passes over a piece that is for other hosts. True for the one that completes the last file.
    bool take(const Piece& piece);

    /// The job, with the copies in place of its programs and first in their LD_LIBRARY_PATH.
    const JobPlan& job() const { return job_; }

private:
    struct Due {
        std::vector<Use>
            uses; ///< Those of this host. The first gets the bytes, and the others are links to it.
        std::int64_t bytes;
    };

    void redirect(const HostPlan& host);
    std::string prepare_path(const Use& use) const;

    JobPlan job_;
    std::map<int, Due> due_; // by file
    std::string folder_;
    Fd writing_;
    std::string path_; // of that
};

/// With all that it holds. Connections are not followed.
void remove_folder(const char* path);

} // namespace yasmin::stage
