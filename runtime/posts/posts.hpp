#pragma once

#include "runtime/posts/channels.hpp"
#include "runtime/posts/flush_timer.hpp"
#include "runtime/posts/outbox.hpp"
#include "runtime/posts/termination.hpp"

namespace yasmin::runtime {

/// A rank's posted calls, which are active messages: it collects them, sends them in batches, runs those that
/// arrive, and counts both for the world's barriers.
///
/// Each barrier that finds posts ends a *generation*. A call that a function posts is of that function's
/// generation, so a barrier waits for posts of posts, but not for what other threads post meanwhile.
class Posts final : public PostHandler {
public:
    explicit Posts(Services& services);
    Posts(const Posts&) = delete;
    ~Posts();

    /// The fast path, which checks its arguments no further. If it gives false, call `post`.
    [[gnu::always_inline]] static bool post_quickly(int rank, PostedFunction function, Bytes argument) {
        Poster* const poster = own_poster;
        return poster && !poster->is_alerted.load(std::memory_order_relaxed) &&
               poster->outbox.continue_run(rank, function, argument);
    }
    /// After `post_quickly`: whether to call `attend`.
    [[gnu::always_inline]] bool needs_attention() const {
        std::atomic_signal_fence(std::memory_order_seq_cst);
        return own_poster->is_alerted.load(std::memory_order_relaxed) ||
               (arrived_.load(std::memory_order_relaxed) != 0 && !in_posted_function);
    }
    void attend();
    void post(int rank, PostedFunction function, Bytes argument);

    /// Before a barrier of the world: sends all calls, and tells whether this rank has posted in this
    /// generation. If any rank has, all must start the next one, `count` in waves, and `forget_counts`.
    bool flush_for_barrier() { return has_posters_.load(std::memory_order_acquire) && flush_and_alert(); }
    void start_generation();
    /// Runs what has arrived, and gives this rank's counts of the last generation.
    PostCounts count();
    void forget_counts();

    /// After the last barrier. Nothing is sent from now on.
    void stop();

    void receive(Node from, const msg::Posts& piece, Bytes payload) override {
        channels_.receive(from, piece, payload);
    }
    void receive(Node from, const msg::PostCredit& credit) override { channels_.receive(from, credit); }
    bool is_idle() const override { return arrived_ == 0 && !channels_.has_queued(); }
    bool can_progress() override;
    void progress() override;
    void flush_own() override;
    std::uint64_t flush_and_count() override;

private:
    /// A thread of the program, or whichever thread runs the posted functions.
    struct Poster {
        Poster(std::size_t ranks, PostLimits limits) : outbox(ranks, limits.batch) {}

        Outbox outbox;
        /// Its next post must look whether libraries have been unloaded, and whether the timer is armed.
        std::atomic<bool> is_alerted = true;
        std::atomic<bool> is_taken = true; // until its thread ends
        FunctionIds function_ids;
    };

    Poster& poster();
    Poster& add_poster();
    static void release_poster(void* owner);
    void append_to_full(Poster& poster, int rank, PostedFunction function, FunctionId id, Bytes argument);

    // Under `send_latch_`.
    void send(const Poster& poster, int rank, Batch batch);
    void flush(Poster& poster, int rank);
    void flush(Poster& poster);
    void flush_all();

    bool flush_and_alert();
    void alert_all();
    bool flush_old_calls();

    void run_arrived(bool flushes);
    void run(Node sender, const Batch& batch);

    [[gnu::tls_model("initial-exec")]] static inline thread_local Poster* own_poster = nullptr;

    Services& services_;
    const std::atomic<std::uint32_t>& arrived_;
    const PostLimits limits_;
    PostChannels channels_;
    std::atomic<bool> has_posters_ = false;
    std::atomic<std::uint64_t> counts_[2][4]{}; // by the parity of the generation, as in PostCounts
    std::atomic<std::uint64_t> missed_flushes_ = 0;

    alignas(kCacheLine) Latch send_latch_; // guards the sending side of the channels, and the members below
    std::vector<std::shared_ptr<Poster>> posters_;
    std::uint8_t generation_ = 0, nested_generation_ = 0;
    bool has_posted_ = false, has_stopped_ = false;
    std::uint64_t pieces_at_last_tick_ = 0;

    Latch run_latch_; // held by the thread that runs functions; guards the receiving side, and these two
    std::atomic<Poster*> nested_poster_ = nullptr;
    FunctionIds function_ids_;

    FlushTimer timer_;
};

} // namespace yasmin::runtime
