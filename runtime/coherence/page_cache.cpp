// PageProtocol as seen by a host that uses pages. page_home.cpp has the other side.
#include "runtime/coherence/page_protocol.hpp"

namespace yasmin::runtime {

using Content = PageMessage::Content;

PageProtocol::PageProtocol(Shape shape, Actions& actions)
    : shape_(std::move(shape)), actions_(actions), table_(shape_.longest_run, [this](std::uint64_t page) {
          return Page{.home = page < shape_.pages ? shape_.home_of(page) : kNobody};
      }) {}

bool PageProtocol::Page::held_above(Access level) const {
    return (write_holds > 0 && access == Access::write && level < Access::write) ||
           (read_holds > 0 && access >= Access::read && level < Access::read);
}

Bytes PageProtocol::slice(Bytes contents, Run whole, Run part) const {
    if (contents.empty()) return {};
    return contents.subspan((part.first - whole.first) * shape_.page_size, part.count * shape_.page_size);
}

void PageProtocol::want(Run pages, Access level) {
    bool own = false;
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.access >= level || page.asked) return;
        page.asked = true;
        const auto kind =
            page.access == Access::read ? PageMessage::Kind::upgrade : PageMessage::Kind::request;
        if (page.home != shape_.self) return actions_.send(page.home, {kind, level, Content::none, run});
        enqueue({shape_.self, kind, level, run});
        own = true;
    });
    if (own) serve_waiting(pages);
}

void PageProtocol::hold(std::uint64_t page, Access level) {
    ++(level == Access::write ? table_[page].write_holds : table_[page].read_holds);
}

void PageProtocol::let_go(std::uint64_t number, Access level) {
    Page& page = table_[number];
    --(level == Access::write ? page.write_holds : page.read_holds);
    if (!std::exchange(page.contested, false)) return;
    if (page.home == shape_.self) return serve_waiting({number});
    obey_recall({number}, page);
}

void PageProtocol::receive(std::uint32_t from, const PageMessage& message, Bytes contents) {
    using enum PageMessage::Kind;
    const Run run = message.run;
    const bool from_home =
        message.kind == grant || message.kind == PageMessage::Kind::offer || message.kind == recall;
    if (from >= shape_.hosts || from == shape_.self || message.kind > write_back ||
        message.access > Access::write || run.count > shape_.longest_run || run.first >= shape_.pages ||
        run.end() > shape_.pages ||
        contents.size() != (message.content == Content::bytes ? run.count * shape_.page_size : 0)) {
        fail("a page message is malformed");
    }
    table_.for_each_run(run, [&](Run, const Page& page) {
        if (page.home != (from_home ? from : shape_.self)) fail("a page message names the wrong home");
    });

    if (message.kind == recall) {
        table_.for_each_run(run, [&](Run part, Page& page) {
            page.recalled_to = message.access;
            obey_recall(part, page);
        });
    } else if (from_home) {
        take_grant(message, contents);
    } else {
        if (message.kind == request || message.kind == upgrade) {
            enqueue({from, message.kind, message.access, run});
        } else {
            take_back(from, message, contents);
        }
        serve_waiting(run);
    }
}

void PageProtocol::take_grant(const PageMessage& grant, Bytes contents) {
    table_.for_each_run(grant.run, [&](Run run, Page& page) {
        // A copy that is here already is current, or it would have been recalled.
        if (page.access == Access::none) {
            if (grant.content == Content::none) fail("a page was granted without its contents");
            actions_.install(run, slice(contents, grant.run, run), grant.access);
            cached_ += run.count;
        }
        page.access = std::max(page.access, grant.access);
        if (grant.kind == PageMessage::Kind::grant) page.asked = false;
    });
}

/// Sends `message` while the pages cannot change and are still there.
void PageProtocol::lower(Run run, Page& page, Access keep, std::uint32_t to, const PageMessage& message) {
    if (page.access == Access::write) actions_.forbid_writes(run);
    if (to != kNobody) actions_.send(to, message);
    if (page.access != Access::none && keep == Access::none) {
        actions_.remove(run);
        if (page.home != shape_.self) cached_ -= run.count;
    }
    page.access = std::min(page.access, keep);
}

void PageProtocol::obey_recall(Run run, Page& page) {
    page.contested = page.held_above(page.recalled_to);
    if (page.contested) return;
    const Access keep = std::min(page.access, std::exchange(page.recalled_to, Access::write));
    const Content content = page.access == Access::write ? Content::bytes : Content::none;
    lower(run, page, keep, page.home, {PageMessage::Kind::release, keep, content, run});
}

void PageProtocol::evict(Run pages) {
    table_.for_each_run(pages, [&](Run run, Page& page) {
        if (page.home == shape_.self || page.access == Access::none) return;
        if (page.asked || page.read_holds > 0 || page.write_holds > 0) return;
        // A reader leaves silently, and will answer a recall all the same.
        lower(run, page, Access::none, page.access == Access::write ? page.home : kNobody,
              {PageMessage::Kind::write_back, Access::none, Content::bytes, run});
    });
}

} // namespace yasmin::runtime
