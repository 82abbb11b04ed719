#include "runtime/posts/function_ids.hpp"

#include <link.h>

#include <algorithm>

namespace yasmin::runtime {
namespace {

using Info = dl_phdr_info;
using Header = ElfW(Phdr);

/// Stops when `visit` returns true.
void for_each_module(FunctionRef<bool(const Info&)> visit) {
    dl_iterate_phdr([](Info* info, std::size_t,
                       void* opaque) -> int { return (*static_cast<decltype(visit)*>(opaque))(*info); },
                    &visit);
}

std::span<const Header> headers_of(const Info& info) { return {info.dlpi_phdr, info.dlpi_phnum}; }
bool is_code(const Header& header) { return header.p_type == PT_LOAD && (header.p_flags & PF_X); }

std::string_view contents_of(const Info& info, const Header& header) {
    return {reinterpret_cast<const char*>(info.dlpi_addr + header.p_vaddr), header.p_filesz};
}

/// The start and the size of the range that holds all its code.
std::pair<std::uintptr_t, std::uintptr_t> code_of(const Info& info) {
    std::uintptr_t start = UINTPTR_MAX, end = 0;
    for (const Header& header : headers_of(info)) {
        if (!is_code(header)) continue;
        start = std::min<std::uintptr_t>(start, info.dlpi_addr + header.p_vaddr);
        end = std::max<std::uintptr_t>(end, info.dlpi_addr + header.p_vaddr + header.p_memsz);
    }
    return {start, start < end ? std::min<std::uintptr_t>(end - start, UINT32_MAX) : 0};
}

/// Empty if it has none.
std::string_view build_id_of(const Info& info) {
    for (const Header& header : headers_of(info)) {
        if (header.p_type != PT_NOTE) continue;
        const std::size_t alignment = header.p_align == 8 ? 8 : 4;
        ElfW(Nhdr) note;
        for (std::string_view rest = contents_of(info, header); rest.size() >= sizeof note;) {
            std::memcpy(&note, rest.data(), sizeof note);
            const std::size_t start = round_up(sizeof note + note.n_namesz, alignment);
            if (start + note.n_descsz > rest.size()) break;
            if (note.n_type == NT_GNU_BUILD_ID && rest.substr(sizeof note).starts_with(ELF_NOTE_GNU))
                return rest.substr(start, note.n_descsz);
            rest.remove_prefix(std::min(rest.size(), round_up(start + note.n_descsz, alignment)));
        }
    }
    return {};
}

std::uint32_t digest_of(const Info& info) {
    const std::hash<std::string_view> hash;
    if (const std::string_view build_id = build_id_of(info); !build_id.empty()) return hash(build_id);
    std::uint64_t digest = 1;
    for (const Header& header : headers_of(info)) {
        if (is_code(header) && (header.p_flags & PF_R)) digest = mix(digest, hash(contents_of(info, header)));
        digest = mix(digest, header.p_memsz);
    }
    return digest;
}

} // namespace

std::optional<FunctionId> FunctionIds::id_of(PostedFunction function) {
    const auto address = reinterpret_cast<std::uintptr_t>(function);
    const auto id_in = [&](const Module& module) {
        return FunctionId{module.digest, static_cast<std::uint32_t>(address - module.start)};
    };
    for (const Module& module : known_) {
        if (address - module.start < module.size) return id_in(module);
    }
    std::optional<Module> found;
    for_each_module([&](const Info& info) {
        const auto [start, size] = code_of(info);
        if (address - start < size) found = {digest_of(info), start, size};
        return found.has_value();
    });
    return found ? std::optional(id_in(known_.emplace_back(*found))) : std::nullopt;
}

PostedFunction FunctionIds::function_with(FunctionId id) {
    const auto has_it = [&](const Module& module) {
        return module.digest == id.module && id.offset < module.size;
    };
    const auto function_in = [&](const Module& module) {
        return reinterpret_cast<PostedFunction>(module.start + id.offset);
    };
    if (const auto known = std::ranges::find_if(known_, has_it); known != known_.end())
        return function_in(*known);
    std::optional<Module> found;
    for (const bool by_build_id : {true, false}) { // reading all of a module's code is the last resort
        for_each_module([&](const Info& info) {
            if (build_id_of(info).empty() == by_build_id) return false;
            const auto [start, size] = code_of(info);
            if (const Module module{digest_of(info), start, size}; has_it(module)) found = module;
            return found.has_value();
        });
        if (found) return function_in(known_.emplace_back(*found));
    }
    return nullptr;
}

bool FunctionIds::refresh() {
    const std::uint64_t before = unloads_;
    for_each_module([&](const Info& info) { return unloads_ = info.dlpi_subs, true; });
    if (unloads_ != before) known_.clear();
    return unloads_ != before;
}

} // namespace yasmin::runtime
