// How posted calls lie in memory and travel. A batch is a sequence of runs. A run is a header, and the
// arguments of consecutive calls that have the same function and size, so a call takes only its own bytes.
#pragma once

#include <algorithm>

#include "runtime/dsm/wire.hpp"
#include "runtime/posts/function_ids.hpp"
#include "runtime/transport/packets/buffer.hpp"

namespace yasmin::runtime {

constexpr std::size_t kLargestPostedArgument = std::size_t{1} << 30;

struct RunHeader {
    FunctionId function;
    std::uint32_t size = 0;   // of each argument
    std::uint32_t length = 0; // of all of them, with their padding
};

/// The room that an argument takes.
constexpr std::size_t stride_of(std::size_t size) { return size <= 8 ? 8 : round_up(size, 8); }

struct Batch {
    msg::Posts label;
    transport::Buffer buffer;
    std::size_t size = 0;

    Bytes bytes() const { return {buffer.bytes.get(), size}; }
};

/// What a rank's buffers may hold. The more ranks there are, the less each gets.
struct PostLimits {
    constexpr explicit PostLimits(std::size_t ranks)
        : batch(std::clamp<std::size_t>(std::bit_floor((2U << 20) / ranks), 4 << 10, 64 << 10)),
          window(std::clamp<std::size_t>((8U << 20) / ranks, 4 * batch, 2 << 20)) {}

    /// Bytes that a thread collects for one rank, and the most that travels in one piece.
    std::size_t batch;
    /// Bytes that may be on their way to a rank of another host, or wait there to run.
    std::size_t window;
};

/// The arguments of a run.
struct RunArguments {
    Bytes bytes;
    std::size_t stride = 0;

    /// The one so many after `argument`. Null unless both are among them.
    const void* after(const void* argument, std::size_t count) const {
        const std::size_t offset =
            reinterpret_cast<std::uintptr_t>(argument) - reinterpret_cast<std::uintptr_t>(bytes.data());
        if (offset >= bytes.size() || count >= bytes.size() || offset + count * stride >= bytes.size())
            return nullptr;
        return &bytes[offset + count * stride];
    }
};

/// Those of the run that this thread is in; none outside `run_calls`.
[[gnu::tls_model("initial-exec")]] inline thread_local constinit RunArguments running_arguments;

/// Calls each function of a batch. `function_with` turns an id into its address.
template <class Translate>
void run_calls(Bytes batch, const Translate& function_with) {
    while (!batch.empty()) {
        const auto run = take<RunHeader>(batch);
        const std::size_t stride = stride_of(run.size);
        if (run.length > batch.size() || run.length < stride) fail("a batch of posted calls is cut short");
        const PostedFunction function = function_with(run.function);
        running_arguments = {batch.first(run.length / stride * stride), stride};
        const std::byte* const last = batch.data() + run.length - stride;
        for (const std::byte* argument = batch.data(); argument <= last; argument += stride)
            function(argument, run.size);
        batch = batch.subspan(run.length);
    }
    running_arguments = {};
}

} // namespace yasmin::runtime
