// What --stage carries. yrun lists the files, each host says which it wants, and those that any host
// wants go down the tree once, in pieces.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace yasmin::stage {

/// What a file is to one of the job's programs.
struct Use {
    int program = 0;
    std::string name; ///< bin/NAME or lib/NAME

    void fields(auto& visit) { visit(program, name); }
};

struct File {
    std::vector<Use> uses;
    std::int64_t size = 0;
    std::string system_path; ///< if not empty, a host that has this path needs no copy

    void fields(auto& visit) { visit(uses, size, system_path); }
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
