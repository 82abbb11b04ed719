// Every message of the runtime above the transport. Each struct is the body of one kind of Message, in the
// hosts' own byte order. Messages between two nodes arrive in order.
#pragma once

#include <string>

#include "runtime/dsm/page_table.hpp"
#include "runtime/transport/message.hpp"

namespace yasmin::runtime {

/// A host's number in the job.
using Host = std::uint32_t;
constexpr Host kNoHost = -1;

/// Why and how a job ends before its time.
struct AbortReason {
    std::int32_t status = 1;
    /// Whether to give the launcher a moment first: it usually knows better what happened.
    std::uint32_t after_grace = false;
    /// The host that is to print the reason is the first one other than this.
    Host lost_host = kNoHost;
    /// The rank that has made the mistake, if any. It prints the reason and exits first, so that a launcher
    /// names it.
    std::int32_t culprit = -1;
    std::array<char, 1008> reason{};

    static AbortReason because(std::string_view text, bool after_grace = false) {
        AbortReason made{.after_grace = after_grace};
        text.copy(made.reason.data(), made.reason.size() - 1);
        return made;
    }
    AbortReason caused_by(int rank) const {
        AbortReason copy = *this;
        copy.culprit = rank;
        copy.after_grace = true; // until host 0 confirms it
        return copy;
    }
    bool has_culprit() const { return culprit >= 0; }
};

/// How far a rank has got in the collective calls of the world.
struct WorldCall {
    std::uint64_t number : 62;
    std::uint64_t inside : 1;
    std::uint64_t is_last : 1; // finalisation

    bool operator==(const WorldCall&) const = default;
};

namespace msg {

struct Kind {
    std::uint8_t number;
    std::string_view name;

    constexpr operator std::uint8_t() const { return number; }
};

using Flag = std::uint8_t;
template <std::size_t size>
using Padding = std::array<std::uint8_t, size>;

/// Names a request among those of its rank. Its replies repeat it.
using RequestId = std::uint64_t;

/// How many barriers a requester has entered, modulo 256.
using BarrierCount = std::uint8_t;

/// Consecutive pages of a segment.
struct PageRange {
    Id segment = 0;
    std::uint64_t first : 48 = 0, count : 16 = 0;

    Run run() const { return {first, count}; }
};

// ---- From rank to rank.

/// A step of a collective call. Payload: its data.
struct Collective {
    static constexpr Kind kKind{0, "collective"};
    Id group = 0;
    std::uint64_t signature = 0;
    Flag continued = false; // by the next message
    Padding<7> padding{};
};

/// Payload: a piece of a batch of posted calls.
struct Posts {
    static constexpr Kind kKind{14, "posts"};
    std::uint64_t world_calls = 0; // collective calls of the world that the sender had left
    std::uint8_t generation = 0;   // only its parity
    Flag is_nested = false;        // posted by posted functions
    Flag continued = false;        // by the next piece
    Padding<5> padding{};
};
/// The sender has taken so many more bytes of posted calls out of its queue.
struct PostCredit {
    static constexpr Kind kKind{15, "post credit"};
    std::uint64_t bytes = 0;
};

// ---- From a rank to the server at a place's home, and back.

/// Payload: bytes for the requester's buffer.
struct Reply {
    static constexpr Kind kKind{1, "reply"};
    RequestId id = 0;
    std::uint64_t result = 0;
    std::uint64_t in_buffer = 0; // where the payload goes
};
/// Payload: a ReadExtent. Answered in pieces.
struct ReadMemory {
    static constexpr Kind kKind{2, "read"};
    Place place;
    RequestId id = 0;
};
struct ReadExtent {
    std::uint64_t size = 0, in_buffer = 0;
};
/// Payload: the bytes. Answered when they are written.
struct WriteMemory {
    static constexpr Kind kKind{3, "write"};
    Place place;
    RequestId id = 0;
};
/// Payload: a HeapOperation, and the offsets in that part of blocks to free first. Answered with the result
/// of each time that it ran; the reply's own result is that of `status` afterwards.
struct UseHeap {
    static constexpr Kind kKind{4, "heap"};
    Place place; // the block, or the start of a part
    RequestId id = 0;
};
/// A call of an Arena, for an offset in it.
struct HeapOperation {
    enum class Op : std::uint32_t {
        allocate,
        free,
        measure,
        refuse,
        status,    // kHasExcess and kHasBadFree
        bad_block, // the offset of the bad free
        bad_ranks, // the rank that made it, and in the upper half the one that freed the block before
        withdraw,
        withdraw_excess, // a ChunkRun; all of the reserve if `size` is not 0
        note_released,
        // For the host's share of an interleaved block, of `size` bytes.
        add_share,
        overdraw_share,
        remove_share,
        // These two only a server runs, and they are answered once no host has a copy of the pages.
        release_excess, // as withdraw_excess, until there is none
        release_share,  // from the host's first stripe of the block on; removes the share too
    };
    struct ChunkRun {
        std::uint32_t first = 0, count = 0;
    };
    static constexpr std::size_t kChunk = 64 << 10;
    static constexpr std::uint32_t kMostTimes = 256;
    static constexpr std::uint64_t kHasExcess = 1, kHasBadFree = 2;

