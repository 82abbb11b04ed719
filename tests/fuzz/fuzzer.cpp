// libFuzzer's entry. FUZZ_TARGET names the target.
#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tests/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    using namespace yasmin::fuzz;
    static const Target* const target =
        std::find_if(std::begin(kTargets), std::end(kTargets),
                     [](const Target& known) { return known.name == yasmin::variable("FUZZ_TARGET"); });
    FUZZ_CHECK(target != std::end(kTargets));
    try {
        target->run({bytes, size});
    } catch (const yasmin::Error&) {
    }
    return 0;
}
