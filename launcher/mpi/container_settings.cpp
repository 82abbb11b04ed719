#include "launcher/mpi/container_settings.hpp"

#include <algorithm>

#include "base/process.hpp"
#include "base/text.hpp"
#include "launcher/mpi/container_variables.h"

namespace yasmin::mpi {

void add_container_settings(const std::vector<std::string>& argv, const std::vector<std::string>& environment,
                            std::vector<std::string>& variables) {
    const auto starter = std::ranges::find_if(
        argv, [](const std::string& word) { return is_container_starter(word.c_str()); });
    if (starter == argv.end()) return;
    const std::vector<std::string> command(starter, argv.end());
    std::vector<std::string> known = variables;
    known.insert(known.end(), environment.begin(), environment.end());

    const std::vector<char*> words = c_strings(command), entries = c_strings(known);
    std::string text(write_container_variables(words.data(), entries.data(), nullptr), '\0');
    write_container_variables(words.data(), entries.data(), text.data());
    for (const std::string_view variable : split(text, {"\0", 1})) variables.emplace_back(variable);
}

} // namespace yasmin::mpi