    Op op{};
    std::uint32_t times = 1;
    std::uint64_t size = 0, alignment = 0;
};
/// Answered with 0 when the thread is in the condition variable's queue, and with 1 when it is signalled.
struct AwaitSignal {
    static constexpr Kind kKind{5, "await signal"};
    Place place;
    RequestId id = 0;
};
/// The thread no longer waits. If it was signalled meanwhile, the next one is.
struct CancelAwait {
    static constexpr Kind kKind{6, "cancel await"};
    Place place;
    RequestId id = 0; // of the AwaitSignal
};
struct Signal {
    static constexpr Kind kKind{7, "signal"};
    Place place;
    Flag all = false;
    Flag synchronising = false; // it came in a Synchronise, and so do its replies
    Padding<6> padding{};
};
/// Answered at once.
struct Ping {
    static constexpr Kind kKind{8, "ping"};
    RequestId id = 0;
};

// ---- Coherent pages, between a host, the home and the owner.

/// To the home. One for reading may go to a likely owner first, which passes it on if it is not.
struct PageRequest {
    static constexpr Kind kKind{16, "page request"};
    PageRange pages;
    Access access = Access::none;
    Flag has_copy = false;
    BarrierCount barriers = 0;
    Padding<1> padding{};
    Host requester = 0;
};
/// From the home to the last owner.
struct ForwardedRequest {
    static constexpr Kind kKind{21, "forwarded request"};
    PageRange pages;
    Access access = Access::none;
    Flag has_copy = false;
    Flag discard = false; // the contents are not needed
    BarrierCount barriers = 0;
    Host requester = 0;
};
/// From the owner. One for writing makes the receiver the owner. Payload: the contents, unless they are
/// zeroes or discarded, or the host has them.
struct PageGrant {
    static constexpr Kind kKind{17, "page grant"};
    PageRange pages;
    Access access = Access::none;
    Flag zeroes = false;
    Flag pushed = false; // it answers no request
    Flag discarded = false;
    Flag refused = false; // it undoes a Writeback; for reading if the home has a copy
    Padding<3> padding{};
};
/// From the owner to a sharer.
struct Invalidate {
    static constexpr Kind kKind{18, "invalidate"};
    PageRange pages;
    Host requester = kNoHost; // none if the pages are evicted or discarded
    BarrierCount barriers = 0;
    Padding<3> padding{};
};
struct InvalidateAck {
    static constexpr Kind kKind{19, "invalidate ack"};
    PageRange pages;
};
/// Makes the home the owner. Payload: the contents.
struct Writeback {
    static constexpr Kind kKind{20, "writeback"};
    PageRange pages;
    Host heir = kNoHost; // whom the home is to offer the pages to
    Padding<4> padding{};
};
/// From a sharer that was not asked, to the likely owner. Not answered.
struct CopyDropped {
    static constexpr Kind kKind{105, "copy dropped"};
    PageRange pages;
    std::uint64_t grants_received = 0; // of copies in this segment, from that host
};

// ---- The tokens of locks, between a host and the home, which may be the same.

/// Answered by one TokenGrant or TokenRefusal.
struct TokenRequest {
    static constexpr Kind kKind{24, "token request"};
    Place place;
    Access access = Access::none;
    Flag trying = false; // would rather be refused than wait for a holder
    Padding<6> padding{};
};
/// Has the host's request refused, unless it is answered already.
struct TokenWithdraw {
    static constexpr Kind kKind{25, "token withdraw"};
    Place place;
};
/// Payload: a Piggyback, or nothing.
struct TokenGrant {
    static constexpr Kind kKind{26, "token grant"};
    Place place;
    Access access = Access::none;
    Padding<7> padding{};
};
struct TokenRefusal {
    static constexpr Kind kKind{27, "token refusal"};
    Place place;
};
/// Answered by one TokenReturn or TokenInUse.
struct TokenRevoke {
    static constexpr Kind kKind{28, "token revoke"};
    Place place;
    Access keep = Access::none;
    Flag trying = false;
    Padding<2> padding{};
    Host requester = 0;
};
/// Has a TokenRevoke answered at once, unless it is answered already.
struct CancelRevoke {
    static constexpr Kind kKind{29, "cancel revoke"};
    Place place;
};
/// Payload: a Piggyback, or nothing.
struct TokenReturn {
    static constexpr Kind kKind{30, "token return"};
    Place place;
    Access kept = Access::none;
    Padding<7> padding{};
};
/// The host keeps its token.
struct TokenInUse {
    static constexpr Kind kKind{31, "token in use"};
    Place place;
};
/// The host gives up a token that was not revoked.
struct TokenEvict {
    static constexpr Kind kKind{32, "token evict"};
    Place place;
};
/// To the host that has the page token: no other host has the lock's token or wants it.
struct TokenRestore {
    static constexpr Kind kKind{33, "token restore"};
    Place place;
};
/// A lock's number among those of a message's pages.
using LockIndex = std::uint32_t;
/// Answered by a PageTokenGrant for each page.
struct PageTokenRequest {
    static constexpr Kind kKind{34, "page token request"};
    PageRange pages;
};
/// Answered at once.
struct PageTokenRevoke {
    static constexpr Kind kKind{35, "page token revoke"};
    PageRange pages;
};
/// Gives up the tokens of all the pages' locks. Payload: a LockIndex for each that the host keeps.
struct PageTokenReturn {
    static constexpr Kind kKind{36, "page token return"};
    PageRange pages;
    Flag refused = false;
    Padding<7> padding{};
};
/// Payload: a LockIndex for each lock that has a token of its own.
struct PageTokenGrant {
    static constexpr Kind kKind{37, "page token grant"};
    PageRange pages;
    Flag refused = false;
    Padding<7> padding{};
};
/// The pages that travel with a token.
struct Piggyback {
    struct Page {
        Id segment = 0;
        std::uint64_t number = 0;

