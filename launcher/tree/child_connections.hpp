#pragma once

#include <map>
#include <memory>

#include "base/event_loop.hpp"
#include "launcher/tree/branch.hpp"

namespace yasmin::tree {

/// A Branch's real connections: it starts agents, here or through connectors, and carries their messages.
class ChildConnections : public Branch::Connections {
public:
    /// `persistent` reaches the hosts whose method is kPersistent, and must outlive this.
    ChildConnections(EventLoop& loop, connect::Settings settings, connect::Connector* persistent = nullptr);
    ~ChildConnections() override;

    /// Names the branch that is told what happens. Call it before the loop runs on.
    void serve(Branch& branch);

    void open(std::vector<Request> requests) override;
    void send(int child, const protocol::Down& message) override;
    void close(int child) override;

private:
    struct Child;

    connect::Connector& connector_for(protocol::LaunchMethod method);
    void attach(int child, connect::Connection connection);
    void tick();

    EventLoop& loop_;
    connect::Settings settings_;
    connect::Connector* persistent_;
    std::unique_ptr<connect::Connector> local_, login_;
    Branch* branch_ = nullptr;
    std::map<int, std::unique_ptr<Child>> children_; ///< Null while the child is being reached.
    Timer ticker_;
};

} // namespace yasmin::tree
