#pragma once

#include <string>

#include "base/error.hpp"

namespace yasmin {

/// What `work` returns, or "refused: " and the text of its Error.
template <class Work>
std::string outcome_of(const Work& work) {
    try {
        return work();
    } catch (const Error& error) {
        return std::string("refused: ") + error.what();
    }
}

} // namespace yasmin
