#include "launcher/connect/ssh/forwarder.hpp"

#include <sys/socket.h>

#include "base/text.hpp"
#include "base/thread.hpp"
#include "base/unix_socket.hpp"
#include "launcher/connect/greeting.hpp"

namespace yasmin::connect {
namespace {

constexpr std::size_t kBatch = 128 << 10;
constexpr std::size_t kMaxErrorOutput = 4096;

class ChannelForwarder : public Session {
public:
    ChannelForwarder(SshSession session, Fd local) : session_(std::move(session)), local_(std::move(local)) {
        callbacks_.userdata = this;
        callbacks_.channel_data_function = [](ssh_session, ssh_channel, void* data, uint32_t size,
                                              int is_error, void* self) {
            return static_cast<ChannelForwarder*>(self)->accept({static_cast<char*>(data), size}, is_error);
        };
        callbacks_.channel_eof_function =
            callbacks_.channel_close_function = [](ssh_session, ssh_channel, void* self) {
                static_cast<ChannelForwarder*>(self)->remote_ended_ = true;
            };
        ssh_callbacks_init(&callbacks_);
        if (!event_ || lib_.ssh_set_channel_callbacks(session_.channel, &callbacks_) != SSH_OK ||
            lib_.ssh_event_add_session(event_.get(), session_.handle.get()) != SSH_OK) {
            fail("cannot watch an ssh session");
        }
        thread_ = start_thread([this] { run(); });
    }

    ~ChannelForwarder() override {
        ::shutdown(local_.get(), SHUT_RDWR);
        thread_.join();
    }

    std::string last_error() override {
        const std::scoped_lock lock(mutex_);
        return last_line(after_greeting(error_output_));
    }

private:
    void run() {
        // Some output, and even its end, may have come with the answer to our command.
        take_backlog(true);
        while (pass_inbound()) {
            pass_outbound();
            const bool can_send = outbound_.empty() && !local_ended_ && !remote_ended_ &&
                                  !(lib_.ssh_get_status(session_.handle.get()) & SSH_WRITE_PENDING);
            pollfd fds[] = {{remote_ended_ ? -1 : session_.socket.get(), session_.poll_events()},
                            {local_.get(),
                             static_cast<short>((can_send ? POLLIN : 0) | (inbound_.empty() ? 0 : POLLOUT))}};
            const bool work_left = inbound_.empty() && (backlog_ || remote_ended_);
            if (::poll(fds, 2, work_left ? 0 : -1) < 0) continue;
            if (fds[1].revents & (POLLHUP | POLLERR)) break;
            if (fds[0].revents) serve_socket();
            if (fds[1].revents & POLLIN) read_local();
        }
        ::shutdown(local_.get(), SHUT_RDWR);
    }

    /// What we leave with libssh counts against the channel's window, which is what stalls the sender.
    int accept(std::string_view bytes, bool is_error) {
        if (is_error) {
            record_error(bytes);
        } else {
            backlog_ = inbound_.size() >= kBatch;
            if (backlog_) return 0;
            inbound_ += bytes;
        }
        return static_cast<int>(bytes.size());
    }

    /// All at once: any read at all makes libssh open the window again.
    void take_backlog(bool is_error) {
        const int size = lib_.ssh_channel_poll(session_.channel, is_error);
        remote_ended_ |= size == SSH_EOF;
        if (size <= 0) return;
        std::string bytes(size, '\0');
        bytes.resize(std::max(lib_.ssh_channel_read(session_.channel, bytes.data(), size, is_error), 0));
        if (is_error) return record_error(bytes);
        inbound_ += bytes;
    }

    void serve_socket() {
        // libssh reads 4 KiB at a time.
        for (std::size_t reads = 0; reads < kBatch / 4096; ++reads) {
            const int result = lib_.ssh_event_dopoll(event_.get(), 0);
            if (result == SSH_ERROR || session_.is_lost()) return lose_session();
            if (result == SSH_AGAIN || remote_ended_) return;
        }
    }

    /// False when there is nothing more to pass, or nobody to pass it to.
    bool pass_inbound() {
        if (inbound_.empty() && std::exchange(backlog_, false)) take_backlog(false);
        if (inbound_.empty()) return !remote_ended_;
        const ssize_t count =
            ::send(local_.get(), inbound_.data() + passed_, inbound_.size() - passed_, MSG_NOSIGNAL);
        if (count < 0) return errno == EAGAIN;
        passed_ += count;
        if (passed_ == inbound_.size()) {
            inbound_.clear();
            passed_ = 0;
        }
        return true;
    }

    void read_local() {
        char block[kBatch];
        const ssize_t count = ::recv(local_.get(), block, sizeof block, 0);
        if (count > 0) outbound_.assign(block, count);
        if (count != 0) return;
        local_ended_ = true;
        lib_.ssh_channel_send_eof(session_.channel);
    }

    void pass_outbound() {
        // A write also reads, and may take in the very window update that would have woken us.
        while (!outbound_.empty() && !remote_ended_) {
            const auto size =
                std::min<uint32_t>(outbound_.size(), lib_.ssh_channel_window_size(session_.channel));
            const int count =
                size == 0 ? 0 : lib_.ssh_channel_write(session_.channel, outbound_.data(), size);
            if (count < 0) lose_session();
            if (count <= 0) return;
            outbound_.erase(0, count);
        }
    }

    void lose_session() {
        if (!std::exchange(remote_ended_, true)) record_error("\nthe ssh connection was closed");
    }

    void record_error(std::string_view text) {
        const std::scoped_lock lock(mutex_);
        error_output_ += text;
        if (error_output_.size() > kMaxErrorOutput)
            error_output_.erase(0, error_output_.size() - kMaxErrorOutput);
    }

    const Libssh& lib_ = libssh();
    ssh_channel_callbacks_struct callbacks_{};
    std::string inbound_, outbound_;
    std::size_t passed_ = 0; // of inbound_
    bool backlog_ = true;    // libssh may hold output that we have not taken
    bool remote_ended_ = false, local_ended_ = false;

    std::mutex mutex_;
    std::string error_output_;

    SshSession session_;
    Fd local_;
    Owned<ssh_event> event_{lib_.ssh_event_new()};
    std::thread thread_;
};

} // namespace

Connection forward_channel(SshSession session) {
    auto [near, far] = make_socket_pair(SOCK_STREAM | SOCK_NONBLOCK);
    return {std::move(near), std::make_unique<ChannelForwarder>(std::move(session), std::move(far))};
}

} // namespace yasmin::connect
