// How a host's server learns of its ranks' accesses to pages that the host does not hold, and controls them.
#pragma once

#include <memory>
#include <vector>

#include "base/fd.hpp"
#include "runtime/support/basics.hpp"

namespace yasmin::runtime {

/// Whole pages of a rank's address space.
struct AddressRange {
    std::uintptr_t start = 0;
    std::size_t size = 0;
};

enum class PageBackEnd : std::uint32_t { userfaultfd, mprotect };

/// The rank's end.
class PageTrap {
public:
    virtual ~PageTrap() = default;

    virtual PageBackEnd back_end() const = 0;
    /// For the server to open its View with.
    virtual int descriptor() const = 0;
    /// Takes a shared mapping that has no access rights yet. From now on the server decides on them.
    virtual void arm(AddressRange range) = 0;
    /// Call before unmapping what was armed.
    virtual void disarm(AddressRange range) = 0;
};

/// A thread that has stopped at an access.
struct Fault {
    std::uintptr_t address = 0;
    int thread = 0;
    Access need = Access::read;
    bool was_mapped = false;                       // the page was there, but not writable
    std::uintptr_t instruction = 0, stack_top = 0; // if the back end knows them
};

/// The server's end: one rank's view of the host's frames. Calls on a rank that has died do nothing.
class View {
public:
    virtual ~View() = default;

    /// Readable while there are faults to collect.
    virtual int descriptor() const = 0;
    virtual void collect(std::vector<Fault>& faults) = 0;

    /// Frames are about to appear behind `range`, and the rank must not write to them.
    virtual void expect_read_only(AddressRange range) = 0;
    /// Makes frames appear behind the start of `range`, each one whole, and returns how many bytes' worth.
    /// That is less than all only if the rank cannot see the rest while it is being written to the file.
    virtual std::size_t fill(AddressRange range, const std::byte* contents, Access access) = 0;
    /// On return, none of the rank's stores to `range` is under way or can begin.
    virtual void write_protect(AddressRange range) = 0;
    /// The rank may write to `range` again. It need not learn of that before its next fault there.
    virtual void allow_writes(AddressRange range) = 0;
    /// The frames are about to be removed from the file.
    virtual void expect_removal(AddressRange range) = 0;
    /// The rank is about to unmap `range`.
    virtual void forget(AddressRange /*range*/) {}
    /// Lets the thread go on. The host holds all of `range`, which includes the fault, with `access`.
    virtual void resume(const Fault& fault, AddressRange range, Access access) = 0;
};

/// The back end that the settings ask for, or else the best that the kernel allows.
std::unique_ptr<PageTrap> open_page_trap();
std::unique_ptr<View> open_view(PageBackEnd back_end, Fd descriptor);

} // namespace yasmin::runtime
