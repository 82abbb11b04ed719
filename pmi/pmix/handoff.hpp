#pragma once

namespace yasmin::pmi::pmix {

/// Call before the library starts. It then never listens on a port, and takes the connections that
/// arrive as descriptors on `socket` for its clients.
void use_handoff_socket(int socket);

} // namespace yasmin::pmi::pmix