        bool operator==(const Page&) const = default;
    };
    std::uint32_t count = 0, trips = 0;
    std::array<Page, 4> pages{};
};

// ---- Taking turns, between servers.

struct TurnRequest {
    static constexpr Kind kKind{38, "turn request"};
    std::uint64_t ticket = 0;
    Flag invites = false; // the receiver to take turns too
    Padding<7> padding{};
};
struct TurnGrant {
    static constexpr Kind kKind{39, "turn grant"};
    std::uint64_t ticket = 0;
    Flag paid = false; // the sender's last turn
    Padding<7> padding{};
};

// ---- Release consistency: from a rank to its own server.

/// Payload: a Message with its payload. It goes on to the server of `host`, and takes effect there after
/// all that the sender's host has written or seen.
struct Synchronise {
    static constexpr Kind kKind{40, "synchronise"};
    Host host = 0;
    Node rank = 0; // who asks, or is answered
};
/// Has the host release. Payload: a VectorClock. Answered with the write notices after that.
struct CollectNotices {
    static constexpr Kind kKind{41, "collect notices"};
    RequestId id = 0;
};
/// Has the host acquire. Payload: write notices. Answered when they have taken effect.
struct ApplyNotices {
    static constexpr Kind kKind{42, "apply notices"};
    RequestId id = 0;
};
/// Comes in a Synchronise to the page's manager. Payload: an Atomic. Answered with the old value.
struct ApplyAtomic {
    static constexpr Kind kKind{43, "atomic"};
    Place place;
    RequestId id = 0;
};

// ---- Release consistency: between servers.

/// To the pages' manager.
struct Fetch {
    enum class Wish : std::uint8_t {
        copy,
        first_touch, // a copy, or to be the home if nobody has used the pages yet
        home,
    };
    static constexpr Kind kKind{44, "fetch"};
    PageRange pages;
    Wish wish{};
    Padding<7> padding{};
};
/// From the manager to the home.
struct ForwardedFetch {
    static constexpr Kind kKind{45, "forwarded fetch"};
    PageRange pages;
    Host requester = 0;
    Flag moves_home = false;
    Padding<3> padding{};
};
/// From the home. Payload: the contents, or nothing for zeroes, as in the next two.
struct PageCopy {
    static constexpr Kind kKind{46, "page copy"};
    PageRange pages;
};
/// The receiver is the home from now on.
struct HomeTransfer {
    static constexpr Kind kKind{47, "home transfer"};
    PageRange pages;
    Flag shared = false; // any host may have a copy
    Padding<7> padding{};
};
/// A copy that nobody asked for.
struct CopyPush {
    static constexpr Kind kKind{48, "copy push"};
    PageRange pages;
    std::uint64_t epoch = 0; // the total of the sender's vector clock
};
/// Payload: DiffHeads, each followed by its diff.
struct Diffs {
    static constexpr Kind kKind{49, "diffs"};
    std::uint64_t batch = 0;
};
struct DiffHead {
    Id segment = 0;
    std::uint64_t page = 0;
    std::uint32_t size = 0;
    std::uint32_t forwarded = false; // the manager has seen it
};
/// That batch has reached its homes.
struct DiffsAck {
    static constexpr Kind kKind{50, "diffs ack"};
    std::uint64_t batch = 0;
};
/// Payload: write notices.
struct WriteNotices {
    static constexpr Kind kKind{51, "write notices"};
};

// ---- Retiring a segment that spans hosts.

/// To its own server, from the last of a host's members to retire the segment. Answered once that is counted
/// and, if the host was the last, all have reclaimed the segment.
struct Retire {
    static constexpr Kind kKind{96, "retire"};
    Place place;
    RequestId id = 0;
};
/// Passes a Retire on to the host of the first member.
struct HostRetired {
    static constexpr Kind kKind{97, "host retired"};
    Id segment = 0;
    RequestId id = 0;
    Node rank = 0;
    Padding<4> padding{};
};
struct RetireAck {
    static constexpr Kind kKind{98, "retire ack"};
    RequestId id = 0;
    Node rank = 0;
    Padding<4> padding{};
};
/// All members have retired the segment.
struct Reclaim {
    static constexpr Kind kKind{99, "reclaim"};
    Id segment = 0;
};
struct ReclaimAck {
    static constexpr Kind kKind{100, "reclaim ack"};
    Id segment = 0;
};

// ---- Warnings, and a lack of memory.

/// To the first host, which prints one for each topic. Payload: a line. A rank is answered after that.
struct Warning {
    enum class Topic : std::uint64_t { no_memory, small_cache, private_lock };
    static constexpr Kind kKind{52, "warning"};
    static constexpr std::size_t kLongestText = 1024;
    RequestId id = 0;
    Topic topic{};
};
/// From a rank to a host that has refused an allocation. Answered with a line that says why.
struct ExplainRefusal {
    static constexpr Kind kKind{53, "explain refusal"};
    RequestId id = 0;
    std::uint64_t size = 0, part_size = 0;
};

// ---- Watching the job, between servers.

/// To the home of a page or a lock that a thread has waited long for.
struct HolderQuery {
    static constexpr Kind kKind{56, "holder query"};
    Place place;
    Flag is_lock = false;
    Padding<7> padding{};
};
struct HolderReply {
    static constexpr Kind kKind{57, "holder reply"};
    Place place;
    Host holder = 0;
    Flag is_lock = false;
    Padding<3> padding{};
};
/// Opens a link whose loss will be noticed.
struct Greeting {
    static constexpr Kind kKind{58, "greeting"};
};
/// Payload: an AbortReason.
struct Abort {
    static constexpr Kind kKind{59, "abort"};
};
/// To the first host: a rank has been in one collective call for long.
struct LongCall {
    static constexpr Kind kKind{60, "long call"};
    WorldCall call{};
    std::int64_t rank = 0;
};
/// To the first host, and from a rank over its socket. Payload: an encoded deadlock::Report. A rank that
/// answers a wave adds a record of its deadlock::RankWaits.
struct Blocked {
    static constexpr Kind kKind{61, "blocked"};
};
/// From the first host: has the waiting threads look once more at what they wait for.
struct StartWave {
    static constexpr Kind kKind{62, "start wave"};
    std::uint64_t wave = 0;
};
/// To the first host. Payload: an encoded deadlock::RankWaits.
struct Waits {
    static constexpr Kind kKind{63, "waits"};
};

/// Whether the message can have no effect on the program's threads, short of ending them.
constexpr bool only_watches(const Message& message) {
    return message.kind >= HolderQuery::kKind && message.kind <= Waits::kKind;
}

// ---- From a rank to its own server, over their socket. Records and memory go along as descriptors. A call
// is answered by a CallResult.

struct Hello {
    static constexpr Kind kKind{64, "hello"};
    std::uint32_t rank = 0, local_rank = 0;
};
/// A call that gives a memory file.
struct ShareFile {
    static constexpr Kind kKind{65, "share file"};
    Id name = 0;
    std::uint64_t size = 0;
    std::uint64_t ranks = 0; // how many will ask for it
};
/// A call that gives a record of the server's endpoint address.
struct OpenEndpoint {
    static constexpr Kind kKind{66, "open endpoint"};
};
/// A call, with a record of the AddressTable.
struct Join {
    static constexpr Kind kKind{67, "join"};
};
/// With the descriptor through which the rank's faults arrive.
struct WatchPages {
    static constexpr Kind kKind{68, "watch pages"};
    std::uint32_t back_end = 0;
};
/// A call, with a record of the SegmentPlan and the segment's file.
struct Attach {
    static constexpr Kind kKind{69, "attach"};
};
/// A call.
struct Detach {
    static constexpr Kind kKind{70, "detach"};
    Id segment = 0;
    Flag retires = false; // members may still use it, so the host keeps it until a Reclaim
    Padding<7> padding{};
};
/// The rank has changed the lock's word in a way that the server must act on.
struct LockChanged {
    static constexpr Kind kKind{71, "lock changed"};
    Place place;
    Flag waits = false;        // for the token
    Flag holds_others = false; // the thread that waits
    Padding<2> padding{};
    std::int32_t thread = 0; // that waits
};
/// Payload: the Places of locks that were the first to be used in their page of lock words.
struct LocksUsed {
    static constexpr Kind kKind{72, "locks used"};
    static constexpr std::size_t kMost = 32;
};
/// The rank will soon need these bytes.
struct Prefetch {
    static constexpr Kind kKind{104, "prefetch"};
    Place place;
    std::uint64_t size : 63 = 0, for_writing : 1 = false;
};
/// The rank has finished in good order.
struct Leave {
    static constexpr Kind kKind{73, "leave"};
};
struct CallResult {
    static constexpr Kind kKind{74, "call result"};
    std::int32_t error = 0; // an errno
};
/// The host's members of a group that spans hosts have all entered a collective call. Sent only while the
/// control block asks for it.
struct BarrierEntered {
    static constexpr Kind kKind{75, "barrier entered"};
};
// A rank sends an Abort this way too.

/// If the message is of one of these kinds, calls `visit` with its body and returns true.
template <class... Bodies, class Visit>
bool dispatch(const Message& message, const Visit& visit) {
    return ((message.kind == Bodies::kKind && (visit(body_of<Bodies>(message)), true)) || ...);
}

/// The same for the messages that a segment's Pages take straight from another host.
template <class Visit>
bool dispatch_about_pages(const Message& message, const Visit& visit) {
    return dispatch<PageRequest, ForwardedRequest, PageGrant, Invalidate, InvalidateAck, Writeback,
                    CopyDropped, Fetch, ForwardedFetch, PageCopy, HomeTransfer>(message, visit);
}

/// One line for the log, for a message between nodes.
std::string describe(const Message& message);

} // namespace msg
} // namespace yasmin::runtime
