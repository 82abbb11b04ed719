#include "runtime/posts/posts.hpp"

#include "runtime/profile/probes.hpp"

namespace yasmin::runtime {

Posts::Posts(Services& services)
    : services_(services),
      arrived_(services.server.control_block().posts_arrived(services.job.local_rank())),
      limits_(services.job.size()),
      channels_(services, limits_),
      timer_([this] { return flush_old_calls(); }, [this] { alert_all(); }) {
    services_.waiter.handle_posts(this);
}

Posts::~Posts() { services_.waiter.handle_posts(nullptr); }

void Posts::stop() {
    timer_.stop();
    const std::scoped_lock guard(send_latch_, run_latch_);
    has_stopped_ = true;
}

// ---- Posting

Posts::Poster& Posts::poster() {
    if (own_poster) return *own_poster;
    Poster& added = add_poster();
    if (in_posted_function) nested_poster_ = &added;
    return *(own_poster = &added);
}

/// That of a thread which has ended is used again. A thread owns a share, since it may outlive the runtime.
Posts::Poster& Posts::add_poster() {
    static const pthread_key_t key = [] {
        pthread_key_t made{};
        if (pthread_key_create(&made, release_poster) != 0)
            die("the program has used up the thread-specific keys");
        return made;
    }();
    const std::scoped_lock guard(send_latch_);
    auto found =
        std::ranges::find_if(posters_, [](const auto& poster) { return !poster->is_taken.exchange(true); });
    if (found == posters_.end())
        found = posters_.insert(found, std::make_shared<Poster>(services_.job.size(), limits_));
    flush(**found);
    if (!in_posted_function) pthread_setspecific(key, new std::shared_ptr<Poster>(*found));
    has_posters_ = true;
    return **found;
}

void Posts::release_poster(void* owner) {
    const std::unique_ptr<std::shared_ptr<Poster>> poster(static_cast<std::shared_ptr<Poster>*>(owner));
    own_poster = nullptr;
    (*poster)->is_taken = false;
}

void Posts::post(int rank, PostedFunction function, Bytes argument) {
    Poster& own = poster();
    if (own.is_alerted.load(std::memory_order_relaxed) && own.function_ids.refresh()) own.outbox.end_runs();
    if (!own.outbox.continue_run(rank, function, argument)) {
        const std::optional<FunctionId> id = own.function_ids.id_of(function);
        if (!id) {
            misuse(SCI_ERR_ARGUMENT,
                   "the function at {} is not in the program or one of its libraries, so no other rank could "
                   "find it; post an ordinary function",
                   reinterpret_cast<const void*>(function));
        }
        if (!own.outbox.start_run(rank, function, *id, argument))
            append_to_full(own, rank, function, *id, argument);
    }
    if (needs_attention()) attend();
}

/// Sends the buffer and, unless a function is posting, waits until the other rank has had room for it.
void Posts::append_to_full(Poster& poster, int rank, PostedFunction function, FunctionId id, Bytes argument) {
    const NoCancellation no_cancellation;
    std::unique_lock guard(send_latch_);
    flush(poster, rank);
    poster.outbox.clear(rank);
    if (!poster.outbox.start_run(rank, function, id, argument))
        send(poster, rank, batch_of_one(id, argument));
    const std::uint64_t ticket = channels_.ticket(rank);
    guard.unlock();
    if (in_posted_function) return;
    if (poster.is_alerted.exchange(false)) timer_.arm();
    // This thread will run what arrives, and receives it for less than the network's thread would.
    if (!services_.job.is_local(rank)) services_.waiter.poll_once();
    if (channels_.has_sent(rank, ticket)) return;
    const profile::Wait profiled(profile::Activity::completion);
    services_.waiter.until([&] { return channels_.has_sent(rank, ticket); },
                           {.awaited = {deadlock::Awaited::Kind::room, static_cast<std::uint64_t>(rank)}});
}

void Posts::attend() {
    Poster& own = *own_poster;
    // A call that follows a quiet time may well be alone, so it leaves at once.
    if (own.is_alerted.load(std::memory_order_relaxed) && own.is_alerted.exchange(false) && timer_.arm())
        flush_own();
    if (!in_posted_function) run_arrived(false);
}

// ---- Sending

void Posts::send(const Poster& poster, int rank, Batch batch) {
    if (has_stopped_) return;
    const bool is_nested = &poster == nested_poster_;
    batch.label = {.generation = is_nested ? nested_generation_ : generation_, .is_nested = is_nested};
    ++counts_[batch.label.generation][is_nested ? PostCounts::nested_sent : PostCounts::direct_sent];
    has_posted_ |= !is_nested;
    channels_.send(rank, std::move(batch));
}

void Posts::flush(Poster& poster, int rank) {
    if (poster.outbox.has_calls(rank)) send(poster, rank, poster.outbox.take(rank, channels_.pool()));
}

void Posts::flush(Poster& poster) {
    const NoCancellation no_cancellation;
    for (int rank = 0; rank < services_.job.size(); ++rank) flush(poster, rank);
}

void Posts::flush_all() {
    if (!has_stopped_) channels_.send_queued();
    for (const auto& poster : posters_) flush(*poster);
}

// These two only try the latch, since a signal handler may wait while its thread holds it.
void Posts::flush_own() {
    if (!own_poster || !send_latch_.try_lock_briefly()) return;
    const std::scoped_lock guard(std::adopt_lock, send_latch_);
    flush(*own_poster);
}

std::uint64_t Posts::flush_and_count() {
    if (const std::unique_lock guard(send_latch_, std::try_to_lock); guard) {
        flush_all();
    } else {
        ++missed_flushes_;
    }
    return channels_.pieces_sent() + missed_flushes_;
}

void Posts::alert_all() {
    const std::scoped_lock guard(send_latch_);
    for (const auto& poster : posters_) poster->is_alerted = true;
}

/// The timer's tick. False once nothing has happened for a whole one.
bool Posts::flush_old_calls() {
    const std::scoped_lock guard(send_latch_);
    channels_.send_queued();
    bool has_calls = false;
    for (const auto& poster : posters_) {
        for (int rank = 0; rank < services_.job.size(); ++rank) {
            if (poster->outbox.has_old_calls(rank)) flush(*poster, rank);
            has_calls |= poster->outbox.has_calls(rank);
        }
    }
    const std::uint64_t pieces = channels_.pieces_sent();
    return std::exchange(pieces_at_last_tick_, pieces) != pieces || has_calls || channels_.has_queued();
}

// ---- Running

bool Posts::can_progress() {
    if (arrived_ != 0) {
        const std::unique_lock guard(run_latch_, std::try_to_lock);
        if (guard && !has_stopped_ && channels_.has_due_piece()) return true;
    }
    if (!channels_.has_queued()) return false;
    const std::unique_lock guard(send_latch_, std::try_to_lock);
    return guard && !has_stopped_ && channels_.can_send_queued();
}

void Posts::progress() {
    run_arrived(true);
    if (!channels_.has_queued()) return;
    const NoCancellation no_cancellation;
    const std::scoped_lock guard(send_latch_);
    if (!has_stopped_) channels_.send_queued();
}

/// No more than has arrived by now, so that the caller gets on with its own work too. With `flushes`, what
/// the functions post leaves as soon as there is nothing more to run.
void Posts::run_arrived(bool flushes) {
    std::uint32_t pieces = arrived_;
    if (pieces == 0) return;
    const std::unique_lock guard(run_latch_, std::try_to_lock);
    if (!guard || has_stopped_) return;
    const NoCancellation no_cancellation;
    function_ids_.refresh();
    while (pieces-- > 0 &&
           channels_.take_piece([&](Node sender, const Batch& batch) { run(sender, batch); })) {
    }
    if (!flushes || !nested_poster_ || channels_.has_due_piece()) return;
    const std::scoped_lock sending(send_latch_);
    flush(*nested_poster_);
}

void Posts::run(Node sender, const Batch& batch) {
    const std::uint8_t generation = batch.label.generation & 1;
    if (generation != nested_generation_) { // only this thread changes it
        const std::scoped_lock guard(send_latch_);
        if (nested_poster_) flush(*nested_poster_);
        nested_generation_ = generation;
    }
    const auto function_with = [&](FunctionId id) {
        if (const PostedFunction function = function_ids_.function_with(id)) return function;
        services_.server.end_job_for(
            fmt::format("sci_post: rank {} has posted a function that this rank does not have; both must run "
                        "the same build of the program or library that holds it, and have that loaded",
                        sender));
    };
    Poster* const interrupted = std::exchange(own_poster, nested_poster_);
    const bool returned_errors = std::exchange(sci_returning_errors, false);
    in_posted_function = true;
    try {
        run_calls(batch.bytes(), function_with);
    } catch (const std::exception& error) {
        services_.server.end_job_for(
            fmt::format("a function that rank {} posted has thrown an exception: {}", sender, error.what()));
    } catch (...) {
        services_.server.end_job_for(fmt::format(
            "a function that rank {} posted has thrown an exception, or ended its thread", sender));
    }
    in_posted_function = false;
    sci_returning_errors = returned_errors;
    own_poster = interrupted;
    ++counts_[generation][batch.label.is_nested ? PostCounts::nested_run : PostCounts::direct_run];
}

// ---- Termination

/// A program may unload a library after the barrier, hence the alert.
bool Posts::flush_and_alert() {
    alert_all();
    const std::scoped_lock guard(send_latch_);
    flush_all();
    return has_posted_;
}

void Posts::start_generation() {
    const std::scoped_lock guard(send_latch_);
    generation_ ^= 1;
    has_posted_ = false;
}

PostCounts Posts::count() {
    run_arrived(false);
    PostCounts counts;
    const std::scoped_lock guard(send_latch_);
    const auto read = [&](auto... which) { ((counts.of[which] = counts_[generation_ ^ 1][which]), ...); };
    read(PostCounts::direct_run, PostCounts::nested_run);
    if (nested_poster_) flush(*nested_poster_);
    channels_.send_queued();
    read(PostCounts::direct_sent, PostCounts::nested_sent);
    return counts;
}

void Posts::forget_counts() {
    for (std::atomic<std::uint64_t>& count : counts_[generation_ ^ 1]) count = 0;
}

} // namespace yasmin::runtime
