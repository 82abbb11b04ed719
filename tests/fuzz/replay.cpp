// fuzz_replay FOLDER: gives each target the inputs in FOLDER/TARGET.txt.
//
// Each line there is a comment after "#", or a word and then an input with %XX escapes. The word is what the
// product must do: "accept", "refuse", or "survive", which is either.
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
        const std::string_view done = verdict(target, line.substr(line.find(' ') + 1));
        if (line.starts_with(done) || line.starts_with("survive ")) continue;
        fmt::print("{}: did not {}\n", path, line);
        ++wrong;
    }
    fmt::print("{}: {} inputs\n", target.name, inputs);
    std::fflush(stdout);
    return inputs > 0 && wrong == 0;
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 2) fail("usage: fuzz_replay FOLDER");
    bool passed = true;
    for (const Target& target : kTargets) passed &= replay(target, argv[1]);
    return passed ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
