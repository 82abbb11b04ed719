// fuzz_replay FOLDER: gives each target the inputs in FOLDER/TARGET.txt.
//
// Each line there is a comment after "#", or "accept " or "refuse " and then an input with %XX escapes. With
// "--judge TARGET" it prints such a line for each escaped input on a line of its standard input.
#include <string>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"
#include "tests/fuzz/targets.hpp"

using namespace yasmin;
using namespace yasmin::fuzz;

namespace {

std::string unescaped(std::string_view text) {
    std::string bytes;
    for (Input input(text); !input.empty();) {
        const char letter = input.take(1)[0];
        bytes +=
            letter == '%' ? static_cast<char>(std::stoi(std::string(input.take(2)), nullptr, 16)) : letter;
    }
    return bytes;
}

std::string_view verdict(const Target& target, std::string_view escaped) try {
    target.run(unescaped(escaped));
    return "accept ";
} catch (const Error&) {
    return "refuse ";
}

bool replay(const Target& target, std::string_view folder) {
    const std::string path = fmt::format("{}/{}.txt", folder, target.name), corpus = read_file(path);
    int inputs = 0, wrong = 0;
    for (const std::string_view line : split(corpus, "\n")) {
        if (line.starts_with('#')) continue;
        ++inputs;
        if (line.starts_with(verdict(target, line.substr(line.find(' ') + 1)))) continue;
        fmt::print("{}: did not {}\n", path, line);
        ++wrong;
    }
    fmt::print("{}: {} inputs\n", target.name, inputs);
    std::fflush(stdout);
    return inputs > 0 && wrong == 0;
}

} // namespace

int main(int argc, char** argv) try {
    bool passed = argc == 2 || argc == 3;
    for (const Target& target : kTargets) {
        if (argc == 2) passed &= replay(target, argv[1]);
        if (argc != 3 || target.name != argv[2]) continue;
        const std::string inputs = read_file("/dev/stdin");
        for (const std::string_view line : split(inputs, "\n"))
            fmt::print("{}{}\n", verdict(target, line), line);
    }
    return passed ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
