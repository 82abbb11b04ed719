#pragma once

#include <pmix_server.h>

#include <functional>

#include "pmi/pmix/namespaces.hpp"
#include "pmi/requests.hpp"

namespace yasmin::pmi::pmix {

/// Where the library's calls lead. They come on its own thread, and may be answered on any.
struct Upcalls {
    const Namespaces* namespaces = nullptr;
    Ask ask;
    std::function<void(RankId)> joined;
    std::function<void(RankId, OnAnswer)> finalized;
};

/// The table for PMIx_server_init. A process can have only one.
pmix_server_module_t install(Upcalls upcalls);

/// Answers, on the library's thread, with what a local client has committed, once it has.
void serve_fetch(const Fetch& fetch, OnAnswer done);

} // namespace yasmin::pmi::pmix
