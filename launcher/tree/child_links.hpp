#pragma once

#include <map>
#include <memory>

#include "base/event_loop.hpp"
#include "launcher/tree/branch.hpp"

namespace yasmin::tree {

/// A Branch's real links: it starts agents, here or through connectors, and carries their messages.
class ChildLinks : public Branch::Links {
public:
    /// `warm` reaches the hosts whose route is kWarm, and must outlive this.
    ChildLinks(EventLoop& loop, connect::Settings settings, connect::Connector* warm = nullptr);
    ~ChildLinks() override;

    /// Names the branch that is told what happens. Call it before the loop runs on.
    void serve(Branch& branch);

    void open(std::vector<Request> requests) override;
    void send(int child, const protocol::Down& message) override;
    void close(int child) override;

private:
    struct Link;

    connect::Connector& connector_for(protocol::Route route);
    void attach(int child, connect::Link link);
    void tick();

    EventLoop& loop_;
    connect::Settings settings_;
    connect::Connector* warm_;
    std::unique_ptr<connect::Connector> local_, login_;
    Branch* branch_ = nullptr;
    std::map<int, std::unique_ptr<Link>> links_; ///< Null while the child is being reached.
    Timer ticker_;
};

} // namespace yasmin::tree
