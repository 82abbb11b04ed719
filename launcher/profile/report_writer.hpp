#pragma once

#include <functional>
#include <string>

namespace yasmin::profile {

/// In yrun: saves each report that an agent passes on, over the one before.
class ReportWriter {
public:
    /// Throws an Error if the page cannot be written.
    ReportWriter(std::string page_path, std::function<void(const std::string& line)> say);

    void receive(std::string_view bytes);
    /// Call once the job has gone: tells what there is.
    void finish();

private:
    const std::string page_path_;
    std::function<void(const std::string&)> say_;
    std::string announcement_;
    bool has_final_ = false;
};

} // namespace yasmin::profile
