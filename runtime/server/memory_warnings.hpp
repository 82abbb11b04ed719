#pragma once

#include <set>

#include "runtime/dsm/outbox.hpp"
#include "runtime/ipc/budget.hpp"

namespace yasmin::runtime {

/// A server's part in telling the user of a lack of memory. Such lines go to the first host, which prints one
/// for each topic.
class MemoryWarnings {
public:
    MemoryWarnings(Outbox& outbox, Budget& budget) : outbox_(outbox), budget_(budget) {}

    bool has_given(msg::Warning::Topic topic) const { return given_.contains(topic); }
    void give(msg::Warning::Topic topic, std::string_view text);

    /// False if the message is none of its own.
    bool receive(Node from, const Message& message, Bytes payload);

private:
    Outbox& outbox_;
    Budget& budget_;
    std::set<msg::Warning::Topic> given_;
};

} // namespace yasmin::runtime
