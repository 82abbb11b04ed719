// Uses only calls that every libpmix.so.2 has, since the library may be older than the headers.
#include "runtime/bootstrap/pmix_exchange.hpp"

#include <pmix.h>

#include <csignal>
#include <cstdlib>
#include <mutex>

#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "runtime/support/helper_threads.hpp"

namespace yasmin::runtime {
namespace {

struct Library : SharedLibrary {
    Library() : SharedLibrary("libpmix.so.2") {}
    YASMIN_LOADED_AS(init, PMIx_Init)
    YASMIN_LOADED_AS(put, PMIx_Put)
    YASMIN_LOADED_AS(commit, PMIx_Commit)
    YASMIN_LOADED_AS(fence, PMIx_Fence)
    YASMIN_LOADED_AS(get, PMIx_Get)
    YASMIN_LOADED_AS(finalize, PMIx_Finalize)
    YASMIN_LOADED_AS(error_string, PMIx_Error_string)
};

Library load() try { return {}; } catch (const Error& error) {
    fail("the launcher offers only PMIx: {}; add its folder to LD_LIBRARY_PATH, or use yrun", error.what());
}

struct FreeValue {
    void operator()(pmix_value_t* value) const {
        if (value->type == PMIX_BYTE_OBJECT) std::free(value->data.bo.bytes);
        std::free(value);
    }
};
using Value = std::unique_ptr<pmix_value_t, FreeValue>;

class PmixExchange final : public Exchange {
public:
    PmixExchange() {
        const StartingHelpers helpers;
        // The library's thread inherits this mask, and so takes none of the program's signals.
        sigset_t all, programs;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &programs);
        const pmix_status_t status = pmix_.init(&self_, nullptr, 0);
        pthread_sigmask(SIG_SETMASK, &programs, nullptr);
        require(status, "PMIx_Init");
        size_ = static_cast<int>(get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32)->data.uint32);
    }

    int rank() const override { return static_cast<int>(self_.rank); }
    int size() const override { return size_; }
    void finish() override { std::call_once(finalized_, pmix_.finalize, nullptr, 0); }
    /// Slurm kills a step in which a task has not finalized, and the job's status would be lost.
    void leave_early(int) override { finish(); }

    std::vector<std::string> all_gather(const std::string& mine) override {
        const std::string key = fmt::format("yasmin-{}", ++round_);
        // The final null travels too, so that no value is empty.
        pmix_value_t value{PMIX_BYTE_OBJECT, {.bo = {const_cast<char*>(mine.c_str()), mine.size() + 1}}};
        require(pmix_.put(PMIX_GLOBAL, key.c_str(), &value), "PMIx_Put");
        require(pmix_.commit(), "PMIx_Commit");

        const pmix_proc_t everybody = in_job(PMIX_RANK_WILDCARD);
        const pmix_info_t collect{PMIX_COLLECT_DATA, 0, {PMIX_BOOL, {.flag = true}}};
        require(pmix_.fence(&everybody, 1, &collect, 1), "PMIx_Fence");

        std::vector<std::string> all(size_);
        for (int rank = 0; rank < size_; ++rank) {
            const Value theirs = get(rank, key.c_str(), PMIX_BYTE_OBJECT);
            all[rank].assign(theirs->data.bo.bytes, theirs->data.bo.size - 1);
        }
        return all;
    }

private:
    void require(pmix_status_t status, const char* call) const {
        if (status != PMIX_SUCCESS)
            fail("the launcher's PMIx service failed at {}: {}", call, pmix_.error_string(status));
    }

    pmix_proc_t in_job(pmix_rank_t rank) const {
        pmix_proc_t process = self_;
        process.rank = rank;
        return process;
    }

    Value get(pmix_rank_t rank, const char* key, pmix_data_type_t type) const {
        const pmix_proc_t owner = in_job(rank);
        pmix_value_t* found = nullptr;
        require(pmix_.get(&owner, key, nullptr, 0, &found), "PMIx_Get");
        Value value(found);
        if (value->type != type) require(PMIX_ERR_TYPE_MISMATCH, "PMIx_Get");
        return value;
    }

    const Library pmix_ = load();
    pmix_proc_t self_{};
    std::once_flag finalized_;
    int size_ = 0, round_ = 0;
};

} // namespace

std::unique_ptr<Exchange> open_pmix_exchange() { return std::make_unique<PmixExchange>(); }

} // namespace yasmin::runtime
