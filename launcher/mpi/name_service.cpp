#include "launcher/mpi/name_service.hpp"

namespace yasmin::mpi {
namespace {

const pmi::Answer kUnknownName{false, "nobody has published that name"};

} // namespace

void NameService::serve(const pmi::Publish& request, const pmi::OnAnswer& done) {
    if (!published_.emplace(request.name, request).second) return done({false, "that name is taken"});
    done({});
    while (published_.contains(request.name)) {
        const auto waiter = waiting_.extract(request.name);
        if (!waiter) break;
        serve(pmi::Lookup{request.name}, waiter.mapped());
    }
}

void NameService::serve(const pmi::Lookup& request, const pmi::OnAnswer& done) {
    const auto found = published_.find(request.name);
    if (found != published_.end()) {
        done({true, found->second.value});
        if (found->second.read_once) published_.erase(found);
    } else if (request.wait) {
        waiting_.emplace(request.name, done);
    } else {
        done(kUnknownName);
    }
}

void NameService::serve(const pmi::Unpublish& request, const pmi::OnAnswer& done) {
    done(published_.erase(request.name) ? pmi::Answer{} : kUnknownName);
}

} // namespace yasmin::mpi
