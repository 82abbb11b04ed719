#pragma once

#include <map>
#include <string>

#include "pmi/requests.hpp"

namespace yasmin::mpi {

/// The names that a job's ranks have published, in whichever of its worlds.
class NameService {
public:
    void serve(const pmi::Publish& request, const pmi::OnAnswer& done);
    void serve(const pmi::Lookup& request, const pmi::OnAnswer& done);
    void serve(const pmi::Unpublish& request, const pmi::OnAnswer& done);

private:
    std::map<std::string, pmi::Publish> published_;
    std::multimap<std::string, pmi::OnAnswer> waiting_;
};

} // namespace yasmin::mpi
