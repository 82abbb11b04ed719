#pragma once

#include <list>
#include <memory>

#include "runtime/coherence/pages.hpp"
#include "runtime/coherence/release/release_host.hpp"

namespace yasmin::runtime {

/// One host's part in keeping one segment release consistent. Does no I/O.
///
/// A page's home has the master copy, and writes to it directly. Any number of other hosts may have copies
/// and write to them too; each keeps a twin meanwhile, from which it makes a diff at the next release.
/// The home moves to a host that is the first to touch the page, or that keeps being its only writer. All
/// requests go through the page's manager, the home that it started with, which puts them in one order.
class ReleaseProtocol final : public Pages {
public:
    /// Hosts are numbered as in `host`. `frames` is where pages can be read and written, whatever the rights
    /// of the program's threads, while they are installed.
    ReleaseProtocol(Id id, Shape shape, FrameActions& actions, std::byte* frames, ReleaseHost& host);
    ~ReleaseProtocol() override;

    Access access(std::uint64_t page) override { return table_[page].access; }
    void want(Run pages, Access level) override;
    bool is_on_its_way(std::uint64_t page) override { return table_[page].asked != Access::none; }
    void hold(std::uint64_t page, Access level) override;
    void let_go(std::uint64_t page, Access level) override;
    bool contested(std::uint64_t page) override { return table_[page].contested; }
    void offer(std::uint64_t page, std::uint32_t host) override;
    void evict(Run pages) override;
    std::size_t cached() const override { return copies_ + twins_.size() + adopted_; }

    /// For the page's manager: brings its home back for good, so that atomics have one place to happen.
    /// True once it is here; until then, call again after each message.
    bool pin(std::uint64_t page);
    /// For a pinned page: where the word at `offset` of the segment lies, to be used at once.
    std::byte* word_at(std::uint64_t offset);
    /// Call after changing such a word.
    void note_changed(std::uint64_t page);

    bool is_home_of(std::uint64_t page) { return table_[page].at_home; }

private:
    friend class ReleaseHost;
    using Ticket = ReleaseHost::Ticket;
    using Twin = std::unique_ptr<std::byte[]>;

    struct Page {
        // At every host.
        std::uint32_t manager = 0;
        std::uint16_t read_holds = 0, write_holds = 0;
        Access access = Access::none; // at the home, none means all zeroes
        Access asked = Access::none;
        bool contested = false;
        bool at_home = false;
        // Away from the home. A page that may be written has a twin.
        bool overtaken = false;  // what was asked for may lack writes that are known here
        bool refreshing = false; // it is in use and out of date, so acquires wait for it
        std::uint8_t streak = 0; // releases that changed it since another host's last notice
        // At the home.
        bool shared = false; // the next write needs a notice, so it is not writable
        bool lent = false;   // was offered while writable, so the next release gives a notice
        // At the manager.
        bool pinned = false;
        std::uint32_t home = 0;

        bool has_twin() const { return !at_home && access == Access::write; }
        bool is_held() const { return read_holds > 0 || write_holds > 0; }
        bool operator==(const Page&) const = default;
    };

    /// What has reached a new home before its pages have.
    struct Early {
        ReleaseVerb verb{}; // serve, hand_over or diffs
        Run run;
        std::uint64_t token = 0; // the host that asked, or the debt
        std::vector<std::byte> diff;
    };

    // release_cache.cpp: a host that uses pages whose home is elsewhere.
    void release();
    void take_notice(Run pages);
    void receive(std::uint32_t from, const Message& message, Bytes contents);
    void want_copy(Run run, Page& page, Access level);
    void ask(ReleaseVerb verb, Run run, Page& page, Access level);
    void take_answer(Run run, Page& page, Bytes contents);
    void take_copy(Run run, Page& page, Bytes contents, Access level);
    void end_refresh(Run run, Page& page);
    void make_twins(Run run, Page& page, Bytes contents);
    void send_changes(std::uint64_t number, Page& page, Bytes now, const Twin& twin);
    void stop_writing(Run run);
    void stop_writing_within(Run pages);
    void drop(Run run, Page& page);

    // release_home.cpp: the manager and the home.
    void route(ReleaseVerb verb, std::uint32_t asker, Run run, Page& page);
    void obey(ReleaseVerb verb, std::uint32_t asker, Run run, Page& page);
    void hand_over(std::uint32_t heir, Run run, Page& page);
    void become_home(Run run, Page& page, Bytes contents, bool shared);
    void catch_up(Run arrived);
    void take_diff(const DiffHead& head, Bytes diff, Ticket debt);
    void use_at_home(Run run, Page& page, Access level);
    void unshare(Run run, Page& page);

    std::uint64_t next_known(std::uint64_t page) const override { return table_.next_known(page); }
    std::size_t known_pages() const override { return table_.known_pages(); }
    std::span<std::byte> frames_of(Run run) const {
        return {frames_ + run.first * shape_.page_size, run.count * shape_.page_size};
    }
    Bytes contents_of(Run run, const Page& page) const {
        return page.access == Access::none ? Bytes() : frames_of(run);
    }
    void send(std::uint32_t host, ReleaseVerb verb, Run run, std::uint64_t token = 0, Bytes contents = {}) {
        host_.send_(host, release_message(verb, token, id_, run), contents);
    }

    const Id id_;
    const Shape shape_;
    FrameActions& actions_;
    std::byte* const frames_;
    ReleaseHost& host_;
    PageTable<Page> table_;
    std::map<std::uint64_t, Twin> twins_;
    std::vector<Twin> spare_twins_;
    std::vector<std::uint64_t> lent_;
    std::list<Early> early_; // oldest first
    std::size_t copies_ = 0, adopted_ = 0, refreshing_ = 0;
    std::vector<std::byte> diff_, snapshot_;
    const std::vector<std::byte> zeroes_; // a page of them
};

} // namespace yasmin::runtime
