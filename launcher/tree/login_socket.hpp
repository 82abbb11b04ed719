#pragma once

namespace yasmin::tree {

/// Whether this process came through an ssh login whose TCP peer still acknowledges what it is sent.
/// That tells a parent that is merely stopped, by SIGSTOP or a debugger, from one whose host has vanished.
bool login_peer_answers();

} // namespace yasmin::tree
