#include <algorithm>

#include "base/error.hpp"
#include "runtime/bootstrap/exchange.hpp"

namespace yasmin::runtime {
namespace {

class ProgramExchange final : public Exchange {
public:
    ProgramExchange(int rank, int size, sci_all_gather_fn function, void* context)
        : rank_(rank), size_(size), gather_(function), context_(context) {}

    int rank() const override { return rank_; }
    int size() const override { return size_; }

    std::vector<std::string> all_gather(const std::string& mine) override {
        const std::size_t length = mine.size();
        std::vector<std::size_t> lengths(size_);
        gather(&length, lengths.data(), sizeof length);

        const std::size_t longest = *std::max_element(lengths.begin(), lengths.end());
        std::string padded = mine, joined(longest * size_, '\0');
        padded.resize(longest);
        gather(padded.data(), joined.data(), longest);

        std::vector<std::string> all(size_);
        for (int i = 0; i < size_; ++i) all[i] = joined.substr(i * longest, lengths[i]);
        return all;
    }

private:
    void gather(const void* mine, void* all, std::size_t bytes) const {
        if (gather_(mine, all, bytes, context_) != 0) fail("the program's all-gather failed");
    }

    int rank_, size_;
    sci_all_gather_fn gather_;
    void* context_;
};

} // namespace

std::unique_ptr<Exchange> open_program_exchange(int rank, int size, sci_all_gather_fn all_gather,
                                                void* context) {
    return std::make_unique<ProgramExchange>(rank, size, all_gather, context);
}

} // namespace yasmin::runtime
