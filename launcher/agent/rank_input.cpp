#include "launcher/agent/rank_input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

namespace yasmin::agent {
namespace {

constexpr int kLargePipe = 256 << 10;
constexpr std::size_t kMaxLargePipes = 16; // the kernel rations each user's pipe memory

} // namespace

RankInput::RankInput(EventLoop& loop, int readers, std::function<void(protocol::InputTaken)> acknowledge)
    : loop_(loop), unopened_(readers), acknowledge_(std::move(acknowledge)) {}

Fd RankInput::open(int global_rank) {
    Pipe ends = make_pipe();
    if (readers_.size() + unopened_ <= kMaxLargePipes) ::fcntl(ends.write.get(), F_SETPIPE_SZ, kLargePipe);
    FdWatch watch(loop_, ends.write.get(), [this, global_rank](bool, bool) {
        if (!write_to(readers_.at(global_rank))) drop(global_rank);
        acknowledge_taken();
    });
    watch.want(false, !blocks_.empty());
    readers_[global_rank] = {std::move(ends.write), std::move(watch)};
    --unopened_;
    return std::move(ends.read);
}

void RankInput::close(int global_rank) {
    if (readers_.contains(global_rank)) drop(global_rank);
    acknowledge_taken();
}

void RankInput::feed(std::string block) {
    const std::size_t number = first_block_ + blocks_.size();
    blocks_.push_back({std::move(block), readers_.size() + unopened_});
    std::vector<int> finished;
    for (auto& [global_rank, reader] : readers_) {
        if (reader.block == number && !write_to(reader)) finished.push_back(global_rank);
    }
    for (const int global_rank : finished) drop(global_rank);
    acknowledge_taken();
}

/// False once the reader has had the end, or has closed its side.
bool RankInput::write_to(Reader& reader) {
    const std::size_t end = first_block_ + blocks_.size();
    while (reader.block < end) {
        Block& block = blocks_[reader.block - first_block_];
        if (block.bytes.empty()) return false;
        const std::string_view rest = std::string_view(block.bytes).substr(reader.offset);
        const ssize_t count = ::write(reader.fd.get(), rest.data(), rest.size());
        if (count < 0 && errno != EAGAIN) return false;
        if (count > 0) reader.offset += count;
        if (reader.offset < block.bytes.size()) break;
        --block.readers_left;
        ++reader.block;
        reader.offset = 0;
    }
    reader.watch.want(false, reader.block < end);
    return true;
}

void RankInput::drop(int global_rank) {
    for (std::size_t i = readers_.at(global_rank).block - first_block_; i < blocks_.size(); ++i)
        --blocks_[i].readers_left;
    readers_.erase(global_rank);
}

void RankInput::acknowledge_taken() {
    int taken = 0;
    for (; !blocks_.empty() && blocks_.front().readers_left == 0; ++taken) blocks_.pop_front();
    first_block_ += taken;
    if (taken > 0) acknowledge_({taken, readers_.empty()});
}

} // namespace yasmin::agent
