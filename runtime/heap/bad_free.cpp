#include "runtime/heap/bad_free.hpp"

namespace yasmin::runtime {

std::string describe_bad_free(const void* block, Arena::BadFree bad, std::uint32_t owner) {
    const auto number = [&](std::uint32_t rank) { return rank == Arena::BadFree::kOwner ? owner : rank; };
    const std::uint32_t rank = number(bad.rank), earlier = number(bad.earlier_rank);
    if (earlier == Arena::BadFree::kUnknown) {
        return fmt::format(
            "invalid or double free: rank {} frees or reallocates {}, which is freed already or is not the "
            "start "
            "of a block; free each block once, in one rank, by the pointer that its allocation returned",
            rank, block);
    }
    return fmt::format("double free: the block at {} is freed twice, {}; {}", block,
                       rank == earlier ? fmt::format("both times by rank {}", rank)
                                       : fmt::format("by rank {} and by rank {}", earlier, rank),
                       rank == earlier ? "free it once, in one thread, and do not reallocate it afterwards"
                                       : "a block is shared by all ranks, so let only one of them free it");
}

} // namespace yasmin::runtime
