#include "launcher/output/merger.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"

namespace yasmin::output {
namespace {

struct PieceHeader {
    std::int64_t next = -1, size = 0;
};

template <class T>
std::string_view bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

constexpr std::size_t kDigestBlock = 256;

} // namespace

void Merger::Digest::add(std::string_view bytes) {
    const std::string_view filling = bytes.substr(0, kDigestBlock - rest_.size());
    rest_ += filling;
    if (rest_.size() < kDigestBlock) return;
    add_block(rest_);
    for (bytes.remove_prefix(filling.size()); bytes.size() >= kDigestBlock; bytes.remove_prefix(kDigestBlock))
        add_block(bytes.substr(0, kDigestBlock));
    rest_ = bytes;
}

void Merger::Digest::add_block(std::string_view block) {
    const std::hash<std::string_view> hash;
    const std::size_t both[] = {hash_, hash(block)};
    hash_ = hash(bytes_of(both));
    ++blocks_;
}

Merger::Merger(Heading heading) : heading_(std::move(heading)) {
    folder_ = variable("TMPDIR").empty() ? "/tmp" : variable("TMPDIR");
    std::string path = folder_ + "/yrun-XXXXXX";
    file_.reset(checked(::mkostemp(path.data(), O_CLOEXEC), "cannot keep output for --merge in " + folder_));
    ::unlink(path.c_str());
}

void Merger::store(std::int64_t position, std::string_view bytes, std::string_view more) {
    if (::lseek(file_.get(), position, SEEK_SET) < 0 || !write_all(file_.get(), bytes) ||
        !write_all(file_.get(), more)) {
        fail_errno("cannot keep output for --merge in " + folder_);
    }
}

void Merger::load(std::int64_t position, void* to, std::size_t size) const {
    if (::lseek(file_.get(), position, SEEK_SET) < 0 || !read_exactly(file_.get(), to, size)) {
        fail_errno("cannot read back the output for --merge");
    }
}

void Merger::add(int rank, std::string_view bytes) {
    if (bytes.empty()) return;
    store(end_, bytes_of(PieceHeader{.size = std::ssize(bytes)}), bytes);
    Chain& chain = chains_[rank];
    if (chain.first < 0) {
        chain.first = end_;
    } else {
        store(chain.last, bytes_of(end_));
    }
    chain.last = end_;
    chain.digest.add(bytes);
    end_ += sizeof(PieceHeader) + bytes.size();
}

void Merger::seal() {
    std::map<Digest, std::size_t> group_of_text;
    for (const auto& [rank, chain] : std::exchange(chains_, {})) {
        const auto [entry, is_new] = group_of_text.try_emplace(chain.digest, groups_.size());
        if (is_new) groups_.push_back({{}, chain.first});
        groups_[entry->second].ranks.push_back(rank);
    }
}

std::string Merger::next() {
    if (groups_.empty()) return {};
    Group& group = groups_.front();
    if (const std::vector<int> ranks = std::exchange(group.ranks, {}); !ranks.empty()) {
        return fmt::format("{0:-<15}\n{1}\n{0:-<15}\n", "", heading_(ranks));
    }
    PieceHeader header;
    load(group.position, &header, sizeof header);
    std::string piece(header.size, '\0');
    load(group.position + static_cast<std::int64_t>(sizeof header), piece.data(), piece.size());
    group.position = header.next;
    if (header.next < 0) {
        groups_.pop_front();
        if (!piece.ends_with('\n')) piece += '\n';
    }
    return piece;
}

} // namespace yasmin::output
