// A record of any length travels between local processes as a memory file.
#pragma once

#include <unistd.h>

#include "base/mapping.hpp"
#include "base/wire.hpp"

namespace yasmin::runtime {

template <class Value>
Fd file_of_record(const Value& value) {
    Fd file = make_memory_file("yasmin-record", 0);
    if (!write_all(file.get(), wire::encode(value))) fail_errno("cannot write to shared memory");
    return file;
}

template <class Value>
Value record_in_file(const Fd& file) {
    std::string encoded(checked(lseek(file.get(), 0, SEEK_END), "lseek"), '\0');
    lseek(file.get(), 0, SEEK_SET);
    if (!read_exactly(file.get(), encoded.data(), encoded.size())) fail_errno("cannot read shared memory");
    return wire::decode<Value>(encoded);
}

} // namespace yasmin::runtime
