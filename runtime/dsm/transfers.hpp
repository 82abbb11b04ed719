// Reads and writes coherent memory at its home for ranks on other hosts, which then need no copy of it.
// A transfer that meets an absent page goes on from that page's wait list, and ends with its segment.
#pragma once

#include "runtime/dsm/segments.hpp"

namespace yasmin::runtime {

void start_transfer(Outbox& outbox, HostedSegment& segment, Node rank, const msg::ReadMemory& request,
                    Bytes payload);
void start_transfer(Outbox& outbox, HostedSegment& segment, Node rank, const msg::WriteMemory& request,
                    Bytes payload);

} // namespace yasmin::runtime
