#pragma once

#include <list>
#include <memory>

#include "runtime/dsm/pages.hpp"
#include "runtime/dsm/release/release_host.hpp"
#include "runtime/transport/atomic.hpp"

namespace yasmin::runtime {

/// One host's part in home-based lazy release consistency for one segment.
///
/// A page's home has the master copy, and writes to it directly. Any number of other hosts may have copies
/// and write to them too; each keeps a twin meanwhile, from which it makes a diff at the next release.
/// The home moves to a host that is the first to touch the page, or that keeps being its only writer. All
/// requests go through the page's manager, the home that it started with, which puts them in one order.
class ReleasePages final : public Pages {
public:
    ReleasePages(const Context& context, ReleaseHost& host);
    ~ReleasePages() override;

    Access access(std::uint64_t page) override { return table_[page].access; }
    void request(Run pages, Access level) override;
    bool is_requested(std::uint64_t page) override { return table_[page].requested != Access::none; }
    void pin(std::uint64_t page, Access level) override { ++table_[page].pins[level]; }
    void unpin(std::uint64_t page, Access level) override;
    bool is_contested(std::uint64_t page) override { return table_[page].contested; }
    void push(std::uint64_t page, Host host) override;
    std::uint64_t offer(Run, Host, Access) override { return 0; }
    Host holder(std::uint64_t page, Host) override {
        return first_home_of(page) == self_ ? table_[page].home : kNoHost;
    }
    void evict(Run pages) override;
    CacheUse cache_use() const override { return {copies_, twins_.size(), adopted_}; }
    void receive(Host from, const Message& message, Bytes contents) override;

    /// Brings the page's home back for good, so that atomics have one place to happen, applies this one, and
    /// calls `done` with the old value.
    void apply_at_manager(std::uint64_t offset, const Atomic& atomic,
                          std::function<void(std::uint64_t)> done);

private:
    friend class ReleaseHost;
    using BatchId = ReleaseHost::BatchId;
    using Wish = msg::Fetch::Wish;
    using Twin = std::unique_ptr<std::byte[]>;

    struct Page {
        // At every host.
        Host manager = 0;
        Pins pins;
        Access access = Access::none; // at the home, none means all zeroes
        Access requested = Access::none;
        bool contested = false;
        bool at_home = false;
        // Away from the home. A page that may be written has a twin.
        bool overtaken = false;  // what was requested may lack writes that are known here
        bool refreshing = false; // it is in use and out of date, so acquires wait for it
        std::uint8_t streak = 0; // releases that changed it since another host's last notice
        // At the home.
        bool shared = false; // the next write needs a notice, so it is not writable
        bool pushed = false; // while it was writable, so the next release gives a notice
        // At the manager.
        bool stays = false; // the home does not leave it again
        Host home = 0;

        bool has_twin() const { return !at_home && access == Access::write; }
        bool operator==(const Page&) const = default;
    };

    /// What has reached a new home before its pages have: a fetch, or else a diff.
    struct Early {
        Run run;
        Host requester = kNoHost;
        bool moves_home = false;
        BatchId batch = 0;
        std::vector<std::byte> diff;
    };

    // cache.cpp: a host that uses pages whose home is elsewhere.
    void release();
    void take_notice(Run pages);
    void take(Host from, const msg::PageCopy& copy, Run run, Page& page, Bytes contents);
    void take(Host from, const msg::CopyPush& push, Run run, Page& page, Bytes contents);
    void request_copy(Run run, Page& page, Access level);
    void fetch(Wish wish, Run run, Page& page, Access level);
    Access end_request(Page& page);
    void take_copy(Run run, Page& page, Bytes contents, Access level);
    void end_refresh(Run run, Page& page);
    void make_twins(Run run, Page& page, Bytes contents);
    void send_changes(std::uint64_t number, Page& page, Bytes now, const Twin& twin);
    void stop_writing(Run run);
    void stop_writing_within(Run pages);
    void drop(Run run, Page& page);

    // home.cpp: the manager and the home.
    void take(Host from, const msg::Fetch& request, Run run, Page& page, Bytes contents);
    void take(Host from, const msg::ForwardedFetch& request, Run run, Page& page, Bytes contents);
    void take(Host from, const msg::HomeTransfer& transfer, Run run, Page& page, Bytes contents);
    void forward(Wish wish, Host requester, Run run, Page& page);
    void serve(Host requester, bool moves_home, Run run, Page& page);
    void transfer_home(Host to, Run run, Page& page);
    void serve_early(Run arrived);
    void take_diff(const msg::DiffHead& head, Bytes diff, BatchId batch);
    void use_at_home(Run run, Page& page, Access level);
    void unshare(Run run, Page& page);
    bool claim_for_good(std::uint64_t number);
    std::uint64_t discard_or_request(Run pages) override;

    std::uint64_t next_known(std::uint64_t page) const override { return table_.next_known(page); }
    std::size_t known_pages() const override { return table_.known_pages(); }
    void forget_if_idle(std::uint64_t page) override { table_.forget_if_initial(page); }
    std::span<std::byte> frames_of(Run run) const {
        return {frames_ + run.first * page_size_, run.count * page_size_};
    }
    Bytes contents_of(Run run, const Page& page) const {
        return page.access == Access::none ? Bytes() : frames_of(run);
    }

    std::byte* const frames_;
    ReleaseHost& host_;
    PageTable<Page> table_;
    std::map<std::uint64_t, Twin> twins_;
    std::vector<Twin> spare_twins_;
    std::vector<std::uint64_t> pushed_;
    std::map<std::uint64_t, std::list<Early>> early_; // by block of pages, oldest first
    std::size_t copies_ = 0, adopted_ = 0, refreshing_ = 0;
    std::vector<std::byte> diff_, snapshot_;
    const std::vector<std::byte> zeroes_; // a page of them
};

} // namespace yasmin::runtime
