// yasmin submit, query and cancel.
#pragma once

namespace yasmin::submit {

int submit_command(int argc, const char* const* argv);
int query_command(int argc, const char* const* argv);
int cancel_command(int argc, const char* const* argv);

} // namespace yasmin::submit
