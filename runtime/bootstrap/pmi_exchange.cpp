#include "runtime/bootstrap/pmi_exchange.hpp"

#include <sodium.h>

#include "base/wire.hpp"
#include "pmi/client.hpp"

namespace yasmin::runtime {
namespace {

class PmiExchange final : public Exchange {
public:
    explicit PmiExchange(int inherited) : client_(inherited) {}
    explicit PmiExchange(Fd connection) : connection_(std::move(connection)), client_(connection_.get()) {}

    int rank() const override { return client_.rank(); }
    int size() const override { return client_.size(); }
    void finish() override { client_.finalize(); }
    bool abort(std::string_view message) override { return client_.abort(std::string(message)); }

    std::vector<std::string> all_gather(const std::string& mine) override {
        publish(mine);
        if (size() <= kMostDirect) return collect();
        // Each value costs a round trip, so one rank packs them all for the others.
        publish(rank() == 0 ? wire::encode(collect()) : "");
        return wire::decode<std::vector<std::string>>(fetch(0));
    }

private:
    static constexpr int kMostDirect = 16;
    static constexpr std::size_t kPiece = 600; // in base 64, with key and command, within a line of 1,024
    static constexpr int kBase64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING;

    std::string key(int rank, int piece) const { return fmt::format("yasmin-{}-{}-{}", round_, rank, piece); }

    /// A value is "+" if more pieces follow and "." if not, and then its piece in base 64.
    void publish(std::string_view bytes) {
        ++round_;
        for (int piece = 0; piece == 0 || !bytes.empty(); ++piece) {
            const std::string_view part = bytes.substr(0, kPiece);
            bytes.remove_prefix(part.size());
            char value[1 + sodium_base64_ENCODED_LEN(kPiece, kBase64)] = {bytes.empty() ? '.' : '+'};
            sodium_bin2base64(value + 1, sizeof value - 1,
                              reinterpret_cast<const unsigned char*>(part.data()), part.size(), kBase64);
            client_.put(key(rank(), piece), value);
        }
        client_.fence();
    }

    std::string fetch(int rank) {
        std::string bytes;
        std::string value = "+";
        for (int piece = 0; value[0] == '+'; ++piece) {
            value = client_.get(key(rank, piece));
            unsigned char part[kPiece];
            std::size_t size = 0;
            if (value.empty() || sodium_base642bin(part, sizeof part, &value[1], value.size() - 1, nullptr,
                                                   &size, nullptr, kBase64)) {
                fail("the launcher's PMI-2 service changed a value");
            }
            bytes.append(reinterpret_cast<const char*>(part), size);
        }
        return bytes;
    }

    std::vector<std::string> collect() {
        std::vector<std::string> all(size());
        for (int rank = 0; rank < size(); ++rank) all[rank] = fetch(rank);
        return all;
    }

    Fd connection_;
    pmi::Client client_;
    int round_ = 0;
};

} // namespace

std::unique_ptr<Exchange> open_pmi_exchange(int inherited) {
    return std::make_unique<PmiExchange>(inherited);
}

std::unique_ptr<Exchange> open_pmi_exchange(Fd connection) {
    return std::make_unique<PmiExchange>(std::move(connection));
}

} // namespace yasmin::runtime
