#include "runtime/posts/ring.hpp"

#include <mutex>

namespace yasmin::runtime {

void PostRing::write(std::uint64_t position, Bytes bytes) {
    const std::size_t start = position % kCapacity, first = std::min(bytes.size(), kCapacity - start);
    copy_bytes(bytes_ + start, bytes.first(first));
    copy_bytes(bytes_, bytes.subspan(first));
}

void PostRing::read(std::uint64_t position, std::span<std::byte> bytes) const {
    const std::size_t start = position % kCapacity, first = std::min(bytes.size(), kCapacity - start);
    copy_bytes(bytes.data(), {bytes_ + start, first});
    copy_bytes(bytes.data() + first, {bytes_, bytes.size() - first});
}

bool PostRing::push(const msg::Posts& label, Node sender, Bytes piece) {
    const std::scoped_lock guard(writers_);
    if (!has_room(piece.size())) return false;
    const Entry entry{label, sender, static_cast<std::uint32_t>(piece.size())};
    const std::uint64_t position = written_;
    write(position, bytes_of(entry));
    write(position + sizeof entry, piece);
    written_ = position + sizeof entry + piece.size();
    return true;
}

std::optional<PostRing::Entry> PostRing::front() const {
    if (read_ == written_) return {};
    Entry entry;
    read(read_, std::as_writable_bytes(std::span(&entry, 1)));
    return entry;
}

void PostRing::pop(const Entry& entry, std::byte* piece) {
    read(read_ + sizeof entry, {piece, entry.size});
    read_ += sizeof entry + entry.size;
}

} // namespace yasmin::runtime
