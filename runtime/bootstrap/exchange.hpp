#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/include/yasmin.h"

namespace yasmin::runtime {

/// All that the runtime needs from whoever started the job.
class Exchange {
public:
    virtual ~Exchange() = default;

    virtual int rank() const = 0;
    virtual int size() const = 0;
    /// Collective. Returns every rank's bytes, which may differ in length, in the order of the ranks.
    virtual std::vector<std::string> all_gather(const std::string& mine) = 0;
    /// Tells the launcher that this rank ends in good order.
    virtual void finish() {}
    /// Asks the launcher to end the job. False if it cannot be asked.
    virtual bool abort(std::string_view /*message*/) { return false; }
    /// This rank is about to exit with `status`, and the job ends with it. Several threads may call this.
    virtual void leave_early(int status) {
        if ((status & 0xff) == 0) finish();
    }
};

/// False if this process is sure to be a job of one. Opens nothing.
bool may_have_launcher();

/// The launcher's PMI-2 or PMIx service or, with no launcher, a job of one.
/// Throws if a launcher has started several ranks and given them no way to find each other.
std::unique_ptr<Exchange> open_launcher_exchange();

/// An exchange over the program's own all-gather of equal lengths.
std::unique_ptr<Exchange> open_program_exchange(int rank, int size, sci_all_gather_fn all_gather,
                                                void* context);

} // namespace yasmin::runtime
