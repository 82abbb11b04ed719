// What each keyword of ssh_config means for the choice between libssh and the system's ssh.
#pragma once

#include <string_view>

namespace yasmin::connect {

enum class KeywordKind {
    kHonoured, ///< a libssh login obeys it, or it has no bearing on running one command
    kSshOnly,  ///< only ssh can obey it, unless its value turns it off
    kUnknown,  ///< ssh has to judge it, even in a block that does not apply
};

/// `keyword` is in lower case.
KeywordKind kind_of_keyword(std::string_view keyword);

} // namespace yasmin::connect
