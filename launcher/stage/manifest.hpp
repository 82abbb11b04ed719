// What --stage carries. yrun lists the files, each host says which it wants, and those that any host
// wants go down the tree once, in pieces.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace yasmin::stage {

struct File {
    std::string name; ///< PROGRAM/bin/NAME or PROGRAM/lib/NAME, with the program's index
    std::int64_t size = 0;
    std::string system_path; ///< if not empty, a host that has this path needs no copy

    void fields(auto& visit) { visit(name, size, system_path); }
};

/// Empty unless the job is staged.
using Manifest = std::vector<File>;

/// The next bytes of a file. An empty file has one empty piece.
struct Piece {
    int file = 0;
    std::string bytes;

    void fields(auto& visit) { visit(file, bytes); }
};

} // namespace yasmin::stage
