// elfutils, loaded on first use, so that only a program that looks at code pays for it.
#pragma once

#include <elfutils/libdwfl.h>

#include <memory>

#include "base/shared_library.hpp"

namespace yasmin {

// clang-format off
#define YASMIN_ELFUTILS_FUNCTIONS(X)                                                                         \
    X(dwfl_begin) X(dwfl_end) X(dwfl_report_elf) X(dwfl_report_end) X(dwfl_errmsg) X(dwfl_addrmodule)        \
    X(dwfl_build_id_find_elf) X(dwfl_standard_find_debuginfo) X(dwfl_linux_proc_find_elf)                    \
    X(dwfl_linux_proc_report) X(dwfl_linux_proc_attach) X(dwfl_getthread_frames) X(dwfl_frame_pc)            \
    X(dwfl_module_getelf) X(dwfl_module_addrname) X(dwfl_module_nextcu) X(dwfl_module_getsymtab)             \
    X(dwfl_module_getsym_info) X(dwarf_haspc) X(dwarf_getsrc_die) X(dwarf_linesrc) X(dwarf_lineno)           \
    X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag) X(dwarf_diename) X(dwarf_attr) X(dwarf_formudata)         \
    X(dwarf_formstring) X(dwarf_getsrcfiles) X(dwarf_filesrc) X(elf_getphdrnum) X(gelf_getphdr)
// clang-format on

struct Elfutils : SharedLibrary {
    Elfutils() : SharedLibrary("libdw.so.1") {}
    YASMIN_ELFUTILS_FUNCTIONS(YASMIN_LOADED)

    /// Null before elfutils 0.188.
    using FrameRegister = int (*)(Dwfl_Frame*, unsigned number, Dwarf_Word* value);
    FrameRegister frame_register = reinterpret_cast<FrameRegister>(find_optional("dwfl_frame_reg"));
};

/// Throws an Error if this host has no libdw.
const Elfutils& elfutils();

struct EndDwfl {
    void operator()(Dwfl* session) const { elfutils().dwfl_end(session); }
};
using DwflSession = std::unique_ptr<Dwfl, EndDwfl>;

} // namespace yasmin
