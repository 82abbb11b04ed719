#include "pmi/client.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin::pmi {
namespace {

[[noreturn]] void fail_at(std::string_view step, std::string_view reason) {
    fail("the launcher's PMI-2 service failed at {}: {}", step, reason);
}

/// Slurm and Hydra want to be told what they themselves put in the environment.
Entries identity() {
    Entries fields;
    if (const auto job = variable("PMI_JOBID"); !job.empty()) fields.emplace_back("pmijobid", job);
    if (const auto rank = variable("PMI_RANK"); !rank.empty()) fields.emplace_back("pmirank", rank);
    fields.emplace_back("threaded", "FALSE");
    return fields;
}

} // namespace

Client::Client(int socket) : socket_(socket) {
    const Command greeting{"init", {{"pmi_version", "2"}, {"pmi_subversion", "0"}}};
    if (round_trip(greeting.name, encode_pmi1(greeting), take_pmi1).number("pmi_version") != 2)
        fail_at(greeting.name, "it speaks only PMI-1");
    const Command welcome = call({"fullinit", identity()});
    rank_ = welcome.number("rank");
    size_ = welcome.number("size");
    if (rank_ < 0 || rank_ >= size_)
        fail_at("fullinit", fmt::format("there is no rank {} of {}", rank_, size_));
    job_ = call({"job-getid"}).text("jobid");
}

void Client::put(const std::string& key, const std::string& value) {
    call({"kvs-put", {{"key", key}, {"value", value}}});
}

void Client::fence() { call({"kvs-fence"}); }

std::string Client::get(const std::string& key) {
    const Command reply = call({"kvs-get", {{"jobid", job_}, {"srcid", "-1"}, {"key", key}}});
    const std::string* value = reply.find("value");
    if (!value) fail_at("kvs-get", "it has lost " + key);
    return *value;
}

void Client::finalize() noexcept {
    try {
        call({"finalize"});
    } catch (const Error&) {
    }
}

Command Client::call(const Command& command) {
    return round_trip(command.name, encode_pmi2(command), take_pmi2);
}

Command Client::round_trip(const std::string& step, std::string_view request, Take take) {
    while (!request.empty()) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(::send(socket_, request.data(), request.size(), MSG_NOSIGNAL));
        if (count < 0) fail_at(step, std::strerror(errno));
        request.remove_prefix(count);
    }
    for (;;) {
        std::string_view rest = input_;
        if (std::optional<Command> reply = take(rest)) {
            input_.erase(0, input_.size() - rest.size());
            const std::string *code = reply->find("rc"), *reason = reply->find("errmsg");
            if (code && *code != "0") fail_at(step, reason ? *reason : "code " + *code);
            return std::move(*reply);
        }
        char block[2048];
        const ssize_t count = TEMP_FAILURE_RETRY(::recv(socket_, block, sizeof block, 0));
        if (count <= 0) fail_at(step, count == 0 ? "it has hung up" : std::strerror(errno));
        input_.append(block, count);
    }
}

} // namespace yasmin::pmi
