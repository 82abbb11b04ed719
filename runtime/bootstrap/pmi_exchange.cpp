#include <slurm/pmi2.h>
#include <sodium.h>

#include <cstdlib>

#include "runtime/bootstrap/mpi_exchange.hpp"
#include "runtime/support/record.hpp"

namespace yasmin::runtime {
namespace {

class Alone final : public Exchange {
public:
    int rank() const override { return 0; }
    int size() const override { return 1; }
    std::vector<std::string> all_gather(const std::string& mine) override { return {mine}; }
};

void check(int result, std::string_view step) {
    if (result != PMI2_SUCCESS) fail("the launcher's PMI-2 service failed at {} (code {})", step, result);
}

class PmiExchange final : public Exchange {
public:
    PmiExchange() {
        int spawned = 0, program = 0;
        check(PMI2_Init(&spawned, &size_, &rank_, &program), "start-up");
        check(PMI2_Job_GetId(job_, sizeof job_), "start-up");
    }

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    void finish() override { PMI2_Finalize(); }

    std::vector<std::string> all_gather(const std::string& mine) override {
        publish(mine);
        if (size_ <= kMostDirect) return collect();
        // Each value costs a round trip, so one rank packs them all for the others.
        publish(rank_ == 0 ? pack(collect()) : "");
        return unpack<std::vector<std::string>>(fetch(0));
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
            char value[PMI2_MAX_VALLEN] = {bytes.empty() ? '.' : '+'};
            sodium_bin2base64(value + 1, sizeof value - 1,
                              reinterpret_cast<const unsigned char*>(part.data()), part.size(), kBase64);
            check(PMI2_KVS_Put(key(rank_, piece).c_str(), value), "a put");
        }
        check(PMI2_KVS_Fence(), "a fence");
    }

    std::string fetch(int rank) const {
        std::string bytes;
        char value[PMI2_MAX_VALLEN] = {'+'};
        for (int piece = 0; value[0] == '+'; ++piece) {
            int length = 0;
            check(PMI2_KVS_Get(job_, PMI2_ID_NULL, key(rank, piece).c_str(), value, sizeof value, &length),
                  "a get");
            unsigned char part[kPiece];
            std::size_t size = 0;
            if (sodium_base642bin(part, sizeof part, value + 1, std::strlen(value + 1), nullptr, &size,
                                  nullptr, kBase64)) {
                fail("the launcher's PMI-2 service changed a value");
            }
            bytes.append(reinterpret_cast<const char*>(part), size);
        }
        return bytes;
    }

    std::vector<std::string> collect() const {
        std::vector<std::string> all(size_);
        for (int rank = 0; rank < size_; ++rank) all[rank] = fetch(rank);
        return all;
    }

    int rank_ = 0, size_ = 1, round_ = 0;
    char job_[PMI2_MAX_VALLEN] = {};
};

void refuse_launcher_without_pmi() {
    static constexpr struct {
        const char *size_variable, *launcher, *cure;
    } kLaunchers[] = {
        {"SLURM_STEP_NUM_TASKS", "srun", "use srun --mpi=pmi2, srun --yasmin or yrun"},
        {"OMPI_COMM_WORLD_SIZE", "the launcher", "use yrun, or call sci_init_mpi in an MPI program"},
        {"PMI_SIZE", "the launcher", "use yrun"},
    };
    for (const auto& known : kLaunchers) {
        const char* size = std::getenv(known.size_variable);
        if (size && std::atoi(size) > 1) {
            fail("{} started {} ranks but gave them no PMI-2 to find each other with; {}", known.launcher,
                 size, known.cure);
        }
    }
}

} // namespace

std::unique_ptr<Exchange> open_launcher_exchange() {
    if (std::unique_ptr<Exchange> through_mpi = open_mpi_exchange()) return through_mpi;
    if (std::getenv("PMI_FD") || std::getenv("PMI_PORT")) return std::make_unique<PmiExchange>();
    refuse_launcher_without_pmi();
    return std::make_unique<Alone>();
}

} // namespace yasmin::runtime
