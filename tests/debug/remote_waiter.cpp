// A rank that fills a table of remote waits itself, as its server would, and then sleeps.
#include <dlfcn.h>
#include <unistd.h>
#include <yasmin.h>

#include "base/debug_state.hpp"

int main() {
    using namespace yasmin;
    using Kind = RemoteWait::Kind;
    sci_init(nullptr, nullptr);

    static RemoteWaits waits;
    waits[0] = {0x200000010008, Kind::store, 1, {"node3"}, {"node1"}};
    waits[2] = {0, Kind::load, 1, {"stale"}, {"stale"}};
    waits[3] = {0x200000020000, Kind::load, 1, {"node3"}};
    waits.back() = {0x200000000040, Kind::lock, 0, {"node3"}, {"node2"}};
    (*static_cast<DebugState**>(dlsym(RTLD_DEFAULT, DebugState::kSymbol)))->remote_waits =
        reinterpret_cast<std::uintptr_t>(&waits);
    for (;;) pause();
}
