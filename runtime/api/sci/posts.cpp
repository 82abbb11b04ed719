#include "runtime/api/sci/boundary.hpp"

using namespace yasmin::runtime;

namespace {

[[gnu::noinline]] int post_slowly(int rank, PostedFunction function, const void* argument, std::size_t size) {
    return guarded("sci_post", [&](Runtime& runtime) {
        require_member(runtime.groups.world(), rank);
        require(function != nullptr, "the function is NULL");
        require(argument || size == 0, "the argument is NULL; only an empty one may be");
        require(size <= kLargestPostedArgument, "the size is {}; it must be from 0 to 1 GiB",
                static_cast<std::ptrdiff_t>(size));
        runtime.posts.post(rank, function, bytes_at(argument, size));
    });
}

[[gnu::noinline]] int attend() {
    return guarded("sci_post", [](Runtime& runtime) { runtime.posts.attend(); });
}

} // namespace

int sci_post(int rank, sci_post_fn function, const void* argument, size_t size) {
    const Runtime* const runtime = Runtime::if_running();
    if (!runtime || (!argument && size > 0) || !Posts::post_quickly(rank, function, bytes_at(argument, size)))
        return post_slowly(rank, function, argument, size);
    return runtime->posts.needs_attention() ? attend() : SCI_OK;
}

const void* sci_post_peek(const void* argument, size_t ahead) {
    return running_arguments.after(argument, ahead);
}
