#include "runtime/image/executable.hpp"

#include <link.h>

#include <algorithm>
#include <map>

#include "runtime/support/machine.hpp"

namespace yasmin::runtime {
namespace {

struct Program {
    std::uintptr_t bias = 0;
    std::span<const Elf64_Phdr> headers;

    const Elf64_Phdr* header_of(Elf64_Word type) const {
        const auto found = std::find_if(headers.begin(), headers.end(),
                                        [&](const auto& header) { return header.p_type == type; });
        return found == headers.end() ? nullptr : &*found;
    }
    /// On most machines, the loader has added the bias to the addresses in the dynamic section.
    std::uintptr_t loaded(Elf64_Addr address) const { return address < bias ? address + bias : address; }
};

Program own_program() {
    Program program;
    const auto take_first = [](dl_phdr_info* object, std::size_t, void* first) {
        *static_cast<Program*>(first) = {object->dlpi_addr, {object->dlpi_phdr, object->dlpi_phnum}};
        return 1;
    };
    dl_iterate_phdr(take_first, &program);
    return program;
}

std::uintptr_t page_of(std::uintptr_t address) { return address / page_size() * page_size(); }

/// The writable bytes that belong to the loader or to a library, in no order.
std::vector<AddressRange> foreign_bytes() {
    const Program program = own_program();
    const Elf64_Phdr* dynamic = program.header_of(PT_DYNAMIC);
    if (!dynamic) return {};
    std::map<Elf64_Sxword, Elf64_Xword> tags;
    for (const auto* entry = reinterpret_cast<const Elf64_Dyn*>(program.bias + dynamic->p_vaddr);
         entry->d_tag != DT_NULL; ++entry)
        tags[entry->d_tag] = entry->d_un.d_val;
    const auto relocations = [&](Elf64_Sxword table, Elf64_Sxword size) {
        return std::span(reinterpret_cast<const Elf64_Rela*>(program.loaded(tags[table])),
                         tags[size] / sizeof(Elf64_Rela));
    };

    constexpr std::size_t kSlot = sizeof(void*), kLoadersSlots = 3;
    std::vector<AddressRange> foreign;
    if (tags[DT_PLTGOT] != 0) foreign.push_back({program.loaded(tags[DT_PLTGOT]), kLoadersSlots * kSlot});
    for (const Elf64_Rela& call : relocations(DT_JMPREL, DT_PLTRELSZ))
        foreign.push_back({program.bias + call.r_offset, kSlot});
    // Only a copy relocation has its own symbol as its target, whatever number the machine gives its type.
    const auto* symbols = reinterpret_cast<const Elf64_Sym*>(program.loaded(tags[DT_SYMTAB]));
    for (const Elf64_Rela& relocation : relocations(DT_RELA, DT_RELASZ)) {
        const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
        if (symbol.st_shndx != SHN_UNDEF && symbol.st_value == relocation.r_offset)
            foreign.push_back({program.bias + symbol.st_value, symbol.st_size});
    }
    return foreign;
}

} // namespace

Executable survey_executable() {
    const Program program = own_program();
    const Elf64_Phdr* relro = program.header_of(PT_GNU_RELRO);
    Executable executable;
    for (const auto& header : program.headers) {
        if (header.p_type != PT_LOAD) continue;
        std::uintptr_t start = page_of(program.bias + header.p_vaddr);
        const std::uintptr_t end = round_up(program.bias + header.p_vaddr + header.p_memsz, page_size());
        if (executable.image.size == 0) executable.image.start = start;
        executable.image.size = end - executable.image.start;
        if (relro && relro->p_vaddr - header.p_vaddr < header.p_memsz)
            start = page_of(program.bias + relro->p_vaddr + relro->p_memsz);
        if ((header.p_flags & PF_W) && start < end) executable.writable.push_back({start, end - start});
    }
    return executable;
}

std::vector<AddressRange> own_variables_from(std::uintptr_t first) {
    std::vector<AddressRange> foreign = foreign_bytes(), own;
    std::sort(foreign.begin(), foreign.end(),
              [](AddressRange one, AddressRange other) { return one.start < other.start; });
    const auto add = [&](std::uintptr_t start, std::uintptr_t end) {
        if (start < end) own.push_back({start, end - start});
    };
    for (const AddressRange range : survey_executable().writable) {
        std::uintptr_t start = std::max(range.start, first);
        const std::uintptr_t end = range.start + range.size;
        for (const AddressRange hole : foreign) {
            add(start, std::min(hole.start, end));
            start = std::max(start, hole.start + hole.size);
        }
        add(start, end);
    }
    return own;
}

} // namespace yasmin::runtime
