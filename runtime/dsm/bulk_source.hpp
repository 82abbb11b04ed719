#pragma once

#include "runtime/dsm/locks/tokens.hpp"

namespace yasmin::runtime {

/// Passes a Gatherer's requests on to the protocols.
class BulkSource final : public Gatherer::Source {
public:
    BulkSource(HostedSegments& segments, Tokens& tokens) : segments_(segments), tokens_(tokens) {}

    std::uint64_t request(Space space, Run pages, Access need) override {
        HostedSegment* const segment = segments_.find(space.segment);
        if (!segment) return 0;
        if (space.of_locks) return need == Access::write ? tokens_.request_all(*segment, pages) : 0;
        if (segment->plan.is_lazy()) need = Access::read; // every release would compare each with its twin
        std::uint64_t lacking = 0;
        for (std::uint64_t page = pages.first; page < pages.end(); ++page)
            lacking += segment->pages->access(page) < need;
        segment->pages->request(pages, need);
        return lacking;
    }

    bool is_requested(Space space, Run pages) override {
        if (space.of_locks) return tokens_.is_any_requested(space.segment, pages);
        HostedSegment* const segment = segments_.find(space.segment);
        for (std::uint64_t page = pages.end(); segment && page-- > pages.first;) {
            if (segment->pages->is_requested(page)) return true;
        }
        return false;
    }

private:
    HostedSegments& segments_;
    Tokens& tokens_;
};

} // namespace yasmin::runtime
