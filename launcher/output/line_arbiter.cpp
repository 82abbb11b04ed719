#include "launcher/output/line_arbiter.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#include "launcher/protocol/lines.hpp"

namespace yasmin::output {
namespace {

/// In a flood nobody reads a prompt, and the lines that would wait for it could not be held for long.
constexpr std::size_t kFloodBytes = 256 << 10;
constexpr LineArbiter::Time kFloodPeriod{250};

/// A piece this long is part of a long line that is still coming.
constexpr std::size_t kLongPiece = 64 << 10;

bool redraws(std::string_view bytes) { return bytes.size() < kLongPiece && bytes.find('\r') != bytes.npos; }

} // namespace

void append_prefixed(std::string& out, std::string_view prefix, std::string_view lines) {
    if (prefix.empty()) {
        out += lines;
        return;
    }
    std::size_t used = out.size();
    out.resize(used + lines.size() + lines.size() / 8 + prefix.size());
    while (!lines.empty()) {
        const std::size_t size = lines.find('\n') + 1;
        if (out.size() - used < prefix.size() + lines.size())
            out.resize(out.size() + prefix.size() + 2 * lines.size());
        std::memcpy(&out[used], prefix.data(), prefix.size());
        std::memcpy(&out[used + prefix.size()], lines.data(), size);
        used += prefix.size() + size;
        lines.remove_prefix(size);
    }
    out.resize(used);
}

void LineArbiter::add(const Text& text, Time now, std::string& out) {
    std::string_view bytes = text.writer == owner_ ? continue_open_line(text, now, out) : text.bytes;
    const std::size_t whole = protocol::size_of_whole_lines(bytes);
    std::string_view lines = bytes.substr(0, whole), rest = bytes.substr(whole);

    const auto take_unfinished = [&] {
        const auto taken = unfinished_.extract(text.writer);
        std::string start = taken ? std::move(taken.mapped().text) : "";
        unfinished_bytes_ -= start.size();
        return start;
    };
    if (!lines.empty()) {
        std::string& place = place_for_lines(now, out);
        const std::string start = take_unfinished();
        const bool was_cut = cut_.erase(text.writer) > 0;
        const std::size_t first = lines.find('\n') + 1;
        if (!start.empty()) place.append(start).append(lines.substr(0, first));
        if (!start.empty() || (was_cut && first == 1)) lines.remove_prefix(first);
        append_prefixed(place, text.prefix, lines);

        measure_flood(whole, now);
    }
    if (!rest.empty()) {
        Unfinished& line =
            unfinished_.try_emplace(text.writer, Unfinished{"", now, text.may_prompt}).first->second;
        unfinished_bytes_ -= line.text.size();
        if (line.text.empty()) line.text = text.prefix;
        line.text += rest;
        line.redraws |= redraws(rest);
        unfinished_bytes_ += line.text.size();
    }
    if (text.last && unfinished_.contains(text.writer)) {
        std::string& place = place_for_lines(now, out);
        place += take_unfinished();
        abandoned_ = owner_ == kNobody && text.prefix.empty(); // a lone writer's bytes stay as they are
        if (!abandoned_) place += '\n';
    }
    choose_owner(must_cut(now), now, out);
}

void LineArbiter::measure_flood(std::size_t bytes, Time now) {
    if (now - recent_since_ > kFloodPeriod) {
        recent_bytes_ = 0;
        recent_since_ = now;
    }
    recent_bytes_ += bytes;
    if (recent_bytes_ > kFloodBytes) busy_until_ = now + kFloodPeriod;
}

/// Returns what follows the end of the open line.
std::string_view LineArbiter::continue_open_line(const Text& text, Time now, std::string& out) {
    const std::size_t newline = text.bytes.find('\n');
    if (newline != std::string_view::npos) {
        out += text.bytes.substr(0, newline + 1);
        cut_.erase(owner_);
        close_open_line(out);
        return text.bytes.substr(newline + 1);
    }
    out += text.bytes;
    owner_yields_ |= redraws(text.bytes);
    if (text.bytes.size() >= kLongPiece) owner_since_ = now;
    if (text.last) {
        abandoned_ = true;
        if (!text.prefix.empty()) end_abandoned_line(out);
        close_open_line(out);
    }
    return {};
}

std::string& LineArbiter::place_for_lines(Time now, std::string& out) {
    if (owner_ == kNobody) {
        end_abandoned_line(out);
        return out;
    }
    if (lines_.empty()) lines_since_ = now;
    return lines_;
}

void LineArbiter::end_abandoned_line(std::string& out) {
    if (std::exchange(abandoned_, false)) out += '\n';
}

void LineArbiter::close_open_line(std::string& out) {
    owner_ = kNobody;
    if (lines_.empty()) return;
    end_abandoned_line(out);
    lines_.insert(0, out); // not the other way round: the lines may be megabytes
    out = std::exchange(lines_, {});
}

bool LineArbiter::must_cut(Time now) const {
    if (!waiting()) return false;
    if (owner_yields_ || lines_.size() + unfinished_bytes_ > kMaxWaiting) return true;
    return !lines_.empty() && now - std::max(lines_since_, owner_since_) >= kTimeout;
}

/// It looks at every unfinished line, which is too much to do for every piece of text.
bool LineArbiter::prompt_is_overdue(Time now) const {
    return std::any_of(unfinished_.begin(), unfinished_.end(), [&](const auto& entry) {
        const Unfinished& line = entry.second;
        return (line.may_prompt || line.redraws) && now - std::max(line.since, owner_since_) >= 2 * kTimeout;
    });
}

void LineArbiter::tick(Time now, std::string& out) {
    choose_owner(must_cut(now) || prompt_is_overdue(now), now, out);
}

void LineArbiter::choose_owner(bool by_force, Time now, std::string& out) {
    if (owner_ != kNobody && by_force) {
        cut_.insert(owner_);
        abandoned_ = true;
        end_abandoned_line(out);
        close_open_line(out);
    }
    if (owner_ != kNobody || unfinished_.empty()) return;
    const bool pressed = unfinished_bytes_ > kMaxWaiting / 2;
    if (now < busy_until_ && !pressed) return;

    const auto urgency = [pressed](const Unfinished& line) {
        return std::tuple(pressed ? line.text.size() : 0, line.may_prompt, -line.since);
    };
    const auto next =
        std::max_element(unfinished_.begin(), unfinished_.end(),
                         [&](const auto& a, const auto& b) { return urgency(a.second) < urgency(b.second); });
    end_abandoned_line(out);
    out += next->second.text;
    owner_ = next->first;
    owner_yields_ = next->second.redraws || cut_.contains(owner_);
    owner_since_ = now;
    unfinished_bytes_ -= next->second.text.size();
    unfinished_.erase(next);
}

void LineArbiter::line_was_ended(Time now, std::string& out) {
    abandoned_ = false;
    close_open_line(out);
    tick(now, out);
}

void LineArbiter::flush(std::string& out) {
    abandoned_ |= owner_ != kNobody;
    close_open_line(out);
    for (const auto& [writer, line] : std::exchange(unfinished_, {})) {
        end_abandoned_line(out);
        out += line.text;
        abandoned_ = true;
    }
    unfinished_bytes_ = 0;
    cut_.clear();
}

} // namespace yasmin::output
