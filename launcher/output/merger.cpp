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

/// The steps of 128-bit FNV-1a, which do not depend on how the text was cut into pieces.
unsigned __int128 digest_on(unsigned __int128 digest, std::string_view bytes) {
    constexpr unsigned __int128 kPrime = (static_cast<unsigned __int128>(1) << 88) + 0x13b;
    for (const char byte : bytes) digest = (digest ^ static_cast<unsigned char>(byte)) * kPrime;
    return digest;
}

} // namespace

Merger::Merger() {
    const char* chosen = std::getenv("TMPDIR");
    folder_ = chosen && *chosen ? chosen : "/tmp";
    std::string path = folder_ + "/yrun-XXXXXX";
    file_.reset(checked(::mkostemp(path.data(), O_CLOEXEC), "cannot keep output for --merge in " + folder_));
    ::unlink(path.c_str());
}

void Merger::store(std::int64_t position, std::string_view bytes) {
    if (::lseek(file_.get(), position, SEEK_SET) < 0 || !write_all(file_.get(), bytes)) {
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
    store(end_, std::string(bytes_of(PieceHeader{.size = std::ssize(bytes)})).append(bytes));
    Chain& chain = chains_[rank];
    if (chain.first < 0) {
        chain = {.first = end_, .digest = 1};
    } else {
        store(chain.last, bytes_of(end_));
    }
    chain.last = end_;
    chain.size += std::ssize(bytes);
    chain.digest = digest_on(chain.digest, bytes);
    end_ += sizeof(PieceHeader) + bytes.size();
}

void Merger::seal() {
    std::map<std::pair<std::int64_t, unsigned __int128>, std::size_t> group_of_text;
    for (const auto& [rank, chain] : std::exchange(chains_, {})) {
        const auto [entry, is_new] = group_of_text.try_emplace({chain.size, chain.digest}, groups_.size());
        if (is_new) groups_.push_back({{}, chain.first});
        groups_[entry->second].ranks.push_back(rank);
    }
}

std::string Merger::next() {
    if (groups_.empty()) return {};
    Group& group = groups_.front();
    if (const std::vector<int> ranks = std::exchange(group.ranks, {}); !ranks.empty()) {
        const std::string who = ranks.size() == 1
                                    ? fmt::format("rank {}", ranks[0])
                                    : fmt::format("ranks {} ({})", as_ranges(ranks), ranks.size());
        return fmt::format("{0:-<15}\n{1}\n{0:-<15}\n", "", who);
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
