#pragma once

#include <memory>

#include "launcher/connect/connector.hpp"

namespace yasmin::connect {

/// For --keep-going where hosts start as one step, which the resource manager cancels as a whole if it cannot
/// start on one of them. Hands out a step's connections only once all are made. If the step fails,
/// the hosts that answered get a new one, and the others smaller ones, until each that fails is alone.
std::unique_ptr<Connector> make_step_splitter(std::unique_ptr<Connector> steps);

} // namespace yasmin::connect
