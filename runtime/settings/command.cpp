#include "runtime/settings/command.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/settings/settings.hpp"

namespace yasmin::runtime {
namespace {

struct Row {
    const char* name;
    std::string_view form, fallback, help;

    /// The form's words, with `separator` between them.
    std::string values(std::string_view separator) const {
        const std::vector<std::string_view> words = split(form);
        return joined(std::vector<std::string>(words.begin(), words.end()), separator);
    }
};

constexpr Row kRows[] = {
#define YASMIN_SETTING(field, name, Kind, fallback, help) \
    {"YASMIN_" name, SettingKinds::Kind::kForm, fallback, help},
#include "runtime/settings/settings.def"
#undef YASMIN_SETTING
};

void print_list() {
    for (const Row& row : kRows) {
        fmt::print("{}={}", row.name, row.values("|"));
        if (!row.fallback.empty()) fmt::print("  (default: {})", row.fallback);
        if (const std::string_view given = variable(row.name); !given.empty())
            fmt::print("  (set to {})", in_quotes(given));
        fmt::print("\n    {}\n", row.help);
    }
    fmt::print("\nA SIZE is like 512M or 4G, and a TIME like 200us, 5ms or 30s.\n");
}

void print_markdown() {
    fmt::print("| Variable | Value | Default | Meaning |\n|---|---|---|---|\n");
    for (const Row& row : kRows)
        fmt::print("| `{}` | `{}` | {} | {} |\n", row.name, row.values("`, `"), row.fallback, row.help);
}

} // namespace

int settings_command(int argc, const char* const* argv) {
    const std::string_view option = argc > 1 ? argv[argc - 1] : "";
    if (argc == 1) {
        print_list();
        std::fflush(stdout);
        settings();
    } else if (argc == 2 && option == "--markdown") {
        print_markdown();
    } else if (option == "--help" || option == "-h") {
        fmt::print(
            "Usage: yasmin settings [--markdown]\n\n"
            "Lists the environment variables that libyasmin reads, and checks the values of those that are "
            "set.\n");
    } else {
        fail("unexpected {}; see yasmin settings --help", in_quotes(option));
    }
    return 0;
}

} // namespace yasmin::runtime
