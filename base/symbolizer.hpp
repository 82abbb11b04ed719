// From an address in a process to functions, files and lines.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory_map.hpp"

namespace yasmin {

/// An instruction, named so that it is the same in every process and outlives them.
struct CodeAddress {
    std::string path;         ///< Of the program or library; empty if the address lies in none.
    std::uint64_t offset = 0; ///< In that file, or else the address itself.

    void fields(auto& visit) { visit(path, offset); }
    auto operator<=>(const CodeAddress&) const = default;
};

/// Which files a process has mapped as code.
class CodeMap {
public:
    /// From the text of /proc/PID/maps.
    explicit CodeMap(std::string_view maps);

    CodeAddress find(std::uint64_t address) const;

private:
    MemoryMap ranges_;
};

struct SourcePlace {
    std::string function; ///< Demangled, without parameters; empty if the file has no symbol for it.
    std::string file;     ///< Empty, with line 0, without debug information.
    int line = 0;
    std::string directory; ///< Where the compiler ran, which `file` may be relative to.

    void fields(auto& visit) { visit(function, file, line, directory); }
    bool operator==(const SourcePlace&) const = default;
};

/// Reads each file once, with elfutils, and remembers its answers.
class Symbolizer {
public:
    /// Throws an Error if this host has no elfutils.
    Symbolizer();
    ~Symbolizer();

    /// Never empty: the innermost inlined function first, and last the one that has the frame.
    /// For a return address, give the byte before it.
    const std::vector<SourcePlace>& locate(const CodeAddress& address);

    /// The function that has the frame. Far quicker, because it reads no debug information.
    std::string function_at(const CodeAddress& address);

private:
    class File;
    File& file(const std::string& path);

    std::map<std::string, std::unique_ptr<File>> files_;
    std::map<CodeAddress, std::vector<SourcePlace>> known_;
};

} // namespace yasmin
