#include "launcher/output/writer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "base/event_loop.hpp"
#include "base/thread.hpp"

namespace yasmin::output {
namespace {

constexpr std::size_t kSmallPiece = 64 << 10;
constexpr int kLargePipe = 1 << 20;

struct Piece {
    std::shared_ptr<Target> target;
    std::string bytes; ///< Empty: close the target.

    std::size_t cost() const { return bytes.size() + 128; }
};

} // namespace

struct Writer::State {
    std::mutex mutex;
    std::condition_variable wakeup;
    EventLoop* loop; ///< Null once the Writer is gone.
    Handlers handlers;
    std::deque<Piece> queue;
    std::atomic<std::size_t> backlog = 0;
    std::atomic<std::uint64_t> written = 0;
    bool started = false, enlarged = false;

    /// Returns an errno, or 0.
    int write_out(int fd, std::string_view bytes) {
        if (bytes.size() > kSmallPiece && !std::exchange(enlarged, true))
            ::fcntl(fd, F_SETPIPE_SZ, kLargePipe);
        while (!bytes.empty()) {
            const ssize_t count = ::write(fd, bytes.data(), std::min<std::size_t>(bytes.size(), kLargePipe));
            if (count < 0 && errno != EAGAIN) return errno;
            if (count < 0) { // somebody else has made it non-blocking
                pollfd room{fd, POLLOUT, 0};
                ::poll(&room, 1, -1);
                continue;
            }
            bytes.remove_prefix(count);
            written += count;
        }
        return 0;
    }

    int perform(const Piece& piece) {
        Target& target = *piece.target;
        if (piece.bytes.empty()) return target.fd && ::close(target.fd.release()) < 0 ? errno : 0;
        if (target.fd) return write_out(target.fd.get(), piece.bytes);
        Fd file(::open(target.name.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
        if (!file) return errno;
        if (const int error = write_out(file.get(), piece.bytes)) return error;
        return ::close(file.release()) < 0 ? errno : 0;
    }

    void run() {
        std::unique_lock lock(mutex);
        while (true) {
            wakeup.wait(lock, [this] { return !loop || !queue.empty(); });
            if (!loop) return;
            const Piece piece = std::move(queue.front());
            queue.pop_front();
            lock.unlock();
            const int error = piece.target->error ? 0 : perform(piece);
            lock.lock();
            if (!loop) return;
            if (error) {
                piece.target->error = error;
                // The piece counts until the failure is known: an empty backlog must mean success.
                loop->post([this, name = piece.target->name, error, cost = piece.cost()] {
                    backlog -= cost;
                    handlers.failed(name, error);
                });
            } else {
                backlog -= piece.cost();
            }
            if (queue.empty()) loop->post(handlers.caught_up);
        }
    }
};

Writer::Writer(EventLoop& loop, Handlers handlers) : state_(std::make_shared<State>()) {
    state_->loop = &loop;
    state_->handlers = std::move(handlers);
}

Writer::~Writer() {
    const std::lock_guard lock(state_->mutex);
    state_->loop = nullptr;
    state_->wakeup.notify_one();
}

void Writer::write(const std::shared_ptr<Target>& target, std::string bytes) {
    if (!std::exchange(state_->started, true)) run_detached([state = state_] { state->run(); });
    {
        const std::lock_guard lock(state_->mutex);
        auto& queue = state_->queue;
        const auto small = [](const std::string& text) { return !text.empty() && text.size() < kSmallPiece; };
        if (!queue.empty() && queue.back().target == target && small(queue.back().bytes) && small(bytes)) {
            queue.back().bytes += bytes;
            state_->backlog += bytes.size();
        } else {
            state_->backlog += queue.emplace_back(Piece{target, std::move(bytes)}).cost();
        }
    }
    state_->wakeup.notify_one();
}

void Writer::close(const std::shared_ptr<Target>& target) { write(target, ""); }

std::size_t Writer::backlog() const { return state_->backlog; }

std::uint64_t Writer::bytes_written() const { return state_->written; }

} // namespace yasmin::output
