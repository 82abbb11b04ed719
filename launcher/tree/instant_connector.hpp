#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "launcher/connect/connector.hpp"

namespace yasmin::tree {

/// A connector whose connections can be opened without waiting for anything.
class InstantConnector : public connect::Connector {
public:
    explicit InstantConnector(EventLoop& loop) : opener_(loop, [this] { open_all(); }) {}

    void connect(std::vector<connect::Destination> batch, connect::Outcomes outcomes) override {
        batches_.emplace_back(std::move(batch), std::move(outcomes));
        opener_.arm();
    }

private:
    /// Throws an Error with the reason if it cannot.
    virtual connect::Connection open(const connect::Destination& destination) = 0;

    void open_all() {
        for (const auto& [batch, outcomes] : std::exchange(batches_, {})) {
            for (std::size_t index = 0; index < batch.size(); ++index) {
                connect::Connection connection;
                try {
                    connection = open(batch[index]);
                } catch (const Error& error) {
                    outcomes.failed(index, error.what());
                    continue;
                }
                outcomes.connected(index, std::move(connection));
            }
        }
    }

    std::vector<std::pair<std::vector<connect::Destination>, connect::Outcomes>> batches_;
    Deferred opener_;
};

} // namespace yasmin::tree
