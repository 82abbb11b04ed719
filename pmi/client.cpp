#include "pmi/client.hpp"

#include <netinet/in.h>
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

void send_all(int socket, std::string_view step, std::string_view request) {
    while (!request.empty()) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(::send(socket, request.data(), request.size(), MSG_NOSIGNAL));
        if (count < 0) fail_at(step, std::strerror(errno));
        request.remove_prefix(count);
    }
}

using Take = std::optional<Command> (*)(std::string_view&);

/// `input` keeps what has arrived beyond the command.
Command receive(int socket, std::string_view step, std::string& input, Take take) {
    for (;;) {
        std::string_view rest = input;
        if (std::optional<Command> reply = take(rest)) {
            input.erase(0, input.size() - rest.size());
            return std::move(*reply);
        }
        char block[2048];
        const ssize_t count = TEMP_FAILURE_RETRY(::recv(socket, block, sizeof block, 0));
        if (count <= 0) fail_at(step, count == 0 ? "it has hung up" : std::strerror(errno));
        input.append(block, count);
    }
}

Command round_trip(int socket, std::string_view step, std::string_view request, std::string& input,
                   Take take) {
    send_all(socket, step, request);
    Command reply = receive(socket, step, input, take);
    const std::string *code = reply.find("rc"), *reason = reply.find("errmsg");
    if (code && *code != "0") fail_at(step, reason ? *reason : "code " + *code);
    return reply;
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

Fd connect_to_port(int port) {
    Fd socket(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket"));
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (TEMP_FAILURE_RETRY(
            ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address)) < 0)
        socket.reset();
    return socket;
}

bool ask_for_place(int connection, int id) try {
    const Command greeting{"initack", {{"pmiid", std::to_string(id)}}};
    send_all(connection, greeting.name, encode_pmi1(greeting));
    std::string input;
    if (receive(connection, greeting.name, input, take_pmi1).name != greeting.name) return false;
    // The size, the rank and a debugging level follow. The Client learns what it needs again.
    for (int setting = 0; setting < 3; ++setting) receive(connection, greeting.name, input, take_pmi1);
    return true;
} catch (const Error& error) {
    fail("{}; its port admits only root and the user who started the job", error.what());
}

Client::Client(int socket) : socket_(socket) {
    const Command greeting{"init", {{"pmi_version", "2"}, {"pmi_subversion", "0"}}};
    if (round_trip(socket_, greeting.name, encode_pmi1(greeting), input_, take_pmi1).number("pmi_version") !=
        2)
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

bool Client::abort(const std::string& message) const noexcept try {
    send_all(socket_, "abort", encode_pmi2({"abort", {{"isworld", "TRUE"}, {"msg", message}}}));
    return true;
} catch (const Error&) {
    return false;
}

Command Client::call(const Command& command) {
    return round_trip(socket_, command.name, encode_pmi2(command), input_, take_pmi2);
}

} // namespace yasmin::pmi
