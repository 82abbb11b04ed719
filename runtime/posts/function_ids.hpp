#pragma once

#include <optional>

#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

using PostedFunction = void (*)(const void* argument, std::size_t size);

/// Names a function in every process that has loaded the same build of its program or library, at whatever
/// address.
struct FunctionId {
    std::uint32_t module = 0; // a digest of the build id or, failing that, of the code
    std::uint32_t offset = 0;
};

/// Translates between addresses and ids, and remembers the modules that it has met. For one thread at a time.
class FunctionIds {
public:
    /// Empty unless it lies in the code of a loaded module.
    std::optional<FunctionId> id_of(PostedFunction function);
    /// Null unless that module is loaded.
    PostedFunction function_with(FunctionId id);

    /// Forgets what it knows if any library has been unloaded since the last call, and tells whether so.
    bool refresh();

private:
    struct Module {
        std::uint32_t digest = 0;
        std::uintptr_t start = 0, size = 0; // of its code
    };

    std::vector<Module> known_;
    std::uint64_t unloads_ = 0;
};

} // namespace yasmin::runtime
