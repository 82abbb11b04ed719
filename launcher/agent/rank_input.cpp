#include "launcher/agent/rank_input.hpp"

#include <unistd.h>

#include <cerrno>

namespace yasmin::agent {

RankInput::RankInput(EventLoop& loop, int readers, std::function<void(protocol::InputTaken)> acknowledge)
    : loop_(loop), unopened_(readers), acknowledge_(std::move(acknowledge)) {}

Fd RankInput::open(int serial) {
    Pipe ends = make_pipe();
    FdWatch watch(loop_, ends.write.get(), [this](bool, bool) { advance(); });
    watch.want(false, !blocks_.empty());
    readers_[serial] = {std::move(ends.write), std::move(watch)};
    --unopened_;
    return std::move(ends.read);
}

void RankInput::close(int serial) {
    if (readers_.erase(serial)) advance();
}

void RankInput::feed(std::string block) {
    blocks_.push_back(std::move(block));
    advance();
}

/// False once the reader has had the end, or has closed its side.
bool RankInput::write_to(Reader& reader) {
    while (reader.block < blocks_.size()) {
        const std::string& block = blocks_[reader.block];
        if (block.empty()) return false;
        const ssize_t count = ::write(reader.fd.get(), &block[reader.offset], block.size() - reader.offset);
        if (count < 0 && errno != EAGAIN) return false;
        if (count < 0) break;
        reader.offset += count;
        if (reader.offset < block.size()) continue;
        ++reader.block;
        reader.offset = 0;
    }
    reader.watch.want(false, reader.block < blocks_.size());
    return true;
}

void RankInput::advance() {
    std::size_t taken = unopened_ > 0 ? 0 : blocks_.size();
    for (auto reader = readers_.begin(); reader != readers_.end();) {
        if (write_to(reader->second)) {
            taken = std::min(taken, (reader++)->second.block);
        } else {
            reader = readers_.erase(reader);
        }
    }
    if (taken == 0) return;
    blocks_.erase(blocks_.begin(), blocks_.begin() + static_cast<long>(taken));
    for (auto& [serial, reader] : readers_) reader.block -= taken;
    acknowledge_({static_cast<int>(taken), readers_.empty()});
}

} // namespace yasmin::agent
