#pragma once

#include <optional>
#include <string>
#include <vector>

namespace yasmin::ccs {

/// CCS does not tell a job's exit status, so each job has a folder in the user's home in which it
/// leaves that. The folder also keeps the script, which CCS may read only when the job starts.
class JobRecord {
public:
    /// Only chooses a name.
    static JobRecord fresh();
    /// Tells nothing, and stores nothing, for a job that was submitted in another way.
    static JobRecord of(const std::string& id);

    /// The script's lines that record where it runs, and its status whichever way it exits.
    std::string recording_lines() const;

    /// Makes the folder for a job of so many parts, and returns the script's path.
    /// Also clears away the records of jobs that ended over a month ago.
    std::string create(const std::string& script, int parts) const;
    /// Lets `of` find this record.
    void file_under(const std::string& id) const;
    void remove() const;

    void mark_cancelled() const;
    /// Nothing until every part has ended.
    std::optional<int> status() const;

    struct Part {
        std::string index, host, id;
    };
    std::vector<Part> running_parts() const;

private:
    explicit JobRecord(std::string folder) : folder_(std::move(folder)) {}

    std::string folder_;
};

} // namespace yasmin::ccs
