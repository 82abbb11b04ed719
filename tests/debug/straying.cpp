// straying HOW: the last rank crashes, mostly on an address that it has from rank 0.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <future>
#include <map>
#include <thread>
#include <yasmin.hpp>

namespace {

using yasmin::Group;
using yasmin::Segment;

int with_value = 1;
int zeroes[1 << 20];
void function() {}

bool is_last() { return Group::world().rank() == Group::world().size() - 1; }

/// Keeps the compiler from seeing the mistake.
template <class T>
T hidden(T value) {
    const volatile T copy = value;
    return copy;
}

template <class T, class Use>
void use_in_last(T* pointer, const Use& use) {
    pointer = Group::world().broadcast(pointer, 0);
    if (is_last()) use(hidden(pointer));
    Group::world().barrier();
}

void load(const void* address) {
    use_in_last(address, [](const void* foreign) { std::exit(*static_cast<const char*>(foreign)); });
}

/// `make` gives an address in another thread, which lives on.
template <class Make>
void load_from_thread(const Make& make) {
    std::promise<void*> address;
    std::thread([&] {
        int local = 0;
        address.set_value(make(&local));
        pause();
    }).detach();
    load(address.get_future().get());
}

/// Not the heap's first, so that the bytes before it can be read.
void* later_block() {
    sci_heap_calloc(0, 1, 64);
    return sci_heap_calloc(0, 1, 64);
}

void use_destroyed(int kind) {
    const int* first = Segment<int>(Group::world(), 1 << 16, kind).data();
    load(first);
}

// NOLINTBEGIN(clang-analyzer-*): the mistakes are the point
const std::map<std::string_view, void (*)()> cases{
    {"stack", [] { load(std::array{hidden(1)}.data()); }},
    {"thread-stack", [] { load_from_thread([](void* local) { return local; }); }},
    {"global", [] { load(&with_value); }},
    {"zeroed-global", [] { load(&zeroes[1 << 19]); }},
    {"malloc", [] { load(std::calloc(1, 100)); }},
    {"arena", [] { load_from_thread([](void*) { return std::calloc(1, 100); }); }},
    {"large-block", [] { load(std::calloc(1, 1 << 20)); }},
    {"virtual",
     [] {
         use_in_last(new (later_block()) std::exception,
                     [](std::exception* error) { std::puts(error->what()); });
     }},
    {"function", [] { use_in_last(function, [](void (*foreign)()) { foreign(); }); }},
    {"other-group",
     [] {
         const Group first = Group::world().select({0});
         first ? load(Segment<int>(first, 1).data()) : load(nullptr);
     }},
    {"overrun", [] { load(Segment<int>(Group::world(), 1024).end() + 2); }},
    {"destroyed", [] { use_destroyed(SCI_COHERENT); }},
    {"destroyed-explicit", [] { use_destroyed(SCI_EXPLICIT); }},
    {"free-first", [] { use_in_last(sci_heap_malloc(0, 64), [](void* block) { std::free(block); }); }},
    {"delete", [] { use_in_last(new (later_block()) long, [](const long* number) { delete number; }); }},
    {"realloc", [] { use_in_last(later_block(), [](void* block) { hidden(std::realloc(block, 999)); }); }},
    {"null", [] { load(nullptr); }},
    {"wild", [] { load(reinterpret_cast<void*>(0x1234'5678'9000)); }},
    {"free-twice",
     [] {
         use_in_last(later_block(), [](void* shared) {
             void* const volatile own = std::malloc(64);
             std::free(own);
             std::free(own);
             sci_heap_free(shared);
         });
     }},
    {"each-other",
     [] {
         const Group world = Group::world();
         std::exit(*world.all_gather(&with_value)[(world.rank() + 1) % world.size()]);
     }},
};
// NOLINTEND(clang-analyzer-*)

} // namespace

int main(int, char** argv) { // NOLINT(bugprone-exception-escape)
    const yasmin::Session session;
    cases.at(argv[1])();
}
