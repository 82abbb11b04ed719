// A contended lock in C++, in a function and a file whose names would be markup, or would command a terminal.
#include <unistd.h>

#include <mutex>
#include <yasmin.hpp>

struct script {};

template <class Tag>
void take_turns(yasmin::Mutex& mutex);

int main() { // NOLINT(bugprone-exception-escape): that would fail the test, as it should
    sci_init(nullptr, nullptr);
    void* memory = nullptr;
    sci_distr_seg_p segment = nullptr;
    sci_create_block_seg(sci_world(), &memory, 1, sizeof(yasmin::Mutex), SCI_COHERENT, &segment);
    take_turns<script>(*static_cast<yasmin::Mutex*>(memory));
}

#line 100 "<img src=x onerror='alert(1)'>\"&amp;{}\033[2J\xff.cpp"
template <class Tag>
void take_turns(yasmin::Mutex& mutex) {
    for (int round = 0; round < 100; ++round) {
        const std::scoped_lock guard(mutex);
        usleep(1000);
    }
}
