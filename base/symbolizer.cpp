#include "base/symbolizer.hpp"

#include <cxxabi.h>
#include <dwarf.h>

#include <cstdlib>

#include "base/elfutils.hpp"
#include "base/text.hpp"

namespace yasmin {
namespace {

std::string without_parameters(std::string name) {
    const std::size_t last = name.rfind(')');
    int depth = 0;
    for (std::size_t i = last + 1; i-- > 0;) {
        depth += (name[i] == ')') - (name[i] == '(');
        if (depth == 0) return name.substr(0, i);
    }
    return name;
}

/// Also drops a symbol's version, and what the compiler appends to a part or a copy of a function.
std::string readable(const char* symbol) {
    std::string name = symbol ? symbol : "";
    name = name.substr(0, name.find_first_of("@.", 1));
    if (!name.starts_with("_Z")) return name;
    const std::unique_ptr<char, void (*)(void*)> plain(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    return plain ? without_parameters(plain.get()) : name;
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    elfutils().dwarf_formudata(elfutils().dwarf_attr(&entry, name, &attribute), &value);
    return value;
}

/// Appends the inlined calls below `scope` that hold the address, outermost first.
bool find_inlined(Dwarf_Die& scope, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
    const Elfutils& dw = elfutils();
    Dwarf_Die child;
    for (int end = dw.dwarf_child(&scope, &child); end == 0; end = dw.dwarf_siblingof(&child, &child)) {
        const int tag = dw.dwarf_tag(&child);
        const bool holds = dw.dwarf_haspc(&child, address) > 0;
        if (holds && tag == DW_TAG_inlined_subroutine) calls.push_back(child);
        const bool may_hold = holds || tag == DW_TAG_namespace || tag == DW_TAG_module;
        if (may_hold && (find_inlined(child, address, calls) || holds)) return true;
    }
    return false;
}

std::string text_of(const char* text) { return text ? text : ""; }

} // namespace

CodeMap::CodeMap(std::string_view maps) : ranges_(parse_memory_map(maps)) {
    std::erase_if(ranges_, [](const MappedRange& range) { return !range.executable || range.path.empty(); });
}

CodeAddress CodeMap::find(std::uint64_t address) const {
    const MappedRange* const range = range_holding(ranges_, address);
    return range ? CodeAddress{range->path, range->offset + address - range->start}
                 : CodeAddress{"", address};
}

class Symbolizer::File {
public:
    explicit File(const std::string& path) {
        static const Dwfl_Callbacks callbacks{dw_.dwfl_build_id_find_elf, dw_.dwfl_standard_find_debuginfo};
        session_.reset(dw_.dwfl_begin(&callbacks));
        if (!path.starts_with('/')) return;
        module_ = dw_.dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
        dw_.dwfl_report_end(session_.get(), nullptr, nullptr);
    }

    std::string function_at(std::uint64_t offset) const {
        return module_ ? readable(dw_.dwfl_module_addrname(module_, address_of(offset))) : "";
    }

    std::vector<SourcePlace> locate(std::uint64_t offset) const {
        std::vector<SourcePlace> places(1);
        const Dwarf_Addr address = module_ ? address_of(offset) : 0;
        Dwarf_Addr bias = 0;
        // Unit by unit, because Clang writes no index of addresses.
        for (Dwarf_Die* unit = nullptr; module_ && (unit = dw_.dwfl_module_nextcu(module_, unit, &bias));) {
            if (dw_.dwarf_haspc(unit, address - bias) <= 0) continue;
            places = places_in(*unit, address - bias);
            break;
        }
        places.back().function = function_at(offset);
        return places;
    }

private:
    Dwarf_Addr address_of(std::uint64_t offset) const {
        Dwarf_Addr bias = 0;
        Elf* elf = dw_.dwfl_module_getelf(module_, &bias);
        std::size_t count = 0;
        dw_.elf_getphdrnum(elf, &count);
        for (GElf_Phdr part; count-- > 0 && dw_.gelf_getphdr(elf, static_cast<int>(count), &part);) {
            if (part.p_type == PT_LOAD && offset - part.p_offset < part.p_filesz)
                return offset - part.p_offset + part.p_vaddr + bias;
        }
        return 0;
    }

    std::vector<SourcePlace> places_in(Dwarf_Die& unit, Dwarf_Addr address) const {
        std::vector<SourcePlace> places(1);
        if (Dwarf_Line* line = dw_.dwarf_getsrc_die(&unit, address)) {
            places[0].file = text_of(dw_.dwarf_linesrc(line, nullptr, nullptr));
            dw_.dwarf_lineno(line, &places[0].line);
        }
        std::vector<Dwarf_Die> calls;
        find_inlined(unit, address, calls);
        Dwarf_Files* files = nullptr;
        dw_.dwarf_getsrcfiles(&unit, &files, nullptr);
        for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
            places.back().function = text_of(dw_.dwarf_diename(&*call));
            const char* file = dw_.dwarf_filesrc(files, number_of(*call, DW_AT_call_file), nullptr, nullptr);
            places.push_back({"", text_of(file), static_cast<int>(number_of(*call, DW_AT_call_line))});
        }
        Dwarf_Attribute directory;
        for (SourcePlace& place : places)
            place.directory =
                text_of(dw_.dwarf_formstring(dw_.dwarf_attr(&unit, DW_AT_comp_dir, &directory)));
        return places;
    }

    const Elfutils& dw_ = elfutils();
    DwflSession session_;
    Dwfl_Module* module_ = nullptr;
};

Symbolizer::Symbolizer() { elfutils(); }

Symbolizer::~Symbolizer() = default;

Symbolizer::File& Symbolizer::file(const std::string& path) {
    std::unique_ptr<File>& file = files_[path];
    if (!file) file = std::make_unique<File>(path);
    return *file;
}

const std::vector<SourcePlace>& Symbolizer::locate(const CodeAddress& address) {
    std::vector<SourcePlace>& places = known_[address];
    if (places.empty()) places = file(address.path).locate(address.offset);
    return places;
}

std::string Symbolizer::function_at(const CodeAddress& address) {
    return file(address.path).function_at(address.offset);
}

} // namespace yasmin
