#include "launcher/profile/report_writer.hpp"

#include <utility>

#include "base/profile_report.hpp"
#include "base/text.hpp"
#include "base/wire.hpp"

namespace yasmin::profile {

ReportWriter::ReportWriter(std::string page_path, std::function<void(const std::string&)> say)
    : page_path_(std::move(page_path)),
      say_(std::move(say)),
      announcement_(
          "there is no profile: only Yasmin, OpenSHMEM and PARMACS programs have one, "
          "from when all ranks have started the runtime") {
    ProfileReport::prepare(page_path_);
}

void ReportWriter::receive(std::string_view bytes) {
    ProfileReport report;
    try {
        report = wire::decode<ProfileReport>(bytes);
    } catch (const Error&) { // its sender was killed, and the last whole one stands
        return;
    }
    if (has_final_) return; // ranks may go on to run other programs
    has_final_ = report.is_final;
    try {
        report.save(page_path_);
        announcement_ = report.announcement(page_path_);
    } catch (const Error& error) {
        announcement_ = fmt::format("{}\n{}", report.summary, error.what());
    }
}

void ReportWriter::finish() {
    const std::string text = std::exchange(announcement_, "");
    for (const std::string_view line : split(text, "\n")) say_(std::string(line));
}

} // namespace yasmin::profile
